#include "cpu/short_sums.h"

#include <math.h>

#include "cpu/isa/doubles.h"
#include "cpu/reduce_kernels.h"
#include "cpu/shuffle.h"

enum { BLOCK_ROWS = 64, AHEAD_BYTES = 2048 };

SPECIALISED void add_rows(char *to, const char *from, int64_t rows, const float *weights, int count, int width) {
  INDEPENDENT
  for (int64_t row = 0; row < rows; row++) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
      float value = width == 1 ? (float)(uint8_t)from[row * count + i] : LOAD(float, from, row *count + i);
      sum += value * (weights ? weights[i] : value);
    }
    memcpy(to + row * 4, &(float){(float)sum}, sizeof(float));
  }
}

SPECIALISED void add_one_by_one(char *to, const char *from, int64_t rows, const float *weights, int count, int width) {
  for (int64_t row = 0; row < rows; row++) {
    add_rows(to + row * 4, from + row * count * width, 1, weights, count, width);
    KEEP_LOOP();
  }
}

SPECIALISED void add_blocks(char *to, const char *from, int64_t rows, const float *weights, int count) {
  for (; rows >= BLOCK_ROWS; rows -= BLOCK_ROWS, to += BLOCK_ROWS * sizeof(float)) {
    for (int byte = 0; byte < BLOCK_ROWS * count * 4; byte += 64) compute_prefetch(from, AHEAD_BYTES + byte);
    add_rows(to, from, BLOCK_ROWS, weights, count, 4);
    from += (int64_t)BLOCK_ROWS * count * 4;
  }
  add_one_by_one(to, from, rows, weights, count, 4);
}

#ifdef LANES_LOOK_UP
/* Weighted bytes span so few bits that their sum in f64 is exact, unless the weights are far apart. The same sum can
   then be had in f32: adding the terms to a larger offset splits each into a part that it keeps and a part that it
   loses, and both kinds add exactly. This gives that offset, or 0 if there is none. */
static float offset_for(const float *weights, int count) {
  float most = 0, least = INFINITY;
  for (int i = 0; i < count; i++) {
    float weight = weights ? fabsf(weights[i]) : UINT8_MAX;
    most += weight * UINT8_MAX;
    if (weight != 0 && weight < least) least = weight;
  }
  return most > 0x1p-60F && most < 0x1p60F && least >= most * 0x1p-18F ? 4 * most : 0;
}
#endif

SPECIALISED void add_pixels(char *to, const char *from, int64_t rows, const float *weights, int count) {
  int64_t done = 0;
#ifdef LANES_LOOK_UP
  typedef float floats VECTOR_OF(sizeof(lanes));
  typedef int32_t integers VECTOR_OF(sizeof(lanes));
  const float offset = offset_for(weights, count);
  integers first_channel;
  for (int i = 0; i < 4 * LANES; i++) first_channel[i] = (int32_t)(SHUFFLE_SKIP * 0x01010100U) + i % 4 * count;
  /* A lane reads into the four rows after its own. */
  for (; offset != 0 && done + 4 * LANES + 4 <= rows; done += 4 * LANES) {
    compute_prefetch(from, done * count + AHEAD_BYTES);
    lanes pixels = lanes_load(from + done * count, 4 * count);
    floats kept = (floats){0} + offset, lost = {0};
    UNROLL(4) for (int i = 0; i < count; i++) {
      floats term = CONVERT_VECTOR((integers)LANES_LOOK_UP(pixels, first_channel + i), floats);
      term *= weights ? (floats){0} + weights[i] : term;
      floats next = kept + term, error = term - (next - kept);
      lost = i ? lost + error : error;
      kept = next;
    }
    STORE(floats, to + done * 4, 0, kept - offset + lost);
  }
#endif
  add_one_by_one(to + done * 4, from + done * count, rows - done, weights, count, 1);
}

#define KERNEL(count, width, add)                                                                      \
  static void sum_##count##_of_##width(char *to, const char *from, int64_t rows, const float *given) { \
    if (!given) {                                                                                      \
      add(to, from, rows, NULL, count);                                                                \
      return;                                                                                          \
    }                                                                                                  \
    const float weights[SHORT_SUM_COUNT] = {given[0], given[1], given[2], given[3]};                   \
    add(to, from, rows, weights, count);                                                               \
  }
#define KERNELS(width, add) KERNEL(2, width, add) KERNEL(3, width, add) KERNEL(4, width, add)
KERNELS(1, add_pixels)
KERNELS(4, add_blocks)

static void dot(char *to, const char *const side[2], const int64_t pitch[2], int64_t rows, int64_t count) {
  enum { FLOATS = VECTOR_BYTES / sizeof(double) };
  const int vectors = REDUCE_LANES / FLOATS;
  typedef float floats VECTOR_OF(VECTOR_BYTES / 2);
  for (int64_t row = 0; row < rows; row++) {
    const char *a = side[0] + row * pitch[0], *b = side[1] + row * pitch[1];
    doubles partial[REDUCE_LANES / FLOATS] = {{0}};
    int64_t done = 0;
    for (; done + REDUCE_LANES <= count; done += REDUCE_LANES) {
      compute_prefetch(a, done * 4 + AHEAD_BYTES);
      compute_prefetch(b, done * 4 + AHEAD_BYTES);
      EACH_VECTOR {
        floats product = LOAD(floats, a + done * 4, v) * LOAD(floats, b + done * 4, v);
        partial[v] += widen_floats((const char *)&product);
      }
    }
    double lane[REDUCE_LANES], sum = 0;
    EACH_VECTOR STORE(doubles, lane, v, partial[v]);
    for (int64_t i = done; i < count; i++) lane[i - done] += LOAD(float, a, i) * LOAD(float, b, i);
    for (int i = 0; i < REDUCE_LANES; i++) sum += lane[i];
    STORE(float, to, row, (float)sum);
  }
}

const short_sum_kernels ISA(short_sum_kernels) = {
    dot, {[2] = sum_2_of_1, sum_3_of_1, sum_4_of_1}, {[2] = sum_2_of_4, sum_3_of_4, sum_4_of_4}};
