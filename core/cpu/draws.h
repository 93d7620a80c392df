/* Random values by position, from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). No value depends on another, so
   any thread can make any stretch of a stream. */
#ifndef KERF_CPU_DRAWS_H
#define KERF_CPU_DRAWS_H

#include "cpu/cpu.h"

/* Philox's key, and the upper half of its counter. The lower half counts pairs of 64-bit words. */
typedef struct draw_stream {
  uint64_t seed, number;
} draw_stream;

enum { DRAW_BLOCK = 64 };

/* Each makes DRAW_BLOCK values, from the even position `first` on. */
typedef struct draw_kernels {
  void (*words)(uint64_t *to, draw_stream stream, uint64_t first);
  /* The word's top `bits`, at most 53, as a fraction. */
  void (*uniform)(double *to, draw_stream stream, uint64_t first, int bits);
  /* Box and Muller's transform of each pair of words. */
  void (*normal)(double *to, draw_stream stream, uint64_t first);
} draw_kernels;

ISA_DECLARE(draw_kernels, draw_kernels);

#endif
