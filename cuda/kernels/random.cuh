/* Random values, with a thread for each. They are those of core/cpu/isa/random.c, bit for bit. */
#pragma once

#include "sort.cuh"

DEVICE packet<uint64_t, 2> philox(const random_arguments &a, uint64_t block) {
  uint32_t x[4] = {(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)a.draw, (uint32_t)(a.draw >> 32)};
  UNROLLED for (uint32_t round = 0; round < 10; round++) {
    uint64_t left = (uint64_t)x[0] * 0xd2511f53, right = (uint64_t)x[2] * 0xcd9e8d57;
    x[0] = (uint32_t)(right >> 32) ^ x[1] ^ ((uint32_t)a.seed + round * 0x9e3779b9);
    x[2] = (uint32_t)(left >> 32) ^ x[3] ^ ((uint32_t)(a.seed >> 32) + round * 0xbb67ae85);
    x[1] = (uint32_t)right;
    x[3] = (uint32_t)left;
  }
  return {{(uint64_t)x[1] << 32 | x[0], (uint64_t)x[3] << 32 | x[2]}};
}

DEVICE uint64_t word_of(packet<uint64_t, 2> block, uint64_t number) {
  return number % 2 ? block.part[1] : block.part[0];
}
DEVICE double fraction_of(uint64_t word) { return (double)(word >> 11) * 0x1p-53; }

/* The odd word's top bits give an angle within 45 degrees of an axis, and its two lowest choose the axis. */
DEVICE double normal_of(packet<uint64_t, 2> block, uint64_t number) {
  uint64_t odd = block.part[1];
  double radius = sqrt(-2 * scalar_log_f64(1 - fraction_of(block.part[0])));
  double angle = (fraction_of(odd) - 0.5) * 1.5707963267948966;
  if ((odd >> 1 ^ number) & 1) return radius * scalar_sin_near_f64(angle, 0);
  return from_bits<double>(to_bits(radius * scalar_cos_near_f64(angle, 0)) ^ odd << 63);
}

/* Where step `number` of a shuffle puts its value. */
DEVICE uint64_t place_of(const random_arguments &a, uint64_t number) {
  return scalar_high_product(word_of(philox(a, number / 2), number), number + 1, 0);
}

DEVICE void draw_value(const random_arguments &a) {
  uint64_t at[RANDOM_NUMBER + 1];
  if (!find_point(a.points, at)) return;
  uint64_t number = at[RANDOM_NUMBER];
  auto block = philox(a, a.kind == RANDOM_INTEGER ? number : number / 2);
  if (a.kind == RANDOM_INTEGER) {
    uint64_t scaled = scalar_high_product(block.part[0], a.range, scalar_high_product(block.part[1], a.range, 0));
    return write_value(at[TO], a.dtype, a.low + (a.range ? scaled : block.part[0]));
  }
  write_value(at[TO], a.dtype,
              a.kind == RANDOM_NORMAL ? normal_of(block, number) : fraction_of(word_of(block, number) & a.kept_bits));
}

DEVICE void draw_place(const random_arguments &a) {
  uint64_t at[RANDOM_NUMBER + 1];
  if (find_point(a.points, at)) store_entry(at[TO], a.is_wide, {{place_of(a, at[RANDOM_NUMBER]), at[RANDOM_NUMBER]}});
}

/* Step i of the CPU's shuffle moves what is at its place to the end, and puts i + 1 there. So before a given step, a
   place holds the number of the last step that chose it, or else what its own step moved there. The entries are the
   steps in the order of their places. Places halve on average, so few lookups are needed. */
DEVICE void finish_shuffle(const random_arguments &a) {
  uint64_t at[RANDOM_NUMBER + 1];
  if (!find_point(a.points, at)) return;
  auto entry_at = [&](uint64_t i) { return load_entry(a.entries + i * entry_bytes(a.is_wide), a.is_wide); };
  sort_entry<2> sought = {{at[RANDOM_NUMBER], a.count}};
  ROLLED while (true) {
    uint64_t low = 0, high = a.count;
    ROLLED while (low < high) {
      uint64_t middle = (low + high) / 2;
      if (precedes(entry_at(middle), sought)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    sort_entry<2> found = entry_at(low - 1);
    if (found.part[0] == sought.part[0]) return store_element(at[TO], 8, found.part[1] + 1);
    sought = {{place_of(a, sought.part[0]), sought.part[0]}};
  }
}
