/* What versions.h adds to the API of Lua 5.1. LuaJIT has the second half already. */
#ifndef KERF_LUA_LUA51_H
#define KERF_LUA_LUA51_H

#define lua_rawlen lua_objlen
#define lua_getuservalue lua_getfenv
#define lua_setuservalue lua_setfenv

static inline int lua_absindex(lua_State *L, int index) {
  return index > 0 || index <= LUA_REGISTRYINDEX ? index : lua_gettop(L) + index + 1;
}

#ifndef luaL_newlib
#define LUA_OK 0

/* It can't be asked whether its collector runs, so that is assumed. */
#define LUA_GCISRUNNING 9
static inline int control_collector(lua_State *L, int what, int data) {
  return what == LUA_GCISRUNNING ? 1 : lua_gc(L, what, data);
}
#define lua_gc control_collector

#define luaL_newlib(L, functions) (lua_newtable(L), luaL_setfuncs(L, functions, 0))
#define luaL_setmetatable(L, name) (luaL_getmetatable(L, name), (void)lua_setmetatable(L, -2))

static inline void luaL_setfuncs(lua_State *L, const luaL_Reg *functions, int upvalues) {
  for (; functions->name; functions++) {
    for (int i = 0; i < upvalues; i++) lua_pushvalue(L, -upvalues);
    lua_pushcclosure(L, functions->func, upvalues);
    lua_setfield(L, -2 - upvalues, functions->name);
  }
  lua_pop(L, upvalues);
}

static inline void *luaL_testudata(lua_State *L, int index, const char *name) {
  void *data = lua_touserdata(L, index);
  if (!data || !lua_getmetatable(L, index)) return NULL;
  luaL_getmetatable(L, name);
  if (!lua_rawequal(L, -1, -2)) data = NULL;
  lua_pop(L, 2);
  return data;
}
#endif

#endif
