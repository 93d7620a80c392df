/* Transposes, interleaves and de-interleaves in registers, all by one network of zips. */
#include "cpu/transpose.h"

#include "cpu/isa/lanes.h"

enum { MAX_VECTORS = 16 };

/* Zipping the first half of the vectors with the second moves element i of n to 2i mod (n - 1). So a matrix of 2^k
   rows, laid out row by row, is transposed after k rounds. */
SPECIALISED void zip_rounds(lanes *value, int vectors, int rows, int width) {
  lanes zipped[MAX_VECTORS];
  UNROLL(8)
  for (int round = 0; round < trailing_zeros((uint64_t)rows); round++) {
    UNROLL(16)
    for (int i = 0; i < vectors; i++) zipped[i] = lanes_zip(width, i % 2, value[i / 2], value[i / 2 + vectors / 2]);
    UNROLL(16)
    for (int i = 0; i < vectors; i++) value[i] = zipped[i];
  }
}

/* At most one period of a matrix's rows and columns. */
typedef struct block {
  int64_t rows, columns;
  const int64_t *row, *column;
  copy_axis layers;
} block;

/* Where the second lane's square lies: to the right of the first, or `below` rows under it. */
typedef enum pairing { BESIDE, BELOW } pairing;

SPECIALISED void move_squares(char *to, const int64_t *row, const char *from, const int64_t *column, int width,
                              pairing pair, int64_t below) {
  const int side = LANE_BYTES / width;
  const char *from_below = from + below * width;
  const int64_t *row_below = row + below;
  OPAQUE(from_below);
  OPAQUE(row_below);
  lanes value[MAX_VECTORS];
  UNROLL(16)
  for (int i = 0; i < side; i++) {
    value[i] = lanes_load_pair(from + column[i], pair == BESIDE ? from + column[i + side] : from_below + column[i]);
  }
  zip_rounds(value, side, side, width);
  UNROLL(16)
  for (int i = 0; i < side; i++) {
    if (pair == BESIDE) {
      lanes_write(to + row[i], value[i]);
    } else {
      lanes_store_pair(to + row[i], to + row_below[i], value[i]);
    }
  }
}

/* Lines shorter than a lane fill it during the first rounds, which need only the low zips. */
SPECIALISED void move_small_square(char *to, const int64_t *row, const char *from, const int64_t *column, int width,
                                   int side) {
  const int bytes = side * width, lines = LANE_BYTES / bytes;
  if (side == 1) {
    memcpy(to + *row, from + *column, (size_t)width);
    return;
  }
  lanes value[MAX_VECTORS];
  UNROLL(8)
  for (int i = 0; i < side; i++) value[i] = lanes_read_part(from + column[i], bytes);
  UNROLL(2)
  for (int left = side / 2; left >= side / lines; left /= 2) {
    UNROLL(4)
    for (int i = 0; i < left; i++) value[i] = lanes_zip(width, false, value[i], value[i + left]);
  }
  zip_rounds(value, side / lines, side / lines, width);
  UNROLL(8)
  for (int i = 0; i < side; i++) lanes_write_part(to + row[i], value[i / lines], i % lines, bytes);
}

SPECIALISED void move_at(char *to, const char *from, const block *b, int64_t row, int64_t column, int width, int side,
                         pairing pair, int64_t below) {
  const int64_t *row_start = b->row + row, *column_start = b->column + column;
  to += column * width;
  from += row * width;
  OPAQUE(to);
  OPAQUE(from);
  OPAQUE(row_start);
  OPAQUE(column_start);
  if (side * width == LANE_BYTES) {
    move_squares(to, row_start, from, column_start, width, pair, below);
  } else {
    move_small_square(to, row_start, from, column_start, width, side);
  }
}

/* Work that would hang over an edge moves back and writes some elements again, here and below. */
SPECIALISED void cover(char *to, const char *from, block b, int width, int side, pairing pair, int deep) {
  const int64_t below = pair == BELOW && side * width == LANE_BYTES && LANES > 1 ? cpu_min(side, b.rows - side) : 0;
  const int64_t high = deep * side + below, wide = pair == BESIDE ? 2 * side : side;
  const int64_t last_row = b.rows - high, last_column = b.columns - wide;
  for (int64_t layer = 0; layer < b.layers.size; layer++) {
    char *t = to + layer * b.layers.to;
    const char *f = from + layer * b.layers.from;
    for (int64_t column = 0;; column = cpu_min(column + wide, last_column)) {
      for (int64_t row = 0;; row = cpu_min(row + high, last_row)) {
        for (int i = 0; i < deep; i++) move_at(t, f, &b, row + i * side, column, width, side, pair, below);
        if (row == last_row) break;
      }
      if (column == last_column) break;
    }
  }
}

