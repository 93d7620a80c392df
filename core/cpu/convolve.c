/* CONVOLVE. The workspace lists the taps whose weight is not 0, and a task sums those for a stretch of a row at once.
 */
#include <string.h>

#include "base/number.h"
#include "cpu/compute.h"
#include "cpu/copy.h"
#include "cpu/grid_kernels.h"
#include "cpu/reals.h"

enum { STRETCH_BYTES = 16 << 10, TAPS_AT_ONCE = 1024 };

typedef struct convolve_job {
  const cpu_device *cpu;
  const kerf_convolve_plan *plan;
  weigh_kernel weigh;
  int64_t taps;
  block_walk walk;
  task_share share;
} convolve_job;

typedef struct tap_list {
  int64_t count;
  int64_t offset[]; /* one for each of the plan's taps, and then the weights */
} tap_list;

static char *weights_of(const convolve_job *job, tap_list *list) { return (char *)(list->offset + job->taps); }

const void *convolve_prepare(cpu_builder *b, const kerf_convolve_plan *plan) {
  convolve_job *job = arena_take(b->memory, sizeof *job);
  if (!job) return NULL;
  const filter_kernels *kernels = ISA_CHOOSE(b->cpu, filter_kernels);
  int rank = plan->nest.rank, axis = axes_densest(&plan->from, 0, rank), width = dtype_width(plan->to.dtype);
  bool is_dense = axis_stride(&plan->from, axis) == dtype_width(plan->from.dtype);
  *job = (convolve_job){b->cpu,
                        plan,
                        plan->from.dtype == plan->to.dtype ? kernels->weigh[plan->to.dtype] : kernels->weigh_from_bytes,
                        axes_points(&plan->taps, 0, plan->taps.rank),
                        {&plan->nest, rank, axis, 1}};
  if (is_dense) job->walk.block = block_size(plan->nest.size[axis], STRETCH_BYTES / width, 256);
  b->workspace = job->taps < INT64_C(1) << 56 ? (int64_t)sizeof(tap_list) + job->taps * (8 + width) : INT64_MAX;
  double bytes = (double)axes_points(&plan->nest, 0, rank) * width;
  job->share = share_out(b->cpu, walk_blocks(&job->walk), bytes * (2 + (double)job->taps / 4));
  return job;
}

static void convolve_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  const convolve_job *job = prepared;
  const kerf_convolve_plan *plan = job->plan;
  tap_list *list = frame->workspace;
  int64_t index[KERF_MAX_RANK], width = dtype_width(plan->to.dtype), stride = axis_stride(&plan->to, job->walk.axis);
  for (int64_t unit = share_first(job->share, task), end = share_first(job->share, task + 1); unit < end; unit++) {
    weighted_rows rows = {.count = walk_seek(&job->walk, unit, index)};
    rows.from = point_address(frame, &plan->from, plan->nest.rank, index);
    char *to = point_address(frame, &plan->to, plan->nest.rank, index);
    int64_t done = 0;
    do {
      if (cpu_cancelled(job->cpu)) return;
      rows.offset = list->offset + done;
      rows.weights = weights_of(job, list) + done * width;
      rows.taps = cpu_min(list->count - done, TAPS_AT_ONCE);
      rows.start = rows.to;
      done += rows.taps;
      bool writes_through = done == list->count && (stride == width || rows.count == 1);
      rows.to = writes_through ? to : (char *)scratch + (rows.start == scratch ? STRETCH_BYTES : 0);
      job->weigh(&rows);
    } while (done < list->count);
    if (rows.to != to) copy_row(job->cpu, to, stride, rows.to, width, rows.count, width);
  }
}

void convolve_run(const void *prepared, const kerf_frame *frame) {
  const convolve_job *job = prepared;
  const kerf_convolve_plan *plan = job->plan;
  tap_list *list = frame->workspace;
  const char *weights = table_address(frame, &plan->weights);
  int64_t index[KERF_MAX_RANK], width = dtype_width(plan->to.dtype);
  list->count = 0;
  FOR_UNTIL_CANCELLED (job->cpu, tap, job->taps) {
    if (number_real(number_load(weights + tap * width, plan->to.dtype)) == 0) continue;
    walk_seek(&(block_walk){&plan->taps, plan->taps.rank, NO_AXIS, 1}, tap, index);
    int64_t offset = 0;
    for (int axis = 0; axis < plan->taps.rank; axis++) offset += index[axis] * plan->tap_stride[axis];
    memcpy(weights_of(job, list) + list->count * width, weights + tap * width, (size_t)width);
    list->offset[list->count++] = offset;
  }
  cpu_parallel(job->cpu, job->share.tasks, job->share.cost, convolve_task, job, frame);
}
