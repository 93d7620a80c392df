/* Included by reduce.c once per float sum, as DTYPE with the C TYPE that it reads. All add in f64, and one that
   COMPENSATES carries its rounding error along. One that CENTRES adds each value's squared distance from a mean. */

#define WIDTH ((int64_t)sizeof(TYPE))

SPECIALISED doubles TYPED(load_doubles)(const char *values) {
  return WIDTH == 8 ? LOAD(doubles, values, 0) : widen_floats(values);
}

/* Adds `vectors` vectors of columns down all the rows, with the sums in registers. Values that are `ahead` bytes
   further on are fetched meanwhile. */
SPECIALISED void TYPED(add_strip)(double *sums, double *errors, const double *means, const char *values, int64_t rows,
                                  int64_t pitch, int64_t ahead, int vectors) {
  doubles sum[LANE_VECTORS], error[LANE_VECTORS], mean[LANE_VECTORS];
  EACH_VECTOR {
    sum[v] = LOAD(doubles, (const char *)sums, v);
    if (COMPENSATES) error[v] = LOAD(doubles, (const char *)errors, v);
    if (CENTRES) mean[v] = LOAD(doubles, (const char *)means, v);
  }
  for (int64_t row = 0; row < rows; row++) {
    for (int byte = 0; vectors > 1 && ahead && byte < REDUCE_LANES * WIDTH; byte += 64) {
      if (ahead > NEAR_BYTES)
        compute_prefetch_far(values, row * pitch + ahead + byte);
      else
        compute_prefetch(values, row * pitch + ahead + byte);
    }
    EACH_VECTOR {
      doubles value = TYPED(load_doubles)(values + row * pitch + v * WIDTH * DOUBLES);
      if (CENTRES) value = (value - mean[v]) * (value - mean[v]);
      doubles next = sum[v] + value;
      if (COMPENSATES) error[v] += ROUNDING_ERROR(sum[v], value, next);
      sum[v] = next;
    }
  }
  EACH_VECTOR {
    STORE(doubles, sums, v, sum[v]);
    if (COMPENSATES) STORE(doubles, errors, v, error[v]);
  }
}

SPECIALISED void TYPED(add_column)(double *sum, double *error, const double *mean, const char *values, int64_t rows,
                                   int64_t pitch) {
  double total = *sum, lost = COMPENSATES ? *error : 0;
  for (int64_t row = 0; row < rows; row++) {
    double value = LOAD(TYPE, values + row * pitch, 0);
    if (CENTRES) value = (value - *mean) * (value - *mean);
    double next = total + value;
    if (COMPENSATES) lost += ROUNDING_ERROR(total, value, next);
    total = next;
  }
  *sum = total;
  if (COMPENSATES) *error = lost;
}

SPECIALISED void TYPED(add_across)(double *sums, double *errors, const double *means, const char *values, int64_t rows,
                                   int64_t columns, int64_t pitch, int64_t ahead) {
  int64_t i = 0;
  for (; i + REDUCE_LANES <= columns; i += REDUCE_LANES)
    TYPED(add_strip)(sums + i, errors + i, means + i, values + i * WIDTH, rows, pitch, ahead, LANE_VECTORS);
  for (; i + DOUBLES <= columns; i += DOUBLES)
    TYPED(add_strip)(sums + i, errors + i, means + i, values + i * WIDTH, rows, pitch, 0, 1);
  for (; i < columns; i++) TYPED(add_column)(sums + i, errors + i, means + i, values + i * WIDTH, rows, pitch);
}

/* Rows that lie apart are read a few at a time, which is as many streams as the processor follows well. */
static void TYPED(sum_across)(reduce_cells cells, const reduce_tile *tile) {
  int64_t pitch = tile->pitch ? tile->pitch : tile->columns * WIDTH, band = tile->pitch ? BAND_ROWS : tile->rows;
  int64_t ahead = tile->is_computed ? 0 : tile->pitch ? BAND_ROWS * pitch : cpu_max(FAR_BYTES, pitch);
  double *sums = (double *)cells.value, *errors = (double *)cells.extra;
  for (int64_t row = 0; row < tile->rows; row += band) {
    int64_t rows = cpu_min(band, tile->rows - row);
    TYPED(add_across)(sums, errors, tile->means, tile->at + row * pitch, rows, tile->columns, pitch, ahead);
  }
}

