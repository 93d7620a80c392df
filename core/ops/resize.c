/* Resampling axes, one after another, with half-pixel centres. */
#include <math.h>

#include "lower/kernels.h"
#include "ops/grid.h"
#include "shape/text.h"

enum { INPUT, SIZES, MODE, AXES, ANTIALIAS };
enum { LINEAR, NEAREST, CUBIC, BILINEAR, BICUBIC };

static kerf_status infer_resize(call *c) {
  const spec *x = call_input(c, INPUT);
  const attr *sizes = &c->attr[SIZES];
  TRY(call_check_shape(c, sizes, "sizes"));
  if (x->dtype == KERF_BOOL && c->attr[MODE].first != NEAREST)
    return fail(c->context, "can't blend the elements of %S; use { mode = \"nearest\" }", x);
  TRY(call_outputs(c, 1, x->dtype, x->rank));
  if (x->rank == UNRANKED) return KERF_OK;
  if (sizes->count > x->rank)
    return fail(c->context, "the sizes %L name more axes than %S has", sizes->item, sizes->count, x);
  int axis[KERF_MAX_RANK];
  TRY(grid_axes(c, &c->attr[AXES], sizes->count, "the list of sizes", axis));
  for (int i = 0; i < sizes->count; i++) {
    if (x->size[axis[i]] == 0 && dim_always_less(c->context, 0, sizes->item[i]))
      return fail(c->context, "can't give the empty axis %d of %S the size %D", axis[i] + 1, x, sizes->item[i]);
    call_sizes(c, 0)[axis[i]] = sizes->item[i];
  }
  return KERF_OK;
}

/* Element i is the source's floor((i + 0.5) * from / to), found without rounding or overflow. */
static lazy *nearest(lowering *l, lazy *x, int axis, int64_t to) {
  dim size[KERF_MAX_RANK];
  for (int a = 0; a < x->spec.rank; a++) size[a] = a == axis ? to : x->spec.size[a];
  spec row = {&to, KERF_I64, 1, false}, shape = {size, x->spec.dtype, x->spec.rank, false};
  if (!spec_fits(&row) || !spec_fits(&shape)) return lower_fail(l, "an intermediate %S is too large", &shape);
  int64_t *index = lower_keep(l, NULL, (uint64_t)spec_bytes(&row)), from = x->spec.size[axis];
  int64_t whole = from / (2 * to), rest = from % (2 * to);
  for (int64_t i = 0; index && i < to; i++) {
    index[i] = whole + 1;
    rest += 2 * (from % to);
    whole += from / to + rest / (2 * to);
    rest %= 2 * to;
  }
  return lower_gather(l, x, axis, lower_constant(l, row, index), shape);
}

typedef struct window {
  bool is_cubic, antialiases;
  double stretch; /* the elements in one unit of distance */
} window;

/* Keys's cubic has the slope -0.5 at 1 in Pillow and in PyTorch's antialiased form, and otherwise -0.75, as in OpenCV.
 */
static double weight_at(window w, int64_t input, double centre) {
  double d = fabs((double)input + 0.5 - centre) / w.stretch, slope = w.antialiases ? -0.5 : -0.75;
  if (!w.is_cubic) return 1 - d;
  return d < 1 ? ((slope + 2) * d - (slope + 3)) * d * d + 1 : d < 2 ? (((d - 5) * d + 8) * d - 4) * slope : 0;
}

/* A window stops at the edges, and the weights that remain add up to 1. But a cubic without antialiasing repeats the
   edges. Inputs of no weight stay out of a linear span, so that an infinity beside it does not make a NaN. */
