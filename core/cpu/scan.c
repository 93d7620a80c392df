/* SCAN and NONZERO, which carry a running total along each line. */
#include <string.h>

#include "cpu/compute.h"
#include "cpu/scan_kernels.h"

enum { STRETCH = 1 << 14 }; /* of a line, between looks at whether the job is cancelled */

typedef struct scan_job {
  const cpu_device *cpu;
  const kerf_line_plan *plan;
  kerf_opcode combine;
  scan_kernel kernel;
  block_walk walk;
  task_share share;
} scan_job;

static void scan_task(const void *prepared, const kerf_frame *frame, int64_t task, void *carry) {
  const scan_job *job = prepared;
  const kerf_line_plan *plan = job->plan;
  copy_axis along = {0, plan->to_length == 1 ? 0 : plan->to_stride, plan->from_stride};
  copy_axis lines = {0, axis_stride(&plan->to, job->walk.axis), axis_stride(&plan->from, job->walk.axis)};
  int64_t index[KERF_MAX_RANK];
  for (int64_t block = share_first(job->share, task), end = share_first(job->share, task + 1); block < end; block++) {
    lines.size = walk_seek(&job->walk, block, index);
    char *to = point_address(frame, &plan->to, plan->nest.rank, index);
    const char *from = point_address(frame, &plan->from, plan->nest.rank, index);
    for (int64_t done = 0; done < plan->from_length; done += along.size) {
      if (cpu_cancelled(job->cpu)) return;
      along.size = cpu_min(STRETCH, plan->from_length - done);
      job->kernel(job->combine, to + done * along.to, from + done * along.from, along, lines, carry, done > 0);
    }
  }
}

const void *scan_prepare(cpu_builder *b, const kerf_scan_plan *scan) {
  const kerf_line_plan *plan = &scan->line;
  const cpu_device *cpu = b->cpu;
  const kerf_nest *nest = &plan->nest;
  int axis = axes_densest(&plan->to, 0, nest->rank);
  int64_t size = axis_size(nest, axis), lines = axes_points(nest, 0, nest->rank);
  /* Lines that lie side by side, or are very short, advance together. Others go three at a time. */
  bool is_across = plan->to_length == 1 ? llabs(axis_stride(&plan->from, axis)) < llabs(plan->from_stride)
                                        : llabs(axis_stride(&plan->to, axis)) < llabs(plan->to_stride);
  int64_t block = plan->from_length <= 16 ? 128 : lines < 3 * cpu_threads(cpu) && cpu_threads(cpu) > 1 ? 1 : 3;
  if (is_across)
    block = block_size(size, lines == size && cpu_threads(cpu) > 1 ? SCAN_MAX_LINES / 2 : SCAN_MAX_LINES, 16);
  scan_job job = {
      cpu,   plan, scan->combine, ISA_CHOOSE(cpu, scan_kernels)->scan[plan->to.dtype], {nest, nest->rank, axis, block},
      {0, 0}};
  job.share = share_out(cpu, walk_blocks(&job.walk), (double)lines * (double)plan->from_length * 16);
  return arena_copy(b->memory, &job, sizeof job);
}

void scan_run(const void *prepared, const kerf_frame *frame) {
  const scan_job *job = prepared;
  cpu_parallel(job->cpu, job->share.tasks, job->share.cost, scan_task, job, frame);
}

/* One bit for each of 64 bytes, set unless that is 0. */
static uint64_t true_bits(const char *flags) {
  const uint64_t low = UINT64_C(0x7f7f7f7f7f7f7f7f);
  uint64_t bits = 0;
  UNROLL(8)
  for (int64_t i = 0; i < 8; i++) {
    uint64_t eight;
    memcpy(&eight, flags + 8 * i, sizeof eight);
    bits |= ((((eight & low) + low) | eight) & ~low) * UINT64_C(0x02040810204081) >> 56 << 8 * i;
  }
  return bits;
}

static void list_true(const cpu_device *cpu, const kerf_line_plan *plan, char *to, const char *from) {
  int64_t length = plan->from_length, stride = plan->from_stride, room = plan->to_length, to_stride = plan->to_stride;
  int64_t found = 0, position = 0;
  for (; stride == 1 && position + 64 <= length && found < room && !cpu_cancelled(cpu); position += 64) {
    for (uint64_t bits = true_bits(from + position); bits && found < room; bits &= bits - 1)
      memcpy(to + found++ * to_stride, &(int64_t){position + trailing_zeros(bits) + 1}, sizeof position);
  }
  /* This writes every position and moves on only from true ones, so that nothing branches on the mask. */
  while (position < length && found < room && !cpu_cancelled(cpu)) {
    bool is_true = from[position++ * stride];
    memcpy(to + found * to_stride, &position, sizeof position);
    found += is_true;
  }
  for (const int64_t one = 1; found < room && !cpu_cancelled(cpu); found++)
    memcpy(to + found * to_stride, &one, sizeof one);
}

const void *nonzero_prepare(cpu_builder *b, const kerf_line_plan *plan) {
  return arena_copy(b->memory, &(scan_job){b->cpu, plan}, sizeof(scan_job));
}

void nonzero_run(const void *prepared, const kerf_frame *frame) {
  const scan_job *job = prepared;
  const kerf_line_plan *plan = job->plan;
  int rank = plan->nest.rank;
  block_walk walk = {&plan->nest, rank, NO_AXIS, 1};
  int64_t index[KERF_MAX_RANK];
  for (int64_t line = 0, lines = walk_blocks(&walk); line < lines; line++) {
    walk_seek(&walk, line, index);
    list_true(job->cpu, plan, point_address(frame, &plan->to, rank, index),
              point_address(frame, &plan->from, rank, index));
  }
}
