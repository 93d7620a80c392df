#include "ops/reduce.h"

#include <math.h>

#include "lower/kernels.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "shape/text.h"

enum { INPUT, AXES, KEEPDIMS, SKIPNAN, DDOF };
enum { SUM, MEAN, MIN, MAX, STD, VAR, PROD, NORM, ARGMIN, ARGMAX, ANY, ALL };

typedef struct reduction_job {
  lazy *x; /* with the kept axes first */
  int kept;
  kerf_reduction reduction;
  double divisor;
} reduction_job;

static void write_reduction(lowering *l, const void *job, const place *to) {
  const reduction_job *f = job;
  draft d;
  draft_open(&d);
  draft_import(&d, &f->x->expression);
  for (int i = 0; i < d.leaves; i++) lower_reads(l, &d.leaf[i], 0);
  lower_writes(l, to, 0);
  kerf_plan plan = {KERF_PLAN_REDUCE,
                    .reduce = {.dtype = f->x->spec.dtype, .reduction = f->reduction, .divisor = f->divisor}};
  kerf_reduce_plan *r = &plan.reduce;
  kerf_access *access[KERF_MAX_OPERANDS + 1] = {&r->to};
  if (!draft_compile(&d, l->keep, &r->program, access + 1, &r->result)) {
    l->status = KERF_NO_MEMORY;
    return;
  }
  nest_access(&r->to, to);
  nest_open(&r->nest, &f->x->spec);
  r->kept = nest_tidy(&r->nest, 0, f->kept, access, d.leaves + 1, FOLLOW_FIRST_ACCESS);
  nest_tidy(&r->nest, r->kept, r->nest.rank, access, d.leaves + 1, KEEP_ORDER);
  lower_plan(l, &plan);
}

static int64_t reduced_count(const spec *x, uint32_t axes) {
  int64_t count = 1;
  for (int a = 0; a < x->rank; a++) count *= axes >> a & 1 ? x->size[a] : 1;
  return count;
}

/* Puts the reduced axes after the others, and gives the number of those. */
static int order_axes(const spec *x, uint32_t axes, view *v, dim *size) {
  int rank = 0, kept = 0;
  view_identity(v, x->rank);
  for (uint32_t reduced = 0; reduced < 2; reduced++) {
    kept = rank;
    for (int a = 0; a < x->rank; a++) {
      if ((axes >> a & 1) != reduced) continue;
      v->from[rank] = (int8_t)a;
      size[rank++] = x->size[a];
    }
  }
  return kept;
}

/* The result lacks the reduced axes. Over no elements it is `empty`. */
static lazy *reduce_axes(lowering *l, lazy *x, uint32_t axes, reduction_job how, kerf_dtype dtype, double empty) {
  view v;
  dim size[KERF_MAX_RANK];
  how.kept = order_axes(&x->spec, axes, &v, size);
  spec result = {size, dtype, (int16_t)how.kept, false};
  if (reduced_count(&x->spec, axes) == 0) return compose_filled(l, compose_real(l, empty), result);
  how.x = lower_view(l, lower_cast(l, x, promote_half(x->spec.dtype)), &v, (spec){size, .rank = x->spec.rank});
  return lower_defer(l, result, write_reduction, &how, sizeof how);
}

static lazy *reduce_plainly(lowering *l, lazy *x, uint32_t axes, kerf_reduction reduction) {
  kerf_dtype dtype = reduction == KERF_REDUCE_SUM      ? promote_sum(x->spec.dtype)
                     : reduction >= KERF_REDUCE_ARGMIN ? KERF_I64
                                                       : promote_half(x->spec.dtype);
  return reduce_axes(l, x, axes, (reduction_job){.reduction = reduction}, dtype, 0);
}

static uint32_t all_axes(const spec *x) { return (1U << spec_axes(x)) - 1; }

static spec with_ones(const spec *x, uint32_t axes, dim *size) {
  for (int a = 0; a < x->rank; a++) size[a] = axes >> a & 1 ? 1 : x->size[a];
  return (spec){size, x->dtype, x->rank, false};
}

lazy *reduce_to_number(lowering *l, lazy *x, kerf_reduction reduction) {
  return lower_readback(l, reduce_plainly(l, x, all_axes(&x->spec), reduction));
}

