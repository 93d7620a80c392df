/* The kernels of MATMUL. Signed and unsigned products wrap to the same bits, so integers need one kernel per width. */
#include "cpu/gemm_kernels.h"

#include "base/scalar.h"
#include "cpu/isa/typed.h"

/* The vectors of columns whose sums fit in registers, beside PANEL_ROWS rows. */
enum { STRIP_VECTORS = VECTOR_BYTES == 64 ? 4 : 2 };

#define UNFUSED(sum, vector, factor) ((sum) + (vector) * (factor))
#if VECTOR_BYTES == 64
#define FUSED(sum, vector, factor) _mm512_fmadd_ps(vector, _mm512_set1_ps(factor), sum)
#elif VECTOR_BYTES == 32
#define FUSED(sum, vector, factor) _mm256_fmadd_ps(vector, _mm256_set1_ps(factor), sum)
#else
#define FUSED fused_quad
#endif

typedef float floats_4 VECTOR_OF(16);

SPECIALISED floats_4 fused_quad(floats_4 sum, floats_4 quad, float factor) {
#if defined(__FMA__)
  return _mm_fmadd_ps(quad, _mm_set1_ps(factor), sum);
#elif defined(__aarch64__)
  return vfmaq_n_f32(sum, quad, factor);
#else
  for (int i = 0; i < 4; i++) sum[i] = scalar_muladd_f32(quad[i], factor, sum[i]);
  return sum;
#endif
}

#define FUSED_ONE(sum, element, factor) scalar_muladd_f32(element, factor, sum)

#define DTYPE u8
#define TYPE uint8_t
#define PROMOTED uint32_t
#include "cpu/isa/gemm.h"

#define DTYPE u16
#define TYPE uint16_t
#define PROMOTED uint32_t
#include "cpu/isa/gemm.h"

#define DTYPE u32
#define TYPE uint32_t
#define PROMOTED uint32_t
#include "cpu/isa/gemm.h"

#define DTYPE u64
#define TYPE uint64_t
#define PROMOTED uint64_t
#include "cpu/isa/gemm.h"

#define DTYPE f32
#define TYPE float
#define PROMOTED float
#define ADD_VECTOR FUSED
#define ADD_QUAD fused_quad
#define ADD_ONE FUSED_ONE
#include "cpu/isa/gemm.h"

#define DTYPE f64
#define TYPE double
#define PROMOTED double
#define ADD_QUAD UNFUSED
#include "cpu/isa/gemm.h"

/* Integers have no kernels of their own for AVX-512. */
#define BY_WIDTH(kernel) NARROWER(kernel##_u8), NARROWER(kernel##_u16), NARROWER(kernel##_u32), NARROWER(kernel##_u64)
#define NARROWER(kernel) (ISA(is_widest) ? NULL : (kernel))
#define BY_DTYPE(kernel) \
  { [KERF_I8] = BY_WIDTH(kernel), BY_WIDTH(kernel), [KERF_F32] = kernel##_f32, kernel##_f64 }

const gemm_kernels ISA(gemm_kernels) = {
    BY_DTYPE(multiply_panel), BY_DTYPE(multiply_small), {[KERF_F32] = multiply_narrow_f32, multiply_narrow_f64}};
