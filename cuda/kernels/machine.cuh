/* All that the kernels know of the GPU. The test driver compiles them for the host with another file in this place. */
#ifndef KERF_CUDA_KERNELS_MACHINE_CUH
#define KERF_CUDA_KERNELS_MACHINE_CUH

#include <stdint.h>

#include <type_traits>

#define DEVICE static __device__ __forceinline__
#define DEVICE_METHOD __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

/* `resident` blocks of BLOCK_THREADS must fit a multiprocessor, which caps the registers. __grid_constant__ lets the
   arguments be indexed where they are, without a copy in local memory. */
#define ENTRY(name, argument_type, resident, ...)                       \
  extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, resident) \
      name(const __grid_constant__ argument_type arguments) {           \
    __VA_ARGS__(arguments);                                             \
  }

/* Code that makes %operand2 from `a` and `b`, which are %operand0 and %operand1. See cuda/ptx.c for its use. */
#define LIBRARY_FUNCTION(name, bits, ...)                          \
  extern "C" __device__ void name() {                              \
    bits a = read_operand<0>(bits()), b = read_operand<1>(bits()); \
    write_result(__VA_ARGS__);                                     \
  }

template <int Number>
DEVICE uint32_t read_operand(uint32_t bits) {
  asm("mov.b32 %0, %%operand%1;" : "=r"(bits) : "n"(Number));
  return bits;
}

template <int Number>
DEVICE uint64_t read_operand(uint64_t bits) {
  asm("mov.b64 %0, %%operand%1;" : "=l"(bits) : "n"(Number));
  return bits;
}

DEVICE void write_result(uint32_t bits) { asm volatile("mov.b32 %%operand2, %0;" ::"r"(bits)); }
DEVICE void write_result(uint64_t bits) { asm volatile("mov.b64 %%operand2, %0;" ::"l"(bits)); }

extern __shared__ uint4 shared_memory[];

DEVICE uint32_t thread_index() { return threadIdx.x; }
DEVICE uint32_t thread_count() { return blockDim.x; }
DEVICE uint32_t block_index() { return blockIdx.x; }
DEVICE void barrier() { __syncthreads(); }

/* Addresses are integers. Without the conversion, nvcc would emit slower generic accesses. */
template <class T>
DEVICE T load(uint64_t address) {
  return *static_cast<const T *>(__cvta_global_to_generic(address));
}

template <class T>
DEVICE void store(uint64_t address, T value) {
  *static_cast<T *>(__cvta_global_to_generic(address)) = value;
}

template <class T>
DEVICE T load_shared(uint32_t offset) {
  return *reinterpret_cast<const T *>(reinterpret_cast<const char *>(shared_memory) + offset);
}

template <class T>
DEVICE void store_shared(uint32_t offset, T value) {
  *reinterpret_cast<T *>(reinterpret_cast<char *>(shared_memory) + offset) = value;
}

/* Several threads may store to one word this way. Unlike an exchange, it does not read what was there. */
DEVICE void atomic_store(uint64_t address, uint64_t value) {
  *static_cast<volatile uint64_t *>(__cvta_global_to_generic(address)) = value;
}

DEVICE void atomic_raise(uint64_t address, uint64_t value) {
  atomicMax(static_cast<unsigned long long *>(__cvta_global_to_generic(address)), value);
}

template <class Word>
DEVICE void atomic_add(uint64_t address, Word value) {
  using Native = std::conditional_t<sizeof(Word) == 8, unsigned long long, unsigned>;
  atomicAdd(static_cast<Native *>(__cvta_global_to_generic(address)), (Native)value);
}

/* Each of the four low digits of `selector`, in hexadecimal, picks one of the eight bytes of `low` and `high`. */
DEVICE uint32_t select_bytes(uint32_t low, uint32_t high, uint32_t selector) {
  return __byte_perm(low, high, selector);
}

/* PTX's min and max put -0 below +0. Where there is a NaN, the result is of no use. */
template <bool IsGreatest, class Real>
DEVICE Real extreme_number(Real a, Real b) {
  return IsGreatest ? fmax(a, b) : fmin(a, b);
}

/* These agree with base/scalar.h, except that they keep no NaN's payload. */
DEVICE float widen_f16(uint16_t bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

DEVICE uint16_t narrow_to_f16(float value) {
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

#endif
