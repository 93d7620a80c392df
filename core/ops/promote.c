#include "ops/promote.h"

/* The narrowest float that holds every value of an integer dtype, or f64. */
static kerf_dtype float_for(kerf_dtype integer, kerf_dtype half) {
  return dtype_width(integer) == 1 ? half : dtype_width(integer) == 2 ? KERF_F32 : KERF_F64;
}

static kerf_dtype wider(kerf_dtype a, kerf_dtype b) { return dtype_width(a) >= dtype_width(b) ? a : b; }

kerf_dtype promote(kerf_dtype a, kerf_dtype b) {
  if (dtype_family_of(a) > dtype_family_of(b)) return promote(b, a);
  if (a == b || a == KERF_BOOL) return b;
  if (dtype_is_half(a) && dtype_is_half(b)) return KERF_F32;
  if (dtype_family_of(a) == dtype_family_of(b)) return wider(a, b);
  if (dtype_is_float(b)) return wider(b, float_for(a, b));
  if (b == KERF_U64) return KERF_F64;
  return wider(a, b == KERF_U8 ? KERF_I16 : b == KERF_U16 ? KERF_I32 : KERF_I64);
}

kerf_dtype promote_all(const value *operand, int64_t count) {
  kerf_dtype strong = KERF_BOOL, weak = KERF_BOOL;
  for (int64_t i = 0; i < count; i++) {
    kerf_dtype *group = operand[i].spec.weak ? &weak : &strong;
    *group = promote(*group, operand[i].spec.dtype);
  }
  if (weak == KERF_F64) return dtype_is_float(strong) ? strong : KERF_F64;
  return strong == KERF_BOOL ? weak : strong;
}
