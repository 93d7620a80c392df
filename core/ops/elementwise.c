#include "ops/elementwise.h"

#include "ops/promote.h"
#include "shape/text.h"

typedef enum typing { COMMON, NOT_BOOL, QUOTIENT, BOOL_AS_I8, REAL, ROUNDING, TEST, COMPARE, BITWISE, SHIFT } typing;

static typing typing_of(kerf_opcode opcode) {
  static const uint8_t TYPINGS[KERF_OPCODES] = {
#define KERF_ELEMENTWISE(opcode, name, operands, domain, typing) [KERF_OP_##opcode] = (typing),
#include "base/elementwise.def"
  };
  return (typing)TYPINGS[opcode];
}

static bool gives_bool(kerf_opcode opcode) { return typing_of(opcode) == TEST || typing_of(opcode) == COMPARE; }

static kerf_status infer_shape(call *c, kerf_dtype dtype) {
  dim size[2][KERF_MAX_RANK];
  spec result = *call_input(c, 0);
  for (int i = 1; i < c->inputs; i++) TRY(spec_broadcast(c->context, &result, call_input(c, i), &result, size[i % 2]));
  result.dtype = dtype;
  /* A direct call gives a tensor for tables, so a pipeline's must promote as one. */
  if ((c->op == &op_where || c->op == &op_lerp) && result.rank != 0) result.weak = false;
  return call_output(c, result);
}

static bool all_numbers(const call *c) {
  for (int i = 0; i < c->inputs; i++)
    if (!spec_is_number(call_input(c, i))) return false;
  return true;
}

/* A literal that can't fit is refused here, so that specs and traces see it too. */
static kerf_status check_literals(call *c, int first) {
  for (int i = first; i < c->inputs && !dtype_is_float(c->dtype); i++) {
    const value *v = &c->in[i];
    for (int64_t k = 0; v->kind == VALUE_LITERAL && v->spec.weak && k < spec_count(&v->spec); k++) {
      number n = number_load((const char *)v->data + k * dtype_width(v->spec.dtype), v->spec.dtype);
      if (!number_round(n, c->dtype, &(uint64_t){0}))
        return fail(c->context, "%N does not fit in %T; cast the tensor to a wider dtype first", n, c->dtype);
    }
  }
  return KERF_OK;
}

/* `t ^ -1` would be nearly all zeros. A tensor of exponents is not searched for such. */
static kerf_status check_exponent(kerf_context *context, const spec *base, int64_t exponent) {
  return exponent < 0 ? fail(context, "integers have no negative powers; cast %S to a float first", base) : KERF_OK;
}

static kerf_status check_exponents(call *c) {
  const value *v = &c->in[1];
  if (v->kind != VALUE_LITERAL || !v->spec.weak || v->spec.dtype != KERF_I64) return KERF_OK;
  for (int64_t k = 0, count = spec_count(&v->spec); k < count; k++)
    TRY(check_exponent(c->context, call_input(c, 0), ((const int64_t *)v->data)[k]));
  return KERF_OK;
}

typedef struct exponent_check {
  spec base;
  int32_t exponent;
} exponent_check;

static kerf_status run_exponent_check(execution *e, const void *job) {
  const exponent_check *p = job;
  return check_exponent(e->context, &p->base, (int64_t)e->scalar[p->exponent]);
}

static void lower_exponent_check(lowering *l, spec base, const lazy *exponent) {
  if (exponent->literal || !spec_is_number(&exponent->spec) || exponent->spec.dtype != KERF_I64) return;
  base.size = lower_keep(l, base.size, (uint64_t)base.rank * sizeof(dim));
  lower_action(l, run_exponent_check, &(exponent_check){base, exponent->scalar}, sizeof(exponent_check));
}

