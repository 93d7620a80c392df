#include "cpu/short_sums.h"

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

#if VECTOR_BYTES == 32
/* Compilers take many shuffles to part the channels of bytes. This reads into the next four rows. */
SPECIALISED void add_pixels(char *to, const char *from, const float *weights, int count) {
  for (int row = 0; row < BLOCK_ROWS; row += 8, from += 8 * count) {
    lanes pixels = lanes_load(from, 4 * count);
    __m256d low = _mm256_setzero_pd(), high = low;
    UNROLL(4) for (int i = 0; i < count; i++) {
      const uint32_t at = (uint32_t)SHUFFLE_SKIP * 0x01010100U + (uint32_t)i, n = (uint32_t)count;
      lanes_of_32 channel = {at, at + n, at + 2 * n, at + 3 * n, at, at + n, at + 2 * n, at + 3 * n};
      __m256 value = _mm256_cvtepi32_ps((__m256i)LANES_LOOK_UP(pixels, channel));
      value *= weights ? _mm256_set1_ps(weights[i]) : value;
      if (i == 0) value += 0.0F; /* a sum starts from +0 */
      __m256d first = _mm256_cvtps_pd(_mm256_castps256_ps128(value));
      __m256d second = _mm256_cvtps_pd(_mm256_extractf128_ps(value, 1));
      low = i ? _mm256_add_pd(low, first) : first;
      high = i ? _mm256_add_pd(high, second) : second;
    }
    STORE(__m128, to, row / 4, _mm256_cvtpd_ps(low));
    STORE(__m128, to, row / 4 + 1, _mm256_cvtpd_ps(high));
  }
}
enum { SPARE_BYTE_ROWS = 4 };
#else
SPECIALISED void add_pixels(char *to, const char *from, const float *weights, int count) {
  add_rows(to, from, BLOCK_ROWS, weights, count, 1);
}
enum { SPARE_BYTE_ROWS = 0 };
#endif

SPECIALISED void add_blocks(char *to, const char *from, int64_t rows, const float *weights, int count, int width) {
  for (; rows >= BLOCK_ROWS + (width == 1 ? SPARE_BYTE_ROWS : 0);
       rows -= BLOCK_ROWS, to += BLOCK_ROWS * sizeof(float)) {
    for (int byte = 0; byte < BLOCK_ROWS * count * width; byte += 64) compute_prefetch(from, AHEAD_BYTES + byte);
    if (width == 1)
      add_pixels(to, from, weights, count);
    else
      add_rows(to, from, BLOCK_ROWS, weights, count, width);
    from += (int64_t)BLOCK_ROWS * count * width;
  }
  for (int64_t row = 0; row < rows; row++) {
    add_rows(to + row * 4, from + row * count * width, 1, weights, count, width);
    KEEP_LOOP();
  }
}

#define KERNEL(count, width)                                                                           \
  static void sum_##count##_of_##width(char *to, const char *from, int64_t rows, const float *given) { \
    if (!given) {                                                                                      \
      add_blocks(to, from, rows, NULL, count, width);                                                  \
      return;                                                                                          \
    }                                                                                                  \
    const float weights[SHORT_SUM_COUNT] = {given[0], given[1], given[2], given[3]};                   \
    add_blocks(to, from, rows, weights, count, width);                                                 \
  }
#define KERNELS(width) KERNEL(2, width) KERNEL(3, width) KERNEL(4, width)
KERNELS(1)
KERNELS(4)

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
