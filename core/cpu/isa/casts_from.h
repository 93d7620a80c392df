/* Included by casts.c once per source DTYPE, with its C TYPE. A half defines IS_HALF. An integer gives its MIN and MAX,
   and the float that it is EXACT_IN, if there is one. */

#if defined(IS_HALF)
#define CAST(constant, dtype, To, unused) TWO_STEPS(TYPED(cast_to_##dtype), KERF_F32, KERF_##constant, false)
#define WRAP(constant, dtype, To, unused) TWO_STEPS(TYPED(wrap_to_##dtype), KERF_F32, KERF_##constant, true)
ROW_KERNEL(TYPED(cast_to_f32), row_in_blocks, float, TYPE, TYPE, JOIN(JOIN(scalar, DTYPE), to_f32)(x))
FOR_INTEGERS(CAST, )
FOR_HALVES(CAST, )
CAST(F64, f64, double, )
TWO_STEPS(TYPED(cast_to_bool), KERF_F32, KERF_BOOL, false)
#elif !defined(MAX)
#define CAST(constant, dtype, To, unused) \
  ROW_KERNEL(TYPED(cast_to_##dtype), row_in_blocks, To, TYPE, TYPE, JOIN(JOIN(scalar, DTYPE), to_##dtype)(x))
#define WRAP(constant, dtype, To, unused) \
  ROW_KERNEL(TYPED(wrap_to_##dtype), row_one_by_one, To, TYPE, TYPE, scalar_wrap_f64(x))
FOR_NUMBERS(CAST, )
FOR_HALVES(CAST, )
ROW_KERNEL(TYPED(cast_to_bool), row_in_blocks, uint8_t, TYPE, TYPE, x != 0)
#else
/* The bounds are constants, and clamping in the source's own width keeps the vectors full. */
SPECIALISED TYPE TYPED(clamp)(TYPE a, TYPE low, TYPE high) {
  return JOIN(scalar_minimum, DTYPE)(JOIN(scalar_maximum, DTYPE)(a, low), high);
}

#define CAST(constant, dtype, To, unused)                           \
  ROW_KERNEL(TYPED(cast_to_##dtype), row_in_blocks, To, TYPE, TYPE, \
             TYPED(clamp)(x, (TYPE)scalar_i64_to_##dtype(MIN), (TYPE)scalar_u64_to_##dtype(MAX)))
#define WRAP(constant, dtype, To, unused) ROW_KERNEL(TYPED(wrap_to_##dtype), row_in_blocks, To, TYPE, TYPE, x)
#define FLOAT(constant, dtype, To, unused) ROW_KERNEL(TYPED(cast_to_##dtype), row_in_blocks, To, TYPE, TYPE, x)
#ifdef EXACT_IN
#define HALF(constant, dtype, To, unused) TWO_STEPS(TYPED(cast_to_##dtype), EXACT_IN, KERF_##constant, false)
#else
#define HALF(constant, dtype, To, unused)                           \
  ROW_KERNEL(TYPED(cast_to_##dtype), row_in_blocks, To, TYPE, TYPE, \
             MIN < 0 ? scalar_i64_to_##dtype((int64_t)x) : scalar_u64_to_##dtype((uint64_t)x))
#endif
FOR_INTEGERS(CAST, )
FOR_FLOATS(FLOAT, )
FOR_HALVES(HALF, )
ROW_KERNEL(TYPED(cast_to_bool), row_in_blocks, uint8_t, TYPE, TYPE, x != 0)
#endif

FOR_UNSIGNED(WRAP, )

#undef CAST
#undef WRAP
#undef FLOAT
#undef HALF
#undef DTYPE
#undef TYPE
#undef MIN
#undef MAX
#undef IS_HALF
#undef EXACT_IN
