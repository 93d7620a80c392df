/* kerf.random and its generators. */
#include "tensor/random.h"

#include "binding.h"

static const char GENERATOR[] = "kerf.random";
static const char *const NAMES[] = {"uniform", "normal", "integers", "permutation"};

typedef struct draw {
  random_request request;
  spec shape;
  dim size[KERF_MAX_RANK];
  int options; /* the stack index of the last argument */
} draw;

static random_generator *check_generator(lua_State *L, const state *s, const char *name) {
  random_generator *generator = luaL_testudata(L, 1, GENERATOR);
  if (!generator || lua_rawlen(L, 1) != sizeof *generator)
    BINDING_ERROR(L, s, name, "%s is not a generator; call it as generator:%s(...)", binding_describe(L, s, 1).text,
                  name);
  return generator;
}

static kerf_status read_reals(lua_State *L, const state *s, draw *d) {
  d->options = 4;
  d->shape.dtype = KERF_F64;
  if (!lua_isnoneornil(L, 3)) TRY(read_dtype(L, s, 3, &d->shape.dtype));
  if (!dtype_is_float(d->shape.dtype))
    return fail(s->context, "can't draw fractions as %T; use a float dtype, or integers(low, high, shape)",
                d->shape.dtype);
  return read_shape(L, s, 2, &d->shape, d->size);
}

static kerf_status read_integers(lua_State *L, const state *s, draw *d) {
  random_request *r = &d->request;
  d->options = 6;
  d->shape.dtype = KERF_I64;
  TRY(read_integer(L, s, 2, "the lowest value", &r->low));
  TRY(read_integer(L, s, 3, "the highest value", &r->high));
  if (r->low > r->high) return fail(s->context, "no integer lies from %I to %I", r->low, r->high);
  if (!lua_isnoneornil(L, 5)) TRY(read_dtype(L, s, 5, &d->shape.dtype));
  uint64_t element;
  if (!dtype_is_integer(d->shape.dtype)) return fail(s->context, "%T is not an integer dtype", d->shape.dtype);
  if (!number_store(number_of_integer(r->low), d->shape.dtype, &element) ||
      !number_store(number_of_integer(r->high), d->shape.dtype, &element) || (d->shape.dtype == KERF_U64 && r->low < 0))
    return fail(s->context, "the values from %I to %I do not all fit in %T", r->low, r->high, d->shape.dtype);
  return read_shape(L, s, 4, &d->shape, d->size);
}

static kerf_status read_permutation(lua_State *L, const state *s, draw *d) {
  d->options = 3;
  d->shape = (spec){d->size, KERF_I64, 1, false};
  TRY(read_integer(L, s, 2, "the count", d->size));
  if (d->size[0] < 0) return fail(s->context, "the count %I is negative", d->size[0]);
  return spec_fits(&d->shape) ? KERF_OK : fail(s->context, "the count %I is too large", d->size[0]);
}

/* Pushes the `out` option, or nil. */
static kerf_status push_destination(lua_State *L, const state *s, const draw *d) {
  for (int i = d->options + lua_istable(L, d->options); i <= lua_gettop(L); i++)
    if (!lua_isnil(L, i))
      return fail(s->context, "there is no use for %s, after the last argument", binding_describe(L, s, i).text);
  lua_settop(L, d->options + 1);
  for (lua_pushnil(L); lua_istable(L, d->options) && lua_next(L, d->options); lua_replace(L, d->options + 1)) {
    if (lua_type(L, -2) != LUA_TSTRING || lua_rawlen(L, -2) != 3 || strcmp(lua_tostring(L, -2), "out") != 0)
      return fail(s->context, "%s is not an option; the only one is out",
                  binding_describe(L, s, lua_gettop(L) - 1).text);
    value out;
    TRY(read_tensor(L, s, lua_gettop(L), "out", &out));
    if (out.kind != VALUE_TENSOR || out.spec.dtype != d->shape.dtype || !spec_same_shape(&out.spec, &d->shape))
      return fail(s->context, "out must be a tensor %S, not %s", &d->shape, binding_describe(L, s, lua_gettop(L)).text);
    TRY(value_check_writable(s->context, &out));
  }
  lua_settop(L, d->options + 1);
  return KERF_OK;
}

