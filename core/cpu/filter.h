/* How FILTER's work is cut up. Every plan is seen as planes of rows of pixels, with a pass down the columns, a pass
   across the rows, or both. A task does one tile at a time, and what lies between the passes stays in its scratch. */
#ifndef KERF_CPU_FILTER_H
#define KERF_CPU_FILTER_H

#include "cpu/compute.h"
#include "cpu/grid_kernels.h"

/* Where a task's buffers start in its scratch. */
typedef struct filter_buffers {
  int64_t down_offsets, across_offsets; /* of taps */
  int64_t inputs; /* a band of rows, for the pass across */
  int64_t columns, sums; /* the band kernel's */
  int64_t ring; /* the rows that the pass down reads */
  int64_t outputs; /* a band of results */
  int64_t partial; /* two rows of sums, where the taps down are too many for the ring */
  int64_t raw; /* a row in the source's or the destination's dtype */
  int64_t end;
} filter_buffers;

typedef struct filter_job {
  const cpu_device *cpu;
  const kerf_filter_plan *plan;
  const filter_kernels *kernels;
  kerf_filter_pass down, across; /* without taps, an axis that is not filtered */
  bool is_across_last; /* it has taps, and comes after any pass down */
  kerf_dtype real;
  int64_t band; /* the rows that the pass across takes at once */
  int64_t ring_rows, taps_at_once; /* of the pass down */
  int64_t tile_rows, tile_columns, row_tiles, column_tiles;
  int64_t input_pitch, output_pitch, ring_pitch;
  filter_buffers at;
  kerf_nest planes;
  block_walk walk; /* over the planes, in blocks along the channels' axis */
  task_share share;
} filter_job;

#endif
