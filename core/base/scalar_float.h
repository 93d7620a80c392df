/* Part of scalar.h, included once for f32 and once for f64. */
#include "scalar_compare.h"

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

/* A NaN on either side wins, so bad data stays visible. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(minimum)(SCALAR_TYPE a, SCALAR_TYPE b) {
  SCALAR_TYPE least = a < b ? a : b;
  return a != a ? a : least;
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(maximum)(SCALAR_TYPE a, SCALAR_TYPE b) {
  SCALAR_TYPE greatest = a > b ? a : b;
  return a != a ? a : greatest;
}

/* A square is defined as a product, so a back end may run it as one. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(pow)(SCALAR_TYPE a, SCALAR_TYPE b) {
  return b == 2 ? a * a : SCALAR_LIBM(pow)(a, b);
}

/* Takes the divisor's sign. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(mod)(SCALAR_TYPE a, SCALAR_TYPE b) {
  SCALAR_TYPE remainder = SCALAR_LIBM(fmod)(a, b);
  if (remainder == 0) return SCALAR_LIBM(copysign)((SCALAR_TYPE)0, b);
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

/* The quotient that goes with `mod`. floor(a / b) is not that: 1 / 0.1 rounds up to 10, though 0.1 fits 9 times. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(idiv)(SCALAR_TYPE a, SCALAR_TYPE b) {
  if (b == 0) return a / b;
  SCALAR_TYPE remainder = SCALAR_LIBM(fmod)(a, b), quotient = (a - remainder) / b;
  if (remainder != 0 && (remainder < 0) != (b < 0)) quotient -= 1;
  if (quotient == 0) return SCALAR_LIBM(copysign)((SCALAR_TYPE)0, a / b);
  SCALAR_TYPE whole = SCALAR_LIBM(floor)(quotient);
  return quotient - whole > (SCALAR_TYPE)0.5 ? whole + 1 : whole;
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(i64_to)(int64_t a) { return (SCALAR_TYPE)a; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(u64_to)(uint64_t a) { return (SCALAR_TYPE)a; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(f32_to)(float a) { return (SCALAR_TYPE)a; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(f64_to)(double a) { return (SCALAR_TYPE)a; }

#undef SCALAR_DTYPE
#undef SCALAR_TYPE
#undef SCALAR_LIBM
