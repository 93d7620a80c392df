/* Sends each plan to the code for its body. */
#include <stdio.h>

#include "cpu/copy.h"

const uint32_t cpu_bodies = 1u << KERF_COPY | 1u << KERF_FILL | 1u << KERF_PIECES;

int64_t cpu_workspace(const kerf_device *device, const kerf_plan *plan) {
  (void)device, (void)plan;
  return 0;
}

kerf_status cpu_run(kerf_device *device, const kerf_plan *plan, const kerf_frame *frame, kerf_error *error) {
  const cpu_device *cpu = (const cpu_device *)device;
  switch (plan->body) {
    case KERF_COPY: copy_run(cpu, &plan->copy, frame); break;
    case KERF_FILL: fill_run(cpu, &plan->fill, frame); break;
    case KERF_PIECES: pieces_run(cpu, &plan->pieces, frame); break;
    default: snprintf(error->text, sizeof error->text, "the CPU has no kernel for this plan"); return KERF_UNSUPPORTED;
  }
  return KERF_OK;
}
