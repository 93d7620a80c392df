/* What the kernels that compute are given. Host C and CUDA C++ both read this file. */
#ifndef KERF_CUDA_KERNELS_PROGRAM_ARGUMENTS_H
#define KERF_CUDA_KERNELS_PROGRAM_ARGUMENTS_H

#include <stdalign.h>

#include "arguments.h"

/* How a value lies in a lane of 32 or 64 bits. Integers are extended to fill it, and floats are in its low bits. */
typedef enum lane_family { LANE_SIGNED, LANE_UNSIGNED, LANE_F32, LANE_F64, LANE_F16, LANE_BF16 } lane_family;

/* ---- Programs ----
   A thread holds LANE_BYTES of each value, in quads of four consecutive points. Registers can't be indexed, so it keeps
   only two values in them, the result of the last operation and a second operand. Values needed later wait in slots of
   shared memory. */

enum {
  QUAD = 4,
  LANE_BYTES = 64,
  MAX_OPERATIONS = 2 * KERF_MAX_INSTRUCTIONS,
  OPERAND_AXES = 96,
};

/* Where an operation finds an operand. */
enum {
  IN_RESULT,
  IN_SECOND,
  IN_SLOT, /* plus the slot */
  IN_CONSTANT = IN_SLOT + KERF_MAX_REGISTERS, /* plus the constant */
};

/* An operation's `trim` is how many of the result's top bits to replace, with zeros or with the sign. */
enum { TRIM_BITS = 63, TRIM_SIGNED = 128 };

typedef struct program_operation {
  alignas(8) uint8_t opcode; /* KERF_OP_SCALAR only fetches and trims */
  uint8_t family; /* of what it reads */
  uint8_t target; /* the operand of a load or store, or the dtype of a cast */
  uint8_t source[3]; /* a load's first says where it goes */
  uint8_t keep; /* IN_RESULT, or the slot that also gets the result */
  uint8_t trim;
} program_operation;

typedef enum operand_mode {
  OPERAND_VECTOR, /* a quad is contiguous and aligned */
  OPERAND_REPEATED, /* a quad is one element */
  OPERAND_STEPPED, /* a quad lies along one axis */
  OPERAND_SCATTERED,
  OPERAND_UNALIGNED,
} operand_mode;

/* Each operand has its own walk, with all the axes merged that its strides allow. A dense one needs no division. */
typedef struct program_operand {
  uint64_t base;
  uint8_t first_axis, rank, width, mode, is_bool;
} program_operand;

typedef struct operand_axis {
  uint64_t delta;
  divisor size;
} operand_axis;

typedef struct program_code {
  uint32_t length;
  program_operation operation[MAX_OPERATIONS];
  uint64_t constant[KERF_MAX_INSTRUCTIONS];
  program_operand operand[KERF_MAX_OPERANDS];
  operand_axis axis[OPERAND_AXES];
} program_code;

typedef struct map_arguments {
  uint32_t points;
  program_code code;
} map_arguments;

/* ---- Reductions ---- */

/* A partial reduction is a sum, or an extreme as a key that rises with its merit, and then where that was found. */
enum { PARTIAL_BYTES = 16 };

/* A block is a rectangle of threads: rows, which are the kept points, by lanes, which share the reducing of a row. */
typedef struct reduce_shape {
  uint32_t rows, row_log, row_shift, lane_log, lane_shift;
  uint32_t shared_offset;
} reduce_shape;

/* With `parts` over 1, each block leaves partial reductions in the workspace, [rows, parts], for a second kernel. */
typedef struct combine_arguments {
  reduce_shape shape;
  uint32_t reduction, family, dtype, width, parts;
  uint64_t top_bit, flip; /* of a key, and all of its bits if a minimum is sought */
  double divisor;
  uint64_t partials;
  walk path;
  track to[1];
} combine_arguments;

/* One launch covers `length` reduced points of each row, with `launch_parts` of the parts. */
typedef struct reduce_arguments {
  combine_arguments reduction;
  uint32_t length, first_part, launch_parts;
  divisor by_launch_parts;
  uint64_t first_position;
  program_code code;
} reduce_arguments;

#endif
