/* The CPU's device table. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/heap.h"
#include "cpu/buffer_pool.h"
#include "cpu/copy.h"
#include "cpu/thread_pool.h"

typedef struct device_with_pool {
  cpu_device cpu;
  buffer_pool buffers;
} device_with_pool;

int cpu_threads(const cpu_device *cpu) {
  return cpu->retired ? 1 : (int)cpu_max(1, cpu_min(cpu->services->threads, POOL_MAX_THREADS));
}

void cpu_parallel(const cpu_device *cpu, int64_t count, double cost, kerf_task task, void *job) {
  int threads = cpu_threads(cpu);
  if (count > 1 && threads > 1 && cpu->services->parallel_for) {
    cpu->services->parallel_for(cpu->services->parallel_user, count, task, job);
  } else {
    thread_pool_run(threads, count, cost < cpu->waking_cost, task, job);
  }
}

static kerf_status out_of_memory(int64_t bytes, kerf_error *error) {
  snprintf(error->text, sizeof error->text, "out of memory: can't get %lld bytes", (long long)bytes);
  return KERF_NO_MEMORY;
}

static kerf_status allocate(kerf_device *device, int64_t bytes, void **memory, kerf_error *error) {
  cpu_device *cpu = (cpu_device *)device;
  const kerf_allocator *host = &cpu->services->allocator;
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
  (void)error;
  kerf_copy_plan plan = {.width = bytes, .to.slot = 0, .from.slot = 1};
  char *buffer[] = {to, (char *)from};
  if (bytes > 0) copy_run((cpu_device *)device, &plan, &(kerf_frame){.buffer = buffer});
  return KERF_OK;
}

static kerf_status synchronize(kerf_device *device, kerf_error *error) {
  (void)device, (void)error;
  return KERF_OK;
}

static void trim(kerf_device *device) { buffer_pool_trim(((cpu_device *)device)->buffers); }

static void retire(kerf_device *device) {
  cpu_device *cpu = (cpu_device *)device;
  cpu->buffers->capacity = 0;
  trim(device);
  if (!cpu->retired) thread_pool_release();
  cpu->retired = true;
}

static void close_device(kerf_device *device) {
  retire(device);
  heap_release(&((cpu_device *)device)->services->allocator, device, sizeof(device_with_pool));
}

static bool may_use_avx2(void) {
#if defined(__x86_64__)
  const char *wanted = getenv("KERF_ISA");
  if (wanted && strcmp(wanted, "base") == 0) return false;
  unsigned a, b, features, d;
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __get_cpuid(1, &a, &b, &features, &d) &&
         (features & bit_F16C);
#else
  return false;
#endif
}

/* A server's last cache is shared with its other tenants, so no more than this much of it is counted on. */
static int64_t streaming_bytes(void) {
  int64_t cache = 32 << 20;
#ifdef _SC_LEVEL3_CACHE_SIZE
  long reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
  if (reported > 0) cache = cpu_min(cache, reported);
#endif
  return cache - cache / 8;
}

kerf_status cpu_open(const kerf_services *services, kerf_device **device, kerf_error *error) {
  device_with_pool *made = heap_allocate(&services->allocator, sizeof *made);
  if (!made) return out_of_memory(sizeof *made, error);
  memset(made, 0, sizeof *made);
  made->cpu.device = (kerf_device){
      .name = "cpu",
      .is_host = true,
      .plan_kinds = cpu_plan_kinds,
      .allocate = allocate,
      .release = release,
      .upload = transfer,
      .download = transfer,
      .workspace = cpu_workspace,
      .run = cpu_run,
      .synchronize = synchronize,
      .trim = trim,
      .retire = retire,
      .close = close_device,
  };
  made->cpu.services = services;
  made->cpu.has_avx2 = may_use_avx2();
  made->cpu.streaming_bytes = streaming_bytes();
  made->cpu.waking_cost = 6 << 20;
  made->cpu.buffers = &made->buffers;
  made->buffers.capacity = buffer_pool_default_capacity();
  thread_pool_retain();
  *device = &made->cpu.device;
  return KERF_OK;
}
