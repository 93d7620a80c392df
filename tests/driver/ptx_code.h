/* PTX as the test driver interprets it: ptx_parse.c makes this form, and ptx_run.c runs it. */
#ifndef KERF_TESTS_DRIVER_PTX_CODE_H
#define KERF_TESTS_DRIVER_PTX_CODE_H

#include "emulator.h"

/* clang-format off */
typedef enum opcode {
  /* Of any type */
  MOVE, PACK, UNPACK, SELECT, CONVERT, ADDRESS_OF, LOAD, STORE, ATOMIC_MAX, ATOMIC_ADD, BRANCH, CALL, RETURN, BARRIER,
  /* Of integers */
  ADD, SUBTRACT, NEGATE, ABSOLUTE, MINIMUM, MAXIMUM, DIVIDE, REMAINDER, MULTIPLY_ADD, MULTIPLY_WIDE, MULTIPLY_HIGH,
  AND, OR, XOR, NOT, SHIFT_LEFT, SHIFT_RIGHT, FUNNEL_LEFT, FUNNEL_RIGHT, LEADING_ZEROS, POPULATION, INSERT, EXTRACT,
  PERMUTE, COMPARE, CARRY_ADD, CARRY_SUBTRACT, CARRY_LOW, CARRY_HIGH,
  /* Of floats */
  FLOAT_ADD, FLOAT_SUBTRACT, FLOAT_MULTIPLY, FLOAT_DIVIDE, FLOAT_NEGATE, FLOAT_ABSOLUTE, FLOAT_MINIMUM, FLOAT_MAXIMUM,
  FLOAT_COMPARE, FUSED, ROOT, RECIPROCAL, ROUGH_RECIPROCAL, POWER_OF_TWO, COPY_SIGN,
} opcode;
/* clang-format on */

/* An instruction's `mode` is one of these, as its opcode requires. A comparison's lists the outcomes that are true. */
enum { BELOW = 1, EQUAL = 2, ABOVE = 4, UNORDERED = 8 };
enum { CARRY_IN = 1, CARRY_OUT = 2 };
typedef enum rounding { NEAREST, DOWN, UP, TO_ZERO, WHOLE = 4, SATURATED = 8 } rounding;
typedef enum space { GLOBAL, VOLATILE, SHARED, LOCAL, ARGUMENTS, FRAME } space;

typedef struct value_type {
  char letter;
  uint8_t bits;
} value_type;

/* A slot is 64 bits of a frame, of which an instruction reads the low ones. Registers count up from 0, and below them
   lie these and then the constants. */
enum { THREAD_SLOT = -1, THREADS_SLOT = -2, BLOCK_SLOT = -3, ZERO_SLOT = -4, TRUE_SLOT = -5, FIXED_SLOTS = 5 };
enum { MAX_SLOTS = 6, MAX_PARAMETERS = 4 };

/* The result's slot comes first. A load's or a store's address comes first too, and then its `count` values. */
typedef struct instruction {
  uint8_t opcode, mode, count, cost;
  bool is_negated;
  value_type type, source_type;
  int32_t guard, slot[MAX_SLOTS];
  uint32_t site;
  union {
    int64_t offset; /* of an address, or from a branch to its target */
    const struct function *callee;
    uint64_t (*native)(uint64_t a, uint64_t b); /* if `mode` is set */
  };
} instruction;

typedef struct slot_range {
  int32_t first, count;
} slot_range;

typedef struct function {
  emulated_kernel kernel;
  const struct ptx_module *module;
  struct function *next;
  char *name;
  instruction *code;
  uint64_t *constant; /* the last is at slot -1 */
  int constants, registers, parameters;
  slot_range parameter[MAX_PARAMETERS]; /* the result first */
} function;

struct ptx_module {
  function *functions;
  int number;
  size_t table_bytes;
  _Alignas(16) char tables[4096];
};

void ptx_run_kernel(const emulated_kernel *kernel, const void *arguments);

#endif
