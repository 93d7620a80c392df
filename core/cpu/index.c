/* TAKE and PUT. Indices lead anywhere, so the cache lines they name are fetched ahead of need. */
#include <string.h>

#include "cpu/compute.h"
#include "cpu/copy.h"
#include "cpu/rows.h"

enum {
  AHEAD = 64, /* points. They go to the second cache, which can have about this many misses waiting */
  CACHED_BYTES = 256 << 10,
  PREFETCHED_BYTES = 512, /* of a point; the processor follows longer runs by itself */
  BLOCK_BYTES = 4 << 10,
  LONG_LOOP = 16,
};

typedef struct index_job {
  const cpu_device *cpu;
  const kerf_index_plan *plan;
  bool puts, prefetches, streams;
  block_walk walk;
  task_share share;
  int64_t ranges; /* a put may give each task a range of the indexed axis, so that repeats stay in order */
} index_job;

/* A block of points along one axis. */
typedef struct index_row {
  char *plain, *indexed;
  const char *indices;
  int64_t plain_stride, indexed_stride, indices_stride;
  int64_t count, visible; /* `visible` points may be prefetched, which includes those of later blocks */
  int64_t low, high;
} index_row;

/* Indices were checked, but those in a mapped file can change afterwards. */
static inline int64_t position_at(const index_row *row, int64_t i, int64_t length) {
  int64_t index;
  memcpy(&index, row->indices + i * row->indices_stride, sizeof index);
  int64_t position = index < 0 ? index + length : index - 1;
  return (uint64_t)position < (uint64_t)length ? position : 0;
}

/* `unit` is the width, or is the size of moves that cover it by overlapping, or is 0 for a call. */
static inline __attribute__((always_inline)) void move_point(char *to, const char *from, int64_t width, int unit) {
  if (unit == 0) {
    memcpy(to, from, (size_t)width);
    return;
  }
  if (width > unit) memcpy(to, from, (size_t)unit);
  for (int64_t i = unit; unit == 32 && i < width - unit; i += unit) {
    memcpy(to + i, from + i, (size_t)unit);
    __asm__(""); /* or the compiler turns the loop back into a call */
  }
  memcpy(to + width - unit, from + width - unit, (size_t)unit);
}

static inline __attribute__((always_inline)) void move_row_as(const index_job *job, index_row row, int64_t width,
                                                              int unit) {
  int64_t length = job->plan->length, stride = job->plan->stride;
  int64_t fetched = job->prefetches ? row.visible - AHEAD : 0, span = cpu_min(width, PREFETCHED_BYTES) - 1;
  bool puts = job->puts;
  if (!puts && fetched <= 0) {
    for (int64_t i = 0; i < row.count; i++)
      move_point(row.plain + i * row.plain_stride,
                 row.indexed + i * row.indexed_stride + position_at(&row, i, length) * stride, width, unit);
    return;
  }
  for (int64_t i = 0; i < row.count; i++) {
    int64_t later = i < fetched ? position_at(&row, i + AHEAD, length) : -1, position = position_at(&row, i, length);
    if (later >= row.low && later < row.high) {
      const char *point = row.indexed + (i + AHEAD) * row.indexed_stride + later * stride;
      for (int64_t byte = 0; byte < span && width > 8; byte += 64) compute_prefetch_far(point, byte);
      compute_prefetch_far(point, span);
    }
    char *plain = row.plain + i * row.plain_stride, *indexed = row.indexed + i * row.indexed_stride + position * stride;
    if (!puts)
      move_point(plain, indexed, width, unit);
    else if (position >= row.low && position < row.high)
      move_point(indexed, plain, width, unit);
  }
}

static void move_row(const index_job *job, const index_row *row) {
  int64_t width = job->plan->width;
  switch (width) {
    case 1: move_row_as(job, *row, 1, 1); break;
    case 2 ... 3: move_row_as(job, *row, width, 2); break;
    case 4: move_row_as(job, *row, 4, 4); break;
    case 5 ... 7: move_row_as(job, *row, width, 4); break;
    case 8: move_row_as(job, *row, 8, 8); break;
    case 9 ... 16: move_row_as(job, *row, width, 8); break;
    case 17 ... 32: move_row_as(job, *row, width, 16); break;
    case 33 ... 256: move_row_as(job, *row, width, 32); break;
    default: move_row_as(job, *row, width, 0);
  }
}

/* One index serves the whole row, which is then a strided copy. */
static void copy_indexed_row(const index_job *job, const index_row *row) {
  int64_t position = position_at(row, 0, job->plan->length), width = job->plan->width;
  char *indexed = row->indexed + position * job->plan->stride;
  if (position < row->low || position >= row->high) return;
  if (job->puts)
    copy_row(job->cpu, indexed, row->indexed_stride, row->plain, row->plain_stride, row->count, width);
  else
    copy_row(job->cpu, row->plain, row->plain_stride, indexed, row->indexed_stride, row->count, width);
}

