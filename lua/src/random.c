/* kerf.random and its generators. */
#include "arguments.h"
#include "graph/graph.h"

static const char GENERATOR[] = "kerf.random";

typedef struct generator_box {
  USERDATA_START;
  uint64_t tag;
  box box;
} generator_box;

static uint64_t tag_for(const state *s, const generator_box *g) { return s->tag ^ (uintptr_t)g ^ (uintptr_t)GENERATOR; }

static generator_box *generator_at(lua_State *L, const state *s, int index) {
  generator_box *g = lua_touserdata(L, index);
  return g && lua_rawlen(L, index) == sizeof *g && g->tag == tag_for(s, g) ? g : NULL;
}

kerf_status read_generator(lua_State *L, const state *s, int index, const char *method, storage **result) {
  const generator_box *g = generator_at(L, s, index);
  *result = g ? g->box.object : NULL;
  if (*result) return KERF_OK;
  return fail(s->context, "%s is not a generator; call it as generator:%s(...)", binding_describe(L, s, index).text,
              method);
}

static int64_t current_trace(const state *s) { return s->context->tracing ? s->context->tracing->trace : 0; }

static void drop(void *object) { storage_drop(object); }

static int push_generator(lua_State *L, state *s, generator start, const char *name) {
  generator_box *g = lua_newuserdata(L, sizeof *g);
  *g = (generator_box){.tag = tag_for(s, g)};
  luaL_setmetatable(L, GENERATOR);
  box_open(L, s, &g->box, drop);
  storage *made;
  BINDING_CHECK(L, s, name, generator_create(s->context, start, current_trace(s), &made));
  box_give(&g->box, made);
  return 1;
}

static int new_generator(lua_State *L) {
  state *s = binding_state(L);
  int64_t seed;
  if (lua_isnoneornil(L, 1))
    BINDING_ERROR(L, s, "random", "the seed is missing; os.time() gives a new one each second");
  BINDING_CHECK(L, s, "random", read_integer(L, s, 1, "the seed", &seed));
  if (!lua_isnoneornil(L, 2))
    BINDING_ERROR(L, s, "random", "the seed is the only argument; draw with kerf.random(seed):uniform(shape)");
  return push_generator(L, s, (generator){(uint64_t)seed, 0}, "random");
}

static int clone_generator(lua_State *L) {
  state *s = binding_state(L);
  storage *source;
  BINDING_CHECK(L, s, "clone", read_generator(L, s, 1, "clone", &source));
  if (s->context->tracing && generator_trace(source) != current_trace(s))
    BINDING_ERROR(L, s, "clone",
                  "a captured generator's state is not known until the pipeline runs; clone it outside the body");
  return push_generator(L, s, *generator_in(source), "clone");
}

static int show(lua_State *L) {
  const state *s = binding_state(L);
  storage *source;
  BINDING_CHECK(L, s, "__tostring", read_generator(L, s, 1, "__tostring", &source));
  char buffer[80];
  text t = text_open(s->context, buffer, sizeof buffer);
  text_add(&t, "random(%I) after %I draws", (int64_t)generator_in(source)->seed, (int64_t)generator_in(source)->draws);
  lua_pushstring(L, buffer);
  return 1;
}

static int collect(lua_State *L) {
  state *s = lua_touserdata(L, lua_upvalueindex(1));
  generator_box *g = generator_at(L, s, 1);
  if (g) box_release(s, &g->box);
  return 0;
}

void binding_open_random(lua_State *L) {
  luaL_newmetatable(L, GENERATOR);
  binding_add_functions(L, (const luaL_Reg[]){{"__tostring", show}, {"__gc", collect}, {0}});
  lua_newtable(L);
  binding_add_functions(L, (const luaL_Reg[]){{"clone", clone_generator}, {0}});
  for (const op *const *o = OPS; *o; o++)
    if ((*o)->params->type == PARAM_GENERATOR) binding_add_op(L, *o);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
  binding_add_functions(L, (const luaL_Reg[]){{"random", new_generator}, {0}});
}
