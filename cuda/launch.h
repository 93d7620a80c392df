/* One run of a plan, and the arithmetic that its launches share. */
#ifndef KERF_CUDA_LAUNCH_H
#define KERF_CUDA_LAUNCH_H

#include "base/dtype.h"
#include "box.h"
#include "driver.h"
#include "kernels/computing_arguments.h"

typedef struct cuda_job {
  cuda_outcome outcome;
  const cuda_gpu *gpu;
  CUstream stream;
  struct cuda_modules *modules;
  const kerf_frame *frame;
  int64_t item_limit; /* the most items in one launch */
} cuda_job;

typedef struct cuda_grid {
  int64_t blocks, threads, shared_bytes;
} cuda_grid;

/* Does nothing once the job has failed. `arguments` is the kernel's one parameter, and is copied. */
void cuda_launch_function(cuda_job *job, CUfunction function, cuda_grid grid, const void *arguments);

static inline void cuda_launch(cuda_job *job, cuda_kernel kernel, cuda_grid grid, const void *arguments) {
  cuda_launch_function(job, job->gpu->function[kernel], grid, arguments);
}

/* Launches a thread for each point of a box. `points` begins the kernel's arguments, and is filled for each launch. */
void cuda_launch_points(cuda_job *job, cuda_kernel kernel, const cuda_box *box, point_walk *points);

static inline arithmetic cuda_arithmetic(kerf_dtype dtype) {
  return dtype == KERF_F32 ? ARITHMETIC_F32 : dtype == KERF_F64 ? ARITHMETIC_F64 : ARITHMETIC_INTEGER;
}

/* Full blocks without shared memory, for `items` at `per_thread` a thread. */
static inline cuda_grid cuda_grid_for(int64_t items, int per_thread) {
  return (cuda_grid){divide_up(items, (int64_t)BLOCK_THREADS * per_thread), BLOCK_THREADS, 0};
}

static inline uint64_t cuda_address(const cuda_job *job, int32_t slot, int64_t offset) {
  return (uintptr_t)job->frame->buffer[slot] + (uint64_t)offset;
}

/* Adds an operand of the plan to a box that was made from the plan's nest. */
static inline void cuda_add_access(const cuda_job *job, cuda_box *box, const kerf_access *access) {
  cuda_box_add_track(box, cuda_address(job, access->slot, access->offset), access->stride);
}

/* The log2 of the widest word, up to 16 bytes, that divides every number ORed into `bits`. */
static inline int cuda_word_log(uint64_t bits) { return trailing_zeros(bits | 16); }

/* The `skew` (see kernels/walk.cuh) with the fewest bank conflicts for a warp whose lanes are `stride` words apart. */
uint32_t cuda_choose_skew(int64_t stride);

#endif
