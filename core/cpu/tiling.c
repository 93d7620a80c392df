#include "cpu/tiling.h"

enum {
  LEAST_TASK_WORK = 96 << 10, /* less does not repay handing it to another thread */
  USUAL_TASK_WORK = 2 << 20, /* large jobs get more tasks than threads, so that a slow thread holds up little */
  MAX_TASKS_PER_THREAD = 16,
};

typedef struct shared_tiles {
  const tiling *tiling;
  int64_t tiles, tasks;
  tile_task task;
  const void *job;
} shared_tiles;

static void run_share(void *job, int64_t index) {
  const shared_tiles *s = job;
  const tiling *t = s->tiling;
  int64_t share = s->tiles / s->tasks, longer = s->tiles % s->tasks, skipped = index * share + cpu_min(index, longer);
  tile first;
  first.left = share + (index < longer) - 1;
  first.extent[t->rank] = 1;
  for (int axis = t->rank - 1; axis >= 0; axis--) {
    int64_t blocks = cpu_divide_up(t->size[axis], t->block[axis]);
    first.start[axis] = skipped % blocks * t->block[axis];
    first.extent[axis] = cpu_min(t->block[axis], t->size[axis] - first.start[axis]);
    skipped /= blocks;
  }
  s->task(s->job, &first);
}

static int64_t count_tasks(const cpu_device *cpu, int64_t work) {
  if (work < 2 * LEAST_TASK_WORK) return 1;
  int threads = cpu_threads(cpu);
  int64_t rounds = threads == 1 ? 1 : cpu_max(1, cpu_min(work / USUAL_TASK_WORK / threads, MAX_TASKS_PER_THREAD));
  return cpu_min(work / LEAST_TASK_WORK, rounds * threads);
}

void tiling_run(const cpu_device *cpu, const tiling *t, int64_t work, tile_task task, const void *job) {
  shared_tiles shared = {.tiling = t, .tiles = 1, .task = task, .job = job};
  for (int axis = 0; axis < t->rank; axis++) shared.tiles *= cpu_divide_up(t->size[axis], t->block[axis]);
  shared.tasks = cpu_min(count_tasks(cpu, work), shared.tiles);
  cpu_parallel(cpu, shared.tasks, 2 * (double)work, run_share, &shared);
}
