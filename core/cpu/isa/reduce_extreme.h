/* Included by reduce.c once per signed integer and float DTYPE, with the signed KEY type of its width, its KEY_MAX and,
   for a float, its C type as FLOAT and the UNSIGNED type of its width. Cells hold keys with the sign bit inverted,
   which makes zero the lowest. */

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

static void TYPED(extreme_across)(reduce_cells cells, const reduce_tile *tile) {
  KEY *best = (KEY *)cells.value, flip = (KEY)tile->flip;
  const char *row = tile->at;
  for (int64_t rows = tile->rows, columns = tile->columns; rows > 0; rows--, row += columns * (int64_t)sizeof(KEY)) {
    INDEPENDENT
    for (int64_t i = 0; i < columns; i++)
      best[i] = TYPED(greater)(best[i] ^ KEY_MIN, TYPED(key)(row, i, flip, false)) ^ KEY_MIN;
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

/* The first position of a key that is there. Whole blocks without it are passed over in vectors. */
SPECIALISED int64_t TYPED(find)(const char *values, int64_t count, KEY flip, KEY key) {
  enum { BLOCK = 64 };
  int64_t first = 0;
#ifdef FLOAT
  /* But for zeros and NaNs, one key is one pattern of bits. */
  KEY plain = key ^ flip, bits = plain < 0 ? (KEY)(0 - (UNSIGNED)plain) | KEY_MIN : plain;
  for (; key != KEY_MAX && plain != 0 && first + BLOCK <= count; first += BLOCK) {
    KEY found = 0;
    for (int i = 0; i < BLOCK; i++) found |= -(KEY)(LOAD(KEY, values, first + i) == bits);
    if (found) break;
  }
#endif
  for (; first + BLOCK <= count; first += BLOCK) {
    KEY found = 0;
    for (int i = 0; i < BLOCK; i++) found |= -(KEY)(TYPED(key)(values, first + i, flip, true) == key);
    if (found) break;
  }
  while (first < count - 1 && TYPED(key)(values, first, flip, true) != key) first++;
  return first;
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
