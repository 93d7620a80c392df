/* kerf.scope. A scope is a weak set of the owners made inside it, so the collector may still take them sooner. Only the
   call of kerf.scope holds the set, so nothing remains of a coroutine that never finishes. */
#include "structs.h"

enum { SCOPE = 1, OUTER, SUCCEEDED, RESULTS };

/* Or nil. */
static void push_innermost(lua_State *L, const state *s) {
  binding_push(L, s, SCOPES);
  lua_pushthread(L);
  lua_rawget(L, -2);
  lua_remove(L, -2);
}

static void set_innermost(lua_State *L, const state *s, int index) {
  binding_push(L, s, SCOPES);
  lua_pushthread(L);
  lua_pushvalue(L, index);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

static void set_member(lua_State *L, int set, int item, bool is_in) {
  lua_pushvalue(L, item);
  is_in ? lua_pushboolean(L, true) : lua_pushnil(L);
  lua_rawset(L, set);
}

static bool has_member(lua_State *L, int set, int item) {
  lua_pushvalue(L, item);
  bool is_in = raw_get_type(L, set) != LUA_TNIL;
  lua_pop(L, 1);
  return is_in;
}

void scope_add(lua_State *L, state *s) {
  int owner = lua_gettop(L);
  push_innermost(L, s);
  if (!lua_isnil(L, -1)) {
    box *b = ((handle *)lua_touserdata(L, owner))->box;
    set_member(L, owner + 1, owner, true);
    b->is_scoped = true;
    s->pace.scoped += pace_weight(b->object);
  }
  lua_pop(L, 1);
}

void scope_keep(state *s, box *b) {
  if (b->is_scoped) s->pace.scoped -= pace_weight(b->object);
  b->is_scoped = false;
}

static int keep(lua_State *L) {
  state *s = binding_state(L);
  const handle *h = binding_check_handle(L, s, 1, "keep");
  BINDING_CHECK(L, s, "keep", handle_value(s, h, &(value){0}));
  if (h->kind == VALUE_TENSOR) scope_keep(s, h->box);
  lua_settop(L, 1);
  return 1;
}

/* enter_scope(body) -> the scope, and the one round it */
static int enter_scope(lua_State *L) {
  state *s = binding_state(L);
  if (!binding_is_callable(L, 1)) {
    fail(s->context, "it takes a function and then its arguments, not %s", binding_describe(L, s, 1).text);
    binding_raise_above(L, s, "scope");
  }
  lua_createtable(L, 0, 8);
  binding_push(L, s, WEAK_METATABLE);
  lua_setmetatable(L, -2);
  push_innermost(L, s);
  set_innermost(L, s, lua_gettop(L) - 1);
  s->open_scopes++;
  return 2;
}

/* The tensor on top of the stack was returned, so its owner passes to the outer scope, or to the collector. */
static void pass_on(lua_State *L, state *s, box *b) {
  push_owner_of(L, -1);
  int owner = lua_gettop(L);
  if (has_member(L, SCOPE, owner)) {
    set_member(L, SCOPE, owner, false);
    lua_istable(L, OUTER) ? set_member(L, OUTER, owner, true) : scope_keep(s, b);
  }
  lua_pop(L, 1);
}

/* Tables may nest to any depth, so they wait in a list. Nothing in the search runs a script or a finalizer. */
typedef struct search {
  int seen, waiting; /* stack indices */
  int count;
} search;

/* Pops a value. */
static void visit(lua_State *L, state *s, search *found) {
  if (binding_structs(L, s, -1)) {
    lua_getuservalue(L, -1);
    lua_remove(L, -2);
  }
  const handle *h = binding_handle(L, s, -1);
  if (h && h->kind == VALUE_TENSOR && h->box->is_scoped) pass_on(L, s, h->box);
  if (lua_istable(L, -1) && !has_member(L, found->seen, -1)) {
    set_member(L, found->seen, -1, true);
    lua_rawseti(L, found->waiting, ++found->count);
  } else {
    lua_pop(L, 1);
  }
}

static void pass_on_results(lua_State *L, state *s) {
  int last = lua_gettop(L);
  bool has_tables = false;
  for (int i = RESULTS; i <= last; i++) has_tables |= lua_istable(L, i) || binding_structs(L, s, i);
  search found = {last + 1, last + 2, 0};
  for (int i = 0; has_tables && i < 2; i++) lua_newtable(L);
  for (int i = RESULTS; i <= last; i++) {
    lua_pushvalue(L, i);
    visit(L, s, &found);
  }
  for (; found.count; lua_pop(L, 1)) {
    lua_rawgeti(L, found.waiting, found.count--);
    for (lua_pushnil(L); lua_next(L, -2);) {
      visit(L, s, &found);
      lua_pushvalue(L, -1);
      visit(L, s, &found);
    }
  }
  lua_settop(L, last);
}

/* leave_scope(scope, outer, what pcall gave) -> the results, or raises the error again */
static int leave_scope(lua_State *L) {
  state *s = binding_state(L);
  luaL_checktype(L, SCOPE, LUA_TTABLE);
  luaL_argcheck(L, lua_istable(L, OUTER) || lua_isnil(L, OUTER), OUTER, "expected a scope");
  luaL_checktype(L, SUCCEEDED, LUA_TBOOLEAN);
  set_innermost(L, s, OUTER);
  s->open_scopes--;
  if (lua_toboolean(L, SUCCEEDED)) pass_on_results(L, s);
  for (lua_pushnil(L); lua_next(L, SCOPE); lua_pop(L, 1)) {
    const handle *h = binding_handle(L, s, -2);
    if (!h || !h->owner || !h->box->is_scoped) continue;
    box_release(s, h->box);
    h->box->ended_with_scope = true;
  }
  return lua_toboolean(L, SUCCEEDED) ? lua_gettop(L) - SUCCEEDED : lua_error(L);
}

void binding_open_scopes(lua_State *L, state *s) {
  binding_add_functions(L, (const luaL_Reg[]){{"enter_scope", enter_scope}, {"leave_scope", leave_scope}, {0}});
  binding_add_to(L, s, METHODS, (const luaL_Reg[]){{"keep", keep}, {0}});
  binding_push(L, s, SCOPES);
  binding_push(L, s, WEAK_METATABLE);
  lua_pushliteral(L, "kv");
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
  lua_pop(L, 1);
}
