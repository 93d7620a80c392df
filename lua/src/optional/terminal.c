/* What the kerf command needs and Lua's library lacks: terminals, folders, and a Ctrl-C that can be survived. */
#include "platform/terminal.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "../canceller.h"
#include "../versions.h"
#include "platform/compiler.h"

#define INTERRUPTED "interrupted"
#define FOLDER_METATABLE "kerf.terminal.folder"

/* How long code that has been interrupted may spend on cleaning up. */
enum { GRACE_INSTRUCTIONS = 1000 };

/* Signals belong to the process, so these do too. */
static lua_State *_Atomic running;
static atomic_bool interrupted;
static bool warned;
static const canceller *_Atomic ops;

/* size(standard stream): a terminal's columns and rows, or nothing for a pipe or a file. */
static int terminal_size(lua_State *L) {
  static const char *const streams[] = {"stdin", "stdout", "stderr", NULL};
  int columns, rows;
  if (!os_terminal_size(luaL_checkoption(L, 1, NULL, streams), &columns, &rows)) return 0;
  lua_pushinteger(L, columns ? columns : 80);
  lua_pushinteger(L, rows ? rows : 24);
  return 2;
}

/* peek(milliseconds): the next byte of an unbuffered standard input, if one comes in that time. It stays unread. */
static int terminal_peek(lua_State *L) {
  if (!os_await_input((int)luaL_checkinteger(L, 1))) return 0;
  int byte = ungetc(getchar(), stdin);
  if (byte == EOF) return 0;
  lua_pushlstring(L, &(char){(char)byte}, 1);
  return 1;
}

/* kind(path): "folder", "file" for anything else (a dangling link too), or nothing. */
static int terminal_kind(lua_State *L) {
  os_kind kind = os_path_kind(luaL_checkstring(L, 1));
  if (kind == OS_NOTHING) return 0;
  lua_pushstring(L, kind == OS_FOLDER ? "folder" : "file");
  return 1;
}

/* True, or nil and a message about the path at `index`. */
static int push_outcome(lua_State *L, int error, int index) {
  if (!error) return lua_pushboolean(L, true), 1;
  lua_pushnil(L);
  lua_pushfstring(L, "%s: %s", lua_tostring(L, index), strerror(error));
  return 2;
}

static int terminal_make_folder(lua_State *L) { return push_outcome(L, os_make_folder(luaL_checkstring(L, 1)), 1); }

/* On Windows, Lua's own can't remove a folder, nor rename over a file. */
static int terminal_remove(lua_State *L) { return push_outcome(L, os_remove(luaL_checkstring(L, 1)), 1); }
static int terminal_rename(lua_State *L) {
  return push_outcome(L, os_rename(luaL_checkstring(L, 1), luaL_checkstring(L, 2)), 2);
}

static int close_folder(lua_State *L) {
  os_folder **folder = luaL_checkudata(L, 1, FOLDER_METATABLE);
  if (*folder) os_close_folder(*folder);
  *folder = NULL;
  return 0;
}

/* list(path): the names in a folder; none if it can't be read. */
static int terminal_list(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  os_folder **folder = lua_newuserdata(L, sizeof(os_folder *));
  *folder = NULL;
  luaL_setmetatable(L, FOLDER_METATABLE);
  lua_newtable(L);
  *folder = os_open_folder(path);
  if (!*folder) return 1;
  int count = 0;
  for (const char *name; (name = os_next_name(*folder));) {
    lua_pushstring(L, name);
    lua_rawseti(L, -2, ++count);
  }
  os_close_folder(*folder);
  *folder = NULL;
  return 1;
}

/* The hook stays set, so a loop around pcall can't swallow the error. */
static void raise_interrupt(lua_State *L, lua_Debug *event) {
  (void)event;
  lua_sethook(L, interrupted ? raise_interrupt : NULL, LUA_MASKCOUNT, warned ? 1 : GRACE_INSTRUCTIONS);
  if (!interrupted) return;
  warned = true;
  lua_pushliteral(L, INTERRUPTED);
  lua_error(L);
}

