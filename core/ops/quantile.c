/* quantile and median: two neighbours in the sorted order are selected, and the result lies between them. */
#include <math.h>

#include "lower/kernels.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "ops/reduce.h"
#include "shape/text.h"

/* These follow the tensor, and in `quantile` the fractions too. */
enum { AXES = 1, KEEPDIMS, SKIPNAN };

static const attr *setting(const call *c, int which) { return &c->attr[which + (c->op == &op_quantile)]; }

static kerf_status check_fraction(kerf_context *context, number q) {
  if (number_real(q) >= 0 && number_real(q) <= 1) return KERF_OK;
  return fail(context, "the fraction %N is not from 0 to 1%s", q,
              number_real(q) > 1 ? "; divide a percentage by 100" : "");
}

static kerf_status check_fractions(call *c, const value *q) {
  if (q->spec.dtype == KERF_BOOL || (q->spec.rank != 0 && q->spec.rank != 1))
    return fail(c->context, "the fractions must be a number or a list of numbers, not %S", &q->spec);
  for (int64_t i = 0; q->kind == VALUE_LITERAL && i < spec_count(&q->spec); i++)
    TRY(check_fraction(c->context, number_load((const char *)q->data + i * dtype_width(q->spec.dtype), q->spec.dtype)));
  return KERF_OK;
}

static kerf_status infer_quantile(call *c) {
  c->dtype = promote_mean(call_input(c, 0)->dtype);
  if (c->op == &op_quantile) TRY(check_fractions(c, &c->in[1]));
  TRY(reduce_infer(c, setting(c, AXES), setting(c, KEEPDIMS)->first));
  spec each = c->out[0].spec;
  if (c->op == &op_median || call_input(c, 1)->rank == 0 || each.rank == UNRANKED) return KERF_OK;
  TRY(call_outputs(c, 1, c->dtype, each.rank + 1));
  for (int a = 0; a <= each.rank; a++) call_sizes(c, 0)[a] = a == 0 ? call_input(c, 1)->size[0] : each.size[a - 1];
  return KERF_OK;
}

static kerf_status run_fraction_check(execution *e, const void *scalar) {
  return check_fraction(e->context, number_load(&e->scalar[*(const int32_t *)scalar], KERF_F64));
}

/* As f64[count, 1]. The rule has checked a table's. */
static lazy *checked_fractions(lowering *l, lazy *given) {
  lazy *q = lower_convert(l, given, KERF_F64, AS_OPERAND);
  int64_t count = spec_count(&q->spec);
  if (spec_is_number(&given->spec)) lower_action(l, run_fraction_check, &q->scalar, sizeof q->scalar);
  for (int end = 0; end < 2 && count > 0 && !spec_is_number(&given->spec) && !given->literal; end++) {
    const lazy *extreme = reduce_to_number(l, q, end ? KERF_REDUCE_MAX : KERF_REDUCE_MIN);
    lower_action(l, run_fraction_check, &extreme->scalar, sizeof extreme->scalar);
  }
  return COMPOSE_SHAPED(l, q, count, 1);
}

static lazy *real(lowering *l, kerf_opcode opcode, lazy *a, lazy *b) { return elementwise(l, opcode, KERF_F64, a, b); }

/* NumPy's arithmetic, which starts from the nearer end. Weighing the ends instead suits infinities, and a median. */
static lazy *interpolate(lowering *l, lazy *low, lazy *high, lazy *part, bool is_median) {
  lazy *rest = real(l, KERF_OP_SUB, compose_real(l, 1), part), *gap = real(l, KERF_OP_SUB, high, low);
  lazy *between = real(l, KERF_OP_ADD, real(l, KERF_OP_MUL, low, rest), real(l, KERF_OP_MUL, high, part));
  if (!is_median) {
    lazy *up = real(l, KERF_OP_ADD, low, real(l, KERF_OP_MUL, gap, part));
    lazy *down = real(l, KERF_OP_SUB, high, real(l, KERF_OP_MUL, gap, rest));
    lazy *nearer = compose_where(l, KERF_F64, real(l, KERF_OP_LT, part, rest), up, down);
    between = compose_where(l, KERF_F64, real(l, KERF_OP_LT, gap, compose_real(l, INFINITY)), nearer, between);
  }
  /* Selection may give either zero. */
  lazy *same = real(l, KERF_OP_ADD, low, compose_real(l, 0));
  return compose_where(l, KERF_F64, real(l, KERF_OP_EQ, low, high), same, between);
}

/* Where each fraction lies in each column, once that is sorted, from 0. NaNs come last, so a column that has any and
   keeps them gives its end. */
static lazy *locate(lowering *l, lazy *columns, lazy *q, bool skips_nan) {
  lazy *last = compose_integer(l, columns->spec.size[0] - 1), *position = real(l, KERF_OP_MUL, q, last);
  if (!dtype_is_float(columns->spec.dtype)) return position;
  lazy *gaps = reduce_keeping(l, elementwise(l, KERF_OP_ISNAN, columns->spec.dtype, columns, NULL), 1, KERF_REDUCE_SUM);
  lazy *zero = compose_real(l, 0);
  if (!skips_nan) return compose_where(l, KERF_F64, real(l, KERF_OP_GT, gaps, zero), last, position);
  return real(l, KERF_OP_MUL, q, real(l, KERF_OP_MAXIMUM, real(l, KERF_OP_SUB, last, gaps), zero));
}

static lazy *lower_quantile(lowering *l, const call *c, lazy *const *in) {
  spec shape = c->out[0].spec;
  lazy *q = c->op == &op_median ? compose_real(l, 0.5) : checked_fractions(l, in[1]);
  if (spec_count(&shape) == 0 || spec_count(&in[0]->spec) == 0) return compose_filled(l, compose_real(l, NAN), shape);
  lazy *columns = reduce_as_columns(l, in[0], *(const uint32_t *)c->findings);
  lazy **rank = lower_take(l, 2 * sizeof(lazy *));
  if (!rank) return &l->nothing;
  int64_t count = spec_count(&q->spec), lines = columns->spec.size[1];
  lazy *position = locate(l, columns, q, setting(c, SKIPNAN)->first);
  position = lower_broadcast(l, position, (spec){(dim[]){count, lines}, .rank = 2});
  for (int end = 0; end < 2; end++) {
    lazy *whole = real(l, end ? KERF_OP_CEIL : KERF_OP_FLOOR, position, NULL);
    rank[end] = lower_cast(l, real(l, KERF_OP_ADD, whole, compose_real(l, 1)), KERF_I64);
  }
  spec both = {(dim[]){2 * count, lines}, KERF_I64, 2};
  lazy *ends = lower_sort(l, columns, &(ordering){0, 2 * count, .ranks = compose_joined(l, rank, 2, 0, both)});
  lazy *low = compose_stretch(l, ends, 0, 0, count), *high = compose_stretch(l, ends, 0, count, count);
  lazy *part = real(l, KERF_OP_SUB, position, real(l, KERF_OP_FLOOR, position, NULL));
  return lower_reshape(l, lower_cast(l, interpolate(l, low, high, part, c->op == &op_median), c->dtype), shape);
}

#define AXES_AND_OPTIONS \
  {"axes", PARAM_INTEGERS, OPTIONAL}, {"keepdims", PARAM_FLAG, OPTION}, { "skipnan", PARAM_FLAG, OPTION }

const op op_quantile = {
    "quantile", {SELF, {"fraction", PARAM_OPERAND}, AXES_AND_OPTIONS}, infer_quantile, lower_quantile};
const op op_median = {"median", {SELF, AXES_AND_OPTIONS}, infer_quantile, lower_quantile};
