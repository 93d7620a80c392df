/* Splits and concats. Narrow neighbours are interleaved; the other pieces share launches of the general kernel. */
#include "moves.h"
#include "plans.h"

/* Each piece has at least this many blocks in a round, which bounds the share that rounding up leaves idle. */
enum { ROUND_BLOCKS = 4 };

_Static_assert((int)PIECE_RANK == (int)KERF_PIECE_RANK, "a table entry has a stride for each axis");

typedef struct piece_batch {
  pieces_arguments arguments;
  int64_t piece_blocks[MAX_PIECES];
  int64_t points, blocks, first_position;
  uint64_t whole, whole_bits;
} piece_batch;

static void start_batch(const cuda_job *job, const kerf_pieces_plan *plan, piece_batch *batch) {
  pieces_arguments *a = &batch->arguments;
  batch->points = 1;
  batch->blocks = 0;
  batch->whole = batch->whole_bits = cuda_address(job, plan->whole.slot, plan->whole.offset);
  a->count = 0;
  a->joins = plan->joins;
  a->rank = (uint32_t)plan->nest.rank;
  for (int outer = 0, axis = plan->nest.rank - 1; axis >= 0; outer++, axis--) {
    batch->points *= plan->nest.size[outer];
    batch->whole_bits |= (uint64_t)plan->whole.stride[outer];
    a->whole_stride[axis] = plan->whole.stride[outer];
    a->size[axis] = (uint32_t)smaller(plan->nest.size[outer], MAX_LAUNCH_ITEMS);
    a->by_size[axis] = cuda_divisor(a->size[axis]);
  }
  a->points = (uint32_t)batch->points;
}

static void launch_batch(cuda_job *job, piece_batch *batch) {
  pieces_arguments *a = &batch->arguments;
  if (a->count == 0) return;
  int64_t rounds = INT64_MAX;
  for (uint32_t i = 0; i < a->count; i++) rounds = smaller(rounds, larger(batch->piece_blocks[i] / ROUND_BLOCKS, 1));
  a->round_blocks = 0;
  for (uint32_t i = 0; i < a->count; i++) {
    a->piece[i].first_block = a->round_blocks;
    a->round_blocks += (uint32_t)divide_up(batch->piece_blocks[i], rounds);
  }
  a->by_round_blocks = cuda_divisor(a->round_blocks);
  a->whole = batch->whole + (uint64_t)batch->first_position;
  cuda_launch(job, KERNEL_pieces, (cuda_grid){rounds * a->round_blocks, BLOCK_THREADS, 0}, a);
  a->count = 0;
  batch->blocks = 0;
}

/* Returns false for a piece too large for a table entry, which is large enough to deserve launches of its own. */
static bool add_to_batch(cuda_job *job, const kerf_pieces_plan *plan, const kerf_piece *piece, piece_batch *batch) {
  piece_entry entry = {.address = cuda_address(job, piece->slot, piece->offset), .bytes = (uint32_t)piece->bytes};
  uint64_t address_bits = batch->whole_bits | (uint64_t)piece->position | entry.address;
  for (int outer = 0, axis = plan->nest.rank - 1; axis >= 0; outer++, axis--) {
    if (piece->stride[outer] < INT32_MIN || piece->stride[outer] > INT32_MAX) return false;
    entry.stride[axis] = (int32_t)piece->stride[outer];
    address_bits |= (uint64_t)piece->stride[outer];
  }
  if (piece->bytes > job->item_limit) return false;
  entry.kind = (uint8_t)cuda_word_for(address_bits, piece->bytes);
  int64_t columns = run_columns(entry.bytes, entry.kind);
  if (batch->points > job->item_limit / columns) return false;
  int64_t blocks = cuda_grid_for(batch->points * columns, THREAD_ITEMS).blocks;

  pieces_arguments *a = &batch->arguments;
  if (a->count == MAX_PIECES || batch->blocks + blocks > job->item_limit / 2 ||
      (a->count > 0 && piece->position - batch->first_position > UINT32_MAX))
    launch_batch(job, batch);
  if (a->count == 0) batch->first_position = piece->position;
  divisor by_columns = cuda_divisor(columns);
  entry.multiplier = by_columns.multiplier;
  entry.shift = (uint8_t)by_columns.shift;
  entry.position = (uint32_t)(piece->position - batch->first_position);
  batch->piece_blocks[a->count] = blocks;
  a->piece[a->count++] = entry;
  batch->blocks += blocks;
  return true;
}

static void copy_piece(cuda_job *job, const kerf_pieces_plan *plan, const kerf_piece *piece) {
  cuda_box box;
  cuda_box_start(&box, plan->nest.rank, plan->nest.size);
  for (int side = TO; side <= FROM; side++) {
    if ((side == TO) == plan->joins) {
      cuda_add_access(job, &box, &plan->whole);
      box.base[side] += (uint64_t)piece->position;
    } else {
      cuda_box_add_track(&box, cuda_address(job, piece->slot, piece->offset), piece->stride);
    }
  }
  cuda_copy(job, &box, piece->bytes);
}

void cuda_run_pieces(cuda_job *job, const kerf_plan *whole_plan) {
  const kerf_pieces_plan *plan = &whole_plan->pieces;
  piece_batch batch;
  start_batch(job, plan, &batch);
  for (int64_t first = 0, count; first < plan->count; first += count) {
    if (cuda_interleave_pieces(job, plan, first, &count)) continue;
    for (const kerf_piece *piece = plan->piece + first; piece < plan->piece + first + count; piece++) {
      if (!add_to_batch(job, plan, piece, &batch)) copy_piece(job, plan, piece);
    }
  }
  launch_batch(job, &batch);
}
