/* Memory from the system. */
#ifndef KERF_PLATFORM_MEMORY_H
#define KERF_PLATFORM_MEMORY_H

#include <stdint.h>
#include <stdlib.h>

/* malloc, but aligned to 16 bytes on 32-bit systems too. `free` takes it back. */
static inline void *os_allocate(size_t bytes) {
#if SIZE_MAX > UINT32_MAX
  return malloc(bytes);
#else
  void *memory;
  return posix_memalign(&memory, 16, bytes) == 0 ? memory : NULL;
#endif
}

void *os_allocate_aligned(size_t bytes, size_t alignment);
void os_release_aligned(void *memory);

/* Pages for a large buffer, huge ones where the system gives them freely. They start on a multiple of OS_PAGES_UNIT,
   and `bytes` must be one too. */
enum { OS_PAGES_UNIT = 64 << 10, OS_HUGE_PAGE = 2 << 20 };
void *os_allocate_pages(size_t bytes);
void os_release_pages(void *pages, size_t bytes);

/* After much has been freed. glibc keeps freed memory that lies below any still in use, unless it is asked. */
void os_trim_heap(void);

#endif
