#include "launch.h"

enum { WARP_THREADS = 32, BANKS = 32, SMALLEST_SKEW = 5, LARGEST_SKEW = 10 };

void cuda_launch(cuda_job *job, cuda_kernel kernel, cuda_grid grid, const void *arguments) {
  if (job->outcome.status != KERF_OK) return;
  void *parameters[] = {(void *)arguments};
  CUresult result =
      cuda_driver.cuLaunchKernel(job->gpu->function[kernel], (unsigned)grid.blocks, 1, 1, (unsigned)grid.threads, 1, 1,
                                 (unsigned)grid.shared_bytes, job->stream, parameters, NULL);
  cuda_check(&job->outcome, result, "launch a kernel");
}

uint32_t cuda_choose_skew(int64_t stride) {
  uint32_t best = SMALLEST_SKEW;
  int most_banks = 0;
  for (uint32_t skew = SMALLEST_SKEW; skew <= LARGEST_SKEW && most_banks < BANKS; skew++) {
    uint32_t banks = 0;
    for (int64_t word = 0, lane = 0; lane < WARP_THREADS; lane++, word += stride)
      banks |= 1u << (word + (word >> skew)) % BANKS;
    if (__builtin_popcount(banks) > most_banks) {
      most_banks = __builtin_popcount(banks);
      best = skew;
    }
  }
  return best;
}
