/* The few places where Lua 5.1 to 5.5 and LuaJIT differ. The rest of the binding is written for 5.4. */
#ifndef KERF_LUA_VERSIONS_H
#define KERF_LUA_VERSIONS_H

#include <lauxlib.h>
#include <lua.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#ifdef LUA_JROOT
#include <luajit.h>
#endif

/* The first member of each userdata that a script can get. LÖVE takes that word of any userdata for a pointer of its
   own, and refuses the value cleanly only if it is NULL. */
#define USERDATA_START const void *always_null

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

/* A value of LuaJIT's FFI, whose type has no name in its headers. */
static inline bool is_cdata(lua_State *L, int index) { return lua_type(L, index) == LUA_TTHREAD + 2; }

/* Pushes the owner of the tensor at `index`. */
static inline void push_owner_of(lua_State *L, int index) {
  lua_getuservalue(L, index);
  if (!lua_istable(L, -1)) return;
  lua_rawgeti(L, -1, 1);
  lua_remove(L, -2);
}

/* The bytes of tensors that pay for one basic step of the collector: a little more than the heap that it covers. */
enum { GROWTH_PER_STEP = LUA_VERSION_NUM == 504 ? 1 << 20 : LUA_VERSION_NUM > 504 ? 48 << 10 : 3 << 10 };

/* Takes a basic step of a running collector, and gives whether that ended a cycle. On 5.2 a step only draws on the
   credit that the last cycle left, unless a restart has cleared it. */
static inline bool step_collector(lua_State *L) {
  if (LUA_VERSION_NUM == 502) lua_gc(L, LUA_GCRESTART, 0);
  return lua_gc(L, LUA_GCSTEP, LUA_VERSION_NUM == 502 ? 3 : 0) == 1;
}

/* In mid-cycle, 5.4 covers a hundred bytes of heap for each that a script allocates. It would then finish within one
   frame each cycle that kerf has started. A negative step is a credit, which lasts until the next step. */
static inline void postpone_collector(lua_State *L) {
  if (LUA_VERSION_NUM == 504) lua_gc(L, LUA_GCSTEP, -512);
}

#ifdef LUA_JROOT
/* LuaJIT refuses a change of mode, even this invalid one, only in a finalizer. */
static inline int change_no_mode(lua_State *L) {
  (void)luaJIT_setmode(L, 0, LUAJIT_MODE_MAX);
  return 0;
}
#endif

/* Whether a finalizer is running, on any coroutine. Before 5.4.4, that looks just like a stopped collector. */
static inline bool may_be_finalizing(lua_State *L) {
  int running = lua_gc(L, LUA_GCISRUNNING, 0);
#if defined LUA_JROOT
  if (running == 1 || lua_cpcall(L, change_no_mode, NULL) == LUA_OK) return false;
  lua_pop(L, 1);
  return true;
#elif defined LUA_VERSION_RELEASE_NUM && LUA_VERSION_RELEASE_NUM >= 50404
  return running < 0;
#else
  return running != 1;
#endif
}

/* Only 5.4 can collect once, safely, while its collector is stopped or is running a finalizer. */
static inline void collect_garbage(lua_State *L) {
  if (LUA_VERSION_NUM >= 504 || lua_gc(L, LUA_GCISRUNNING, 0) == 1) lua_gc(L, LUA_GCCOLLECT, 0);
}

#endif
