#include <math.h>

#include "lower/lower.h"
#include "shape/text.h"

static lazy *scalar_value(lowering *l, kerf_dtype dtype, int32_t scalar) {
  lazy *x = lower_new(l, (spec){.dtype = dtype});
  kerf_instruction *code = lower_take(l, sizeof *code);
  if (!code) return &l->nothing;
  *code = (kerf_instruction){KERF_OP_SCALAR, (uint8_t)dtype, (uint8_t)dtype, .scalar = scalar};
  x->expression = (expression){1, 0, code, NULL};
  x->scalar = scalar;
  return x;
}

lazy *lower_element(lowering *l, kerf_dtype dtype, uint64_t bits) {
  return scalar_value(l, dtype, lower_scalar(l, bits));
}

lazy *lower_variable(lowering *l, kerf_dtype dtype) {
  lazy *x = lower_element(l, dtype, 0);
  x->spec.weak = l->status == KERF_OK;
  return x;
}

lazy *lower_number(lowering *l, number n) {
  lazy *x = lower_variable(l, n.dtype);
  int64_t *literal = lower_take(l, sizeof *literal);
  if (!literal) return &l->nothing;
  *literal = n.integer;
  ((uint64_t *)l->schedule->scalars.item)[x->scalar] = (uint64_t)n.integer;
  x->literal = literal;
  return x;
}

lazy *lower_literal(lowering *l, spec shape, const void *data) {
  if (l->status) return &l->nothing;
  if (spec_is_number(&shape)) return lower_number(l, number_load(data, shape.dtype));
  lazy *x = lower_constant(l, shape, data);
  if (l->status == KERF_OK && shape.weak) {
    x->spec.weak = true;
    x->literal = data;
  }
  return x;
}

typedef struct readback {
  int32_t slot, scalar;
  int64_t offset;
  kerf_dtype dtype;
} readback;

static kerf_status run_readback(execution *e, const void *job) {
  const readback *r = job;
  uint64_t element;
  TRY(execution_read(e, &element, e->buffer[r->slot] + r->offset, dtype_width(r->dtype)));
  e->scalar[r->scalar] = (uint64_t)number_load(&element, r->dtype).integer;
  return KERF_OK;
}

lazy *lower_readback(lowering *l, lazy *x) {
  place from = lower_place(l, x);
  lazy *y = lower_variable(l, number_dtype(x->spec.dtype));
  lower_reads(l, &from, 0);
  lower_action(l, run_readback, &(readback){from.slot, y->scalar, from.layout.offset, x->spec.dtype}, sizeof(readback));
  return y;
}

typedef struct arithmetic {
  kerf_opcode opcode;
  kerf_dtype dtype;
  int32_t to, in[3];
} arithmetic;

#define ARGUMENTS_1(field) a.field
#define ARGUMENTS_2(field) a.field, b.field
#define ON_FLOATS(name, operands) (scalar_##name##_f64(ARGUMENTS_##operands(real)))
#define ON_INTEGERS(name, operands) (scalar_##name##_i64(ARGUMENTS_##operands(integer)))
#define TO_NUMBER(result) \
  _Generic((result), double : number_of_real, int64_t : number_of_integer, default : number_of_boolean)(result)
#define EVALUATE_FLOATS(...) TO_NUMBER(ON_FLOATS(__VA_ARGS__))
#define EVALUATE_INTEGERS(...) TO_NUMBER(ON_INTEGERS(__VA_ARGS__))
#define EVALUATE_NUMBERS(...) (a.dtype == KERF_F64 ? EVALUATE_FLOATS(__VA_ARGS__) : EVALUATE_INTEGERS(__VA_ARGS__))

/* Lua fills with zeros, and a negative count turns round. */
static number shift_left(uint64_t bits, int64_t count) {
  return number_of_integer(
      (int64_t)(count < 0 ? scalar_shr_u64(bits, 0 - (uint64_t)count) : scalar_shl_u64(bits, (uint64_t)count)));
}

