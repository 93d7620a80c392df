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

typedef TYPE TYPED(vector) __attribute__((vector_size(VECTOR_BYTES)));

/* The same additions as the filter makes, with the sums in registers and nothing copied. */
SPECIALISED void TYPED(blend_as)(char *to, const char *from, int64_t stride, const TYPE *weights, int64_t taps,
                                 int64_t lines, int64_t width) {
  enum { vectors = 8, ELEMENTS = VECTOR_BYTES / sizeof(TYPE), STRIP = vectors * ELEMENTS };
  for (int64_t next = 0; next < lines; next += STRIP) {
    int64_t first = cpu_min(next, lines - STRIP);
    TYPED(vector) sum[vectors];
    EACH_VECTOR sum[v] = (TYPED(vector)){0};
    for (int64_t tap = 0; tap < taps; tap++) {
      const char *at = from + tap * stride + first * width;
      compute_prefetch(at, BLEND_AHEAD);
      EACH_VECTOR sum[v] +=
          (width == 1 ? WIDEN_U8(at + (int64_t)v * ELEMENTS) : LOAD(TYPED(vector), at, v)) * weights[tap];
    }
    EACH_VECTOR STORE(TYPED(vector), to + first * (int64_t)sizeof(TYPE), v, sum[v]);
  }
}

static void TYPED(blend)(char *to, const char *from, int64_t stride, const char *weights, int64_t taps, int64_t lines) {
  TYPED(blend_as)(to, from, stride, (const TYPE *)weights, taps, lines, sizeof(TYPE));
}

#undef WIDEN_U8
#undef DTYPE
#undef TYPE
