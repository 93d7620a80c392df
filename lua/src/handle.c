/* Between the core's values and their userdata. */
#include "binding.h"
#include "graph/graph.h"

kerf_status handle_value(const state *s, const handle *h, value *v) {
  if (h->kind == VALUE_TENSOR) {
    *v = (value){VALUE_TENSOR, .layout = handle_layout(h), .storage = h->box->object};
    if (v->storage) return v->storage->borrowed ? value_check_alive(s->context, v) : KERF_OK;
    return fail(s->context, "the memory of this %S has been freed%s", &v->spec,
                h->box->ended_with_scope ? " by the kerf.scope that made it; return it from there, or call keep" : "");
  }
  *v = (value){(value_kind)h->kind, .spec = handle_spec(h), .id = h->offset};
  if (h->kind != VALUE_STAND_IN || (s->context->tracing && s->context->tracing->trace == h->trace)) return KERF_OK;
  return fail(s->context,
              "the stand-in %S is used outside the body of its pipeline; return it from there, or pass it as an input",
              &v->spec);
}

handle *binding_check_handle(lua_State *L, const state *s, int index, const char *name) {
  handle *h = binding_handle(L, s, index);
  if (h && h->kind != VALUE_SIZE) return h;
  BINDING_ERROR(
      L, s, name,
      index == 1 ? "expected a tensor, not %s; call it with a colon, as t:%s(...)" : "expected a tensor, not %s",
      binding_describe(L, s, index).text, name);
}

value binding_check_tensor(lua_State *L, const state *s, int index, const char *name) {
  value v;
  BINDING_CHECK(L, s, name, handle_value(s, binding_check_handle(L, s, index, name), &v));
  if (v.kind == VALUE_TENSOR) return v;
  BINDING_ERROR(L, s, name, "%s has no data%s", binding_describe(L, s, index).text,
                v.kind == VALUE_SPEC ? "" : " while its pipeline is being described; return it, and read the result");
}

void binding_push_number(lua_State *L, number n) {
  if (n.dtype == KERF_F64) {
    lua_pushnumber(L, n.real);
  } else if (n.dtype == KERF_I64) {
    lua_pushinteger(L, n.integer);
  } else {
    lua_pushboolean(L, n.integer != 0);
  }
}

static handle *push_handle(lua_State *L, const state *s, const value *v, reference metatable) {
  size_t axes = (size_t)spec_axes(&v->spec), words = v->kind == VALUE_TENSOR ? 2 * axes : axes;
  size_t bytes = sizeof(handle) + words * sizeof(int64_t) + (metatable == OWNER_METATABLE ? sizeof(box) : 0);
  handle *h = lua_newuserdata(L, bytes);
  *h = (handle){.tag = handle_tag(s, h, bytes),
                .offset = v->kind == VALUE_TENSOR ? v->layout.offset : v->id,
                .kind = (uint8_t)v->kind,
                .dtype = (uint8_t)v->spec.dtype,
                .rank = (int8_t)v->spec.rank,
                .weak = v->spec.weak,
                .owner = metatable == OWNER_METATABLE};
  for (size_t a = 0; a < axes; a++) {
    h->axis[a] = v->spec.size[a];
    if (v->kind == VALUE_TENSOR) h->axis[axes + a] = v->layout.stride[a];
  }
  if (h->owner) h->box = memset(h->axis + words, 0, sizeof(box));
  binding_push(L, s, metatable);
  lua_setmetatable(L, -2);
  return h;
}

void binding_push_size(lua_State *L, const state *s, dim size) {
  if (dim_known(size)) {
    lua_pushinteger(L, size);
  } else {
    push_handle(L, s, &(value){VALUE_SIZE, .spec = {.dtype = KERF_I64, .weak = true}, .size = size}, SIZE_METATABLE);
  }
}

void binding_push_value(lua_State *L, const state *s, const value *v, int source) {
  if (v->kind == VALUE_LITERAL) {
    binding_push_number(L, value_number(v));
  } else if (v->kind == VALUE_SIZE) {
    binding_push_size(L, s, v->size);
  } else if (v->kind == VALUE_TENSOR) {
    box *shared = ((const handle *)lua_touserdata(L, source))->box;
    push_handle(L, s, v, TENSOR_METATABLE)->box = shared;
    anchor_view(L, source);
  } else {
    int64_t trace = v->kind == VALUE_STAND_IN ? s->context->tracing->trace : 0;
    push_handle(L, s, v, TENSOR_METATABLE)->trace = trace;
  }
}

static void drop_storage(void *object) { storage_drop(object); }

static handle *push_empty_owner(lua_State *L, const state *s, const layout *where) {
  handle *h = push_handle(L, s, &(value){VALUE_TENSOR, .layout = *where}, OWNER_METATABLE);
  anchor_owner(L);
  return h;
}

handle *binding_push_owner(lua_State *L, state *s, const layout *where) {
  handle *h = push_empty_owner(L, s, where);
  box_open(L, s, h->box, drop_storage);
  return h;
}

void binding_hold(state *s, handle *owner, storage *memory) {
  storage_retain(memory);
  if (memory->context == s->context) {
    box_give(owner->box, memory);
  } else {
    storage_settle(memory);
    box_give_foreign(s, owner->box, memory);
  }
}

void binding_push_adopted(lua_State *L, state *s, const value *v) {
  box_give_new(s, push_empty_owner(L, s, &v->layout)->box, v->storage);
}

enum { SPARE_RANK = 4 };

void binding_make_spare(lua_State *L, state *s) {
  static const int64_t ZEROS[SPARE_RANK];
  handle *h = push_empty_owner(L, s, &(layout){{ZEROS, .rank = SPARE_RANK}, ZEROS});
  lua_rawseti(L, LUA_REGISTRYINDEX, s->reference[SPARE_OWNER]);
  s->spare = h;
}

bool binding_push_spare(lua_State *L, state *s, const value *v) {
  handle *h = s->spare;
  int rank = v->spec.rank;
  if (!h || rank > SPARE_RANK) return false;
  s->spare = NULL;
  h->dtype = (uint8_t)v->spec.dtype;
  h->rank = rank;
  for (int a = 0; a < rank; a++) {
    h->axis[a] = v->spec.size[a];
    h->axis[rank + a] = v->layout.stride[a];
  }
  box_give_new(s, h->box, v->storage);
  binding_push(L, s, SPARE_OWNER);
  lua_pushboolean(L, false);
  lua_rawseti(L, LUA_REGISTRYINDEX, s->reference[SPARE_OWNER]);
  return true;
}

static kerf_status create_storage(lua_State *L, state *s, int64_t bytes, storage **memory) {
  limit guard;
  limit_begin_call(L, s, &guard);
  kerf_status status = storage_create(s->context, DEVICE_CPU, bytes, memory);
  limit_end_call(s, &guard);
  return status;
}

char *binding_push_new(lua_State *L, state *s, spec shape, const char *name) {
  if (!spec_fits(&shape)) BINDING_ERROR(L, s, name, "%S is too large: a tensor has fewer than 2^62 bytes", &shape);
  int64_t stride[KERF_MAX_RANK];
  shape.weak = false;
  layout where = layout_contiguous(shape, stride);
  binding_pace(L, s);
  handle *h = push_empty_owner(L, s, &where);
  storage *memory;
  if (create_storage(L, s, spec_bytes(&shape), &memory) != KERF_OK) {
    binding_reclaim(L, s);
    BINDING_CHECK(L, s, name, create_storage(L, s, spec_bytes(&shape), &memory));
  }
  box_give_new(s, h->box, memory);
  scope_offer(L, s);
  return memory->data;
}
