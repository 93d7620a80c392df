#include "staging.h"

#include <string.h>

enum { HALF_BYTES = 2 << 20, UPLOAD_ALIGNMENT = 256 };
/* A shorter transfer is not worth asking the driver about, and a staged upload has the merit of not waiting. */
enum { DIRECT_FROM_BYTES = 256 << 10 };

static size_t at_most(size_t bytes, size_t limit) { return bytes < limit ? bytes : limit; }
static char *half_memory(const cuda_staging *staging, int half) { return staging->memory + (size_t)half * HALF_BYTES; }

static bool prepare(cuda_staging *staging, cuda_outcome *outcome) {
  CUresult result = CUDA_SUCCESS;
  for (int half = 0; half < 2 && result == CUDA_SUCCESS; half++) {
    if (!staging->done[half]) result = cuda_driver.cuEventCreate(&staging->done[half], CU_EVENT_DISABLE_TIMING);
  }
  if (result == CUDA_SUCCESS && !staging->memory)
    result = cuda_driver.cuMemHostAlloc((void **)&staging->memory, 2 * (size_t)HALF_BYTES, 0);
  return cuda_check(outcome, result, "pin memory for a transfer");
}

/* Moves on to the other half, and waits until the GPU has finished with that one. */
static bool change_halves(cuda_staging *staging, CUstream stream, cuda_outcome *outcome) {
  CUresult result = cuda_driver.cuEventRecord(staging->done[staging->half], stream);
  if (result == CUDA_SUCCESS) result = cuda_driver.cuEventSynchronize(staging->done[!staging->half]);
  if (!cuda_check(outcome, result, "finish earlier work")) return false;
  staging->half = !staging->half;
  staging->used = 0;
  return true;
}

static bool goes_directly(const char *host, size_t bytes) {
  if (bytes < DIRECT_FROM_BYTES) return false;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                 CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  unsigned type = 0;
  CUdeviceptr address = (uintptr_t)host, start = 0;
  size_t pinned = 0;
  return cuda_driver.cuPointerGetAttributes(3, asked, (void *[]){&type, &start, &pinned}, address) == CUDA_SUCCESS &&
         type == CU_MEMORYTYPE_HOST && address >= start && address + bytes <= start + pinned;
}

static void finish_directly(CUresult queued, CUstream stream, cuda_outcome *outcome, const char *doing) {
  if (cuda_check(outcome, queued, doing))
    cuda_check(outcome, cuda_driver.cuStreamSynchronize(stream), "finish earlier work");
}

void cuda_upload(cuda_staging *staging, CUstream stream, CUdeviceptr to, const char *from, size_t bytes,
                 cuda_outcome *outcome) {
  if (goes_directly(from, bytes)) {
    finish_directly(cuda_driver.cuMemcpyHtoDAsync_v2(to, from, bytes, stream), stream, outcome, "upload");
    return;
  }
  if (!prepare(staging, outcome)) return;
  for (size_t done = 0; done < bytes;) {
    if (staging->used == HALF_BYTES && !change_halves(staging, stream, outcome)) return;
    size_t length = at_most(bytes - done, HALF_BYTES - staging->used);
    char *pinned = memcpy(half_memory(staging, staging->half) + staging->used, from + done, length);
    staging->used += (length + UPLOAD_ALIGNMENT - 1) / UPLOAD_ALIGNMENT * UPLOAD_ALIGNMENT;
    if (!cuda_check(outcome, cuda_driver.cuMemcpyHtoDAsync_v2(to + done, pinned, length, stream), "upload")) return;
    done += length;
  }
}

/* Pending uploads need no care here: the stream reads their bytes before it writes over them. */
void cuda_download(cuda_staging *staging, CUstream stream, char *to, CUdeviceptr from, size_t bytes,
                   cuda_outcome *outcome) {
  if (goes_directly(to, bytes)) {
    finish_directly(cuda_driver.cuMemcpyDtoHAsync_v2(to, from, bytes, stream), stream, outcome, "download");
    return;
  }
  if (!prepare(staging, outcome)) return;
  for (size_t asked = 0; asked < bytes + HALF_BYTES; asked += HALF_BYTES) {
    if (asked < bytes) {
      char *pinned = half_memory(staging, staging->half);
      size_t length = at_most(bytes - asked, HALF_BYTES);
      if (!cuda_check(outcome, cuda_driver.cuMemcpyDtoHAsync_v2(pinned, from + asked, length, stream), "download"))
        return;
    }
    if (!change_halves(staging, stream, outcome)) return;
    if (asked == 0) continue;
    size_t arrived = asked - HALF_BYTES;
    memcpy(to + arrived, half_memory(staging, staging->half), at_most(bytes - arrived, HALF_BYTES));
  }
}

void cuda_staging_release(cuda_staging *staging) {
  if (staging->memory) cuda_driver.cuMemFreeHost(staging->memory);
  for (int half = 0; half < 2; half++) {
    if (staging->done[half]) cuda_driver.cuEventDestroy_v2(staging->done[half]);
  }
  *staging = (cuda_staging){0};
}
