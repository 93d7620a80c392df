/* The kernels of SAMPLE: plain loops over a block of points, which the compiler vectorises. */
#include "base/scalar_grid.h"
#include "cpu/grid_kernels.h"
#include "cpu/isa/typed.h"

/* A copy of the call for each of the commonest values of `count`, which it names as `few`. */
#define FOR_FEW(count, call)     \
  switch (count) {               \
    case 1: {                    \
      const int64_t few = 1;     \
      call;                      \
      break;                     \
    }                            \
    case 2: {                    \
      const int64_t few = 2;     \
      call;                      \
      break;                     \
    }                            \
    case 3: {                    \
      const int64_t few = 3;     \
      call;                      \
      break;                     \
    }                            \
    case 4: {                    \
      const int64_t few = 4;     \
      call;                      \
      break;                     \
    }                            \
    default: {                   \
      const int64_t few = count; \
      call;                      \
    }                            \
  }

#define DTYPE f32
#define TYPE float
#include "cpu/isa/sample.h"

#define DTYPE f64
#define TYPE double
#include "cpu/isa/sample.h"

/* No buffer has 2^51 bytes, so the product is exact, and adding 1.5 * 2^52 leaves it in the low bits. */
SPECIALISED bool to_offsets(int64_t *offset, const double *index, int64_t count, double stride) {
  uint64_t signs = 0;
  INDEPENDENT
  for (int64_t i = 0; i < count; i++) {
    uint64_t outside = 0 - (scalar_f64_bits(index[i] + 0.5) >> 63);
    uint64_t inside = scalar_f64_bits(index[i] * stride + 0x1.8p52) - scalar_f64_bits(0x1.8p52);
    offset[i] = (int64_t)((inside & ~outside) | (SAMPLE_OUTSIDE & outside));
    signs |= outside;
  }
  return signs;
}

SPECIALISED bool locate_as(axis_cells c, kerf_border border, bool is_nearest) {
  double length = (double)c.length, period = (double)grid_period(c.length, c.border);
  double low[SAMPLE_POINTS], high[SAMPLE_POINTS];
  INDEPENDENT
  for (int64_t i = 0; i < c.count; i++) {
    grid_cell cell = grid_locate(c.position[i], length, period, border, is_nearest);
    low[i] = cell.low;
    if (is_nearest) continue;
    high[i] = cell.high;
    c.position[i] = cell.fraction;
  }
  bool is_outside = !is_nearest && to_offsets(c.high, high, c.count, (double)c.stride);
  return to_offsets(c.low, low, c.count, (double)c.stride) || is_outside;
}

SPECIALISED bool locate_within(const axis_cells *c, kerf_border border) {
  return c->is_nearest ? locate_as(*c, border, true) : locate_as(*c, border, false);
}

static bool locate(const axis_cells *c) {
  if (c->border == KERF_BORDER_CONSTANT) return locate_within(c, KERF_BORDER_CONSTANT);
  if (c->border == KERF_BORDER_EDGE) return locate_within(c, KERF_BORDER_EDGE);
  int64_t far_off = 0;
  for (int64_t i = 0; i < c->count; i++) far_off |= grid_is_far(c->position[i]);
  for (int64_t i = 0; far_off && i < c->count; i++)
    if (grid_is_far(c->position[i])) c->position[i] = fmod(c->position[i], (double)grid_period(c->length, c->border));
  return locate_within(c, KERF_BORDER_WRAP);
}

SPECIALISED void gather_as(char *to, const char *from, const char *fill, const int64_t *first, const int64_t *second,
                           int64_t count, int64_t bytes) {
  if (fill) {
    for (int64_t i = 0; i < count; i++) {
      int64_t offset = first[i] + second[i];
      memcpy(to + i * bytes, offset > SAMPLE_OUTSIDE / 2 ? fill : from + offset, (size_t)bytes);
    }
    return;
  }
  UNROLL(4)
  for (int64_t i = 0; i < count; i++) memcpy(to + i * bytes, from + (first[i] + second[i]), (size_t)bytes);
}

static void gather(char *to, const char *from, const char *fill, const int64_t *first, const int64_t *second,
                   int64_t count, int64_t bytes) {
  if (bytes % 4) {
    FOR_FEW(bytes, gather_as(to, from, fill, first, second, count, few))
  } else {
    FOR_FEW(bytes / 4, gather_as(to, from, fill, first, second, count, 4 * few))
  }
}

const sample_kernels ISA(sample_kernels) = {
    {[KERF_F32] = positions_f32, positions_f64}, locate, gather, {[KERF_F32] = repeat_f32, repeat_f64},
    {[KERF_F32] = blend_f32, blend_f64},
};
