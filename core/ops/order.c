/* Sorting, and finding places in what is sorted. */
#include "ops/order.h"

#include "lower/kernels.h"
#include "ops/compose.h"
#include "ops/promote.h"
#include "shape/text.h"

static kerf_status infer_sort(call *c) {
  const spec *x = call_input(c, 0);
  TRY(call_input_axis(c, &c->attr[1], &c->axis));
  return call_outputs(c, 1, c->op == &op_sort ? x->dtype : KERF_I64, x->rank);
}

static lazy *lower_sort_op(lowering *l, const call *c, lazy *const *in) {
  ordering how = {c->axis, c->out[0].spec.size[c->axis], c->attr[2].first, .gives_positions = c->op == &op_argsort};
  return lower_sort(l, in[0], &how);
}

static kerf_status infer_topk(call *c) {
  const spec *x = call_input(c, 0);
  dim k = c->attr[1].first;
  TRY(call_input_axis(c, &c->attr[2], &c->axis));
  if (dim_always_negative(c->context, k)) return fail(c->context, "the count %D is negative", k);
  TRY(call_outputs(c, 2, x->dtype, x->rank));
  c->out[1].spec.dtype = KERF_I64;
  if (c->axis == UNKNOWN_AXIS) return KERF_OK;
  if (dim_always_less(c->context, x->size[c->axis], k))
    return fail(c->context, "the count %D is more than axis %d of %S holds (%D)", k, c->axis + 1, x, x->size[c->axis]);
  call_sizes(c, 0)[c->axis] = call_sizes(c, 1)[c->axis] = k;
  return KERF_OK;
}

static lazy *lower_topk(lowering *l, const call *c, lazy *const *in) {
  lower_place(l, in[0]);
  c->lowered[1] = lower_sort(l, in[0], &(ordering){c->axis, c->attr[1].first, !c->attr[3].first, true});
  return lower_gather_along(l, in[0], c->axis, c->lowered[1], c->out[0].spec);
}

/* NaN is the greatest value, and equals itself. */
static lazy *goes_before(lowering *l, kerf_dtype dtype, lazy *a, lazy *b, bool if_equal) {
  lazy *before = elementwise(l, if_equal ? KERF_OP_LE : KERF_OP_LT, dtype, a, b);
  if (!dtype_is_float(b->spec.dtype)) return before;
  lazy *by_nan = elementwise(l, KERF_OP_ISNAN, dtype, b, NULL);
  return elementwise(l, KERF_OP_BOR, KERF_BOOL, before,
                     if_equal ? by_nan : compose_and(l, by_nan, compose_is_number(l, a)));
}

/* All the binary searches advance together, so that their reads overlap and no branch depends on the data. */
lazy *order_search(lowering *l, lazy *sorted, lazy *values, kerf_dtype dtype, bool after_equals) {
  int64_t length = sorted->spec.size[0];
  values = lower_convert(l, values, dtype, AS_OPERAND);
  if (!lazy_is_scalar(values)) lower_place(l, values);
  lower_place(l, sorted);
  spec shape = {values->spec.size, length < INT32_MAX ? KERF_I32 : KERF_I64, values->spec.rank};
  lazy *position = compose_filled(l, compose_integer(l, 1), shape);
  for (int64_t left = length; left > 0; left /= 2) {
    int64_t step = left - left / 2;
    lazy *ahead = compose_stretch(l, sorted, 0, step - 1, length - step + 1);
    lazy *met = lower_gather(l, ahead, 0, position, (spec){shape.size, sorted->spec.dtype, shape.rank});
    lazy *passes = goes_before(l, dtype, met, values, after_equals);
    lazy *advance = elementwise(l, KERF_OP_MUL, shape.dtype, passes, compose_integer(l, step));
    position = elementwise(l, KERF_OP_ADD, shape.dtype, position, advance);
  }
  return position;
}

static kerf_status infer_searchsorted(call *c) {
  spec sorted = spec_with_rank(call_input(c, 0), 1), result = *call_input(c, 1);
  if (sorted.rank != 1) return fail(c->context, "the sorted values must have one axis, not %S", &sorted);
  /* As in NumPy, a script's values keep their own precision. */
  bool is_unsigned = result.weak && result.dtype == KERF_I64 && sorted.dtype == KERF_U64;
  c->dtype = is_unsigned ? KERF_U64 : promote(sorted.dtype, result.dtype);
  result.dtype = KERF_I64;
  result.weak = spec_is_number(&result) && !c->destination;
  return call_output(c, result);
}

static lazy *lower_searchsorted(lowering *l, const call *c, lazy *const *in) {
  return lower_cast(l, order_search(l, in[0], in[1], c->dtype, c->attr[2].first), KERF_I64);
}

static const char *const SIDES[] = {"left", "right", NULL};

#define AXIS \
  { "axis", PARAM_INTEGER, OPTIONAL }

const op op_sort = {"sort", {SELF, AXIS, {"descending", PARAM_FLAG, OPTION}}, infer_sort, lower_sort_op};
const op op_argsort = {"argsort", {SELF, AXIS, {"descending", PARAM_FLAG, OPTION}}, infer_sort, lower_sort_op};
const op op_topk = {"topk",
                    {SELF, {"count", PARAM_SIZE}, AXIS, {"smallest", PARAM_FLAG, OPTION}},
                    infer_topk,
                    lower_topk,
                    .traits = OP_SEVERAL};
const op op_searchsorted = {"searchsorted",
                            {SELF, {"values", PARAM_OPERAND}, {"side", PARAM_CHOICE, OPTION, SIDES}},
                            infer_searchsorted,
                            lower_searchsorted};
