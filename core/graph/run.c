/* Calling a pipeline. When its plan is in the cache, that only fills in addresses and numbers. */
#include "graph/bind.h"
#include "ops/launch.h"

typedef struct calling {
  graph *graph;
  occasion occasion;
  int64_t destinations;
  char **address;
  bound *bound;
} calling;

static int64_t *add_layout(int64_t *at, const value *v) {
  *at++ = v->kind == VALUE_TENSOR ? (int64_t)v->spec.rank << 8 | v->spec.dtype : -1;
  for (int a = 0; v->kind == VALUE_TENSOR && a < v->spec.rank; a++) {
    *at++ = v->spec.size[a];
    *at++ = v->layout.stride[a];
  }
  return at;
}

static kerf_status make_key(const calling *c, const int64_t **key, size_t *bytes) {
  const occasion *o = &c->occasion;
  int64_t words = 1 + o->measures + (c->graph->inputs + c->destinations) * (1 + 2 * KERF_MAX_RANK);
  int64_t *at = arena_take(&c->graph->context->work, (size_t)words * sizeof *at);
  if (!at) return KERF_NO_MEMORY;
  *key = at;
  *at++ = o->device << 2 | o->staged << 1 | (o->destination != NULL);
  for (int64_t i = 0; i < c->graph->inputs; i++) at = add_layout(at, &o->argument[i]);
  for (int64_t i = 0; i < c->destinations; i++) at = add_layout(at, &o->destination[i]);
  for (int64_t i = 0; i < o->measures; i++) *at++ = o->measure[i];
  *bytes = (size_t)(at - *key) * sizeof *at;
  return KERF_OK;
}

static kerf_status find_bound(calling *c) {
  bound **cache = c->graph->cache;
  const int64_t *key;
  size_t bytes, i = 0;
  TRY(make_key(c, &key, &bytes));
  while (i < CACHED_PLANS && cache[i] && (cache[i]->key_bytes != bytes || memcmp(cache[i]->key, key, bytes) != 0)) i++;
  c->bound = i < CACHED_PLANS ? cache[i] : NULL;
  if (!c->bound) {
    TRY(bind_graph(c->graph, &c->occasion, &c->bound));
    c->bound->key = arena_copy(&c->bound->memory, key, bytes);
    c->bound->key_bytes = bytes;
    if (!c->bound->key) {
      bound_drop(c->bound);
      return KERF_NO_MEMORY;
    }
    if (i == CACHED_PLANS) bound_drop(cache[--i]);
  }
  for (; i > 0; i--) cache[i] = cache[i - 1];
  cache[0] = c->bound;
  return KERF_OK;
}

static kerf_status execute(calling *c, execution *e) {
  graph *g = c->graph;
  TRY(schedule_prepare(g->context, &c->bound->schedule, e));
  for (int64_t i = 0; i < g->inputs; i++) {
    number n;
    if (!graph_input(g, i)->weak) continue;
    TRY(replay_number(g, i, &c->occasion.argument[i], &n));
    e->scalar[c->bound->scalar[i]] = (uint64_t)n.integer;
  }
  const command *failed = NULL;
  kerf_status status = schedule_run(&c->bound->schedule, e, c->address, &g->scratch, &failed);
  TRY(value_check_read(g->context, c->occasion.argument, g->inputs));
  const node *n = failed ? graph_node(g, failed->origin) : NULL;
  return n && n->op ? replay_blame(g, n, blame(g->context, status, n->op->name)) : status;
}

/* Each size that depends on the data takes a plan of its own to find. */
static kerf_status find_final_bound(calling *c) {
  arena_list measures = {0};
  for (;;) {
    TRY(find_bound(c));
    if (c->bound->probe < 0) return KERF_OK;
    execution e;
    TRY(execute(c, &e));
    int64_t *next = arena_append(&c->graph->context->work, &measures, sizeof *next);
    if (!next) return KERF_NO_MEMORY;
    *next = (int64_t)e.scalar[c->bound->probe];
    c->occasion.measure = measures.item;
    c->occasion.measures = measures.count;
  }
}

static kerf_status find_device(calling *c) {
  kerf_context *context = c->graph->context;
  const value *first = NULL;
  TRY(launch_check_writable(context, c->occasion.destination, c->destinations));
  TRY(launch_check_devices(context, c->occasion.argument, c->graph->inputs, &first));
  TRY(launch_check_devices(context, c->occasion.destination, c->destinations, &first));
  c->occasion.device = first ? first->storage->device : DEVICE_CPU;
  return KERF_OK;
}

static kerf_status compute_results(calling *c, value *result) {
  const graph *g = c->graph;
  launch_addresses(result, g->results, c->address + g->inputs);
  if (c->occasion.destination && !schedule_is_safe(&c->bound->schedule, c->address)) {
    c->occasion.staged = true;
    TRY(find_bound(c));
  }
  execution e;
  TRY(execute(c, &e));
  for (int64_t i = 0; i < g->results; i++)
    if (result[i].spec.weak)
      result[i] = (value){VALUE_LITERAL, .spec = {.dtype = result[i].spec.dtype, .weak = true},
                          .data = &e.scalar[c->bound->scalar[g->inputs + i]]};
  return KERF_OK;
}

/* Results must outlive the plan, which the next call may evict. */
static kerf_status copy_results(const calling *c, value **result) {
  arena *work = &c->graph->context->work;
  const value *destination = c->occasion.destination;
  *result = arena_copy(work, c->bound->result, (size_t)c->graph->results * sizeof **result);
  if (!*result) return KERF_NO_MEMORY;
  for (value *v = *result; v < *result + c->graph->results; v++) {
    if (v->spec.weak) continue;
    if (destination) *v = *destination++;
    if (!destination) v->spec.size = arena_copy(work, v->spec.size, (size_t)v->spec.rank * sizeof(dim));
    if (!v->spec.size) return KERF_NO_MEMORY;
  }
  return KERF_OK;
}

kerf_status graph_run(graph *g, const value *argument, const value *destination, value **result) {
  static const int64_t NONE[1];
  calling c = {g, {argument, destination, .measure = NONE}};
  for (int64_t i = 0; destination && i < g->results; i++) c.destinations += !spec_is_number(graph_result(g, i));
  c.address = arena_take(&g->context->work, (size_t)(g->inputs + g->results) * sizeof *c.address);
  if (!c.address) return KERF_NO_MEMORY;
  launch_addresses(argument, g->inputs, c.address);
  TRY(find_device(&c));
  TRY(find_final_bound(&c));
  TRY(copy_results(&c, result));
  if (destination) return compute_results(&c, *result);
  TRY(launch_create(g->context, c.occasion.device, *result, g->results));
  kerf_status status = compute_results(&c, *result);
  if (status != KERF_OK) launch_drop(*result, g->results);
  return status;
}

void graph_forget_plans(graph *g) {
  for (int i = 0; i < CACHED_PLANS; i++) {
    bound_drop(g->cache[i]);
    g->cache[i] = NULL;
  }
  storage_drop(g->scratch);
  g->scratch = NULL;
}
