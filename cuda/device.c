/* A GPU as a kerf_device: a stream, memory and compiled kernels for each kerf context. */
#include <stdio.h>
#include <string.h>

#include "base/heap.h"
#include "blocks.h"
#include "modules.h"
#include "plans.h"
#include "platform/threads.h"
#include "staging.h"

typedef struct cuda_device {
  kerf_device table;
  kerf_allocator allocator;
  const cuda_gpu *gpu;
  CUstream own_stream, stream;
  os_mutex stream_lock; /* keeps `stream` from changing while another thread waits for it */
  CUevent handover;
  cuda_staging staging;
  cuda_memory memory;
  cuda_modules modules;
  int depth; /* of `enter`, on the thread that is using the device */
} cuda_device;

static const struct {
  void (*run)(cuda_job *job, const kerf_plan *plan);
  int64_t (*workspace)(int64_t item_limit, const kerf_plan *plan);
} PLAN_KINDS[KERF_PLAN_KINDS] = {
    [KERF_PLAN_COPY] = {cuda_run_copy, NULL},
    [KERF_PLAN_FILL] = {cuda_run_fill, NULL},
    [KERF_PLAN_PIECES] = {cuda_run_pieces, NULL},
    [KERF_PLAN_TAKE] = {cuda_run_take, NULL},
    [KERF_PLAN_PUT] = {cuda_run_put, cuda_put_workspace},
    [KERF_PLAN_MAP] = {cuda_run_map, NULL},
    [KERF_PLAN_REDUCE] = {cuda_run_reduce, cuda_reduce_workspace},
    [KERF_PLAN_ACCUMULATE] = {cuda_run_accumulate, cuda_accumulate_workspace},
    [KERF_PLAN_SCAN] = {cuda_run_scan, cuda_scan_workspace},
    [KERF_PLAN_NONZERO] = {cuda_run_nonzero, cuda_scan_workspace},
    [KERF_PLAN_SORT] = {cuda_run_sort, cuda_sort_workspace},
    [KERF_PLAN_MATMUL] = {cuda_run_matmul, cuda_matmul_workspace},
    [KERF_PLAN_FILTER] = {cuda_run_filter, cuda_filter_workspace},
    [KERF_PLAN_CONVOLVE] = {cuda_run_convolve, NULL},
    [KERF_PLAN_SAMPLE] = {cuda_run_sample, NULL},
    [KERF_PLAN_RANDOM] = {cuda_run_random, cuda_random_workspace},
};

static kerf_status enter(kerf_device *device, kerf_error *error) {
  cuda_device *self = (cuda_device *)device;
  cuda_outcome outcome = {.error = error};
  if (self->depth > 0 || cuda_enter(self->gpu, &outcome)) self->depth++;
  return outcome.status;
}

static void leave(kerf_device *device) {
  if (--((cuda_device *)device)->depth == 0) cuda_leave();
}

static kerf_status allocate(kerf_device *device, int64_t bytes, void **memory, kerf_error *error) {
  cuda_outcome outcome = {.error = error};
  CUdeviceptr address = cuda_allocate(&((cuda_device *)device)->memory, bytes, &outcome);
  if (address) {
    memcpy(memory, &address, sizeof *memory);
  } else {
    cuda_fail(&outcome, KERF_NO_MEMORY, "out of memory: %s has no room for %lld bytes", device->name, (long long)bytes);
  }
  return outcome.status;
}

static void release(kerf_device *device, void *memory, int64_t bytes) {
  cuda_release(&((cuda_device *)device)->memory, (uintptr_t)memory, bytes);
}

static kerf_status upload(kerf_device *device, void *to, const void *host, int64_t bytes, kerf_error *error) {
  cuda_device *self = (cuda_device *)device;
  cuda_outcome outcome = {enter(device, error), error};
  if (outcome.status != KERF_OK) return outcome.status;
  cuda_upload(&self->staging, self->stream, (uintptr_t)to, host, (size_t)bytes, &outcome);
  leave(device);
  return outcome.status;
}

static kerf_status download(kerf_device *device, void *host, const void *from, int64_t bytes, kerf_error *error) {
  cuda_device *self = (cuda_device *)device;
  cuda_outcome outcome = {enter(device, error), error};
  if (outcome.status != KERF_OK) return outcome.status;
  if (bytes > 0) cuda_download(&self->staging, self->stream, host, (uintptr_t)from, (size_t)bytes, &outcome);
  leave(device);
  return outcome.status;
}

/* No kernel has more blocks than items, so this keeps grids legal as well as indices within 31 bits. */
static int64_t item_limit(const cuda_device *self) { return smaller(self->gpu->grid_limit, MAX_LAUNCH_ITEMS); }

/* Kernels are chosen as they are launched, since the best one depends on how the addresses are aligned. */
static kerf_status prepare(kerf_device *device, kerf_kernel *kernel, struct arena *memory, kerf_error *error) {
  (void)memory, (void)error;
  const kerf_plan *plan = kernel->plan;
  kernel->workspace =
      PLAN_KINDS[plan->kind].workspace ? PLAN_KINDS[plan->kind].workspace(item_limit((cuda_device *)device), plan) : 0;
  return KERF_OK;
}

static kerf_status run(kerf_device *device, const kerf_kernel *kernel, const kerf_frame *frame, kerf_error *error) {
  cuda_device *self = (cuda_device *)device;
  cuda_job job = {{enter(device, error), error}, self->gpu, self->stream, &self->modules, frame, item_limit(self)};
  if (job.outcome.status != KERF_OK) return job.outcome.status;
  PLAN_KINDS[kernel->plan->kind].run(&job, kernel->plan);
  leave(device);
  return job.outcome.status;
}

