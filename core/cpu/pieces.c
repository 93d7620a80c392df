/* Cuts a split or a concat into tiles. */
#include "cpu/pieces.h"

#include <stdlib.h>
#include <string.h>

enum {
  FEW_MOVES = 256, /* planning tiles for fewer takes longer than making them */
  FEW_ROWS = 4,
  PIECE_WORK = 128, /* visiting a piece takes as long as copying this many bytes */
  LONG_AXIS = 16,
};

/* Tiles follow the destination's order: a split finishes a window's pieces before the next window's, and a concat a
   block of rows before the next block. The nest's other axes come first. */
typedef struct tiled_pieces {
  const cpu_device *cpu;
  pieces_job job;
  tiling tiling;
  int tiling_axis[KERF_PIECE_RANK], rows_axis, window_axis;
  int continued_axis; /* the one along which the destination runs on from tile to tile, or -1 */
  shuffle_table tables[PIECES_SHUFFLED_WIDTHS];
  transpose_starts row_starts;
} tiled_pieces;

typedef struct prepared_pieces {
  const kerf_pieces_plan *plan;
  const move_kernels *kernels;
  const tiled_pieces *tiled; /* NULL to go piece by piece */
  const tiled_pieces *unstaged; /* NULL, or a quicker way for when every run that is written is whole cache lines */
} prepared_pieces;

typedef struct pieces_scratch {
  char stage[STAGE_BYTES];
  prefetch_list cache_lines;
} pieces_scratch;
CPU_FITS_SCRATCH(pieces_scratch);

/* The first piece that starts at `position` or later. */
static const kerf_piece *piece_from(const kerf_pieces_plan *plan, int64_t position) {
  const kerf_piece *first = plan->piece;
  for (int64_t count = plan->count; count > 0;) {
    int64_t half = count / 2;
    bool is_before = first[half].position < position;
    first += is_before ? half + 1 : 0;
    count = is_before ? count - half - 1 : half;
  }
  return first;
}

/* Where a window that would start at `position` does start: after any piece there that is too narrow to cut. */
static int64_t window_edge(const pieces_job *job, int64_t position, const kerf_piece **next) {
  const kerf_pieces_plan *plan = job->plan;
  *next = position == 0                ? plan->piece
          : position == job->row_bytes ? plan->piece + plan->count
                                       : piece_from(plan, position);
  if (position == 0) return 0;
  const kerf_piece *last = *next - 1;
  return last->bytes <= job->window ? cpu_max(position, last->position + last->bytes) : position;
}

static void locate(const tiled_pieces *tiled, const pieces_job *job, const tile *t, pieces_tile *at) {
  int64_t start = t->start[tiled->window_axis];
  at->low = window_edge(job, start, &at->first);
  at->high = window_edge(job, start + t->extent[tiled->window_axis], &at->end);
  if (start > 0 && at->first[-1].position + at->first[-1].bytes > at->low) at->first--;
  at->rows = t->extent[tiled->rows_axis];
  at->whole = job->whole;
  for (int axis = 0; axis < job->plan->nest.rank; axis++) {
    at->index[axis] = t->start[tiled->tiling_axis[axis]];
    at->whole += at->index[axis] * job->plan->whole.stride[axis];
  }
  at->is_continued = tiled->continued_axis >= 0 && tile_continues(&tiled->tiling, t, tiled->continued_axis);
}

static void list_rows(prefetch_list *list, const char *first, int64_t bytes, int64_t rows, int64_t stride) {
  if (llabs(stride) <= bytes + CACHE_LINE_BYTES) {
    prefetch_add_run(list, (uintptr_t)(first + cpu_min(0, (rows - 1) * stride)), bytes + (rows - 1) * llabs(stride));
  } else {
    int before = list->count;
    prefetch_add_run(list, (uintptr_t)first, bytes);
    prefetch_repeat(list, before, rows, stride);
  }
}

