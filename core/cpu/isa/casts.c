/* Row kernels for CAST and WRAP between every two dtypes. */
#include "cpu/isa/row_loop.h"

#define JOIN(first, second) ISA_EXPAND(first, second)

SPECIALISED float widen_f16(uint16_t a) { return scalar_f16_to_f32(a); }
SPECIALISED float widen_bf16(uint16_t a) { return scalar_bf16_to_f32(a); }
SPECIALISED float widen_f32(float a) { return a; }
SPECIALISED double widen_f64(double a) { return a; }

#define DTYPE i8
#define TYPE int8_t
#define MIN INT8_MIN
#define MAX INT8_MAX
#include "cpu/isa/casts_from.h"

#define DTYPE i16
#define TYPE int16_t
#define MIN INT16_MIN
#define MAX INT16_MAX
#include "cpu/isa/casts_from.h"

#define DTYPE i32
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
#define TYPE uint8_t
#define MIN 0
#define MAX UINT8_MAX
#include "cpu/isa/casts_from.h"

#define DTYPE u16
#define TYPE uint16_t
#define MIN 0
#define MAX UINT16_MAX
#include "cpu/isa/casts_from.h"

#define DTYPE u32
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
#define WIDENS f32
#include "cpu/isa/casts_from.h"

#define DTYPE bf16
#define TYPE uint16_t
#define WIDENS f32
#include "cpu/isa/casts_from.h"

#define DTYPE f32
#define TYPE float
#define WIDENS f32
#include "cpu/isa/casts_from.h"

#define DTYPE f64
#define TYPE double
#define WIDENS f64
#include "cpu/isa/casts_from.h"

#ifdef __F16C__
/* Compilers do not find these two instructions by themselves. */
static void widen_f16_row(int64_t count, char *to, const row_input *a, const row_input *b, const row_input *c) {
  (void)b, (void)c;
  row_input from = *a;
  for (int64_t next = 0, last = cpu_max(count - 8, 0); next < count; next += 8) {
    int64_t i = cpu_min(next, last);
    __m128i halves = _mm_loadu_si128((const void *)(from.at + (i & from.mask) * 2));
    _mm256_storeu_si256((void *)(to + i * 4), _mm256_castps_si256(_mm256_cvtph_ps(halves)));
  }
}

static void narrow_f32_row(int64_t count, char *to, const row_input *a, const row_input *b, const row_input *c) {
  (void)b, (void)c;
  row_input from = *a;
  for (int64_t next = 0, last = cpu_max(count - 8, 0); next < count; next += 8) {
    int64_t i = cpu_min(next, last);
    __m256 floats = _mm256_castsi256_ps(_mm256_loadu_si256((const void *)(from.at + (i & from.mask) * 4)));
    _mm_storeu_si128((void *)(to + i * 2), _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT));
  }
}
#define CAST_KERNEL(from, to, kernel)                        \
  ((from) == KERF_F16 && (to) == KERF_F32   ? widen_f16_row  \
   : (from) == KERF_F32 && (to) == KERF_F16 ? narrow_f32_row \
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
