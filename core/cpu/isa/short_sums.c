#include "cpu/short_sums.h"

#include "cpu/isa/typed.h"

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

SPECIALISED void add_blocks(char *to, const char *from, int64_t rows, const float *weights, int count, int width) {
  for (; rows >= BLOCK_ROWS; rows -= BLOCK_ROWS, to += BLOCK_ROWS * sizeof(float)) {
    for (int byte = 0; byte < BLOCK_ROWS * count * width; byte += 64) compute_prefetch(from, AHEAD_BYTES + byte);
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

const short_sum_kernels ISA(short_sum_kernels) = {{[2] = sum_2_of_1, sum_3_of_1, sum_4_of_1},
                                                  {[2] = sum_2_of_4, sum_3_of_4, sum_4_of_4}};
