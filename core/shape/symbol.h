/* The table behind dims that are not numbers. Only shape/ uses it. */
#ifndef KERF_SHAPE_SYMBOL_H
#define KERF_SHAPE_SYMBOL_H

#include "shape/dim.h"

enum { MAX_TERMS = 8, MAX_FACTORS = 8, MAX_FLOOR_DEPTH = 8 };

typedef uint32_t symbol_id; /* 0 is none */

/* Factors are names and floors, in printing order and padded with 0. */
typedef struct term {
  int64_t coefficient;
  symbol_id factor[MAX_FACTORS];
} term;

/* The sum of its terms over a positive denominator, in lowest terms. Terms are sorted, with the constant last. */
typedef struct polynomial {
  int64_t denominator, count;
  term term[MAX_TERMS];
} polynomial;

typedef enum symbol_kind { SYMBOL_NAME, SYMBOL_FLOOR, SYMBOL_POLYNOMIAL } symbol_kind;

typedef struct symbol {
  symbol_kind kind;
  int depth; /* of floors within floors */
  bool anonymous; /* it holds a placeholder */
  size_t bytes;
  const void *data; /* a terminated name, a dividend and divisor, or the used part of a polynomial */
} symbol;

static inline dim symbol_dim(symbol_id id) { return DIM_UNKNOWN + id; }
static inline symbol_id symbol_of(dim d) { return (symbol_id)(d - DIM_UNKNOWN); }

const symbol *symbol_get(const kerf_context *context, symbol_id id);
/* Counts a lost size, and gives `?`. */
dim symbol_lose(kerf_context *context);
/* The size is lost when the table is full or there is no memory. */
dim symbol_intern(kerf_context *context, symbol entry);

/* False for `?`. */
bool polynomial_of(const kerf_context *context, dim d, polynomial *p);
dim polynomial_dim(kerf_context *context, polynomial *p);
/* These are false when the result does not fit. */
bool polynomial_add(const kerf_context *context, polynomial *sum, int sign, const polynomial *p);
bool polynomial_multiply(const kerf_context *context, polynomial *product, const polynomial *p);
/* Also false when there is a remainder. */
bool polynomial_divide(const kerf_context *context, polynomial *quotient, const polynomial *p);

#endif
