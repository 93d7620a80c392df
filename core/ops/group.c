/* Counting by group: bincount, histogram and unique. */
#include <math.h>

#include "lower/kernels.h"
#include "ops/compose.h"
#include "ops/index.h"
#include "ops/order.h"
#include "ops/promote.h"
#include "ops/reduce.h"
#include "shape/text.h"

/* The total weight in each of `count` bins. `bins` need no more checks, and `weights` broadcast to them. */
static lazy *add_to_bins(lowering *l, lazy *bins, lazy *weights, int64_t count, kerf_dtype dtype) {
  spec shape = {&count, dtype, 1};
  weights = lower_convert(l, weights, dtype, AS_OPERAND);
  lower_place(l, weights);
  scattering how = {0, bins, lower_broadcast(l, weights, bins->spec), NULL, KERF_OP_ADD};
  how.base = compose_filled(l, compose_integer(l, 0), shape);
  return lower_scatter(l, &how, shape);
}

static kerf_status infer_bincount(call *c) {
  const attr *weights = &c->attr[2];
  TRY(indices_check_dtype(c, call_input(c, 0)));
  if (dim_always_negative(c->context, c->attr[1].first))
    return fail(c->context, "the number of bins %D is negative", c->attr[1].first);
  if (weights->given) TRY(spec_check_broadcasts_to(c->context, call_input(c, weights->first), call_input(c, 0)));
  return call_output(c, (spec){&c->attr[1].first, weights->given ? KERF_F64 : KERF_I64, 1});
}

static lazy *lower_bincount(lowering *l, const call *c, lazy *const *in) {
  index_range range = {c->attr[1].first, false};
  text t = text_open(c->context, range.subject, sizeof range.subject);
  text_add(&t, "the bins 1 to %I", range.length);
  lazy *bins = indices_checked(l, in[0], &range), *weights = c->attr[2].given ? in[1] : compose_integer(l, 1);
  return add_to_bins(l, bins, weights, range.length, c->out[0].spec.dtype);
}

/* ---- histogram ---- */

enum { BINS = 1, RANGE };

static kerf_status check_edges(call *c, const attr *edges) {
  if (c->attr[RANGE].given) return fail(c->context, "a range goes with a number of bins, not with their edges");
  if (edges->count < 2) return fail(c->context, "there must be at least 2 edges, not %I", edges->count);
  for (int64_t i = 1; i < edges->count; i++) {
    number low = number_load(&edges->item[i - 1], KERF_F64), high = number_load(&edges->item[i], KERF_F64);
    if (!(low.real <= high.real)) return fail(c->context, "the edges must rise, but %N follows %N", high, low);
  }
  return KERF_OK;
}

static kerf_status infer_histogram(call *c) {
  const attr *bins = &c->attr[BINS], *range = &c->attr[RANGE];
  dim count = bins->is_list ? bins->count - 1 : bins->first;
  if (bins->is_list) TRY(check_edges(c, bins));
  if (dim_always_less(c->context, count, 1)) return fail(c->context, "the number of bins %D must be positive", count);
  if (range->given && (range->count != 2 || !spec_is_number(call_input(c, 1)) || !spec_is_number(call_input(c, 2))))
    return fail(c->context, "the range must be two numbers, as in { 0, 1 }");
  TRY(call_outputs(c, 2, KERF_I64, 1));
  c->out[1].spec.dtype = bins->is_list ? KERF_F64 : promote_half(promote_mean(call_input(c, 0)->dtype));
  call_sizes(c, 0)[0] = count;
  call_sizes(c, 1)[0] = dim_add(c->context, count, 1);
  return KERF_OK;
}

/* Equal bins, worked out when the range is known. As in NumPy, edges have the precision of the range's ends. */
typedef struct bin_layout {
  int64_t count;
  kerf_dtype dtype, precision;
  bool is_given;
  int32_t from[2], low, high, step; /* scalars */
} bin_layout;

static double rounded(double x, kerf_dtype dtype) { return dtype == KERF_F32 ? (float)x : x; }

static kerf_status run_bin_layout(execution *e, const void *job) {
  const bin_layout *b = job;
  number first = number_load(&e->scalar[b->from[0]], KERF_F64), last = number_load(&e->scalar[b->from[1]], KERF_F64);
  if (!isfinite(rounded(last.real - first.real, b->dtype)) || first.real > last.real)
    return fail(e->context,
                b->is_given ? "the range from %N to %N must be finite and rising"
                            : "the values span %N to %N, which is not finite; give a range, as in { range = { 0, 1 } }",
                first, last);
  double margin = first.real == last.real ? 0.5 : 0;
  double low = rounded(first.real - margin, b->precision), high = rounded(last.real + margin, b->precision);
  double step = rounded(rounded(high - low, b->precision) / (double)b->count, b->precision);
  double largest = rounded(fmax(fabs(low), fabs(high)), b->dtype);
  if (!(rounded(largest - step / 2, b->dtype) < largest))
    return fail(e->context, "%T can't tell %I bins apart from %N to %N; use fewer, or a wider range", b->dtype,
                b->count, first, last);
  e->scalar[b->low] = scalar_f64_bits(low);
  e->scalar[b->high] = scalar_f64_bits(high);
  e->scalar[b->step] = scalar_f64_bits(step);
  return KERF_OK;
}

