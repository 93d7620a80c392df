/* REDUCE. The values of one output are cut into chunks, and within a chunk they are dealt out to lanes in turn. Lanes
   merge in order into the chunk's total, and chunks in order into the result. For a float sum both cuts depend on the
   count alone, so every way of walking memory below makes the same additions. */
#include <math.h>
#include <string.h>

#include "cpu/copy.h"
#include "cpu/interpreter.h"
#include "cpu/reduce_kernels.h"
#include "cpu/short_sums.h"
#include "cpu/variance.h"

enum {
  CELLS = 1024, /* accumulators in use at once */
  LEAST_CHUNK = 4096,
  MOST_CHUNKS = 64,
  FEW_OUTPUTS = 4096, /* up to here, tasks share out chunks too, and leave their totals in the workspace */
  FREE_LANES = 32, /* for reductions whose order does not show, to fill vectors from narrow rows */
};

/* What a tile's rows and columns are. */
typedef enum reduce_walk {
  WHOLE_ROWS, /* outputs by values, all of which fit in the tile */
  ONE_OUTPUT, /* values by values */
  MANY_COLUMNS, /* values by outputs */
} reduce_walk;

typedef struct reduce_job {
  const kerf_reduce_plan *plan;
  const reduce_kernels *reduction;
  kerf_dtype reduced_dtype, total_dtype;
  int64_t flip;
  bool is_float_sum;
  reduce_walk walk;
  int reduced, order[KERF_MAX_RANK]; /* the reduced axes, outermost first */
  int result; /* the node */
  int64_t count, chunk, chunks, lanes, capacity;
  block_walk groups; /* of outputs that are reduced together */
  const kerf_access *rows; /* NULL, or the operand whose wide rows kernels read where they lie */
  const kerf_access *weights; /* NULL, or what each of those rows is multiplied by */
  short_sum short_sum;
  bool is_variance;
  variance variance;
  bool has_partials; /* chunks are reduced first, into the workspace */
  task_share partials_share, totals_share;
  tile_program program;
} reduce_job;

typedef struct cell_store {
  _Alignas(64) char value[CELLS * 8];
  char extra[CELLS * 8];
} cell_store;

typedef struct reduce_worker {
  const reduce_job *job;
  int64_t index[KERF_MAX_RANK], outputs;
  cell_store lanes, chunk, total; /* a variance has no `extra`, and keeps its means in that of `total` */
  interpreter machine;
} reduce_worker;
CPU_FITS_SCRATCH(reduce_worker);

static reduce_cells cells_of(cell_store *store) { return (reduce_cells){store->value, store->extra}; }

static reduce_cells cells_after(const reduce_job *job, reduce_cells cells, int64_t count) {
  return (reduce_cells){cells.value + count * job->reduction->cell_width, cells.extra + count * 8};
}

static reduce_cells clear(const reduce_job *job, reduce_cells cells, int64_t count) {
  memset(cells.value, 0, (size_t)(count * job->reduction->cell_width));
  if (job->reduction->has_extra) memset(cells.extra, 0, (size_t)count * 8);
  return cells;
}

/* Whether the values are reduced as they are loaded. */
static bool is_bare(const tile_program *program) { return program->nodes == 1 && program->node[0].work == TILE_LOAD; }

/* ---- Reducing ---- */

static reduce_tile run_tile(reduce_worker *worker, int64_t position, int64_t rows, int64_t columns) {
  tile_run(&worker->machine, worker->index, rows, columns, NULL);
  return (reduce_tile){worker->machine.value[worker->job->result].at,
                       rows,
                       columns,
                       position,
                       worker->job->flip,
                       0,
                       !is_bare(&worker->job->program),
                       (const double *)worker->total.extra};
}

static void seek_position(reduce_worker *worker, int64_t position) {
  const reduce_job *job = worker->job;
  for (int i = job->reduced - 1; i > 0; i--) {
    int64_t size = job->plan->nest.size[job->order[i]];
    worker->index[job->order[i]] = position % size;
    position /= size;
  }
  if (job->reduced > 0) worker->index[job->order[0]] = position;
}

