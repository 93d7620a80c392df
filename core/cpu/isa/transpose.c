/* Transposes squares of one lane's elements in registers. */
#include "cpu/isa/lanes.h"

/* Zipping the first half of the vectors with the second rotates the bits of each element's index by one. After as
   many rounds as a row's index has bits, row and column have changed places. */
SPECIALISED void transpose_square(char *to, int64_t to_pitch, int64_t to_apart, const char *from, int64_t from_pitch,
                                  int64_t from_apart, int width) {
  const int side = LANE_BYTES / width;
  lanes value[LANE_BYTES], zipped[LANE_BYTES];
#pragma GCC unroll 16
  for (int i = 0; i < side; i++) value[i] = lanes_load(from + i * from_pitch, from_apart);
#pragma GCC unroll 4
  for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
#pragma GCC unroll 16
    for (int i = 0; i < side; i++) zipped[i] = lanes_zip(width, i % 2, value[i / 2], value[i / 2 + side / 2]);
#pragma GCC unroll 16
    for (int i = 0; i < side; i++) value[i] = zipped[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < side; i++) lanes_store(to + i * to_pitch, to_apart, value[i]);
}

/* Follows the source's lines unless they are short. A square that would hang over an edge moves back, and writes some
   elements again. */
SPECIALISED void transpose_squares(char *to, const char *from, const move_plane *plane, int width) {
  const int side = LANE_BYTES / width;
  const copy_axis rows = plane->rows, columns = plane->columns;
  bool follows_source = rows.size * width >= LINE_BYTES || rows.size >= columns.size;
  const copy_axis outer = follows_source ? columns : rows, inner = follows_source ? rows : columns;
  int64_t apart = LANES == 1 ? 0 : cpu_min(side, inner.size - side), last = inner.size - side - apart;
  for (int64_t i = 0; i < outer.size; i += side) {
    int64_t line = cpu_min(i, outer.size - side);
    for (int64_t j = 0; j < inner.size; j += LANES * side) {
      int64_t at = cpu_min(j, last);
      transpose_square(to + line * outer.to + at * inner.to, rows.to, apart * inner.to,
                       from + line * outer.from + at * inner.from, columns.from, apart * inner.from, width);
    }
  }
}

static void transpose(char *to, const char *from, const move_plane *plane) {
  switch (plane->width) {
    case 1: transpose_squares(to, from, plane, 1); break;
    case 2: transpose_squares(to, from, plane, 2); break;
    case 4: transpose_squares(to, from, plane, 4); break;
    default: transpose_squares(to, from, plane, 8); break;
  }
}

const move_kernel ISA(transpose_kernel) = transpose;
