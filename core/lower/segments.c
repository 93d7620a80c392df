/* A small roll is two views, end to end. Arithmetic on it is done for each of them, so a stencil with wrapped borders
   takes one pass over the interior and a thin one for each border, and the rolled tensor is never made. */
#include "lower/lower.h"

enum {
  MOST_SEGMENTS = 5, /* as two shifts each way give */
  MOST_NESTING = 3,
  LEAST_ELEMENTS = 1 << 14, /* below this, the borders' passes cost more than a copy */
  LEAST_BORDERS = 16, /* as many as this must fit in the axis */
};

/* Values that lie end to end along an axis. Each is an expression, or has segments itself. */
typedef struct segments {
  int axis, count;
  int64_t edge[MOST_SEGMENTS + 1];
  lazy *part[MOST_SEGMENTS];
} segments;

static void write_segments(lowering *l, const void *job, const place *to) {
  const segments *s = job;
  for (int i = 0; i < s->count && l->status == KERF_OK; i++) {
    place stretch = lower_stretch(l, to, s->axis, s->edge[i], s->edge[i + 1] - s->edge[i]);
    lower_store(l, s->part[i], &stretch);
  }
}

bool lazy_has_segments(const lazy *x) { return x->write == write_segments; }

static lazy *join(lowering *l, const segments *s, spec shape) {
  if (s->count == 1) return s->part[0];
  lazy *y = lower_defer(l, shape, write_segments, s, sizeof *s);
  for (int i = 0; i < s->count; i++) lower_nest(l, y, s->part[i]);
  return y;
}

static lazy *narrow(lowering *l, lazy *x, int axis, int64_t start, int64_t end) {
  if (l->status || end - start == x->spec.size[axis]) return x;
  dim size[KERF_MAX_RANK];
  for (int a = 0; a < x->spec.rank; a++) size[a] = a == axis ? end - start : x->spec.size[a];
  spec shape = {size, x->spec.dtype, x->spec.rank};
  if (!lazy_has_segments(x)) {
    view v;
    view_identity(&v, shape.rank);
    v.start[axis] = start;
    return lower_view(l, x, &v, shape);
  }
  const segments *whole = x->job;
  segments kept = {whole->axis};
  for (int i = 0; i < whole->count; i++) {
    int64_t low = start, high = end, length = whole->edge[i + 1] - whole->edge[i];
    if (whole->axis == axis) {
      low = start > whole->edge[i] ? start - whole->edge[i] : 0;
      high = end < whole->edge[i + 1] ? end - whole->edge[i] : length;
      length = high - low;
    }
    if (length <= 0) continue;
    kept.edge[kept.count + 1] = kept.edge[kept.count] + length;
    kept.part[kept.count++] = narrow(l, whole->part[i], axis, low, high);
  }
  return join(l, &kept, shape);
}

lazy *lower_roll_in_segments(lowering *l, lazy *x, int axis, int64_t origin) {
  if (l->status || spec_count(&x->spec) < LEAST_ELEMENTS) return NULL;
  int64_t size = x->spec.size[axis], first = origin < 0 ? origin + size : origin;
  if (first == 0 || (first < size - first ? first : size - first) > size / LEAST_BORDERS) return NULL;
  lower_settle(l, x);
  segments s = {axis, 2, {0, size - first, size}};
  s.part[0] = narrow(l, x, axis, first, size);
  s.part[1] = narrow(l, x, axis, 0, first);
  return join(l, &s, x->spec);
}

/* Gives false if there is no room. */
static bool add_edge(segments *s, int64_t edge) {
  int at = 0;
  while (s->edge[at] < edge) at++;
  if (s->edge[at] == edge) return true;
  if (s->count == MOST_SEGMENTS) return false;
  for (int i = ++s->count; i > at; i--) s->edge[i] = s->edge[i - 1];
  s->edge[at] = edge;
  return true;
}

/* Cuts the first axis on which an operand has segments, wherever any of them does. */
static bool find_edges(segments *s, lazy *const *operand, int count, const spec *shape) {
  for (int i = 0; i < count; i++) {
    if (!lazy_has_segments(operand[i])) continue;
    const segments *own = operand[i]->job;
    if (!spec_same_shape(&operand[i]->spec, shape)) return false;
    if (!s->count) *s = *own;
    for (int k = 1; k < own->count && own->axis == s->axis; k++)
      if (!add_edge(s, own->edge[k])) return false;
  }
  return s->count > 0;
}

lazy *lower_map_in_segments(lowering *l, kerf_opcode opcode, spec shape, lazy *const *operand) {
  int count = opcode_operands(opcode);
  segments s = {0};
  if (l->status || l->nested_segments == MOST_NESTING || !find_edges(&s, operand, count, &shape)) return NULL;
  lazy *wide[3], *part[3];
  for (int i = 0; i < count; i++) wide[i] = lower_broadcast(l, operand[i], shape);
  l->nested_segments++;
  for (int k = 0; k < s.count; k++) {
    for (int i = 0; i < count; i++) part[i] = narrow(l, wide[i], s.axis, s.edge[k], s.edge[k + 1]);
    s.part[k] = l->status ? &l->nothing : lower_map(l, opcode, shape.dtype, part);
  }
  l->nested_segments--;
  return join(l, &s, shape);
}
