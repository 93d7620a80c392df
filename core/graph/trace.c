/* Recording calls. */
#include "base/hash.h"
#include "graph/replay.h"
#include "ops/eager.h"
#include "ops/key.h"
#include "shape/text.h"

enum { HASHED_BYTES = 4096 };

static void *keep(graph *g, const void *from, size_t bytes) { return arena_copy(&g->memory, from, bytes); }

/* Each `?` gets a number, so that it equals itself and can take a value. */
static kerf_status keep_spec(graph *g, spec *s, bool is_input) {
  dim *size = keep(g, s->size, (size_t)spec_axes(s) * sizeof *size);
  if (!size) return KERF_NO_MEMORY;
  s->size = size;
  int64_t lost = g->context->lost_sizes;
  for (int a = 0; a < s->rank; a++)
    if (size[a] == DIM_UNKNOWN || (is_input && dim_is_anonymous(g->context, size[a])))
      size[a] = dim_placeholder(g->context, g->placeholders++);
  return dim_check_lost(g->context, lost);
}

static int32_t *find_bucket(const graph *g, const node_key *key) {
  for (size_t i = key->hash;; i++) {
    int32_t *bucket = &g->bucket[i % g->buckets];
    const node_key *other = *bucket ? &graph_node(g, *bucket - 1)->key : NULL;
    if (!other ||
        (other->hash == key->hash && other->bytes == key->bytes && !memcmp(other->data, key->data, key->bytes)))
      return bucket;
  }
}

static kerf_status make_room(graph *g) {
  if ((size_t)g->nodes.count < g->buckets / 2) return KERF_OK;
  size_t buckets = 4 * (size_t)g->nodes.count + 32;
  int32_t *bucket = arena_take(&g->memory, buckets * sizeof *bucket);
  if (!bucket) return KERF_NO_MEMORY;
  g->bucket = memset(bucket, 0, buckets * sizeof *bucket);
  g->buckets = buckets;
  for (int64_t i = g->inputs; i < g->nodes.count; i++) *find_bucket(g, &graph_node(g, i)->key) = (int32_t)i + 1;
  return KERF_OK;
}

static kerf_status add_values(graph *g, const node *n, const value *made) {
  for (int64_t i = 0; i < n->outputs; i++) {
    value v = made[i];
    TRY(keep_spec(g, &v.spec, !n->key.data));
    if (n->op || !n->key.data) v = (value){VALUE_STAND_IN, .spec = v.spec, .id = g->values.count};
    graph_value *added = arena_append(&g->memory, &g->values, sizeof *added);
    if (!added) return KERF_NO_MEMORY;
    *added = (graph_value){v, g->nodes.count};
  }
  return KERF_OK;
}

static kerf_status add_node(graph *g, node n, const value *made) {
  n.first = g->values.count;
  kerf_status status = add_values(g, &n, made);
  node *added = status == KERF_OK ? arena_append(&g->memory, &g->nodes, sizeof *added) : NULL;
  if (added) *added = n;
  if (!added) g->values.count = n.first;
  return added ? KERF_OK : KERF_NO_MEMORY;
}

/* Adds the node unless it is there already, in which case the memory taken since `mark` is given back. */
static kerf_status intern(graph *g, node n, const value *made, arena_mark mark, int64_t *first) {
  n.key.hash = hash_bytes(HASH_START, n.key.data, n.key.bytes < HASHED_BYTES ? n.key.bytes : HASHED_BYTES);
  int32_t *bucket = find_bucket(g, &n.key);
  if (*bucket) {
    arena_rewind(&g->memory, mark);
  } else {
    if (g->nodes.count >= INT32_MAX || (n.op && g->steps == MAX_STEPS))
      return fail(g->context, "a pipeline has at most %d steps", MAX_STEPS);
    if (n.op && n.op->measure && g->measures == MAX_MEASURES)
      return fail(g->context, "a pipeline has at most %d filters", MAX_MEASURES);
    n.step = g->steps + 1;
    TRY(add_node(g, n, made));
    g->steps += n.op != NULL;
    g->measures += n.op && n.op->measure;
    *bucket = (int32_t)g->nodes.count;
  }
  *first = graph_node(g, *bucket - 1)->first;
  return KERF_OK;
}

