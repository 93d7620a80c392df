/* The steps of a quicksort on keys: signed integers of 4 or 8 bytes that are ordered as the values they stand for. */
#ifndef KERF_CPU_SORT_KERNELS_H
#define KERF_CPU_SORT_KERNELS_H

#include "cpu/isa.h"

/* A float's key is its magnitude, negated if it is negative, so the two zeros tie. Every NaN has the greatest key. */
typedef struct key_code {
  bool is_float;
  int64_t flip; /* then an XOR with this orders unsigned values, or turns the order round */
} key_code;

typedef struct key_span {
  int64_t least, most;
} key_span;

typedef struct sort_kernels {
  int width, few;
  /* `read` tells whether it met a negative zero. */
  bool (*read)(void *keys, const char *from, int64_t stride, int64_t count, key_code code);
  void (*write)(char *to, int64_t stride, const void *keys, int64_t count, key_code code);
  key_span (*span)(const void *keys, int64_t count);
  /* Moves the keys below `limit` to the front, lists their positions counting from `first`, and counts them. */
  int64_t (*keep_below)(void *keys, int64_t *position, int64_t first, int64_t count, int64_t limit);
  void (*sort_few)(void *keys, int64_t count);
  /* These take more than `few` keys. `partition` puts those up to the pivot first, and counts them. */
  int64_t (*choose_pivot)(const void *keys, int64_t count);
  int64_t (*partition)(void *keys, int64_t count, int64_t pivot);
} sort_kernels;

ISA_DECLARE(sort_kernels, narrow_sort, avx2, avx512)
ISA_DECLARE(sort_kernels, wide_sort, avx2, avx512)

#endif
