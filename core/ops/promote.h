/* NumPy 2's rules for the dtype in which operands meet. */
#ifndef KERF_OPS_PROMOTE_H
#define KERF_OPS_PROMOTE_H

#include "tensor/value.h"

kerf_dtype promote(kerf_dtype a, kerf_dtype b);
/* Weak values count only by their kind: boolean, integer or float. */
kerf_dtype promote_all(const value *operand, int64_t count);

/* The dtype in which back ends do a float's arithmetic. */
static inline kerf_dtype promote_half(kerf_dtype dtype) { return dtype_is_half(dtype) ? KERF_F32 : dtype; }

/* The dtype of a mean. */
static inline kerf_dtype promote_mean(kerf_dtype dtype) { return dtype_is_float(dtype) ? dtype : KERF_F64; }

/* The dtype of a sum. */
static inline kerf_dtype promote_sum(kerf_dtype dtype) {
  return dtype_is_float(dtype) ? dtype : dtype_family_of(dtype) == FAMILY_UNSIGNED ? KERF_U64 : KERF_I64;
}

#endif
