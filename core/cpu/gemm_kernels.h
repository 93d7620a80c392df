/* The kernels of MATMUL. All add an element's products one at a time, in order, so they agree bit for bit. */
#ifndef KERF_CPU_GEMM_KERNELS_H
#define KERF_CPU_GEMM_KERNELS_H

#include "base/dtype.h"
#include "cpu/isa.h"

enum { PANEL_ROWS = 6, PANEL_STRIP_BYTES = 64, NARROW_SIZE = 4 };

typedef struct matrix {
  char *at;
  int64_t row_stride, column_stride, batch_stride;
} matrix;

typedef struct gemm {
  matrix to, left, right;
  int64_t rows, inner, columns;
  int64_t batch; /* how many products there are; a panel is always one */
} gemm;

static inline void gemm_advance(gemm *g) {
  if (--g->batch == 0) return;
  g->to.at += g->to.batch_stride;
  g->left.at += g->left.batch_stride;
  g->right.at += g->right.batch_stride;
}

typedef struct gemm_kernels {
  /* Sets `to`, or adds to it. Its rows and those of `right` are dense, with room for whole strips. */
  void (*panel[DTYPE_COUNT])(const gemm *block, bool adds);
  void (*small[DTYPE_COUNT])(const gemm *whole); /* takes any strides */
  /* For floats. `inner` and `columns` are from 2 to NARROW_SIZE, and the rows of `to` are dense. */
  void (*narrow[DTYPE_COUNT])(const gemm *whole);
} gemm_kernels;

ISA_DECLARE(gemm_kernels, gemm_kernels, avx2, avx512)

static inline const gemm_kernels *gemm_kernels_of(cpu_isa isa, kerf_dtype dtype) {
  return gemm_kernels_for(isa == ISA_AVX512 && !dtype_is_float(dtype) ? ISA_AVX2 : isa);
}

#endif
