/* Ops that work on whole lines along one axis. */
#include "lower/kernels.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "ops/reduce.h"
#include "shape/text.h"

static kerf_status infer_line(call *c, const attr *axis, kerf_dtype dtype) {
  TRY(call_input_axis(c, axis, &c->axis));
  return call_outputs(c, 1, dtype, call_input(c, 0)->rank);
}

static kerf_status infer_cumsum(call *c) { return infer_line(c, &c->attr[1], promote_sum(call_input(c, 0)->dtype)); }

static lazy *lower_cumsum(lowering *l, const call *c, lazy *const *in) {
  return lower_scan(l, KERF_OP_ADD, lower_cast(l, in[0], c->out[0].spec.dtype), c->axis);
}

static kerf_status infer_diff(call *c) {
  TRY(infer_line(c, &c->attr[1], call_input(c, 0)->dtype));
  if (c->axis == UNKNOWN_AXIS) return KERF_OK;
  dim *size = &call_sizes(c, 0)[c->axis];
  /* An empty axis stays empty, which no formula says. A filter often leaves one, so its size gets none. */
  if (*size != 0) *size = dim_is_anonymous(c->context, *size) ? DIM_UNKNOWN : dim_subtract(c->context, *size, 1);
  return KERF_OK;
}

static lazy *lower_diff(lowering *l, const call *c, lazy *const *in) {
  const spec *y = &c->out[0].spec;
  lazy *earlier = compose_stretch(l, in[0], c->axis, 0, y->size[c->axis]);
  lazy *later = compose_stretch(l, in[0], c->axis, y->size[c->axis] > 0, y->size[c->axis]);
  return elementwise(l, y->dtype == KERF_BOOL ? KERF_OP_NE : KERF_OP_SUB, y->dtype, later, earlier);
}

static kerf_status infer_softmax(call *c) { return infer_line(c, &c->attr[1], promote_mean(call_input(c, 0)->dtype)); }

/* Taking away the greatest value changes nothing, and keeps exp from overflowing. */
static lazy *lower_softmax(lowering *l, const call *c, lazy *const *in) {
  kerf_dtype dtype = c->out[0].spec.dtype, real = promote_half(dtype);
  lazy *x = lower_cast(l, in[0], real);
  lower_settle(l, x);
  lazy *power = elementwise(l, KERF_OP_SUB, real, x, reduce_keeping(l, x, 1U << c->axis, KERF_REDUCE_MAX));
  power = elementwise(l, KERF_OP_EXP, real, power, NULL);
  lower_materialise(l, power);
  lazy *total = reduce_keeping(l, power, 1U << c->axis, KERF_REDUCE_SUM);
  return lower_cast(l, elementwise(l, KERF_OP_DIV, real, power, total), dtype);
}

/* ---- rolling ---- */

enum { WINDOW = 1, STATISTIC, ROLLING_AXIS };
enum { SUM, MEAN, MIN, MAX };
enum { SHORT_WINDOW = 8 }; /* up to here, combining shifted views in one pass is quicker than scanning */

static const char *const STATISTICS[] = {"sum", "mean", "min", "max", NULL};

static kerf_status infer_rolling(call *c) {
  const spec *x = call_input(c, 0);
  int64_t statistic = c->attr[STATISTIC].first;
  dim window = c->attr[WINDOW].first;
  TRY(infer_line(c, &c->attr[ROLLING_AXIS],
                 statistic == SUM    ? promote_sum(x->dtype)
                 : statistic == MEAN ? promote_mean(x->dtype)
                                     : x->dtype));
  if (dim_always_less(c->context, window, 1)) return fail(c->context, "the size %D must be positive", window);
  if (c->axis == UNKNOWN_AXIS) return KERF_OK;
  dim room = dim_subtract(c->context, x->size[c->axis], window);
  if (dim_always_negative(c->context, room))
    return fail(c->context, "the size %D is more than axis %d of %S holds (%D); pad it first", window, c->axis + 1, x,
                x->size[c->axis]);
  call_sizes(c, 0)[c->axis] = dim_add(c->context, room, 1);
  return KERF_OK;
}

