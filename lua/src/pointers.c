/* Raw addresses, in and out. A wrong one can crash the host, so a sandbox has none of this. */
#include "binding.h"
#include "tensor/borrow.h"

/* The arguments; the fields of a kerf.Loan, from lua/kerf/foreign.lua; and the options. */
enum { SOURCE = 1, SHAPE, DTYPE, OPTIONS, ADDRESS, BYTES, OWN_SHAPE, OWN_DTYPE, KEEPER };
enum { STRIDES = KEEPER + 1, READONLY, DEVICE, OWNER };

typedef struct loan {
  void *address;
  int64_t bytes; /* or -1 if nobody knows */
  bool is_data; /* LÖVE's */
} loan;

static loan push_loan(lua_State *L, const state *s) {
  static const char *const FIELDS[] = {"address", "bytes", "shape", "dtype", "keeper"};
  if (lua_islightuserdata(L, SOURCE)) {
    lua_settop(L, KEEPER);
    return (loan){lua_touserdata(L, SOURCE), -1};
  }
  lua_pushvalue(L, SOURCE);
  binding_call_hook(L, s, "loan", 1, 1);
  if (!lua_istable(L, -1))
    BINDING_ERROR(L, s, "borrow",
                  "the address must be a light userdata, an FFI array or pointer, or a LÖVE Data, not %s",
                  binding_describe(L, s, SOURCE).text);
  for (int i = 0; i <= KEEPER - ADDRESS; i++) lua_getfield(L, ADDRESS, FIELDS[i]);
  lua_remove(L, ADDRESS);
  int64_t bytes = (int64_t)lua_tonumber(L, BYTES);
  if (!is_cdata(L, ADDRESS)) return (loan){lua_touserdata(L, ADDRESS), bytes, true};
  /* An array's elements lie in the cdata itself, and a pointer's elsewhere. */
  void *address = *(void *const *)lua_topointer(L, ADDRESS);
  return (loan){address, address == lua_topointer(L, SOURCE) ? bytes : -1};
}

/* A Data has a layout of its own, or else is one run of elements. */
static kerf_status read_layout(lua_State *L, const state *s, const loan *lent, spec *shape, dim *size) {
  shape->dtype = KERF_U8;
  if (!lua_isnil(L, OWN_DTYPE)) TRY(read_dtype(L, s, OWN_DTYPE, &shape->dtype));
  kerf_dtype own = shape->dtype;
  if (!lent->is_data || !lua_isnil(L, DTYPE)) TRY(read_dtype(L, s, DTYPE, &shape->dtype));
  if (!lent->is_data || !lua_isnil(L, SHAPE)) return read_shape(L, s, SHAPE, shape, size);
  if (!lua_isnil(L, OWN_SHAPE) && shape->dtype == own) return read_shape(L, s, OWN_SHAPE, shape, size);
  size[0] = lent->bytes / dtype_width(shape->dtype);
  *shape = (spec){size, shape->dtype, 1};
  if (spec_bytes(shape) == lent->bytes) return KERF_OK;
  return fail(s->context, "%I bytes are not a whole number of %T", lent->bytes, shape->dtype);
}

static kerf_status check_within(const state *s, const loan *lent, const value *v, int64_t bytes, int device) {
  if (lent->bytes < 0) return KERF_OK;
  if (device != DEVICE_CPU) return fail(s->context, "this memory is on the CPU; borrow it, and move it with to");
  if (v->layout.offset > 0) return fail(s->context, "a negative stride would reach before the start of the memory");
  if (bytes <= lent->bytes) return KERF_OK;
  return fail(s->context, "%S needs %I bytes, but there are only %I", &v->spec, bytes, lent->bytes);
}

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

static kerf_status read_borrowed(lua_State *L, const state *s, const loan *lent, whole *borrowed, int64_t *bytes,
                                 int *device) {
  spec shape = {0};
  dim size[KERF_MAX_RANK];
  int64_t stride[KERF_MAX_RANK];
  const char *name = "cpu";
  TRY(read_layout(L, s, lent, &shape, size));
  TRY(read_options(L, s, OPTIONS, (const char *const[]){"strides", "readonly", "device", "owner", NULL}));
  if (!lua_isnil(L, STRIDES)) TRY(read_strides(L, s, &shape, stride));
  if (!lua_isnil(L, READONLY) && !lua_isboolean(L, READONLY))
    return fail(s->context, "readonly must be true or false, not %s", binding_describe(L, s, READONLY).text);
  if (!lua_isnil(L, DEVICE)) TRY(read_text(L, s, DEVICE, "the device", &name));
  TRY(context_parse_device(s->context, name, device));
  TRY(borrow_layout(s->context, shape, lua_isnil(L, STRIDES) ? NULL : stride, borrowed, bytes));
  return check_within(s, lent, &borrowed->value, *bytes, *device);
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
  binding_refuse_sandbox(L, s, "borrow", "use addresses");
  lua_settop(L, OPTIONS);
  loan lent = push_loan(L, s);
  BINDING_CHECK(L, s, "borrow", read_borrowed(L, s, &lent, &borrowed, &bytes, &device));
  binding_pace(L, s);
  handle *h = binding_push_owner(L, s, &borrowed.value.layout);
  lua_pushvalue(L, OWNER);
  anchor_keep(L, -2);
  lua_getuservalue(L, -1);
  lua_pushvalue(L, KEEPER);
  lua_rawseti(L, -2, 3);
  lua_pop(L, 1);
  const handle *owner = binding_handle(L, s, OWNER);
  if (owner && owner->kind == VALUE_TENSOR) scope_keep(s, owner->box);
  box_release(s, h->box);
  box_open(L, s, h->box, release_borrowed);
  BINDING_CHECK(L, s, "borrow", borrow_memory(s->context, device, lent.address, bytes, &borrowed.value));
  borrowed.value.storage->read_only = lua_toboolean(L, READONLY);
  box_give(h->box, borrowed.value.storage);
  scope_offer(L, s);
  return 1;
}

static int get_pointer(lua_State *L) {
  const state *s = binding_state(L);
  binding_refuse_sandbox(L, s, "pointer", "use addresses");
  value v = binding_check_tensor(L, s, 1, "pointer");
  lua_pushlightuserdata(L, value_address(&v));
  return 1;
}

void binding_open_pointers(lua_State *L, state *s) {
  binding_add_functions(L, (const luaL_Reg[]){{"borrow", borrow}, {0}});
  binding_add_to(L, s, METHODS, (const luaL_Reg[]){{"pointer", get_pointer}, {0}});
}
