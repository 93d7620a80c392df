#include <stdatomic.h>

#include "base/number.h"
#include "cpu/compute.h"
#include "cpu/index.h"
#include "cpu/index_kernels.h"

enum { BLOCK = 4096 };

typedef struct check_job {
  const cpu_device *cpu;
  const index_list *list;
  task_share share;
  _Atomic bool *has_doubts;
} check_job;

static bool block_is_good(const cpu_device *cpu, const index_list *list, int64_t block) {
  return ISA_CHOOSE(cpu, index_kernels)
      ->are_good[list->dtype](list->data + block * BLOCK * dtype_width(list->dtype),
                              cpu_min(BLOCK, list->count - block * BLOCK), list->length, list->from_end);
}

static void check_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  (void)frame, (void)scratch;
  const check_job *job = prepared;
  for (int64_t block = share_first(job->share, task), end = share_first(job->share, task + 1);
       block < end && !cpu_cancelled(job->cpu); block++)
    if (!block_is_good(job->cpu, job->list, block)) *job->has_doubts = true;
}

bool cpu_find_bad_index(const kerf_device *device, const index_list *list, int64_t *index) {
  const cpu_device *cpu = (const cpu_device *)device;
  int64_t width = dtype_width(list->dtype), blocks = cpu_divide_up(list->count, BLOCK);
  _Atomic bool has_doubts = false;
  check_job job = {cpu, list, share_out(cpu, blocks, 2 * (double)list->count * (double)width), &has_doubts};
  cpu_parallel(cpu, job.share.tasks, job.share.cost, check_task, &job, NULL);
  for (int64_t block = 0; has_doubts && block < blocks && !cpu_cancelled(cpu); block++) {
    if (block_is_good(cpu, list, block)) continue;
    for (int64_t i = block * BLOCK; i < cpu_min(list->count, (block + 1) * BLOCK); i++) {
      *index = number_load(list->data + i * width, list->dtype).integer;
      if (list->dtype == KERF_U64 && *index < 0) *index = INT64_MAX;
      if ((*index < 0 && list->from_end ? ~(uint64_t)*index : (uint64_t)*index - 1) >= (uint64_t)list->length)
        return true;
    }
  }
  return false;
}
