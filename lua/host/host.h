/* What the files behind kerf_lua.h share. */
#ifndef KERF_LUA_HOST_H
#define KERF_LUA_HOST_H

#include "api/api.h"
#include "binding.h"
#include "kerf_lua.h"

/* Calls `function`, which pushes one value, with `job` as a light userdata. An error becomes the thread's last. */
kerf_status host_protect(lua_State *L, lua_CFunction function, void *job, const char *name);

/* Pushes one of kerf's modules, from the library's own copy. Raises. */
void host_require(lua_State *L, const state *s, const char *name);

#endif
