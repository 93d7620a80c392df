/* Random values. A permutation is found by sorting the steps of the CPU's shuffle. */
#include "plans.h"
#include "sort.h"

static cuda_entries shuffle_entries(const kerf_random_plan *plan) {
  return (cuda_entries){1, plan->count, plan->count > UINT32_MAX ? 16 : 8};
}

int64_t cuda_random_workspace(int64_t item_limit, const kerf_plan *plan) {
  (void)item_limit;
  cuda_entries e = shuffle_entries(&plan->random);
  return plan->random.distribution == KERF_PERMUTATION ? cuda_entries_workspace(&e) : 0;
}

static void launch_values(cuda_job *job, cuda_kernel kernel, uint64_t to, int64_t width, random_arguments *a) {
  cuda_box box = {1, 2, {to, 0}, {{(int64_t)a->count, {width, 1}}}};
  cuda_launch_points(job, kernel, &box, &a->points);
}

void cuda_run_random(cuda_job *job, const kerf_plan *whole_plan) {
  static const uint8_t SIGNIFICANT_BITS[DTYPE_COUNT] = {
      [KERF_F16] = 11, [KERF_BF16] = 8, [KERF_F32] = 24, [KERF_F64] = 53};
  const kerf_random_plan *plan = &whole_plan->random;
  const uint64_t *scalar = job->frame->scalar;
  uint64_t to = cuda_address(job, plan->to.slot, plan->to.offset);
  random_arguments a = {.kind = plan->distribution == KERF_NORMAL ? RANDOM_NORMAL : RANDOM_UNIFORM,
                        .dtype = plan->to.dtype,
                        .seed = scalar[plan->seed],
                        .draw = scalar[plan->draw],
                        .count = (uint64_t)plan->count,
                        .kept_bits = ~(UINT64_MAX >> SIGNIFICANT_BITS[plan->to.dtype])};
  if (plan->distribution == KERF_INTEGERS) {
    a.kind = RANDOM_INTEGER;
    a.low = scalar[plan->low];
    a.range = scalar[plan->high] - a.low + 1;
  }
  if (plan->distribution == KERF_PERMUTATION) {
    cuda_entries e = shuffle_entries(plan);
    a.is_wide = e.entry_bytes > 8;
    launch_values(job, KERNEL_random_places, (uintptr_t)job->frame->workspace, e.entry_bytes, &a);
    a.entries = cuda_sort_entries(job, &e);
  }
  launch_values(job, a.entries ? KERNEL_random_order : KERNEL_random, to, dtype_width(plan->to.dtype), &a);
}
