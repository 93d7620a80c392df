/* Copies and fills. A large one goes tile by tile; where it pays, a tile is first assembled in a small stage and then
   written out in whole runs. */
#include "cpu/copy.h"

#include <stdlib.h>

#include "cpu/route.h"

enum {
  FEW_POINTS = 192, /* choosing a kernel for fewer takes longer than moving them */
  FEW_POINTS_PER_BYTE = 32, /* and wide ones gain less from it */
  SHORT_FILL_BYTES = 64,
};

typedef struct copy_job {
  char *to;
  const char *from;
  const copy_shape *shape;
  const move_kernels *kernels;
  tiling tiling;
  int64_t tile_bytes;
  bool has_vector, is_staged, streams;
  route vector, plain, flush;
  route_tables tables;
  prefetch_list source_cache_lines;
} copy_job;

static int64_t count_points(const copy_shape *shape) {
  int64_t points = 1;
  for (int axis = 0; axis < shape->rank; axis++) points *= shape->axis[axis].size;
  return points;
}

/* Counts the gaps that share a cache line with a point, but not what a broadcast reads again. */
static int64_t count_source_bytes(const copy_shape *shape) {
  int64_t points = 1, nearest = CACHE_LINE_BYTES;
  for (const copy_axis *axis = shape->axis; axis < shape->axis + shape->rank; axis++) {
    if (axis->from == 0) continue;
    points *= axis->size;
    nearest = cpu_min(nearest, llabs(axis->from));
  }
  return points * cpu_max(shape->width, nearest);
}

/* Streaming stores lose more at a run's ragged ends than they gain in a short run. */
static bool writes_whole_cache_lines(const copy_shape *shape, const char *to) {
  int64_t run = shape->width;
  uintptr_t edges = (uintptr_t)to;
  for (int i = shape->rank - 1; i >= 0; i--) {
    if (shape->axis[i].to == run) {
      run *= shape->axis[i].size;
    } else {
      edges |= (uintptr_t)shape->axis[i].to;
    }
  }
  return run >= RAGGED_RUN_BYTES || (edges | (uintptr_t)run) % CACHE_LINE_BYTES == 0;
}

/* Axes that leave no whole cache line unread make up one run, and the others repeat it. */
static void list_source_cache_lines(prefetch_list *list, const copy_shape *shape, const int64_t *block) {
  int64_t first = 0, run = shape->width;
  bool in_run[TILING_MAX_RANK] = {false};
  for (int i = 0; i < shape->rank; i++) {
    int64_t stride = shape->axis[i].from;
    if (in_run[i] || llabs(stride) > run + CACHE_LINE_BYTES) continue;
    in_run[i] = true;
    first += cpu_min(0, (block[i] - 1) * stride);
    run += (block[i] - 1) * llabs(stride);
    i = -1; /* the longer run may now reach an earlier axis */
  }
  prefetch_add_run(list, (uintptr_t)first, run);
  for (int i = shape->rank - 1; i >= 0; i--) {
    if (!in_run[i]) prefetch_repeat(list, 0, block[i], shape->axis[i].from);
  }
}

static const char *tile_source(const copy_job *job, const tile *at) {
  int64_t offset = 0;
  for (int axis = 0; axis < job->shape->rank; axis++) offset += at->start[axis] * job->shape->axis[axis].from;
  return job->from + offset;
}

static char *tile_destination(const copy_job *job, const tile *at) {
  int64_t offset = 0;
  for (int axis = 0; axis < job->shape->rank; axis++) offset += at->start[axis] * job->shape->axis[axis].to;
  return job->to + offset;
}

static void move_tile(const copy_job *job, char *to, const tile *at, stream_state *stream) {
  const route *r = job->has_vector && route_suits(&job->vector, at->extent) ? &job->vector : &job->plain;
  route_follow(r, to, tile_source(job, at), at->extent, stream);
}

