/* Views that reverse, reorder, add, drop or repeat whole axes. */
#include "ops/op.h"
#include "shape/text.h"

static kerf_status infer_flip(call *c) {
  const spec *x = call_input(c, 0);
  uint32_t axes;
  TRY(call_axes(c, c->attr[1].given ? &c->attr[1] : &(attr){.count = 1, .first = 1}, &axes));
  TRY(call_views(c, 1, x->rank));
  for (int a = 0; a < x->rank; a++) {
    if (!(axes >> a & 1)) continue;
    c->view.start[a] = dim_known(x->size[a]) ? x->size[a] - 1 : 0;
    c->view.step[a] = -1;
  }
  return KERF_OK;
}

static void pick_axis(call *c, const spec *x, int k, int axis) {
  c->view.from[k] = (int8_t)axis;
  c->view.step[k] = 1;
  call_sizes(c, 0)[k] = axis == NEW_AXIS ? 1 : x->size[axis];
}

static kerf_status infer_permute(call *c) {
  const attr *axes = &c->attr[1];
  spec x = spec_with_rank(call_input(c, 0), axes->count < KERF_MAX_RANK ? (int)axes->count : KERF_MAX_RANK);
  if (axes->count != x.rank)
    return fail(c->context, "%L must name each of the %d axes of %S once", attr_items(axes), axes->count, x.rank, &x);
  TRY(call_views(c, 1, x.rank));
  uint32_t seen = 0;
  for (int k = 0; k < x.rank; k++) {
    int axis = 0;
    TRY(spec_axis(c->context, &x, x.rank, attr_items(axes)[k], &axis));
    if (seen >> axis & 1)
      return fail(c->context, "axis %d of %S is named twice in %L", axis + 1, &x, attr_items(axes), axes->count);
    seen |= 1U << axis;
    pick_axis(c, &x, k, axis);
  }
  return KERF_OK;
}

static kerf_status infer_transpose(call *c) {
  const spec *x = call_input(c, 0);
  if (c->attr[1].given != c->attr[2].given)
    return fail(c->context, "give two axes, or none for the last two; permute takes a whole order");
  if (!c->attr[1].given && (x->rank == 0 || x->rank == 1))
    return fail(c->context, "%S has fewer than two axes to swap; unsqueeze adds one", x);
  int a = 0, b = 0;
  TRY(spec_axis(c->context, x, x->rank, attr_or(&c->attr[1], -2), &a));
  TRY(spec_axis(c->context, x, x->rank, attr_or(&c->attr[2], -1), &b));
  TRY(call_views(c, 1, x->rank));
  if (x->rank == UNRANKED) return KERF_OK;
  pick_axis(c, x, a, b);
  pick_axis(c, x, b, a);
  return KERF_OK;
}

static kerf_status infer_squeeze(call *c) {
  const spec *x = call_input(c, 0);
  bool all = !c->attr[1].given;
  uint32_t axes;
  TRY(call_axes(c, &c->attr[1], &axes));
  TRY(call_views(c, 1, x->rank));
  for (int a = x->rank - 1; a >= 0; a--) {
    bool may_be_one = !dim_never_equal(c->context, x->size[a], 1);
    if (all && may_be_one && x->size[a] != 1) return call_unranked(c, x->dtype);
    if (axes >> a & 1 && !may_be_one)
      return fail(c->context, "axis %d of %S has size %D, not 1; use select to pick one index", a + 1, x, x->size[a]);
    if (all ? may_be_one : axes >> a & 1) call_drop_axis(c, a);
  }
  return KERF_OK;
}

static kerf_status infer_unsqueeze(call *c) {
  const spec *x = call_input(c, 0);
  TRY(spec_axis(c->context, x, x->rank + 1, c->attr[1].first, &c->axis));
  if (x->rank == UNRANKED) return call_unranked(c, x->dtype);
  TRY(call_views(c, 1, x->rank + 1));
  for (int k = 0; k <= x->rank; k++) pick_axis(c, x, k, k == c->axis ? NEW_AXIS : k - (k > c->axis));
  return KERF_OK;
}

static kerf_status infer_broadcast(call *c) {
  const spec *x = call_input(c, 0);
  TRY(call_check_shape(c, &c->attr[1], "sizes"));
  spec shape = {c->attr[1].item, x->dtype, (int16_t)c->attr[1].count, false};
  TRY(spec_check_broadcasts_to(c->context, x, &shape));
  if (x->rank != UNRANKED) view_broadcast(&c->view, x, shape.rank);
  TRY(call_output(c, shape));
  for (int a = 0; a < x->rank; a++) {
    dim *size = &call_sizes(c, 0)[a + shape.rank - x->rank];
    if (dim_never_equal(c->context, x->size[a], 1)) *size = dim_better(c->context, *size, x->size[a]);
  }
  return KERF_OK;
}