static int64_t left_along(const reduce_worker *worker, int axis) {
  return axis == NO_AXIS ? 1 : worker->job->plan->nest.size[axis] - worker->index[axis];
}

/* Deals `count` positions, each a row of the worker's outputs, to the lanes from `lane` on. */
static void deal(const reduce_worker *worker, reduce_cells cells, reduce_tile values, int64_t lane, int64_t count) {
  const reduce_job *job = worker->job;
  int64_t lanes = job->lanes, outputs = worker->outputs;
  while (count > 0) {
    int64_t run = cpu_min(lanes - lane, count);
    values.rows = run == lanes ? count >> trailing_zeros((uint64_t)lanes) : 1;
    values.columns = run * outputs;
    job->reduction->across(cells_after(job, cells, lane * outputs), &values);
    values.at += values.rows * values.columns * dtype_width(job->reduced_dtype);
    count -= values.rows * run;
    lane = 0;
  }
}

/* Reduces the positions from `first` up to `end`. The cells start at the lane of `first`. */
static void reduce_positions(reduce_worker *worker, reduce_cells cells, int64_t first, int64_t end) {
  const reduce_job *job = worker->job;
  const tile_program *program = &job->program;
  for (int64_t position = first, count; position < end && !cpu_cancelled(program->cpu); position += count) {
    seek_position(worker, position);
    int64_t rows = left_along(worker, program->row_axis), columns = worker->outputs;
    if (job->walk == MANY_COLUMNS) {
      int64_t room = job->capacity / columns;
      count = rows = cpu_min(cpu_min(rows, end - position), room > job->lanes ? room & -job->lanes : room);
    } else {
      int64_t room = cpu_min(job->capacity, end - position);
      columns = cpu_min(left_along(worker, program->column_axis), room);
      rows = columns == axis_size(&job->plan->nest, program->column_axis) ? cpu_min(rows, room / columns) : 1;
      count = rows * columns;
    }
    reduce_tile values = run_tile(worker, position, rows, columns);
    if (job->walk == MANY_COLUMNS || job->is_float_sum) {
      deal(worker, cells, values, (position - first) & (job->lanes - 1), count);
    } else {
      values.rows = 1, values.columns = count;
      job->reduction->along(cells, &values);
    }
  }
}

/* Reduces `lanes` positions from `first` on, and those that follow in the same lanes. The processor does not foresee
   the jumps, so rows are fetched ahead. */
static void reduce_some_lanes(reduce_worker *worker, reduce_cells cells, int64_t lanes, int64_t first, int64_t end,
                              bool is_lane) {
  const reduce_job *job = worker->job;
  const tile_program *program = &job->program;
  while (job->rows && first + lanes <= end && !cpu_cancelled(program->cpu)) {
    seek_position(worker, first);
    reduce_tile values = {point_address(worker->machine.frame, job->rows, program->rank, worker->index),
                          cpu_min((end - first + job->lanes - lanes) / job->lanes, REDUCE_MAX_COUNT),
                          lanes * worker->outputs,
                          .flip = job->flip,
                          .pitch = job->lanes * job->rows->stride[program->row_axis],
                          .means = (const double *)worker->total.extra,
                          .is_lane = is_lane};
    if (job->weights) {
      values.weights = point_address(worker->machine.frame, job->weights, program->rank, worker->index);
      values.weight_pitch = job->lanes * job->weights->stride[program->row_axis];
    }
    job->reduction->across(cells, &values);
    first += values.rows * job->lanes;
  }
  worker->machine.rows_ahead = job->lanes;
  for (; first < end && !cpu_cancelled(program->cpu); first += job->lanes)
    reduce_positions(worker, cells, first, cpu_min(first + lanes, end));
}

