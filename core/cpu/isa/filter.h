/* Included by lines.c once for f32 and once for f64, as DTYPE with its C TYPE. */

typedef TYPE TYPED(group) __attribute__((vector_size(FILTER_BYTES)));

/* A few lines, such as a pixel's channels, fill one vector between them. */
SPECIALISED void TYPED(filter_narrow)(char *sums, const char *inputs, const TYPE *weights, int64_t taps,
                                      int64_t lines) {
  TYPED(group) sum = LOAD(TYPED(group), sums, 0);
  for (int64_t tap = 0; tap < taps; tap++)
    sum += LOAD(TYPED(group), inputs + tap * lines * (int64_t)sizeof(TYPE), 0) * weights[tap];
  memcpy(sums, &sum, sizeof sum);
}

SPECIALISED void TYPED(filter_wide)(TYPE *sums, const char *inputs, const TYPE *weights, int64_t taps, int64_t lines) {
  for (int64_t tap = 0; tap < taps; tap++) {
    TYPE weight = weights[tap];
    INDEPENDENT
    for (int64_t line = 0; line < lines; line++) sums[line] += LOAD(TYPE, inputs, tap * lines + line) * weight;
  }
}

static void TYPED(filter)(const filter_pass *given) {
  const filter_pass pass = *given;
  const int64_t width = sizeof(TYPE), bytes = pass.lines * width;
  for (int64_t i = 0; i < pass.outputs && pass.span[i].first < pass.end; i++) {
    int64_t first = cpu_max(pass.span[i].first, pass.first), taps = cpu_min(pass.span[i].end, pass.end) - first;
    if (taps <= 0) continue;
    const TYPE *weights = (const TYPE *)pass.weights + i * pass.taps + (first - pass.span[i].first);
    const char *inputs = pass.inputs + (first - pass.first) * bytes;
    char *sums = pass.sums + i * pass.pitch * width;
    if (bytes <= FILTER_BYTES) {
      TYPED(filter_narrow)(sums, inputs, weights, taps, pass.lines);
    } else if (bytes <= 8 * FILTER_BYTES) {
      for (int64_t at = 0; at < bytes; at += FILTER_BYTES)
        TYPED(filter_narrow)(sums + at, inputs + at, weights, taps, pass.lines);
    } else {
      TYPED(filter_wide)((TYPE *)sums, inputs, weights, taps, pass.lines);
    }
  }
}

#undef DTYPE
#undef TYPE
