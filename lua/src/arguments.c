#include "arguments.h"

#include "platform/strings.h"

typedef kerf_status (*item_reader)(arguments *a, int index, const char *what, int64_t *item);

static kerf_status integer_item(arguments *a, int index, const char *what, int64_t *item) {
  return read_integer(a->L, a->s, index, what, item);
}

static kerf_status size_item(arguments *a, int index, const char *what, int64_t *item) {
  if (lua_isinteger(a->L, index) && dim_known(*item = lua_tointeger(a->L, index))) return KERF_OK;
  const char *source = lua_type(a->L, index) == LUA_TSTRING ? lua_tostring(a->L, index) : NULL;
  if (!source || dim_parse(a->s->context, source, item) != KERF_OK || dim_known(*item))
    return read_dim(a->L, a->s, index, what, item);
  a->has_text_sizes = true;
  return read_text(a->L, a->s, index, what, &source);
}

static kerf_status real_item(arguments *a, int index, const char *what, int64_t *item) {
  if (lua_type(a->L, index) != LUA_TNUMBER)
    return fail(a->s->context, "%s must be a number, not %s", what, binding_describe(a->L, a->s, index).text);
  double real = lua_tonumber(a->L, index);
  memcpy(item, &real, sizeof real);
  return KERF_OK;
}

static int64_t *open_list(const arguments *a, attr *list, int64_t count) {
  int64_t *item = arena_take(&a->s->context->work, (uint64_t)count * sizeof *item);
  *list = (attr){true, true, count, .item = item};
  return item;
}

static kerf_status read_items(arguments *a, int index, const char *what, item_reader read, int64_t count,
                              int64_t *item) {
  lua_State *L = a->L;
  int top = lua_gettop(L);
  for (int64_t i = 0; i < count; i++) {
    push_item(L, index, i, top);
    if (read != real_item && lua_isinteger(L, -1) && dim_known(item[i] = lua_tointeger(L, -1))) continue;
    if (read(a, -1, "", &item[i]) != KERF_OK)
      return fail(a->s->context, "item %I of %s%s", i + 1, what, a->s->context->error.text);
  }
  lua_settop(L, top);
  return KERF_OK;
}

static kerf_status read_list(arguments *a, int index, const char *what, item_reader read, attr *list) {
  int64_t count = 1;
  bool lone = lua_type(a->L, index) != LUA_TTABLE;
  if (!lone) TRY(read_list_length(a->L, a->s, index, what, false, &count));
  int64_t *item = open_list(a, list, count);
  if (!item) return KERF_NO_MEMORY;
  return lone ? read(a, index, what, item) : read_items(a, index, what, read, count, item);
}

static kerf_status read_pairs(arguments *a, int index, const char *what, attr *list) {
  int64_t count, length;
  TRY(read_length(a->L, a->s, index, what, &count));
  int64_t *item = open_list(a, list, 2 * count);
  if (!item) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < count; i++) {
    lua_rawgeti(a->L, index, i + 1);
    if (read_length(a->L, a->s, -1, what, &length) != KERF_OK || length != 2)
      return fail(a->s->context, "item %I of %s must be a pair { before, after }, as in { { 1, 1 }, { 0, 2 } }", i + 1,
                  what);
    TRY(read_items(a, lua_gettop(a->L), "a pair", size_item, 2, item + 2 * i));
    lua_pop(a->L, 1);
  }
  return KERF_OK;
}

static kerf_status read_named_sizes(arguments *a, int index, const char *what, attr *list) {
  lua_State *L = a->L;
  if (lua_type(L, index) != LUA_TTABLE)
    return fail(a->s->context, "%s must be a table like { p = 16 }, not %s", what,
                binding_describe(L, a->s, index).text);
  int64_t count = 0;
  size_t bytes = 0;
  const char *name;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1), count++) {
    TRY(read_text(L, a->s, -2, "the name of a size", &name));
    bytes += strlen(name) + 1;
  }
  int64_t *item = open_list(a, list, count);
  char *names = arena_take(&a->s->context->work, bytes + 1);
  if (!item || !names) return KERF_NO_MEMORY;
  list->text = names;
  list->length = bytes;
  names[bytes] = '\0';
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    names = copy_string(names, lua_tostring(L, -2)) + 1;
    TRY(size_item(a, -1, "a size", item++));
  }
  return KERF_OK;
}