lazy *reduce_keeping(lowering *l, lazy *x, uint32_t axes, kerf_reduction reduction) {
  dim size[KERF_MAX_RANK];
  return lower_reshape(l, reduce_plainly(l, x, axes, reduction), with_ones(&x->spec, axes, size));
}

lazy *reduce_as_columns(lowering *l, lazy *x, uint32_t axes) {
  view v;
  dim size[KERF_MAX_RANK];
  order_axes(&x->spec, axes, &v, size);
  int64_t count = reduced_count(&x->spec, axes), results = reduced_count(&x->spec, ~axes);
  lazy *rows = COMPOSE_SHAPED(l, lower_view(l, x, &v, (spec){size, .rank = x->spec.rank}), results, count);
  lower_place(l, rows);
  return lower_view(l, rows, &(view){{1, 0}, {1, 1}}, (spec){(dim[]){count, results}, .rank = 2});
}

static lazy *squared_distances(lowering *l, lazy *x, uint32_t axes, lazy *mean) {
  dim size[KERF_MAX_RANK];
  lazy *distance = elementwise(l, KERF_OP_SUB, KERF_F64, x, lower_reshape(l, mean, with_ones(&x->spec, axes, size)));
  return elementwise(l, KERF_OP_MUL, KERF_F64, distance, distance);
}

/* Two passes in f64: the mean, then the squared distances from it. One pass would cancel badly. */
static lazy *spread(lowering *l, lazy *x, uint32_t axes, kerf_reduction last, int64_t ddof, kerf_dtype dtype) {
  double count = (double)reduced_count(&x->spec, axes);
  if (x->write) lower_materialise(l, x);
  lazy *mean = reduce_axes(l, x, axes, (reduction_job){.reduction = KERF_REDUCE_MEAN, .divisor = count}, KERF_F64, NAN);
  return reduce_axes(l, squared_distances(l, x, axes, mean), axes,
                     (reduction_job){.reduction = last, .divisor = fmax(count - (double)ddof, 0)}, dtype, NAN);
}

static lazy *product(lowering *l, lazy *x, uint32_t axes, spec shape) {
  if (spec_count(&x->spec) == 0) return compose_filled(l, compose_integer(l, 1), shape);
  lazy *columns = reduce_as_columns(l, lower_cast(l, x, promote_sum(x->spec.dtype)), axes);
  return lower_reshape(l, lower_scan_total(l, KERF_OP_MUL, columns, 0), shape);
}

static lazy *reduce(lowering *l, const call *c, lazy *x, uint32_t axes) {
  int kind = c->op->variant;
  reduction_job how = {.reduction = kind == MIN || kind == ALL ? KERF_REDUCE_MIN : KERF_REDUCE_MAX};
  switch (kind) {
    case SUM: return reduce_plainly(l, x, axes, KERF_REDUCE_SUM);
    case MEAN:
      return reduce_axes(
          l, x, axes, (reduction_job){.reduction = KERF_REDUCE_MEAN, .divisor = (double)reduced_count(&x->spec, axes)},
          c->dtype, NAN);
    case STD: return spread(l, x, axes, KERF_REDUCE_ROOT_MEAN, c->attr[DDOF].first, c->dtype);
    case VAR: return spread(l, x, axes, KERF_REDUCE_MEAN, c->attr[DDOF].first, c->dtype);
    case PROD: return product(l, x, axes, c->out[0].spec);
    case NORM:
      return reduce_axes(l, elementwise(l, KERF_OP_MUL, KERF_F64, x, x), axes,
                         (reduction_job){.reduction = KERF_REDUCE_ROOT_MEAN, .divisor = 1}, c->dtype, 0);
    case ARGMIN: return reduce_plainly(l, x, axes, KERF_REDUCE_ARGMIN);
    case ARGMAX: return reduce_plainly(l, x, axes, KERF_REDUCE_ARGMAX);
    case ANY:
    case ALL: return reduce_axes(l, lower_cast(l, x, KERF_BOOL), axes, how, KERF_BOOL, kind == ALL);
    default: return lower_cast(l, reduce_plainly(l, x, axes, how.reduction), c->dtype);
  }
}

static lazy *total_of_some(lowering *l, lazy *x, lazy *counts, uint32_t axes, kerf_dtype dtype) {
  lazy *kept = compose_where(l, x->spec.dtype, counts, x, compose_real(l, 0));
  return reduce_axes(l, kept, axes, (reduction_job){.reduction = KERF_REDUCE_SUM}, dtype, 0);
}

