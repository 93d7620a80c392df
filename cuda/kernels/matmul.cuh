/* Matrix products, which add their terms in the CPU's order. Narrow integers wrap as they are stored. */
#pragma once

#include "points.cuh"

template <class T>
DEVICE T load_factor(const matmul_arguments &a, uint64_t address) {
  return from_bits<T>(load_element(address, std::is_floating_point_v<T> ? sizeof(T) : a.width));
}

template <class T>
DEVICE void add_product(T &sum, T a, T b) {
  if constexpr (std::is_same_v<T, float>) {
    sum = scalar_muladd_f32(a, b, sum);
  } else {
    sum += a * b;
  }
}

/* Adding it changes nothing, not even a -0. */
template <class T>
DEVICE T empty_total() {
  return -T();
}

template <class T>
DEVICE void multiply_singly(const matmul_arguments &a) {
  uint64_t at[MATMUL_RIGHT + 1];
  if (!find_point(a.points, at)) return;
  T total = empty_total<T>();
  ROLLED for (int64_t first = 0; first < a.inner; first += MATMUL_STRETCH) {
    T sum = 0;
    ROLLED for (int64_t k = first; k < least<int64_t>(first + MATMUL_STRETCH, a.inner); k++) {
      add_product(sum, load_factor<T>(a, at[MATMUL_LEFT] + k * a.left_stride[1]),
                  load_factor<T>(a, at[MATMUL_RIGHT] + k * a.right_stride[0]));
    }
    total += sum;
  }
  store_element(at[TO], a.width, to_bits(total));
}

/* Copies MATMUL_DEPTH terms of a tile's rows or columns to shared memory, and zeros where there are none. Neighbouring
   threads read whichever way the operand is denser. */
template <class T>
DEVICE void share_panel(const matmul_arguments &a, uint32_t panel, uint64_t origin, uint64_t lines, int64_t line_stride,
                        int64_t first, int64_t term_stride) {
  bool follows_terms = scalar_abs_i64(term_stride) < scalar_abs_i64(line_stride);
  ROLLED for (uint32_t i = thread_index(); i < MATMUL_TILE * MATMUL_DEPTH; i += BLOCK_THREADS) {
    uint32_t line = follows_terms ? i / MATMUL_DEPTH : i % MATMUL_TILE,
             k = follows_terms ? i % MATMUL_DEPTH : i / MATMUL_TILE;
    bool exists = line < lines && first + k < a.inner;
    T factor = exists ? load_factor<T>(a, origin + line * line_stride + (first + k) * term_stride) : 0;
    store_shared((panel + k * MATMUL_PITCH + line) * sizeof(T), factor);
  }
}

/* Each thread makes a square of the tile. */
template <class T>
DEVICE void multiply_tile(const matmul_arguments &a) {
  constexpr uint32_t SIDE = 4, RIGHT_PANEL = MATMUL_DEPTH * MATMUL_PITCH;
  static_assert(SIDE * SIDE * BLOCK_THREADS == MATMUL_TILE * MATMUL_TILE, "the squares must cover the tile");
  uint64_t at[POINT_TRACKS];
  locate(a.points.path, a.points.tracks, block_index(), at);
  uint32_t row = thread_index() / (MATMUL_TILE / SIDE) * SIDE, column = thread_index() % (MATMUL_TILE / SIDE) * SIDE;
  T total[SIDE * SIDE], sum[SIDE * SIDE] = {};
  UNROLLED for (T &each : total) each = empty_total<T>();
  ROLLED for (int64_t first = 0; first < a.inner; first += MATMUL_DEPTH) {
    share_panel<T>(a, 0, at[MATMUL_LEFT], at[MATMUL_ROWS_LEFT], a.left_stride[0], first, a.left_stride[1]);
    share_panel<T>(a, RIGHT_PANEL, at[MATMUL_RIGHT], at[MATMUL_COLUMNS_LEFT], a.right_stride[1], first,
                   a.right_stride[0]);
    barrier();
    ROLLED for (uint32_t k = 0, depth = (uint32_t)least<int64_t>(MATMUL_DEPTH, a.inner - first); k < depth; k++) {
      using part = packet<T, 16 / sizeof(T)>;
      constexpr uint32_t PART = 16 / sizeof(T);
      part left[SIDE / PART], right[SIDE / PART];
      UNROLLED for (uint32_t i = 0; i < SIDE / PART; i++) {
        left[i] = load_shared<part>((k * MATMUL_PITCH + row + i * PART) * sizeof(T));
        right[i] = load_shared<part>((RIGHT_PANEL + k * MATMUL_PITCH + column + i * PART) * sizeof(T));
      }
      UNROLLED for (uint32_t n = 0; n < SIDE * SIDE; n++)
          add_product(sum[n], left[n / SIDE / PART].part[n / SIDE % PART], right[n % SIDE / PART].part[n % PART]);
    }
    barrier();
    if ((first + MATMUL_DEPTH) % MATMUL_STRETCH != 0 && first + MATMUL_DEPTH < a.inner) continue;
    UNROLLED for (uint32_t n = 0; n < SIDE * SIDE; n++) total[n] += sum[n], sum[n] = 0;
  }
  /* The totals move up a place at each turn, since registers can't be indexed. */
  ROLLED for (uint32_t n = 0; n < SIDE * SIDE; n++) {
    uint32_t i = row + n / SIDE, j = column + n % SIDE;
    if (i < at[MATMUL_ROWS_LEFT] && j < at[MATMUL_COLUMNS_LEFT])
      store_element(at[TO] + i * a.to_stride[0] + j * a.to_stride[1], a.width, to_bits(total[0]));
    UNROLLED for (uint32_t later = 1; later < SIDE * SIDE; later++) total[later - 1] = total[later];
  }
}
