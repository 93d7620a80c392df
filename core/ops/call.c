/* What shape rules share, and the way into them. */
#include "ops/op.h"
#include "shape/text.h"

void call_open(call *c, kerf_context *context, const op *o) {
  c->context = context;
  c->op = o;
  c->inputs = c->destinations = c->outputs = 0;
  c->in = NULL;
  c->destination = NULL;
  c->measured = DIM_UNKNOWN;
  c->described = NULL;
  c->owns = false;
  int i = 0;
  for (; i < MAX_PARAMS && o->params[i].name; i++) c->attr[i] = (attr){0};
  c->params = i;
}

kerf_status call_outputs(call *c, int64_t count, kerf_dtype dtype, int rank) {
  if (rank > KERF_MAX_RANK)
    return fail(c->context, "the result would have rank %d, and the limit is %d", rank, KERF_MAX_RANK);
  /* Strides follow the sizes. */
  size_t axes = rank < 0 ? 0 : (size_t)rank;
  c->out = arena_take(&c->context->work, (uint64_t)count * (sizeof(value) + 2 * axes * sizeof(dim)));
  if (!c->out) return KERF_NO_MEMORY;
  c->outputs = count;
  const dim *like = c->inputs && c->in[0].spec.rank == rank ? c->in[0].spec.size : NULL;
  dim *size = (dim *)(c->out + count);
  for (int64_t i = 0; i < count; i++, size += 2 * axes) {
    c->out[i] = (value){VALUE_SPEC, .layout = {{size, dtype, (int16_t)rank, false}, size + axes, 0}};
    for (size_t k = 0; like && k < axes; k++) size[k] = like[k];
  }
  return KERF_OK;
}

kerf_status call_output(call *c, spec s) {
  TRY(call_outputs(c, 1, s.dtype, s.rank));
  for (int i = 0; i < s.rank; i++) call_sizes(c, 0)[i] = s.size[i];
  c->out[0].spec.weak = s.weak;
  return KERF_OK;
}

kerf_status call_views(call *c, int64_t count, int rank) {
  view_identity(&c->view, c->in[0].spec.rank);
  return call_outputs(c, count, c->in[0].spec.dtype, rank);
}

kerf_status call_unranked(call *c, kerf_dtype dtype) { return call_outputs(c, 1, dtype, UNRANKED); }

void call_drop_axis(call *c, int k) {
  int rank = c->out[0].spec.rank - 1;
  for (int a = k; a < rank; a++) {
    c->view.from[a] = c->view.from[a + 1];
    c->view.step[a] = c->view.step[a + 1];
  }
  for (int64_t i = 0; i < c->outputs; i++) {
    for (int a = k; a < rank; a++) call_sizes(c, i)[a] = call_sizes(c, i)[a + 1];
    c->out[i].spec.rank = (int16_t)rank;
  }
}

kerf_status spec_axis(kerf_context *context, const spec *s, int rank, int64_t given, int *axis) {
  if (s->rank == UNRANKED) rank = KERF_MAX_RANK;
  if (rank == 0) return fail(context, "%S has no axes, so it has no axis %I", s, given);
  if (given == 0 || given > rank || given < -rank)
    return fail(context, "axis %I is out of range for %S: use 1 to %d, or -1 to -%d from the end", given, s, rank,
                rank);
  *axis = s->rank == UNRANKED ? UNKNOWN_AXIS : (int)(given > 0 ? given - 1 : rank + given);
  return KERF_OK;
}

kerf_status call_axes(call *c, const attr *a, uint32_t *mask) {
  const spec *x = call_input(c, 0);
  *mask = 0;
  for (int64_t i = 0; i < a->count; i++) {
    int axis = 0;
    TRY(spec_axis(c->context, x, x->rank, attr_items(a)[i], &axis));
    if (axis == UNKNOWN_AXIS) continue;
    if (*mask >> axis & 1)
      return fail(c->context, "axis %d of %S is named twice in %L", axis + 1, x, attr_items(a), a->count);
    *mask |= 1U << axis;
  }
  return KERF_OK;
}