static kerf_status read_choice(arguments *a, int index, const param *p, const char *what, attr *choice) {
  const char *given;
  TRY(read_text(a->L, a->s, index, what, &given));
  return param_choose(a->s->context, p, given, &choice->first);
}

static kerf_status read_input(arguments *a, int index, const param *p, const char *what, value *v) {
  if (p->type == PARAM_TENSOR) return read_tensor(a->L, a->s, index, what, v);
  if (p->type >= PARAM_POSITION && lua_type(a->L, index) != LUA_TNUMBER && !binding_handle(a->L, a->s, index))
    return read_integer(a->L, a->s, index, what, &(int64_t){0});
  return read_operand(a->L, a->s, index, what, v);
}

/* The last `count` of the call's inputs, to fill in. */
static value *add_inputs(arguments *a, int64_t count) {
  call *c = &a->call;
  int64_t before = c->inputs;
  if (before + count > FEW_INPUTS) {
    value *all = arena_take(&c->context->work, (uint64_t)(before + count) * sizeof *all);
    if (!all) return NULL;
    c->in = memcpy(all, c->in, (size_t)before * sizeof *all);
  }
  c->inputs += count;
  return c->in + before;
}

/* A call at the end of a list adds all its results to it, and the details of a file are a table of names. */
static kerf_status refuse_item(arguments *a, const char *what, int64_t item, int64_t count) {
  if (item > 1 && item == count && lua_type(a->L, -1) == LUA_TTABLE && lua_rawlen(a->L, -1) == 0)
    return fail(a->s->context,
                "item %I of %s is a table of names, not a tensor; if it is the second result of kerf.load, drop it "
                "with parentheses: (kerf.load(path))",
                item, what);
  return fail(a->s->context, "item %I of %s: %s", item, what, a->s->context->error.text);
}

static kerf_status read_inputs(arguments *a, int index, const param *p, const char *what, attr *list) {
  lua_State *L = a->L;
  bool many = p->type == PARAM_OPERANDS || (p->type == PARAM_POSITIONS && lua_type(L, index) == LUA_TTABLE);
  if (many) TRY(read_list_length(L, a->s, index, what, true, &list->count));
  list->first = a->call.inputs;
  value *v = add_inputs(a, list->count);
  if (!v) return KERF_NO_MEMORY;
  if (!many) return handle_plain_tensor(binding_handle(L, a->s, index), v) ? KERF_OK : read_input(a, index, p, what, v);
  int top = lua_gettop(L);
  for (int64_t i = 0, count = list->count; i < count; i++) {
    push_item(L, index, i, top);
    if (handle_plain_tensor(binding_handle(L, a->s, -1), &v[i])) continue;
    int item = lua_gettop(L);
    kerf_status status = read_input(a, -1, p, "it", &v[i]);
    if (status != KERF_OK) lua_settop(L, item), refuse_item(a, what, i + 1, count);
    TRY(status);
  }
  lua_settop(L, top);
  return KERF_OK;
}

static kerf_status read_setting(arguments *a, int index, const param *p, const char *what, attr *to) {
  kerf_dtype dtype = KERF_BOOL;
  int device = 0;
  const char *name;
  if (p->type == PARAM_DTYPE) {
    TRY(read_dtype(a->L, a->s, index, &dtype));
    to->first = dtype;
  } else if (p->type == PARAM_DEVICE) {
    TRY(read_text(a->L, a->s, index, what, &name));
    TRY(context_parse_device(a->s->context, name, &device));
    to->first = device;
  } else if (p->type == PARAM_TEXT) {
    TRY(read_text(a->L, a->s, index, what, &to->text));
    to->length = strlen(to->text);
  } else if (lua_isboolean(a->L, index)) {
    to->first = lua_toboolean(a->L, index);
  } else {
    return fail(a->s->context, "%s must be true or false, not %s", p->name, binding_describe(a->L, a->s, index).text);
  }
  return KERF_OK;
}

