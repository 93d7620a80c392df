/* Lazy values for the plan kinds that work on operands in memory. */
#ifndef KERF_LOWER_KERNELS_H
#define KERF_LOWER_KERNELS_H

#include "lower/lower.h"

/* KERF_PLAN_CUMSUM, KERF_PLAN_ARGSORT, KERF_PLAN_RESAMPLE or KERF_PLAN_NONZERO along one axis, which has `length` in
 * the result. */
lazy *lower_lines(lowering *l, kerf_plan_kind kind, lazy *x, int axis, int64_t length, kerf_dtype dtype);

/* What indices must lie in. `from_end` allows negative ones. */
typedef struct index_range {
  int64_t length;
  bool from_end;
  char subject[160]; /* for the message: "axis 1 of f32[3]" */
} index_range;

kerf_status check_indices(kerf_context *context, const index_range *range, const void *indices, int64_t count);
/* The indices as i64 in memory, and a step that checks them. */
lazy *lower_checked_indices(lowering *l, lazy *indices, const index_range *range);

/* `indices` are i64 that need no more checks. Their axes stand in for `axis` in `shape`, and in the shape of `values`.
 */
lazy *lower_gather(lowering *l, lazy *x, int axis, lazy *indices, spec shape);
/* Storing the result changes only the indexed elements of its destination. */
lazy *lower_scatter(lowering *l, lazy *values, int axis, lazy *indices, spec shape);

/* Both operands have the result's rank and dtype, and its sizes on all but the last two axes. */
lazy *lower_gemm(lowering *l, lazy *left, lazy *right, spec shape);

#endif
