/* Checking indices in the host's memory. */
#ifndef KERF_CPU_INDEX_H
#define KERF_CPU_INDEX_H

#include "kerf_device.h"

/* Contiguous integers, which must be from 1 to `length`, or with `from_end` also from -1 to -`length`. */
typedef struct index_list {
  const char *data;
  kerf_dtype dtype;
  int64_t count, length;
  bool from_end;
} index_list;

/* Whether any is not, and then the first such. `cpu` is the CPU's device. */
bool cpu_find_bad_index(const kerf_device *cpu, const index_list *list, int64_t *index);

#endif
