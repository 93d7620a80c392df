/* libFuzzer's entry points. Each input goes to a Lua function, and an error that escapes from it is a finding. */
#include <stdlib.h>

#include "../safety/host.h"

int LLVMFuzzerInitialize(int *count, char ***argument);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static account memory = {.cap = 48 << 20};
static lua_State *fuzzed;

/* Some parsers are in Lua, so its steps from line to line count as coverage too. */
__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t lua_edges[1 << 14];

static void count_edge(lua_State *L, lua_Debug *at) {
  static unsigned previous;
  lua_getinfo(L, "S", at);
  if (!strstr(at->short_src, "lua/kerf/")) return;
  unsigned here = (unsigned)(at->currentline * 131 + at->linedefined * 7919 + at->srclen * 524287);
  lua_edges[(here ^ previous) % sizeof lua_edges]++;
  previous = here >> 1;
}

static void check(int status) {
  if (status == LUA_OK) return;
  fprintf(stderr, "%s\n", lua_tostring(fuzzed, -1));
  abort();
}

int LLVMFuzzerInitialize(int *count, char ***argument) {
  (void)count, (void)argument;
  fuzzed = host_open(&memory);
  check(luaL_loadfile(fuzzed, "tests/fuzz/start.lua"));
  check(lua_pcall(fuzzed, 0, 2, 0));
  if (lua_toboolean(fuzzed, 2)) lua_sethook(fuzzed, count_edge, LUA_MASKLINE, 0);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  lua_pushvalue(fuzzed, 1);
  lua_pushlstring(fuzzed, (const char *)bytes, length);
  check(lua_pcall(fuzzed, 1, 0, 0));
  return 0;
}
