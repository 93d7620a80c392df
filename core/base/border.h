/* What plans and kernels both say about a grid's edges and elements. */
#ifndef KERF_BASE_BORDER_H
#define KERF_BASE_BORDER_H

#include "kerf.h"

/* What lies beyond the ends of an axis: one value, the nearest element, the mirror image about the last element, or
   the axis again. */
typedef enum kerf_border { KERF_BORDER_CONSTANT, KERF_BORDER_EDGE, KERF_BORDER_REFLECT, KERF_BORDER_WRAP } kerf_border;

/* The elements from `first`, which counts from 0 and may lie beyond either end. */
typedef struct kerf_span {
  int64_t first, count;
} kerf_span;

/* The dtype in which elements are blended: f32 for itself and for dtypes of up to 16 bits, and otherwise f64. */
static inline kerf_dtype grid_real(kerf_dtype dtype) {
  bool is_wide = dtype == KERF_I32 || dtype == KERF_U32 || dtype == KERF_I64 || dtype == KERF_U64 || dtype == KERF_F64;
  return is_wide ? KERF_F64 : KERF_F32;
}

#endif
