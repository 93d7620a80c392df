/* Lua states for the tests. These calls also suit Lua 5.3 and LuaJIT. */
#ifndef KERF_TESTS_SCRIPTS_H
#define KERF_TESTS_SCRIPTS_H

#include <lauxlib.h>
#include <lualib.h>

#include "engine.h"
#include "kerf_lua.h"

/* Leaves the results on the stack. Gives "", or the error, which stays there too. */
static inline const char *run(lua_State *L, const char *script) {
  return luaL_dostring(L, script) ? lua_tostring(L, -1) : "";
}
#define assert_runs(L, script) assert_string_equal(run(L, script), "")

/* Nothing can be found on disk. The script has `kerf`, and refused(text, function, ...). */
static inline lua_State *open_state(heap *h, unsigned flags) {
  lua_State *L = lua_newstate(heap_reallocate, h);
  luaL_openlibs(L);
  run(L,
      "package.path, package.cpath = '', ''\n"
      "function refused(text, ...)\n"
      "  local ok, message = pcall(...)\n"
      "  assert(not ok and message:find(text, 1, true), ok and 'accepted, want: ' .. text or message)\n"
      "end");
  kerf_allocator allocator = heap_allocator(h);
  if (kerf_lua_open(L, &allocator, flags)) lua_setglobal(L, "kerf");
  return L;
}

static inline kerf_status set_tensor(lua_State *L, const char *name, const kerf_tensor *t) {
  kerf_status status = kerf_lua_push(L, t);
  if (status == KERF_OK) lua_setglobal(L, name);
  return status;
}

#endif
