/* A merge sort, and the ordered accumulation that is built on it. */
#pragma once

#include "points.cuh"
#include "runs.cuh"

/* The key's word comes first. */
template <int Words>
using sort_entry = packet<uint64_t, Words>;

DEVICE bool precedes(sort_entry<1> a, sort_entry<1> b) { return a.part[0] < b.part[0]; }
DEVICE bool precedes(sort_entry<2> a, sort_entry<2> b) {
  return a.part[0] < b.part[0] || (a.part[0] == b.part[0] && a.part[1] < b.part[1]);
}

DEVICE uint32_t entry_bytes(bool is_wide) { return is_wide ? 16 : 8; }

DEVICE sort_entry<2> load_entry(uint64_t address, bool is_wide) {
  if (is_wide) return load<sort_entry<2>>(address);
  uint64_t both = load<uint64_t>(address);
  return {{both >> 32, (uint32_t)both}};
}

DEVICE void store_entry(uint64_t address, bool is_wide, sort_entry<2> entry) {
  if (is_wide) return store(address, entry);
  store(address, entry.part[0] << 32 | entry.part[1]);
}

/* Keys rise with the values. The two zeros tie, as do all NaNs, which are the greatest. */
DEVICE uint64_t key_of(uint64_t bits, uint32_t dtype) {
  uint64_t sign = (uint64_t)1 << (8 * width_of(dtype) - 1), magnitude = bits & (sign - 1);
  if (!is_float(dtype)) return is_signed(dtype) ? bits ^ sign : bits;
  uint64_t infinity = dtype == KERF_F32 ? to_bits(INFINITY) : to_bits((double)INFINITY);
  return magnitude > infinity ? sign + infinity + 1 : bits & sign ? sign - magnitude : sign + magnitude;
}

DEVICE void make_keys(const sort_key_arguments &a) {
  uint64_t at[KEY_POSITION + 1];
  if (!find_point(a.points, at)) return;
  uint64_t bits = load_element(at[FROM], width_of(a.dtype));
  uint64_t key = a.index_length ? (uint64_t)zero_based((int64_t)bits, a.index_length) : key_of(bits, a.dtype);
  store_entry(at[TO], a.is_wide, {{a.descends ? ~key : key, at[KEY_POSITION]}});
}

/* A bitonic network. The first step of each merge compares mirror images, so that every run ascends. */
template <int Words>
DEVICE void sort_tile(const sort_arguments &a) {
  using entry = sort_entry<Words>;
  uint32_t run = (uint32_t)a.run;
  uint64_t block = a.first_block + block_index(), line_tiles = (a.length + SORT_TILE - 1) / SORT_TILE;
  uint64_t first_line = block / line_tiles * (SORT_TILE / run), first = block % line_tiles * SORT_TILE;
  uint64_t offset[THREAD_ITEMS];
  bool exists[THREAD_ITEMS];
  UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
    uint32_t slot = n * BLOCK_THREADS + thread_index();
    uint64_t line = first_line + slot / run, position = first + (slot & (run - 1));
    exists[n] = line < a.lines && position < a.length;
    offset[n] = (line * a.length + position) * sizeof(entry);
    entry last;
    UNROLLED for (int i = 0; i < Words; i++) last.part[i] = UINT64_MAX;
    store_shared(slot * sizeof(entry), exists[n] ? load<entry>(a.from + offset[n]) : last);
  }
  barrier();
  ROLLED for (uint32_t half = 1; half < run; half *= 2) {
    ROLLED for (uint32_t gap = half; gap > 0; gap /= 2) {
      UNROLLED for (int n = 0; n < THREAD_ITEMS / 2; n++) {
        uint32_t pair = n * BLOCK_THREADS + thread_index(), low = 2 * pair - (pair & (gap - 1));
        uint32_t high = low ^ (gap == half ? 2 * half - 1 : gap);
        entry lower = load_shared<entry>(low * sizeof(entry)), higher = load_shared<entry>(high * sizeof(entry));
        if (!precedes(higher, lower)) continue;
        store_shared(low * sizeof(entry), higher);
        store_shared(high * sizeof(entry), lower);
      }
      barrier();
    }
  }
  UNROLLED for (int n = 0; n < THREAD_ITEMS; n++) {
    if (exists[n]) store(a.to + offset[n], load_shared<entry>((n * BLOCK_THREADS + thread_index()) * sizeof(entry)));
  }
}

