/* Exact arithmetic on small polynomials, which keeps each in one canonical form. */
#include <string.h>

#include "shape/symbol.h"

/* Names alphabetically, then floors, then padding. */
static int compare_factors(const kerf_context *context, symbol_id a, symbol_id b) {
  if (a == b) return 0;
  if (!a || !b) return a ? -1 : 1;
  const symbol *x = symbol_get(context, a), *y = symbol_get(context, b);
  if (x->kind != y->kind) return x->kind == SYMBOL_NAME ? -1 : 1;
  return x->kind == SYMBOL_NAME ? strcmp(x->data, y->data) : a < b ? -1 : 1;
}

static int compare_terms(const kerf_context *context, const term *a, const term *b) {
  int order = 0;
  for (int i = 0; i < MAX_FACTORS && !order; i++) order = compare_factors(context, a->factor[i], b->factor[i]);
  return order;
}

/* Refuses INT64_MIN, so that any coefficient can be negated. */
static bool scale(int64_t *value, int64_t by) { return !multiply_overflows(*value, by, value) && *value != INT64_MIN; }

static int64_t common_divisor(int64_t a, int64_t b) {
  while (b) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a < 0 ? -a : a;
}

static void reduce(polynomial *p) {
  int64_t divisor = p->denominator;
  for (int i = 0; i < p->count; i++) divisor = common_divisor(divisor, p->term[i].coefficient);
  if (divisor < 2) return;
  for (int i = 0; i < p->count; i++) p->term[i].coefficient /= divisor;
  p->denominator /= divisor;
}

static bool add_term(const kerf_context *context, polynomial *p, const term *t) {
  int at = 0, order = 1;
  while (at < p->count && (order = compare_terms(context, &p->term[at], t)) < 0) at++;
  term *here = &p->term[at];
  if (order != 0) {
    if (p->count == MAX_TERMS) return false;
    memmove(here + 1, here, (size_t)(p->count++ - at) * sizeof *here);
    *here = *t;
    return true;
  }
  if (add_overflows(here->coefficient, t->coefficient, &here->coefficient) || here->coefficient == INT64_MIN)
    return false;
  if (here->coefficient == 0) memmove(here, here + 1, (size_t)(--p->count - at) * sizeof *here);
  return true;
}

static bool multiply_term(const kerf_context *context, term *t, const term *by) {
  for (int i = 0; i < MAX_FACTORS && by->factor[i]; i++) {
    int at = MAX_FACTORS - 1;
    if (t->factor[at]) return false;
    for (; at > 0 && compare_factors(context, t->factor[at - 1], by->factor[i]) > 0; at--)
      t->factor[at] = t->factor[at - 1];
    t->factor[at] = by->factor[i];
  }
  return scale(&t->coefficient, by->coefficient);
}

static bool remove_factors(term *t, const term *divisor) {
  for (int i = 0; i < MAX_FACTORS && divisor->factor[i]; i++) {
    int at = 0;
    while (at < MAX_FACTORS && t->factor[at] != divisor->factor[i]) at++;
    if (at == MAX_FACTORS) return false;
    memmove(&t->factor[at], &t->factor[at + 1], (size_t)(MAX_FACTORS - 1 - at) * sizeof(symbol_id));
    t->factor[MAX_FACTORS - 1] = 0;
  }
  return true;
}

bool polynomial_of(const kerf_context *context, dim d, polynomial *p) {
  if (d == DIM_UNKNOWN) return false;
  *p = (polynomial){1, d != 0, {{.coefficient = dim_known(d) ? d : 1}}};
  if (dim_known(d)) return true;
  const symbol *s = symbol_get(context, symbol_of(d));
  if (s->kind == SYMBOL_POLYNOMIAL) {
    memcpy(p, s->data, s->bytes);
  } else {
    p->term[0].factor[0] = symbol_of(d);
  }
  return true;
}

dim polynomial_dim(kerf_context *context, polynomial *p) {
  reduce(p);
  const term *first = &p->term[0];
  if (p->count == 0) return 0;
  if (!first->factor[0]) return p->denominator == 1 && dim_known(first->coefficient) ? first->coefficient : DIM_UNKNOWN;
  if (p->count == 1 && p->denominator == 1 && first->coefficient == 1 && !first->factor[1])
    return symbol_dim(first->factor[0]);
  symbol entry = {SYMBOL_POLYNOMIAL, .bytes = offsetof(polynomial, term) + (size_t)p->count * sizeof(term), .data = p};
  for (int i = 0; i < p->count; i++) {
    for (int k = 0; k < MAX_FACTORS && p->term[i].factor[k]; k++) {
      const symbol *factor = symbol_get(context, p->term[i].factor[k]);
      entry.anonymous |= factor->anonymous;
      if (factor->depth > entry.depth) entry.depth = factor->depth;
    }
  }
  return symbol_intern(context, entry);
}

bool polynomial_add(const kerf_context *context, polynomial *sum, int sign, const polynomial *p) {
  int64_t shared = common_divisor(sum->denominator, p->denominator);
  int64_t for_sum = p->denominator / shared, for_p = sign * (sum->denominator / shared);
  for (int i = 0; i < sum->count; i++)
    if (!scale(&sum->term[i].coefficient, for_sum)) return false;
  for (int i = 0; i < p->count; i++) {
    term t = p->term[i];
    if (!scale(&t.coefficient, for_p) || !add_term(context, sum, &t)) return false;
  }
  if (!scale(&sum->denominator, for_sum)) return false;
  reduce(sum);
  return true;
}

bool polynomial_multiply(const kerf_context *context, polynomial *product, const polynomial *p) {
  polynomial left = *product;
  product->count = 0;
  for (int i = 0; i < left.count; i++) {
    for (int k = 0; k < p->count; k++) {
      term t = left.term[i];
      if (!multiply_term(context, &t, &p->term[k]) || !add_term(context, product, &t)) return false;
    }
  }
  if (!scale(&product->denominator, p->denominator)) return false;
  reduce(product);
  return true;
}

/* Long division. The order of terms survives multiplying by a term, so each round cancels the leading one. */
bool polynomial_divide(const kerf_context *context, polynomial *quotient, const polynomial *p) {
  if (p->count == 0) return false;
  polynomial rest = *quotient;
  *quotient = (polynomial){.denominator = 1};
  for (int round = 0; rest.count; round++) {
    int64_t leading = p->term[0].coefficient;
    polynomial part = {rest.denominator, 1, {rest.term[0]}};
    if (round == MAX_TERMS || !remove_factors(&part.term[0], &p->term[0]) ||
        !scale(&part.term[0].coefficient, leading < 0 ? -p->denominator : p->denominator) ||
        !scale(&part.denominator, leading < 0 ? -leading : leading))
      return false;
    reduce(&part);
    if (!polynomial_add(context, quotient, 1, &part) || !polynomial_multiply(context, &part, p) ||
        !polynomial_add(context, &rest, -1, &part))
      return false;
  }
  return true;
}
