/* The vectors in which float sums add. */
#ifndef KERF_CPU_ISA_DOUBLES_H
#define KERF_CPU_ISA_DOUBLES_H

#include "cpu/isa/typed.h"

typedef double doubles VECTOR_OF(VECTOR_BYTES);

SPECIALISED doubles widen_floats(const char *values) {
#if VECTOR_BYTES == 64
  return _mm512_cvtps_pd(LOAD(__m256, values, 0));
#elif VECTOR_BYTES == 32
  return _mm256_cvtps_pd(LOAD(__m128, values, 0));
#else
  return (doubles){LOAD(float, values, 0), LOAD(float, values, 1)};
#endif
}

#endif
