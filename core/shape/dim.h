/* Sizes that may be unknown. A dim from -2^62 up is that integer; a lower one is `?` or a handle on a formula that the
   context has interned, so equal handles mean equal sizes. Arithmetic that overflows or grows too complex gives `?`. */
#ifndef KERF_SHAPE_DIM_H
#define KERF_SHAPE_DIM_H

#include "base/context.h"

typedef int64_t dim;

#define DIM_UNKNOWN INT64_MIN
#define DIM_LIMIT (INT64_C(1) << 62) /* real tensors have fewer bytes than this */

enum { DIM_MAX_NAME = 64 };

static inline bool dim_known(dim d) { return d >= -DIM_LIMIT; }
static inline bool dim_equal(dim a, dim b) { return a == b && a != DIM_UNKNOWN; }

/* A formula that can't be stored also gives `?`, and is counted. Work on dims ends with this check, given the
   context's `lost_sizes` from its start. */
kerf_status formula_refuse_lost(kerf_context *context);
static inline kerf_status dim_check_lost(kerf_context *context, int64_t earlier) {
  return context->lost_sizes == earlier ? KERF_OK : formula_refuse_lost(context);
}

/* a + sign * b */
dim formula_add(kerf_context *context, dim a, int sign, dim b);
dim formula_multiply(kerf_context *context, dim a, dim b);
bool formula_is_negative(const kerf_context *context, dim d);
bool formula_is_less(const kerf_context *context, dim a, dim b);

static inline dim dim_add(kerf_context *context, dim a, dim b) {
  dim sum;
  if (dim_known(a) && dim_known(b) && !add_overflows(a, b, &sum) && dim_known(sum)) return sum;
  return formula_add(context, a, 1, b);
}

static inline dim dim_subtract(kerf_context *context, dim a, dim b) {
  dim rest;
  if (dim_known(a) && dim_known(b) && !subtract_overflows(a, b, &rest) && dim_known(rest)) return rest;
  return formula_add(context, a, -1, b);
}

static inline dim dim_multiply(kerf_context *context, dim a, dim b) {
  dim product;
  if (dim_known(a) && dim_known(b) && !multiply_overflows(a, b, &product) && dim_known(product)) return product;
  return formula_multiply(context, a, b);
}

/* For a division that the caller requires to be exact, so that the quarters of N add up to N. */
dim dim_divide_exactly(kerf_context *context, dim a, dim b);
dim dim_divide_down(kerf_context *context, dim a, dim b);
/* `a` is not negative and `b` is positive. */
dim dim_divide_up(kerf_context *context, dim a, dim b);

/* These hold only when they are true for every value of every name. */
static inline bool dim_always_negative(const kerf_context *context, dim d) {
  return dim_known(d) ? d < 0 : formula_is_negative(context, d);
}
static inline bool dim_always_less(kerf_context *context, dim a, dim b) {
  return dim_known(a) && dim_known(b) ? a < b : formula_is_less(context, a, b);
}
static inline bool dim_never_equal(kerf_context *context, dim a, dim b) {
  return a != b && (dim_always_less(context, a, b) || dim_always_less(context, b, a));
}
bool dim_never_divisible(kerf_context *context, dim a, dim b);

/* For a rule that must choose the sign of a position on an axis of size `axis`: the sign that it has once sizes are
   large. N-5 is positive; -N, 1-N and N//2-N are negative. M-N could be either, and is taken as positive only on an
   axis that grows with M. */
typedef enum dim_trend { TREND_POSITIVE, TREND_NEGATIVE, TREND_UNDECIDED } dim_trend;
dim_trend formula_trend(const kerf_context *context, dim d, dim axis);
static inline dim_trend dim_trend_on(const kerf_context *context, dim d, dim axis) {
  return !dim_known(d) ? formula_trend(context, d, axis) : d < 0 ? TREND_NEGATIVE : TREND_POSITIVE;
}

/* Of two dims that must be equal, the one that says more. */
dim dim_better(const kerf_context *context, dim a, dim b);

kerf_status dim_name(kerf_context *context, const char *name, size_t length, dim *d);
/* The n-th `?` of a trace: it prints as `?`, but equals itself and can be given a value. */
dim dim_placeholder(kerf_context *context, int64_t n);
bool dim_is_name(const kerf_context *context, dim d);
bool dim_is_anonymous(const kerf_context *context, dim d);

/* Values for names, and for whole formulas. They are not themselves substituted. */
typedef struct dim_values {
  dim otherwise; /* for a name without a value of its own */
  size_t count, buckets;
  struct dim_binding *bucket; /* in working memory */
} dim_values;

/* Does nothing if `d` is a number or `?`. */
void dim_values_set(kerf_context *context, dim_values *values, dim d, dim value);
/* Gives the name in a formula like 2*N+1 its nearest value, if it has none yet. The caller checks the fit. */
void dim_values_solve(kerf_context *context, dim_values *values, dim d, dim value);
bool dim_values_has(const dim_values *values, dim d);
dim dim_substitute(kerf_context *context, dim_values *values, dim d);

#endif