typedef struct equal_bins {
  bin_layout layout;
  lazy *low, *high, *step;
} equal_bins;

static equal_bins lay_out_bins(lowering *l, const call *c, lazy *const *in, lazy *x) {
  bool is_given = c->attr[RANGE].given;
  equal_bins b = {{c->attr[BINS].first, x->spec.dtype, is_given ? KERF_F64 : x->spec.dtype, is_given}};
  for (int end = 0; end < 2; end++) {
    lazy *bound = is_given                    ? lower_convert(l, in[1 + end], KERF_F64, AS_OPERAND)
                  : spec_count(&x->spec) == 0 ? compose_real(l, end)
                                              : reduce_to_number(l, x, end ? KERF_REDUCE_MAX : KERF_REDUCE_MIN);
    b.layout.from[end] = bound->scalar;
  }
  b.layout.low = (b.low = lower_variable(l, KERF_F64))->scalar;
  b.layout.high = (b.high = lower_variable(l, KERF_F64))->scalar;
  b.layout.step = (b.step = lower_variable(l, KERF_F64))->scalar;
  lower_action(l, run_bin_layout, &b.layout, sizeof b.layout);
  return b;
}

/* The lower edge of each bin, counting from 0. */
static lazy *edge_of(lowering *l, const equal_bins *b, lazy *bin) {
  lazy *offset = elementwise(l, KERF_OP_MUL, b->layout.precision, bin, b->step);
  return lower_cast(l, elementwise(l, KERF_OP_ADD, b->layout.precision, offset, b->low), b->layout.dtype);
}

/* Rounding can put a value on either side of the edge that is nearest to it, so that edge decides. Values outside the
   range go to one more bin. */
static lazy *find_bins(lowering *l, const equal_bins *b, lazy *x) {
  kerf_dtype dtype = x->spec.dtype, real = b->layout.precision;
  lazy *count = compose_integer(l, b->layout.count);
  lazy *edge = elementwise(l, KERF_OP_DIV, real, elementwise(l, KERF_OP_SUB, real, x, b->low), b->step);
  edge = elementwise(l, KERF_OP_ROUND, real, edge, NULL);
  lazy *bin = elementwise(l, KERF_OP_ADD, real, edge, elementwise(l, KERF_OP_GE, dtype, x, edge_of(l, b, edge)));
  bin = elementwise(l, KERF_OP_MAXIMUM, real, elementwise(l, KERF_OP_MINIMUM, real, bin, count), compose_integer(l, 1));
  lazy *from_low = elementwise(l, KERF_OP_GE, dtype, x, b->low);
  lazy *inside = compose_and(l, from_low, elementwise(l, KERF_OP_LE, dtype, x, b->high));
  kerf_dtype index = b->layout.count < INT32_MAX ? KERF_I32 : KERF_I64;
  return compose_where(l, index, inside, bin, compose_integer(l, b->layout.count + 1));
}

/* The last edge belongs to the last bin. Values before and after the edges have bins too, which are then left out. */
static lazy *count_between_edges(lowering *l, const call *c, lazy *x) {
  const attr *given = &c->attr[BINS];
  lazy *edges = lower_constant(l, c->out[1].spec, lower_keep(l, given->item, (uint64_t)given->count * sizeof(double)));
  lazy *bins = order_search(l, edges, x, KERF_F64, true);
  lazy *is_last = elementwise(l, KERF_OP_EQ, KERF_F64, x, compose_stretch(l, edges, 0, given->count - 1, 1));
  bins = elementwise(l, KERF_OP_SUB, bins->spec.dtype, bins, is_last);
  c->lowered[1] = edges;
  return compose_stretch(l, add_to_bins(l, bins, compose_integer(l, 1), given->count + 1, KERF_I64), 0, 1,
                         given->count - 1);
}

