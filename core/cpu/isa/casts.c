/* Row kernels for CAST and WRAP between every two dtypes. */
#include "cpu/isa/row_loop.h"

#define JOIN(first, second) ISA_EXPAND(first, second)

/* Most casts with a half on one side go by way of a float that holds the source exactly. That keeps the code small. */
static NEVER_INLINE void cast_by_way_of(kerf_dtype middle, kerf_dtype source, kerf_dtype dtype, bool wraps,
                                        int64_t count, char *to, const row_input *a) {
  enum { SPAN = 8 * ROW_BLOCK };
  const row_casts *casts = &ISA(cast_rows);
  char between[SPAN * sizeof(double)];
  const row_input halfway = {between, -1};
  for (int64_t next = 0, span; next < count; next += span) {
    int64_t first = cpu_min(next, cpu_max(count - ROW_BLOCK, 0));
    span = cpu_min(count - first, SPAN);
    row_input from = {a->at + (first & a->mask) * dtype_width(source), a->mask};
    casts->cast[source][middle](span, between, &from, &from, &from);
    (wraps ? casts->wrap : casts->cast)[middle][dtype](span, to + first * dtype_width(dtype), &halfway, &halfway,
                                                       &halfway);
  }
}

enum {
#define KERF_DTYPE(constant, name, long_name, Type, family) constant_of_##name = KERF_##constant,
#include "base/dtypes.def"
};

#define TWO_STEPS(name, middle, dtype, wraps)                                                             \
  static void name(int64_t count, char *to, const row_input *a, const row_input *b, const row_input *c) { \
    (void)b, (void)c;                                                                                     \
    cast_by_way_of(middle, (kerf_dtype)TYPED(constant_of), dtype, wraps, count, to, a);                   \
  }

#define DTYPE i8
#define EXACT_IN KERF_F32
#define TYPE int8_t
#define MIN INT8_MIN
#define MAX INT8_MAX
#include "cpu/isa/casts_from.h"

#define DTYPE i16
#define EXACT_IN KERF_F32
#define TYPE int16_t
#define MIN INT16_MIN
#define MAX INT16_MAX
#include "cpu/isa/casts_from.h"

#define DTYPE i32
#define EXACT_IN KERF_F64
#define TYPE int32_t
#define MIN INT32_MIN
#define MAX INT32_MAX
#include "cpu/isa/casts_from.h"

#define DTYPE i64
#define TYPE int64_t
#define MIN INT64_MIN
#define MAX INT64_MAX
#include "cpu/isa/casts_from.h"

#define DTYPE u8
#define EXACT_IN KERF_F32
#define TYPE uint8_t
#define MIN 0
#define MAX UINT8_MAX
#include "cpu/isa/casts_from.h"

#define DTYPE u16
#define EXACT_IN KERF_F32
#define TYPE uint16_t
#define MIN 0
#define MAX UINT16_MAX
#include "cpu/isa/casts_from.h"

#define DTYPE u32
#define EXACT_IN KERF_F64
#define TYPE uint32_t
#define MIN 0
#define MAX UINT32_MAX
#include "cpu/isa/casts_from.h"

#define DTYPE u64
#define TYPE uint64_t
#define MIN 0
#define MAX UINT64_MAX
#include "cpu/isa/casts_from.h"

#define DTYPE f16
#define TYPE uint16_t
#define IS_HALF
#include "cpu/isa/casts_from.h"

#define DTYPE bf16
#define TYPE uint16_t
#define IS_HALF
#include "cpu/isa/casts_from.h"

#define DTYPE f32
#define TYPE float
#include "cpu/isa/casts_from.h"

#define DTYPE f64
#define TYPE double
#include "cpu/isa/casts_from.h"

