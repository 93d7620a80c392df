/* The sign that a formula has for large sizes, found by evaluating it with some names far larger than the rest. */
#include <math.h>

#include "shape/symbol.h"

enum { MAX_NAMES = 16, MAX_VISITS = 1024 };

/* Primes, so that a remainder is not 0 by chance. */
static const double HUGE_SIZE = 281474976710597.0, LARGE_SIZE = 65521;

typedef struct sample {
  const kerf_context *context;
  symbol_id name[MAX_NAMES]; /* in the order met */
  int names, visits;
  uint32_t huge; /* a bit for each name */
} sample;

static double value_of_name(sample *s, symbol_id id) {
  int i = 0;
  while (i < s->names && s->name[i] != id) i++;
  if (i == MAX_NAMES) return NAN;
  if (i == s->names) s->name[s->names++] = id;
  return s->huge >> i & 1 ? HUGE_SIZE : LARGE_SIZE;
}

/* NaN for a formula that is too intricate. */
static double evaluate(sample *s, dim d) {
  if (dim_known(d)) return (double)d;
  if (d == DIM_UNKNOWN || ++s->visits > MAX_VISITS) return NAN;
  const symbol *entry = symbol_get(s->context, symbol_of(d));
  if (entry->kind == SYMBOL_NAME) return value_of_name(s, symbol_of(d));
  if (entry->kind == SYMBOL_FLOOR) {
    double dividend = evaluate(s, ((const dim *)entry->data)[0]);
    return floor(dividend / evaluate(s, ((const dim *)entry->data)[1]));
  }
  polynomial p;
  polynomial_of(s->context, d, &p);
  double sum = 0;
  for (const term *t = p.term; t < p.term + p.count; t++) {
    double product = (double)t->coefficient;
    for (int k = 0; k < MAX_FACTORS && t->factor[k]; k++) product *= evaluate(s, symbol_dim(t->factor[k]));
    sum += product;
  }
  return sum / (double)p.denominator;
}

static double evaluate_with(sample *s, dim d, uint32_t huge) {
  s->visits = 0;
  s->huge = huge;
  return evaluate(s, d);
}

dim_trend formula_trend(const kerf_context *context, dim d, dim axis) {
  sample s = {context};
  evaluate_with(&s, axis, 0);
  uint32_t axis_names = (1U << s.names) - 1;
  double together = evaluate_with(&s, d, UINT32_MAX);
  if (isnan(together)) return TREND_UNDECIDED;
  /* A name that the formula does not grow with gives the value that it has when none is huge. */
  double level = evaluate_with(&s, d, 0);
  bool rises = together > 0, falls = together < 0;
  for (int i = 0; i < s.names; i++) {
    double alone = evaluate_with(&s, d, 1U << i);
    rises |= alone > level && alone > 1;
    falls |= alone < level && alone < -1;
  }
  if (!rises || !falls) return falls ? TREND_NEGATIVE : TREND_POSITIVE;
  return evaluate_with(&s, d, axis_names) > fmax(level, 0) ? TREND_POSITIVE : TREND_UNDECIDED;
}