static void reduce_whole_rows(reduce_worker *worker, reduce_cells total) {
  const reduce_job *job = worker->job;
  int64_t none = 0, *row = job->groups.axis == NO_AXIS ? &none : &worker->index[job->groups.axis];
  int64_t first = *row, rows = job->capacity / job->count;
  seek_position(worker, 0);
  worker->machine.rows_ahead = rows;
  for (int64_t done = 0; done < worker->outputs; done += rows) {
    *row = first + done;
    reduce_tile values = run_tile(worker, 0, cpu_min(rows, worker->outputs - done), job->count);
    values.means += done;
    job->reduction->along(cells_after(job, total, done), &values);
  }
  *row = first;
}

/* Wide rows have cells for only some lanes at a time, and take several passes that each skip the other lanes' rows. */
static void reduce_chunk(reduce_worker *worker, reduce_cells total, int64_t chunk) {
  const reduce_job *job = worker->job;
  int64_t outputs = worker->outputs, first = chunk * job->chunk, end = first + cpu_min(job->chunk, job->count - first);
  clear(job, total, outputs);
  if (job->walk == WHOLE_ROWS) {
    reduce_whole_rows(worker, total);
    return;
  }
  if (job->rows && (job->lanes == 1 || end - first <= REDUCE_LANE_ROWS * job->lanes)) {
    for (int64_t lane = 0; lane < job->lanes; lane++)
      reduce_some_lanes(worker, total, 1, first + lane, end, job->lanes > 1);
    return;
  }
  if (job->lanes == 1) {
    reduce_positions(worker, total, first, end);
    return;
  }
  bool goes_alone = job->rows && (job->weights || !tile_is_dense(&job->program, job->rows, 2, outputs));
  for (int64_t lane = 0, lanes; lane < job->lanes; lane += lanes) {
    lanes = goes_alone ? 1 : cpu_min(CELLS / outputs, job->lanes - lane);
    reduce_cells cells = clear(job, cells_of(&worker->lanes), lanes * outputs);
    if (lanes == job->lanes)
      reduce_positions(worker, cells, first, end);
    else
      reduce_some_lanes(worker, cells, lanes, first + lane, end, false);
    job->reduction->merge(total, cells, lanes, outputs);
  }
}

static const char *cast_cells(const reduce_worker *worker, char *to, const char *from, kerf_dtype source,
                              kerf_dtype dtype) {
  if (source == dtype) return from;
  row_input input = {from, -1};
  worker->job->program.casts->cast[source][dtype](worker->outputs, to, &input, &input, &input);
  return to;
}

static void write_totals(reduce_worker *worker) {
  const reduce_job *job = worker->job;
  const kerf_reduce_plan *plan = job->plan;
  int64_t outputs = worker->outputs, width = dtype_width(plan->to.dtype);
  if (job->reduction->finish) job->reduction->finish(cells_of(&worker->total), outputs, job->flip);
  kerf_dtype dtype = job->total_dtype;
  const char *values = worker->total.value;
  if (outputs < ROW_BLOCK) memset(worker->total.value + outputs * dtype_width(dtype), 0, ROW_BLOCK_BYTES);
  if (plan->reduction == KERF_REDUCE_MEAN || plan->reduction == KERF_REDUCE_ROOT_MEAN) {
    double *means = (double *)cast_cells(worker, worker->lanes.extra, values, dtype, KERF_F64), divisor = plan->divisor;
    for (int64_t i = 0; i < outputs; i++) means[i] /= divisor;
    for (int64_t i = 0; i < outputs && plan->reduction == KERF_REDUCE_ROOT_MEAN; i++)
      means[i] = BUILT_IN(sqrt)(means[i]);
    values = (const char *)means, dtype = KERF_F64;
  }
  values = cast_cells(worker, worker->lanes.value, values, dtype, plan->to.dtype);
  char *to = point_address(worker->machine.frame, &plan->to, plan->kept, worker->index);
  int64_t stride = axis_stride(&plan->to, job->groups.axis);
  if (outputs == 1 || stride == width)
    memcpy(to, values, (size_t)(outputs * width));
  else
    copy_row(job->program.cpu, to, stride, values, width, outputs, width);
}

