/* fft, rfft and irfft. A complex value is a last axis of 2, which the axis to transform does not count. */
#include "lower/padding.h"
#include "ops/grid.h"
#include "shape/text.h"

enum { INPUT, POINTS, FFT_INVERSE };

static kerf_dtype spectrum_dtype(kerf_dtype dtype) {
  return dtype_is_float(dtype) && dtype != KERF_F64 ? KERF_F32 : KERF_F64;
}

static kerf_status find_complex_axis(call *c, const attr *axis) {
  const spec *x = call_input(c, INPUT);
  if (x->rank != UNRANKED && (x->rank < 2 || dim_never_equal(c->context, x->size[x->rank - 1], 2)))
    return fail(c->context, "%S is not a line of complex values, which have a last axis of 2%s", x,
                c->op == &op_fft ? "; use rfft for real ones" : "");
  return spec_axis(c->context, x, x->rank - 1, attr_or(axis, 1), &c->axis);
}

static kerf_status check_not_empty(call *c) {
  const spec *x = call_input(c, INPUT);
  return x->size[c->axis] == 0 ? fail(c->context, "can't transform the empty axis %d of %S", c->axis + 1, x) : KERF_OK;
}

static kerf_status infer_fft(call *c) {
  const spec *x = call_input(c, INPUT);
  TRY(find_complex_axis(c, &c->attr[1]));
  TRY(call_outputs(c, 1, spectrum_dtype(x->dtype), x->rank));
  if (x->rank == UNRANKED) return KERF_OK;
  call_sizes(c, 0)[x->rank - 1] = 2;
  return check_not_empty(c);
}

static kerf_status infer_rfft(call *c) {
  const spec *x = call_input(c, INPUT);
  TRY(call_input_axis(c, &c->attr[1], &c->axis));
  if (x->rank == UNRANKED) return call_unranked(c, spectrum_dtype(x->dtype));
  TRY(call_outputs(c, 1, spectrum_dtype(x->dtype), x->rank + 1));
  for (int a = 0; a <= x->rank; a++) call_sizes(c, 0)[a] = a < x->rank ? x->size[a] : 2;
  call_sizes(c, 0)[c->axis] = dim_add(c->context, dim_divide_down(c->context, x->size[c->axis], 2), 1);
  return check_not_empty(c);
}

static kerf_status infer_irfft(call *c) {
  const spec *x = call_input(c, INPUT);
  dim points = c->attr[POINTS].first;
  TRY(find_complex_axis(c, &c->attr[2]));
  if (dim_always_less(c->context, points, 1))
    return fail(c->context, "the number of points must be at least 1, not %D", points);
  if (x->rank == UNRANKED) return call_unranked(c, spectrum_dtype(x->dtype));
  TRY(call_outputs(c, 1, spectrum_dtype(x->dtype), x->rank - 1));
  for (int a = 0; a < x->rank - 1; a++) call_sizes(c, 0)[a] = a == c->axis ? points : x->size[a];
  return KERF_OK;
}

/* The shape as [outer, line, inner, parts], in `size`. */
static spec as_lines(const call *c, const spec *s, bool is_complex, dim *size) {
  size[0] = spec_product(c->context, s, 0, c->axis);
  size[1] = s->size[c->axis];
  size[2] = spec_product(c->context, s, c->axis + 1, s->rank - is_complex);
  size[3] = 1 + is_complex;
  return (spec){size, c->out[0].spec.dtype, 4, false};
}

static lazy *lower_transform(lowering *l, const call *c, lazy *const *in) {
  const spec *y = &c->out[0].spec;
  if (spec_count(y) == 0) return grid_empty(l, c);
  bool to_real = c->op == &op_irfft;
  dim from_size[4], to_size[4];
  spec from = as_lines(c, call_input(c, INPUT), c->op != &op_rfft, from_size), to = as_lines(c, y, !to_real, to_size);
  lazy *x = lower_reshape(l, lower_cast(l, in[INPUT], y->dtype), from);
  int64_t length = to_real ? to_size[1] : from_size[1];
  if (to_real && l->status == KERF_OK) { /* as in NumPy, the spectrum is cut or filled with zeros to fit */
    from_size[1] = length / 2 + 1;
    x = lower_padding(l, x, &(padding){PADDING_CONSTANT, lower_element(l, y->dtype, 0)}, from);
  }
  bool is_inverse = to_real || (c->op == &op_fft && c->attr[FFT_INVERSE].first);
  return lower_reshape(l, lower_fourier(l, x, length, is_inverse, to), *y);
}

#define AXIS \
  { "axis", PARAM_INTEGER, OPTIONAL }

const op op_fft = {"fft", {SELF, AXIS, {"inverse", PARAM_FLAG, OPTION}}, infer_fft, lower_transform};
const op op_rfft = {"rfft", {SELF, AXIS}, infer_rfft, lower_transform};
const op op_irfft = {"irfft", {SELF, {"number of points", PARAM_SIZE}, AXIS}, infer_irfft, lower_transform};
