/* Facts about dtypes. */
#ifndef KERF_BASE_DTYPE_H
#define KERF_BASE_DTYPE_H

#include "kerf.h"

enum { DTYPE_COUNT = KERF_F64 + 1 };

typedef enum dtype_family { FAMILY_BOOLEAN, FAMILY_SIGNED, FAMILY_UNSIGNED, FAMILY_FLOAT } dtype_family;

static inline int dtype_width(kerf_dtype dtype) {
  static const uint8_t width[] = {
#define KERF_DTYPE(constant, name, long_name, type, family) sizeof(type),
#include "base/dtypes.def"
  };
  return width[dtype];
}

static inline dtype_family dtype_family_of(kerf_dtype dtype) {
  static const uint8_t families[] = {
#define KERF_DTYPE(constant, name, long_name, type, family) FAMILY_##family,
#include "base/dtypes.def"
  };
  return (dtype_family)families[dtype];
}

static inline bool dtype_is_float(kerf_dtype dtype) { return dtype_family_of(dtype) == FAMILY_FLOAT; }
static inline bool dtype_is_integer(kerf_dtype dtype) { return dtype != KERF_BOOL && !dtype_is_float(dtype); }
static inline bool dtype_is_half(kerf_dtype dtype) { return dtype == KERF_F16 || dtype == KERF_BF16; }

const char *dtype_name(kerf_dtype dtype);
/* Takes short and long names. */
bool dtype_from_name(const char *name, size_t length, kerf_dtype *dtype);

#endif
