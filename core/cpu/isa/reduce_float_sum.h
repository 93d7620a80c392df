/* Included by reduce.c once per float sum, as DTYPE with the C TYPE that it reads. All add in f64, and one that
   COMPENSATES carries its rounding error along. One that CENTRES adds each value's squared distance from a mean, and
   one that WEIGHS its product with the row's weight. */

#define WIDTH ((int64_t)sizeof(TYPE))

SPECIALISED doubles TYPED(load_term)(const char *values, doubles mean, TYPE weight) {
  typedef TYPE stored VECTOR_OF(DOUBLES * sizeof(TYPE));
  stored product = LOAD(stored, values, 0) * weight;
  if (WEIGHS) values = (const char *)&product;
  doubles value = WIDTH == 8 ? LOAD(doubles, values, 0) : widen_floats(values);
  return CENTRES ? (value - mean) * (value - mean) : value;
}

/* Adds `vectors` vectors of columns down the band's rows, with the sums in registers. */
SPECIALISED void TYPED(add_strip)(double *sums, double *errors, reduce_tile band, int64_t ahead, int vectors) {
  doubles sum[LANE_VECTORS], error[LANE_VECTORS], mean[LANE_VECTORS];
  EACH_VECTOR {
    sum[v] = band.is_lane ? (doubles){0} : LOAD(doubles, (const char *)sums, v);
    error[v] = band.is_lane || !COMPENSATES ? (doubles){0} : LOAD(doubles, (const char *)errors, v);
    mean[v] = CENTRES ? LOAD(doubles, (const char *)band.means, v) : (doubles){0};
  }
  for (int64_t row = 0; row < band.rows; row++) {
    for (int byte = 0; vectors > 1 && ahead && byte < REDUCE_LANES * WIDTH; byte += 64)
      fetch_ahead(band.at, row * band.pitch + byte, ahead);
    TYPE weight = WEIGHS ? LOAD(TYPE, band.weights + row * band.weight_pitch, 0) : 1;
    EACH_VECTOR {
      doubles value = TYPED(load_term)(band.at + row * band.pitch + v * WIDTH * DOUBLES, mean[v], weight);
      doubles next = sum[v] + value;
      if (COMPENSATES) error[v] += rounding_errors(sum[v], value, next);
      sum[v] = next;
    }
  }
  EACH_VECTOR {
    if (band.is_lane) {
      doubles total = LOAD(doubles, (const char *)sums, v), next = total + sum[v];
      if (COMPENSATES)
        error[v] = LOAD(doubles, (const char *)errors, v) + (ROUNDING_ERROR(total, sum[v], next) + error[v]);
      sum[v] = next;
    }
    STORE(doubles, sums, v, sum[v]);
    if (COMPENSATES) STORE(doubles, errors, v, error[v]);
  }
}

SPECIALISED void TYPED(add_column)(double *sum, double *error, reduce_tile band) {
  double total = band.is_lane ? 0 : *sum, lost = COMPENSATES && !band.is_lane ? *error : 0;
  for (int64_t row = 0; row < band.rows; row++) {
    TYPE stored = LOAD(TYPE, band.at + row * band.pitch, 0);
    double value = WEIGHS ? stored * LOAD(TYPE, band.weights + row * band.weight_pitch, 0) : stored;
    if (CENTRES) value = (value - *band.means) * (value - *band.means);
    double next = total + value;
    if (COMPENSATES) lost += ROUNDING_ERROR(total, value, next);
    total = next;
  }
  if (band.is_lane && COMPENSATES) lost = *error + (ROUNDING_ERROR(*sum, total, *sum + total) + lost);
  *sum = band.is_lane ? *sum + total : total;
  if (COMPENSATES) *error = lost;
}

SPECIALISED reduce_tile TYPED(from_column)(reduce_tile band, int64_t column) {
  band.at += column * WIDTH;
  if (CENTRES) band.means += column;
  return band;
}

SPECIALISED void TYPED(add_across)(double *sums, double *errors, reduce_tile band, int64_t ahead) {
  int64_t i = 0;
  for (; i + REDUCE_LANES <= band.columns; i += REDUCE_LANES)
    TYPED(add_strip)(sums + i, errors + i, TYPED(from_column)(band, i), ahead, LANE_VECTORS);
  for (; i + DOUBLES <= band.columns; i += DOUBLES)
    TYPED(add_strip)(sums + i, errors + i, TYPED(from_column)(band, i), 0, 1);
  for (; i < band.columns; i++) {
    TYPED(add_column)(sums + i, errors + i, TYPED(from_column)(band, i));
    KEEP_LOOP();
  }
}

static void TYPED(sum_across)(reduce_cells cells, const reduce_tile *tile) {
  for (int64_t row = 0, ahead, rows; row < tile->rows; row += rows) {
    reduce_tile band = band_at(tile, row, WIDTH, tile->is_lane ? REDUCE_LANE_ROWS : BAND_ROWS, &ahead);
    if (WEIGHS) band.weights += row * band.weight_pitch;
    TYPED(add_across)((double *)cells.value, (double *)cells.extra, band, ahead);
    rows = band.rows;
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
    reduce_tile line = {values + row * count * WIDTH, count, .pitch = WIDTH, .means = means + row};
    TYPED(add_column)(&sum, &error, line);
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
      TYPED(add_column)(&sum, &error, (reduce_tile){values, count, .pitch = WIDTH, .means = tile->means + row});
    } else {
      double sums[REDUCE_LANES], errors[REDUCE_LANES], means[REDUCE_LANES];
      for (int i = 0; CENTRES && i < REDUCE_LANES; i++) means[i] = tile->means[row];
      for (int v = 0; v < LANE_VECTORS; v++) {
        STORE(doubles, sums, v, (doubles){0});
        if (COMPENSATES) STORE(doubles, errors, v, (doubles){0});
      }
      reduce_tile most = {values, whole, .pitch = REDUCE_LANES * WIDTH, .means = means};
      reduce_tile rest = {values + whole * most.pitch, 1, count % REDUCE_LANES, .means = means};
      TYPED(add_strip)(sums, errors, most, tile->is_computed ? 0 : NEAR_BYTES, LANE_VECTORS);
      TYPED(add_across)(sums, errors, rest, 0);
      reduce_cells total = {(char *)&sum, (char *)&error}, dealt = {(char *)sums, (char *)errors};
      TYPED(add_cells)(total, dealt, REDUCE_LANES, 1);
    }
    ((double *)cells.value)[row] = sum;
    if (COMPENSATES) ((double *)cells.extra)[row] = error;
  }
}

static const reduce_kernels TYPED(sum) = {8,
                                          COMPENSATES,
                                          TYPED(sum_across),
                                          WEIGHS ? NULL : TYPED(sum_along),
                                          TYPED(sum_merge),
                                          COMPENSATES ? add_errors : NULL};

#undef DTYPE
#undef TYPE
#undef WIDTH
#undef COMPENSATES
#undef CENTRES
#undef WEIGHS
