/* Evenly spaced values. Both ops are running totals. */
#include <math.h>

#include "lower/kernels.h"
#include "ops/compose.h"
#include "shape/text.h"

enum { FIRST, LAST, STEP, MAX_FLOAT_STEPS = 1 << 30 };

static const char *const NAMES[] = {"the first value", "the last value", "the step"};

static kerf_status check_finite(kerf_context *context, number n, int which) {
  return isfinite(number_real(n)) ? KERF_OK : fail(context, "%s must be a finite number, not %N", NAMES[which], n);
}

static kerf_status check_numbers(call *c) {
  for (int i = 0; i < c->inputs; i++) {
    const value *v = &c->in[i];
    if (!spec_is_number(&v->spec) || v->spec.dtype == KERF_BOOL)
      return fail(c->context, "%s must be a finite number, not %S", NAMES[i], &v->spec);
    if (v->kind == VALUE_LITERAL) TRY(check_finite(c->context, value_number(v), i));
  }
  return KERF_OK;
}

/* ---- range ---- */

/* A numeric `for`: integers if its first value and step are, and otherwise floats that add up step by step. */
typedef struct loop {
  number first, last, step;
  bool is_whole;
  int64_t count;
  number final; /* the last value that it reaches */
} loop;

static void count_integers(loop *p) {
  int64_t first = p->first.integer, last = p->last.integer, advance = p->step.integer;
  if (p->last.dtype == KERF_F64) {
    double bound = advance > 0 ? floor(p->last.real) : ceil(p->last.real);
    p->count = (bound > 0) == (advance > 0) ? INT64_MAX : 0;
    if (!number_integer(number_of_real(bound), &last)) return;
  }
  p->count = 0;
  if (advance > 0 ? first > last : first < last) return;
  uint64_t steps = advance > 0 ? ((uint64_t)last - (uint64_t)first) / (uint64_t)advance
                               : ((uint64_t)first - (uint64_t)last) / (0 - (uint64_t)advance);
  p->count = steps < INT64_MAX ? (int64_t)steps + 1 : INT64_MAX;
  p->final = number_of_integer((int64_t)((uint64_t)first + steps * (uint64_t)advance));
}

/* The rounding of each step decides where the loop ends, so it has to be walked. */
static kerf_status count_floats(kerf_context *context, loop *p) {
  double at = number_real(p->first), last = number_real(p->last), advance = number_real(p->step);
  double steps = (last - at) / advance;
  if (steps > MAX_FLOAT_STEPS)
    return fail(context, "a range of floats has at most %d values; scale a range of integers", MAX_FLOAT_STEPS);
  TRY(context_afford_work(context, floor(steps)));
  for (; advance > 0 ? at <= last : at >= last; p->count++) {
    if (at + advance == at)
      return fail(context, "the step %N is too small to move on from %N", p->step, number_of_real(at));
    if (p->count % (1 << 16) == 0) TRY(context_check_cancelled(context));
    p->final = number_of_real(at);
    at += advance;
  }
  return KERF_OK;
}

/* If the first two values and the last fit, so do the others. */
static kerf_status check_fit(kerf_context *context, const loop *p, kerf_dtype dtype) {
  number first = p->is_whole ? p->first : number_of_real(number_real(p->first));
  number second = p->is_whole || p->count < 2 ? first : number_of_real(first.real + number_real(p->step));
  const number telling[] = {first, second, p->final};
  for (int i = 0; i < 3 && p->count; i++)
    if (!number_store(telling[i], dtype, &(uint64_t){0}))
      return fail(context, "%N does not fit in %T", telling[i], dtype);
  return KERF_OK;
}

/* A loop that would run backwards is empty, so a formula is right only where that can't happen. */
static dim count_sizes(const call *c) {
  kerf_context *context = c->context;
  dim given[] = {0, 0, 1};
  for (int i = 0; i < c->inputs; i++) {
    const value *v = &c->in[i];
    bool is_integer = v->kind == VALUE_LITERAL && v->spec.dtype == KERF_I64 && dim_known(value_number(v).integer);
    given[i] = v->kind == VALUE_SIZE ? v->size : is_integer ? value_number(v).integer : DIM_UNKNOWN;
  }
  dim sign = dim_always_negative(context, given[STEP]) ? -1 : 1, step = dim_multiply(context, given[STEP], sign);
  dim reach = dim_add(context, dim_multiply(context, dim_subtract(context, given[LAST], given[FIRST]), sign), step);
  bool is_plain = dim_always_less(context, 0, step) && dim_always_less(context, -1, reach);
  return is_plain ? dim_divide_down(context, reach, step) : DIM_UNKNOWN;
}

