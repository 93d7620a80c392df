/* The frame round each piece of work: the collector before it, and its results after. */
#include "binding.h"
#include "executor/launch.h"

enum { STACK_SLOTS = 4 * KERF_MAX_RANK };

/* Its argument is the work's first. Each new tensor's storage passes from the item to its owner. */
static int push_items(lua_State *L) {
  state *s = binding_state(L);
  const delivery *d = s->delivery;
  if (!d) return 0;
  s->delivery = NULL;
  if (d->text) lua_pushstring(L, d->text);
  if (d->as_table) lua_createtable(L, (int)d->count, 0);
  if (!d->as_table) binding_reserve(L, (int)d->count + LUA_MINSTACK);
  for (int64_t i = 0; i < d->count; i++) {
    value *v = &d->item[i];
    if (d->owns && v->kind == VALUE_TENSOR) {
      binding_push_adopted(L, s, v);
      v->storage = NULL;
      scope_offer(L, s);
    } else {
      binding_push_value(L, s, v, 1);
    }
    if (d->as_table) lua_rawseti(L, -2, i + 1);
  }
  return lua_gettop(L) - 1;
}

/* Under protection, because new storages and the working memory must be let go whatever happens. */
static int deliver(lua_State *L, state *s, delivery *d, arena_mark mark) {
  int top = lua_gettop(L);
  delivery *outer = s->delivery;
  s->delivery = d;
  binding_push(L, s, DELIVERER);
  lua_pushvalue(L, 1); /* with no arguments this is the deliverer, and nothing is a view */
  int status = lua_pcall(L, 1, LUA_MULTRET, 0);
  s->delivery = outer;
  if (d->owns) launch_drop(d->item, d->count);
  arena_rewind(&s->context->work, mark);
  return status == LUA_OK ? lua_gettop(L) - top : lua_error(L);
}

int binding_deliver_one(lua_State *L, state *s, value v, arena_mark mark) {
  int64_t size[KERF_MAX_RANK], stride[KERF_MAX_RANK], element;
  for (int a = 0; a < v.spec.rank; a++) {
    size[a] = v.spec.size[a];
    stride[a] = v.kind == VALUE_TENSOR ? v.layout.stride[a] : 0;
  }
  v.spec.size = size;
  v.layout.stride = stride;
  if (v.kind == VALUE_LITERAL) v.data = memcpy(&element, v.data, (size_t)dtype_width(v.spec.dtype));
  arena_rewind(&s->context->work, mark);
  binding_push_value(L, s, &v, 1);
  return 1;
}

int binding_run(lua_State *L, state *s, binding_work work, void *job, const char *name) {
  arena *memory = &s->context->work;
  binding_pace(L, s);
  if (!s->spare) binding_make_spare(L, s);
  int top = lua_gettop(L);
  for (bool last = false;; last = true) {
    binding_reserve(L, STACK_SLOTS);
    limit guard;
    limit_begin_call(L, s, &guard);
    arena_mark mark = arena_now(memory);
    delivery d = {0};
    kerf_status status = work(L, s, job, &d);
    limit_end_call(s, &guard);
    if (lua_gettop(L) != top) lua_settop(L, top);
    bool is_single = status == KERF_OK && d.count == 1 && !d.as_table;
    if (is_single && (!d.owns || d.item->kind != VALUE_TENSOR)) return binding_deliver_one(L, s, *d.item, mark);
    if (is_single && binding_push_spare(L, s, d.item)) {
      arena_rewind(memory, mark);
      scope_offer(L, s);
      return 1;
    }
    if (status == KERF_OK && (d.count || d.as_table || d.text)) return deliver(L, s, &d, mark);
    arena_rewind(memory, mark);
    if (status == KERF_OK) return 0;
    if (status != KERF_NO_MEMORY || last) binding_raise(L, s, name);
    binding_reclaim(L, s);
  }
}

void binding_open_run(lua_State *L, state *s) {
  binding_push_state(L);
  lua_pushcclosure(L, push_items, 1);
  lua_rawseti(L, LUA_REGISTRYINDEX, s->reference[DELIVERER]);
}