static kerf_status infer_elementwise(call *c) {
  kerf_opcode opcode = (kerf_opcode)c->op->variant;
  kerf_dtype dtype = promote_all(c->in, c->inputs);
  typing rule = typing_of(opcode);
  if (rule == NOT_BOOL && dtype == KERF_BOOL)
    return fail(c->context, "it is not defined for bool; use %s, or cast to an integer dtype",
                opcode == KERF_OP_NEG    ? "~mask"
                : opcode == KERF_OP_SIGN ? "the mask itself"
                                         : "a ~ b");
  if ((rule == BITWISE || rule == SHIFT) && dtype_is_float(dtype))
    return fail(c->context, "it takes bool and integers, but %S and %S meet as %T", call_input(c, 0),
                call_input(c, c->inputs - 1), dtype);
  if (!dtype_is_float(dtype)) {
    if ((rule == BOOL_AS_I8 || rule == SHIFT) && dtype == KERF_BOOL) dtype = KERF_I8;
    if (rule == QUOTIENT || (opcode == KERF_OP_POW && all_numbers(c))) dtype = KERF_F64;
    if (rule == REAL || rule == TEST) dtype = promote(dtype, KERF_F16);
  }
  if (all_numbers(c)) dtype = number_dtype(dtype);
  c->dtype = dtype;
  if (opcode == KERF_OP_POW && !dtype_is_float(dtype)) TRY(check_exponents(c));
  if (rule != COMPARE) TRY(check_literals(c, 0));
  return infer_shape(c, gives_bool(opcode) ? KERF_BOOL : dtype);
}

/* On bools these opcodes could leave a value other than 0 or 1. */
static void spell_for_bool(lowering *l, kerf_opcode *opcode, lazy **operand) {
  if (*opcode == KERF_OP_ADD) *opcode = KERF_OP_BOR;
  if (*opcode != KERF_OP_BNOT) return;
  *opcode = KERF_OP_BXOR;
  operand[1] = lower_number(l, number_of_boolean(true));
}

lazy *elementwise(lowering *l, kerf_opcode opcode, kerf_dtype dtype, lazy *a, lazy *b) {
  lazy *operand[3] = {a, b, NULL};
  for (int i = 0; i < 2 && operand[i]; i++)
    operand[i] = lower_cast(l, lower_convert(l, operand[i], dtype, AS_OPERAND), promote_half(dtype));
  if (dtype == KERF_BOOL) spell_for_bool(l, &opcode, operand);
  if (gives_bool(opcode)) return lower_map(l, opcode, KERF_BOOL, operand);
  return lower_cast(l, lower_map(l, opcode, promote_half(dtype), operand), dtype);
}

static bool literal_fits(const lazy *x, kerf_dtype dtype) {
  if (!x->literal) return x->fits >> dtype & 1;
  return x->spec.rank == 0 && number_round(number_load(x->literal, x->spec.dtype), dtype, &(uint64_t){0});
}

static lazy *on_numbers(lowering *l, kerf_opcode opcode, kerf_dtype dtype, lazy *a, lazy *b) {
  lazy *operand[3] = {lower_convert(l, a, dtype, AS_OPERAND), b ? lower_convert(l, b, dtype, AS_OPERAND) : NULL, NULL};
  if (dtype == KERF_BOOL) spell_for_bool(l, &opcode, operand);
  return lower_arithmetic(l, opcode, gives_bool(opcode) ? KERF_BOOL : dtype, operand);
}

/* A number that is known only when the schedule runs, stopped at one end of a narrow dtype's range. */
static lazy *limit_bound(lowering *l, lazy *bound, kerf_dtype dtype, bool upper) {
  if (bound->literal || !spec_is_number(&bound->spec) || !dtype_is_integer(dtype) || dtype_width(dtype) == 8)
    return bound;
  bool is_signed = dtype_family_of(dtype) == FAMILY_SIGNED;
  int64_t end = INT64_C(1) << (8 * dtype_width(dtype) - is_signed);
  lazy *limit = lower_number(l, number_of_integer(upper ? end - 1 : is_signed ? -end : 0));
  return on_numbers(l, upper ? KERF_OP_MINIMUM : KERF_OP_MAXIMUM, KERF_I64, bound, limit);
}

/* Keeps the tensor narrow. Beside a number beyond the range, every element compares as the end of the range does. */
static lazy *compare_with_variable(lowering *l, kerf_opcode opcode, kerf_dtype dtype, lazy *a, lazy *b) {
  lazy *given = a->spec.weak ? a : b, *near = limit_bound(l, limit_bound(l, given, dtype, false), dtype, true);
  bool first = given == a;
  lazy *choice[3] = {on_numbers(l, KERF_OP_EQ, KERF_I64, given, near),
                     elementwise(l, opcode, dtype, first ? near : a, first ? b : near),
                     on_numbers(l, opcode, KERF_I64, first ? given : near, first ? near : given)};
  return lower_map(l, KERF_OP_WHERE, KERF_BOOL, choice);
}

