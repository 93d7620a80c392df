/* A loop nest with its operands' addresses, in a form that can be rearranged, cut to size and handed to a kernel. */
#ifndef KERF_CUDA_BOX_H
#define KERF_CUDA_BOX_H

#include "kerf_device.h"
#include "kernels/arguments.h"
#include "platform/compiler.h"

/* A program's operands, and the tracks that a reduction adds. */
enum { BOX_TRACKS = KERF_MAX_OPERANDS + 4 };

typedef struct cuda_axis {
  int64_t size, stride[BOX_TRACKS];
} cuda_axis;

/* Axes are outermost first. A track is anything linear in the coordinates: mostly an address, sometimes a count. */
typedef struct cuda_box {
  int rank, tracks;
  uint64_t base[BOX_TRACKS];
  cuda_axis axis[WALK_RANK];
} cuda_box;

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0); }
static inline int log2_up(int64_t a) { return a > 1 ? 64 - leading_zeros((uint64_t)a - 1) : 0; }

divisor cuda_divisor(int64_t value);

/* Strides that number the points of the axes from `first` up to `end` in steps of `unit`. Returns the points. */
int64_t cuda_number_points(const kerf_nest *nest, int first, int end, int64_t unit, int64_t *stride);

static inline int64_t cuda_nest_points(const kerf_nest *nest) {
  return cuda_number_points(nest, 0, nest->rank, 0, (int64_t[KERF_MAX_RANK]){0});
}

/* A box of these sizes, without tracks. */
void cuda_box_start(cuda_box *box, int rank, const int64_t *size);
/* `stride` has one entry for each axis, or is NULL for zeros. */
void cuda_box_add_track(cuda_box *box, uint64_t base, const int64_t *stride);
cuda_axis cuda_box_remove_axis(cuda_box *box, int axis);
/* Orders the axes by falling magnitude of a track's strides, with zeros outermost. */
void cuda_box_sort(cuda_box *box, int track_index);
/* The axis on which a track's stride is shortest but not zero, or -1. */
int cuda_box_nearest_axis(const cuda_box *box, int track_index);

/* The product of the sizes from `axis` inward. */
int64_t cuda_box_points(const cuda_box *box, int axis);
/* The OR of a track's base and strides, whose low bits tell its alignment. */
uint64_t cuda_box_bits(const cuda_box *box, int track_index);

/* Cuts a box, in row-major order, into parts of at most `limit` points. The first part is the largest. */
int64_t cuda_box_part_count(const cuda_box *box, int64_t limit);
/* Returns false past the last part. */
bool cuda_box_part(const cuda_box *box, int64_t limit, int64_t number, cuda_box *part);

/* Writes a box of under 2^31 points as a kernel takes it, with its first `count` tracks. */
void cuda_box_walk(const cuda_box *box, walk *path, track *tracks, int count);
/* Writes a track's delta for each axis that is longer than 1. */
void cuda_box_deltas(const cuda_box *box, int track_index, uint64_t *delta);

#endif
