/* kerf.limit. A limit holds for the whole Lua state while its function runs, and that function can't yield. So it
   covers every coroutine, metamethod and finalizer that runs meanwhile, and limits end in the order that they nest. */
#include "binding.h"

enum { MAX_DEPTH = 32 };

/* ---- The accounts ---- */

static void update_budget(const state *s) {
  int64_t budget = KERF_UNLIMITED;
  for (const limit *l = s->limits.innermost; l; l = l->outer) budget = smaller(budget, l->budget);
  s->context->script_budget = budget;
}

static void open_limit(state *s, limit *l, bounds given) {
  kerf_context *context = s->context;
  limit *outer = s->limits.innermost;
  int64_t held = context_held(context);
  *l = (limit){outer,
               ++s->limits.era,
               outer ? outer->depth + 1 : 1,
               .is_open = true,
               .is_sandbox = given.is_sandbox || (outer && outer->is_sandbox),
               .budget = given.memory < KERF_UNLIMITED - held ? held + given.memory : KERF_UNLIMITED,
               .held = held,
               .allowance = smaller(given.work, context->script_allowance),
               .outer_allowance = context->script_allowance};
  context->script_allowance = l->allowance;
  s->limits.innermost = l;
  update_budget(s);
}

static void deduct(int64_t *left, int64_t spent) {
  if (*left != KERF_UNLIMITED && spent > 0) *left -= smaller(spent, *left);
}

/* Gives the work done inside it. */
static int64_t close_limit(state *s, const limit *l) {
  int64_t spent = l->allowance - s->context->script_allowance;
  s->context->script_allowance = l->outer_allowance;
  deduct(&s->context->script_allowance, spent);
  s->limits.innermost = l->outer;
  update_budget(s);
  return spent;
}

void limit_discount(state *s, uint32_t era, int64_t bytes) {
  for (limit *l = s->limits.innermost; l && (int32_t)(l->era - era) > 0; l = l->outer) deduct(&l->budget, bytes);
  update_budget(s);
}

void limit_add_foreign(state *s, int64_t bytes) {
  for (limit *l = s->limits.innermost; l; l = l->outer) deduct(&l->budget, bytes);
  update_budget(s);
}

/* ---- Finalizers. One may run after its limit has ended, and Lua doesn't say whose it is. ---- */

void limit_open_for_finalizer(lua_State *L, state *s, limit *l) {
  if (may_be_finalizing(L)) open_limit(s, l, s->limits.for_finalizers);
}

void limit_close_for_finalizer(state *s, limit *l) {
  deduct(&s->limits.for_finalizers.work, close_limit(s, l));
  deduct(&s->limits.for_finalizers.memory, context_held(s->context) - l->held);
}

static bounds tighter(bounds a, bounds b) {
  return (bounds){smaller(a.memory, b.memory), smaller(a.work, b.work), a.is_sandbox || b.is_sandbox};
}

/* Pops a metatable. */
static void seal(lua_State *L, const char *name) {
  lua_pushstring(L, name);
  lua_setfield(L, -2, "__metatable");
  lua_pop(L, 1);
}

/* All scripts share these, so a mod could leave a metamethod in one for the host to run. The rest start sealed. */
static void seal_metatables(lua_State *L, const state *s) {
  binding_push(L, s, SHAPE_METATABLE);
  seal(L, "kerf.shape");
  binding_push(L, s, PIECES_METATABLE);
  seal(L, "kerf.pieces");
  luaL_getmetatable(L, "kerf.random");
  seal(L, "kerf.random");
}

static void bound_finalizers(lua_State *L, state *s, bounds given) {
  limiter *all = &s->limits;
  if (!all->has_limited) {
    seal_metatables(L, s);
    all->tightest = all->for_finalizers = given;
    all->has_limited = true;
  }
  all->tightest = tighter(all->tightest, given);
  bool renews = !all->innermost && !may_be_finalizing(L);
  all->for_finalizers = renews ? all->tightest : tighter(all->for_finalizers, given);
}

/* ---- Asking ---- */

static bool is_mod(lua_State *L, const state *s) {
  const limiter *all = &s->limits;
  return (all->innermost && all->innermost->is_sandbox) || (all->tightest.is_sandbox && may_be_finalizing(L));
}

static _Noreturn void refuse(lua_State *L, const state *s, const char *name, const char *action) {
  BINDING_ERROR(L, s, name, "only the host may %s, and this code is in a sandbox", action);
}

