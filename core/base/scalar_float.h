/* Part of scalar.h, included once for f32 and once for f64. */

#define SCALAR_BY_WIDTH(f32, f64) (SCALAR_WIDTH == 4 ? (SCALAR_TYPE)(f32) : (SCALAR_TYPE)(f64))
#define SCALAR_FRACTION_BITS (SCALAR_WIDTH == 4 ? 23 : 52)
#define SCALAR_BIAS (SCALAR_WIDTH == 4 ? 127 : 1023)
#define SCALAR_TO_BITS SCALAR_EXPAND(SCALAR_DTYPE, bits)
#define SCALAR_FROM_BITS SCALAR_EXPAND(SCALAR_DTYPE, from_bits)
/* Adding 1.5 * 2^fraction bits rounds to an integer, and leaves it in the low bits. */
#define SCALAR_ROUNDER SCALAR_BY_WIDTH(12582912.0, 6755399441055744.0)

#include "scalar_compare.h"
#include "scalar_exponential.h"
#include "scalar_inverse.h"

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(add)(SCALAR_TYPE a, SCALAR_TYPE b) { return a + b; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(sub)(SCALAR_TYPE a, SCALAR_TYPE b) { return a - b; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(mul)(SCALAR_TYPE a, SCALAR_TYPE b) { return a * b; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(div)(SCALAR_TYPE a, SCALAR_TYPE b) { return a / b; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(neg)(SCALAR_TYPE a) { return -a; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(abs)(SCALAR_TYPE a) { return SCALAR_LIBM(fabs)(a); }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(sqrt)(SCALAR_TYPE a) { return SCALAR_LIBM(sqrt)(a); }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(floor)(SCALAR_TYPE a) { return SCALAR_LIBM(floor)(a); }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(ceil)(SCALAR_TYPE a) { return SCALAR_LIBM(ceil)(a); }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(round)(SCALAR_TYPE a) { return SCALAR_LIBM(rint)(a); }
SCALAR_FUNCTION uint8_t SCALAR_NAME(isnan)(SCALAR_TYPE a) { return a != a; }
SCALAR_FUNCTION uint8_t SCALAR_NAME(isfinite)(SCALAR_TYPE a) { return SCALAR_LIBM(fabs)(a) < (SCALAR_TYPE)INFINITY; }

/* NaN stays, and either zero gives +0, as in NumPy. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(sign)(SCALAR_TYPE a) {
  return SCALAR_LIBM(fabs)(a) > 0 ? SCALAR_LIBM(copysign)((SCALAR_TYPE)1, a) : SCALAR_LIBM(fabs)(a);
}

/* A NaN on either side wins, so bad data stays visible. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(minimum)(SCALAR_TYPE a, SCALAR_TYPE b) {
  SCALAR_TYPE least = a < b ? a : b;
  return a != a ? a : least;
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(maximum)(SCALAR_TYPE a, SCALAR_TYPE b) {
  SCALAR_TYPE greatest = a > b ? a : b;
  return a != a ? a : greatest;
}

/* From fmod's remainder, the one that has the divisor's sign. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(floored_remainder)(SCALAR_TYPE b, SCALAR_TYPE remainder) {
  SCALAR_TYPE floored = remainder * SCALAR_LIBM(copysign)((SCALAR_TYPE)1, b) < 0 ? remainder + b : remainder;
  return SCALAR_LIBM(copysign)(floored, b);
}

/* The quotient that goes with it. floor(a / b) is not that: 1 / 0.1 rounds up to 10, though 0.1 fits 9 times. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(floored_quotient)(SCALAR_TYPE a, SCALAR_TYPE b, SCALAR_TYPE remainder) {
  SCALAR_TYPE divisor_sign = SCALAR_LIBM(copysign)((SCALAR_TYPE)1, b);
  SCALAR_TYPE quotient = (a - remainder) / b - (remainder * divisor_sign < 0 ? 1 : (SCALAR_TYPE)0);
  SCALAR_TYPE whole = SCALAR_LIBM(floor)(quotient);
  return SCALAR_LIBM(copysign)(quotient - whole > (SCALAR_TYPE)0.5 ? whole + 1 : whole, a * divisor_sign);
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(try_mod)(SCALAR_TYPE a, SCALAR_TYPE b) {
  return SCALAR_NAME(floored_remainder)(b, (SCALAR_TYPE)scalar_try_fmod(a, b));
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(try_idiv)(SCALAR_TYPE a, SCALAR_TYPE b) {
  return SCALAR_NAME(floored_quotient)(a, b, (SCALAR_TYPE)scalar_try_fmod(a, b));
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(mod)(SCALAR_TYPE a, SCALAR_TYPE b) {
  return SCALAR_NAME(floored_remainder)(b, SCALAR_LIBM(fmod)(a, b));
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(idiv)(SCALAR_TYPE a, SCALAR_TYPE b) {
  return b == 0 ? a / b : SCALAR_NAME(floored_quotient)(a, b, SCALAR_LIBM(fmod)(a, b));
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(i64_to)(int64_t a) { return (SCALAR_TYPE)a; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(u64_to)(uint64_t a) { return (SCALAR_TYPE)a; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(f32_to)(float a) { return (SCALAR_TYPE)a; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(f64_to)(double a) { return (SCALAR_TYPE)a; }

#undef SCALAR_DTYPE
#undef SCALAR_TYPE
#undef SCALAR_BITS
#undef SCALAR_LIBM
#undef SCALAR_WIDTH
#undef SCALAR_BY_WIDTH
#undef SCALAR_FRACTION_BITS
#undef SCALAR_BIAS
#undef SCALAR_TO_BITS
#undef SCALAR_FROM_BITS
#undef SCALAR_ROUNDER
