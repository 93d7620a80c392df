/* An array of structs, whose fields a script reads as tensors. */
#ifndef KERF_LUA_STRUCTS_H
#define KERF_LUA_STRUCTS_H

#include "binding.h"
#include "tensor/borrow.h"

/* Its user value is a table. [0] is the tensor of bytes, which the script never gets, because a host's struct may hold
   pointers. For field i, [i] is its name, [name] is i, and [-i] is its last view, so that a frame allocates nothing. */
typedef struct structs {
  USERDATA_START;
  uint64_t tag;
  int fields;
  bool follows_host; /* it has as many rows as the host's memory has now */
  member field[];
} structs;

/* NULL for any other value. */
static inline structs *binding_structs(lua_State *L, const state *s, int index) {
  structs *self = lua_touserdata(L, index);
  return self && lua_rawlen(L, index) >= sizeof *self && self->tag == (s->tag ^ (uintptr_t)self->field) ? self : NULL;
}

/* All three raise. The first pushes one with room for that many fields, and then its table. */
structs *structs_push(lua_State *L, const state *s, int64_t fields);
/* The table is on top of the stack. */
member *structs_add_field(lua_State *L, const state *s, structs *self, const char *name, const char *source,
                          int64_t offset);
/* Pops the tensor of bytes, and the table under it. */
void structs_finish(lua_State *L, const state *s, structs *self);

#endif
