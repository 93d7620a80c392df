/* Finds the moves that kernels/interleave.cuh suits: narrow contiguous pieces, and transposes of a few channels. */
#include "moves.h"

enum {
  MAX_ROW_BYTES = 1280,
  ROW_MULTIPLE = SECTOR_BYTES, /* of a tile's rows, so that each strand's part is whole sectors */
  TILE_BYTES = 16 << 10,
  SMALLEST_TILE_BYTES = 1024,
  SHORTEST_LONE_ROW = 128, /* rows with gaps between them are separate runs, each with its edges */
  NARROW_BYTES = 64, /* wider pieces are interleaved only if that takes a single launch, or if they are unaligned */
  WIDE_BYTES = 256, /* and pieces this wide only if they are unaligned */
  MAX_CHANNELS = 31,
  SMALLEST_TEAM_LOG = 1, /* two windows fill a sector */
};

/* The last axis of `rows` runs down the strands. Its tracks are INTERLEAVE_WHOLE and INTERLEAVE_FIRST_ROW. */
typedef struct interleave {
  cuda_box rows;
  bool joins;
  uint64_t strand_bits; /* the OR of the strands' addresses and widths */
  interleave_arguments arguments;
} interleave;

static void start_interleave(interleave *w, bool joins) {
  w->joins = joins;
  w->strand_bits = 0;
  w->arguments.count = w->arguments.row_bytes = 0;
}

static void add_strand(interleave *w, uint64_t address, int64_t bytes) {
  interleave_arguments *a = &w->arguments;
  a->strands[a->count++] = (strand){.address = address, .position = (uint16_t)a->row_bytes, .bytes = (uint16_t)bytes};
  a->row_bytes += (uint32_t)bytes;
  w->strand_bits |= address | (uint64_t)bytes;
}

static int interleave_word_log(const interleave *w) {
  return cuda_word_log(w->strand_bits | cuda_box_bits(&w->rows, INTERLEAVE_WHOLE));
}

static bool fills_tiles(const interleave *w) {
  const cuda_axis *down = &w->rows.axis[w->rows.rank - 1];
  int64_t row_bytes = w->arguments.row_bytes;
  return w->arguments.count >= 2 && down->size >= ROW_MULTIPLE && down->size * row_bytes >= SMALLEST_TILE_BYTES &&
         (down->stride[INTERLEAVE_WHOLE] == row_bytes || row_bytes >= SHORTEST_LONE_ROW);
}

/* Shapes a tile, and returns its bytes of shared memory. */
static int64_t shape_tile(interleave *w, int word_log) {
  interleave_arguments *a = &w->arguments;
  const cuda_axis *down = &w->rows.axis[w->rows.rank - 1];
  int64_t most_rows = larger(TILE_BYTES / a->row_bytes / ROW_MULTIPLE, 1) * ROW_MULTIPLE;
  int64_t even_rows = divide_up(down->size, divide_up(down->size, most_rows));
  a->tile_rows = (uint32_t)(divide_up(even_rows, ROW_MULTIPLE) * ROW_MULTIPLE);
  a->pitch = down->stride[INTERLEAVE_WHOLE];
  a->shared_pitch = a->row_bytes + (uint32_t)(a->pitch - a->row_bytes) % INTERLEAVE_WINDOW;
  a->is_one_run = a->pitch == a->row_bytes;
  a->has_edges = (cuda_box_bits(&w->rows, INTERLEAVE_WHOLE) | a->row_bytes) % INTERLEAVE_WINDOW != 0;
  a->windows = (a->is_one_run ? a->tile_rows : 1) * a->row_bytes / INTERLEAVE_WINDOW;
  a->by_windows = cuda_divisor(a->windows);
  a->skew = cuda_choose_skew((int64_t)a->shared_pitch * a->count * (INTERLEAVE_WINDOW / 4) / a->row_bytes);
  int64_t strand_windows = a->tile_rows * a->row_bytes / a->count / INTERLEAVE_WINDOW;
  int team_log = (int)larger(log2_up(strand_windows / THREAD_ITEMS), log2_up(BLOCK_THREADS / a->count));
  a->team_log = (uint32_t)smaller(larger(team_log, SMALLEST_TEAM_LOG), log2_up(BLOCK_THREADS));
  for (strand *each = a->strands; each < a->strands + a->count; each++)
    each->reciprocal = (uint32_t)divide_up((int64_t)1 << 32, each->bytes >> word_log);
  int64_t words = divide_up(INTERLEAVE_WINDOW + (int64_t)a->tile_rows * a->shared_pitch, 4);
  return (words + (words >> a->skew)) * 4;
}

