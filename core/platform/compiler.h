/* The extensions of GCC and Clang that kerf uses, and what it assumes of the machine. */
#ifndef KERF_PLATFORM_COMPILER_H
#define KERF_PLATFORM_COMPILER_H

#include <float.h>
#include <stddef.h>
#include <stdint.h>

#if !defined(__GNUC__) && !defined(__clang__)
#error "kerf's sources need GCC or Clang. With Visual Studio, use clang-cl; your own code can stay with MSVC."
#elif __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "kerf needs a little-endian processor."
#elif FLT_EVAL_METHOD == 2
#error "kerf needs floats that round at each step, which x87's don't. Add -msse2 -mfpmath=sse."
#endif

#define ALWAYS_INLINE __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define MAYBE_UNUSED __attribute__((unused))
#define FLATTEN __attribute__((flatten))
#define RUNS_ON_LOADING __attribute__((constructor))
#define VECTOR_OF(bytes) __attribute__((vector_size(bytes)))
#define CONVERT_VECTOR(vector, Type) __builtin_convertvector(vector, Type)
#define UNALIGNED_ALIAS __attribute__((packed, may_alias))
#define TYPE_OF(...) __typeof__(__VA_ARGS__)

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define UNROLL(times) PRAGMA(GCC unroll times)
/* In a loop's body, stops the compiler from vectorising it or turning it into a call. */
#define KEEP_LOOP() __asm__("")
/* Hides where a pointer came from. Otherwise the compiler keeps a pointer for each offset from it, and spills them. */
#define OPAQUE(pointer) __asm__("" : "+r"(pointer))

/* INDEPENDENT says that no iteration of the next loop reads what another writes. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed" /* sanitizers and calls stop vectorisation, which is only a wish */
#define INDEPENDENT PRAGMA(clang loop vectorize(assume_safety) unroll(disable))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#else
#define INDEPENDENT PRAGMA(GCC ivdep)
#define SHUFFLE_VECTORS(a, b, lanes) __builtin_shuffle(a, b, lanes) /* Clang takes only constant lanes */
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#endif

#if defined(__SANITIZE_ADDRESS__)
#define HAS_ADDRESS_SANITIZER 1
#elif defined(__has_feature)
#define HAS_ADDRESS_SANITIZER __has_feature(address_sanitizer)
#else
#define HAS_ADDRESS_SANITIZER 0
#endif

/* A function that a loadable module offers. */
#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

/* These give whether the result overflowed, as C23's ckd_add and the rest do. */
#define add_overflows(a, b, result) __builtin_add_overflow(a, b, result)
#define subtract_overflows(a, b, result) __builtin_sub_overflow(a, b, result)
#define multiply_overflows(a, b, result) __builtin_mul_overflow(a, b, result)
/* A function of math.h as an instruction, even unoptimised. MinGW's own sqrt rounds twice. */
#define BUILT_IN(name) __builtin_##name
/* Of 64 bits, which must not all be zero. */
#define leading_zeros(bits) __builtin_clzll(bits)
#define trailing_zeros(bits) __builtin_ctzll(bits)
#define count_ones(bits) __builtin_popcountll(bits)
#define swap_bytes_16(bits) __builtin_bswap16(bits)
#define swap_bytes_32(bits) __builtin_bswap32(bits)
#define swap_bytes_64(bits) __builtin_bswap64(bits)
/* A locality of 3 is the first cache, and 2 the second. */
#define PREFETCH(address, is_for_writing, locality) __builtin_prefetch(address, is_for_writing, locality)
#define UNREACHABLE() __builtin_unreachable()

#ifdef __SIZEOF_INT128__
#define UINT128 unsigned __int128
#endif

/* Even between two objects. It is negative when `to` is lower, however narrow pointers are. */
static inline int64_t address_distance(const void *from, const void *to) {
  return (int64_t)((uint64_t)(uintptr_t)to - (uintptr_t)from);
}

/* In a loop that waits for another thread. */
static inline void spin_pause(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

#endif
