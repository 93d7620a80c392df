/* Finds the moves that kernels/weave.cuh suits: narrow contiguous pieces, and transposes of a few channels. */
#include "moves.h"

enum {
  MAX_ROW_BYTES = 1280,
  ROW_MULTIPLE = SECTOR_BYTES, /* of a tile's rows, so that each strand's part is whole sectors */
  TILE_BYTES = 16 << 10,
  SMALLEST_TILE_BYTES = 1024,
  SHORTEST_LONE_ROW = 128, /* rows with gaps between them are separate runs, each with its edges */
  NARROW_BYTES = 64, /* wider pieces are woven only if that takes a single launch, or if they are unaligned */
  WIDE_BYTES = 256, /* and pieces this wide only if they are unaligned */
  MAX_CHANNELS = 31,
  SMALLEST_TEAM_LOG = 1, /* two windows fill a sector */
};

/* The last axis of `rows` runs down the strands. Its tracks are WEAVE_WHOLE and WEAVE_FIRST_ROW. */
typedef struct weave {
  cuda_box rows;
  bool joins;
  uint64_t strand_bits; /* the OR of the strands' addresses and widths */
  weave_arguments arguments;
} weave;

static void start_weave(weave *w, bool joins) {
  w->joins = joins;
  w->strand_bits = 0;
  w->arguments.count = w->arguments.row_bytes = 0;
}

static void add_strand(weave *w, uint64_t address, int64_t bytes) {
  weave_arguments *a = &w->arguments;
  a->strands[a->count++] = (strand){.address = address, .position = (uint16_t)a->row_bytes, .bytes = (uint16_t)bytes};
  a->row_bytes += (uint32_t)bytes;
  w->strand_bits |= address | (uint64_t)bytes;
}

static int weave_word_log(const weave *w) {
  return cuda_word_log(w->strand_bits | cuda_box_bits(&w->rows, WEAVE_WHOLE));
}

static bool fills_tiles(const weave *w) {
  const cuda_axis *down = &w->rows.axis[w->rows.rank - 1];
  int64_t row_bytes = w->arguments.row_bytes;
  return w->arguments.count >= 2 && down->size >= ROW_MULTIPLE && down->size * row_bytes >= SMALLEST_TILE_BYTES &&
         (down->stride[WEAVE_WHOLE] == row_bytes || row_bytes >= SHORTEST_LONE_ROW);
}

/* Shapes a tile, and returns its bytes of shared memory. */
static int64_t shape_tile(weave *w, int word_log) {
  weave_arguments *a = &w->arguments;
  const cuda_axis *down = &w->rows.axis[w->rows.rank - 1];
  int64_t most_rows = larger(TILE_BYTES / a->row_bytes / ROW_MULTIPLE, 1) * ROW_MULTIPLE;
  int64_t even_rows = divide_up(down->size, divide_up(down->size, most_rows));
  a->tile_rows = (uint32_t)(divide_up(even_rows, ROW_MULTIPLE) * ROW_MULTIPLE);
  a->pitch = down->stride[WEAVE_WHOLE];
  a->shared_pitch = a->row_bytes + (uint32_t)(a->pitch - a->row_bytes) % WEAVE_WINDOW;
  a->is_one_run = a->pitch == a->row_bytes;
  a->has_edges = (cuda_box_bits(&w->rows, WEAVE_WHOLE) | a->row_bytes) % WEAVE_WINDOW != 0;
  a->windows = (a->is_one_run ? a->tile_rows : 1) * a->row_bytes / WEAVE_WINDOW;
  a->by_windows = cuda_divisor(a->windows);
  a->skew = cuda_choose_skew((int64_t)a->shared_pitch * a->count * (WEAVE_WINDOW / 4) / a->row_bytes);
  int64_t strand_windows = a->tile_rows * a->row_bytes / a->count / WEAVE_WINDOW;
  int team_log = (int)larger(log2_up(strand_windows / THREAD_ITEMS), log2_up(BLOCK_THREADS / a->count));
  a->team_log = (uint32_t)smaller(larger(team_log, SMALLEST_TEAM_LOG), log2_up(BLOCK_THREADS));
  for (strand *each = a->strands; each < a->strands + a->count; each++)
    each->reciprocal = (uint32_t)divide_up((int64_t)1 << 32, each->bytes >> word_log);
  int64_t words = divide_up(WEAVE_WINDOW + (int64_t)a->tile_rows * a->shared_pitch, 4);
  return (words + (words >> a->skew)) * 4;
}

