/* kerf.settings. */
#include "arguments.h"

static const char *const NUMBERS[] = {"default", "float"};

/* kerf's Lua half is written for the default, so the setting passes over the chunks in its folder. */
bool settings_float_numbers(lua_State *L, const state *s) {
  lua_Debug caller;
  if (!s->floats_numbers) return false;
  return !lua_getstack(L, 1, &caller) || !lua_getinfo(L, "S", &caller) || !binding_is_own_chunk(L, s, caller.source);
}

static bool is_one_of(const char *name, const char *const *names) {
  while (*names && strcmp(name, *names) != 0) names++;
  return *names != NULL;
}

/* Arithmetic on numbers alone is how a pipeline computes its positions and sizes. */
static bool has_only_numbers(const call *c) {
  for (int64_t i = 0; i < c->inputs; i++)
    if (!spec_is_number(&c->in[i].spec)) return false;
  return true;
}

/* Whether its numbers have no say in the result's dtype, or could only be integers. */
static bool keeps_integers(const call *c) {
  const op *o = c->op;
  for (int i = 0; i < op_params(o); i++)
    if (o->params[i].type == PARAM_DTYPE && c->attr[i].given && o->traits & OP_FUNCTION) return true;
  return o->traits & OP_UPDATES || (o->traits & OP_ELEMENTWISE && has_only_numbers(c)) ||
         is_one_of(o->name, (const char *const[]){"band", "bor", "bxor", "shl", "shr", NULL});
}

/* A literal that came from Lua is in working memory, and both dtypes have one width. */
static void float_literal(value *v) {
  if (v->kind != VALUE_LITERAL || v->spec.dtype != KERF_I64) return;
  v->spec.dtype = KERF_F64;
  char *at = (char *)v->data;
  for (int64_t count = spec_count(&v->spec); count > 0; count--, at += sizeof(double))
    number_store(number_load(at, KERF_I64), KERF_F64, at);
}

void arguments_float_operands(call *c) {
  if (keeps_integers(c)) return;
  for (int i = 0; i < op_params(c->op); i++) {
    const param *p = &c->op->params[i];
    if (!c->attr[i].given || (p->type != PARAM_OPERAND && p->type != PARAM_OPERANDS)) continue;
    if (strcmp(p->name, "indices") == 0) continue;
    for (int64_t k = 0; k < c->attr[i].count; k++) float_literal(&c->in[c->attr[i].first + k]);
  }
}

static kerf_status read_settings(lua_State *L, state *s) {
  const char *numbers;
  TRY(read_options(L, s, 1, (const char *const[]){"numbers", NULL}));
  if (lua_isnil(L, -1)) return KERF_OK;
  TRY(read_text(L, s, -1, "numbers", &numbers));
  bool floats = strcmp(numbers, NUMBERS[true]) == 0;
  if (!floats && strcmp(numbers, NUMBERS[false]) != 0)
    return fail(s->context, "numbers must be %q or %q, not %q", NUMBERS[true], NUMBERS[false], numbers);
  s->floats_numbers = floats;
  return KERF_OK;
}

/* Gives the settings as they were, so that they can be put back. */
static int settings(lua_State *L) {
  state *s = binding_state(L);
  lua_settop(L, 1);
  if (!lua_isnil(L, 1)) binding_refuse_mod(L, s, "settings", "change them");
  lua_createtable(L, 0, 1);
  lua_pushstring(L, NUMBERS[s->floats_numbers]);
  lua_setfield(L, 2, "numbers");
  BINDING_CHECK(L, s, "settings", read_settings(L, s));
  lua_settop(L, 2);
  return 1;
}

void binding_open_settings(lua_State *L) { binding_add_functions(L, (const luaL_Reg[]){{"settings", settings}, {0}}); }
