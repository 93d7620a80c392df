/* Kernels that move or fill runs of bytes, a word for each item. They differ in how they find a run. */
#pragma once

#include "walk.cuh"

/* Stands in for a word type: see WORD_SHIFTED. */
struct shifted {};

/* A thread's items lie a block's width apart, so that each access of a warp is contiguous. */
struct items {
  uint32_t point[THREAD_ITEMS], column[THREAD_ITEMS];
  bool is_live[THREAD_ITEMS];

  DEVICE_METHOD items(const run_shape &run, uint32_t block) {
    UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
      uint32_t item = block * BLOCK_ITEMS + n * BLOCK_THREADS + thread_index();
      point[n] = divide(item, run.by_columns);
      column[n] = item - point[n] * run.columns;
      is_live[n] = point[n] < run.points;
    }
  }
};

using addresses = uint64_t[THREAD_ITEMS];

template <class Word>
DEVICE void move_items(const items &mine, const run_shape &, const addresses &to, const addresses &from) {
  Word word[THREAD_ITEMS];
  UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
    if (mine.is_live[n]) word[n] = load<Word>(from[n] + mine.column[n] * (uint64_t)sizeof(Word));
  }
  UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
    if (mine.is_live[n]) store(to[n] + mine.column[n] * (uint64_t)sizeof(Word), word[n]);
  }
}

/* Each aligned word of the destination is put together from the two that hold it in the source. Where those would reach
   outside the run, at most 6 bytes at each end, the first columns move a byte each. */
DEVICE void move_shifted(const run_shape &run, uint32_t column, uint64_t to, uint64_t from) {
  uint32_t lag = (uint32_t)(from - to) % 4, head = (0 - (uint32_t)to) % 4;
  if (head < lag) head += 4;
  uint32_t words = (run.bytes - head - (0 - lag) % 4) / 4, tail = head + 4 * words + column;
  uint32_t first = column - ((uint32_t)to + head) % SECTOR_BYTES / 4, low[SHIFTED_WORDS], high[SHIFTED_WORDS];
  UNROLLED for (int n = 0; n < SHIFTED_WORDS; n++) {
    uint32_t word = first + n * run.columns;
    uint64_t source = from + head - lag + 4 * (uint64_t)word;
    low[n] = word < words ? load<uint32_t>(source) : 0;
    high[n] = word < words && lag ? load<uint32_t>(source + 4) : 0;
  }
  uint8_t head_byte = column < head ? load<uint8_t>(from + column) : 0;
  uint8_t tail_byte = tail < run.bytes ? load<uint8_t>(from + tail) : 0;
  UNROLLED for (int n = 0; n < SHIFTED_WORDS; n++) {
    uint32_t word = first + n * run.columns;
    if (word < words) store(to + head + 4 * (uint64_t)word, select_bytes(low[n], high[n], 0x3210 + 0x1111 * lag));
  }
  if (column < head) store(to + column, head_byte);
  if (tail < run.bytes) store(to + tail, tail_byte);
}

template <>
DEVICE_METHOD void move_items<shifted>(const items &mine, const run_shape &run, const addresses &to,
                                       const addresses &from) {
  UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
    if (mine.is_live[n]) move_shifted(run, mine.column[n], to[n], from[n]);
  }
}

template <class Word>
DEVICE void copy_runs(const copy_arguments &a) {
  items mine(a.run, block_index());
  uint64_t at[2][THREAD_ITEMS];
  locate(a.path, a.tracks, mine.point, at);
  move_items<Word>(mine, a.run, at[TO], at[FROM]);
}

DEVICE void fill_runs(const fill_arguments &a) {
  items mine(a.run, block_index());
  uint64_t at[1][THREAD_ITEMS];
  locate(a.path, a.to, mine.point, at);
  UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
    if (!mine.is_live[n]) continue;
    uint32_t position = mine.column[n] << a.kind;
    uint64_t to = at[0][n] + position, bits = a.pattern >> position % 8 * 8;
    if (a.kind == WORD_16) store(to, packet<uint64_t, 2>{{bits, bits}});
    if (a.kind == WORD_8) store(to, bits);
    if (a.kind == WORD_4) store(to, (uint32_t)bits);
    if (a.kind == WORD_2) store(to, (uint16_t)bits);
    if (a.kind == WORD_1) store(to, (uint8_t)bits);
  }
}

