/* Sizes that are not known yet, as scripts compute with them. */
#include "arguments.h"

static const handle *size_at(lua_State *L, const state *s, int index) {
  const handle *h = binding_handle(L, s, index);
  return h && h->kind == VALUE_SIZE ? h : NULL;
}

/* A float makes the result a number, as it would make a known size a float. */
static bool read_size(lua_State *L, const state *s, int index, dim *d) {
  const handle *h = size_at(L, s, index);
  *d = h ? h->offset : lua_tointeger(L, index);
  return h || (lua_isinteger(L, index) && dim_known(*d));
}

static int compute(lua_State *L, const op *o, dim (*formula)(kerf_context *context, dim a, dim b)) {
  state *s = binding_state(L);
  dim a, b;
  lua_settop(L, 2);
  bool has_size = size_at(L, s, 1) || size_at(L, s, 2);
  if (!has_size || !read_size(L, s, 1, &a) || !read_size(L, s, 2, &b)) return binding_call_op(L, s, o);
  if (b == 0 && (o == &op_idiv || o == &op_mod)) BINDING_ERROR(L, s, o->name, "can't divide the size %D by zero", a);
  int64_t lost = s->context->lost_sizes;
  dim result = formula(s->context, a, b);
  BINDING_CHECK(L, s, o->name, dim_check_lost(s->context, lost));
  binding_push_size(L, s, result);
  return 1;
}

static dim remainder_of(kerf_context *context, dim a, dim b) {
  return dim_subtract(context, a, dim_multiply(context, b, dim_divide_down(context, a, b)));
}

static int add(lua_State *L) { return compute(L, &op_add, dim_add); }
static int subtract(lua_State *L) { return compute(L, &op_sub, dim_subtract); }
static int multiply(lua_State *L) { return compute(L, &op_mul, dim_multiply); }
static int divide(lua_State *L) { return compute(L, &op_idiv, dim_divide_down); }
static int modulo(lua_State *L) { return compute(L, &op_mod, remainder_of); }

static int negate(lua_State *L) {
  lua_pushinteger(L, 0);
  lua_insert(L, 1);
  return subtract(L);
}

static int equal(lua_State *L) {
  const state *s = binding_state(L);
  const handle *a = size_at(L, s, 1), *b = size_at(L, s, 2);
  lua_pushboolean(L, a && b && dim_equal(a->offset, b->offset));
  return 1;
}

static int refuse_order(lua_State *L) {
  const state *s = binding_state(L);
  BINDING_ERROR(L, s, NULL, "can't compare %s with %s; give the spec a known size if the script must branch on it",
                binding_describe(L, s, 1).text, binding_describe(L, s, 2).text);
}

static void push_text(lua_State *L, const state *s, int index) {
  const handle *h = size_at(L, s, index);
  char buffer[sizeof(kerf_error)];
  text t = text_open(s->context, buffer, sizeof buffer);
  if (h) {
    text_add(&t, "%D", h->offset);
    lua_pushstring(L, buffer);
  } else {
    lua_pushvalue(L, index);
  }
}

static int show(lua_State *L) {
  push_text(L, binding_state(L), 1);
  return 1;
}

static int join(lua_State *L) {
  const state *s = binding_state(L);
  push_text(L, s, 1);
  push_text(L, s, 2);
  lua_concat(L, 2);
  return 1;
}

void binding_open_sizes(lua_State *L, state *s) {
  static const luaL_Reg EVENTS[] = {{"__add", add},       {"__sub", subtract},    {"__mul", multiply},
                                    {"__idiv", divide},   {"__mod", modulo},      {"__unm", negate},
                                    {"__eq", equal},      {"__lt", refuse_order}, {"__le", refuse_order},
                                    {"__tostring", show}, {"__concat", join},     {0}};
  binding_add_to(L, s, SIZE_METATABLE, EVENTS);
  binding_add_functions(L, (const luaL_Reg[]){{"idiv", divide}, {0}}); /* LuaJIT has no // */
}