/* A thread finds by bisection how many of the entries before its own come from each run, and merges on from there. */
template <int Words>
DEVICE void merge_runs(const sort_arguments &a) {
  using entry = sort_entry<Words>;
  uint64_t item = (a.first_block + block_index()) * BLOCK_THREADS + thread_index();
  uint64_t line_items = (a.length + MERGED_BY_THREAD - 1) / MERGED_BY_THREAD, line = item / line_items;
  if (line >= a.lines) return;
  uint64_t position = (item - line * line_items) * MERGED_BY_THREAD, start = position & (0 - 2 * a.run);
  uint64_t middle = least(start + a.run, a.length), end = least(middle + a.run, a.length);
  auto entry_at = [&](uint64_t place) { return load<entry>(a.from + (line * a.length + place) * sizeof(entry)); };
  uint64_t left = position - least(position - start, end - middle), most = least(position, middle);
  ROLLED while (left < most) {
    uint64_t tried = (left + most) / 2;
    if (precedes(entry_at(tried), entry_at(middle + position - tried - 1))) {
      left = tried + 1;
    } else {
      most = tried;
    }
  }
  uint64_t right = middle + position - left;
  ROLLED for (uint64_t last = least(position + MERGED_BY_THREAD, end); position < last; position++) {
    bool takes_left = right == end || (left < middle && precedes(entry_at(left), entry_at(right)));
    store(a.to + (line * a.length + position) * sizeof(entry), entry_at(takes_left ? left++ : right++));
  }
}

DEVICE void write_sorted(const sort_result_arguments &a) {
  uint64_t at[SORTED_RANK + 1];
  if (!find_point(a.points, at)) return;
  if (a.has_ranks)
    at[SORTED_ENTRY] += least<uint64_t>(load_element(at[SORTED_RANK], 8) - 1, a.length - 1) * entry_bytes(a.is_wide);
  /* nvcc 13.0 never finishes compiling this if it takes the position from load_entry. */
  uint64_t position = a.is_wide ? load<uint64_t>(at[SORTED_ENTRY] + 8) : load<uint32_t>(at[SORTED_ENTRY]);
  if (a.gives_positions) return store_element(at[TO], 8, position + 1);
  store_element(at[TO], a.width, load_element(at[FROM] + position * a.from_stride, a.width));
}

template <class Total>
DEVICE void accumulate_run(const accumulate_arguments &a) {
  uint64_t at[ACCUMULATE_LEFT + 1];
  if (!find_point(a.points, at)) return;
  uint64_t place = at[ACCUMULATE_ENTRY], step = entry_bytes(a.is_wide), left = at[ACCUMULATE_LEFT];
  sort_entry<2> entry = load_entry(place, a.is_wide);
  uint64_t index = entry.part[0], target = at[TO] + index * a.stride;
  if (left < (uint64_t)a.count && load_entry(place - step, a.is_wide).part[0] == index) return;
  uint64_t bits = load_element(target, a.width);
  ROLLED while (left > 0 && entry.part[0] == index) {
    uint64_t value[1];
    locate(a.list, a.value, (uint32_t)entry.part[1], value);
    Total next = read_value<Total>(at[FROM] + value[0], a.dtype);
    bits = element_of(combine(a.combine, a.dtype, value_of<Total>(bits, a.dtype), next), a.dtype);
    if (--left > 0) entry = load_entry(place += step, a.is_wide);
  }
  store_element(target, a.width, bits);
}

DEVICE void accumulate_in_any_order(const accumulate_arguments &a) {
  uint64_t at[INDICES + 1];
  if (!find_point(a.points, at)) return;
  uint64_t target = at[TO] + zero_based((int64_t)load_element(at[INDICES], 8), a.length) * a.stride;
  uint64_t bits = load_element(at[FROM], a.width);
  if (a.width == 8) return atomic_add(target, bits);
  atomic_add(target, (uint32_t)bits);
}