static void stop_running_code(void) {
  lua_State *L = running;
  if (interrupted && L) lua_sethook(L, raise_interrupt, LUA_MASKCOUNT, 1); /* Lua makes this safe in a handler */
}

/* False if no op was running. */
static bool cancel_op(void) {
  const canceller *c = ops;
  return c && c->cancel(c->context);
}

/* An op may start after Ctrl-C, before the hook has stopped the code for good. So a timer cancels those too. */
static void cancel_again(void) {
  if (interrupted && running) cancel_op();
}

static void on_interrupt(void) {
  interrupted = true;
  stop_running_code();
  if (running) cancel_op(), os_repeat(cancel_again);
}

static int forget_canceller(lua_State *L) {
  (void)L;
  ops = NULL;
  return 0;
}

/* cancel_ops(canceller): from now on, Ctrl-C ends an op that is running. Otherwise it does what it did before. */
static int terminal_cancel_ops(lua_State *L) {
  ops = luaL_checkudata(L, 1, CANCELLER_METATABLE);
  /* Finalizers run in the reverse order of their making, so this one runs while the context is still open. */
  lua_getmetatable(L, 1);
  lua_pushcfunction(L, forget_canceller);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, 1);
  lua_settop(L, 1);
  luaL_ref(L, LUA_REGISTRYINDEX);
  /* An op's error stops a script as the interpreter's own would, and `pcall` can catch it too. */
  os_filter_interrupts(cancel_op);
  return 0;
}

/* catch_interrupts(true): outside `call`, Ctrl-C only makes a blocked read fail. With false, it ends the process. */
static int terminal_catch_interrupts(lua_State *L) {
  os_catch_interrupts(lua_toboolean(L, 1) ? on_interrupt : NULL);
  return 0;
}

/* call([coroutine,] f, ...): as pcall, but Ctrl-C makes it return false, "interrupted". Hooks belong to one coroutine,
   so a function that resumes one must name it. */
static int terminal_call(lua_State *L) {
  lua_State *outer = running, *thread = lua_tothread(L, 1);
  int function = thread ? 2 : 1;
  luaL_checktype(L, function, LUA_TFUNCTION);
  if (!outer) interrupted = warned = false;
  running = thread ? thread : L;
  stop_running_code();
  int status = lua_pcall(L, lua_gettop(L) - function, LUA_MULTRET, 0);
  running = outer;
  stop_running_code();
  if (interrupted && !outer) {
    os_repeat(NULL);
    interrupted = false;
    status = LUA_ERRRUN;
    lua_settop(L, function - 1);
    lua_pushliteral(L, INTERRUPTED);
  }
  luaL_checkstack(L, 1, "out of memory, or too many results");
  lua_pushboolean(L, status == 0);
  lua_insert(L, function);
  return lua_gettop(L) - function + 1;
}

EXPORTED int luaopen_kerf_terminal(lua_State *L);
int luaopen_kerf_terminal(lua_State *L) {
  static const luaL_Reg functions[] = {{"size", terminal_size},
                                       {"peek", terminal_peek},
                                       {"kind", terminal_kind},
                                       {"make_folder", terminal_make_folder},
                                       {"remove", terminal_remove},
                                       {"rename", terminal_rename},
                                       {"list", terminal_list},
                                       {"catch_interrupts", terminal_catch_interrupts},
                                       {"cancel_ops", terminal_cancel_ops},
                                       {"call", terminal_call},
                                       {NULL, NULL}};
  luaL_newmetatable(L, FOLDER_METATABLE);
  lua_pushcfunction(L, close_folder);
  lua_setfield(L, -2, "__gc");
  luaL_newlib(L, functions);
  lua_pushliteral(L, INTERRUPTED);
  lua_setfield(L, -2, "INTERRUPTED");
  return 1;
}
