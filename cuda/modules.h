/* The kernels that a device has had compiled, by recipe. The GPU's context must be current. */
#ifndef KERF_CUDA_MODULES_H
#define KERF_CUDA_MODULES_H

#include "recipe.h"

enum { MODULE_BUCKETS = 256 };

/* Zeroed memory with an allocator is an empty one. */
typedef struct cuda_modules {
  const kerf_allocator *allocator;
  int count;
  struct cuda_module *bucket[MODULE_BUCKETS];
} cuda_modules;

/* Compiles on first use. If that fails, so does the job. */
CUfunction cuda_find_kernel(cuda_job *job, const cuda_recipe *recipe);

/* No kernel may be pending. Without `has_context`, the driver is left alone. */
void cuda_unload_modules(cuda_modules *modules, bool has_context);

#endif
