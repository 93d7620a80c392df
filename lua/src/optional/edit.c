/* Line editing and history for the REPL, by libedit. */
#include <errno.h>
#include <histedit.h>
#include <stdbool.h>
#include <stdio.h>

#include "../versions.h"
#include "platform/compiler.h"
#include "platform/terminal.h"

#define EDITOR_METATABLE "kerf.editor"

enum { HISTORY_LINES = 1000 };
enum { SELF = 1, PROMPT, COMPLETE }; /* the arguments of `read` */

typedef struct editor {
  const void *always_null; /* as in versions.h */
  EditLine *line;
  History *history;
  lua_State *reader; /* set during `read` */
} editor;

static editor *editor_of(EditLine *line) {
  void *self = NULL;
  el_get(line, EL_CLIENTDATA, &self);
  return self;
}

static editor *check_editor(lua_State *L) {
  editor *self = luaL_checkudata(L, SELF, EDITOR_METATABLE);
  luaL_argcheck(L, self->line && self->history && !self->reader, SELF, "the editor is closed or busy");
  return self;
}

static const char *give_prompt(EditLine *line) {
  lua_State *L = editor_of(line)->reader;
  return L ? lua_tostring(L, PROMPT) : "";
}

/* Takes the editor and the Lua function, and returns how the line must be drawn again. */
static int run_completion(lua_State *L) {
  EditLine *line = lua_touserdata(L, 1);
  const LineInfo *typed = el_line(line);
  lua_pushlstring(L, typed->buffer, (size_t)(typed->cursor - typed->buffer));
  lua_call(L, 1, 2);
  const char *addition = luaL_checkstring(L, -2), *choices = lua_tostring(L, -1);
  if (choices) printf("\n%s\n", choices);
  int redraw = choices ? CC_REDISPLAY : el_insertstr(line, addition) == 0 ? CC_REFRESH : CC_ERROR;
  lua_pushinteger(L, redraw);
  return 1;
}

/* Protected, so that no error unwinds through libedit. */
static unsigned char on_tab(EditLine *line, int key) {
  (void)key;
  lua_State *L = editor_of(line)->reader;
  lua_pushvalue(L, COMPLETE + 1);
  lua_pushlightuserdata(L, line);
  lua_pushvalue(L, COMPLETE);
  lua_Integer redraw = lua_pcall(L, 2, 1, 0) == 0 ? lua_tointeger(L, -1) : CC_ERROR;
  lua_pop(L, 1);
  return (unsigned char)redraw;
}

/* Inserts all up to the terminal's mark for the end of a paste, so that no line end or tab in it acts as a key. */
static unsigned char on_paste(EditLine *line, int key) {
  (void)key;
  static const wchar_t END[] = L"\033[201~";
  wchar_t pasted = 0, line_end = 0;
  for (size_t matched = 0; END[matched] && el_wgetc(line, &pasted) == 1;) {
    matched = pasted == END[matched] ? matched + 1 : pasted == END[0];
    bool ends_line = pasted == L'\r' || pasted == L'\n', is_second_half = ends_line && line_end && line_end != pasted;
    line_end = ends_line && !is_second_half ? pasted : 0;
    if (matched || is_second_half || (pasted < L' ' && !ends_line && pasted != L'\t')) continue;
    el_winsertstr(line, (const wchar_t[]){ends_line ? L'\n' : pasted, 0});
  }
  return CC_REFRESH;
}

/* read(prompt, complete): a line with its newline, false after Ctrl-C, or nil at the end of the input.
   complete(text before the cursor) returns the text to insert, and perhaps a list of choices to print instead. */
static int editor_read(lua_State *L) {
  editor *self = check_editor(L);
  luaL_checkstring(L, PROMPT);
  luaL_checktype(L, COMPLETE, LUA_TFUNCTION);
  lua_settop(L, COMPLETE);
  lua_pushcfunction(L, run_completion);
  int count = 0;
  self->reader = L;
  el_resize(self->line);
  const char *line = el_gets(self->line, &count);
  self->reader = NULL;
  if (!line && count < 0 && errno == EINTR)
    lua_pushboolean(L, 0);
  else
    lua_pushstring(L, line);
  return 1;
}

