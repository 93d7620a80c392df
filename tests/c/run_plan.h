/* Prepares a plan, runs it once with a workspace of noise, and forgets it. */
#ifndef KERF_TESTS_RUN_PLAN_H
#define KERF_TESTS_RUN_PLAN_H

#include <stdlib.h>
#include <string.h>

#include "base/context.h"

static inline kerf_status run_kernel(kerf_device *device, const kerf_kernel *kernel, kerf_frame frame,
                                     kerf_error *error) {
  if (kernel->workspace) TRY(device->allocate(device, kernel->workspace, &frame.workspace, error));
  if (kernel->workspace && device->is_host) memset(frame.workspace, 0xa5, (size_t)kernel->workspace);
  kerf_status status = device->run(device, kernel, &frame, error);
  if (kernel->workspace) device->release(device, frame.workspace, kernel->workspace);
  return status;
}

static inline kerf_status run_plan(kerf_device *device, const kerf_plan *plan, const kerf_frame *frame,
                                   kerf_error *error) {
  kerf_context accounts = {.script_budget = KERF_UNLIMITED};
  arena memory = {&accounts};
  kerf_kernel kernel = {plan};
  kerf_status status = device->prepare(device, &kernel, &memory, error);
  if (status == KERF_OK) {
    status = run_kernel(device, &kernel, *frame, error);
    if (device->forget) device->forget(device, &kernel);
  }
  arena_close(&memory);
  return status;
}

#endif
