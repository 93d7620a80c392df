/* Splits and concats of narrow pieces, and transposes of a few channels. A tile of the whole's rows lies in shared
   memory as it does in the whole, so both sides of the move are long contiguous runs in global memory. */
#pragma once

#include "walk.cuh"

struct interleave_tile {
  uint64_t whole;
  int64_t first_row;
  uint32_t rows;
  uint32_t lead; /* shared offset of the first row: offsets agree with addresses modulo INTERLEAVE_WINDOW */
};

DEVICE uint32_t shared_offset(const interleave_arguments &a, uint32_t offset) {
  return offset + (offset >> (a.skew + 2)) * 4;
}

/* One run of the whole: some bytes up to a window's boundary, then whole windows, then what remains. */
struct whole_run {
  uint64_t address;
  uint32_t offset, head, body, tail;

  DEVICE_METHOD whole_run(const interleave_arguments &a, const interleave_tile &tile, uint32_t run, bool is_one_run) {
    uint32_t bytes = is_one_run ? tile.rows * a.row_bytes : (run < tile.rows) * a.row_bytes;
    address = tile.whole + run * (uint64_t)a.pitch;
    offset = tile.lead + run * a.shared_pitch;
    head = least((0 - (uint32_t)address) % INTERLEAVE_WINDOW, bytes);
    tail = (bytes - head) % INTERLEAVE_WINDOW;
    body = bytes - head - tail;
  }
};

template <bool Joins, bool IsOneRun>
DEVICE void move_windows(const interleave_arguments &a, const interleave_tile &tile) {
  uint32_t count = IsOneRun ? a.windows : a.windows * tile.rows;
  ROLLED for (uint32_t first = thread_index(); first < count; first += BLOCK_ITEMS) {
    word16 window[THREAD_ITEMS];
    uint32_t offset[THREAD_ITEMS];
    bool is_live[THREAD_ITEMS];
    UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
      uint32_t item = first + n * BLOCK_THREADS, number = IsOneRun ? 0 : divide(item, a.by_windows);
      uint32_t position = (item - number * a.windows) * INTERLEAVE_WINDOW;
      whole_run run(a, tile, number, IsOneRun);
      offset[n] = shared_offset(a, run.offset + run.head + position);
      is_live[n] = position < run.body;
      if (!is_live[n]) continue;
      if (Joins) {
        UNROLLED for (int i = 0; i < 4; i++) window[n].part[i] = load_shared<uint32_t>(offset[n] + 4 * i);
        store(run.address + run.head + position, window[n]);
      } else {
        window[n] = load<word16>(run.address + run.head + position);
      }
    }
    UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
      UNROLLED for (int i = 0; i < 4; i++) {
        if (!Joins && is_live[n]) store_shared(offset[n] + 4 * i, window[n].part[i]);
      }
    }
  }
}

template <class Word, bool Joins>
DEVICE void move_edges(const interleave_arguments &a, const interleave_tile &tile) {
  constexpr uint32_t EDGE_WORDS = 2 * INTERLEAVE_WINDOW / sizeof(Word);
  uint32_t count = a.is_one_run ? EDGE_WORDS : a.has_edges * tile.rows * EDGE_WORDS;
  ROLLED for (uint32_t item = thread_index(); item < count; item += BLOCK_THREADS) {
    whole_run run(a, tile, item / EDGE_WORDS, a.is_one_run);
    uint32_t position = item % EDGE_WORDS * sizeof(Word);
    if (position >= run.head + run.tail) continue;
    if (position >= run.head) position += run.body;
    uint32_t offset = shared_offset(a, run.offset + position);
    if (Joins) {
      store(run.address + position, load_shared<Word>(offset));
    } else {
      store_shared(offset, load<Word>(run.address + position));
    }
  }
}

/* A strand's part of a tile: some words up to a window's boundary, then whole windows, then what remains.
   IsSingle, for strands of one word, spares a division for each word. */
template <class Word, bool Joins, bool IsSingle>
struct strand_run {
  static constexpr uint32_t WORDS = INTERLEAVE_WINDOW / sizeof(Word), PACKED = 4 / sizeof(Word),
                            BITS = 8 * sizeof(Word);
  const interleave_arguments &a;
  uint64_t address;
  uint32_t words, head, end, offset, gap, reciprocal;

