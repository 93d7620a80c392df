/* kerf's part of a Lua state, from its making to lua_close. */
#include "api/devices.h"
#include "binding.h"
#include "platform/system.h"

/* The module and libkerf may both be loaded, and share a state only if they agree on its layout. */
static const char STATE_KEY[] = "kerf.state " KERF_VERSION;

/* Claims are C memory, because the userdata of a skipped finalizer is freed without notice. */
static void add_claim(state *s, box *b, claim *c, void (*drop)(void *object)) {
  *c = (claim){s->claims, &s->claims, NULL, drop};
  if (c->next) c->next->link = &c->next;
  b->claim = s->claims = c;
  b->era = s->limits.era;
  s->pace.owners++;
  s->pace.new_owners++;
}

static void release_claim(kerf_context *context, claim *c) {
  *c->link = c->next;
  if (c->next) c->next->link = c->link;
  if (!c->drop) {
    storage_recycle(context, c->object); /* the claim is part of it */
    return;
  }
  if (c->object) c->drop(c->object);
  context_release(context, c, sizeof *c);
}

void box_open(lua_State *L, state *s, box *b, void (*drop)(void *object)) {
  claim *c = context_allocate(s->context, sizeof *c);
  if (!c) binding_raise(L, s, "kerf");
  add_claim(s, b, c, drop);
}

void box_give(box *b, void *object) { b->object = b->claim->object = object; }

void box_give_new(state *s, box *b, storage *memory) {
  add_claim(s, b, &memory->first_claim, NULL);
  box_give(b, memory);
}

void box_give_foreign(state *s, box *b, storage *memory) {
  box_give(b, memory);
  b->is_foreign = true;
  s->pace.foreign += pace_weight(memory);
}

void box_release(state *s, box *b) {
  box was = *b;
  *b = (box){0};
  if (!was.claim || !s->context) return;
  s->pace.owners--;
  if (was.is_scoped) s->pace.scoped -= pace_weight(was.object);
  if (was.is_foreign) s->pace.foreign -= pace_weight(was.object);
  int64_t held = context_held(s->context);
  release_claim(s->context, was.claim);
  if (s->limits.innermost) limit_discount(s, was.era, held - context_held(s->context));
}

/* The registry holds the state, so this runs in lua_close, after the finalizers of all that kerf has made. */
static int close_state(lua_State *L) {
  state *s = lua_touserdata(L, lua_upvalueindex(1));
  kerf_context *context = s->context;
  if (!context) return 0;
  s->context = NULL;
  s->tag = ~s->tag;
  while (s->claims) release_claim(context, s->claims);
  context_close(context);
  return 0;
}

static void make_tables(lua_State *L, state *s) {
  static const char *const NAMES[REFERENCES] = {[TENSOR_METATABLE] = "kerf.tensor",
                                                [OWNER_METATABLE] = "kerf.tensor",
                                                [SIZE_METATABLE] = "kerf.size",
                                                [STRUCTS_METATABLE] = "kerf.structs",
                                                [PIPELINE_METATABLE] = "kerf.pipeline"};
  for (int i = 0; i < REFERENCES; i++) {
    lua_newtable(L);
    if (NAMES[i]) {
      lua_pushstring(L, NAMES[i]);
      lua_setfield(L, -2, "__name");
      lua_pushstring(L, NAMES[i]);
      lua_setfield(L, -2, "__metatable");
    }
    s->reference[i] = luaL_ref(L, LUA_REGISTRYINDEX);
  }
}

state *binding_open_state(lua_State *L, const kerf_allocator *allocator) {
  binding_push_state(L);
  state *s = lua_touserdata(L, -1);
  if (s && !s->context) luaL_error(L, "kerf: this Lua state is closing");
  if (s) return s;
  lua_pop(L, 1);
  s = lua_newuserdata(L, sizeof *s);
  *s = (state){.tag = ~(uintptr_t)s};
  /* A secret, so that a script can't forge a tensor from some other library's bytes. */
  if (!os_random_bytes(&s->tag, sizeof s->tag)) luaL_error(L, "kerf: the system gave no random bytes");
  make_tables(L, s);
  lua_newtable(L);
  lua_pushvalue(L, -2);
  lua_pushcclosure(L, close_state, 1);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  s->context = context_open(allocator, devices_open);
  if (!s->context) luaL_error(L, "kerf: out of memory");
  s->context->belongs_to_lua = true;
  lua_pushvalue(L, -1);
  lua_setfield(L, LUA_REGISTRYINDEX, STATE_KEY);
  return s;
}

state *binding_state(lua_State *L) {
  state *s = lua_touserdata(L, lua_upvalueindex(1));
  if (!s->context) luaL_error(L, "kerf: this Lua state is closing");
  return s;
}

void binding_push_state(lua_State *L) { lua_getfield(L, LUA_REGISTRYINDEX, STATE_KEY); }

void binding_add_functions(lua_State *L, const luaL_Reg *functions) {
  binding_push_state(L);
  luaL_setfuncs(L, functions, 1);
}

void binding_add_to(lua_State *L, const state *s, reference table, const luaL_Reg *functions) {
  binding_push(L, s, table);
  binding_add_functions(L, functions);
  lua_pop(L, 1);
  if (table == TENSOR_METATABLE) binding_add_to(L, s, OWNER_METATABLE, functions);
}

void binding_call_hook(lua_State *L, const state *s, const char *name, int arguments, int results) {
  binding_push(L, s, HOOKS);
  lua_getfield(L, -1, name);
  if (lua_isnil(L, -1)) BINDING_ERROR(L, s, "kerf", "its Lua half is not loaded; require \"kerf\", not \"kerf.core\"");
  lua_remove(L, -2);
  lua_insert(L, -1 - arguments);
  lua_call(L, arguments, results);
}
