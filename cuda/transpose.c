/* Shapes the tiles of kernels/transpose.cuh. */
#include <stdlib.h>

#include "moves.h"

enum {
  WIDEST_ELEMENT = 63, /* wider ones fill their sectors without help */
  FEWEST_POINTS = 256,
  SHORTEST_PACKED_AXIS = 32,
  FEWEST_BLOCKS = 16, /* for each multiprocessor, before a block is given several tiles */
};

/* Tracks that a box carries while its tile is worked out. AXIS_NUMBER lets an axis be found again after a sort. */
enum { PLACE = 2, SLOT, AXIS_NUMBER, WORKING_TRACKS };

typedef struct cell_choice {
  cuda_kernel kernel;
  int64_t shared_bytes;
} cell_choice;

static int64_t square_side(int64_t width) { return width == 1 ? 4 : 2; }

/* Regroups narrow elements into squares whose lines are single words, if both sides allow it. */
static bool pack_cells(cuda_box *box, int64_t width, transpose_arguments *a) {
  if (width > 4 || width == 3) return false;
  int64_t side = square_side(width);
  cuda_axis *inner[2] = {&box->axis[cuda_box_nearest_axis(box, TO)], &box->axis[cuda_box_nearest_axis(box, FROM)]};
  for (int t = TO; t <= FROM; t++) {
    if (inner[t]->stride[t] != width || inner[t]->size % side != 0 || inner[t]->size < SHORTEST_PACKED_AXIS)
      return false;
    inner[t]->stride[t] = 0;
    bool is_aligned = cuda_word_log(cuda_box_bits(box, t)) >= cuda_word_log(side * width);
    inner[t]->stride[t] = width;
    if (!is_aligned) return false;
  }
  for (int t = TO; t <= FROM; t++) a->line_stride[t] = inner[!t]->stride[t];
  for (int t = TO; t <= FROM; t++) {
    inner[t]->size /= side;
    inner[t]->stride[TO] *= side;
    inner[t]->stride[FROM] *= side;
  }
  return true;
}

/* An element of several words gains an axis for them. */
static cell_choice choose_cells(cuda_box *box, int64_t width, transpose_arguments *a) {
  if (pack_cells(box, width, a)) {
    return (cell_choice){(cuda_kernel)(KERNEL_transpose_squares_1 + cuda_word_log(width)),
                         square_side(width) * square_side(width) * width};
  }
  int word_log = cuda_word_log(cuda_box_bits(box, TO) | cuda_box_bits(box, FROM) | (uint64_t)width);
  int64_t word = (int64_t)1 << word_log;
  if (width > word) box->axis[box->rank++] = (cuda_axis){width / word, {word, word}};
  return (cell_choice){(cuda_kernel)(KERNEL_transpose_1 + word_log), larger(word, 4)};
}

/* The innermost axis, in a side's order, that the tile does not yet cover, and the tile's run of cells up to it. */
static int open_axis(const cuda_box *ordered, const int64_t *extent, int64_t *run) {
  *run = 1;
  for (int a = ordered->rank - 1; a >= 0; a--) {
    int number = (int)ordered->axis[a].stride[AXIS_NUMBER];
    *run *= extent[number];
    if (extent[number] < ordered->axis[a].size) return number;
  }
  return -1;
}

/* Doubles the tile along whichever side has the shorter run, while it fits a block. Returns its cells. */
static int64_t grow_tile(const cuda_box *box, int64_t *extent) {
  cuda_box by_source = *box;
  cuda_box_sort(&by_source, FROM);
  const cuda_box *ordered[2] = {box, &by_source};
  int64_t cells = 1;
  for (int a = 0; a < box->rank; a++) extent[a] = 1;
  for (bool is_done[2] = {false, false}; !is_done[TO] || !is_done[FROM];) {
    int64_t run[2];
    int open[2] = {open_axis(ordered[TO], extent, &run[TO]), open_axis(ordered[FROM], extent, &run[FROM])};
    int side = is_done[TO] || (!is_done[FROM] && run[FROM] < run[TO]) ? FROM : TO, a = open[side];
    if (a < 0) break;
    int64_t grown = smaller(2 * extent[a], box->axis[a].size);
    is_done[side] = cells / extent[a] * grown > BLOCK_ITEMS;
    if (is_done[side]) continue;
    cells = cells / extent[a] * grown;
    extent[a] = grown;
  }
  return cells;
}