static void list_source_cache_lines(prefetch_list *list, const pieces_job *job, const pieces_tile *at) {
  list->count = 0;
  if (!job->plan->joins) {
    list_rows(list, at->whole + at->low, at->high - at->low, at->rows, job->row_stride);
    return;
  }
  for (const kerf_piece *piece = at->first; piece < at->end; piece++) {
    piece_part part = pieces_part(job, at, piece);
    list_rows(list, part.at, part.bytes, at->rows, part.stride);
  }
}

static void move_tiles(const void *shared, const kerf_frame *frame, int64_t task, void *memory) {
  const tiled_pieces *tiled = shared;
  pieces_scratch *scratch = memory;
  pieces_job job = tiled->job;
  job.buffer = frame->buffer;
  job.whole = cpu_origin(frame, &job.plan->whole);
  int64_t tile_bytes = job.block_rows * job.window;
  bool looks_ahead = job.streams && tile_bytes <= MAX_TILE_BYTES;
  stream_state stream = {0};
  pieces_tile at;
  tile t, scout;
  tiling_first(&tiled->tiling, task, &t);
  if (looks_ahead) {
    scout = t;
    tile_skip(&tiled->tiling, &scout, (LOOKAHEAD_BYTES - 1) / tile_bytes);
  }
  do {
    if (looks_ahead && tile_advance(&tiled->tiling, &scout)) {
      locate(tiled, &job, &scout, &at);
      list_source_cache_lines(&scratch->cache_lines, &job, &at);
      lookahead_begin(&stream.ahead, &scratch->cache_lines, NULL, tile_bytes);
    }
    locate(tiled, &job, &t, &at);
    (job.plan->joins ? pieces_join_tile : pieces_split_tile)(&job, &at, scratch->stage, &stream);
    lookahead_finish(&stream.ahead);
  } while (tile_advance(&tiled->tiling, &t) && !cpu_cancelled(tiled->cpu));
  if (job.streams) job.kernels->fence();
}

/* Whether each run that is written is long, and starts and ends with a cache line. Without a frame, whether it may.
   A run is a piece's part of a row, or for streamed shuffles all of a block's rows. */
static bool writes_only_cache_lines(const pieces_job *job, const kerf_frame *frame) {
  const kerf_pieces_plan *plan = job->plan;
  for (int64_t i = 0; i < (job->streamed && plan->joins ? 1 : plan->count); i++) {
    const kerf_piece *piece = &plan->piece[i];
    const int64_t *stride = plan->joins ? plan->whole.stride : piece->stride;
    int64_t run = job->streamed ? stride[job->row_axis] * job->block_rows : piece->bytes;
    uintptr_t edges = (uintptr_t)run;
    if (frame)
      edges |= (uintptr_t)(plan->joins ? cpu_origin(frame, &plan->whole) + piece->position
                                       : frame->buffer[piece->slot] + piece->offset);
    for (int axis = 0; axis < plan->nest.rank; axis++) {
      if (!job->streamed || axis != job->row_axis) edges |= (uintptr_t)stride[axis];
    }
    if (edges % CACHE_LINE_BYTES || run < STREAMED_RUN_BYTES) return false;
  }
  return true;
}

/* Long pieces go a row at a time. Otherwise tiles are shaped as for a transpose of equal pieces of the average width.
 */
static void choose_blocks(pieces_job *job, int64_t rows) {
  int64_t count = job->plan->count, average = cpu_divide_up(job->row_bytes, count), block[] = {1, 1};
  if (average > LONG_RUN_BYTES || (job->streams && average >= STREAMED_RUN_BYTES)) {
    job->block_rows = 1;
    job->window = cpu_min(job->row_bytes, average > LONG_RUN_BYTES ? LONG_RUN_PART_BYTES : MAX_TILE_BYTES / 2);

    return;
  }
  copy_shape shape;
  shape.rank = 2;
  shape.width = average;
  shape.axis[0] = (copy_axis){rows, average * count, average};
  shape.axis[1] = (copy_axis){count, average, average * rows};
  blocking_choose(&shape, job->streams, block);
  job->block_rows = block[0];
  job->window = cpu_min(job->row_bytes, block[1] * average);
}

