#include "host.h"

#include <lualib.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool allows(account *a, int64_t own, size_t bytes) {
  if (a->countdown > 1) {
    a->countdown--;
  } else if (a->countdown == 1) {
    a->countdown = --a->failures > 0;
    a->failed = true;
    return false;
  }
  if (own > a->cap || bytes > (size_t)(a->cap - own)) return false;
  int64_t held = a->lua_bytes + a->kerf_bytes + (int64_t)bytes;
  if (held > a->peak) a->peak = held;
  return true;
}

static void *allocate_for_lua(void *user, void *memory, size_t old_bytes, size_t bytes) {
  account *a = user;
  if (!memory) old_bytes = 0;
  if (bytes > old_bytes && !allows(a, a->lua_bytes, bytes - old_bytes)) return NULL;
  a->lua_bytes += (int64_t)bytes - (int64_t)old_bytes;
  if (bytes) return realloc(memory, bytes);
  free(memory);
  return NULL;
}

static void *allocate_for_kerf(void *user, size_t bytes, size_t alignment) {
  account *a = user;
  void *memory = NULL;
  if (!allows(a, a->kerf_bytes, bytes) ||
      posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, bytes) != 0)
    return NULL;
  a->kerf_bytes += (int64_t)bytes;
  return memory;
}

static void release_for_kerf(void *user, void *memory, size_t bytes) {
  ((account *)user)->kerf_bytes -= (int64_t)bytes;
  free(memory);
}

static account *account_of(lua_State *L) {
  void *user;
  lua_getallocf(L, &user);
  return user;
}

/* host.failing(n, count, f, ...) is pcall(f, ...) with `count` failures from the n-th allocation on. It gives whether
   any happened, then what pcall gives. */
static int call_failing(lua_State *L) {
  account *a = account_of(L);
  a->failures = luaL_checkinteger(L, 2);
  a->failed = false;
  a->countdown = luaL_checkinteger(L, 1);
  int status = lua_pcall(L, lua_gettop(L) - 3, LUA_MULTRET, 0);
  a->countdown = 0;
  binding_reserve(L, 1);
  lua_pushboolean(L, a->failed);
  lua_replace(L, 1);
  lua_pushboolean(L, status == LUA_OK);
  lua_replace(L, 2);
  return lua_gettop(L);
}

/* host.fresh(n, source) opens a state, runs the source and closes the state, with no memory from the n-th allocation
   on. It gives whether that was reached, and the bytes that were never released. */
static int run_fresh(lua_State *L) {
  account a = {.cap = INT64_MAX, .countdown = luaL_checkinteger(L, 1), .failures = INT64_MAX};
  const char *source = luaL_checkstring(L, 2);
  lua_State *fresh = host_open(&a);
  if (fresh && luaL_dostring(fresh, source) && !a.failed) return luaL_error(L, "%s", lua_tostring(fresh, -1));
  if (fresh) lua_close(fresh);
  lua_pushboolean(L, a.failed);
  lua_pushinteger(L, a.lua_bytes + a.kerf_bytes);
  return 2;
}

/* host.memory() gives the bytes that kerf holds, those that Lua holds, and the peak of their sum since the last call.
 */
static int report_memory(lua_State *L) {
  account *a = account_of(L);
  lua_pushinteger(L, a->kerf_bytes);
  lua_pushinteger(L, a->lua_bytes);
  lua_pushinteger(L, a->peak);
  a->peak = a->kerf_bytes + a->lua_bytes;
  return 3;
}

/* host.trim() empties kerf's caches, so that what it still holds is in use. */
static int trim_caches(lua_State *L) {
  context_trim(binding_open_state(L, NULL)->context);
  return 0;
}

static void count_warning(void *user, const char *message, int continues) {
  (void)message;
  ((account *)user)->warnings += !continues;
}

/* Lua warns when a finalizer fails, or can't be called. */
static int report_warnings(lua_State *L) {
  lua_pushinteger(L, account_of(L)->warnings);
  return 1;
}

static int set_cap(lua_State *L) {
  account_of(L)->cap = luaL_checkinteger(L, 1);
  return 0;
}

/* host.in_child(f) forks and gives whether f returned in the child. The alarm ends a child that hangs. */
static int run_in_child(lua_State *L) {
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(lua_pcall(L, 0, 0, 0) != LUA_OK);
  }
  int status = -1;
  if (child > 0) waitpid(child, &status, 0);
  lua_pushboolean(L, status == 0);
  return 1;
}

static int prepare(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"failing", call_failing},     {"fresh", run_fresh}, {"memory", report_memory},
                                       {"trim", trim_caches},         {"cap", set_cap},     {"in_child", run_in_child},
                                       {"warnings", report_warnings}, {NULL, NULL}};
  lua_setwarnf(L, count_warning, account_of(L));
  luaL_openlibs(L);
  binding_open_state(L, &(kerf_allocator){allocate_for_kerf, release_for_kerf, account_of(L)});
  luaL_requiref(L, "kerf.core", luaopen_kerf_core, false);
  luaL_newlib(L, FUNCTIONS);
  lua_setglobal(L, "host");
  return 0;
}

lua_State *host_open(account *a) {
  lua_State *L = lua_newstate(allocate_for_lua, a);
  if (!L) return NULL;
  lua_pushcfunction(L, prepare);
  if (lua_pcall(L, 0, 0, 0) == LUA_OK) return L;
  lua_close(L);
  return NULL;
}
