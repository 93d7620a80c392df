/* Copies and fills. A large one goes tile by tile; where it pays, a tile is first assembled in a small stage and then
   written out in whole runs. */
#include "cpu/copy.h"

#include <stdlib.h>

#include "cpu/route.h"

enum {
  FEW_POINTS = 192, /* choosing a kernel for fewer takes longer than moving them */
  FEW_POINTS_PER_BYTE = 32, /* and wide ones gain less from it */
  FEW_KEPT_POINTS = 64, /* if the choice is made only once */
  SHORT_FILL_BYTES = 64,
};

typedef struct tiled_copy {
  const cpu_device *cpu;
  copy_shape shape;
  const move_kernels *kernels;
  tiling tiling;
  int64_t tile_bytes;
  bool has_vector, is_staged, streams;
  route vector, plain, flush;
  route_tables tables;
  prefetch_list *source_cache_lines; /* or NULL */
} tiled_copy;

/* A copy that is a single tile. */
typedef struct small_copy {
  int64_t extent[TILING_MAX_RANK + 1];
  route route;
} small_copy;

typedef struct copy_job {
  const kerf_access *to, *from;
  const kerf_fill_plan *fill; /* or NULL */
  const small_copy *small; /* NULL if it is tiled */
  const tiled_copy *tiled[2]; /* for a destination that starts inside a cache line, and for one that doesn't */
} copy_job;

