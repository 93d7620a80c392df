/* How a copy works through one tile: which kernel, on which two axes, inside which loops. */
#ifndef KERF_CPU_ROUTE_H
#define KERF_CPU_ROUTE_H

#include "cpu/blocking.h"
#include "cpu/shuffle.h"
#include "cpu/transpose.h"

typedef struct route_loop {
  int axis;
  int64_t to, from;
} route_loop;

typedef union route_tables {
  shuffle_table shuffle;
  struct {
    transpose_starts row, column;
  };
} route_tables;

typedef struct route {
  move_kernel kernel; /* one of these three is set */
  shuffle_kernel shuffle;
  transpose_kernel transpose;
  const route_tables *tables;
  int64_t inner_rows, inner_columns; /* a transpose's lines for each point of `rows` and `columns` */
  int64_t width, least_columns;
  int run_axis; /* its extent multiplies the width */
  bool flips_rows;
  int loops;
  route_loop loop[TILING_MAX_RANK], rows, columns;
  route_loop layers; /* a transpose takes a third axis */
} route;

/* Each of these plans for tiles of up to block[i] points on axis i. */

/* Moves one run at a time, where a run is whatever is contiguous on both sides. It suits every tile. */
void route_plain(route *r, move_kernel kernel, const copy_shape *shape, const int64_t *block);
/* Turns a plain route to read along the source's cache lines, which suits a destination that is already in cache. */
void route_follow_source(route *r, const int64_t *block);
/* A kernel that handles many points at once, if the pattern has one. The route may point to `tables`. */
bool route_vector(route *r, const cpu_device *cpu, const copy_shape *shape, const int64_t *block, route_tables *tables,
                  shuffle_use use);
/* The same, but only a shuffle will do. */
bool route_shuffle(route *r, const cpu_device *cpu, const copy_shape *shape, const int64_t *block, route_tables *tables,
                   shuffle_use use);

/* A tile at an edge may be too short for a shuffle. */
static inline bool route_suits(const route *r, const int64_t *extent) {
  return extent[r->columns.axis] >= r->least_columns;
}

/* extent[shape->rank] must be 1. */
void route_follow(const route *r, char *to, const char *from, const int64_t *extent, stream_state *stream);

#endif
