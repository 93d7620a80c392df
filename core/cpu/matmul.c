/* MATMUL. A task builds one block of the result at a time in its scratch memory, from dense panels of the right
   operand. The inner axis is always cut at the same places, so sums depend on the sizes alone. */
#include <string.h>

#include "cpu/compute.h"
#include "cpu/copy.h"
#include "cpu/gemm_kernels.h"

enum {
  INNER_BLOCK = 128,
  ROW_BYTES = 256, /* of a block, unless few rows and a short inner axis leave room for more */
  SUMS_BYTES = 144 * ROW_BYTES,
  PANEL_BYTES = INNER_BLOCK * (ROW_BYTES + PANEL_STRIP_BYTES),
  SMALL_PRODUCTS = 96,
  WHOLE_ROWS = 2048, /* in one call of a kernel that needs no panels */
};

typedef struct matmul_job {
  const cpu_device *cpu;
  const kerf_matmul_plan *plan;
  const void *reduction; /* if set, the job is that one */
  void (*whole)(const gemm *product); /* NULL to go by panels */
  bool transposes;
  block_walk batches;
  int64_t width, block_rows, block_columns, row_blocks, column_blocks;
  task_share share;
} matmul_job;

typedef struct matmul_scratch {
  char sums[SUMS_BYTES], panel[PANEL_BYTES];
} matmul_scratch;
CPU_FITS_SCRATCH(matmul_scratch);

static matrix transposed(matrix m) { return (matrix){m.at, m.column_stride, m.row_stride}; }

static matrix corner(matrix m, int64_t row, int64_t column) {
  return (matrix){m.at + row * m.row_stride + column * m.column_stride, m.row_stride, m.column_stride, m.batch_stride};
}

static gemm gemm_at(const matmul_job *job, const kerf_frame *frame, int64_t point) {
  const kerf_matmul_plan *plan = job->plan;
  int64_t index[KERF_MAX_RANK];
  int rank = plan->nest.rank, axis = job->batches.axis;
  int64_t batch = walk_seek(&job->batches, point, index);
  matrix to = {point_address(frame, &plan->to, rank, index), plan->to_stride[0], plan->to_stride[1],
               axis_stride(&plan->to, axis)};
  matrix left = {point_address(frame, &plan->left, rank, index), plan->left_stride[0], plan->left_stride[1],
                 axis_stride(&plan->left, axis)};
  matrix right = {point_address(frame, &plan->right, rank, index), plan->right_stride[0], plan->right_stride[1],
                  axis_stride(&plan->right, axis)};
  if (job->transposes)
    return (gemm){transposed(to), transposed(right), transposed(left), plan->columns, plan->inner, plan->rows};
  return (gemm){to, left, right, plan->rows, plan->inner, plan->columns, batch};
}

static void copy_matrix(const matmul_job *job, matrix to, matrix from, int64_t rows, int64_t columns) {
  copy_axis down = {rows, to.row_stride, from.row_stride}, across = {columns, to.column_stride, from.column_stride};
  bool follows_rows = llabs(to.column_stride) <= llabs(to.row_stride);
  copy_plane(job->cpu, to.at, from.at, job->width, follows_rows ? down : across, follows_rows ? across : down);
}

static void multiply_block(const matmul_job *job, matmul_scratch *scratch, gemm whole, int64_t row, int64_t column) {
  char *sums = scratch->sums, *panel = scratch->panel;
  gemm block = {.rows = cpu_min(job->block_rows, whole.rows - row),
                .columns = cpu_min(job->block_columns, whole.columns - column)};
  int64_t bytes = block.columns * job->width, padded = cpu_divide_up(bytes, PANEL_STRIP_BYTES) * PANEL_STRIP_BYTES;
  bool writes_through = whole.inner <= INNER_BLOCK && whole.to.column_stride == job->width && bytes == padded;
  block.to = writes_through ? corner(whole.to, row, column) : (matrix){sums, padded, job->width};
  /* An odd number of cache lines in a row spreads a strip over all of the cache's sets. */
  block.right = (matrix){panel, padded | PANEL_STRIP_BYTES, job->width};
  if (bytes < padded) memset(panel, 0, (size_t)(cpu_min(whole.inner, INNER_BLOCK) * block.right.row_stride));
  for (int64_t k = 0; k < whole.inner; k += INNER_BLOCK) {
    if (cpu_cancelled(job->cpu)) return;
    block.inner = cpu_min(INNER_BLOCK, whole.inner - k);
    block.left = corner(whole.left, row, k);
    copy_matrix(job, block.right, corner(whole.right, k, column), block.inner, block.columns);
    gemm_kernels_of(job->cpu->isa, job->plan->to.dtype)->panel[job->plan->to.dtype](&block, k > 0);
  }
  if (!writes_through) copy_matrix(job, corner(whole.to, row, column), block.to, block.rows, block.columns);
}

static void matmul_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  const matmul_job *job = prepared;
  for (int64_t unit = share_first(job->share, task), end = share_first(job->share, task + 1);
       unit < end && !cpu_cancelled(job->cpu); unit++) {
    if (job->whole) {
      int64_t row = job->row_blocks > 1 ? unit % job->row_blocks * WHOLE_ROWS : 0;
      gemm part = gemm_at(job, frame, job->row_blocks > 1 ? unit / job->row_blocks : unit);
      part.to = corner(part.to, row, 0);
      part.left = corner(part.left, row, 0);
      part.rows = cpu_min(part.rows - row, WHOLE_ROWS);
      job->whole(&part);
      continue;
    }
    int64_t band = unit / job->column_blocks;
    multiply_block(job, scratch, gemm_at(job, frame, band / job->row_blocks), band % job->row_blocks * job->block_rows,
                   unit % job->column_blocks * job->block_columns);
  }
}

