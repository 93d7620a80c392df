/* The functions that generated kernels call, one for each op and dtype. kerf embeds their PTX, and cuda/ptx.c
   copies those that a kernel needs into its text. */
#include "elements.cuh"

/* Every function takes two registers of its dtype, `a` and `b`, and may ignore the second. */
#define FUNCTION(name, dtype, ...)                                                                                    \
  DEVICE auto compute_##name##_##dtype(dtype##_element a, [[maybe_unused]] dtype##_element b) { return __VA_ARGS__; } \
  LIBRARY_FUNCTION(kerf_##name##_##dtype, bits_for<dtype##_element>,                                                  \
                   to_bits(compute_##name##_##dtype(from_bits<dtype##_element>(a), from_bits<dtype##_element>(b))))

#define FOR_INTEGERS(X, ...) \
  X(i8, __VA_ARGS__)         \
  X(i16, __VA_ARGS__)        \
  X(i32, __VA_ARGS__)        \
  X(i64, __VA_ARGS__) X(u8, __VA_ARGS__) X(u16, __VA_ARGS__) X(u32, __VA_ARGS__) X(u64, __VA_ARGS__)
#define FOR_FLOATS(X, ...) X(f32, __VA_ARGS__) X(f64, __VA_ARGS__)
#define FOR_NUMBERS(X, ...) FOR_INTEGERS(X, __VA_ARGS__) FOR_FLOATS(X, __VA_ARGS__)
#define FOR_DTYPES(X, ...) X(bool, __VA_ARGS__) X(f16, __VA_ARGS__) X(bf16, __VA_ARGS__) FOR_NUMBERS(X, __VA_ARGS__)

#define OPERANDS_1 (a)
#define OPERANDS_2 (a, b)
#define ELEMENTWISE(dtype, name, operands) FUNCTION(name, dtype, scalar_##name##_##dtype OPERANDS_##operands)
#define KERF_ELEMENTWISE(opcode, name, operands, domain, typing) FOR_##domain(ELEMENTWISE, name, operands)
#include "base/elementwise.def"

template <class T>
DEVICE uint64_t wrapped(T value) {
  return std::is_floating_point_v<T> ? scalar_wrap_f64((double)value) : (uint64_t)value;
}

#define CAST(to, from) FUNCTION(to##_from, from, cast<from##_dtype, to##_dtype>(a))
#define KERF_DTYPE(constant, name, long_name, type, family) \
  FOR_DTYPES(CAST, name) FUNCTION(wrap, name, wrapped(widened<name##_dtype>(a)))
#include "base/dtypes.def"

template <bool IsGreatest, class T>
DEVICE T extreme(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    T number = extreme_number<IsGreatest>(a, b);
    return a != a || b != b ? (T)NAN : number;
  } else {
    return (a < b) == IsGreatest ? b : a;
  }
}

/* The steps of reductions. `undercuts` and `exceeds` count NaN as the most extreme. */
#define EXTREMES(dtype, unused)                  \
  FUNCTION(least, dtype, extreme<false>(a, b))   \
  FUNCTION(greatest, dtype, extreme<true>(a, b)) \
  FUNCTION(undercuts, dtype, !(a >= b) && b == b) FUNCTION(exceeds, dtype, !(a <= b) && b == b)
FOR_NUMBERS(EXTREMES, )
