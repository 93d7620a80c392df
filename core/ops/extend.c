/* pad, crop, tile and roll: windows that reach past a tensor's edges. */
#include "lower/padding.h"
#include "ops/grid.h"
#include "shape/text.h"

static const char *const MODES[] = {"constant", "edge", "reflect", "wrap", NULL};

static kerf_status open_padding(call *c, int64_t axes, const char *what, padding **w) {
  const spec *x = call_input(c, 0);
  if (axes > (x->rank == UNRANKED ? KERF_MAX_RANK : x->rank))
    return fail(c->context, "%I %s are more than the axes of %S", axes, what, x);
  c->findings = *w = arena_copy(&c->context->work, &(padding){PADDING_WRAP}, sizeof **w);
  return *w ? call_outputs(c, 1, x->dtype, x->rank) : KERF_NO_MEMORY;
}

/* `options` are the mode, then the value. */
static kerf_status check_mode(call *c, const attr *options, padding *w) {
  const spec *x = call_input(c, 0), *y = &c->out[0].spec;
  w->mode = (padding_mode)options[0].first;
  if (options[1].given && w->mode != PADDING_CONSTANT)
    return fail(c->context, "a value goes with the mode \"constant\", not %q", MODES[w->mode]);
  if (options[1].given) return spec_check_broadcasts_to(c->context, call_input(c, options[1].first), y);
  for (int a = 0; a < x->rank && w->mode != PADDING_CONSTANT; a++)
    if (x->size[a] == 0 && dim_always_less(c->context, 0, y->size[a + y->rank - x->rank]))
      return fail(c->context, "the mode %q can't extend the empty axis %d of %S; only \"constant\" can", MODES[w->mode],
                  a + 1, x);
  return KERF_OK;
}

static padding with_fill(lowering *l, const call *c, lazy *const *in, const attr *given) {
  padding w = *(const padding *)c->findings;
  if (w.mode == PADDING_CONSTANT)
    w.fill = lower_convert(l, given->given ? in[given->first] : lower_number(l, number_of_integer(0)),
                           in[0]->spec.dtype, AS_ELEMENT);
  return w;
}

static kerf_status infer_pad(call *c) {
  const attr *widths = &c->attr[1];
  padding *w = NULL;
  TRY(open_padding(c, widths->count / 2, "pairs of widths", &w));
  for (int i = 0; i < widths->count; i++) {
    dim width = widths->item[i];
    if (dim_always_negative(c->context, width))
      return fail(c->context, "the width %D on axis %d is negative; use crop to cut and pad at once", width, i / 2 + 1);
    if (c->out[0].spec.rank == UNRANKED) continue;
    if (i % 2 == 0 && dim_known(width)) w->origin[i / 2] = -width;
    call_sizes(c, 0)[i / 2] = dim_add(c->context, call_sizes(c, 0)[i / 2], width);
  }
  return check_mode(c, &c->attr[2], w);
}

static lazy *lower_pad(lowering *l, const call *c, lazy *const *in) {
  padding w = with_fill(l, c, in, &c->attr[3]);
  return lower_padding(l, in[0], &w, c->out[0].spec);
}

static bool has_tensor_of_origins(const call *c) { return c->attr[1].count == 1 && call_input(c, 1)->rank != 0; }

static kerf_status infer_crop(call *c) {
  const attr *origin = &c->attr[1], *sizes = &c->attr[2];
  padding *w = NULL;
  TRY(open_padding(c, sizes->count, "sizes", &w));
  TRY(call_check_shape(c, sizes, "sizes"));
  if (has_tensor_of_origins(c)) {
    TRY(infer_crops(c, sizes));
    return check_mode(c, &c->attr[3], w);
  }
  if (origin->count != sizes->count)
    return fail(c->context, "the origin has %I numbers, but there are %I sizes", origin->count, sizes->count);
  for (int a = 0; a < sizes->count; a++) {
    dim position;
    TRY(call_position(c, origin->first + a, "the origin", &position));
    w->origin[a] = dim_known(position) ? position - 1 : 0;
    if (c->out[0].spec.rank != UNRANKED) call_sizes(c, 0)[a] = sizes->item[a];
  }
  return check_mode(c, &c->attr[3], w);
}

static lazy *lower_crop(lowering *l, const call *c, lazy *const *in) {
  padding w = with_fill(l, c, in, &c->attr[4]);
  if (has_tensor_of_origins(c))
    return lower_crops(l, c, in, &c->attr[2],
                       (border_rule){(kerf_border)w.mode, grid_fill(l, in, &c->attr[4], in[0]->spec.dtype)});
  lazy *const *origin = in + c->attr[1].first;
  int count = (int)c->attr[1].count;
  bool moves = false;
  for (int a = 0; a < count; a++) moves |= !origin[a]->literal;
  if (!moves) return lower_padding(l, in[0], &w, c->out[0].spec);
  int32_t scalar[KERF_MAX_RANK];
  for (int a = 0; a < count; a++) scalar[a] = lower_position(l, origin[a], "the origin");
  return lower_moving_padding(l, in[0], &w, scalar, count, c->out[0].spec);
}

static kerf_status infer_tile(call *c) {
  const attr *repeats = &c->attr[1];
  TRY(call_check_shape(c, repeats, "repeats"));
  spec x = spec_with_rank(call_input(c, 0), (int)repeats->count);
  if (repeats->count != x.rank)
    return fail(c->context, "%L must have one count for each of the %d axes of %S", repeats->item, repeats->count,
                x.rank, &x);
  padding *w = NULL;
  TRY(open_padding(c, 0, "", &w));
  TRY(call_output(c, x));
  for (int a = 0; a < x.rank; a++) call_sizes(c, 0)[a] = dim_multiply(c->context, x.size[a], repeats->item[a]);
  return KERF_OK;
}

static kerf_status infer_roll(call *c) {
  const spec *x = call_input(c, 0);
  padding *w = NULL;
  TRY(call_input_axis(c, &c->attr[2], &c->axis));
  TRY(open_padding(c, 0, "", &w));
  dim shift = c->attr[1].first;
  if (c->axis != UNKNOWN_AXIS && x->size[c->axis] > 0 && dim_known(shift))
    w->origin[c->axis] = -(shift % x->size[c->axis]);
  return KERF_OK;
}

static lazy *lower_wrapped(lowering *l, const call *c, lazy *const *in) {
  return lower_padding(l, in[0], c->findings, c->out[0].spec);
}

static lazy *lower_roll(lowering *l, const call *c, lazy *const *in) {
  lazy *y = lower_roll_in_segments(l, in[0], c->axis, ((const padding *)c->findings)->origin[c->axis]);
  return y ? y : lower_wrapped(l, c, in);
}

#define MODE_AND_VALUE \
  {"mode", PARAM_CHOICE, OPTION, MODES}, { "value", PARAM_OPERAND, OPTION }

const op op_pad = {"pad", {SELF, {"widths", PARAM_PAIRS}, MODE_AND_VALUE}, infer_pad, lower_pad};
const op op_crop = {
    "crop", {SELF, {"origin", PARAM_POSITIONS}, {"sizes", PARAM_SIZES}, MODE_AND_VALUE}, infer_crop, lower_crop};
const op op_tile = {"tile", {SELF, {"repeats", PARAM_SIZES}}, infer_tile, lower_wrapped};
const op op_roll = {"roll", {SELF, {"shift", PARAM_SIZE}, {"axis", PARAM_INTEGER, OPTIONAL}}, infer_roll, lower_roll};
