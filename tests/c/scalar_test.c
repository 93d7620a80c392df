/* Element maths against definitions in long double, and against answers worked out by hand. */
#include "base/scalar.h"

#include "operands.h"

/* MinGW's fma and sinl are too rough to be references. The digests hold its builds to the same bits instead. */
static void needs_exact_library(void) {
#ifdef __MINGW32__
  skip();
#endif
}

static void halves_convert_both_ways_at_every_value_and_tie(void **state) {
  (void)state;
  for (kerf_dtype dtype = KERF_F16; dtype <= KERF_BF16; dtype++) {
    bool is_f16 = dtype == KERF_F16;
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
      float wide = is_f16 ? scalar_f16_to_f32((uint16_t)bits) : scalar_bf16_to_f32((uint16_t)bits);
      assert_true(element_same(KERF_F32, scalar_f32_bits(wide), element_cast(KERF_F32, element_value(dtype, bits))));
      double next = (double)element_value(dtype, (bits + 1) & UINT16_MAX);
      double tie = isinf(next) ? 1.5 * wide - (double)element_value(dtype, bits - 1) / 2 : (wide + next) / 2;
      double near[] = {wide,
                       tie,
                       nextafter(tie, 0),
                       nextafter(tie, 2 * tie),
                       nextafterf((float)tie, 0),
                       nextafterf((float)tie, (float)(2 * tie))};
      for (int i = 0; i < 6; i++) {
        float single = (float)near[i];
        assert_true(element_same(dtype, is_f16 ? scalar_f64_to_f16(near[i]) : scalar_f64_to_bf16(near[i]),
                                 element_cast(dtype, near[i])));
        assert_true(element_same(dtype, is_f16 ? scalar_f32_to_f16(single) : scalar_f32_to_bf16(single),
                                 element_cast(dtype, single)));
      }
    }
  }
}

static void wide_integers_round_to_bf16_once(void **state) {
  (void)state;
  for (int shift = 1; shift < 55; shift++) {
    for (int64_t nudge = -1; nudge <= 1; nudge++) {
      int64_t near_tie = (INT64_C(0x101) << shift) + nudge;
      assert_int_equal(scalar_i64_to_bf16(near_tie), element_cast(KERF_BF16, near_tie));
      assert_int_equal(scalar_i64_to_bf16(-near_tie), element_cast(KERF_BF16, -near_tie));
      assert_int_equal(scalar_u64_to_bf16((uint64_t)near_tie * 2 + 1), element_cast(KERF_BF16, 2.0L * near_tie + 1));
    }
  }
}

static void integer_division_floors_and_never_traps(void **state) {
  (void)state;
  for (int a = -128; a < 128; a++) {
    for (int b = -128; b < 128; b++) {
      int quotient = b ? (int)floor((double)a / b) : 0, remainder = b ? a - quotient * b : 0;
      assert_int_equal(scalar_idiv_i8((int8_t)a, (int8_t)b), (int8_t)quotient);
      assert_int_equal(scalar_mod_i8((int8_t)a, (int8_t)b), remainder);
      assert_int_equal(scalar_idiv_i64(a, b), quotient);
      assert_int_equal(scalar_mod_i32(a, b), remainder);
    }
  }
  draw_seed(1);
  for (int i = 0; i < 100000; i++) {
    uint32_t a = (uint32_t)draw_bits(), b = (uint32_t)draw_bits() >> draw(0, 31) | 1;
    assert_int_equal(scalar_idiv_u32(a, b), a / b);
    assert_int_equal(scalar_mod_u16((uint16_t)a, (uint16_t)b), (uint16_t)a % (uint16_t)b);
  }
  assert_int_equal(scalar_idiv_i64(INT64_MIN, -1), INT64_MIN);
  assert_int_equal(scalar_mod_i32(INT32_MIN, -1), 0);
  assert_int_equal(scalar_idiv_u64(7, 0), 0);
}

static void integer_powers_wrap_and_truncate(void **state) {
  (void)state;
  assert_int_equal(scalar_pow_i32(-3, 5), -243);
  assert_int_equal(scalar_pow_u8(3, 6), 729 % 256);
  assert_int_equal(scalar_pow_i64(0, 0), 1);
  assert_int_equal(scalar_pow_i64(2, -1), 0);
  assert_int_equal(scalar_pow_i8(-1, -3), -1);
  assert_int_equal(scalar_pow_i16(-1, INT16_MIN), 1);
}

static void assert_same_double(double actual, double expected) {
  if (!element_same(KERF_F64, scalar_f64_bits(actual), scalar_f64_bits(expected)))
    fail_msg("%a is not %a", actual, expected);
}