static kerf_status read_as(arguments *a, int index, const param *p, const char *what, attr *to) {
  *to = (attr){true, .count = 1};
  if (param_is_input(p)) return read_inputs(a, index, p, what, to);
  bool lone = lua_type(a->L, index) != LUA_TTABLE;
  switch (p->type) {
    case PARAM_SIZE: return size_item(a, index, what, &to->first);
    case PARAM_SIZES: return read_list(a, index, what, size_item, to);
    case PARAM_SIZE_OR_SIZES:
      return lone ? size_item(a, index, what, &to->first) : read_list(a, index, what, size_item, to);
    case PARAM_COUNT_OR_FRACTIONS:
      return lone ? size_item(a, index, what, &to->first) : read_list(a, index, what, real_item, to);
    case PARAM_PAIRS: return read_pairs(a, index, what, to);
    case PARAM_NAMED_SIZES: return read_named_sizes(a, index, what, to);
    case PARAM_INTEGER: return integer_item(a, index, what, &to->first);
    case PARAM_INTEGERS:
      return lone ? integer_item(a, index, what, &to->first) : read_list(a, index, what, integer_item, to);
    case PARAM_REAL: return real_item(a, index, what, &to->first);
    case PARAM_GENERATOR: return read_generator(a->L, a->s, index, a->call.op->name, &to->generator);
    case PARAM_CHOICE: return read_choice(a, index, p, what, to);
    default: return read_setting(a, index, p, what, to);
  }
}

/* The name is put together only for a message, by reading again. */
static kerf_status read_param(arguments *a, int index, int i) {
  const param *p = &a->call.op->params[i];
  if (p->use != REQUIRED && lua_isnoneornil(a->L, index)) return KERF_OK;
  kerf_status status = read_as(a, index, p, "", &a->call.attr[i]);
  if (status != KERF_INVALID) return status;
  char what[64];
  text t = text_open(a->s->context, what, sizeof what);
  text_add(&t, "the %s", i == 0 && p->type == PARAM_TENSOR ? "first argument" : p->name);
  return read_as(a, index, p, what, &a->call.attr[i]) == KERF_NO_MEMORY ? KERF_NO_MEMORY : KERF_INVALID;
}

static kerf_status read_destinations(arguments *a, int index) {
  call *c = &a->call;
  bool many = c->op->traits & (OP_PIECES | OP_SEVERAL);
  c->destinations = 1;
  if (many) TRY(read_list_length(a->L, a->s, index, "out", true, &c->destinations));
  value *v = arena_take(&c->context->work, (uint64_t)c->destinations * sizeof *v);
  if (!v) return KERF_NO_MEMORY;
  c->destination = v;
  if (!many) return read_tensor(a->L, a->s, index, "out", v);
  int top = lua_gettop(a->L);
  for (int64_t i = 0, count = c->destinations; i < count; i++) {
    push_item(a->L, index, i, top);
    if (!handle_plain_tensor(binding_handle(a->L, a->s, -1), &v[i]))
      TRY(read_tensor(a->L, a->s, -1, "each item of out", &v[i]));
  }
  lua_settop(a->L, top);
  return KERF_OK;
}

static kerf_status read_op_options(arguments *a, int index, int first) {
  const op *o = a->call.op;
  const char *names[MAX_PARAMS + 3] = {0};
  int count = 0, params = a->call.params, top = lua_gettop(a->L);
  for (int i = first; i < params; i++) names[count++] = o->params[i].name;
  if (op_takes_destination(o)) names[count++] = "out";
  if (o->traits & OP_PIECES) names[count++] = "names";
  bool has_options = count && lua_type(a->L, index) == LUA_TTABLE;
  if (a->last >= index + has_options)
    return fail(a->s->context, "there is no use for %s, after the last argument%s",
                binding_describe(a->L, a->s, a->last).text,
                count && lua_type(a->L, a->last) != LUA_TNUMBER ? "; options go in one table" : "");
  a->options = index;
  TRY(read_options(a->L, a->s, index, names));
  for (int i = first; i < params; i++) TRY(read_param(a, top + 1 + i - first, i));
  int out = top + 1 + params - first;
  if (op_takes_destination(o) && !lua_isnil(a->L, out)) TRY(read_destinations(a, out));
  a->has_names = o->traits & OP_PIECES && !lua_isnil(a->L, -1);
  return KERF_OK;
}

