/* A thread's point, and elements whose dtype is known only at run time. No address need be aligned. */
#pragma once

#include "base/opcode.h"
#include "computing_arguments.h"
#include "elements.cuh"

/* Finds the first K tracks at the thread's point, if it has one. */
template <int K>
DEVICE bool find_point(const point_walk &points, uint64_t (&at)[K]) {
  uint32_t point = block_index() * BLOCK_THREADS + thread_index();
  if (point < points.count) locate(points.path, points.tracks, point, at);
  return point < points.count;
}

DEVICE uint64_t load_element(uint64_t address, uint32_t width) {
  if (width == 4 && address % 4 == 0) return load<uint32_t>(address);
  if (width == 8 && address % 8 == 0) return load<uint64_t>(address);
  if (width == 2 && address % 2 == 0) return load<uint16_t>(address);
  return width == 1 ? load<uint8_t>(address) : load_bytes(address, width);
}

DEVICE void store_element(uint64_t address, uint32_t width, uint64_t bits) {
  if (width == 4 && address % 4 == 0) return store(address, (uint32_t)bits);
  if (width == 8 && address % 8 == 0) return store(address, bits);
  if (width == 2 && address % 2 == 0) return store(address, (uint16_t)bits);
  store_bytes(address, width, bits);
}

DEVICE uint32_t width_of(uint32_t dtype) {
  constexpr uint64_t WIDTHS = 0
#define KERF_DTYPE(constant, name, long_name, type, family) | (uint64_t)sizeof(type) << 4 * KERF_##constant
#include "base/dtypes.def"
      ;
  return WIDTHS >> 4 * dtype & 15;
}

DEVICE bool is_float(uint32_t dtype) { return dtype >= KERF_F16; }
DEVICE bool is_signed(uint32_t dtype) { return dtype >= KERF_I8 && dtype <= KERF_I64; }

/* An element as a float or a double; or an integer or a bool as a uint64_t, with its sign extended. */
template <class T>
DEVICE T value_of(uint64_t bits, uint32_t dtype) {
  if constexpr (std::is_floating_point_v<T>) {
    if (dtype == KERF_F32) return from_bits<float>(bits);
    if (dtype == KERF_U8) return (uint8_t)bits;
    if (dtype == KERF_F64) return (T)from_bits<double>(bits);
    if (is_float(dtype)) return dtype == KERF_F16 ? widen_f16((uint16_t)bits) : scalar_bf16_to_f32((uint16_t)bits);
  }
  uint32_t spare = 64 - 8 * width_of(dtype);
  if (is_signed(dtype)) return (T)((int64_t)(bits << spare) >> spare);
  return (T)(dtype == KERF_BOOL ? bits != 0 : bits << spare >> spare);
}

template <class T>
DEVICE T read_value(uint64_t address, uint32_t dtype) {
  return value_of<T>(load_element(address, width_of(dtype)), dtype);
}

/* The reverse. An integer wraps, and a float that becomes one is rounded, halves to even, and saturates. */
template <class T>
DEVICE uint64_t element_of(T value, uint32_t dtype) {
  if constexpr (std::is_floating_point_v<T>) {
    if (!is_float(dtype) && dtype != KERF_BOOL) value = rint(value);
#define KERF_DTYPE(constant, name, long_name, type, family) \
  if (dtype == KERF_##constant) return to_bits(stored<KERF_##constant>::from(value));
#include "base/dtypes.def"
  }
  return to_bits(value);
}

template <class T>
DEVICE void write_value(uint64_t address, uint32_t dtype, T value) {
  store_element(address, width_of(dtype), element_of(value, dtype));
}

DEVICE double combine(uint32_t opcode, uint32_t, double a, double b) {
  if (opcode == KERF_OP_ADD || opcode == KERF_OP_MUL) return opcode == KERF_OP_ADD ? a + b : a * b;
  return opcode == KERF_OP_MINIMUM ? scalar_minimum_f64(a, b) : scalar_maximum_f64(a, b);
}

DEVICE uint64_t combine(uint32_t opcode, uint32_t dtype, uint64_t a, uint64_t b) {
  if (opcode == KERF_OP_ADD || opcode == KERF_OP_MUL) return opcode == KERF_OP_ADD ? a + b : a * b;
  bool is_less = is_signed(dtype) ? (int64_t)a < (int64_t)b : a < b;
  return is_less == (opcode == KERF_OP_MINIMUM) ? a : b;
}
