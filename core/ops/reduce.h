/* Reductions for other ops' lowerings. */
#ifndef KERF_OPS_REDUCE_H
#define KERF_OPS_REDUCE_H

#include "ops/op.h"

/* The shape rule of a reduction of the first input to `c->dtype`, over the `given` axes. It leaves one bit for each
   reduced axis in a uint32_t at `c->findings`. */
kerf_status reduce_infer(call *c, const attr *given, bool keepdims);

/* These take a sum, an extreme or its position: of all elements, as a number; or over some axes, which stay. */
lazy *reduce_to_number(lowering *l, lazy *x, kerf_reduction reduction);
lazy *reduce_keeping(lowering *l, lazy *x, uint32_t axes, kerf_reduction reduction);
/* `x` in memory as a matrix, with the values of each result in a column. */
lazy *reduce_as_columns(lowering *l, lazy *x, uint32_t axes);

#endif
