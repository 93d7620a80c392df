/* Compiles only if cuda/driver.def and cuda/driver_types.h agree with NVIDIA's header. */
#include <cuda.h>

#include "driver_types.h"

#define DRIVER_FUNCTION(name, parameters) \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), CUresult parameters), #name);
#define DRIVER_CONSTANT(name, value) _Static_assert((name) == (value), #name);
#include "driver.def"

/* cuda.h renames a function whose ABI has changed, so a name that is a macro is out of date. */
#define SPELLING(name) #name
#define DRIVER_FUNCTION(name, parameters) _Static_assert(sizeof #name == sizeof SPELLING(name), #name " is renamed");
#include "driver.def"
