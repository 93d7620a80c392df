/* Device memory. A freed block is kept for the next request of its size class, which then calls no driver function.
   That is safe because one stream orders all uses of a device's blocks. */
#ifndef KERF_CUDA_BLOCKS_H
#define KERF_CUDA_BLOCKS_H

#include "driver.h"

enum { CLASS_LOG = 3, SIZE_CLASSES = 64 << CLASS_LOG }; /* eight classes in each doubling */

typedef struct cuda_memory {
  const cuda_gpu *gpu;
  const kerf_allocator *allocator;
  struct cuda_memory *next; /* of all in the process */
  bool is_exact; /* sizes are not rounded up and nothing is kept, so that a memory checker sees each tensor */
  bool is_retired;
  int64_t used, peak, kept;
  struct cuda_block *unused; /* one for each block in use, so that releasing needs no memory */
  struct cuda_block *free[SIZE_CLASSES];
} cuda_memory;

/* These enter the GPU's context when they need it. Any thread may release. */
void cuda_memory_open(cuda_memory *memory, const cuda_gpu *gpu, const kerf_allocator *allocator);
CUdeviceptr cuda_allocate(cuda_memory *memory, int64_t bytes, cuda_outcome *outcome);
void cuda_release(cuda_memory *memory, CUdeviceptr address, int64_t bytes);
/* Gives back the kept blocks. Once retired, it keeps no more. */
void cuda_memory_trim(cuda_memory *memory, bool retires);
void cuda_memory_close(cuda_memory *memory);

#endif
