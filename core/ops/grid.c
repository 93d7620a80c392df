#include "ops/grid.h"

#include "shape/text.h"

const char *const GRID_BORDERS[] = {"constant", "edge", "reflect", "wrap", NULL};

kerf_status grid_axes(call *c, const attr *option, int64_t count, const char *what, int *axis) {
  const spec *x = call_input(c, 0);
  if (count > x->rank) return fail(c->context, "%s calls for %I axes, but %S has %d", what, count, x, x->rank);
  for (int i = 0; i < count; i++) axis[i] = i;
  if (!option->given) return KERF_OK;
  if (option->count != count)
    return fail(c->context, "%s calls for %I axes, but the option axes names %I", what, count, option->count);
  TRY(call_axes(c, option, &(uint32_t){0}));
  for (int i = 0; i < count; i++) TRY(spec_axis(c->context, x, x->rank, attr_items(option)[i], &axis[i]));
  return KERF_OK;
}

lazy *grid_fill(lowering *l, lazy *const *in, const attr *option, kerf_dtype dtype) {
  return option->given ? lower_convert(l, in[option->first], dtype, AS_ELEMENT) : lower_element(l, dtype, 0);
}

lazy *grid_empty(lowering *l, const call *c) {
  return lower_broadcast(l, lower_element(l, c->out[0].spec.dtype, 0), c->out[0].spec);
}
