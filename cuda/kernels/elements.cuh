/* Elements as the bits of a register, and casts between any two dtypes. */
#pragma once

#include <type_traits>

#include "base/scalar.h"
#include "walk.cuh"

template <kerf_dtype Dtype>
struct stored;

#define KERF_DTYPE(constant, name, long_name, c_type, family)                \
  using name##_element = c_type;                                             \
  constexpr kerf_dtype name##_dtype = KERF_##constant;                       \
  template <>                                                                \
  struct stored<KERF_##constant> {                                           \
    using type = c_type;                                                     \
    DEVICE type from(int64_t value) { return scalar_i64_to_##name(value); }  \
    DEVICE type from(uint64_t value) { return scalar_u64_to_##name(value); } \
    DEVICE type from(float value) { return scalar_f32_to_##name(value); }    \
    DEVICE type from(double value) { return scalar_f64_to_##name(value); }   \
  };
#include "base/dtypes.def"

/* The register that holds a T. Above a narrow one, its bits may be anything. */
template <class T>
using bits_for = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
DEVICE T from_bits(uint64_t bits) {
  if constexpr (std::is_same_v<T, float>) return scalar_f32_from_bits((uint32_t)bits);
  if constexpr (std::is_same_v<T, double>) return scalar_f64_from_bits(bits);
  return (T)bits;
}

template <class T>
DEVICE bits_for<T> to_bits(T value) {
  return (bits_for<T>)value;
}

DEVICE uint32_t to_bits(float value) { return scalar_f32_bits(value); }
DEVICE uint64_t to_bits(double value) { return scalar_f64_bits(value); }

/* The same value as an int64_t, a uint64_t, a float or a double. */
template <kerf_dtype Dtype, class T>
DEVICE auto widened(T element) {
  if constexpr (Dtype == KERF_F16) {
    return widen_f16(element);
  } else if constexpr (Dtype == KERF_BF16) {
    return scalar_bf16_to_f32(element);
  } else if constexpr (std::is_floating_point_v<T>) {
    return element;
  } else {
    return (std::conditional_t<Dtype == KERF_U64, uint64_t, int64_t>)element;
  }
}

template <kerf_dtype From, kerf_dtype To, class T>
DEVICE typename stored<To>::type cast(T element) {
  auto value = widened<From>(element);
  /* f32 holds these exactly, and has the quick conversions. */
  if constexpr ((To == KERF_F16 || To == KERF_BF16) && (sizeof(T) <= 2 || From == KERF_F32)) {
    return To == KERF_F16 ? narrow_to_f16((float)value) : scalar_f32_to_bf16((float)value);
  } else {
    return stored<To>::from(value);
  }
}