static void move_tiles(const void *shared, tile *at) {
  const copy_job *job = shared;
  const tiling *t = &job->tiling;
  _Alignas(CACHE_LINE_BYTES) char space[STAGE_BYTES];
  char *stage = space + CACHE_LINE_BYTES;
  stream_state stream = {0};
  tile scout = *at;
  int cache_lines = job->source_cache_lines.count, run_axis = job->flush.run_axis;
  if (cache_lines > 0) tile_skip(t, &scout, (LOOKAHEAD_BYTES / CACHE_LINE_BYTES - 1) / cache_lines);
  do {
    if (cache_lines > 0 && tile_advance(t, &scout)) {
      lookahead_begin(&stream.ahead, &job->source_cache_lines, tile_source(job, &scout), job->tile_bytes);
    }
    move_tile(job, job->is_staged ? stage : tile_destination(job, at), at, &stream);
    if (job->is_staged) {
      stream.resumes = stream.pauses;
      stream.pauses = run_axis < t->rank && tile_continues(t, at, run_axis);
      route_follow(&job->flush, tile_destination(job, at), stage, at->extent, &stream);
    }
    lookahead_finish(&stream.ahead);
  } while (tile_advance(t, at));
  if (job->streams) job->kernels->fence();
}

/* Plans the way out of the stage and gives the shape of the way in. False if the runs are too short to be worth it. */
static bool plan_stage(copy_job *job, copy_shape *inward) {
  const int64_t *block = job->tiling.block;
  copy_shape outward = *inward = *job->shape;
  int64_t stride = outward.width;
  bool is_whole = true;
  for (int axis = outward.rank - 1; axis >= 0; axis--) {
    inward->axis[axis].to = outward.axis[axis].from = stride;
    stride *= block[axis];
    if (is_whole && block[axis] < outward.axis[axis].size) is_whole = false, stride += CACHE_LINE_BYTES;
  }
  route_plain(&job->flush, job->streams ? job->kernels->stream : job->kernels->move, &outward, block);
  return job->flush.width * (job->flush.run_axis < outward.rank ? block[job->flush.run_axis] : 1) >=
         2 * CACHE_LINE_BYTES;
}

static bool destination_collides(const copy_job *job) {
  for (int axis = 0; axis < job->shape->rank; axis++) {
    int64_t stride = job->shape->axis[axis].to, rows = job->tiling.block[axis];
    if (stride * rows > MAX_TILE_BYTES && blocking_collides(stride, rows)) return job->shape->width < CACHE_LINE_BYTES;
  }
  return false;
}

static bool has_long_whole_cache_lines(const copy_job *job) {
  uintptr_t edges = (uintptr_t)job->to | (uintptr_t)job->shape->width;
  for (int axis = 0; axis < job->shape->rank; axis++) edges |= (uintptr_t)job->shape->axis[axis].to;
  return job->shape->width >= RAGGED_RUN_BYTES && edges % CACHE_LINE_BYTES == 0;
}

static void plan_short_runs(copy_job *job, const cpu_device *cpu) {
  const int64_t *block = job->tiling.block;
  job->tile_bytes = blocking_choose(job->shape, job->streams, job->tiling.block);
  copy_shape inward;
  bool skips_stage = job->streams && has_long_whole_cache_lines(job);
  job->is_staged = !skips_stage && (job->streams || destination_collides(job)) && plan_stage(job, &inward);
  if (job->streams) list_source_cache_lines(&job->source_cache_lines, job->shape, block);
  const copy_shape *shape = job->is_staged ? &inward : job->shape;
  job->has_vector = route_vector(&job->vector, cpu, shape, block, &job->tables);
  route_plain(&job->plain, skips_stage ? job->kernels->stream : job->kernels->move, shape, block);
  if (job->is_staged) route_follow_source(&job->plain, block);
}

/* The run's bytes become an axis, so that threads can share even one run. */
static void plan_long_runs(copy_job *job, copy_shape *shape) {
  int64_t *block = job->tiling.block;
  for (int axis = 0; axis < shape->rank; axis++) block[axis] = 1;
  block[shape->rank] = cpu_min(shape->width, LONG_RUN_PART_BYTES);
  shape->axis[shape->rank++] = (copy_axis){shape->width, 1, 1};
  shape->width = 1;
  route_plain(&job->plain, job->streams ? job->kernels->stream : job->kernels->move, shape, block);
}

