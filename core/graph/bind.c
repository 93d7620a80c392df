/* Binds a graph to one set of shapes and strides, by replaying its calls and lowering each. */
#include "graph/bind.h"

#include "shape/text.h"

typedef struct binder {
  const request *request;
  executable *executable;
  replay replay;
  lazy **lazy; /* by id */
  bool *costly; /* by id: its formula holds a step that is worth not repeating */
  int64_t measures;
  lowering *lowering;
} binder;

static void bind_inputs(binder *b) {
  const graph *g = b->replay.graph;
  for (int64_t i = 0; i < g->inputs; i++) {
    b->lowering->origin = i;
    b->lazy[i] = executable_argument(b->request, b->lowering, b->executable, i);
  }
}

static kerf_status refuse_foreign_size(kerf_context *context, dim traced) {
  return fail(context, "the size %D has no value: it does not come from this pipeline's inputs", traced);
}

static kerf_status bind_constant(binder *b, const node *n) {
  const graph *g = b->replay.graph;
  TRY(replay_constant(&b->replay, n));
  const value *v = &b->replay.value[n->first];
  if (v->kind == VALUE_SIZE) return refuse_foreign_size(g->context, graph_at(g, n->first)->value.size);
  if (node_is_needed(g, n)) b->lazy[n->first] = lower_literal(b->lowering, v->spec, v->data);
  return b->lowering->status;
}

static kerf_status check_real(const node *n, call *c) {
  for (int i = 0, params = op_params(n->op); i < params; i++)
    for (int64_t k = 0; attr_holds_dims(&n->op->params[i], &c->attr[i]) && k < c->attr[i].count; k++)
      if (!dim_known(attr_items(&c->attr[i])[k])) return refuse_foreign_size(c->context, attr_items(&n->attr[i])[k]);
  return call_check_real(c);
}

static bool has_kernel(const lazy *x) { return x->write && !lazy_has_segments(x); }

/* Lazy values are computed once for each pass that needs them. That is cheaper than memory, unless a kernel of its own
   or a costly step would run again. */
static void keep_if_shared(binder *b, const node *n) {
  const graph_value *v = graph_at(b->replay.graph, n->first);
  lazy *x = b->lazy[n->first];
  bool costly = n->op->traits & OP_COSTLY;
  for (int64_t i = 0; i < n->inputs; i++) costly |= b->costly[n->in[i]];
  if (!x->spec.weak && (has_kernel(x) ? v->uses > 1 : costly && v->is_shared && !lazy_is_load(x)))
    lower_materialise(b->lowering, x);
  for (int64_t i = n->first; i < n->first + n->outputs; i++)
    b->costly[i] = costly && !has_kernel(b->lazy[i]) && !b->lazy[i]->spec.weak && !lazy_is_load(b->lazy[i]);
}

static lazy **lazy_inputs(binder *b, const node *n) {
  lazy **in = lower_take(b->lowering, (uint64_t)n->inputs * sizeof(lazy *));
  for (int64_t i = 0; in && i < n->inputs; i++) in[i] = b->lazy[n->in[i]];
  return in;
}

/* Gives the call the size that the data has, or else makes the plan a probe for it. */
static kerf_status bind_measure(binder *b, const node *n, call *c) {
  const request *r = b->request;
  const spec *x = call_input(c, 0);
  if (!r->measure) return replay_call(&b->replay, n, c->axis == UNKNOWN_AXIS ? spec_count(x) : x->size[c->axis], c);
  if (b->measures < r->measures) return replay_call(&b->replay, n, r->measure[b->measures++], c);
  lazy **in = lazy_inputs(b, n);
  if (in) b->executable->probe = n->op->measure(b->lowering, c, in)->scalar;
  return b->lowering->status;
}

