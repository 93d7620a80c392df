/* The kernels of RESAMPLE, for every dtype that it takes. */
#include "cpu/lines.h"

#include "base/scalar.h"
#include "cpu/isa/typed.h"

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
    {[KERF_F32] = filter_f32, filter_f64},
    {[KERF_U8][KERF_F32] = blend_u8, [KERF_F32][KERF_F32] = blend_f32, [KERF_F64][KERF_F64] = blend_f64},
};
