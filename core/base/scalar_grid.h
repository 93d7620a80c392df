/* Borders, positions and blends on a grid, in the common subset of C11 and CUDA C++. */
#ifndef KERF_BASE_SCALAR_GRID_H
#define KERF_BASE_SCALAR_GRID_H

#include "border.h"
#include "scalar.h"

/* After how many elements a reflected or wrapped axis repeats. */
SCALAR_FUNCTION int64_t grid_period(int64_t length, kerf_border border) {
  return length < 2 ? 1 : border == KERF_BORDER_WRAP ? length : 2 * length - 2;
}

/* The element that stands at `index`, both from 0, or -1 for the constant. */
SCALAR_FUNCTION int64_t grid_index(int64_t index, int64_t length, kerf_border border) {
  if (index >= 0 && index < length) return index;
  if (border == KERF_BORDER_CONSTANT) return -1;
  if (border == KERF_BORDER_EDGE) return index < 0 ? 0 : length - 1;
  int64_t period = grid_period(length, border), rest = index % period + (index % period < 0 ? period : 0);
  return rest < length ? rest : period - rest;
}

/* The elements on either side of a position, from 0, or -1 for the constant; and the weight of the higher one. */
typedef struct grid_cell {
  double low, high, fraction;
} grid_cell;

/* With a border that repeats, a position this far off is first replaced by fmod(position, period). */
SCALAR_FUNCTION int grid_is_far(double position) { return fabs(position) >= 4503599627370496.0; }

/* Element i, from 1, is at position i. NaN gives the constant. There are no branches but on the last two arguments. */
SCALAR_FUNCTION grid_cell grid_locate(double position, double length, double period, kerf_border border,
                                      int is_nearest) {
  if (border == KERF_BORDER_EDGE) {
    position = position < 1 ? 1 : position;
    position = position > length ? length : position;
  }
  double whole = floor(position), fraction = position - whole;
  double low = whole - (is_nearest ? (fraction < 0.5 ? 1.0 : 0.0) : 1.0), high = low + 1;
  if (border == KERF_BORDER_EDGE) {
    high = high >= length ? low : high;
  } else if (border == KERF_BORDER_CONSTANT) {
    low = low >= length ? -1 : low;
    high = high >= length ? -1 : high;
  } else {
    low -= floor(low / period) * period;
    high = low + 1;
    low = low >= length ? period - low : low;
    high = high >= length ? period - high : high;
  }
  grid_cell cell = {low >= 0 ? low : -1, high >= 0 ? high : -1, fraction > 0 ? fraction : 0};
  return cell;
}

/* A whole position gives its element, even beside a NaN, and equal neighbours give their value exactly. */
SCALAR_FUNCTION float grid_blend_f32(float low, float high, float fraction) {
  float rise = high - low, usual = low + rise * fraction, weighed = low * (1 - fraction) + high * fraction;
  float extreme = fraction > 0 ? weighed : low;
  return fabsf(rise) < INFINITY ? usual : extreme;
}

SCALAR_FUNCTION double grid_blend_f64(double low, double high, double fraction) {
  double rise = high - low, usual = low + rise * fraction, weighed = low * (1 - fraction) + high * fraction;
  double extreme = fraction > 0 ? weighed : low;
  return fabs(rise) < INFINITY ? usual : extreme;
}

#endif
