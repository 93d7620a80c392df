/* How the terminal module, which links no part of kerf, reaches kerf_cancel. kerf.core has one in a userdata. */
#ifndef KERF_LUA_CANCELLER_H
#define KERF_LUA_CANCELLER_H

#include "kerf.h"

#define CANCELLER_METATABLE "kerf.canceller"

typedef struct canceller {
  bool (*cancel)(kerf_context *context);
  kerf_context *context;
} canceller;

#endif
