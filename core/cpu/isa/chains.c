/* The kernels that run chains. */
#include "cpu/chains.h"

#include <math.h>

#include "cpu/isa/typed.h"

/* Enough to hide a link's dispatch and latency, while half of the registers stay free. */
enum { CHAIN_VECTORS = 8 };

/* Of two NaNs, x86 gives the first. Compilers swap the operands of + and * at will, and that would show. */
#if defined(__AVX2__)
#define IN_ORDER(symbol, mnemonic, x, y) __asm__("v" mnemonic SUFFIX " %2, %1, %0" : "=x"(x) : "x"(x), "x"(y))
#elif defined(__x86_64__)
#define IN_ORDER(symbol, mnemonic, x, y) __asm__(mnemonic SUFFIX " %1, %0" : "+x"(x) : "x"(y))
#else
#define IN_ORDER(symbol, mnemonic, x, y) x = x symbol y
#endif

#define DTYPE f32
#define TYPE float
#define BITS int32_t
#define SUFFIX "ps"
#define INTRINSIC(name) name##_ps
#define ROOT sqrtf
#define WIDEN_U8(at) _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(at)))
#define WIDEN_I16(at) _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(LOAD(__m128i, at, 0)))
#define WIDEN_F16(at) _mm256_cvtph_ps(LOAD(__m128i, at, 0))
#define WIDEN_F32(at) LOAD(__m256, at, 0)
#include "cpu/isa/chain.h"

#define DTYPE f64
#define TYPE double
#define BITS int64_t
#define SUFFIX "pd"
#define INTRINSIC(name) name##_pd
#define ROOT sqrt
#define WIDEN_U8(at) _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_cvtsi32_si128(LOAD(int32_t, at, 0))))
#define WIDEN_I16(at) _mm256_cvtepi32_pd(_mm_cvtepi16_epi32(_mm_loadu_si64(at)))
#define WIDEN_F16(at) _mm256_cvtps_pd(_mm_cvtph_ps(_mm_loadu_si64(at)))
#define WIDEN_F32(at) _mm256_cvtps_pd(LOAD(__m128, at, 0))
#include "cpu/isa/chain.h"

const chain_kernels ISA(chain_kernels) = {
    .run = {[KERF_F32] = chain_f32, chain_f64},
#ifdef __AVX2__
    .read = {[KERF_U8] = {[KERF_F32] = LINK_READ_U8, LINK_READ_U8},
             [KERF_I16] = {[KERF_F32] = LINK_READ_I16, LINK_READ_I16},
             [KERF_F16] = {[KERF_F32] = LINK_READ_F16, LINK_READ_F16},
             [KERF_F32] = {[KERF_F64] = LINK_READ_F32}},
#endif
};
