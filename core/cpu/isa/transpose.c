/* Transposes, interleaves and de-interleaves in registers, all by one network of zips. */
#include "cpu/isa/lanes.h"

enum { MAX_VECTORS = 16 };

/* Zipping the first half of the vectors with the second moves element i of n to 2i mod (n - 1). So a matrix of 2^k
   rows, laid out row by row, is transposed after k rounds. */
SPECIALISED void zip_rounds(lanes *value, int vectors, int rows, int width) {
  lanes zipped[MAX_VECTORS];
#pragma GCC unroll 8
  for (int round = 0; round < __builtin_ctz((unsigned)rows); round++) {
#pragma GCC unroll 16
    for (int i = 0; i < vectors; i++) zipped[i] = lanes_zip(width, i % 2, value[i / 2], value[i / 2 + vectors / 2]);
#pragma GCC unroll 16
    for (int i = 0; i < vectors; i++) value[i] = zipped[i];
  }
}

/* Each lane takes a square of its own. Work that would hang over an edge moves back and writes some elements again,
   here and below. */
SPECIALISED void transpose_squares(char *to, const char *from, const move_plane *plane, int width) {
  const int side = LANE_BYTES / width;
  const copy_axis rows = plane->rows, columns = plane->columns;
  bool follows_source = rows.size * width >= LINE_BYTES || rows.size >= columns.size;
  const copy_axis outer = follows_source ? columns : rows, inner = follows_source ? rows : columns;
  int64_t apart = LANES == 1 ? 0 : cpu_min(side, inner.size - side), last = inner.size - side - apart;
  for (int64_t line = 0; line < outer.size; line += side) {
    char *to_line = to + cpu_min(line, outer.size - side) * outer.to;
    const char *from_line = from + cpu_min(line, outer.size - side) * outer.from;
    for (int64_t next = 0; next < inner.size; next += LANES * side) {
      char *t = to_line + cpu_min(next, last) * inner.to;
      const char *f = from_line + cpu_min(next, last) * inner.from;
      lanes value[MAX_VECTORS];
#pragma GCC unroll 16
      for (int i = 0; i < side; i++) value[i] = lanes_load(f + i * columns.from, apart * inner.from);
      zip_rounds(value, side, side, width);
#pragma GCC unroll 16
      for (int i = 0; i < side; i++) lanes_store(t + i * rows.to, apart * inner.to, value[i]);
    }
  }
}

/* The network needs an even number of vectors, so an odd number of channels takes two for each. */
SPECIALISED void separate(char *to, const char *from, const move_plane *plane, int width, int channels) {
  const int each = 1 + channels % 2, step = each * (int)sizeof(lanes);
  const int64_t bytes = plane->columns.size * width, pitch = plane->rows.to;
  for (int64_t next = 0; next < bytes; next += step) {
    int64_t at = cpu_min(next, bytes - step);
    lanes value[MAX_VECTORS];
#pragma GCC unroll 16
    for (int i = 0; i < each * channels; i++) {
      int64_t record = at + i / channels * (int)sizeof(lanes);
      value[i] = lanes_load(from + record * channels + i % channels * LANE_BYTES, channels * LANE_BYTES);
    }
    zip_rounds(value, each * channels, each * LANE_BYTES / width, width);
#pragma GCC unroll 16
    for (int i = 0; i < each * channels; i++) {
      lanes_write(to + i / each * pitch + at + i % each * (int)sizeof(lanes), value[i]);
    }
  }
}

SPECIALISED void interleave(char *to, const char *from, const move_plane *plane, int width, int channels) {
  const int64_t bytes = plane->rows.size * width, pitch = plane->columns.from, step = sizeof(lanes);
  for (int64_t next = 0; next < bytes; next += step) {
    int64_t at = cpu_min(next, bytes - step);
    lanes value[MAX_VECTORS];
#pragma GCC unroll 16
    for (int i = 0; i < channels; i++) value[i] = lanes_read(from + i * pitch + at);
    zip_rounds(value, channels, channels, width);
#pragma GCC unroll 16
    for (int i = 0; i < channels; i++)
      lanes_store(to + at * channels + i * LANE_BYTES, channels * LANE_BYTES, value[i]);
  }
}

SPECIALISED bool try_channels(char *to, const char *from, const move_plane *plane, int width, int channels) {
  if (channels * width > LANE_BYTES) return false;
  if (plane->rows.size == channels && transpose_separates(plane)) {
    separate(to, from, plane, width, channels);
    return true;
  }
  if ((channels & (channels - 1)) == 0 && plane->columns.size == channels && transpose_interleaves(plane)) {
    interleave(to, from, plane, width, channels);
    return true;
  }
  return false;
}

SPECIALISED void transpose_width(char *to, const char *from, const move_plane *plane, int width) {
  if (try_channels(to, from, plane, width, 2) || try_channels(to, from, plane, width, 3) ||
      try_channels(to, from, plane, width, 4) || try_channels(to, from, plane, width, 5) ||
      try_channels(to, from, plane, width, 6) || try_channels(to, from, plane, width, 7) ||
      try_channels(to, from, plane, width, TRANSPOSE_MAX_CHANNELS)) {
    return;
  }
  if (transpose_has_squares(plane)) {
    transpose_squares(to, from, plane, width);
  } else {
    ISA(move_kernels).move(to, from, plane);
  }
}

static void transpose(char *to, const char *from, const move_plane *plane) {
  switch (plane->width) {
    case 1: transpose_width(to, from, plane, 1); break;
    case 2: transpose_width(to, from, plane, 2); break;
    case 4: transpose_width(to, from, plane, 4); break;
    default: transpose_width(to, from, plane, 8); break;
  }
}

const move_kernel ISA(transpose_kernel) = transpose;