static kerf_status add_constant(graph *g, const value *v, int64_t *id) {
  if ((uint64_t)spec_bytes(&v->spec) > PTRDIFF_MAX)
    return context_fail(g->context, KERF_NO_MEMORY, "out of memory: a constant is too large to keep");
  TRY(make_room(g));
  arena_mark mark = arena_now(&g->memory);
  const int64_t head[] = {0, v->kind == VALUE_SIZE, v->spec.dtype, v->spec.weak, v->spec.rank};
  size_t size_bytes = (size_t)v->spec.rank * sizeof(dim), bytes = (size_t)spec_bytes(&v->spec);
  node n = {.outputs = 1, .key.bytes = sizeof head + size_bytes + bytes};
  int64_t *at = arena_take(&g->memory, n.key.bytes);
  if (!at) return KERF_NO_MEMORY;
  n.key.data = at;
  at = key_add_bytes(key_add_bytes(at, head, sizeof head), v->spec.size, size_bytes);
  value constant = v->kind == VALUE_SIZE ? *v : (value){VALUE_LITERAL, .spec = v->spec, .data = at};
  if (v->kind == VALUE_TENSOR) {
    TRY(transfer_to_host(g->context, v, at));
  } else {
    memcpy(at, v->kind == VALUE_SIZE ? &v->size : v->data, bytes);
  }
  return intern(g, n, &constant, mark, id);
}

static kerf_status refuse_unknown(const graph *g) {
  return fail(g->context, "a pipeline can't run with the size ?; use -1 for the rest, or a size from a stand-in");
}

static kerf_status find_id(graph *g, const value *v, int64_t *id) {
  if (v->kind == VALUE_SPEC)
    return fail(g->context, "the spec %S has no data, so a pipeline can't use it; declare it as an input", &v->spec);
  if (v->kind == VALUE_SIZE && v->size == DIM_UNKNOWN) return refuse_unknown(g);
  *id = v->id;
  return v->kind == VALUE_STAND_IN ? KERF_OK : add_constant(g, v, id);
}

static kerf_status find_ids(graph *g, const value *v, int64_t count, int64_t **id) {
  *id = arena_take(&g->context->work, (uint64_t)count * sizeof **id);
  if (!*id) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < count; i++) TRY(find_id(g, &v[i], &(*id)[i]));
  return KERF_OK;
}

/* Copies the call's arguments into the node's key, and points the node at them. */
static kerf_status describe_call(graph *g, const call *c, const int64_t *id, node *n) {
  size_t id_bytes = (size_t)c->inputs * sizeof *id;
  attr *kept = keep(g, c->attr, (size_t)op_params(c->op) * sizeof *kept);
  int64_t *start = arena_take(&g->memory, key_call_bytes(c) + id_bytes);
  if (!kept || !start) return KERF_NO_MEMORY;
  int64_t *at = key_add_call(start, c, kept);
  n->in = at;
  at = key_add_bytes(at, id, id_bytes);
  n->attr = kept;
  n->key = (node_key){start, (size_t)(at - start) * sizeof *at};
  return KERF_OK;
}

static kerf_status record_call(graph *g, call *c, const char *location) {
  for (int i = 0, params = op_params(c->op); i < params; i++)
    for (int64_t k = 0; attr_holds_dims(&c->op->params[i], &c->attr[i]) && k < c->attr[i].count; k++)
      if (attr_items(&c->attr[i])[k] == DIM_UNKNOWN) return refuse_unknown(g);
  int64_t *id, first = 0;
  TRY(find_ids(g, c->in, c->inputs, &id));
  TRY(make_room(g));
  arena_mark mark = arena_now(&g->memory);
  node n = {c->op, .inputs = c->inputs, .outputs = c->outputs, .location = keep(g, location, strlen(location) + 1)};
  n.quotients = c->quotients;
  if (n.quotients.count) n.quotients.item = keep(g, n.quotients.item, (size_t)n.quotients.count * sizeof(dim));
  if (!n.location || (n.quotients.count && !n.quotients.item)) return KERF_NO_MEMORY;
  TRY(describe_call(g, c, id, &n));
  TRY(intern(g, n, c->out, mark, &first));
  for (int64_t i = 0; i < c->outputs; i++) c->out[i] = graph_at(g, first + i)->value;
  return KERF_OK;
}

