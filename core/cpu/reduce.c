/* Runs a REDUCE. */
#include "cpu/reduce.h"

#include <math.h>
#include <string.h>

#include "cpu/copy.h"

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

void reduce_run(const void *prepared, const kerf_frame *frame) {
  const reduce_job *job = prepared;
  const cpu_device *cpu = job->program.cpu;
  if (job->has_partials)
    cpu_parallel(cpu, job->partials_share.tasks, job->partials_share.cost, partials_task, job, frame);
  if (!cpu_cancelled(cpu)) cpu_parallel(cpu, job->totals_share.tasks, job->totals_share.cost, reduce_task, job, frame);
}
