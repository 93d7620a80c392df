/* FOURIER. A task transforms as many neighbouring lines at once as a vector has lanes. */
#include "base/scalar.h"
#include "cpu/compute.h"
#include "cpu/grid_kernels.h"
#include "cpu/reals.h"

#define FOURIER_REAL double
#define FOURIER_VALUE double
#define FOURIER_NAME(name) name##_f64
#include "base/scalar_fourier.h"

enum { MOST_PASSES = 11 };

CPU_FITS_SCRATCH(char[(KERF_FOURIER_LENGTH + 1 + KERF_FOURIER_RADIX) * 2 * FOURIER_VECTOR_BYTES]);

typedef struct fourier_job {
  const cpu_device *cpu;
  const kerf_fourier_plan *plan;
  block_walk walk;
  task_share share;
  uint8_t radix[MOST_PASSES + 1];
  uint16_t position[];
} fourier_job;

/* The axis that is densest in the input among those that fill the lanes, or else the longest. */
static int lane_axis(const kerf_fourier_plan *plan, int64_t lanes) {
  int best = NO_AXIS;
  for (int axis = 0; axis < plan->nest.rank; axis++) {
    int64_t filled = cpu_min(plan->nest.size[axis], lanes), most = cpu_min(axis_size(&plan->nest, best), lanes);
    if (filled > most ||
        (filled == most && llabs(plan->from.at.stride[axis]) <= llabs(axis_stride(&plan->from.at, best))))
      best = axis;
  }
  return best;
}

const void *fourier_prepare(cpu_builder *b, const kerf_fourier_plan *plan) {
  int length = (int)plan->length, passes = 0, width = dtype_width(plan->roots.dtype), weight = 8;
  fourier_job *job = arena_take(b->memory, sizeof *job + (uint64_t)(length + 1) * sizeof *job->position);
  if (!job) return NULL;
  int64_t lanes = ISA_CHOOSE(b->cpu, fourier_kernels)->vector_bytes / width;
  *job = (fourier_job){b->cpu, plan, {&plan->nest, plan->nest.rank, lane_axis(plan, lanes), lanes}};
  for (int rest = length; rest > 1; rest /= job->radix[passes++])
    weight += job->radix[passes] = (uint8_t)fourier_radix(rest);
  for (int k = 0; k < length; k++) job->position[k] = (uint16_t)fourier_position(k, length, plan->is_inverse);
  job->position[length] = (uint16_t)length;
  int64_t blocks = walk_blocks(&job->walk);
  job->share = share_out(b->cpu, blocks, (double)blocks * (double)(lanes * width * length * weight) / 2);
  return job;
}

static complex_lines lines_at(const fourier_job *job, const kerf_frame *frame, const kerf_complex_line *line,
                              const int64_t *index) {
  return (complex_lines){point_address(frame, &line->at, job->walk.rank, index), line->stride, line->part_stride,
                         axis_stride(&line->at, job->walk.axis), line->parts};
}

static void fourier_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  const fourier_job *job = prepared;
  const kerf_fourier_plan *plan = job->plan;
  fourier_lines lines = {.roots = table_address(frame, &plan->roots),
                         .position = job->position,
                         .radix = job->radix,
                         .work = scratch,
                         .length = plan->length,
                         .to_length = plan->to_length,
                         .is_inverse = plan->is_inverse,
                         .is_packed = plan->is_packed};
  int64_t index[KERF_MAX_RANK];
  for (int64_t unit = share_first(job->share, task), end = share_first(job->share, task + 1);
       unit < end && !cpu_cancelled(job->cpu); unit++) {
    lines.lanes = walk_seek(&job->walk, unit, index);
    lines.to = lines_at(job, frame, &plan->to, index);
    lines.from = lines_at(job, frame, &plan->from, index);
    if (plan->has_factors) lines.factors = lines_at(job, frame, &plan->factors, index);
    ISA_CHOOSE(job->cpu, fourier_kernels)->transform[plan->roots.dtype](&lines);
  }
}

void fourier_run(const void *prepared, const kerf_frame *frame) {
  const fourier_job *job = prepared;
  cpu_parallel(job->cpu, job->share.tasks, job->share.cost, fourier_task, job, frame);
}
