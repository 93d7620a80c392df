#include "base/dtype.h"

#include <string.h>

static const char *const NAMES[DTYPE_COUNT][2] = {
#define KERF_DTYPE(constant, name, long_name, type, family) {#name, long_name},
#include "base/dtypes.def"
};

const char *dtype_name(kerf_dtype dtype) { return NAMES[dtype][0]; }

bool dtype_from_name(const char *name, size_t length, kerf_dtype *dtype) {
  for (int form = 0; form < 2; form++) {
    for (int i = DTYPE_COUNT - 1; i >= 0; i--) {
      if (strlen(NAMES[i][form]) != length || memcmp(NAMES[i][form], name, length) != 0) continue;
      *dtype = (kerf_dtype)i;
      return true;
    }
  }
  return false;
}
