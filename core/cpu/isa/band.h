/* Turns a band of rows, one for each element of a vector, into a vector for each column, and back. */
#ifndef KERF_CPU_ISA_BAND_H
#define KERF_CPU_ISA_BAND_H

#include "cpu/isa/typed.h"

/* Transposes the square in each lane, whose elements are 4 or 8 bytes wide. */
SPECIALISED void band_turn(lanes *v, int width) {
  if (width == 4) {
    lanes low = lanes_zip(4, false, v[0], v[1]), high = lanes_zip(4, true, v[0], v[1]);
    lanes next_low = lanes_zip(4, false, v[2], v[3]), next_high = lanes_zip(4, true, v[2], v[3]);
    v[0] = lanes_zip(8, false, low, next_low), v[1] = lanes_zip(8, true, low, next_low);
    v[2] = lanes_zip(8, false, high, next_high), v[3] = lanes_zip(8, true, high, next_high);
  } else {
    lanes low = lanes_zip(8, false, v[0], v[1]);
    v[1] = lanes_zip(8, true, v[0], v[1]), v[0] = low;
  }
}

/* Reads the columns in the first LANE_BYTES of each row. */
SPECIALISED void band_read(lanes *column, const char *from, int64_t pitch, int width) {
  const int vectors = LANE_BYTES / width;
  EACH_VECTOR column[v] = lanes_load(from + v * pitch, vectors * pitch);
  band_turn(column, width);
}

SPECIALISED void band_read_all(char *columns, const char *from, int64_t pitch, int64_t count, int width) {
  const int vectors = LANE_BYTES / width;
  int64_t done = 0;
  for (lanes column[4]; done + vectors <= count; done += vectors) {
    band_read(column, from + done * width, pitch, width);
    EACH_VECTOR STORE(lanes, columns, done + v, column[v]);
  }
  for (; done < count; done++) {
    for (int row = 0; row < LANES * vectors; row++)
      memcpy(columns + done * (int64_t)sizeof(lanes) + row * width, from + row * pitch + done * width, (size_t)width);
  }
}

SPECIALISED void band_write_all(char *to, int64_t pitch, const char *columns, int64_t count, int width) {
  const int vectors = LANE_BYTES / width;
  int64_t done = 0;
  for (lanes row[4]; done + vectors <= count; done += vectors) {
    EACH_VECTOR row[v] = LOAD(lanes, columns, done + v);
    band_turn(row, width);
    EACH_VECTOR lanes_store(to + done * width + v * pitch, vectors * pitch, row[v]);
  }
  for (; done < count; done++) {
    for (int row = 0; row < LANES * vectors; row++)
      memcpy(to + row * pitch + done * width, columns + done * (int64_t)sizeof(lanes) + row * width, (size_t)width);
  }
}

#endif
