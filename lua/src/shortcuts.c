/* The commonest copies, recognised before their arguments are read in full. */
#include "binding.h"
#include "ops/direct.h"

static inline bool read_alive(lua_State *L, const state *s, int index, value *v) {
  const handle *h = binding_handle(L, s, index);
  if (!h || h->kind != VALUE_TENSOR || !h->box->object) return false;
  *v = (value){VALUE_TENSOR, .layout = handle_layout(h), .storage = h->box->object};
  return true;
}

static bool update(lua_State *L, const state *s, const op *o) {
  value to, from;
  number n;
  if (lua_gettop(L) != 2 || !read_alive(L, s, 1, &to)) return false;
  bool is_done = o == &op_assign && read_alive(L, s, 2, &from)
                     ? direct_assign(s->context, &to, &from)
                     : read_number(L, 2, &n) && direct_fill(s->context, &to, n);
  if (is_done) lua_settop(L, 1);
  return is_done;
}

static bool clone_tensor(lua_State *L, state *s, const op *o) {
  value to, from;
  if (lua_gettop(L) != 1 || !read_alive(L, s, 1, &from) || !direct_reaches(&from)) return false;
  if (o == &op_contiguous && layout_is_contiguous(&from.layout)) return false;
  const handle *h = lua_touserdata(L, 1);
  binding_push_new(L, s, from.spec, o->name);
  BINDING_CHECK(L, s, o->name, handle_value(s, h, &from)); /* a finalizer may have freed it */
  (void)handle_value(s, lua_touserdata(L, 2), &to);
  direct_copy(s->context, &to, &from);
  return true;
}

bool binding_shortcut(lua_State *L, state *s, const op *o) {
  if (o == &op_assign || o == &op_fill) return update(L, s, o);
  return (o == &op_clone || o == &op_contiguous) && clone_tensor(L, s, o);
}