static void float_division_floors_as_python_does(void **state) {
  (void)state;
  static const double cases[][4] = {
      {7, 2, 3, 1},
      {-7, 2, -4, 1},
      {7, -2, -4, -1},
      {-6, 2, -3, 0},
      {6, -2, -3, -0.0},
      {-0.0, 3, -0.0, 0},
      {1, 0.1, 9, 0.09999999999999995},
      {-1, INFINITY, -1, INFINITY},
      {1, INFINITY, 0, 1},
      {1, 0, INFINITY, NAN},
      {INFINITY, 2, NAN, NAN},
      {-1e-30, 1, -1, 1},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    assert_same_double(scalar_idiv_f64(cases[i][0], cases[i][1]), cases[i][2]);
    assert_same_double(scalar_mod_f64(cases[i][0], cases[i][1]), cases[i][3]);
  }
}

static void the_branch_free_remainder_is_exact_or_gives_up(void **state) {
  (void)state;
  draw_seed(2);
  int answered = 0;
  for (int i = 0; i < 300000; i++) {
    double b =
        ldexp((double)((int64_t)draw_bits() | (draw(0, 1) ? INT64_MAX >> draw(0, 9) : 1)), (int)draw(-1130, 900));
    double a = b * (double)(draw_bits() >> draw(36, 63));
    a = draw(0, 1) ? a + b * (double)draw(-999, 999) / 1000 : nextafter(a, draw(0, 1) ? INFINITY : -INFINITY);
    double tried = scalar_try_fmod(a, b);
    if (tried == tried) assert_same_double(tried, fmod(a, b)), answered++;
  }
  assert_true(answered > 200000);
}

static void assert_within(const char *name, kerf_dtype dtype, double a, double actual, long double exact, double ulps) {
  int digits = dtype == KERF_F32 ? FLT_MANT_DIG : DBL_MANT_DIG, least = dtype == KERF_F32 ? FLT_MIN_EXP : DBL_MIN_EXP;
  double rounded = dtype == KERF_F32 ? (float)exact : (double)exact;
  if (!isfinite(rounded) || exact == 0) {
    assert_same_double(actual, rounded);
    return;
  }
  long double ulp = ldexpl(1, (int)fmax(ilogbl(exact) + 1, least) - digits);
  if (!(fabsl(actual - exact) <= ulps * ulp)) fail_msg("%s(%a) is %Lg ulps out", name, a, (actual - exact) / ulp);
}

static double draw_argument(kerf_dtype dtype) {
  if (draw(0, 1)) return (double)element_value(dtype, draw_element(dtype, true));
  return (double)element_value(dtype, element_cast(dtype, ldexpl((int64_t)draw_bits(), (int)draw(-68, -45))));
}

static long double sigmoidl(long double a) { return 1 / (1 + expl(-a)); }

/* X(name, bound in f32, bound in f64, arguments) */
/* clang-format off */
#define FOR_FUNCTIONS(X) \
  X(exp, 1, 1, a) X(log, 1, 1, a) X(log1p, 1, 1, a) X(log10, 1, 1, a) X(pow, 0.51, 1, a, b) \
  X(log2, 1.5, 1.5, a) X(expm1, 1.5, 1.5, a) X(acos, 1.5, 1.5, a) X(hypot, 1.5, 1.5, a, b) X(sin, 2, 1, a) \
  X(cos, 2, 1, a) X(erf, 2, 2, a) X(tan, 3, 3, a) X(asin, 3, 3, a) X(atan, 3, 3, a) \
  X(atan2, 3, 3, a, b) X(tanh, 3, 3, a) X(sigmoid, 3, 3, a)
/* clang-format on */