spec spec_with_rank(const spec *s, int rank) {
#define FOUR_UNKNOWN DIM_UNKNOWN, DIM_UNKNOWN, DIM_UNKNOWN, DIM_UNKNOWN
  static const dim UNKNOWN[KERF_MAX_RANK] = {FOUR_UNKNOWN, FOUR_UNKNOWN, FOUR_UNKNOWN, FOUR_UNKNOWN};
  return s->rank == UNRANKED ? (spec){UNKNOWN, s->dtype, (int16_t)rank, false} : *s;
}

static kerf_status check_position(kerf_context *context, number given, const char *what, dim *position) {
  if (!number_integer(given, position)) return fail(context, "%s must be a whole number, not %N", what, given);
  return dim_known(*position) ? KERF_OK : fail(context, "%s %I is out of range", what, *position);
}

kerf_status call_position(call *c, int64_t input, const char *what, dim *position) {
  const value *v = &c->in[input];
  *position = v->kind == VALUE_SIZE ? v->size : DIM_UNKNOWN;
  if (!spec_is_number(&v->spec) || v->spec.dtype == KERF_BOOL)
    return fail(c->context, "%s must be a whole number, not %s%S", what, v->spec.weak ? "" : "the tensor ", &v->spec);
  return v->kind == VALUE_LITERAL ? check_position(c->context, value_number(v), what, position) : KERF_OK;
}

typedef struct position_check {
  const char *what;
  kerf_dtype dtype;
  int32_t given, whole;
} position_check;

static kerf_status run_position_check(execution *e, const void *job) {
  const position_check *p = job;
  return check_position(e->context, number_load(&e->scalar[p->given], p->dtype), p->what, (dim *)&e->scalar[p->whole]);
}

int32_t lower_position(lowering *l, const lazy *x, const char *what) {
  position_check job = {what, x->spec.dtype, x->scalar, lower_scalar(l, 0)};
  lower_action(l, run_position_check, &job, sizeof job);
  return job.whole;
}

kerf_status call_quotient(call *c, dim count, dim divisor, dim *quotient) {
  int64_t k = c->quotients.count;
  bool is_open = divisor == 0 && count == 0 && c->described && k < c->described->count;
  *quotient = is_open ? ((const dim *)c->described->item)[k] : dim_divide_exactly(c->context, count, divisor);
  dim *kept = arena_append(&c->context->work, &c->quotients, sizeof *kept);
  if (kept) *kept = *quotient;
  return kept ? KERF_OK : KERF_NO_MEMORY;
}

kerf_status call_check_shape(call *c, const attr *a, const char *what) {
  if (a->count > KERF_MAX_RANK)
    return fail(c->context, "%I %s are too many: the rank is at most %d", a->count, what, KERF_MAX_RANK);
  for (int64_t i = 0; i < a->count; i++)
    if (dim_always_negative(c->context, attr_items(a)[i]))
      return fail(c->context, "the %s %L can't hold the negative %D", what, attr_items(a), a->count, attr_items(a)[i]);
  return KERF_OK;
}

/* Either may be 1 unless it is known not to be. */
static bool broadcast_dims(kerf_context *context, dim a, dim b, dim *result) {
  if (a == 1 || b == 1 || a == b) {
    *result = a == 1 ? b : a;
    return true;
  }
  bool a_stays = dim_never_equal(context, a, 1), b_stays = dim_never_equal(context, b, 1);
  *result = a_stays && b_stays ? dim_better(context, a, b) : a_stays ? a : b_stays ? b : DIM_UNKNOWN;
  return !(a_stays && b_stays && dim_never_equal(context, a, b));
}

kerf_status spec_broadcast(kerf_context *context, const spec *a, const spec *b, spec *result, dim *size) {
  int rank = a->rank == UNRANKED || b->rank == UNRANKED ? UNRANKED : a->rank > b->rank ? a->rank : b->rank;
  for (int back = 1; back <= rank; back++) {
    dim x = back <= a->rank ? a->size[a->rank - back] : 1, y = back <= b->rank ? b->size[b->rank - back] : 1;
    if (!broadcast_dims(context, x, y, &size[rank - back]))
      return fail(context, "can't broadcast %S with %S: on axis -%d the sizes %D and %D differ, and neither is 1", a, b,
                  back, x, y);
  }
  *result = (spec){size, a->dtype, (int16_t)rank, a->weak && b->weak};
  return KERF_OK;
}

