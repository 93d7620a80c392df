/* Plain arguments. Tables are read raw, so no script runs. */
#include "binding.h"

static kerf_status refuse(lua_State *L, const state *s, int index, const char *what, const char *wanted) {
  return fail(s->context, "%s must be %s, not %s", what, wanted, binding_describe(L, s, index).text);
}

bool binding_is_callable(lua_State *L, int index) {
  if (lua_isfunction(L, index)) return true;
  if (lua_isnone(L, index) || !luaL_getmetafield(L, index, "__call")) return false;
  lua_pop(L, 1);
  return true;
}

bool read_number(lua_State *L, int index, number *n) {
  int type = lua_type(L, index);
  if (type == LUA_TNUMBER) {
    *n = lua_isinteger(L, index) ? number_of_integer(lua_tointeger(L, index)) : number_of_real(lua_tonumber(L, index));
  } else if (type == LUA_TBOOLEAN) {
    *n = number_of_boolean(lua_toboolean(L, index));
  }
  return type == LUA_TNUMBER || type == LUA_TBOOLEAN;
}

kerf_status read_integer(lua_State *L, const state *s, int index, const char *what, int64_t *integer) {
  number n;
  if (lua_isinteger(L, index)) return *integer = lua_tointeger(L, index), KERF_OK;
  if (read_number(L, index, &n) && n.dtype != KERF_BOOL && number_integer(n, integer)) return KERF_OK;
  return refuse(L, s, index, what, "a whole number");
}

kerf_status read_dim(lua_State *L, const state *s, int index, const char *what, dim *d) {
  if (lua_isinteger(L, index) && dim_known(*d = lua_tointeger(L, index))) return KERF_OK;
  const handle *h = binding_handle(L, s, index);
  if (h && h->kind == VALUE_SIZE) {
    *d = h->offset;
    return KERF_OK;
  }
  if (h && h->kind == VALUE_STAND_IN && h->weak)
    return fail(s->context,
                "%s can't be a number that changes from call to call; those serve as positions in narrow, select and "
                "crop, and sizes divide with //",
                what);
  if (h && h->kind == VALUE_SPEC && h->weak)
    return fail(s->context, "%s must be a whole number or a size, not %s; sizes divide with //", what,
                binding_describe(L, s, index).text);
  TRY(read_integer(L, s, index, what, d));
  return dim_known(*d) ? KERF_OK : fail(s->context, "%s %I is out of range", what, *d);
}

kerf_status read_text(lua_State *L, const state *s, int index, const char *what, const char **string) {
  if (lua_type(L, index) != LUA_TSTRING) return refuse(L, s, index, what, "a string");
  size_t length;
  *string = lua_tolstring(L, index, &length);
  return strlen(*string) == length ? KERF_OK : fail(s->context, "%s %Q holds a zero byte", what, *string, length);
}

kerf_status read_dtype(lua_State *L, const state *s, int index, kerf_dtype *dtype) {
  if (lua_type(L, index) != LUA_TSTRING) return refuse(L, s, index, "the dtype", "a string such as \"f32\"");
  size_t length;
  const char *name = lua_tolstring(L, index, &length);
  return dtype_parse(s->context, name, length, dtype);
}

static kerf_status count_items(lua_State *L, const state *s, int index, const char *what, bool may_name,
                               int64_t *length) {
  if (lua_type(L, index) != LUA_TTABLE) return refuse(L, s, index, what, "a table");
  index = lua_absindex(L, index);
  int64_t last = 0;
  *length = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    int64_t key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
    if (key > last) last = key;
    *length += key > 0;
    if (key > 0 || (may_name && lua_type(L, -2) == LUA_TSTRING && binding_handle(L, s, -1))) continue;
    return fail(s->context, "there is a stray key in %s: %s", what, binding_describe(L, s, -2).text);
  }
  return last == *length ? KERF_OK : fail(s->context, "there is a nil before item %I of %s", last, what);
}

kerf_status read_length(lua_State *L, const state *s, int index, const char *what, int64_t *length) {
  return count_items(L, s, index, what, false, length);
}

bool read_ends_as_array(lua_State *L, int index, int64_t length) {
  enum { WALKED = 4 };
  if (length <= WALKED + 1 || length > INT32_MAX) return false;
  int top = lua_gettop(L);
  int64_t key = length - WALKED;
  index = lua_absindex(L, index);
  lua_rawgeti(L, index, 0); /* which LuaJIT keeps before the others */
  lua_rawgeti(L, index, key); /* without which lua_next would raise */
  bool is_array = lua_isnil(L, -2) && !lua_isnil(L, -1);
  for (lua_pushinteger(L, key); is_array && lua_next(L, index); lua_pop(L, 1))
    is_array = lua_isinteger(L, -2) && lua_tointeger(L, -2) == ++key;
  lua_settop(L, top);
  return is_array && key == length;
}