static void check_functions_f32(float a, float b) {
#define CHECK_F32(name, f32, f64, ...) \
  assert_within(#name, KERF_F32, a, scalar_##name##_f32(__VA_ARGS__), name##l(__VA_ARGS__), f32);
  FOR_FUNCTIONS(CHECK_F32)
}

static void check_functions_f64(double a, double b) {
#define CHECK_F64(name, f32, f64, ...) \
  assert_within(#name, KERF_F64, a, scalar_##name##_f64(__VA_ARGS__), name##l(__VA_ARGS__), f64);
  FOR_FUNCTIONS(CHECK_F64)
}

static void functions_follow_c_at_the_edges(void **state) {
  (void)state;
  needs_exact_library();
  /* The last is the double that is nearest to a multiple of pi / 2. */
  static const double sizes[] = {0,
                                 0.5,
                                 1,
                                 2,
                                 3,
                                 88.7,
                                 103,
                                 709.7,
                                 745,
                                 1e-45,
                                 5e-324,
                                 1e22,
                                 FLT_MAX,
                                 DBL_MAX,
                                 INFINITY,
                                 NAN,
                                 0x1.6ac5b262ca1ffp+849};
  enum { EDGES = 2 * sizeof sizes / sizeof *sizes };
  for (int i = 0; i < EDGES; i++) {
    for (int k = 0; k < EDGES; k++) {
      double a = i % 2 ? -sizes[i / 2] : sizes[i / 2], b = k % 2 ? -sizes[k / 2] : sizes[k / 2];
      check_functions_f32((float)a, (float)b);
      check_functions_f64(a, b);
    }
  }
  double power = 1;
  for (int exponent = 0; exponent <= 22; exponent++, power *= 10) {
    assert_same_double(scalar_pow_f64(10, exponent), power);
    assert_same_double(scalar_log10_f64(power), exponent);
    if (exponent <= 10) assert_same_double(scalar_log10_f32((float)power), exponent);
  }
  for (int exponent = -1074; exponent < 1024; exponent++)
    assert_same_double(scalar_log2_f64(ldexp(1, exponent)), exponent);
  for (uint32_t bits = scalar_f32_bits(1.56f); bits < scalar_f32_bits(1.58f); bits++)
    assert_true(scalar_sin_near_f32(scalar_f32_from_bits(bits)) <= 1);
  assert_same_double(scalar_cos_f32(0), 1);
}

/* This file is built without the instruction, where there is a choice. Ties are where two roundings would show. */
static void multiply_add_rounds_once(void **state) {
  (void)state;
  needs_exact_library();
  draw_seed(4);
  for (int i = 0; i < 200000; i++) {
    float a = 1 + ldexpf((float)draw(1, 9), -23), b = ldexpf(2 - a, (int)draw(-26, -23)) * (draw(0, 1) ? 1.0f : -1.0f);
    float c = 1 + ldexpf((float)draw(0, 999), -23);
    if (i % 2)
      a = (float)draw_argument(KERF_F32), b = (float)draw_argument(KERF_F32), c = (float)draw_argument(KERF_F32);
    assert_same_double(scalar_muladd_f32(a, b, c), fmaf(a, b, c));
    double x = ldexp((double)(int64_t)draw_bits(), -60), y = ldexp((double)(int64_t)draw_bits(), -70);
    assert_true(scalar_product_error_f64(x, y, x * y) == fma(x, y, -(x * y)));
  }
}

static void functions_keep_their_stated_accuracy(void **state) {
  (void)state;
  needs_exact_library();
  draw_seed(3);
  for (int i = 0; i < 60000; i++) {
    double x = draw_argument(KERF_F64), y = draw(0, 1) ? draw_argument(KERF_F64) : (double)draw(-5, 5);
    float a = (float)draw_argument(KERF_F32), b = (float)(draw(0, 1) ? draw_argument(KERF_F32) : (double)draw(-5, 5));
    if (i % 4 == 0) { /* powers that span the whole range */
      y = (double)draw(-700, 700) / log(fabs(x));
      b = (float)draw(-88, 88) / logf(fabsf(a));
    }
    /* C's pow and hypot treat signalling NaNs apart. */
    check_functions_f32(a == a ? a : NAN, b == b ? b : NAN);
    check_functions_f64(x == x ? x : NAN, y == y ? y : NAN);
  }
  /* Next to a zero, nearly all of the argument cancels. */
  for (int turns = 1; turns < 340000; turns++) {
    double x = (double)(turns * acosl(0));
    bool is_odd = turns % 2;
    assert_within("zero", KERF_F64, x, is_odd ? scalar_cos_f64(x) : scalar_sin_f64(x), is_odd ? cosl(x) : sinl(x), 1);
    float a = (float)x;
    assert_within("zero", KERF_F32, a, is_odd ? scalar_cos_f32(a) : scalar_sin_f32(a), is_odd ? cosl(a) : sinl(a), 2);
  }
  assert_same_double(scalar_exp_f64(0), 1);
  assert_same_double(scalar_exp_f64(1), M_E);
  assert_same_double(scalar_log_f64(M_E), 1);
}

static void nan_wins_extremes_and_halves_round_to_even(void **state) {
  (void)state;
  assert_true(isnan(scalar_minimum_f32(NAN, 1)) && isnan(scalar_minimum_f32(1, NAN)));
  assert_true(isnan(scalar_maximum_f64(NAN, 1)) && isnan(scalar_maximum_f64(1, NAN)));
  assert_same_double(scalar_round_f64(2.5), 2);
  assert_same_double(scalar_round_f32(3.5f), 4);
  assert_same_double(scalar_round_f64(-0.5), -0.0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(halves_convert_both_ways_at_every_value_and_tie),
      cmocka_unit_test(wide_integers_round_to_bf16_once),
      cmocka_unit_test(integer_division_floors_and_never_traps),
      cmocka_unit_test(integer_powers_wrap_and_truncate),
      cmocka_unit_test(float_division_floors_as_python_does),
      cmocka_unit_test(the_branch_free_remainder_is_exact_or_gives_up),
      cmocka_unit_test(multiply_add_rounds_once),
      cmocka_unit_test(functions_follow_c_at_the_edges),
      cmocka_unit_test(functions_keep_their_stated_accuracy),
      cmocka_unit_test(nan_wins_extremes_and_halves_round_to_even),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
