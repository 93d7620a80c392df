/* The maths of single elements, in the common subset of C11 and CUDA C++. No input is undefined behaviour.

   scalar_<op>_<dtype>     each line of elementwise.def, over its domain. Comparisons and tests give a uint8_t, 0 or 1
   scalar_<from>_to_<to>   CAST from i64, u64, f32 or f64 to any dtype. Other sources widen to one of those exactly
   scalar_try_<op>_<dtype> the op without a branch, or else NaN for inputs that need one
   scalar_wrap_f64         WRAP from a float: convert its result to the integer type. Integers wrap by conversion alone

   f16 and bf16 travel as their uint16_t bits. Most functions are free of branches, so that loops over them vectorise.
 */
#ifndef KERF_BASE_SCALAR_H
#define KERF_BASE_SCALAR_H

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define SCALAR_FUNCTION static inline __host__ __device__
#else
#define SCALAR_FUNCTION static inline __attribute__((always_inline))
#endif

#define SCALAR_JOIN(name, dtype) scalar_##name##_##dtype
#define SCALAR_EXPAND(name, dtype) SCALAR_JOIN(name, dtype)
#define SCALAR_NAME(name) SCALAR_EXPAND(name, SCALAR_DTYPE)

#include "scalar_bits.h"
#include "scalar_series.h"

#define SCALAR_DTYPE i8
#define SCALAR_TYPE int8_t
#define SCALAR_MIN INT8_MIN
#define SCALAR_MAX INT8_MAX
#include "scalar_integer.h"

#define SCALAR_DTYPE i16
#define SCALAR_TYPE int16_t
#define SCALAR_MIN INT16_MIN
#define SCALAR_MAX INT16_MAX
#include "scalar_integer.h"

#define SCALAR_DTYPE i32
#define SCALAR_TYPE int32_t
#define SCALAR_MIN INT32_MIN
#define SCALAR_MAX INT32_MAX
#include "scalar_integer.h"

#define SCALAR_DTYPE i64
#define SCALAR_TYPE int64_t
#define SCALAR_MIN INT64_MIN
#define SCALAR_MAX INT64_MAX
#include "scalar_integer.h"

#define SCALAR_DTYPE u8
#define SCALAR_TYPE uint8_t
#define SCALAR_MIN 0
#define SCALAR_MAX UINT8_MAX
#include "scalar_integer.h"

#define SCALAR_DTYPE u16
#define SCALAR_TYPE uint16_t
#define SCALAR_MIN 0
#define SCALAR_MAX UINT16_MAX
#include "scalar_integer.h"

#define SCALAR_DTYPE u32
#define SCALAR_TYPE uint32_t
#define SCALAR_MIN 0
#define SCALAR_MAX UINT32_MAX
#include "scalar_integer.h"

#define SCALAR_DTYPE u64
#define SCALAR_TYPE uint64_t
#define SCALAR_MIN 0
#define SCALAR_MAX UINT64_MAX
#include "scalar_integer.h"

/* fmod, exactly, while the quotient has at most 26 bits: its products with the two halves of b are then exact. */
SCALAR_FUNCTION double scalar_try_fmod(double a, double b) {
  double x = fabs(a), y = fabs(b), quotient = floor(x / y);
  double high = scalar_f64_from_bits(scalar_f64_bits(y) >> 27 << 27);
  double remainder = (x - quotient * high) - quotient * (y - high);
  return ((quotient < 1 << 26) & (remainder >= 0)) ? copysign(remainder, a) : NAN;
}

/* sin(a + quarters * pi / 2). In f64, two parts of pi / 2 reduce any f32 up to 2^16 without visible loss. */
SCALAR_FUNCTION float scalar_try_turned_sin_f32(float a, uint32_t quarters) {
  float rounded = a * 0.63661975f + 12582912.0f;
  double turns = rounded - 12582912.0f;
  float r = (float)((a - turns * 1.5707963267341256) - turns * 6.077100506506192e-11);
  uint32_t quadrant = scalar_f32_bits(rounded) + quarters;
  float sine = scalar_sin_near_f32(r), cosine = scalar_cos_near_f32(r);
  float result = scalar_f32_from_bits(scalar_f32_bits(quadrant & 1 ? cosine : sine) ^ (quadrant & 2) << 30);
  return fabsf(a) < 1 << 16 ? result : NAN;
}

