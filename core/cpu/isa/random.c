#include "cpu/random_kernels.h"

#include "base/scalar.h"
#include "cpu/isa/typed.h"

enum { PAIRS = RANDOM_BLOCK / 2, ROUNDS = 10 };

/* Each element's low half holds one of Philox's 32-bit values. Until the end, the high half is rubbish. */
typedef uint64_t wide VECTOR_OF(VECTOR_BYTES);
enum { WIDE = VECTOR_BYTES / 8, TOGETHER = 2 };

SPECIALISED wide low_product(wide a, uint32_t b) {
#if defined(__AVX2__)
  return (wide)_mm256_mul_epu32((__m256i)a, _mm256_set1_epi64x(b));
#elif defined(__x86_64__)
  return (wide)_mm_mul_epu32((__m128i)a, _mm_set1_epi64x(b));
#else
  return (a & UINT32_MAX) * b;
#endif
}

static void philox(uint64_t *even, uint64_t *odd, random_stream stream, uint64_t first) {
  static const uint64_t counting[] = {0, 1, 2, 3};
  for (int pair = 0; pair < PAIRS; pair += TOGETHER * WIDE) {
    wide x[TOGETHER][4];
    for (int i = 0; i < TOGETHER; i++) {
      x[i][0] = LOAD(wide, (const char *)counting, 0) + (first / 2 + (uint64_t)(pair + i * WIDE));
      x[i][1] = x[i][0] >> 32;
      x[i][2] = (wide){0} + stream.number;
      x[i][3] = x[i][2] >> 32;
    }
    UNROLL(10)
    for (uint64_t round = 0; round < ROUNDS; round++) {
      for (int i = 0; i < TOGETHER; i++) {
        wide left = low_product(x[i][0], 0xd2511f53), right = low_product(x[i][2], 0xcd9e8d57);
        x[i][0] = right >> 32 ^ (x[i][1] ^ (stream.seed + round * 0x9e3779b9));
        x[i][2] = left >> 32 ^ (x[i][3] ^ ((stream.seed >> 32) + round * 0xbb67ae85));
        x[i][1] = right;
        x[i][3] = left;
      }
    }
    for (int i = 0; i < TOGETHER; i++) {
      lanes_write((char *)(even + pair + i * WIDE), (lanes)(x[i][1] << 32 | (x[i][0] & UINT32_MAX)));
      lanes_write((char *)(odd + pair + i * WIDE), (lanes)(x[i][3] << 32 | (x[i][2] & UINT32_MAX)));
    }
  }
}

static void words(uint64_t *to, random_stream stream, uint64_t first) {
  uint64_t even[PAIRS], odd[PAIRS];
  philox(even, odd, stream, first);
  for (int64_t i = 0; i < PAIRS; i++) to[2 * i] = even[i], to[2 * i + 1] = odd[i];
}

/* The top 53 bits, in [0, 1). It goes by way of [1, 2), since vectors cannot convert 64-bit integers. */
SPECIALISED double fraction(uint64_t word) {
  double last = scalar_f64_from_bits((0 - (word >> 11 & 1)) & scalar_f64_bits(0x1p-53));
  return (scalar_f64_from_bits(word >> 12 | scalar_f64_bits(1)) - 1) + last;
}

static void uniform(double *to, random_stream stream, uint64_t first, int bits) {
  uint64_t word[RANDOM_BLOCK], kept = UINT64_MAX << (64 - bits);
  words(word, stream, first);
  for (int i = 0; i < RANDOM_BLOCK; i++) to[i] = fraction(word[i] & kept);
}

/* The odd word's top bits give an angle within 45 degrees of an axis, and its two lowest choose the axis. */
static void normal(double *to, random_stream stream, uint64_t first) {
  uint64_t even[PAIRS], odd[PAIRS];
  double radius[PAIRS];
  philox(even, odd, stream, first);
  for (int i = 0; i < PAIRS; i++) radius[i] = scalar_sqrt_f64(-2 * scalar_log_f64(1 - fraction(even[i])));
  for (int64_t i = 0; i < PAIRS; i++) {
    double angle = (fraction(odd[i]) - 0.5) * 1.5707963267948966;
    uint64_t along = scalar_f64_bits(radius[i] * scalar_cos_near_f64(angle, 0)) ^ odd[i] << 63;
    uint64_t across = scalar_f64_bits(radius[i] * scalar_sin_near_f64(angle, 0));
    uint64_t swap = (along ^ across) & (0 - (odd[i] >> 1 & 1));
    to[2 * i] = scalar_f64_from_bits(along ^ swap);
    to[2 * i + 1] = scalar_f64_from_bits(across ^ swap);
  }
}

const random_kernels ISA(random_kernels) = {words, uniform, normal};
