/* kerf.edit for Windows, whose console edits lines and keeps their history by itself. This adds completion. */
#include <stdio.h>

#include "../src/versions.h"
#include "platform/compiler.h"
#include "platform/windows/api.h"

enum { PROMPT = 2, COMPLETE }; /* the arguments of `read` */
enum { LONGEST_LINE = 8192, CONTROL_D = 4, CONTROL_Z = 26 };

static void write_wide(const wchar_t *text, size_t length) {
  WriteConsoleW(GetStdHandle(STD_OUTPUT_HANDLE), text, (DWORD)length, &(DWORD){0}, NULL);
}

static void write_text(const char *text) {
  wchar_t *wide = widen(text);
  if (wide) write_wide(wide, wcslen(wide));
  free(wide);
}

static void push_utf8(lua_State *L, const wchar_t *text, DWORD length) {
  char *bytes = lua_newuserdata(L, 3 * length + 1);
  lua_pushlstring(L, bytes, WideCharToMultiByte(CP_UTF8, 0, text, (int)length, bytes, (int)(3 * length), NULL, NULL));
  lua_remove(L, -2);
}

/* Extends the text before the cursor, draws the line again, and gives its length. */
static DWORD complete(lua_State *L, wchar_t *line, DWORD length, COORD start) {
  lua_pushvalue(L, COMPLETE);
  push_utf8(L, line, length);
  lua_call(L, 1, 2);
  size_t bytes;
  const char *addition = luaL_checklstring(L, -2, &bytes), *choices = lua_tostring(L, -1);
  HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
  if (choices) {
    write_text(lua_pushfstring(L, "\n%s\n%s", choices, lua_tostring(L, PROMPT)));
  } else {
    length += MultiByteToWideChar(CP_UTF8, 0, addition, (int)bytes, line + length, (int)(LONGEST_LINE - length));
    FillConsoleOutputCharacterW(output, L' ', LONGEST_LINE / 8, start, &(DWORD){0});
    SetConsoleCursorPosition(output, start);
  }
  write_wide(line, length);
  lua_settop(L, COMPLETE + 1);
  return length;
}

/* Where the typed text starts. The screen may have scrolled since the prompt, so it is counted back from the cursor. */
static COORD start_of_line(DWORD length) {
  CONSOLE_SCREEN_BUFFER_INFO screen = {.dwSize = {80}};
  GetConsoleScreenBufferInfo(GetStdHandle(STD_OUTPUT_HANDLE), &screen);
  int cell = screen.dwCursorPosition.Y * screen.dwSize.X + screen.dwCursorPosition.X - (int)length;
  return cell < 0 ? (COORD){0, 0} : (COORD){(SHORT)(cell % screen.dwSize.X), (SHORT)(cell / screen.dwSize.X)};
}

/* read(prompt, complete): a line with its newline, false after Ctrl-C, or nil after Ctrl-D or Ctrl-Z. */
static int editor_read(lua_State *L) {
  luaL_checktype(L, COMPLETE, LUA_TFUNCTION);
  lua_settop(L, COMPLETE);
  wchar_t *line = lua_newuserdata(L, (LONGEST_LINE + 2) * sizeof *line);
  write_text(luaL_checkstring(L, PROMPT));
  CONSOLE_READCONSOLE_CONTROL control = {sizeof control, .dwCtrlWakeupMask = 1 << L'\t' | 1 << CONTROL_D};
  for (DWORD length = 0;;) {
    SetLastError(0);
    bool is_read = ReadConsoleW(GetStdHandle(STD_INPUT_HANDLE), line, LONGEST_LINE + 2, &length, &control);
    if (GetLastError() == ERROR_OPERATION_ABORTED || (is_read && !length)) return lua_pushboolean(L, false), 1;
    if (!is_read || line[0] == CONTROL_D || line[0] == CONTROL_Z) return 0;
    DWORD end = 0;
    while (end < length && end < LONGEST_LINE && !wcschr(L"\r\n\t\4", line[end])) end++;
    if (end == LONGEST_LINE) return luaL_error(L, "the line has more than %d characters", LONGEST_LINE);
    if (end < length && (line[end] == L'\r' || line[end] == L'\n')) {
      line[end] = L'\n';
      return push_utf8(L, line, end + 1), 1;
    }
    control.nInitialChars = end < length && line[end] == L'\t' ? complete(L, line, end, start_of_line(end)) : end;
  }
}

static int do_nothing(lua_State *L) { return (void)L, 0; }

static int edit_open(lua_State *L) {
  static const luaL_Reg methods[] = {{"read", editor_read}, {"remember", do_nothing}, {NULL, NULL}};
  luaL_newlib(L, methods);
  return 1;
}

EXPORTED int luaopen_kerf_edit(lua_State *L);
int luaopen_kerf_edit(lua_State *L) {
  static const luaL_Reg functions[] = {{"open", edit_open}, {NULL, NULL}};
  luaL_newlib(L, functions);
  lua_pushboolean(L, true);
  lua_setfield(L, -2, "ignores_pastes");
  return 1;
}
