/* Part of scalar.h: minimax and Chebyshev fits of what is left of each function after its first terms. Seeded normal
   draws depend on every bit of the f64 logarithm, sine and cosine. */

#ifdef __CUDACC__
#define SCALAR_UNROLLED _Pragma("unroll")
#else
#define SCALAR_UNROLLED UNROLL(20)
#endif

/* c[0] + c[1] * x + ... */
#define SCALAR_POLYNOMIAL(dtype, x, c) scalar_polynomial_##dtype(x, c, sizeof(c) / sizeof *(c))

SCALAR_FUNCTION float scalar_polynomial_f32(float x, const float *c, int count) {
  float sum = c[count - 1];
  SCALAR_UNROLLED for (int i = count - 2; i >= 0; i--) sum = scalar_muladd_f32(sum, x, c[i]);
  return sum;
}

/* Terms are paired up, which halves the chain of dependent operations. The first stays apart, to be added last. */
SCALAR_FUNCTION double scalar_polynomial_f64(double x, const double *c, int count) {
  double square = x * x, sum = count % 2 ? c[count - 2] + x * c[count - 1] : c[count - 1];
  SCALAR_UNROLLED for (int i = count - 3 - count % 2; i > 0; i -= 2) sum = sum * square + (c[i] + x * c[i + 1]);
  return c[0] + x * sum;
}

/* (e^r - 1 - r) / r^2, for |r| <= log(2) / 2. */
SCALAR_FUNCTION float scalar_exp_series_f32(float r) {
  const float c[] = {0.49999994f, 0.1666652f, 0.04166839f, 0.008368772f, 0.0013814676f};
  return SCALAR_POLYNOMIAL(f32, r, c);
}

SCALAR_FUNCTION double scalar_exp_series_f64(double r) {
  const double c[] = {0.5,
                      0.1666666666666667,
                      0.04166666666666667,
                      0.008333333333326084,
                      0.0013888888888883711,
                      0.0001984126987500228,
                      2.480158732567746e-5,
                      2.755725517000089e-6,
                      2.755727347871858e-7,
                      2.5105312729622103e-8,
                      2.09147553258932e-9};
  return SCALAR_POLYNOMIAL(f64, r, c);
}

/* (log(1 + f) - f) / f^2, for 1 + f within a factor sqrt(2) of 1. */
SCALAR_FUNCTION float scalar_log_series_f32(float f) {
  const float c[] = {-0.4999999f, 0.3333331f,   -0.25001356f, 0.20002924f, -0.16614471f,
                     0.14166217f, -0.13186654f, 0.12983343f,  -0.07849554f};
  return SCALAR_POLYNOMIAL(f32, f, c);
}

/* 2 atanh(s) / s - 2 from z = s^2, for |s| <= 3 - sqrt(8). */
SCALAR_FUNCTION double scalar_atanh_rest_f64(double z) {
  double z2 = z * z;
  double low = (0.666666666666667 + z * 0.39999999999899505) + z2 * (0.28571428625975487 + z * 0.2222221113479508);
  double high = (0.18182889125261723 + z * 0.15331721600556042) + z2 * 0.14616449685043406;
  return z * (low + z2 * z2 * high);
}

/* log(1 + f) - f + extra. In f64 it goes by 2 atanh(f / (2 + f)), arranged so that the large terms are exact. */
SCALAR_FUNCTION float scalar_log_rest_f32(float f, float extra) {
  return scalar_muladd_f32(f * f, scalar_log_series_f32(f), extra);
}

SCALAR_FUNCTION double scalar_log_rest_f64(double f, double extra) {
  double s = f / (2 + f), half_square = f * f / 2;
  return (s * (half_square + scalar_atanh_rest_f64(s * s)) + extra) - half_square;
}

/* (sin(r) / r - 1) / z from z = r^2, for |r| <= pi / 2. It is nudged so that the sine reaches 1 and stops there. */
SCALAR_FUNCTION float scalar_sin_series_f32(float z) {
  const float c[] = {-0.1666666f, 0.008333076f, -0.00019809953f, 2.6054574e-06f};
  return SCALAR_POLYNOMIAL(f32, z, c);
}

/* The same of tan, for |r| <= pi / 4. */
SCALAR_FUNCTION float scalar_tan_series_f32(float z) {
  const float c[] = {0.3333311f, 0.13339946f, 0.053319555f, 0.024748197f, 0.0026220605f, 0.009673983f};
  return SCALAR_POLYNOMIAL(f32, z, c);
}

