/* concat and stack: each part is written straight to its stretch of the result. */
#include "ops/op.h"
#include "ops/promote.h"
#include "shape/text.h"

/* The first tensor sets the dtype, and the first with a rank sets that. */
static kerf_status find_model(call *c, const spec **model) {
  if (c->inputs == 0) return fail(c->context, "the list is empty, so there is no shape or dtype to give");
  const spec *typed = NULL;
  *model = call_input(c, 0);
  for (int64_t i = 0; i < c->inputs; i++) {
    const spec *x = call_input(c, i);
    if ((*model)->rank == UNRANKED) *model = x;
    if (x->weak) continue;
    if (!typed) typed = x;
    if (x->dtype != typed->dtype)
      return fail(c->context, "item %I is %S, but an earlier one is %S; cast them to one dtype", i + 1, x, typed);
  }
  c->dtype = typed ? typed->dtype : promote_all(c->in, c->inputs);
  return KERF_OK;
}

/* Merges into `size` what item i says of every axis but `skipped`. */
static kerf_status match_item(call *c, int64_t i, const spec *model, int skipped, dim *size) {
  spec x = spec_with_rank(call_input(c, i), model->rank);
  if (x.rank != model->rank)
    return fail(c->context, "item %I is %S, but an earlier one is %S: their ranks differ", i + 1, &x, model);
  for (int a = 0; a < x.rank; a++) {
    if (a == skipped) continue;
    if (dim_never_equal(c->context, x.size[a], size[a]))
      return fail(c->context, "item %I is %S, with size %D on axis %d, where earlier ones have %D", i + 1, &x,
                  x.size[a], a + 1, size[a]);
    size[a] = dim_better(c->context, size[a], x.size[a]);
  }
  return KERF_OK;
}

static kerf_status infer_join(call *c) {
  bool stacks = c->op == &op_stack;
  const spec *model = NULL;
  TRY(find_model(c, &model));
  TRY(spec_axis(c->context, model, model->rank + stacks, attr_or(&c->attr[1], 1), &c->axis));
  if (model->rank == UNRANKED) return call_unranked(c, c->dtype);
  dim size[KERF_MAX_RANK], length = 0;
  for (int a = 0; a < model->rank; a++) size[a] = model->size[a];
  for (int64_t i = 0; i < c->inputs; i++) {
    TRY(match_item(c, i, model, stacks ? -1 : c->axis, size));
    length = dim_add(c->context, length, stacks ? 1 : spec_with_rank(call_input(c, i), model->rank).size[c->axis]);
  }
  TRY(call_outputs(c, 1, c->dtype, model->rank + stacks));
  for (int k = 0; k < model->rank + stacks; k++)
    call_sizes(c, 0)[k] = k == c->axis ? length : size[k - (stacks && k > c->axis)];
  return KERF_OK;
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

static lazy *lower_join(lowering *l, const call *c, lazy *const *in) {
  joining job = {lower_take(l, (size_t)c->inputs * sizeof(lazy *)), c->inputs, c->axis};
  lazy *y = lower_defer(l, c->out[0].spec, write_joined, &job, sizeof job);
  dim size[KERF_MAX_RANK];
  spec layer = c->out[0].spec;
  for (int k = 0; k < layer.rank; k++) size[k] = k == c->axis ? 1 : layer.size[k];
  layer.size = size;
  for (int64_t i = 0; i < c->inputs && l->status == KERF_OK; i++) {
    job.part[i] = lower_convert(l, in[i], c->dtype, AS_ELEMENT);
    if (c->op == &op_stack) job.part[i] = lower_reshape(l, job.part[i], layer);
    lower_nest(l, y, job.part[i]);
  }
  return y;
}

const op op_concat = {"concat",
                      {{"list", PARAM_OPERANDS}, {"axis", PARAM_INTEGER, OPTIONAL}},
                      infer_join,
                      lower_join,
                      .traits = OP_FUNCTION};
const op op_stack = {"stack",
                     {{"list", PARAM_OPERANDS}, {"axis", PARAM_INTEGER, OPTIONAL}},
                     infer_join,
                     lower_join,
                     .traits = OP_FUNCTION};
