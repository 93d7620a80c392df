/* From a plan's program to the operations and operands that kernels/program.cuh interprets. */
#ifndef KERF_CUDA_PROGRAM_H
#define KERF_CUDA_PROGRAM_H

#include "kernels/program_arguments.h"
#include "launch.h"

enum { NO_RESULT = -1 };

/* What a program needs of a block. `threads` is as many as leave room for its slots. */
typedef struct cuda_program_needs {
  bool is_wide; /* lanes of 64 bits */
  int64_t threads, slot_bytes, thread_points;
} cuda_program_needs;

lane_family cuda_family_of(kerf_dtype dtype);

/* Fills the operations and constants, so that the register `result`, if any, ends in the interpreter's result. `scalar`
   may be NULL if only the needs are wanted. */
cuda_program_needs cuda_translate(const kerf_program *program, int result, const uint64_t *scalar, program_code *code);

/* Lowers a limit of points until the parts of the box have at most `max_rank` axes. */
int64_t cuda_limit_rank(const cuda_box *box, int max_rank, int64_t limit);

/* Fills the operands from a box with a track for each. Quads start at multiples of QUAD within rows of `row` points. */
void cuda_place_operands(const kerf_program *program, const cuda_box *box, int64_t row, program_code *code);

#endif