static bool may_not_fit(const lazy *x, kerf_dtype dtype) {
  return spec_is_number(&x->spec) && x->spec.dtype == KERF_I64 && !x->literal && !literal_fits(x, dtype);
}

/* Integers compare by value, even where promotion would overflow (u8 and 300) or round (i64 and u64). */
static lazy *lower_comparison(lowering *l, kerf_opcode opcode, kerf_dtype dtype, lazy *a, lazy *b) {
  if (dtype_is_float(a->spec.dtype) || dtype_is_float(b->spec.dtype)) return elementwise(l, opcode, dtype, a, b);
  if (dtype_width(dtype) < 8 && (may_not_fit(a, dtype) || may_not_fit(b, dtype)))
    return compare_with_variable(l, opcode, dtype, a, b);
  if (dtype != KERF_F64) {
    bool may_overflow = (a->spec.weak && !literal_fits(a, dtype)) || (b->spec.weak && !literal_fits(b, dtype));
    return elementwise(l, opcode, may_overflow && dtype != KERF_U64 ? KERF_I64 : dtype, a, b);
  }
  /* Doubles order the two correctly unless they tie, and after a tie the signed one is not negative. */
  lazy *tie = elementwise(l, KERF_OP_EQ, KERF_F64, a, b);
  lazy *choice[3] = {tie, elementwise(l, opcode, KERF_U64, a, b), elementwise(l, opcode, KERF_F64, a, b)};
  return lower_map(l, KERF_OP_WHERE, KERF_BOOL, choice);
}

static lazy *lower_elementwise(lowering *l, const call *c, lazy *const *in) {
  kerf_opcode opcode = (kerf_opcode)c->op->variant;
  lazy *a = in[0], *b = c->inputs > 1 ? in[1] : NULL;
  if (typing_of(opcode) == ROUNDING && !dtype_is_float(c->dtype)) return a;
  if (all_numbers(c)) return on_numbers(l, opcode, c->dtype, a, b);
  if (b && typing_of(opcode) == COMPARE) return lower_comparison(l, opcode, c->dtype, a, b);
  if (b && opcode == KERF_OP_POW && !dtype_is_float(c->dtype)) lower_exponent_check(l, a->spec, b);
  if (b && opcode == KERF_OP_POW && b->literal && literal_fits(b, KERF_I64) &&
      number_real(number_load(b->literal, b->spec.dtype)) == 2)
    return elementwise(l, KERF_OP_MUL, c->dtype, a, a);
  return elementwise(l, opcode, c->dtype, a, b);
}

static kerf_status infer_cast(call *c) {
  spec result = *call_input(c, 0);
  result.dtype = (kerf_dtype)c->attr[1].first;
  result.weak = false;
  if (c->attr[2].first && !dtype_is_integer(result.dtype))
    return fail(c->context, "wrap is for integer dtypes, not %T", result.dtype);
  return call_output(c, result);
}

static lazy *lower_cast_op(lowering *l, const call *c, lazy *const *in) {
  kerf_dtype dtype = c->out[0].spec.dtype;
  return c->attr[2].first && in[0]->spec.dtype != dtype ? lower_map(l, KERF_OP_WRAP, dtype, in)
                                                        : lower_cast(l, in[0], dtype);
}

static kerf_status infer_clamp(call *c) {
  c->dtype = promote_all(c->in, c->inputs);
  return infer_shape(c, c->dtype);
}

/* As in NumPy, a bound beyond the dtype's range on its own side has no effect. */
static bool is_idle_bound(const lazy *bound, kerf_dtype dtype, bool upper) {
  if (!bound->literal || bound->spec.rank || literal_fits(bound, dtype)) return false;
  return (number_load(bound->literal, bound->spec.dtype).integer > 0) == upper;
}

static lazy *lower_clamp(lowering *l, const call *c, lazy *const *in) {
  lazy *x = in[0];
  for (int upper = 0; upper < 2; upper++) {
    const attr *bound = &c->attr[1 + upper];
    if (!bound->given || is_idle_bound(in[bound->first], c->dtype, upper)) continue;
    x = (all_numbers(c) ? on_numbers : elementwise)(l, upper ? KERF_OP_MINIMUM : KERF_OP_MAXIMUM, c->dtype, x,
                                                    limit_bound(l, in[bound->first], c->dtype, upper));
  }
  return lower_cast(l, x, c->dtype);
}

