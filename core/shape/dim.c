#include "shape/dim.h"

#include <string.h>

#include "shape/symbol.h"

dim formula_add(kerf_context *context, dim a, int sign, dim b) {
  polynomial p, q;
  bool fits = polynomial_of(context, a, &p) && polynomial_of(context, b, &q) && polynomial_add(context, &p, sign, &q);
  return fits ? polynomial_dim(context, &p) : DIM_UNKNOWN;
}

dim formula_multiply(kerf_context *context, dim a, dim b) {
  if (a == 0 || b == 0) return 0;
  polynomial p, q;
  bool fits = polynomial_of(context, a, &p) && polynomial_of(context, b, &q) && polynomial_multiply(context, &p, &q);
  return fits ? polynomial_dim(context, &p) : DIM_UNKNOWN;
}

/* Names are never negative, but a floor may be. */
static bool is_negative(const kerf_context *context, const polynomial *p) {
  if (p->count == 0 || p->term[p->count - 1].factor[0]) return false;
  for (int i = 0; i < p->count; i++) {
    if (p->term[i].coefficient > 0) return false;
    for (int k = 0; k < MAX_FACTORS && p->term[i].factor[k]; k++)
      if (symbol_get(context, p->term[i].factor[k])->kind != SYMBOL_NAME) return false;
  }
  return true;
}

bool formula_is_negative(const kerf_context *context, dim d) {
  polynomial p;
  return polynomial_of(context, d, &p) && is_negative(context, &p);
}

bool formula_is_less(const kerf_context *context, dim a, dim b) {
  polynomial p, q;
  return polynomial_of(context, a, &p) && polynomial_of(context, b, &q) && polynomial_add(context, &p, -1, &q) &&
         is_negative(context, &p);
}

static bool divide(const kerf_context *context, dim a, dim b, polynomial *quotient) {
  polynomial divisor;
  return polynomial_of(context, a, quotient) && polynomial_of(context, b, &divisor) &&
         polynomial_divide(context, quotient, &divisor);
}

dim dim_divide_exactly(kerf_context *context, dim a, dim b) {
  polynomial quotient;
  if (!(dim_known(a) && dim_known(b)) && divide(context, a, b, &quotient)) return polynomial_dim(context, &quotient);
  return dim_divide_down(context, a, b);
}

static dim floor_symbol(kerf_context *context, dim a, dim b) {
  const dim operand[2] = {a, b};
  symbol entry = {SYMBOL_FLOOR, .depth = 1, .bytes = sizeof operand, .data = operand};
  for (int i = 0; i < 2; i++) {
    if (dim_known(operand[i])) continue;
    const symbol *s = symbol_get(context, symbol_of(operand[i]));
    entry.anonymous |= s->anonymous;
    if (s->depth >= entry.depth) entry.depth = s->depth + 1;
  }
  return entry.depth > MAX_FLOOR_DEPTH ? DIM_UNKNOWN : symbol_intern(context, entry);
}

static int64_t divide_down(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }

/* Whether `divisor` divides every term but the constant, which is then given. */
static bool divides_all_but_constant(const polynomial *p, int64_t divisor, int64_t *constant) {
  *constant = 0;
  for (int i = 0; i < p->count; i++) {
    if (!p->term[i].factor[0]) {
      *constant = p->term[i].coefficient;
    } else if (p->term[i].coefficient % divisor != 0) {
      return false;
    }
  }
  return p->denominator == 1 && dim_known(*constant);
}

dim dim_divide_down(kerf_context *context, dim a, dim b) {
  if (a == DIM_UNKNOWN || b == DIM_UNKNOWN || b == 0) return DIM_UNKNOWN;
  if (dim_known(a) && dim_known(b)) return dim_known(divide_down(a, b)) ? divide_down(a, b) : DIM_UNKNOWN;
  if (b == 1) return a;
  polynomial p;
  int64_t constant;
  if (divide(context, a, b, &p) && p.denominator == 1) return polynomial_dim(context, &p);
  if (b > 0 && polynomial_of(context, a, &p) && divides_all_but_constant(&p, b, &constant))
    return dim_add(context, dim_divide_exactly(context, dim_subtract(context, a, constant), b),
                   divide_down(constant, b));
  return floor_symbol(context, a, b);
}

dim dim_divide_up(kerf_context *context, dim a, dim b) {
  if (b == 1) return a;
  if (a >= 0 && b > 0) return a / b + (a % b != 0);
  return dim_divide_down(context, dim_add(context, a, dim_subtract(context, b, 1)), b);
}

