/* Part of scalar.h, included once per integer dtype. Arithmetic is done unsigned, where overflow wraps. */
#include "scalar_compare.h"

#if SCALAR_MAX > UINT32_MAX
#define SCALAR_WRAPPING uint64_t
#else
#define SCALAR_WRAPPING uint32_t
#endif

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(add)(SCALAR_TYPE a, SCALAR_TYPE b) {
  return (SCALAR_TYPE)((SCALAR_WRAPPING)a + (SCALAR_WRAPPING)b);
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(sub)(SCALAR_TYPE a, SCALAR_TYPE b) {
  return (SCALAR_TYPE)((SCALAR_WRAPPING)a - (SCALAR_WRAPPING)b);
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(mul)(SCALAR_TYPE a, SCALAR_TYPE b) {
  return (SCALAR_TYPE)((SCALAR_WRAPPING)a * (SCALAR_WRAPPING)b);
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(neg)(SCALAR_TYPE a) { return SCALAR_NAME(sub)(0, a); }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(minimum)(SCALAR_TYPE a, SCALAR_TYPE b) { return a < b ? a : b; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(maximum)(SCALAR_TYPE a, SCALAR_TYPE b) { return a > b ? a : b; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(band)(SCALAR_TYPE a, SCALAR_TYPE b) { return (SCALAR_TYPE)(a & b); }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(bor)(SCALAR_TYPE a, SCALAR_TYPE b) { return (SCALAR_TYPE)(a | b); }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(bxor)(SCALAR_TYPE a, SCALAR_TYPE b) { return (SCALAR_TYPE)(a ^ b); }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(bnot)(SCALAR_TYPE a) { return (SCALAR_TYPE)~a; }
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(sign)(SCALAR_TYPE a) { return (SCALAR_TYPE)(a > 0 ? 1 : -(a != 0)); }

/* A count that is negative or beyond the width shifts every bit out. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(shl)(SCALAR_TYPE a, SCALAR_TYPE b) {
  return (SCALAR_WRAPPING)b < 8 * sizeof a ? (SCALAR_TYPE)((SCALAR_WRAPPING)a << b) : 0;
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(shr)(SCALAR_TYPE a, SCALAR_TYPE b) {
  int fits = (SCALAR_WRAPPING)b < 8 * sizeof a;
  SCALAR_TYPE shifted = (SCALAR_TYPE)(a >> (fits ? (int)b : 8 * (int)sizeof a - 1));
  return fits || SCALAR_MIN < 0 ? shifted : 0;
}

/* Toward zero, for a divisor that is neither 0 nor -1. Floats divide in vectors, which integers do not. With more
   significant bits than the operands, a float quotient cannot round up to the next integer. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(quotient)(SCALAR_TYPE a, SCALAR_TYPE b) {
#if SCALAR_MAX <= UINT16_MAX
  return (SCALAR_TYPE)(int32_t)((float)a / (float)b);
#elif SCALAR_MAX <= UINT32_MAX
  return (SCALAR_TYPE)((double)a / (double)b);
#else
  return a / b;
#endif
}

#if SCALAR_MIN < 0
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(abs)(SCALAR_TYPE a) { return a < 0 ? SCALAR_NAME(neg)(a) : a; }

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(idiv)(SCALAR_TYPE a, SCALAR_TYPE b) {
  int trivial = (b == 0) | (b == -1);
  SCALAR_TYPE quotient = SCALAR_NAME(quotient)(a, trivial ? 1 : b);
  int rounded_up = (SCALAR_NAME(mul)(quotient, b) != a) & ((a ^ b) < 0);
  return trivial ? SCALAR_NAME(mul)(a, b) : SCALAR_NAME(sub)(quotient, (SCALAR_TYPE)rounded_up);
}
#else
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(abs)(SCALAR_TYPE a) { return a; }

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(idiv)(SCALAR_TYPE a, SCALAR_TYPE b) {
  return SCALAR_NAME(quotient)(b == 0 ? 0 : a, b == 0 ? 1 : b);
}
#endif

/* Takes the divisor's sign. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(mod)(SCALAR_TYPE a, SCALAR_TYPE b) {
  SCALAR_TYPE remainder = SCALAR_NAME(sub)(a, SCALAR_NAME(mul)(SCALAR_NAME(idiv)(a, b), b));
  return b == 0 ? 0 : remainder;
}

/* A negative power is a fraction, which truncates to 0, unless the base is 1 or -1. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(pow)(SCALAR_TYPE a, SCALAR_TYPE b) {
#if SCALAR_MIN < 0
  if (b < 0) return a != 1 && a != -1 ? 0 : b & 1 ? a : 1;
#endif
  SCALAR_TYPE power = 1;
  for (SCALAR_WRAPPING rest = (SCALAR_WRAPPING)b; rest != 0; rest >>= 1) {
    if (rest & 1) power = SCALAR_NAME(mul)(power, a);
    a = SCALAR_NAME(mul)(a, a);
  }
  return power;
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(u64_to)(uint64_t a) {
  return a < (uint64_t)SCALAR_MAX ? (SCALAR_TYPE)a : (SCALAR_TYPE)SCALAR_MAX;
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(i64_to)(int64_t a) {
  if (a >= 0) return SCALAR_NAME(u64_to)((uint64_t)a);
  return a > SCALAR_MIN ? (SCALAR_TYPE)a : (SCALAR_TYPE)SCALAR_MIN;
}

/* A wide type's maximum rounds up to a power of two as a float, so it is compared with and never converted back. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(f32_to)(float a) {
  float bounded = a > (float)SCALAR_MIN ? a : (float)SCALAR_MIN;
  bounded = SCALAR_MIN == 0 || a == a ? bounded : 0;
#if SCALAR_MAX <= UINT16_MAX
  return (SCALAR_TYPE)(int32_t)(bounded < (float)SCALAR_MAX ? bounded : (float)SCALAR_MAX);
#else
  return bounded < (float)SCALAR_MAX ? (SCALAR_TYPE)bounded : (SCALAR_TYPE)SCALAR_MAX;
#endif
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(f64_to)(double a) {
#if SCALAR_MAX == INT64_MAX
  if (fabs(a) < (double)SCALAR_MAX) return (SCALAR_TYPE)a;
#endif
  double bounded = a > (double)SCALAR_MIN ? a : (double)SCALAR_MIN;
  bounded = SCALAR_MIN == 0 || a == a ? bounded : 0;
#if SCALAR_MAX <= UINT32_MAX
  return (SCALAR_TYPE)(bounded < (double)SCALAR_MAX ? bounded : (double)SCALAR_MAX);
#else
  return bounded < (double)SCALAR_MAX ? (SCALAR_TYPE)bounded : (SCALAR_TYPE)SCALAR_MAX;
#endif
}

#undef SCALAR_DTYPE
#undef SCALAR_TYPE
#undef SCALAR_MIN
#undef SCALAR_MAX
#undef SCALAR_WRAPPING