typedef struct copy_ends {
  const tiled_copy *job;
  char *to;
  const char *from;
} copy_ends;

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
static bool writes_whole_cache_lines(const copy_shape *shape, bool is_aligned) {
  int64_t run = shape->width;
  uintptr_t edges = !is_aligned;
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
  list->count = 0;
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

static const char *tile_source(const copy_ends *ends, const tile *at) {
  const copy_shape *shape = &ends->job->shape;
  int64_t offset = 0;
  for (int axis = 0; axis < shape->rank; axis++) offset += at->start[axis] * shape->axis[axis].from;
  return ends->from + offset;
}

static char *tile_destination(const copy_ends *ends, const tile *at) {
  const copy_shape *shape = &ends->job->shape;
  int64_t offset = 0;
  for (int axis = 0; axis < shape->rank; axis++) offset += at->start[axis] * shape->axis[axis].to;
  return ends->to + offset;
}

CPU_FITS_SCRATCH(char[STAGE_BYTES]);

static void move_tiles(const void *shared, const kerf_frame *frame, int64_t task, void *scratch) {
  (void)frame;
  const copy_ends *ends = shared;
  const tiled_copy *job = ends->job;
  const tiling *t = &job->tiling;
  char *stage = (char *)scratch + CACHE_LINE_BYTES;
  stream_state stream = {0};
  tile at;
  tiling_first(t, task, &at);
  int cache_lines = job->source_cache_lines ? job->source_cache_lines->count : 0, run_axis = job->flush.run_axis;
  tile scout = at;
  if (cache_lines > 0) tile_skip(t, &scout, (LOOKAHEAD_BYTES / CACHE_LINE_BYTES - 1) / cache_lines);
  do {
    if (cache_lines > 0 && tile_advance(t, &scout)) {
      lookahead_begin(&stream.ahead, job->source_cache_lines, tile_source(ends, &scout), job->tile_bytes);
    }
    const route *r = job->has_vector && route_suits(&job->vector, at.extent) ? &job->vector : &job->plain;
    route_follow(r, job->is_staged ? stage : tile_destination(ends, &at), tile_source(ends, &at), at.extent, &stream);
    if (job->is_staged) {
      stream.resumes = stream.pauses;
      stream.pauses = run_axis < t->rank && tile_continues(t, &at, run_axis);
      route_follow(&job->flush, tile_destination(ends, &at), stage, at.extent, &stream);
    }
    lookahead_finish(&stream.ahead);
  } while (tile_advance(t, &at) && !cpu_cancelled(job->cpu));
  if (job->streams) job->kernels->fence();
}

/* Plans the way out of the stage and gives the shape of the way in. False if the runs are too short to be worth it. */
static bool plan_stage(tiled_copy *job, copy_shape *inward) {
  const int64_t *block = job->tiling.block;
  copy_shape outward = *inward = job->shape;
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

static bool destination_collides(const tiled_copy *job) {
  for (int axis = 0; axis < job->shape.rank; axis++) {
    int64_t stride = job->shape.axis[axis].to, rows = job->tiling.block[axis];
    if (stride * rows > MAX_TILE_BYTES && blocking_collides(stride, rows)) return job->shape.width < CACHE_LINE_BYTES;
  }
  return false;
}

static bool has_long_whole_cache_lines(const tiled_copy *job, bool is_aligned) {
  uintptr_t edges = (uintptr_t)!is_aligned | (uintptr_t)job->shape.width;
  for (int axis = 0; axis < job->shape.rank; axis++) edges |= (uintptr_t)job->shape.axis[axis].to;
  return job->shape.width >= RAGGED_RUN_BYTES && edges % CACHE_LINE_BYTES == 0;
}

/* True if a shuffle can write the destination itself. Its runs must be whole cache lines, or else long ones of whole
   lanes that follow one another. With no stage to fill, small tiles would only cost more calls. */
static bool plan_streamed_shuffle(tiled_copy *job) {
  const copy_shape *shape = &job->shape;
  const int64_t *block = job->tiling.block;
  blocking_choose(shape, false, job->tiling.block);
  job->tile_bytes = blocking_balance(shape, job->tiling.block);
  if (!route_shuffle(&job->vector, job->cpu, shape, block, &job->tables, SHUFFLE_STREAMED)) return false;
  int columns = job->vector.columns.axis;
  int64_t run = block[columns] * shape->axis[columns].to;
  uintptr_t edges = (uintptr_t)run;
  bool is_in_order = run >= STREAMED_RUN_BYTES;
  for (int axis = 0; axis < columns; axis++) {
    edges |= (uintptr_t)shape->axis[axis].to;
    is_in_order = is_in_order && (block[axis] == 1 || shape->axis[axis].to == run);
  }
  if (!is_in_order && job->tables.shuffle.windows[0] > 3) return false; /* zips separate so many planes sooner */
  route_plain(&job->plain, job->kernels->move, shape, block);
  job->has_vector = edges % (is_in_order ? LANE_BYTES : CACHE_LINE_BYTES) == 0;
  return job->has_vector;
}

static void plan_short_runs(tiled_copy *job, bool is_aligned) {
  const int64_t *block = job->tiling.block;
  job->tile_bytes = blocking_choose(&job->shape, job->streams, job->tiling.block);
  copy_shape inward;
  bool skips_stage = job->streams && has_long_whole_cache_lines(job, is_aligned);
  job->is_staged = !skips_stage && (job->streams || destination_collides(job)) && plan_stage(job, &inward);
  const copy_shape *shape = job->is_staged ? &inward : &job->shape;
  job->has_vector = route_vector(&job->vector, job->cpu, shape, block, &job->tables, SHUFFLE_KEPT);
  route_plain(&job->plain, skips_stage ? job->kernels->stream : job->kernels->move, shape, block);
  if (job->is_staged) route_follow_source(&job->plain, block);
}

/* The run's bytes become an axis, so that threads can share even one run. */
static void plan_long_runs(tiled_copy *job) {
  copy_shape *shape = &job->shape;
  int64_t *block = job->tiling.block;
  for (int axis = 0; axis < shape->rank; axis++) block[axis] = 1;
  block[shape->rank] = cpu_min(shape->width, LONG_RUN_PART_BYTES);
  shape->axis[shape->rank++] = (copy_axis){shape->width, 1, 1};
  shape->width = 1;
  route_plain(&job->plain, job->streams ? job->kernels->stream : job->kernels->move, shape, block);
}

static const tiled_copy *prepare_tiles(cpu_builder *b, const copy_shape *shape, bool is_aligned) {
  int64_t points = count_points(shape), bytes = points * shape->width, source_bytes = count_source_bytes(shape);
  tiled_copy *job = arena_take(b->memory, sizeof *job); /* too large to zero */
  if (!job) return NULL;
  job->cpu = b->cpu;
  job->shape = *shape;
  job->kernels = ISA_CHOOSE(b->cpu, move_kernels);
  job->has_vector = job->is_staged = false;
  job->source_cache_lines = NULL;
  job->flush.run_axis = 0;
  /* Processors write memory quickly enough by themselves while there is little to read. */
  job->streams = bytes + source_bytes >= b->cpu->streaming_bytes && source_bytes >= bytes / 4 &&
                 writes_whole_cache_lines(shape, is_aligned);
  if (shape->width > LONG_RUN_BYTES) {
    plan_long_runs(job);
  } else {
    if (!job->streams || !is_aligned || !plan_streamed_shuffle(job)) plan_short_runs(job, is_aligned);
    if (job->streams) {
      job->source_cache_lines = arena_take(b->memory, sizeof(prefetch_list));
      if (!job->source_cache_lines) return NULL;
      list_source_cache_lines(job->source_cache_lines, &job->shape, job->tiling.block);
    }
  }
  job->tiling.rank = job->shape.rank;
  for (int axis = 0; axis < job->shape.rank; axis++) job->tiling.size[axis] = job->shape.axis[axis].size;
  tiling_share(b->cpu, &job->tiling, cpu_max((bytes + source_bytes) / 2, job->has_vector ? 0 : points * POINT_WORK));
  return job;
}

/* True if the route uses the tables. */
static bool plan_one_tile(small_copy *small, const cpu_device *cpu, const copy_shape *shape, route_tables *tables,
                          bool is_kept) {
  for (int axis = 0; axis < shape->rank; axis++) small->extent[axis] = shape->axis[axis].size;
  small->extent[shape->rank] = 1;
  bool is_few = count_points(shape) < (is_kept ? FEW_KEPT_POINTS : FEW_POINTS + FEW_POINTS_PER_BYTE * shape->width);
  if (!is_few && route_vector(&small->route, cpu, shape, small->extent, tables, is_kept ? SHUFFLE_KEPT : SHUFFLE_ONCE))
    return true;
  route_plain(&small->route, ISA_CHOOSE(cpu, move_kernels)->move, shape, small->extent);
  return false;
}

static const small_copy *prepare_one_tile(cpu_builder *b, const copy_shape *shape) {
  small_copy *small = arena_take(b->memory, sizeof *small);
  route_tables tables;
  if (!small || !plan_one_tile(small, b->cpu, shape, &tables, true)) return small;
  small->route.tables = arena_copy(b->memory, &tables, sizeof tables);
  return small->route.tables ? small : NULL;
}

static const copy_job *prepare_job(cpu_builder *b, copy_job job, const copy_shape *shape) {
  if (count_points(shape) * shape->width <= ONE_TILE_BYTES) {
    job.small = prepare_one_tile(b, shape);
  } else {
    job.tiled[0] = job.tiled[1] = prepare_tiles(b, shape, true);
    if (job.tiled[1] && job.tiled[1]->streams) job.tiled[0] = prepare_tiles(b, shape, false);
  }
  return job.small || job.tiled[0] ? arena_copy(b->memory, &job, sizeof job) : NULL;
}

static void move(const copy_job *job, char *to, const char *from) {
  if (job->small) {
    route_follow(&job->small->route, to, from, job->small->extent, NULL);
    return;
  }
  copy_ends ends = {job->tiled[(uintptr_t)to % CACHE_LINE_BYTES == 0], to, from};
  cpu_parallel(ends.job->cpu, ends.job->tiling.tasks, ends.job->tiling.cost, move_tiles, &ends, NULL);
}

void copy_plane(const cpu_device *cpu, char *to, const char *from, int64_t width, copy_axis rows, copy_axis columns) {
  copy_shape shape;
  shape.rank = 0;
  shape.width = width;
  if (columns.to == width && columns.from == width) shape.width *= columns.size, columns.size = 1;
  if (rows.size > 1) shape.axis[shape.rank++] = rows;
  if (columns.size > 1) shape.axis[shape.rank++] = columns;
  if (shape.rank == 0) {
    ISA_CHOOSE(cpu, move_kernels)->move_line(to, from, shape.width, 1, 0, 0);
    return;
  }
  small_copy small;
  route_tables tables;
  plan_one_tile(&small, cpu, &shape, &tables, false);
  route_follow(&small.route, to, from, small.extent, NULL);
}

const void *copy_prepare(cpu_builder *b, const kerf_copy_plan *plan) {
  copy_shape shape = {plan->nest.rank, plan->width};
  for (int i = 0; i < shape.rank; i++)
    shape.axis[i] = (copy_axis){plan->nest.size[i], plan->to.stride[i], plan->from.stride[i]};
  return prepare_job(b, (copy_job){&plan->to, &plan->from}, &shape);
}

void copy_run(const void *prepared, const kerf_frame *frame) {
  const copy_job *job = prepared;
  move(job, cpu_origin(frame, job->to), cpu_origin(frame, job->from));
}

/* A fill copies a pattern that stands still. A short row is written as one point. */
const void *fill_prepare(cpu_builder *b, const kerf_fill_plan *plan) {
  copy_shape shape = {plan->nest.rank, plan->width};
  int last = shape.rank - 1;
  if (last >= 0 && plan->to.stride[last] == shape.width && plan->nest.size[last] * shape.width <= SHORT_FILL_BYTES) {
    shape.width *= plan->nest.size[--shape.rank];
  }
  for (int i = 0; i < shape.rank; i++) shape.axis[i] = (copy_axis){plan->nest.size[i], plan->to.stride[i], 0};
  return prepare_job(b, (copy_job){&plan->to, .fill = plan}, &shape);
}

void fill_run(const void *prepared, const kerf_frame *frame) {
  const copy_job *job = prepared;
  uint64_t word = repeated_word(frame->scalar[job->fill->scalar], job->fill->width), pattern[SHORT_FILL_BYTES / 8];
  for (int i = 0; i < SHORT_FILL_BYTES / 8; i++) pattern[i] = word;
  move(job, cpu_origin(frame, job->to), (const char *)pattern);
}
