#include "graph/replay.h"

#include "shape/text.h"

static kerf_status refuse_argument(const graph *g, int64_t i, const value *argument) {
  kerf_context *context = g->context;
  const spec *wanted = graph_input(g, i);
  text t = text_open(context, context->error.text, sizeof context->error.text);
  text_add(&t, "argument %I must be ", i + 1);
  text_add(&t, !wanted->weak ? "%S" : wanted->dtype == KERF_I64 ? "a whole number" : "a number", wanted);
  if (argument->kind == VALUE_LITERAL && spec_is_number(&argument->spec)) {
    text_add(&t, ", not %N", value_number(argument));
  } else if (argument->spec.weak) {
    text_add(&t, argument->spec.rank ? ", not a table; make one with kerf.tensor" : ", not a number of type %T",
             argument->spec.dtype);
  } else {
    text_add(&t, ", not %S%s", &argument->spec,
             !wanted->weak && argument->spec.dtype != wanted->dtype ? "; cast it first" : "");
  }
  return KERF_INVALID;
}

kerf_status replay_number(const graph *g, int64_t i, const value *argument, number *n) {
  if (argument->kind != VALUE_LITERAL || !spec_is_number(&argument->spec) || argument->spec.dtype == KERF_BOOL)
    return refuse_argument(g, i, argument);
  number given = value_number(argument);
  *n = graph_input(g, i)->dtype == KERF_F64 ? number_of_real(number_real(given)) : number_of_integer(0);
  return n->dtype == KERF_F64 || number_integer(given, &n->integer) ? KERF_OK : refuse_argument(g, i, argument);
}

static kerf_status check_kind(const graph *g, int64_t i, const value *argument) {
  const spec *wanted = graph_input(g, i), *given = &argument->spec;
  if (wanted->weak && argument->kind == VALUE_LITERAL) return replay_number(g, i, argument, &(number){0});
  bool fits = wanted->weak ? spec_is_number(given) && (given->dtype == KERF_I64 || given->dtype == wanted->dtype)
                           : !given->weak && given->dtype == wanted->dtype &&
                                 (given->rank == wanted->rank || given->rank == UNRANKED || wanted->rank == UNRANKED);
  return fits ? KERF_OK : refuse_argument(g, i, argument);
}

/* Names that stand alone go first, and formulas are then solved for the others. */
static void give_names(replay *r, const value *argument, bool formulas) {
  kerf_context *context = r->graph->context;
  for (int64_t i = 0; i < r->graph->inputs; i++) {
    const spec *wanted = graph_input(r->graph, i), given = spec_with_rank(&argument[i].spec, wanted->rank);
    for (int a = 0; a < wanted->rank; a++) {
      dim d = wanted->size[a];
      if (formulas) {
        dim_values_solve(context, &r->names, d, given.size[a]);
      } else if (dim_is_name(context, d)) {
        dim earlier = dim_substitute(context, &r->names, d);
        dim_values_set(context, &r->names, d, dim_better(context, earlier, given.size[a]));
      }
    }
  }
}

static kerf_status check_sizes(replay *r, int64_t i, const value *argument) {
  kerf_context *context = r->graph->context;
  const spec *wanted = graph_input(r->graph, i), given = spec_with_rank(&argument->spec, wanted->rank);
  dim *size = arena_take(&context->work, (uint64_t)spec_axes(wanted) * sizeof *size);
  if (!size) return KERF_NO_MEMORY;
  for (int a = 0; a < wanted->rank; a++) {
    dim d = wanted->size[a], now = dim_substitute(context, &r->names, d);
    size[a] = dim_better(context, given.size[a], now);
    if (!dim_never_equal(context, now, given.size[a])) continue;
    refuse_argument(r->graph, i, argument);
    if (dim_known(d)) return fail(context, "%s: axis %d has size %D", context->error.text, a + 1, given.size[a]);
    return fail(context, "%s: axis %d has size %D, but %D %s %D", context->error.text, a + 1, given.size[a], d,
                dim_is_name(context, d) ? "is already" : "comes to", now);
  }
  spec merged = {wanted->rank == UNRANKED ? given.size : size, wanted->dtype, given.rank, wanted->weak};
  r->value[i] = (value){VALUE_SPEC, .spec = merged};
  return KERF_OK;
}

kerf_status replay_open(replay *r, graph *g, const value *argument) {
  r->graph = g;
  r->value = arena_take(&g->context->work, (uint64_t)g->values.count * sizeof *r->value);
  if (!r->value) return KERF_NO_MEMORY;
  r->names = (dim_values){.otherwise = DIM_UNKNOWN};
  r->lost_sizes = g->context->lost_sizes;
  for (int64_t i = 0; i < g->inputs; i++) TRY(check_kind(g, i, &argument[i]));
  give_names(r, argument, false);
  give_names(r, argument, true);
  for (int64_t i = 0; i < g->inputs; i++) TRY(check_sizes(r, i, &argument[i]));
  return dim_check_lost(g->context, r->lost_sizes);
}

