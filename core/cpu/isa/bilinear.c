/* SAMPLE's commonest work, in one step: away from an image's edges there is no border to apply, offsets fit 32 bits,
   and finite values need only the first case of grid_blend. Each lane of a vector is another point. */
#include "base/scalar.h"
#include "cpu/grid_kernels.h"
#include "cpu/isa/typed.h"

typedef float floats VECTOR_OF(sizeof(lanes));
typedef int32_t integers VECTOR_OF(sizeof(lanes));

enum { FLOATS = sizeof(lanes) / sizeof(float), NEAR_AN_EDGE = -1, WELL_OUTSIDE = -2 };

typedef struct cells {
  int32_t offset[SAMPLE_POINTS]; /* of the first neighbour, or why there is none */
  float down[SAMPLE_POINTS], across[SAMPLE_POINTS];
} cells;

/* From 0 to `most`, and 0 for NaN. */
SPECIALISED double bounded(double position, double most) {
  position = position > 0 ? position : 0;
  return position < most ? position : most;
}

SPECIALISED void find_cells(cells *restrict to, const image_block *b, int64_t count, bool has_f32_terms) {
  const char *terms = b->terms;
  const double first = b->row_terms[0], second = b->row_terms[1], lowest = b->height + 1, last = b->width + 1;
  const uint32_t pixel = (uint32_t)b->channels * (b->has_bytes ? 1 : 4), pitch = (uint32_t)b->pitch;
  /* A pixel is read as whole words, which must end within its row. */
  const uint32_t rows = (uint32_t)b->height - 1, columns = (uint32_t)b->width - (pixel + 3) / pixel;
  double ys[SAMPLE_POINTS], xs[SAMPLE_POINTS];
  /* In one loop, GCC would branch on the bounds. */
  for (int64_t i = 0; i < count; i++) {
    ys[i] = bounded(first + (has_f32_terms ? LOAD(float, terms, 2 * i) : LOAD(double, terms, 2 * i)), lowest);
    xs[i] = bounded(second + (has_f32_terms ? LOAD(float, terms, 2 * i + 1) : LOAD(double, terms, 2 * i + 1)), last);
  }
  for (int64_t i = 0; i < count; i++) {
    double y = ys[i], x = xs[i];
    to->down[i] = (float)(y - (int32_t)y);
    to->across[i] = (float)(x - (int32_t)x);
    uint32_t row = (uint32_t)(int32_t)y - 1, column = (uint32_t)(int32_t)x - 1;
    int32_t inside = -(int32_t)((row < rows) & (column < columns));
    int32_t outside = (((int32_t)y == 0) & (to->down[i] == 0)) | (((int32_t)x == 0) & (to->across[i] == 0)) |
                      ((int32_t)y > b->height) | ((int32_t)x > b->width);
    to->offset[i] = (inside & (int32_t)(row * pitch + column * pixel)) | (~inside & (NEAR_AN_EDGE - outside));
  }
}

SPECIALISED integers words_at(const char *from, const int32_t *offset) {
  integers words;
  UNROLL(16)
  for (int i = 0; i < FLOATS; i++) words[i] = LOAD(int32_t, from + offset[i], 0);
  return words;
}

SPECIALISED floats blended(const floats *corner, floats down, floats across) {
  floats upper = corner[0] + (corner[1] - corner[0]) * across, lower = corner[2] + (corner[3] - corner[2]) * across;
  return upper + (lower - upper) * down;
}