bool dim_never_divisible(kerf_context *context, dim a, dim b) {
  polynomial p;
  int64_t constant;
  if (b <= 0) return false;
  if (dim_known(a)) return a % b != 0;
  return polynomial_of(context, a, &p) && divides_all_but_constant(&p, b, &constant) && constant % b != 0;
}

dim dim_better(const kerf_context *context, dim a, dim b) {
  if (dim_known(a) || b == DIM_UNKNOWN) return a;
  return dim_known(b) || dim_is_anonymous(context, a) ? b : a;
}

typedef struct dim_binding {
  dim key, value; /* a key of 0 is an empty bucket */
} dim_binding;

static dim_binding *find_binding(const dim_values *values, dim d) {
  for (size_t i = (size_t)(symbol_of(d) * UINT64_C(0x9e3779b97f4a7c15) >> 32);; i++) {
    dim_binding *bucket = &values->bucket[i & (values->buckets - 1)];
    if (!bucket->key || bucket->key == d) return bucket;
  }
}

static bool make_room(kerf_context *context, dim_values *values) {
  if (values->count < values->buckets / 2) return true;
  dim_values grown = *values;
  grown.buckets = values->buckets ? 2 * values->buckets : 16;
  grown.bucket = arena_take(&context->work, grown.buckets * sizeof *grown.bucket);
  if (!grown.bucket) return false;
  memset(grown.bucket, 0, grown.buckets * sizeof *grown.bucket);
  for (size_t i = 0; i < values->buckets; i++)
    if (values->bucket[i].key) *find_binding(&grown, values->bucket[i].key) = values->bucket[i];
  *values = grown;
  return true;
}

void dim_values_set(kerf_context *context, dim_values *values, dim d, dim value) {
  if (dim_known(d) || d == DIM_UNKNOWN) return;
  if (!make_room(context, values)) {
    symbol_lose(context);
    return;
  }
  dim_binding *bucket = find_binding(values, d);
  values->count += !bucket->key;
  *bucket = (dim_binding){d, value};
}

bool dim_values_has(const dim_values *values, dim d) {
  return values->count && !dim_known(d) && find_binding(values, d)->key;
}

void dim_values_solve(kerf_context *context, dim_values *values, dim d, dim value) {
  polynomial p;
  if (dim_known(d) || !polynomial_of(context, d, &p) || p.term[0].factor[1]) return;
  if (p.count > 2 || (p.count == 2 && p.term[1].factor[0])) return;
  dim name = symbol_dim(p.term[0].factor[0]), times = p.term[0].coefficient;
  dim constant = p.count == 2 ? p.term[1].coefficient : 0;
  if (!dim_is_name(context, name) || dim_values_has(values, name) || !dim_known(times) || !dim_known(constant)) return;
  dim multiple = dim_subtract(context, dim_multiply(context, value, p.denominator), constant);
  dim solution = dim_divide_exactly(context, multiple, times);
  dim_values_set(context, values, name, dim_always_negative(context, solution) ? 0 : solution);
}

static dim substitute_polynomial(kerf_context *context, dim_values *values, const polynomial *p) {
  dim sum = 0;
  for (int i = 0; i < p->count; i++) {
    dim product = dim_known(p->term[i].coefficient) ? p->term[i].coefficient : DIM_UNKNOWN;
    for (int k = 0; k < MAX_FACTORS && p->term[i].factor[k]; k++)
      product = dim_multiply(context, product, dim_substitute(context, values, symbol_dim(p->term[i].factor[k])));
    sum = dim_add(context, sum, product);
  }
  return dim_divide_exactly(context, sum, p->denominator);
}

dim dim_substitute(kerf_context *context, dim_values *values, dim d) {
  if (dim_known(d) || d == DIM_UNKNOWN) return d;
  if (dim_values_has(values, d)) return find_binding(values, d)->value;
  symbol s = *symbol_get(context, symbol_of(d));
  if (s.kind == SYMBOL_NAME) return values->otherwise;
  if (!make_room(context, values)) return symbol_lose(context);
  dim result;
  if (s.kind == SYMBOL_FLOOR) {
    const dim *operand = s.data;
    result = dim_divide_down(context, dim_substitute(context, values, operand[0]),
                             dim_substitute(context, values, operand[1]));
  } else {
    polynomial p;
    polynomial_of(context, d, &p);
    result = substitute_polynomial(context, values, &p);
  }
  dim_values_set(context, values, d, result); /* or nested floors would take exponential time */
  return result;
}
