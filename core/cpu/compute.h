/* The arithmetic of loops and tasks that the kinds of plan share. */
#ifndef KERF_CPU_COMPUTE_H
#define KERF_CPU_COMPUTE_H

#include <stdlib.h>

#include "base/dtype.h"
#include "cpu/cpu.h"

/* The only task of a job that was prepared for one thread. */
void map_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch);
void reduce_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch);

/* Stands for an axis of size 1, where a kernel wants more axes than the nest has. */
enum { NO_AXIS = -1 };

/* The instruction whose result a register holds when `reader` runs. */
static inline const kerf_instruction *instruction_that_made(const kerf_instruction *reader, int reg) {
  while ((--reader)->to != reg) continue;
  return reader;
}

/* The operand that a register holds when `reader` runs, or NULL if it has been computed with. */
static inline const kerf_access *operand_loaded(const kerf_program *program, const kerf_instruction *reader, int reg) {
  const kerf_instruction *maker = instruction_that_made(reader, reg);
  return maker->opcode == KERF_OP_LOAD ? &program->operand[maker->in[0]] : NULL;
}

static inline int64_t axis_size(const kerf_nest *nest, int axis) { return axis == NO_AXIS ? 1 : nest->size[axis]; }
static inline int64_t axis_stride(const kerf_access *access, int axis) {
  return axis == NO_AXIS ? 0 : access->stride[axis];
}

/* The points of the axes from `first` up to, but without, `end`. */
static inline int64_t axes_points(const kerf_nest *nest, int first, int end) {
  int64_t points = 1;
  for (int axis = first; axis < end; axis++) points *= nest->size[axis];
  return points;
}

/* The axis in that range with the smallest stride that is not 0. */
static inline int axes_densest(const kerf_access *access, int first, int end) {
  int best = NO_AXIS;
  for (int axis = first; axis < end; axis++) {
    int64_t stride = llabs(access->stride[axis]);
    if (stride != 0 && (best == NO_AXIS || stride <= llabs(access->stride[best]))) best = axis;
  }
  return best;
}

/* The size of the fewest equal blocks, of at most `limit`, that cover `size`: a multiple of `unit`, as `limit` is. */
static inline int64_t block_size(int64_t size, int64_t limit, int64_t unit) {
  if (size <= limit) return size;
  return cpu_divide_up(cpu_divide_up(size, cpu_divide_up(size, limit)), unit) * unit;
}

/* Visits the first `rank` axes of a nest in row-major order, `block` points at a time along `axis`. */
typedef struct block_walk {
  const kerf_nest *nest;
  int rank, axis;
  int64_t block;
} block_walk;

static inline int64_t walk_blocks(const block_walk *walk) {
  int64_t points = axes_points(walk->nest, 0, walk->rank), size = axis_size(walk->nest, walk->axis);
  return size <= walk->block && size == points ? 1 : points / size * cpu_divide_up(size, walk->block);
}

/* Sets `index` to the first point of a block, and returns how many points it has. */
static inline int64_t walk_seek(const block_walk *walk, int64_t block, int64_t *index) {
  for (int axis = walk->rank - 1; axis >= 0; axis--) {
    int64_t step = axis == walk->axis ? walk->block : 1, position = block;
    if (axis > 0) {
      int64_t count = step == 1 ? walk->nest->size[axis] : cpu_divide_up(walk->nest->size[axis], step);
      position = block % count;
      block /= count;
    }
    index[axis] = position * step;
  }
  return walk->axis == NO_AXIS ? 1 : cpu_min(walk->block, walk->nest->size[walk->axis] - index[walk->axis]);
}

static inline char *point_address(const kerf_frame *frame, const kerf_access *access, int rank, const int64_t *index) {
  int64_t offset = 0;
  for (int axis = 0; axis < rank; axis++) offset += index[axis] * access->stride[axis];
  return cpu_origin(frame, access) + offset;
}

/* Units of work, dealt to tasks in runs. */
typedef struct task_share {
  int64_t units, tasks;
  double cost;
} task_share;

/* `cost` is the whole job's, as cpu_parallel counts it. */
static inline task_share share_out(const cpu_device *cpu, int64_t units, double cost) {
  const double least_task_cost = 192 << 10;
  if (units < 2 || cost < 2 * least_task_cost || cpu_threads(cpu) == 1) return (task_share){units, 1, cost};
  int64_t most = cpu_min(units, 8 * (int64_t)cpu_threads(cpu));
  return (task_share){units, cost < (double)most * least_task_cost ? (int64_t)(cost / least_task_cost) : most, cost};
}

/* A task's units end where the next task's begin. */
static inline int64_t share_first(task_share share, int64_t task) {
  if (share.tasks == 1) return task * share.units;
  return share.units / share.tasks * task + cpu_min(task, share.units % share.tasks);
}

#endif
