/* Part of folds.c: sums of f32, which add plainly in f64, and of f64, which carry their rounding error along. */

typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
enum { DOUBLES = VECTOR_BYTES / sizeof(double), LANE_VECTORS = FOLD_LANES / DOUBLES };

/* What rounding took from sum = a + b, exactly (Knuth's two-sum), for doubles and vectors of them. */
#define ROUNDING_ERROR(a, b, sum) (((a) - ((sum) - ((sum) - (a)))) + ((b) - ((sum) - (a))))

SPECIALISED doubles load_doubles(const char *values, bool is_f64) {
  if (is_f64) return LOAD(doubles, values, 0);
#if defined(__AVX2__)
  return _mm256_cvtps_pd(LOAD(__m128, values, 0));
#else
  return (doubles){LOAD(float, values, 0), LOAD(float, values, 1)};
#endif
}

/* Adds `vectors` vectors of columns down all the rows, with the sums in registers. */
SPECIALISED void add_strip(double *sums, double *errors, const char *values, int64_t rows, int64_t pitch, int vectors,
                           bool is_f64) {
  doubles sum[LANE_VECTORS], error[LANE_VECTORS];
  for (int v = 0; v < vectors; v++) {
    sum[v] = LOAD(doubles, (const char *)sums, v);
    if (is_f64) error[v] = LOAD(doubles, (const char *)errors, v);
  }
  for (int64_t row = 0; row < rows; row++) {
    for (int v = 0; v < vectors; v++) {
      doubles value = load_doubles(values + row * pitch + v * DOUBLES * (is_f64 ? 8 : 4), is_f64),
              next = sum[v] + value;
      if (is_f64) error[v] += ROUNDING_ERROR(sum[v], value, next);
      sum[v] = next;
    }
  }
  for (int v = 0; v < vectors; v++) {
    memcpy(sums + v * DOUBLES, &sum[v], VECTOR_BYTES);
    if (is_f64) memcpy(errors + v * DOUBLES, &error[v], VECTOR_BYTES);
  }
}

SPECIALISED void add_column(double *sum, double *error, const char *values, int64_t rows, int64_t pitch, bool is_f64) {
  double total = *sum, lost = is_f64 ? *error : 0;
  for (int64_t row = 0; row < rows; row++) {
    double value = is_f64 ? LOAD(double, values + row * pitch, 0) : LOAD(float, values + row * pitch, 0),
           next = total + value;
    if (is_f64) lost += ROUNDING_ERROR(total, value, next);
    total = next;
  }
  *sum = total;
  if (is_f64) *error = lost;
}

SPECIALISED void add_across(double *sums, double *errors, const char *values, int64_t rows, int64_t columns,
                            bool is_f64) {
  int64_t width = is_f64 ? 8 : 4, pitch = columns * width, i = 0;
  for (; i + FOLD_LANES <= columns; i += FOLD_LANES)
    add_strip(sums + i, errors + i, values + i * width, rows, pitch, LANE_VECTORS, is_f64);
  for (; i + DOUBLES <= columns; i += DOUBLES)
    add_strip(sums + i, errors + i, values + i * width, rows, pitch, 1, is_f64);
  for (; i < columns; i++) add_column(sums + i, errors + i, values + i * width, rows, pitch, is_f64);
}

SPECIALISED void merge_sums(fold_cells cells, fold_cells later, int64_t rows, int64_t columns, bool is_f64) {
  double *sums = (double *)cells.value, *errors = (double *)cells.extra;
  const double *values = (const double *)later.value, *value_errors = (const double *)later.extra;
  for (int64_t first = 0; first < rows * columns; first += columns) {
    INDEPENDENT
    for (int64_t i = 0; i < columns; i++) {
      double value = values[first + i], next = sums[i] + value;
      if (is_f64) errors[i] += ROUNDING_ERROR(sums[i], value, next) + value_errors[first + i];
      sums[i] = next;
    }
  }
}

/* The same additions as a row would get from `across` and `merge`. */
SPECIALISED void add_along(fold_cells cells, const fold_tile *tile, bool is_f64) {
  int64_t width = is_f64 ? 8 : 4, count = tile->columns, whole = count / FOLD_LANES;
  for (int64_t row = 0; row < tile->rows; row++) {
    const char *values = tile->values + row * count * width;
    double sums[FOLD_LANES] = {0}, errors[FOLD_LANES] = {0}, sum = 0, error = 0;
    if (count < FOLD_LANES_FROM) {
      add_column(&sum, &error, values, count, width, is_f64);
    } else {
      add_strip(sums, errors, values, whole, FOLD_LANES * width, LANE_VECTORS, is_f64);
      add_across(sums, errors, values + whole * FOLD_LANES * width, 1, count % FOLD_LANES, is_f64);
      merge_sums((fold_cells){(char *)&sum, (char *)&error}, (fold_cells){(char *)sums, (char *)errors}, FOLD_LANES, 1,
                 is_f64);
    }
    ((double *)cells.value)[row] = sum;
    if (is_f64) ((double *)cells.extra)[row] = error;
  }
}

static void sum_across_f32(fold_cells cells, const fold_tile *tile) {
  add_across((double *)cells.value, (double *)cells.extra, tile->values, tile->rows, tile->columns, false);
}

static void sum_across_f64(fold_cells cells, const fold_tile *tile) {
  add_across((double *)cells.value, (double *)cells.extra, tile->values, tile->rows, tile->columns, true);
}

static void sum_along_f32(fold_cells cells, const fold_tile *tile) { add_along(cells, tile, false); }
static void sum_along_f64(fold_cells cells, const fold_tile *tile) { add_along(cells, tile, true); }

static void sum_merge_f32(fold_cells cells, fold_cells later, int64_t rows, int64_t columns) {
  merge_sums(cells, later, rows, columns, false);
}

static void sum_merge_f64(fold_cells cells, fold_cells later, int64_t rows, int64_t columns) {
  merge_sums(cells, later, rows, columns, true);
}

/* The error means nothing once an infinity has been added. */
static void sum_finish_f64(fold_cells cells, int64_t count, int64_t flip) {
  (void)flip;
  double *sums = (double *)cells.value, *errors = (double *)cells.extra;
  INDEPENDENT
  for (int64_t i = 0; i < count; i++) sums[i] += fabs(errors[i]) < INFINITY ? errors[i] : 0;
}

static const fold_kernels sum_f32 = {8, false, sum_across_f32, sum_along_f32, sum_merge_f32, NULL};
static const fold_kernels sum_f64 = {8, true, sum_across_f64, sum_along_f64, sum_merge_f64, sum_finish_f64};
