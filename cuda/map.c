/* Maps: a whole program in one launch. */
#include "plans.h"
#include "recipe.h"

void cuda_map(cuda_job *job, const kerf_program *program, cuda_box *box, int lead) {
  cuda_tiling tiling;
  cuda_box_add_track(box, 0, NULL);
  cuda_tile(&tiling, program, box, box->rank, lead);
  recipe_arguments a = {0};
  cuda_box part;
  for (int64_t n = 0; cuda_box_part(box, job->item_limit, n, &part); n++) {
    a.rows = (uint32_t)cuda_box_points(&part, 0);
    cuda_launch_tiles(job, &tiling, &part, NULL, cuda_grid_for(a.rows, 1), &a);
  }
}

void cuda_run_map(cuda_job *job, const kerf_plan *plan) {
  const kerf_program *program = &plan->map.program;
  cuda_box box;
  cuda_box_start(&box, plan->map.nest.rank, plan->map.nest.size);
  for (int i = 0; i < program->operands; i++) cuda_add_access(job, &box, &program->operand[i]);
  cuda_map(job, program, &box, program->loads);
}
