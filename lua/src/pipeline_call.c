/* What a finished pipeline does: call, into, infer and explain. */
#include "pipeline.h"

typedef enum manner { CALL, INTO, INFER, EXPLAIN } manner;

typedef struct pipeline_job {
  const pipeline *pipeline;
  manner manner;
} pipeline_job;

static const char *const NAMES[] = {"pipeline", "into", "infer", "explain"};

static kerf_status read_argument(lua_State *L, const state *s, int index, manner how, value *v) {
  if (how < INFER || lua_type(L, index) != LUA_TSTRING) return read_operand(L, s, index, "it", v);
  *v = (value){VALUE_SPEC};
  return read_input_spec(L, s, index, &v->spec);
}

/* For infer and explain, a missing argument stands for the declared input. */
static kerf_status read_arguments(lua_State *L, const state *s, const graph *g, manner how, value **argument) {
  int first = how == INTO ? 3 : 2, count = lua_gettop(L) - first + 1;
  if (how < INFER ? count != g->inputs : count > g->inputs)
    return fail(s->context, "it takes %I %s%s, not %d", g->inputs, g->inputs == 1 ? "input" : "inputs",
                how == INTO ? " after the table of outputs" : "", count < 0 ? 0 : count);
  *argument = arena_take(&s->context->work, (uint64_t)g->inputs * sizeof **argument);
  if (!*argument) return KERF_NO_MEMORY;
  for (int i = 0; i < g->inputs; i++) {
    (*argument)[i] = (value){VALUE_SPEC, .spec = *graph_input(g, i)};
    if (how >= INFER && (i >= count || lua_isnil(L, first + i))) continue;
    kerf_status status = read_argument(L, s, first + i, how, &(*argument)[i]);
    if (status != KERF_OK) fail(s->context, "argument %d: %s", i + 1, s->context->error.text);
    TRY(status);
  }
  return KERF_OK;
}

/* Pushes the destination of result i: the next of the array, or the one under the key that the body gave it. */
static void push_destination(lua_State *L, const pipeline *p, int64_t i, int64_t position) {
  lua_rawgeti(L, 2, position);
  if (p->is_flat || !lua_isnil(L, -1)) return;
  lua_getuservalue(L, 1);
  lua_rawgeti(L, -1, i + 1);
  lua_rawget(L, 2);
  lua_replace(L, -3);
  lua_pop(L, 1);
}

static kerf_status read_destinations(lua_State *L, const state *s, const pipeline *p, value **destination) {
  const graph *g = p->box.object;
  int64_t given, count = 0;
  for (int64_t i = 0; i < g->results; i++) count += !spec_is_number(graph_result(g, i));
  if (lua_type(L, 2) != LUA_TTABLE)
    return fail(s->context, "the outputs must be a table of tensors, as in p:into({ y }, x), not %s",
                binding_describe(L, s, 2).text);
  TRY(read_list_length(L, s, 2, "the table of outputs", true, &given));
  if (given > count || (given < count && p->is_flat))
    return fail(s->context, "the table of outputs has %I tensors, but the pipeline gives %I", given, count);
  value *v = *destination = arena_take(&s->context->work, (uint64_t)count * sizeof *v);
  if (!v) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < g->results; i++) {
    if (spec_is_number(graph_result(g, i))) continue;
    push_destination(L, p, i, v - *destination + 1);
    if (read_tensor(L, s, -1, "it", v++) != KERF_OK)
      return fail(s->context, "output %I: %s", (int64_t)(v - *destination), s->context->error.text);
    lua_pop(L, 1);
  }
  return KERF_OK;
}

/* Gives only the results that are numbers. */
static kerf_status run_into(lua_State *L, const state *s, const pipeline *p, const value *argument, delivery *d) {
  graph *g = p->box.object;
  value *destination;
  TRY(read_destinations(L, s, p, &destination));
  TRY(graph_run(g, argument, destination, &d->item));
  for (int64_t i = 0; i < g->results; i++)
    if (d->item[i].kind == VALUE_LITERAL) d->item[d->count++] = d->item[i];
  return KERF_OK;
}