/* Each NaN gives way to a value that changes nothing, and the others are counted. Too few of them give NaN. */
static lazy *reduce_numbers(lowering *l, const call *c, lazy *x, uint32_t axes) {
  int kind = c->op->variant;
  lazy *counts = compose_is_number(l, x), *result;
  if (kind == SUM) return total_of_some(l, x, counts, axes, c->dtype);
  lazy *count = reduce_plainly(l, counts, axes, KERF_REDUCE_SUM);
  if (kind == MIN || kind == MAX) {
    result =
        reduce(l, c, compose_where(l, c->dtype, counts, x, compose_real(l, kind == MIN ? INFINITY : -INFINITY)), axes);
  } else {
    result = elementwise(l, KERF_OP_DIV, KERF_F64, total_of_some(l, x, counts, axes, KERF_F64), count);
  }
  if (kind == STD || kind == VAR) {
    count = elementwise(l, KERF_OP_SUB, KERF_F64, count, compose_integer(l, c->attr[DDOF].first));
    result = total_of_some(l, squared_distances(l, x, axes, result), counts, axes, KERF_F64);
    result = elementwise(l, KERF_OP_DIV, KERF_F64, result, count);
    if (kind == STD) result = elementwise(l, KERF_OP_SQRT, KERF_F64, result, NULL);
  }
  lazy *has_enough = elementwise(l, KERF_OP_GT, count->spec.dtype, count, compose_integer(l, 0));
  return compose_where(l, c->dtype, has_enough, result, compose_real(l, NAN));
}

static kerf_dtype result_dtype(int kind, kerf_dtype dtype) {
  if (kind == MIN || kind == MAX) return dtype;
  if (kind == SUM || kind == PROD) return promote_sum(dtype);
  if (kind >= ARGMIN) return kind >= ANY ? KERF_BOOL : KERF_I64;
  return promote_mean(dtype);
}

kerf_status reduce_infer(call *c, const attr *given, bool keepdims) {
  const spec *x = call_input(c, INPUT);
  uint32_t *axes = arena_take(&c->context->work, sizeof *axes);
  if (!axes) return KERF_NO_MEMORY;
  *axes = all_axes(x);
  if (given->given) TRY(call_axes(c, given, axes));
  c->findings = axes;
  if (!given->given && !keepdims)
    return call_output(
        c, c->destination ? (spec){.dtype = c->dtype} : (spec){.dtype = number_dtype(c->dtype), .weak = true});
  dim size[KERF_MAX_RANK];
  spec result = with_ones(x, *axes, size);
  result.dtype = c->dtype;
  if (x->rank != UNRANKED && !keepdims) {
    result.rank = 0;
    for (int a = 0; a < x->rank; a++)
      if (!(*axes >> a & 1)) size[result.rank++] = x->size[a];
  }
  return call_output(c, result);
}

static kerf_status infer_reduce(call *c) {
  const spec *x = call_input(c, INPUT);
  int kind = c->op->variant;
  c->dtype = result_dtype(kind, x->dtype);
  TRY(reduce_infer(c, &c->attr[AXES], c->attr[KEEPDIMS].first));
  uint32_t axes = *(const uint32_t *)c->findings;
  for (int a = 0; a < x->rank; a++)
    if (axes >> a & 1 && x->size[a] == 0 && (kind == MIN || kind == MAX || kind == ARGMIN || kind == ARGMAX))
      return fail(c->context, "axis %d of %S is empty, so there is nothing to choose", a + 1, x);
  return KERF_OK;
}

static lazy *lower_reduce(lowering *l, const call *c, lazy *const *in) {
  bool skips = c->op->variant <= VAR && c->attr[SKIPNAN].first && dtype_is_float(in[INPUT]->spec.dtype);
  lazy *y = (skips ? reduce_numbers : reduce)(l, c, in[INPUT], *(const uint32_t *)c->findings);
  if (c->out[0].spec.weak) return lower_readback(l, y);
  return c->attr[KEEPDIMS].first ? lower_reshape(l, y, c->out[0].spec) : y;
}

enum { EQUAL_NAN = 2, RELATIVE, ABSOLUTE };

static kerf_status infer_comparison(call *c) {
  dim size[KERF_MAX_RANK];
  if (c->op == &op_allclose) TRY(spec_broadcast(c->context, call_input(c, 0), call_input(c, 1), &(spec){0}, size));
  return call_output(c, (spec){.dtype = KERF_BOOL, .weak = true});
}

