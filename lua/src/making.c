/* Tensors and specs from Lua's own values. */
#include <math.h>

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

static bool make_as_guessed(lua_State *L, state *s, delivery *d) {
  dim size[KERF_MAX_RANK];
  spec guess;
  char *data;
  if (read_nested_guess(L, s, 1, "", &guess, size) != KERF_OK || spec_count(&guess) == 0) return false;
  spec shape = guess;
  if (read_optional_dtype(L, s, 2, &shape.dtype) != KERF_OK || deliver_new(s, shape, d, &data) != KERF_OK) return false;
  if (read_nested_as_guessed(L, 1, &guess, shape.dtype, data)) return true;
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
  if (spec_count(&shape) == 0) shape.dtype = KERF_F64;
  TRY(read_optional_dtype(L, s, 2, &shape.dtype));
  TRY(deliver_new(s, shape, d, &data));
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
  TRY(deliver_new(s, shape, d, &data));
  memcpy(data, bytes, length);
  for (size_t i = 0; shape.dtype == KERF_BOOL && i < length; i++) data[i] = (char)(data[i] != 0);
  return KERF_OK;
}

static kerf_status read_finite(lua_State *L, const state *s, int index, const char *what, number *n) {
  if (read_number(L, index, n) && n->dtype != KERF_BOOL && isfinite(number_real(*n))) return KERF_OK;
  return fail(s->context, "%s must be a finite number, not %s", what, binding_describe(L, s, index).text);
}

static kerf_status store(const state *s, number n, kerf_dtype dtype, char *data, int64_t i) {
  return number_store(n, dtype, data + i * dtype_width(dtype)) ? KERF_OK
                                                               : fail(s->context, "%N does not fit in %T", n, dtype);
}

/* A numeric `for`: integers if its first value and step are, and otherwise floats that add up step by step. */
typedef struct loop {
  number first, last, step;
} loop;

static int64_t count_integers(const loop *p) {
  int64_t first = p->first.integer, last = p->last.integer, advance = p->step.integer;
  if (p->last.dtype == KERF_F64) {
    double bound = advance > 0 ? floor(p->last.real) : ceil(p->last.real);
    if (!number_integer(number_of_real(bound), &last)) return (bound > 0) == (advance > 0) ? INT64_MAX : 0;
  }
  if (advance > 0 ? first > last : first < last) return 0;
  uint64_t steps = advance > 0 ? ((uint64_t)last - (uint64_t)first) / (uint64_t)advance
                               : ((uint64_t)first - (uint64_t)last) / (0 - (uint64_t)advance);
  return steps < INT64_MAX ? (int64_t)steps + 1 : INT64_MAX;
}

static kerf_status count_floats(const state *s, const loop *p, int64_t *count) {
  enum { MAX_FLOAT_STEPS = 1 << 30 };
  double at = number_real(p->first), last = number_real(p->last), advance = number_real(p->step);
  if ((last - at) / advance > MAX_FLOAT_STEPS)
    return fail(s->context, "a range of floats has at most %d values; scale a range of integers", MAX_FLOAT_STEPS);
  for (*count = 0; advance > 0 ? at <= last : at >= last; ++*count) {
    if (at + advance == at)
      return fail(s->context, "the step %N is too small to move on from %N", p->step, number_of_real(at));
    at += advance;
  }
  return KERF_OK;
}

static kerf_status make_range(lua_State *L, state *s, void *job, delivery *d) {
  (void)job;
  loop p = {.step = number_of_integer(1)};
  TRY(read_finite(L, s, 1, "the first value", &p.first));
  TRY(read_finite(L, s, 2, "the last value", &p.last));
  if (!lua_isnoneornil(L, 3)) TRY(read_finite(L, s, 3, "the step", &p.step));
  if (number_real(p.step) == 0) return fail(s->context, "the step is 0");
  bool whole = p.first.dtype == KERF_I64 && p.step.dtype == KERF_I64;
  int64_t count = whole ? count_integers(&p) : 0;
  spec shape = {&count, whole && p.last.dtype == KERF_I64 ? KERF_I64 : KERF_F64, 1, false};
  char *data;
  TRY(read_optional_dtype(L, s, 4, &shape.dtype));
  if (!whole) TRY(count_floats(s, &p, &count));
  TRY(deliver_new(s, shape, d, &data));
  number n = whole ? p.first : number_of_real(number_real(p.first));
  for (int64_t i = 0; i < count; i++) {
    TRY(drop_on_failure(d, store(s, n, shape.dtype, data, i)));
    n = whole ? number_of_integer((int64_t)((uint64_t)n.integer + (uint64_t)p.step.integer))
              : number_of_real(n.real + number_real(p.step));
  }
  return KERF_OK;
}

static kerf_status make_linspace(lua_State *L, state *s, void *job, delivery *d) {
  (void)job;
  number first, last;
  int64_t count;
  spec shape = {&count, KERF_F64, 1, false};
  char *data;
  TRY(read_finite(L, s, 1, "the first value", &first));
  TRY(read_finite(L, s, 2, "the last value", &last));
  TRY(read_integer(L, s, 3, "the count", &count));
  if (count < 0) return fail(s->context, "the count %I is negative", count);
  TRY(read_optional_dtype(L, s, 4, &shape.dtype));
  TRY(deliver_new(s, shape, d, &data));
  double advance = count > 1 ? (number_real(last) - number_real(first)) / (double)(count - 1) : 0;
  for (int64_t i = 0; i < count; i++) {
    number n = i == 0 ? first : i == count - 1 ? last : number_of_real((double)i * advance + number_real(first));
    TRY(drop_on_failure(d, store(s, n, shape.dtype, data, i)));
  }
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
static int range(lua_State *L) { return binding_run(L, binding_state(L), make_range, NULL, "range"); }
static int linspace(lua_State *L) { return binding_run(L, binding_state(L), make_linspace, NULL, "linspace"); }
static int new_spec(lua_State *L) { return binding_run(L, binding_state(L), make_spec, NULL, "spec"); }

void binding_open_making(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"tensor", tensor},     {"frombytes", from_bytes}, {"range", range},
                                       {"linspace", linspace}, {"spec", new_spec},        {0}};
  binding_add_functions(L, FUNCTIONS);
}
