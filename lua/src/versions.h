/* The few places where Lua's versions differ. The rest of the binding is written for 5.4. */
#ifndef KERF_LUA_VERSIONS_H
#define KERF_LUA_VERSIONS_H

#include <lauxlib.h>
#include <lua.h>
#include <stdint.h>

/* An owner is at the top of the stack. Views will keep it alive. */
static inline void anchor_owner(lua_State *L) {
  lua_pushvalue(L, -1);
  lua_setuservalue(L, -2);
}

/* A view is at the top of the stack. It keeps alive what the tensor at `source` does. */
static inline void anchor_view(lua_State *L, int source) {
  lua_getuservalue(L, source);
  lua_setuservalue(L, -2);
}

/* Of a number. */
static inline int64_t whole_number_or_zero(lua_State *L, int index) { return lua_tointeger(L, index); }

static inline int raw_get_type(lua_State *L, int index) { return lua_rawget(L, index); }

#endif
