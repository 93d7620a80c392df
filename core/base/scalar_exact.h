/* Part of scalar.h: products and sums that round once or not at all. Each gives the same bits with and without a fused
   multiply-add instruction. */

#if defined(__CUDA_ARCH__) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
#define SCALAR_FUSED BUILT_IN
#endif

/* What `sum`, the rounded a + b, left out. */
SCALAR_FUNCTION double scalar_sum_error(double a, double b, double sum) {
  double from_b = sum - a;
  return (a - (sum - from_b)) + (b - from_b);
}

/* a * b + c, rounded once. The product is exact in f64, and a sum rounded to odd there can be rounded again. */
SCALAR_FUNCTION float scalar_muladd_f32(float a, float b, float c) {
#ifdef SCALAR_FUSED
  return SCALAR_FUSED(fmaf)(a, b, c);
#else
  double product = (double)a * b, sum = product + c, error = scalar_sum_error(product, c, sum);
  uint64_t bits = scalar_f64_bits(sum), inexact = scalar_f64_bits(fabs(error) > 0 ? 2.0 : 0.0) >> 62;
  return (float)scalar_f64_from_bits((bits - ((bits ^ scalar_f64_bits(error)) >> 63 & inexact)) | inexact);
#endif
}

/* Rounded twice, since a single rounding would take some forty operations without the instruction. */
SCALAR_FUNCTION double scalar_muladd_f64(double a, double b, double c) { return a * b + c; }

/* a * b + c, where the product is exact, so that fusing does not show. */
SCALAR_FUNCTION float scalar_exact_muladd_f32(float a, float b, float c) {
#ifdef SCALAR_FUSED
  return SCALAR_FUSED(fmaf)(a, b, c);
#else
  return a * b + c;
#endif
}

SCALAR_FUNCTION double scalar_exact_muladd_f64(double a, double b, double c) {
#ifdef SCALAR_FUSED
  return SCALAR_FUSED(fma)(a, b, c);
#else
  return a * b + c;
#endif
}

/* What `product`, the rounded a * b, left out. It must be far from overflow and underflow. */
SCALAR_FUNCTION float scalar_product_error_f32(float a, float b, float product) {
#ifdef SCALAR_FUSED
  return SCALAR_FUSED(fmaf)(a, b, -product);
#else
  return (float)((double)a * b - product);
#endif
}

SCALAR_FUNCTION double scalar_product_error_f64(double a, double b, double product) {
#ifdef SCALAR_FUSED
  return SCALAR_FUSED(fma)(a, b, -product);
#else
  /* Dekker's product of halves. */
  double a_scaled = a * 134217729.0, a_high = a_scaled - (a_scaled - a), a_low = a - a_high;
  double b_scaled = b * 134217729.0, b_high = b_scaled - (b_scaled - b), b_low = b - b_high;
  return (((a_high * b_high - product) + a_high * b_low) + a_low * b_high) + a_low * b_low;
#endif
}

/* The upper 64 bits of a * b + carry. */
SCALAR_FUNCTION uint64_t scalar_high_product(uint64_t a, uint64_t b, uint64_t carry) {
#ifdef UINT128
  return (uint64_t)(((UINT128)a * b + carry) >> 64);
#else
  uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX) + (carry & UINT32_MAX);
  uint64_t middle = (a >> 32) * (b & UINT32_MAX) + (low >> 32) + (carry >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & UINT32_MAX) * (b >> 32) + (middle & UINT32_MAX)) >> 32);
#endif
}