kerf_status replay_check_inputs(graph *g) {
  value *declared = arena_take(&g->context->work, (uint64_t)g->inputs * sizeof *declared);
  if (!declared) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < g->inputs; i++) declared[i] = graph_at(g, i)->value;
  replay r;
  TRY(replay_open(&r, g, declared));
  for (int64_t i = 0; i < g->inputs; i++) {
    const spec *s = graph_input(g, i);
    for (int a = 0; a < s->rank; a++) {
      if (s->size[a] == DIM_UNKNOWN || dim_substitute(g->context, &r.names, s->size[a]) != DIM_UNKNOWN) continue;
      TRY(dim_check_lost(g->context, r.lost_sizes));
      return fail(g->context, "the names in %D can't be told from the size of %S; let each stand alone in some input",
                  s->size[a], s);
    }
  }
  return KERF_OK;
}

kerf_status replay_constant(replay *r, const node *n) {
  kerf_context *context = r->graph->context;
  value *v = &r->value[n->first];
  *v = graph_at(r->graph, n->first)->value;
  if (v->kind == VALUE_SIZE) TRY(value_of_size(context, dim_substitute(context, &r->names, v->size), v));
  return dim_check_lost(context, r->lost_sizes);
}

static kerf_status substitute_attr(replay *r, attr *a) {
  kerf_context *context = r->graph->context;
  dim *item = &a->first;
  if (a->is_list) a->item = item = arena_copy(&context->work, a->item, (size_t)a->count * sizeof *item);
  if (!item) return KERF_NO_MEMORY;
  for (int64_t k = 0; k < a->count; k++) item[k] = dim_substitute(context, &r->names, item[k]);
  return dim_check_lost(context, r->lost_sizes);
}

/* An empty batch leaves a -1 open, but the formula that it was described with still has a value. */
static kerf_status substitute_quotients(replay *r, const node *n, call *c) {
  attr now = {true, true, n->quotients.count, .item = n->quotients.item};
  TRY(substitute_attr(r, &now));
  c->described = arena_copy(&c->context->work, &(arena_list){(void *)now.item, now.count}, sizeof *c->described);
  return c->described ? KERF_OK : KERF_NO_MEMORY;
}

kerf_status replay_call(replay *r, const node *n, dim measured, call *c) {
  call_open(c, r->graph->context, n->op);
  c->measured = measured;
  c->inputs = n->inputs;
  c->in = arena_take(&c->context->work, (uint64_t)n->inputs * sizeof *c->in);
  if (!c->in) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < n->inputs; i++) c->in[i] = r->value[n->in[i]];
  for (int i = 0, params = op_params(n->op); i < params; i++) {
    c->attr[i] = n->attr[i];
    if (c->attr[i].given && attr_holds_dims(&n->op->params[i], &c->attr[i])) TRY(substitute_attr(r, &c->attr[i]));
  }
  if (n->quotients.count) TRY(substitute_quotients(r, n, c));
  return call_infer(c);
}

/* A formula can be wrong where a rule had to assume its sign. Later steps may have used it. */
static kerf_status accept_sizes(replay *r, const node *n, const spec *traced, const spec *now) {
  kerf_context *context = r->graph->context;
  for (int a = 0; a < traced->rank && a < now->rank; a++) {
    dim d = traced->size[a];
    if (dim_is_name(context, d) && !dim_values_has(&r->names, d)) dim_values_set(context, &r->names, d, now->size[a]);
    dim expected = dim_substitute(context, &r->names, d);
    if (dim_never_equal(context, expected, now->size[a]))
      return fail(context, "%s: it was described as giving %S, where %D is now %D, but it gives %S", n->op->name,
                  traced, d, expected, now);
  }
  return dim_check_lost(context, r->lost_sizes);
}

kerf_status replay_accept(replay *r, const node *n, const call *c) {
  if (c->outputs != n->outputs)
    return fail(c->context, "%s: it was described as giving %I pieces, not %I", n->op->name, n->outputs, c->outputs);
  for (int64_t i = 0; i < n->outputs; i++) {
    TRY(accept_sizes(r, n, &graph_at(r->graph, n->first + i)->value.spec, &c->out[i].spec));
    r->value[n->first + i] = c->out[i];
  }
  return KERF_OK;
}

kerf_status replay_blame(const graph *g, const node *n, kerf_status status) {
  if (status != KERF_OK && n->op)
    fail(g->context, *n->location ? "step %I, described at %s: %s" : "step %I%s: %s", n->step, n->location,
         g->context->error.text);
  return status;
}

