/* Sends each plan to the code for its kind. */
#include "cpu/compute.h"
#include "cpu/copy.h"

const uint32_t cpu_plan_kinds = (2u << KERF_PLAN_MATMUL) - 1;

int64_t cpu_workspace(const kerf_device *device, const kerf_plan *plan) {
  (void)device;
  switch (plan->kind) {
    case KERF_PLAN_REDUCE: return reduce_workspace(&plan->reduce);
    case KERF_PLAN_ARGSORT: return argsort_workspace(&plan->line);
    case KERF_PLAN_RESAMPLE: return resample_workspace(&plan->line);
    case KERF_PLAN_MATMUL: return matmul_workspace(&plan->matmul);
    default: return 0;
  }
}

kerf_status cpu_run(kerf_device *device, const kerf_plan *plan, const kerf_frame *frame, kerf_error *error) {
  (void)error;
  const cpu_device *cpu = (const cpu_device *)device;
  switch (plan->kind) {
    case KERF_PLAN_COPY: copy_run(cpu, &plan->copy, frame); break;
    case KERF_PLAN_FILL: fill_run(cpu, &plan->fill, frame); break;
    case KERF_PLAN_PIECES: pieces_run(cpu, &plan->pieces, frame); break;
    case KERF_PLAN_TAKE: take_run(cpu, &plan->index, frame); break;
    case KERF_PLAN_PUT: put_run(cpu, &plan->index, frame); break;
    case KERF_PLAN_MAP: map_run(cpu, &plan->map, frame); break;
    case KERF_PLAN_REDUCE: reduce_run(cpu, &plan->reduce, frame); break;
    case KERF_PLAN_CUMSUM: cumsum_run(cpu, &plan->line, frame); break;
    case KERF_PLAN_ARGSORT: argsort_run(cpu, &plan->line, frame); break;
    case KERF_PLAN_RESAMPLE: resample_run(cpu, &plan->line, frame); break;
    case KERF_PLAN_NONZERO: nonzero_run(cpu, &plan->line, frame); break;
    case KERF_PLAN_MATMUL: matmul_run(cpu, &plan->matmul, frame); break;
  }
  return KERF_OK;
}
