/* Reading a host's arguments into a call, as the op's parameters describe them. */
#include "api/api.h"
#include "ops/slice.h"
#include "platform/strings.h"

enum { MAX_LIST = 1 << 28 };

typedef struct reader {
  call *call;
  arena_list inputs;
  bool has_names; /* among its sizes */
} reader;

static bool is_tensor(const kerf_arg *arg) { return arg->kind == KERF_ARG_TENSOR || arg->kind == KERF_ARG_MOVE; }

static bool holds_null(const kerf_arg *arg) {
  if (is_tensor(arg)) return !arg->pointer;
  for (int64_t i = 0; arg->kind == KERF_ARG_TENSORS && i < arg->integer; i++)
    if (!((kerf_tensor *const *)arg->pointer)[i]) return true;
  return false;
}

kerf_status api_open_arguments(const kerf_arg *arg, int64_t args, kerf_tensor **result, int64_t room) {
  for (int64_t i = 0; result && i < room; i++) result[i] = NULL;
  if (args < 0 || (args && !arg) || (room > 0 && !result))
    return api_fail(KERF_INVALID, "kerf", "an array of arguments or results is NULL, or its length is negative");
  for (const kerf_arg *a = arg; args && a < arg + args; a++) {
    if ((unsigned)a->kind > KERF_ARG_TENSORS) return api_fail(KERF_INVALID, "kerf", "an argument has an unknown kind");
    if (a->kind == KERF_ARG_TEXT && !a->pointer) return api_fail(KERF_INVALID, "kerf", "a text argument is NULL");
    if (a->kind >= KERF_ARG_INTS && (a->integer < 0 || a->integer > MAX_LIST || (a->integer && !a->pointer)))
      return api_fail(KERF_INVALID, "kerf", "a list is NULL, or its length is not from 0 to 2^28");
    if (holds_null(a)) return api_refuse_null();
  }
  return KERF_OK;
}

void api_close_arguments(const kerf_arg *arg, int64_t args) {
  for (int64_t i = 0; arg && i < args; i++)
    if (arg[i].kind == KERF_ARG_MOVE) kerf_release((kerf_tensor *)arg[i].pointer);
}

static kerf_status refuse(kerf_context *context, const kerf_arg *arg, const char *wanted) {
  static const char *const KINDS[] = {
      "nil",    "a tensor", "a tensor",           "a bool",          "an integer",
      "a real", "text",     "a list of integers", "a list of reals", "a list of tensors"};
  return fail(context, "it must be %s, not %s", wanted, KINDS[arg->kind]);
}

static int64_t length_of(const kerf_arg *arg) { return arg->kind >= KERF_ARG_INTS ? arg->integer : 1; }

/* Anything but a list is its own only item. */
static kerf_arg item_of(const kerf_arg *arg, int64_t i) {
  switch (arg->kind) {
    case KERF_ARG_INTS: return kerf_arg_int(((const int64_t *)arg->pointer)[i]);
    case KERF_ARG_REALS: return kerf_arg_real(((const double *)arg->pointer)[i]);
    case KERF_ARG_TENSORS: return kerf_arg_tensor(((kerf_tensor *const *)arg->pointer)[i]);
    default: return *arg;
  }
}

kerf_status api_read_operand(kerf_context *context, const kerf_arg *arg, value *v) {
  dim size;
  switch (arg->kind) {
    case KERF_ARG_TENSOR:
    case KERF_ARG_MOVE: return api_unwrap(context, arg->pointer, v);
    case KERF_ARG_BOOL: return value_of_number(context, number_of_boolean(arg->integer), v);
    case KERF_ARG_INT: return value_of_number(context, number_of_integer(arg->integer), v);
    case KERF_ARG_REAL: return value_of_number(context, number_of_real(arg->real), v);
    case KERF_ARG_TEXT: TRY(dim_parse(context, arg->pointer, &size)); return value_of_size(context, size, v);
    case KERF_ARG_INTS:
    case KERF_ARG_REALS:
      *v = (value){VALUE_LITERAL, .spec = {&arg->integer, arg->kind == KERF_ARG_INTS ? KERF_I64 : KERF_F64, 1, true},
                   .data = arg->integer ? arg->pointer : arg};
      return KERF_OK;
    default: return refuse(context, arg, "a tensor, a number or a list of numbers");
  }
}

