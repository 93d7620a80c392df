/* Included by reduce.c once per signed integer and float DTYPE, with the signed KEY type of its width, its KEY_MAX and,
   for a float, its C type as FLOAT, its LEAST_NORMAL value, x86's GREATER of two vectors and the UNSIGNED type of its
   width. Cells hold keys with the sign bit inverted, which makes zero the lowest. */

#define KEY_MIN (-KEY_MAX - 1)

#ifdef FLOAT
/* All bits set if the value is negative. Masks keep the compiler from branching. */
SPECIALISED KEY TYPED(sign)(KEY value) { return value >> (8 * sizeof value - 1); }

/* Turns sign and magnitude into two's complement, and back. -0 becomes -1. */
SPECIALISED KEY TYPED(straighten)(KEY bits) { return bits ^ (TYPED(sign)(bits) & KEY_MAX); }

SPECIALISED KEY TYPED(key)(const char *values, int64_t i, KEY flip, bool zeros_tie) {
  FLOAT infinity = INFINITY;
  KEY bits = LOAD(KEY, values, i), is_nan = TYPED(sign)(LOAD(KEY, (const char *)&infinity, 0) - (bits & KEY_MAX));
  KEY key = (TYPED(straighten)(bits) - (zeros_tie ? TYPED(sign)(bits) : 0)) ^ flip;
  return (key | is_nan) ^ (is_nan & KEY_MIN);
}

SPECIALISED KEY TYPED(unkey)(KEY key, KEY flip) {
  FLOAT nan = NAN;
  return key == KEY_MAX ? LOAD(KEY, (const char *)&nan, 0) : TYPED(straighten)(key ^ flip);
}
#else
SPECIALISED KEY TYPED(key)(const char *values, int64_t i, KEY flip, bool zeros_tie) {
  (void)zeros_tie;
  return LOAD(KEY, values, i) ^ flip;
}

SPECIALISED KEY TYPED(unkey)(KEY key, KEY flip) { return key ^ flip; }
#endif

SPECIALISED KEY TYPED(greater)(KEY a, KEY b) { return a > b ? a : b; }

SPECIALISED KEY TYPED(key_of)(KEY bits, KEY flip, bool zeros_tie) {
  return TYPED(key)((const char *)&bits, 0, flip, zeros_tie);
}

#ifdef FLOAT
#define STRIP (4 * VECTOR_BYTES / (int)sizeof(KEY))
typedef FLOAT TYPED(floats) VECTOR_OF(VECTOR_BYTES);
typedef KEY TYPED(keys) VECTOR_OF(VECTOR_BYTES);

/* Either, if one is NaN. */
SPECIALISED TYPED(floats) TYPED(greater_floats)(TYPED(floats) a, TYPED(floats) b) {
#ifdef __x86_64__
  return GREATER(a, b);
#else
  return (TYPED(floats))(((a > b) & (TYPED(keys))a) | (~(a > b) & (TYPED(keys))b));
#endif
}

/* The greatest keys of STRIP columns, over the band's rows and one `more`. Floats compare far more quickly than their
   keys are made. That fails, and this gives false, if there is a NaN, or if a winner is so small that its sign or the
   processor's mode could matter. */
