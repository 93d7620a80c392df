/* Loading and storing a program's operands. */
#pragma once

#include "convert.cuh"

/* One value of the program, at each of a thread's points. */
template <class Lane>
struct lanes {
  static constexpr int COUNT = LANE_BYTES / sizeof(Lane), QUADS = COUNT / QUAD;
  Lane at[COUNT];
};

/* A thread's quads: the first point of each, and how many of its points exist. */
template <int Quads>
struct quads {
  uint32_t first[Quads], length[Quads];

  DEVICE_METHOD void set(int quad, uint32_t row_start, uint32_t row_length, uint32_t position) {
    first[quad] = row_start + position;
    length[quad] = position < row_length ? least<uint32_t>(row_length - position, QUAD) : 0;
  }

  DEVICE_METHOD bool has(int lane) const { return (uint32_t)lane % QUAD < length[lane / QUAD]; }

  DEVICE_METHOD bool are_whole() const {
    uint32_t all = 0;
    UNROLLED for (int quad = 0; quad < Quads; quad++) all |= length[quad];
    return all % QUAD == 0;
  }
};

template <int N>
DEVICE void locate_operand(const program_code &code, const program_operand &operand, uint32_t (&point)[N],
                           uint64_t (&address)[N]) {
  const operand_axis *axis = code.axis + operand.first_axis;
  UNROLLED for (int n = 0; n < N; n++) address[n] = operand.base + point[n] * axis->delta;
  ROLLED for (uint32_t a = 1; a < operand.rank; a++) {
    UNROLLED for (int n = 0; n < N; n++) {
      point[n] = divide(point[n], axis[a - 1].size);
      address[n] += point[n] * axis[a].delta;
    }
  }
}

template <bool Stores, class Word, class Lane, int Quads>
DEVICE void move_vectors(const quads<Quads> &mine, const uint64_t (&address)[Quads], lanes<Lane> &value) {
  constexpr int WORDS = sizeof(Word) == 8 ? 2 : QUAD;
  using vector = packet<Word, WORDS>;
  UNROLLED for (int first = 0; first < Quads * QUAD; first += WORDS) {
    uint64_t place = address[first / QUAD] + first % QUAD * sizeof(Word);
    vector words = {};
    if (Stores) {
      UNROLLED for (int i = 0; i < WORDS; i++) words.part[i] = (Word)value.at[first + i];
      if (mine.length[first / QUAD]) store(place, words);
    } else {
      if (mine.length[first / QUAD]) words = load<vector>(place);
      UNROLLED for (int i = 0; i < WORDS; i++) value.at[first + i] = (Lane)words.part[i];
    }
  }
}

template <class Word, class Lane, int Quads>
DEVICE void load_repeated(const quads<Quads> &mine, const uint64_t (&address)[Quads], lanes<Lane> &value) {
  UNROLLED for (int quad = 0; quad < Quads; quad++) {
    Lane word = mine.length[quad] ? (Lane)load<Word>(address[quad]) : 0;
    UNROLLED for (int i = 0; i < QUAD; i++) value.at[quad * QUAD + i] = word;
  }
}

template <bool Stores, class Word, class Lane, int Quads>
DEVICE void move_singly(const quads<Quads> &mine, const uint64_t (&address)[Quads * QUAD], lanes<Lane> &value) {
  UNROLLED for (int n = 0; n < Quads * QUAD; n++) {
    if (!Stores) value.at[n] = mine.has(n) ? (Lane)load<Word>(address[n]) : 0;
    if (Stores && mine.has(n)) store(address[n], (Word)value.at[n]);
  }
}

template <class Lane, class Visitor>
DEVICE void with_word_of(uint32_t width, Visitor visit) {
  if (width == 4) return visit(uint32_t());
  if (width == 1) return visit(uint8_t());
  if (sizeof(Lane) == 4 || width == 2) return visit(uint16_t());
  visit(Lane());
}

template <bool Stores, class Lane, int Quads>
DEVICE void move_operand(const program_code &code, const program_operand &operand, const quads<Quads> &mine,
                         lanes<Lane> &value) {
  constexpr int COUNT = Quads * QUAD;
  uint64_t address[COUNT];
  if (operand.mode <= OPERAND_STEPPED && mine.are_whole()) {
    uint32_t point[Quads];
    uint64_t start[Quads];
    UNROLLED for (int quad = 0; quad < Quads; quad++) point[quad] = mine.first[quad];
    locate_operand(code, operand, point, start);
    if (operand.mode == OPERAND_VECTOR)
      return with_word_of<Lane>(operand.width,
                                [&](auto word) { move_vectors<Stores, decltype(word)>(mine, start, value); });
    if (!Stores && operand.mode == OPERAND_REPEATED)
      return with_word_of<Lane>(operand.width, [&](auto word) { load_repeated<decltype(word)>(mine, start, value); });
    UNROLLED for (int n = 0; n < COUNT; n++) {
      address[n] = n % QUAD ? address[n - 1] + code.axis[operand.first_axis].delta : start[n / QUAD];
    }
  } else {
    uint32_t point[COUNT];
    UNROLLED for (int n = 0; n < COUNT; n++) point[n] = mine.first[n / QUAD] + n % QUAD;
    locate_operand(code, operand, point, address);
  }
  if (operand.mode != OPERAND_UNALIGNED)
    return with_word_of<Lane>(operand.width,
                              [&](auto word) { move_singly<Stores, decltype(word)>(mine, address, value); });
  UNROLLED for (int n = 0; n < COUNT; n++) {
    if (!Stores) value.at[n] = mine.has(n) ? (Lane)load_bytes(address[n], operand.width) : 0;
    if (Stores && mine.has(n)) store_bytes(address[n], operand.width, value.at[n]);
  }
}
