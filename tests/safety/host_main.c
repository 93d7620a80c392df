/* usage: host SCRIPT [ARGUMENT...]. Fails if the script does, or if any memory outlives the state. */
#include "host.h"

/* Modules stay loaded, so that a report of leaks can name them. */
__attribute__((visibility("default"))) int dlclose(void *library);
int dlclose(void *library) {
  (void)library;
  return 0;
}

static int add_traceback(lua_State *L) {
  luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
  return 1;
}

int main(int count, char **argument) {
  account a = {.cap = INT64_C(4) << 30};
  lua_State *L = count > 1 ? host_open(&a) : NULL;
  if (!L) return 2;
  lua_pushcfunction(L, add_traceback);
  int status = luaL_loadfile(L, argument[1]);
  for (int i = 2; i < count && status == LUA_OK; i++) lua_pushstring(L, argument[i]);
  if (status == LUA_OK) status = lua_pcall(L, count - 2, 0, 1);
  if (status != LUA_OK) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  if (a.kerf_bytes) fprintf(stderr, "%lld bytes were never released\n", (long long)a.kerf_bytes);
  return status != LUA_OK || a.kerf_bytes;
}
