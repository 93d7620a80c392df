/* Maps: a whole program in one launch. */
#include "plans.h"
#include "program.h"

void cuda_run_map(cuda_job *job, const kerf_plan *plan) {
  const kerf_program *program = &plan->map.program;
  map_arguments a;
  cuda_program_needs needs = cuda_translate(program, NO_RESULT, job->frame->scalar, &a.code);
  cuda_box box, part;
  cuda_box_start(&box, plan->map.nest.rank, plan->map.nest.size);
  for (int i = 0; i < program->operands; i++) cuda_add_access(job, &box, &program->operand[i]);
  int64_t limit = cuda_limit_rank(&box, OPERAND_AXES / program->operands, job->item_limit);
  for (int64_t n = 0; cuda_box_part(&box, limit, n, &part); n++) {
    a.points = (uint32_t)cuda_box_points(&part, 0);
    cuda_place_operands(program, &part, a.points, &a.code);
    cuda_grid grid = {divide_up(a.points, needs.threads * needs.thread_points), needs.threads, needs.slot_bytes};
    cuda_launch(job, needs.is_wide ? KERNEL_map_64 : KERNEL_map_32, grid, &a);
  }
}
