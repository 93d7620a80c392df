#include "platform/memory.h"

#include <sys/mman.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

void *os_allocate_aligned(size_t bytes, size_t alignment) {
  void *memory;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : NULL;
}

void os_release_aligned(void *memory) { free(memory); }

#ifdef __wasm__
/* It has one heap and no pages. */
void *os_allocate_pages(size_t bytes) { return os_allocate_aligned(bytes, OS_PAGES_UNIT); }
void os_release_pages(void *pages, size_t bytes) { (void)bytes, free(pages); }
#else
void *os_allocate_pages(size_t bytes) {
  char *map = mmap(NULL, bytes + OS_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (map == MAP_FAILED) return NULL;
  size_t before = -(uintptr_t)map % OS_HUGE_PAGE;
  if (before) munmap(map, before);
  munmap(map + before + bytes, OS_HUGE_PAGE - before);
#ifdef MADV_HUGEPAGE
  madvise(map + before, bytes, MADV_HUGEPAGE);
#endif
  return map + before;
}

void os_release_pages(void *pages, size_t bytes) { munmap(pages, bytes); }
#endif

void os_trim_heap(void) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}