static kerf_span span_around(window w, double centre, double radius, int64_t length) {
  int64_t first = (int64_t)floor(centre - radius + 0.5), end = (int64_t)(centre + radius + 0.5);
  if (w.is_cubic && !w.antialiases) return (kerf_span){first, 4};
  if (first < 0) first = 0;
  if (first >= length) first = length - 1;
  if (end > length) end = length;
  if (end <= first) end = first + 1;
  while (!w.is_cubic && first < end - 1 && weight_at(w, first, centre) <= 0) first++;
  while (!w.is_cubic && first < end - 1 && weight_at(w, end - 1, centre) <= 0) end--;
  return (kerf_span){first, end - first};
}

static axis_filter resizing(lowering *l, window w, int axis, int64_t from, int64_t to, kerf_dtype real) {
  double scale = (double)from / (double)to;
  w.stretch = w.antialiases ? fmax(scale, 1) : 1;
  double radius = w.is_cubic ? 2 * w.stretch : w.stretch;
  int64_t taps = (int64_t)fmin(ceil(2 * radius) + 1, (double)from + 3);
  axis_filter f = {{to, .taps = taps, .step = scale}, axis};
  void *spans, *weights;
  f.spans = lower_table(l, (spec){(dim[]){to, 2}, KERF_I64, 2, false}, &spans);
  f.weights = lower_table(l, (spec){(dim[]){to, taps}, real, 2, false}, &weights);
  for (int64_t output = 0; weights && output < to; output++) {
    double centre = scale * ((double)output + 0.5), total = 0;
    kerf_span reach = span_around(w, centre, radius, from);
    if (reach.count > taps) reach.count = taps; /* only on an axis so long that doubles miss elements */
    ((kerf_span *)spans)[output] = reach;
    for (int64_t tap = 0; tap < reach.count; tap++) total += weight_at(w, reach.first + tap, centre);
    for (int64_t tap = 0; tap < taps; tap++) {
      double weight = tap < reach.count ? weight_at(w, reach.first + tap, centre) / total : 0;
      table_set_real(weights, real, output * taps + tap, weight);
    }
  }
  return f;
}

static lazy *lower_resize(lowering *l, const call *c, lazy *const *in) {
  const spec *from = call_input(c, INPUT), *to = &c->out[0].spec;
  if (spec_count(to) == 0) return grid_empty(l, c);
  int64_t mode = c->attr[MODE].first;
  window w = {mode == CUBIC || mode == BICUBIC, attr_or(&c->attr[ANTIALIAS], true)};
  /* Pillow goes from the last axis to the first, and cuts off each pass's overshoot. */
  bool as_pillow = w.is_cubic && w.antialiases && to->dtype == KERF_U8;
  axis_filter *filter = lower_take(l, (uint64_t)to->rank * sizeof *filter);
  lazy *x = in[INPUT];
  int count = 0;
  /* Otherwise axes that shrink go first, so that the others have less to do. The outer axis, whose long rows are the
     cheapest to work on, meets the data when it is largest. */
  for (int grows = 0; grows < 2; grows++) {
    for (int turn = 0; turn < to->rank && l->status == KERF_OK; turn++) {
      int a = grows ? to->rank - 1 - turn : turn;
      if (to->size[a] == from->size[a] || (as_pillow || to->size[a] > from->size[a]) != grows) continue;
      if (mode == NEAREST) {
        x = nearest(l, x, a, to->size[a]);
        continue;
      }
      filter[count] = resizing(l, w, a, from->size[a], to->size[a], grid_real(to->dtype));
      filter[count++].pass.clamps = as_pillow;
    }
  }
  return lower_filters(l, x, filter, count, (border_rule){KERF_BORDER_EDGE}, to->dtype);
}

static const char *const MODES[] = {"linear", "nearest", "cubic", "bilinear", "bicubic", NULL};

const op op_resize = {"resize",
                      {SELF,
                       {"sizes", PARAM_SIZES},
                       {"mode", PARAM_CHOICE, OPTION, MODES},
                       {"axes", PARAM_INTEGERS, OPTION},
                       {"antialias", PARAM_FLAG, OPTION}},
                      infer_resize,
                      lower_resize};
