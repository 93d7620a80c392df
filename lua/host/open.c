/* Opening kerf in a host's Lua state. */
#include "host.h"

/* On ELF, rules.mk makes every reference to Lua weak, so that a program without Lua can link the library. */
static int (*volatile const raise_error)(lua_State *L, const char *format, ...) = luaL_error;

kerf_status host_protect(lua_State *L, lua_CFunction function, void *job, const char *name) {
  if (!lua_checkstack(L, 2)) return api_fail(KERF_NO_MEMORY, name, "the Lua stack is full, or out of memory");
  lua_pushcfunction(L, function);
  lua_pushlightuserdata(L, job);
  if (lua_pcall(L, 1, 1, 0) == LUA_OK) return KERF_OK;
  const char *message = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "a script raised an error";
  bool lacks_memory = strstr(message, "not enough memory") || strstr(message, "out of memory"); /* Lua's, or kerf's */
  kerf_status status = api_fail(lacks_memory ? KERF_NO_MEMORY : KERF_INVALID, name, message);
  lua_pop(L, 1);
  return status;
}

typedef struct opening {
  const kerf_allocator *allocator;
  bool is_sandbox;
  kerf_context *context;
} opening;

/* Pushes the table of that name in the registry, making it if the package library has not. */
static void push_package_table(lua_State *L, const char *name) {
  lua_getfield(L, LUA_REGISTRYINDEX, name);
  if (lua_istable(L, -1)) return;
  lua_pop(L, 1);
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_setfield(L, LUA_REGISTRYINDEX, name);
}

static int open_audio(lua_State *L) {
  host_require(L, binding_open_state(L, NULL), "kerf.audio");
  return 1;
}

static void open_kerf(lua_State *L, opening *o) {
  binding_push_state(L);
  bool was_open = !lua_isnil(L, -1);
  state *s = binding_open_state(L, o->allocator);
  if (!was_open) s->is_sandbox = o->is_sandbox;
  if ((o->is_sandbox && !s->is_sandbox) ||
      (o->allocator && memcmp(o->allocator, &s->context->services.allocator, sizeof *o->allocator) != 0))
    luaL_error(L, "kerf is open in this state already, with other options");
  o->context = s->context;
  push_package_table(L, "_PRELOAD");
  lua_pushcfunction(L, luaopen_kerf_compat);
  lua_setfield(L, -2, "kerf.compat");
  lua_pushcfunction(L, open_audio);
  lua_setfield(L, -2, "kerf.audio");
  host_require(L, s, "kerf");
  push_package_table(L, "_LOADED");
  lua_pushvalue(L, -2);
  lua_setfield(L, -2, "kerf");
  lua_pop(L, 1);
}

int luaopen_kerf(lua_State *L) {
  open_kerf(L, &(opening){0});
  return 1;
}

int luaopen_kerf_compat(lua_State *L) {
  host_require(L, binding_open_state(L, NULL), "kerf.compat");
  return 1;
}

static int open_with_options(lua_State *L) {
  open_kerf(L, lua_touserdata(L, 1));
  return 1;
}

static const char *find_fault(int lua_version, const kerf_allocator *allocator, unsigned flags) {
  if (lua_version != LUA_VERSION_NUM) return "this library was built for " LUA_VERSION ", and the program was not";
  if (!raise_error) return "the program must link Lua with its auxiliary library, and export them";
  if (allocator && (!allocator->allocate || !allocator->release)) return "the allocator needs both its functions";
  return flags & ~(unsigned)KERF_SANDBOX ? "the flags are unknown" : NULL;
}

kerf_context *kerf_lua_open_for(int lua_version, lua_State *L, const kerf_allocator *allocator, unsigned flags) {
  opening o = {allocator, flags & KERF_SANDBOX};
  const char *fault = L ? find_fault(lua_version, allocator, flags) : "the state is NULL";
  kerf_status status =
      fault ? api_fail(KERF_INVALID, "kerf_lua_open", fault) : host_protect(L, open_with_options, &o, "kerf_lua_open");
  return status == KERF_OK ? o.context : NULL;
}