static kerf_status bind_call(binder *b, const node *n) {
  call c;
  TRY(replay_call(&b->replay, n, DIM_UNKNOWN, &c));
  if (n->op->measure) TRY(bind_measure(b, n, &c));
  if (b->executable->probe != NO_SCALAR) return KERF_OK;
  TRY(blame(c.context, check_real(n, &c), n->op->name));
  TRY(replay_accept(&b->replay, n, &c));
  if (!node_is_needed(b->replay.graph, n)) return KERF_OK;
  lazy **in = lazy_inputs(b, n);
  if (in) call_lower(b->lowering, &c, in, b->lazy + n->first);
  if (b->lowering->status == KERF_OK) keep_if_shared(b, n);
  return b->lowering->status;
}

static kerf_status bind_results(binder *b) {
  const graph *g = b->replay.graph;
  lazy **result = lower_take(b->lowering, (uint64_t)g->results * sizeof(lazy *));
  value *inferred = lower_take(b->lowering, (uint64_t)g->results * sizeof *inferred);
  TRY(b->lowering->status);
  for (int64_t i = 0; i < g->results; i++) {
    result[i] = b->lazy[g->result[i]];
    inferred[i] = b->replay.value[g->result[i]];
  }
  TRY(executable_declare(b->request, b->lowering, b->executable, inferred, g->results, true));
  executable_store(b->request, b->lowering, b->executable, result, b->request->staged);
  return b->lowering->status;
}

static kerf_status lower_graph(const request *r, lowering *l, executable *e) {
  graph *g = r->subject;
  size_t values = (size_t)g->values.count;
  binder b = {r, e, .lazy = lower_take(l, values * sizeof(lazy *)), .costly = lower_take(l, values), .lowering = l};
  TRY(l->status);
  memset(b.costly, 0, values);
  TRY(replay_open(&b.replay, g, r->argument));
  bind_inputs(&b);
  TRY(l->status);
  for (int64_t k = g->inputs; k < g->nodes.count && e->probe == NO_SCALAR; k++) {
    const node *n = graph_node(g, k);
    l->origin = k;
    kerf_status status = n->op ? bind_call(&b, n) : bind_constant(&b, n);
    /* The executor blames the lowering's own failures. */
    if (status != KERF_OK) return l->status ? status : replay_blame(g, n, status);
  }
  return e->probe == NO_SCALAR ? bind_results(&b) : KERF_OK;
}

static void blame_step(const request *r, int64_t origin) {
  const graph *g = r->subject;
  const node *n = origin < g->nodes.count ? graph_node(g, origin) : NULL;
  if (n && n->op) replay_blame(g, n, blame(g->context, KERF_INVALID, n->op->name));
}

request bind_request(graph *g, const value *argument) {
  static const computation PIPELINE = {lower_graph, blame_step};
  return (request){g->context,
                   &PIPELINE,
                   g,
                   .argument = argument,
                   .arguments = g->inputs,
                   .device = ANY_DEVICE,
                   .cache = &g->cache,
                   .scratch = &g->scratch};
}

/* Gives numbers as their inputs take them. */
static kerf_status convert_numbers(graph *g, const value **argument) {
  value *converted = NULL;
  for (int64_t i = 0; i < g->inputs; i++) {
    const value *given = &(*argument)[i];
    if (!graph_input(g, i)->weak || (spec_is_number(&given->spec) && given->spec.dtype == graph_input(g, i)->dtype))
      continue;
    number n;
    TRY(replay_number(g, i, given, &n));
    if (!converted) *argument = converted = arena_copy(&g->context->work, *argument, (size_t)g->inputs * sizeof *given);
    TRY(converted ? value_of_number(g->context, n, &converted[i]) : KERF_NO_MEMORY);
  }
  return KERF_OK;
}

kerf_status graph_run(graph *g, const value *argument, const value *destination, value **result) {
  TRY(convert_numbers(g, &argument));
  request r = bind_request(g, argument);
  r.destination = destination;
  for (int64_t i = 0; destination && i < g->results; i++) r.destinations += !spec_is_number(graph_result(g, i));
  outcome o;
  TRY(execute(&r, &o));
  const captured_generator *captured = g->generators.item;
  for (int64_t i = 0; i < g->generators.count; i++)
    generator_in(captured[i].generator)->draws += (uint64_t)captured[i].draws;
  *result = o.result;
  return KERF_OK;
}
