#include "graph/bind.h"

#include "ops/launch.h"
#include "shape/text.h"

typedef struct binder {
  const occasion *occasion;
  bound *bound;
  replay replay;
  lazy **lazy; /* by id */
  bool *costly; /* by id: its formula holds a step that is worth not repeating */
  int64_t measures;
  lowering lowering;
} binder;

static void bind_inputs(binder *b) {
  const graph *g = b->replay.graph;
  for (int64_t i = 0; i < g->inputs; i++) {
    const spec *wanted = graph_input(g, i);
    b->lowering.origin = i;
    b->lazy[i] = wanted->weak ? lower_variable(&b->lowering, wanted->dtype)
                              : launch_input(&b->lowering, &b->occasion->argument[i], i);
    b->bound->scalar[i] = b->lazy[i]->scalar;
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
  if (node_is_needed(g, n)) b->lazy[n->first] = launch_input(&b->lowering, v, 0);
  return b->lowering.status;
}

static kerf_status check_real(const node *n, call *c) {
  for (int i = 0, params = op_params(n->op); i < params; i++)
    for (int64_t k = 0; attr_holds_dims(&n->op->params[i], &c->attr[i]) && k < c->attr[i].count; k++)
      if (!dim_known(attr_items(&c->attr[i])[k])) return refuse_foreign_size(c->context, attr_items(&n->attr[i])[k]);
  return call_check_real(c);
}

/* Lazy values are computed once for each pass that needs them. That is cheaper than memory, unless a kernel of its own
   or a costly step would run again. */
static void keep_if_shared(binder *b, const node *n) {
  const graph_value *v = graph_at(b->replay.graph, n->first);
  lazy *x = b->lazy[n->first];
  bool costly = n->op->traits & OP_COSTLY;
  for (int64_t i = 0; i < n->inputs; i++) costly |= b->costly[n->in[i]];
  if (!x->spec.weak && (x->write ? v->uses > 1 : costly && v->is_shared && !lazy_is_load(x)))
    lower_materialise(&b->lowering, x);
  for (int64_t i = n->first; i < n->first + n->outputs; i++)
    b->costly[i] = costly && !b->lazy[i]->write && !b->lazy[i]->spec.weak && !lazy_is_load(b->lazy[i]);
}

static lazy **lazy_inputs(binder *b, const node *n) {
  lazy **in = lower_take(&b->lowering, (size_t)n->inputs * sizeof(lazy *));
  for (int64_t i = 0; in && i < n->inputs; i++) in[i] = b->lazy[n->in[i]];
  return in;
}

/* Gives the call the size that the data has, or else makes the plan a probe for it. */
static kerf_status bind_measure(binder *b, const node *n, call *c) {
  const occasion *o = b->occasion;
  if (!o->measure) return replay_call(&b->replay, n, call_input(c, 0)->size[c->axis], c);
  if (b->measures < o->measures) return replay_call(&b->replay, n, o->measure[b->measures++], c);
  lazy **in = lazy_inputs(b, n);
  if (in) b->bound->probe = n->op->measure(&b->lowering, c, in)->scalar;
  return b->lowering.status;
}

static kerf_status bind_call(binder *b, const node *n) {
  call c;
  TRY(replay_call(&b->replay, n, DIM_UNKNOWN, &c));
  if (n->op->measure) TRY(bind_measure(b, n, &c));
  if (b->bound->probe >= 0) return KERF_OK;
  TRY(blame(c.context, check_real(n, &c), n->op->name));
  TRY(replay_accept(&b->replay, n, &c));
  if (!node_is_needed(b->replay.graph, n)) return KERF_OK;
  lazy **in = lazy_inputs(b, n);
  if (in) call_lower(&b->lowering, &c, in, b->lazy + n->first);
  if (b->lowering.status == KERF_OK) keep_if_shared(b, n);
  return b->lowering.status;
}

static kerf_status bind_results(binder *b) {
  const graph *g = b->replay.graph;
  lowering *l = &b->lowering;
  const value *destination = b->occasion->destination;
  lazy **result = lower_take(l, (size_t)g->results * sizeof(lazy *));
  for (int64_t i = 0; i < g->results && l->status == KERF_OK; i++) {
    result[i] = b->lazy[g->result[i]];
    spec s = b->replay.value[g->result[i]].spec;
    s.weak = spec_is_number(&s);
    s.size = lower_keep(l, s.size, (size_t)s.rank * sizeof(dim));
    int64_t *stride = lower_keep(l, NULL, (size_t)s.rank * sizeof *stride);
    if (!stride) break;
    b->bound->result[i] = (value){VALUE_SPEC, .layout = layout_contiguous(s, stride)};
    b->bound->scalar[g->inputs + i] = result[i]->scalar;
    if (s.weak || !destination) continue;
    TRY(launch_check_fit(g->context, destination, &s, destination - b->occasion->destination + 1));
    memcpy(stride, destination++->layout.stride, (size_t)s.rank * sizeof *stride);
  }
  if (l->status == KERF_OK) launch_store(l, result, b->bound->result, g->results, g->inputs, b->occasion->staged);
  return l->status;
}

/* A lowering fails on behalf of the node whose work it was doing, which may be an earlier one. */
static kerf_status blame_step(binder *b, int64_t node_index, kerf_status status) {
  const graph *g = b->replay.graph;
  const lowering *l = &b->lowering;
  if (l->status) node_index = l->origin;
  if (node_index >= g->nodes.count || !graph_node(g, node_index)->op) return status;
  if (l->status) blame(g->context, status, graph_node(g, node_index)->op->name);
  return replay_blame(g, graph_node(g, node_index), status);
}

static kerf_status bind_nodes(binder *b) {
  const graph *g = b->replay.graph;
  bind_inputs(b);
  TRY(b->lowering.status);
  for (int64_t k = g->inputs; k < g->nodes.count && b->bound->probe < 0; k++) {
    const node *n = graph_node(g, k);
    b->lowering.origin = k;
    TRY(blame_step(b, k, n->op ? bind_call(b, n) : bind_constant(b, n)));
  }
  kerf_status status = b->bound->probe < 0 ? bind_results(b) : KERF_OK;
  return blame_step(b, g->nodes.count, status == KERF_OK ? lower_close(&b->lowering) : status);
}

static kerf_status fill_bound(graph *g, const occasion *o, bound *made) {
  arena *work = &g->context->work;
  size_t values = (size_t)g->values.count;
  binder b = {o, made, .lazy = arena_take(work, values * sizeof(lazy *)), .costly = arena_take(work, values)};
  made->result = arena_take(&made->memory, (size_t)g->results * sizeof *made->result);
  made->scalar = arena_take(&made->memory, (size_t)(g->inputs + g->results) * sizeof *made->scalar);
  if (!b.lazy || !b.costly || !made->result || !made->scalar) return KERF_NO_MEMORY;
  memset(b.costly, 0, values);
  TRY(replay_open(&b.replay, g, o->argument));
  lower_open(&b.lowering, g->context, &made->schedule, o->device, &made->memory);
  b.lowering.watch = o->destination != NULL;
  return bind_nodes(&b);
}

kerf_status bind_graph(graph *g, const occasion *o, bound **result) {
  bound *made = context_allocate(g->context, sizeof *made);
  if (!made) return KERF_NO_MEMORY;
  *made = (bound){{g->context}, .probe = -1};
  arena_mark mark = arena_now(&g->context->work);
  kerf_status status = fill_bound(g, o, made);
  arena_rewind(&g->context->work, mark);
  if (status != KERF_OK) bound_drop(made);
  *result = status == KERF_OK ? made : NULL;
  return status;
}

void bound_drop(bound *b) {
  if (!b) return;
  kerf_context *context = b->memory.context;
  schedule_close(&b->schedule);
  arena_close(&b->memory);
  context_release(context, b, sizeof *b);
}
