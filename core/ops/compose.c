#include "ops/compose.h"

#include "shape/text.h"

lazy *compose_filled(lowering *l, lazy *element, spec shape) {
  if (!spec_fits(&shape)) return lower_fail(l, "an intermediate %S is too large", &shape);
  return lower_broadcast(l, lower_convert(l, element, shape.dtype, AS_ELEMENT), shape);
}

lazy *compose_where(lowering *l, kerf_dtype dtype, lazy *mask, lazy *a, lazy *b) {
  a = lower_convert(l, a, dtype, AS_OPERAND);
  b = lower_convert(l, b, dtype, AS_OPERAND);
  return lower_map(l, KERF_OP_WHERE, dtype, (lazy *[]){mask, a, b});
}

lazy *compose_and(lowering *l, lazy *a, lazy *b) { return elementwise(l, KERF_OP_BAND, KERF_BOOL, a, b); }

lazy *compose_is_number(lowering *l, lazy *x) { return elementwise(l, KERF_OP_EQ, x->spec.dtype, x, x); }

lazy *compose_stretch(lowering *l, lazy *x, int axis, int64_t first, int64_t length) {
  view v;
  dim size[KERF_MAX_RANK];
  view_identity(&v, x->spec.rank);
  v.start[axis] = first;
  for (int a = 0; a < x->spec.rank; a++) size[a] = a == axis ? length : x->spec.size[a];
  return lower_view(l, x, &v, (spec){size, .rank = x->spec.rank});
}

typedef struct joining {
  lazy **part;
  int64_t count;
  int axis;
} joining;

static void write_joined(lowering *l, const void *job, const place *to) {
  const joining *j = job;
  int64_t start = 0;
  for (int64_t i = 0; i < j->count; i++) {
    int64_t length = j->part[i]->spec.size[j->axis];
    place stretch = lower_stretch(l, to, j->axis, start, length);
    lower_store(l, j->part[i], &stretch);
    start += length;
  }
}

lazy *compose_joined(lowering *l, lazy **part, int64_t count, int axis, spec shape) {
  lazy *y = lower_defer(l, shape, write_joined, &(joining){part, count, axis}, sizeof(joining));
  for (int64_t i = 0; i < count && l->status == KERF_OK; i++) lower_nest(l, y, part[i]);
  return y;
}