/* Where the worker's outputs keep a chunk's totals in the workspace. */
static reduce_cells partial_cells(const reduce_worker *worker, int64_t chunk) {
  const reduce_job *job = worker->job;
  const kerf_nest *nest = &job->plan->nest;
  int64_t output = 0, outputs = axes_points(nest, 0, job->plan->kept);
  for (int axis = 0; axis < job->plan->kept; axis++) {
    if (axis != job->groups.axis) output = output * nest->size[axis] + worker->index[axis];
  }
  if (job->groups.axis != NO_AXIS) output = output * nest->size[job->groups.axis] + worker->index[job->groups.axis];
  char *value = (char *)worker->machine.frame->workspace + (chunk * 2 * outputs + output) * 8;
  return (reduce_cells){value, value + outputs * 8};
}

static reduce_worker *start_worker(void *scratch, const reduce_job *job, const kerf_frame *frame) {
  reduce_worker *worker = scratch;
  worker->job = job;
  tile_start(&worker->machine, &job->program, frame);
  return worker;
}

static void seek_group(reduce_worker *worker, int64_t group) {
  const reduce_job *job = worker->job;
  int64_t outputs = worker->outputs = walk_seek(&job->groups, group, worker->index);
  if (!job->is_variance) return;
  const char *from = point_address(worker->machine.frame, job->variance.means, job->plan->kept, worker->index);
  int64_t stride = axis_stride(job->variance.means, job->groups.axis);
  int64_t cells = job->walk == WHOLE_ROWS ? outputs : cpu_min(outputs * job->lanes, CELLS);
  double *means = (double *)worker->total.extra;
  for (int64_t i = 0; i < outputs; i++) memcpy(&means[i], from + i * stride, sizeof *means);
  for (int64_t i = outputs; i < cells; i++) means[i] = means[i - outputs];
}

static void partials_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  const reduce_job *job = prepared;
  reduce_worker *worker = start_worker(scratch, job, frame);
  int64_t groups = walk_blocks(&job->groups), end = share_first(job->partials_share, task + 1);
  for (int64_t unit = share_first(job->partials_share, task); unit < end; unit++) {
    seek_group(worker, unit % groups);
    /* Neighbouring partials share cache lines, so they are written once and not accumulated in. */
    reduce_chunk(worker, cells_of(&worker->chunk), unit / groups);
    reduce_cells partial = partial_cells(worker, unit / groups);
    memcpy(partial.value, worker->chunk.value, (size_t)(worker->outputs * job->reduction->cell_width));
    if (job->reduction->has_extra) memcpy(partial.extra, worker->chunk.extra, (size_t)worker->outputs * 8);
  }
}

void reduce_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  const reduce_job *job = prepared;
  reduce_worker *worker = start_worker(scratch, job, frame);
  reduce_cells total = cells_of(&worker->total);
  int64_t end = share_first(job->totals_share, task + 1);
  for (int64_t group = share_first(job->totals_share, task); group < end; group++) {
    seek_group(worker, group);
    if (job->short_sum.rows) {
      if (cpu_cancelled(job->program.cpu)) return;
      short_sum_run(&job->short_sum, job->plan, frame, worker->index, worker->outputs);
      continue;
    }
    if (job->chunks == 1)
      reduce_chunk(worker, total, 0);
    else
      clear(job, total, worker->outputs);
    for (int64_t chunk = 0; chunk < job->chunks && job->chunks > 1; chunk++) {
      reduce_cells later = job->has_partials ? partial_cells(worker, chunk) : cells_of(&worker->chunk);
      if (!job->has_partials) reduce_chunk(worker, later, chunk);
      job->reduction->merge(total, later, 1, worker->outputs);
    }
    /* Totals that were cut short are neither old elements nor new ones. */
    if (cpu_cancelled(job->program.cpu)) return;
    write_totals(worker);
  }
}

/* ---- Choosing how ---- */

static int64_t chunk_length(int64_t count) {
  if (count < 2 * LEAST_CHUNK) return count;
  return cpu_divide_up(count / cpu_min(count / LEAST_CHUNK, MOST_CHUNKS) + 1, 64) * 64;
}

