/* concat and stack: each part is written straight to its stretch of the result. */
#include "lower/padding.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "shape/text.h"

enum { LIST, AXIS, PAD };

static bool pads(const call *c) { return c->op == &op_stack && c->attr[PAD].given; }
static int64_t items(const call *c) { return c->inputs - pads(c); }

/* The first tensor sets the dtype, and the first with a rank sets that. */
static kerf_status find_model(call *c, const spec **model) {
  if (items(c) == 0) return fail(c->context, "the list is empty, so there is no shape or dtype to give");
  const spec *typed = NULL;
  *model = call_input(c, 0);
  for (int64_t i = 0; i < items(c); i++) {
    const spec *x = call_input(c, i);
    if ((*model)->rank == UNRANKED) *model = x;
    if (x->weak) continue;
    if (!typed) typed = x;
    if (x->dtype != typed->dtype)
      return fail(c->context, "item %I is %S, but an earlier one is %S; cast them to one dtype", i + 1, x, typed);
  }
  c->dtype = typed ? typed->dtype : promote_all(c->in, items(c));
  return KERF_OK;
}

static dim larger(kerf_context *context, dim a, dim b) {
  if (dim_equal(a, b) || dim_always_less(context, b, dim_add(context, a, 1))) return a;
  return dim_always_less(context, a, dim_add(context, b, 1)) ? b : DIM_UNKNOWN;
}

/* Merges into `size` what item i says of every axis but `skipped`. */
static kerf_status match_item(call *c, int64_t i, const spec *model, int skipped, dim *size) {
  spec x = spec_with_rank(call_input(c, i), model->rank);
  if (x.rank != model->rank)
    return fail(c->context, "item %I is %S, but an earlier one is %S: their ranks differ", i + 1, &x, model);
  for (int a = 0; a < x.rank; a++) {
    if (pads(c)) size[a] = larger(c->context, size[a], x.size[a]);
    if (a == skipped || pads(c)) continue;
    if (dim_never_equal(c->context, x.size[a], size[a]))
      return fail(c->context, "item %I is %S, with size %D on axis %d, where earlier ones have %D%s", i + 1, &x,
                  x.size[a], a + 1, size[a], c->op == &op_stack ? "; { pad = 0 } fills out the smaller" : "");
    size[a] = dim_better(c->context, size[a], x.size[a]);
  }
  return KERF_OK;
}

static kerf_status infer_join(call *c) {
  bool stacks = c->op == &op_stack;
  const spec *model = NULL;
  TRY(find_model(c, &model));
  TRY(spec_axis(c->context, model, model->rank + stacks, attr_or(&c->attr[AXIS], 1), &c->axis));
  if (model->rank == UNRANKED) return call_unranked(c, c->dtype);
  dim size[KERF_MAX_RANK], length = 0;
  for (int a = 0; a < model->rank; a++) size[a] = model->size[a];
  for (int64_t i = 0; i < items(c); i++) {
    TRY(match_item(c, i, model, stacks ? -1 : c->axis, size));
    length = dim_add(c->context, length, stacks ? 1 : spec_with_rank(call_input(c, i), model->rank).size[c->axis]);
  }
  if (pads(c)) TRY(spec_check_broadcasts_to(c->context, call_input(c, items(c)), &(spec){size, c->dtype, model->rank}));
  TRY(call_outputs(c, 1, c->dtype, model->rank + stacks));
  for (int k = 0; k < model->rank + stacks; k++)
    call_sizes(c, 0)[k] = k == c->axis ? length : size[k - (stacks && k > c->axis)];
  return KERF_OK;
}

static lazy *lower_join(lowering *l, const call *c, lazy *const *in) {
  lazy **part = lower_take(l, (uint64_t)items(c) * sizeof(lazy *));
  dim size[KERF_MAX_RANK], largest[KERF_MAX_RANK];
  spec layer = c->out[0].spec;
  for (int k = 0; k < layer.rank; k++) {
    size[k] = k == c->axis ? 1 : layer.size[k];
    if (k != c->axis) largest[k - (k > c->axis)] = size[k];
  }
  layer.size = size;
  padding ends = {PADDING_CONSTANT, pads(c) ? lower_convert(l, in[items(c)], c->dtype, AS_ELEMENT) : NULL};
  for (int64_t i = 0; i < items(c) && l->status == KERF_OK; i++) {
    part[i] = lower_convert(l, in[i], c->dtype, AS_ELEMENT);
    if (pads(c)) part[i] = lower_padding(l, part[i], &ends, (spec){largest, c->dtype, (int16_t)(layer.rank - 1)});
    if (c->op == &op_stack) part[i] = lower_reshape(l, part[i], layer);
  }
  return compose_joined(l, part, items(c), c->axis, c->out[0].spec);
}

const op op_concat = {"concat",
                      {{"list", PARAM_OPERANDS}, {"axis", PARAM_INTEGER, OPTIONAL}},
                      infer_join,
                      lower_join,
                      .traits = OP_FUNCTION};
const op op_stack = {"stack",
                     {{"list", PARAM_OPERANDS}, {"axis", PARAM_INTEGER, OPTIONAL}, {"pad", PARAM_OPERAND, OPTION}},
                     infer_join,
                     lower_join,
                     .traits = OP_FUNCTION};
