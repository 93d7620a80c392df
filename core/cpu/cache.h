/* Buffers from the system. They are kept for reuse, because a fresh one costs more than the copy that fills it.
   Any thread may release a buffer; the other calls belong to the thread that uses the device. */
#ifndef KERF_CPU_CACHE_H
#define KERF_CPU_CACHE_H

#include <stdatomic.h>

#include "kerf.h"

/* AddressSanitizer can only see misuse of buffers that malloc gives at their exact size and takes back at once. */
#if defined(__SANITIZE_ADDRESS__)
#define CACHE_IS_ON 0
#elif defined(__has_feature)
#define CACHE_IS_ON (!__has_feature(address_sanitizer))
#else
#define CACHE_IS_ON 1
#endif

enum { CACHE_CLASSES = 184 };

/* Zeroed memory is an empty cache with no room. It takes no lock, so a fork cannot leave one held. */
typedef struct cpu_cache {
  _Atomic int64_t capacity, held;
  int64_t clock;
  struct cache_class {
    _Atomic(struct cache_block *) top;
    int64_t last_wanted;
  } classes[CACHE_CLASSES];
} cpu_cache;

int64_t cache_default_capacity(void);
/* Aligned to KERF_ALIGNMENT, or NULL. */
void *cache_allocate(cpu_cache *cache, int64_t bytes);
void cache_release(cpu_cache *cache, void *memory, int64_t bytes);
void cache_trim(cpu_cache *cache);

#endif
