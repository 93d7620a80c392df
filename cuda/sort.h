/* Sorting the entries of kernels/sort.cuh, which lie at the start of the workspace. */
#ifndef KERF_CUDA_SORT_H
#define KERF_CUDA_SORT_H

#include "launch.h"

typedef struct cuda_entries {
  int64_t lines, length, entry_bytes;
} cuda_entries;

int64_t cuda_entries_workspace(const cuda_entries *e);
/* Returns where they end up. */
uint64_t cuda_sort_entries(cuda_job *job, const cuda_entries *e);

#endif
