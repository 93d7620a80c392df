/* A pipeline's userdata. Its user value is the table from kerf.results, which says how to give its results back. */
#ifndef KERF_LUA_PIPELINE_H
#define KERF_LUA_PIPELINE_H

#include "binding.h"
#include "graph/graph.h"

typedef struct pipeline {
  USERDATA_START;
  uint64_t tag;
  box box; /* of a graph */
  bool is_finished, is_flat; /* flat: its body returned no table */
} pipeline;

/* NULL for any other value. */
static inline pipeline *binding_pipeline(lua_State *L, const state *s, int index) {
  pipeline *p = lua_touserdata(L, index);
  return p && lua_rawlen(L, index) == sizeof *p && p->tag == (s->tag ^ (uintptr_t)&p->box) ? p : NULL;
}

/* Reads "number", "integer", a spec string, a spec or a tensor's spec. */
kerf_status read_input_spec(lua_State *L, const state *s, int index, spec *shape);

#endif
