/* From a thread's item to its addresses. */
#pragma once

#include "arguments.h"
#include "machine.cuh"

/* N values that move in one access. */
template <class T, int N>
struct alignas(sizeof(T) * N) packet {
  T part[N];
};

using word16 = packet<uint32_t, 4>;

template <class T>
DEVICE T least(T a, T b) {
  return a < b ? a : b;
}

DEVICE uint32_t divide(uint32_t n, divisor by) { return (uint32_t)((uint64_t)n * by.multiplier >> by.shift); }

/* A word's place in shared memory. One word is skipped in every 2^skew, so that a column spreads over the banks. */
DEVICE uint32_t skewed(uint32_t word, uint32_t skew) { return word + (word >> skew); }

/* The values of K tracks at N points. */
template <class T, int K, int N>
DEVICE void locate(const walk &path, const track *tracks, const uint32_t (&point)[N], T (&at)[K][N]) {
  uint32_t quotient[N];
  UNROLLED for (int n = 0; n < N; n++) {
    quotient[n] = point[n];
    UNROLLED for (int k = 0; k < K; k++) at[k][n] = (T)tracks[k].base + point[n] * (T)tracks[k].delta[0];
  }
  ROLLED for (uint32_t axis = 1; axis < path.rank; axis++) {
    UNROLLED for (int n = 0; n < N; n++) {
      quotient[n] = divide(quotient[n], path.size[axis - 1]);
      UNROLLED for (int k = 0; k < K; k++) at[k][n] += quotient[n] * (T)tracks[k].delta[axis];
    }
  }
}

template <int K>
DEVICE void locate(const walk &path, const track *tracks, uint32_t point, uint64_t (&at)[K]) {
  const uint32_t points[1] = {point};
  uint64_t found[K][1];
  locate(path, tracks, points, found);
  UNROLLED for (int k = 0; k < K; k++) at[k] = found[k][0];
}

/* Elements of 1, 2, 4 or 8 bytes at any address, for the paths that need not be fast. */
DEVICE uint64_t load_bytes(uint64_t address, uint32_t width) {
  uint64_t bits = 0;
  ROLLED for (uint32_t i = width; i-- > 0;) bits = bits << 8 | load<uint8_t>(address + i);
  return bits;
}

DEVICE void store_bytes(uint64_t address, uint32_t width, uint64_t bits) {
  ROLLED for (uint32_t i = 0; i < width; i++, bits >>= 8) store(address + i, (uint8_t)bits);
}