static void move_in_tiles(const cpu_device *cpu, char *to, const char *from, copy_shape *shape) {
  int64_t points = count_points(shape), bytes = points * shape->width, source_bytes = count_source_bytes(shape);
  copy_job job; /* too large to zero */
  job.to = to;
  job.from = from;
  job.shape = shape;
  job.kernels = ISA_CHOOSE(cpu, move_kernels);
  job.has_vector = job.is_staged = false;
  job.source_cache_lines.count = job.flush.run_axis = 0;
  /* Processors write memory quickly enough by themselves while there is little to read. */
  job.streams =
      bytes + source_bytes >= cpu->streaming_bytes && source_bytes >= bytes / 4 && writes_whole_cache_lines(shape, to);
  if (shape->width > LONG_RUN_BYTES) {
    plan_long_runs(&job, shape);
  } else {
    plan_short_runs(&job, cpu);
  }
  job.tiling.rank = shape->rank;
  for (int axis = 0; axis < shape->rank; axis++) job.tiling.size[axis] = shape->axis[axis].size;
  int64_t work = cpu_max((bytes + source_bytes) / 2, job.has_vector ? 0 : points * POINT_WORK);
  tiling_run(cpu, &job.tiling, work, move_tiles, &job);
}

static void move_as_one_tile(const cpu_device *cpu, char *to, const char *from, const copy_shape *shape) {
  if (shape->rank == 0) {
    ISA_CHOOSE(cpu, move_kernels)->move(to, from, &(move_plane){shape->width, {1, 0, 0}, {1, 0, 0}, NULL});
    return;
  }
  int64_t extent[TILING_MAX_RANK + 1];
  for (int axis = 0; axis < shape->rank; axis++) extent[axis] = shape->axis[axis].size;
  extent[shape->rank] = 1;
  bool is_few = count_points(shape) < FEW_POINTS + FEW_POINTS_PER_BYTE * shape->width;
  route r;
  route_tables tables;
  if (is_few || !route_vector(&r, cpu, shape, extent, &tables)) {
    route_plain(&r, ISA_CHOOSE(cpu, move_kernels)->move, shape, extent);
  }
  route_follow(&r, to, from, extent, NULL);
}

static void move_nest(const cpu_device *cpu, int rank, const int64_t *size, int64_t width, char *to,
                      const int64_t *to_stride, const char *from, const int64_t *from_stride) {
  copy_shape shape;
  shape.rank = rank;
  shape.width = width;
  for (int i = 0; i < rank; i++) shape.axis[i] = (copy_axis){size[i], to_stride[i], from_stride[i]};
  if (count_points(&shape) * width > ONE_TILE_BYTES) {
    move_in_tiles(cpu, to, from, &shape);
  } else {
    move_as_one_tile(cpu, to, from, &shape);
  }
}

void copy_plane(const cpu_device *cpu, char *to, const char *from, int64_t width, copy_axis rows, copy_axis columns) {
  copy_shape shape;
  shape.rank = 0;
  shape.width = width;
  if (columns.to == width && columns.from == width) shape.width *= columns.size, columns.size = 1;
  if (rows.size > 1) shape.axis[shape.rank++] = rows;
  if (columns.size > 1) shape.axis[shape.rank++] = columns;
  move_as_one_tile(cpu, to, from, &shape);
}

void copy_run(const cpu_device *cpu, const kerf_copy_plan *plan, const kerf_frame *frame) {
  move_nest(cpu, plan->nest.rank, plan->nest.size, plan->width, cpu_origin(frame, &plan->to), plan->to.stride,
            cpu_origin(frame, &plan->from), plan->from.stride);
}

/* A short row is written as one point. */
void fill_run(const cpu_device *cpu, const kerf_fill_plan *plan, const kerf_frame *frame) {
  static const int64_t standing_still[KERF_MAX_RANK];
  int64_t width = plan->width;
  int rank = plan->nest.rank;
  if (rank > 0 && plan->to.stride[rank - 1] == width && plan->nest.size[rank - 1] * width <= SHORT_FILL_BYTES) {
    width *= plan->nest.size[--rank];
  }
  uint64_t word = repeated_word(frame->scalar[plan->scalar], plan->width), pattern[SHORT_FILL_BYTES / 8];
  for (int i = 0; i < SHORT_FILL_BYTES / 8; i++) pattern[i] = word;
  move_nest(cpu, rank, plan->nest.size, width, cpu_origin(frame, &plan->to), plan->to.stride, (const char *)pattern,
            standing_still);
}