static kerf_status read_tensor(kerf_context *context, const kerf_arg *arg, value *v) {
  if (!is_tensor(arg)) return refuse(context, arg, "a tensor");
  TRY(api_unwrap(context, arg->pointer, v));
  return v->kind == VALUE_LITERAL || v->kind == VALUE_SIZE ? fail(context, "it must be a tensor, not a number")
                                                           : KERF_OK;
}

static kerf_status read_input(reader *r, const param *p, const kerf_arg *arg) {
  kerf_context *context = r->call->context;
  value *v = arena_append(&context->work, &r->inputs, sizeof *v);
  if (!v) return KERF_NO_MEMORY;
  TRY(p->type == PARAM_TENSOR ? read_tensor(context, arg, v) : api_read_operand(context, arg, v));
  r->has_names |= v->kind == VALUE_SIZE;
  return KERF_OK;
}

static kerf_status read_inputs(reader *r, const param *p, const kerf_arg *arg, attr *to) {
  to->first = r->inputs.count;
  if (p->type == PARAM_OPERANDS && arg->kind != KERF_ARG_TENSORS)
    return refuse(r->call->context, arg, "a list of tensors");
  if (p->type != PARAM_OPERANDS && p->type != PARAM_POSITIONS) return read_input(r, p, arg);
  to->count = length_of(arg);
  for (int64_t i = 0; i < to->count; i++) {
    kerf_arg item = item_of(arg, i);
    TRY(read_input(r, p, &item));
  }
  return KERF_OK;
}

static kerf_status read_integer(kerf_context *context, const kerf_arg *arg, int64_t *to) {
  *to = arg->integer;
  return arg->kind == KERF_ARG_INT ? KERF_OK : refuse(context, arg, "an integer");
}

static kerf_status read_size(reader *r, const kerf_arg *arg, dim *to) {
  kerf_context *context = r->call->context;
  if (arg->kind == KERF_ARG_TEXT) {
    TRY(dim_parse(context, arg->pointer, to));
    r->has_names |= !dim_known(*to);
    return KERF_OK;
  }
  TRY(read_integer(context, arg, to));
  return dim_known(*to) ? KERF_OK : fail(context, "%I is out of range", *to);
}

static char *cut_at_comma(char **rest) {
  char *item = *rest, *end = item + strcspn(item, ",");
  *end = '\0';
  *rest = end + 1;
  return item;
}

/* From a list, one integer, or text with commas. */
static kerf_status read_sizes(reader *r, const kerf_arg *arg, attr *to) {
  arena *work = &r->call->context->work;
  bool is_text = arg->kind == KERF_ARG_TEXT;
  char *rest = is_text ? arena_copy(work, arg->pointer, strlen(arg->pointer) + 1) : NULL;
  if (is_text && !rest) return KERF_NO_MEMORY;
  int64_t count = length_of(arg);
  for (const char *at = rest; at && *at; at++) count += *at == ',';
  dim *size = arena_take(work, (uint64_t)count * sizeof *size);
  if (!size) return KERF_NO_MEMORY;
  *to = (attr){true, true, count, .item = size};
  for (int64_t i = 0; i < count; i++) {
    kerf_arg item = is_text ? kerf_arg_text(cut_at_comma(&rest)) : item_of(arg, i);
    TRY(read_size(r, &item, &size[i]));
  }
  return KERF_OK;
}

static kerf_status use_list(const kerf_arg *arg, attr *to) {
  *to = (attr){true, true, arg->integer, .item = arg->integer ? arg->pointer : &arg->integer};
  return KERF_OK;
}

static kerf_status read_text(kerf_context *context, const param *p, const kerf_arg *arg, attr *to) {
  if (arg->kind != KERF_ARG_TEXT) return refuse(context, arg, "text");
  const char *given = arg->pointer;
  kerf_dtype dtype = KERF_BOOL;
  int device = 0;
  if (p->type == PARAM_CHOICE) return param_choose(context, p, given, &to->first);
  if (p->type == PARAM_DTYPE) TRY(dtype_parse(context, given, strlen(given), &dtype));
  if (p->type == PARAM_DEVICE) TRY(context_parse_device(context, given, &device));
  if (p->type == PARAM_TEXT) *to = (attr){true, .count = 1, .text = given, .length = strlen(given)};
  to->first = p->type == PARAM_DTYPE ? (int)dtype : device;
  return KERF_OK;
}

static kerf_status read_generator(kerf_context *context, const kerf_arg *arg, attr *to) {
  value v = {VALUE_SPEC};
  TRY(read_tensor(context, arg, &v));
  TRY(generator_check(context, &v));
  to->generator = v.storage;
  return KERF_OK;
}

