/* convolve and blur. */
#include "base/scalar.h"
#include "lower/kernels.h"
#include "ops/grid.h"
#include "ops/promote.h"
#include "shape/text.h"

enum { INPUT, KERNEL, SIGMA = KERNEL, BORDER, VALUE, AXES };
enum { BORDER_VALID = KERF_BORDER_WRAP + 1, MOST_SIGMA = 100000 };

static const char *const BORDERS_OR_VALID[] = {"constant", "edge", "reflect", "wrap", "valid", NULL};

static kerf_status check_value(call *c, int64_t border) {
  if (!c->attr[VALUE].given) return KERF_OK;
  if (border != KERF_BORDER_CONSTANT)
    return fail(c->context, "a value goes with the border \"constant\", not %q", BORDERS_OR_VALID[border]);
  const spec *given = call_input(c, c->attr[VALUE].first);
  return given->rank > 0 ? fail(c->context, "the value must be a single number, not %S", given) : KERF_OK;
}

static kerf_status find_axes(call *c, int64_t count, const char *what) {
  int *axis = arena_take(&c->context->work, KERF_MAX_RANK * sizeof *axis);
  c->findings = axis;
  return axis ? grid_axes(c, &c->attr[AXES], count, what, axis) : KERF_NO_MEMORY;
}

static kerf_status infer_convolve(call *c) {
  const spec *x = call_input(c, INPUT), *kernel = call_input(c, KERNEL);
  bool is_valid = c->attr[BORDER].first == BORDER_VALID;
  kerf_dtype dtype = promote_all(c->in, 2);
  TRY(check_value(c, c->attr[BORDER].first));
  if (kernel->rank == 0) return fail(c->context, "the kernel %S has no axes; use * to scale", kernel);
  TRY(call_outputs(c, 1, dtype, x->rank));
  for (int a = 0; kernel->rank == UNRANKED && is_valid && a < x->rank; a++) call_sizes(c, 0)[a] = DIM_UNKNOWN;
  if (x->rank == UNRANKED || kernel->rank == UNRANKED) return KERF_OK;
  TRY(find_axes(c, kernel->rank, "the kernel"));
  for (int i = 0; i < kernel->rank; i++) {
    int a = ((const int *)c->findings)[i];
    if (kernel->size[i] == 0) return fail(c->context, "the kernel %S is empty", kernel);
    if (!is_valid) continue;
    if (dim_always_less(c->context, x->size[a], kernel->size[i]))
      return fail(c->context, "the border \"valid\" needs a kernel that fits, but %S is longer than axis %d of %S",
                  kernel, a + 1, x);
    call_sizes(c, 0)[a] = dim_add(c->context, dim_subtract(c->context, x->size[a], kernel->size[i]), 1);
  }
  return KERF_OK;
}

static lazy *lower_convolve(lowering *l, const call *c, lazy *const *in) {
  spec shape = c->out[0].spec;
  kerf_dtype dtype = shape.dtype;
  lazy *kernel = lower_convert(l, in[KERNEL], dtype, AS_OPERAND), *fill = grid_fill(l, in, &c->attr[VALUE], dtype);
  if (l->status || spec_count(&shape) == 0) return grid_empty(l, c);
  shape.dtype = dtype == KERF_BOOL ? KERF_F32 : promote_half(dtype);
  kernel = lower_spread(l, lower_cast(l, kernel, shape.dtype), c->findings, shape.rank);
  bool is_valid = c->attr[BORDER].first == BORDER_VALID;
  int64_t origin[KERF_MAX_RANK] = {0};
  for (int a = 0; a < kernel->spec.rank && !is_valid; a++) origin[a] = -((kernel->spec.size[a] - 1) / 2);
  border_rule beyond = {is_valid ? KERF_BORDER_EDGE : (kerf_border)c->attr[BORDER].first,
                        lower_cast(l, fill, shape.dtype)};
  return lower_cast(l, lower_convolution(l, in[INPUT], kernel, origin, beyond, shape), dtype);
}

static int64_t blurred_axes(const call *c) {
  return c->attr[AXES].given ? c->attr[AXES].count : call_input(c, INPUT)->rank < 2 ? 1 : 2;
}

