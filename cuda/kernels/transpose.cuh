/* Permutations of any rank. Each thread works out once where its cells lie in a tile, and then moves several tiles. */
#pragma once

#include "walk.cuh"

/* A cell of one word. Narrow words take a whole bank in shared memory. */
template <class Word, class Held = Word>
struct plain_cell {
  using held = Held;
  DEVICE held read(uint64_t address, int64_t) { return load<Word>(address); }
  DEVICE void write(uint64_t address, int64_t, held value) { store(address, (Word)value); }
};

DEVICE packet<uint32_t, 2> transposed(packet<uint32_t, 2> square) {
  return {{select_bytes(square.part[0], square.part[1], 0x5410), select_bytes(square.part[0], square.part[1], 0x7632)}};
}

DEVICE packet<uint32_t, 4> transposed(packet<uint32_t, 4> square) {
  auto front = transposed(packet<uint32_t, 2>{
      {select_bytes(square.part[0], square.part[1], 0x5140), select_bytes(square.part[2], square.part[3], 0x5140)}});
  auto back = transposed(packet<uint32_t, 2>{
      {select_bytes(square.part[0], square.part[1], 0x7362), select_bytes(square.part[2], square.part[3], 0x7362)}});
  return {{front.part[0], front.part[1], back.part[0], back.part[1]}};
}

/* A cell of Side by Side narrow elements. Each of its lines is a 4-byte word, and it is transposed in registers. */
template <int Side>
struct packed_cell {
  using held = packet<uint32_t, Side>;

  DEVICE held read(uint64_t address, int64_t stride) {
    held square;
    UNROLLED for (int i = 0; i < Side; i++) square.part[i] = load<uint32_t>(address + i * stride);
    return square;
  }

  DEVICE void write(uint64_t address, int64_t stride, held square) {
    square = transposed(square);
    UNROLLED for (int i = 0; i < Side; i++) store(address + i * stride, square.part[i]);
  }
};

/* A cell of 2 by 2 elements of 4 bytes. */
struct paired_cell {
  using held = word16;
  using line = packet<uint32_t, 2>;

  DEVICE held read(uint64_t address, int64_t stride) {
    line top = load<line>(address), bottom = load<line>(address + stride);
    return {{top.part[0], bottom.part[0], top.part[1], bottom.part[1]}};
  }

  DEVICE void write(uint64_t address, int64_t stride, held square) {
    store(address, line{{square.part[0], square.part[1]}});
    store(address + stride, line{{square.part[2], square.part[3]}});
  }
};

/* Where a tile lies. One thread works that out, and leaves it at the start of shared memory for the others. */
struct tile_origin {
  packet<uint64_t, 2> address;
  uint32_t bounds; /* the last coordinates inside the tensor, each under a guard bit that a borrow would clear */
  static constexpr uint32_t GUARDS = 0x80008000, OUTSIDE = 0x7fff;

  DEVICE void publish(const transpose_arguments &a, uint32_t tile, uint32_t turn) {
    uint64_t at[ORIGIN_TRACKS];
    locate(a.tiles, a.origin, tile, at);
    store_shared(turn * ORIGIN_BYTES, packet<uint64_t, 2>{{at[TO], at[FROM]}});
    store_shared(turn * ORIGIN_BYTES + sizeof address,
                 GUARDS | (uint32_t)least<uint64_t>(at[LEFT_ON_FIRST_CUT] - 1, BLOCK_ITEMS) |
                     (uint32_t)least<uint64_t>(at[LEFT_ON_SECOND_CUT] - 1, BLOCK_ITEMS) << 16);
  }

  DEVICE_METHOD explicit tile_origin(uint32_t turn)
      : address(load_shared<packet<uint64_t, 2>>(turn * ORIGIN_BYTES)),
        bounds(load_shared<uint32_t>(turn * ORIGIN_BYTES + sizeof address)) {}

  DEVICE_METHOD bool has(uint32_t place) const { return ((bounds - place) & GUARDS) == GUARDS; }
};

/* A thread's cells, in the order of one side. */
template <class Cell>
struct tile_cells {
  using held = typename Cell::held;
  uint32_t at[TILE_TRACKS][THREAD_ITEMS];

  DEVICE_METHOD tile_cells(const transpose_arguments &a, int side) {
    uint32_t cell[THREAD_ITEMS];
    UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) cell[n] = n * BLOCK_THREADS + thread_index();
    locate(a.order[side].path, a.order[side].tracks, cell, at);
    UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
      at[TILE_SLOT][n] = skewed(side == TO ? cell[n] : at[TILE_SLOT][n], a.skew) * sizeof(held) + ORIGINS_BYTES;
      if (cell[n] >= a.cells) at[TILE_PLACE][n] = tile_origin::OUTSIDE;
    }
  }

  DEVICE_METHOD void read(const transpose_arguments &a, const tile_origin &tile, held (&value)[THREAD_ITEMS]) const {
    UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
      if (!tile.has(at[TILE_PLACE][n])) continue;
      value[n] = Cell::read(tile.address.part[FROM] + (int32_t)at[TILE_OFFSET][n], a.line_stride[FROM]);
    }
  }

  DEVICE_METHOD void share(const tile_origin &tile, const held (&value)[THREAD_ITEMS]) const {
    UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
      if (tile.has(at[TILE_PLACE][n])) store_shared(at[TILE_SLOT][n], value[n]);
    }
  }

  DEVICE_METHOD void write(const transpose_arguments &a, const tile_origin &tile) const {
    UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
      if (!tile.has(at[TILE_PLACE][n])) continue;
      Cell::write(tile.address.part[TO] + at[TILE_OFFSET][n], a.line_stride[TO], load_shared<held>(at[TILE_SLOT][n]));
    }
  }
};

template <class Cell>
DEVICE void transpose_tiles(const transpose_arguments &a) {
  uint32_t first = block_index() * a.block_tiles, turns = least(a.block_tiles, a.tile_count - first), turn = 0;
  if (thread_index() < turns) tile_origin::publish(a, first + thread_index(), thread_index());
  const tile_cells<Cell> source(a, FROM);
  barrier();
  typename Cell::held value[THREAD_ITEMS];
  source.read(a, tile_origin(0), value);
  const tile_cells<Cell> destination(a, TO);
  /* Origins are read anew at each use, since there are no registers to spare for two. */
  ROLLED while (true) {
    source.share(tile_origin(turn), value);
    barrier();
    /* The next tile's loads are in flight while this one is written. */
    if (turn + 1 < turns) source.read(a, tile_origin(turn + 1), value);
    destination.write(a, tile_origin(turn));
    if (++turn == turns) return;
    barrier();
  }
}
