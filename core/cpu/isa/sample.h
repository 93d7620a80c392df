/* Included by sample.c once for f32 and once for f64, as DTYPE with its C TYPE. */

SPECIALISED void TYPED(positions_as)(double *to, const char *terms, int64_t axes, double term, int64_t count) {
  INDEPENDENT
  for (int64_t i = 0; i < count; i++) to[i] = term + LOAD(TYPE, terms, i * axes);
}

static void TYPED(positions)(double *to, const char *terms, int axes, double term,
                             int64_t count){FOR_FEW(axes, TYPED(positions_as)(to, terms, few, term, count))}

SPECIALISED void TYPED(repeat_as)(TYPE *to, const double *fraction, int64_t count, int64_t times) {
  INDEPENDENT
  for (int64_t i = 0; i < count; i++) {
    for (int64_t k = 0; k < times; k++) to[i * times + k] = (TYPE)fraction[i];
  }
}

static void TYPED(repeat)(char *to, const double *fraction, int64_t count, int64_t times) {
  FOR_FEW(times, TYPED(repeat_as)((TYPE *)to, fraction, count, few))
}

/* `to` may be `low`. */
static void TYPED(blend)(char *to, const char *low, const char *high, const char *fraction, int64_t count) {
  INDEPENDENT
  for (int64_t i = 0; i < count; i++)
    STORE(TYPE, to, i, TYPED(grid_blend)(LOAD(TYPE, low, i), LOAD(TYPE, high, i), LOAD(TYPE, fraction, i)));
}

#undef DTYPE
#undef TYPE
