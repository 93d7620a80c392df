/* kerf.exe: lua/bin/kerf, with UTF-8 throughout, pipes that change no bytes, and a console that shows colours. */
#include <fcntl.h>
#include <io.h>
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

#include "platform/embed.h"
#include "platform/windows/api.h"

#ifndef COMMAND_SCRIPT
#define COMMAND_SCRIPT "lua/bin/kerf"
#endif
EMBED(command_script, EMBEDDED_FILE(COMMAND_SCRIPT));

static UINT earlier_page;
static DWORD earlier_mode;

static void restore_console(void) {
  fflush(stdout);
  SetConsoleOutputCP(earlier_page);
  SetConsoleMode(GetStdHandle(STD_OUTPUT_HANDLE), earlier_mode);
}

static void prepare_streams(void) {
  for (int stream = 0; stream < 3; stream++) _setmode(stream, _O_BINARY);
  HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
  if (GetConsoleMode(output, &earlier_mode)) SetConsoleMode(output, earlier_mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  earlier_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  atexit(restore_console);
}

static int run_command(lua_State *L) {
  char **words = lua_touserdata(L, 1), own_path[4 * MAX_PATH] = "";
  GetModuleFileNameA(NULL, own_path, sizeof own_path);
  luaL_openlibs(L);
  lua_newtable(L);
  for (int i = 0; words[i]; i++) {
    lua_pushstring(L, i ? words[i] : own_path);
    lua_rawseti(L, -2, i);
  }
  lua_setglobal(L, "arg");
  const char *code = strchr(command_script, '\n'); /* past the #! */
  if (luaL_loadbuffer(L, code, strlen(code), "@kerf") != 0) lua_error(L);
  lua_call(L, 0, 0);
  return 0;
}

int main(int count, char **words) {
  (void)count;
  prepare_streams();
  lua_State *L = luaL_newstate();
  if (!L) return EXIT_FAILURE;
  lua_pushcfunction(L, run_command);
  lua_pushlightuserdata(L, words);
  if (lua_pcall(L, 1, 0, 0) == 0) return EXIT_SUCCESS;
  fprintf(stderr, "kerf: %s\n", lua_tostring(L, -1));
  return EXIT_FAILURE;
}
