/* Shares a job's tasks among runners, one for each thread. A runner owns its scratch memory whichever thread or fiber
   the host's job system gives it, so nothing is kept in thread-local storage. */
#include "cpu/tasks.h"

#include <stdatomic.h>

#include "cpu/thread_pool.h"
#include "platform/memory.h"
#include "platform/processor.h"

typedef struct shared_tasks {
  const cpu_device *cpu;
  cpu_task task;
  const void *job;
  const kerf_frame *frame;
  int64_t count;
  processor_mode mode; /* the caller's rounding, and its treatment of subnormal numbers */
  _Atomic int64_t next;
} shared_tasks;

int cpu_threads(const cpu_device *cpu) { return cpu->is_serial ? 1 : (int)cpu_max(1, cpu->services->threads); }

int tasks_find_scratch(const cpu_device *cpu, int threads) {
  const kerf_allocator *host = &cpu->services->allocator;
  for (int i = 0; i < threads; i++) {
    if (cpu->scratch[i]) continue;
    cpu->scratch[i] = host->allocate ? host->allocate(host->user, CPU_SCRATCH_BYTES, KERF_ALIGNMENT)
                                     : os_allocate_aligned(CPU_SCRATCH_BYTES, KERF_ALIGNMENT);
    if (!cpu->scratch[i]) return i;
  }
  return threads;
}

void tasks_release_scratch(const cpu_device *cpu, int first) {
  const kerf_allocator *host = &cpu->services->allocator;
  for (int i = first; i < MAX_THREADS && cpu->scratch[i]; i++) {
    if (host->allocate) {
      host->release(host->user, cpu->scratch[i], CPU_SCRATCH_BYTES);
    } else {
      os_release_aligned(cpu->scratch[i]);
    }
    cpu->scratch[i] = NULL;
  }
}

static void run_tasks(void *shared, int64_t runner) {
  shared_tasks *s = shared;
  processor_mode own;
  processor_get_mode(&own);
  processor_set_mode(&s->mode);
  for (int64_t i = runner; i < s->count && !cpu_cancelled(s->cpu); i = s->next++)
    s->task(s->job, s->frame, i, s->cpu->scratch[runner]);
  processor_set_mode(&own);
}

void cpu_spread(const cpu_device *cpu, int64_t count, double cost, cpu_task task, const void *job,
                const kerf_frame *frame) {
  int runners = tasks_find_scratch(cpu, (int)cpu_min(count, cpu_threads(cpu)));
  shared_tasks shared = {cpu, task, job, frame, count, .next = runners};
  processor_get_mode(&shared.mode);
  if (runners > 1 && cpu->services->parallel_for) {
    cpu->services->parallel_for(cpu->services->parallel_user, runners, run_tasks, &shared);
  } else {
    thread_pool_run(runners, cost < cpu->waking_cost, run_tasks, &shared);
  }
}
