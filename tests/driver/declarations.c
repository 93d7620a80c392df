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

#define SAME_PLACE(ours, theirs) \
  _Static_assert(offsetof(driver_pool_properties, ours) == offsetof(CUmemPoolProps, theirs), #ours)
SAME_PLACE(allocation_type, allocType);
SAME_PLACE(handle_types, handleTypes);
SAME_PLACE(location_type, location.type);
SAME_PLACE(location, location.id);
_Static_assert(sizeof(driver_pool_properties) == sizeof(CUmemPoolProps), "CUmemPoolProps");
