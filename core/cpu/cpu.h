/* What the CPU's kernels share: threads, and the choice of instruction set. */
#ifndef KERF_CPU_CPU_H
#define KERF_CPU_CPU_H

#include "kerf_device.h"

/* Engines run jobs on small stacks, so a task's frames stay under this. */
enum { CPU_TASK_STACK_BYTES = 96 << 10 };

/* Files in isa/ are compiled once per instruction set, and ISA(name) keeps their exports apart. */
#define ISA_JOIN(name, isa) name##_##isa
#define ISA_EXPAND(name, isa) ISA_JOIN(name, isa)
#define ISA(name) ISA_EXPAND(name, KERF_ISA)

#if defined(__x86_64__)
#define ISA_DECLARE(type, name) extern const type name##_base, name##_avx2
#define ISA_CHOOSE(cpu, name) ((cpu)->has_avx2 ? &name##_avx2 : &name##_base)
#else
#define ISA_DECLARE(type, name) extern const type name##_base
#define ISA_CHOOSE(cpu, name) ((void)(cpu), &name##_base)
#endif

typedef struct buffer_pool buffer_pool;

typedef struct cpu_device {
  kerf_device device;
  const kerf_services *services;
  bool has_avx2; /* with FMA and F16C; KERF_ISA=base in the environment turns it off */
  bool retired;
  int64_t streaming_bytes; /* a job that touches this much would only flush the processor's caches */
  double waking_cost; /* a job that costs less is over before a sleeping thread could help */
  buffer_pool *buffers;
} cpu_device;

static inline int64_t cpu_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t cpu_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t cpu_divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

/* The address of an access's first point. */
static inline char *cpu_origin(const kerf_frame *frame, const kerf_access *access) {
  return frame->buffer[access->slot] + access->offset;
}

/* The device table's entries for plans. */
extern const uint32_t cpu_plan_kinds;
int64_t cpu_workspace(const kerf_device *device, const kerf_plan *plan);
kerf_status cpu_run(kerf_device *device, const kerf_plan *plan, const kerf_frame *frame, kerf_error *error);

/* How many tasks can run at once. */
int cpu_threads(const cpu_device *cpu);
/* Calls task(job, i) for each i in [0, count) and waits. A single task runs inline and starts no thread. `cost` is the
   bytes that a copy would read and write in the time that all the tasks take. */
void cpu_parallel(const cpu_device *cpu, int64_t count, double cost, kerf_task task, void *job);

#endif
