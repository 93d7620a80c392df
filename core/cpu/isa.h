/* All that the files in isa/ share with the rest of the CPU's code. They see memory and counts, and never plans. */
#ifndef KERF_CPU_ISA_H
#define KERF_CPU_ISA_H

#include "base/dtype.h"
#include "platform/compiler.h"

/* Files in isa/ are compiled once per instruction set, and ISA(name) keeps their exports apart. */
#define ISA_JOIN(name, isa) name##_##isa
#define ISA_EXPAND(name, isa) ISA_JOIN(name, isa)
#define ISA(name) ISA_EXPAND(name, KERF_ISA)

/* AVX2 comes with FMA and F16C, and AVX-512 with its VL, BW and DQ parts. */
typedef enum cpu_isa { ISA_BASE, ISA_AVX2, ISA_AVX512 } cpu_isa;

/* Names the builds of a table of kernels that serve processors with AVX2 and with AVX-512. Every build adds to the
   library's size, so a file gets only those that make it faster: the Makefile lists them. */
#if defined(__x86_64__) && !defined(KERF_ONE_ISA)
#define ISA_DECLARE(type, name, on_avx2, on_avx512)                                             \
  extern const type name##_base, name##_avx2, name##_avx512;                                    \
  static inline const type *name##_for(cpu_isa isa) {                                           \
    static const type *const builds[] = {&name##_base, &name##_##on_avx2, &name##_##on_avx512}; \
    return builds[isa];                                                                         \
  }
#else
#define ISA_DECLARE(type, name, on_avx2, on_avx512) \
  extern const type name##_base;                    \
  static inline const type *name##_for(cpu_isa isa) { return (void)isa, &name##_base; }
#endif
#define ISA_CHOOSE(cpu, name) name##_for((cpu)->isa)

typedef struct cpu_device cpu_device;

static inline int64_t cpu_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t cpu_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t cpu_divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

/* A hint, so the address may lie outside every buffer. */
static inline void compute_prefetch(const char *base, int64_t offset) {
  PREFETCH((const void *)((uintptr_t)base + (uintptr_t)offset), 0, 3); /* NOLINT(*-int-to-ptr) */
}

/* The same, into the second cache, which can have more misses waiting. */
static inline void compute_prefetch_far(const char *base, int64_t offset) {
  PREFETCH((const void *)((uintptr_t)base + (uintptr_t)offset), 0, 2); /* NOLINT(*-int-to-ptr) */
}

#endif