static lazy *all_agree(lowering *l, const call *c, kerf_dtype dtype, lazy *const *in, lazy *agree) {
  if (c->attr[EQUAL_NAN].first && dtype_is_float(dtype)) {
    lazy *first = elementwise(l, KERF_OP_ISNAN, dtype, in[0], NULL),
         *second = elementwise(l, KERF_OP_ISNAN, dtype, in[1], NULL);
    agree = elementwise(l, KERF_OP_BOR, KERF_BOOL, agree, elementwise(l, KERF_OP_BAND, KERF_BOOL, first, second));
  }
  return lower_readback(
      l, reduce_axes(l, agree, all_axes(&agree->spec), (reduction_job){.reduction = KERF_REDUCE_MIN}, KERF_BOOL, true));
}

static lazy *lower_equals(lowering *l, const call *c, lazy *const *in) {
  kerf_dtype dtype = in[0]->spec.dtype;
  if (dtype != in[1]->spec.dtype || !spec_same_shape(&in[0]->spec, &in[1]->spec))
    return lower_number(l, number_of_boolean(false));
  return all_agree(l, c, dtype, in, elementwise(l, KERF_OP_EQ, dtype, in[0], in[1]));
}

static lazy *tolerance(lowering *l, const attr *given, double fallback) {
  return lower_number(l, number_of_real(given->given ? given->real : fallback));
}

/* |a - b| <= atol + rtol * |b| where b is finite, or a == b. */
static lazy *lower_allclose(lowering *l, const call *c, lazy *const *in) {
  const kerf_dtype real = KERF_F64;
  lazy *distance = elementwise(l, KERF_OP_ABS, real, elementwise(l, KERF_OP_SUB, real, in[0], in[1]), NULL);
  lazy *size = elementwise(l, KERF_OP_ABS, real, in[1], NULL);
  lazy *allowed = elementwise(l, KERF_OP_MUL, real, size, tolerance(l, &c->attr[RELATIVE], 1e-5));
  allowed = elementwise(l, KERF_OP_ADD, real, allowed, tolerance(l, &c->attr[ABSOLUTE], 1e-8));
  lazy *finite = elementwise(l, KERF_OP_LT, real, size, lower_number(l, number_of_real(INFINITY)));
  lazy *near = elementwise(l, KERF_OP_BAND, KERF_BOOL, elementwise(l, KERF_OP_LE, real, distance, allowed), finite);
  return all_agree(l, c, real, in,
                   elementwise(l, KERF_OP_BOR, KERF_BOOL, near, elementwise(l, KERF_OP_EQ, real, in[0], in[1])));
}

#define REDUCTION(name, kind, ...)                                                                                 \
  const op op_##name = {#name,                                                                                     \
                        {SELF, {"axes", PARAM_INTEGERS, OPTIONAL}, {"keepdims", PARAM_FLAG, OPTION}, __VA_ARGS__}, \
                        infer_reduce,                                                                              \
                        lower_reduce,                                                                              \
                        .variant = kind}

#define SKIPPING \
  { "skipnan", PARAM_FLAG, OPTION }

REDUCTION(sum, SUM, SKIPPING);
REDUCTION(mean, MEAN, SKIPPING);
REDUCTION(min, MIN, SKIPPING);
REDUCTION(max, MAX, SKIPPING);
REDUCTION(std, STD, SKIPPING, {"ddof", PARAM_INTEGER, OPTION});
REDUCTION(var, VAR, SKIPPING, {"ddof", PARAM_INTEGER, OPTION});
REDUCTION(prod, PROD, );
REDUCTION(norm, NORM, );
REDUCTION(argmin, ARGMIN, );
REDUCTION(argmax, ARGMAX, );
REDUCTION(any, ANY, );
REDUCTION(all, ALL, );

const op op_equals = {
    "equals", {SELF, {"other", PARAM_TENSOR}, {"equal_nan", PARAM_FLAG, OPTION}}, infer_comparison, lower_equals};
const op op_allclose = {"allclose",
                        {SELF,
                         {"other", PARAM_OPERAND},
                         {"equal_nan", PARAM_FLAG, OPTION},
                         {"rtol", PARAM_REAL, OPTION},
                         {"atol", PARAM_REAL, OPTION}},
                        infer_comparison,
                        lower_allclose};
