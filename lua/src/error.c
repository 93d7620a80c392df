/* Errors as scripts see them. */
#include <stdio.h>
#include <stdlib.h>

#include "binding.h"

bool binding_is_own_chunk(lua_State *L, const state *s, const char *source) {
  size_t length = 0;
  binding_push(L, s, OWN_FOLDER);
  const char *folder = lua_tolstring(L, -1, &length);
  lua_pop(L, 1);
  /* On Windows, `require` ends the folder with either separator. */
  return length && strncmp(source, folder, length - 1) == 0 && source[length - 1] && strchr("/\\", source[length - 1]);
}

/* C functions such as pcall and ipairs have no line, so the search goes on past them. With a state, it passes over
   kerf's Lua half too. */
static script_location find_location(lua_State *L, const state *s, int level) {
  enum { LEVELS = 8 };
  script_location line = {""};
  lua_Debug frame;
  for (; level <= LEVELS && lua_getstack(L, level, &frame); level++) {
    if (!lua_getinfo(L, "Sl", &frame) || frame.currentline <= 0) continue;
    if (s && binding_is_own_chunk(L, s, frame.source)) continue;
    (void)snprintf(line.text, sizeof line.text, "%s:%d", frame.short_src, frame.currentline);
    break;
  }
  return line;
}

script_location binding_location(lua_State *L, const state *s) { return find_location(L, s, 1); }

static _Noreturn void raise_from(lua_State *L, const state *s, const char *name, int level) {
  kerf_error error = s->context->error; /* a finalizer may replace it */
  script_location line = find_location(L, NULL, level);
  lua_settop(L, 0);
  lua_pushfstring(L, "%s%s%s%s%s", line.text, *line.text ? ": " : "", name ? name : "", name ? ": " : "", error.text);
  lua_error(L);
  abort(); /* not reached, but Lua's header does not say so */
}

_Noreturn void binding_raise(lua_State *L, const state *s, const char *name) { raise_from(L, s, name, 1); }
_Noreturn void binding_raise_above(lua_State *L, const state *s, const char *name) { raise_from(L, s, name, 2); }

description binding_describe(lua_State *L, const state *s, int index) {
  description d;
  text t = text_open(s->context, d.text, sizeof d.text);
  const handle *h = binding_handle(L, s, index);
  number n;
  if (h && h->kind == VALUE_SIZE) {
    text_add(&t, "the unknown size %D", h->offset);
  } else if (h) {
    spec shape = handle_spec(h);
    text_add(&t, "the %s %S", h->kind == VALUE_TENSOR ? "tensor" : h->kind == VALUE_SPEC ? "spec" : "stand-in", &shape);
  } else if (read_number(L, index, &n)) {
    text_add(&t, "%N", n);
  } else if (lua_type(L, index) == LUA_TSTRING) {
    size_t length;
    const char *string = lua_tolstring(L, index, &length);
    text_add(&t, "the string %Q", string, length);
  } else {
    text_add(&t, lua_isnoneornil(L, index) ? "nil" : "a %s", luaL_typename(L, index));
  }
  return d;
}
