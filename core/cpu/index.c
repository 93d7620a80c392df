/* TAKE, PUT and ACCUMULATE. Indices lead anywhere, so the cache lines they name are fetched ahead of need. */
#include <string.h>

#include "cpu/compute.h"
#include "cpu/copy.h"
#include "cpu/index_kernels.h"
#include "cpu/rows.h"

enum {
  AHEAD = 64, /* points. They go to the second cache, which can have about this many misses waiting */
  CACHED_BYTES = 256 << 10,
  PREFETCHED_BYTES = 512, /* of a point; the processor follows longer runs by itself */
  BLOCK_BYTES = 4 << 10,
  BLOCK_POINTS = 1024,
  LONG_LOOP = 16,
  TOGETHER = 8,
  MOST_PITCH = 16,
  PADDED_BYTES = 32 << 10,
};

typedef struct index_job {
  const cpu_device *cpu;
  const kerf_index_plan *plan;
  bool puts, accumulates, prefetches, streams;
  int64_t pitch; /* of the entries of a table that is looked up, or 0 */
  bool pads; /* that table is a copy, with wider entries */
  block_walk walk;
  task_share share;
  int64_t ranges; /* a put may give each task a range of the indexed axis, so that repeats stay in order */
} index_job;

typedef struct index_scratch {
  char stage[BLOCK_BYTES], padded[PADDED_BYTES];
  int64_t position[BLOCK_POINTS + AHEAD];
} index_scratch;
CPU_FITS_SCRATCH(index_scratch);

/* `unit` is the width, or is the size of moves that cover it by overlapping, or is 0 for a call. */
static inline ALWAYS_INLINE void move_point(char *to, const char *from, int64_t width, int unit) {
  if (unit == 0) {
    memcpy(to, from, (size_t)width);
    return;
  }
  if (width > unit) memcpy(to, from, (size_t)unit);
  for (int64_t i = unit; unit == 32 && i < width - unit; i += unit) {
    memcpy(to + i, from + i, (size_t)unit);
    KEEP_LOOP();
  }
  memcpy(to + width - unit, from + width - unit, (size_t)unit);
}

/* For the first `fetched` points, the position AHEAD points on is known. */
static inline ALWAYS_INLINE void move_row_as(bool puts, index_row row, int64_t fetched, int64_t width, int unit) {
  if (!puts && fetched <= 0) {
    UNROLL(4)
    for (int64_t i = 0; i < row.count; i++, row.plain += row.plain_stride, row.indexed += row.indexed_stride)
      move_point(row.plain, row.indexed + row.position[i] * row.stride, width, unit);
    return;
  }
  int64_t span = cpu_min(width, PREFETCHED_BYTES) - 1;
  for (int64_t i = 0; i < row.count; i++, row.plain += row.plain_stride, row.indexed += row.indexed_stride) {
    int64_t later = i < fetched ? row.position[i + AHEAD] : -1, position = row.position[i];
    compute_prefetch(row.coming, i * row.coming_stride);
    if (later >= row.low && later < row.high) {
      const char *point = row.indexed + AHEAD * row.indexed_stride + later * row.stride;
      for (int64_t byte = 0; byte < span && width > 8; byte += 64) compute_prefetch_far(point, byte);
      compute_prefetch_far(point, span);
    }
    if (!puts)
      move_point(row.plain, row.indexed + position * row.stride, width, unit);
    else if (position >= row.low && position < row.high)
      move_point(row.indexed + position * row.stride, row.plain, width, unit);
  }
}

static void move_row(bool puts, const index_row *row, int64_t fetched) {
  int64_t width = row->width;
  switch (width) {
    case 1: move_row_as(puts, *row, fetched, 1, 1); break;
    case 2: move_row_as(puts, *row, fetched, 2, 2); break;
    case 3: move_row_as(puts, *row, fetched, 3, 2); break;
    case 4: move_row_as(puts, *row, fetched, 4, 4); break;
    case 5 ... 7: move_row_as(puts, *row, fetched, width, 4); break;
    case 8: move_row_as(puts, *row, fetched, 8, 8); break;
    case 9 ... 15: move_row_as(puts, *row, fetched, width, 8); break;
    case 16 ... 32: move_row_as(puts, *row, fetched, width, 16); break;
    case 33 ... 256: move_row_as(puts, *row, fetched, width, 32); break;
    default: move_row_as(puts, *row, fetched, width, 0);
  }
}

/* Narrow points from one cached table take so little time that listing their positions first would double it. The
   table's entries are a power of two apart, so a move may spill into the next point. This gives up at
   an index that counts from the end, and returns whether it met none. */
