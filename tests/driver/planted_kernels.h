/* The kernel of planted.c. It reverses each block's words through shared memory, or makes one mistake on request. */
#include "kernels/arguments.h"

typedef enum planted_mistake {
  NO_MISTAKE,
  NO_BARRIER_BEFORE_READ,
  NO_BARRIER_BEFORE_REUSE,
  DIVERGENT_BARRIER,
  MISALIGNED_LOAD,
  READ_PAST_END,
  WRITE_PAST_END,
  SHARED_PAST_END,
  BLOCKS_COLLIDE,
  STRIDED_READ, /* no fault, but an eighth of each sector */
} planted_mistake;

typedef struct planted_arguments {
  uint64_t to, from;
  uint32_t mistake;
} planted_arguments;
