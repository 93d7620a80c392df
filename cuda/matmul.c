/* Matrix products. */
#include "plans.h"
#include "platform/compiler.h"

enum { TILED_FROM = 16, REDUCED_FROM_TERMS = 49 };

typedef struct dot_products {
  kerf_plan plan;
  kerf_access operand[2];
  kerf_instruction instruction[3];
} dot_products;

/* As on the CPU, a long float product with a single row or column is a sum of products. Returns false for any other. */
static bool as_reduction(dot_products *dot, const kerf_matmul_plan *plan) {
  uint8_t dtype = (uint8_t)plan->to.dtype;
  if (!dtype_is_float(dtype) || (plan->rows > 1 && plan->columns > 1) || plan->inner < REDUCED_FROM_TERMS ||
      plan->nest.rank + 2 > KERF_MAX_RANK)
    return false;
  *dot = (dot_products){
      {KERF_PLAN_REDUCE, .reduce = {plan->nest, .result = 2, .dtype = dtype, .reduction = KERF_REDUCE_SUM,
                                    .program = {3, 3, 2, 2, dot->instruction, dot->operand}, .to = plan->to}},
      {plan->left, plan->right},
      {{KERF_OP_LOAD, dtype, dtype}, {KERF_OP_LOAD, dtype, dtype, 1, {1}}, {KERF_OP_MUL, dtype, dtype, 2, {0, 1}}}};
  kerf_reduce_plan *sum = &dot->plan.reduce;
  kerf_nest *nest = &sum->nest;
  if (plan->rows * plan->columns > 1) {
    bool is_column = plan->columns == 1;
    sum->to.stride[nest->rank] = plan->to_stride[!is_column];
    dot->operand[0].stride[nest->rank] = is_column ? plan->left_stride[0] : 0;
    dot->operand[1].stride[nest->rank] = is_column ? 0 : plan->right_stride[1];
    nest->size[nest->rank++] = plan->rows * plan->columns;
  }
  sum->kept = nest->rank;
  dot->operand[0].stride[nest->rank] = plan->left_stride[1];
  dot->operand[1].stride[nest->rank] = plan->right_stride[0];
  nest->size[nest->rank++] = plan->inner;
  return true;
}

int64_t cuda_matmul_workspace(int64_t item_limit, const kerf_plan *plan) {
  dot_products dot;
  return as_reduction(&dot, &plan->matmul) ? cuda_reduce_workspace(item_limit, &dot.plan) : 0;
}

static NEVER_INLINE void multiply(cuda_job *job, const kerf_matmul_plan *plan) {
  matmul_arguments a = {.width = (uint32_t)dtype_width(plan->to.dtype), .inner = plan->inner};
  for (int i = 0; i < 2; i++) {
    a.to_stride[i] = plan->to_stride[i];
    a.left_stride[i] = plan->left_stride[i];
    a.right_stride[i] = plan->right_stride[i];
  }
  bool is_tiled = plan->rows >= TILED_FROM && plan->columns >= TILED_FROM;
  int64_t side = is_tiled ? MATMUL_TILE : 1;
  cuda_box box, part;
  cuda_box_start(&box, plan->nest.rank, plan->nest.size);
  cuda_add_access(job, &box, &plan->to);
  cuda_add_access(job, &box, &plan->left);
  cuda_add_access(job, &box, &plan->right);
  cuda_box_add_track(&box, (uint64_t)plan->rows, NULL);
  cuda_box_add_track(&box, (uint64_t)plan->columns, NULL);
  box.axis[box.rank++] =
      (cuda_axis){divide_up(plan->rows, side), {side * a.to_stride[0], side * a.left_stride[0], 0, -side, 0}};
  box.axis[box.rank++] =
      (cuda_axis){divide_up(plan->columns, side), {side * a.to_stride[1], 0, side * a.right_stride[1], 0, -side}};
  arithmetic kind = cuda_arithmetic(plan->to.dtype);
  if (!is_tiled) cuda_launch_points(job, (cuda_kernel)(KERNEL_matmul_small_f32 + kind), &box, &a.points);
  int64_t shared_bytes = (int64_t)2 * MATMUL_DEPTH * MATMUL_PITCH * (kind == ARITHMETIC_F32 ? 4 : 8);
  for (int64_t n = 0; is_tiled && cuda_box_part(&box, job->item_limit, n, &part); n++) {
    cuda_box_walk(&part, &a.points.path, a.points.tracks, part.tracks);
    cuda_grid grid = {cuda_box_points(&part, 0), BLOCK_THREADS, shared_bytes};
    cuda_launch(job, (cuda_kernel)(KERNEL_matmul_f32 + kind), grid, &a);
  }
}

void cuda_run_matmul(cuda_job *job, const kerf_plan *plan) {
  dot_products dot;
  if (as_reduction(&dot, &plan->matmul)) {
    cuda_run_reduce(job, &dot.plan);
  } else {
    multiply(job, &plan->matmul);
  }
}
