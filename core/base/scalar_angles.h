/* Part of scalar.h: sin, cos and tan. Each first takes whole turns off the angle, with many more bits of pi than the
   dtype has. */

/* quarters * pi / 2 + rest + tail, where |rest| <= pi / 4 and the tail is within its last place. */
typedef struct scalar_angle {
  uint64_t quarters;
  double rest, tail;
} scalar_angle;

/* The first three parts of pi / 2 have 33 bits, so their products are exact while |a| < 2^19. */
SCALAR_FUNCTION scalar_angle scalar_usual_angle(double a) {
  double rounded = a * 0.6366197723675814 + 6755399441055744.0, turns = rounded - 6755399441055744.0;
  double first = scalar_exact_muladd_f64(turns, -1.5707963267341256, a), second = turns * 6.077100506303966e-11;
  double third = turns * 2.0222662487111665e-21, rough = first - second, rest = rough - third;
  double tail = (((first - rough) - second) + ((rough - rest) - third)) - turns * 8.4784276603689e-32;
  scalar_angle angle = {scalar_f64_bits(rounded), rest, tail};
  return angle;
}

/* 64 bits of 2 / pi, from the one worth 2^(63 - position). */
SCALAR_FUNCTION uint64_t scalar_two_over_pi(uint32_t position) {
  static const uint64_t WORDS[] = {0,
                                   0xa2f9836e4e441529,
                                   0xfc2757d1f534ddc0,
                                   0xdb6295993c439041,
                                   0xfe5163abdebbc561,
                                   0xb7246e3a424dd2e0,
                                   0x06492eea09d1921c,
                                   0xfe1deb1cb129a73e,
                                   0xe88235f52ebb4484,
                                   0xe99c7026b45f7e41,
                                   0x3991d639835339f4,
                                   0x9c845f8bbdf9283b,
                                   0x1ff897ffde05980f,
                                   0xef2f118b5a0a6d1f,
                                   0x6d367ecf27cb09b7,
                                   0x4f463f669e5fea2d,
                                   0x7527bac7ebe5f17b,
                                   0x3d0739f78a5292ea,
                                   0x6bfb5fb11f8d5d08,
                                   0x56033046fc7b6bab};
  return WORDS[position / 64] << position % 64 | WORDS[position / 64 + 1] >> 1 >> (63 - position % 64);
}

/* Payne and Hanek's reduction, for |a| >= 2^19: only 192 bits of 2 / pi bear on the angle within a turn. */
SCALAR_RARE scalar_angle scalar_far_angle(double a) {
  uint64_t bits = scalar_f64_bits(a), significand = (bits & 0xfffffffffffff) | 0x10000000000000;
  uint32_t exponent = (uint32_t)(bits >> 52 & 0x7ff), position = exponent == 0x7ff ? 0 : exponent - 1013;
  uint64_t middle = scalar_two_over_pi(position + 64);
  uint64_t carry = scalar_high_product(significand, scalar_two_over_pi(position + 128), 0);
  uint64_t low = significand * middle + carry;
  uint64_t high = significand * scalar_two_over_pi(position) + scalar_high_product(significand, middle, carry);
  uint64_t quarters = (high + (UINT64_C(1) << 61)) >> 62;
  double first = (double)((int64_t)(high - (quarters << 62)) >> 10) * 0x1p-52;
  double second = (double)(int64_t)((high & 1023) << 43 | low >> 21) * 0x1p-105, fraction = first + second;
  double lost = ((first - fraction) + second) + (double)(int64_t)(low & 0x1fffff) * 0x1p-126;
  double rough = fraction * 1.5707963267948966;
  double small = scalar_product_error_f64(fraction, 1.5707963267948966, rough) +
                 (fraction * 6.123233995736766e-17 + lost * 1.5707963267948966);
  double rest = rough + small, sign = exponent == 0x7ff ? NAN : copysign(1.0, a);
  scalar_angle angle = {a < 0 ? 0 - quarters : quarters, sign * rest, sign * ((rough - rest) + small)};
  return angle;
}

/* NaN counts as usual. */
SCALAR_FUNCTION int scalar_is_usual_angle_f32(float a) { return !(fabsf(a) >= 1 << 16); }
SCALAR_FUNCTION int scalar_is_usual_angle_f64(double a) { return !(fabs(a) >= 1 << 19); }

SCALAR_FUNCTION scalar_angle scalar_any_angle(double a) {
  return scalar_is_usual_angle_f64(a) ? scalar_usual_angle(a) : scalar_far_angle(a);
}

