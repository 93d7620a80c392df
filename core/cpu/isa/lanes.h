/* A vector as one or two independent lanes of 16 bytes, which is how AVX2 shuffles. Kernels give each lane its own
   piece of work, so one source serves every instruction set. */
#ifndef KERF_CPU_ISA_LANES_H
#define KERF_CPU_ISA_LANES_H

#include <string.h>

#include "cpu/move.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* For loops whose callers pass constants, to get a copy specialised to each. */
#define SPECIALISED static inline ALWAYS_INLINE

#ifdef __AVX2__
enum { LANES = 2 };
#else
enum { LANES = 1 };
#endif

typedef uint8_t lanes VECTOR_OF(LANES *LANE_BYTES);

SPECIALISED lanes lanes_read(const char *from) {
  lanes value;
  memcpy(&value, from, sizeof value);
  return value;
}

SPECIALISED void lanes_write(char *to, lanes value) { memcpy(to, &value, sizeof value); }

typedef uint64_t lanes_of_64 VECTOR_OF(sizeof(lanes));
typedef uint32_t lanes_of_32 VECTOR_OF(sizeof(lanes));

/* A part is 4 or 8 bytes. This reads the first. */
SPECIALISED lanes lanes_read_part(const char *from, int bytes) {
  uint64_t wide;
  uint32_t narrow;
  memcpy(bytes == 8 ? (void *)&wide : (void *)&narrow, from, (size_t)bytes);
  return bytes == 8 ? (lanes)(lanes_of_64){wide} : (lanes)(lanes_of_32){narrow};
}

SPECIALISED void lanes_write_part(char *to, lanes value, int part, int bytes) {
  if (bytes == 8) {
    memcpy(to, &(uint64_t){((lanes_of_64)value)[part]}, 8);
  } else {
    memcpy(to, &(uint32_t){((lanes_of_32)value)[part]}, 4);
  }
}

/* Each lane has an address of its own. `second` is unused where there is one lane. */
SPECIALISED lanes lanes_load_pair(const char *first, const char *second) {
#ifdef __AVX2__
  return (lanes)_mm256_loadu2_m128i((const void *)second, (const void *)first);
#else
  return (void)second, lanes_read(first);
#endif
}

SPECIALISED void lanes_store_pair(char *first, char *second, lanes value) {
#ifdef __AVX2__
  _mm256_storeu2_m128i((void *)second, (void *)first, (__m256i)value);
#else
  (void)second, lanes_write(first, value);
#endif
}

SPECIALISED lanes lanes_load(const char *from, int64_t apart) { return lanes_load_pair(from, from + apart); }
SPECIALISED void lanes_store(char *to, int64_t apart, lanes value) { lanes_store_pair(to, to + apart, value); }

/* Writes an aligned vector past the caches, which saves reading the cache line that it replaces. */
SPECIALISED void lanes_stream(char *to, lanes value) {
#if defined(__AVX2__)
  _mm256_stream_si256((void *)to, (__m256i)value);
#elif defined(__x86_64__)
  _mm_stream_si128((void *)to, (__m128i)value);
#else
  lanes_write(to, value);
#endif
}

/* The same for one of its lanes. */
SPECIALISED void lanes_stream_one(char *to, lanes value, int lane) {
#if defined(__AVX2__)
  _mm_stream_si128((void *)to,
                   lane ? _mm256_extracti128_si256((__m256i)value, 1) : _mm256_castsi256_si128((__m256i)value));
#else
  (void)lane, lanes_stream(to, value);
#endif
}

/* Byte i of the result is byte index[i] of its lane, or 0 for SHUFFLE_SKIP. */
#if defined(__AVX2__)
#define LANES_LOOK_UP(value, index) ((lanes)_mm256_shuffle_epi8((__m256i)(value), (__m256i)(index)))
#elif defined(__aarch64__)
#define LANES_LOOK_UP(value, index) ((lanes)vqtbl1q_u8((uint8x16_t)(value), (uint8x16_t)(index)))
#endif

#if defined(__AVX2__)
#define ZIP_LOW(bits, a, b) (lanes) _mm256_unpacklo_epi##bits((__m256i)(a), (__m256i)(b))
#define ZIP_HIGH(bits, a, b) (lanes) _mm256_unpackhi_epi##bits((__m256i)(a), (__m256i)(b))
#elif defined(__x86_64__)
#define ZIP_LOW(bits, a, b) (lanes) _mm_unpacklo_epi##bits((__m128i)(a), (__m128i)(b))
#define ZIP_HIGH(bits, a, b) (lanes) _mm_unpackhi_epi##bits((__m128i)(a), (__m128i)(b))
#elif defined(__aarch64__)
#define NEON(bits, a) (TYPE_OF(vdupq_n_u##bits(0)))(a)
#define ZIP_LOW(bits, a, b) (lanes) vzip1q_u##bits(NEON(bits, a), NEON(bits, b))
#define ZIP_HIGH(bits, a, b) (lanes) vzip2q_u##bits(NEON(bits, a), NEON(bits, b))
#endif

/* Alternates the elements of a and b, from the low or the high half of each lane. */
SPECIALISED lanes lanes_zip(int width, bool high, lanes a, lanes b) {
#ifdef ZIP_LOW
  switch (width) {
    case 1: return high ? ZIP_HIGH(8, a, b) : ZIP_LOW(8, a, b);
    case 2: return high ? ZIP_HIGH(16, a, b) : ZIP_LOW(16, a, b);
    case 4: return high ? ZIP_HIGH(32, a, b) : ZIP_LOW(32, a, b);
    default: return high ? ZIP_HIGH(64, a, b) : ZIP_LOW(64, a, b);
  }
#else
  lanes zipped = a;
  for (int i = 0; i < LANE_BYTES; i++) {
    zipped[i] = (i / width % 2 ? b : a)[high * LANE_BYTES / 2 + i / width / 2 * width + i % width];
  }
  return zipped;
#endif
}

#endif