SPECIALISED bool TYPED(greatest_of_strip)(KEY *high, const char *more, reduce_tile band, int64_t ahead,
                                          bool zeros_tie) {
  const KEY flip = (KEY)band.flip, turn = flip & KEY_MIN;
  const int vectors = 4;
  TYPED(floats) most[4], sum[4];
  EACH_VECTOR most[v] = sum[v] = (TYPED(floats))(LOAD(TYPED(keys), more, v) ^ turn);
  for (int64_t row = 0; row < band.rows; row++) {
    for (int byte = 0; byte < 4 * VECTOR_BYTES; byte += 64) fetch_ahead(band.at, row * band.pitch + byte, ahead);
    EACH_VECTOR {
      TYPED(floats) value = (TYPED(floats))(LOAD(TYPED(keys), band.at + row * band.pitch, v) ^ turn);
      most[v] = TYPED(greater_floats)(value, most[v]);
      sum[v] += value;
    }
  }
  TYPED(floats) all = (sum[0] + sum[1]) + (sum[2] + sum[3]);
  TYPED(keys) fails = all != all; /* NOLINT(misc-redundant-expression): NaN */
  EACH_VECTOR {
    TYPED(keys) bits = (TYPED(keys))most[v] ^ turn, sign = (TYPED(floats))bits < 0;
    fails |= (TYPED(floats))(bits & KEY_MAX) < LEAST_NORMAL;
    STORE(TYPED(keys), high, v, ((bits ^ (sign & KEY_MAX)) - (zeros_tie ? sign : (TYPED(keys)){0})) ^ flip);
  }
  uint64_t any = 0;
  for (int i = 0; i < VECTOR_BYTES / 8; i++) any |= LOAD(uint64_t, (const char *)&fails, i);
  return !any;
}
#endif

/* A long row has several vectors of its own maxima, so that their comparisons overlap. Floats need no keys until the
   end: as integers, the highest, the lowest and the highest without sign include both extremes, and a NaN if there is
   one. */
SPECIALISED KEY TYPED(greatest)(const char *values, int64_t count, KEY flip, bool zeros_tie) {
  enum { BLOCK = 32 };
  KEY best = KEY_MIN, high[BLOCK];
  if (count < BLOCK) {
    for (int64_t i = 0; i < count; i++) {
      best = TYPED(greater)(best, TYPED(key)(values, i, flip, zeros_tie));
      KEEP_LOOP(); /* the loop is too short to repay vectorising */
    }
    return best;
  }
#ifdef FLOAT
  if (sizeof(KEY) == 8) { /* few processors have a maximum of such integers */
    reduce_tile band = {values, (count - 1) / STRIP, .flip = flip, .pitch = STRIP * sizeof(KEY)};
    if (TYPED(greatest_of_strip)(high, values + (count - STRIP) * (int64_t)sizeof(KEY), band, NEAR_BYTES, zeros_tie)) {
      for (int i = 0; i < STRIP; i++) best = TYPED(greater)(best, high[i]);
      return best;
    }
  }
  KEY low[BLOCK];
  UNSIGNED far[BLOCK];
  INDEPENDENT
  for (int i = 0; i < BLOCK; i++) far[i] = (UNSIGNED)(high[i] = low[i] = LOAD(KEY, values, count - BLOCK + i));
#else
  INDEPENDENT
  for (int i = 0; i < BLOCK; i++) high[i] = TYPED(key)(values, count - BLOCK + i, flip, zeros_tie);
#endif
  for (int64_t first = 0; first < count - BLOCK; first += BLOCK) {
    for (int byte = 0; byte < BLOCK * (int)sizeof(KEY); byte += 64)
      compute_prefetch(values, first * (int64_t)sizeof(KEY) + NEAR_BYTES + byte);
    INDEPENDENT
    for (int i = 0; i < BLOCK; i++) {
#ifdef FLOAT
      KEY bits = LOAD(KEY, values, first + i);
      high[i] = TYPED(greater)(high[i], bits);
      low[i] = bits < low[i] ? bits : low[i];
      far[i] = (UNSIGNED)bits > far[i] ? (UNSIGNED)bits : far[i];
#else
      high[i] = TYPED(greater)(high[i], TYPED(key)(values, first + i, flip, zeros_tie));
#endif
    }
  }
#ifdef FLOAT
  INDEPENDENT
  for (int i = 0; i < BLOCK; i++) {
    KEY either = TYPED(greater)(TYPED(key_of)(low[i], flip, zeros_tie), TYPED(key_of)((KEY)far[i], flip, zeros_tie));
    high[i] = TYPED(greater)(either, TYPED(key_of)(high[i], flip, zeros_tie));
  }
#endif
  for (int i = 0; i < BLOCK; i++) best = TYPED(greater)(best, high[i]);
  return best;
}