static History *new_history(void) {
  History *lines = history_init();
  HistEvent event;
  if (lines) history(lines, &event, H_SETSIZE, HISTORY_LINES), history(lines, &event, H_SETUNIQUE, 1);
  return lines;
}

/* libedit changes the mode of the file that it saves to, which must never happen to a device such as /dev/null. */
static const char *history_path(lua_State *L, int index) {
  const char *path = luaL_optstring(L, index, NULL);
  os_kind kind = path ? os_path_kind(path) : OS_NOTHING;
  return kind == OS_NOTHING || kind == OS_FILE ? path : NULL;
}

/* remember(line [, path]): the file is read again first, to keep what other sessions have added. */
static int editor_remember(lua_State *L) {
  editor *self = check_editor(L);
  const char *line = luaL_checkstring(L, 2), *path = history_path(L, 3);
  HistEvent event;
  history(self->history, &event, H_ENTER, line);
  History *saved = path ? new_history() : NULL;
  if (!saved) return 0;
  history(saved, &event, H_LOAD, path);
  history(saved, &event, H_ENTER, line);
  history(saved, &event, H_SAVE, path);
  history_end(saved);
  return 0;
}

static int editor_close(lua_State *L) {
  editor *self = luaL_checkudata(L, SELF, EDITOR_METATABLE);
  if (self->reader) return 0;
  if (self->line) el_end(self->line);
  if (self->history) history_end(self->history);
  *self = (editor){0};
  return 0;
}

/* The keys that people expect of a shell, and libedit leaves unbound or binds otherwise. */
static void bind_keys(EditLine *line) {
  static const char *const keys[][2] = {
      {"^I", "kerf-complete"},           {"^R", "em-inc-search-prev"}, {"^W", "ed-delete-prev-word"},
      {"^U", "vi-kill-line-prev"},       {"\\e[1~", "ed-move-to-beg"}, {"\\e[4~", "ed-move-to-end"},
      {"\\e[3~", "ed-delete-next-char"}, {"\\e[1;5C", "em-next-word"}, {"\\e[1;5D", "ed-prev-word"},
      {"\\e[200~", "kerf-paste"},
  };
  el_set(line, EL_EDITOR, "emacs");
  /* The narrow form of this call leaks copies of its strings. */
  el_wset(line, EL_ADDFN, L"kerf-complete", L"Complete a name or a path", on_tab);
  el_wset(line, EL_ADDFN, L"kerf-paste", L"Insert what is pasted", on_paste);
  for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) el_set(line, EL_BIND, keys[i][0], keys[i][1], NULL);
}

/* open([path of the history]) */
static int edit_open(lua_State *L) {
  const char *path = history_path(L, 1);
  editor *self = lua_newuserdata(L, sizeof *self);
  *self = (editor){0};
  luaL_setmetatable(L, EDITOR_METATABLE);
  self->line = el_init("kerf", stdin, stdout, stderr);
  self->history = new_history();
  if (!self->line || !self->history) return luaL_error(L, "not enough memory");
  HistEvent event;
  if (path) history(self->history, &event, H_LOAD, path);
  el_set(self->line, EL_CLIENTDATA, self);
  el_set(self->line, EL_PROMPT, give_prompt);
  el_set(self->line, EL_HIST, history, self->history);
  el_set(self->line, EL_SIGNAL, 1);
  bind_keys(self->line);
  el_source(self->line, NULL);
  return 1;
}

EXPORTED int luaopen_kerf_edit(lua_State *L);
int luaopen_kerf_edit(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"read", editor_read}, {"remember", editor_remember}, {"__gc", editor_close}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"open", edit_open}, {NULL, NULL}};
  luaL_newmetatable(L, EDITOR_METATABLE);
  luaL_setfuncs(L, methods, 0);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  luaL_newlib(L, functions);
  return 1;
}