static bool has_text_key(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TTABLE) return false;
  lua_pushnil(L);
  return lua_next(L, index) && lua_type(L, -2) == LUA_TSTRING;
}

/* The usual slips: a dot for a colon, sizes without braces, and options before their place. */
static kerf_status add_advice(const arguments *a, int i, kerf_status status) {
  const op *o = a->call.op;
  kerf_context *context = a->s->context;
  if (status != KERF_INVALID) return status;
  if (i == 0 && o->params->type == PARAM_TENSOR && !(o->traits & OP_INTERNAL) && !binding_handle(a->L, a->s, 1))
    return fail(context, "%s; call it with a colon, as t:%s(...)", context->error.text, o->name);
  param_type before = i ? o->params[i - 1].type : PARAM_TENSOR;
  if ((before == PARAM_SIZES || before == PARAM_INTEGERS) && lua_type(a->L, i) == LUA_TNUMBER && i < a->last &&
      lua_type(a->L, i + 1) == LUA_TNUMBER)
    return fail(context, "%s; put the %s in a table, as in { 2, 3 }", context->error.text, o->params[i - 1].name);
  if (i < op_params(o) && o->params[i].use == OPTIONAL && i < a->last && has_text_key(a->L, i + 1))
    return fail(context, "%s; options come last, so pass nil for the %s", context->error.text, o->params[i].name);
  return status;
}

static kerf_status read_all(arguments *a) {
  const param *p = a->call.op->params;
  int i = 0;
  for (; i < MAX_PARAMS && p[i].name && p[i].use != OPTION; i++) {
    if (p[i].type == PARAM_SLICE) return arguments_read_slice(a, i + 1, &a->call.attr[i]);
    kerf_status status = i < a->last || p[i].use == OPTIONAL ? read_param(a, i + 1, i)
                                                             : fail(a->s->context, "the %s is missing", p[i].name);
    if (status != KERF_OK) return add_advice(a, i, status);
  }
  return i < a->last ? add_advice(a, i, read_op_options(a, i + 1, i)) : KERF_OK;
}

/* The commonest call has only live tensors and numbers for its first parameters, and needs no others. */
static bool read_plain_operands(arguments *a) {
  const param *p = a->call.op->params;
  if (a->last > FEW_INPUTS || (p[a->last].name && p[a->last].use == REQUIRED)) return false;
  if (a->last > 0 && p[a->last - 1].type > PARAM_OPERAND) return false;
  for (int i = 0; i < a->last; i++) {
    if (!p[i].name || p[i].type > PARAM_OPERAND || p[i].use == OPTION) return false;
    const handle *h = binding_handle(a->L, a->s, i + 1);
    number n;
    if (h ? !handle_plain_tensor(h, &a->few[i]) &&
                (h->kind != VALUE_TENSOR || handle_value(a->s, h, &a->few[i]) != KERF_OK)
          : p[i].type == PARAM_TENSOR || !read_number(a->L, i + 1, &n) ||
                value_of_number(a->s->context, n, &a->few[i]) != KERF_OK)
      return false;
  }
  for (int i = 0; i < a->last; i++) a->call.attr[i] = (attr){true, .count = 1, .first = i};
  a->call.inputs = a->last;
  return true;
}

kerf_status arguments_read(arguments *a, lua_State *L, const state *s, const op *o) {
  a->L = L;
  a->s = s;
  call_open(&a->call, s->context, o);
  a->call.in = a->few;
  a->options = 0;
  a->has_names = a->has_text_sizes = false;
  a->last = lua_gettop(L);
  if (!read_plain_operands(a)) {
    /* Trailing nils count as absent, except in a slice, where one would be a missing value. */
    while (a->last > 1 && o != &op_slice && lua_isnil(L, a->last)) a->last--;
    TRY(read_all(a));
  }
  if (s->floats_numbers && settings_float_numbers(L, s)) arguments_float_operands(&a->call);
  return KERF_OK;
}
