/* The kernels that move bytes. Each works through one plane on the calling thread. */
#ifndef KERF_CPU_MOVE_H
#define KERF_CPU_MOVE_H

#include "cpu/copy.h"
#include "cpu/lookahead.h"

enum { LANE_BYTES = 16, REPEAT_MAX_WIDTH = 16, TRANSPOSE_MAX_CHANNELS = 8 };

/* A task's streaming stores. Writing part of a line makes the processor read the rest, so a run that the next call
   continues `pauses`: its last, partial line is held back in the LINE_BYTES before its source, where the call that
   `resumes` finds it. Only runs of a line or more may pause. */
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

typedef struct move_kernels {
  move_kernel move; /* takes any plane */
  move_kernel repeat; /* columns.to is the width, at most REPEAT_MAX_WIDTH, and columns.from is 0 */
  move_kernel stream; /* like `move`, but whole lines bypass the caches; call `fence` before other threads look */
  void (*fence)(void);
} move_kernels;
ISA_DECLARE(move_kernels, move_kernels);

/* The width is 1, 2, 4 or 8, and is both columns.to and rows.from. Where transpose_pays is false it calls `move`. */
ISA_DECLARE(move_kernel, transpose_kernel);

static inline bool transpose_takes(int64_t width) { return width <= 8 && (width & (width - 1)) == 0; }

static inline bool transpose_has_squares(const move_plane *p) {
  return cpu_min(p->rows.size, p->columns.size) * p->width >= LANE_BYTES;
}

static inline bool transpose_has_channels(int64_t width, int64_t channels, int64_t records, int64_t record_stride) {
  return channels >= 2 && channels <= TRANSPOSE_MAX_CHANNELS && channels * width <= LANE_BYTES &&
         record_stride == channels * width && records * width >= LINE_BYTES;
}

/* The source is a packed array of small records. */
static inline bool transpose_separates(const move_plane *p) {
  return transpose_has_channels(p->width, p->rows.size, p->columns.size, p->columns.from);
}

/* The destination is. */
static inline bool transpose_interleaves(const move_plane *p) {
  return transpose_takes(p->columns.size) &&
         transpose_has_channels(p->width, p->columns.size, p->rows.size, p->rows.to);
}

static inline bool transpose_pays(const move_plane *p) {
  return transpose_takes(p->width) && (transpose_has_squares(p) || transpose_separates(p) || transpose_interleaves(p));
}

#endif
