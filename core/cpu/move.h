/* The kernels that move bytes. Each works through one plane on the calling thread. */
#ifndef KERF_CPU_MOVE_H
#define KERF_CPU_MOVE_H

#include "cpu/copy.h"
#include "cpu/lookahead.h"

enum { LANE_BYTES = 16, REPEAT_MAX_WIDTH = 16 };

/* A word's first 1, 2, 4 or 8 bytes, as many times as fit. */
static inline uint64_t repeated_word(uint64_t word, int width) {
  static const uint64_t ones[] = {
      [1] = 0x0101010101010101, [2] = 0x0001000100010001, [4] = 0x0000000100000001, [8] = 1};
  return (word & UINT64_MAX >> (64 - 8 * width)) * ones[width];
}

/* The power of two that one load and one store move for a width that otherwise needs two of each, or else 0. */
static inline int64_t rounded_width(int64_t width) {
  return width < 2 * LANE_BYTES && width & (width - 1) ? INT64_C(1) << (64 - leading_zeros((uint64_t)width)) : 0;
}

/* Rows this far apart compete for the same few places in the caches. */
static inline bool blocking_collides(int64_t stride, int64_t rows) { return rows > 8 && stride % 512 == 0; }

/* A task's streaming stores. Writing part of a cache line makes the processor read the rest, so a run that the next
   call continues `pauses`: its last, partial cache line is held back in the CACHE_LINE_BYTES before its source, where
   the call that `resumes` finds it. Only runs of a cache line or more may pause. */
typedef struct stream_state {
  lookahead ahead;
  bool resumes, pauses;
} stream_state;

/* `width` bytes at each of rows.size * columns.size points. Columns are the inner loop. */
typedef struct move_plane {
  int64_t width;
  copy_axis rows, columns;
  stream_state *stream; /* for the `stream` kernel alone */
} move_plane;

typedef void (*move_kernel)(char *to, const char *from, const move_plane *plane);
/* The same for a plane of one row, at much less cost for each call. */
typedef void (*line_kernel)(char *to, const char *from, int64_t width, int64_t count, int64_t to_stride,
                            int64_t from_stride);

typedef struct move_kernels {
  line_kernel move_line;
  move_kernel move; /* takes any plane */
  move_kernel repeat; /* columns.to is the width, at most REPEAT_MAX_WIDTH, and columns.from is 0 */
  move_kernel stream; /* like `move`, but whole cache lines bypass the caches; call `fence` before other threads look */
  void (*fence)(void);
} move_kernels;
ISA_DECLARE(move_kernels, move_kernels, avx2, avx2)

#endif
