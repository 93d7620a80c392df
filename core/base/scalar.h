/* The maths of single elements, in the common subset of C11 and CUDA C++. No input is undefined behaviour.

   scalar_<op>_<dtype>       each line of elementwise.def, over its domain. Comparisons and tests give 0 or 1
   scalar_<from>_to_<to>     CAST from i64, u64, f32 or f64 to any dtype. Other sources widen to one of those exactly
   scalar_try_<op>_<dtype>   the op without a branch, or else NaN for inputs that need one
   scalar_usual_<op>_<dtype> the op's bits in fewer steps, for inputs that pass the matching scalar_is_usual test
   scalar_wrap_f64           WRAP from a float: convert its result to the integer type. Integers wrap by conversion
   alone

   f16 and bf16 travel as their uint16_t bits. Most functions are free of branches, so that loops over them vectorise.
   The C library gives only what IEEE 754 defines exactly, such as sqrt and fmod, so all machines agree.
 */
#ifndef KERF_BASE_SCALAR_H
#define KERF_BASE_SCALAR_H

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define SCALAR_FUNCTION static inline __host__ __device__
#define SCALAR_RARE SCALAR_FUNCTION
#define BUILT_IN(name) name
#else
#include "platform/compiler.h"
#define SCALAR_FUNCTION static inline ALWAYS_INLINE
#define SCALAR_RARE static NEVER_INLINE MAYBE_UNUSED /* it has branches, so inlining would gain little */
#endif

#define SCALAR_JOIN(name, dtype) scalar_##name##_##dtype
#define SCALAR_EXPAND(name, dtype) SCALAR_JOIN(name, dtype)
#define SCALAR_NAME(name) SCALAR_EXPAND(name, SCALAR_DTYPE)

#include "scalar_bits.h"
#include "scalar_exact.h"
#include "scalar_series.h"
/* after the series */
#include "scalar_angles.h"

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

#define SCALAR_DTYPE f32
#define SCALAR_TYPE float
#define SCALAR_WIDTH 4
#define SCALAR_BITS uint32_t
#define SCALAR_LIBM(name) BUILT_IN(name##f)
#include "scalar_float.h"

#define SCALAR_DTYPE f64
#define SCALAR_TYPE double
#define SCALAR_WIDTH 8
#define SCALAR_BITS uint64_t
#define SCALAR_LIBM(name) BUILT_IN(name)
#include "scalar_float.h"

#include "scalar_power.h"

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