/* `into` is the graph that records the calls, or NULL. */
static kerf_status replay_node(replay *r, const node *n, graph *into) {
  if (!n->op) return replay_constant(r, n);
  call c;
  TRY(replay_call(r, n, DIM_UNKNOWN, &c));
  if (into) TRY(blame(c.context, graph_record(into, &c, n->location), n->op->name));
  return replay_accept(r, n, &c);
}

static kerf_status replay_nodes(replay *r, graph *into) {
  const graph *g = r->graph;
  for (int64_t k = g->inputs; k < g->nodes.count; k++)
    TRY(replay_blame(g, graph_node(g, k), replay_node(r, graph_node(g, k), into)));
  return KERF_OK;
}

kerf_status replay_all(replay *r) { return replay_nodes(r, NULL); }

kerf_status graph_infer(graph *g, const value *argument, value **result) {
  replay r;
  TRY(replay_open(&r, g, argument));
  TRY(replay_all(&r));
  *result = arena_take(&g->context->work, (uint64_t)g->results * sizeof **result);
  for (int64_t i = 0; *result && i < g->results; i++) {
    spec s = r.value[g->result[i]].spec;
    dim *size = arena_take(&g->context->work, (uint64_t)spec_axes(&s) * sizeof *size);
    if (!size) return KERF_NO_MEMORY;
    for (int a = 0; a < s.rank; a++) size[a] = dim_is_anonymous(g->context, s.size[a]) ? DIM_UNKNOWN : s.size[a];
    (*result)[i] = (value){VALUE_SPEC, .spec = {size, s.dtype, s.rank, spec_is_number(&s)}};
  }
  return *result ? KERF_OK : KERF_NO_MEMORY;
}

/* Records `o` on `v`, and replaces `v` with its result. */
static kerf_status record_on(graph *into, const op *o, value *v, const value *operand, attr second) {
  call c;
  value in[2] = {*v, operand ? *operand : *v};
  call_open(&c, into->context, o);
  c.in = in;
  c.inputs = operand ? 2 : 1;
  c.attr[1] = second;
  TRY(call_infer(&c));
  TRY(graph_record(into, &c, ""));
  *v = c.out[0];
  return KERF_OK;
}

/* An integer given for a number becomes a float, and sizes that can't be checked now are checked at each call. */
static kerf_status pass_argument(replay *r, graph *into, int64_t i, value *v) {
  kerf_context *context = into->context;
  const spec *wanted = graph_input(r->graph, i);
  if (wanted->weak && v->kind == VALUE_LITERAL) {
    number n;
    TRY(replay_number(r->graph, i, v, &n));
    return value_of_number(context, n, v);
  }
  if (wanted->weak && v->spec.dtype != wanted->dtype) {
    value one;
    TRY(value_of_number(context, number_of_real(1), &one));
    return record_on(into, &op_mul, v, &one, (attr){.given = true, .count = 1, .first = 1});
  }
  if (wanted->rank == UNRANKED || wanted->weak) return KERF_OK;
  if (v->spec.rank == UNRANKED)
    return fail(context, "argument %I has an unknown rank, but must be %S; reshape it first", i + 1, wanted);
  dim size[KERF_MAX_RANK];
  for (int a = 0; a < wanted->rank; a++) size[a] = dim_substitute(context, &r->names, wanted->size[a]);
  TRY(dim_check_lost(context, r->lost_sizes));
  if (v->kind == VALUE_STAND_IN && memcmp(size, v->spec.size, (size_t)wanted->rank * sizeof *size) == 0) return KERF_OK;
  return record_on(into, &op_expect, v, NULL, (attr){true, true, wanted->rank, .item = size});
}

kerf_status graph_inline(graph *g, const value *argument, value **result) {
  graph *into = g->context->tracing;
  replay r;
  TRY(replay_open(&r, g, argument));
  for (int64_t i = 0; i < g->inputs; i++) {
    r.value[i] = argument[i];
    TRY(pass_argument(&r, into, i, &r.value[i]));
  }
  TRY(replay_nodes(&r, into));
  *result = arena_take(&g->context->work, (uint64_t)g->results * sizeof **result);
  for (int64_t i = 0; *result && i < g->results; i++) {
    value *v = &(*result)[i];
    *v = r.value[g->result[i]];
    if (v->kind != VALUE_STAND_IN && !spec_is_number(&v->spec)) TRY(record_on(into, &op_clone, v, NULL, (attr){0}));
    if (v->kind == VALUE_LITERAL) TRY(value_of_number(g->context, value_number(v), v)); /* to outlive `g` */
  }
  return *result ? KERF_OK : KERF_NO_MEMORY;
}
