/* What arithmetic kernels tell the compiler, and how those that are included once per dtype name things. */
#ifndef KERF_CPU_ISA_TYPED_H
#define KERF_CPU_ISA_TYPED_H

#include "cpu/isa/lanes.h"

/* WHOLE names an x86 intrinsic for vectors of that size. */
#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define WHOLE(name) _mm512_##name
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define WHOLE(name) _mm256_##name
#else
#define VECTOR_BYTES 16
#define WHOLE(name) _mm_##name
#endif

/* Element `index` of an array at any alignment. */
#define LOAD(Type, array, index) (*(Type *)memcpy(&(Type){0}, (array) + (index) * (int64_t)sizeof(Type), sizeof(Type)))

/* GCC would split a memcpy of a whole vector, and send it by way of the stack. */
#define STORE(Type, array, index, element) \
  (((struct UNALIGNED_ALIAS { Type value; } *)(array))[index].value = (element))

/* A loop over v that leaves a constant number of `vectors` in registers. */
#define EACH_VECTOR UNROLL(8) for (int v = 0; v < vectors; v++)

/* ISA(is_widest) is true in the build that leaves some kernels to the one for AVX2. */
enum { is_widest_base = false, is_widest_avx2 = false, is_widest_avx512 = true };

#define TYPED(name) ISA_EXPAND(name, DTYPE)

#endif
