/* Memory that is taken piecemeal and given back all at once. */
#ifndef KERF_BASE_ARENA_H
#define KERF_BASE_ARENA_H

#include "kerf.h"
#include "platform/compiler.h"

typedef struct arena_chunk arena_chunk;

typedef struct arena {
  kerf_context *context;
  arena_chunk *chunk;
  arena_chunk *spare; /* kept by rewinding, so that a steady loop asks the allocator for nothing */
  char *next, *end;
} arena;

typedef struct arena_mark {
  arena_chunk *chunk;
  char *next;
} arena_mark;

/* A growing array. Appending may move it. */
typedef struct arena_list {
  void *item;
  int64_t count, capacity;
} arena_list;

void *arena_grow(arena *a, uint64_t bytes);
void arena_drop_chunks(arena *a, const arena_chunk *kept);

/* These give 16-byte aligned memory, or NULL and the context's error. Compute sizes in 64 bits: size_t may wrap. */
static inline void *arena_take(arena *a, uint64_t bytes) {
  bytes = (bytes + 15) & ~(uint64_t)15;
  if (bytes >= (uintptr_t)a->end - (uintptr_t)a->next) return arena_grow(a, bytes);
  a->next += bytes;
  return a->next - bytes;
}
void *arena_copy(arena *a, const void *from, size_t bytes);
void *arena_append(arena *a, arena_list *list, size_t item_bytes);

static inline arena_mark arena_now(const arena *a) { return (arena_mark){a->chunk, a->next}; }

static inline void arena_rewind(arena *a, arena_mark mark) {
  if (a->chunk != mark.chunk) arena_drop_chunks(a, mark.chunk);
  a->next = mark.next;
}

/* Of the chunks that it holds. */
size_t arena_bytes(const arena *a);
void arena_close(arena *a);

#endif
