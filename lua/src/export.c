/* Whole tensors as strings, as tables and on other devices. */
#include "binding.h"
#include "ops/eager.h"

static kerf_status move_tensor(lua_State *L, state *s, void *job, delivery *d) {
  int device = *(int *)job;
  value v, *result = arena_take(&s->context->work, sizeof *result);
  if (!result) return KERF_NO_MEMORY;
  TRY(read_tensor(L, s, 1, "the first argument", &v));
  *result = v;
  *d = (delivery){result, 1, v.kind == VALUE_TENSOR && v.storage->device != device};
  return d->owns ? transfer(s->context, &v, device, result) : KERF_OK;
}

static int to_device(lua_State *L) {
  state *s = binding_state(L);
  const char *name;
  int device;
  if (binding_check_handle(L, s, 1, "to")->kind == VALUE_STAND_IN)
    BINDING_ERROR(L, s, "to", "a pipeline runs where its inputs are; move those, or its results");
  BINDING_CHECK(L, s, "to", read_text(L, s, 2, "the device", &name));
  if (dtype_from_name(name, strlen(name), &(kerf_dtype){0}))
    BINDING_ERROR(L, s, "to", "%q is not a device; use cast for a dtype", name);
  if (context_parse_device(s->context, name, &device) != KERF_OK)
    BINDING_ERROR(L, s, "to", "unknown device %q: %s", name, s->context->error.text);
  return binding_run(L, s, move_tensor, &device, "to");
}

static int to_bytes(lua_State *L) {
  state *s = binding_state(L);
  value v = binding_check_tensor(L, s, 1, "bytes");
  if ((uint64_t)spec_bytes(&v.spec) > PTRDIFF_MAX)
    BINDING_ERROR(L, s, "bytes", "out of memory: %S is too large", &v.spec);
  binding_charge(L, s, (double)spec_count(&v.spec), spec_bytes(&v.spec), "bytes");
  size_t bytes = (size_t)spec_bytes(&v.spec);
  lua_settop(L, 1);
  char *data = lua_newuserdata(L, bytes);
  v = binding_check_tensor(L, s, 1, "bytes");
  arena_mark mark = arena_now(&s->context->work);
  int64_t prepaid = s->context->prepaid;
  s->context->prepaid = spec_count(&v.spec);
  kerf_status status = transfer_to_host(s->context, &v, data);
  s->context->prepaid = prepaid;
  arena_rewind(&s->context->work, mark);
  BINDING_CHECK(L, s, "bytes", status);
  lua_pushlstring(L, data, bytes);
  return 1;
}

/* Making a table may run a finalizer, so the tensor is looked up again after each. */
static void push_level(lua_State *L, const state *s, const layout *where, int axis, int64_t offset) {
  int size = (int)where->spec.size[axis];
  bool is_last = axis + 1 == where->spec.rank;
  lua_createtable(L, size, 0);
  const char *data = binding_check_tensor(L, s, 1, "totable").storage->data;
  for (int i = 0; i < size; i++) {
    if (is_last) {
      binding_push_number(L, number_load(data + offset + i * where->stride[axis], where->spec.dtype));
    } else {
      push_level(L, s, where, axis + 1, offset + i * where->stride[axis]);
    }
    lua_rawseti(L, -2, i + 1);
  }
}

static int to_table(lua_State *L) {
  state *s = binding_state(L);
  value v = binding_check_tensor(L, s, 1, "totable");
  int64_t cells = 1;
  for (int a = 0; a < v.spec.rank && v.spec.size[a]; a++) cells *= v.spec.size[a];
  if (cells > MAX_TABLE_CELLS)
    BINDING_ERROR(L, s, "totable", "%S has more than %d elements; slice it first", &v.spec, MAX_TABLE_CELLS);
  bool is_on_cpu = v.storage->device == DEVICE_CPU; /* if not, the copy is charged for */
  binding_charge(L, s, is_on_cpu ? (double)cells : 0, cells * (int64_t)sizeof(lua_Number), "totable");
  if (!is_on_cpu) {
    binding_run(L, s, move_tensor, &(int){DEVICE_CPU}, "totable");
    lua_replace(L, 1);
  }
  binding_reserve(L, KERF_MAX_RANK + LUA_MINSTACK);
  v = binding_check_tensor(L, s, 1, "totable");
  if (v.spec.rank == 0) {
    binding_push_number(L, number_load(value_address(&v), v.spec.dtype));
  } else {
    push_level(L, s, &v.layout, 0, v.layout.offset);
  }
  binding_check_tensor(L, s, 1, "totable"); /* A mapped file may have been truncated meanwhile. */
  return 1;
}

void binding_open_export(lua_State *L, state *s) {
  binding_add_to(L, s, METHODS, (const luaL_Reg[]){{"to", to_device}, {"bytes", to_bytes}, {"totable", to_table}, {0}});
}
