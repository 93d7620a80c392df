#include "platform/memory.h"

#include <malloc.h>

#include "platform/windows/api.h"

void *os_allocate_aligned(size_t bytes, size_t alignment) { return _aligned_malloc(bytes, alignment); }
void os_release_aligned(void *memory) { _aligned_free(memory); }

/* Huge pages would need a privilege. */
void *os_allocate_pages(size_t bytes) { return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE); }
void os_release_pages(void *pages, size_t bytes) { (void)bytes, VirtualFree(pages, 0, MEM_RELEASE); }

void os_trim_heap(void) {}
