/* The same elements in the same order, under another shape. */
#include "ops/op.h"
#include "shape/text.h"

static kerf_status refuse(call *c, const char *reason, dim a, dim b) {
  text t = text_open(c->context, c->context->error.text, sizeof c->context->error.text);
  text_add(&t, "can't give %S the shape %L: ", call_input(c, 0), c->attr[1].item, c->attr[1].count);
  text_add(&t, reason, a, b);
  return KERF_INVALID;
}

static kerf_status infer_reshape(call *c) {
  kerf_context *context = c->context;
  const spec *x = call_input(c, 0);
  const attr *shape = &c->attr[1];
  if (shape->count > KERF_MAX_RANK) return refuse(c, "the rank is at most %D", KERF_MAX_RANK, 0);
  TRY(call_output(c, (spec){shape->item, x->dtype, (int16_t)shape->count, false}));
  dim count = x->rank == UNRANKED ? DIM_UNKNOWN : spec_product(context, x, 0, x->rank), rest = 1;
  int open = -1;
  bool all_known = true;
  for (int i = 0; i < shape->count; i++) {
    if (shape->item[i] == -1 && open >= 0) return refuse(c, "only one size may be -1", 0, 0);
    if (shape->item[i] == -1) {
      open = i;
      continue;
    }
    if (dim_always_negative(context, shape->item[i]))
      return refuse(c, "%D is negative; only -1 is inferred", shape->item[i], 0);
    all_known &= dim_known(shape->item[i]);
    rest = dim_multiply(context, rest, shape->item[i]);
  }
  if (all_known && !dim_known(rest) && dim_known(count)) return refuse(c, "it holds more than 2^63 elements", 0, 0);
  if (open < 0) {
    bool never = dim_never_equal(context, count, rest);
    /* A known count must also be a multiple of each size that is known on the other side. */
    for (int i = 0; i < x->rank; i++) never |= dim_known(rest) && dim_never_divisible(context, rest, x->size[i]);
    for (int i = 0; i < shape->count; i++) never |= dim_never_divisible(context, count, shape->item[i]);
    return never ? refuse(c, "it has %D elements, not %D", count, rest) : KERF_OK;
  }
  dim *size = &call_sizes(c, 0)[open];
  TRY(call_quotient(c, count, rest, size));
  if (rest == 0 && *size == DIM_UNKNOWN) return refuse(c, "beside a size of 0, -1 could be anything", 0, 0);
  if (dim_never_divisible(context, count, rest)) return refuse(c, "its %D elements do not divide by %D", count, rest);
  return KERF_OK;
}

static kerf_status infer_flatten(call *c) {
  const spec *x = call_input(c, 0);
  bool whole = !c->attr[1].given && !c->attr[2].given;
  if (whole && x->rank <= 0) return call_output(c, (spec){&(dim){x->rank ? DIM_UNKNOWN : 1}, x->dtype, 1, false});
  int first = 0, last = 0;
  TRY(spec_axis(c->context, x, x->rank, attr_or(&c->attr[1], 1), &first));
  TRY(spec_axis(c->context, x, x->rank, attr_or(&c->attr[2], -1), &last));
  if (x->rank == UNRANKED) return call_unranked(c, x->dtype);
  if (first > last) return fail(c->context, "the first axis %d comes after the last %d, in %S", first + 1, last + 1, x);
  TRY(call_outputs(c, 1, x->dtype, x->rank - (last - first)));
  for (int k = 0; k < c->out[0].spec.rank; k++)
    call_sizes(c, 0)[k] =
        k == first ? spec_product(c->context, x, first, last + 1) : x->size[k < first ? k : k + last - first];
  return KERF_OK;
}

static lazy *lower_as_output(lowering *l, const call *c, lazy *const *in) {
  return lower_reshape(l, in[0], c->out[0].spec);
}

static kerf_status infer_bitcast(call *c) {
  const spec *x = call_input(c, 0);
  kerf_dtype dtype = (kerf_dtype)c->attr[1].first;
  int from = dtype_width(x->dtype), to = dtype_width(dtype);
  TRY(call_outputs(c, 1, dtype, x->rank));
  if (from == to || x->rank == UNRANKED) return KERF_OK;
  if (x->rank == 0) return fail(c->context, "%S has no axis to take up the change of width; unsqueeze it first", x);
  dim *last = &call_sizes(c, 0)[x->rank - 1], bytes = dim_multiply(c->context, *last, from);
  if (dim_never_divisible(c->context, bytes, to))
    return fail(c->context, "the last axis of %S has %D bytes, which is not a whole number of %T", x, bytes, dtype);
  *last = dim_divide_exactly(c->context, bytes, to);
  return KERF_OK;
}

static lazy *lower_bitcast(lowering *l, const call *c, lazy *const *in) {
  const spec *y = &c->out[0].spec;
  int from = dtype_width(in[0]->spec.dtype), to = dtype_width(y->dtype), last = y->rank - 1;
  place p = lower_place(l, in[0]);
  if (l->status) return &l->nothing;
  bool is_spread = from != to && in[0]->spec.size[last] > 1 && p.layout.stride[last] != from && spec_count(y);
  if (is_spread) p = lower_place(l, lower_snapshot(l, in[0]));
  int64_t *stride = lower_take(l, (uint64_t)y->rank * sizeof *stride);
  if (!stride) return &l->nothing;
  for (int a = 0; a < y->rank; a++) stride[a] = a == last && from != to ? to : p.layout.stride[a];
  p.layout = (layout){*y, stride, p.layout.offset};
  return lower_load(l, &p);
}

const op op_bitcast = {
    "bitcast", {SELF, {"dtype", PARAM_DTYPE}}, infer_bitcast, lower_bitcast, .sharing = SHARES_OR_FAILS};
const op op_view = {"view",          {SELF, {"shape", PARAM_SIZES}}, infer_reshape,
                    lower_as_output, .sharing = SHARES_OR_FAILS,     .traits = OP_RESHAPES};
const op op_reshape = {"reshape",       {SELF, {"shape", PARAM_SIZES}}, infer_reshape,
                       lower_as_output, .sharing = SHARES_IF_ABLE,      .traits = OP_RESHAPES};
const op op_flatten = {"flatten",
                       {SELF, {"first axis", PARAM_INTEGER, OPTIONAL}, {"last axis", PARAM_INTEGER, OPTIONAL}},
                       infer_flatten,
                       lower_as_output,
                       .sharing = SHARES_IF_ABLE,
                       .traits = OP_RESHAPES};
