/* The kernels of RESAMPLE. */
#ifndef KERF_CPU_LINES_H
#define KERF_CPU_LINES_H

#include "base/dtype.h"
#include "cpu/copy.h"

/* The inputs of one output. Its weights are a row of a table. */
typedef struct filter_span {
  int64_t first, end;
} filter_span;

/* Adds the weighted inputs from `first` up to `end` to the outputs' sums. Each input is `lines` dense values. Each sum
   is `pitch` values, a multiple of FILTER_BYTES, and as many are read from every input. */
typedef struct filter_pass {
  char *sums;
  const char *inputs, *weights;
  const filter_span *span;
  int64_t outputs, first, end, lines, pitch, taps;
} filter_pass;

enum { FILTER_BYTES = 16 };

/* One output of `lines` lines that are dense on both sides: the sum of `taps` weighted inputs, `stride` bytes apart.
   There are at least BLEND_LINES lines. */
typedef void (*blend_kernel)(char *to, const char *from, int64_t stride, const char *weights, int64_t taps,
                             int64_t lines);

enum { BLEND_LINES = 64 };

typedef struct line_kernels {
  void (*filter[DTYPE_COUNT])(const filter_pass *pass);
  blend_kernel blend[DTYPE_COUNT][DTYPE_COUNT]; /* from, then to; may be NULL */
} line_kernels;

ISA_DECLARE(line_kernels, line_kernels);

#endif