kerf_status read_list_length(lua_State *L, const state *s, int index, const char *what, bool may_name,
                             int64_t *length) {
  enum { MOST_TRUSTED = 1 << 20 }; /* a table with holes can claim any length */
  *length = lua_type(L, index) == LUA_TTABLE ? (int64_t)lua_rawlen(L, index) : 0;
  if (*length <= MOST_TRUSTED && read_ends_as_array(L, index, *length)) return KERF_OK;
  return count_items(L, s, index, what, may_name, length);
}

kerf_status read_shape(lua_State *L, const state *s, int index, spec *shape, dim *size) {
  int64_t rank = 1;
  bool lone = lua_type(L, index) == LUA_TNUMBER;
  TRY(lone ? read_integer(L, s, index, "the size", size) : read_length(L, s, index, "the shape", &rank));
  if (rank > KERF_MAX_RANK)
    return fail(s->context, "%I sizes are too many: the rank is at most %d", rank, KERF_MAX_RANK);
  for (int a = 0; a < rank; a++) {
    if (!lone) {
      lua_rawgeti(L, index, a + 1);
      TRY(read_integer(L, s, -1, "a size", &size[a]));
      lua_pop(L, 1);
    }
    if (size[a] < 0) return fail(s->context, "the size %I is negative", size[a]);
  }
  *shape = (spec){size, shape->dtype, (int16_t)rank, false};
  return spec_fits(shape) ? KERF_OK : fail(s->context, "%S is too large: a tensor has fewer than 2^62 bytes", shape);
}

kerf_status read_spec(lua_State *L, const state *s, int index, spec *shape) {
  const handle *h = binding_handle(L, s, index);
  const char *source;
  if (h && h->kind != VALUE_SIZE) {
    *shape = handle_spec(h);
    return KERF_OK;
  }
  if (lua_type(L, index) != LUA_TSTRING)
    return fail(s->context, "a spec is written like \"f32[B, 3]\", not as %s", binding_describe(L, s, index).text);
  dim *size = arena_take(&s->context->work, KERF_MAX_RANK * sizeof *size);
  if (!size) return KERF_NO_MEMORY;
  TRY(read_text(L, s, index, "the spec", &source));
  return spec_parse(s->context, source, shape, size);
}

kerf_status read_tensor(lua_State *L, const state *s, int index, const char *what, value *v) {
  const handle *h = binding_handle(L, s, index);
  return h && h->kind != VALUE_SIZE ? handle_value(s, h, v) : refuse(L, s, index, what, "a tensor");
}

kerf_status read_operand(lua_State *L, const state *s, int index, const char *what, value *v) {
  const handle *h = binding_handle(L, s, index);
  number n;
  if (h) return handle_value(s, h, v);
  if (read_number(L, index, &n)) return value_of_number(s->context, n, v);
  if (lua_type(L, index) != LUA_TTABLE) return refuse(L, s, index, what, "a tensor, number or table");
  arena *work = &s->context->work;
  dim *size = arena_take(work, KERF_MAX_RANK * sizeof *size);
  if (!size) return KERF_NO_MEMORY;
  *v = (value){VALUE_LITERAL};
  TRY(read_nested_spec(L, s, index, what, &v->spec, size));
  v->spec.weak = true;
  char *data = arena_take(work, (uint64_t)spec_bytes(&v->spec));
  v->data = data;
  return data ? read_nested(L, s, index, &v->spec, data) : KERF_NO_MEMORY;
}

static kerf_status refuse_option(lua_State *L, const state *s, const char *const *names) {
  description key = binding_describe(L, s, -2);
  text t = text_open(s->context, s->context->error.text, sizeof s->context->error.text);
  if (lua_type(L, -2) == LUA_TSTRING) {
    text_add(&t, "unknown option %q; it takes ", lua_tostring(L, -2));
  } else {
    text_add(&t, "the options have a stray key, %s; it takes ", key.text);
  }
  for (int i = 0; names[i]; i++) text_add(&t, i == 0 ? "%s" : names[i + 1] ? ", %s" : " and %s", names[i]);
  return KERF_INVALID;
}

static inline bool is_name(const char *name, const char *key, size_t length) {
  size_t same = 0;
  while (name[same] && name[same] == key[same]) same++;
  return same == length && !name[same];
}

kerf_status read_options(lua_State *L, const state *s, int index, const char *const *names) {
  int type = lua_type(L, index), first = lua_gettop(L) + 1;
  if (type > LUA_TNIL && type != LUA_TTABLE) return refuse(L, s, index, "the options", "a table");
  for (int i = 0; names[i]; i++) lua_pushnil(L);
  if (type != LUA_TTABLE) return KERF_OK;
  for (lua_pushnil(L); lua_next(L, index);) {
    size_t length = 0;
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tolstring(L, -2, &length) : "";
    int i = 0;
    while (names[i] && !is_name(names[i], key, length)) i++;
    if (!names[i]) return refuse_option(L, s, names);
    lua_replace(L, first + i);
  }
  return KERF_OK;
}