/* The sine of the angle and some more quarter turns. */
SCALAR_FUNCTION double scalar_angle_sin(scalar_angle angle, uint64_t more) {
  uint64_t quadrant = angle.quarters + more, swaps = 0 - (quadrant & 1);
  uint64_t sine = scalar_f64_bits(scalar_sin_near_f64(angle.rest, angle.tail));
  uint64_t cosine = scalar_f64_bits(scalar_cos_near_f64(angle.rest, angle.tail));
  return scalar_f64_from_bits(((cosine & swaps) | (sine & ~swaps)) ^ (quadrant & 2) << 62);
}

SCALAR_FUNCTION double scalar_angle_tan(scalar_angle angle) {
  return scalar_angle_sin(angle, 0) / scalar_angle_sin(angle, 1);
}

/* Zero keeps its sign. */
SCALAR_FUNCTION double scalar_odd_result(double a, double result) { return a == 0 ? a : result; }

SCALAR_FUNCTION double scalar_usual_sin_f64(double a) {
  return scalar_odd_result(a, scalar_angle_sin(scalar_usual_angle(a), 0));
}
SCALAR_FUNCTION double scalar_usual_cos_f64(double a) { return scalar_angle_sin(scalar_usual_angle(a), 1); }
SCALAR_FUNCTION double scalar_usual_tan_f64(double a) {
  return scalar_odd_result(a, scalar_angle_tan(scalar_usual_angle(a)));
}

SCALAR_RARE double scalar_sin_f64(double a) { return scalar_odd_result(a, scalar_angle_sin(scalar_any_angle(a), 0)); }
SCALAR_RARE double scalar_cos_f64(double a) { return scalar_angle_sin(scalar_any_angle(a), 1); }
SCALAR_RARE double scalar_tan_f64(double a) { return scalar_odd_result(a, scalar_angle_tan(scalar_any_angle(a))); }

/* a - count * unit * pi, for a unit that is a power of two. */
SCALAR_FUNCTION float scalar_less_turns_f32(float a, float count, float unit) {
  float rest = scalar_muladd_f32(count, unit * -3.1415927f, a);
  return scalar_muladd_f32(count, unit * 3.430249e-15f, scalar_muladd_f32(count, unit * 8.742278e-08f, rest));
}

SCALAR_FUNCTION float scalar_flip_f32(float a, uint32_t sign_bit) {
  return scalar_f32_from_bits(scalar_f32_bits(a) ^ sign_bit);
}

/* In f32 one series spans half a turn, so it serves both sin and cos. */
SCALAR_FUNCTION float scalar_sin_near_f32(float r) {
  float z = r * r;
  return scalar_muladd_f32(scalar_sin_series_f32(z) * z, r, r);
}

SCALAR_FUNCTION float scalar_usual_sin_f32(float a) {
  float rounded = scalar_muladd_f32(fabsf(a), 0.31830987f, 12582912.0f);
  float sine = scalar_sin_near_f32(scalar_less_turns_f32(fabsf(a), rounded - 12582912.0f, 1));
  return scalar_flip_f32(sine, scalar_f32_bits(rounded) << 31 ^ (scalar_f32_bits(a) & 0x80000000));
}

SCALAR_FUNCTION float scalar_usual_cos_f32(float a) {
  float rounded = scalar_muladd_f32(fabsf(a), 0.31830987f, 0.5f) + 12582912.0f;
  float sine = scalar_sin_near_f32(scalar_less_turns_f32(fabsf(a), (rounded - 12582912.0f) - 0.5f, 1));
  return scalar_flip_f32(sine, scalar_f32_bits(rounded) << 31);
}

SCALAR_FUNCTION float scalar_usual_tan_f32(float a) {
  float rounded = scalar_muladd_f32(fabsf(a), 0.63661975f, 12582912.0f);
  float r = scalar_less_turns_f32(fabsf(a), rounded - 12582912.0f, 0.5f), z = r * r;
  float tangent = scalar_muladd_f32(scalar_tan_series_f32(z) * z, r, r), turned = -1 / tangent;
  return scalar_flip_f32(scalar_f32_bits(rounded) & 1 ? turned : tangent, scalar_f32_bits(a) & 0x80000000);
}

SCALAR_RARE float scalar_sin_f32(float a) {
  return scalar_is_usual_angle_f32(a) ? scalar_usual_sin_f32(a) : (float)scalar_sin_f64(a);
}

SCALAR_RARE float scalar_cos_f32(float a) {
  return scalar_is_usual_angle_f32(a) ? scalar_usual_cos_f32(a) : (float)scalar_cos_f64(a);
}

SCALAR_RARE float scalar_tan_f32(float a) {
  return scalar_is_usual_angle_f32(a) ? scalar_usual_tan_f32(a) : (float)scalar_tan_f64(a);
}
