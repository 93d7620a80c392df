/* MAP: cuts the nest into tiles, and stores what the program makes of each. */
#include <math.h>
#include <string.h>

#include "cpu/interpreter.h"

enum {
  WORTHWHILE_TILE = 256, /* points, below which a tile's overhead shows */
  TRANSPOSED_COLUMNS = 64,
  FEW_ROWS = 4,
  LEAST_LARGE_POINTS = 1 << 12,
};

typedef struct map_store {
  const kerf_access *operand;
  int node;
} map_store;

typedef struct map_job {
  const kerf_nest *nest;
  const kerf_program *source;
  int stores;
  map_store store[KERF_MAX_OPERANDS];

  /* A job that only widens reaches the ceiling of streaming stores, so half of its tasks go through the cache. */
  bool only_widens;
  bool is_large; /* its operands cannot all be in the cache */
  bool writes_through; /* the last node may write straight to the only destination */
  int64_t lone_count; /* of points, if they are one dense tile and one node computes; else 0 */
  int order[KERF_MAX_RANK]; /* of the loops over tiles, outermost first */
  int64_t extent[KERF_MAX_RANK]; /* of a tile */
  task_share share;
  tile_program program;
} map_job;

typedef struct map_worker {
  interpreter machine;
  bool in_place, streams, writes_through; /* as they are for this run's addresses */
} map_worker;
CPU_FITS_SCRATCH(map_worker);

/* The axis, if it is not the innermost, along which some operand is read most densely. */
static int crossing_axis(const kerf_map_plan *plan, bool *within_cache_lines) {
  int inner = plan->nest.rank - 1;
  for (int i = 0; i < plan->program.loads && inner > 0; i++) {
    const kerf_access *operand = &plan->program.operand[i];
    int axis = axes_densest(operand, 0, inner + 1);
    if (axis == NO_AXIS || axis == inner || operand->stride[inner] == 0) continue;
    *within_cache_lines = llabs(operand->stride[inner]) < CACHE_LINE_BYTES;
    return axis;
  }
  return NO_AXIS;
}

/* The nearest axis that makes the tile worth its overhead, or else the longest. */
static int row_axis_for(const kerf_nest *nest) {
  int inner = nest->rank - 1, best = NO_AXIS;
  for (int axis = inner - 1; axis >= 0; axis--) {
    if (nest->size[axis] * nest->size[inner] >= WORTHWHILE_TILE) return axis;
    if (nest->size[axis] > axis_size(nest, best)) best = axis;
  }
  return best;
}

static void add_stores(map_job *job, const kerf_program *source) {
  tile_program *program = &job->program;
  job->stores = 0;

  for (int i = source->length - 1; i >= 0 && source->instruction[i].opcode == KERF_OP_STORE; i--) {
    const kerf_access *operand = &source->operand[source->instruction[i].to];
    int node = program->node_in[source->instruction[i].in[0]];
    /* A load may be the operand's own memory, which another store may overwrite. */
    if (program->node[node].work == TILE_LOAD || program->node[node].uniform)
      node = tile_append_cast(program, node, operand->dtype, operand->dtype);
    tile_name_result(program, node);
    job->store[job->stores++] = (map_store){operand, node};
  }
  tile_seal(program, true);
  int last = program->nodes - 1;
  job->writes_through = job->stores == 1 && job->store[0].node == last && program->node[last].change == TILE_ALWAYS;
}

/* A few long rows are not worth copying together, unless each needs a copy anyway. */
static bool has_rows_apart(const map_job *job, int64_t columns) {
  for (const kerf_access *operand = job->source->operand; operand < job->source->operand + job->source->operands;
       operand++)
    if (operand->stride[job->program.row_axis] != 0 && tile_is_dense(&job->program, operand, 1, columns) &&
        !tile_is_dense(&job->program, operand, 2, columns))
      return true;
  return false;
}

