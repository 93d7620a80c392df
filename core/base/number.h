/* Single values as a script sees them: a boolean, a 64-bit integer or a double. */
#ifndef KERF_BASE_NUMBER_H
#define KERF_BASE_NUMBER_H

#include <string.h>

#include "base/dtype.h"
#include "base/scalar.h"

typedef struct number {
  kerf_dtype dtype; /* KERF_BOOL, KERF_I64 or KERF_F64 */
  union {
    int64_t integer;
    double real;
  };
} number;

static inline number number_of_integer(int64_t integer) { return (number){KERF_I64, .integer = integer}; }
static inline number number_of_real(double real) { return (number){KERF_F64, .real = real}; }
static inline number number_of_boolean(bool truth) { return (number){KERF_BOOL, .integer = truth}; }
static inline double number_real(number n) { return n.dtype == KERF_F64 ? n.real : (double)n.integer; }

/* The dtype of the numbers that elements of `dtype` read as. */
static inline kerf_dtype number_dtype(kerf_dtype dtype) {
  return dtype == KERF_BOOL ? KERF_BOOL : dtype_is_float(dtype) ? KERF_F64 : KERF_I64;
}

/* False unless the number is a whole one that fits. */
static inline bool number_integer(number n, int64_t *integer) {
  if (n.dtype == KERF_F64 && !(n.real >= -0x1p63 && n.real < 0x1p63 && n.real == (double)(int64_t)n.real)) return false;
  *integer = n.dtype == KERF_F64 ? (int64_t)n.real : n.integer;
  return true;
}

/* Addresses need not be aligned. A u64 from 2^63 is a negative integer. */
number number_load(const void *from, kerf_dtype dtype);
/* False, and nothing is written, if the dtype can't hold the number. Rounding counts as holding; overflow does not. */
bool number_store(number n, kerf_dtype dtype, void *to);
/* The same, but a float too large for a float dtype becomes infinite, as operands do in NumPy. */
bool number_round(number n, kerf_dtype dtype, void *to);

#endif
