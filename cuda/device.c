/* A GPU as a kerf_device: one stream and one memory pool for each kerf context. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/heap.h"
#include "plans.h"
#include "staging.h"

typedef struct cuda_device {
  kerf_device table;
  kerf_allocator allocator;
  const cuda_gpu *gpu;
  CUmemoryPool pool;
  CUstream own_stream, stream;
  pthread_mutex_t stream_lock; /* keeps `stream` from changing while another thread releases or waits */
  CUevent handover;
  cuda_staging staging;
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
};

static kerf_status allocate(kerf_device *device, int64_t bytes, void **memory, kerf_error *error) {
  cuda_device *self = (cuda_device *)device;
  cuda_outcome outcome = {.error = error};
  if (!cuda_enter(self->gpu, &outcome)) return outcome.status;
  CUdeviceptr address = 0;
  CUresult result = cuda_driver.cuMemAllocFromPoolAsync(&address, (size_t)bytes, self->pool, self->stream);
  cuda_leave();
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    cuda_fail(&outcome, KERF_NO_MEMORY, "out of memory: %s has no room for %lld bytes", device->name, (long long)bytes);
  if (cuda_check(&outcome, result, "allocate")) memcpy(memory, &address, sizeof *memory);
  return outcome.status;
}

/* Failure is ignored: it means that the process is ending, or that CUDA has failed and the next call will say so. */
static void release(kerf_device *device, void *memory, int64_t bytes) {
  (void)bytes;
  cuda_device *self = (cuda_device *)device;
  if (!cuda_enter(self->gpu, &(cuda_outcome){0})) return;
  pthread_mutex_lock(&self->stream_lock);
  cuda_driver.cuMemFreeAsync((uintptr_t)memory, self->stream);
  pthread_mutex_unlock(&self->stream_lock);
  cuda_leave();
}

static kerf_status upload(kerf_device *device, void *to, const void *host, int64_t bytes, kerf_error *error) {
  cuda_device *self = (cuda_device *)device;
  cuda_outcome outcome = {.error = error};
  if (!cuda_enter(self->gpu, &outcome)) return outcome.status;
  cuda_upload(&self->staging, self->stream, (uintptr_t)to, host, (size_t)bytes, &outcome);
  cuda_leave();
  return outcome.status;
}

static kerf_status download(kerf_device *device, void *host, const void *from, int64_t bytes, kerf_error *error) {
  cuda_device *self = (cuda_device *)device;
  cuda_outcome outcome = {.error = error};
  if (bytes == 0 || !cuda_enter(self->gpu, &outcome)) return outcome.status;
  cuda_download(&self->staging, self->stream, host, (uintptr_t)from, (size_t)bytes, &outcome);
  cuda_leave();
  return outcome.status;
}

/* No kernel has more blocks than items, so this keeps grids legal as well as indices within 31 bits. */
static int64_t item_limit(const cuda_device *self) { return smaller(self->gpu->grid_limit, MAX_LAUNCH_ITEMS); }

static kerf_status prepare(kerf_device *device, kerf_kernel *kernel, struct arena *memory, kerf_error *error) {
  (void)memory, (void)error;
  const kerf_plan *plan = kernel->plan;
  kernel->workspace =
      PLAN_KINDS[plan->kind].workspace ? PLAN_KINDS[plan->kind].workspace(item_limit((cuda_device *)device), plan) : 0;
  return KERF_OK;
}

static kerf_status run(kerf_device *device, const kerf_kernel *kernel, const kerf_frame *frame, kerf_error *error) {
  cuda_device *self = (cuda_device *)device;
  cuda_job job = {{.error = error}, self->gpu, self->stream, frame, item_limit(self)};
  if (!cuda_enter(self->gpu, &job.outcome)) return job.outcome.status;
  PLAN_KINDS[kernel->plan->kind].run(&job, kernel->plan);
  cuda_leave();
  return job.outcome.status;
}

static kerf_status synchronize(kerf_device *device, kerf_error *error) {
  cuda_device *self = (cuda_device *)device;
  cuda_outcome outcome = {.error = error};
  if (!cuda_enter(self->gpu, &outcome)) return outcome.status;
  pthread_mutex_lock(&self->stream_lock);
  cuda_check(&outcome, cuda_driver.cuStreamSynchronize(self->stream), "finish earlier work");
  pthread_mutex_unlock(&self->stream_lock);
  cuda_leave();
  return outcome.status;
}

