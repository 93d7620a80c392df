/* The kernels of FILTER and CONVOLVE. Signed and unsigned sums wrap to the same bits, so integers need one per width.
 */

#include "cpu/grid_kernels.h"
#include "cpu/isa/band.h"

enum { STRIP_VECTORS = VECTOR_BYTES == 64 ? 4 : 8, FLOATS = VECTOR_BYTES / sizeof(float) };

typedef enum byte_side { NO_BYTES, FROM_BYTES, TO_BYTES } byte_side;
typedef int32_t integers VECTOR_OF(sizeof(lanes));
typedef float band_floats VECTOR_OF(sizeof(lanes));
typedef float floats VECTOR_OF(VECTOR_BYTES);

SPECIALISED float within_byte(float x) {
  x = x > 0 ? x : 0;
  return x < UINT8_MAX ? x : UINT8_MAX;
}

/* Adding 2^23 rounds to a whole number, halves to even. */
SPECIALISED uint8_t rounded_byte(float x) { return (uint8_t)(int32_t)(within_byte(x) + 0x1p23f); }

static void clamp(float *row, int64_t count) {
  for (int64_t i = 0; i < count; i++) row[i] = within_byte(row[i]);
}

SPECIALISED floats widen_bytes(const char *from) {
#if VECTOR_BYTES == 64
  return (floats)_mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(LOAD(__m128i, from, 0)));
#elif defined(__AVX2__)
  return (floats)_mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
#else
  lanes zero = {0}, words = lanes_zip(2, false, lanes_zip(1, false, lanes_read_part(from, 4), zero), zero);
  return CONVERT_VECTOR((integers)words, floats);
#endif
}

SPECIALISED void narrow_to_bytes(char *to, const floats *x, int vectors) {
  int done = 0;
#if VECTOR_BYTES == 64
  if (vectors == 4) {
    __m512i low = _mm512_packs_epi32(_mm512_cvtps_epi32((__m512)x[0]), _mm512_cvtps_epi32((__m512)x[1]));
    __m512i high = _mm512_packs_epi32(_mm512_cvtps_epi32((__m512)x[2]), _mm512_cvtps_epi32((__m512)x[3]));
    __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    STORE(__m512i, to, 0, _mm512_permutexvar_epi32(order, _mm512_packus_epi16(low, high)));
    done = 4;
  }
#elif defined(__AVX2__)
  for (; done + 4 <= vectors; done += 4) {
    __m256i low = _mm256_packs_epi32(_mm256_cvtps_epi32((__m256)x[done]), _mm256_cvtps_epi32((__m256)x[done + 1]));
    __m256i high = _mm256_packs_epi32(_mm256_cvtps_epi32((__m256)x[done + 2]), _mm256_cvtps_epi32((__m256)x[done + 3]));
    STORE(__m256i, to, done / 4,
          _mm256_permutevar8x32_epi32(_mm256_packus_epi16(low, high), _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
  }
#endif
  for (int i = done * FLOATS; i < vectors * FLOATS; i++) to[i] = (char)rounded_byte(LOAD(float, (const char *)x, i));
}

/* Bytes are turned four at a time, as words, and then taken apart. The last block overlaps the one before. */
SPECIALISED void band_read_bytes(char *columns, const char *from, int64_t pitch, int64_t count) {
  for (int64_t next = 0; next < count; next += BAND_BYTES) {
    int64_t first = cpu_min(next, count - BAND_BYTES);
    char *to = columns + first * (int64_t)sizeof(lanes);
    lanes words[4];
    band_read(words, from + first, pitch, 4);
    UNROLL(16)
    for (int v = 0; v < BAND_BYTES; v++) {
      lanes_of_32 byte = (lanes_of_32)words[v / 4] >> 8 * (v % 4) & 0xff;
      STORE(band_floats, to, v, CONVERT_VECTOR((integers)byte, band_floats));
    }
  }
}

#define DTYPE u8
#define TYPE uint8_t
#define PROMOTED uint32_t
#include "cpu/isa/weigh.h"

#define DTYPE u16
#define TYPE uint16_t
#define PROMOTED uint32_t
#include "cpu/isa/weigh.h"

#define DTYPE u32
#define TYPE uint32_t
#define PROMOTED uint32_t
#include "cpu/isa/weigh.h"

#define DTYPE u64
#define TYPE uint64_t
#define PROMOTED uint64_t
#include "cpu/isa/weigh.h"

#define HAS_BANDS

#define DTYPE f32
#define TYPE float
#define PROMOTED float
#include "cpu/isa/weigh.h"

#define DTYPE f64
#define TYPE double
#define PROMOTED double
#include "cpu/isa/weigh.h"

static void weigh_from_bytes(const weighted_rows *rows) { weigh_as_f32(rows, FROM_BYTES); }
static void weigh_to_bytes(const weighted_rows *rows) { weigh_as_f32(rows, TO_BYTES); }

#define BY_WIDTH weigh_u8, weigh_u16, weigh_u32, weigh_u64

const filter_kernels ISA(filter_kernels) = {
    sizeof(lanes),
    {[KERF_I8] = BY_WIDTH, BY_WIDTH, [KERF_F32] = weigh_f32, weigh_f64},
    weigh_from_bytes,
    weigh_to_bytes,
    {[KERF_F32] = band_f32, band_f64},
    clamp,
};
