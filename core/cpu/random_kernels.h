/* Random values by position, from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). No value depends on another, so
   any thread can make any stretch of a stream. */
#ifndef KERF_CPU_RANDOM_KERNELS_H
#define KERF_CPU_RANDOM_KERNELS_H

#include "cpu/isa.h"

/* Philox's key, and the upper half of its counter. The lower half counts pairs of 64-bit words. */
typedef struct random_stream {
  uint64_t seed, number;
} random_stream;

enum { RANDOM_BLOCK = 64 };

/* Each makes RANDOM_BLOCK values, from the even position `first` on. */
typedef struct random_kernels {
  void (*words)(uint64_t *to, random_stream stream, uint64_t first);
  /* The word's top `bits`, at most 53, as a fraction. */
  void (*uniform)(double *to, random_stream stream, uint64_t first, int bits);
  /* Box and Muller's transform of each pair of words. */
  void (*normal)(double *to, random_stream stream, uint64_t first);
} random_kernels;

ISA_DECLARE(random_kernels, random_kernels, avx2, avx2)

#endif
