/* The kernels of every reduction, for every dtype. */
#include "cpu/reduce_kernels.h"

#include <math.h>

#include "cpu/isa/doubles.h"

static void sum_across_i64(reduce_cells cells, const reduce_tile *tile);

static void merge_integer_sums(reduce_cells cells, reduce_cells later, int64_t rows, int64_t columns) {
  sum_across_i64(cells, &(reduce_tile){.at = later.value, .rows = rows, .columns = columns});
}

static void finish_positions(reduce_cells cells, int64_t count, int64_t flip) {
  (void)flip;
  for (int64_t i = 0; i < count; i++) ((int64_t *)cells.value)[i] = ((int64_t *)cells.extra)[i] + 1;
}

enum { DOUBLES = VECTOR_BYTES / sizeof(double), LANE_VECTORS = REDUCE_LANES / DOUBLES };
enum { BAND_ROWS = 4, NEAR_BYTES = 2048, FAR_BYTES = 8192 };

SPECIALISED void fetch_ahead(const char *values, int64_t offset, int64_t ahead) {
  if (ahead > NEAR_BYTES)
    compute_prefetch_far(values, offset + ahead);
  else
    compute_prefetch(values, offset + ahead);
}

/* The rows from `row` on that are read together, and how far `ahead` of them to fetch. Of rows that lie apart that is
   `most`, because the processor follows only a few streams well. */
SPECIALISED reduce_tile band_at(const reduce_tile *tile, int64_t row, int64_t width, int64_t most, int64_t *ahead) {
  reduce_tile band = *tile;
  band.pitch = tile->pitch ? tile->pitch : tile->columns * width;
  band.rows = tile->pitch ? cpu_min(most, tile->rows - row) : tile->rows;
  band.at += row * band.pitch;
  *ahead = tile->is_computed ? 0
           : tile->is_lane   ? band.pitch / REDUCE_LANES
           : tile->pitch     ? most * band.pitch
                             : cpu_max(FAR_BYTES, band.pitch);
  return band;
}

/* What rounding took from sum = a + b, exactly (Knuth's two-sum), for doubles and vectors of them. */
#define ROUNDING_ERROR(a, b, sum) (((a) - ((sum) - ((sum) - (a)))) + ((b) - ((sum) - (a))))

/* The same bits. Some processors have units for multiplying that would otherwise stand idle. */
SPECIALISED doubles rounding_errors(doubles a, doubles b, doubles sum) {
#if defined(__FMA__) && VECTOR_BYTES > 16
#define LESS(x, y) WHOLE(fnmadd_pd)(y, WHOLE(set1_pd)(1), x)
  doubles part = sum - a;
  return LESS(a, LESS(sum, part)) + LESS(b, part);
#else
  return ROUNDING_ERROR(a, b, sum);
#endif
}

/* The error means nothing once an infinity has been added. */
static void add_errors(reduce_cells cells, int64_t count, int64_t flip) {
  (void)flip;
  double *sums = (double *)cells.value, *errors = (double *)cells.extra;
  INDEPENDENT
  for (int64_t i = 0; i < count; i++) sums[i] += fabs(errors[i]) < INFINITY ? errors[i] : 0;
}

#define DTYPE f32
#define TYPE float
#define COMPENSATES false
#define CENTRES false
#define WEIGHS false
#include "cpu/isa/reduce_float_sum.h"

#define DTYPE f64
#define TYPE double
#define COMPENSATES true
#define CENTRES false
#define WEIGHS false
#include "cpu/isa/reduce_float_sum.h"

#define DTYPE f64_plainly
#define TYPE double
#define COMPENSATES false
#define CENTRES false
#define WEIGHS false
#include "cpu/isa/reduce_float_sum.h"

#define DTYPE of_squared_distances
#define TYPE float
#define COMPENSATES false
#define CENTRES true
#define WEIGHS false
#include "cpu/isa/reduce_float_sum.h"

#define DTYPE of_weighted_f32
#define TYPE float
#define COMPENSATES false
#define CENTRES false
#define WEIGHS true
#include "cpu/isa/reduce_float_sum.h"

#define DTYPE of_weighted_f64
#define TYPE double
#define COMPENSATES true
#define CENTRES false
#define WEIGHS true
#include "cpu/isa/reduce_float_sum.h"

#define DTYPE i8
#define TYPE int8_t
#define PARTIAL int32_t
#include "cpu/isa/reduce_integer_sum.h"

#define DTYPE i16
#define TYPE int16_t
#define PARTIAL int32_t
#include "cpu/isa/reduce_integer_sum.h"

#define DTYPE i32
#define TYPE int32_t
#define PARTIAL uint64_t
#include "cpu/isa/reduce_integer_sum.h"

#define DTYPE i64
#define TYPE int64_t
#define PARTIAL uint64_t
#include "cpu/isa/reduce_integer_sum.h"

#define DTYPE u8
#define TYPE uint8_t
#define PARTIAL int32_t
#include "cpu/isa/reduce_integer_sum.h"

#define DTYPE u16
#define TYPE uint16_t
#define PARTIAL int32_t
#include "cpu/isa/reduce_integer_sum.h"

#define DTYPE u32
#define TYPE uint32_t
#define PARTIAL uint64_t
#include "cpu/isa/reduce_integer_sum.h"

#define DTYPE i8
#define KEY_DTYPE i8
#define KEY int8_t
#define KEY_MAX INT8_MAX
#include "cpu/isa/reduce_extreme.h"

#define DTYPE i16
#define KEY_DTYPE i16
#define KEY int16_t
#define KEY_MAX INT16_MAX
#include "cpu/isa/reduce_extreme.h"

#define DTYPE i32
#define KEY_DTYPE i32
#define KEY int32_t
#define KEY_MAX INT32_MAX
#include "cpu/isa/reduce_extreme.h"

#define DTYPE i64
#define KEY_DTYPE i64
#define KEY int64_t
#define KEY_MAX INT64_MAX
#include "cpu/isa/reduce_extreme.h"

#define DTYPE f32
#define KEY_DTYPE i32
#define KEY int32_t
#define KEY_MAX INT32_MAX
#define FLOAT float
#define UNSIGNED uint32_t
#define LEAST_NORMAL FLT_MIN
#define GREATER WHOLE(max_ps)
#include "cpu/isa/reduce_extreme.h"

#define DTYPE f64
#define KEY_DTYPE i64
#define KEY int64_t
#define KEY_MAX INT64_MAX
#define FLOAT double
#define UNSIGNED uint64_t
#define LEAST_NORMAL DBL_MIN
#define GREATER WHOLE(max_pd)
#include "cpu/isa/reduce_extreme.h"

/* Unsigned values are ordered by the signed kernels, with a different `flip`. */
#define SIGNED_KERNELS(reduction) &reduction##_i8, &reduction##_i16, &reduction##_i32, &reduction##_i64
#define ORDERED_KERNELS(reduction)                                                                        \
  {                                                                                                       \
    &reduction##_i8, SIGNED_KERNELS(reduction), SIGNED_KERNELS(reduction), [KERF_F32] = &reduction##_f32, \
                                                                           &reduction##_f64               \
  }

const reduce_table ISA(reductions) = {
    {&sum_u8, SIGNED_KERNELS(sum), &sum_u8, &sum_u16, &sum_u32, &sum_i64, [KERF_F32] = &sum_f32, &sum_f64},
    ORDERED_KERNELS(extreme),
    ORDERED_KERNELS(position),
    &sum_f64_plainly,
    &sum_of_squared_distances,
    {[KERF_F32] = &sum_of_weighted_f32, &sum_of_weighted_f64},
};
