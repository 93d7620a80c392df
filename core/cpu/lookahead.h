/* Fetches the cache lines of a coming tile while the current one is written, so that reading and writing overlap.
   Processors predict few streams, and none of a transpose's. Addresses are only hints, and may point anywhere. */
#ifndef KERF_CPU_LOOKAHEAD_H
#define KERF_CPU_LOOKAHEAD_H

#include "cpu/isa.h"

enum {
  CACHE_LINE_BYTES = 64,
  LOOKAHEAD_BYTES = 8 << 10, /* about what memory delivers in the time it takes to answer */
  LOOKAHEAD_MAX_CACHE_LINES = 1024,
};

/* Offsets that fall in each cache line of a tile. Those past the room are left out. */
typedef struct prefetch_list {
  int count;
  uintptr_t offset[LOOKAHEAD_MAX_CACHE_LINES];
} prefetch_list;

static inline void prefetch_add_run(prefetch_list *list, uintptr_t first, int64_t bytes) {
  int cache_lines = (int)cpu_min(cpu_divide_up(bytes, CACHE_LINE_BYTES), LOOKAHEAD_MAX_CACHE_LINES - 1 - list->count);
  if (cache_lines <= 0) return;
  uintptr_t *offset = list->offset + list->count;
  UNROLL(4)
  for (int i = 0; i < cache_lines; i++) offset[i] = first + (uintptr_t)i * CACHE_LINE_BYTES;
  offset[cache_lines] = first + (uintptr_t)bytes - 1; /* a run that is not aligned reaches one cache line more */
  list->count += cache_lines + 1;
}

/* Makes the cache lines from `first` on appear `times` times, `stride` apart. */
static inline void prefetch_repeat(prefetch_list *list, int first, int64_t times, int64_t stride) {
  int once = list->count - first, end = (int)cpu_min(first + once * times, LOOKAHEAD_MAX_CACHE_LINES);
  for (int i = list->count; i < end; i++) list->offset[i] = list->offset[i - once] + (uintptr_t)stride;
  list->count = end;
}

typedef struct lookahead {
  uintptr_t origin;
  const uintptr_t *next, *end;
  int64_t pace; /* cache lines to fetch for each cache line written */
} lookahead;

static inline void lookahead_fetch(lookahead *ahead, int64_t cache_lines) {
  for (; cache_lines > 0 && ahead->next != ahead->end; cache_lines--) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside any object */
    PREFETCH((const void *)(ahead->origin + *ahead->next++), 0, 2); /* the first cache has too few ways */
  }
}

/* Starts on a list, to be spread over `bytes` of writing. */
static inline void lookahead_begin(lookahead *ahead, const prefetch_list *list, const void *origin, int64_t bytes) {
  *ahead = (lookahead){(uintptr_t)origin, list->offset, list->offset + list->count, 1};
  while (ahead->pace * bytes < list->count * (CACHE_LINE_BYTES - CACHE_LINE_BYTES / 8)) ahead->pace++;
}

static inline void lookahead_finish(lookahead *ahead) { lookahead_fetch(ahead, LOOKAHEAD_MAX_CACHE_LINES); }

#endif
