/* Buffers from the system. They are kept for reuse, because a fresh one costs more than the copy that fills it.
   Any thread may release a buffer; the other calls belong to the thread that uses the device. */
#ifndef KERF_CPU_BUFFER_POOL_H
#define KERF_CPU_BUFFER_POOL_H

#include <stdatomic.h>

#include "kerf.h"
#include "platform/compiler.h"

/* AddressSanitizer can only see misuse of buffers that malloc gives at their exact size and takes back at once. */
#define BUFFER_POOL_IS_ON (!HAS_ADDRESS_SANITIZER)

enum { SIZE_CLASSES = 184 };

/* Zeroed memory is an empty pool with no room. It takes no lock, so a fork cannot leave one held. */
typedef struct buffer_pool {
  _Atomic int64_t capacity, held;
  int64_t clock;
  struct size_class {
    _Atomic(struct pooled_buffer *) top;
    int64_t last_wanted;
  } classes[SIZE_CLASSES];
} buffer_pool;

int64_t buffer_pool_default_capacity(void);
/* Aligned to KERF_ALIGNMENT, or NULL. */
void *buffer_pool_allocate(buffer_pool *pool, int64_t bytes);
void buffer_pool_release(buffer_pool *pool, void *memory, int64_t bytes);
void buffer_pool_trim(buffer_pool *pool);

#endif
