/* Reductions. The order of reducing depends only on the plan, so results repeat from run to run and from GPU to GPU. */
#pragma once

#include "program.cuh"

using partial = packet<uint64_t, PARTIAL_BYTES / 8>;

/* Zero adds nothing to a sum, and no key is lower. */
template <class Lane, int Quads>
DEVICE void clear_absent(lanes<Lane> &values, const quads<Quads> &mine) {
  if (mine.length[Quads - 1] == QUAD) return;
  UNROLLED for (int n = 0; n < Quads * QUAD; n++) values.at[n] = mine.has(n) ? values.at[n] : 0;
}

struct folder {
  const combine_arguments &a;
  uint32_t row, lane;
  uint64_t value = 0, position = UINT64_MAX;

  DEVICE_METHOD folder(const combine_arguments &arguments, uint32_t row_block) : a(arguments) {
    row = (row_block << a.shape.row_log) + (thread_index() >> a.shape.row_shift & ((1u << a.shape.row_log) - 1));
    lane = thread_index() >> a.shape.lane_shift & (lane_count() - 1);
  }

  DEVICE_METHOD uint32_t lane_count() const { return 1u << a.shape.lane_log; }
  DEVICE_METHOD bool seeks_extreme() const { return a.reduction >= KERF_REDUCE_MIN; }
  DEVICE_METHOD bool seeks_position() const { return a.reduction >= KERF_REDUCE_ARGMIN; }
  DEVICE_METHOD bool adds_integers() const { return a.reduction == KERF_REDUCE_SUM && !is_float(a.family); }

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

  /* Keys order as the values do, or the other way round for a minimum. */
  template <class Key>
  DEVICE_METHOD Key flip() const {
    return (Key)((a.family == LANE_UNSIGNED ? 0 : a.top_bit) ^ a.flip);
  }

  /* NaN has the highest key. Where a position is sought, adding zero makes the two zeros tie. */
  template <class Float, class Key>
  DEVICE_METHOD Key float_key(Key bits) const {
    Float number = from_bits<Float>(bits) + (seeks_position() ? (Float)0 : -(Float)0);
    Key magnitude_bits = (Key)((std::make_signed_t<Key>)to_bits(number) >> (8 * sizeof(Key) - 1)) >> 1;
    return number != number ? ~(Key)0 : (Key)to_bits(number) ^ magnitude_bits ^ flip<Key>();
  }

  /* The highest key of a float comes back as a NaN. */
  DEVICE_METHOD uint64_t from_key() const {
    uint64_t bits = value ^ flip<uint64_t>();
    if (a.family == LANE_UNSIGNED || !(bits & a.top_bit)) return bits;
    return is_float(a.family) ? bits ^ (a.top_bit - 1) : bits | (0 - a.top_bit);
  }

  template <class Lane, int Quads>
  DEVICE_METHOD void compare(lanes<Lane> &values, const quads<Quads> &mine, uint64_t position_of_point_0) {
    auto to_keys = [&](auto key_of) {
      UNROLLED for (int n = 0; n < Quads * QUAD; n++) values.at[n] = (Lane)key_of(values.at[n]);
    };
    if (a.family == LANE_F32) {
      to_keys([&](Lane bits) { return float_key<float>((uint32_t)bits); });
    } else if (sizeof(Lane) == 8 && a.family == LANE_F64) {
      to_keys([&](Lane bits) { return float_key<double>((uint64_t)bits); });
    } else {
      to_keys([&](Lane bits) { return bits ^ flip<Lane>(); });
    }
    clear_absent(values, mine);
    Lane best = values.at[0];
    uint32_t point = mine.first[0];
    UNROLLED for (int n = 1; n < Quads * QUAD; n++) {
      if (values.at[n] > best) best = values.at[n], point = mine.first[n / QUAD] + n % QUAD;
    }
    keep_better(best, position_of_point_0 + point);
  }

  template <class Lane, int Quads>
  DEVICE_METHOD void add(lanes<Lane> &values, const quads<Quads> &mine) {
    clear_absent(values, mine);
    auto for_each = [&](auto visit) {
      UNROLLED for (int n = 0; n < Quads * QUAD; n++) visit(interpreter<Lane>::widened(values.at[n], a.family));
    };
    if (a.family == LANE_F32) return for_each([&](uint64_t bits) { add_float(from_bits<float>(bits)); });
    if (adds_integers()) return for_each([&](uint64_t bits) { value += bits; });
    for_each([&](uint64_t bits) { add_float(as_double(bits, a.family)); });
  }

  /* Leaves each row's reduction in its lane 0. In each round the upper half of the remaining lanes hands over. */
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
      bits = from_key();
      family = a.family;
    } else if (a.reduction != KERF_REDUCE_SUM) {
      double mean = from_bits<double>(value) / a.divisor;
      bits = to_bits(a.reduction == KERF_REDUCE_ROOT_MEAN ? sqrt(mean) : mean);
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
  folder reduction(a.reduction, row_block);
  uint32_t quad_stride = reduction.lane_count() * QUAD, turn_points = quad_stride * QUADS;
  uint32_t row_start = reduction.row * a.length, length = reduction.has_row() ? a.length : 0;
  ROLLED for (uint32_t at = part * turn_points + reduction.lane * QUAD; at < length;
              at += a.launch_parts * turn_points) {
    quads<QUADS> mine;
    UNROLLED for (int quad = 0; quad < QUADS; quad++) mine.set(quad, row_start, length, at + quad * quad_stride);
    interpreter<Lane> machine;
    machine.template run<false>(a.code, mine);
    if (reduction.seeks_extreme()) {
      reduction.compare(machine.result, mine, a.first_position - row_start);
    } else {
      reduction.add(machine.result, mine);
    }
  }
  reduction.merge_lanes();
  if (reduction.lane > 0 || !reduction.has_row()) return;
  if (a.reduction.parts == 1) return reduction.store_result();
  store(reduction.partial_address(a.first_part + part), partial{{reduction.value, reduction.position}});
}

DEVICE void combine_parts(const combine_arguments &a) {
  folder reduction(a, block_index());
  ROLLED for (uint32_t part = reduction.lane; part < a.parts && reduction.has_row(); part += reduction.lane_count()) {
    reduction.merge(load<partial>(reduction.partial_address(part)));
  }
  reduction.merge_lanes();
  if (reduction.lane == 0 && reduction.has_row()) reduction.store_result();
}
