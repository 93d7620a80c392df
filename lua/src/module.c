/* kerf.core, the C half of the module. lua/kerf/init.lua makes the public table from it. */
#include "pipeline.h"
#include "structs.h"

static int type_of(lua_State *L) {
  static const char *const KINDS[] = {
      [VALUE_TENSOR] = "tensor", [VALUE_SIZE] = "size", [VALUE_SPEC] = "spec", [VALUE_STAND_IN] = "stand-in"};
  const state *s = binding_state(L);
  const handle *h = binding_handle(L, s, 1);
  lua_settop(L, 1);
  lua_pushstring(L, h                                     ? KINDS[h->kind]
                    : binding_pipeline(L, s, 1)           ? "pipeline"
                    : binding_structs(L, s, 1)            ? "structs"
                    : luaL_testudata(L, 1, "kerf.random") ? "random"
                                                          : NULL);
  return 1;
}

/* init.lua calls this, and the other chunks of the Lua half are named after the same folder. */
static int note_folder(lua_State *L) {
  static const char INIT[] = "init.lua";
  const state *s = binding_state(L);
  lua_Debug caller;
  if (!lua_getstack(L, 1, &caller) || !lua_getinfo(L, "S", &caller)) return 0;
  size_t length = strlen(caller.source), name = sizeof INIT - 1;
  if (length <= name || strcmp(caller.source + length - name, INIT) != 0) return 0;
  lua_pushlstring(L, caller.source, length - name);
  lua_rawseti(L, LUA_REGISTRYINDEX, s->reference[OWN_FOLDER]);
  return 0;
}

int luaopen_kerf_core(lua_State *L) {
  state *s = binding_open_state(L, NULL);
  lua_newtable(L);
  binding_open_run(L, s);
  binding_open_pace(L, s);
  binding_open_scopes(L, s);
  binding_open_limits(L);
  binding_open_ops(L, s);
  binding_open_sizes(L, s);
  binding_open_properties(L, s);
  binding_open_elements(L, s);
  binding_open_export(L, s);
  binding_open_making(L);
  binding_open_describing(L);
  binding_open_pipelines(L, s);
  binding_open_system(L);
  binding_open_settings(L);
  binding_open_tickets(L, s);
  binding_open_random(L);
  binding_open_files(L);
  binding_open_structs(L, s);
  if (s->is_sandbox) {
    lua_pushnil(L);
    lua_setfield(L, -2, "files");
  } else {
    binding_open_pointers(L, s);
  }
  binding_add_functions(L, (const luaL_Reg[]){{"type", type_of}, {"note_folder", note_folder}, {0}});
  binding_push(L, s, PIECES_METATABLE);
  lua_setfield(L, -2, "pieces_metatable");
  binding_push(L, s, HOOKS);
  lua_setfield(L, -2, "hooks");
  lua_pushliteral(L, "/" LUA_DIRSEP);
  lua_setfield(L, -2, "separators");
  lua_pushstring(L, KERF_VERSION);
  lua_setfield(L, -2, "version");
  return 1;
}
