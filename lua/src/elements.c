/* Single elements, and t[key]. None of the element paths allocates. */
#include "arguments.h"
#include "shape/scan.h"

static inline value tensor_argument(lua_State *L, const handle *h, const char *name) {
  value v;
  return handle_plain_tensor(h, &v) ? v : binding_check_tensor(L, binding_state(L), 1, name);
}

static _Noreturn void refuse_index(lua_State *L, const state *s, spec shape, int axis, const char *name) {
  int64_t given = 0;
  BINDING_CHECK(L, s, name, read_integer(L, s, 2 + axis, "an index", &given));
  BINDING_ERROR(L, s, name, "index %I is out of range for axis %d of %S (size %I)%s", given, axis + 1, &shape,
                shape.size[axis], given == 0 ? "; indices start at 1" : "");
}

static _Noreturn void refuse_count(lua_State *L, const state *s, spec shape, int count, const char *name) {
  BINDING_ERROR(L, s, name, "%S needs %d %s, not %d%s", &shape, shape.rank, shape.rank == 1 ? "index" : "indices",
                count < 0 ? 0 : count, *name == 's' ? ", and then the value" : "; slice picks more than one element");
}

/* The indices are the `count` arguments after the tensor. */
static inline char *locate(lua_State *L, const state *s, const value *v, int count, const char *name) {
  if (count != v->spec.rank) refuse_count(L, s, v->spec, count, name);
  char *address = value_address(v);
  for (int a = 0; a < count; a++) {
    int64_t size = v->spec.size[a], i = lua_type(L, 2 + a) == LUA_TNUMBER ? whole_number_or_zero(L, 2 + a) : 0;
    i = i < 0 ? i + size : i - 1;
    if (i < 0 || i >= size) refuse_index(L, s, v->spec, a, name);
    address += i * v->layout.stride[a];
  }
  return address;
}

static void transfer_element(lua_State *L, const state *s, const value *v, char *address, void *element, bool writes) {
  kerf_device *device;
  kerf_error *error = &s->context->error;
  int width = dtype_width(v->spec.dtype);
  kerf_status status = context_device(s->context, v->storage->device, &device);
  if (status == KERF_OK)
    status = writes ? device->upload(device, address, element, width, error)
                    : device->download(device, element, address, width, error);
  if (status == KERF_OK && v->storage->context != s->context) status = device->synchronize(device, error);
  BINDING_CHECK(L, s, writes ? "set" : "get", status);
}

static inline int push_element(lua_State *L, const state *s, const value *v, char *address) {
  uint64_t element;
  if (v->storage->device != DEVICE_CPU) transfer_element(L, s, v, address, &element, false);
  binding_push_number(L, number_load(v->storage->device == DEVICE_CPU ? address : (char *)&element, v->spec.dtype));
  if (v->storage->lost) BINDING_CHECK(L, s, "get", value_check_read(s->context, v, 1));
  return 1;
}

static int get(lua_State *L) {
  const state *s = lua_touserdata(L, lua_upvalueindex(1));
  value v = tensor_argument(L, binding_handle(L, s, 1), "get");
  return push_element(L, s, &v, locate(L, s, &v, lua_gettop(L) - 1, "get"));
}

static int set(lua_State *L) {
  const state *s = lua_touserdata(L, lua_upvalueindex(1));
  handle *h = binding_handle(L, s, 1);
  if (h && h->kind == VALUE_STAND_IN)
    BINDING_CHECK(L, s, "set", value_check_writable(s->context, &(value){VALUE_STAND_IN, .spec = handle_spec(h)}));
  value v = tensor_argument(L, h, "set");
  if (!h->known_distinct || v.storage->read_only) BINDING_CHECK(L, s, "set", value_check_writable(s->context, &v));
  h->known_distinct = true;
  int last = lua_gettop(L);
  char *address = locate(L, s, &v, last - 2, "set");
  uint64_t element;
  number n;
  if (!read_number(L, last, &n) ||
      !number_store(n, v.spec.dtype, v.storage->device == DEVICE_CPU ? address : (char *)&element))
    BINDING_ERROR(L, s, "set", "%s does not fit in %T", binding_describe(L, s, last).text, v.spec.dtype);
  if (v.storage->device != DEVICE_CPU) transfer_element(L, s, &v, address, &element, true);
  lua_settop(L, 1);
  return 1;
}

static int item(lua_State *L) {
  const state *s = binding_state(L);
  value v = binding_check_tensor(L, s, 1, "item");
  if (spec_count(&v.spec) != 1)
    BINDING_ERROR(L, s, "item", "%S has %I elements, not 1; use get or totable", &v.spec, spec_count(&v.spec));
  return push_element(L, s, &v, value_address(&v));
}

/* Names are for methods, with one exception that is a slice. */
static bool key_is_name(lua_State *L) {
  if (lua_type(L, 2) != LUA_TSTRING) return false;
  const char *key = lua_tostring(L, 2);
  return *key && !key[scan_name_length(key)] && strcmp(key, "new") != 0;
}