static kerf_status infer_blur(call *c) {
  const spec *x = call_input(c, INPUT);
  double sigma = c->attr[SIGMA].real;
  if (!(sigma >= 0 && sigma <= MOST_SIGMA))
    return fail(c->context, "sigma must be from 0 to %d, not %N", MOST_SIGMA, number_of_real(sigma));
  if (x->dtype == KERF_BOOL) return fail(c->context, "can't blend the elements of %S; cast it to a float first", x);
  if (x->rank == 0) return fail(c->context, "%S has no axes to blur", x);
  TRY(check_value(c, attr_or(&c->attr[BORDER], KERF_BORDER_REFLECT)));
  TRY(call_outputs(c, 1, x->dtype, x->rank));
  return x->rank == UNRANKED ? KERF_OK : find_axes(c, blurred_axes(c), "the blur");
}

/* A nearer distance that reaches the same element from anywhere on an axis of `length`. */
static int64_t folded(int64_t distance, int64_t length, kerf_border border) {
  if (distance >= -length && distance <= length) return distance;
  if (border == KERF_BORDER_CONSTANT || border == KERF_BORDER_EDGE) return distance < 0 ? -length : length;
  int64_t period = grid_period(length, border), rest = distance % period;
  return rest > length ? rest - period : rest < -length ? rest + period : rest;
}

/* Four deviations on each side. Weights from beyond one length are folded in, so the work stops growing there. */
static axis_filter gaussian(lowering *l, double sigma, const spec *x, int axis, kerf_border border) {
  int64_t length = x->size[axis], reach = (int64_t)(4 * sigma + 0.5), radius = reach < length ? reach : length;
  axis_filter f = {{length, .taps = 2 * radius + 1, .step = 1, .slides = true}, axis};
  kerf_dtype real = grid_real(x->dtype);
  void *spans, *weights;
  f.spans = lower_table(l, (spec){(dim[]){2}, KERF_I64, 1, false}, &spans);
  f.weights = lower_table(l, (spec){&f.pass.taps, real, 1, false}, &weights);
  if (l->status == KERF_OK) l->status = context_afford_work(l->context, (double)reach);
  double *sum = lower_take(l, (uint64_t)f.pass.taps * sizeof *sum), total = 0;
  if (!sum) return f;
  *(kerf_span *)spans = (kerf_span){-radius, f.pass.taps};
  memset(sum, 0, (size_t)f.pass.taps * sizeof *sum);
  for (int64_t distance = -reach; distance <= reach; distance++) {
    double weight = scalar_exp_f64(-0.5 / (sigma * sigma) * (double)(distance * distance));
    sum[radius + folded(distance, length, border)] += weight;
    total += weight;
  }
  for (int64_t tap = 0; tap < f.pass.taps; tap++) table_set_real(weights, real, tap, sum[tap] / total);
  return f;
}

static lazy *lower_blur(lowering *l, const call *c, lazy *const *in) {
  const spec *x = call_input(c, INPUT);
  double sigma = c->attr[SIGMA].real;
  border_rule beyond = {(kerf_border)attr_or(&c->attr[BORDER], KERF_BORDER_REFLECT),
                        grid_fill(l, in, &c->attr[VALUE], x->dtype)};
  if (spec_count(x) == 0 || 4 * sigma + 0.5 < 1) return in[INPUT];
  axis_filter *filter = lower_take(l, (uint64_t)x->rank * sizeof *filter);
  int count = 0;
  /* From the last axis to the first, so that an image's rows are converted and extended once. */
  for (int a = x->rank - 1; filter && a >= 0; a--) {
    for (int i = 0; i < blurred_axes(c); i++)
      if (((const int *)c->findings)[i] == a) filter[count++] = gaussian(l, sigma, x, a, beyond.border);
  }
  return lower_filters(l, in[INPUT], filter, count, beyond, x->dtype);
}

#define VALUE_AND_AXES \
  {"value", PARAM_OPERAND, OPTION}, { "axes", PARAM_INTEGERS, OPTION }

const op op_convolve = {
    "convolve",
    {SELF, {"kernel", PARAM_OPERAND}, {"border", PARAM_CHOICE, OPTION, BORDERS_OR_VALID}, VALUE_AND_AXES},
    infer_convolve,
    lower_convolve};
const op op_blur = {"blur",
                    {SELF, {"sigma", PARAM_REAL}, {"border", PARAM_CHOICE, OPTION, GRID_BORDERS}, VALUE_AND_AXES},
                    infer_blur,
                    lower_blur};
