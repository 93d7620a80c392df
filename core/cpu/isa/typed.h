/* What arithmetic kernels tell the compiler, and how those that are included once per dtype name things. */
#ifndef KERF_CPU_ISA_TYPED_H
#define KERF_CPU_ISA_TYPED_H

#include "cpu/isa/lanes.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

/* Element `index` of an array at any alignment. */
#define LOAD(Type, array, index) (*(Type *)memcpy(&(Type){0}, (array) + (index) * (int64_t)sizeof(Type), sizeof(Type)))

/* GCC would split a memcpy of a whole vector, and send it by way of the stack. */
#define STORE(Type, array, index, element) \
  (((struct UNALIGNED_ALIAS { Type value; } *)(array))[index].value = (element))

/* A loop over v that leaves a constant number of `vectors` in registers. */
#define EACH_VECTOR UNROLL(8) for (int v = 0; v < vectors; v++)

#define TYPED(name) ISA_EXPAND(name, DTYPE)

#endif
