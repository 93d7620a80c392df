/* Lua's own lua.c calls this in place of luaL_openlibs, to make an interpreter that loads no C module. */
#include <lauxlib.h>
#include <lualib.h>

#include "kerf_lua.h"

int luaopen_kerf_core(lua_State *L), luaopen_kerf_csv(lua_State *L), luaopen_cjson(lua_State *L);

void open_with_kerf(lua_State *L);
void open_with_kerf(lua_State *L) {
  static const luaL_Reg MODULES[] = {{"kerf.core", luaopen_kerf_core},
                                     {"kerf.csv", luaopen_kerf_csv},
                                     {"cjson", luaopen_cjson},
                                     {"embedded", luaopen_kerf},
                                     {NULL, NULL}};
  luaL_openlibs(L);
  lua_getfield(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  luaL_setfuncs(L, MODULES, 0);
  lua_pop(L, 1);
}