static void trim(kerf_device *device) {
  cuda_device *self = (cuda_device *)device;
  if (!cuda_enter(self->gpu, &(cuda_outcome){0})) return;
  /* The pool gives back only what the host has seen freed. */
  cuda_driver.cuStreamSynchronize(self->stream);
  cuda_driver.cuMemPoolTrimTo(self->pool, 0);
  cuda_staging_release(&self->staging);
  cuda_leave();
}

static kerf_status use_stream(kerf_device *device, void *stream, kerf_error *error) {
  cuda_device *self = (cuda_device *)device;
  cuda_outcome outcome = {.error = error};
  if (stream == CU_STREAM_PER_THREAD)
    cuda_fail(&outcome, KERF_INVALID, "can't use the per-thread stream, because any thread may release a tensor");
  if (outcome.status != KERF_OK || stream == self->stream || !cuda_enter(self->gpu, &outcome)) return outcome.status;
  pthread_mutex_lock(&self->stream_lock);
  CUresult result = cuda_driver.cuEventRecord(self->handover, self->stream);
  if (result == CUDA_SUCCESS) result = cuda_driver.cuStreamWaitEvent(stream, self->handover, 0);
  if (cuda_check(&outcome, result, "change streams")) self->stream = stream;
  pthread_mutex_unlock(&self->stream_lock);
  cuda_leave();
  return outcome.status;
}

static void *current_stream(const kerf_device *device) { return ((const cuda_device *)device)->stream; }

static CUresult keep_in_pool(const cuda_device *self, uint64_t bytes) {
  return cuda_driver.cuMemPoolSetAttribute(self->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes);
}

static void retire(kerf_device *device) {
  cuda_device *self = (cuda_device *)device;
  if (!cuda_enter(self->gpu, &(cuda_outcome){0})) return;
  keep_in_pool(self, 0);
  cuda_leave();
  /* The host may destroy its stream once the context is gone. */
  use_stream(device, self->own_stream, NULL);
  trim(device);
}

static void close_device(kerf_device *device) {
  cuda_device *self = (cuda_device *)device;
  if (cuda_enter(self->gpu, &(cuda_outcome){0})) {
    if (self->own_stream) cuda_driver.cuStreamSynchronize(self->stream);
    cuda_staging_release(&self->staging);
    if (self->pool) cuda_driver.cuMemPoolDestroy(self->pool);
    if (self->handover) cuda_driver.cuEventDestroy_v2(self->handover);
    if (self->own_stream) cuda_driver.cuStreamDestroy_v2(self->own_stream);
    cuda_leave();
  }
  if (!cuda_is_forked()) pthread_mutex_destroy(&self->stream_lock);
  kerf_allocator allocator = self->allocator;
  heap_release(&allocator, self, sizeof *self);
}

static void create_queue_and_pool(cuda_device *self, int ordinal, cuda_outcome *outcome) {
  if (!cuda_enter(self->gpu, outcome)) return;
  CUmemPoolProps properties = {.allocation_type = CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location_type = CU_MEM_LOCATION_TYPE_DEVICE,
                               .location = ordinal};
  CUresult result = cuda_driver.cuStreamCreate(&self->own_stream, CU_STREAM_NON_BLOCKING);
  if (result == CUDA_SUCCESS) result = cuda_driver.cuEventCreate(&self->handover, CU_EVENT_DISABLE_TIMING);
  if (result == CUDA_SUCCESS) result = cuda_driver.cuMemPoolCreate(&self->pool, &properties);
  /* By default a pool gives its free memory back at every synchronisation. */
  if (result == CUDA_SUCCESS) result = keep_in_pool(self, UINT64_MAX);
  self->stream = self->own_stream;
  cuda_check(outcome, result, "create a stream and a memory pool");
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
                                  .prepare = prepare,
                                  .run = run,
                                  .use_stream = use_stream,
                                  .stream = current_stream,
                                  .synchronize = synchronize,
                                  .trim = trim,
                                  .retire = retire,
                                  .close = close_device},
                        .allocator = services->allocator,
                        .gpu = gpu};
  pthread_mutex_init(&self->stream_lock, NULL);
  snprintf(self->table.name, sizeof self->table.name, "cuda:%hhu", (unsigned char)ordinal);
  for (unsigned kind = 0; kind < sizeof PLAN_KINDS / sizeof *PLAN_KINDS; kind++)
    self->table.plan_kinds |= PLAN_KINDS[kind].run ? 1u << kind : 0;
  create_queue_and_pool(self, ordinal, &outcome);
  if (outcome.status == KERF_OK) {
    *device = &self->table;
  } else {
    close_device(&self->table);
  }
  return outcome.status;
}