static kerf_status infer_range(call *c) {
  TRY(check_numbers(c));
  number given[] = {{KERF_I64}, {KERF_I64}, number_of_integer(1)};
  bool is_known = true;
  for (int i = 0; i < c->inputs; i++) {
    const value *v = &c->in[i];
    if (v->kind == VALUE_STAND_IN)
      return fail(c->context,
                  "%s decides a size, so it can't be a number that a pipeline is given or computes; use a size such as "
                  "#x, or linspace",
                  NAMES[i]);
    is_known &= v->kind == VALUE_LITERAL;
    given[i] = v->kind == VALUE_LITERAL ? value_number(v) : (number){v->spec.dtype, .integer = 1};
  }
  if (number_real(given[STEP]) == 0) return fail(c->context, "the step is 0");
  loop p = {given[FIRST], given[LAST], given[STEP], given[FIRST].dtype == KERF_I64 && given[STEP].dtype == KERF_I64};
  kerf_dtype dtype = (kerf_dtype)attr_or(&c->attr[3], p.is_whole && p.last.dtype == KERF_I64 ? KERF_I64 : KERF_F64);
  if (!is_known) return call_output(c, (spec){&(dim){count_sizes(c)}, dtype, 1, false});
  if (p.is_whole)
    count_integers(&p);
  else
    TRY(count_floats(c->context, &p));
  c->findings = arena_copy(&c->context->work, &p, sizeof p);
  if (!c->findings) return KERF_NO_MEMORY;
  TRY(call_output(c, (spec){&p.count, dtype, 1, false}));
  TRY(call_check_real(c));
  return check_fit(c->context, &p, dtype);
}

static lazy *repeated(lowering *l, lazy *element, kerf_dtype dtype, int64_t count) {
  return compose_filled(l, element, (spec){&count, dtype, 1, false});
}

/* Three parts in a row, of which any may be empty. */
static lazy *joined(lowering *l, lazy *first, lazy *second, lazy *third) {
  lazy **part = lower_take(l, 3 * sizeof(lazy *));
  if (!part) return &l->nothing;
  part[0] = first, part[1] = second, part[2] = third;
  int64_t count = first->spec.size[0] + second->spec.size[0] + third->spec.size[0];
  return compose_joined(l, part, 3, 0, (spec){&count, first->spec.dtype, 1, false});
}

static lazy *lower_range(lowering *l, const call *c, lazy *const *in) {
  const loop *p = c->findings;
  kerf_dtype dtype = c->out[0].spec.dtype, wide = p->is_whole ? KERF_I64 : KERF_F64;
  if (p->count == 0) return repeated(l, compose_integer(l, 0), dtype, 0);
  lazy *first = repeated(l, in[FIRST], wide, 1), *step = lower_number(l, p->step);
  lazy *steps = joined(l, first, repeated(l, step, wide, p->count - 1), repeated(l, step, wide, 0));
  if (l->status) return steps;
  lazy *values = lower_scan(l, KERF_OP_ADD, steps, 0);
  return p->is_whole && dtype == KERF_U64 ? lower_map(l, KERF_OP_WRAP, dtype, &values) : lower_cast(l, values, dtype);
}

/* ---- linspace ---- */

static kerf_status infer_linspace(call *c) {
  dim count = c->attr[2].first;
  TRY(check_numbers(c));
  if (dim_always_negative(c->context, count)) return fail(c->context, "the count %D is negative", count);
  return call_output(c, (spec){&count, (kerf_dtype)attr_or(&c->attr[3], KERF_F64), 1, false});
}

static kerf_status run_finite_check(execution *e, const void *job) {
  const int32_t *scalar = job;
  for (int i = FIRST; i <= LAST; i++) TRY(check_finite(e->context, number_load(&e->scalar[scalar[i]], KERF_F64), i));
  return KERF_OK;
}

/* The ends are stored as they were given, and the values between are first + i * advance. */
static lazy *lower_linspace(lowering *l, const call *c, lazy *const *in) {
  kerf_dtype dtype = c->out[0].spec.dtype;
  int64_t count = c->out[0].spec.size[0];
  lazy *first = lower_convert(l, in[FIRST], KERF_F64, AS_OPERAND),
       *last = lower_convert(l, in[LAST], KERF_F64, AS_OPERAND);
  lower_action(l, run_finite_check, (int32_t[]){first->scalar, last->scalar}, 2 * sizeof(int32_t));
  lazy *head = repeated(l, count ? in[FIRST] : compose_integer(l, 0), dtype, count > 0);
  if (count < 2) return head;
  lazy *between = repeated(l, in[FIRST], dtype, 0);
  if (count > 2) {
    lazy *distance = lower_arithmetic(l, KERF_OP_SUB, KERF_F64, (lazy *[]){last, first});
    lazy *advance =
        lower_arithmetic(l, KERF_OP_DIV, KERF_F64, (lazy *[]){distance, compose_real(l, (double)(count - 1))});
    lower_convert(l, lower_arithmetic(l, KERF_OP_ADD, KERF_F64, (lazy *[]){advance, first}), dtype, AS_ELEMENT);
    lazy *index = lower_scan(l, KERF_OP_ADD, repeated(l, compose_real(l, 1), KERF_F64, count - 2), 0);
    between = elementwise(l, KERF_OP_ADD, KERF_F64, elementwise(l, KERF_OP_MUL, KERF_F64, index, advance), first);
  }
  return joined(l, head, lower_cast(l, between, dtype), repeated(l, in[LAST], dtype, 1));
}

#define ENDS \
  {"first value", PARAM_OPERAND}, { "last value", PARAM_OPERAND }
#define DTYPE_AND_DEVICE \
  {"dtype", PARAM_DTYPE, OPTIONAL}, { "device", PARAM_DEVICE, OPTION }

const op op_range = {"range",
                     {ENDS, {"step", PARAM_OPERAND, OPTIONAL}, DTYPE_AND_DEVICE},
                     infer_range,
                     lower_range,
                     .traits = OP_FUNCTION | OP_READS_NUMBERS};
const op op_linspace = {
    "linspace", {ENDS, {"count", PARAM_SIZE}, DTYPE_AND_DEVICE}, infer_linspace, lower_linspace, .traits = OP_FUNCTION};
