/* The kernels of CUMSUM and RESAMPLE, for every dtype that they take. */
#include "cpu/lines.h"

#include "base/scalar.h"
#include "cpu/isa/typed.h"

#define DTYPE u64
#define TYPE uint64_t
#define SUM uint64_t
#define WIDEN
#define NARROW
#include "cpu/isa/scan.h"

#define DTYPE f16
#define TYPE uint16_t
#define SUM double
#define WIDEN scalar_f16_to_f32
#define NARROW scalar_f64_to_f16
#include "cpu/isa/scan.h"

#define DTYPE bf16
#define TYPE uint16_t
#define SUM double
#define WIDEN scalar_bf16_to_f32
#define NARROW scalar_f64_to_bf16
#include "cpu/isa/scan.h"

#define DTYPE f32
#define TYPE float
#define SUM double
#define WIDEN
#define NARROW
#include "cpu/isa/scan.h"

#define DTYPE f64
#define TYPE double
#define SUM double
#define WIDEN
#define NARROW
#include "cpu/isa/scan.h"

enum { BLEND_AHEAD = 256 };

#define DTYPE f32
#define TYPE float
#ifdef __AVX2__
#define WIDEN_U8(at) (vector_f32) _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(at)))
#else
#define WIDEN_U8(at) ((vector_f32){(uint8_t)(at)[0], (uint8_t)(at)[1], (uint8_t)(at)[2], (uint8_t)(at)[3]})
#endif
#include "cpu/isa/filter.h"

static void blend_u8(char *to, const char *from, int64_t stride, const char *weights, int64_t taps, int64_t lines) {
  blend_as_f32(to, from, stride, (const float *)weights, taps, lines, 1);
}

#define DTYPE f64
#define TYPE double
#define WIDEN_U8(at) ((vector_f64){0}) /* u8 is filtered in f32 */
#include "cpu/isa/filter.h"

const line_kernels ISA(line_kernels) = {
    {[KERF_I64] = scan_u64, [KERF_U64] = scan_u64, scan_f16, scan_bf16, scan_f32, scan_f64},
    {[KERF_F32] = filter_f32, filter_f64},
    {[KERF_U8][KERF_F32] = blend_u8, [KERF_F32][KERF_F32] = blend_f32, [KERF_F64][KERF_F64] = blend_f64},
};
