/* Transfers between the host and a GPU. Unless the host's memory is pinned, they pass through some that is, so that an
   upload can return while the GPU is still busy and yet be done with the caller's bytes. The GPU's context must be
   current. */
#ifndef KERF_CUDA_STAGING_H
#define KERF_CUDA_STAGING_H

#include "driver.h"

/* Two halves: the host fills or empties one while the GPU works on the other. All zeros is a valid empty state. */
typedef struct cuda_staging {
  char *memory;
  CUevent done[2]; /* follows the last transfer through each half, once the host has moved on from it */
  int half;
  size_t used; /* of the current half, by uploads that may be pending */
} cuda_staging;

void cuda_upload(cuda_staging *staging, CUstream stream, CUdeviceptr to, const char *from, size_t bytes,
                 cuda_outcome *outcome);
void cuda_download(cuda_staging *staging, CUstream stream, char *to, CUdeviceptr from, size_t bytes,
                   cuda_outcome *outcome);
/* No transfer may be pending. */
void cuda_staging_release(cuda_staging *staging);

#endif