static int64_t partials_bytes(const kerf_reduce_plan *plan) {
  int64_t outputs = axes_points(&plan->nest, 0, plan->kept),
          count = axes_points(&plan->nest, plan->kept, plan->nest.rank);
  if (count < 2 * LEAST_CHUNK || outputs > FEW_OUTPUTS) return 0;
  return ((count - 1) / chunk_length(count) + 1) * outputs * 16;
}

static void choose_reduction(reduce_job *job, const reduce_table *table) {
  kerf_reduction reduction = job->plan->reduction;
  kerf_dtype dtype = job->plan->dtype;
  bool is_signed = dtype_family_of(dtype) == FAMILY_SIGNED, is_float = dtype_is_float(dtype);
  bool is_mean = reduction == KERF_REDUCE_MEAN || reduction == KERF_REDUCE_ROOT_MEAN,
       is_sum = is_mean || reduction == KERF_REDUCE_SUM;
  /* Narrow integers cannot overflow their exact sum, which is quicker than one in f64. */
  job->reduced_dtype = is_mean && !is_float && dtype_width(dtype) > 2 ? KERF_F64 : dtype;
  job->is_float_sum = is_sum && dtype_is_float(job->reduced_dtype);
  job->flip = is_signed || is_float ? 0 : (int64_t)(UINT64_MAX << (8 * dtype_width(dtype) - 1));
  if (reduction == KERF_REDUCE_MIN || reduction == KERF_REDUCE_ARGMIN) job->flip = ~job->flip;
  if (is_sum) {
    bool is_narrowed = job->reduced_dtype == KERF_F64 && job->plan->to.dtype != KERF_F64;
    job->reduction = job->is_variance ? table->squared_distances
                     : is_narrowed    ? table->plain_sum
                                      : table->sum[job->reduced_dtype];
    job->total_dtype = job->is_float_sum ? KERF_F64 : is_signed ? KERF_I64 : KERF_U64;
  } else if (reduction == KERF_REDUCE_MIN || reduction == KERF_REDUCE_MAX) {
    job->reduction = table->extreme[dtype];
    job->total_dtype = dtype;
  } else {
    job->reduction = table->position[dtype];
    job->total_dtype = KERF_I64;
  }
}

static bool finds_position(const reduce_job *job) {
  return job->plan->reduction == KERF_REDUCE_ARGMIN || job->plan->reduction == KERF_REDUCE_ARGMAX;
}

/* Where the order does not show, the reduced axes follow the first operand's memory. */
static void order_reduced_axes(reduce_job *job) {
  const kerf_reduce_plan *plan = job->plan;
  bool sorts = !job->is_float_sum && !finds_position(job) && plan->program.loads > 0;
  job->reduced = plan->nest.rank - plan->kept;
  for (int i = 0; i < job->reduced; i++) {
    int axis = plan->kept + i, place = i;
    for (; sorts && place > 0; place--) {
      if (llabs(plan->program.operand->stride[job->order[place - 1]]) >= llabs(plan->program.operand->stride[axis]))
        break;
      job->order[place] = job->order[place - 1];
    }
    job->order[place] = axis;
  }
}

static int reduced_axis(const reduce_job *job, int from_inside) {
  return from_inside < job->reduced ? job->order[job->reduced - 1 - from_inside] : NO_AXIS;
}

/* Rough cycles per value to load tiles whose columns lie along an axis. */
static double load_cost(const kerf_reduce_plan *plan, int axis, int row_axis) {
  double cost = 0, size = (double)axis_size(&plan->nest, axis);
  for (int i = 0; i < plan->program.loads; i++) {
    const kerf_access *operand = &plan->program.operand[i];
    int64_t stride = llabs(axis_stride(operand, axis)), row_stride = llabs(axis_stride(operand, row_axis));
    if (stride > dtype_width(operand->dtype)) cost += 0.5 + (double)cpu_min(stride, 128) / 64;
    if (row_stride != 0 && (double)row_stride != size * (double)stride)
      cost += (double)cpu_min(row_stride, 128) / 32 / size;
  }
  return cost + 80 / fmin(size * (double)axis_size(&plan->nest, row_axis), CELLS);
}