static void lay_out_tiles(tiled_pieces *tiled, int64_t rows) {
  const pieces_job *job = &tiled->job;
  tiling *t = &tiled->tiling;
  t->rank = 0;
  for (int axis = 0; axis < job->plan->nest.rank; axis++) {
    if (axis == job->row_axis) continue;
    tiled->tiling_axis[axis] = t->rank;
    t->size[t->rank] = job->plan->nest.size[axis];
    t->block[t->rank++] = 1;
  }
  tiled->rows_axis = tiled->tiling_axis[job->row_axis] = t->rank + !job->plan->joins;
  tiled->window_axis = t->rank + job->plan->joins;
  t->rank += 2;
  t->size[tiled->rows_axis] = rows;
  t->block[tiled->rows_axis] = job->block_rows;
  t->size[tiled->window_axis] = job->row_bytes;
  t->block[tiled->window_axis] = job->window;
  tiled->continued_axis = t->rank - 1;
}

/* Whether the pieces are of one width, and each is packed, as a transpose needs. */
static bool has_planes(const pieces_job *job) {
  int64_t width = job->plan->piece->bytes;
  for (const kerf_piece *piece = job->plan->piece; piece < job->plan->piece + job->plan->count; piece++) {
    if (piece->bytes != width || piece->stride[job->row_axis] != width) return false;
  }
  return true;
}

/* The transpose takes these whole, so a table would go unused. */
static bool splits_into_channels(const pieces_job *job) {
  int64_t width = job->plan->piece->bytes;
  return transpose_takes(width) && transpose_separates(width, job->plan->count, job->block_rows, job->row_stride) &&
         has_planes(job);
}

static void prepare_split(tiled_pieces *tiled, const cpu_device *cpu, int64_t records) {
  pieces_job *job = &tiled->job;
  if (llabs(job->row_stride) > SHUFFLE_MAX_STRIDE || splits_into_channels(job)) return;
  int64_t pieces[PIECES_SHUFFLED_WIDTHS] = {0};
  for (const kerf_piece *piece = job->plan->piece; piece < job->plan->piece + job->plan->count; piece++) {
    if (piece->bytes <= PIECES_SHUFFLED_WIDTHS) pieces[piece->bytes - 1]++;
  }
  for (int i = 0; i < PIECES_SHUFFLED_WIDTHS; i++) {
    shuffle_field field = {.bytes = i + 1, .stride = job->row_stride};
    if (pieces[i] && shuffle_prepare(cpu, &tiled->tables[i], &field, 1, job->block_rows, records * pieces[i],
                                     records / job->block_rows * pieces[i], SHUFFLE_KEPT)) {
      job->table[i] = &tiled->tables[i];
    }
  }
}

static bool has_gaps(const pieces_job *job) {
  int64_t bytes = 0;
  for (int64_t i = 0; i < job->plan->count; i++) bytes += job->plan->piece[i].bytes;
  return bytes < job->row_bytes;
}

static bool zips_are_quicker(const pieces_job *job) {
  int64_t count = job->plan->count, width = job->plan->piece->bytes;
  return has_planes(job) && pieces_transpose_pays(job, width, count, job->row_bytes);
}

/* Pieces that move through one buffer side by side can be picked from the same windows. */
static bool moves_beside(const kerf_pieces_plan *plan, const kerf_piece *a, const kerf_piece *b) {
  return a->slot == b->slot && memcmp(a->stride, b->stride, (size_t)plan->nest.rank * sizeof *a->stride) == 0;
}

