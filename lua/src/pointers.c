/* Raw addresses, in and out. A wrong one can crash the host, so a sandbox has none of this. */
#include "binding.h"
#include "tensor/borrow.h"

enum { POINTER = 1, SHAPE, DTYPE, OPTIONS, STRIDES, READONLY, DEVICE, OWNER };

static kerf_status read_strides(lua_State *L, const state *s, const spec *shape, int64_t *stride) {
  int64_t count;
  TRY(read_length(L, s, STRIDES, "the strides", &count));
  if (count != shape->rank) return fail(s->context, "%S needs %d strides, not %I", shape, shape->rank, count);
  for (int a = 0; a < count; a++) {
    lua_rawgeti(L, STRIDES, a + 1);
    TRY(read_integer(L, s, -1, "a stride", &stride[a]));
    lua_pop(L, 1);
  }
  return KERF_OK;
}

static kerf_status read_borrowed(lua_State *L, const state *s, whole *borrowed, int64_t *bytes, int *device) {
  spec shape = {0};
  dim size[KERF_MAX_RANK];
  int64_t stride[KERF_MAX_RANK];
  const char *name = "cpu";
  if (!lua_islightuserdata(L, POINTER))
    return fail(s->context, "the address must be a light userdata, not %s", binding_describe(L, s, POINTER).text);
  TRY(read_dtype(L, s, DTYPE, &shape.dtype));
  TRY(read_shape(L, s, SHAPE, &shape, size));
  TRY(read_options(L, s, OPTIONS, (const char *const[]){"strides", "readonly", "device", "owner", NULL}));
  if (!lua_isnil(L, STRIDES)) TRY(read_strides(L, s, &shape, stride));
  if (!lua_isnil(L, READONLY) && !lua_isboolean(L, READONLY))
    return fail(s->context, "readonly must be true or false, not %s", binding_describe(L, s, READONLY).text);
  if (!lua_isnil(L, DEVICE)) TRY(read_text(L, s, DEVICE, "the device", &name));
  TRY(context_parse_device(s->context, name, device));
  return borrow_layout(s->context, shape, lua_isnil(L, STRIDES) ? NULL : stride, borrowed, bytes);
}

/* Nothing keeps the owner alive from now on, so whoever was handed the tensor loses it too. */
static void release_borrowed(void *memory) {
  storage_revoke(memory);
  storage_drop(memory);
}

static int borrow(lua_State *L) {
  state *s = binding_state(L);
  whole borrowed;
  int64_t bytes = 0;
  int device = DEVICE_CPU;
  lua_settop(L, OPTIONS);
  BINDING_CHECK(L, s, "borrow", read_borrowed(L, s, &borrowed, &bytes, &device));
  binding_pace(L, s);
  handle *h = binding_push_owner(L, s, &borrowed.value.layout);
  lua_pushvalue(L, OWNER);
  anchor_keep(L, -2);
  box_release(s, h->box);
  box_open(L, s, h->box, release_borrowed);
  BINDING_CHECK(L, s, "borrow", borrow_memory(s->context, device, lua_touserdata(L, POINTER), bytes, &borrowed.value));
  borrowed.value.storage->read_only = lua_toboolean(L, READONLY);
  box_give(h->box, borrowed.value.storage);
  return 1;
}

static int get_pointer(lua_State *L) {
  value v = binding_check_tensor(L, binding_state(L), 1, "pointer");
  lua_pushlightuserdata(L, value_address(&v));
  return 1;
}

void binding_open_pointers(lua_State *L, state *s) {
  binding_add_functions(L, (const luaL_Reg[]){{"borrow", borrow}, {0}});
  binding_add_to(L, s, METHODS, (const luaL_Reg[]){{"pointer", get_pointer}, {0}});
}
