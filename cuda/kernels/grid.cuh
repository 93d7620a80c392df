/* Filters, convolutions and sampling, with a thread for each element of the result. */
#pragma once

#include "base/scalar_grid.h"
#include "points.cuh"

template <class Real>
DEVICE void filter_point(const filter_arguments &a) {
  uint64_t at[FILTER_ROWS_LEFT + 1];
  if (!find_point(a.points, at)) return;
  uint64_t row = a.slides ? 0 : at[FILTER_RESULT], span = a.spans + row * sizeof(kerf_span);
  int64_t first = load<int64_t>(span + offsetof(kerf_span, first)) + (a.slides ? (int64_t)at[FILTER_RESULT] : 0);
  int64_t count = load<int64_t>(span + offsetof(kerf_span, count));
  Real sum = 0;
  ROLLED for (int64_t t = 0; t < count; t++) {
    int64_t index = at[FILTER_ROWS_LEFT] == 0 ? -1 : grid_index(first + t, a.from_length, (kerf_border)a.border);
    uint64_t from = index < 0 && a.fill ? a.fill : at[FROM] + (index < 0 ? a.from_length : index) * a.from_stride;
    sum += load<Real>(a.weights + (row * a.taps + t) * sizeof(Real)) * read_value<Real>(from, a.from_dtype);
  }
  if (a.clamps) sum = sum < 0 ? 0 : sum > 255 ? 255 : sum;
  write_value(at[TO], a.to_dtype, sum);
}

template <class T>
DEVICE void convolve_point(const convolve_arguments &a) {
  uint64_t at[FROM + 1], weight_at = a.weights;
  if (!find_point(a.points, at)) return;
  uint32_t width = width_of(a.to_dtype);
  T sum = 0;
  ROLLED for (uint32_t row = 0; row < a.rows; row++) {
    uint64_t offset[1];
    locate(a.row_path, a.row_offset, row, offset);
    ROLLED for (int64_t t = 0; t < a.row_taps; t++, weight_at += width) {
      T weight = from_bits<T>(load_element(weight_at, width));
      if (weight != 0) sum += weight * read_value<T>(at[FROM] + offset[0] + t * a.tap_stride, a.from_dtype);
    }
  }
  store_element(at[TO], width, to_bits(sum));
}

DEVICE grid_cell locate_sample(const sample_arguments &a, const uint64_t (&at)[POINT_TRACKS], uint32_t axis) {
  kerf_border border = (kerf_border)a.border;
  double period = (double)grid_period(a.length[axis], border);
  double position = read_value<double>(at[SAMPLE_ROW_TERMS] + axis * sizeof(double), KERF_F64) +
                    read_value<double>(at[SAMPLE_COLUMN_TERMS] + axis * width_of(a.term_dtype), a.term_dtype);
  if (border >= KERF_BORDER_REFLECT && grid_is_far(position)) position = fmod(position, period);
  return grid_locate(position, (double)a.length[axis], period, border, (int)a.is_nearest);
}

DEVICE float blend(float low, float high, float fraction) { return grid_blend_f32(low, high, fraction); }
DEVICE double blend(double low, double high, double fraction) { return grid_blend_f64(low, high, fraction); }

/* Corners are counted with the last axis in the lowest bit, so each carry completes a blend. */
template <class Real>
DEVICE void sample_point(const sample_arguments &a) {
  uint64_t at[POINT_TRACKS];
  if (!find_point(a.points, at)) return;
  int64_t neighbour[KERF_MAX_RANK][2];
  Real fraction[KERF_MAX_RANK], lower[KERF_MAX_RANK], value = 0;
  ROLLED for (uint32_t axis = 0; axis < a.axes; axis++) {
    grid_cell cell = locate_sample(a, at, axis);
    neighbour[axis][0] = (int64_t)cell.low;
    neighbour[axis][1] = (int64_t)cell.high;
    fraction[axis] = (Real)cell.fraction;
  }
  ROLLED for (uint32_t corner = 0; corner < 1u << a.axes; corner++) {
    uint64_t from = at[FROM];
    bool is_constant = false;
    ROLLED for (uint32_t axis = 0; axis < a.axes; axis++) {
      int64_t index = neighbour[axis][corner >> (a.axes - 1 - axis) & 1];
      is_constant |= index < 0;
      from += index * a.stride[axis];
    }
    uint64_t bits = load_element(is_constant ? at[SAMPLE_FILL] : from, a.width);
    if (a.is_nearest) return store_element(at[TO], a.width, bits);
    value = value_of<Real>(bits, a.dtype);
    int axis = (int)a.axes - 1;
    ROLLED for (uint32_t rest = corner; rest & 1; rest /= 2, axis--) value = blend(lower[axis], value, fraction[axis]);
    if (axis >= 0) lower[axis] = value;
  }
  write_value(at[TO], a.dtype, value);
}
