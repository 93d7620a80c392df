/* Small steps from which one op's lowering is put together out of others. */
#ifndef KERF_OPS_COMPOSE_H
#define KERF_OPS_COMPOSE_H

#include "ops/elementwise.h"

static inline lazy *compose_integer(lowering *l, int64_t n) { return lower_number(l, number_of_integer(n)); }
static inline lazy *compose_real(lowering *l, double n) { return lower_number(l, number_of_real(n)); }

/* A number, as every element of `shape`. */
lazy *compose_filled(lowering *l, lazy *element, spec shape);
/* `a` where the mask is true and `b` elsewhere, both converted to `dtype`. */
lazy *compose_where(lowering *l, kerf_dtype dtype, lazy *mask, lazy *a, lazy *b);
lazy *compose_and(lowering *l, lazy *a, lazy *b);
/* Whether each element is anything but NaN. */
lazy *compose_is_number(lowering *l, lazy *x);

/* `length` elements from `first`, counting from 0, along one axis. */
lazy *compose_stretch(lowering *l, lazy *x, int axis, int64_t first, int64_t length);
/* A reshape to these sizes. */
#define COMPOSE_SHAPED(l, x, ...) \
  lower_reshape(l, x, (spec){(dim[]){__VA_ARGS__}, .rank = (int16_t)(sizeof((dim[]){__VA_ARGS__}) / sizeof(dim))})
static inline lazy *compose_flat(lowering *l, lazy *x) { return COMPOSE_SHAPED(l, x, spec_count(&x->spec)); }
/* Parts of the result's dtype, one after another along an axis. The list must outlive the lowering. */
lazy *compose_joined(lowering *l, lazy **part, int64_t count, int axis, spec shape);

#endif