  DEVICE_METHOD strand_run(const interleave_arguments &arguments, const interleave_tile &tile, const strand &piece)
      : a(arguments) {
    address = piece.address + (uint64_t)tile.first_row * piece.bytes;
    words = tile.rows * piece.bytes / sizeof(Word);
    head = least<uint32_t>((0 - (uint32_t)address) % INTERLEAVE_WINDOW / sizeof(Word), words);
    end = words - (words - head) % WORDS;
    offset = tile.lead + piece.position;
    gap = a.shared_pitch - piece.bytes;
    reciprocal = piece.reciprocal;
  }

  DEVICE_METHOD uint64_t global(uint32_t word) const { return address + word * (uint64_t)sizeof(Word); }

  DEVICE_METHOD uint32_t place(uint32_t word) const {
    if (IsSingle) return shared_offset(a, offset + word * a.shared_pitch);
    return shared_offset(a, offset + word * (uint32_t)sizeof(Word) + divide(word, {reciprocal, 32}) * gap);
  }

  DEVICE_METHOD word16 gather(uint32_t first) const {
    word16 window = {};
    UNROLLED for (uint32_t i = 0; i < WORDS; i++) {
      window.part[i / PACKED] += (uint32_t)load_shared<Word>(place(first + i)) << i % PACKED * BITS;
    }
    return window;
  }

  DEVICE_METHOD void scatter(uint32_t first, word16 window) const {
    UNROLLED for (uint32_t i = 0; i < WORDS; i++) {
      store_shared(place(first + i), (Word)(window.part[i / PACKED] >> i % PACKED * BITS));
    }
  }

  DEVICE_METHOD void move(uint32_t lane, uint32_t team) const {
    constexpr int IN_FLIGHT = Joins ? THREAD_ITEMS : 1;
    ROLLED for (uint32_t first = head + lane * WORDS; first < end; first += IN_FLIGHT * team * WORDS) {
      word16 window[IN_FLIGHT];
      UNROLLED for (int n = 0; n < IN_FLIGHT; n++) {
        if (Joins && first + n * team * WORDS < end) window[n] = load<word16>(global(first + n * team * WORDS));
      }
      UNROLLED for (int n = 0; n < IN_FLIGHT; n++) {
        if (Joins && first + n * team * WORDS < end) scatter(first + n * team * WORDS, window[n]);
      }
      if (!Joins) store(global(first), gather(first));
    }
    ROLLED for (uint32_t item = lane; item < head + words - end; item += team) {
      uint32_t word = item < head ? item : item - head + end;
      if (Joins) store_shared(place(word), load<Word>(global(word)));
      if (!Joins) store(global(word), load_shared<Word>(place(word)));
    }
  }
};

template <class Word, bool Joins>
DEVICE void move_strands(const interleave_arguments &a, const interleave_tile &tile) {
  uint32_t team = 1u << a.team_log, lane = thread_index() & (team - 1);
  ROLLED for (uint32_t i = thread_index() >> a.team_log; i < a.count; i += BLOCK_THREADS >> a.team_log) {
    if (a.strands[i].bytes == sizeof(Word)) {
      strand_run<Word, Joins, true>(a, tile, a.strands[i]).move(lane, team);
    } else {
      strand_run<Word, Joins, false>(a, tile, a.strands[i]).move(lane, team);
    }
  }
}

template <class Word, bool Joins>
DEVICE void interleave_rows(const interleave_arguments &a) {
  uint64_t at[INTERLEAVE_TRACKS];
  locate(a.tiles, a.tracks, block_index(), at);
  interleave_tile tile = {at[INTERLEAVE_WHOLE], (int64_t)at[INTERLEAVE_FIRST_ROW],
                          (uint32_t)least<uint64_t>(at[INTERLEAVE_ROWS_LEFT], a.tile_rows),
                          (uint32_t)at[INTERLEAVE_WHOLE] % INTERLEAVE_WINDOW};
  if (Joins) {
    move_strands<Word, Joins>(a, tile);
    barrier();
  }
  if (a.is_one_run) {
    move_windows<Joins, true>(a, tile);
  } else {
    move_windows<Joins, false>(a, tile);
  }
  move_edges<Word, Joins>(a, tile);
  if (!Joins) {
    barrier();
    move_strands<Word, Joins>(a, tile);
  }
}
