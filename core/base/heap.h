/* Small allocations, from the host's allocator when there is one. */
#ifndef KERF_BASE_HEAP_H
#define KERF_BASE_HEAP_H

#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "kerf.h"

/* After much has been released. glibc keeps freed memory that lies below any still in use, unless it is asked. */
static inline void heap_trim(const kerf_allocator *allocator) {
#ifdef __GLIBC__
  if (!allocator->allocate) malloc_trim(0);
#endif
  (void)allocator;
}

static inline void *heap_allocate(const kerf_allocator *allocator, size_t bytes) {
  return allocator->allocate ? allocator->allocate(allocator->user, bytes, 16) : malloc(bytes);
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
