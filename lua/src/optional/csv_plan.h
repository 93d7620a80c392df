/* The fields of the table that lua/kerf/io/csv*.lua hands to each function, as its second argument. */
#ifndef KERF_OPTIONAL_CSV_PLAN_H
#define KERF_OPTIONAL_CSV_PLAN_H

#include "codec.h"
#include "csv_number.h"

enum { PLAN = 2 };

/* Each of these takes the table's index, which must be positive. */
static inline int64_t integer_field(lua_State *L, int table, const char *key, int64_t absent) {
  lua_getfield(L, table, key);
  int64_t value = lua_isnil(L, -1) ? absent : lua_tointeger(L, -1);
  lua_pop(L, 1);
  luaL_argcheck(L, value >= 0, PLAN, key);
  return value;
}

static inline char character_field(lua_State *L, int table, const char *key) {
  lua_getfield(L, table, key);
  char value = lua_type(L, -1) == LUA_TSTRING ? *lua_tostring(L, -1) : 0;
  lua_pop(L, 1);
  return value;
}

/* Gives 1 for true, 0 for false and -1 for nil. */
static inline int choice_field(lua_State *L, int table, const char *key) {
  lua_getfield(L, table, key);
  int value = lua_isnil(L, -1) ? -1 : lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

/* From { dtype, width, overflow }. Text has no dtype, and so no family. */
static inline number_type check_type(lua_State *L, int table) {
  luaL_argcheck(L, lua_istable(L, table), PLAN, "expected a type");
  int64_t width = integer_field(L, table, "width", 0);
  char family = character_field(L, table, "dtype");
  bool known = width == 4 || width == 8 || (family != 'f' && (width == 1 || width == 2));
  luaL_argcheck(L, known || !family, PLAN, "no such dtype");
  lua_getfield(L, table, "overflow");
  number_type type = {family, family ? (int)width : 0, lua_tonumber(L, -1)};
  lua_pop(L, 1);
  return type;
}

/* csv_utf16.c */
int csv_from_utf16(lua_State *L);

/* csv_write.c */
int csv_write_matrix(lua_State *L);
int csv_write_columns(lua_State *L);

#endif
