/* Sends each plan to the code for its body. */
#include "cpu/compute.h"
#include "cpu/copy.h"

const uint32_t cpu_bodies = (2u << KERF_MATMUL) - 1;

int64_t cpu_workspace(const kerf_device *device, const kerf_plan *plan) {
  (void)device;
  switch (plan->body) {
    case KERF_REDUCE: return reduce_workspace(&plan->reduce);
    case KERF_ARGSORT: return argsort_workspace(&plan->line);
    case KERF_RESAMPLE: return resample_workspace(&plan->line);
    case KERF_MATMUL: return matmul_workspace(&plan->matmul);
    default: return 0;
  }
}

kerf_status cpu_run(kerf_device *device, const kerf_plan *plan, const kerf_frame *frame, kerf_error *error) {
  (void)error;
  const cpu_device *cpu = (const cpu_device *)device;
  switch (plan->body) {
    case KERF_COPY: copy_run(cpu, &plan->copy, frame); break;
    case KERF_FILL: fill_run(cpu, &plan->fill, frame); break;
    case KERF_PIECES: pieces_run(cpu, &plan->pieces, frame); break;
    case KERF_TAKE: take_run(cpu, &plan->index, frame); break;
    case KERF_PUT: put_run(cpu, &plan->index, frame); break;
    case KERF_MAP: map_run(cpu, &plan->map, frame); break;
    case KERF_REDUCE: reduce_run(cpu, &plan->reduce, frame); break;
    case KERF_CUMSUM: cumsum_run(cpu, &plan->line, frame); break;
    case KERF_ARGSORT: argsort_run(cpu, &plan->line, frame); break;
    case KERF_RESAMPLE: resample_run(cpu, &plan->line, frame); break;
    case KERF_NONZERO: nonzero_run(cpu, &plan->line, frame); break;
    case KERF_MATMUL: matmul_run(cpu, &plan->matmul, frame); break;
  }
  return KERF_OK;
}
