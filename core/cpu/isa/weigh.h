/* Included by filter.c once per DTYPE, with its C TYPE and the PROMOTED type in which single elements multiply. */

typedef TYPE TYPED(vector) VECTOR_OF(VECTOR_BYTES);

/* The sums of `vectors` vectors from element `first`, in registers. */
SPECIALISED void TYPED(weigh_strip)(const weighted_rows *r, int64_t first, int vectors, byte_side bytes) {
  enum { ELEMENTS = VECTOR_BYTES / sizeof(TYPE) };
  const int64_t width = sizeof(TYPE);
  const char *from = r->from + first * (bytes == FROM_BYTES ? 1 : width);
  TYPED(vector) sum[STRIP_VECTORS];
  int64_t tap = 0;
  if (bytes == TO_BYTES) { /* the sign of a zero will not show, so the first addition can go */
    EACH_VECTOR sum[v] = LOAD(TYPED(vector), from + r->offset[0], v) * LOAD(TYPE, r->weights, 0);
    tap++;
  } else if (r->start) {
    EACH_VECTOR sum[v] = LOAD(TYPED(vector), r->start + first * width, v);
  } else {
    EACH_VECTOR sum[v] = (TYPED(vector)){0};
  }
  for (; tap < r->taps; tap++) {
    const char *at = from + r->offset[tap];
    TYPE weight = LOAD(TYPE, r->weights, tap);
    OPAQUE(at);
    EACH_VECTOR sum[v] +=
        (bytes == FROM_BYTES ? (TYPED(vector))widen_bytes(at + v * ELEMENTS) : LOAD(TYPED(vector), at, v)) * weight;
  }
  if (bytes == TO_BYTES) {
    floats rounded[STRIP_VECTORS];
    EACH_VECTOR rounded[v] = (floats)sum[v];
    narrow_to_bytes(r->to + first, rounded, vectors);
  } else {
    EACH_VECTOR STORE(TYPED(vector), r->to + first * width, v, sum[v]);
  }
}

SPECIALISED void TYPED(weigh_one)(const weighted_rows *r, int64_t i, byte_side bytes) {
  PROMOTED sum = r->start ? LOAD(TYPE, r->start, i) : 0;
  for (int64_t tap = 0; tap < r->taps; tap++) {
    const char *at = r->from + r->offset[tap];
    sum += (PROMOTED)(bytes == FROM_BYTES ? (TYPE)(uint8_t)at[i] : LOAD(TYPE, at, i)) * LOAD(TYPE, r->weights, tap);
  }
  if (bytes == TO_BYTES) {
    r->to[i] = (char)rounded_byte((float)sum);
  } else {
    STORE(TYPE, r->to, i, (TYPE)sum);
  }
}

/* The last strip or vector overlaps the one before. */
SPECIALISED void TYPED(weigh_as)(const weighted_rows *given, byte_side bytes) {
  enum { ELEMENTS = VECTOR_BYTES / sizeof(TYPE), STRIP = STRIP_VECTORS * ELEMENTS };
  const weighted_rows r = *given;
  int64_t done = 0;
  for (; r.count >= STRIP && done + 2 * ELEMENTS < r.count; done += STRIP)
    TYPED(weigh_strip)(&r, cpu_min(done, r.count - STRIP), STRIP_VECTORS, bytes);
  for (; r.count >= ELEMENTS && done < r.count; done += ELEMENTS)
    TYPED(weigh_strip)(&r, cpu_min(done, r.count - ELEMENTS), 1, bytes);
  for (; done < r.count; done++) TYPED(weigh_one)(&r, done, bytes);
}

static void TYPED(weigh)(const weighted_rows *rows) { TYPED(weigh_as)(rows, NO_BYTES); }

#ifdef HAS_BANDS
typedef TYPE TYPED(column) VECTOR_OF(sizeof(lanes));

/* `vectors` of the channels, from `channel` on, of each of `outputs` from `first` on. */
SPECIALISED void TYPED(band_channels)(const band_pass *p, int64_t first, int64_t outputs, int64_t channels,
                                      int64_t channel, int vectors) {
  const int64_t pixel = channels * (int64_t)sizeof(lanes), taps = p->taps;
  const char *columns = p->columns + channel * (int64_t)sizeof(lanes);
  const TYPE *weights = (const TYPE *)p->weights + first * taps;
  char *to = p->sums + channel * (int64_t)sizeof(lanes);
  for (const kerf_span *span = p->span + first, *last = span + outputs; span < last; span++, weights += taps) {
    const char *at = columns + (span->first - p->first) * pixel;
    const TYPE *weight = weights, *end = weight + span->count;
    TYPED(column) sum[4];
    EACH_VECTOR sum[v] = (TYPED(column)){0};
    if (span->count & 1) {
      EACH_VECTOR sum[v] += LOAD(TYPED(column), at, v) * *weight;
      at += pixel, weight++;
    }
    for (; weight < end; at += 2 * pixel, weight += 2) {
      EACH_VECTOR sum[v] += LOAD(TYPED(column), at, v) * weight[0];
      EACH_VECTOR sum[v] += LOAD(TYPED(column), at + pixel, v) * weight[1];
    }
    EACH_VECTOR STORE(TYPED(column), to, v, sum[v]);
    to += pixel;
  }
}

static void TYPED(band)(const band_pass *given) {
  const band_pass p = *given;
  const int64_t width = sizeof(TYPE), channels = p.channels;
  if (p.reads_bytes) {
    band_read_bytes(p.columns, p.from, p.from_pitch, p.inputs * channels);
  } else {
    band_read_all(p.columns, p.from, p.from_pitch, p.inputs * channels, width);
  }
  for (int64_t first = 0; first < p.outputs; first += BAND_OUTPUTS) {
    int64_t outputs = cpu_min(BAND_OUTPUTS, p.outputs - first), channel = 0;
    if (channels == 1) {
      TYPED(band_channels)(&p, first, outputs, 1, 0, 1);
    } else if (channels == 3) {
      TYPED(band_channels)(&p, first, outputs, 3, 0, 3);
    } else {
      for (; channel + 4 <= channels; channel += 4) TYPED(band_channels)(&p, first, outputs, channels, channel, 4);
      for (; channel + 2 <= channels; channel += 2) TYPED(band_channels)(&p, first, outputs, channels, channel, 2);
      if (channel < channels) TYPED(band_channels)(&p, first, outputs, channels, channel, 1);
    }
    if (p.clamps) clamp((float *)p.sums, outputs * channels * (int64_t)(sizeof(lanes) / sizeof(float)));
    band_write_all(p.to + first * channels * width, p.to_pitch, p.sums, outputs * channels, width);
  }
}
#endif

#undef DTYPE
#undef TYPE
#undef PROMOTED
