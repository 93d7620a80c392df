/* The kernels of TAKE, PUT and ACCUMULATE that depend on a dtype. */
#ifndef KERF_CPU_INDEX_KERNELS_H
#define KERF_CPU_INDEX_KERNELS_H

#include "base/opcode.h"
#include "cpu/isa.h"

/* A block of points along one axis. Point i pairs `width` bytes at plain + i * plain_stride with those at
   indexed + i * indexed_stride + position[i] * stride. Only positions from `low` up to `high` are written. */
typedef struct index_row {
  char *plain, *indexed;
  const int64_t *position;
  const char *coming; /* the next block's indices, to prefetch */
  int64_t plain_stride, indexed_stride, coming_stride, stride, width;
  int64_t count, low, high;
  bool is_whole; /* no position is outside those */
} index_row;

typedef struct index_kernels {
  /* True only if all of these contiguous indices are within the length. The dtype's least value always gives false. */
  bool (*are_good[DTYPE_COUNT])(const char *indices, int64_t count, int64_t length, bool from_end);
  /* From indices to positions from 0. Indices were checked, but those in a mapped file can change afterwards, so any
     that is outside gives 0. */
  void (*locate[DTYPE_COUNT])(int64_t *position, const char *indices, int64_t stride, int64_t count, int64_t length);
} index_kernels;

typedef struct accumulate_kernels {
  void (*accumulate[DTYPE_COUNT])(kerf_opcode combine, const index_row *row);
} accumulate_kernels;

ISA_DECLARE(index_kernels, index_kernels, avx2, avx2)
ISA_DECLARE(accumulate_kernels, accumulate_kernels, base, base)

#endif
