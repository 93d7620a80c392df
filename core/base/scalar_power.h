/* Part of scalar.h: powers of floats, as e^(b log|a|). The product magnifies the logarithm's error, so that has to be
   some ten bits finer than the result. */

/* b (k + log2(1 + f)). These two work in f64, with series that stop at the bits that f32 needs. */
SCALAR_FUNCTION double scalar_power_exponent_f32(float k, float f, float b) {
  const double c[] = {2.885390081777849,   0.9617966941150875,  0.5770779418453201,
                      0.41220930619054175, 0.31990343550408634, 0.28293323938306986};
  double s = f / (2.0 + f);
  return b * (k + s * SCALAR_POLYNOMIAL(f64, s * s, c));
}

/* For exponents within 1000 of 0. */
SCALAR_FUNCTION float scalar_power_of_two_f32(double exponent) {
  const double c[] = {0.6931471805426518,    0.24022651065227343,    0.05550410960513388,   0.009618038162427804,
                      0.0013333431983650855, 0.00015466770070315887, 1.5314733649183335e-05};
  const double rounder = 6755399441055744.0 + 1023;
  double rounded = exponent + rounder, r = exponent - (rounded - rounder);
  double scale = scalar_f64_from_bits(scalar_f64_bits(rounded) << 52);
  return (float)scalar_exact_muladd_f64(scale, r * SCALAR_POLYNOMIAL(f64, r, c), scale);
}

/* Zeros count as usual, as images are full of them. */
SCALAR_FUNCTION int scalar_is_usual_power_f32(float a, float b) {
  return (scalar_is_usual_logarithm_f32(a) | ((scalar_f32_bits(a) == 0) & (b > 0))) & (fabsf(b) < 7) & (b != 2);
}

SCALAR_FUNCTION float scalar_usual_pow_f32(float a, float b) {
  float k, f = scalar_usual_log_parts_f32(a, &k), power = scalar_power_of_two_f32(scalar_power_exponent_f32(k, f, b));
  return a == 0 ? 0 : power;
}

SCALAR_FUNCTION float scalar_pow_f32(float a, float b) {
  float k, f = scalar_log_parts_f32(fabsf(a), &k);
  double exponent = scalar_bounded_f64(scalar_power_exponent_f32(k, f, b), -200, 200);
  return scalar_pow_result_f32(a, b, scalar_power_of_two_f32(exponent));
}

/* log(1 + f) to 64 bits, as the result plus `low`. It is 2 s + s^3 (2 / 3 + ...) of s = f / (2 + f), and each name
   that ends in _low has what the rounding of its namesake lost. */
SCALAR_FUNCTION double scalar_fine_log_f64(double f, double *low) {
  const double c[] = {0.4000000000000227,  0.2857142857009125,  0.22222222521468965, 0.1818178422698667,
                      0.15386763994693994, 0.13256658044670444, 0.13197850555720123};
  double under = 2 + f, under_low = f - (under - 2), inverse = 1 / under, s = f * inverse, back = s * under;
  double s_low = (((f - back) - scalar_product_error_f64(s, under, back)) - s * under_low) * inverse;
  double z = s * s, z_low = scalar_product_error_f64(s, s, z) + 2 * s * s_low;
  double cube = s * z, cube_low = scalar_product_error_f64(s, z, cube) + (s * z_low + s_low * z);
  double rest = z * SCALAR_POLYNOMIAL(f64, z, c), factor = 0.6666666666666666 + rest;
  double factor_low = ((0.6666666666666666 - factor) + rest) + (3.700743415417188e-17 + z_low * c[0]);
  double term = cube * factor;
  double term_low = scalar_product_error_f64(cube, factor, term) + (cube * factor_low + cube_low * factor);
  double sum = 2 * s + term;
  *low = ((2 * s - sum) + term) + (2 * s_low + term_low);
  return sum;
}

SCALAR_FUNCTION double scalar_pow_f64(double a, double b) {
  const double log2_high = 0.6931471803691238, log2_low = 1.9082149292705877e-10;
  const double rounder = 6755399441055744.0 + 2 * 1023;
  double k, part_low, part = scalar_fine_log_f64(scalar_log_parts_f64(fabs(a), &k), &part_low);
  double logarithm = k * log2_high + part,
         logarithm_low = ((k * log2_high - logarithm) + part) + (part_low + k * log2_low);
  double times = scalar_bounded_f64(b, -0x1p70, 0x1p70), product = times * logarithm;
  double exponent = scalar_bounded_f64(product, -750, 750);
  double exponent_low = scalar_product_error_f64(times, logarithm, product) + times * logarithm_low;
  double rounded = exponent * 1.4426950408889634 + rounder, whole = rounded - rounder;
  double head = exponent - whole * log2_high, low = (exponent == product ? exponent_low : 0) - whole * log2_low;
  double r = head + low, fraction = scalar_exp_fraction_f64(head, r * r * scalar_exp_series_f64(r) + low);
  return scalar_pow_result_f64(a, b, scalar_scale_in_halves_f64(fraction, scalar_f64_bits(rounded)));
}
