/* Cuts a box of points into tiles, and shares them among threads in row-major order. */
#ifndef KERF_CPU_TILING_H
#define KERF_CPU_TILING_H

#include "cpu/cpu.h"

/* A nest's axes, and one more for the bytes of a long run. */
enum { TILING_MAX_RANK = KERF_MAX_RANK + 1 };

typedef struct tiling {
  int rank;
  int64_t size[TILING_MAX_RANK], block[TILING_MAX_RANK];
} tiling;

/* A tile, and how many of a task's tiles come after it. extent[rank] is 1, to stand for a missing axis. */
typedef struct tile {
  int64_t left, start[TILING_MAX_RANK], extent[TILING_MAX_RANK + 1];
} tile;

/* Works through `first` and the tiles that tile_advance leads to. */
typedef void (*tile_task)(const void *job, tile *first);

/* `work` is about the time that all the tiles take, counted in bytes of plain copying. */
void tiling_run(const cpu_device *cpu, const tiling *t, int64_t work, tile_task task, const void *job);

static inline bool tile_advance(const tiling *t, tile *at) {
  if (at->left == 0) return false;
  at->left--;
  int axis = t->rank - 1;
  for (; (at->start[axis] += t->block[axis]) >= t->size[axis]; axis--) {
    at->start[axis] = 0;
    at->extent[axis] = t->block[axis];
  }
  at->extent[axis] = cpu_min(t->block[axis], t->size[axis] - at->start[axis]);
  return true;
}

static inline void tile_skip(const tiling *t, tile *at, int64_t tiles) {
  while (tiles > 0 && tile_advance(t, at)) tiles--;
}

/* Whether the task's next tile is this one's neighbour along `axis`, given that all later axes are whole. */
static inline bool tile_continues(const tiling *t, const tile *at, int axis) {
  return at->left > 0 && at->start[axis] + at->extent[axis] < t->size[axis];
}

#endif
