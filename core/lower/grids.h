/* Lazy values for the plan kinds that weigh neighbours: FILTER, CONVOLVE, SAMPLE and FOURIER. No result is empty. */
#ifndef KERF_LOWER_GRIDS_H
#define KERF_LOWER_GRIDS_H

#include "base/scalar_grid.h"
#include "lower/lower.h"

/* A constant that the caller fills in through `data`, which is NULL on failure. It counts against the work limit. */
lazy *lower_table(lowering *l, spec shape, void **data);
/* Where `x` is in contiguous memory, putting it there if need be. The next plan reads it. */
kerf_table lower_read_table(lowering *l, lazy *x);
/* `x` with its axis a along axis `axis[a]` of a result of `rank` axes. The others have size 1. */
lazy *lower_spread(lowering *l, lazy *x, const int *axis, int rank);

static inline void table_set_real(void *table, kerf_dtype real, int64_t index, double element) {
  if (real == KERF_F32) {
    ((float *)table)[index] = (float)element;
  } else {
    ((double *)table)[index] = element;
  }
}

/* What lies beyond the edges. */
typedef struct border_rule {
  kerf_border border;
  lazy *fill; /* of the tensor's dtype */
} border_rule;

/* A pass of FILTER along one axis. The lowering sets its strides, its tables and its from_length. */
typedef struct axis_filter {
  kerf_filter_pass pass;
  int axis;
  lazy *spans, *weights;
} axis_filter;

/* Applies one filter or more in turn, in the dtype of their weights, and rounds once to `dtype`. */
lazy *lower_filters(lowering *l, lazy *x, const axis_filter *filter, int count, border_rule beyond, kerf_dtype dtype);

/* The kernel has the rank of `x`, and the dtype to compute in. Result 0 on each axis weighs the elements from
   origin[axis] on, which may lie beyond the edges. */
lazy *lower_convolution(lowering *l, lazy *x, lazy *kernel, const int64_t *origin, border_rule beyond, spec shape);

typedef struct sampling {
  lazy *row_terms, *column_terms; /* [..., axes] each; see kerf_sample_plan */
  bool is_nearest, is_window;
  border_rule beyond; /* its fill broadcasts to the result */
} sampling;

lazy *lower_samples(lowering *l, lazy *x, const sampling *how, spec shape);

/* `x` and `shape` are [outer, line, inner, parts] of f32 or f64, with 1 part for real values and 2 for complex ones.
   Beside real values, the complex side has the first length / 2 + 1 of the `length` points. */
lazy *lower_fourier(lowering *l, lazy *x, int64_t length, bool is_inverse, spec shape);

#endif