kerf_status spec_check_broadcasts_to(kerf_context *context, const spec *from, const spec *to) {
  if (to->rank == UNRANKED) return KERF_OK;
  if (from->rank > to->rank) return fail(context, "can't broadcast %S to %S, which has fewer axes", from, to);
  for (int back = 1; back <= from->rank; back++) {
    dim x = from->size[from->rank - back], y = to->size[to->rank - back];
    if (dim_never_equal(context, x, 1) && dim_never_equal(context, x, y))
      return fail(context, "can't broadcast %S to %S: on axis -%d the size %D is neither %D nor 1", from, to, back, x,
                  y);
  }
  return KERF_OK;
}

kerf_status blame(kerf_context *context, kerf_status status, const char *name) {
  if (status != KERF_OK) fail(context, "%s: %s", name, context->error.text);
  return status;
}

kerf_status param_choose(kerf_context *context, const param *p, const char *given, int64_t *choice) {
  for (*choice = 0; p->choices[*choice]; ++*choice)
    if (strcmp(p->choices[*choice], given) == 0) return KERF_OK;
  text t = text_open(context, context->error.text, sizeof context->error.text);
  text_add(&t, "unknown %s %q; use ", p->name, given);
  for (int i = 0; p->choices[i]; i++)
    text_add(&t, i == 0 ? "%q" : p->choices[i + 1] ? ", %q" : " or %q", p->choices[i]);
  return KERF_INVALID;
}

/* A rule lets an argument like -N pass, since N may be 0, but dividing by it can leave a size that is never valid. */
static kerf_status check_signs(const call *c) {
  for (int64_t i = 0; i < c->outputs; i++) {
    const spec *result = &c->out[i].spec;
    for (int axis = 0; axis < result->rank; axis++)
      if (dim_always_negative(c->context, result->size[axis]))
        return fail(c->context, "the result %S has a negative size; check the signs of the arguments", result);
  }
  return KERF_OK;
}

kerf_status call_rule(call *c) {
  c->sharing = c->op->sharing;
  c->cut = NULL;
  c->quotients = (arena_list){0};
  int64_t lost = c->context->lost_sizes;
  kerf_status status = c->op->infer(c);
  if (status == KERF_OK) status = check_signs(c);
  return c->context->lost_sizes == lost ? status : formula_refuse_lost(c->context);
}

kerf_status call_infer(call *c) { return blame(c->context, call_rule(c), c->op->name); }

kerf_status call_check_real(call *c) {
  for (int64_t i = 0; i < c->outputs; i++)
    if (!spec_fits(&c->out[i].spec))
      return fail(c->context, "the result %S is too large: a tensor has fewer than 2^62 bytes", &c->out[i].spec);
  return KERF_OK;
}

/* A lowering that has nothing to do gives its input, which may be a number where the rule promised a tensor. */
static lazy *as_inferred(lowering *l, lazy *x, const spec *inferred) {
  if (spec_is_number(inferred)) return x->spec.weak ? x : lower_readback(l, x);
  return x->spec.weak ? lower_reshape(l, x, x->spec) : x;
}

void call_lower(lowering *l, call *c, lazy *const *in, lazy **out) {
  if (l->status == KERF_OK) l->op = c->op->name;
  if (c->op->lower) {
    c->lowered = out;
    if (l->status == KERF_OK) out[0] = c->op->lower(l, c, in);
    for (int64_t i = 0; i < c->outputs; i++) out[i] = l->status ? &l->nothing : as_inferred(l, out[i], &c->out[i].spec);
    return;
  }
  for (int64_t i = 0; i < c->outputs; i++) {
    if (c->cut) c->view.start[c->axis] = c->cut[i];
    out[i] = lower_view(l, in[0], &c->view, c->out[i].spec);
  }
}
