/* Values as the bits of a lane, and casts between any two dtypes. */
#pragma once

#include "base/scalar.h"
#include "program_arguments.h"
#include "walk.cuh"

template <class T>
DEVICE T from_bits(uint64_t bits) {
  return (T)bits;
}

template <>
DEVICE_METHOD float from_bits(uint64_t bits) {
  return scalar_f32_from_bits((uint32_t)bits);
}

template <>
DEVICE_METHOD double from_bits(uint64_t bits) {
  return scalar_f64_from_bits(bits);
}

template <class T>
DEVICE uint64_t to_bits(T value) {
  return (uint64_t)value;
}

DEVICE uint64_t to_bits(float value) { return scalar_f32_bits(value); }
DEVICE uint64_t to_bits(double value) { return scalar_f64_bits(value); }

#define CONVERSION(source, name, constant) \
  case KERF_##constant: return to_bits(scalar_##source##_to_##name(value));

DEVICE uint64_t convert(int64_t value, uint32_t dtype) {
  switch (dtype) {
#define KERF_DTYPE(constant, name, long_name, type, family) CONVERSION(i64, name, constant)
#include "base/dtypes.def"
  }
  return 0;
}

DEVICE uint64_t convert(uint64_t value, uint32_t dtype) {
  switch (dtype) {
#define KERF_DTYPE(constant, name, long_name, type, family) CONVERSION(u64, name, constant)
#include "base/dtypes.def"
  }
  return 0;
}

DEVICE uint64_t convert(double value, uint32_t dtype) {
  switch (dtype) {
#define KERF_DTYPE(constant, name, long_name, type, family) CONVERSION(f64, name, constant)
#include "base/dtypes.def"
  }
  return 0;
}

#undef CONVERSION

DEVICE bool is_float(uint32_t family) { return family >= LANE_F32; }

/* The 64 bits of a lane of any family but the 16-bit floats. */
DEVICE double as_double(uint64_t bits, uint32_t family) {
  if (family == LANE_F32) return from_bits<float>(bits);
  if (family == LANE_F64) return from_bits<double>(bits);
  return family == LANE_SIGNED ? (double)(int64_t)bits : (double)bits;
}

DEVICE uint64_t convert(uint64_t bits, uint32_t family, uint32_t dtype) {
  if (family == LANE_SIGNED) return convert((int64_t)bits, dtype);
  if (family == LANE_UNSIGNED) return convert(bits, dtype);
  return convert(family == LANE_F32 ? from_bits<float>(bits) : from_bits<double>(bits), dtype);
}

DEVICE void store_element(uint64_t address, uint32_t width, uint64_t bits) {
  if (width == 8 && address % 8 == 0) return store(address, bits);
  if (width == 4 && address % 4 == 0) return store(address, (uint32_t)bits);
  store_bytes(address, width, bits);
}
