/* Ops that pick by indices or a mask. */
#include "ops/index.h"

#include "lower/kernels.h"
#include "ops/compose.h"
#include "ops/grid.h"
#include "ops/reduce.h"
#include "shape/text.h"

enum { INPUT, INDICES, VALUES };
enum { PICK_AXIS = 2, BORDER, BORDER_VALUE };
enum { PUT_AXIS = 3, REDUCE };

static const char *const REDUCTIONS[] = {"sum", "min", "max", NULL};

static index_range axis_range(const call *c) {
  const spec *x = call_input(c, INPUT);
  index_range range = {x->size[c->axis], true};
  text t = text_open(c->context, range.subject, sizeof range.subject);
  text_add(&t, "axis %d of %S (size %D)", c->axis + 1, x, range.length);
  return range;
}

/* A call on real tensors leaves this to its lowering. */
static kerf_status check_literal_indices(call *c) {
  if (c->in[INDICES].kind != VALUE_LITERAL || c->in[INPUT].kind == VALUE_TENSOR || c->axis == UNKNOWN_AXIS)
    return KERF_OK;
  index_range range = axis_range(c);
  if (!dim_known(range.length)) range.length = INT64_MAX;
  return indices_check_literal(c, &c->in[INDICES], &range);
}

/* The input's shape, with that of the indices in place of the axis. */
static kerf_status infer_picked(call *c, const attr *axis) {
  const spec *x = call_input(c, INPUT), *indices = call_input(c, INDICES);
  TRY(call_input_axis(c, axis, &c->axis));
  TRY(indices_check_dtype(c, indices));
  if (x->rank == UNRANKED || indices->rank == UNRANKED) return call_unranked(c, x->dtype);
  TRY(call_outputs(c, 1, x->dtype, x->rank - 1 + indices->rank));
  dim *size = call_sizes(c, 0);
  for (int a = 0; a < x->rank; a++) {
    if (a != c->axis) *size++ = x->size[a];
    for (int k = 0; a == c->axis && k < indices->rank; k++) *size++ = indices->size[k];
  }
  return KERF_OK;
}

/* ---- take and gather ---- */

static kerf_status check_border(call *c) {
  const attr *border = &c->attr[BORDER], *fill = &c->attr[BORDER_VALUE];
  const spec *x = call_input(c, INPUT), *indices = call_input(c, INDICES);
  if (fill->given && (!border->given || border->first != PADDING_CONSTANT))
    return fail(c->context, "a value goes with the border \"constant\"");
  if (fill->given) return spec_check_broadcasts_to(c->context, call_input(c, fill->first), &c->out[0].spec);
  if (!border->given) return check_literal_indices(c);
  if (border->first == PADDING_CONSTANT || c->axis == UNKNOWN_AXIS || x->size[c->axis] != 0 ||
      indices->rank == UNRANKED || !dim_always_less(c->context, 0, spec_product(c->context, indices, 0, indices->rank)))
    return KERF_OK;
  return fail(c->context, "the border %q can't extend the empty axis %d of %S; only \"constant\" can",
              GRID_BORDERS[border->first], c->axis + 1, x);
}

static kerf_status infer_take(call *c) {
  TRY(infer_picked(c, &c->attr[PICK_AXIS]));
  return check_border(c);
}

static kerf_status infer_gather(call *c) {
  const spec *given = call_input(c, INPUT), *listed = call_input(c, INDICES);
  spec x = spec_with_rank(given, listed->rank), indices = spec_with_rank(listed, x.rank), result;
  TRY(indices_check_dtype(c, listed));
  if (x.rank != indices.rank)
    return fail(c->context, "the indices %S must have as many axes as %S; use take to pick whole slices", listed,
                given);
  TRY(spec_axis(c->context, &x, x.rank, attr_or(&c->attr[PICK_AXIS], 1), &c->axis));
  dim others[KERF_MAX_RANK], size[KERF_MAX_RANK];
  for (int a = 0; a < x.rank; a++) others[a] = a == c->axis ? 1 : x.size[a];
  if (spec_broadcast(c->context, &(spec){others, x.dtype, x.rank}, &indices, &result, size) != KERF_OK)
    return fail(c->context, "the indices %S must broadcast with %S on every axis but %d", listed, given, c->axis + 1);
  TRY(call_output(c, result));
  if (given->rank == UNRANKED) c->axis = UNKNOWN_AXIS;
  return check_border(c);
}