/* sin and cos of r + tail, for |r| <= pi / 4 and a tail within its last place. */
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

/* (atan(r) / r - 1) / z from z = r^2, for |r| <= 1. */
SCALAR_FUNCTION float scalar_atan_series_f32(float z) {
  const float c[] = {-0.33333153f, 0.19993767f, -0.14211002f,  0.10665776f,
                     -0.07551693f, 0.04320545f, -0.016363923f, 0.0029196998f};
  return SCALAR_POLYNOMIAL(f32, z, c);
}

SCALAR_FUNCTION double scalar_atan_series_f64(double z) {
  const double c[] = {-0.3333333333333307,    0.19999999999951745,   -0.14285714282582998,   0.11111111006958646,
                      -0.09090906995562642,   0.07692279668172403,   -0.06666401868865796,   0.0588050944967988,
                      -0.052534099679030166,  0.04721851621007455,   -0.042176484579677036,  0.03660405056583088,
                      -0.029832201782887837,  0.021881196372201935,  -0.013786923572042352,  0.007103777640030386,
                      -0.0028303827770535116, 0.0008094853163804479, -0.0001468349988307899, 1.2628238270099763e-05};
  return SCALAR_POLYNOMIAL(f64, z, c);
}

/* The same of asin, for |r| <= 1 / 2. */
SCALAR_FUNCTION float scalar_asin_series_f32(float z) {
  const float c[] = {0.16666754f, 0.07495252f, 0.04547604f, 0.024152108f, 0.042211752f};
  return SCALAR_POLYNOMIAL(f32, z, c);
}

SCALAR_FUNCTION double scalar_asin_series_f64(double z) {
  const double c[] = {0.16666666666665383,  0.0750000000034299,   0.04464285682349392,  0.03038195933138696,
                      0.022371753514336786, 0.017359771265260678, 0.013884596965024695, 0.012173288019621585,
                      0.006510822153736616, 0.019573972476404394, -0.01629414790855132, 0.03195899703225768};
  return SCALAR_POLYNOMIAL(f64, z, c);
}

/* erf(r) / r - 1 from z = r^2, for |r| <= 1. */
SCALAR_FUNCTION float scalar_erf_series_f32(float z) {
  const float c[] = {0.12837917f,  -0.3761263f,     0.11283618f,  -0.026855119f,
                     0.005190718f, -0.00080306095f, 7.919844e-05f};
  return SCALAR_POLYNOMIAL(f32, z, c);
}

SCALAR_FUNCTION double scalar_erf_series_f64(double z) {
  const double c[] = {0.12837916709551256,    -0.3761263890318334,     0.11283791670936509,    -0.02686617064185895,
                      0.005223977595703308,   -0.0008548325426840149,  0.00012055278534877708, -1.4924424281987186e-05,
                      1.6443601238957305e-06, -1.6179526190317754e-07, 1.3596422249299474e-08, -7.568407996610346e-10};
  return SCALAR_POLYNOMIAL(f64, z, c);
}

/* log(erfc(r)) + r^2 from x = r - 1, for r from 1 to 4 in f32 and to 6 in f64. It is only as close as erf needs. */
SCALAR_FUNCTION float scalar_erfc_series_f32(float x) {
  const float c[] = {-0.8496056f, -0.6389576f, 0.1567629f, -0.040990543f, 0.008980081f, -0.0011311583f};
  return SCALAR_POLYNOMIAL(f32, x, c);
}

SCALAR_FUNCTION double scalar_erfc_series_f64(double x) {
  const double c[] = {-0.8496055099332482,     -0.6389675142347835,    0.15689274364086828,     -0.04156109802957947,
                      0.010033825218613424,    -0.0019779014293185193, 0.00023731719792242852,  2.6294439504557713e-05,
                      -2.7195643883737414e-05, 9.667108779924319e-06,  -2.1279181977081465e-06, 2.0201903762349183e-07,
                      5.943375833900831e-08,   -3.391421691869744e-08, 8.653557226848738e-09,   -1.3421455985597313e-09,
                      1.2166756650923297e-10,  -4.971872109067519e-12};
  return SCALAR_POLYNOMIAL(f64, x, c);
}