static kerf_status read_as(reader *r, const param *p, const kerf_arg *arg, attr *to) {
  kerf_context *context = r->call->context;
  bool is_list = arg->kind >= KERF_ARG_INTS || (arg->kind == KERF_ARG_TEXT && strchr(arg->pointer, ','));
  *to = (attr){true, .count = 1};
  if (param_is_input(p)) return read_inputs(r, p, arg, to);
  switch (p->type) {
    case PARAM_SIZE: return read_size(r, arg, &to->first);
    case PARAM_SIZES: return read_sizes(r, arg, to);
    case PARAM_SIZE_OR_SIZES: return is_list ? read_sizes(r, arg, to) : read_size(r, arg, &to->first);
    case PARAM_COUNT_OR_FRACTIONS:
      return arg->kind == KERF_ARG_REALS ? use_list(arg, to) : read_size(r, arg, &to->first);
    case PARAM_PAIRS:
      TRY(read_sizes(r, arg, to));
      return to->count % 2 ? fail(context, "it must hold pairs, as in before, after, before, after") : KERF_OK;
    case PARAM_NAMED_SIZES: return fail(context, "give each by name, with kerf_arg_named");
    case PARAM_INTEGER: return read_integer(context, arg, &to->first);
    case PARAM_INTEGERS: return arg->kind == KERF_ARG_INTS ? use_list(arg, to) : read_integer(context, arg, &to->first);
    case PARAM_GENERATOR: return read_generator(context, arg, to);
    case PARAM_FLAG:
      to->first = arg->integer != 0;
      return arg->kind == KERF_ARG_BOOL ? KERF_OK : refuse(context, arg, "a bool");
    case PARAM_REAL:
      to->real = arg->kind == KERF_ARG_INT ? (double)arg->integer : arg->real;
      return arg->kind == KERF_ARG_INT || arg->kind == KERF_ARG_REAL ? KERF_OK : refuse(context, arg, "a number");
    default: return read_text(context, p, arg, to);
  }
}

static kerf_status about(kerf_context *context, const char *name, kerf_status status) {
  if (status == KERF_INVALID) fail(context, "the %s: %s", name, context->error.text);
  return status;
}

static kerf_status read_param(reader *r, int i, const kerf_arg *arg) {
  const param *p = &r->call->op->params[i];
  if (p->use != REQUIRED && arg->kind == KERF_ARG_NIL) return KERF_OK;
  return about(r->call->context, p->name, read_as(r, p, arg, &r->call->attr[i]));
}

typedef struct placeholders {
  reader *reader;
  const kerf_arg *next, *end;
} placeholders;

static kerf_status next_value(void *user, bool is_step, dim *d) {
  (void)is_step;
  placeholders *p = user;
  kerf_context *context = p->reader->call->context;
  if (p->next == p->end) return fail(context, "a ? has no value; give one argument for each");
  return about(context, "value for a ?", read_size(p->reader, p->next++, d));
}

/* An expression, and then all the other arguments as the values for its `?`s. */
static kerf_status read_slice(reader *r, const kerf_arg *arg, const kerf_arg *end, attr *to) {
  kerf_context *context = r->call->context;
  if (arg->kind != KERF_ARG_TEXT) return about(context, "expression", refuse(context, arg, "text, as in \"2:5, ?\""));
  slice_item *item = arena_take(&context->work, MAX_SLICE_ITEMS * sizeof *item);
  if (!item) return KERF_NO_MEMORY;
  placeholders p = {r, arg + 1, end};
  int count;
  TRY(slice_parse(context, arg->pointer, next_value, &p, item, &count));
  *to = (attr){true, true, (int64_t)count * SLICE_FIELDS, .item = (const int64_t *)item};
  return p.next == end ? KERF_OK : fail(context, "%q has fewer ?s than there are values", (const char *)arg->pointer);
}

static kerf_status read_destinations(call *c, const kerf_arg *arg) {
  if (!(c->op->traits & (OP_PIECES | OP_SEVERAL)) && !is_tensor(arg)) return refuse(c->context, arg, "a tensor");
  value *v = arena_take(&c->context->work, (uint64_t)length_of(arg) * sizeof *v);
  if (!v) return KERF_NO_MEMORY;
  c->destination = v;
  c->destinations = length_of(arg);
  for (int64_t i = 0; i < c->destinations; i++) {
    kerf_arg item = item_of(arg, i);
    TRY(read_tensor(c->context, &item, &v[i]));
  }
  return KERF_OK;
}