static lazy *pick(lowering *l, const call *c, lazy *x, lazy *indices) {
  spec shape = c->out[0].spec;
  return c->op == &op_take ? lower_gather(l, x, c->axis, indices, shape)
                           : lower_gather_along(l, x, c->axis, indices, shape);
}

/* Gives a mask over the indices the axes of the result. */
static lazy *over_result(lowering *l, const call *c, lazy *mask) {
  if (c->op == &op_gather) return mask;
  view v;
  spec shape = c->out[0].spec;
  view_identity(&v, KERF_MAX_RANK);
  for (int k = 0; k < shape.rank; k++)
    v.from[k] = (int8_t)(k >= c->axis && k < c->axis + mask->spec.rank ? k - c->axis : NEW_AXIS);
  return lower_view(l, mask, &v, shape);
}

enum { MOST_CHANNELS = 4, LEAST_RECORDS = 1024 };

static bool picks_channels(const call *c, const lazy *x, const lazy *indices) {
  return c->op == &op_take && indices->literal && indices->spec.dtype == KERF_I64 && indices->spec.rank == 1 &&
         indices->spec.size[0] > 1 && indices->spec.size[0] <= MOST_CHANNELS && c->axis == x->spec.rank - 1 &&
         x->spec.size[c->axis] <= MOST_CHANNELS && lazy_is_in_memory(x) &&
         spec_count(&c->out[0].spec) >= LEAST_RECORDS * indices->spec.size[0];
}

/* A concat reorders the channels of many records at once, where a gather would move them one by one. */
static lazy *join_channels(lowering *l, const call *c, lazy *x, const int64_t *index) {
  spec shape = c->out[0].spec;
  lazy **channel = lower_take(l, MOST_CHANNELS * sizeof(lazy *));
  if (l->status) return &l->nothing;
  for (int64_t i = 0; i < shape.size[c->axis]; i++)
    channel[i] = compose_stretch(l, x, c->axis, index[i] + (index[i] < 0 ? x->spec.size[c->axis] : -1), 1);
  return compose_joined(l, channel, shape.size[c->axis], c->axis, shape);
}

static lazy *lower_pick(lowering *l, const call *c, lazy *const *in) {
  const attr *border = &c->attr[BORDER];
  index_range range = axis_range(c);
  if (!border->given) {
    lazy *indices = indices_checked(l, in[INDICES], &range);
    return picks_channels(c, in[INPUT], in[INDICES]) ? join_channels(l, c, in[INPUT], in[INDICES]->literal)
                                                     : pick(l, c, in[INPUT], indices);
  }
  spec shape = c->out[0].spec;
  lazy *fill = grid_fill(l, in, &c->attr[BORDER_VALUE], shape.dtype);
  if (range.length == 0) return lower_broadcast(l, fill, shape);
  lazy *picked = pick(l, c, in[INPUT], indices_bordered(l, in[INDICES], range.length, (padding_mode)border->first));
  if (border->first != PADDING_CONSTANT) return picked;
  return compose_where(l, shape.dtype, over_result(l, c, indices_inside(l, in[INDICES], range.length)), picked, fill);
}

/* ---- put and scatter ---- */

static kerf_status infer_put(call *c) {
  TRY(infer_picked(c, &c->attr[PUT_AXIS]));
  TRY(check_literal_indices(c));
  c->findings = &c->out[0].spec;
  TRY(spec_check_broadcasts_to(c->context, call_input(c, VALUES), &c->out[0].spec));
  return call_output(c, *call_input(c, INPUT));
}

