/* REDUCE. The values of one output are cut into chunks, and within a chunk they are dealt out to lanes in turn. Lanes
   merge in order into the chunk's total, and chunks in order into the result. For a float sum both cuts depend on the
   count alone, so every way of walking memory makes the same additions. */
#ifndef KERF_CPU_REDUCE_H
#define KERF_CPU_REDUCE_H

#include "cpu/interpreter.h"
#include "cpu/reduce_kernels.h"
#include "cpu/short_sums.h"
#include "cpu/variance.h"

enum { CELLS = 1024 }; /* accumulators in use at once */

/* What a tile's rows and columns are. */
typedef enum reduce_walk {
  WHOLE_ROWS, /* outputs by values, all of which fit in the tile */
  ONE_OUTPUT, /* values by values */
  MANY_COLUMNS, /* values by outputs */
} reduce_walk;

typedef struct reduce_job {
  const kerf_reduce_plan *plan;
  const reduce_kernels *reduction;
  kerf_dtype reduced_dtype, total_dtype;
  int64_t flip;
  bool is_float_sum;
  reduce_walk walk;
  int reduced, order[KERF_MAX_RANK]; /* the reduced axes, outermost first */
  int result; /* the node */
  int64_t count, chunk, chunks, lanes, capacity;
  block_walk groups; /* of outputs that are reduced together */
  const kerf_access *rows; /* NULL, or the operand whose wide rows kernels read where they lie */
  const kerf_access *weights; /* NULL, or what each of those rows is multiplied by */
  short_sum short_sum;
  bool is_variance;
  variance variance;
  bool has_partials; /* chunks are reduced first, into the workspace */
  task_share partials_share, totals_share;
  tile_program program;
} reduce_job;

/* Whether the values are reduced as they are loaded. */
static inline bool is_bare(const tile_program *program) {
  return program->nodes == 1 && program->node[0].work == TILE_LOAD;
}

#endif