static bool prepare_join_table(const pieces_job *job, const cpu_device *cpu, shuffle_table *table, int64_t records,
                               shuffle_use use) {
  const kerf_pieces_plan *plan = job->plan;
  if (plan->count > PIECES_SHUFFLED_COUNT || job->row_bytes > SHUFFLE_MAX_RECORD) return false;
  shuffle_field field[PIECES_SHUFFLED_COUNT];
  for (int i = 0; i < plan->count; i++) {
    const kerf_piece *piece = &plan->piece[i];
    int source = 0;
    while (!moves_beside(plan, &plan->piece[source], piece)) source++;
    field[i] = (shuffle_field){source, (int)piece->bytes, piece->offset - plan->piece[source].offset,
                               piece->stride[job->row_axis]};
  }
  return shuffle_prepare(cpu, table, field, (int)plan->count, job->block_rows, records, records / job->block_rows, use);
}

/* Tries for shuffles that stream, which need small records and packed results. False if memory ran out. */
static bool prepare_streamed(cpu_builder *b, pieces_job *job, int64_t rows) {
  const kerf_pieces_plan *plan = job->plan;
  if (plan->nest.rank == 0 || plan->count > PIECES_SHUFFLED_COUNT || job->row_bytes > SHUFFLE_MAX_RECORD) return true;
  if (plan->joins && (job->row_stride != job->row_bytes || has_gaps(job))) return true;
  shuffle_table *table = arena_take(b->memory, (plan->joins ? 1 : (size_t)plan->count) * sizeof *table);
  if (!table) return false;
  job->window = job->row_bytes;
  job->block_rows = cpu_min(rows, MAX_TILE_BYTES / 2 / job->row_bytes / CACHE_LINE_BYTES * CACHE_LINE_BYTES);
  if (plan->joins && !prepare_join_table(job, b->cpu, table, 0, SHUFFLE_STREAMED)) return true;
  for (int64_t i = 0; !plan->joins && i < plan->count; i++) {
    shuffle_field field = {.bytes = (int)plan->piece[i].bytes, .stride = job->row_stride};
    if (plan->piece[i].stride[job->row_axis] != field.bytes ||
        !shuffle_prepare(b->cpu, &table[i], &field, 1, job->block_rows, 0, 0, SHUFFLE_STREAMED))
      return true;
  }
  job->streamed = table;
  return true;
}

static void prepare_join(tiled_pieces *tiled, const cpu_device *cpu, int64_t records) {
  pieces_job *job = &tiled->job;
  bool is_one_run = job->window == job->row_bytes && job->row_stride == job->row_bytes;
  int64_t pitch = is_one_run ? job->row_bytes : cpu_min(2 * job->window, job->row_bytes) + CACHE_LINE_BYTES;
  bool may_stage = job->streams ? is_one_run || job->window >= 2 * CACHE_LINE_BYTES
                                : !is_one_run && blocking_collides(job->row_stride, job->block_rows);
  may_stage = may_stage && !job->skips_stage && job->window <= MAX_TILE_BYTES &&
              CACHE_LINE_BYTES + job->block_rows * pitch <= STAGE_BYTES;
  job->is_dense = !has_gaps(job);
  if (!job->is_dense) return;
  if (may_stage) job->stage_pitch = pitch;
  if (is_one_run) tiled->continued_axis = tiled->rows_axis;
  if (is_one_run && !zips_are_quicker(job) && prepare_join_table(job, cpu, tiled->tables, records, SHUFFLE_KEPT))
    job->table[0] = tiled->tables;
}

/* The nest has at most one axis. */
static inline void move_piece_by_piece(const prepared_pieces *job, const kerf_frame *frame, bool joins) {
  const kerf_pieces_plan *plan = job->plan;
  char *whole = cpu_origin(frame, &plan->whole), *const *buffer = frame->buffer;
  const int64_t rows = plan->nest.rank ? plan->nest.size[0] : 1, stride = plan->whole.stride[0];
  line_kernel move = job->kernels->move_line;
  for (const kerf_piece *piece = plan->piece, *end = piece + plan->count; piece < end; piece++) {
    char *part = buffer[piece->slot] + piece->offset;
    if (joins) {
      move(whole + piece->position, part, piece->bytes, rows, stride, piece->stride[0]);
    } else {
      move(part, whole + piece->position, piece->bytes, rows, piece->stride[0], stride);
    }
  }
}

