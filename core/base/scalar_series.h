/* Part of scalar.h: Chebyshev fits of what is left of each function after its first terms. They use no FMA, so every
   instruction set gives the same bits, and they pair terms up to shorten the chain of dependent operations. */

/* e^r - 1 - r, for |r| <= log(2) / 2. */
SCALAR_FUNCTION float scalar_exp_rest_f32(float r) {
  float r2 = r * r;
  return r2 * ((0.5f + r * 1.6666576e-1f) + r2 * ((4.1666552e-2f + r * 8.363233e-3f) + r2 * 1.392625e-3f));
}

SCALAR_FUNCTION double scalar_exp_rest_f64(double r) {
  double r2 = r * r, r4 = r2 * r2;
  double low = (0.1666666666666667 + r * 0.04166666666666667) + r2 * (0.008333333333326084 + r * 0.0013888888888883711);
  double middle =
      (0.0001984126987500228 + r * 2.480158732567746e-5) + r2 * (2.755725517000089e-6 + r * 2.755727347871858e-7);
  double high = 2.5105312729622103e-8 + r * 2.09147553258932e-9;
  return r2 * (0.5 + r * (low + r4 * (middle + r4 * high)));
}

/* 2 atanh(s) / s - 2 from z = s^2, for |s| <= 3 - sqrt(8). */
SCALAR_FUNCTION float scalar_atanh_rest_f32(float z) { return z * (0.66666687f + z * (0.3998878f + z * 0.2957995f)); }

SCALAR_FUNCTION double scalar_atanh_rest_f64(double z) {
  double z2 = z * z;
  double low = (0.666666666666667 + z * 0.39999999999899505) + z2 * (0.28571428625975487 + z * 0.2222221113479508);
  double high = (0.18182889125261723 + z * 0.15331721600556042) + z2 * 0.14616449685043406;
  return z * (low + z2 * z2 * high);
}

/* sin(r) and cos(r), for |r| <= pi / 4. */
SCALAR_FUNCTION float scalar_sin_near_f32(float r) {
  float z = r * r;
  return r + r * z * (-0.16666667f + z * (8.333332e-3f + z * (-1.9840084e-4f + z * 2.724962e-6f)));
}

SCALAR_FUNCTION float scalar_cos_near_f32(float r) {
  float z = r * r;
  return 1 - z * (0.5f - z * (4.1666664e-2f + z * (-1.3888301e-3f + z * 2.454769e-5f)));
}

/* The same of r + tail, where the tail is within r's last place. */
SCALAR_FUNCTION double scalar_sin_near_f64(double r, double tail) {
  double z = r * r, z2 = z * z;
  double low =
      (0.008333333333333331 - z * 0.0001984126984126506) + z2 * (2.7557319219335453e-6 - z * 2.5052106231157904e-8);
  double rest = low + z2 * z2 * (1.605853141458901e-10 - z * 7.586685070091267e-13);
  return r + (r * z * -0.16666666666666666 + (z * (r * z * rest - tail / 2) + tail));
}

SCALAR_FUNCTION double scalar_cos_near_f64(double r, double tail) {
  double z = r * r, z2 = z * z, rough = 1 - z / 2;
  double low =
      (0.041666666666666664 - z * 0.0013888888888887395) + z2 * (2.4801587298763433e-5 - z * 2.7557317270560326e-7);
  double rest = low + z2 * z2 * (2.0876146024689747e-9 - z * 1.1382614868556325e-11);
  return rough + (((1 - rough) - z / 2) + (z2 * rest - r * tail));
}
