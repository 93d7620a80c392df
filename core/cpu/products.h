/* The kernels of MATMUL. Both add an element's products one at a time, in order, so they agree bit for bit. */
#ifndef KERF_CPU_PRODUCTS_H
#define KERF_CPU_PRODUCTS_H

#include "base/dtype.h"
#include "cpu/cpu.h"

enum { PANEL_ROWS = 6, PANEL_STRIP_BYTES = 64 };

typedef struct matrix {
  char *at;
  int64_t row_step, column_step;
} matrix;

typedef struct product {
  matrix to, left, right;
  int64_t rows, inner, columns;
} product;

typedef struct product_kernels {
  /* Sets `to`, or adds to it. Its rows and those of `right` are dense, with room for whole strips. */
  void (*panel[DTYPE_COUNT])(const product *block, bool adds);
  void (*small[DTYPE_COUNT])(const product *whole); /* takes any steps */
} product_kernels;

ISA_DECLARE(product_kernels, product_kernels);

#endif