SPECIALISED void move_block(char *to, const char *from, block b, int width) {
  const int full = LANE_BYTES / width, side = transpose_square(width, b.rows, b.columns);
  /* Two squares of bytes side by side read 32 lines, too many if they compete for one place in the cache. */
  bool is_crowded =
      width == 1 && side == full && b.rows >= 2 * full && blocking_collides(b.column[1] - b.column[0], full);
  if (full == 2 && LANES > 1 && b.rows >= 4 && b.columns >= 4) {
    cover(to, from, b, width, full, BESIDE, 2); /* one pair of such small squares does not repay a turn of the loop */
  } else if (side == full && LANES > 1 && b.columns >= 2 * full && !is_crowded) {
    cover(to, from, b, width, full, BESIDE, 1);
  } else if (side == full) {
    cover(to, from, b, width, full, BELOW, 1);
  } else if (full > 8 && side == 8) {
    cover(to, from, b, width, 8, BELOW, 1);
  } else if (full > 4 && side == 4) {
    cover(to, from, b, width, 4, BELOW, 1);
  } else {
    cover(to, from, b, width, 1, BELOW, 1);
  }
}

/* The network needs an even number of vectors, so an odd number of channels takes two for each. */
SPECIALISED void separate(char *to, const char *from, const transpose_matrix *m, int width, int channels) {
  const int each = 1 + channels % 2, stride = each * (int)sizeof(lanes);
  const int64_t bytes = m->columns * width;
  char *plane[TRANSPOSE_MAX_CHANNELS];
  for (int i = 0; i < channels; i++) plane[i] = to + m->row->offset[i];
  for (int64_t next = 0; next < bytes; next += stride) {
    int64_t at = cpu_min(next, bytes - stride);
    lanes value[MAX_VECTORS];
    UNROLL(16)
    for (int i = 0; i < each * channels; i++) {
      int64_t record = at + i / channels * (int)sizeof(lanes);
      value[i] = lanes_load(from + record * channels + i % channels * LANE_BYTES, channels * LANE_BYTES);
    }
    zip_rounds(value, each * channels, each * LANE_BYTES / width, width);
    UNROLL(16)
    for (int i = 0; i < each * channels; i++)
      lanes_write(plane[i / each] + at + i % each * (int)sizeof(lanes), value[i]);
  }
}

SPECIALISED void interleave(char *to, const char *from, const transpose_matrix *m, int width, int channels) {
  const int64_t bytes = m->rows * width, stride = sizeof(lanes);
  const char *plane[TRANSPOSE_MAX_CHANNELS];
  for (int i = 0; i < channels; i++) plane[i] = from + m->column->offset[i];
  for (int64_t next = 0; next < bytes; next += stride) {
    int64_t at = cpu_min(next, bytes - stride);
    lanes value[MAX_VECTORS];
    UNROLL(16)
    for (int i = 0; i < channels; i++) value[i] = lanes_read(plane[i] + at);
    zip_rounds(value, channels, channels, width);
    UNROLL(16)
    for (int i = 0; i < channels; i++) {
      lanes_store(to + at * channels + i * LANE_BYTES, channels * LANE_BYTES, value[i]);
    }
  }
}

SPECIALISED void separate_any(char *to, const char *from, const transpose_matrix *m, int width) {
  switch (m->rows) {
    case 2: separate(to, from, m, width, 2); break;
    case 3: separate(to, from, m, width, 3); break;
    case 4: separate(to, from, m, width, 4); break;
    case 5: separate(to, from, m, width, 5); break;
    case 6: separate(to, from, m, width, 6); break;
    case 7: separate(to, from, m, width, 7); break;
    default: separate(to, from, m, width, TRANSPOSE_MAX_CHANNELS); break;
  }
}

SPECIALISED void interleave_any(char *to, const char *from, const transpose_matrix *m, int width) {
  switch (m->columns) {
    case 2: interleave(to, from, m, width, 2); break;
    case 4: interleave(to, from, m, width, 4); break;
    default: interleave(to, from, m, width, TRANSPOSE_MAX_CHANNELS); break;
  }
}

SPECIALISED void transpose_width(char *to, const char *from, const transpose_matrix *m, int width) {
  const transpose_starts *row = m->row, *column = m->column;
  const copy_axis layers = m->layers;
  if (transpose_separates(width, m->rows, m->columns, column->stride)) {
    for (int64_t i = 0; i < layers.size; i++) separate_any(to + i * layers.to, from + i * layers.from, m, width);
  } else if (transpose_interleaves(width, m->columns, m->rows, row->stride)) {
    for (int64_t i = 0; i < layers.size; i++) interleave_any(to + i * layers.to, from + i * layers.from, m, width);
  } else {
    for (int64_t r = 0, down = 0; r < m->rows; r += row->period, down += row->jump) {
      for (int64_t c = 0, across = 0; c < m->columns; c += column->period, across += column->jump) {
        block b = {cpu_min(row->period, m->rows - r), cpu_min(column->period, m->columns - c), row->offset,
                   column->offset, layers};
        move_block(to + down + c * width, from + across + r * width, b, width);
      }
    }
  }
}

static void transpose(char *to, const char *from, const transpose_matrix *m) {
  switch (m->width) {
    case 1: transpose_width(to, from, m, 1); break;
    case 2: transpose_width(to, from, m, 2); break;
    case 4: transpose_width(to, from, m, 4); break;
    default: transpose_width(to, from, m, 8); break;
  }
}

const transpose_kernel ISA(transpose_kernel) = transpose;
