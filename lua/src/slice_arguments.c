/* The two ways to write a slice: an expression with values for its `?`s, or one item per argument. */
#include "arguments.h"
#include "ops/eager.h"
#include "ops/slice.h"

typedef struct placeholders {
  const arguments *a;
  int next;
} placeholders;

/* No size reaches DIM_LIMIT, so a longer step acts as that one does. */
static kerf_status read_step(const arguments *a, int index, dim *d) {
  if (binding_handle(a->L, a->s, index)) return read_dim(a->L, a->s, index, "the step", d);
  TRY(read_integer(a->L, a->s, index, "the step", d));
  if (!dim_known(*d)) *d = -DIM_LIMIT;
  return KERF_OK;
}

static kerf_status next_value(void *user, bool is_step, dim *d) {
  placeholders *p = user;
  const arguments *a = p->a;
  if (p->next > a->last)
    return fail(a->s->context, "a ? has no value; give one for each, as in t:slice(\"?:?\", 2, 5)");
  return is_step ? read_step(a, p->next++, d) : read_dim(a->L, a->s, p->next++, "the value for a ?", d);
}

static kerf_status read_range_field(const arguments *a, slice_item *item) {
  static const char *const NAMES[] = {"first", "last", "step"};
  lua_State *L = a->L;
  int64_t field = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
  for (int i = 0; i < 3 && lua_type(L, -2) == LUA_TSTRING; i++)
    if (strcmp(lua_tostring(L, -2), NAMES[i]) == 0) field = i + 1;
  if (field < 1 || field > 3)
    return fail(a->s->context, "a range is { first, last, step }, and has a stray key, %s",
                binding_describe(L, a->s, -2).text);
  int64_t flag = SLICE_HAS_FIRST << (field - 1);
  if (item->form & flag) return fail(a->s->context, "a range gives its %s twice", NAMES[field - 1]);
  item->form |= flag;
  if (field == 3) return read_step(a, -1, &item->step);
  return read_dim(L, a->s, -1, "a range's bound", field == 1 ? &item->first : &item->last);
}

static bool is_word(lua_State *L, int index, const char *word) {
  return lua_type(L, index) == LUA_TSTRING && lua_rawlen(L, index) == 3 && strcmp(lua_tostring(L, index), word) == 0;
}

static kerf_status read_item(const arguments *a, int index, slice_item *item) {
  lua_State *L = a->L;
  *item = (slice_item){is_word(L, index, "...") ? SLICE_ELLIPSIS : SLICE_NEW, .step = 1};
  if (item->form == SLICE_ELLIPSIS || is_word(L, index, "new")) return KERF_OK;
  if (lua_type(L, index) == LUA_TSTRING)
    return fail(a->s->context, "an item is an index, a range like { 2, 5 }, \"...\" or \"new\", not %s",
                binding_describe(L, a->s, index).text);
  item->form = lua_type(L, index) == LUA_TTABLE ? SLICE_RANGE : SLICE_INDEX;
  if (item->form == SLICE_INDEX) return read_dim(L, a->s, index, "an index", &item->first);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) TRY(read_range_field(a, item));
  item->form &= SLICE_KIND | SLICE_HAS_FIRST | SLICE_HAS_LAST;
  return KERF_OK;
}

static kerf_status read_expression(const arguments *a, int index, slice_item *item, int *count) {
  const char *source;
  placeholders p = {a, index + 1};
  TRY(read_text(a->L, a->s, index, "the expression", &source));
  TRY(slice_parse(a->s->context, source, next_value, &p, item, count));
  if (p.next > a->last) return KERF_OK;
  return fail(a->s->context, "%q has no ? for %s", source, binding_describe(a->L, a->s, p.next).text);
}

kerf_status arguments_read_slice(const arguments *a, int index, attr *items) {
  slice_item *item = arena_take(&a->s->context->work, MAX_SLICE_ITEMS * sizeof *item);
  if (!item) return KERF_NO_MEMORY;
  int count = a->last - index + 1;
  if (count && lua_type(a->L, index) == LUA_TSTRING &&
      (count == 1 || lua_rawlen(a->L, index) != 3 || !(is_word(a->L, index, "...") || is_word(a->L, index, "new")))) {
    TRY(read_expression(a, index, item, &count));
  } else {
    if (count > MAX_SLICE_ITEMS) return fail(a->s->context, "a slice has at most %d items", MAX_SLICE_ITEMS);
    for (int i = 0; i < count; i++) TRY(read_item(a, index + i, &item[i]));
  }
  *items = (attr){true, true, (int64_t)count * SLICE_FIELDS, .item = (const int64_t *)item};
  return KERF_OK;
}

bool binding_push_slice(lua_State *L, state *s, value *source) {
  arguments a; /* too large to zero */
  a.L = L;
  a.s = s;
  a.last = lua_gettop(L);
  if (lua_type(L, 2) != LUA_TSTRING) return false;
  for (int index = 3; index <= a.last; index++)
    if (!lua_isinteger(L, index)) return false;
  call *c = &a.call;
  call_open(c, s->context, &op_slice);
  c->in = source;
  c->inputs = 1;
  arena_mark mark = arena_now(&s->context->work);
  if (arguments_read_slice(&a, 2, &c->attr[1]) == KERF_OK && call_run(c) == KERF_OK)
    return binding_deliver_one(L, s, *c->out, mark);
  arena_rewind(&s->context->work, mark);
  lua_settop(L, a.last);
  return false;
}