static inline ALWAYS_INLINE bool look_up_as(index_row row, const char *table, uint64_t length, const char *indices,
                                            int index_width, int pitch) {
  uint64_t index = 0;
  int64_t left = row.count;
  for (; left > TOGETHER; left -= TOGETHER) {
    compute_prefetch(indices, 2048);
    compute_prefetch(row.plain, 1024);
    UNROLL(8)
    for (int i = 0; i < TOGETHER; i++, indices += index_width, row.plain += row.width) {
      memcpy(&index, indices, (size_t)index_width);
      if (index - 1 >= length) return false;
      memcpy(row.plain, table + (index - 1) * (size_t)pitch, (size_t)pitch);
    }
  }
  for (; left > 0; left--, indices += index_width, row.plain += row.width) {
    memcpy(&index, indices, (size_t)index_width);
    if (index - 1 >= length) return false;
    memcpy(row.plain, table + (index - 1) * (size_t)pitch, (size_t)row.width);
  }
  return true;
}

static inline ALWAYS_INLINE bool look_up_by(const index_job *job, const index_row *row, const char *table,
                                            const char *indices, int index_width) {
  uint64_t length = (uint64_t)job->plan->length;
  switch (job->pitch) {
    case 1: return look_up_as(*row, table, length, indices, index_width, 1);
    case 2: return look_up_as(*row, table, length, indices, index_width, 2);
    case 4: return look_up_as(*row, table, length, indices, index_width, 4);
    case 8: return look_up_as(*row, table, length, indices, index_width, 8);
    default: return look_up_as(*row, table, length, indices, index_width, MOST_PITCH);
  }
}

static bool look_up(const index_job *job, const index_row *row, const char *table, const char *indices) {
  switch (job->plan->indices.dtype) {
    case KERF_U8: return look_up_by(job, row, table, indices, 1);
    case KERF_U16: return look_up_by(job, row, table, indices, 2);
    case KERF_I32: return look_up_by(job, row, table, indices, 4);
    case KERF_I64: return look_up_by(job, row, table, indices, 8);
    default: return false;
  }
}

/* One index serves the whole row, which is then a strided copy. */
static void copy_indexed_row(const index_job *job, const index_row *row) {
  int64_t position = row->position[0], width = job->plan->width;
  char *indexed = row->indexed + position * job->plan->stride;
  if (position < row->low || position >= row->high) return;
  if (job->puts)
    copy_row(job->cpu, indexed, row->indexed_stride, row->plain, row->plain_stride, row->count, width);
  else
    copy_row(job->cpu, row->plain, row->plain_stride, indexed, row->indexed_stride, row->count, width);
}

/* `visible` points may be prefetched, which includes those of later blocks. */
static void run_row(const index_job *job, index_row *row, const char *indices, int64_t visible,
                    index_scratch *scratch) {
  const kerf_index_plan *plan = job->plan;
  if (job->pitch && look_up(job, row, job->pads ? scratch->padded : row->indexed, indices)) return;
  const index_kernels *kernels = ISA_CHOOSE(job->cpu, index_kernels);
  int64_t stride = axis_stride(&plan->indices, job->walk.axis);
  bool is_copy = stride == 0 && row->count >= LONG_LOOP && !job->accumulates;
  int64_t known = is_copy ? 1 : job->prefetches ? cpu_min(row->count + AHEAD, visible) : row->count;
  kernels->locate[plan->indices.dtype](scratch->position, indices, stride, known, plan->length);
  row->position = scratch->position;
  row->coming = indices + row->count * stride;
  row->coming_stride = stride;
  if (job->accumulates)
    ISA_CHOOSE(job->cpu, accumulate_kernels)->accumulate[plan->plain.dtype](plan->combine, row);
  else if (is_copy)
    copy_indexed_row(job, row);
  else
    move_row(job->puts, row, job->prefetches ? known - AHEAD : 0);
}

