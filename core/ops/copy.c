/* Copying, filling and making uniform tensors. */
#include "ops/op.h"
#include "shape/text.h"

static kerf_status infer_same(call *c) { return call_views(c, 1, call_input(c, 0)->rank); }

/* What a pipeline's declared input asks of an argument, when another pipeline calls it with sizes not yet known. */
static kerf_status infer_expect(call *c) {
  const attr *shape = &c->attr[1];
  spec wanted = {shape->item, call_input(c, 0)->dtype, (int16_t)shape->count, false};
  spec x = spec_with_rank(call_input(c, 0), wanted.rank);
  bool conflict = x.rank != wanted.rank;
  for (int i = 0; i < x.rank && !conflict; i++) conflict = dim_never_equal(c->context, x.size[i], wanted.size[i]);
  if (conflict) return fail(c->context, "an inner pipeline takes %S, not %S", &wanted, &x);
  TRY(call_views(c, 1, x.rank));
  for (int i = 0; i < x.rank; i++) call_sizes(c, 0)[i] = dim_better(c->context, wanted.size[i], x.size[i]);
  return KERF_OK;
}

/* As in NumPy, a source may have more axes than its destination if they are leading ones of size 1. */
static spec without_leading_ones(kerf_context *context, spec source, int rank) {
  for (; rank != UNRANKED && source.rank > rank && !dim_never_equal(context, source.size[0], 1); source.rank--)
    source.size++;
  return source;
}

static kerf_status infer_assign(call *c) {
  spec source = without_leading_ones(c->context, *call_input(c, 1), call_input(c, 0)->rank);
  if (c->op == &op_fill && !source.weak)
    return fail(c->context, "the value must be a number or a table; use assign for the tensor %S", &source);
  TRY(spec_check_broadcasts_to(c->context, &source, call_input(c, 0)));
  return call_output(c, *call_input(c, 0));
}

static lazy *spread(lowering *l, lazy *x, spec shape) {
  x = lower_convert(l, x, shape.dtype, AS_ELEMENT);
  if (x->spec.rank > shape.rank) x = lower_reshape(l, x, without_leading_ones(l->context, x->spec, shape.rank));
  return lower_broadcast(l, x, shape);
}

static lazy *lower_last_input(lowering *l, const call *c, lazy *const *in) {
  return spread(l, in[c->inputs - 1], c->out[0].spec);
}

static kerf_status infer_full(call *c) {
  const attr *shape = &c->attr[0];
  TRY(call_check_shape(c, shape, "sizes"));
  spec result = {shape->item, (kerf_dtype)attr_or(&c->attr[c->inputs ? 2 : 1], KERF_F64), (int16_t)shape->count, false};
  if (c->inputs) TRY(spec_check_broadcasts_to(c->context, call_input(c, 0), &result));
  return call_output(c, result);
}

static lazy *lower_uniform(lowering *l, const call *c, lazy *const *in) {
  (void)in;
  return spread(l, lower_number(l, number_of_integer(c->op->variant)), c->out[0].spec);
}

#define SHAPE \
  { "shape", PARAM_SIZES }
#define DTYPE_AND_DEVICE \
  {"dtype", PARAM_DTYPE, OPTIONAL}, { "device", PARAM_DEVICE, OPTION }

const op op_clone = {"clone", {SELF}, infer_same};
const op op_contiguous = {"contiguous", {SELF}, infer_same, .sharing = SHARES_IF_CONTIGUOUS};
const op op_expect = {"pipeline", {SELF, SHAPE}, infer_expect, .sharing = SHARES_ALWAYS, .traits = OP_INTERNAL};
const op op_assign = {
    "assign", {SELF, {"source", PARAM_OPERAND}}, infer_assign, lower_last_input, .traits = OP_UPDATES};
const op op_fill = {"fill", {SELF, {"value", PARAM_OPERAND}}, infer_assign, lower_last_input, .traits = OP_UPDATES};
const op op_full = {"full",
                    {SHAPE, {"value", PARAM_OPERAND}, DTYPE_AND_DEVICE},
                    infer_full,
                    lower_last_input,
                    .traits = OP_FUNCTION | OP_ELEMENTWISE};
const op op_zeros = {
    "zeros",     {SHAPE, DTYPE_AND_DEVICE}, infer_full, lower_uniform, .traits = OP_FUNCTION | OP_ELEMENTWISE,
    .variant = 0};
const op op_ones = {
    "ones", {SHAPE, DTYPE_AND_DEVICE}, infer_full, lower_uniform, .traits = OP_FUNCTION | OP_ELEMENTWISE, .variant = 1};
