#include "script.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

enum { LUA_BUDGET = 16 << 20, KERF_BUDGET = 64 << 20, CALL_ELEMENTS = 20000000, FRAME_INSTRUCTIONS = 100000 };

/* What the host keeps at the bottom of the Lua stack. */
enum { KERF = 1, WORLD, RUNNING, LAST_GOOD };

static void *allocate_for_lua(void *user, void *memory, size_t old_bytes, size_t bytes) {
  script *s = user;
  size_t others = s->lua_bytes - (memory ? old_bytes : 0);
  void *moved = bytes && bytes <= LUA_BUDGET - others ? realloc(memory, bytes) : NULL;
  if (!bytes) free(memory);
  if (moved || !bytes) s->lua_bytes = others + bytes;
  s->allocations += bytes > 0;
  return moved;
}

static void *allocate_for_kerf(void *user, size_t bytes, size_t alignment) {
  ((script *)user)->allocations++;
  return aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
}

static void release_for_kerf(void *user, void *memory, size_t bytes) {
  (void)user, (void)bytes;
  free(memory);
}

static bool complain(const char *doing, const char *message) {
  printf("%s: %s\n", doing, message ? message : "an error that is not text");
  return false;
}

/* Sets a field of the table on top of the stack. The script's views hold the memory, so the host need not. */
static bool lend(lua_State *L, const char *name, void *rows, const int64_t shape[2], unsigned flags,
                 const kerf_field *field, int fields) {
  kerf_tensor *bytes = kerf_borrow(kerf_lua_context(L), rows, KERF_U8, 2, shape, NULL, "cpu", flags);
  kerf_status status = fields ? kerf_lua_push_structs(L, bytes, field, fields) : kerf_lua_push(L, bytes);
  kerf_release(bytes);
  if (status == KERF_OK) lua_setfield(L, -2, name);
  return status == KERF_OK;
}

static bool push_world(lua_State *L, world *w) {
  static const kerf_field PARTICLE[] = {KERF_FIELD(particle, position, "f32[3]"),
                                        KERF_FIELD(particle, velocity, "f32[3]"),
                                        KERF_FIELD(particle, colour, "u8[4]")};
  static const kerf_field CELL = KERF_FIELD(agent, cell, "i32[2]"), VIEW = KERF_FIELD(agent, view, "u8[9, 9]");
  const int64_t agents[] = {AGENTS, sizeof(agent)};
  lua_newtable(L);
  return lend(L, "particles", w->particle, (int64_t[]){PARTICLES, sizeof(particle)}, 0, PARTICLE, 3) &&
         lend(L, "agents", w->agent, agents, KERF_READ_ONLY, &CELL, 1) &&
         lend(L, "senses", w->agent, agents, 0, &VIEW, 1) &&
         lend(L, "tiles", w->tile, (int64_t[]){ROWS, COLUMNS}, KERF_READ_ONLY, NULL, 0);
}

bool script_open(script *s, world *w) {
  lua_State *L = s->L = lua_newstate(allocate_for_lua, s);
  if (!L) return complain("can't start", "out of memory");
  luaL_openlibs(L); /* for the host and kerf; scripts get globals of their own */
  kerf_context *context = kerf_lua_open(L, &(kerf_allocator){allocate_for_kerf, release_for_kerf, s}, KERF_SANDBOX);
  if (kerf_set_budget(context, KERF_BUDGET) != KERF_OK || kerf_set_work_limit(context, CALL_ELEMENTS) != KERF_OK ||
      !push_world(L, w))
    return complain("can't start", kerf_last_error());
  lua_settop(L, LAST_GOOD);
  return true;
}

static void on_too_many_instructions(lua_State *L, lua_Debug *where) {
  (void)where;
  lua_sethook(L, on_too_many_instructions, LUA_MASKCOUNT, 1); /* in case something catches the error */
  luaL_error(L, "the script ran for too long");
}

static bool call(lua_State *L, int arguments, int results) {
  lua_sethook(L, on_too_many_instructions, LUA_MASKCOUNT, FRAME_INSTRUCTIONS);
  int status = lua_pcall(L, arguments, results, 0);
  lua_sethook(L, NULL, 0, 0);
  return status == LUA_OK;
}

/* (path, kerf, world) -> the script's function for one frame */
static int run_chunk(lua_State *L) {
  static const char *const GLOBALS[] = {"assert", "error", "ipairs", "pairs", "math", "tostring", "type"};
  if (luaL_loadfilex(L, lua_touserdata(L, 1), "t") != LUA_OK) return lua_error(L);
  lua_newtable(L);
  for (size_t i = 0; i < sizeof GLOBALS / sizeof *GLOBALS; i++) {
    lua_getglobal(L, GLOBALS[i]);
    lua_setfield(L, -2, GLOBALS[i]);
  }
  lua_setupvalue(L, -2, 1);
  lua_replace(L, 1);
  lua_call(L, 2, 1);
  return lua_isfunction(L, -1) ? 1 : luaL_error(L, "the script must return a function");
}

static const char *last_message(lua_State *L) { return lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : NULL; }

bool script_load(script *s, const char *path) {
  lua_State *L = s->L;
  lua_pushcfunction(L, run_chunk);
  lua_pushlightuserdata(L, (void *)path);
  lua_pushvalue(L, KERF);
  lua_pushvalue(L, WORLD);
  bool loaded = call(L, 3, 1) || complain("refused", last_message(L));
  if (loaded) lua_replace(L, RUNNING);
  lua_settop(L, LAST_GOOD);
  return loaded;
}

bool script_step(script *s, double seconds) {
  lua_State *L = s->L;
  if (lua_isnil(L, RUNNING)) return false;
  lua_pushvalue(L, RUNNING);
  lua_pushnumber(L, seconds);
  bool stepped = call(L, 1, 0) || complain("stopped", last_message(L));
  lua_settop(L, LAST_GOOD);
  if (!stepped && lua_rawequal(L, RUNNING, LAST_GOOD)) {
    lua_pushnil(L);
    lua_replace(L, LAST_GOOD);
  }
  lua_copy(L, stepped ? RUNNING : LAST_GOOD, stepped ? LAST_GOOD : RUNNING);
  return stepped;
}

/* The sandbox has no files, and its script may have tampered with it, so the host saves through a state of its own. */
bool script_save_frame(world *w, const char *path) {
  lua_State *L = luaL_newstate();
  if (!L) return complain("can't save", "out of memory");
  luaL_openlibs(L);
  kerf_tensor *frame = kerf_borrow(kerf_lua_open(L, NULL, 0), w->frame, KERF_U8, 3,
                                   (int64_t[]){FRAME_HEIGHT, FRAME_WIDTH, 3}, NULL, "cpu", KERF_READ_ONLY);
  if (frame) {
    lua_getfield(L, KERF, "save");
    lua_pushstring(L, path);
  }
  bool saved = (kerf_lua_push(L, frame) == KERF_OK || complain("can't save", kerf_last_error())) &&
               (lua_pcall(L, 2, 0, 0) == LUA_OK || complain("can't save", last_message(L)));
  kerf_release(frame);
  lua_close(L);
  return saved;
}

void script_close(script *s) {
  if (s->L) lua_close(s->L);
}