static void check_key(lua_State *L, const state *s) {
  const handle *h = binding_handle(L, s, 2);
  int type = lua_type(L, 2);
  if (type == LUA_TNUMBER || type == LUA_TSTRING || (h && h->weak)) return;
  BINDING_ERROR(L, s, "index", "a key is an index or a slice like \"2:5, 1\", not %s; %s",
                binding_describe(L, s, 2).text,
                h ? "use take for indices, and filter for a mask" : "t:slice takes tables as ranges");
}

/* t[i] for an index from the start of a live tensor. False leaves all else to the slice rule. */
static bool push_row(lua_State *L, const state *s) {
  value row;
  if (!handle_plain_tensor(binding_handle(L, s, 1), &row) || row.spec.rank == 0) return false;
  int64_t i = whole_number_or_zero(L, 2);
  if (i < 1 || i > row.spec.size[0]) return false;
  row.layout.offset += (i - 1) * *row.layout.stride++;
  row.spec.size++;
  if (--row.spec.rank == 0) return push_element(L, s, &row, value_address(&row));
  if (spec_count(&row.spec) == 0) return false;
  binding_push_value(L, s, &row, 1);
  return true;
}

static int index_by_value(lua_State *L, state *s) {
  const handle *h = binding_check_handle(L, s, 1, "index");
  check_key(L, s);
  bool is_number = lua_type(L, 2) == LUA_TNUMBER;
  /* One past the end is nil, so that ipairs stops there. */
  if (is_number && h->rank > 0 && h->axis[0] >= 0 && whole_number_or_zero(L, 2) > 0 &&
      whole_number_or_zero(L, 2) - 1 == h->axis[0]) {
    BINDING_CHECK(L, s, "index", handle_value(s, h, &(value){0}));
    return 0;
  }
  if (lua_type(L, 2) == LUA_TSTRING || h->rank != 1) return binding_call_view_op(L, s, &op_slice);
  if (h->kind == VALUE_STAND_IN)
    BINDING_ERROR(L, s, "index", "%s has no data to read as a number; t:select(1, i) keeps the element in the pipeline",
                  binding_describe(L, s, 1).text);
  if (h->kind == VALUE_TENSOR) return get(L);
  binding_call_op(L, s, &op_slice);
  binding_push_value(L, s, &(value){VALUE_SPEC, .spec = {.dtype = number_dtype((kerf_dtype)h->dtype), .weak = true}},
                     0);
  return 1;
}

static int index_tensor(lua_State *L) {
  if (lua_type(L, 2) == LUA_TNUMBER && push_row(L, lua_touserdata(L, lua_upvalueindex(1)))) return 1;
  lua_pushvalue(L, 2);
  if (raw_get_type(L, lua_upvalueindex(2)) != LUA_TNIL) return 1;
  lua_settop(L, 2);
  state *s = binding_state(L);
  if (!key_is_name(L)) return index_by_value(L, s);
  if (*lua_tostring(L, 2) == '_') return 0; /* libraries probe for fields like __name */
  lua_pushvalue(L, 2);
  binding_call_hook(L, s, "advise", 1, 1);
  BINDING_ERROR(L, s, NULL, "tensors have no method %q%s", lua_tostring(L, 2),
                lua_isstring(L, 3) ? lua_tostring(L, 3) : "");
}

static int assign_key(lua_State *L) {
  state *s = binding_state(L);
  const handle *h = binding_check_handle(L, s, 1, "assign");
  lua_settop(L, 3);
  if (key_is_name(L)) BINDING_ERROR(L, s, NULL, "can't set the field %q: a tensor is not a table", lua_tostring(L, 2));
  check_key(L, s);
  if (h->kind == VALUE_TENSOR && h->rank == 1 && lua_type(L, 2) == LUA_TNUMBER && read_number(L, 3, &(number){0}))
    return set(L);
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_pushvalue(L, 1);
  lua_pushvalue(L, 2);
  lua_call(L, 2, 1);
  lua_replace(L, 1);
  lua_remove(L, 2);
  return binding_call_op(L, s, &op_assign);
}

/* Each metamethod has the methods, or the one that it needs, as a second upvalue. */
static void add_indexing(lua_State *L, const state *s, reference metatable) {
  binding_push(L, s, metatable);
  binding_push_state(L);
  binding_push(L, s, METHODS);
  lua_pushcclosure(L, index_tensor, 2);
  lua_setfield(L, -2, "__index");
  binding_push_state(L);
  binding_push(L, s, METHODS);
  lua_getfield(L, -1, "slice");
  lua_remove(L, -2);
  lua_pushcclosure(L, assign_key, 2);
  lua_setfield(L, -2, "__newindex");
  lua_pop(L, 1);
}

void binding_open_elements(lua_State *L, state *s) {
  binding_add_to(L, s, METHODS, (const luaL_Reg[]){{"get", get}, {"set", set}, {"item", item}, {0}});
  add_indexing(L, s, TENSOR_METATABLE);
  add_indexing(L, s, OWNER_METATABLE);
}
