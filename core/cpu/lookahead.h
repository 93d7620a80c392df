/* Fetches the cache lines of a coming tile while the current one is written, so that reading and writing overlap.
   Processors predict few streams, and none of a transpose's. Addresses are only hints, and may point anywhere. */
#ifndef KERF_CPU_LOOKAHEAD_H
#define KERF_CPU_LOOKAHEAD_H

#include "cpu/cpu.h"

enum {
  LINE_BYTES = 64,
  LOOKAHEAD_BYTES = 8 << 10, /* about what memory delivers in the time it takes to answer */
  LOOKAHEAD_MAX_LINES = 1024,
};

/* Offsets that fall in each line of a tile. Lines past the room are left out. */
typedef struct line_list {
  int count;
  uintptr_t offset[LOOKAHEAD_MAX_LINES];
} line_list;

static inline void lines_add_run(line_list *list, uintptr_t first, int64_t bytes) {
  int lines = (int)cpu_min(cpu_divide_up(bytes, LINE_BYTES), LOOKAHEAD_MAX_LINES - 1 - list->count);
  if (lines <= 0) return;
  uintptr_t *offset = list->offset + list->count;
#pragma GCC unroll 4
  for (int i = 0; i < lines; i++) offset[i] = first + (uintptr_t)i * LINE_BYTES;
  offset[lines] = first + (uintptr_t)bytes - 1; /* a run that is not aligned reaches one line more */
  list->count += lines + 1;
}

/* Makes the lines from `first` on appear `times` times, `stride` apart. */
static inline void lines_repeat(line_list *list, int first, int64_t times, int64_t stride) {
  int once = list->count - first, end = (int)cpu_min(first + once * times, LOOKAHEAD_MAX_LINES);
  for (int i = list->count; i < end; i++) list->offset[i] = list->offset[i - once] + (uintptr_t)stride;
  list->count = end;
}

typedef struct lookahead {
  uintptr_t origin;
  const uintptr_t *next, *end;
  int64_t pace; /* lines to fetch for each line written */
} lookahead;

static inline void lookahead_fetch(lookahead *ahead, int64_t lines) {
  for (; lines > 0 && ahead->next != ahead->end; lines--) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside any object */
    __builtin_prefetch((const void *)(ahead->origin + *ahead->next++), 0, 2); /* the first cache has too few ways */
  }
}

/* Starts on a list, to be spread over `bytes` of writing. */
static inline void lookahead_begin(lookahead *ahead, const line_list *list, const void *origin, int64_t bytes) {
  *ahead = (lookahead){(uintptr_t)origin, list->offset, list->offset + list->count, 1};
  while (ahead->pace * bytes < list->count * (LINE_BYTES - LINE_BYTES / 8)) ahead->pace++;
}

static inline void lookahead_finish(lookahead *ahead) { lookahead_fetch(ahead, LOOKAHEAD_MAX_LINES); }

#endif