static void launch_interleave(cuda_job *job, interleave *w) {
  interleave_arguments *a = &w->arguments;
  int word_log = (int)smaller(interleave_word_log(w), WORD_4);
  int64_t shared_bytes = shape_tile(w, word_log);
  cuda_axis *down = &w->rows.axis[w->rows.rank - 1];
  cuda_box_add_track(&w->rows, (uint64_t)down->size, NULL);
  down->stride[INTERLEAVE_ROWS_LEFT] = -1;
  down->size = divide_up(down->size, a->tile_rows);
  for (int t = 0; t < INTERLEAVE_TRACKS; t++) down->stride[t] *= a->tile_rows;
  cuda_kernel kernel = (cuda_kernel)((w->joins ? KERNEL_interleave_1 : KERNEL_deinterleave_1) + word_log);
  cuda_box part;
  for (int64_t n = 0; cuda_box_part(&w->rows, job->item_limit, n, &part); n++) {
    cuda_box_walk(&part, &a->tiles, a->tracks, INTERLEAVE_TRACKS);
    cuda_launch(job, kernel, (cuda_grid){cuda_box_points(&part, 0), BLOCK_THREADS, shared_bytes}, a);
  }
}

/* Strides in rows of `bytes`, if they are whole numbers and rows are contiguous down the last axis. */
static bool count_in_rows(int rank, const int64_t *stride, int64_t bytes, int64_t *rows) {
  for (int a = 0; a < rank; a++) {
    if (stride[a] % bytes != 0) return false;
    rows[a] = stride[a] / bytes;
  }
  return rank > 0 && rows[rank - 1] == 1;
}

static bool continues_interleave(const interleave *w, const kerf_piece *piece, int64_t first_position) {
  const interleave_arguments *a = &w->arguments;
  if (a->count == MAX_STRANDS || piece->position != first_position + a->row_bytes) return false;
  if (piece->bytes > MAX_ROW_BYTES - a->row_bytes) return false;
  for (int axis = 0; axis < w->rows.rank; axis++) {
    if (piece->stride[axis] != piece->bytes * w->rows.axis[axis].stride[INTERLEAVE_FIRST_ROW]) return false;
  }
  return true;
}

bool cuda_interleave_pieces(cuda_job *job, const kerf_pieces_plan *plan, int64_t first, int64_t *count) {
  const kerf_piece *piece = plan->piece + first;
  int64_t row_stride[KERF_PIECE_RANK];
  *count = 1;
  if (!count_in_rows(plan->nest.rank, piece->stride, piece->bytes, row_stride)) return false;
  interleave w;
  start_interleave(&w, plan->joins);
  cuda_box_start(&w.rows, plan->nest.rank, plan->nest.size);
  cuda_add_access(job, &w.rows, &plan->whole);
  w.rows.base[INTERLEAVE_WHOLE] += (uint64_t)piece->position;
  cuda_box_add_track(&w.rows, 0, row_stride);
  for (int64_t i = 0; first + i < plan->count && continues_interleave(&w, &piece[i], piece->position); i++)
    add_strand(&w, cuda_address(job, piece[i].slot, piece[i].offset), piece[i].bytes);
  *count = larger(w.arguments.count, 1);
  int64_t mean_bytes = w.arguments.row_bytes / *count;
  bool pays = interleave_word_log(&w) < WORD_16 || mean_bytes < (*count == plan->count ? WIDE_BYTES : NARROW_BYTES);
  if (!pays || !fills_tiles(&w)) return false;
  launch_interleave(job, &w);
  return true;
}

/* Treats the channels, which are interleaved on the side `interleaved`, as pieces. */
static bool interleave_channels(cuda_job *job, const cuda_box *box, int64_t width, int interleaved) {
  int planar = interleaved == TO ? FROM : TO;
  int across = cuda_box_nearest_axis(box, interleaved), down = cuda_box_nearest_axis(box, planar);
  if (across < 0 || down < 0 || across == down) return false;
  const cuda_axis *channels = &box->axis[across];
  if (channels->size > MAX_CHANNELS || channels->size * width > MAX_ROW_BYTES) return false;
  if (channels->stride[interleaved] != width && channels->stride[interleaved] != -width) return false;

  int64_t size[WALK_RANK], stride[2][WALK_RANK], row_stride[WALK_RANK];
  for (int a = 0, outer = 0; a < box->rank; a++) {
    if (a == across) continue;
    int place = a == down ? box->rank - 2 : outer++;
    size[place] = box->axis[a].size;
    for (int side = TO; side <= FROM; side++) stride[side][place] = box->axis[a].stride[side];
  }
  if (!count_in_rows(box->rank - 1, stride[planar], width, row_stride)) return false;

  int64_t lowest = channels->stride[interleaved] < 0 ? channels->size - 1 : 0;
  interleave w;
  start_interleave(&w, interleaved == TO);
  cuda_box_start(&w.rows, box->rank - 1, size);
  cuda_box_add_track(&w.rows, box->base[interleaved] - (uint64_t)(lowest * width), stride[interleaved]);
  cuda_box_add_track(&w.rows, 0, row_stride);
  for (int64_t i = 0; i < channels->size; i++)
    add_strand(&w, box->base[planar] + (uint64_t)((lowest ? lowest - i : i) * channels->stride[planar]), width);
  if (!fills_tiles(&w)) return false;
  launch_interleave(job, &w);
  return true;
}

bool cuda_transpose_channels(cuda_job *job, const cuda_box *box, int64_t width) {
  return width < NARROW_BYTES &&
         (interleave_channels(job, box, width, FROM) || interleave_channels(job, box, width, TO));
}