/* Sets the walk and its axis of outputs, by estimates of cycles per value. */
static void choose_walk(reduce_job *job) {
  const kerf_reduce_plan *plan = job->plan;
  double count = (double)job->count;
  bool whole_rows = job->reduced == 1 && job->chunks == 1;
  job->walk = whole_rows ? WHOLE_ROWS : ONE_OUTPUT;
  job->groups = (block_walk){&plan->nest, plan->kept, whole_rows ? plan->kept - 1 : NO_AXIS, 1};
  if (plan->kept == 0) return;
  double least = load_cost(plan, reduced_axis(job, 0), whole_rows ? plan->kept - 1 : reduced_axis(job, 1)) +
                 (!whole_rows                            ? 250
                  : job->is_float_sum && job->count <= 4 ? 1
                                                         : 24) /
                     count;
  for (int axis = 0; axis < plan->kept; axis++) {
    double size = fmin((double)plan->nest.size[axis], CELLS);
    double cost = load_cost(plan, axis, reduced_axis(job, 0)) + 250 / (count * size) + 0.1;
    if (finds_position(job)) cost += 0.3 + 8 / size;
    if (cost >= least) continue;
    least = cost;
    job->walk = MANY_COLUMNS;
    job->groups.axis = axis;
  }
}

static void compile(reduce_job *job, const cpu_device *cpu) {
  const kerf_reduce_plan *plan = job->plan;
  tile_program *program = &job->program;
  int row_axis = job->walk == WHOLE_ROWS ? job->groups.axis : reduced_axis(job, job->walk == ONE_OUTPUT);
  int column_axis = job->walk == MANY_COLUMNS ? job->groups.axis : reduced_axis(job, 0);
  tile_open(program, cpu, &plan->program, plan->nest.rank, row_axis, column_axis);
  job->result = program->node_in[plan->result];
  if (program->node[job->result].uniform || job->reduced_dtype != plan->dtype)
    job->result = tile_append_cast(program, job->result, plan->dtype, job->reduced_dtype);
  tile_name_result(program, job->result);
  tile_seal(program, false);
  /* Values that are reduced where they lie need no buffer. */
  bool is_in_place = is_bare(program) && job->walk != MANY_COLUMNS &&
                     tile_is_dense(program, program->node[0].operand, axis_size(&plan->nest, row_axis),
                                   axis_size(&plan->nest, column_axis));
  job->capacity = is_in_place ? REDUCE_MAX_COUNT : tile_capacity(program);
}

/* The operand that a register holds when `reader` runs, or NULL if it has been computed with. */
static const kerf_access *loaded(const kerf_program *program, const kerf_instruction *reader, int reg) {
  const kerf_instruction *maker = instruction_that_made(reader, reg);
  return maker->opcode == KERF_OP_LOAD ? &program->operand[maker->in[0]] : NULL;
}

/* A matrix's columns, or those of its product with a vector, need no tiles. */
static void find_rows(reduce_job *job, const reduce_table *table) {
  const kerf_reduce_plan *plan = job->plan;
  const kerf_program *source = &plan->program;
  const kerf_instruction *maker = instruction_that_made(source->instruction + source->length, plan->result);
  const kerf_access *rows = is_bare(&job->program) ? job->program.node[0].operand : NULL, *weights = NULL;
  int axis = job->groups.axis;
  job->rows = job->weights = NULL;
  if (job->walk != MANY_COLUMNS || job->reduced != 1 || finds_position(job)) return;
  if (job->is_float_sum && job->reduction == table->sum[plan->dtype] && maker->opcode == KERF_OP_MUL) {
    const kerf_access *a = loaded(source, maker, maker->in[0]), *b = loaded(source, maker, maker->in[1]);
    if (a && b && (a->stride[axis] == 0 || b->stride[axis] == 0))
      rows = a->stride[axis] ? a : b, weights = rows == a ? b : a;
  }
  if (!rows || rows->stride[axis] != dtype_width(rows->dtype) || rows->stride[job->order[0]] == 0 ||
      plan->nest.size[axis] <= (weights ? REDUCE_LANES : CELLS / REDUCE_LANES))
    return;
  job->rows = rows;
  job->weights = weights;
  if (weights) job->reduction = table->weighted_sum[plan->dtype];
}