static void shape_blocks(matmul_job *job) {
  const kerf_matmul_plan *plan = job->plan;
  /* Vectors run along the columns, so a tall product with narrow rows is done as its transpose. */
  job->transposes = plan->columns * job->width <= PANEL_STRIP_BYTES / 2 && plan->rows > 2 * plan->columns;
  int64_t rows = job->transposes ? plan->columns : plan->rows, columns = job->transposes ? plan->rows : plan->columns;
  job->block_rows = block_size(rows, SUMS_BYTES / ROW_BYTES, PANEL_ROWS);
  int64_t longest = cpu_max(job->block_rows, cpu_min(plan->inner, INNER_BLOCK));
  int64_t row_bytes = cpu_max(ROW_BYTES, SUMS_BYTES / 4 / longest & -ROW_BYTES);
  job->block_columns = block_size(columns, row_bytes / job->width, PANEL_STRIP_BYTES / job->width);
  job->row_blocks = cpu_divide_up(rows, job->block_rows);
  job->column_blocks = cpu_divide_up(columns, job->block_columns);
}

/* A float product with a single row or column is a reduction: vectors can then run along whichever axis is dense. */
static bool is_reduction(const kerf_matmul_plan *plan) {
  return dtype_is_float(plan->to.dtype) && (plan->rows == 1 || plan->columns == 1) &&
         plan->inner > SMALL_PRODUCTS / 2 && plan->nest.rank + 2 <= KERF_MAX_RANK;
}

/* As when points are transformed. */
static bool is_narrow(const kerf_matmul_plan *plan) {
  return cpu_min(plan->inner, plan->columns) >= 2 && cpu_max(plan->inner, plan->columns) <= NARROW_SIZE &&
         plan->to_stride[1] == dtype_width(plan->to.dtype);
}

typedef struct dot_products {
  kerf_reduce_plan plan;
  kerf_access operand[2];
  kerf_instruction instruction[3];
} dot_products;

static const kerf_reduce_plan *as_reduction(dot_products *dot, const kerf_matmul_plan *plan) {
  uint8_t dtype = (uint8_t)plan->to.dtype;
  uint8_t larger = plan->rows == 1; /* goes first, which is the operand that a chain fetches ahead */
  *dot = (dot_products){
      {.nest = plan->nest,
       .result = 2,
       .dtype = dtype,
       .reduction = KERF_REDUCE_SUM,
       .program = {3, 3, 2, 2, dot->instruction, dot->operand},
       .to = plan->to},
      {plan->left, plan->right},
      {{KERF_OP_LOAD, dtype, dtype, 0, {0}, 0},
       {KERF_OP_LOAD, dtype, dtype, 1, {1}, 0},
       {KERF_OP_MUL, dtype, dtype, 2, {larger, !larger}, 0}},
  };
  kerf_nest *nest = &dot->plan.nest;
  if (plan->rows * plan->columns > 1) {
    bool is_column = plan->columns == 1;
    dot->plan.to.stride[nest->rank] = plan->to_stride[!is_column];
    dot->operand[0].stride[nest->rank] = is_column ? plan->left_stride[0] : 0;
    dot->operand[1].stride[nest->rank] = is_column ? 0 : plan->right_stride[1];
    nest->size[nest->rank++] = plan->rows * plan->columns;
  }
  dot->plan.kept = nest->rank;
  dot->operand[0].stride[nest->rank] = plan->left_stride[1];
  dot->operand[1].stride[nest->rank] = plan->right_stride[0];
  nest->size[nest->rank++] = plan->inner;
  return &dot->plan;
}

const void *matmul_prepare(cpu_builder *b, const kerf_matmul_plan *plan) {
  const cpu_device *cpu = b->cpu;
  matmul_job job = {
      .cpu = cpu, .plan = plan, .width = dtype_width(plan->to.dtype), .row_blocks = 1, .column_blocks = 1};
  if (is_reduction(plan)) {
    dot_products *dot = arena_take(b->memory, sizeof *dot);
    job.reduction = dot ? reduce_prepare(b, as_reduction(dot, plan)) : NULL;
    return job.reduction ? arena_copy(b->memory, &job, sizeof job) : NULL;
  }
  double elements = (double)plan->rows * (double)plan->columns;
  const gemm_kernels *kernels = gemm_kernels_of(cpu->isa, plan->to.dtype);
  if (is_narrow(plan)) job.whole = kernels->narrow[plan->to.dtype];
  if (!job.whole && elements * (double)plan->inner <= SMALL_PRODUCTS) job.whole = kernels->small[plan->to.dtype];
  job.batches = (block_walk){&plan->nest, plan->nest.rank, NO_AXIS, 1};
  if (job.whole) {
    job.row_blocks = cpu_divide_up(plan->rows, WHOLE_ROWS);
    job.batches.axis = plan->nest.rank - 1;
    job.batches.block = cpu_max(WHOLE_ROWS / plan->rows, 1);
  } else {
    shape_blocks(&job);
  }
  int64_t points = axes_points(&plan->nest, 0, plan->nest.rank);
  double cost = (double)points * ((job.whole ? 0 : 512) + elements * (double)job.width * (4 + (double)plan->inner / 8));
  job.share = share_out(cpu, walk_blocks(&job.batches) * job.row_blocks * job.column_blocks, cost);
  return arena_copy(b->memory, &job, sizeof job);
}

void matmul_run(const void *prepared, const kerf_frame *frame) {
  const matmul_job *job = prepared;
  if (job->reduction)
    reduce_run(job->reduction, frame);
  else
    cpu_parallel(job->cpu, job->share.tasks, job->share.cost, matmul_task, job, frame);
}
