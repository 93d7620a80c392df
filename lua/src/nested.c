/* Nested tables of numbers. One pass checks them and finds their dtype, and another stores them; or a single pass
   does both, when the first element has told the truth about the rest. */
#include "binding.h"

typedef struct survey {
  lua_State *L;
  const state *s;
  const char *what;
  const spec *shape;
  int64_t path[KERF_MAX_RANK];
  unsigned seen; /* a bit for each kind of number */
} survey;

static kerf_status refuse_at(const survey *v, int depth, const char *problem) {
  kerf_context *context = v->s->context;
  kerf_error cause = context->error;
  text t = text_open(context, context->error.text, sizeof context->error.text);
  text_add(&t, depth ? "%s, at " : "%s", v->what);
  for (int a = 0; a < depth; a++) text_add(&t, "[%I]", v->path[a]);
  text_add(&t, ": %s", problem ? problem : cause.text);
  return KERF_INVALID;
}

static kerf_status survey_element(survey *v) {
  number n;
  if (read_number(v->L, -1, &n)) {
    v->seen |= 1U << n.dtype;
    bool mixed = v->seen >> KERF_BOOL & 1 && v->seen != 1U << KERF_BOOL;
    return mixed ? refuse_at(v, v->shape->rank, "booleans and numbers are mixed") : KERF_OK;
  }
  fail(v->s->context, "expected a number or a boolean, not %s%s", binding_describe(v->L, v->s, -1).text,
       lua_type(v->L, -1) == LUA_TUSERDATA ? "; kerf.stack joins tensors, and clone or cast copies one" : "");
  return refuse_at(v, v->shape->rank, NULL);
}

/* Of the value on top of the stack. */
static kerf_status survey_level(survey *v, int depth) {
  if (depth == v->shape->rank) return survey_element(v);
  int64_t length;
  if (read_length(v->L, v->s, -1, "the row", &length) != KERF_OK) return refuse_at(v, depth, NULL);
  if (length != v->shape->size[depth]) {
    fail(v->s->context, "the row's length is %I, but the first one's is %I", length, v->shape->size[depth]);
    return refuse_at(v, depth, NULL);
  }
  for (v->path[depth] = 1; v->path[depth] <= length; v->path[depth]++) {
    lua_rawgeti(v->L, -1, v->path[depth]);
    TRY(survey_level(v, depth + 1));
    lua_pop(v->L, 1);
  }
  return KERF_OK;
}

kerf_status read_nested_guess(lua_State *L, const state *s, int index, const char *what, spec *shape, dim *size) {
  *shape = (spec){size};
  int64_t cells = 1;
  lua_pushvalue(L, index);
  int top = lua_gettop(L);
  for (; lua_type(L, -1) == LUA_TTABLE; lua_rawgeti(L, -1, 1)) {
    if (shape->rank == KERF_MAX_RANK) return fail(s->context, "%s nests more than %d deep", what, KERF_MAX_RANK);
    size[shape->rank] = (int64_t)lua_rawlen(L, -1);
    /* A few tables that hold one another many times over can describe any number of cells. */
    if (size[shape->rank] > MAX_TABLE_CELLS / cells)
      return fail(s->context, "%s has more than %d elements", what, MAX_TABLE_CELLS);
    if (size[shape->rank]) cells *= size[shape->rank];
    shape->rank++;
  }
  number first = {KERF_F64};
  read_number(L, -1, &first);
  shape->dtype = first.dtype;
  lua_settop(L, top - 1);
  return context_afford_work(s->context, (double)cells);
}

typedef struct guessed_read {
  lua_State *L;
  const spec *guess;
  kerf_dtype dtype;
  char *to;
} guessed_read;

static inline bool store_as_guessed(guessed_read *g) {
  number n;
  if (g->dtype == KERF_F64 && g->guess->dtype == KERF_F64 && lua_type(g->L, -1) == LUA_TNUMBER) {
    memcpy(g->to, &(double){lua_tonumber(g->L, -1)}, sizeof(double));
    return true;
  }
  return read_number(g->L, -1, &n) &&
         (n.dtype == g->guess->dtype || (n.dtype == KERF_I64 && g->guess->dtype == KERF_F64)) &&
         number_store(n, g->dtype, g->to);
}

static bool read_row_as_guessed(guessed_read *g, int64_t size) {
  int top = lua_gettop(g->L), width = dtype_width(g->dtype);
  for (int64_t i = 0; i < size; i++, g->to += width) {
    push_item(g->L, top, i, top);
    if (!store_as_guessed(g)) return false;
  }
  lua_settop(g->L, top);
  return true;
}

/* Any but a long row is walked by its keys, so that one pass also shows any stray key. */
static bool walk_as_guessed(guessed_read *g, int depth) {
  lua_State *L = g->L;
  int64_t count = 0, size = g->guess->size[depth], width = dtype_width(g->dtype);
  bool is_last = depth + 1 == g->guess->rank;
  if (lua_type(L, -1) != LUA_TTABLE) return false;
  if (is_last && read_ends_as_array(L, -1, size)) return read_row_as_guessed(g, size);
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    if (++count > size || !lua_isinteger(L, -2) || lua_tointeger(L, -2) != count) return false;
    if (!(is_last ? store_as_guessed(g) : walk_as_guessed(g, depth + 1))) return false;
    if (is_last) g->to += width;
  }
  return count == size;
}

bool read_nested_as_guessed(lua_State *L, int index, const spec *guess, kerf_dtype dtype, char *to) {
  int top = lua_gettop(L);
  lua_pushvalue(L, index);
  bool is_read = guess->rank > 0 && walk_as_guessed(&(guessed_read){L, guess, dtype, to}, 0);
  lua_settop(L, top);
  return is_read;
}

kerf_status read_nested_spec(lua_State *L, const state *s, int index, const char *what, spec *shape, dim *size) {
  TRY(read_nested_guess(L, s, index, what, shape, size));
  lua_pushvalue(L, index);
  survey v = {L, s, what, shape};
  TRY(survey_level(&v, 0));
  lua_pop(L, 1);
  shape->dtype = v.seen == 1U << KERF_BOOL ? KERF_BOOL : v.seen >> KERF_F64 & 1 ? KERF_F64 : KERF_I64;
  return KERF_OK;
}

static kerf_status store_level(lua_State *L, const state *s, const spec *shape, int depth, char **to) {
  number n;
  if (depth == shape->rank) {
    if (!read_number(L, -1, &n) || !number_store(n, shape->dtype, *to))
      return fail(s->context, "%s does not fit in %T", binding_describe(L, s, -1).text, shape->dtype);
    *to += dtype_width(shape->dtype);
    return KERF_OK;
  }
  for (int64_t i = 1; i <= shape->size[depth]; i++) {
    lua_rawgeti(L, -1, i);
    TRY(store_level(L, s, shape, depth + 1, to));
    lua_pop(L, 1);
  }
  return KERF_OK;
}

kerf_status read_nested(lua_State *L, const state *s, int index, const spec *shape, char *to) {
  lua_pushvalue(L, index);
  TRY(store_level(L, s, shape, 0, &to));
  lua_pop(L, 1);
  return KERF_OK;
}