static kerf_status synchronize(kerf_device *device, kerf_error *error) {
  cuda_device *self = (cuda_device *)device;
  cuda_outcome outcome = {.error = error};
  if (!cuda_enter(self->gpu, &outcome)) return outcome.status;
  os_lock(&self->stream_lock);
  cuda_check(&outcome, cuda_driver.cuStreamSynchronize(self->stream), "finish earlier work");
  os_unlock(&self->stream_lock);
  cuda_leave();
  return outcome.status;
}

static void wait_for_all_streams(kerf_device *device) {
  if (!cuda_enter(((cuda_device *)device)->gpu, &(cuda_outcome){0})) return;
  cuda_driver.cuCtxSynchronize();
  cuda_leave();
}

static kerf_status use_stream(kerf_device *device, void *stream, kerf_error *error) {
  cuda_device *self = (cuda_device *)device;
  cuda_outcome outcome = {.error = error};
  if (stream == CU_STREAM_PER_THREAD)
    cuda_fail(&outcome, KERF_INVALID, "can't use the per-thread stream, because any thread may release a tensor");
  if (outcome.status != KERF_OK || stream == self->stream || !cuda_enter(self->gpu, &outcome)) return outcome.status;
  os_lock(&self->stream_lock);
  CUresult result = cuda_driver.cuEventRecord(self->handover, self->stream);
  if (result == CUDA_SUCCESS) result = cuda_driver.cuStreamWaitEvent(stream, self->handover, 0);
  if (cuda_check(&outcome, result, "change streams")) self->stream = stream;
  os_unlock(&self->stream_lock);
  cuda_leave();
  return outcome.status;
}

static void *current_stream(const kerf_device *device) { return ((const cuda_device *)device)->stream; }

static void trim(kerf_device *device) {
  cuda_device *self = (cuda_device *)device;
  cuda_memory_trim(&self->memory, false);
  if (!cuda_enter(self->gpu, &(cuda_outcome){0})) return;
  if (self->own_stream) cuda_driver.cuStreamSynchronize(self->stream);
  cuda_staging_release(&self->staging);
  cuda_leave();
}

static void retire(kerf_device *device) {
  cuda_device *self = (cuda_device *)device;
  /* The host may destroy its stream once the context is gone. */
  use_stream(device, self->own_stream, NULL);
  cuda_memory_trim(&self->memory, true);
  trim(device);
}

static void close_device(kerf_device *device) {
  cuda_device *self = (cuda_device *)device;
  trim(device);
  bool has_context = cuda_enter(self->gpu, &(cuda_outcome){0});
  cuda_unload_modules(&self->modules, has_context);
  if (has_context) {
    if (self->handover) cuda_driver.cuEventDestroy_v2(self->handover);
    if (self->own_stream) cuda_driver.cuStreamDestroy_v2(self->own_stream);
    cuda_leave();
  }
  cuda_memory_close(&self->memory);
  kerf_allocator allocator = self->allocator;
  heap_release(&allocator, self, sizeof *self);
}

static void create_stream(cuda_device *self, cuda_outcome *outcome) {
  if (!cuda_enter(self->gpu, outcome)) return;
  CUresult result = cuda_driver.cuStreamCreate(&self->own_stream, CU_STREAM_NON_BLOCKING);
  if (result == CUDA_SUCCESS) result = cuda_driver.cuEventCreate(&self->handover, CU_EVENT_DISABLE_TIMING);
  self->stream = self->own_stream;
  cuda_check(outcome, result, "create a stream");
  cuda_leave();
}

kerf_status cuda_open(const kerf_services *services, int ordinal, kerf_device **device, kerf_error *error) {
  cuda_outcome outcome = {.error = error};
  const cuda_gpu *gpu = cuda_find_gpu(ordinal, &outcome);
  if (!gpu) return outcome.status;
  cuda_device *self = heap_allocate(&services->allocator, sizeof *self);
  if (!self) {
    cuda_fail(&outcome, KERF_NO_MEMORY, "out of memory");
    return outcome.status;
  }
  *self = (cuda_device){.table = {.allocate = allocate,
                                  .release = release,
                                  .upload = upload,
                                  .download = download,
                                  .enter = enter,
                                  .leave = leave,
                                  .prepare = prepare,
                                  .run = run,
                                  .use_stream = use_stream,
                                  .stream = current_stream,
                                  .wait_for_all_streams = wait_for_all_streams,
                                  .synchronize = synchronize,
                                  .trim = trim,
                                  .retire = retire,
                                  .close = close_device},
                        .allocator = services->allocator,
                        .gpu = gpu,
                        .stream_lock = OS_MUTEX_AT_REST,
                        .modules.allocator = &self->allocator};
  cuda_memory_open(&self->memory, gpu, &self->allocator);
  snprintf(self->table.name, sizeof self->table.name, "cuda:%hhu", (unsigned char)ordinal);
  for (unsigned kind = 0; kind < KERF_PLAN_KINDS; kind++)
    self->table.plan_kinds |= PLAN_KINDS[kind].run ? 1u << kind : 0;
  create_stream(self, &outcome);
  if (outcome.status == KERF_OK) {
    *device = &self->table;
  } else {
    close_device(&self->table);
  }
  return outcome.status;
}
