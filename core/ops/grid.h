/* What the ops on images and grids share. */
#ifndef KERF_OPS_GRID_H
#define KERF_OPS_GRID_H

#include "lower/grids.h"
#include "ops/op.h"

/* The choices of `border`, in the order of kerf_border. */
extern const char *const GRID_BORDERS[];

/* The `count` axes that the option names, in its order, or else the leading ones. `what` says what set the count. The
   first input has a rank. */
kerf_status grid_axes(call *c, const attr *option, int64_t count, const char *what, int *axis);

/* The option `value` in `dtype`, or 0. */
lazy *grid_fill(lowering *l, lazy *const *in, const attr *option, kerf_dtype dtype);
/* The result of a call that has no elements. */
lazy *grid_empty(lowering *l, const call *c);

/* `crop` with a tensor of origins, which is its second input. The rule has checked the sizes. */
kerf_status infer_crops(call *c, const attr *sizes);
lazy *lower_crops(lowering *l, const call *c, lazy *const *in, const attr *sizes, border_rule beyond);

#endif
