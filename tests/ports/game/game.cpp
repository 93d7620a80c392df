#include <kerf_lua.h>

#include <cstdio>
#include <lua.hpp>

// One of kerf's private functions has this name too.
extern "C" const char *arena_grow() { return "the game's own"; }

int main() {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  if (!kerf_lua_open(L, nullptr, 0)) return std::puts(kerf_last_error()), 1;
  const char *script =
      "local kerf = require 'kerf'\n"
      "local t = kerf.decode('1,2\\n3,4', 'csv')\n"
      "print(t:sum(), kerf.decode(kerf.encode(t:cast 'u8', 'png'), 'png'):sum(), (t * 0 / 0):isnan():all())";
  if (luaL_dostring(L, script)) return std::puts(lua_tostring(L, -1)), 1;
  lua_close(L);
  std::puts(arena_grow());
}
