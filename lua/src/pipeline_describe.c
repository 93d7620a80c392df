/* kerf.pipeline: calling the body once, on stand-ins. */
#include "pipeline.h"

enum { INPUTS = 1, BODY, PIPELINE, MAX_INPUTS = 4096 };

static bool is_text(lua_State *L, int index, const char *word) {
  return lua_type(L, index) == LUA_TSTRING && lua_rawlen(L, index) == strlen(word) &&
         strcmp(lua_tostring(L, index), word) == 0;
}

kerf_status read_input_spec(lua_State *L, const state *s, int index, spec *shape) {
  *shape = (spec){.dtype = is_text(L, index, "integer") ? KERF_I64 : KERF_F64, .weak = true};
  if (shape->dtype == KERF_I64 || is_text(L, index, "number")) return KERF_OK;
  TRY(read_spec(L, s, index, shape));
  shape->weak = spec_is_number(shape) && shape->dtype != KERF_BOOL;
  return KERF_OK;
}

static kerf_status open_graph(lua_State *L, state *s, void *job, delivery *d) {
  (void)d;
  int64_t count;
  TRY(read_length(L, s, INPUTS, "the list of inputs", &count));
  if (count > MAX_INPUTS) return fail(s->context, "%I inputs are more than the limit of %d", count, MAX_INPUTS);
  spec *input = arena_take(&s->context->work, (uint64_t)count * sizeof *input);
  if (!input) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < count; i++) {
    lua_rawgeti(L, INPUTS, i + 1);
    kerf_status status = read_input_spec(L, s, -1, &input[i]);
    if (status != KERF_OK) fail(s->context, "input %I: %s", i + 1, s->context->error.text);
    TRY(status);
    lua_pop(L, 1);
  }
  graph *g;
  TRY(graph_open(s->context, input, count, &g));
  box_give(&((pipeline *)job)->box, g);
  return KERF_OK;
}

static kerf_status finish_graph(lua_State *L, state *s, void *job, delivery *d) {
  (void)d;
  int64_t count;
  TRY(read_length(L, s, -2, "the results", &count));
  if (count == 0) return fail(s->context, "the body returned nothing; it must return its results");
  value *result = arena_take(&s->context->work, (uint64_t)count * sizeof *result);
  if (!result) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < count; i++) {
    lua_rawgeti(L, -2, i + 1);
    if (!binding_handle(L, s, -1) && !read_number(L, -1, &(number){0}))
      return fail(s->context, "result %I must be a tensor or a number, not %s", i + 1, binding_describe(L, s, -1).text);
    TRY(read_operand(L, s, -1, "a result", &result[i]));
    lua_pop(L, 1);
  }
  return graph_finish(job, result, count);
}

/* Runs under protection while the graph is being traced. Takes the body, and gives the form of its results. */
static int trace_body(lua_State *L) {
  state *s = binding_state(L);
  graph *g = s->context->tracing;
  if (!g) return 0;
  lua_settop(L, 1);
  binding_reserve(L, (int)g->inputs + LUA_MINSTACK);
  for (int64_t i = 0; i < g->inputs; i++) {
    value input = graph_at(g, i)->value;
    binding_push_value(L, s, &input, 0);
  }
  lua_call(L, (int)g->inputs, LUA_MULTRET);
  binding_reserve(L, LUA_MINSTACK);
  binding_call_hook(L, s, "flatten", lua_gettop(L), 2);
  if (lua_isstring(L, 2)) BINDING_ERROR(L, s, "pipeline", "%s", lua_tostring(L, 2));
  binding_run(L, s, finish_graph, g, "pipeline");
  return 1;
}

static void drop_graph(void *object) { graph_drop(object); }

static int describe(lua_State *L) {
  state *s = binding_state(L);
  if (lua_type(L, BODY) != LUA_TFUNCTION)
    BINDING_ERROR(L, s, "pipeline", "it takes a table of input specs and then a function, not %s",
                  binding_describe(L, s, BODY).text);
  lua_settop(L, BODY);
  pipeline *p = lua_newuserdata(L, sizeof *p);
  *p = (pipeline){.tag = s->tag ^ (uintptr_t)&p->box};
  binding_push(L, s, PIPELINE_METATABLE);
  lua_setmetatable(L, PIPELINE);
  box_open(L, s, &p->box, drop_graph);
  binding_run(L, s, open_graph, p, "pipeline");
  binding_push_state(L);
  lua_pushcclosure(L, trace_body, 1);
  lua_pushvalue(L, BODY);
  graph *g = p->box.object;
  BINDING_CHECK(L, s, "pipeline", graph_begin(g));
  int status = lua_pcall(L, 1, 1, 0);
  graph_end(g);
  if (status != LUA_OK) {
    box_release(s, &p->box);
    return lua_error(L);
  }
  p->is_finished = true;
  p->is_flat = !lua_istable(L, -1);
  if (!p->is_flat) lua_setuservalue(L, PIPELINE);
  lua_settop(L, PIPELINE);
  return 1;
}

void binding_open_describing(lua_State *L) {
  binding_add_functions(L, (const luaL_Reg[]){{"pipeline", describe}, {0}});
}