static lazy *lower_put(lowering *l, const call *c, lazy *const *in) {
  static const kerf_opcode COMBINES[] = {KERF_OP_ADD, KERF_OP_MINIMUM, KERF_OP_MAXIMUM};
  const spec *picked = c->findings;
  if (!spec_fits(picked)) return lower_fail(l, "the picked elements %S are too many", picked);
  index_range range = axis_range(c);
  scattering how = {c->axis, indices_checked(l, in[INDICES], &range), .combine = KERF_OP_STORE};
  how.values = lower_convert(l, in[VALUES], picked->dtype, AS_ELEMENT);
  lower_place(l, how.values);
  how.values = lower_broadcast(l, how.values, *picked);
  if (c->op == &op_scatter) {
    how.base = in[INPUT];
    if (c->attr[REDUCE].given) how.combine = COMBINES[c->attr[REDUCE].first];
  }
  return lower_scatter(l, &how, c->out[0].spec);
}

/* ---- Masks ---- */

static kerf_status infer_filter(call *c) {
  const spec *x = call_input(c, INPUT);
  spec mask = spec_with_rank(call_input(c, 1), 1);
  TRY(call_input_axis(c, &c->attr[2], &c->axis));
  if (mask.rank != 1 || (mask.dtype != KERF_BOOL && !(mask.weak && mask.size[0] == 0)))
    return fail(c->context, "the mask must be bool with one axis, not %S; %s", &mask,
                mask.rank == 1 ? "use take for indices" : "flatten both to pick single elements");
  TRY(call_outputs(c, 1, x->dtype, x->rank));
  if (x->rank == UNRANKED) return KERF_OK;
  if (dim_never_equal(c->context, mask.size[0], x->size[c->axis]))
    return fail(c->context, "the mask has %D elements, but axis %d of %S has %D", mask.size[0], c->axis + 1, x,
                x->size[c->axis]);
  call_sizes(c, 0)[c->axis] = c->measured;
  return KERF_OK;
}

/* The mask is the last input. */
static lazy *measure_mask(lowering *l, const call *c, lazy *const *in) {
  return reduce_to_number(l, lower_cast(l, in[c->inputs - 1], KERF_BOOL), KERF_REDUCE_SUM);
}

static lazy *lower_filter(lowering *l, const call *c, lazy *const *in) {
  return lower_gather(l, in[INPUT], c->axis, lower_nonzero(l, in[1], c->measured), c->out[0].spec);
}

static kerf_status infer_nonzero(call *c) {
  const spec *x = call_input(c, INPUT);
  c->axis = UNKNOWN_AXIS;
  return call_output(c, (spec){(dim[]){c->measured, x->rank == UNRANKED ? DIM_UNKNOWN : x->rank}, KERF_I64, 2});
}

/* Row-major positions are divided by each size in turn. In f64 that is exact, and far quicker than in i64. */
static lazy *lower_nonzero_op(lowering *l, const call *c, lazy *const *in) {
  const spec *x = call_input(c, INPUT);
  lazy **column = lower_take(l, KERF_MAX_RANK * sizeof(lazy *)), *one = compose_integer(l, 1);
  if (!column || spec_count(&c->out[0].spec) == 0) return compose_filled(l, one, c->out[0].spec);
  lazy *rest = lower_nonzero(l, compose_flat(l, lower_cast(l, in[INPUT], KERF_BOOL)), c->measured);
  rest = COMPOSE_SHAPED(l, rest, c->measured, 1);
  if (x->rank == 1) return rest;
  /* Most processors convert between f64 and i32 in vectors, but not i64. */
  kerf_dtype whole = spec_count(x) < INT32_MAX ? KERF_I32 : KERF_I64;
  if (whole == KERF_I32) rest = lower_map(l, KERF_OP_WRAP, whole, &rest);
  rest = elementwise(l, KERF_OP_SUB, KERF_F64, rest, one);
  for (int a = x->rank - 1; a >= 0; a--) {
    lazy *size = compose_integer(l, x->size[a]), *index = rest;
    if (a > 0) {
      rest = elementwise(l, KERF_OP_FLOOR, KERF_F64, elementwise(l, KERF_OP_DIV, KERF_F64, rest, size), NULL);
      index = elementwise(l, KERF_OP_SUB, KERF_F64, index, elementwise(l, KERF_OP_MUL, KERF_F64, rest, size));
    }
    column[a] = lower_cast(l, lower_cast(l, elementwise(l, KERF_OP_ADD, KERF_F64, index, one), whole), KERF_I64);
  }
  return compose_joined(l, column, x->rank, 1, c->out[0].spec);
}