/* Gives how many of the band's columns it has done. */
SPECIALISED int64_t TYPED(extreme_strips)(KEY *best, reduce_tile band, int64_t ahead) {
  int64_t done = 0;
#ifdef FLOAT
  while (band.rows > 1 && band.columns >= STRIP && done < band.columns) {
    int64_t column = cpu_min(done, band.columns - STRIP);
    reduce_tile strip = {band.at + column * (int64_t)sizeof(KEY), band.rows - 1, .flip = band.flip,
                         .pitch = band.pitch};
    const char *last = strip.at + strip.rows * strip.pitch;
    KEY high[STRIP];
    for (int byte = 0; byte < 4 * VECTOR_BYTES; byte += 64) fetch_ahead(last, byte, ahead);
    if (!TYPED(greatest_of_strip)(high, last, strip, ahead, false)) break;
    for (int v = 0; v < 4; v++) {
      TYPED(keys) old = LOAD(TYPED(keys), (const char *)(best + column), v) ^ KEY_MIN;
      TYPED(keys) key = LOAD(TYPED(keys), (const char *)high, v);
      STORE(TYPED(keys), best + column, v, (((key > old) & (key ^ old)) ^ old) ^ KEY_MIN);
    }
    done = column + STRIP;
  }
#endif
  return (void)best, (void)band, (void)ahead, done;
}

/* Takes the rows two at a time, and an odd one twice. */
static NEVER_INLINE void TYPED(extreme_across)(reduce_cells cells, const reduce_tile *tile) {
  KEY *best = (KEY *)cells.value, flip = (KEY)tile->flip;
  for (int64_t first = 0, ahead, rows; first < tile->rows; first += rows) {
    const reduce_tile band = band_at(tile, first, sizeof(KEY), 2 * BAND_ROWS, &ahead);
    int64_t done = TYPED(extreme_strips)(best, band, ahead);
    rows = band.rows;
    for (int64_t row = 0; row < rows && done < band.columns; row += 2) {
      const char *upper = band.at + row * band.pitch, *lower = row + 1 < rows ? upper + band.pitch : upper;
      INDEPENDENT
      for (int64_t i = done; i < band.columns; i++) {
        KEY key = TYPED(greater)(TYPED(key)(upper, i, flip, false), TYPED(key)(lower, i, flip, false));
        best[i] = TYPED(greater)(best[i] ^ KEY_MIN, key) ^ KEY_MIN;
      }
    }
  }
}

static void TYPED(extreme_along)(reduce_cells cells, const reduce_tile *tile) {
  KEY *best = (KEY *)cells.value;
  for (int64_t row = 0; row < tile->rows; row++) {
    const char *values = tile->at + row * tile->columns * (int64_t)sizeof(KEY);
    KEY key = TYPED(greatest)(values, tile->columns, (KEY)tile->flip, false);
    best[row] = TYPED(greater)(best[row] ^ KEY_MIN, key) ^ KEY_MIN;
  }
}

static void TYPED(extreme_merge)(reduce_cells cells, reduce_cells later, int64_t rows, int64_t columns) {
  ISA_EXPAND(extreme_across, KEY_DTYPE)(cells, &(reduce_tile){later.value, rows, columns, .flip = KEY_MIN});
}

static void TYPED(extreme_finish)(reduce_cells cells, int64_t count, int64_t flip) {
  KEY *best = (KEY *)cells.value;
  for (int64_t i = 0; i < count; i++) best[i] = TYPED(unkey)(best[i] ^ KEY_MIN, (KEY)flip);
}

