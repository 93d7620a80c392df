/* The kernels that run chains. */
#include "cpu/chains.h"

#include <math.h>

#include "cpu/isa/typed.h"

/* Enough to hide a link's dispatch and latency, while half of the registers stay free. */
enum { CHAIN_VECTORS = 8 };
/* How many a uniform input holds. With fewer than that, it is read twice over. */
enum { UNIFORM_VECTORS = ROW_BLOCK_BYTES / VECTOR_BYTES };

typedef long long words VECTOR_OF(VECTOR_BYTES);

SPECIALISED void stream_vector(char *to, words x) {
#if VECTOR_BYTES == 64
  _mm512_stream_si512((void *)to, x);
#else
  lanes_stream(to, (lanes)x);
#endif
}

/* Of two NaNs, x86 gives the first. Compilers swap the operands of + and * at will, and that would show. */
#if defined(__AVX2__) && !defined(__clang__) /* Clang would always choose memory */
#define IN_ORDER(symbol, mnemonic, x, y) __asm__("v" mnemonic SUFFIX " %2, %1, %0" : "=v"(x) : "v"(x), "vm"(y))
#elif defined(__AVX2__)
#define IN_ORDER(symbol, mnemonic, x, y) __asm__("v" mnemonic SUFFIX " %2, %1, %0" : "=v"(x) : "v"(x), "v"(y))
#elif defined(__x86_64__)
#define IN_ORDER(symbol, mnemonic, x, y) __asm__(mnemonic SUFFIX " %1, %0" : "+x"(x) : "x"(y))
#else
#define IN_ORDER(symbol, mnemonic, x, y) x = x symbol y
#endif

/* An intrinsic for half vectors, and parts of a vector read from memory. */
#if VECTOR_BYTES == 64
#define HALF(name) _mm256_##name
#define HALF_AT(at) LOAD(__m256i, at, 0)
#define QUARTER_AT(at) LOAD(__m128i, at, 0)
#define EIGHTH_AT(at) _mm_loadu_si64(at)
#define FLOATS_AT(at) LOAD(__m256, at, 0)
#elif VECTOR_BYTES == 32
#define HALF(name) _mm_##name
#define HALF_AT(at) LOAD(__m128i, at, 0)
#define QUARTER_AT(at) _mm_loadu_si64(at)
#define EIGHTH_AT(at) _mm_cvtsi32_si128(LOAD(int32_t, at, 0))
#define FLOATS_AT(at) LOAD(__m128, at, 0)
#endif

#if VECTOR_BYTES == 64
#define ROUNDED(x) INTRINSIC(roundscale)(x, _MM_FROUND_CUR_DIRECTION)

/* A NaN that is the first operand of a maximum loses. */
SPECIALISED void write_bytes(char *to, const __m512 *x, int vectors) {
  EACH_VECTOR {
    __m512 clamped = _mm512_min_ps(_mm512_max_ps(x[v], _mm512_setzero_ps()), _mm512_set1_ps(UINT8_MAX));
    STORE(__m128i, to, v, _mm512_cvtepi32_epi8(_mm512_cvttps_epi32(clamped)));
  }
}
#elif VECTOR_BYTES == 32
#define ROUNDED(x) INTRINSIC(round)(x, _MM_FROUND_CUR_DIRECTION)

/* A NaN that is the second operand of a minimum wins. It converts to the least integer, which packs to 0. */
SPECIALISED __m256i below_256(__m256 x) { return _mm256_cvttps_epi32(_mm256_min_ps(_mm256_set1_ps(UINT8_MAX), x)); }

SPECIALISED void write_bytes(char *to, const __m256 *x, int vectors) {
  UNROLL(2) for (int v = 0; v < vectors; v += 4) {
    __m256i low = _mm256_packs_epi32(below_256(x[v]), below_256(x[vectors > 1 ? v + 1 : v]));
    __m256i high = vectors > 2 ? _mm256_packs_epi32(below_256(x[v + 2]), below_256(x[v + 3])) : low;
    __m256i bytes = _mm256_packus_epi16(low, high);
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    if (vectors > 2)
      STORE(__m256i, to, v / 4, bytes);
    else if (vectors == 2)
      STORE(__m128i, to, 0, _mm256_castsi256_si128(bytes));
    else
      _mm_storeu_si64(to, _mm256_castsi256_si128(bytes));
  }
}
#endif

#define DTYPE f32
#define TYPE float
#define BITS int32_t
#define SUFFIX "ps"
#define INTRINSIC(name) WHOLE(name##_ps)
#define ROOT sqrtf
#define WIDEN_U8(at) WHOLE(cvtepi32_ps)(WHOLE(cvtepu8_epi32)(QUARTER_AT(at)))
#define WIDEN_I16(at) WHOLE(cvtepi32_ps)(WHOLE(cvtepi16_epi32)(HALF_AT(at)))
#define WIDEN_F16(at) WHOLE(cvtph_ps)(HALF_AT(at))
#define WIDEN_F32(at) LOAD(vector_f32, at, 0)
#include "cpu/isa/chain.h"

#define DTYPE f64
#define TYPE double
#define BITS int64_t
#define SUFFIX "pd"
#define INTRINSIC(name) WHOLE(name##_pd)
#define ROOT sqrt
#define WIDEN_U8(at) WHOLE(cvtepi32_pd)(HALF(cvtepu8_epi32)(EIGHTH_AT(at)))
#define WIDEN_I16(at) WHOLE(cvtepi32_pd)(HALF(cvtepi16_epi32)(QUARTER_AT(at)))
#define WIDEN_F16(at) WHOLE(cvtps_pd)(HALF(cvtph_ps)(QUARTER_AT(at)))
#define WIDEN_F32(at) WHOLE(cvtps_pd)(FLOATS_AT(at))
#include "cpu/isa/chain.h"

const chain_kernels ISA(chain_kernels) = {
    .run = {[KERF_F32] = chain_f32, chain_f64},
#ifdef __AVX2__
    .cast = {[KERF_U8] = {[KERF_F32] = LINK_READ_U8, LINK_READ_U8},
             [KERF_I16] = {[KERF_F32] = LINK_READ_I16, LINK_READ_I16},
             [KERF_F16] = {[KERF_F32] = LINK_READ_F16, LINK_READ_F16},
             [KERF_F32] = {[KERF_U8] = LINK_WRITE_U8, [KERF_F64] = LINK_READ_F32}},
    .can_round = true,
#endif
};
