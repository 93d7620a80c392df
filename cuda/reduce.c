/* Reductions: one launch when there are rows enough to fill the GPU, and otherwise partial reductions and a second.
   The order of reducing depends only on the plan, so results repeat from run to run and from GPU to GPU. */
#include <math.h>
#include <stdlib.h>

#include "base/scalar.h"
#include "plans.h"
#include "recipe.h"

enum {
  ENOUGH_BLOCKS = 1024,
  LANE_TURNS = 8, /* tiles, before a row is worth more lanes or parts */
  WARP_LOG = 5,
  THREAD_LOG = 8,
};

_Static_assert(1 << THREAD_LOG == BLOCK_THREADS, "THREAD_LOG");

/* Boxes of tiles. To fit launches, each part of `kept` is run with each part of `reduced`. */
typedef struct reduction {
  cuda_tiling tiling;
  cuda_box kept, reduced;
  int64_t reduced_limit, launch_parts, parts;
  int lane_log;
  bool lanes_are_adjacent; /* or else neighbouring threads have the same lane of neighbouring rows */
} reduction;

kerf_dtype reduction_dtype(int kind, kerf_dtype dtype) {
  if (kind >= KERF_REDUCE_MIN) return dtype == KERF_BOOL ? KERF_U8 : dtype;
  if (kind != KERF_REDUCE_SUM || dtype_is_float(dtype)) return KERF_F64;
  return dtype_family_of(dtype) == FAMILY_SIGNED ? KERF_I64 : KERF_U64;
}

static uint64_t identity_of(const kerf_reduce_plan *plan) {
  if (plan->reduction < KERF_REDUCE_MIN) return 0;
  bool seeks_least = plan->reduction == KERF_REDUCE_MIN || plan->reduction == KERF_REDUCE_ARGMIN;
  if (plan->dtype == KERF_F32) return scalar_f32_bits(seeks_least ? INFINITY : -INFINITY);
  if (plan->dtype == KERF_F64) return scalar_f64_bits(seeks_least ? INFINITY : -INFINITY);
  uint64_t sign = (uint64_t)(dtype_family_of(plan->dtype) == FAMILY_SIGNED) << (8 * dtype_width(plan->dtype) - 1);
  return seeks_least ? ~sign : sign;
}

static int largest_operand(const kerf_reduce_plan *plan) {
  int largest = 0;
  double most = 0;
  for (int t = 0; t < plan->program.operands; t++) {
    const kerf_access *operand = &plan->program.operand[t];
    double bytes = dtype_width(operand->dtype);
    for (int a = 0; a < plan->nest.rank; a++) bytes *= operand->stride[a] ? (double)plan->nest.size[a] : 1;
    if (bytes > most) most = bytes, largest = t;
  }
  return largest;
}

/* Every track starts at 0. The results' tracks have the strides `to`. */
static void tile_reduction(reduction *r, const kerf_reduce_plan *plan, const int64_t *to) {
  const kerf_program *program = &plan->program;
  int64_t position[KERF_MAX_RANK];
  cuda_number_points(&plan->nest, plan->kept, plan->nest.rank, reduction_seeks_position(plan->reduction), position);
  int64_t kept_stride[KERF_MAX_RANK] = {0};
  for (int a = 0; a < plan->kept; a++) kept_stride[a] = to[a];
  cuda_box *box = &r->kept;
  cuda_box_start(box, plan->nest.rank, plan->nest.size);
  for (int t = 0; t < program->operands; t++) cuda_box_add_track(box, 0, program->operand[t].stride);
  const int64_t *added[ADDED_TRACKS] = {[POSITION] = position, [RESULT] = kept_stride, [RESULT_POSITION] = kept_stride};
  for (int t = 0; t < ADDED_TRACKS; t++) cuda_box_add_track(box, 0, added[t]);
  int lead = largest_operand(plan);
  cuda_tile(&r->tiling, program, box, plan->kept, lead);

  cuda_box_start(&r->reduced, 0, NULL);
  while (r->reduced.tracks < box->tracks) cuda_box_add_track(&r->reduced, 0, NULL);
  for (int a = plan->kept; a < box->rank; a++) r->reduced.axis[r->reduced.rank++] = box->axis[a];
  box->rank = plan->kept;
  cuda_box_sort(&r->kept, lead);
  cuda_box_sort(&r->reduced, lead);
  int kept = cuda_box_nearest_axis(&r->kept, lead), reduced = cuda_box_nearest_axis(&r->reduced, lead);
  r->lanes_are_adjacent =
      kept < 0 || (reduced >= 0 && llabs(r->reduced.axis[reduced].stride[lead]) <= llabs(box->axis[kept].stride[lead]));
}