/* Returns the number of tiles. */
static int64_t shape_tiles(map_job *job, bool transposes) {
  const kerf_nest *nest = job->nest;
  int row_axis = job->program.row_axis, column_axis = job->program.column_axis;
  if (column_axis == NO_AXIS) return 1;
  int64_t capacity = tile_capacity(&job->program), size = nest->size[column_axis];
  int64_t limit = capacity;
  if (transposes) limit = cpu_min(capacity, cpu_max(TRANSPOSED_COLUMNS, capacity / nest->size[row_axis] & -ROW_BLOCK));
  int64_t columns = job->extent[column_axis] = block_size(size, limit, cpu_min(limit & -limit, 2 * ROW_BLOCK));
  int64_t tiles = size == columns ? 1 : cpu_divide_up(size, columns);
  if (row_axis != NO_AXIS) {
    int64_t rows = capacity / columns, whole_blocks = ROW_BLOCK / cpu_min(columns & -columns, ROW_BLOCK);
    if (!transposes && rows <= FEW_ROWS && has_rows_apart(job, columns)) rows = 1;
    job->extent[row_axis] = rows >= whole_blocks ? rows & -whole_blocks : rows;
  }
  for (int axis = 0; axis < column_axis; axis++) tiles *= cpu_divide_up(nest->size[axis], job->extent[axis]);
  return tiles;
}

static void store_tile(interpreter *machine, const kerf_access *operand, char *to, const char *from, int64_t rows,
                       int64_t columns) {
  const tile_program *program = machine->program;
  int64_t width = dtype_width(operand->dtype), row_bytes = columns * width;
  int64_t row_stride = axis_stride(operand, program->row_axis),
          column_stride = axis_stride(operand, program->column_axis);
  if (tile_is_dense(program, operand, rows, columns)) {
    if (machine->streams)
      program->moves->stream(to, from, rows * row_bytes);
    else
      memcpy(to, from, (size_t)(rows * row_bytes));
  } else if (machine->streams && column_stride == width &&
             ((uintptr_t)to | (uint64_t)(row_stride | row_bytes)) % CACHE_LINE_BYTES == 0) {
    for (int64_t row = 0; row < rows; row++)
      program->moves->stream(to + row * row_stride, from + row * row_bytes, row_bytes);
  } else {
    tile_move(machine, to, from, width, (copy_axis){rows, row_stride, row_bytes},
              (copy_axis){columns, column_stride, width});
  }
}

static int64_t extent_at(const map_job *job, int axis, const int64_t *index) {
  return axis == NO_AXIS ? 1 : cpu_min(job->extent[axis], job->nest->size[axis] - index[axis]);
}

/* Where the last node can write the tile itself, or NULL. */
static char *direct_destination(const map_job *job, const map_worker *worker, const int64_t *index, int64_t rows,
                                int64_t columns) {
  const tile_program *program = &job->program;
  const kerf_access *operand = job->store[0].operand;
  int64_t count = rows * columns;
  if (!worker->writes_through || count < ROW_BLOCK || !tile_is_dense(program, operand, rows, columns)) return NULL;
  char *to = point_address(worker->machine.frame, operand, program->rank, index);
  if ((worker->in_place || worker->streams) && count % ROW_BLOCK != 0) return NULL;
  return worker->streams && (uintptr_t)to % CACHE_LINE_BYTES != 0 ? NULL : to;
}

static void map_tile(const map_job *job, map_worker *worker, const int64_t *index) {
  interpreter *machine = &worker->machine;
  const tile_program *program = &job->program;
  int64_t rows = extent_at(job, program->row_axis, index), columns = extent_at(job, program->column_axis, index);
  char *direct = direct_destination(job, worker, index, rows, columns);
  tile_run(machine, index, rows, columns, direct);
  for (int i = 0; !direct && i < job->stores; i++) {
    const map_store *store = &job->store[i];
    char *to = point_address(machine->frame, store->operand, program->rank, index);
    store_tile(machine, store->operand, to, machine->value[store->node].at, rows, columns);
  }
}

static bool is_in_place(const kerf_program *source, const kerf_frame *frame) {
  for (int store = source->loads; store < source->operands; store++)
    for (int load = 0; load < source->loads; load++)
      if (cpu_origin(frame, &source->operand[load]) == cpu_origin(frame, &source->operand[store])) return true;
  return false;
}

static void start_worker(map_worker *worker, const map_job *job, const kerf_frame *frame, int64_t task) {
  const tile_program *program = &job->program;
  tile_start(&worker->machine, program, frame);
  worker->machine.is_exact = true;
  worker->in_place = is_in_place(job->source, frame);
  worker->streams = job->is_large && !worker->in_place;
  worker->writes_through =
      job->writes_through && (!worker->streams || program->node[program->nodes - 1].work == TILE_CHAIN);
  worker->machine.streams = worker->streams && !(job->only_widens && task % 2);
  if (job->is_large && program->row_axis != NO_AXIS) worker->machine.rows_ahead = job->extent[program->row_axis];
}