void binding_refuse_mod(lua_State *L, const state *s, const char *name, const char *action) {
  if (is_mod(L, s)) refuse(L, s, name, action);
}

void binding_refuse_sandbox(lua_State *L, const state *s, const char *name, const char *action) {
  if (s->is_sandbox || is_mod(L, s)) refuse(L, s, name, action);
}

static kerf_status try_charge(lua_State *L, state *s, double elements, int64_t bytes) {
  limit guard;
  limit_begin_call(L, s, &guard);
  kerf_status status = context_afford_in_script(s->context, bytes);
  if (status == KERF_OK) status = context_charge_work(s->context, elements);
  limit_end_call(s, &guard);
  return status;
}

void binding_charge(lua_State *L, state *s, double elements, int64_t bytes, const char *name) {
  kerf_status status = try_charge(L, s, elements, bytes);
  if (status == KERF_NO_MEMORY) {
    binding_reclaim(L, s);
    status = try_charge(L, s, elements, bytes);
  }
  BINDING_CHECK(L, s, name, status);
}

void binding_charge_file(lua_State *L, state *s, double elements) {
  kerf_context *context = s->context;
  s->limits.file_work += elements;
  if (context->work_limit && s->limits.file_work > (double)context->work_limit)
    BINDING_CHECK(L, s, NULL, context_afford_work(context, s->limits.file_work));
  binding_charge(L, s, elements, 0, NULL);
}

/* ---- Lua's side ---- */

static void end_file_call(state *s) {
  s->context->prepaid = 0;
  s->limits.file_work = 0;
}

/* prepay(elements) charges for a save at its start. The ops that it is made of are then free, up to as many. */
static int prepay(lua_State *L) {
  state *s = binding_state(L);
  double elements = luaL_checknumber(L, 1);
  luaL_argcheck(L, elements >= 0, 1, "negative");
  binding_charge_file(L, s, elements);
  if (context_limits_work(s->context) && elements < 0x1p62) s->context->prepaid = (int64_t)elements;
  return 0;
}

/* settle() ends a load or save. */
static int settle(lua_State *L) {
  end_file_call(binding_state(L));
  return 0;
}

static int is_sandboxed(lua_State *L) {
  const state *s = binding_state(L);
  lua_pushboolean(L, s->is_sandbox || is_mod(L, s));
  return 1;
}

static kerf_status read_bound(lua_State *L, const state *s, int index, const char *what, int64_t *bound) {
  double given = lua_isnil(L, index) ? INFINITY : lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : NAN;
  if (!(given >= 0))
    return fail(s->context, "%s must be a number from 0 up, not %s", what, binding_describe(L, s, index).text);
  *bound = given < 0x1p62 ? (int64_t)given : KERF_UNLIMITED;
  return KERF_OK;
}

static kerf_status read_bounds(lua_State *L, const state *s, bounds *given) {
  if (!lua_istable(L, 1) || !binding_is_callable(L, 2))
    return fail(s->context, "it takes a table like { work = 1e6 } and then a function, not %s",
                binding_describe(L, s, lua_istable(L, 1) ? 2 : 1).text);
  if (s->limits.innermost && s->limits.innermost->depth >= MAX_DEPTH)
    return fail(s->context, "limits nest at most %d deep", MAX_DEPTH);
  TRY(read_options(L, s, 1, (const char *const[]){"memory", "work", "sandbox", NULL}));
  TRY(read_bound(L, s, -3, "memory", &given->memory));
  TRY(read_bound(L, s, -2, "work", &given->work));
  if (!lua_isnil(L, -1) && !lua_isboolean(L, -1))
    return fail(s->context, "sandbox must be true or false, not %s", binding_describe(L, s, -1).text);
  given->is_sandbox = lua_toboolean(L, -1);
  lua_pop(L, 3);
  return KERF_OK;
}

static int call_limited(lua_State *L) {
  state *s = binding_state(L);
  bounds given = {0};
  limit l;
  BINDING_CHECK(L, s, "limit", read_bounds(L, s, &given));
  bound_finalizers(L, s, given);
  end_file_call(s);
  open_limit(s, &l, given);
  int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
  close_limit(s, &l);
  end_file_call(s);
  return status == LUA_OK ? lua_gettop(L) - 1 : lua_error(L);
}

void binding_open_limits(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {
      {"limit", call_limited}, {"is_sandboxed", is_sandboxed}, {"prepay", prepay}, {"settle", settle}, {0}};
  binding_add_functions(L, FUNCTIONS);
}
