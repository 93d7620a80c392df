#include "base/arena.h"

#include <inttypes.h>
#include <string.h>

#include "base/context.h"
#include "base/heap.h"

/* Tests set this to 0. Each take is then an allocation, which they can fail and a sanitizer can watch. */
#ifndef LARGEST_SPARE_BYTES
#define LARGEST_SPARE_BYTES (1 << 20)
#endif

enum { FIRST_CHUNK_BYTES = 4 << 10, SPARE_BYTES = 2 << 20, TRIMMED_BYTES = 16 << 20 };

struct arena_chunk {
  _Alignas(16) arena_chunk *previous;
  size_t bytes; /* with this header */
};

static size_t list_bytes(const arena_chunk *chunk) {
  size_t bytes = 0;
  for (; chunk; chunk = chunk->previous) bytes += chunk->bytes;
  return bytes;
}

size_t arena_bytes(const arena *a) { return list_bytes(a->chunk) + list_bytes(a->spare); }

static void release_chunks(arena *a, arena_chunk **list) {
  while (*list) {
    arena_chunk *chunk = *list;
    *list = chunk->previous;
    context_release(a->context, chunk, chunk->bytes);
  }
}

void *arena_grow(arena *a, uint64_t bytes) {
  if (bytes > PTRDIFF_MAX) {
    context_fail(a->context, KERF_NO_MEMORY, "out of memory: can't get %" PRIu64 " bytes of working memory", bytes);
    return NULL;
  }
  size_t needed = (size_t)bytes + 2 * sizeof(arena_chunk);
  arena_chunk *chunk = a->spare;
  if (chunk && chunk->bytes >= needed) {
    a->spare = chunk->previous;
  } else {
    release_chunks(a, &a->spare);
    size_t size = a->chunk ? 2 * a->chunk->bytes : FIRST_CHUNK_BYTES;
    if (size > LARGEST_SPARE_BYTES) size = LARGEST_SPARE_BYTES;
    if (size < needed) size = needed;
    chunk = context_allocate(a->context, size);
    if (!chunk) return NULL;
    chunk->bytes = size;
  }
  chunk->previous = a->chunk;
  a->chunk = chunk;
  a->next = (char *)(chunk + 1) + bytes;
  a->end = (char *)chunk + chunk->bytes;
  return chunk + 1;
}

void arena_drop_chunks(arena *a, const arena_chunk *kept) {
  size_t spared = list_bytes(a->spare), released = 0;
  while (a->chunk != kept) {
    arena_chunk *chunk = a->chunk;
    a->chunk = chunk->previous;
    if (chunk->bytes > LARGEST_SPARE_BYTES || spared + chunk->bytes > SPARE_BYTES) {
      released += chunk->bytes;
      context_release(a->context, chunk, chunk->bytes);
      continue;
    }
    spared += chunk->bytes;
    chunk->previous = a->spare;
    a->spare = chunk;
  }
  a->end = a->chunk ? (char *)a->chunk + a->chunk->bytes : NULL;
  if (released >= TRIMMED_BYTES) heap_trim(&a->context->services.allocator);
}

void *arena_copy(arena *a, const void *from, size_t bytes) {
  void *to = arena_take(a, bytes);
  if (to && bytes) memcpy(to, from, bytes);
  return to;
}

void *arena_append(arena *a, arena_list *list, size_t item_bytes) {
  if (list->count == list->capacity) {
    int64_t capacity = list->capacity ? 2 * list->capacity : 4;
    void *item = arena_take(a, (uint64_t)capacity * item_bytes);
    if (!item) return NULL;
    if (list->count) memcpy(item, list->item, (size_t)list->count * item_bytes);
    list->item = item;
    list->capacity = capacity;
  }
  return (char *)list->item + (size_t)list->count++ * item_bytes;
}

void arena_close(arena *a) {
  arena_drop_chunks(a, NULL);
  release_chunks(a, &a->spare);
  a->next = a->end = NULL;
}
