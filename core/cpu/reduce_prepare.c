/* Chooses a REDUCE's kernels, its way through memory and its tasks. */
#include <math.h>

#include "cpu/reduce.h"

enum {
  LEAST_CHUNK = 4096,
  MOST_CHUNKS = 64,
  FEW_OUTPUTS = 4096, /* up to here, tasks share out chunks too, and leave their totals in the workspace */
  FREE_LANES = 32, /* for reductions whose order does not show, to fill vectors from narrow rows */
};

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
    const kerf_access *a = operand_loaded(source, maker, maker->in[0]),
                      *b = operand_loaded(source, maker, maker->in[1]);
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
