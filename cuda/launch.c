#include "launch.h"

enum { WARP_THREADS = 32, BANKS = 32, SMALLEST_SKEW = 5, LARGEST_SKEW = 10 };

void cuda_launch_function(cuda_job *job, CUfunction function, cuda_grid grid, const void *arguments) {
  if (job->outcome.status != KERF_OK) return;
  void *parameters[] = {(void *)arguments};
  CUresult result = cuda_driver.cuLaunchKernel(function, (unsigned)grid.blocks, 1, 1, (unsigned)grid.threads, 1, 1,
                                               (unsigned)grid.shared_bytes, job->stream, parameters, NULL);
  cuda_check(&job->outcome, result, "launch a kernel");
}

void cuda_launch_points(cuda_job *job, cuda_kernel kernel, const cuda_box *box, point_walk *points) {
  cuda_box part;
  for (int64_t n = 0; cuda_box_part(box, job->item_limit, n, &part); n++) {
    points->count = (uint32_t)cuda_box_points(&part, 0);
    cuda_box_walk(&part, &points->path, points->tracks, part.tracks);
    cuda_launch(job, kernel, cuda_grid_for(points->count, 1), points);
  }
}

uint32_t cuda_choose_skew(int64_t stride) {
  uint32_t best = SMALLEST_SKEW;
  int most_banks = 0;
  for (uint32_t skew = SMALLEST_SKEW; skew <= LARGEST_SKEW && most_banks < BANKS; skew++) {
    uint32_t banks = 0;
    for (int64_t word = 0, lane = 0; lane < WARP_THREADS; lane++, word += stride)
      banks |= 1u << (word + (word >> skew)) % BANKS;
    if (count_ones(banks) > most_banks) {
      most_banks = count_ones(banks);
      best = skew;
    }
  }
  return best;
}
