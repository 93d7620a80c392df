/* Reductions: one launch when there are rows enough to fill the GPU, and otherwise partial reductions and a second. */
#include <stdlib.h>

#include "base/dtype.h"
#include "plans.h"
#include "program.h"

enum {
  ENOUGH_BLOCKS = 1024, /* a constant, so that the order of reducing is the same on every GPU */
  LANE_TURNS = 8, /* of the interpreter, before a row is worth more lanes or parts */
  WARP_LOG = 5,
};

/* The nest, cut to fit launches: each part of `kept` is run with each part of `reduced`. The last track of `kept` is
   the destination. */
typedef struct reduction {
  cuda_box kept, reduced;
  int64_t kept_limit, reduced_limit;
  int64_t launch_parts, parts, most_rows;
  cuda_program_needs needs;
  reduce_shape shape;
} reduction;

/* Neighbouring threads are either neighbouring lanes of a row, or the same lane of neighbouring rows. */
static reduce_shape shape_block(int64_t threads, int lane_log, bool lanes_are_adjacent) {
  uint32_t row_log = (uint32_t)(log2_up(threads) - lane_log);
  return (reduce_shape){.row_log = row_log,
                        .row_shift = lanes_are_adjacent ? (uint32_t)lane_log : 0,
                        .lane_log = (uint32_t)lane_log,
                        .lane_shift = lanes_are_adjacent ? 0 : row_log};
}

/* Neighbouring threads should read neighbouring memory of the first operand. */
static bool reads_along_rows(const reduction *r, int operands) {
  int kept = operands ? cuda_box_nearest_axis(&r->kept, 0) : -1;
  int reduced = operands ? cuda_box_nearest_axis(&r->reduced, 0) : -1;
  if (kept < 0 || reduced < 0) return kept < 0;
  return llabs(r->reduced.axis[reduced].stride[0]) <= llabs(r->kept.axis[kept].stride[0]);
}

static void share_out(reduction *r, int64_t length, bool along_rows) {
  int thread_log = log2_up(r->needs.threads);
  int64_t turns = divide_up(length, r->needs.thread_points);
  int64_t lane_log = log2_up(divide_up(turns, LANE_TURNS));
  if (along_rows) {
    lane_log = smaller(larger(lane_log, smaller(log2_up(turns), WARP_LOG)), thread_log);
  } else {
    lane_log = smaller(lane_log, thread_log - smaller(log2_up(r->most_rows), WARP_LOG));
  }
  r->shape = shape_block(r->needs.threads, (int)lane_log, along_rows);
  r->shape.shared_offset = (uint32_t)r->needs.slot_bytes;
  int64_t row_blocks = divide_up(r->most_rows, (int64_t)1 << r->shape.row_log);
  r->launch_parts = smaller(divide_up(ENOUGH_BLOCKS, row_blocks), divide_up(turns, (int64_t)LANE_TURNS << lane_log));
  r->parts = r->launch_parts * cuda_box_part_count(&r->reduced, r->reduced_limit);
}

/* The tracks start at 0. `scalar` may be NULL. */
static void plan_reduction(const kerf_reduce_plan *plan, int64_t item_limit, const uint64_t *scalar, program_code *code,
                           reduction *r) {
  const kerf_program *program = &plan->program;
  r->needs = cuda_translate(program, plan->result, scalar, code);
  cuda_box_start(&r->kept, plan->kept, plan->nest.size);
  cuda_box_start(&r->reduced, plan->nest.rank - plan->kept, plan->nest.size + plan->kept);
  for (int i = 0; i < program->operands; i++) {
    cuda_box_add_track(&r->kept, 0, program->operand[i].stride);
    cuda_box_add_track(&r->reduced, 0, program->operand[i].stride + plan->kept);
  }
  cuda_box_add_track(&r->kept, 0, plan->to.stride);
  if (program->operands > 0) cuda_box_sort(&r->kept, 0);
  if (program->operands > 0 && plan->reduction < KERF_REDUCE_ARGMIN) cuda_box_sort(&r->reduced, 0);

  int max_rank = OPERAND_AXES / (int)larger(program->operands, 1);
  cuda_box first;
  r->reduced_limit = cuda_limit_rank(&r->reduced, max_rank, item_limit);
  cuda_box_part(&r->reduced, r->reduced_limit, 0, &first);
  int64_t length = cuda_box_points(&first, 0);
  r->kept_limit = cuda_limit_rank(&r->kept, max_rank - first.rank, item_limit / length);
  cuda_box_part(&r->kept, r->kept_limit, 0, &first);
  r->most_rows = cuda_box_points(&first, 0);
  share_out(r, length, reads_along_rows(r, program->operands));
}

