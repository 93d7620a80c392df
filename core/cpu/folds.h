/* Kernels that fold dense values into accumulators. */
#ifndef KERF_CPU_FOLDS_H
#define KERF_CPU_FOLDS_H

#include "base/dtype.h"
#include "cpu/cpu.h"

enum {
  FOLD_LANES = 16, /* a float sum deals its values out to this many accumulators in turn... */
  FOLD_LANES_FROM = 32, /* ...if it has at least this many values */
  FOLD_MAX_COUNT = 1 << 14, /* the most values that one accumulator takes in a call */
};

/* Two arrays of accumulators, for which zeroed memory is the empty fold. `extra` is 8 bytes each, and holds the
   rounding error of an f64 sum or the position of an extreme. */
typedef struct fold_cells {
  char *value, *extra;
} fold_cells;

typedef struct fold_tile {
  const char *at;
  int64_t rows, columns;
  int64_t position; /* among all that are folded, of the first value that each cell takes */
  int64_t flip; /* extremes are maxima of signed keys: XOR with this puts values in that order */
  int64_t pitch; /* the bytes between rows, or 0 if they are dense. Only a float sum's `across` takes another */
} fold_tile;

typedef struct fold_kernels {
  int cell_width;
  bool has_extra;
  void (*across)(fold_cells cells, const fold_tile *tile); /* each column into its cell, top to bottom */
  void (*along)(fold_cells cells, const fold_tile *tile); /* each row into its cell; a float sum's must be whole */
  void (*merge)(fold_cells cells, fold_cells later, int64_t rows, int64_t columns); /* `across`, for cells */
  void (*finish)(fold_cells cells, int64_t count, int64_t flip); /* leaves the results in `value`; may be NULL */
} fold_kernels;

typedef struct fold_table {
  const fold_kernels *sum[DTYPE_COUNT], *extreme[DTYPE_COUNT], *position[DTYPE_COUNT];
  const fold_kernels *plain_sum; /* of f64 without its rounding error, which a narrower result would not show */
} fold_table;

ISA_DECLARE(fold_table, folds);

#endif
