/* Scans. A long line is cut into segments, whose totals are a shorter line that is scanned in the same way. */
#include <stdlib.h>

#include "moves.h"
#include "plans.h"

enum { SEGMENT = 16, MOST_LEVELS = 17, ENOUGH_LINES = 1 << 15 };

/* Level 0 is the plan's input, and each further one has the totals of the segments of the one before. */
typedef struct scan_levels {
  const kerf_line_plan *plan;
  kerf_opcode combine;
  bool is_across; /* neighbouring threads have neighbouring lines, and not segments */
  int count;
  int64_t lines, length[MOST_LEVELS], offset[MOST_LEVELS + 1];
} scan_levels;

/* A product of floats is not cut, since a segment could overflow where the running product is 0. */
static void lay_out_levels(scan_levels *s, const kerf_line_plan *plan, kerf_opcode combine) {
  const kerf_nest *nest = &plan->nest;
  *s = (scan_levels){plan, combine, .count = 1, .lines = cuda_nest_points(nest), .length = {plan->from_length}};
  s->is_across = nest->rank > 0 && llabs(plan->from.stride[nest->rank - 1]) < llabs(plan->from_stride);
  if ((s->is_across && s->lines >= ENOUGH_LINES) || (combine == KERF_OP_MUL && dtype_is_float(plan->to.dtype))) return;
  for (; s->length[s->count - 1] > SEGMENT; s->count++) {
    s->length[s->count] = divide_up(s->length[s->count - 1], SEGMENT);
    s->offset[s->count + 1] = s->offset[s->count] + s->lines * s->length[s->count] * 8;
  }
}

/* Lines, and the bytes from one of their elements to the next. */
typedef struct scan_operand {
  uint64_t base;
  int64_t stride[KERF_MAX_RANK], step;
  kerf_dtype dtype;
} scan_operand;

static scan_operand given_operand(const cuda_job *job, const kerf_access *access, int64_t step) {
  scan_operand made = {cuda_address(job, access->slot, access->offset), .step = step, .dtype = access->dtype};
  for (int a = 0; a < KERF_MAX_RANK; a++) made.stride[a] = access->stride[a];
  return made;
}

static scan_operand level_operand(const cuda_job *job, const scan_levels *s, int level) {
  if (level == 0) return given_operand(job, &s->plan->from, s->plan->from_stride);
  kerf_dtype dtype = s->plan->to.dtype;
  scan_operand made = {(uintptr_t)job->frame->workspace + (uint64_t)s->offset[level],
                       .step = s->is_across ? s->lines * 8 : 8, .dtype = dtype_is_float(dtype) ? KERF_F64 : dtype};
  cuda_number_points(&s->plan->nest, 0, s->plan->nest.rank, s->is_across ? 8 : s->length[level] * 8, made.stride);
  return made;
}

static void launch_level(cuda_job *job, const scan_levels *s, int level, scan_output output, const scan_operand *to) {
  bool is_cut = level + 1 < s->count;
  scan_operand from = level_operand(job, s, level), carry = level_operand(job, s, level + is_cut);
  scan_arguments a = {.combine = s->combine,
                      .output = output,
                      .has_carry = is_cut && output != SCAN_LAST_TOTAL,
                      .to_dtype = to->dtype,
                      .from_dtype = from.dtype,
                      .length = s->length[level],
                      .segment = is_cut ? SEGMENT : s->length[level],
                      .to_length = s->plan->to_length,
                      .to_stride = output == SCAN_LAST_TOTAL ? 0 : to->step,
                      .from_stride = from.step};
  cuda_box box;
  cuda_box_start(&box, s->plan->nest.rank, s->plan->nest.size);
  cuda_box_add_track(&box, to->base, to->stride);
  cuda_box_add_track(&box, from.base, from.stride);
  cuda_box_add_track(&box, carry.base - (uint64_t)carry.step, carry.stride);
  cuda_box_add_track(&box, (uint64_t)a.length, NULL);
  int64_t results = output == SCAN_EVERY_TOTAL ? SEGMENT : output == SCAN_LAST_TOTAL;
  if (is_cut)
    box.axis[box.rank++] =
        (cuda_axis){s->length[level + 1], {results * to->step, SEGMENT * from.step, carry.step, -SEGMENT}};
  cuda_box_sort(&box, FROM);
  cuda_launch_points(job, dtype_is_float(to->dtype) ? KERNEL_scan_float : KERNEL_scan_integer, &box, &a.points);
}

static void run_levels(cuda_job *job, const scan_levels *s, scan_output output) {
  scan_operand result = given_operand(job, &s->plan->to, s->plan->to_stride), totals;
  for (int level = 0; level + 1 < s->count; level++) {
    totals = level_operand(job, s, level + 1);
    launch_level(job, s, level, SCAN_LAST_TOTAL, &totals);
  }
  for (int level = s->count - 1; level > 0 && output != SCAN_LAST_TOTAL; level--) {
    totals = level_operand(job, s, level);
    launch_level(job, s, level, SCAN_EVERY_TOTAL, &totals);
  }
  launch_level(job, s, output == SCAN_LAST_TOTAL ? s->count - 1 : 0, output, &result);
}

int64_t cuda_scan_workspace(int64_t item_limit, const kerf_plan *plan) {
  (void)item_limit;
  scan_levels s;
  lay_out_levels(&s, &plan->line, plan->kind == KERF_PLAN_SCAN ? plan->scan.combine : KERF_OP_ADD);
  return s.offset[s.count];
}

void cuda_run_scan(cuda_job *job, const kerf_plan *plan) {
  scan_levels s;
  lay_out_levels(&s, &plan->scan.line, plan->scan.combine);
  run_levels(job, &s, plan->scan.line.to_length == 1 ? SCAN_LAST_TOTAL : SCAN_EVERY_TOTAL);
}

void cuda_run_nonzero(cuda_job *job, const kerf_plan *plan) {
  const kerf_line_plan *line = &plan->line;
  cuda_box box;
  cuda_box_start(&box, line->nest.rank, line->nest.size);
  cuda_add_access(job, &box, &line->to);
  box.axis[box.rank++] = (cuda_axis){line->to_length, {line->to_stride}};
  cuda_fill(job, &box, sizeof(int64_t), 1);
  scan_levels s;
  lay_out_levels(&s, line, KERF_OP_ADD);
  run_levels(job, &s, SCAN_TRUE_POSITIONS);
}
