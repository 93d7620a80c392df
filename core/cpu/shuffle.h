/* Builds densely packed records out of small fields, a lane at a time: each lane of output is picked from a few
   16-byte windows of the sources. One table-driven kernel thus de-interleaves, interleaves, steps and reverses. */
#ifndef KERF_CPU_SHUFFLE_H
#define KERF_CPU_SHUFFLE_H

#include "cpu/move.h"

enum {
  SHUFFLE_MAX_RECORD = 64, /* bytes, and so also fields */
  SHUFFLE_MAX_STRIDE = 64,
  SHUFFLE_MAX_LANES = 16,
  SHUFFLE_LANE_WINDOWS = 8,
  SHUFFLE_MAX_WINDOWS = 64,
  SHUFFLE_SKIP = 0x80,
};

/* The lanes, and windows for each, that have a kernel that streams. Their indices fit in registers, and with more
   windows memory would wait for the shuffles. */
#define SHUFFLE_STREAMED_SHAPES(X) X(1, 1) X(1, 2) X(1, 3) X(1, 4) X(2, 2) X(3, 2) X(3, 3)

/* In record i, `bytes` from from[source] + offset + i * stride. Fields of one source have one stride. */
typedef struct shuffle_field {
  int source, bytes;
  int64_t offset, stride;
} shuffle_field;

typedef struct shuffle_window {
  uint8_t index[LANE_BYTES];
  int64_t offset;
  int32_t source, stride;
} shuffle_window;

/* The pattern repeats after `group` records, which fill `lanes` lanes. No window passes the group's own fields. */
typedef struct shuffle_table {
  int record, group, lanes;
  bool streams; /* then every lane has as many windows, and all have one stride */
  uint8_t windows[SHUFFLE_MAX_LANES];
  shuffle_window window[SHUFFLE_MAX_WINDOWS];
} shuffle_table;

/* How a table is used. One that is kept for many jobs counts as cheap to make. One that streams writes its lanes in
   order and past the caches, so memory is busy while it shuffles, which it is not while a stage is filled. */
typedef enum shuffle_use { SHUFFLE_ONCE, SHUFFLE_KEPT, SHUFFLE_STREAMED } shuffle_use;

/* False if this processor cannot shuffle, or if plain moves would be sooner done with `records` in rows of `row`,
   which the kernel would take in so many `calls`. */
bool shuffle_prepare(const cpu_device *cpu, shuffle_table *table, const shuffle_field *field, int fields, int64_t row,
                     int64_t records, int64_t calls, shuffle_use use);

/* Writes rows of `records` records, which is at least one group. NULL where there is no instruction for it. A table
   that streams needs a `stream`, and rows that start at multiples of LANE_BYTES. */
typedef void (*shuffle_kernel)(const shuffle_table *table, char *to, const char *const *from, copy_axis rows,
                               int64_t records, stream_state *stream);
ISA_DECLARE(shuffle_kernel, shuffle_kernel, avx2, avx2)

#endif
