/* Cuts a box of points into tiles, and shares them among threads in row-major order. */
#ifndef KERF_CPU_TILING_H
#define KERF_CPU_TILING_H

#include "cpu/cpu.h"

/* A nest's axes, and one more for the bytes of a long run. */
enum { TILING_MAX_RANK = KERF_MAX_RANK + 1 };

typedef struct tiling {
  int rank;
  int64_t size[TILING_MAX_RANK], block[TILING_MAX_RANK];
  int64_t tiles, tasks; /* set by tiling_share */
  double cost;
} tiling;

/* A tile, and how many of a task's tiles come after it. extent[rank] is 1, to stand for a missing axis. */
typedef struct tile {
  int64_t left, start[TILING_MAX_RANK], extent[TILING_MAX_RANK + 1];
} tile;

/* Deals the tiles to tasks. `work` is about the time that they all take, counted in bytes of plain copying. */
void tiling_share(const cpu_device *cpu, tiling *t, int64_t work);
/* A task works through this tile, and those that tile_advance leads to. */
void tiling_first(const tiling *t, int64_t task, tile *first);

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
