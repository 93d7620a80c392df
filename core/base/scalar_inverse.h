/* Part of scalar.h, included once for f32 and once for f64: from lengths to angles, and hypot. */

#define SCALAR_RIGHT_ANGLE ((SCALAR_TYPE)1.5707963267948966)
#define SCALAR_RIGHT_ANGLE_LOW SCALAR_BY_WIDTH(-4.371139e-08, 6.123233995736766e-17)

/* quarters * pi / 2 + angle, for 0 to 2 quarters. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(turned)(SCALAR_TYPE quarters, SCALAR_TYPE angle) {
  return SCALAR_NAME(exact_muladd)(quarters, SCALAR_RIGHT_ANGLE,
                                   SCALAR_NAME(exact_muladd)(quarters, SCALAR_RIGHT_ANGLE_LOW, angle));
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(atan2)(SCALAR_TYPE y, SCALAR_TYPE x) {
  SCALAR_TYPE across = SCALAR_LIBM(fabs)(y), along = SCALAR_LIBM(fabs)(x),
              side = SCALAR_LIBM(copysign)((SCALAR_TYPE)1, x);
  int is_steep = across > along;
  SCALAR_TYPE ratio = (is_steep ? along : across) / (is_steep ? across : along);
  ratio = across == along ? (along == 0 ? 0 : (SCALAR_TYPE)1) : ratio;
  SCALAR_TYPE z = ratio * ratio, angle = SCALAR_NAME(muladd)(SCALAR_NAME(atan_series)(z) * z, ratio, ratio);
  return SCALAR_LIBM(copysign)(SCALAR_NAME(turned)(is_steep ? 1 : 1 - side, angle * (is_steep ? -side : side)), y);
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(atan)(SCALAR_TYPE a) { return SCALAR_NAME(atan2)(a, 1); }

/* asin |a| up to 1 / 2, and beyond that acos |a|, by the half angle. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(lesser_arc)(SCALAR_TYPE a) {
  SCALAR_TYPE magnitude = SCALAR_LIBM(fabs)(a), z = magnitude > (SCALAR_TYPE)0.5 ? (1 - magnitude) / 2 : a * a;
  SCALAR_TYPE r = magnitude > (SCALAR_TYPE)0.5 ? 2 * SCALAR_LIBM(sqrt)(z) : magnitude;
  return SCALAR_NAME(muladd)(SCALAR_NAME(asin_series)(z) * z, r, r);
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(asin)(SCALAR_TYPE a) {
  SCALAR_TYPE arc = SCALAR_NAME(lesser_arc)(a);
  return SCALAR_LIBM(copysign)(SCALAR_LIBM(fabs)(a) > (SCALAR_TYPE)0.5 ? SCALAR_NAME(turned)(1, -arc) : arc, a);
}

SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(acos)(SCALAR_TYPE a) {
  SCALAR_TYPE arc = SCALAR_LIBM(copysign)(SCALAR_NAME(lesser_arc)(a), a);
  int is_far = SCALAR_LIBM(fabs)(a) > (SCALAR_TYPE)0.5;
  return SCALAR_NAME(turned)(is_far ? 1 - SCALAR_LIBM(copysign)((SCALAR_TYPE)1, a) : 1, is_far ? arc : -arc);
}

/* Very large and very small sides are scaled, so that their squares keep their bits. An infinity wins over NaN. */
SCALAR_FUNCTION SCALAR_TYPE SCALAR_NAME(hypot)(SCALAR_TYPE a, SCALAR_TYPE b) {
  SCALAR_TYPE x = SCALAR_LIBM(fabs)(a), y = SCALAR_LIBM(fabs)(b), longer = x > y ? x : y, shorter = x > y ? y : x;
  int is_large = longer > SCALAR_BY_WIDTH(0x1p60, 0x1p500), is_small = longer < SCALAR_BY_WIDTH(0x1p-40, 0x1p-400);
  SCALAR_TYPE scale = is_large ? SCALAR_BY_WIDTH(0x1p-70, 0x1p-600) : is_small ? SCALAR_BY_WIDTH(0x1p100, 0x1p700) : 1;
  longer *= scale;
  shorter *= scale;
  SCALAR_TYPE length = SCALAR_LIBM(sqrt)(SCALAR_NAME(muladd)(longer, longer, shorter * shorter)) *
                       SCALAR_FROM_BITS(2 * SCALAR_TO_BITS(1) - SCALAR_TO_BITS(scale));
  return ((x == (SCALAR_TYPE)INFINITY) | (y == (SCALAR_TYPE)INFINITY)) ? (SCALAR_TYPE)INFINITY : length;
}

#undef SCALAR_RIGHT_ANGLE
#undef SCALAR_RIGHT_ANGLE_LOW