static bool is_out(const op *o, const kerf_arg *arg) { return op_takes_destination(o) && !strcmp(arg->name, "out"); }

/* Every named argument but `out`. */
static kerf_status read_named_sizes(reader *r, const kerf_arg *arg, const kerf_arg *end, attr *to) {
  arena *work = &r->call->context->work;
  size_t bytes = 1;
  for (const kerf_arg *a = arg; a < end; a++) bytes += strlen(a->name) + 1;
  dim *size = arena_take(work, (uint64_t)(end - arg) * sizeof *size);
  char *names = arena_take(work, bytes), *next = names;
  if (!size || !names) return KERF_NO_MEMORY;
  *to = (attr){true, true, .item = size, .text = names};
  for (; arg < end; arg++) {
    if (is_out(r->call->op, arg)) continue;
    next = copy_string(next, arg->name) + 1;
    TRY(about(r->call->context, "size of an axis", read_size(r, arg, &size[to->count++])));
  }
  *next = '\0';
  to->length = (size_t)(next - names);
  return KERF_OK;
}

static kerf_status read_named(reader *r, const kerf_arg *first, const kerf_arg *end) {
  call *c = r->call;
  int params = op_params(c->op), sizes = -1;
  for (const kerf_arg *a = first; a < end; a++) {
    if (!a->name) return fail(c->context, "an argument without a name follows one with a name");
    for (const kerf_arg *earlier = first; earlier < a; earlier++)
      if (!strcmp(earlier->name, a->name)) return fail(c->context, "%q is given twice", a->name);
  }
  /* In the order of the parameters, which is that of the call's inputs. */
  int64_t unused = end - first;
  for (int i = 0; i < params; i++) {
    const param *p = &c->op->params[i];
    if (p->type == PARAM_NAMED_SIZES) sizes = i;
    for (const kerf_arg *a = first; a < end && p->use == OPTION; a++) {
      if (strcmp(a->name, p->name) != 0) continue;
      TRY(read_param(r, i, a));
      unused--;
    }
  }
  for (const kerf_arg *a = first; a < end; a++) {
    if (!is_out(c->op, a)) continue;
    if (a->kind != KERF_ARG_NIL) TRY(about(c->context, "option out", read_destinations(c, a)));
    unused--;
  }
  if (!unused) return KERF_OK;
  if (sizes >= 0) return read_named_sizes(r, first, end, &c->attr[sizes]);
  text t = text_open(c->context, c->context->error.text, sizeof c->context->error.text);
  text_add(&t, "an option is unknown; it takes"); /* in alphabetical order */
  for (const char *last = "", *next;; last = next) {
    next = op_takes_destination(c->op) && strcmp("out", last) > 0 ? "out" : NULL;
    for (const param *p = c->op->params; p < c->op->params + params; p++)
      if (p->use == OPTION && strcmp(p->name, last) > 0 && (!next || strcmp(p->name, next) < 0)) next = p->name;
    if (next || !*last) text_add(&t, next ? " %q" : " none", next);
    if (!next) break;
  }
  return KERF_INVALID;
}

static kerf_status read_positional(reader *r, const kerf_arg *arg, int64_t count) {
  const param *p = r->call->op->params;
  int i = 0;
  for (; i < MAX_PARAMS && p[i].name && p[i].use != OPTION; i++) {
    if (i >= count && p[i].use == REQUIRED) return fail(r->call->context, "the %s is missing", p[i].name);
    if (p[i].type == PARAM_SLICE) return read_slice(r, arg + i, arg + count, &r->call->attr[i]);
    if (i < count) TRY(read_param(r, i, &arg[i]));
  }
  return count <= i ? KERF_OK : fail(r->call->context, "it takes %d arguments without names, not %I", i, count);
}

kerf_status api_read_call(call *c, const kerf_arg *arg, int64_t args) {
  reader r = {c};
  int64_t positional = 0;
  while (positional < args && !arg[positional].name) positional++;
  TRY(read_positional(&r, arg, positional));
  if (positional < args) TRY(read_named(&r, arg + positional, arg + args));
  c->in = r.inputs.item;
  c->inputs = r.inputs.count;
  bool is_symbolic = c->context->tracing;
  for (int64_t i = 0; i < c->inputs; i++) is_symbolic |= c->in[i].kind >= VALUE_SPEC;
  if (!r.has_names || is_symbolic) return KERF_OK;
  return fail(c->context, "a tensor's sizes must be numbers; names and \"?\" are for specs and pipelines");
}
