/* Strided slices in kerf's own convention: from 1, both ends included, never clamped. */
#include "ops/slice.h"

#include "shape/text.h"

static kerf_status count_items(call *c, const slice_item *item, int count, int *kinds) {
  const spec *x = call_input(c, 0);
  for (int i = 0; i < count; i++) {
    kinds[item[i].form & SLICE_KIND]++;
    if (item[i].step == 0) return fail(c->context, "item %d has a step of 0, in a slice of %S", i + 1, x);
  }
  if (kinds[SLICE_ELLIPSIS] > 1) return fail(c->context, "a slice of %S can hold \"...\" only once", x);
  int used = kinds[SLICE_INDEX] + kinds[SLICE_RANGE];
  if (used > (x->rank == UNRANKED ? KERF_MAX_RANK : x->rank))
    return fail(c->context, "the slice picks from %d axes, which is more than %S has", used, x);
  return KERF_OK;
}

kerf_status slice_infer(call *c, const slice_item *item, int count, slice_resolver resolve) {
  const spec *x = call_input(c, 0);
  int kinds[4] = {0};
  TRY(count_items(c, item, count, kinds));
  if (x->rank == UNRANKED) return call_unranked(c, x->dtype);
  TRY(call_views(c, 1, x->rank - kinds[SLICE_INDEX] + kinds[SLICE_NEW]));
  dim *size = call_sizes(c, 0);
  view *v = &c->view;
  int axis = 0, k = 0, whole = x->rank - kinds[SLICE_INDEX] - kinds[SLICE_RANGE];
  for (int i = 0; i <= count; i++) {
    int kind = i < count ? (int)(item[i].form & SLICE_KIND) : SLICE_ELLIPSIS;
    slice_range range = {0, 1, 1};
    if (kind == SLICE_ELLIPSIS) {
      for (; whole; whole--, k++, axis++) {
        v->from[k] = (int8_t)axis;
        v->step[k] = 1;
        size[k] = x->size[axis];
      }
      continue;
    }
    if (kind != SLICE_NEW) {
      TRY(resolve(c, &item[i], axis, &range));
      v->start[axis++] = range.start;
    }
    if (kind == SLICE_INDEX) continue;
    v->from[k] = (int8_t)(kind == SLICE_NEW ? NEW_AXIS : axis - 1);
    v->step[k] = range.step;
    size[k++] = range.length;
  }
  return KERF_OK;
}

/* A bound that is a formula is taken to have the sign of its trend. A pipeline decides again once it has numbers. */
static dim from_end(kerf_context *context, dim bound, dim size) {
  dim_trend trend = dim_trend_on(context, bound, size);
  if (trend == TREND_UNDECIDED) return DIM_UNKNOWN;
  return trend == TREND_NEGATIVE ? dim_add(context, size, dim_add(context, bound, 1)) : bound;
}

static kerf_status resolve_index(kerf_context *context, const spec *x, int axis, dim index, dim *start) {
  dim size = x->size[axis], position = from_end(context, index, size);
  *start = dim_subtract(context, position, 1);
  if (size != 0 && !dim_always_negative(context, *start) && !dim_always_less(context, size, position)) return KERF_OK;
  return fail(context, "index %D is out of range for axis %d of %S (size %D)%s", index, axis + 1, x, size,
              index == 0 ? "; indices start at 1" : "");
}

static kerf_status refuse_range(call *c, const slice_item *item, int axis, const char *reason) {
  const spec *x = call_input(c, 0);
  text t = text_open(c->context, c->context->error.text, sizeof c->context->error.text);
  text_add(&t, item->form & SLICE_HAS_FIRST ? "the range %D:" : "the range :", item->first);
  if (item->form & SLICE_HAS_LAST) text_add(&t, "%D", item->last);
  if (item->step != 1) text_add(&t, ":%D", item->step);
  text_add(&t, " does not fit axis %d of %S (size %D): %s", axis + 1, x, x->size[axis], reason);
  return KERF_INVALID;
}

