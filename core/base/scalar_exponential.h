/* Part of scalar.h, included once for f32 and once for f64: exp, log and tanh. */

#define SCALAR_BY_WIDTH(f32, f64) (sizeof(SCALAR_TYPE) == 4 ? (SCALAR_TYPE)(f32) : (SCALAR_TYPE)(f64))
#define SCALAR_FRACTION_BITS (sizeof(SCALAR_TYPE) == 4 ? 23 : 52)
#define SCALAR_BIAS (sizeof(SCALAR_TYPE) == 4 ? 127 : 1023)
#define SCALAR_TO_BITS SCALAR_EXPAND(SCALAR_DTYPE, bits)
#define SCALAR_FROM_BITS SCALAR_EXPAND(SCALAR_DTYPE, from_bits)
/* Adding 1.5 * 2^fraction bits rounds to an integer, and leaves it in the low bits. */
#define SCALAR_ROUNDER SCALAR_BY_WIDTH(12582912.0, 6755399441055744.0)
/* log(2) in two parts. The first is short enough that its product with an exponent is exact. */
#define SCALAR_LOG2_HIGH SCALAR_BY_WIDTH(0.693115234375, 0.6931471803691238)
#define SCALAR_LOG2_LOW SCALAR_BY_WIDTH(3.1946184945309415e-5, 1.9082149292705877e-10)

/* Finds k, an exact `head` and a small result for which e^a = 2^k * (1 + head + result). */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(exp_parts)(SCALAR_TYPE a, SCALAR_BITS *k, SCALAR_TYPE *head) {
  SCALAR_TYPE rounded = a * (SCALAR_TYPE)1.4426950408889634 + SCALAR_ROUNDER, whole = rounded - SCALAR_ROUNDER;
  *k = SCALAR_TO_BITS(rounded) - SCALAR_TO_BITS(SCALAR_ROUNDER);
  *head = a - whole * SCALAR_LOG2_HIGH;
  return SCALAR_NAME(exp_rest)(*head - whole * SCALAR_LOG2_LOW) - whole * SCALAR_LOG2_LOW;
}

/* 2^k is applied in halves, so that subnormal results and overflow come out of the last product by themselves. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(exp)(SCALAR_TYPE a) {
  SCALAR_TYPE limit = SCALAR_BY_WIDTH(105, 750), bounded = limit < a ? limit : a;
  SCALAR_BITS k;
  SCALAR_TYPE head, tail = SCALAR_NAME(exp_parts)(-limit > bounded ? -limit : bounded, &k, &head);
  SCALAR_TYPE rough = 1 + head, fraction = rough + (((1 - rough) + head) + tail);
  SCALAR_BITS both = k + 2 * SCALAR_BIAS, half = both >> 1;
  return fraction * SCALAR_FROM_BITS(half << SCALAR_FRACTION_BITS) *
         SCALAR_FROM_BITS((both - half) << SCALAR_FRACTION_BITS);
}

/* (e^2a - 1) / (e^2a + 1), which is 1 to the last place beyond 20. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(tanh)(SCALAR_TYPE a) {
  SCALAR_TYPE magnitude = SCALAR_LIBM(fabs)(a);
  SCALAR_BITS k;
  SCALAR_TYPE head, tail = SCALAR_NAME(exp_parts)(2 * (20 < magnitude ? 20 : magnitude), &k, &head);
  SCALAR_TYPE scale = SCALAR_FROM_BITS((k + SCALAR_BIAS) << SCALAR_FRACTION_BITS),
              grown = (scale * head + (scale - 1)) + scale * tail;
  return SCALAR_LIBM(copysign)(grown / (grown + 2), a);
}

/* With a = 2^k * (1 + f) and 1 + f within a factor sqrt(2) of 1, log(1 + f) is 2 atanh(f / (2 + f)). The sum is
   arranged so that its large terms are exact. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(log)(SCALAR_TYPE a) {
  int is_subnormal = a < SCALAR_BY_WIDTH(FLT_MIN, DBL_MIN);
  SCALAR_BITS root_half = SCALAR_TO_BITS((SCALAR_TYPE)0.7071067811865476);
  SCALAR_BITS bits =
      SCALAR_TO_BITS(a * (is_subnormal ? (SCALAR_TYPE)18446744073709551616.0 : 1)) + (SCALAR_TO_BITS(1) - root_half);
  SCALAR_TYPE biased = SCALAR_FROM_BITS(SCALAR_TO_BITS(SCALAR_ROUNDER) + (bits >> SCALAR_FRACTION_BITS));
  SCALAR_TYPE k = biased - (is_subnormal ? SCALAR_ROUNDER + SCALAR_BIAS + 64 : SCALAR_ROUNDER + SCALAR_BIAS);
  SCALAR_TYPE f = SCALAR_FROM_BITS((bits & (((SCALAR_BITS)1 << SCALAR_FRACTION_BITS) - 1)) + root_half) - 1;
  SCALAR_TYPE s = f / (2 + f), half_square = f * f / 2;
  SCALAR_TYPE small = s * (half_square + SCALAR_NAME(atanh_rest)(s * s)) + k * SCALAR_LOG2_LOW;
  SCALAR_TYPE result = ((small - half_square) + f) + k * SCALAR_LOG2_HIGH;
  result = a < (SCALAR_TYPE)INFINITY ? result : a;
  result = a == 0 ? -(SCALAR_TYPE)INFINITY : result;
  return a < 0 ? (SCALAR_TYPE)NAN : result;
}

#undef SCALAR_BY_WIDTH
#undef SCALAR_FRACTION_BITS
#undef SCALAR_BIAS
#undef SCALAR_TO_BITS
#undef SCALAR_FROM_BITS
#undef SCALAR_ROUNDER
#undef SCALAR_LOG2_HIGH
#undef SCALAR_LOG2_LOW
