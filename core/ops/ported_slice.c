/* Slices in XLA's and NumPy's conventions: from 0, with the end excluded. */
#include "ops/slice.h"
#include "shape/text.h"

enum { STARTS = 1, LIMITS, STRIDES };

static kerf_status xla_axis(call *c, const spec *x, int axis) {
  kerf_context *context = c->context;
  dim start = c->attr[STARTS].item[axis], limit = c->attr[LIMITS].item[axis], size = x->size[axis];
  int64_t stride = c->attr[STRIDES].given ? attr_items(&c->attr[STRIDES])[axis] : 1;
  if (dim_always_negative(context, start))
    return fail(context, "the start %D is negative, on dimension %d of %S", start, axis, x);
  if (dim_always_less(context, size, limit))
    return fail(context, "the limit %D is past the size %D of dimension %d of %S", limit, size, axis, x);
  if (dim_always_less(context, limit, start))
    return fail(context, "the start %D is past the limit %D, on dimension %d of %S", start, limit, axis, x);
  if (stride == 0) return fail(context, "the stride is 0, on dimension %d of %S", axis, x);
  if (stride < 0)
    return fail(context, "the stride %I is negative, on dimension %d of %S; kerf's own slice can run backwards", stride,
                axis, x);
  c->view.start[axis] = start;
  c->view.step[axis] = stride;
  call_sizes(c, 0)[axis] = dim_divide_up(context, dim_subtract(context, limit, start), stride);
  return KERF_OK;
}

static kerf_status infer_xla_slice(call *c) {
  int64_t starts = c->attr[STARTS].count, limits = c->attr[LIMITS].count;
  int64_t strides = c->attr[STRIDES].given ? c->attr[STRIDES].count : starts;
  spec x = spec_with_rank(call_input(c, 0), starts < KERF_MAX_RANK ? (int)starts : KERF_MAX_RANK);
  if (starts != x.rank || limits != x.rank || strides != x.rank)
    return fail(c->context, "%I starts, %I limits and %I strides do not match the rank %d of %S", starts, limits,
                strides, x.rank, &x);
  TRY(call_views(c, 1, x.rank));
  for (int axis = 0; axis < x.rank; axis++) TRY(xla_axis(c, &x, axis));
  return KERF_OK;
}

/* A bound as a boundary between elements, in [0, size]. Going backwards, index i stands for the boundary after it. */
static dim clamped(kerf_context *context, int64_t bound, bool backwards, dim size) {
  dim boundary = bound < 0 ? dim_add(context, size, bound + backwards) : bound + backwards;
  if (!dim_known(size)) return boundary == 0 || boundary == size ? boundary : DIM_UNKNOWN;
  return boundary < 0 ? 0 : boundary > size ? size : boundary;
}

static kerf_status resolve_python(call *c, const slice_item *item, int axis, slice_range *range) {
  kerf_context *context = c->context;
  const spec *x = call_input(c, 0);
  dim size = x->size[axis];
  if (item->form == SLICE_INDEX) {
    range->start = item->first < 0 ? dim_add(context, size, item->first) : item->first;
    if (!dim_known(size) || (range->start >= 0 && range->start < size)) return KERF_OK;
    return fail(context, "index %I is out of bounds for axis %d of %S (size %D)", item->first, axis, x, size);
  }
  bool backwards = item->step < 0;
  dim first = item->form & SLICE_HAS_FIRST ? clamped(context, item->first, backwards, size) : backwards ? size : 0;
  dim last = item->form & SLICE_HAS_LAST ? clamped(context, item->last, backwards, size) : backwards ? 0 : size;
  dim low = backwards ? last : first, high = backwards ? first : last;
  dim reach =
      high == 0 || dim_equal(low, size) || dim_always_less(context, high, low) ? 0 : dim_subtract(context, high, low);
  *range = (slice_range){dim_subtract(context, first, backwards),
                         dim_divide_up(context, reach, backwards ? -item->step : item->step), item->step};
  return KERF_OK;
}

static kerf_status infer_numpy_index(call *c) {
  slice_item item[MAX_SLICE_ITEMS];
  int count;
  TRY(slice_parse_python(c->context, c->attr[1].text, item, &count));
  return slice_infer(c, item, count, resolve_python);
}

const op op_xla_slice = {
    "xla.slice",
    {SELF, {"starts", PARAM_SIZES}, {"limits", PARAM_SIZES}, {"strides", PARAM_INTEGERS, OPTIONAL}},
    infer_xla_slice,
    .sharing = SHARES_ALWAYS,
    .traits = OP_INTERNAL};
const op op_numpy_index = {"numpy.index",
                           {SELF, {"expression", PARAM_TEXT}},
                           infer_numpy_index,
                           .sharing = SHARES_ALWAYS,
                           .traits = OP_INTERNAL};
