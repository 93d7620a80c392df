/* Takes the place of cuda/kernels/machine.cuh, so that a C++ compiler builds the kernels' source for the host. */
#define KERF_CUDA_KERNELS_MACHINE_CUH

#include <cstring>

#include "base/scalar.h"
#include "executor.h"

#define DEVICE static inline
#define DEVICE_METHOD inline
#define UNROLLED
#define ROLLED

#define ENTRY(name, argument_type, resident, ...)                                             \
  __attribute__((constructor)) static void name() {                                           \
    auto run = [](const emulated_kernel *, const void *given) {                               \
      __VA_ARGS__(*static_cast<const argument_type *>(given));                                \
    };                                                                                        \
    static const emulated_kernel kernel = {#name, sizeof(argument_type), BLOCK_THREADS, run}; \
    executor_register(&kernel);                                                               \
  }

#define LIBRARY_FUNCTION(name, bits, ...) \
  static const bool name =                \
      (executor_register_function(#name, [](uint64_t a, uint64_t b) -> uint64_t { return __VA_ARGS__; }), true);

DEVICE uint32_t thread_index() { return executor.thread; }
DEVICE uint32_t thread_count() { return executor.threads; }
DEVICE uint32_t block_index() { return executor.block; }
DEVICE void barrier() { executor_barrier(0); }

template <class T>
DEVICE T read_checked(const void *place) {
  T value;
  memcpy(&value, place, sizeof value);
  return value;
}

template <class T>
DEVICE T load(uint64_t address) {
  return read_checked<T>(executor_global(address, sizeof(T), ACCESS_READ, 0));
}

template <class T>
DEVICE void store(uint64_t address, T value) {
  memcpy(executor_global(address, sizeof value, ACCESS_WRITE, 0), &value, sizeof value);
}

template <class T>
DEVICE T load_shared(uint32_t offset) {
  return read_checked<T>(executor_shared(offset, sizeof(T), ACCESS_READ, 0));
}

template <class T>
DEVICE void store_shared(uint32_t offset, T value) {
  memcpy(executor_shared(offset, sizeof value, ACCESS_WRITE, 0), &value, sizeof value);
}

DEVICE uint64_t &atomic_word(uint64_t address, access_kind kind) {
  return *static_cast<uint64_t *>(executor_global(address, sizeof(uint64_t), kind, 0));
}

DEVICE void atomic_store(uint64_t address, uint64_t value) { atomic_word(address, ACCESS_OVERWRITE) = value; }
DEVICE void atomic_raise(uint64_t address, uint64_t value) {
  uint64_t &word = atomic_word(address, ACCESS_ATOMIC);
  word = word > value ? word : value;
}

template <class Word>
DEVICE void atomic_add(uint64_t address, Word value) {
  *static_cast<Word *>(executor_global(address, sizeof value, ACCESS_ATOMIC, 0)) += value;
}

DEVICE uint32_t select_bytes(uint32_t low, uint32_t high, uint32_t selector) {
  return executor_select_bytes(low, high, selector & 0x7777);
}

template <bool IsGreatest, class Real>
DEVICE Real extreme_number(Real a, Real b) {
  return (a < b || (a == b && __builtin_signbit(a))) == IsGreatest ? b : a;
}

DEVICE float widen_f16(uint16_t bits) { return scalar_f16_to_f32(bits); }
DEVICE uint16_t narrow_to_f16(float value) { return scalar_f32_to_f16(value); }