static void TYPED(position_across)(reduce_cells cells, const reduce_tile *tile) {
  KEY *best = (KEY *)cells.value, flip = (KEY)tile->flip;
  int64_t *where = (int64_t *)cells.extra, columns = tile->columns;
  const char *row = tile->at;
  for (int64_t position = tile->position, end = position + tile->rows; position < end; position++) {
    INDEPENDENT
    for (int64_t i = 0; i < columns; i++) {
      KEY key = TYPED(key)(row, i, flip, true), old = best[i] ^ KEY_MIN;
      where[i] += (position - where[i]) & -(int64_t)(key > old);
      best[i] = TYPED(greater)(old, key) ^ KEY_MIN;
    }
    row += columns * (int64_t)sizeof(KEY);
  }
}

SPECIALISED KEY TYPED(sought)(const char *values, int64_t i, KEY flip, bool is_key) {
  return is_key ? TYPED(key)(values, i, flip, true) : LOAD(KEY, values, i);
}

/* The first position of a key, or a pattern of bits, that is there. Whole blocks without it are passed over in
   vectors. */
SPECIALISED int64_t TYPED(find_as)(const char *values, int64_t count, KEY flip, KEY wanted, bool is_key) {
  enum { BLOCK = 32 };
  int64_t first = 0;
  for (; first + BLOCK <= count; first += BLOCK) {
    KEY found = 0;
    INDEPENDENT
    for (int i = 0; i < BLOCK; i++) found |= -(KEY)(TYPED(sought)(values, first + i, flip, is_key) == wanted);
    if (found) break;
  }
  while (first < count - 1 && TYPED(sought)(values, first, flip, is_key) != wanted) first++;
  return first;
}

SPECIALISED int64_t TYPED(find)(const char *values, int64_t count, KEY flip, KEY key) {
  KEY bits = key ^ flip;
#ifdef FLOAT
  /* But for zeros and NaNs, one key is one pattern of bits. */
  if (key == KEY_MAX || bits == 0) return TYPED(find_as)(values, count, flip, key, true);
  if (bits < 0) bits = (KEY)(0 - (UNSIGNED)bits) | KEY_MIN;
#endif
  return TYPED(find_as)(values, count, flip, bits, false);
}

static void TYPED(position_along)(reduce_cells cells, const reduce_tile *tile) {
  KEY *best = (KEY *)cells.value, flip = (KEY)tile->flip;
  for (int64_t row = 0; row < tile->rows; row++) {
    const char *values = tile->at + row * tile->columns * (int64_t)sizeof(KEY);
    KEY key = TYPED(greatest)(values, tile->columns, flip, true);
    if (key <= (best[row] ^ KEY_MIN)) continue;
    best[row] = key ^ KEY_MIN;
    ((int64_t *)cells.extra)[row] = tile->position + TYPED(find)(values, tile->columns, flip, key);
  }
}

/* Positions use one lane, so there is one row. */
static void TYPED(position_merge)(reduce_cells cells, reduce_cells later, int64_t rows, int64_t columns) {
  (void)rows;
  KEY *best = (KEY *)cells.value, *other = (KEY *)later.value;
  for (int64_t i = 0; i < columns; i++) {
    if ((other[i] ^ KEY_MIN) <= (best[i] ^ KEY_MIN)) continue;
    best[i] = other[i];
    ((int64_t *)cells.extra)[i] = ((int64_t *)later.extra)[i];
  }
}

static const reduce_kernels TYPED(extreme) = {
    sizeof(KEY), false, TYPED(extreme_across), TYPED(extreme_along), TYPED(extreme_merge), TYPED(extreme_finish)};
static const reduce_kernels TYPED(position) = {
    sizeof(KEY), true, TYPED(position_across), TYPED(position_along), TYPED(position_merge), finish_positions};

#undef DTYPE
#undef KEY_DTYPE
#undef KEY
#undef KEY_MAX
#undef KEY_MIN
#undef FLOAT
#undef UNSIGNED
#undef LEAST_NORMAL
#undef GREATER
#undef STRIP