static number evaluate(kerf_opcode opcode, number a, number b) {
  /* Lua floors the rounded quotient, and NumPy the exact one: 1 // 0.1 is 10 here and 9 in a tensor. */
  if (opcode == KERF_OP_IDIV && a.dtype == KERF_F64) return number_of_real(floor(a.real / b.real));
  /* A remainder of zero has the dividend's sign in Lua, and the divisor's in NumPy. */
  if (opcode == KERF_OP_MOD && a.dtype == KERF_F64 && fmod(a.real, b.real) == 0)
    return number_of_real(copysign(0, a.real));
  if (opcode == KERF_OP_POW && a.dtype == KERF_F64 && b.real != 2) return number_of_real(pow(a.real, b.real));
  if (opcode == KERF_OP_SHL || opcode == KERF_OP_SHR)
    return shift_left((uint64_t)a.integer, opcode == KERF_OP_SHL ? b.integer : scalar_neg_i64(b.integer));
#define KERF_ELEMENTWISE(code, name, operands, domain, typing) \
  if (opcode == KERF_OP_##code) return EVALUATE_##domain(name, operands);
#include "base/elementwise.def"
  return a;
}

static kerf_status run_arithmetic(execution *e, const void *job) {
  const arithmetic *a = job;
  if (a->opcode == KERF_OP_WHERE) {
    e->scalar[a->to] = e->scalar[a->in[e->scalar[a->in[0]] ? 1 : 2]];
  } else {
    number left = number_load(&e->scalar[a->in[0]], a->dtype), right = number_load(&e->scalar[a->in[1]], a->dtype);
    if (a->dtype == KERF_I64 && right.integer == 0 && (a->opcode == KERF_OP_IDIV || a->opcode == KERF_OP_MOD))
      return fail(e->context, "attempt to perform 'n%s0'", a->opcode == KERF_OP_IDIV ? "//" : "%%");
    e->scalar[a->to] = (uint64_t)evaluate(a->opcode, left, right).integer;
  }
  return KERF_OK;
}

lazy *lower_arithmetic(lowering *l, kerf_opcode opcode, kerf_dtype result, lazy *const *operand) {
  lazy *y = lower_variable(l, result);
  int count = opcode_operands(opcode);
  arithmetic job = {opcode, operand[count - 1]->spec.dtype, y->scalar, {0}};
  for (int i = 0; i < 3; i++) job.in[i] = operand[i < count ? i : 0]->scalar;
  lower_action(l, run_arithmetic, &job, sizeof job);
  return y;
}

typedef struct converting {
  kerf_dtype from, to;
  conversion purpose;
  int32_t source, target;
} converting;

static kerf_status convert_element(kerf_context *context, const converting *c, const void *from, void *to) {
  number n = number_load(from, c->from);
  if ((c->purpose == AS_ELEMENT ? number_store : number_round)(n, c->to, to)) return KERF_OK;
  bool may_widen = c->purpose == AS_OPERAND && n.dtype == KERF_I64;
  return fail(context, "%N does not fit in %T%s", n, c->to,
              may_widen ? "; cast the tensor to a wider dtype first" : "");
}

static kerf_status run_conversion(execution *e, const void *job) {
  const converting *c = job;
  return convert_element(e->context, c, &e->scalar[c->source], &e->scalar[c->target]);
}

static lazy *convert_table(lowering *l, const lazy *x, const converting *c) {
  spec shape = x->spec;
  shape.dtype = c->to;
  char *to = lower_keep(l, NULL, (uint64_t)spec_bytes(&shape));
  const char *from = x->literal;
  for (int64_t i = 0, count = spec_count(&shape); i < count && l->status == KERF_OK; i++)
    l->status = convert_element(l->context, c, from + i * dtype_width(c->from), to + i * dtype_width(c->to));
  return lower_constant(l, shape, to);
}

lazy *lower_convert(lowering *l, lazy *x, kerf_dtype dtype, conversion purpose) {
  if (l->status || !x->spec.weak || x->spec.dtype == dtype || (x->spec.rank && !x->literal))
    return lower_cast(l, x, dtype);
  converting c = {x->spec.dtype, dtype, purpose, x->scalar, 0};
  if (x->spec.rank) return convert_table(l, x, &c);
  uint64_t bits = 0;
  if (x->literal) l->status = convert_element(l->context, &c, x->literal, &bits);
  c.target = lower_scalar(l, bits);
  if (!x->literal) lower_action(l, run_conversion, &c, sizeof c);
  return scalar_value(l, dtype, c.target);
}
