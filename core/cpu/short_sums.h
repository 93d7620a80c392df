/* Sums of f32 products over a last axis of 2 to 4, such as a pixel's brightness or a point's squared length. Vectors
   run across the rows, and nothing is stored on the way. The arithmetic is that of the general reduction. */
#ifndef KERF_CPU_SHORT_SUMS_H
#define KERF_CPU_SHORT_SUMS_H

#include "cpu/isa.h"

enum { SHORT_SUM_COUNT = 4 };

/* Both sides are dense. Each value is multiplied by its column's weight, or by itself if `weights` is NULL. */
typedef void (*short_sum_kernel)(char *to, const char *from, int64_t rows, const float *weights);

typedef struct short_sum_kernels {
  short_sum_kernel of_u8[SHORT_SUM_COUNT + 1], of_f32[SHORT_SUM_COUNT + 1]; /* by the count */
} short_sum_kernels;

ISA_DECLARE(short_sum_kernels, short_sum_kernels, avx2, avx512)

struct kerf_reduce_plan;
struct kerf_frame;
struct kerf_access;

typedef struct short_sum {
  short_sum_kernel kernel; /* NULL if the plan is not of this pattern */
  const struct kerf_access *values, *weights; /* `weights` is NULL for a plain sum, and `values` for squares */
} short_sum;

short_sum short_sum_match(const cpu_device *cpu, const struct kerf_reduce_plan *plan);
/* For `rows` outputs along the last kept axis, from `index` on. */
void short_sum_run(const short_sum *sum, const struct kerf_reduce_plan *plan, const struct kerf_frame *frame,
                   const int64_t *index, int64_t rows);

#endif
