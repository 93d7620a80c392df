/* Chooses the shape of a copy's tiles, and how they reach memory. */
#ifndef KERF_CPU_BLOCKING_H
#define KERF_CPU_BLOCKING_H

#include "cpu/move.h"
#include "cpu/tiling.h"

enum {
  ONE_TILE_BYTES =
      48 << 10, /* a copy this small stays in cache whatever its order, and tiles would cost more to plan */
  MAX_TILE_BYTES = 32 << 10,
  STAGE_BYTES = 2 * MAX_TILE_BYTES + CACHE_LINE_BYTES, /* a tile whose runs each have a cache line before them */
  LONG_RUN_BYTES = 4 << 10, /* a longer run needs no stage, and is cut into parts of... */
  LONG_RUN_PART_BYTES = 64 << 10,
  RAGGED_RUN_BYTES = 2 << 10, /* a shorter run that starts or ends inside a cache line is not worth streaming */
  STREAMED_RUN_BYTES = 512, /* nor is any shorter one that cannot pause */
  POINT_WORK = 8, /* moving one point by itself takes as long as copying this many bytes */
};

/* A copy's loops in the destination's order, outermost first. */
typedef struct copy_shape {
  int rank;
  int64_t width;
  copy_axis axis[TILING_MAX_RANK];
} copy_shape;

/* Sets each axis's block so that a tile reads and writes long runs, and returns a tile's bytes. The width is at most
   LONG_RUN_BYTES. Streamed tiles are smaller, because the processor overlaps one's writes with the next one's reads. */
int64_t blocking_choose(const copy_shape *shape, bool streams, int64_t *block);
/* Shrinks long blocks until an axis's last is nearly as long as its others, since looking ahead fetches whole tiles.
   They stay whole cache lines. Returns a tile's bytes. */
int64_t blocking_balance(const copy_shape *shape, int64_t *block);

#endif
