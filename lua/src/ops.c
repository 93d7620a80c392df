/* Every op as a method, function or operator. */
#include <stdlib.h>

#include "arguments.h"
#include "graph/graph.h"

typedef struct op_job {
  const op *op;
  int options; /* the stack index of the options table, or 0 */
  bool has_out, has_names;
  int64_t results;
} op_job;

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The names are on top of the stack. */
static kerf_status check_names(const arguments *a) {
  int64_t count;
  TRY(read_length(a->L, a->s, -1, "names", &count));
  if (count != a->call.outputs) return fail(a->s->context, "there are %I names for %I pieces", count, a->call.outputs);
  const char **name = arena_take(&a->s->context->work, (uint64_t)count * sizeof *name);
  if (!name) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < count; i++) {
    lua_rawgeti(a->L, -1, i + 1);
    TRY(read_text(a->L, a->s, -1, "each name", &name[i]));
    lua_pop(a->L, 1);
  }
  qsort(name, (size_t)count, sizeof *name, compare_names);
  for (int64_t i = 1; i < count; i++)
    if (strcmp(name[i - 1], name[i]) == 0) return fail(a->s->context, "two pieces have the name %q", name[i]);
  return KERF_OK;
}

static kerf_status check_text_sizes(const call *c) {
  for (int64_t i = 0; i < c->inputs; i++)
    if (c->in[i].kind >= VALUE_SPEC) return KERF_OK;
  return fail(c->context, "a tensor's sizes must be numbers, not strings; names and \"?\" are for specs");
}

static kerf_status run_op(lua_State *L, state *s, void *data, delivery *d) {
  op_job *job = data;
  arguments a;
  call *c = &a.call;
  kerf_status status = arguments_read(&a, L, s, job->op);
  if (status == KERF_OK && a.has_text_sizes) status = check_text_sizes(c);
  if (status != KERF_OK) return blame(s->context, status, job->op->name);
  if (a.has_names) {
    TRY(call_infer(c));
    TRY(blame(s->context, check_names(&a), job->op->name));
  }
  TRY(call_dispatch(c, s->context->tracing ? binding_location(L, s).text : ""));
  *job = (op_job){job->op, a.options, c->destination != NULL, a.has_names, c->outputs};
  if (!job->has_out && !(job->op->traits & OP_UPDATES))
    *d = (delivery){c->out, c->outputs, c->owns, job->op->traits & OP_PIECES};
  return KERF_OK;
}

static void push_option(lua_State *L, int options, const char *name) {
  lua_pushstring(L, name);
  lua_rawget(L, options);
}

/* A finalizer may have changed the options since they were checked. */
static void push_each_out(lua_State *L, int options, int count) {
  push_option(L, options, "out");
  if (!lua_istable(L, -1)) lua_newtable(L);
  for (int i = 1; i <= count; i++) lua_rawgeti(L, -i, i);
}

/* The pieces are on top of the stack. A finalizer may have changed any table since it was checked. */
static void name_pieces(lua_State *L, int options) {
  int pieces = lua_gettop(L);
  push_option(L, options, "names");
  for (int i = 1; lua_istable(L, pieces) && lua_istable(L, pieces + 1); i++) {
    lua_rawgeti(L, pieces + 1, i);
    if (lua_isnil(L, -1)) break;
    lua_rawgeti(L, pieces, i);
    lua_rawset(L, pieces);
  }
  lua_settop(L, pieces);
}

int binding_call_op(lua_State *L, state *s, const op *o) {
  op_job job = {o};
  binding_run(L, s, run_op, &job, NULL);
  if (o->traits & OP_SEVERAL) {
    if (job.has_out) push_each_out(L, job.options, (int)job.results);
    return (int)job.results;
  }
  if (job.has_out) {
    push_option(L, job.options, "out");
  } else if (o->traits & OP_UPDATES) {
    lua_settop(L, 1);
  } else if (o->traits & OP_PIECES) {
    binding_push(L, s, PIECES_METATABLE);
    lua_setmetatable(L, -2);
  }
  if (job.has_names) name_pieces(L, job.options);
  return 1;
}

static int call_method(lua_State *L) {
  return binding_call_op(L, binding_state(L), lua_touserdata(L, lua_upvalueindex(2)));
}

static int call_view_method(lua_State *L) {
  return binding_call_view_op(L, binding_state(L), lua_touserdata(L, lua_upvalueindex(2)));
}

/* Lua gives a unary operator its operand twice. */
static int call_operator(lua_State *L) {
  const op *o = lua_touserdata(L, lua_upvalueindex(2));
  if (!o->params[1].name) lua_settop(L, 1);
  return binding_call_op(L, binding_state(L), o);
}

static void set_op(lua_State *L, const op *o, lua_CFunction function, const char *name) {
  binding_push_state(L);
  lua_pushlightuserdata(L, (void *)o);
  lua_pushcclosure(L, function, 2);
  lua_setfield(L, -2, name);
}

void binding_add_op(lua_State *L, const op *o) { set_op(L, o, call_method, o->name); }

static void add_operators(lua_State *L, const state *s, reference metatable) {
  static const struct {
    const char *event;
    const op *op;
  } OPERATORS[] = {{"__add", &op_add},   {"__sub", &op_sub}, {"__mul", &op_mul},   {"__div", &op_div},
                   {"__idiv", &op_idiv}, {"__mod", &op_mod}, {"__pow", &op_pow},   {"__unm", &op_neg},
                   {"__band", &op_band}, {"__bor", &op_bor}, {"__bxor", &op_bxor}, {"__bnot", &op_bnot},
                   {"__shl", &op_shl},   {"__shr", &op_shr}};
  binding_push(L, s, metatable);
  for (size_t i = 0; i < sizeof OPERATORS / sizeof *OPERATORS; i++)
    set_op(L, OPERATORS[i].op, call_operator, OPERATORS[i].event);
  lua_pop(L, 1);
}

static int refuse_order(lua_State *L) {
  const state *s = binding_state(L);
  BINDING_ERROR(L, s, NULL, "Lua's < and <= can't give a tensor; use a:lt(b), a:le(b), a:gt(b) or a:ge(b)");
}

static int show_pieces(lua_State *L) {
  lua_settop(L, 1);
  binding_call_hook(L, binding_state(L), "show_pieces", 1, 1);
  return 1;
}

void binding_open_ops(lua_State *L, state *s) {
  int module = lua_gettop(L);
  binding_push(L, s, METHODS);
  lua_newtable(L);
  for (const op *const *o = OPS; *o; o++) {
    if (*o == &op_expect || (*o)->params->type == PARAM_GENERATOR) continue;
    lua_pushvalue(L, (*o)->traits & OP_FUNCTION ? module : (*o)->traits & OP_INTERNAL ? module + 2 : module + 1);
    bool gives_views = *o == &op_slice || ((*o)->traits & OP_PIECES && (*o)->sharing == SHARES_ALWAYS);
    set_op(L, *o, gives_views ? call_view_method : call_method, (*o)->name);
    lua_pop(L, 1);
  }
  lua_setfield(L, module, "ported");
  lua_setfield(L, module, "methods");
  add_operators(L, s, TENSOR_METATABLE);
  add_operators(L, s, OWNER_METATABLE);
  add_operators(L, s, SIZE_METATABLE);
  binding_add_to(L, s, TENSOR_METATABLE, (const luaL_Reg[]){{"__lt", refuse_order}, {"__le", refuse_order}, {0}});
  binding_add_to(L, s, PIECES_METATABLE, (const luaL_Reg[]){{"__tostring", show_pieces}, {0}});
}
