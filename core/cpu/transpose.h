/* Transposes a matrix whose rows are contiguous in the destination and whose columns are contiguous in the source.
   Where each starts is looked up, so a side may be several short axes of a permutation, or a split's pieces. */
#ifndef KERF_CPU_TRANSPOSE_H
#define KERF_CPU_TRANSPOSE_H

#include "cpu/move.h"

enum { TRANSPOSE_LISTED = 128, TRANSPOSE_MAX_CHANNELS = 8 };

/* Line i starts at offset[i % period] + i / period * jump. `stride` is the distance between all lines, or 0. */
typedef struct transpose_starts {
  int64_t stride, period, jump;
  int64_t offset[TRANSPOSE_LISTED];
} transpose_starts;

/* The width is 1, 2, 4 or 8. */
typedef struct transpose_matrix {
  int64_t width, rows, columns;
  const transpose_starts *row, *column;
  copy_axis layers; /* each is such a matrix */
} transpose_matrix;

typedef void (*transpose_kernel)(char *to, const char *from, const transpose_matrix *matrix);
ISA_DECLARE(transpose_kernel, transpose_kernel, avx2, avx2)

/* Makes a list of one line, at 0. */
static inline void transpose_starts_open(transpose_starts *starts) {
  starts->period = 1;
  starts->stride = starts->jump = starts->offset[0] = 0;
}

/* Repeats the lines so far `times` times, `stride` apart. They must all be listed. */
static inline void transpose_starts_repeat(transpose_starts *starts, int64_t times, int64_t stride) {
  int64_t once = starts->period;
  if (times * once > TRANSPOSE_LISTED) times = TRANSPOSE_LISTED / once;
  starts->stride = once == 1 ? stride : 0;
  starts->period = once * times;
  starts->jump = times * stride;
  for (int64_t i = 0; i < once; i++) {
    int64_t offset = starts->offset[i];
    for (int64_t k = i + once; k < once * times; k += once) starts->offset[k] = offset += stride;
  }
}

static inline bool transpose_takes(int64_t width) { return width <= 8 && (width & (width - 1)) == 0; }

/* The side of the largest square that the kernel can move at once, or 1. */
static inline int transpose_square(int64_t width, int64_t rows, int64_t columns) {
  int64_t side = cpu_min(rows, columns);
  if (side * width >= LANE_BYTES) return LANE_BYTES >> trailing_zeros((uint64_t)width);
  return side >= 8 ? 8 : side >= 4 ? 4 : 1;
}

/* Whether one side is a packed array of small records, which is de-interleaved or interleaved a vector at a time. */
static inline bool transpose_separates(int64_t width, int64_t channels, int64_t records, int64_t record_stride) {
  return channels >= 2 && channels <= TRANSPOSE_MAX_CHANNELS && record_stride == channels * width &&
         records * width >= CACHE_LINE_BYTES;
}

static inline bool transpose_interleaves(int64_t width, int64_t channels, int64_t records, int64_t record_stride) {
  return transpose_takes(channels) && transpose_separates(width, channels, records, record_stride);
}

#endif
