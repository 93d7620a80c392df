/* Stands in for NVIDIA's driver. It has every function that kerf binds, and does nothing but count three GPUs. */
#include <string.h>

#include "platform/compiler.h"

#define DRIVER_FUNCTION(name, parameters)                   \
  EXPORTED int name(int *first);                            \
  int name(int *first) {                                    \
    if (strcmp(#name, "cuDeviceGetCount") == 0) *first = 3; \
    return 0;                                               \
  }
#include "driver.def"