static void size_groups(reduce_job *job, int threads) {
  int64_t size = axis_size(&job->plan->nest, job->groups.axis), limit = cpu_min(job->capacity, CELLS);
  if (job->walk == WHOLE_ROWS) {
    int64_t rows = cpu_min(job->capacity / job->count, CELLS);
    job->groups.block = rows * cpu_max(1, cpu_min(ROW_BLOCK, size / threads / 4) / rows);
  }
  if (job->walk == MANY_COLUMNS) {
    job->groups.block = block_size(size, limit, ROW_BLOCK);
    int64_t units = walk_blocks(&job->groups) * job->chunks;
    if (units < threads && job->count >= 256)
      job->groups.block = block_size(
          size, cpu_min(limit, cpu_max(128, cpu_divide_up(size * units, threads * ROW_BLOCK) * ROW_BLOCK)), ROW_BLOCK);
  }
  if (job->is_float_sum)
    job->lanes = job->count < REDUCE_LANES_FROM ? 1 : REDUCE_LANES;
  else
    job->lanes =
        job->walk == MANY_COLUMNS && !finds_position(job) && size <= CELLS / FREE_LANES && job->count >= 4 * FREE_LANES
            ? FREE_LANES
            : 1;
}

const void *reduce_prepare(cpu_builder *b, const kerf_reduce_plan *plan) {
  const cpu_device *cpu = b->cpu;
  reduce_job *job = arena_take(b->memory, sizeof *job);
  if (!job) return NULL;
  job->is_variance = variance_match(plan, &job->variance);
  job->plan = plan = job->is_variance ? &job->variance.of_values : plan;
  job->count = axes_points(&plan->nest, plan->kept, plan->nest.rank);
  job->chunk = chunk_length(job->count);
  job->chunks = (job->count - 1) / job->chunk + 1;
  choose_reduction(job, ISA_CHOOSE(cpu, reductions));
  order_reduced_axes(job);
  choose_walk(job);
  compile(job, cpu);
  if (job->walk == WHOLE_ROWS && job->count > job->capacity) {
    job->walk = ONE_OUTPUT;
    job->groups.axis = NO_AXIS;
    compile(job, cpu);
  }
  find_rows(job, ISA_CHOOSE(cpu, reductions));
  size_groups(job, cpu_threads(cpu));
  job->short_sum = job->chunks == 1 ? short_sum_match(cpu, plan) : (short_sum){0};
  if (job->short_sum.rows) job->groups = (block_walk){&plan->nest, plan->kept, plan->kept - 1, job->short_sum.rows};
  int64_t groups = walk_blocks(&job->groups);
  double cost = (double)axes_points(&plan->nest, 0, plan->nest.rank) * (job->program.cost + 2);
  job->partials_share = share_out(cpu, groups * job->chunks, cost);
  if (job->partials_share.tasks > 1) b->workspace = partials_bytes(plan);
  job->has_partials = b->workspace > 0;
  job->totals_share = share_out(cpu, groups, job->has_partials ? 0 : cost);
  return job;
}

void reduce_run(const void *prepared, const kerf_frame *frame) {
  const reduce_job *job = prepared;
  const cpu_device *cpu = job->program.cpu;
  if (job->has_partials)
    cpu_parallel(cpu, job->partials_share.tasks, job->partials_share.cost, partials_task, job, frame);
  if (!cpu_cancelled(cpu)) cpu_parallel(cpu, job->totals_share.tasks, job->totals_share.cost, reduce_task, job, frame);
}
