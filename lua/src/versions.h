/* The few places where Lua 5.1 to 5.5 and LuaJIT differ. The rest of the binding is written for 5.4. */
#ifndef KERF_LUA_VERSIONS_H
#define KERF_LUA_VERSIONS_H

#include <lauxlib.h>
#include <lua.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#if LUA_VERSION_NUM >= 503

/* Of a number. */
static inline int64_t whole_number_or_zero(lua_State *L, int index) { return lua_tointeger(L, index); }
static inline int raw_get_type(lua_State *L, int index) { return lua_rawget(L, index); }

#else

#if LUA_VERSION_NUM == 501
#include "lua51.h"
#endif

/* lua_Integer is as narrow as a pointer. */
#define lua_pushinteger(L, n) lua_pushnumber(L, (lua_Number)(n))

/* Every number is a double, and those that are exactly whole stand for integers. */
static inline int lua_isinteger(lua_State *L, int index) {
  double real = lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : NAN;
  return fabs(real) <= 0x1p53 && real == (double)(int64_t)real && (real != 0 || !signbit(real));
}

static inline int64_t whole_number_or_zero(lua_State *L, int index) {
  return lua_isinteger(L, index) ? (int64_t)lua_tonumber(L, index) : 0;
}

static inline int raw_get_type(lua_State *L, int index) {
  lua_rawget(L, index);
  return lua_type(L, -1);
}

#endif

#if LUA_VERSION_NUM >= 502
static inline void push_globals(lua_State *L) { lua_pushglobaltable(L); }
/* Pops a table, which becomes the globals of the chunk under it. */
static inline void set_chunk_globals(lua_State *L) { lua_setupvalue(L, -2, 1); }
#else
static inline void push_globals(lua_State *L) { lua_pushvalue(L, LUA_GLOBALSINDEX); }
static inline void set_chunk_globals(lua_State *L) { lua_setfenv(L, -2); }
#endif

/* An owner is on top of the stack. Its user value, which its views share, is itself or a table that holds it. */
static inline void anchor_owner(lua_State *L) {
  lua_pushvalue(L, -1);
  if (LUA_VERSION_NUM < 503) {
    lua_createtable(L, 1, 0);
    lua_insert(L, -2);
    lua_rawseti(L, -2, 1);
  }
  lua_setuservalue(L, -2);
}

/* Pops a value, which will live as long as the new owner at `index` or any of its views. */
static inline void anchor_keep(lua_State *L, int index) {
  index = lua_absindex(L, index);
  lua_createtable(L, 2, 0);
  lua_insert(L, -2);
  lua_rawseti(L, -2, 2);
  lua_pushvalue(L, index);
  lua_rawseti(L, -2, 1);
  lua_setuservalue(L, index);
}

/* A view is on top of the stack. It keeps alive what the tensor at `source` does. */
static inline void anchor_view(lua_State *L, int source) {
  lua_getuservalue(L, source);
  lua_setuservalue(L, -2);
}

/* Only 5.4 can collect once, safely, while its collector is stopped or is running a finalizer. */
static inline void collect_garbage(lua_State *L) {
  if (LUA_VERSION_NUM >= 504 || lua_gc(L, LUA_GCISRUNNING, 0) == 1) lua_gc(L, LUA_GCCOLLECT, 0);
}

#endif