static const tiled_pieces *prepare_tiles(cpu_builder *b, const pieces_job *start, int64_t records) {
  const kerf_pieces_plan *plan = start->plan;
  tiled_pieces *tiled = arena_take(b->memory, sizeof *tiled); /* too large to zero */
  if (!tiled) return NULL;
  pieces_job *job = &tiled->job;
  tiled->cpu = b->cpu;
  *job = *start;
  int64_t rows = plan->nest.rank > 0 ? plan->nest.size[job->row_axis] : 1;
  if (!job->streamed) choose_blocks(job, rows);
  lay_out_tiles(tiled, rows);
  if (!job->streamed) (plan->joins ? prepare_join : prepare_split)(tiled, b->cpu, records);
  transpose_starts_open(&tiled->row_starts);
  transpose_starts_repeat(&tiled->row_starts, job->block_rows, job->stage_pitch ? job->stage_pitch : job->row_stride);
  job->row_starts = &tiled->row_starts;
  tiling_share(b->cpu, &tiled->tiling, records * job->row_bytes + plan->count * PIECE_WORK);
  return tiled;
}

const void *pieces_prepare(cpu_builder *b, const kerf_pieces_plan *plan) {
  const kerf_nest *nest = &plan->nest;
  const kerf_piece *last = &plan->piece[plan->count - 1];
  pieces_job job = {
      .plan = plan,
      .kernels = ISA_CHOOSE(b->cpu, move_kernels),
      .transpose = *ISA_CHOOSE(b->cpu, transpose_kernel),
      .shuffle = *ISA_CHOOSE(b->cpu, shuffle_kernel),
      .row_bytes = last->position + last->bytes,
  };
  prepared_pieces *prepared = arena_copy(b->memory, &(prepared_pieces){plan, job.kernels}, sizeof *prepared);
  int64_t records = 1, rows = 1;
  for (int axis = nest->rank - 1; axis >= 0; axis--) {
    records *= nest->size[axis];
    if (rows < LONG_AXIS && nest->size[axis] > rows) job.row_axis = axis, rows = nest->size[axis];
  }
  int64_t bytes = records * job.row_bytes;
  bool is_few = records < FEW_ROWS || records * plan->count <= FEW_MOVES;
  if (!prepared || (nest->rank <= 1 && bytes <= ONE_TILE_BYTES && is_few)) return prepared;
  job.row_stride = nest->rank > 0 ? plan->whole.stride[job.row_axis] : job.row_bytes;
  job.streams = bytes >= b->cpu->streaming_bytes / 2;
  prepared->tiled = prepare_tiles(b, &job, records);
  if (job.streams && !prepare_streamed(b, &job, rows)) return NULL;
  job.skips_stage = job.streams && writes_only_cache_lines(&job, NULL);
  if (job.skips_stage) prepared->unstaged = prepare_tiles(b, &job, records);
  return prepared->tiled && (prepared->unstaged || !job.skips_stage) ? prepared : NULL;
}

void pieces_run(const void *prepared, const kerf_frame *frame) {
  const prepared_pieces *job = prepared;
  const tiled_pieces *tiled =
      job->unstaged && writes_only_cache_lines(&job->unstaged->job, frame) ? job->unstaged : job->tiled;
  if (tiled) {
    cpu_parallel(tiled->cpu, tiled->tiling.tasks, tiled->tiling.cost, move_tiles, tiled, frame);
  } else if (job->plan->joins) {
    move_piece_by_piece(job, frame, true);
  } else {
    move_piece_by_piece(job, frame, false);
  }
}