static kerf_status infer_where(call *c) {
  if (call_input(c, 0)->dtype != KERF_BOOL)
    return fail(c->context, "the mask must be bool, not %S; compare it first, as in mask:ne(0)", call_input(c, 0));
  c->dtype = promote_all(c->in + 1, 2);
  TRY(check_literals(c, 1));
  return infer_shape(c, c->dtype);
}

static lazy *lower_where(lowering *l, const call *c, lazy *const *in) {
  lazy *operand[3] = {in[0], lower_convert(l, in[1], c->dtype, AS_OPERAND),
                      lower_convert(l, in[2], c->dtype, AS_OPERAND)};
  return (all_numbers(c) ? lower_arithmetic : lower_map)(l, KERF_OP_WHERE, c->dtype, operand);
}

static kerf_status infer_lerp(call *c) {
  c->dtype = promote_all(c->in, c->inputs);
  if (!dtype_is_float(c->dtype)) c->dtype = KERF_F64;
  return infer_shape(c, c->dtype);
}

/* Starts from the nearer end, so that weights of 0 and 1 give the ends exactly. */
static lazy *lower_lerp(lowering *l, const call *c, lazy *const *in) {
  kerf_dtype dtype = promote_half(c->dtype);
  lazy *a = lower_convert(l, in[0], dtype, AS_OPERAND), *b = lower_convert(l, in[1], dtype, AS_OPERAND);
  lazy *weight = lower_convert(l, in[2], dtype, AS_OPERAND);
  lazy *is_far = elementwise(l, KERF_OP_GE, dtype, weight, lower_number(l, number_of_real(0.5)));
  lazy *step = elementwise(l, KERF_OP_MUL, dtype, elementwise(l, KERF_OP_SUB, dtype, b, a),
                           elementwise(l, KERF_OP_SUB, dtype, weight, is_far));
  lazy *start = lower_map(l, KERF_OP_WHERE, dtype, (lazy *[]){is_far, b, a});
  return lower_cast(l, elementwise(l, KERF_OP_ADD, dtype, step, start), c->dtype);
}

#define OPERANDS_1 \
  { SELF }
#define OPERANDS_2                                                 \
  {                                                                \
    {"first operand", PARAM_OPERAND}, { "operand", PARAM_OPERAND } \
  }
#define IS_COSTLY(opcode) ((opcode) == KERF_OP_POW || ((opcode) >= KERF_OP_EXP && (opcode) <= KERF_OP_TANH))
#define KERF_ELEMENTWISE(opcode, name, operands, domain, typing)                                  \
  const op op_##name = {#name,                                                                    \
                        OPERANDS_##operands,                                                      \
                        infer_elementwise,                                                        \
                        lower_elementwise,                                                        \
                        .traits = OP_ELEMENTWISE | (IS_COSTLY(KERF_OP_##opcode) ? OP_COSTLY : 0), \
                        .variant = KERF_OP_##opcode};
#include "base/elementwise.def"

const op op_cast = {"cast",
                    {SELF, {"dtype", PARAM_DTYPE}, {"wrap", PARAM_FLAG, OPTION}},
                    infer_cast,
                    lower_cast_op,
                    .traits = OP_ELEMENTWISE};
const op op_clamp = {"clamp",
                     {SELF, {"low", PARAM_OPERAND, OPTIONAL}, {"high", PARAM_OPERAND, OPTIONAL}},
                     infer_clamp,
                     lower_clamp,
                     .traits = OP_ELEMENTWISE};
const op op_lerp = {"lerp",
                    {{"start", PARAM_OPERAND}, {"end", PARAM_OPERAND}, {"weight", PARAM_OPERAND}},
                    infer_lerp,
                    lower_lerp,
                    .traits = OP_ELEMENTWISE};
const op op_where = {"where",
                     {{"mask", PARAM_OPERAND}, {"value if true", PARAM_OPERAND}, {"value if false", PARAM_OPERAND}},
                     infer_where,
                     lower_where,
                     .traits = OP_FUNCTION | OP_ELEMENTWISE};
