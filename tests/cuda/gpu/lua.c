/* `lua script.lua ARGUMENT...` for a machine without Lua. The script gets its arguments as `...`. */
#include <lauxlib.h>
#include <lualib.h>

int main(int count, char **arguments) {
  lua_State *state = luaL_newstate();
  if (count < 2 || !state) return 2;
  luaL_openlibs(state);
  int status = luaL_loadfile(state, arguments[1]);
  if (status == LUA_OK) {
    for (int i = 2; i < count; i++) lua_pushstring(state, arguments[i]);
    status = lua_pcall(state, count - 2, 0, 0);
  }
  if (status != LUA_OK) fprintf(stderr, "%s\n", lua_tostring(state, -1));
  lua_close(state);
  return status != LUA_OK;
}
