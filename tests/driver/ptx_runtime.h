/* What the C from ptx_to_c.lua calls. Every register is a uint64_t, and an instruction reads its low bits. */
#include <fenv.h>
#include <math.h>
#include <string.h>

#include "base/scalar.h"
#include "executor.h"

typedef uint8_t u8, b8, pred;
typedef uint16_t u16, b16;
typedef uint32_t u32, b32;
typedef uint64_t u64, b64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;
typedef unsigned __int128 u128;
typedef __int128 s128;
typedef float f32;
typedef double f64;

/* clang-format off */
static inline f32 to_f32(u64 bits) { return (union { u32 bits; f32 value; }){(u32)bits}.value; }
static inline f64 to_f64(u64 bits) { return (union { u64 bits; f64 value; }){bits}.value; }
/* A GPU's f32 arithmetic has only one NaN. */
static inline u64 from_f32(f32 value) { return value != value ? 0x7fffffff : (union { f32 value; u32 bits; }){value}.bits; }
static inline u64 from_f64(f64 value) { return (union { f64 value; u64 bits; }){value}.bits; }
/* clang-format on */

static inline f32 to_f16(u64 bits) { return scalar_f16_to_f32((u16)bits); }
static inline u64 from_f16(f32 value) { return value != value ? 0x7fff : scalar_f32_to_f16(value); }

static inline f32 flushed(f32 a) { return fpclassify(a) == FP_SUBNORMAL ? copysignf(0, a) : a; }
/* Unlike fmin and fmax, these pass over a signalling NaN too. */
static inline f64 float_min(f64 a, f64 b) { return a < b || b != b || (a == b && signbit(a)) ? a : b; }
static inline f64 float_max(f64 a, f64 b) { return a > b || b != b || (a == b && signbit(b)) ? a : b; }
static inline f32 saturated(f32 a) { return a > 0 ? fminf(a, 1) : 0; }

static inline f32 directed_fma(int rounding, volatile f32 a, volatile f32 b, volatile f32 c) {
  fesetround(rounding);
  volatile f32 result = fmaf(a, b, c);
  fesetround(FE_TONEAREST);
  return result;
}

/* A whole float as an integer. PTX saturates, and gives `for_nan` for NaN. */
static inline u64 to_integer(f64 whole, int bits, int is_signed, u64 for_nan) {
  if (whole != whole) return for_nan;
  f64 end = ldexp(1, bits - is_signed);
  if (whole >= end) return UINT64_MAX >> (64 - bits + is_signed);
  return is_signed ? (u64)(s64)fmax(whole, -end) : (u64)fmax(whole, 0);
}

static inline u64 low_mask(u32 length) { return length >= 64 ? UINT64_MAX : ((u64)1 << length) - 1; }

static inline u64 insert_bits(u64 field, u64 into, u8 position, u8 length) {
  u64 mask = position < 64 ? low_mask(length) << position : 0;
  return (into & ~mask) | (field << (position & 63) & mask);
}

static inline u64 funnel_right(u32 low, u32 high, u32 count) { return ((u64)high << 32 | low) >> count; }
