/* Included by reduce.c once per integer DTYPE, with its C TYPE and a PARTIAL type that holds the sum of one call. */

static void TYPED(sum_across)(reduce_cells cells, const reduce_tile *tile) {
  enum { STRIP = 4 * VECTOR_BYTES / sizeof(PARTIAL) };
  uint64_t *sum = (uint64_t *)cells.value;
  for (int64_t first = 0, ahead, rows; first < tile->rows; first += rows) {
    const reduce_tile band = band_at(tile, first, sizeof(TYPE), sizeof(TYPE) <= 2 ? 4 * BAND_ROWS : BAND_ROWS, &ahead);
    int64_t done = 0;
    rows = band.rows;
    for (; rows > 1 && done + STRIP <= band.columns; done += STRIP) {
      PARTIAL partial[STRIP] = {0};
      for (int64_t row = 0; row < rows; row++) {
        const char *values = band.at + row * band.pitch + done * (int64_t)sizeof(TYPE);
        for (int byte = 0; byte < (int)(STRIP * sizeof(TYPE)); byte += 64) compute_prefetch_far(values, ahead + byte);
        INDEPENDENT
        for (int i = 0; i < STRIP; i++) partial[i] += (PARTIAL)LOAD(TYPE, values, i);
      }
      INDEPENDENT
      for (int i = 0; i < STRIP; i++) sum[done + i] += (uint64_t)partial[i];
    }
    for (int64_t row = 0; row < rows && done < band.columns; row++) {
      INDEPENDENT
      for (int64_t i = done; i < band.columns; i++) sum[i] += (uint64_t)LOAD(TYPE, band.at + row * band.pitch, i);
    }
  }
}

static void TYPED(sum_along)(reduce_cells cells, const reduce_tile *tile) {
  for (int64_t row = 0, columns = tile->columns; row < tile->rows; row++) {
    PARTIAL sum = 0;
    for (int64_t i = 0; i < columns; i++) sum += (PARTIAL)LOAD(TYPE, tile->at, row * columns + i);
    ((uint64_t *)cells.value)[row] += (uint64_t)sum;
  }
}

static const reduce_kernels TYPED(sum) = {8, false, TYPED(sum_across), TYPED(sum_along), merge_integer_sums, NULL};

#undef DTYPE
#undef TYPE
#undef PARTIAL
