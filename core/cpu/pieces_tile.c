/* Moves one tile of a split or a concat. */
#include "cpu/pieces.h"

static inline void move_rows(const pieces_job *job, char *to, const char *from, int64_t width, copy_axis rows) {
  job->kernels->move_line(to, from, width, rows.size, rows.to, rows.from);
}

static void stream_rows(const pieces_job *job, char *to, const char *from, int64_t width, copy_axis rows,
                        stream_state *stream) {
  if (rows.to == width && rows.from == width) width *= rows.size, rows.size = 1;
  job->kernels->stream(to, from, &(move_plane){width, {1, 0, 0}, rows, stream});
}

/* Straight from one side to the other, with no stage. */
static void move_directly(const pieces_job *job, char *to, const char *from, int64_t width, copy_axis rows,
                          stream_state *stream) {
  if (job->streams && width >= STREAMED_RUN_BYTES) {
    stream_state unbroken = {.ahead = stream->ahead};
    stream_rows(job, to, from, width, rows, &unbroken);
    stream->ahead = unbroken.ahead;
  } else {
    move_rows(job, to, from, width, rows);
  }
}

/* Neighbours of one small width, each packed, are the columns of a matrix. Lists where up to `most` of them start,
   counting from `part`, which is the first, and gives their number. */
static int64_t list_columns(transpose_starts *starts, const pieces_job *job, const pieces_tile *at,
                            const kerf_piece *first, const piece_part *part, int64_t most) {
  int64_t width = first->bytes, count = 0;
  if (transpose_square(width, TRANSPOSE_LISTED, job->block_rows) == 1) return 0;
  for (most = cpu_min(cpu_min(most, TRANSPOSE_LISTED), at->end - first); count < most; count++) {
    if (first[count].bytes != width || first[count].position != first->position + count * width) break;
    piece_part next = pieces_part(job, at, first + count);
    if (next.stride != width) break;
    starts->offset[count] = address_distance(part->at, next.at);
  }
  starts->period = count;
  starts->stride = starts->jump = 0;
  return count;
}

/* ---- Splitting. Each staged piece has the same place in the stage for all of a window's tiles. ---- */

static bool is_streamed(const pieces_job *job, const piece_part *part) {
  return job->streams && part->stride == part->bytes && job->block_rows * part->bytes >= CACHE_LINE_BYTES;
}

static void deliver(const pieces_job *job, const pieces_tile *at, const piece_part *part, const char *staged,
                    stream_state *stream) {
  copy_axis rows = {at->rows, part->stride, part->bytes};
  if (is_streamed(job, part)) {
    stream_rows(job, part->at, staged, part->bytes, rows, stream);
  } else {
    move_rows(job, part->at, staged, part->bytes, rows);
  }
}

/* The one for the piece, or NULL. */
static const shuffle_table *split_table(const pieces_job *job, const kerf_piece *piece, const piece_part *part) {
  if (job->streamed) return &job->streamed[piece - job->plan->piece];
  return part->bytes <= PIECES_SHUFFLED_WIDTHS ? job->table[part->bytes - 1] : NULL;
}

static void gather(const pieces_job *job, const pieces_tile *at, const kerf_piece *piece, const piece_part *part,
                   char *to, stream_state *stream) {
  const char *from = at->whole + part->position;
  const shuffle_table *table = split_table(job, piece, part);
  if (table && at->rows >= table->group) {
    job->shuffle(table, to, &from, (copy_axis){1, 0, 0}, at->rows, stream);
  } else {
    move_rows(job, to, from, part->bytes, (copy_axis){at->rows, part->bytes, job->row_stride});
  }
}

/* Gives how many pieces from `first` on it has moved by a transpose, which may be none. With a `place`, they pass
   through the stage, `pitch` apart. */
static int64_t split_columns(const pieces_job *job, const pieces_tile *at, const kerf_piece *first,
                             const piece_part *part, char *place, int64_t room, stream_state *stream) {
  int64_t width = part->bytes, pitch = CACHE_LINE_BYTES + job->block_rows * width;
  transpose_starts pieces, staged;
  int64_t count = list_columns(&pieces, job, at, first, part, place && width <= 8 ? room / pitch : TRANSPOSE_LISTED);
  if (!pieces_transpose_pays(job, width, count, job->row_stride)) return 0;
  if (place) {
    transpose_starts_open(&staged);
    transpose_starts_repeat(&staged, count, pitch);
  }
  job->transpose(place ? place : part->at, at->whole + part->position,
                 &(transpose_matrix){width, count, at->rows, place ? &staged : &pieces, job->row_starts, {1, 0, 0}});
  for (int64_t i = 0; place && i < count; i++) {
    deliver(job, at, &(piece_part){part->at + pieces.offset[i], width, 0, width}, place + i * pitch, stream);
  }
  return count;
}

static void stream_pieces(const pieces_job *job, const pieces_tile *at, stream_state *stream) {
  for (const kerf_piece *piece = at->first; piece < at->end; piece++) {
    piece_part part = pieces_part(job, at, piece);
    gather(job, at, piece, &part, part.at, stream);
  }
}

