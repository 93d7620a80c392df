#include "base/number.h"

#include <math.h>

typedef union element {
#define KERF_DTYPE(constant, name, long_name, type, family) type as_##constant;
#include "base/dtypes.def"
} element;

/* Fixed widths let each memcpy become one move. */
static inline void move(void *to, const void *from, kerf_dtype dtype) {
  switch (dtype_width(dtype)) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    default: memcpy(to, from, 8);
  }
}

number number_load(const void *from, kerf_dtype dtype) {
  element e = {.as_U64 = 0};
  move(&e, from, dtype);
  switch (dtype) {
    case KERF_BOOL: return number_of_boolean(e.as_BOOL != 0);
    case KERF_I8: return number_of_integer(e.as_I8);
    case KERF_I16: return number_of_integer(e.as_I16);
    case KERF_I32: return number_of_integer(e.as_I32);
    case KERF_U8: return number_of_integer(e.as_U8);
    case KERF_U16: return number_of_integer(e.as_U16);
    case KERF_U32: return number_of_integer(e.as_U32);
    case KERF_F16: return number_of_real(scalar_f16_to_f32(e.as_F16));
    case KERF_BF16: return number_of_real(scalar_bf16_to_f32(e.as_BF16));
    case KERF_F32: return number_of_real(e.as_F32);
    case KERF_F64: return number_of_real(e.as_F64);
    default: return number_of_integer(e.as_I64);
  }
}

static element float_element(number n, kerf_dtype dtype) {
  bool real = n.dtype == KERF_F64;
  switch (dtype) {
    case KERF_F16: return (element){.as_F16 = real ? scalar_f64_to_f16(n.real) : scalar_i64_to_f16(n.integer)};
    case KERF_BF16: return (element){.as_BF16 = real ? scalar_f64_to_bf16(n.real) : scalar_i64_to_bf16(n.integer)};
    case KERF_F32: return (element){.as_F32 = real ? (float)n.real : (float)n.integer};
    default: return (element){.as_F64 = number_real(n)};
  }
}

/* kerf is little-endian, so a narrow integer is the first bytes of a wide one. */
static bool integer_element(number n, kerf_dtype dtype, element *e) {
  if (dtype == KERF_U64 && n.dtype == KERF_F64) {
    if (!(n.real >= 0 && n.real < 0x1p64 && n.real == floor(n.real))) return false;
    e->as_U64 = (uint64_t)n.real;
    return true;
  }
  return number_integer(n, &e->as_I64) && number_load(e, dtype).integer == e->as_I64;
}

bool number_round(number n, kerf_dtype dtype, void *to) {
  element e = {.as_U64 = 0};
  if (dtype_is_float(dtype)) {
    e = float_element(n, dtype);
  } else if (!integer_element(n, dtype, &e)) {
    return false;
  }
  move(to, &e, dtype);
  return true;
}

bool number_store(number n, kerf_dtype dtype, void *to) {
  double size = fabs(number_real(n));
  if (size > 65504 && dtype_is_float(dtype) && !isinf(size)) {
    element e = float_element(n, dtype);
    if (isinf(number_load(&e, dtype).real)) return false;
  }
  return number_round(n, dtype, to);
}