static captured_generator *capture(graph *g, storage *source) {
  captured_generator *entry = g->generators.item;
  for (int64_t i = g->generators.count - 1; i >= 0; i--)
    if (entry[i].generator == source) return &entry[i];
  entry = arena_append(&g->memory, &g->generators, sizeof *entry);
  if (!entry) return NULL;
  *entry = (captured_generator){source, 0};
  storage_retain(source);
  return entry;
}

/* A generator that the body itself made starts afresh at each call, so its draws have a fixed state. */
kerf_status graph_record(graph *g, call *c, const char *location) {
  storage *source = call_generator(c);
  if (!source) return record_call(g, c, location);
  if (generator_trace(source) == g->trace) {
    *c->attr = (attr){true, true, 2, .item = (const int64_t *)generator_in(source)};
    TRY(record_call(g, c, location));
    generator_in(source)->draws++;
    return KERF_OK;
  }
  captured_generator *entry = capture(g, source);
  if (!entry) return KERF_NO_MEMORY;
  c->attr->count = entry->draws + 1;
  TRY(record_call(g, c, location));
  entry->draws++;
  return KERF_OK;
}

static kerf_status add_inputs(graph *g, const spec *input, int64_t inputs) {
  for (int64_t i = 0; i < inputs; i++) TRY(add_node(g, (node){.outputs = 1}, &(value){VALUE_SPEC, .spec = input[i]}));
  g->inputs = inputs;
  return replay_check_inputs(g);
}

kerf_status graph_open(kerf_context *context, const spec *input, int64_t inputs, graph **result) {
  graph *g = context_allocate(context, sizeof *g);
  if (!g) return KERF_NO_MEMORY;
  *g = (graph){context, 1, {context}, .placeholders = context->tracing ? context->tracing->placeholders : 0};
  context_retain(context);
  kerf_status status = add_inputs(g, input, inputs);
  if (status != KERF_OK) graph_drop(g);
  *result = status == KERF_OK ? g : NULL;
  return status;
}

void graph_drop(graph *g) {
  if (!g || --g->references) return;
  kerf_context *context = g->context;
  cache_clear(&g->cache);
  storage_drop(g->scratch);
  for (int64_t i = 0; i < g->generators.count; i++)
    storage_drop(((captured_generator *)g->generators.item)[i].generator);
  arena_close(&g->memory);
  context_release(context, g, sizeof *g);
  context_drop(context);
}

kerf_status graph_begin(graph *g) {
  g->outer = g->context->tracing;
  g->depth = g->outer ? g->outer->depth + 1 : 1;
  if (g->depth > MAX_TRACE_DEPTH)
    return fail(g->context, "pipelines are being described inside one another more than %d deep", MAX_TRACE_DEPTH);
  g->trace = ++g->context->traces;
  g->context->tracing = g;
  return KERF_OK;
}

void graph_end(graph *g) { g->context->tracing = g->outer; }

/* Counts uses from the results back. Elementwise steps run in the pass of whatever they feed, their sink. */
static kerf_status find_uses(graph *g) {
  int64_t *sink = arena_take(&g->context->work, (uint64_t)g->values.count * sizeof *sink);
  if (!sink) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < g->results; i++) {
    graph_at(g, g->result[i])->uses++;
    sink[g->result[i]] = g->nodes.count;
  }
  for (int64_t k = g->nodes.count - 1; k >= 0; k--) {
    const node *n = graph_node(g, k);
    if (!n->op || !(node_is_needed(g, n) || n->op->measure)) continue;
    int64_t own = n->op->traits & OP_ELEMENTWISE && !graph_at(g, n->first)->is_shared ? sink[n->first] : k;
    for (int64_t i = 0; i < n->inputs; i++) {
      graph_value *v = graph_at(g, n->in[i]);
      v->is_shared |= v->uses++ && sink[n->in[i]] != own;
      sink[n->in[i]] = own;
    }
  }
  return KERF_OK;
}

kerf_status graph_finish(graph *g, const value *result, int64_t results) {
  int64_t *id;
  TRY(find_ids(g, result, results, &id));
  g->result = keep(g, id, (size_t)results * sizeof *id);
  if (!g->result) return KERF_NO_MEMORY;
  g->results = results;
  return find_uses(g);
}