void pieces_split_tile(const pieces_job *job, const pieces_tile *at, char *stage, stream_state *stream) {
  if (job->streamed) {
    stream_pieces(job, at, stream);
    return;
  }
  stream->resumes = stream->pauses;
  stream->pauses = at->is_continued;
  int64_t used = 0;
  for (const kerf_piece *piece = at->first; piece < at->end;) {
    piece_part part = pieces_part(job, at, piece);
    int64_t pitch = CACHE_LINE_BYTES + job->block_rows * part.bytes;
    char *place = stage + cpu_min(used + CACHE_LINE_BYTES, STAGE_BYTES);
    int64_t columns = transpose_takes(part.bytes) ? split_columns(job, at, piece, &part, job->streams ? place : NULL,
                                                                  STAGE_BYTES - used, stream)
                                                  : 0;
    if (columns > 0) {
      used += columns * pitch;
    } else if (is_streamed(job, &part) && !job->skips_stage && part.bytes <= LONG_RUN_BYTES &&
               used + pitch <= STAGE_BYTES) {
      gather(job, at, piece, &part, place, stream);
      deliver(job, at, &part, place, stream);
      used += pitch;
    } else if (part.stride == part.bytes && part.bytes < STREAMED_RUN_BYTES) {
      gather(job, at, piece, &part, part.at, stream);
    } else {
      move_directly(job, part.at, at->whole + part.position, part.bytes,
                    (copy_axis){at->rows, part.stride, job->row_stride}, stream);
    }
    piece += cpu_max(columns, 1);
  }
}

/* ---- Joining. `to` is where the tile's first byte goes, and its rows are `pitch` apart. ---- */

/* Gives how many pieces from `first` on it has joined by a transpose, which may be none. */
static int64_t join_columns(const pieces_job *job, const pieces_tile *at, const kerf_piece *first,
                            const piece_part *part, char *to) {
  transpose_starts pieces;
  int64_t count = list_columns(&pieces, job, at, first, part, TRANSPOSE_LISTED);
  if (!pieces_transpose_pays(job, part->bytes, count, job->row_starts->stride)) return 0;
  job->transpose(to, part->at, &(transpose_matrix){part->bytes, at->rows, count, job->row_starts, &pieces, {1, 0, 0}});
  return count;
}

static void assemble(const pieces_job *job, const pieces_tile *at, char *to, int64_t pitch, stream_state *stream) {
  const shuffle_table *table = job->streamed ? job->streamed : job->table[0];
  if (table && at->rows >= table->group) {
    const char *from[PIECES_SHUFFLED_COUNT];
    for (int64_t i = 0; i < job->plan->count; i++) from[i] = pieces_part(job, at, at->first + i).at;
    job->shuffle(table, to, from, (copy_axis){1, 0, 0}, at->rows, stream);
    return;
  }
  for (const kerf_piece *piece = at->first; piece < at->end;) {
    piece_part part = pieces_part(job, at, piece);
    char *place = to + part.position - at->low;
    copy_axis rows = {at->rows, pitch, part.stride};
    int64_t joined = transpose_takes(part.bytes) ? join_columns(job, at, piece, &part, place) : 0;
    piece += cpu_max(joined, 1);
    if (joined > 0) continue;
    int64_t rounded = rounded_width(part.bytes);
    if (rounded && job->is_dense && part.position + rounded <= at->high && rows.from >= part.bytes && rows.size > 8) {
      /* The next pieces overwrite the extra bytes. Only in the last row would they come from outside this one. */
      rows.size--;
      move_rows(job, place, part.at, rounded, rows);
      move_rows(job, place + rows.size * rows.to, part.at + rows.size * rows.from, part.bytes, (copy_axis){1, 0, 0});
    } else if (job->stage_pitch) {
      move_rows(job, place, part.at, part.bytes, rows);
    } else {
      move_directly(job, place, part.at, part.bytes, rows, stream);
    }
  }
}

void pieces_join_tile(const pieces_job *job, const pieces_tile *at, char *stage, stream_state *stream) {
  if (!job->stage_pitch) {
    assemble(job, at, at->whole + at->low, job->row_stride, stream);
    return;
  }
  assemble(job, at, stage + CACHE_LINE_BYTES, job->stage_pitch, stream);
  int64_t width = at->high - at->low;
  bool is_one_run = job->window == job->row_bytes && job->row_stride == job->row_bytes;
  stream->resumes = stream->pauses;
  stream->pauses = at->is_continued && (is_one_run ? at->rows * width : width) >= CACHE_LINE_BYTES;
  copy_axis rows = {at->rows, job->row_stride, job->stage_pitch};
  if (job->streams) {
    stream_rows(job, at->whole + at->low, stage + CACHE_LINE_BYTES, width, rows, stream);
  } else {
    move_rows(job, at->whole + at->low, stage + CACHE_LINE_BYTES, width, rows);
  }
}
