/* Tensors and specs from Lua's own values. */
#include "binding.h"

static kerf_status deliver_new(state *s, spec shape, delivery *d, char **data) {
  value *v = arena_take(&s->context->work, sizeof *v);
  shape.size = arena_copy(&s->context->work, shape.size, (size_t)shape.rank * sizeof(dim));
  if (!v || !shape.size) return KERF_NO_MEMORY;
  TRY(value_create(s->context, DEVICE_CPU, shape, v));
  *d = (delivery){v, 1, true};
  *data = value_address(v);
  return KERF_OK;
}

static kerf_status drop_on_failure(const delivery *d, kerf_status status) {
  if (status != KERF_OK) storage_drop(d->item->storage);
  return status;
}

static kerf_status check_last(lua_State *L, const state *s, int last) {
  for (int i = last + 1; i <= lua_gettop(L); i++)
    if (!lua_isnil(L, i))
      return fail(s->context, "there is no use for %s, after the last argument", binding_describe(L, s, i).text);
  return KERF_OK;
}

/* The dtype is the last argument of all these functions. */
static kerf_status read_optional_dtype(lua_State *L, const state *s, int index, kerf_dtype *dtype) {
  if (!lua_isnoneornil(L, index)) TRY(read_dtype(L, s, index, dtype));
  return check_last(L, s, index);
}

static kerf_dtype default_dtype(lua_State *L, const state *s, kerf_dtype of_numbers) {
  return of_numbers == KERF_I64 && settings_float_numbers(L, s) ? KERF_F64 : of_numbers;
}

static bool make_as_guessed(lua_State *L, state *s, delivery *d) {
  dim size[KERF_MAX_RANK];
  spec guess;
  char *data;
  if (read_nested_guess(L, s, 1, "", &guess, size) != KERF_OK || spec_count(&guess) == 0) return false;
  spec shape = guess;
  shape.dtype = default_dtype(L, s, guess.dtype);
  if (read_optional_dtype(L, s, 2, &shape.dtype) != KERF_OK || deliver_new(s, shape, d, &data) != KERF_OK) return false;
  if (read_nested_as_guessed(L, 1, &guess, shape.dtype, data)) {
    context_spend_work(s->context, (double)spec_count(&shape));
    return true;
  }
  storage_drop(d->item->storage);
  s->context->allocations--; /* the script never had it */
  return false;
}

static kerf_status make_tensor(lua_State *L, state *s, void *job, delivery *d) {
  (void)job;
  dim size[KERF_MAX_RANK];
  spec shape;
  char *data;
  if (lua_gettop(L) == 0) return fail(s->context, "the data is missing");
  int top = lua_gettop(L);
  if (lua_istable(L, 1) && make_as_guessed(L, s, d)) return KERF_OK;
  lua_settop(L, top);
  TRY(read_nested_spec(L, s, 1, "the data", &shape, size));
  shape.dtype = spec_count(&shape) ? default_dtype(L, s, shape.dtype) : KERF_F64;
  TRY(read_optional_dtype(L, s, 2, &shape.dtype));
  TRY(deliver_new(s, shape, d, &data));
  context_spend_work(s->context, (double)spec_count(&shape));
  return drop_on_failure(d, read_nested(L, s, 1, &shape, data));
}

static kerf_status make_from_bytes(lua_State *L, state *s, void *job, delivery *d) {
  (void)job;
  dim size[KERF_MAX_RANK];
  spec shape = {0};
  size_t length;
  char *data;
  if (lua_type(L, 1) != LUA_TSTRING)
    return fail(s->context, "the bytes must be a string, not %s", binding_describe(L, s, 1).text);
  const char *bytes = lua_tolstring(L, 1, &length);
  TRY(read_dtype(L, s, 3, &shape.dtype));
  TRY(check_last(L, s, 3));
  TRY(read_shape(L, s, 2, &shape, size));
  if (spec_bytes(&shape) != (int64_t)length)
    return fail(s->context, "%S takes %I bytes, but the string has %I", &shape, spec_bytes(&shape), (int64_t)length);
  TRY(context_afford_work(s->context, (double)spec_count(&shape)));
  TRY(deliver_new(s, shape, d, &data));
  context_spend_work(s->context, (double)spec_count(&shape));
  memcpy(data, bytes, length);
  for (size_t i = 0; shape.dtype == KERF_BOOL && i < length; i++) data[i] = (char)(data[i] != 0);
  return KERF_OK;
}

static kerf_status read_spec_size(lua_State *L, const state *s, dim *size) {
  const char *source;
  if (lua_type(L, -1) == LUA_TSTRING) {
    TRY(read_text(L, s, -1, "a size", &source));
    TRY(dim_parse(s->context, source, size));
  } else {
    TRY(read_dim(L, s, -1, "a size", size));
  }
  if (!dim_always_negative(s->context, *size)) return KERF_OK;
  return fail(s->context, "the size %D is negative; write \"?\" for an unknown size", *size);
}

static kerf_status make_spec(lua_State *L, state *s, void *job, delivery *d) {
  (void)job;
  value *v = arena_take(&s->context->work, sizeof *v + KERF_MAX_RANK * sizeof(dim));
  if (!v) return KERF_NO_MEMORY;
  dim *size = (dim *)(v + 1);
  *v = (value){VALUE_SPEC, .spec = {size, KERF_F64}};
  *d = (delivery){v, 1};
  if (lua_type(L, 1) != LUA_TTABLE) {
    TRY(read_spec(L, s, 1, &v->spec));
    return check_last(L, s, 1);
  }
  int64_t rank;
  TRY(read_optional_dtype(L, s, 2, &v->spec.dtype));
  TRY(read_length(L, s, 1, "the shape", &rank));
  if (rank > KERF_MAX_RANK)
    return fail(s->context, "%I sizes are too many: the rank is at most %d", rank, KERF_MAX_RANK);
  for (; v->spec.rank < rank; v->spec.rank++) {
    lua_rawgeti(L, 1, v->spec.rank + 1);
    TRY(read_spec_size(L, s, &size[v->spec.rank]));
  }
  return KERF_OK;
}

static int tensor(lua_State *L) { return binding_run(L, binding_state(L), make_tensor, NULL, "tensor"); }
static int from_bytes(lua_State *L) { return binding_run(L, binding_state(L), make_from_bytes, NULL, "frombytes"); }
static int new_spec(lua_State *L) { return binding_run(L, binding_state(L), make_spec, NULL, "spec"); }

void binding_open_making(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"tensor", tensor}, {"frombytes", from_bytes}, {"spec", new_spec}, {0}};
  binding_add_functions(L, FUNCTIONS);
}
