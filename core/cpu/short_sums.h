/* Sums of f32 products over a last axis that needs no chunks, with nothing stored on the way. For an axis of 2 to 4,
   such as a pixel's brightness or a point's squared length, vectors run across the rows. For a longer one, as in a
   matrix by a vector, they run along each. The arithmetic is that of the general reduction. */
#ifndef KERF_CPU_SHORT_SUMS_H
#define KERF_CPU_SHORT_SUMS_H

#include "cpu/isa.h"

enum { SHORT_SUM_COUNT = 4 };

/* Both sides are dense. Each value is multiplied by its column's weight, or by itself if `weights` is NULL. */
typedef void (*short_sum_kernel)(char *to, const char *from, int64_t rows, const float *weights);

/* For rows of REDUCE_LANES_FROM values or more. Each side's rows are dense, and its `pitch` apart. */
typedef void (*dot_kernel)(char *to, const char *const side[2], const int64_t pitch[2], int64_t rows, int64_t count);

typedef struct short_sum_kernels {
  dot_kernel dot;
  short_sum_kernel of_u8[SHORT_SUM_COUNT + 1], of_f32[SHORT_SUM_COUNT + 1]; /* by the count */
} short_sum_kernels;

ISA_DECLARE(short_sum_kernels, short_sum_kernels, avx2, avx512)

struct kerf_reduce_plan;
struct kerf_frame;
struct kerf_access;

typedef struct short_sum {
  short_sum_kernel kernel;
  dot_kernel dot; /* in place of that */
  int64_t rows; /* to take at a time, or 0 if the plan is not of this pattern */
  const struct kerf_access *values, *weights; /* `weights` is NULL for a plain sum, and `values` for squares */
} short_sum;

/* The plan's values must be one chunk. */
short_sum short_sum_match(const cpu_device *cpu, const struct kerf_reduce_plan *plan);
/* For `rows` outputs along the last kept axis, from `index` on. */
void short_sum_run(const short_sum *sum, const struct kerf_reduce_plan *plan, const struct kerf_frame *frame,
                   const int64_t *index, int64_t rows);

#endif