/* Gives zeros, unless a result is not finite. */
SPECIALISED integers blend_vector(char *to, const char *from, int64_t pitch, const cells *c, int64_t first,
                                  int channels, bool has_bytes) {
  const int vectors = 4, pixel = channels * (has_bytes ? 1 : 4);
  const floats down = LOAD(floats, (const char *)(c->down + first), 0);
  const floats across = LOAD(floats, (const char *)(c->across + first), 0);
  integers word[4], packed = {0}, faults = {0};
  floats corner[4];
  UNROLL(4)
  for (int channel = 0; channel < channels; channel++) {
    if (!has_bytes || channel == 0)
      EACH_VECTOR word[v] = words_at(from + v / 2 * pitch + v % 2 * pixel + 4 * channel, c->offset + first);
    EACH_VECTOR corner[v] = has_bytes ? CONVERT_VECTOR(word[v] >> 8 * channel & 0xff, floats) : (floats)word[v];
    floats result = blended(corner, down, across);
    if (has_bytes) { /* adding 2^23 rounds, and leaves the byte in the low bits */
      packed |= (integers)(((lanes_of_32)(result + 0x1p23f) & 0xff) << 8 * channel);
      continue;
    }
    faults |= (integers)(result * 0 != 0);
    if (channels == 1) STORE(floats, to, 0, result);
    for (int i = 0; channels > 1 && i < FLOATS; i++) STORE(float, to, i *channels + channel, result[i]);
  }
  if (has_bytes) {
    int32_t pixels[FLOATS];
    memcpy(pixels, &packed, sizeof pixels);
    UNROLL(16)
    for (int i = 0; i < FLOATS; i++)
      memcpy(to + i * pixel, &pixels[i], pixel == 3 && i < FLOATS - 1 ? 4 : (size_t)pixel);
  }
  return faults;
}

SPECIALISED bool has_bits(integers x) {
  uint64_t bits = 0;
  for (int i = 0; i < FLOATS / 2; i++) bits |= ((lanes_of_64)x)[i];
  return bits;
}

SPECIALISED uint32_t blend_groups(const image_block *b, const cells *c, int channels, bool has_bytes) {
  const int vectors = SAMPLE_GROUP / FLOATS;
  const int64_t pixel = channels * (has_bytes ? 1 : 4), pitch = b->pitch;
  uint32_t done = 0;
  for (int64_t group = 0; group < b->count / SAMPLE_GROUP; group++) {
    int64_t first = group * SAMPLE_GROUP;
    char *to = b->to + first * pixel;
    const char *offsets = (const char *)(c->offset + first);
    integers faults = {0};
    EACH_VECTOR faults |= LOAD(integers, offsets, v) >> 31;
    if (has_bits(faults)) {
      faults = (integers){0};
      EACH_VECTOR faults |= LOAD(integers, offsets, v) ^ WELL_OUTSIDE;
      if (!b->fill || has_bits(faults)) continue;
      for (int i = 0; has_bytes && i < SAMPLE_GROUP; i++) memcpy(to + i * pixel, b->fill, (size_t)pixel);
      for (int i = 0; !has_bytes && i < SAMPLE_GROUP; i++) { /* a blend turns -0 into +0 */
        for (int k = 0; k < channels; k++) STORE(float, to, i *channels + k, LOAD(float, b->fill, k) + 0.0f);
      }
    } else {
      UNROLL(1)
      for (int i = 0; i < SAMPLE_GROUP; i += FLOATS)
        faults |= blend_vector(to + i * pixel, b->from, pitch, c, first + i, channels, has_bytes);
    }
    if (!has_bits(faults)) done |= UINT32_C(1) << group;
  }
  return done;
}

static uint32_t bilinear(const image_block *given) {
  const image_block b = *given;
  cells c;
  int64_t count = b.count / SAMPLE_GROUP * SAMPLE_GROUP;
  if (b.has_f32_terms) {
    find_cells(&c, &b, count, true);
  } else {
    find_cells(&c, &b, count, false);
  }
  switch (b.channels) {
    case 1: return b.has_bytes ? blend_groups(&b, &c, 1, true) : blend_groups(&b, &c, 1, false);
    case 2: return b.has_bytes ? blend_groups(&b, &c, 2, true) : blend_groups(&b, &c, 2, false);
    case 3: return b.has_bytes ? blend_groups(&b, &c, 3, true) : blend_groups(&b, &c, 3, false);
    default: return b.has_bytes ? blend_groups(&b, &c, 4, true) : blend_groups(&b, &c, 4, false);
  }
}

const bilinear_kernel ISA(bilinear_kernel) = bilinear;
