/* What the fixed kernels that compute are given. Host C and CUDA C++ both read this file. */
#ifndef KERF_CUDA_KERNELS_COMPUTING_ARGUMENTS_H
#define KERF_CUDA_KERNELS_COMPUTING_ARGUMENTS_H

#include "arguments.h"

/* Most have a thread for each point of a box, and begin with this. The meaning of the tracks after TO and FROM is the
   kernel's own. */
enum { POINT_TRACKS = 5 };

typedef struct point_walk {
  uint32_t count;
  walk path;
  track tracks[POINT_TRACKS];
} point_walk;

/* A kernel that is built once for each kind of arithmetic stands in kernels.def in this order. */
typedef enum arithmetic { ARITHMETIC_F32, ARITHMETIC_F64, ARITHMETIC_INTEGER } arithmetic;

/* ---- Scans: a thread runs along one segment of a line ---- */

enum { SCAN_CARRY = FROM + 1, SCAN_LEFT }; /* the total of the segments before; the elements from this one on */
typedef enum scan_output { SCAN_EVERY_TOTAL, SCAN_LAST_TOTAL, SCAN_TRUE_POSITIONS } scan_output;

typedef struct scan_arguments {
  point_walk points;
  uint32_t combine, output, has_carry, to_dtype, from_dtype;
  int64_t length, segment, to_length, to_stride, from_stride;
} scan_arguments;

/* ---- Sorts. An entry is a key and a position, which makes it unique: in 8 bytes if both fit 32 bits, or else 16.
   The entries of all lines lie end to end, and are sorted in tiles and then merged. ---- */

enum { SORT_TILE = BLOCK_ITEMS, MERGED_BY_THREAD = 8 };
enum { KEY_POSITION = FROM + 1 };

typedef struct sort_key_arguments {
  point_walk points;
  uint32_t is_wide, dtype, descends;
  int64_t index_length; /* if not 0, the elements are indices into an axis of this length */
} sort_key_arguments;

/* A tile holds one stretch of a line, or several short lines that are each padded to `run`. A merge joins pairs of
   runs. */
typedef struct sort_arguments {
  uint64_t first_block, to, from, lines, length, run;
} sort_arguments;

/* With ranks, SORTED_ENTRY is the line's first. */
enum { SORTED_ENTRY = FROM + 1, SORTED_RANK };

typedef struct sort_result_arguments {
  point_walk points;
  uint32_t is_wide, width, gives_positions, has_ranks;
  int64_t length, from_stride;
} sort_result_arguments;

/* The entries are indices, and the thread at the first of each run of equal ones works through that run. `list` leads
   from an entry's position to its value. Without entries, each thread adds the integer at FROM where its index says. */
enum { ACCUMULATE_ENTRY = INDICES, ACCUMULATE_LEFT };

typedef struct accumulate_arguments {
  point_walk points;
  uint32_t is_wide, combine, dtype, width;
  int64_t count, length, stride;
  walk list;
  track value[1];
} accumulate_arguments;

/* ---- Matrix products ---- */

/* The CPU too starts a new sum every MATMUL_STRETCH terms. */
enum { MATMUL_TILE = 64, MATMUL_DEPTH = 16, MATMUL_STRETCH = 128, MATMUL_PITCH = MATMUL_TILE + 4 };
enum { MATMUL_LEFT = FROM, MATMUL_RIGHT, MATMUL_ROWS_LEFT, MATMUL_COLUMNS_LEFT };

/* A point is an element of the result, or else a tile that a block makes. */
typedef struct matmul_arguments {
  point_walk points;
  uint32_t width;
  int64_t inner, to_stride[2], left_stride[2], right_stride[2];
} matmul_arguments;

/* ---- Grids ---- */

/* One pass. A point whose FILTER_ROWS_LEFT is 0 filters the constant, which then stands in row `from_length` of the
   second pass's input. */
enum { FILTER_RESULT = FROM + 1, FILTER_ROWS_LEFT };

typedef struct filter_arguments {
  point_walk points;
  uint32_t to_dtype, from_dtype, border, slides, clamps;
  int64_t from_length, from_stride, taps;
  uint64_t spans, weights, fill; /* the last is 0 in a second pass */
} filter_arguments;

/* The taps are `rows` rows of `row_taps`. */
typedef struct convolve_arguments {
  point_walk points;
  uint32_t to_dtype, from_dtype, rows;
  int64_t row_taps, tap_stride;
  uint64_t weights;
  walk row_path;
  track row_offset[1];
} convolve_arguments;

enum { SAMPLE_FILL = FROM + 1, SAMPLE_ROW_TERMS, SAMPLE_COLUMN_TERMS };

typedef struct sample_arguments {
  point_walk points;
  uint32_t dtype, width, term_dtype, axes, border, is_nearest;
  int64_t length[KERF_MAX_RANK], stride[KERF_MAX_RANK];
} sample_arguments;

/* ---- Random values ---- */

enum { RANDOM_NUMBER = FROM }; /* of the value, from 0 */
typedef enum random_value { RANDOM_UNIFORM, RANDOM_NORMAL, RANDOM_INTEGER } random_value;

/* A `range` of 0 stands for 2^64. */
typedef struct random_arguments {
  point_walk points;
  uint32_t kind, dtype, is_wide;
  uint64_t seed, draw, count, kept_bits, low, range, entries;
} random_arguments;

#endif
