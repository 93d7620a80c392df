/* Part of scalar.h, included once for f32 and once for f64: exponentials, logarithms and what is built on them. */

/* log(2) in two parts. The first is short enough that its product with an exponent is exact. */
#define SCALAR_LOG2_HIGH SCALAR_BY_WIDTH(0.693115234375, 0.6931471803691238)
#define SCALAR_LOG2_LOW SCALAR_BY_WIDTH(3.1946184945309415e-5, 1.9082149292705877e-10)

/* Finds k, an exact `head` and a small result for which e^a = 2^k * (1 + head + result). `biased` gets k + bias in its
   low bits. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(exp_parts)(SCALAR_TYPE a, int bias, SCALAR_BITS *biased, SCALAR_TYPE *head) {
  SCALAR_TYPE rounded = SCALAR_NAME(muladd)(a, (SCALAR_TYPE)1.4426950408889634, SCALAR_ROUNDER + (SCALAR_TYPE)bias),
              whole = rounded - (SCALAR_ROUNDER + (SCALAR_TYPE)bias);
  *biased = SCALAR_TO_BITS(rounded);
  *head = SCALAR_NAME(exact_muladd)(whole, -SCALAR_LOG2_HIGH, a);
  SCALAR_TYPE low = whole * -SCALAR_LOG2_LOW, r = *head + low;
  return SCALAR_NAME(muladd)(r * r, SCALAR_NAME(exp_series)(r), low);
}

/* 1 + head + tail. In f64 it is rounded only once, which powers need and which makes e^1 the nearest double. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(exp_fraction)(SCALAR_TYPE head, SCALAR_TYPE tail) {
  SCALAR_TYPE rough = 1 + head;
  return SCALAR_WIDTH == 4 ? 1 + (head + tail) : rough + (((1 - rough) + head) + tail);
}

/* fraction * 2^k, from k + 2 * bias. It is applied in halves, so that subnormal results and overflow come out of the
   last product by themselves. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(scale_in_halves)(SCALAR_TYPE fraction, SCALAR_BITS biased) {
  SCALAR_BITS half = biased >> 1;
  return fraction * SCALAR_FROM_BITS(half << SCALAR_FRACTION_BITS) *
         SCALAR_FROM_BITS((biased - half) << SCALAR_FRACTION_BITS);
}

/* NaN stays. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(bounded)(SCALAR_TYPE a, SCALAR_TYPE low, SCALAR_TYPE high) {
  SCALAR_TYPE lowered = high < a ? high : a;
  return low > lowered ? low : lowered;
}

SCALAR_FUNCTION int SCALAR_NAME(is_usual_exponent)(SCALAR_TYPE a) {
  return !(SCALAR_LIBM(fabs)(a) >= SCALAR_BY_WIDTH(87, 708));
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(usual_exp)(SCALAR_TYPE a) {
  SCALAR_BITS biased;
  SCALAR_TYPE head, tail = SCALAR_NAME(exp_parts)(a, SCALAR_BIAS, &biased, &head);
  return SCALAR_NAME(exp_fraction)(head, tail) * SCALAR_FROM_BITS(biased << SCALAR_FRACTION_BITS);
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(exp)(SCALAR_TYPE a) {
  SCALAR_BITS biased;
  SCALAR_TYPE head,
      tail = SCALAR_NAME(exp_parts)(SCALAR_NAME(bounded)(a, -SCALAR_BY_WIDTH(105, 750), SCALAR_BY_WIDTH(105, 750)),
                                    2 * SCALAR_BIAS, &biased, &head);
  return SCALAR_NAME(scale_in_halves)(SCALAR_NAME(exp_fraction)(head, tail), biased);
}

/* (e^a - 1) / 2, which can't overflow before e^a does. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(half_expm1)(SCALAR_TYPE a) {
  SCALAR_BITS biased;
  SCALAR_TYPE head, tail = SCALAR_NAME(exp_parts)(a, SCALAR_BIAS - 1, &biased, &head),
                    scale = SCALAR_FROM_BITS(biased << SCALAR_FRACTION_BITS);
  return SCALAR_NAME(exact_muladd)(scale, tail, SCALAR_NAME(exact_muladd)(scale, head, scale - (SCALAR_TYPE)0.5));
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(expm1)(SCALAR_TYPE a) {
  SCALAR_TYPE grown = 2 * SCALAR_NAME(half_expm1)(SCALAR_NAME(bounded)(a, -40, SCALAR_BY_WIDTH(89, 710)));
  return SCALAR_LIBM(fabs)(a) < SCALAR_BY_WIDTH(0x1p-25, 0x1p-54) ? a : grown;
}

/* (e^2a - 1) / (e^2a + 1), which is 1 to the last place beyond 20. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(tanh)(SCALAR_TYPE a) {
  SCALAR_TYPE magnitude = SCALAR_LIBM(fabs)(a), grown = SCALAR_NAME(half_expm1)(2 * (20 < magnitude ? 20 : magnitude));
  return SCALAR_LIBM(copysign)(grown / (grown + 1), a);
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(sigmoid)(SCALAR_TYPE a) {
  SCALAR_TYPE small = SCALAR_NAME(exp)(-SCALAR_LIBM(fabs)(a));
  return (a < 0 ? small : 1) / (1 + small);
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(erf)(SCALAR_TYPE a) {
  SCALAR_TYPE magnitude = SCALAR_LIBM(fabs)(a),
              r = SCALAR_BY_WIDTH(4, 6) < magnitude ? SCALAR_BY_WIDTH(4, 6) : magnitude;
  SCALAR_TYPE near = SCALAR_NAME(muladd)(SCALAR_NAME(erf_series)(r * r), r, r);
  SCALAR_TYPE far = 1 - SCALAR_NAME(usual_exp)(SCALAR_NAME(muladd)(-r, r, SCALAR_NAME(erfc_series)(r - 1)));
  return SCALAR_LIBM(copysign)(r < 1 ? near : far, a);
}

/* Finds k and f for which a normal, positive a = 2^k * (1 + f), with 1 + f within a factor sqrt(2) of 1. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(usual_log_parts)(SCALAR_TYPE a, SCALAR_TYPE *k) {
  SCALAR_BITS root_half = SCALAR_TO_BITS((SCALAR_TYPE)0.7071067811865476),
              bits = SCALAR_TO_BITS(a) + (SCALAR_TO_BITS(1) - root_half);
  *k = SCALAR_FROM_BITS(SCALAR_TO_BITS(SCALAR_ROUNDER) + (bits >> SCALAR_FRACTION_BITS)) -
       (SCALAR_ROUNDER + SCALAR_BIAS);
  return SCALAR_FROM_BITS((bits & (((SCALAR_BITS)1 << SCALAR_FRACTION_BITS) - 1)) + root_half) - 1;
}

/* The same for subnormals too. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(log_parts)(SCALAR_TYPE a, SCALAR_TYPE *k) {
  int is_subnormal = a < SCALAR_BY_WIDTH(FLT_MIN, DBL_MIN);
  SCALAR_TYPE f = SCALAR_NAME(usual_log_parts)(a * (is_subnormal ? (SCALAR_TYPE)0x1p64 : 1), k);
  *k -= is_subnormal ? 64 : (SCALAR_TYPE)0;
  return f;
}

/* `result`, unless a has no finite logarithm. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(log_result)(SCALAR_TYPE a, SCALAR_TYPE result) {
  result = a < (SCALAR_TYPE)INFINITY ? result : a;
  result = a == 0 ? -(SCALAR_TYPE)INFINITY : result;
  return a < 0 ? (SCALAR_TYPE)NAN : result;
}

/* In f32, one part of log(2) is close enough. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(log_of_parts)(SCALAR_TYPE k, SCALAR_TYPE f) {
#if SCALAR_WIDTH == 4
  return scalar_muladd_f32(k, 0.6931472f, scalar_log_rest_f32(f, f));
#else
  return SCALAR_NAME(exact_muladd)(k, SCALAR_LOG2_HIGH, SCALAR_NAME(log_rest)(f, k * SCALAR_LOG2_LOW) + f);
#endif
}

SCALAR_FUNCTION int SCALAR_NAME(is_usual_logarithm)(SCALAR_TYPE a) {
  return SCALAR_TO_BITS(a) - SCALAR_TO_BITS(SCALAR_BY_WIDTH(FLT_MIN, DBL_MIN)) <
         SCALAR_TO_BITS((SCALAR_TYPE)INFINITY) - SCALAR_TO_BITS(SCALAR_BY_WIDTH(FLT_MIN, DBL_MIN));
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(usual_log)(SCALAR_TYPE a) {
  SCALAR_TYPE k, f = SCALAR_NAME(usual_log_parts)(a, &k);
  return SCALAR_NAME(log_of_parts)(k, f);
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(log)(SCALAR_TYPE a) {
  SCALAR_TYPE k, f = SCALAR_NAME(log_parts)(a, &k);
  return SCALAR_NAME(log_result)(a, SCALAR_NAME(log_of_parts)(k, f));
}

/* What the rounding of 1 + a lost is put back, by the slope of the logarithm. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(log1p)(SCALAR_TYPE a) {
  SCALAR_TYPE sum = 1 + a, lost = (a - (sum - 1)) / sum;
  SCALAR_TYPE k, f = SCALAR_NAME(usual_log_parts)(sum, &k);
  SCALAR_TYPE result = SCALAR_NAME(exact_muladd)(
      k, SCALAR_LOG2_HIGH, SCALAR_NAME(log_rest)(f, SCALAR_NAME(muladd)(k, SCALAR_LOG2_LOW, lost)) + f);
  return SCALAR_LIBM(fabs)(a) < SCALAR_BY_WIDTH(0x1p-25, 0x1p-54) ? a : SCALAR_NAME(log_result)(sum, result);
}

/* In the base whose logarithms of 2 and of e are given, each in two parts. The large terms lose nothing, so a power of
   the base gives a whole number. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(log_in_base)(SCALAR_TYPE a, SCALAR_TYPE of_2, SCALAR_TYPE of_2_low,
                                                     SCALAR_TYPE of_e, SCALAR_TYPE of_e_low) {
  SCALAR_TYPE k, f = SCALAR_NAME(log_parts)(a, &k);
  SCALAR_TYPE whole = k * of_2, part = f * of_e, sum = whole + part;
  SCALAR_TYPE lost =
      ((whole - sum) + part) +
      SCALAR_NAME(muladd)(f, of_e_low, SCALAR_NAME(muladd)(k, of_2_low, SCALAR_NAME(product_error)(f, of_e, part)));
  return SCALAR_NAME(log_result)(a, sum + SCALAR_NAME(muladd)(SCALAR_NAME(log_rest)(f, 0), of_e, lost));
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(log2)(SCALAR_TYPE a) {
  return SCALAR_NAME(log_in_base)(a, 1, 0, (SCALAR_TYPE)1.4426950408889634,
                                  SCALAR_BY_WIDTH(1.925963e-08, 2.0355273740931033e-17));
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(log10)(SCALAR_TYPE a) {
  return SCALAR_NAME(log_in_base)(a, SCALAR_BY_WIDTH(0.301025390625, 0.3010299955494702),
                                  SCALAR_BY_WIDTH(4.605038981195214e-06, 1.1451100898021838e-10),
                                  (SCALAR_TYPE)0.4342944819032518,
                                  SCALAR_BY_WIDTH(-1.010305e-08, 1.098319650216765e-17));
}

/* a^b, given |a|^b for finite a and b with a not 0. The other cases are those of C's pow. A square is defined as a
   product, so a back end may run it as one. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(pow_result)(SCALAR_TYPE a, SCALAR_TYPE b, SCALAR_TYPE power) {
  SCALAR_TYPE magnitude = SCALAR_LIBM(fabs)(a), limit = (magnitude < 1) == (b < 0) ? (SCALAR_TYPE)INFINITY : 0;
  int is_finite = (magnitude < (SCALAR_TYPE)INFINITY) & (a != 0), is_whole = SCALAR_LIBM(floor)(b) == b;
  power = (is_finite & (SCALAR_LIBM(fabs)(b) < (SCALAR_TYPE)INFINITY)) ? power : limit;
  power = magnitude == 1 ? 1 : power;
  power = (is_whole & (SCALAR_LIBM(floor)(b / 2) != b / 2)) ? SCALAR_LIBM(copysign)(power, a) : power;
  power = (((a < 0) & is_finite & !is_whole) | (a != a) | (b != b)) ? (SCALAR_TYPE)NAN : power;
  power = ((b == 0) | (a == 1)) ? 1 : power;
  return b == 2 ? a * a : power;
}

#undef SCALAR_LOG2_HIGH
#undef SCALAR_LOG2_LOW
