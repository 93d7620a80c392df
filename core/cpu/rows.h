/* Row kernels: one instruction of a program, applied to contiguous elements at any alignment. */
#ifndef KERF_CPU_ROWS_H
#define KERF_CPU_ROWS_H

#include "base/opcode.h"
#include "cpu/isa.h"

/* Kernels work in whole blocks, so they need no scalar tail. A row shorter than a block must have room for one. In a
   longer row the last block overlaps the one before, so `to` may be an input only if the count is whole blocks. */
enum { ROW_BLOCK = 32, ROW_BLOCK_BYTES = ROW_BLOCK * 8 };

/* `mask` is -1 for a row, and 0 for ROW_BLOCK_BYTES of equal values that stand for a row of them. */
typedef struct row_input {
  const char *at;
  int64_t mask;
} row_input;

/* Inputs that the instruction lacks repeat the first. */
typedef void (*row_kernel)(int64_t count, char *to, const row_input *a, const row_input *b, const row_input *c);

typedef struct row_elementwise {
  row_kernel kernel[KERF_OPCODES][DTYPE_COUNT]; /* by the dtype that is read */
} row_elementwise;

typedef struct row_casts {
  row_kernel cast[DTYPE_COUNT][DTYPE_COUNT], wrap[DTYPE_COUNT][DTYPE_COUNT]; /* from, then to */
} row_casts;

/* Packs rows of `columns` elements, `pitch` bytes apart, densely into `to`, and fetches what is `ahead` bytes on. */
typedef void (*row_gather)(char *to, const char *from, int64_t rows, int64_t pitch, int64_t columns, int64_t ahead);

enum { ROW_SHORT_BYTES = 32, ROW_MOST_CHANNELS = 4 };

/* Moves in and out of a tile that are too common to plan each time. */
typedef struct row_moves {
  void (*splat)(char *block, const char *element, int width);
  row_gather short_rows; /* of 2 to ROW_SHORT_BYTES bytes, at a pitch of 16 or more */
  row_gather repeat[8 + 1]; /* each row is one element, 2 to ROW_MOST_CHANNELS times. By width; may be NULL */
  /* One of several interleaved channels, in rows of over ROW_SHORT_BYTES. By width, then channels; may be NULL. */
  row_gather channel[8 + 1][ROW_MOST_CHANNELS + 1];
  /* A copy that bypasses the cache. `fence` must follow the last one in a task. */
  void (*stream)(char *to, const char *from, int64_t bytes);
  void (*fence)(void);
} row_moves;

ISA_DECLARE(row_elementwise, elementwise_rows, avx2, avx512)
ISA_DECLARE(row_casts, cast_rows, avx2, avx2)
ISA_DECLARE(row_moves, move_rows, avx2, avx2)

/* Only these ops are built for AVX-512, since the others wait for memory. */
#define ROW_IS_COSTLY(opcode, dtype) \
  ((dtype) >= KERF_F32 && ((opcode) == KERF_OP_POW || ((opcode) >= KERF_OP_EXP && (opcode) <= KERF_OP_TANH)))

static inline row_kernel row_kernel_of(cpu_isa isa, kerf_opcode opcode, kerf_dtype dtype) {
  if (isa == ISA_AVX512 && !ROW_IS_COSTLY(opcode, dtype)) isa = ISA_AVX2;
  return elementwise_rows_for(isa)->kernel[opcode][dtype];
}

#endif
