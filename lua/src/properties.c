/* What a tensor, spec or stand-in says of itself, and its lifetime. */
#include "binding.h"
#include "ops/op.h"

static void push_sizes(lua_State *L, const state *s, const int64_t *item, int count) {
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    binding_push_size(L, s, item[i]);
    lua_rawseti(L, -2, i + 1);
  }
  binding_push(L, s, SHAPE_METATABLE);
  lua_setmetatable(L, -2);
}

static int get_shape(lua_State *L) {
  const state *s = binding_state(L);
  const handle *h = binding_check_handle(L, s, 1, "shape");
  if (h->rank == UNRANKED) {
    lua_pushnil(L);
  } else {
    push_sizes(L, s, h->axis, h->rank);
  }
  return 1;
}

static int get_strides(lua_State *L) {
  const state *s = binding_state(L);
  value v = binding_check_tensor(L, s, 1, "strides");
  push_sizes(L, s, v.layout.stride, v.spec.rank);
  return 1;
}

static int push_axis_size(lua_State *L, const state *s, const char *name, int64_t given) {
  spec shape = handle_spec(binding_check_handle(L, s, 1, name));
  int axis = 0;
  BINDING_CHECK(L, s, name, spec_axis(s->context, &shape, shape.rank, given, &axis));
  binding_push_size(L, s, axis == UNKNOWN_AXIS ? DIM_UNKNOWN : shape.size[axis]);
  return 1;
}

static int get_size(lua_State *L) {
  const state *s = binding_state(L);
  int64_t axis = 1;
  if (!lua_isnoneornil(L, 2)) BINDING_CHECK(L, s, "size", read_integer(L, s, 2, "the axis", &axis));
  return push_axis_size(L, s, "size", axis);
}

static int get_length(lua_State *L) { return push_axis_size(L, binding_state(L), "#", 1); }

static int get_rank(lua_State *L) {
  const handle *h = binding_check_handle(L, binding_state(L), 1, "rank");
  if (h->rank == UNRANKED) {
    lua_pushnil(L);
  } else {
    lua_pushinteger(L, h->rank);
  }
  return 1;
}

static int push_count(lua_State *L, const char *name, bool in_bytes) {
  const state *s = binding_state(L);
  spec shape = handle_spec(binding_check_handle(L, s, 1, name));
  dim count = shape.rank == UNRANKED ? DIM_UNKNOWN : spec_product(s->context, &shape, 0, shape.rank);
  binding_push_size(L, s, dim_multiply(s->context, count, in_bytes ? dtype_width(shape.dtype) : 1));
  return 1;
}

static int get_count(lua_State *L) { return push_count(L, "count", false); }
static int get_nbytes(lua_State *L) { return push_count(L, "nbytes", true); }

static int get_dtype(lua_State *L) {
  lua_pushstring(L, dtype_name((kerf_dtype)binding_check_handle(L, binding_state(L), 1, "dtype")->dtype));
  return 1;
}

static int get_spec(lua_State *L) {
  const state *s = binding_state(L);
  binding_push_value(L, s, &(value){VALUE_SPEC, .spec = handle_spec(binding_check_handle(L, s, 1, "spec"))}, 0);
  return 1;
}

static int get_device(lua_State *L) {
  lua_pushstring(L, storage_device_name(binding_check_tensor(L, binding_state(L), 1, "device").storage));
  return 1;
}

static int is_contiguous(lua_State *L) {
  value v = binding_check_tensor(L, binding_state(L), 1, "is_contiguous");
  lua_pushboolean(L, layout_is_contiguous(&v.layout));
  return 1;
}

static int is_view(lua_State *L) {
  const handle *h = binding_check_handle(L, binding_state(L), 1, "is_view");
  lua_pushboolean(L, h->kind == VALUE_TENSOR && !h->owner);
  return 1;
}

static int is_alive(lua_State *L) {
  const state *s = binding_state(L);
  lua_pushboolean(L, handle_value(s, binding_check_handle(L, s, 1, "is_alive"), &(value){0}) == KERF_OK);
  return 1;
}

static int is_writable(lua_State *L) {
  const state *s = binding_state(L);
  value v;
  lua_pushboolean(L, handle_value(s, binding_check_handle(L, s, 1, "is_writable"), &v) == KERF_OK &&
                         value_check_writable(s->context, &v) == KERF_OK);
  return 1;
}

static int shares(lua_State *L) {
  const state *s = binding_state(L);
  const storage *first = binding_check_tensor(L, s, 1, "shares").storage;
  lua_pushboolean(L, first == binding_check_tensor(L, s, 2, "shares").storage);
  return 1;
}

static int collect(lua_State *L) {
  state *s = lua_touserdata(L, lua_upvalueindex(1));
  const handle *h = binding_handle(L, s, 1);
  if (h && h->owner) box_release(s, h->box);
  return 0;
}

static int free_tensor(lua_State *L) {
  binding_check_handle(L, binding_state(L), 1, "free");
  return collect(L);
}

static int show(lua_State *L) {
  const state *s = binding_state(L);
  const handle *h = binding_check_handle(L, s, 1, "tostring");
  spec shape = handle_spec(h);
  char buffer[4 * sizeof(kerf_error)];
  text t = text_open(s->context, buffer, sizeof buffer);
  lua_settop(L, 1);
  if (h->kind == VALUE_TENSOR) {
    binding_call_hook(L, s, "show_tensor", 1, 1);
  } else {
    text_add(&t, "%S", &shape);
    lua_pushstring(L, buffer);
  }
  return 1;
}

static int show_shape(lua_State *L) {
  lua_settop(L, 1);
  binding_call_hook(L, binding_state(L), "show_shape", 1, 1);
  return 1;
}

void binding_open_properties(lua_State *L, state *s) {
  static const luaL_Reg PROPERTIES[] = {{"shape", get_shape},         {"strides", get_strides},
                                        {"size", get_size},           {"rank", get_rank},
                                        {"count", get_count},         {"nbytes", get_nbytes},
                                        {"dtype", get_dtype},         {"spec", get_spec},
                                        {"device", get_device},       {"is_contiguous", is_contiguous},
                                        {"is_view", is_view},         {"is_alive", is_alive},
                                        {"is_writable", is_writable}, {"shares", shares},
                                        {"free", free_tensor},        {0}};
  static const luaL_Reg EVENTS[] = {{"__len", get_length}, {"__close", free_tensor}, {"__tostring", show}, {0}};
  binding_add_to(L, s, METHODS, PROPERTIES);
  binding_add_to(L, s, TENSOR_METATABLE, EVENTS);
  binding_add_to(L, s, OWNER_METATABLE, (const luaL_Reg[]){{"__gc", collect}, {0}});
  binding_add_to(L, s, SHAPE_METATABLE, (const luaL_Reg[]){{"__tostring", show_shape}, {0}});
}