/* Where `out` can be drawn into directly, or NULL. */
static char *direct_address(lua_State *L, const state *s, const char *name) {
  if (lua_isnil(L, -1)) return NULL;
  value out = binding_check_tensor(L, s, lua_gettop(L), name);
  if (out.storage->device != DEVICE_CPU || spec_count(&out.spec) == 0 || !layout_is_contiguous(&out.layout))
    return NULL;
  return (uintptr_t)value_address(&out) % (uintptr_t)dtype_width(out.spec.dtype) ? NULL : value_address(&out);
}

static int draw_tensor(lua_State *L, random_kind kind) {
  state *s = binding_state(L);
  const char *name = NAMES[kind];
  random_generator *generator = check_generator(L, s, name);
  draw d = {.request.kind = kind};
  BINDING_CHECK(L, s, name,
                kind == RANDOM_INTEGERS      ? read_integers(L, s, &d)
                : kind == RANDOM_PERMUTATION ? read_permutation(L, s, &d)
                                             : read_reals(L, s, &d));
  BINDING_CHECK(L, s, name, push_destination(L, s, &d));
  d.request.dtype = d.shape.dtype;
  d.request.count = spec_count(&d.shape);
  char *direct = direct_address(L, s, name);
  bool assigns = !direct && !lua_isnil(L, -1);
  if (assigns) {
    lua_getfield(L, -1, "assign");
    lua_insert(L, -2);
  }
  char *to = direct ? direct : binding_push_new(L, s, d.shape, name);
  random_draw(s->context, generator, &d.request, to);
  if (assigns) lua_call(L, 2, 1);
  return 1;
}

static int uniform(lua_State *L) { return draw_tensor(L, RANDOM_UNIFORM); }
static int normal(lua_State *L) { return draw_tensor(L, RANDOM_NORMAL); }
static int integers(lua_State *L) { return draw_tensor(L, RANDOM_INTEGERS); }
static int permutation(lua_State *L) { return draw_tensor(L, RANDOM_PERMUTATION); }

static int show(lua_State *L) {
  const state *s = binding_state(L);
  const random_generator *generator = check_generator(L, s, "__tostring");
  char buffer[80];
  text t = text_open(s->context, buffer, sizeof buffer);
  text_add(&t, "random(%I) after %I draws", (int64_t)generator->seed, (int64_t)generator->draws);
  lua_pushstring(L, buffer);
  return 1;
}

static int new_generator(lua_State *L) {
  const state *s = binding_state(L);
  int64_t seed;
  if (lua_isnoneornil(L, 1))
    BINDING_ERROR(L, s, "random", "the seed is missing; os.time() gives a new one each second");
  BINDING_CHECK(L, s, "random", read_integer(L, s, 1, "the seed", &seed));
  if (!lua_isnoneornil(L, 2))
    BINDING_ERROR(L, s, "random", "the seed is the only argument; draw with kerf.random(seed):uniform(shape)");
  *(random_generator *)lua_newuserdata(L, sizeof(random_generator)) = (random_generator){(uint64_t)seed, 0};
  luaL_setmetatable(L, GENERATOR);
  return 1;
}

void binding_open_random(lua_State *L) {
  static const luaL_Reg METHODS_OF_GENERATORS[] = {
      {"uniform", uniform}, {"normal", normal}, {"integers", integers}, {"permutation", permutation}, {0}};
  luaL_newmetatable(L, GENERATOR);
  binding_add_functions(L, (const luaL_Reg[]){{"__tostring", show}, {0}});
  lua_newtable(L);
  binding_add_functions(L, METHODS_OF_GENERATORS);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
  binding_add_functions(L, (const luaL_Reg[]){{"random", new_generator}, {0}});
}
