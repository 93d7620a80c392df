/* Describing and running pipelines. */
#include "api/api.h"

enum { MAX_ENDS = 4096 }; /* inputs, or results */

/* It holds its context open, because a graph needs the context's names and working memory. */
struct kerf_pipeline {
  graph *graph;
};

kerf_status api_wrap_graph(graph *g, kerf_pipeline **result) {
  *result = context_allocate(g->context, sizeof **result);
  if (!*result) return KERF_NO_MEMORY;
  (*result)->graph = g;
  g->references++;
  g->context->holders++;
  return KERF_OK;
}

void kerf_pipeline_release(kerf_pipeline *pipeline) {
  if (!pipeline) return;
  kerf_context *context = pipeline->graph->context;
  visit v;
  api_wait_to_enter(&v, context, NULL, NULL);
  graph_drop(pipeline->graph);
  context_release(context, pipeline, sizeof *pipeline);
  api_leave(&v, KERF_OK);
  context_close(context);
}

/* ---- Describing ---- */

typedef struct description {
  kerf_context *context;
  int64_t inputs, results;
  kerf_tensor **end; /* the inputs, then the results */
  graph *graph;
  bool has_begun;
} description;

static size_t end_bytes(const description *d) { return (size_t)(d->inputs + d->results) * sizeof(kerf_tensor *); }

static kerf_status read_input_spec(kerf_context *context, const char *source, spec *shape) {
  if (!source) return fail(context, "an input is NULL");
  *shape = (spec){.dtype = strcmp(source, "integer") ? KERF_F64 : KERF_I64, .weak = true};
  if (shape->dtype == KERF_I64 || !strcmp(source, "number")) return KERF_OK;
  dim *size = arena_take(&context->work, KERF_MAX_RANK * sizeof *size);
  return size ? spec_parse(context, source, shape, size) : KERF_NO_MEMORY;
}

static kerf_status begin(description *d, const char *const *input, kerf_body_function body) {
  kerf_context *context = d->context;
  if (d->inputs < 0 || d->inputs > MAX_ENDS || d->results < 1 || d->results > MAX_ENDS)
    return fail(context, "it takes 0 to %d inputs and 1 to %d results", MAX_ENDS, MAX_ENDS);
  if (!body || (d->inputs && !input)) return fail(context, "the inputs or the body are NULL");
  spec *declared = arena_take(&context->work, (uint64_t)d->inputs * sizeof *declared);
  d->end = declared ? context_allocate(context, end_bytes(d)) : NULL;
  if (!d->end) return KERF_NO_MEMORY;
  memset(d->end, 0, end_bytes(d));
  for (int64_t i = 0; i < d->inputs; i++) TRY(read_input_spec(context, input[i], &declared[i]));
  TRY(graph_open(context, declared, d->inputs, &d->graph));
  TRY(graph_begin(d->graph));
  d->has_begun = true;
  for (int64_t i = 0; i < d->inputs; i++) TRY(api_wrap(context, &graph_at(d->graph, i)->value, &d->end[i]));
  return KERF_OK;
}

static kerf_status finish(const description *d, kerf_pipeline **pipeline) {
  value *result = arena_take(&d->context->work, (uint64_t)d->results * sizeof *result);
  if (!result) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < d->results; i++) {
    const kerf_tensor *given = d->end[d->inputs + i];
    if (!given)
      return context_fail(d->context, kerf_last_status() ? kerf_last_status() : KERF_INVALID, "result %lld is NULL%s%s",
                          (long long)i + 1, kerf_last_status() ? ", after: " : "", kerf_last_error());
    TRY(api_unwrap(d->context, given, &result[i]));
  }
  TRY(graph_finish(d->graph, result, d->results));
  return api_wrap_graph(d->graph, pipeline);
}

/* A body may give an input back as a result, or one tensor as two, without retaining it. */
static void release_ends(const description *d) {
  for (int64_t i = 0; d->end && i < d->inputs + d->results; i++) {
    kerf_tensor *t = d->end[i];
    if (!t) continue;
    for (int64_t k = i + 1 > d->inputs ? i + 1 : d->inputs; k < d->inputs + d->results && t->references == 1; k++)
      if (d->end[k] == t) d->end[k] = NULL;
    kerf_release(t);
  }
  context_release(d->context, d->end, end_bytes(d));
}

kerf_pipeline *kerf_pipeline_new(kerf_context *context, const char *const *input, int64_t inputs, int64_t results,
                                 kerf_body_function body, void *user) {
  visit v;
  description d = {context, inputs, results};
  kerf_pipeline *pipeline = NULL;
  if (api_enter(&v, context, "pipeline") != KERF_OK) return NULL;
  kerf_status status = begin(&d, input, body);
  if (status == KERF_OK) {
    api_leave(&v, status);
    body(context, d.end, d.end + inputs, user);
    api_wait_to_enter(&v, context, "pipeline", d.graph);
    status = finish(&d, &pipeline);
  }
  if (d.has_begun) graph_end(d.graph);
  graph_drop(d.graph);
  api_leave(&v, status);
  release_ends(&d);
  return pipeline;
}

/* ---- Running ---- */