#ifdef __AVX2__
/* Compilers do not find these instructions by themselves. A NaN that is the first operand of a maximum loses. */
SPECIALISED __m256i clamped_integers(const char *from, int i, float low, float high) {
  __m256 x = LOAD(__m256, from, i);
  if (low < 0) x = _mm256_and_ps(x, _mm256_cmp_ps(x, x, _CMP_ORD_Q));
  return _mm256_cvttps_epi32(_mm256_min_ps(_mm256_max_ps(x, _mm256_set1_ps(low)), _mm256_set1_ps(high)));
}

SPECIALISED __m256i packed_words(const char *from, int i, float low, float high) {
  return _mm256_packs_epi32(clamped_integers(from, 2 * i, low, high), clamped_integers(from, 2 * i + 1, low, high));
}

SPECIALISED void narrow_block(kerf_dtype dtype, char *to, const char *from) {
  if (dtype == KERF_U8) {
    __m256i bytes = _mm256_packus_epi16(packed_words(from, 0, 0, UINT8_MAX), packed_words(from, 1, 0, UINT8_MAX));
    STORE(__m256i, to, 0, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
  }
  for (int i = 0; i < 2 && dtype == KERF_I16; i++)
    STORE(__m256i, to, i, _mm256_permute4x64_epi64(packed_words(from, i, INT16_MIN, INT16_MAX), 0xd8));
  for (int i = 0; i < 4 && dtype == KERF_F16; i++)
    STORE(__m128i, to, i, _mm256_cvtps_ph(LOAD(__m256, from, i), _MM_FROUND_TO_NEAREST_INT));
}

#define NARROW(name, dtype)                                                                               \
  static void name(int64_t count, char *to, const row_input *a, const row_input *b, const row_input *c) { \
    (void)b, (void)c;                                                                                     \
    row_input from = *a;                                                                                  \
    for (int64_t next = 0, last = cpu_max(count - ROW_BLOCK, 0); next < count; next += ROW_BLOCK) {       \
      int64_t first = cpu_min(next, last);                                                                \
      narrow_block(dtype, to + first * dtype_width(dtype), from.at + (first & from.mask) * 4);            \
    }                                                                                                     \
  }
NARROW(narrow_to_u8, KERF_U8)
NARROW(narrow_to_i16, KERF_I16)
NARROW(narrow_to_f16, KERF_F16)

#define CAST_KERNEL(from, to, kernel) \
  ((from) != KERF_F32 ? (kernel)      \
   : (to) == KERF_U8  ? narrow_to_u8  \
   : (to) == KERF_I16 ? narrow_to_i16 \
   : (to) == KERF_F16 ? narrow_to_f16 \
                      : (kernel))
#else
#define CAST_KERNEL(from, to, kernel) kernel
#endif

/* A bool is a u8 once loaded, and signed and unsigned results wrap to the same bits. */
#define CAST_ENTRY(constant, dtype, To, from, source) \
  [KERF_##constant] = CAST_KERNEL(KERF_##from, KERF_##constant, cast_to_##dtype##_##source),
#define CASTS_FROM(from, source) \
  [KERF_##from] = {cast_to_bool_##source, FOR_NUMBERS(CAST_ENTRY, from, source) FOR_HALVES(CAST_ENTRY, from, source)}
#define WIDTHS_FROM(source) wrap_to_u8_##source, wrap_to_u16_##source, wrap_to_u32_##source, wrap_to_u64_##source
#define WRAPS_FROM(from, source) [KERF_##from] = {cast_to_bool_##source, WIDTHS_FROM(source), WIDTHS_FROM(source)}
#define FOR_SOURCES(X)                                                                                             \
  X(BOOL, u8), X(I8, i8), X(I16, i16), X(I32, i32), X(I64, i64), X(U8, u8), X(U16, u16), X(U32, u32), X(U64, u64), \
      X(F16, f16), X(BF16, bf16), X(F32, f32), X(F64, f64)

const row_casts ISA(cast_rows) = {{FOR_SOURCES(CASTS_FROM)}, {FOR_SOURCES(WRAPS_FROM)}};
