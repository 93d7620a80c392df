/* What the processor can do, and how a thread has it round. */
#ifndef KERF_PLATFORM_PROCESSOR_H
#define KERF_PLATFORM_PROCESSOR_H

#include <stdbool.h>

/* AVX2 comes with FMA and F16C, and AVX-512 with its VL, BW and DQ parts. */
typedef struct processor_features {
  bool has_avx2, has_avx512;
} processor_features;

#ifdef __x86_64__
#include <cpuid.h>

/* Those that the system also saves. __builtin_cpu_supports would need a library that clang-cl does not link. */
static inline processor_features processor_find_features(void) {
  const unsigned with_avx = bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C, avx_state = 0x06, avx512_state = 0xe6;
  const unsigned avx512 = bit_AVX512F | bit_AVX512VL | bit_AVX512BW | bit_AVX512DQ;
  unsigned basic = 0, extended = 0, saved = 0, unused[3];
  __get_cpuid(1, &unused[0], &unused[1], &basic, &unused[2]);
  __get_cpuid_count(7, 0, &unused[0], &extended, &unused[1], &unused[2]);
  if ((basic & with_avx) == with_avx) __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  bool has_avx2 = (saved & avx_state) == avx_state && extended & bit_AVX2;
  return (processor_features){has_avx2,
                              has_avx2 && (saved & avx512_state) == avx512_state && (extended & avx512) == avx512};
}

/* Rounding, and the treatment of subnormal numbers. MinGW's fesetenv would leave SSE's as they are. */
typedef unsigned processor_mode;
static inline void processor_get_mode(processor_mode *mode) { __asm__ volatile("stmxcsr %0" : "=m"(*mode)); }
static inline void processor_set_mode(const processor_mode *mode) {
  __asm__ volatile("ldmxcsr %0" : : "m"(*mode) : "memory");
}
#else
#include <fenv.h>

static inline processor_features processor_find_features(void) { return (processor_features){false, false}; }

typedef fenv_t processor_mode;
static inline void processor_get_mode(processor_mode *mode) { fegetenv(mode); }
static inline void processor_set_mode(const processor_mode *mode) { fesetenv(mode); }
#endif

#endif
