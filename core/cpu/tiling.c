#include "cpu/tiling.h"

enum {
  LEAST_TASK_WORK = 96 << 10, /* less does not repay handing it to another thread */
  USUAL_TASK_WORK = 2 << 20, /* large jobs get more tasks than threads, so that a slow thread holds up little */
  MAX_TASKS_PER_THREAD = 16,
};

void tiling_first(const tiling *t, int64_t task, tile *first) {
  int64_t share = t->tiles / t->tasks, longer = t->tiles % t->tasks, skipped = task * share + cpu_min(task, longer);
  first->left = share + (task < longer) - 1;
  first->extent[t->rank] = 1;
  for (int axis = t->rank - 1; axis >= 0; axis--) {
    int64_t blocks = skipped ? cpu_divide_up(t->size[axis], t->block[axis]) : 1;
    first->start[axis] = skipped % blocks * t->block[axis];
    first->extent[axis] = cpu_min(t->block[axis], t->size[axis] - first->start[axis]);
    skipped /= blocks;
  }
}

static int64_t count_tasks(const cpu_device *cpu, int64_t work) {
  if (work < 2 * LEAST_TASK_WORK) return 1;
  int threads = cpu_threads(cpu);
  int64_t rounds = threads == 1 ? 1 : cpu_max(1, cpu_min(work / USUAL_TASK_WORK / threads, MAX_TASKS_PER_THREAD));
  return cpu_min(work / LEAST_TASK_WORK, rounds * threads);
}

void tiling_share(const cpu_device *cpu, tiling *t, int64_t work) {
  t->tiles = 1;
  for (int axis = 0; axis < t->rank; axis++) t->tiles *= cpu_divide_up(t->size[axis], t->block[axis]);
  t->tasks = cpu_min(count_tasks(cpu, work), t->tiles);
  t->cost = 2 * (double)work;
}
