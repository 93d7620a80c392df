/* Kernels that reduce dense values into accumulators. */
#ifndef KERF_CPU_REDUCE_KERNELS_H
#define KERF_CPU_REDUCE_KERNELS_H

#include "base/dtype.h"
#include "cpu/isa.h"

enum {
  REDUCE_LANES = 16, /* a float sum deals its values out to this many accumulators in turn... */
  REDUCE_LANES_FROM = 32, /* ...if it has at least this many values */
  REDUCE_LANE_ROWS = 8,
  REDUCE_MAX_COUNT = 1 << 14, /* the most values that one accumulator takes in a call */
};

/* Two arrays of accumulators, for which zeroed memory is the empty reduction. `extra` is 8 bytes each, and holds the
   rounding error of an f64 sum or the position of an extreme. */
typedef struct reduce_cells {
  char *value, *extra;
} reduce_cells;

typedef struct reduce_tile {
  const char *at;
  int64_t rows, columns;
  int64_t position; /* among all that are reduced, of the first value that each cell takes */
  int64_t flip; /* extremes are maxima of signed keys: XOR with this puts values in that order */
  int64_t
      pitch; /* the bytes between rows, or 0 if they are dense. Only `across` takes another, and not for positions */
  bool is_computed; /* it is in the cache, and fetching what follows could only cost page walks */
  const double *means; /* one for each cell, which only squared distances read */
  const char *weights; /* one for each row, `weight_pitch` apart, which only weighted sums read */
  int64_t weight_pitch;
  bool is_lane; /* for a float sum: the rows, REDUCE_LANE_ROWS at most, add up by themselves and are then merged */
} reduce_tile;

typedef struct reduce_kernels {
  int cell_width;
  bool has_extra;
  void (*across)(reduce_cells cells, const reduce_tile *tile); /* each column into its cell, top to bottom */
  void (*along)(reduce_cells cells, const reduce_tile *tile); /* each row into its cell; a float sum's must be whole */
  void (*merge)(reduce_cells cells, reduce_cells later, int64_t rows, int64_t columns); /* `across`, for cells */
  void (*finish)(reduce_cells cells, int64_t count, int64_t flip); /* leaves the results in `value`; may be NULL */
} reduce_kernels;

typedef struct reduce_table {
  const reduce_kernels *sum[DTYPE_COUNT], *extreme[DTYPE_COUNT], *position[DTYPE_COUNT];
  const reduce_kernels *plain_sum; /* of f64 without its rounding error, which a narrower result would not show */
  const reduce_kernels *squared_distances; /* the sum of those of f32 values from their means */
  const reduce_kernels *weighted_sum[DTYPE_COUNT]; /* of floats, with no `along` */
} reduce_table;

ISA_DECLARE(reduce_table, reductions, avx2, avx512)

#endif