static void launch_weave(cuda_job *job, weave *w) {
  weave_arguments *a = &w->arguments;
  int word_log = (int)smaller(weave_word_log(w), WORD_4);
  int64_t shared_bytes = shape_tile(w, word_log);
  cuda_axis *down = &w->rows.axis[w->rows.rank - 1];
  cuda_box_add_track(&w->rows, (uint64_t)down->size, NULL);
  down->stride[WEAVE_ROWS_LEFT] = -1;
  down->size = divide_up(down->size, a->tile_rows);
  for (int t = 0; t < WEAVE_TRACKS; t++) down->stride[t] *= a->tile_rows;
  cuda_kernel kernel = (cuda_kernel)((w->joins ? KERNEL_weave_1 : KERNEL_unweave_1) + word_log);
  cuda_box part;
  for (int64_t n = 0; cuda_box_part(&w->rows, job->item_limit, n, &part); n++) {
    cuda_box_walk(&part, &a->tiles, a->tracks, WEAVE_TRACKS);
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

static bool continues_weave(const weave *w, const kerf_piece *piece, int64_t first_position) {
  const weave_arguments *a = &w->arguments;
  if (a->count == MAX_STRANDS || piece->position != first_position + a->row_bytes) return false;
  if (piece->bytes > MAX_ROW_BYTES - a->row_bytes) return false;
  for (int axis = 0; axis < w->rows.rank; axis++) {
    if (piece->stride[axis] != piece->bytes * w->rows.axis[axis].stride[WEAVE_FIRST_ROW]) return false;
  }
  return true;
}

bool cuda_weave_pieces(cuda_job *job, const kerf_pieces_plan *plan, int64_t first, int64_t *count) {
  const kerf_piece *piece = plan->piece + first;
  int64_t row_stride[KERF_PIECE_RANK];
  *count = 1;
  if (!count_in_rows(plan->nest.rank, piece->stride, piece->bytes, row_stride)) return false;
  weave w;
  start_weave(&w, plan->joins);
  cuda_box_start(&w.rows, plan->nest.rank, plan->nest.size);
  cuda_add_access(job, &w.rows, &plan->whole);
  w.rows.base[WEAVE_WHOLE] += (uint64_t)piece->position;
  cuda_box_add_track(&w.rows, 0, row_stride);
  for (int64_t i = 0; first + i < plan->count && continues_weave(&w, &piece[i], piece->position); i++)
    add_strand(&w, cuda_address(job, piece[i].slot, piece[i].offset), piece[i].bytes);
  *count = larger(w.arguments.count, 1);
  int64_t mean_bytes = w.arguments.row_bytes / *count;
  bool pays = weave_word_log(&w) < WORD_16 || mean_bytes < (*count == plan->count ? WIDE_BYTES : NARROW_BYTES);
  if (!pays || !fills_tiles(&w)) return false;
  launch_weave(job, &w);
  return true;
}

/* Treats the channels, which are interleaved on the side `woven`, as pieces. */
static bool weave_channels(cuda_job *job, const cuda_box *box, int64_t width, int woven) {
  int planar = woven == TO ? FROM : TO;
  int across = cuda_box_nearest_axis(box, woven), down = cuda_box_nearest_axis(box, planar);
  if (across < 0 || down < 0 || across == down) return false;
  const cuda_axis *channels = &box->axis[across];
  if (channels->size > MAX_CHANNELS || channels->size * width > MAX_ROW_BYTES) return false;
  if (channels->stride[woven] != width && channels->stride[woven] != -width) return false;

  int64_t size[WALK_RANK], stride[2][WALK_RANK], row_stride[WALK_RANK];
  for (int a = 0, outer = 0; a < box->rank; a++) {
    if (a == across) continue;
    int place = a == down ? box->rank - 2 : outer++;
    size[place] = box->axis[a].size;
    for (int side = TO; side <= FROM; side++) stride[side][place] = box->axis[a].stride[side];
  }
  if (!count_in_rows(box->rank - 1, stride[planar], width, row_stride)) return false;

  int64_t lowest = channels->stride[woven] < 0 ? channels->size - 1 : 0;
  weave w;
  start_weave(&w, woven == TO);
  cuda_box_start(&w.rows, box->rank - 1, size);
  cuda_box_add_track(&w.rows, box->base[woven] - (uint64_t)(lowest * width), stride[woven]);
  cuda_box_add_track(&w.rows, 0, row_stride);
  for (int64_t i = 0; i < channels->size; i++)
    add_strand(&w, box->base[planar] + (uint64_t)((lowest ? lowest - i : i) * channels->stride[planar]), width);
  if (!fills_tiles(&w)) return false;
  launch_weave(job, &w);
  return true;
}

bool cuda_transpose_channels(cuda_job *job, const cuda_box *box, int64_t width) {
  return width < NARROW_BYTES && (weave_channels(job, box, width, FROM) || weave_channels(job, box, width, TO));
}
