/* Tensors and pipelines between a host and its scripts. */
#include "host.h"
#include "pipeline.h"
#include "structs.h"

static int find_state(lua_State *L) {
  binding_push_state(L);
  return 1;
}

/* NULL, and the thread's error, unless kerf is open. */
static state *state_of(lua_State *L, const char *name) {
  if (!L) api_fail(KERF_INVALID, name, "the state is NULL");
  if (!L || host_protect(L, find_state, NULL, name) != KERF_OK) return NULL;
  state *s = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (s && s->context) return s;
  api_fail(KERF_INVALID, name, s ? "this Lua state is closing" : "kerf " KERF_VERSION " is not open in this Lua state");
  return NULL;
}

kerf_context *kerf_lua_context(lua_State *L) {
  const state *s = state_of(L, "kerf_lua_context");
  return s ? s->context : NULL;
}

typedef struct gift {
  state *s;
  const kerf_tensor *tensor;
  const kerf_field *field;
  int64_t fields;
} gift;

static int push_tensor(lua_State *L) {
  const gift *g = lua_touserdata(L, 1);
  state *s = g->s;
  value v;
  binding_pace(L, s);
  BINDING_CHECK(L, s, NULL, api_unwrap(s->context, g->tensor, &v));
  if (v.kind != VALUE_TENSOR) {
    binding_push_value(L, s, &v, 0);
    return 1;
  }
  binding_hold(s, binding_push_owner(L, s, &v.layout), v.storage);
  return 1;
}

static int push_structs(lua_State *L) {
  const gift *g = lua_touserdata(L, 1);
  structs *self = structs_push(L, g->s, g->field ? g->fields : 0);
  for (const kerf_field *f = g->field; f < g->field + g->fields; f++) {
    if (!f->name || !f->spec) BINDING_ERROR(L, g->s, "structs", "a field's name or spec is NULL");
    structs_add_field(L, g->s, self, f->name, f->spec, (int64_t)f->offset);
  }
  push_tensor(L);
  const layout *where = &g->tensor->value.layout;
  self->follows_host = g->tensor->is_borrowed && where->spec.rank > 1 && where->stride[0] > 0;
  structs_finish(L, g->s, self);
  return 1;
}

static kerf_status give(lua_State *L, lua_CFunction push, gift g, const char *name) {
  if (!g.tensor) return api_refuse_null();
  g.s = state_of(L, name);
  return g.s ? host_protect(L, push, &g, name) : kerf_last_status();
}

kerf_status kerf_lua_push(lua_State *L, const kerf_tensor *tensor) {
  return give(L, push_tensor, (gift){.tensor = tensor}, "kerf_lua_push");
}

kerf_status kerf_lua_push_structs(lua_State *L, const kerf_tensor *bytes, const kerf_field *field, int64_t fields) {
  return give(L, push_structs, (gift){NULL, bytes, field, fields}, "kerf_lua_push_structs");
}

static kerf_status take_tensor(lua_State *L, const state *s, int index, kerf_tensor **result) {
  value v;
  TRY(read_tensor(L, s, index, "the value", &v));
  return api_wrap(s->context, &v, result);
}

kerf_tensor *kerf_lua_to_tensor(lua_State *L, int index) {
  visit v;
  kerf_tensor *result = NULL;
  const state *s = state_of(L, "kerf_lua_to_tensor");
  if (s) API_VISIT(v, s->context, "kerf_lua_to_tensor", take_tensor(L, s, index, &result));
  return result;
}

static kerf_status take_pipeline(lua_State *L, const state *s, int index, kerf_pipeline **result) {
  const pipeline *p = binding_pipeline(L, s, index);
  if (!p) return fail(s->context, "the value must be a pipeline, not %s", binding_describe(L, s, index).text);
  if (!p->box.object || !p->is_finished) return fail(s->context, "this pipeline has been freed");
  return api_wrap_graph(p->box.object, result);
}

kerf_pipeline *kerf_lua_to_pipeline(lua_State *L, int index) {
  visit v;
  kerf_pipeline *result = NULL;
  const state *s = state_of(L, "kerf_lua_to_pipeline");
  if (s) API_VISIT(v, s->context, "kerf_lua_to_pipeline", take_pipeline(L, s, index, &result));
  return result;
}
