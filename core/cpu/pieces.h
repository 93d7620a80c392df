/* A split or a concat, tile by tile. A tile is a block of rows by a window of the whole's bytes, small enough to stay
   in a near cache while each piece takes its turn. */
#ifndef KERF_CPU_PIECES_H
#define KERF_CPU_PIECES_H

#include "cpu/blocking.h"
#include "cpu/shuffle.h"
#include "cpu/transpose.h"

enum {
  PIECES_SHUFFLED_WIDTHS = 4, /* a split's wider pieces gain little from a shuffle */
  PIECES_SHUFFLED_COUNT = 16, /* nor do a concat's, when there are more */
};

typedef struct pieces_job {
  const kerf_pieces_plan *plan;
  const move_kernels *kernels;
  transpose_kernel transpose;
  shuffle_kernel shuffle;
  int64_t row_stride, row_bytes; /* of the whole */
  int64_t block_rows, window;
  int64_t stage_pitch; /* a concat's rows in the stage; 0 if it has none */
  bool streams, skips_stage;
  bool is_dense; /* a concat's pieces leave no gaps */
  /* A split has one table for each width from 1 up, and a concat one for all its pieces. NULL means plain moves. */
  const shuffle_table *table[PIECES_SHUFFLED_WIDTHS];
  const shuffle_table *streamed; /* NULL, or a table for each run that is written, which then does all the work */
  const transpose_starts *row_starts; /* in the whole or the stage */
  int row_axis; /* of the plan's nest */
  char *const *buffer; /* these two are set in each task's own copy */
  char *whole;
} pieces_job;

/* The pieces from `first` up to `end`, and their bytes from `low` up to `high`. A piece that fits a window is never
   cut: it belongs to the window in which it starts. */
typedef struct pieces_tile {
  const kerf_piece *first, *end;
  int64_t low, high, rows;
  int64_t index[KERF_PIECE_RANK]; /* of the first row */
  char *whole; /* position 0 of the first row */
  bool is_continued; /* the task's next tile is the next one in the destination's order */
} pieces_tile;

/* What a tile holds of a piece. */
typedef struct piece_part {
  char *at;
  int64_t stride, position, bytes;
} piece_part;

static inline piece_part pieces_part(const pieces_job *job, const pieces_tile *at, const kerf_piece *piece) {
  int64_t position = cpu_max(piece->position, at->low), offset = piece->offset + position - piece->position;
  for (int axis = 0; axis < job->plan->nest.rank; axis++) offset += at->index[axis] * piece->stride[axis];
  return (piece_part){
      .at = job->buffer[piece->slot] + offset,
      .stride = job->plan->nest.rank > 0 ? piece->stride[job->row_axis] : piece->bytes,
      .position = position,
      .bytes = cpu_min(piece->position + piece->bytes, at->high) - position,
  };
}

/* Whether `count` neighbouring pieces of one width move quickest as a matrix, with rows `stride` apart. */
static inline bool pieces_transpose_pays(const pieces_job *job, int64_t width, int64_t count, int64_t stride) {
  if (!transpose_takes(width)) return false;
  if ((job->plan->joins ? transpose_interleaves : transpose_separates)(width, count, job->block_rows, stride))
    return true;
  return transpose_square(width, count, job->block_rows) * width >= (job->table[0] ? LANE_BYTES : width + 1);
}

/* `stage` has STAGE_BYTES, and keeps its contents from one of a task's tiles to the next, as `stream` does. */
void pieces_split_tile(const pieces_job *job, const pieces_tile *at, char *stage, stream_state *stream);
void pieces_join_tile(const pieces_job *job, const pieces_tile *at, char *stage, stream_state *stream);

#endif