static lazy *lower_histogram(lowering *l, const call *c, lazy *const *in) {
  spec shape = c->out[1].spec;
  lazy *x = lower_cast(l, in[0], shape.dtype);
  lower_settle(l, x);
  if (c->attr[BINS].is_list) return count_between_edges(l, c, x);
  equal_bins b = lay_out_bins(l, c, in, x);
  lazy *one = compose_integer(l, 1), *ones = compose_filled(l, one, (spec){shape.size, KERF_I64, 1});
  lazy *bin = elementwise(l, KERF_OP_SUB, KERF_I64, lower_scan(l, KERF_OP_ADD, ones, 0), one);
  lazy *is_last = elementwise(l, KERF_OP_EQ, KERF_I64, bin, compose_integer(l, b.layout.count));
  c->lowered[1] = compose_where(l, shape.dtype, is_last, b.high, edge_of(l, &b, bin));
  return compose_stretch(l, add_to_bins(l, find_bins(l, &b, x), one, shape.size[0], KERF_I64), 0, 0, b.layout.count);
}

/* ---- unique ---- */

static kerf_status infer_unique(call *c) {
  const spec *x = call_input(c, 0);
  c->axis = UNKNOWN_AXIS;
  TRY(call_outputs(c, 3, KERF_I64, x->rank < 1 ? 1 : x->rank));
  c->out[0].spec.dtype = x->dtype;
  c->out[0].spec.rank = c->out[1].spec.rank = 1;
  c->out[2].spec.rank = x->rank;
  call_sizes(c, 0)[0] = call_sizes(c, 1)[0] = c->measured;
  return KERF_OK;
}

/* Whether each of the sorted values, which are not none, differs from the one before. All NaNs are one value. */
static lazy *mark_firsts(lowering *l, lazy *sorted) {
  lazy **part = lower_take(l, 2 * sizeof(lazy *));
  if (!part) return &l->nothing;
  int64_t pairs = sorted->spec.size[0] - 1;
  lazy *earlier = compose_stretch(l, sorted, 0, 0, pairs), *later = compose_stretch(l, sorted, 0, 1, pairs);
  part[0] = compose_filled(l, compose_integer(l, 1), (spec){(dim[]){1}, KERF_BOOL, 1});
  part[1] = elementwise(l, KERF_OP_NE, sorted->spec.dtype, earlier, later);
  if (dtype_is_float(sorted->spec.dtype)) part[1] = compose_and(l, part[1], compose_is_number(l, earlier));
  return compose_joined(l, part, 2, 0, (spec){sorted->spec.size, KERF_BOOL, 1});
}

static lazy *measure_unique(lowering *l, const call *c, lazy *const *in) {
  int64_t count = spec_count(call_input(c, 0));
  if (count == 0) return compose_integer(l, 0);
  lazy *sorted = lower_sort(l, compose_flat(l, in[0]), &(ordering){0, count});
  return reduce_to_number(l, mark_firsts(l, sorted), KERF_REDUCE_SUM);
}

static lazy *lower_unique(lowering *l, const call *c, lazy *const *in) {
  int64_t count = spec_count(call_input(c, 0)), distinct = c->measured;
  lazy **end = lower_take(l, 2 * sizeof(lazy *));
  if (!end || count == 0) {
    for (int i = 0; i < 3; i++) c->lowered[i] = compose_filled(l, compose_integer(l, 0), c->out[i].spec);
    return c->lowered[0];
  }
  lazy *x = compose_flat(l, in[0]);
  lower_place(l, x);
  lazy *order = lower_sort(l, x, &(ordering){0, count, .gives_positions = true});
  lazy *sorted = lower_gather(l, x, 0, order, x->spec), *is_first = mark_firsts(l, sorted);
  lazy *starts = lower_nonzero(l, is_first, distinct);
  end[0] = compose_stretch(l, starts, 0, 1, distinct - 1);
  end[1] = compose_filled(l, compose_integer(l, count + 1), (spec){(dim[]){1}, KERF_I64, 1});
  c->lowered[1] = elementwise(l, KERF_OP_SUB, KERF_I64, compose_joined(l, end, 2, 0, c->out[1].spec), starts);
  scattering back = {0, order, lower_scan(l, KERF_OP_ADD, lower_cast(l, is_first, KERF_I64), 0), NULL, KERF_OP_STORE};
  c->lowered[2] = lower_reshape(l, lower_scatter(l, &back, order->spec), c->out[2].spec);
  return lower_gather(l, sorted, 0, starts, c->out[0].spec);
}

const op op_bincount = {"bincount",
                        {SELF, {"number of bins", PARAM_SIZE}, {"weights", PARAM_OPERAND, OPTION}},
                        infer_bincount,
                        lower_bincount};
const op op_histogram = {"histogram",
                         {SELF, {"bins", PARAM_COUNT_OR_FRACTIONS}, {"range", PARAM_POSITIONS, OPTION}},
                         infer_histogram,
                         lower_histogram,
                         .traits = OP_SEVERAL};
const op op_unique = {"unique", {SELF}, infer_unique, lower_unique, measure_unique, .traits = OP_SEVERAL};
