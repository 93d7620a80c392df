/* The kernels of FILTER, CONVOLVE, SAMPLE and FOURIER. */
#ifndef KERF_CPU_GRID_KERNELS_H
#define KERF_CPU_GRID_KERNELS_H

#include "base/border.h"
#include "cpu/isa.h"

/* For each i under `count`, to[i] is start[i], or 0 if that is NULL, plus each weight times element i from its offset.
   `to` overlaps nothing that is read. */
typedef struct weighted_rows {
  char *to;
  const char *start, *from, *weights;
  const int64_t *offset;
  int64_t taps, count;
} weighted_rows;

typedef void (*weigh_kernel)(const weighted_rows *rows);

enum { BAND_OUTPUTS = 16, BAND_CHANNELS = 16, BAND_BYTES = 16 };

/* A pass of FILTER along a band of rows, one for each lane of a vector. Rows hold dense pixels, the inputs from `first`
   on. The work areas hold a vector for each element: of all the inputs, and of BAND_OUTPUTS outputs. */
typedef struct band_pass {
  char *to, *columns, *sums;
  const char *from, *weights;
  const kerf_span *span;
  int64_t to_pitch, from_pitch, first, inputs, outputs, channels, taps;
  bool clamps;
  bool reads_bytes; /* u8 beside f32, and at least BAND_BYTES of them in a row */
} band_pass;

typedef struct filter_kernels {
  int vector_bytes;
  weigh_kernel weigh[DTYPE_COUNT];
  weigh_kernel weigh_from_bytes, weigh_to_bytes; /* in f32. The second rounds and saturates finite sums */
  void (*band[DTYPE_COUNT])(const band_pass *pass);
  void (*clamp)(float *row, int64_t count); /* to 0..255 */
} filter_kernels;

/* An offset that has this added once or more stands for the constant beyond the edges. */
#define SAMPLE_OUTSIDE (INT64_C(1) << 58)

enum { SAMPLE_POINTS = 128, SAMPLE_GROUP = 16 }; /* the most in a block, and what `bilinear` does or leaves */

/* The neighbours of `count` positions on one axis, as offsets in bytes. */
typedef struct axis_cells {
  double *position; /* becomes the fraction */
  int64_t *low, *high;
  int64_t count, length, stride;
  kerf_border border;
  bool is_nearest;
} axis_cells;

/* A block of linear samples from an image of under 2^31 bytes, whose rows hold dense pixels of 1 to 4 channels. */
typedef struct image_block {
  char *to;
  const char *from, *terms;
  const char *fill; /* a pixel, if the border is constant */
  double row_terms[2];
  int64_t count;
  int32_t height, width, pitch, channels;
  bool has_bytes, has_f32_terms; /* or else f32 pixels, and f64 terms */
} image_block;

/* Does the groups of points that lie well inside the image or well outside it, and whose results are finite. Gives a
   bit for each group that it has done. */
typedef uint32_t (*bilinear_kernel)(const image_block *block);

typedef struct sample_kernels {
  /* Adds `term` to each of `count` f32 or f64 values that are `axes` apart. */
  void (*positions[DTYPE_COUNT])(double *to, const char *terms, int axes, double term, int64_t count);
  bool (*locate)(const axis_cells *cells); /* whether any is outside */
  /* Packs the pixels at the sums of two offsets. `fill` is NULL if none is outside. */
  void (*gather)(char *to, const char *from, const char *fill, const int64_t *first, const int64_t *second,
                 int64_t count, int64_t bytes);
  void (*repeat[DTYPE_COUNT])(char *to, const double *fraction, int64_t count, int64_t times);
  void (*blend[DTYPE_COUNT])(char *to, const char *low, const char *high, const char *fraction, int64_t count);
} sample_kernels;

/* A kerf_complex_line, and the distance to the line in the next lane. */
typedef struct complex_lines {
  char *at;
  int64_t stride, part_stride, lane_stride;
  int parts;
} complex_lines;

/* A FOURIER plan's work on `lanes` lines, at most as many as a vector holds. `work` has two vectors for each of
   length + 1 points, and of as many more as the greatest radix. */
typedef struct fourier_lines {
  complex_lines to, from, factors; /* `at` is NULL without factors */
  const char *roots;
  const uint16_t *position; /* of each input point, and `length` for that point */
  const uint8_t *radix; /* up to a 0 */
  char *work;
  int64_t length, to_length, lanes;
  bool is_inverse, is_packed;
} fourier_lines;

enum { FOURIER_VECTOR_BYTES = 32 }; /* at most */

typedef struct fourier_kernels {
  int vector_bytes;
  void (*transform[DTYPE_COUNT])(const fourier_lines *lines);
} fourier_kernels;

ISA_DECLARE(filter_kernels, filter_kernels, avx2, avx512)
ISA_DECLARE(sample_kernels, sample_kernels, avx2, avx2)
ISA_DECLARE(bilinear_kernel, bilinear_kernel, avx2, avx2)
ISA_DECLARE(fourier_kernels, fourier_kernels, avx2, avx2)

#endif