static kerf_status resolve_item(call *c, const slice_item *item, int axis, slice_range *range) {
  kerf_context *context = c->context;
  const spec *x = call_input(c, 0);
  if (item->form == SLICE_INDEX) return resolve_index(context, x, axis, item->first, &range->start);
  dim size = x->size[axis];
  dim_trend direction = dim_trend_on(context, item->step, size);
  bool backwards = direction == TREND_NEGATIVE;
  *range = (slice_range){DIM_UNKNOWN, DIM_UNKNOWN, item->step};
  if (direction == TREND_UNDECIDED) return KERF_OK;
  dim first = item->form & SLICE_HAS_FIRST ? from_end(context, item->first, size) : backwards ? size : 1;
  dim last = item->form & SLICE_HAS_LAST ? from_end(context, item->last, size) : backwards ? 1 : size;
  dim low = backwards ? last : first, high = backwards ? first : last;
  if (dim_always_less(context, low, 1))
    return refuse_range(c, item, axis, low == 0 ? "indices start at 1" : "it reaches before the start");
  dim before = dim_subtract(context, low, 1);
  if (dim_always_less(context, size, high) || dim_always_less(context, size, before))
    return refuse_range(c, item, axis, "it reaches past the end, and bounds are never clamped");
  if (dim_always_less(context, high, before))
    return refuse_range(
        c, item, axis,
        backwards ? "a negative step needs the larger bound first" : "it runs backwards; use a negative step for that");
  dim stride = backwards ? dim_subtract(context, 0, item->step) : item->step;
  *range = (slice_range){dim_subtract(context, first, 1),
                         dim_divide_up(context, dim_subtract(context, high, before), stride), item->step};
  return KERF_OK;
}

static kerf_status infer_slice(call *c) {
  return slice_infer(c, (const slice_item *)c->attr[1].item, (int)(c->attr[1].count / SLICE_FIELDS), resolve_item);
}

/* narrow and select, whose position may be a pipeline's number. `length` is -1 for select. */
typedef struct position {
  spec x;
  dim size[KERF_MAX_RANK], length;
  int axis;
  int32_t given, start;
} position;

static kerf_status resolve_position(kerf_context *context, const spec *x, int axis, dim first, dim length, dim *start) {
  if (length == -1) return resolve_index(context, x, axis, first, start);
  dim size = x->size[axis], room = dim_subtract(context, size, length), at = from_end(context, first, size);
  *start = dim_subtract(context, at, 1);
  if (!dim_always_less(context, at, 1) && !dim_always_negative(context, room) &&
      !dim_always_less(context, room, *start))
    return KERF_OK;
  return fail(context, "a length of %D from index %D does not fit axis %d of %S (size %D)%s", length, first, axis + 1,
              x, size, first == 0 ? "; indices start at 1" : "");
}

static kerf_status infer_position(call *c) {
  const spec *x = call_input(c, 0);
  bool selects = c->op == &op_select;
  dim first, length = selects ? -1 : c->attr[3].first;
  TRY(call_input_axis(c, &c->attr[1], &c->axis));
  TRY(call_position(c, 1, "the index", &first));
  if (!selects && dim_always_negative(c->context, length)) return fail(c->context, "the length %D is negative", length);
  TRY(call_views(c, 1, x->rank));
  if (x->rank == UNRANKED) return KERF_OK;
  TRY(resolve_position(c->context, x, c->axis, first, length, &c->view.start[c->axis]));
  call_sizes(c, 0)[c->axis] = length;
  if (selects) call_drop_axis(c, c->axis);
  return KERF_OK;
}

static kerf_status run_position(execution *e, const void *job) {
  const position *p = job;
  spec x = p->x;
  x.size = p->size;
  dim first = (int64_t)e->scalar[p->given], start = 0;
  TRY(resolve_position(e->context, &x, p->axis, first, p->length, &start));
  e->scalar[p->start] = (uint64_t)start;
  return KERF_OK;
}

static lazy *lower_at_position(lowering *l, const call *c, lazy *const *in) {
  if (in[1]->literal) return lower_view(l, in[0], &c->view, c->out[0].spec);
  position job = {in[0]->spec, .length = c->op == &op_select ? -1 : c->attr[3].first, .axis = c->axis,
                  .given = lower_position(l, in[1], "the index"), .start = lower_scalar(l, 0)};
  memcpy(job.size, job.x.size, (size_t)job.x.rank * sizeof(dim));
  lower_action(l, run_position, &job, sizeof job);
  view v = c->view;
  v.start[c->axis] = 0;
  return lower_view(l, lower_shift(l, in[0], c->axis, job.start), &v, c->out[0].spec);
}

const op op_slice = {"slice", {SELF, {"items", PARAM_SLICE}}, infer_slice, .sharing = SHARES_ALWAYS};
const op op_narrow = {"narrow",
                      {SELF, {"axis", PARAM_INTEGER}, {"first", PARAM_POSITION}, {"length", PARAM_SIZE}},
                      infer_position,
                      lower_at_position,
                      .sharing = SHARES_ALWAYS};
const op op_select = {"select",
                      {SELF, {"axis", PARAM_INTEGER}, {"index", PARAM_POSITION}},
                      infer_position,
                      lower_at_position,
                      .sharing = SHARES_ALWAYS};