static void index_task(const void *prepared, const kerf_frame *frame, int64_t task, void *memory) {
  const index_job *job = prepared;
  const kerf_index_plan *plan = job->plan;
  const row_moves *moves = ISA_CHOOSE(job->cpu, move_rows);
  index_scratch *scratch = memory;
  int rank = plan->nest.rank, axis = job->walk.axis;
  task_share ranges = {.units = plan->length, .tasks = job->ranges};
  int64_t range = job->ranges > 1 ? task : 0, index[KERF_MAX_RANK];
  index_row row = {.plain_stride = axis_stride(&plan->plain, axis),
                   .indexed_stride = axis_stride(&plan->indexed, axis),
                   .stride = plan->stride,
                   .width = plan->width,
                   .low = share_first(ranges, range),
                   .high = share_first(ranges, range + 1),
                   .is_whole = job->ranges == 1};
  if (job->pads)
    copy_row(job->cpu, scratch->padded, job->pitch, cpu_origin(frame, &plan->indexed), plan->stride, plan->length,
             plan->width);
  for (int64_t block = share_first(job->share, task - range), end = share_first(job->share, task - range + 1);
       block < end && !cpu_cancelled(job->cpu); block++) {
    row.count = walk_seek(&job->walk, block, index);
    char *plain = point_address(frame, &plan->plain, rank, index);
    row.plain = job->streams ? scratch->stage : plain;
    row.indexed = point_address(frame, &plan->indexed, rank, index);
    run_row(job, &row, point_address(frame, &plan->indices, rank, index),
            axis == NO_AXIS ? 1 : plan->nest.size[axis] - index[axis], scratch);
    if (job->streams) moves->stream(plain, scratch->stage, row.count * plan->width);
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
  int64_t block = cpu_min(cpu_max(BLOCK_BYTES / plan->width, 1), BLOCK_POINTS),
          whole_cache_lines = cpu_max(64 / (plan->width & -plan->width), 1);
  job.walk = (block_walk){&plan->nest, plan->nest.rank, inner_axis(plan, puts),
                          block > whole_cache_lines ? block & -whole_cache_lines : block};
  job.prefetches = (double)plan->length * (double)llabs(plan->stride) > CACHED_BYTES;
  double point_cost = 2 * (double)plan->width + (job.prefetches ? 64 : 16);
  job.share = share_out(cpu, walk_blocks(&job.walk), (double)axes_points(&plan->nest, 0, plan->nest.rank) * point_cost);
  return job;
}

static void choose_look_up(index_job *job) {
  const kerf_index_plan *plan = job->plan;
  int axis = job->walk.axis;
  if (plan->width > MOST_PITCH || plan->length == 0 || plan->length > CACHED_BYTES || job->prefetches ||
      axis_size(&plan->nest, axis) < (int64_t)4 * TOGETHER || plan->plain.stride[axis] != plan->width ||
      plan->indexed.stride[axis] != 0 || plan->indices.stride[axis] != dtype_width(plan->indices.dtype))
    return;
  int64_t pitch = 1;
  while (pitch < plan->width) pitch *= 2;
  bool is_ready = plan->width == pitch && plan->stride == pitch;
  job->pads = !is_ready && plan->length * pitch <= PADDED_BYTES &&
              axes_densest(&plan->indexed, 0, plan->nest.rank) == NO_AXIS &&
              axes_points(&plan->nest, 0, plan->nest.rank) / job->share.tasks >= 4 * plan->length;
  job->pitch = is_ready || job->pads ? pitch : 0;
}

const void *take_prepare(cpu_builder *b, const kerf_index_plan *plan) {
  index_job job = make_job(b->cpu, plan, false);
  choose_look_up(&job);
  job.streams = !job.pitch && plan->width <= BLOCK_BYTES && axis_stride(&plan->plain, job.walk.axis) == plan->width &&
                axis_size(&plan->nest, job.walk.axis) * plan->width >= BLOCK_BYTES &&
                axes_points(&plan->nest, 0, plan->nest.rank) * plan->width >= b->cpu->streaming_bytes / 2;
  return arena_copy(b->memory, &job, sizeof job);
}

void take_run(const void *prepared, const kerf_frame *frame) {
  const index_job *job = prepared;
  cpu_parallel(job->cpu, job->share.tasks, job->share.cost, index_task, job, frame);
}

static const void *prepare_writes(cpu_builder *b, const kerf_index_plan *plan, bool accumulates) {
  index_job job = make_job(b->cpu, plan, true);
  job.accumulates = accumulates;
  /* Every task reads every index, which pays only if points are wide. */
  bool is_wide = plan->width >= 64 || axis_stride(&plan->indices, job.walk.axis) == 0;
  if (is_wide) job.ranges = cpu_min(job.share.tasks, cpu_threads(b->cpu));
  job.share.tasks = 1;
  return arena_copy(b->memory, &job, sizeof job);
}

const void *put_prepare(cpu_builder *b, const kerf_index_plan *plan) { return prepare_writes(b, plan, false); }

void put_run(const void *prepared, const kerf_frame *frame) {
  const index_job *job = prepared;
  cpu_parallel(job->cpu, job->ranges, job->share.cost, index_task, job, frame);
}

const void *accumulate_prepare(cpu_builder *b, const kerf_index_plan *plan) { return prepare_writes(b, plan, true); }

void accumulate_run(const void *prepared, const kerf_frame *frame) { put_run(prepared, frame); }
