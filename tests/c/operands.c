#include "operands.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/cpu.h"
#include "platform/memory.h"
#include "run_plan.h"

static uint64_t state;

void draw_seed(uint64_t seed) { state = seed; }

/* SplitMix64. */
uint64_t draw_bits(void) {
  uint64_t z = state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

int64_t draw(int64_t low, int64_t high) { return low + (int64_t)(draw_bits() % (uint64_t)(high - low + 1)); }

static uint64_t width_mask(kerf_dtype dtype) { return UINT64_MAX >> (64 - 8 * dtype_width(dtype)); }

uint64_t draw_element(kerf_dtype dtype, bool is_wild) {
  static const long double special[] = {0,         -0.0L, 1,       -1,       2,       0.5,  INFINITY,
                                        -INFINITY, NAN,   0x1p31L, -0x1p31L, 0x1p63L, 255.5};
  switch (is_wild ? draw(0, 7) : 7) {
    case 0: return element_cast(dtype, special[draw(0, sizeof special / sizeof *special - 1)]);
    case 1: return draw_bits() & width_mask(dtype);
    case 2: return draw_bits() >> draw(0, 63) & width_mask(dtype);
    default:
      if (dtype == KERF_BOOL) return draw_bits() & 1;
      return element_cast(dtype, (long double)draw(-200000, 400000) / (draw(0, 3) ? 9973 : 16384));
  }
}

kerf_nest draw_nest(int rank, int64_t points) {
  kerf_nest nest = {.rank = rank};
  int longest = rank ? (int)draw(0, rank - 1) : 0;
  for (int axis = 0; axis < rank; axis++) {
    if (axis == longest) continue;
    int64_t size = draw(0, 1) ? draw(2, 4) : draw(0, 1) ? 1 << draw(1, 7) : draw(2, 300);
    nest.size[axis] = size > points / 2 ? 2 : size;
    points /= nest.size[axis];
  }
  if (rank) nest.size[longest] = draw(2, cpu_max(points, 2));
  return nest;
}

int64_t nest_count(const kerf_nest *nest) {
  int64_t points = 1;
  for (int axis = 0; axis < nest->rank; axis++) points *= nest->size[axis];
  return points;
}

kerf_access operands_add(operands *all, const kerf_nest *nest, kerf_dtype dtype, int64_t width, layout kind) {
  kerf_access access = {.slot = all->count++, .dtype = dtype};
  bool is_plain = kind == LAYOUT_DENSE || draw(0, 2) == 0;
  int order[KERF_MAX_RANK];
  for (int i = 0; i < nest->rank; i++) order[i] = i;
  if (!is_plain && nest->rank > 1 && draw(0, 1)) {
    int other = (int)draw(0, nest->rank - 2);
    order[other] = nest->rank - 1, order[nest->rank - 1] = other;
  }
  int64_t stride = width * (is_plain || draw(0, 3) ? 1 : draw(2, 4)), bytes = width;
  for (int i = nest->rank - 1; i >= 0; i--) {
    int64_t size = nest->size[order[i]];
    if (!is_plain && kind == LAYOUT_ANY && draw(0, 2) == 0) continue;
    bool flips = !is_plain && draw(0, 7) == 0;
    access.stride[order[i]] = flips ? -stride : stride;
    access.offset += flips ? (size - 1) * stride : 0;
    bytes += (size - 1) * stride;
    stride = stride * size + (is_plain || draw(0, 2) ? 0 : draw(1, 5) * (draw(0, 3) ? width : 1));
  }
  int64_t misalignment = draw(0, 3) ? 0 : draw(1, 7);
  access.offset += misalignment;
  all->bytes[access.slot] = bytes += misalignment;
  char *buffer = all->buffer[access.slot] = os_allocate_aligned((size_t)bytes, KERF_ALIGNMENT);
  assert_true(buffer || !bytes);
  for (int64_t i = 0; i < bytes; i += 8) memcpy(buffer + i, &(uint64_t){draw_bits()}, (size_t)cpu_min(8, bytes - i));
  return access;
}

kerf_access operands_add_values(operands *all, const kerf_nest *nest, kerf_dtype dtype, layout kind, bool is_wild) {
  kerf_access access = operands_add(all, nest, dtype, dtype_width(dtype), kind);
  uint64_t pool[1024];
  int64_t count = nest_count(nest), pooled = cpu_min(count, 1024);
  for (int64_t i = 0; i < pooled; i++) pool[i] = draw_element(dtype, is_wild);
  for (int64_t i = 0; i < count; i++)
    element_write(all, nest, &access, i, pool[i < pooled ? (uint64_t)i : draw_bits() % 1024]);
  return access;
}

operands operands_copy(const operands *all) {
  operands copy = *all;
  for (int i = 0; i < all->count; i++) {
    assert_non_null(copy.buffer[i] = os_allocate_aligned((size_t)all->bytes[i], KERF_ALIGNMENT));
    memcpy(copy.buffer[i], all->buffer[i], (size_t)all->bytes[i]);
  }
  return copy;
}

void operands_free(operands *all) {
  while (all->count > 0) os_release_aligned(all->buffer[--all->count]);
}

void operands_run(const operands *all, const kerf_plan *plan) {
  kerf_services services = {.threads = (int)draw(1, 5)};
  kerf_device *device;
  kerf_error error;
  assert_int_equal(cpu_open(&services, &device, &error), KERF_OK);
  if (draw(0, 1)) ((cpu_device *)device)->streaming_bytes = 0;
  ((cpu_device *)device)->waking_cost = 0;
  assert_int_equal(run_plan(device, plan, &(kerf_frame){all->buffer, all->scalar}, &error), KERF_OK);
  device->retire(device);
  device->close(device);
}

void operands_assert_equal(const operands *actual, const operands *expected) {
  for (int i = 0; i < expected->count; i++) {
    if (memcmp(actual->buffer[i], expected->buffer[i], (size_t)expected->bytes[i]) == 0) continue;
    int64_t at = 0;
    while (actual->buffer[i][at] == expected->buffer[i][at]) at++;
    fail_msg("buffer %d differs at byte %lld of %lld", i, (long long)at, (long long)expected->bytes[i]);
  }
}

char *element_address(const operands *all, const kerf_nest *nest, const kerf_access *access, int64_t position) {
  int64_t offset = access->offset;
  for (int axis = nest->rank - 1; axis >= 0; position /= nest->size[axis--])
    offset += position % nest->size[axis] * access->stride[axis];
  return all->buffer[access->slot] + offset;
}

uint64_t element_read(const operands *all, const kerf_nest *nest, const kerf_access *access, int64_t position) {
  uint64_t bits = 0;
  memcpy(&bits, element_address(all, nest, access, position), (size_t)dtype_width(access->dtype));
  return bits;
}

void element_write(const operands *all, const kerf_nest *nest, const kerf_access *access, int64_t position,
                   uint64_t bits) {
  memcpy(element_address(all, nest, access, position), &bits, (size_t)dtype_width(access->dtype));
}

typedef union float_bits {
  uint64_t bits;
  float f32;
  double f64;
} float_bits;

static int half_fraction_bits(kerf_dtype dtype) { return dtype == KERF_F16 ? 10 : 7; }

static long double half_value(int fraction_bits, uint64_t bits) {
  int exponent = (int)(bits & 0x7fff) >> fraction_bits, top = 0x7fff >> fraction_bits, one = 1 << fraction_bits;
  int fraction = (int)bits & (one - 1), scale = (exponent ? exponent : 1) - top / 2 - fraction_bits;
  double magnitude = exponent == top ? (fraction ? NAN : INFINITY) : ldexp(exponent ? one + fraction : fraction, scale);
  return bits & 0x8000 ? -magnitude : magnitude;
}

/* Counts the value's last places, rounding once. A carry out of the fraction moves into the exponent by itself. */
static uint64_t half_nearest(int fraction_bits, long double value) {
  int bias = 0x3fff >> fraction_bits;
  int64_t infinity = (int64_t)(2 * bias + 1) << fraction_bits, sign = signbit(value) ? 0x8000 : 0;
  if (!isfinite(value)) return (uint64_t)(sign | (isnan(value) ? 0x7fff : infinity));
  int exponent = value == 0 ? 1 - bias : (int)cpu_max(ilogbl(value), 1 - bias);
  int64_t places = llrintl(ldexpl(fabsl(value), fraction_bits - exponent));
  return (uint64_t)(sign | cpu_min(((int64_t)(exponent + bias - 1) << fraction_bits) + places, infinity));
}

long double element_value(kerf_dtype dtype, uint64_t bits) {
  int spare = 64 - 8 * dtype_width(dtype);
  if (dtype == KERF_BOOL) return bits != 0;
  if (dtype_is_half(dtype)) return half_value(half_fraction_bits(dtype), bits);
  if (dtype_is_float(dtype)) return dtype == KERF_F32 ? (float_bits){bits}.f32 : (float_bits){bits}.f64;
  return dtype_family_of(dtype) == FAMILY_SIGNED ? (long double)((int64_t)(bits << spare) >> spare) : (long double)bits;
}

uint64_t element_cast(kerf_dtype dtype, long double value) {
  if (dtype == KERF_BOOL) return value != 0;
  if (dtype_is_half(dtype)) return half_nearest(half_fraction_bits(dtype), value);
  if (dtype == KERF_F32) return (float_bits){.f32 = (float)value}.bits & UINT32_MAX;
  if (dtype == KERF_F64) return (float_bits){.f64 = (double)value}.bits;
  bool is_signed = dtype_family_of(dtype) == FAMILY_SIGNED;
  long double high = (long double)(width_mask(dtype) >> is_signed), low = is_signed ? -high - 1 : 0;
  value = isnan(value) ? 0 : value < low ? low : value > high ? high : value;
  return (is_signed ? (uint64_t)(int64_t)value : (uint64_t)value) & width_mask(dtype);
}

bool element_same(kerf_dtype dtype, uint64_t a, uint64_t b) {
  return a == b || (isnan(element_value(dtype, a)) && isnan(element_value(dtype, b)));
}
