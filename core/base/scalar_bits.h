/* Part of scalar.h: the bits of floats, and the two 16-bit formats. A NaN keeps its sign and the top of its payload. */

SCALAR_FUNCTION uint32_t scalar_f32_bits(float a) {
  uint32_t bits;
  memcpy(&bits, &a, sizeof bits);
  return bits;
}

SCALAR_FUNCTION float scalar_f32_from_bits(uint32_t bits) {
  float a;
  memcpy(&a, &bits, sizeof a);
  return a;
}

SCALAR_FUNCTION uint64_t scalar_f64_bits(double a) {
  uint64_t bits;
  memcpy(&bits, &a, sizeof bits);
  return bits;
}

SCALAR_FUNCTION double scalar_f64_from_bits(uint64_t bits) {
  double a;
  memcpy(&a, &bits, sizeof a);
  return a;
}

SCALAR_FUNCTION float scalar_bf16_to_f32(uint16_t a) { return scalar_f32_from_bits((uint32_t)a << 16); }

SCALAR_FUNCTION uint16_t scalar_f32_to_bf16(float a) {
  uint32_t bits = scalar_f32_bits(a);
  uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);
  return (uint16_t)((a != a ? bits | 0x400000 : rounded) >> 16);
}

/* NaNs come out quiet, as they do from the conversion instructions. */
SCALAR_FUNCTION float scalar_f16_to_f32(uint16_t a) {
  int32_t magnitude = a & 0x7fff;
  uint32_t shifted = (uint32_t)magnitude << 13;
  uint32_t subnormal = scalar_f32_bits((float)magnitude * (1.0f / (1 << 24)));
  uint32_t finite = magnitude < 0x400 ? subnormal : shifted + ((127 - 15) << 23);
  uint32_t special = shifted | (magnitude > 0x7c00 ? 0x7fc00000 : 0x7f800000);
  return scalar_f32_from_bits((magnitude < 0x7c00 ? finite : special) | (uint32_t)(a & 0x8000) << 16);
}

SCALAR_FUNCTION uint16_t scalar_f32_to_f16(float a) {
  uint32_t bits = scalar_f32_bits(a);
  int32_t magnitude = (int32_t)(bits & 0x7fffffff);
  /* The last place of 0.5f is f16's smallest subnormal, so the addition does the rounding. */
  uint32_t subnormal = scalar_f32_bits(fabsf(a) + 0.5f) - scalar_f32_bits(0.5f);
  uint32_t normal = ((uint32_t)magnitude - ((127 - 15) << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  uint32_t special = magnitude > 0x7f800000 ? 0x7e00 | (bits >> 13 & 0x3ff) : 0x7c00;
  uint32_t finite = magnitude < (127 - 14) << 23 ? subnormal : normal;
  return (uint16_t)((magnitude < (127 + 16) << 23 ? finite : special) | (bits >> 16 & 0x8000));
}

/* Rounding to odd records in the last bit that something was lost. A second rounding, to a format at least two bits
   shorter, then gives what a single one would have. */
SCALAR_FUNCTION float scalar_f64_to_odd_f32(double a) {
  float nearest = (float)a;
  uint32_t toward_zero = scalar_f32_bits(nearest) - (fabs((double)nearest) > fabs(a));
  return scalar_f32_from_bits(toward_zero | ((double)nearest != a));
}

SCALAR_FUNCTION double scalar_u64_to_odd_f64(uint64_t a) {
  uint64_t low = a >> 53 ? a & 0x7ff : 0;
  return (double)((a - low) | (low ? 0x800 : 0));
}

SCALAR_FUNCTION double scalar_i64_to_odd_f64(int64_t a) {
  return a < 0 ? -scalar_u64_to_odd_f64(0 - (uint64_t)a) : scalar_u64_to_odd_f64((uint64_t)a);
}

SCALAR_FUNCTION uint16_t scalar_f64_to_f16(double a) { return scalar_f32_to_f16(scalar_f64_to_odd_f32(a)); }
SCALAR_FUNCTION uint16_t scalar_i64_to_f16(int64_t a) { return scalar_f64_to_f16(scalar_i64_to_odd_f64(a)); }
SCALAR_FUNCTION uint16_t scalar_u64_to_f16(uint64_t a) { return scalar_f64_to_f16(scalar_u64_to_odd_f64(a)); }

SCALAR_FUNCTION uint16_t scalar_f64_to_bf16(double a) { return scalar_f32_to_bf16(scalar_f64_to_odd_f32(a)); }
SCALAR_FUNCTION uint16_t scalar_i64_to_bf16(int64_t a) { return scalar_f64_to_bf16(scalar_i64_to_odd_f64(a)); }
SCALAR_FUNCTION uint16_t scalar_u64_to_bf16(uint64_t a) { return scalar_f64_to_bf16(scalar_u64_to_odd_f64(a)); }