void map_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  const map_job *job = prepared;
  const kerf_nest *nest = job->nest;
  map_worker *worker = scratch;
  start_worker(worker, job, frame, task);
  int64_t index[KERF_MAX_RANK], first = share_first(job->share, task), end = share_first(job->share, task + 1);
  for (int64_t loop = nest->rank - 1, rest = first; loop >= 0; loop--) {
    int axis = job->order[loop];
    int64_t count = rest ? cpu_divide_up(nest->size[axis], job->extent[axis]) : 1;
    index[axis] = rest % count * job->extent[axis];
    rest /= count;
  }
  for (int64_t unit = first; unit < end && !cpu_cancelled(job->program.cpu); unit++) {
    map_tile(job, worker, index);
    for (int loop = nest->rank - 1; loop >= 0; loop--) {
      int axis = job->order[loop];
      if ((index[axis] += job->extent[axis]) < nest->size[axis]) break;
      index[axis] = 0;
    }
  }
  if (worker->streams) job->program.moves->fence();
}

/* About how many bytes of cache lines the operands touch. */
static double footprint(const kerf_map_plan *plan, double points) {
  double bytes = 0;
  for (const kerf_access *operand = plan->program.operand; operand < plan->program.operand + plan->program.operands;
       operand++) {
    double span = 0;
    for (int axis = 0; axis < plan->nest.rank; axis++)
      span += (double)(llabs(operand->stride[axis]) * (plan->nest.size[axis] - 1));
    int64_t densest = llabs(axis_stride(operand, axes_densest(operand, 0, plan->nest.rank)));
    bytes += fmin(span, points * (double)cpu_min(4 * densest, CACHE_LINE_BYTES));
  }
  return bytes;
}

static bool is_lone(const map_job *job) {
  const tile_program *program = &job->program;
  if (job->nest->rank != 1 || job->share.units > 1 || job->is_large || !job->writes_through) return false;
  for (const tile_node *node = program->node; node < program->node + program->nodes - 1; node++) {
    bool is_dense = node->work == TILE_LOAD && (node->uniform || node->operand->stride[0] == node->width);
    if (!is_dense && node->work != TILE_SCALAR && node->work != TILE_LINKED) return false;
  }
  return job->store[0].operand->stride[0] == program->node[program->nodes - 1].width;
}

const void *map_prepare(cpu_builder *b, const kerf_map_plan *plan) {
  const cpu_device *cpu = b->cpu;
  const kerf_nest *nest = &plan->nest;
  bool interleaved = false;
  int crossing = crossing_axis(plan, &interleaved);
  bool transposes = crossing != NO_AXIS && !interleaved;
  map_job *job = arena_take(b->memory, sizeof *job);
  if (!job) return NULL;
  job->source = &plan->program;
  job->nest = nest;
  /* Interleaved channels take turns on the same pixels, while those are in the cache. */
  int loops = 0;
  for (int axis = 0; axis < nest->rank; axis++) {
    job->extent[axis] = 1;
    if (!interleaved || axis != crossing) job->order[loops++] = axis;
  }
  if (interleaved) job->order[loops] = crossing;
  tile_open(&job->program, cpu, &plan->program, nest->rank, transposes ? crossing : row_axis_for(nest), nest->rank - 1);
  add_stores(job, &plan->program);
  double points = (double)axes_points(nest, 0, nest->rank);
  job->is_large = points >= LEAST_LARGE_POINTS && footprint(plan, points) >= (double)cpu->streaming_bytes;
  job->only_widens = plan->program.length == 3 && cpu_threads(cpu) > 1 &&
                     dtype_width(plan->program.operand[0].dtype) * 4 <= dtype_width(job->store[0].operand->dtype);
  job->share = share_out(cpu, shape_tiles(job, transposes), points * job->program.cost);
  job->program.has_many_tiles = job->share.units >= 8 * job->share.tasks;
  job->lone_count = is_lone(job) ? nest->size[0] : 0;
  return job;
}

void map_run(const void *prepared, const kerf_frame *frame) {
  static const int64_t origin[KERF_MAX_RANK];
  const map_job *job = prepared;
  const cpu_device *cpu = job->program.cpu;
  if (job->lone_count) {
    tile_run_lone(&((map_worker *)cpu->scratch[0])->machine, &job->program, frame, job->lone_count,
                  cpu_origin(frame, job->store[0].operand));
    return;
  }
  if (job->share.units > 1 || job->is_large) {
    cpu_parallel(cpu, job->share.tasks, job->share.cost, map_task, job, frame);
    return;
  }
  start_worker(cpu->scratch[0], job, frame, 0);
  map_tile(job, cpu->scratch[0], origin);
}