static void index_task(const void *prepared, const kerf_frame *frame, int64_t task, void *stage) {
  const index_job *job = prepared;
  const kerf_index_plan *plan = job->plan;
  const row_moves *moves = ISA_CHOOSE(job->cpu, move_rows);

  int rank = plan->nest.rank, axis = job->walk.axis;
  task_share ranges = {.units = plan->length, .tasks = job->ranges};
  int64_t range = job->ranges > 1 ? task : 0, index[KERF_MAX_RANK];
  index_row row = {.plain_stride = axis_stride(&plan->plain, axis),
                   .indexed_stride = axis_stride(&plan->indexed, axis),
                   .indices_stride = axis_stride(&plan->indices, axis),
                   .low = share_first(ranges, range),
                   .high = share_first(ranges, range + 1)};
  for (int64_t block = share_first(job->share, task - range), end = share_first(job->share, task - range + 1);
       block < end && !cpu_cancelled(job->cpu); block++) {
    row.count = walk_seek(&job->walk, block, index);
    row.visible = axis == NO_AXIS ? 1 : plan->nest.size[axis] - index[axis];
    char *plain = point_address(frame, &plan->plain, rank, index);
    row.plain = job->streams ? stage : plain;
    row.indexed = point_address(frame, &plan->indexed, rank, index);
    row.indices = point_address(frame, &plan->indices, rank, index);
    if (row.indices_stride == 0 && row.count >= LONG_LOOP)
      copy_indexed_row(job, &row);
    else
      move_row(job, &row);
    if (job->streams) moves->stream(plain, stage, row.count * plan->width);
  }
  if (job->streams) moves->fence();
}

/* A put may move its inner loop outward only to an axis that does not choose the position. */
static int inner_axis(const kerf_index_plan *plan, bool puts) {
  int best = plan->nest.rank - 1;
  for (int axis = best - 1; axis >= 0 && plan->nest.size[best] < LONG_LOOP; axis--) {
    if (plan->nest.size[axis] > plan->nest.size[best] && !(puts && plan->indices.stride[axis] != 0)) best = axis;
  }
  return best;
}

static index_job make_job(const cpu_device *cpu, const kerf_index_plan *plan, bool puts) {
  index_job job = {.cpu = cpu, .plan = plan, .puts = puts, .ranges = 1};
  int64_t block = cpu_max(BLOCK_BYTES / plan->width, 1),
          whole_cache_lines = cpu_max(64 / (plan->width & -plan->width), 1);
  job.walk = (block_walk){&plan->nest, plan->nest.rank, inner_axis(plan, puts),
                          block > whole_cache_lines ? block & -whole_cache_lines : block};
  job.prefetches = (double)plan->length * (double)llabs(plan->stride) > CACHED_BYTES;
  double point_cost = 2 * (double)plan->width + (job.prefetches ? 64 : 16);
  job.share = share_out(cpu, walk_blocks(&job.walk), (double)axes_points(&plan->nest, 0, plan->nest.rank) * point_cost);
  return job;
}

const void *take_prepare(cpu_builder *b, const kerf_index_plan *plan) {
  index_job job = make_job(b->cpu, plan, false);
  job.streams = plan->width <= BLOCK_BYTES && axis_stride(&plan->plain, job.walk.axis) == plan->width &&
                axis_size(&plan->nest, job.walk.axis) * plan->width >= BLOCK_BYTES &&
                axes_points(&plan->nest, 0, plan->nest.rank) * plan->width >= b->cpu->streaming_bytes / 2;
  return arena_copy(b->memory, &job, sizeof job);
}

void take_run(const void *prepared, const kerf_frame *frame) {
  const index_job *job = prepared;
  cpu_parallel(job->cpu, job->share.tasks, job->share.cost, index_task, job, frame);
}

const void *put_prepare(cpu_builder *b, const kerf_index_plan *plan) {
  index_job job = make_job(b->cpu, plan, true);
  /* Every task reads every index, which pays only if points are wide. */
  bool is_wide = plan->width >= 64 || axis_stride(&plan->indices, job.walk.axis) == 0;
  if (is_wide) job.ranges = cpu_min(job.share.tasks, cpu_threads(b->cpu));
  job.share.tasks = 1;
  return arena_copy(b->memory, &job, sizeof job);
}

void put_run(const void *prepared, const kerf_frame *frame) {
  const index_job *job = prepared;
  cpu_parallel(job->cpu, job->ranges, job->share.cost, index_task, job, frame);
}
