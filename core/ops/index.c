/* Ops that pick by indices or a mask. */
#include "lower/kernels.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "shape/text.h"

enum { INPUT, INDICES };

/* A script's table may hold floats, if they are whole. */
static kerf_status check_index_dtype(call *c, const spec *indices) {
  if (dtype_is_integer(indices->dtype) || (indices->weak && indices->dtype == KERF_F64)) return KERF_OK;
  return fail(c->context, "indices must be integers, not %S; %s", indices,
              indices->dtype == KERF_BOOL ? "use filter for a mask" : "cast them first");
}

static index_range axis_range(const call *c) {
  const spec *x = call_input(c, INPUT);
  index_range range = {x->size[c->axis], true};
  text t = text_open(c->context, range.subject, sizeof range.subject);
  text_add(&t, "axis %d of %S (size %D)", c->axis + 1, x, range.length);
  return range;
}

/* The input's shape, with that of the indices in place of the axis. */
static kerf_status infer_picked(call *c, const attr *axis) {
  const spec *x = call_input(c, INPUT), *indices = call_input(c, INDICES);
  TRY(call_input_axis(c, axis, &c->axis));
  TRY(check_index_dtype(c, indices));
  if (x->rank == UNRANKED || indices->rank == UNRANKED) return call_unranked(c, x->dtype);
  if (c->in[INDICES].kind == VALUE_LITERAL && c->in[INPUT].kind != VALUE_TENSOR && indices->dtype == KERF_I64) {
    index_range range = axis_range(c);
    if (!dim_known(range.length)) range.length = INT64_MAX;
    TRY(check_indices(c->context, &range, c->in[INDICES].data, spec_count(indices)));
  }
  TRY(call_outputs(c, 1, x->dtype, x->rank - 1 + indices->rank));
  dim *size = call_sizes(c, 0);
  for (int a = 0; a < x->rank; a++) {
    if (a != c->axis) *size++ = x->size[a];
    for (int k = 0; a == c->axis && k < indices->rank; k++) *size++ = indices->size[k];
  }
  return KERF_OK;
}

static kerf_status infer_take(call *c) { return infer_picked(c, &c->attr[2]); }

static lazy *lower_take_op(lowering *l, const call *c, lazy *const *in) {
  index_range range = axis_range(c);
  return lower_gather(l, in[INPUT], c->axis, lower_checked_indices(l, in[INDICES], &range), c->out[0].spec);
}

static kerf_status infer_put(call *c) {
  TRY(infer_picked(c, &c->attr[3]));
  c->findings = &c->out[0].spec;
  TRY(spec_check_broadcasts_to(c->context, call_input(c, 2), &c->out[0].spec));
  return call_output(c, *call_input(c, INPUT));
}

static lazy *lower_put(lowering *l, const call *c, lazy *const *in) {
  const spec *picked = c->findings;
  if (!spec_fits(picked)) return lower_fail(l, "the picked elements %S are too many", picked);
  index_range range = axis_range(c);
  lazy *indices = lower_checked_indices(l, in[INDICES], &range),
       *values = lower_convert(l, in[2], picked->dtype, AS_ELEMENT);
  lower_place(l, values);
  return lower_scatter(l, lower_broadcast(l, values, *picked), c->axis, indices, c->out[0].spec);
}

static kerf_status infer_filter(call *c) {
  const spec *x = call_input(c, INPUT);
  spec mask = spec_with_rank(call_input(c, 1), 1);
  TRY(call_input_axis(c, &c->attr[2], &c->axis));
  if (mask.rank != 1 || (mask.dtype != KERF_BOOL && !(mask.weak && mask.size[0] == 0)))
    return fail(c->context, "the mask must be bool with one axis, not %S; %s", &mask,
                mask.rank == 1 ? "use take for indices" : "flatten both to pick single elements");
  TRY(call_outputs(c, 1, x->dtype, x->rank));
  if (x->rank == UNRANKED) return KERF_OK;
  if (dim_never_equal(c->context, mask.size[0], x->size[c->axis]))
    return fail(c->context, "the mask has %D elements, but axis %d of %S has %D", mask.size[0], c->axis + 1, x,
                x->size[c->axis]);
  call_sizes(c, 0)[c->axis] = c->measured;
  return KERF_OK;
}

static lazy *measure_filter(lowering *l, const call *c, lazy *const *in) {
  (void)c;
  return reduce_total(l, in[1]);
}

static lazy *lower_filter(lowering *l, const call *c, lazy *const *in) {
  return lower_gather(l, in[INPUT], c->axis, lower_lines(l, KERF_PLAN_NONZERO, in[1], 0, c->measured, KERF_I64),
                      c->out[0].spec);
}

static kerf_status infer_onehot(call *c) {
  const spec *x = call_input(c, INPUT);
  kerf_dtype dtype = (kerf_dtype)attr_or(&c->attr[2], KERF_F64);
  TRY(check_index_dtype(c, x));
  if (dim_always_negative(c->context, c->attr[1].first))
    return fail(c->context, "the number of classes %D is negative", c->attr[1].first);
  if (x->rank == UNRANKED) return call_unranked(c, dtype);
  TRY(call_outputs(c, 1, dtype, x->rank + 1));
  for (int a = 0; a <= x->rank; a++) call_sizes(c, 0)[a] = a < x->rank ? x->size[a] : c->attr[1].first;
  return KERF_OK;
}

static lazy *lower_onehot(lowering *l, const call *c, lazy *const *in) {
  spec shape = c->out[0].spec;
  index_range range = {c->attr[1].first, false};
  text t = text_open(c->context, range.subject, sizeof range.subject);
  text_add(&t, "the classes 1 to %I", range.length);
  lazy *labels = lower_checked_indices(l, in[INPUT], &range);
  spec row = {&range.length, KERF_I64, 1, false};
  if (spec_count(&shape) == 0)
    return lower_broadcast(l, lower_convert(l, lower_number(l, number_of_integer(0)), shape.dtype, AS_ELEMENT), shape);
  if (!spec_fits(&row)) return lower_fail(l, "%I classes are too many", range.length);
  int64_t *classes = lower_keep(l, NULL, (size_t)spec_bytes(&row));
  for (int64_t i = 0; classes && i < range.length; i++) classes[i] = i + 1;
  view column;
  view_identity(&column, shape.rank);
  column.from[shape.rank - 1] = NEW_AXIS;
  labels = lower_view(l, labels, &column, shape);
  return lower_cast(l, elementwise(l, KERF_OP_EQ, KERF_I64, labels, lower_constant(l, row, classes)), shape.dtype);
}

#define AXIS \
  { "axis", PARAM_INTEGER, OPTIONAL }

const op op_take = {"take", {SELF, {"indices", PARAM_OPERAND}, AXIS}, infer_take, lower_take_op, .traits = OP_INDEXED};
const op op_put = {"put",
                   {SELF, {"indices", PARAM_OPERAND}, {"values", PARAM_OPERAND}, AXIS},
                   infer_put,
                   lower_put,
                   .traits = OP_INDEXED | OP_UPDATES | OP_KEEPS_REST};
const op op_filter = {
    "filter", {SELF, {"mask", PARAM_OPERAND}, AXIS}, infer_filter, lower_filter, measure_filter, .traits = OP_INDEXED};
const op op_onehot = {
    "onehot", {SELF, {"number of classes", PARAM_SIZE}, {"dtype", PARAM_DTYPE, OPTIONAL}}, infer_onehot, lower_onehot};
