/* The kernels of MATMUL. Both add an element's products one at a time, in order, so they agree bit for bit. */
#ifndef KERF_CPU_GEMM_KERNELS_H
#define KERF_CPU_GEMM_KERNELS_H

#include "base/dtype.h"
#include "cpu/isa.h"

enum { PANEL_ROWS = 6, PANEL_STRIP_BYTES = 64 };

typedef struct matrix {
  char *at;
  int64_t row_stride, column_stride;
} matrix;

typedef struct gemm {
  matrix to, left, right;
  int64_t rows, inner, columns;
} gemm;

typedef struct gemm_kernels {
  /* Sets `to`, or adds to it. Its rows and those of `right` are dense, with room for whole strips. */
  void (*panel[DTYPE_COUNT])(const gemm *block, bool adds);
  void (*small[DTYPE_COUNT])(const gemm *whole); /* takes any strides */
} gemm_kernels;

ISA_DECLARE(gemm_kernels, gemm_kernels);

#endif
