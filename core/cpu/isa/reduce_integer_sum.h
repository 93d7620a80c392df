/* Included by reduce.c once per integer DTYPE, with its C TYPE and a PARTIAL type that holds the sum of one call. */

static void TYPED(sum_across)(reduce_cells cells, const reduce_tile *tile) {
  uint64_t *sum = (uint64_t *)cells.value;
  const char *row = tile->at;
  for (int64_t rows = tile->rows, columns = tile->columns; rows > 0; rows--, row += columns * (int64_t)sizeof(TYPE)) {
    INDEPENDENT
    for (int64_t i = 0; i < columns; i++) sum[i] += (uint64_t)LOAD(TYPE, row, i);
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