/* ---- Take and put ---- */

DEVICE int64_t load_index(uint64_t address, bool is_aligned) {
  return (int64_t)(is_aligned ? load<uint64_t>(address) : load_bytes(address, 8));
}

DEVICE int64_t zero_based(int64_t index, int64_t length) { return index > 0 ? index - 1 : index + length; }

template <class Word>
DEVICE void index_runs(const index_arguments &a) {
  items mine(a.run, block_index());
  uint64_t at[3][THREAD_ITEMS];
  locate(a.path, a.tracks, mine.point, at);
  int64_t index[THREAD_ITEMS];
  UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
    index[n] = mine.is_live[n] ? load_index(at[INDICES][n], a.has_aligned_indices) : 0;
  }
  UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
    uint64_t plain = at[TO][n], indexed = at[FROM][n] + (uint64_t)zero_based(index[n], a.length) * (uint64_t)a.stride;
    mine.is_live[n] = index[n] != 0;
    at[TO][n] = a.puts ? indexed : plain;
    at[FROM][n] = a.puts ? plain : indexed;
  }
  move_items<Word>(mine, a.run, at[TO], at[FROM]);
}

DEVICE void claim_targets(const claim_arguments &a) {
  uint32_t point = block_index() * BLOCK_THREADS + thread_index();
  if (point >= a.points) return;
  uint64_t at[3];
  locate(a.path, a.tracks, point, at);
  int64_t index = load_index(at[INDICES], a.has_aligned_indices);
  uint64_t claim = at[CLAIMS] + (uint64_t)zero_based(index, a.length) * 8;
  if (a.pass == CLAIM_CLEAR) atomic_store(claim, 0);
  if (a.pass == CLAIM_BID) atomic_raise(claim, at[SURVIVOR]);
  if (a.pass == CLAIM_SETTLE) store<int64_t>(at[SURVIVOR], load<uint64_t>(claim) == at[SURVIVOR] ? index : 0);
}

/* ---- Many pieces ---- */

/* Returns the block's piece, and its number among that piece's blocks. */
DEVICE const piece_entry &piece_of_block(const pieces_arguments &a, uint32_t &block) {
  uint32_t round = divide(block_index(), a.by_round_blocks), place = block_index() - round * a.round_blocks;
  uint32_t low = 0, high = a.count, first = 0, end = a.round_blocks;
  while (high - low > 1) {
    uint32_t middle = (low + high) / 2, found = a.piece[middle].first_block;
    if (found <= place) {
      low = middle, first = found;
    } else {
      high = middle, end = found;
    }
  }
  block = round * (end - first) + place - first;
  return a.piece[low];
}

DEVICE void move_pieces(const pieces_arguments &a) {
  uint32_t block;
  const piece_entry &piece = piece_of_block(a, block);
  run_shape run = {a.points, piece.bytes, run_columns(piece.bytes, piece.kind), {piece.multiplier, piece.shift}};
  items mine(run, block);
  if (!mine.is_live[0]) return;
  uint64_t to[THREAD_ITEMS], from[THREAD_ITEMS], whole = a.whole + piece.position;
  UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
    to[n] = a.joins ? whole : piece.address;
    from[n] = a.joins ? piece.address : whole;
  }
  ROLLED for (uint32_t axis = 0; axis < a.rank; axis++) {
    uint64_t to_stride = a.joins ? a.whole_stride[axis] : piece.stride[axis];
    uint64_t from_stride = a.joins ? piece.stride[axis] : a.whole_stride[axis];
    UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
      uint32_t outer = divide(mine.point[n], a.by_size[axis]), coordinate = mine.point[n] - outer * a.size[axis];
      to[n] += coordinate * to_stride;
      from[n] += coordinate * from_stride;
      mine.point[n] = outer;
    }
  }
  switch (piece.kind) {
    case WORD_1: return move_items<uint8_t>(mine, run, to, from);
    case WORD_2: return move_items<uint16_t>(mine, run, to, from);
    case WORD_4: return move_items<uint32_t>(mine, run, to, from);
    case WORD_8: return move_items<uint64_t>(mine, run, to, from);
    case WORD_16: return move_items<word16>(mine, run, to, from);
    default: return move_items<shifted>(mine, run, to, from);
  }
}
