/* The Lua half, inside the library. It has a `require` and globals of its own, so scripts can't reach its private
   modules, and it goes on working whatever the host takes away from them. */
#include "host.h"
#include "platform/embed.h"

/* The build writes this file. LUA_HALF has a MODULE(name, path) for each, and LINKED_CODECS a CODEC(name). */
#ifdef LUA_HALF_LIST
#include LUA_HALF_LIST
#else
#define LUA_HALF
#define LINKED_CODECS
#endif

/* A name and a source for each module, all terminated, and then an empty name. */
#define MODULE(name, path) EMBEDDED_TEXT(name) EMBEDDED_FILE(path)
EMBED(lua_half, LUA_HALF EMBEDDED_TEXT(""));

#define CODEC(name) int luaopen_kerf_##name(lua_State *L);
LINKED_CODECS
#undef CODEC
#define CODEC(name) {"kerf." #name, luaopen_kerf_##name},
static const luaL_Reg C_MODULES[] = {LINKED_CODECS{"kerf.core", luaopen_kerf_core}};

static const char REQUIRE_KEY[] = "kerf.require " KERF_VERSION;

/* The upvalues of the private `require`. */
enum { STATE = 1, LOADED, GLOBALS, HOSTS_REQUIRE };

static const char *find_source(const char *name) {
  for (const char *at = lua_half; *at;) {
    const char *source = at + strlen(at) + 1;
    if (strcmp(at, name) == 0) return source;
    at = source + strlen(source) + 1;
  }
  return NULL;
}

static lua_CFunction find_opener(const char *name) {
  for (size_t i = 0; i < sizeof C_MODULES / sizeof *C_MODULES; i++)
    if (strcmp(C_MODULES[i].name, name) == 0) return C_MODULES[i].func;
  return NULL;
}

/* Codecs that link libraries of their own may be outside. They read and write only the streams given to them. */
static bool is_codec(const char *name) {
  static const char *const CODECS[] = {"kerf.png", "kerf.jpeg", "kerf.zip", "kerf.wav", "kerf.csv", "cjson"};
  for (size_t i = 0; i < sizeof CODECS / sizeof *CODECS; i++)
    if (strcmp(CODECS[i], name) == 0) return true;
  return false;
}

static void push_loader(lua_State *L, const char *name) {
  const char *source = find_source(name);
  if (source) {
    const char *title = lua_pushfstring(L, "@%s.lua", luaL_gsub(L, name, ".", "/"));
    if (luaL_loadbuffer(L, source, strlen(source), title) != LUA_OK) lua_error(L);
    lua_pushvalue(L, lua_upvalueindex(GLOBALS));
    set_chunk_globals(L);
  } else if (find_opener(name)) {
    lua_pushcfunction(L, find_opener(name));
  } else {
    lua_pushvalue(L, lua_upvalueindex(HOSTS_REQUIRE));
    if (!lua_isfunction(L, -1) || (binding_state(L)->is_sandbox && !is_codec(name)))
      luaL_error(L, "there was no 'require' to load %s with when the host opened kerf", name);
  }
}

static int require_module(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  lua_getfield(L, lua_upvalueindex(LOADED), name);
  if (!lua_isnil(L, -1)) return 1;
  push_loader(L, name);
  lua_pushvalue(L, 1);
  lua_call(L, 1, 1);
  lua_pushvalue(L, -1);
  lua_setfield(L, lua_upvalueindex(LOADED), name);
  return 1;
}

static void copy_global(lua_State *L, const char *name) {
  push_globals(L);
  lua_pushstring(L, name);
  lua_rawget(L, -2);
  lua_remove(L, -2);
}

static void push_own_globals(lua_State *L, const state *s) {
  enum { NEEDED = 4 };
  static const char *const NAMES[] = {"pcall",        "string",       "table",    "math",   "assert",  "error",
                                      "getmetatable", "setmetatable", "ipairs",   "pairs",  "next",    "select",
                                      "rawget",       "rawset",       "rawequal", "rawlen", "type",    "unpack",
                                      "tonumber",     "tostring",     "xpcall",   "utf8",   "_VERSION"};
  lua_newtable(L);
  for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
    copy_global(L, NAMES[i]);
    if (i < NEEDED && lua_isnil(L, -1))
      luaL_error(L, "there is no global '%s'; open Lua's base, string, table and math libraries first", NAMES[i]);
    lua_setfield(L, -2, NAMES[i]);
  }
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "_G");
  if (s->is_sandbox) return;
  lua_newtable(L);
  push_globals(L);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
}

static void push_require(lua_State *L, const state *s) {
  lua_getfield(L, LUA_REGISTRYINDEX, REQUIRE_KEY);
  if (!lua_isnil(L, -1)) return;
  lua_pop(L, 1);
  push_own_globals(L, s);
  binding_push_state(L);
  lua_newtable(L);
  lua_pushvalue(L, -3);
  copy_global(L, "require");
  lua_pushcclosure(L, require_module, HOSTS_REQUIRE);
  lua_pushvalue(L, -1);
  lua_setfield(L, -3, "require");
  lua_remove(L, -2);
  lua_pushvalue(L, -1);
  lua_setfield(L, LUA_REGISTRYINDEX, REQUIRE_KEY);
}

void host_require(lua_State *L, const state *s, const char *name) {
  push_require(L, s);
  lua_pushstring(L, name);
  lua_call(L, 1, 1);
}