typedef struct use {
  graph *graph;
  const kerf_arg *arg;
  int64_t args;
  value *argument;
  unsigned kinds; /* one bit for each value_kind among the arguments */
  kerf_tensor **result; /* or outputs */
  int64_t room;
  char *text;
  int64_t answer;
} use;

static kerf_status read_arguments(use *u, bool may_omit) {
  graph *g = u->graph;
  if (may_omit ? u->args > g->inputs : u->args != g->inputs)
    return fail(g->context, "it takes %I %s, not %I", g->inputs, g->inputs == 1 ? "input" : "inputs", u->args);
  u->argument = arena_take(&g->context->work, (uint64_t)g->inputs * sizeof *u->argument);
  if (!u->argument) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < g->inputs; i++) {
    u->argument[i] = (value){VALUE_SPEC, .spec = *graph_input(g, i)};
    if (i < u->args && u->arg[i].name) return fail(g->context, "argument %I has a name, but all go by position", i + 1);
    if (may_omit && (i >= u->args || u->arg[i].kind == KERF_ARG_NIL)) continue;
    kerf_status status = api_read_operand(g->context, &u->arg[i], &u->argument[i]);
    if (status != KERF_OK) fail(g->context, "argument %I: %s", i + 1, g->context->error.text);
    TRY(status);
    u->kinds |= 1U << u->argument[i].kind;
  }
  return KERF_OK;
}

static kerf_status call_pipeline(use *u) {
  graph *g = u->graph;
  value *result;
  bool are_new;
  TRY(read_arguments(u, false));
  TRY(graph_dispatch(g, u->argument, &result, &are_new));
  u->answer = g->results;
  return api_deliver(g->context, result, g->results, are_new, u->result, u->room);
}

static kerf_status check_number_output(kerf_context *context, const kerf_tensor *output, kerf_dtype dtype) {
  value v;
  TRY(api_unwrap_real(context, output, &v));
  if (v.spec.rank || v.spec.dtype != dtype || v.storage->device != DEVICE_CPU)
    return fail(context, "a number goes to %T[] on the CPU, not to %S", dtype, &v.spec);
  return value_check_writable(context, &v);
}

static kerf_status run_into(use *u) {
  graph *g = u->graph;
  TRY(read_arguments(u, false));
  if (u->kinds >= 1U << VALUE_SIZE) return fail(g->context, "it needs real tensors and numbers");
  if (u->room != g->results || !u->result)
    return fail(g->context, "there are %I outputs, but the pipeline gives %I", u->result ? u->room : 0, g->results);
  value *destination = arena_take(&g->context->work, (uint64_t)g->results * sizeof *destination), *next = destination;
  if (!destination) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < g->results; i++) {
    const spec *wanted = graph_result(g, i);
    kerf_status status = !spec_is_number(wanted) ? api_unwrap_real(g->context, u->result[i], next++)
                         : u->result[i]          ? check_number_output(g->context, u->result[i], wanted->dtype)
                                                 : KERF_OK;
    if (status != KERF_OK) return fail(g->context, "output %I: %s", i + 1, g->context->error.text);
  }
  value *result;
  TRY(graph_run(g, u->argument, destination, &result));
  for (int64_t i = 0; i < g->results; i++)
    if (result[i].kind == VALUE_LITERAL && u->result[i])
      memcpy(value_address(&u->result[i]->value), result[i].data, (size_t)dtype_width(result[i].spec.dtype));
  return KERF_OK;
}

static kerf_status explain(use *u) {
  const char *explanation;
  TRY(read_arguments(u, true));
  TRY(graph_explain(u->graph, u->argument, &explanation));
  u->answer = api_write_text(explanation, u->text, (size_t)u->room);
  return KERF_OK;
}

static kerf_status visit_pipeline(const kerf_pipeline *pipeline, use *u, kerf_status (*work)(use *), const char *name) {
  visit v;
  bool makes_results = work == call_pipeline;
  kerf_status status = api_open_arguments(u->arg, u->args, makes_results ? u->result : NULL, makes_results * u->room);
  u->graph = pipeline ? pipeline->graph : NULL;
  if (status == KERF_OK) status = pipeline ? API_VISIT(v, u->graph->context, name, work(u)) : api_refuse_null();
  api_close_arguments(u->arg, u->args);
  return status;
}

int64_t kerf_pipeline_call(kerf_pipeline *pipeline, const kerf_arg *arg, int64_t args, kerf_tensor **result,
                           int64_t room) {
  use u = {.arg = arg, .args = args, .result = result, .room = room};
  return visit_pipeline(pipeline, &u, call_pipeline, "pipeline") == KERF_OK ? u.answer : -1;
}

kerf_status kerf_pipeline_into(kerf_pipeline *pipeline, const kerf_arg *arg, int64_t args, kerf_tensor *const *output,
                               int64_t outputs) {
  use u = {.arg = arg, .args = args, .result = (kerf_tensor **)output, .room = outputs};
  return visit_pipeline(pipeline, &u, run_into, "into");
}

int64_t kerf_pipeline_explain(kerf_pipeline *pipeline, const kerf_arg *arg, int64_t args, char *to, size_t room) {
  use u = {.arg = arg, .args = args, .text = to, .room = (int64_t)room};
  api_write_text("", to, room);
  return visit_pipeline(pipeline, &u, explain, "explain") == KERF_OK ? u.answer : -1;
}