static kerf_status infer_onehot(call *c) {
  const spec *x = call_input(c, INPUT);
  kerf_dtype dtype = (kerf_dtype)attr_or(&c->attr[2], KERF_F64);
  TRY(indices_check_dtype(c, x));
  if (dim_always_negative(c->context, c->attr[1].first))
    return fail(c->context, "the number of classes %D is negative", c->attr[1].first);
  if (x->rank == UNRANKED) return call_unranked(c, dtype);
  TRY(call_outputs(c, 1, dtype, x->rank + 1));
  for (int a = 0; a <= x->rank; a++) call_sizes(c, 0)[a] = a < x->rank ? x->size[a] : c->attr[1].first;
  return KERF_OK;
}

static lazy *lower_onehot(lowering *l, const call *c, lazy *const *in) {
  spec shape = c->out[0].spec;
  index_range range = {c->attr[1].first, false};
  text t = text_open(c->context, range.subject, sizeof range.subject);
  text_add(&t, "the classes 1 to %I", range.length);
  lazy *labels = indices_checked(l, in[INPUT], &range);
  spec row = {&range.length, KERF_I64, 1, false};
  if (spec_count(&shape) == 0) return compose_filled(l, compose_integer(l, 0), shape);
  if (!spec_fits(&row)) return lower_fail(l, "%I classes are too many", range.length);
  int64_t *classes = lower_keep(l, NULL, (uint64_t)spec_bytes(&row));
  for (int64_t i = 0; classes && i < range.length; i++) classes[i] = i + 1;
  view column;
  view_identity(&column, shape.rank);
  column.from[shape.rank - 1] = NEW_AXIS;
  labels = lower_view(l, labels, &column, shape);
  return lower_cast(l, elementwise(l, KERF_OP_EQ, KERF_I64, labels, lower_constant(l, row, classes)), shape.dtype);
}

#define AXIS \
  { "axis", PARAM_INTEGER, OPTIONAL }
#define PICKING                                                                             \
  {                                                                                         \
    SELF, {"indices", PARAM_OPERAND}, AXIS, {"border", PARAM_CHOICE, OPTION, GRID_BORDERS}, \
        {"value", PARAM_OPERAND, OPTION},                                                   \
  }
#define PUTTING SELF, {"indices", PARAM_OPERAND}, {"values", PARAM_OPERAND}, AXIS

const op op_take = {"take", PICKING, infer_take, lower_pick, .traits = OP_INDEXED};
const op op_gather = {"gather", PICKING, infer_gather, lower_pick, .traits = OP_INDEXED};
const op op_put = {"put", {PUTTING}, infer_put, lower_put, .traits = OP_INDEXED | OP_UPDATES | OP_KEEPS_REST};
const op op_scatter = {
    "scatter", {PUTTING, {"reduce", PARAM_CHOICE, OPTION, REDUCTIONS}}, infer_put, lower_put, .traits = OP_INDEXED};
const op op_filter = {
    "filter", {SELF, {"mask", PARAM_OPERAND}, AXIS}, infer_filter, lower_filter, measure_mask, .traits = OP_INDEXED};
const op op_nonzero = {"nonzero", {SELF}, infer_nonzero, lower_nonzero_op, measure_mask};
const op op_onehot = {
    "onehot", {SELF, {"number of classes", PARAM_SIZE}, {"dtype", PARAM_DTYPE, OPTIONAL}}, infer_onehot, lower_onehot};