/* Parts a box into one tile and the nest of tiles. Returns false if offsets within a tile would pass 32 bits. */
static bool cut_tiles(const cuda_box *box, const int64_t *extent, cuda_box *tile, cuda_box *tiles) {
  *tile = *tiles = *box;
  tiles->base[LEFT_ON_FIRST_CUT] = tiles->base[LEFT_ON_SECOND_CUT] = 1;
  int64_t slot = 1, reach = 0;
  for (int a = box->rank - 1, cuts = 0; a >= 0; a--) {
    const cuda_axis *axis = &box->axis[a];
    tile->axis[a].size = extent[a];
    tile->axis[a].stride[SLOT] = slot;
    slot *= extent[a];
    tiles->axis[a].size = divide_up(axis->size, extent[a]);
    for (int side = TO; side <= FROM; side++) {
      tiles->axis[a].stride[side] *= extent[a];
      reach += (extent[a] - 1) * llabs(axis->stride[side]);
    }
    if (axis->size % extent[a] == 0) continue;
    tile->axis[a].stride[PLACE] = (int64_t)1 << 16 * cuts;
    tiles->base[LEFT_ON_FIRST_CUT + cuts] = (uint64_t)axis->size;
    tiles->axis[a].stride[LEFT_ON_FIRST_CUT + cuts++] = -extent[a];
  }
  return reach <= INT32_MAX;
}

/* Returns the slots between the first two cells. */
static int64_t order_cells(cuda_box tile, int side, tile_order *order) {
  if (side == FROM) cuda_box_sort(&tile, FROM);
  for (cuda_axis *axis = tile.axis; axis < tile.axis + tile.rank; axis++) {
    *axis = (cuda_axis){
        axis->size,
        {[TILE_OFFSET] = axis->stride[side], [TILE_PLACE] = axis->stride[PLACE], [TILE_SLOT] = axis->stride[SLOT]}};
  }
  for (int t = 0; t < TILE_TRACKS; t++) tile.base[t] = 0;
  cuda_box_walk(&tile, &order->path, order->tracks, TILE_TRACKS);
  return (int64_t)order->tracks[TILE_SLOT].delta[0];
}

static bool is_permutation(const cuda_box *box, int64_t width) {
  int source_inner = cuda_box_nearest_axis(box, FROM);
  if (width > WIDEST_ELEMENT || source_inner < 0 || cuda_box_points(box, 0) < FEWEST_POINTS) return false;
  for (int a = 0; a < box->rank; a++) {
    if (box->axis[a].stride[TO] < 0) return false;
  }
  return source_inner != box->rank - 1 && cuda_box_nearest_axis(box, TO) == box->rank - 1 &&
         box->axis[box->rank - 1].stride[FROM] != 0;
}

bool cuda_transpose_tiles(cuda_job *job, const cuda_box *elements, int64_t width) {
  if (!is_permutation(elements, width)) return false;
  transpose_arguments a;
  cuda_box box = *elements, tile, tiles, part;
  cell_choice cell = choose_cells(&box, width, &a);
  while (box.tracks < WORKING_TRACKS) cuda_box_add_track(&box, 0, NULL);
  for (int axis = 0; axis < box.rank; axis++) box.axis[axis].stride[AXIS_NUMBER] = axis;
  int64_t extent[WALK_RANK];
  a.cells = (uint32_t)grow_tile(&box, extent);
  if (!cut_tiles(&box, extent, &tile, &tiles)) return false;
  order_cells(tile, TO, &a.order[TO]);
  a.skew = cuda_choose_skew(order_cells(tile, FROM, &a.order[FROM]));
  int64_t shared_bytes = ORIGINS_BYTES + (a.cells + (a.cells >> a.skew)) * cell.shared_bytes;
  for (int64_t n = 0; cuda_box_part(&tiles, job->item_limit, n, &part); n++) {
    a.tile_count = (uint32_t)cuda_box_points(&part, 0);
    a.block_tiles = (uint32_t)smaller(divide_up(a.tile_count, FEWEST_BLOCKS * job->gpu->multiprocessors), BLOCK_TILES);
    cuda_box_walk(&part, &a.tiles, a.origin, ORIGIN_TRACKS);
    cuda_launch(job, cell.kernel, (cuda_grid){divide_up(a.tile_count, a.block_tiles), BLOCK_THREADS, shared_bytes}, &a);
  }
  return true;
}
