/* Reductions. The order of folding depends only on the plan, so results repeat from run to run and from GPU to GPU. */
#pragma once

#include "program.cuh"

using partial = packet<uint64_t, PARTIAL_BYTES / 8>;

struct folder {
  const fold_arguments &a;
  uint32_t row, lane;
  uint64_t value = 0, position = UINT64_MAX;

  DEVICE_METHOD folder(const fold_arguments &arguments, uint32_t row_block) : a(arguments) {
    row = (row_block << a.shape.row_log) + (thread_index() >> a.shape.row_shift & ((1u << a.shape.row_log) - 1));
    lane = thread_index() >> a.shape.lane_shift & (lane_count() - 1);
  }

  DEVICE_METHOD uint32_t lane_count() const { return 1u << a.shape.lane_log; }
  DEVICE_METHOD bool seeks_extreme() const { return a.fold >= KERF_FOLD_MIN; }
  DEVICE_METHOD bool seeks_position() const { return a.fold >= KERF_FOLD_ARGMIN; }
  DEVICE_METHOD bool adds_integers() const { return a.fold == KERF_FOLD_SUM && !is_float(a.family); }
  DEVICE_METHOD uint64_t flip() const { return a.fold == KERF_FOLD_MIN || a.fold == KERF_FOLD_ARGMIN ? UINT64_MAX : 0; }

  DEVICE_METHOD void keep_better(uint64_t key, uint64_t where) {
    if (key < value || (key == value && where > position)) return;
    value = key;
    position = where;
  }

  DEVICE_METHOD void add_float(double term) { value = to_bits(from_bits<double>(value) + term); }

  DEVICE_METHOD void merge(partial other) {
    if (seeks_extreme()) return keep_better(other.part[0], other.part[1]);
    if (!adds_integers()) return add_float(from_bits<double>(other.part[0]));
    value += other.part[0];
  }

  /* NaN has the highest key. Where a position is sought, the two zeros tie. */
  DEVICE_METHOD uint64_t key_of(uint64_t bits) const {
    if (!is_float(a.family)) return rising_key(bits, a.family) ^ flip();
    double number = a.family == LANE_F32 ? from_bits<float>(bits) : from_bits<double>(bits);
    if (seeks_position() && number == 0) number = 0;
    return number != number ? UINT64_MAX : rising_key(to_bits(number), LANE_F64) ^ flip();
  }

  template <class Lane, int Quads>
  DEVICE_METHOD void add(lanes<Lane> &values, const quads<Quads> &mine) {
    if (mine.length[Quads - 1] < QUAD) {
      UNROLLED for (int n = 0; n < Quads * QUAD; n++) values.at[n] = mine.has(n) ? values.at[n] : 0;
    }
    auto for_each = [&](auto visit) {
      UNROLLED for (int n = 0; n < Quads * QUAD; n++) visit(interpreter<Lane>::widened(values.at[n], a.family));
    };
    if (a.family == LANE_F32) return for_each([&](uint64_t bits) { add_float(from_bits<float>(bits)); });
    if (adds_integers()) return for_each([&](uint64_t bits) { value += bits; });
    for_each([&](uint64_t bits) { add_float(as_double(bits, a.family)); });
  }

  template <class Lane, int Quads>
  DEVICE_METHOD void take(lanes<Lane> &values, const quads<Quads> &mine, uint64_t position_of_point_0) {
    if (!seeks_extreme()) return add(values, mine);
    UNROLLED for (int n = 0; n < Quads * QUAD; n++) {
      uint64_t bits = interpreter<Lane>::widened(values.at[n], a.family);
      if (mine.has(n)) keep_better(key_of(bits), position_of_point_0 + mine.first[n / QUAD] + n % QUAD);
    }
  }

  /* Leaves each row's fold in its lane 0. In each round the upper half of the remaining lanes hands over. */
  DEVICE_METHOD void merge_lanes() {
    uint32_t mine = a.shape.shared_offset + thread_index() * sizeof(partial);
    ROLLED for (uint32_t half = lane_count() / 2; half > 0; half /= 2) {
      if (lane >= half && lane < 2 * half) store_shared(mine, partial{{value, position}});
      barrier();
      if (lane < half) merge(load_shared<partial>(mine + (half << a.shape.lane_shift) * sizeof(partial)));
    }
  }

  DEVICE_METHOD void store_result() const {
    uint64_t bits = value;
    uint32_t family = is_float(a.family) ? (uint32_t)LANE_F64 : a.family;
    if (seeks_position()) {
      bits = position + 1;
      family = LANE_SIGNED;
    } else if (seeks_extreme()) {
      bits = is_float(family) && value == UINT64_MAX ? to_bits((double)NAN) : from_rising_key(value ^ flip(), family);
    } else if (a.fold != KERF_FOLD_SUM) {
      double mean = from_bits<double>(value) / a.divisor;
      bits = to_bits(a.fold == KERF_FOLD_ROOT_MEAN ? sqrt(mean) : mean);
      family = LANE_F64;
    }
    uint64_t to[1];
    locate(a.path, a.to, row, to);
    store_element(to[0], a.width, convert(bits, family, a.dtype));
  }

  DEVICE_METHOD bool has_row() const { return row < a.shape.rows; }
  DEVICE_METHOD uint64_t partial_address(uint32_t part) const {
    return a.partials + ((uint64_t)row * a.parts + part) * sizeof(partial);
  }
};

template <class Lane>
DEVICE void reduce_rows(const reduce_arguments &a) {
  constexpr int QUADS = lanes<Lane>::QUADS;
  uint32_t row_block = divide(block_index(), a.by_launch_parts), part = block_index() - row_block * a.launch_parts;
  folder fold(a.fold, row_block);
  uint32_t quad_step = fold.lane_count() * QUAD, turn_points = quad_step * QUADS;
  uint32_t row_start = fold.row * a.length, length = fold.has_row() ? a.length : 0;
  ROLLED for (uint32_t at = part * turn_points + fold.lane * QUAD; at < length; at += a.launch_parts * turn_points) {
    quads<QUADS> mine;
    UNROLLED for (int quad = 0; quad < QUADS; quad++) mine.set(quad, row_start, length, at + quad * quad_step);
    interpreter<Lane> machine;
    machine.template run<false>(a.code, mine);
    fold.take(machine.result, mine, a.first_position - row_start);
  }
  fold.merge_lanes();
  if (fold.lane > 0 || !fold.has_row()) return;
  if (a.fold.parts == 1) return fold.store_result();
  store(fold.partial_address(a.first_part + part), partial{{fold.value, fold.position}});
}

DEVICE void fold_parts(const fold_arguments &a) {
  folder fold(a, block_index());
  ROLLED for (uint32_t part = fold.lane; part < a.parts && fold.has_row(); part += fold.lane_count()) {
    fold.merge(load<partial>(fold.partial_address(part)));
  }
  fold.merge_lanes();
  if (fold.lane == 0 && fold.has_row()) fold.store_result();
}
