/* The CPU's device table. */
#include <stdio.h>
#include <string.h>

#include "base/heap.h"
#include "cpu/buffer_pool.h"
#include "cpu/cpu.h"
#include "cpu/tasks.h"
#include "cpu/thread_pool.h"
#include "platform/processor.h"
#include "platform/system.h"

typedef struct whole_device {
  cpu_device cpu;
  buffer_pool buffers;
  void *scratch[MAX_THREADS];
} whole_device;

static void (*const RUN[])(const void *prepared, const kerf_frame *frame) = {
#define KERF_PLAN(constant, name, member, label) name##_run,
#include "base/plans.def"
};

static kerf_status prepare(kerf_device *device, kerf_kernel *kernel, arena *memory, kerf_error *error) {
  (void)error; /* the arena sets it */
  cpu_builder b = {(const cpu_device *)device, memory};
#define KERF_PLAN(constant, name, member, label) \
  if (kernel->plan->kind == KERF_PLAN_##constant) kernel->prepared = name##_prepare(&b, &kernel->plan->member);
#include "base/plans.def"
  kernel->workspace = b.workspace;
  return kernel->prepared ? KERF_OK : KERF_NO_MEMORY;
}

static kerf_status run(kerf_device *device, const kerf_kernel *kernel, const kerf_frame *frame, kerf_error *error) {
  (void)device, (void)error;
  RUN[kernel->plan->kind](kernel->prepared, frame);
  return KERF_OK;
}

static kerf_status out_of_memory(int64_t bytes, kerf_error *error) {
  snprintf(error->text, sizeof error->text, "out of memory: can't get %lld bytes", (long long)bytes);
  return KERF_NO_MEMORY;
}

static kerf_status allocate(kerf_device *device, int64_t bytes, void **memory, kerf_error *error) {
  cpu_device *cpu = (cpu_device *)device;
  const kerf_allocator *host = &cpu->services->allocator;
  if ((uint64_t)bytes > PTRDIFF_MAX) return out_of_memory(bytes, error);
  *memory = host->allocate ? host->allocate(host->user, (size_t)bytes, KERF_ALIGNMENT)
                           : buffer_pool_allocate(cpu->buffers, bytes);
  return *memory ? KERF_OK : out_of_memory(bytes, error);
}

static void release(kerf_device *device, void *memory, int64_t bytes) {
  cpu_device *cpu = (cpu_device *)device;
  const kerf_allocator *host = &cpu->services->allocator;
  if (host->allocate) {
    host->release(host->user, memory, (size_t)bytes);
  } else {
    buffer_pool_release(cpu->buffers, memory, bytes);
  }
}

static kerf_status transfer(kerf_device *device, void *to, const void *from, int64_t bytes, kerf_error *error) {
  (void)device, (void)error;
  if (bytes > 0) memcpy(to, from, (size_t)bytes);
  return KERF_OK;
}

static kerf_status synchronize(kerf_device *device, kerf_error *error) {
  (void)device, (void)error;
  return KERF_OK;
}

static void trim(kerf_device *device) {
  buffer_pool_trim(((cpu_device *)device)->buffers);
  tasks_release_scratch((cpu_device *)device, 1);
}

static void retire(kerf_device *device) {
  cpu_device *cpu = (cpu_device *)device;
  cpu->buffers->capacity = 0;
  trim(device);
  if (!cpu->is_serial) thread_pool_release();
  cpu->is_serial = true;
}

static void close_device(kerf_device *device) {
  retire(device);
  tasks_release_scratch((cpu_device *)device, 0);
  heap_release(&((cpu_device *)device)->services->allocator, device, sizeof(whole_device));
}

/* KERF_ISA=base or avx2 in the environment sets a ceiling, so that tests reach every tier. */
static cpu_isa choose_isa(void) {
  const char *ceiling = getenv("KERF_ISA");
  processor_features processor = processor_find_features();
  if (!processor.has_avx2 || (ceiling && strcmp(ceiling, "base") == 0)) return ISA_BASE;
  return processor.has_avx512 && !(ceiling && strcmp(ceiling, "avx2") == 0) ? ISA_AVX512 : ISA_AVX2;
}

/* A server's last cache is shared with its other tenants, so no more than this much of it is counted on. */
static int64_t streaming_bytes(void) {
  int64_t cache = 32 << 20, reported = os_last_cache_bytes();
  if (reported) cache = cpu_min(cache, reported);
  return cache - cache / 8;
}

int cpu_default_threads(void) { return (int)cpu_max(1, cpu_min(os_processors(), MAX_THREADS)); }

kerf_status cpu_open(const kerf_services *services, kerf_device **device, kerf_error *error) {
  whole_device *made = heap_allocate(&services->allocator, sizeof *made);
  if (!made) return out_of_memory(sizeof *made, error);
  memset(made, 0, sizeof *made);
  made->cpu.device = (kerf_device){
      .name = "cpu",
      .is_host = true,
      .plan_kinds = UINT32_MAX,
      .allocate = allocate,
      .release = release,
      .upload = transfer,
      .download = transfer,
      .prepare = prepare,
      .run = run,
      .synchronize = synchronize,
      .trim = trim,
      .retire = retire,
      .close = close_device,
  };
  made->cpu.services = services;
  made->cpu.isa = choose_isa();
  made->cpu.streaming_bytes = streaming_bytes();
  made->cpu.waking_cost = 6 << 20;
  made->cpu.buffers = &made->buffers;
  made->buffers.capacity = buffer_pool_default_capacity();
  made->cpu.scratch = made->scratch;
  thread_pool_retain();
  if (tasks_find_scratch(&made->cpu, 1) == 0) {
    close_device(&made->cpu.device);
    return out_of_memory(CPU_SCRATCH_BYTES, error);
  }
  *device = &made->cpu.device;
  return KERF_OK;
}
