/* Where a call goes after its shape rule. */
#include "graph/graph.h"
#include "ops/eager.h"
#include "shape/text.h"

static bool has_unknown_sizes(const call *c) {
  for (int i = 0; i < c->params; i++) {
    const attr *a = &c->attr[i];
    if (!a->given || !attr_holds_dims(&c->op->params[i], a)) continue;
    const dim *size = attr_items(a);
    for (int64_t k = 0; k < a->count; k++)
      if (!dim_known(size[k])) return true;
  }
  return false;
}

/* A call that is not run can't write anywhere. */
static kerf_status check_targets(call *c, bool records) {
  const value *target = c->op->traits & OP_UPDATES ? c->in : c->destination;
  if (!target) return KERF_OK;
  for (const value *t = target; t < target + (c->destination ? c->destinations : 1); t++) {
    if (t->kind == VALUE_STAND_IN) return value_check_writable(c->context, t);
    if (records)
      return fail(c->context, "a pipeline's body can't write its values to %S; return them, and run it with into",
                  &t->spec);
    if (t->kind != VALUE_SPEC) return fail(c->context, "can't write to the tensor %S: a spec has no data", &t->spec);
  }
  return c->destination ? call_check_destinations(c) : KERF_OK;
}

/* `kinds` has one bit for each value_kind among the arguments. */
static bool is_recorded(const kerf_context *context, unsigned kinds) {
  return context->tracing && (kinds >> VALUE_STAND_IN & 1 || !(kinds >> VALUE_SPEC & 1));
}

kerf_status graph_dispatch(graph *g, const value *argument, value **result, bool *are_new) {
  unsigned kinds = g->generators.count && g->context->tracing ? 1U << VALUE_SIZE : 0;
  for (int64_t i = 0; i < g->inputs; i++) kinds |= 1U << argument[i].kind;
  *are_new = kinds < 1U << VALUE_SIZE;
  if (*are_new) return graph_run(g, argument, NULL, result);
  return (is_recorded(g->context, kinds) ? graph_inline : graph_infer)(g, argument, result);
}

kerf_status call_dispatch(call *c, const char *location) {
  storage *source = call_generator(c);
  bool draws_later = source && c->context->tracing && generator_trace(source) != c->context->tracing->trace;
  unsigned kinds = draws_later || has_unknown_sizes(c) ? 1U << VALUE_SIZE : 0;
  for (int64_t i = 0; i < c->inputs; i++) kinds |= 1U << c->in[i].kind;
  if (kinds < 1U << VALUE_SIZE) {
    TRY(call_run(c));
    if (source) generator_in(source)->draws++;
    return KERF_OK;
  }
  TRY(call_infer(c));
  bool records = is_recorded(c->context, kinds);
  kerf_status status = check_targets(c, records);
  if (status == KERF_OK && records) status = graph_record(c->context->tracing, c, location);
  return blame(c->context, status, c->op->name);
}
