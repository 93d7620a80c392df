/* kerf in a host's own lua_State. The library holds the Lua half too, so it reads no files.

   Failures are reported as in kerf.h. Only the luaopen_ functions raise Lua errors; the rest leave the stack as it was
   when they fail. */
#ifndef KERF_LUA_H
#define KERF_LUA_H

#include "kerf.h"

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

/* For package.preload or luaL_requiref. Both open kerf with no options, unless it is open already. */
KERF_API int luaopen_kerf(lua_State *L);
KERF_API int luaopen_kerf_compat(lua_State *L);

/* kerf gives scripts no files, no raw pointers and no control of threads. Lua's own libraries are up to the host. */
enum { KERF_SANDBOX = 1 };

KERF_API kerf_context *kerf_lua_open_for(int lua_version, lua_State *L, const kerf_allocator *allocator,
                                         unsigned flags);

/* Opens kerf and pushes its table, which `require "kerf"` will also give. Needs Lua's base, string, table and math
   libraries. Gives the state's context, on which to set threads, limits and streams. `allocator` may be NULL. */
static inline kerf_context *kerf_lua_open(lua_State *L, const kerf_allocator *allocator, unsigned flags) {
  return kerf_lua_open_for(LUA_VERSION_NUM, L, allocator, flags);
}

/* To use it is to use the state, so keep to the state's thread. It lasts until lua_close. */
KERF_API kerf_context *kerf_lua_context(lua_State *L);

/* Pushes a view of the tensor, from any context. You keep your reference. */
KERF_API kerf_status kerf_lua_push(lua_State *L, const kerf_tensor *tensor);
/* `bytes` is u8[N, sizeof(struct)]. The script sees those fields as tensors, and no other byte. If it came straight
   from kerf_borrow, the fields have as many rows as kerf_repoint last gave it. */
KERF_API kerf_status kerf_lua_push_structs(lua_State *L, const kerf_tensor *bytes, const kerf_field *field,
                                           int64_t fields);

/* Both give a reference that is yours to release, and that outlives the state. */
KERF_API kerf_tensor *kerf_lua_to_tensor(lua_State *L, int index);
/* Its results come in the order that the body returned them; in a table, the array and then the names, sorted. While
   the state is open, to use the pipeline is to use the state. */
KERF_API kerf_pipeline *kerf_lua_to_pipeline(lua_State *L, int index);

#ifdef __cplusplus
}
#endif
#endif