int64_t cuda_reduce_workspace(int64_t item_limit, const kerf_plan *plan) {
  program_code code;
  reduction r;
  plan_reduction(&plan->reduce, item_limit, NULL, &code, &r);
  return r.parts > 1 ? r.most_rows * r.parts * PARTIAL_BYTES : 0;
}

static cuda_grid reduce_grid(const reduce_shape *shape, int64_t parts) {
  int64_t threads = (int64_t)1 << (shape->row_log + shape->lane_log);
  int64_t row_blocks = divide_up(shape->rows, (int64_t)1 << shape->row_log);
  return (cuda_grid){row_blocks * parts, threads, shape->shared_offset + threads * PARTIAL_BYTES};
}

static void reduce_rows(cuda_job *job, const kerf_program *program, const reduction *r, const cuda_box *rows,
                        reduce_arguments *a) {
  cuda_box reduced, both = *rows;
  a->first_position = a->first_part = 0;
  for (int64_t n = 0; cuda_box_part(&r->reduced, r->reduced_limit, n, &reduced); n++) {
    both.rank = rows->rank + reduced.rank;
    for (int axis = 0; axis < reduced.rank; axis++) both.axis[rows->rank + axis] = reduced.axis[axis];
    for (int t = 0; t < reduced.tracks; t++) both.base[t] = rows->base[t] + reduced.base[t];
    a->length = (uint32_t)cuda_box_points(&reduced, 0);
    cuda_place_operands(program, &both, a->length, &a->code);
    cuda_kernel kernel = r->needs.is_wide ? KERNEL_reduce_64 : KERNEL_reduce_32;
    cuda_launch(job, kernel, reduce_grid(&a->reduction.shape, r->launch_parts), a);
    a->first_position += a->length;
    a->first_part += a->launch_parts;
  }
}

void cuda_run_reduce(cuda_job *job, const kerf_plan *whole_plan) {
  const kerf_reduce_plan *plan = &whole_plan->reduce;
  const kerf_program *program = &plan->program;
  reduce_arguments a;
  reduction r;
  plan_reduction(plan, job->item_limit, job->frame->scalar, &a.code, &r);
  for (int i = 0; i <= program->operands; i++) {
    const kerf_access *access = i < program->operands ? &program->operand[i] : &plan->to;
    r.kept.base[i] = cuda_address(job, access->slot, access->offset);
  }
  uint64_t key_bits = r.needs.is_wide && plan->dtype != KERF_F32 ? UINT64_MAX : UINT32_MAX;
  a.reduction = (combine_arguments){
      .reduction = plan->reduction,
      .family = cuda_family_of(plan->dtype),
      .dtype = plan->to.dtype,
      .width = (uint32_t)dtype_width(plan->to.dtype),
      .parts = (uint32_t)r.parts,
      .top_bit = key_bits ^ key_bits >> 1,
      .flip = plan->reduction == KERF_REDUCE_MIN || plan->reduction == KERF_REDUCE_ARGMIN ? key_bits : 0,
      .divisor = plan->divisor,
      .partials = (uintptr_t)job->frame->workspace};
  a.launch_parts = (uint32_t)r.launch_parts;
  a.by_launch_parts = cuda_divisor(r.launch_parts);
  cuda_box rows;
  for (int64_t n = 0; cuda_box_part(&r.kept, r.kept_limit, n, &rows); n++) {
    uint32_t row_count = (uint32_t)cuda_box_points(&rows, 0);
    cuda_box_walk_track(&rows, program->operands, &a.reduction.path, a.reduction.to);
    a.reduction.shape = r.shape;
    a.reduction.shape.rows = row_count;
    reduce_rows(job, program, &r, &rows, &a);
    if (r.parts == 1) continue;
    a.reduction.shape = shape_block(BLOCK_THREADS, (int)smaller(log2_up(r.parts), log2_up(BLOCK_THREADS)), true);
    a.reduction.shape.rows = row_count;
    cuda_launch(job, KERNEL_combine_parts, reduce_grid(&a.reduction.shape, 1), &a.reduction);
  }
}