/* Shares rows among lanes, and among blocks too unless `is_last`. Two adjacent lanes fill a sector. */
static void share_out(reduction *r, int64_t item_limit, bool is_last) {
  r->reduced_limit = is_last ? MAX_LAUNCH_ITEMS : item_limit;
  int64_t rows = smaller(cuda_box_points(&r->kept, 0), item_limit);
  int64_t length = smaller(cuda_box_points(&r->reduced, 0), r->reduced_limit);
  int64_t lane_log = log2_up(divide_up(length, is_last ? 1 : LANE_TURNS));
  if (r->lanes_are_adjacent) {
    r->lane_log = (int)smaller(larger(lane_log, length > 1), THREAD_LOG);
  } else {
    r->lane_log = (int)smaller(lane_log, THREAD_LOG - smaller(log2_up(rows), WARP_LOG));
  }
  int64_t row_blocks = divide_up(rows, BLOCK_THREADS >> r->lane_log);
  int64_t wanted = smaller(divide_up(ENOUGH_BLOCKS, row_blocks), divide_up(length, (int64_t)LANE_TURNS << r->lane_log));
  r->launch_parts = is_last ? 1 : smaller(wanted, item_limit / row_blocks);
  r->parts = r->launch_parts * cuda_box_part_count(&r->reduced, r->reduced_limit);
}

int64_t cuda_reduce_workspace(int64_t item_limit, const kerf_plan *whole_plan) {
  const kerf_reduce_plan *plan = &whole_plan->reduce;
  reduction r;
  tile_reduction(&r, plan, plan->to.stride);
  share_out(&r, item_limit, false);
  int64_t stride[KERF_MAX_RANK];
  return r.parts > 1 ? cuda_number_points(&plan->nest, 0, plan->kept, 0, stride) * r.parts * PARTIAL_BYTES : 0;
}

/* The first tracks of `r->kept` have their addresses. */
static void launch_reduction(cuda_job *job, reduction *r, const kerf_reduce_plan *plan, recipe_role role, uint64_t to) {
  cuda_recipe *recipe = &r->tiling.recipe;
  int added = plan->program.operands, totals = 1;
  recipe->role = (uint8_t)role;
  recipe->reduction = (uint8_t)plan->reduction;
  recipe->result = (uint8_t)plan->result;
  recipe->dtype = (uint8_t)plan->dtype;
  recipe->track[added + RESULT].dtype =
      (uint8_t)(role == ROLE_START_REDUCTION ? reduction_dtype(plan->reduction, plan->dtype) : plan->to.dtype);
  recipe->track[added + RESULT_POSITION].dtype = KERF_I64;
  r->kept.base[added + POSITION] = 1;
  r->kept.base[added + RESULT] = to;
  r->kept.base[added + RESULT_POSITION] = to + PARTIAL_BYTES / 2;
  for (int a = 0; a < TILE_AXES; a++) totals *= recipe->is_kept[a] ? recipe->extent[a] : 1;

  uint32_t lane_log = (uint32_t)r->lane_log, row_log = THREAD_LOG - lane_log;
  recipe_arguments a = {.row_log = row_log,
                        .row_shift = r->lanes_are_adjacent ? lane_log : 0,
                        .lane_log = lane_log,
                        .lane_shift = r->lanes_are_adjacent ? 0 : row_log,
                        .parts = (uint32_t)r->launch_parts,
                        .by_parts = cuda_divisor(r->launch_parts),
                        .identity = identity_of(plan),
                        .divisor = plan->divisor};
  cuda_grid grid = {0, BLOCK_THREADS, lane_log ? (int64_t)totals * BLOCK_THREADS * PARTIAL_BYTES : 0};
  cuda_box kept, reduced;
  for (int64_t k = 0; cuda_box_part(&r->kept, job->item_limit, k, &kept); k++) {
    a.rows = (uint32_t)cuda_box_points(&kept, 0);
    grid.blocks = divide_up(a.rows, (int64_t)1 << row_log) * r->launch_parts;
    for (int64_t n = 0; cuda_box_part(&r->reduced, r->reduced_limit, n, &reduced); n++) {
      a.length = (uint32_t)cuda_box_points(&reduced, 0);
      reduced.base[added + RESULT] = reduced.base[added + RESULT_POSITION] =
          (uint64_t)(n * r->launch_parts * PARTIAL_BYTES);
      cuda_launch_tiles(job, &r->tiling, &kept, &reduced, grid, &a);
    }
  }
}