/* `count` blocks of `length` along the middle of three axes, the first of them at `start`. */
typedef struct blocks {
  int64_t start, count, length;
  bool backwards;
} blocks;

/* Scans each block of `x` into the same place of `to`. */
static void scan_blocks(lowering *l, kerf_opcode combine, lazy *x, blocks b, const place *to) {
  if (b.length == 0 || b.count == 0) return;
  view v = {{0, 1, 1, 2}, {1, b.length, b.backwards ? -1 : 1, 1}, {0, b.start + (b.backwards ? b.length - 1 : 0)}};
  spec shape = {(dim[]){x->spec.size[0], b.count, b.length, x->spec.size[2]}, x->spec.dtype, 4};
  place part = lower_part(l, to, &v, shape);
  lower_store(l, lower_scan(l, combine, lower_view(l, x, &v, shape), 2), &part);
}

/* Cut into blocks one shorter than a window, a line has each window as the end of one block and the start of the next
   (van Herk; Gil and Werman). Nothing is ever taken away, so a huge value or a NaN leaves no trace in other windows. */
static lazy *combine_by_blocks(lowering *l, kerf_opcode combine, lazy *x, int64_t window) {
  int64_t length = window - 1, windows = x->spec.size[1] - length, whole = windows / length, rest = windows % length;
  lazy *later = compose_stretch(l, x, 1, length, windows);
  place ends = lower_scratch(l, x->spec), starts = lower_scratch(l, later->spec);
  scan_blocks(l, combine, x, (blocks){0, whole + (rest > 0), length, true}, &ends);
  scan_blocks(l, combine, later, (blocks){0, whole, length}, &starts);
  scan_blocks(l, combine, later, (blocks){windows - rest, 1, rest}, &starts);
  lower_flush(l);
  lazy *first = compose_stretch(l, lower_load(l, &ends), 1, 0, windows);
  return elementwise(l, combine, x->spec.dtype, first, lower_load(l, &starts));
}

static lazy *lower_rolling(lowering *l, const call *c, lazy *const *in) {
  const spec *x = call_input(c, 0), *y = &c->out[0].spec;
  if (spec_count(y) == 0) return compose_filled(l, compose_integer(l, 0), *y);
  int64_t statistic = c->attr[STATISTIC].first, window = c->attr[WINDOW].first;
  kerf_opcode combine = statistic == MIN ? KERF_OP_MINIMUM : statistic == MAX ? KERF_OP_MAXIMUM : KERF_OP_ADD;
  kerf_dtype dtype = combine == KERF_OP_ADD && dtype_is_float(y->dtype) ? KERF_F64 : promote_half(y->dtype);
  lazy *result = NULL;
  lower_place(l, in[0]);
  if (window <= SHORT_WINDOW) {
    for (int64_t i = 0; i < window; i++) {
      lazy *next = lower_cast(l, compose_stretch(l, in[0], c->axis, i, y->size[c->axis]), dtype);
      result = result ? elementwise(l, combine, dtype, result, next) : next;
    }
  } else {
    lazy *lines = COMPOSE_SHAPED(l, in[0], spec_product(c->context, x, 0, c->axis), x->size[c->axis],
                                 spec_product(c->context, x, c->axis + 1, x->rank));
    result = lower_reshape(l, combine_by_blocks(l, combine, lower_cast(l, lines, promote_sum(dtype)), window), *y);
  }
  if (statistic == MEAN) result = elementwise(l, KERF_OP_DIV, dtype, result, compose_integer(l, window));
  return lower_cast(l, result, y->dtype);
}

#define AXIS \
  { "axis", PARAM_INTEGER, OPTIONAL }

const op op_cumsum = {"cumsum", {SELF, AXIS}, infer_cumsum, lower_cumsum};
const op op_diff = {"diff", {SELF, AXIS}, infer_diff, lower_diff};
const op op_softmax = {"softmax", {SELF, AXIS}, infer_softmax, lower_softmax};
const op op_rolling = {"rolling",
                       {SELF, {"size", PARAM_SIZE}, {"statistic", PARAM_CHOICE, REQUIRED, STATISTICS}, AXIS},
                       infer_rolling,
                       lower_rolling};
