/* Splits and concats of narrow pieces, and transposes of a few channels. A tile of the whole's rows lies in shared
   memory as it does in the whole, so both sides of the move are long contiguous runs in global memory. */
#pragma once

#include "walk.cuh"

struct weave_tile {
  uint64_t whole;
  int64_t first_row;
  uint32_t rows;
  uint32_t lead; /* shared offset of the first row: offsets agree with addresses modulo WEAVE_WINDOW */
};

DEVICE uint32_t shared_offset(const weave_arguments &a, uint32_t offset) {
  return offset + (offset >> (a.skew + 2)) * 4;
}

/* One run of the whole: some bytes up to a window's boundary, then whole windows, then what remains. */
struct whole_run {
  uint64_t address;
  uint32_t offset, head, body, tail;

  DEVICE_METHOD whole_run(const weave_arguments &a, const weave_tile &tile, uint32_t run) {
    uint32_t bytes = a.is_one_run ? (run == 0) * tile.rows * a.row_bytes : (run < tile.rows) * a.row_bytes;
    address = tile.whole + run * (uint64_t)a.pitch;
    offset = tile.lead + run * a.shared_pitch;
    head = least((0 - (uint32_t)address) % WEAVE_WINDOW, bytes);
    tail = (bytes - head) % WEAVE_WINDOW;
    body = bytes - head - tail;
  }
};

template <bool Joins>
DEVICE void move_windows(const weave_arguments &a, const weave_tile &tile) {
  uint32_t count = a.is_one_run ? a.windows : a.windows * tile.rows;
  ROLLED for (uint32_t first = thread_index(); first < count; first += BLOCK_ITEMS) {
    word16 window[THREAD_ITEMS];
    uint32_t offset[THREAD_ITEMS];
    bool is_live[THREAD_ITEMS];
    UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
      uint32_t item = first + n * BLOCK_THREADS, number = divide(item, a.by_windows);
      uint32_t position = (item - number * a.windows) * WEAVE_WINDOW;
      whole_run run(a, tile, number);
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
DEVICE void move_edges(const weave_arguments &a, const weave_tile &tile) {
  constexpr uint32_t EDGE_WORDS = 2 * WEAVE_WINDOW / sizeof(Word);
  uint32_t count = a.is_one_run ? EDGE_WORDS : a.has_edges * tile.rows * EDGE_WORDS;
  ROLLED for (uint32_t item = thread_index(); item < count; item += BLOCK_THREADS) {
    whole_run run(a, tile, item / EDGE_WORDS);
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

/* A strand's part of a tile. It moves in packets of 4 aligned bytes, of which the first and last may be incomplete.
   IsSingle, for strands of one word, spares a division for each word. */
template <class Word, bool IsSingle>
struct strand_run {
  static constexpr int WORDS = 4 / sizeof(Word);
  using full_packet = packet<Word, WORDS>;
  const weave_arguments &a;
  uint64_t aligned;
  uint32_t early, words, offset, gap, reciprocal;

  DEVICE_METHOD strand_run(const weave_arguments &arguments, const weave_tile &tile, const strand &piece)
      : a(arguments) {
    uint64_t address = piece.address + (uint64_t)tile.first_row * piece.bytes;
    aligned = address & ~(uint64_t)3;
    early = WORDS == 1 ? 0 : (uint32_t)address % 4 / sizeof(Word);
    words = tile.rows * piece.bytes / sizeof(Word);
    offset = tile.lead + piece.position;
    gap = a.shared_pitch - piece.bytes;
    reciprocal = piece.reciprocal;
  }

  DEVICE_METHOD uint32_t packets() const { return (early + words + WORDS - 1) / WORDS; }
  DEVICE_METHOD bool has(uint32_t number, int i) const { return number * WORDS + i - early < words; }
  DEVICE_METHOD bool is_full(uint32_t number) const { return has(number, 0) && has(number, WORDS - 1); }
  DEVICE_METHOD uint64_t address(uint32_t number, int i = 0) const { return aligned + number * 4 + i * sizeof(Word); }

  DEVICE_METHOD uint32_t place(uint32_t number, int i) const {
    uint32_t word = number * WORDS + i - early;
    if (IsSingle) return shared_offset(a, offset + word * a.shared_pitch);
    return shared_offset(a, offset + word * (uint32_t)sizeof(Word) + divide(word, {reciprocal, 31}) * gap);
  }

  /* The first and last packets, a word for each of the first lanes. */
  template <bool Joins>
  DEVICE_METHOD void move_ends(uint32_t lane) const {
    uint32_t number = lane < WORDS ? 0 : packets() - 1, i = lane % WORDS;
    if (WORDS == 1 || lane >= least(packets(), 2u) * WORDS || is_full(number) || !has(number, i)) return;
    if (Joins) {
      store_shared(place(number, i), load<Word>(address(number, i)));
    } else {
      store(address(number, i), load_shared<Word>(place(number, i)));
    }
  }

  template <bool Joins>
  DEVICE_METHOD void move(uint32_t lane, uint32_t team) const {
    ROLLED for (uint32_t first = lane; first < packets(); first += THREAD_ITEMS * team) {
      full_packet value[THREAD_ITEMS];
      UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
        if (Joins && is_full(first + n * team)) value[n] = load<full_packet>(address(first + n * team));
      }
      UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
        uint32_t number = first + n * team;
        if (!is_full(number)) continue;
        UNROLLED for (int i = 0; i < WORDS; i++) {
          if (Joins) store_shared(place(number, i), value[n].part[i]);
          if (!Joins) value[n].part[i] = load_shared<Word>(place(number, i));
        }
        if (!Joins) store(address(number), value[n]);
      }
    }
    move_ends<Joins>(lane);
  }
};

template <class Word, bool Joins>
DEVICE void move_strands(const weave_arguments &a, const weave_tile &tile) {
  uint32_t team = 1u << a.team_log, lane = thread_index() & (team - 1);
  ROLLED for (uint32_t i = thread_index() >> a.team_log; i < a.count; i += BLOCK_THREADS >> a.team_log) {
    if (a.strands[i].bytes == sizeof(Word)) {
      strand_run<Word, true>(a, tile, a.strands[i]).template move<Joins>(lane, team);
    } else {
      strand_run<Word, false>(a, tile, a.strands[i]).template move<Joins>(lane, team);
    }
  }
}

template <class Word, bool Joins>
DEVICE void weave_rows(const weave_arguments &a) {
  uint64_t at[WEAVE_TRACKS];
  locate(a.tiles, a.tracks, block_index(), at);
  weave_tile tile = {at[WEAVE_WHOLE], (int64_t)at[WEAVE_FIRST_ROW],
                     (uint32_t)least<uint64_t>(at[WEAVE_ROWS_LEFT], a.tile_rows),
                     (uint32_t)at[WEAVE_WHOLE] % WEAVE_WINDOW};
  if (Joins) {
    move_strands<Word, Joins>(a, tile);
    barrier();
  }
  move_windows<Joins>(a, tile);
  move_edges<Word, Joins>(a, tile);
  if (!Joins) {
    barrier();
    move_strands<Word, Joins>(a, tile);
  }
}