/* The partial reductions are a tensor with one more axis than is kept, which is reduced as any other is. */
static void finish_reduction(cuda_job *job, reduction *r, const kerf_reduce_plan *started, const int64_t *stride) {
  kerf_reduce_plan plan = *started;
  uint8_t dtype = (uint8_t)reduction_dtype(plan.reduction, plan.dtype);
  int loads = reduction_seeks_position(plan.reduction) ? 2 : 1;
  const kerf_instruction code[] = {{KERF_OP_LOAD, dtype, dtype}, {KERF_OP_LOAD, KERF_I64, KERF_I64, 1, {1}}};
  kerf_access operand[] = {{.dtype = dtype}, {.dtype = KERF_I64}};
  for (int t = 0; t < loads; t++) {
    for (int a = 0; a <= plan.kept; a++) operand[t].stride[a] = a < plan.kept ? stride[a] : PARTIAL_BYTES;
  }
  plan.nest.size[plan.kept] = r->parts;
  plan.nest.rank = plan.kept + 1;
  plan.program = (kerf_program){loads, loads, loads, loads, code, operand};
  plan.result = 0;
  plan.dtype = dtype;
  tile_reduction(r, &plan, plan.to.stride);
  share_out(r, job->item_limit, true);
  for (int t = 0; t < loads; t++) r->kept.base[t] = (uintptr_t)job->frame->workspace + (uint64_t)t * PARTIAL_BYTES / 2;
  launch_reduction(job, r, &plan, ROLE_FINISH_REDUCTION, cuda_address(job, plan.to.slot, plan.to.offset));
}

void cuda_run_reduce(cuda_job *job, const kerf_plan *whole_plan) {
  const kerf_reduce_plan *plan = &whole_plan->reduce;
  reduction r;
  tile_reduction(&r, plan, plan->to.stride);
  share_out(&r, job->item_limit, false);
  int64_t partial_stride[KERF_MAX_RANK];
  if (r.parts > 1) {
    cuda_number_points(&plan->nest, 0, plan->kept, r.parts * PARTIAL_BYTES, partial_stride);
    tile_reduction(&r, plan, partial_stride);
  }
  for (int t = 0; t < plan->program.operands; t++)
    r.kept.base[t] = cuda_address(job, plan->program.operand[t].slot, plan->program.operand[t].offset);
  if (r.parts == 1) {
    launch_reduction(job, &r, plan, ROLE_WHOLE_REDUCTION, cuda_address(job, plan->to.slot, plan->to.offset));
  } else {
    launch_reduction(job, &r, plan, ROLE_START_REDUCTION, (uintptr_t)job->frame->workspace);
    finish_reduction(job, &r, plan, partial_stride);
  }
}
