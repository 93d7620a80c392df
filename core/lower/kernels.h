/* Lazy values for the plan kinds that work on operands in memory. */
#ifndef KERF_LOWER_KERNELS_H
#define KERF_LOWER_KERNELS_H

#include "lower/lower.h"

/* The 1-based positions of the `count` true elements of a mask with one axis. */
lazy *lower_nonzero(lowering *l, lazy *mask, int64_t count);

/* Running totals, as kerf_scan_plan describes them; or only the last, on an axis that is not empty. */
lazy *lower_scan(lowering *l, kerf_opcode combine, lazy *x, int axis);
lazy *lower_scan_total(lowering *l, kerf_opcode combine, lazy *x, int axis);

/* See kerf_sort_plan. */
typedef struct ordering {
  int axis;
  int64_t length; /* of the result */
  bool descending, gives_positions;
  lazy *ranks; /* of the result's shape, or NULL */
} ordering;

/* Takes any dtype. */
lazy *lower_sort(lowering *l, lazy *x, const ordering *how);

/* `indices` are integers that need no more checks. Their axes stand in for `axis` in `shape`. */
lazy *lower_gather(lowering *l, lazy *x, int axis, lazy *indices, spec shape);
/* Here each element has an index of its own: `indices` broadcast to `shape`, as `x` does on the other axes. */
lazy *lower_gather_along(lowering *l, lazy *x, int axis, lazy *indices, spec shape);

typedef struct scattering {
  int axis;
  lazy *indices, *values; /* as a gather's indices and result */
  lazy *base; /* what the other elements hold. If NULL, storing the result leaves them as they are */
  kerf_opcode combine; /* KERF_OP_STORE to replace; else see kerf_index_plan */
} scattering;

lazy *lower_scatter(lowering *l, const scattering *how, spec shape);

/* Both operands have the result's rank and dtype, and its sizes on all but the last two axes. */
lazy *lower_gemm(lowering *l, lazy *left, lazy *right, spec shape);

#endif
