/* Small allocations, from the host's allocator when there is one. */
#ifndef KERF_BASE_HEAP_H
#define KERF_BASE_HEAP_H

#include "kerf.h"
#include "platform/memory.h"

/* After much has been released. */
static inline void heap_trim(const kerf_allocator *allocator) {
  if (!allocator->allocate) os_trim_heap();
}

static inline void *heap_allocate(const kerf_allocator *allocator, size_t bytes) {
  return allocator->allocate ? allocator->allocate(allocator->user, bytes, 16) : os_allocate(bytes);
}

static inline void heap_release(const kerf_allocator *allocator, void *memory, size_t bytes) {
  if (!memory) return;
  if (allocator->allocate) {
    allocator->release(allocator->user, memory, bytes);
  } else {
    free(memory);
  }
}

#endif