/* Makes the view's axis `outer` walk over the windows on the source's `axis`, and `inner` within one. */
static kerf_status add_windows(call *c, int axis, dim length, dim advance, int outer, int inner) {
  kerf_context *context = c->context;
  const spec *x = call_input(c, 0);
  if (dim_always_less(context, length, 1) || dim_always_less(context, advance, 1))
    return fail(context, "the size %D and the step %D must both be positive", length, advance);
  if (x->rank == UNRANKED) return KERF_OK;
  dim room = dim_subtract(context, x->size[axis], length);
  if (dim_always_negative(context, room))
    return fail(context, "the size %D is more than axis %d of %S holds (%D); pad it first", length, axis + 1, x,
                x->size[axis]);
  pick_axis(c, x, outer, axis);
  pick_axis(c, x, inner, axis);
  c->view.step[outer] = advance;
  call_sizes(c, 0)[outer] = dim_divide_up(context, dim_add(context, room, 1), advance);
  call_sizes(c, 0)[inner] = length;
  return KERF_OK;
}

static kerf_status infer_windows(call *c) {
  const spec *x = call_input(c, 0);
  TRY(call_input_axis(c, &c->attr[3], &c->axis));
  TRY(call_views(c, 1, x->rank == UNRANKED ? UNRANKED : x->rank + 1));
  for (int a = 0; a < x->rank; a++) pick_axis(c, x, a + (a > c->axis), a);
  return add_windows(c, c->axis, c->attr[1].first, attr_or(&c->attr[2], 1), c->axis, c->axis + 1);
}

static kerf_status infer_tiles(call *c) {
  const spec *x = call_input(c, 0);
  const attr *sizes = &c->attr[1], *steps = c->attr[2].given ? &c->attr[2] : sizes;
  if (sizes->count > (x->rank == UNRANKED ? KERF_MAX_RANK : x->rank))
    return fail(c->context, "the sizes %L name more axes than %S has", sizes->item, sizes->count, x);
  if (steps->count != sizes->count)
    return fail(c->context, "the steps %L and the sizes %L must be equally many", steps->item, steps->count,
                sizes->item, sizes->count);
  int count = (int)sizes->count;
  TRY(call_views(c, 1, x->rank == UNRANKED ? UNRANKED : x->rank + count));
  for (int a = count; a < x->rank; a++) pick_axis(c, x, a + count, a);
  for (int a = 0; a < count; a++) TRY(add_windows(c, a, sizes->item[a], steps->item[a], a, count + a));
  return KERF_OK;
}

const op op_flip = {"flip", {SELF, {"axis", PARAM_INTEGERS, OPTIONAL}}, infer_flip, .sharing = SHARES_ALWAYS};
const op op_permute = {"permute", {SELF, {"axes", PARAM_INTEGERS}}, infer_permute, .sharing = SHARES_ALWAYS};
const op op_transpose = {"transpose",
                         {SELF, {"first axis", PARAM_INTEGER, OPTIONAL}, {"second axis", PARAM_INTEGER, OPTIONAL}},
                         infer_transpose,
                         .sharing = SHARES_ALWAYS};
const op op_squeeze = {"squeeze", {SELF, {"axis", PARAM_INTEGERS, OPTIONAL}}, infer_squeeze, .sharing = SHARES_ALWAYS};
const op op_unsqueeze = {"unsqueeze", {SELF, {"axis", PARAM_INTEGER}}, infer_unsqueeze, .sharing = SHARES_ALWAYS};
const op op_broadcast = {"broadcast", {SELF, {"shape", PARAM_SIZES}}, infer_broadcast, .sharing = SHARES_ALWAYS};
const op op_windows = {"windows",
                       {SELF, {"size", PARAM_SIZE}, {"step", PARAM_SIZE, OPTIONAL}, {"axis", PARAM_INTEGER, OPTIONAL}},
                       infer_windows,
                       .sharing = SHARES_ALWAYS};
const op op_tiles = {
    "tiles", {SELF, {"sizes", PARAM_SIZES}, {"steps", PARAM_SIZES, OPTIONAL}}, infer_tiles, .sharing = SHARES_ALWAYS};