static kerf_status run_pipeline(lua_State *L, state *s, void *data, delivery *d) {
  const pipeline_job *job = data;
  graph *g = job->pipeline->box.object;
  value *argument;
  unsigned kinds = 0;
  if (!g || !job->pipeline->is_finished) return fail(s->context, "this pipeline has been freed");
  TRY(read_arguments(L, s, g, job->manner, &argument));
  for (int64_t i = 0; i < g->inputs; i++) kinds |= 1U << argument[i].kind;
  bool is_real = kinds < 1U << VALUE_SIZE;
  if (job->manner == EXPLAIN) return graph_explain(g, argument, &d->text);
  if (job->manner == INTO)
    return is_real ? run_into(L, s, job->pipeline, argument, d)
                   : fail(s->context, "it needs real tensors and numbers; inside another pipeline, call it as p(...)");
  *d = (delivery){.count = g->results, .as_table = !job->pipeline->is_flat};
  return job->manner == CALL ? graph_dispatch(g, argument, &d->item, &d->owns) : graph_infer(g, argument, &d->item);
}

static pipeline *check_pipeline(lua_State *L, const state *s, const char *name) {
  pipeline *p = binding_pipeline(L, s, 1);
  if (p) return p;
  BINDING_ERROR(L, s, name, "expected a pipeline, not %s; call it with a colon, as p:%s(...)",
                binding_describe(L, s, 1).text, name);
}

static int use(lua_State *L, manner how) {
  state *s = binding_state(L);
  pipeline_job job = {check_pipeline(L, s, NAMES[how]), how};
  int top = lua_gettop(L), results = binding_run(L, s, run_pipeline, &job, NAMES[how]);
  if (how == INTO) {
    binding_reserve(L, 1); /* a call makes room only for what it returns */
    lua_pushvalue(L, 2);
    lua_insert(L, top + 1);
    return results + 1;
  }
  if (how == EXPLAIN || job.pipeline->is_flat) return results;
  lua_getuservalue(L, 1);
  binding_call_hook(L, s, "rebuild", 2, LUA_MULTRET);
  return lua_gettop(L) - top;
}

static int call_pipeline(lua_State *L) { return use(L, CALL); }
static int into(lua_State *L) { return use(L, INTO); }
static int infer(lua_State *L) { return use(L, INFER); }
static int explain(lua_State *L) { return use(L, EXPLAIN); }

static kerf_status write_signature(lua_State *L, state *s, void *job, delivery *d) {
  (void)L;
  (void)s;
  const pipeline *p = job;
  d->text = "pipeline (freed)";
  return p->box.object && p->is_finished ? graph_signature(p->box.object, &d->text) : KERF_OK;
}

static int show(lua_State *L) {
  state *s = binding_state(L);
  return binding_run(L, s, write_signature, check_pipeline(L, s, "tostring"), "tostring");
}

static int collect(lua_State *L) {
  state *s = lua_touserdata(L, lua_upvalueindex(1));
  pipeline *p = binding_pipeline(L, s, 1);
  if (p) box_release(s, &p->box);
  return 0;
}

static int free_pipeline(lua_State *L) {
  return check_pipeline(L, binding_state(L), "free")->is_finished ? collect(L) : 0;
}

void binding_open_pipelines(lua_State *L, state *s) {
  static const luaL_Reg EVENTS[] = {
      {"__call", call_pipeline}, {"__tostring", show}, {"__gc", collect}, {"__close", free_pipeline}, {0}};
  static const luaL_Reg CALLS[] = {
      {"into", into}, {"infer", infer}, {"explain", explain}, {"free", free_pipeline}, {0}};
  binding_add_to(L, s, PIPELINE_METATABLE, EVENTS);
  binding_push(L, s, PIPELINE_METATABLE);
  lua_newtable(L);
  binding_add_functions(L, CALLS);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}
