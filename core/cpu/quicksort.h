/* Sorting and selecting integer keys in place. */
#ifndef KERF_CPU_QUICKSORT_H
#define KERF_CPU_QUICKSORT_H

#include "cpu/cpu.h"
#include "cpu/sort_kernels.h"

enum {
  STRETCH = 1 << 14, /* of a pass over keys, between looks at whether the job is cancelled */
  SHARED_FROM = 1 << 14, /* keys, for threads to share them */
  MOST_PARTS = 64,
};

static inline int bit_length(uint64_t value) { return value ? 64 - leading_zeros(value) : 0; }
static inline uint64_t extent(key_span span) { return (uint64_t)span.most - (uint64_t)span.least; }
static inline key_span joined(key_span a, key_span b) {
  return (key_span){cpu_min(a.least, b.least), cpu_max(a.most, b.most)};
}
static const key_span NO_KEYS = {INT64_MAX, INT64_MIN};

typedef struct quicksort {
  const cpu_device *cpu;
  const sort_kernels *kernels;
  bool uses_threads; /* never from within a task */
  char *keys;
  int64_t count;
  /* If there are any, only these places, from 0, get their keys. The others are merely on the right side of each. */
  const int64_t *rank;
  int64_t ranks;
} quicksort;

void sort_many_keys(const quicksort *q);

static inline void sort_keys(const quicksort *q) {
  if (q->count > q->kernels->few)
    sort_many_keys(q);
  else
    q->kernels->sort_few(q->keys, q->count);
}

key_span span_of_keys(const cpu_device *cpu, const sort_kernels *kernels, const char *keys, int64_t count);

#endif