SPECIALISED void TYPED(add_cells)(reduce_cells cells, reduce_cells later, int64_t rows, int64_t columns) {
  double *sums = (double *)cells.value;
  const double *values = (const double *)later.value;
  for (int64_t first = 0; first < rows * columns; first += columns) {
    INDEPENDENT
    for (int64_t i = 0; i < columns; i++) {
      double value = values[first + i], next = sums[i] + value;
      if (COMPENSATES)
        ((double *)cells.extra)[i] += ROUNDING_ERROR(sums[i], value, next) + ((double *)later.extra)[first + i];
      sums[i] = next;
    }
  }
}

static void TYPED(sum_merge)(reduce_cells cells, reduce_cells later, int64_t rows, int64_t columns) {
  TYPED(add_cells)(cells, later, rows, columns);
}

/* With a constant count, vectors run across the rows. */
SPECIALISED void TYPED(add_few)(reduce_cells cells, const double *means, const char *values, int64_t rows, int count) {
  INDEPENDENT
  for (int64_t row = 0; row < rows; row++) {
    double sum = 0, error = 0;
    TYPED(add_column)(&sum, &error, means + row, values + row * count * WIDTH, count, WIDTH);
    ((double *)cells.value)[row] = sum;
    if (COMPENSATES) ((double *)cells.extra)[row] = error;
  }
}

/* The same additions as a row would get from `across` and `merge`. */
static void TYPED(sum_along)(reduce_cells cells, const reduce_tile *tile) {
  switch (tile->columns) {
    case 2: TYPED(add_few)(cells, tile->means, tile->at, tile->rows, 2); return;
    case 3: TYPED(add_few)(cells, tile->means, tile->at, tile->rows, 3); return;
    case 4: TYPED(add_few)(cells, tile->means, tile->at, tile->rows, 4); return;
    default: break;
  }
  int64_t count = tile->columns, whole = count / REDUCE_LANES;
  for (int64_t row = 0, rows = tile->rows; row < rows; row++) {
    const char *values = tile->at + row * count * WIDTH;
    double sum = 0, error = 0;
    if (count < REDUCE_LANES_FROM) {
      TYPED(add_column)(&sum, &error, tile->means + row, values, count, WIDTH);
    } else {
      double sums[REDUCE_LANES], errors[REDUCE_LANES], means[REDUCE_LANES];
      for (int i = 0; CENTRES && i < REDUCE_LANES; i++) means[i] = tile->means[row];
      for (int v = 0; v < LANE_VECTORS; v++) {
        STORE(doubles, sums, v, (doubles){0});
        if (COMPENSATES) STORE(doubles, errors, v, (doubles){0});
      }
      TYPED(add_strip)
      (sums, errors, means, values, whole, REDUCE_LANES * WIDTH, tile->is_computed ? 0 : NEAR_BYTES, LANE_VECTORS);
      TYPED(add_across)(sums, errors, means, values + whole * REDUCE_LANES * WIDTH, 1, count % REDUCE_LANES, 0, 0);
      reduce_cells total = {(char *)&sum, (char *)&error}, dealt = {(char *)sums, (char *)errors};
      TYPED(add_cells)(total, dealt, REDUCE_LANES, 1);
    }
    ((double *)cells.value)[row] = sum;
    if (COMPENSATES) ((double *)cells.extra)[row] = error;
  }
}

static const reduce_kernels TYPED(sum) = {
    8, COMPENSATES, TYPED(sum_across), TYPED(sum_along), TYPED(sum_merge), COMPENSATES ? add_errors : NULL};

#undef DTYPE
#undef TYPE
#undef WIDTH
#undef COMPENSATES
#undef CENTRES
