/* Included by casts.c once per source: DTYPE, its C TYPE, and either its MIN and MAX or the float that it WIDENS to. */

#ifdef WIDENS
#define CAST(constant, dtype, To, unused)                           \
  ROW_KERNEL(TYPED(cast_to_##dtype), row_in_blocks, To, TYPE, TYPE, \
             JOIN(JOIN(scalar, WIDENS), to_##dtype)(TYPED(widen)(x)))
#define WRAP(constant, dtype, To, unused) \
  ROW_KERNEL(TYPED(wrap_to_##dtype), row_one_by_one, To, TYPE, TYPE, scalar_wrap_f64(TYPED(widen)(x)))
FOR_NUMBERS(CAST, )
FOR_HALVES(CAST, )
ROW_KERNEL(TYPED(cast_to_bool), row_in_blocks, uint8_t, TYPE, TYPE, TYPED(widen)(x) != 0)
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
#define HALF(constant, dtype, To, unused)                           \
  ROW_KERNEL(TYPED(cast_to_##dtype), row_in_blocks, To, TYPE, TYPE, \
             sizeof x <= 2   ? scalar_f32_to_##dtype((float)x)      \
             : sizeof x == 4 ? scalar_f64_to_##dtype((double)x)     \
             : MIN < 0       ? scalar_i64_to_##dtype((int64_t)x)    \
                             : scalar_u64_to_##dtype((uint64_t)x))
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
#undef WIDENS
