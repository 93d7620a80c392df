/* What the kerf command needs of POSIX and Lua's library lacks: terminals, folders, and a Ctrl-C that can be survived.
 */
#include <dirent.h>
#include <lauxlib.h>
#include <lua.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "../canceller.h"

#define INTERRUPTED "interrupted"
#define FOLDER_METATABLE "kerf.terminal.folder"

/* How long code that has been interrupted may spend on cleaning up. */
enum { GRACE_INSTRUCTIONS = 1000 };

/* Signals belong to the process, so these do too. */
static lua_State *volatile running;
static volatile sig_atomic_t interrupted;
static bool warned;
static const canceller *volatile ops;
static struct sigaction interpreters_action;

/* size(standard stream): a terminal's columns and rows, or nothing for a pipe or a file. */
static int terminal_size(lua_State *L) {
  static const char *const streams[] = {"stdin", "stdout", "stderr", NULL};
  int descriptor = luaL_checkoption(L, 1, NULL, streams);
  struct winsize size;
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return 0;
  lua_pushinteger(L, size.ws_col ? size.ws_col : 80);
  lua_pushinteger(L, size.ws_row ? size.ws_row : 24);
  return 2;
}

/* peek(milliseconds): the next byte of an unbuffered standard input, if one comes in that time. It stays unread. */
static int terminal_peek(lua_State *L) {
  struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
  if (poll(&input, 1, (int)luaL_checkinteger(L, 1)) != 1) return 0;
  int byte = ungetc(getchar(), stdin);
  if (byte == EOF) return 0;
  lua_pushlstring(L, &(char){(char)byte}, 1);
  return 1;
}

/* kind(path): "folder", "file" for anything else (a dangling link too), or nothing. */
static int terminal_kind(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  struct stat status;
  if (stat(path, &status) != 0 && lstat(path, &status) != 0) return 0;
  lua_pushstring(L, S_ISDIR(status.st_mode) ? "folder" : "file");
  return 1;
}

static int terminal_make_folder(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  return luaL_fileresult(L, mkdir(path, 0777) == 0, path);
}

static int close_folder(lua_State *L) {
  DIR **folder = luaL_checkudata(L, 1, FOLDER_METATABLE);
  if (*folder) closedir(*folder);
  *folder = NULL;
  return 0;
}

/* list(path): the names in a folder; none if it can't be read. */
static int terminal_list(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  DIR **folder = lua_newuserdata(L, sizeof(DIR *));
  *folder = NULL;
  luaL_setmetatable(L, FOLDER_METATABLE);
  lua_newtable(L);
  *folder = opendir(path);
  if (!*folder) return 1;
  int count = 0;
  for (const struct dirent *entry; (entry = readdir(*folder));) {
    lua_pushstring(L, entry->d_name);
    lua_rawseti(L, -2, ++count);
  }
  closedir(*folder);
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
  /* NOLINTNEXTLINE(bugprone-signal-handler, cert-sig30-c): Lua makes this one call safe in a handler. */
  if (interrupted && running) lua_sethook(running, raise_interrupt, LUA_MASKCOUNT, 1);
}

/* False if no op was running. */
static bool cancel_op(void) {
  const canceller *c = ops;
  return c && c->cancel(c->context);
}

/* An op may start after Ctrl-C, before the hook has stopped the code for good. So a timer cancels those too. */
static void repeat_cancelling(bool repeats) {
  struct timeval period = {.tv_usec = repeats ? 100000 : 0};
  setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

static void on_timer(int number) {
  (void)number;
  if (interrupted && running) cancel_op();
}

static void on_interrupt(int number) {
  (void)number;
  interrupted = 1;
  stop_running_code();
  if (running) cancel_op(), repeat_cancelling(true);
}

/* An op's error stops a script as the interpreter's own would, and `pcall` can catch it too. */
static void on_scripts_interrupt(int number) {
  if (cancel_op()) return;
  sigaction(number, &interpreters_action, NULL);
  (void)raise(number);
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
  struct sigaction action = {.sa_handler = on_scripts_interrupt};
  sigemptyset(&action.sa_mask);
  return luaL_fileresult(L, sigaction(SIGINT, &action, &interpreters_action) == 0, NULL);
}

/* catch_interrupts(true): outside `call`, Ctrl-C only makes a blocked read fail. With false, it ends the process. */
static int terminal_catch_interrupts(lua_State *L) {
  struct sigaction action = {.sa_handler = lua_toboolean(L, 1) ? on_interrupt : SIG_DFL};
  struct sigaction timer = {.sa_handler = lua_toboolean(L, 1) ? on_timer : SIG_DFL, .sa_flags = SA_RESTART};
  sigemptyset(&action.sa_mask), sigemptyset(&timer.sa_mask);
  return luaL_fileresult(L, sigaction(SIGALRM, &timer, NULL) == 0 && sigaction(SIGINT, &action, NULL) == 0, NULL);
}

/* call([coroutine,] f, ...): as pcall, but Ctrl-C makes it return false, "interrupted". Hooks belong to one coroutine,
   so a function that resumes one must name it. */
static int terminal_call(lua_State *L) {
  lua_State *outer = running, *thread = lua_tothread(L, 1);
  int function = thread ? 2 : 1;
  luaL_checktype(L, function, LUA_TFUNCTION);
  if (!outer) interrupted = 0, warned = false;
  running = thread ? thread : L;
  stop_running_code();
  int status = lua_pcall(L, lua_gettop(L) - function, LUA_MULTRET, 0);
  running = outer;
  stop_running_code();
  if (interrupted && !outer) {
    repeat_cancelling(false);
    interrupted = 0, status = LUA_ERRRUN;
    lua_settop(L, function - 1);
    lua_pushliteral(L, INTERRUPTED);
  }
  luaL_checkstack(L, 1, "out of memory, or too many results");
  lua_pushboolean(L, status == 0);
  lua_insert(L, function);
  return lua_gettop(L) - function + 1;
}

__attribute__((visibility("default"))) int luaopen_kerf_terminal(lua_State *L);
int luaopen_kerf_terminal(lua_State *L) {
  static const luaL_Reg functions[] = {{"size", terminal_size},
                                       {"peek", terminal_peek},
                                       {"kind", terminal_kind},
                                       {"make_folder", terminal_make_folder},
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
