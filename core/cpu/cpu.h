/* What the CPU's kinds of plan share: how they are prepared and run, and threads. */
#ifndef KERF_CPU_CPU_H
#define KERF_CPU_CPU_H

#include "base/arena.h"
#include "cpu/isa.h"
#include "kerf_device.h"

struct cpu_device {
  kerf_device device;
  const kerf_services *services;
  cpu_isa isa;
  bool is_serial; /* it uses no threads: it has retired, or is a copy that serves within a task */
  int64_t streaming_bytes; /* a job that touches this much would only flush the processor's caches */
  double waking_cost; /* a job that costs less is over before a sleeping thread could help */
  struct buffer_pool *buffers;
  void **scratch; /* by thread. The first is there from the start, and the others are NULL until needed */
};

/* The address of an access's first point. */
static inline char *cpu_origin(const kerf_frame *frame, const kerf_access *access) {
  return frame->buffer[access->slot] + access->offset;
}

/* ---- Kinds of plan ---- */

typedef struct cpu_builder {
  const cpu_device *cpu;
  arena *memory; /* for the job and its tables */
  int64_t workspace; /* starts at 0 */
} cpu_builder;

/* `prepare` gives the job that `run` takes, or NULL when the arena has no memory. A job is never changed by running. */
#define KERF_PLAN(constant, name, member, label)                                \
  const void *name##_prepare(cpu_builder *b, const kerf_##member##_plan *plan); \
  void name##_run(const void *prepared, const kerf_frame *frame);
#include "base/plans.def"

/* Every loop whose length a script chooses asks this often, and gives up once it is true. It then stays true. */
static inline bool cpu_cancelled(const cpu_device *cpu) { return kerf_services_cancelled(cpu->services); }

/* A `for` from 0 up to `count`, for bodies too short to ask each time. `break` does not leave it. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is a name */
#define FOR_UNTIL_CANCELLED(cpu, i, count)                                                      \
  for (int64_t i##_first = 0; i##_first < (count) && !cpu_cancelled(cpu); i##_first += 1 << 16) \
    for (int64_t i = i##_first, i##_end = cpu_min(count, i + (1 << 16)); i < i##_end; i++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- Threads ---- */

/* Engines run jobs on small stacks, so a task keeps its buffers in this much aligned scratch memory. */
enum { CPU_SCRATCH_BYTES = 160 << 10 };
#define CPU_FITS_SCRATCH(type) _Static_assert(sizeof(type) <= CPU_SCRATCH_BYTES, #type " must fit a thread's scratch")

typedef void (*cpu_task)(const void *job, const kerf_frame *frame, int64_t index, void *scratch);

/* How many tasks can run at once. */
int cpu_threads(const cpu_device *cpu);
void cpu_spread(const cpu_device *cpu, int64_t count, double cost, cpu_task task, const void *job,
                const kerf_frame *frame);

/* Runs the task for each index in [0, count), in the caller's floating-point mode, and waits. A single task runs inline
   and starts no thread. `cost` is the bytes that a copy would read and write in the time that all the tasks take. */
static inline void cpu_parallel(const cpu_device *cpu, int64_t count, double cost, cpu_task task, const void *job,
                                const kerf_frame *frame) {
  if (count == 1) {
    task(job, frame, 0, cpu->scratch[0]);
  } else {
    cpu_spread(cpu, count, cost, task, job, frame);
  }
}

#endif