/* Here it takes four parts. The first three have 33 bits, so their products are exact while |a| < 2^19. */
SCALAR_FUNCTION double scalar_try_turned_sin_f64(double a, uint64_t quarters) {
  double rounded = a * 0.6366197723675814 + 6755399441055744.0, turns = rounded - 6755399441055744.0;
  double first = a - turns * 1.5707963267341256, second = turns * 6.077100506303966e-11;
  double third = turns * 2.0222662487111665e-21, rough = first - second, r = rough - third;
  double tail = (((first - rough) - second) + ((rough - r) - third)) - turns * 8.4784276603689e-32;
  uint64_t quadrant = scalar_f64_bits(rounded) + quarters, swaps = 0 - (quadrant & 1);
  uint64_t sine = scalar_f64_bits(scalar_sin_near_f64(r, tail)), cosine = scalar_f64_bits(scalar_cos_near_f64(r, tail));
  double result = scalar_f64_from_bits(((cosine & swaps) | (sine & ~swaps)) ^ (quadrant & 2) << 62);
  return fabs(a) < 1 << 19 ? result : NAN;
}

#define SCALAR_DTYPE f32
#define SCALAR_TYPE float
#define SCALAR_BITS uint32_t
#define SCALAR_LIBM(name) name##f
#include "scalar_float.h"

#define SCALAR_DTYPE f64
#define SCALAR_TYPE double
#define SCALAR_BITS uint64_t
#define SCALAR_LIBM(name) name
#include "scalar_float.h"

/* |a|^b as e^(b log|a|), for finite a and b. f64 has bits and range to spare, so neither step needs its usual care. */
SCALAR_FUNCTION float scalar_magnitude_pow_f32(float a, float b) {
  const double rounder = 6755399441055744.0, log2 = 0.6931471805599453;
  uint64_t root_half = scalar_f64_bits(0.7071067811865476);
  uint64_t bits = scalar_f64_bits(fabsf(a)) + (scalar_f64_bits(1) - root_half);
  double k = scalar_f64_from_bits(scalar_f64_bits(rounder) + (bits >> 52)) - (rounder + 1023);
  double m = scalar_f64_from_bits((bits & 0xfffffffffffff) + root_half), s = (m - 1) / (m + 1);
  double exponent = b * (k * log2 + s * (2 + scalar_atanh_rest_f64(s * s)));
  double rounded = exponent * 1.4426950408889634 + rounder, r = exponent - (rounded - rounder) * log2;
  float power =
      (float)(((1 + r) + scalar_exp_rest_f64(r)) * scalar_f64_from_bits((scalar_f64_bits(rounded) + 1023) << 52));
  float rough = (float)exponent;
  return fabsf(rough) < 200 ? power : rough < 0 ? 0 : INFINITY;
}

/* A square is defined as a product, so a back end may run it as one. */
SCALAR_FUNCTION float scalar_try_pow_f32(float a, float b) {
  float power = scalar_magnitude_pow_f32(a, b), of_zero = b > 0 ? 0 : NAN;
  power = a == 0 ? of_zero : power;
  float of_negative = floorf(b) != b ? NAN : floorf(b / 2) != b / 2 ? -power : power;
  power = (int32_t)scalar_f32_bits(a) < 0 ? of_negative : power;
  power = fabsf(a) + fabsf(b) < INFINITY ? power : NAN;
  return b == 2 ? a * a : power;
}

SCALAR_FUNCTION float scalar_pow_f32(float a, float b) {
  float tried = scalar_try_pow_f32(a, b);
  return tried == tried ? tried : powf(a, b);
}

SCALAR_FUNCTION double scalar_pow_f64(double a, double b) { return b == 2 ? a * a : pow(a, b); }

/* NaN is true, as in NumPy. */
SCALAR_FUNCTION uint8_t scalar_i64_to_bool(int64_t a) { return a != 0; }
SCALAR_FUNCTION uint8_t scalar_u64_to_bool(uint64_t a) { return a != 0; }
SCALAR_FUNCTION uint8_t scalar_f32_to_bool(float a) { return a != 0; }
SCALAR_FUNCTION uint8_t scalar_f64_to_bool(double a) { return a != 0; }

/* The integer part modulo 2^64, and 0 for NaN and the infinities. */
SCALAR_FUNCTION uint64_t scalar_wrap_f64(double a) {
  if (fabs(a) < 9223372036854775808.0) return (uint64_t)(int64_t)a;
  uint64_t bits = scalar_f64_bits(a);
  int shift = (int)(bits >> 52 & 0x7ff) - 1075;
  uint64_t magnitude = shift < 64 ? ((bits & 0xfffffffffffff) | 0x10000000000000) << shift : 0;
  return a < 0 ? 0 - magnitude : magnitude;
}

#endif
