#include "cpu/quicksort.h"

#include <string.h>

enum { LONGEST_PARTITION = 1 << 22 }; /* between looks at whether the job is cancelled */

/* Once its `guesses` at a pivot are spent, a stretch halves the span of its keys instead, so no input is quadratic. */
typedef struct stretch {
  int64_t first, end, guesses;
} stretch;

typedef struct shared_sort {
  const quicksort *sort;
  stretch *part;
  int64_t parts;
} shared_sort;

static void swap_bytes(char *restrict a, char *restrict b, int64_t bytes) {
  char held[256];
  for (int64_t done = 0; done < bytes; done += sizeof held) {
    size_t count = (size_t)cpu_min(sizeof held, bytes - done);
    memcpy(held, a + done, count);
    memcpy(a + done, b + done, count);
    memcpy(b + done, held, count);
  }
}

/* A long stretch goes piece by piece, each piece's low keys changing places with earlier high ones. */
static int64_t partition(const quicksort *q, char *keys, int64_t count, int64_t pivot) {
  if (count < (int64_t)2 * LONGEST_PARTITION) return q->kernels->partition(keys, count, pivot);
  int64_t lows = 0, width = q->kernels->width;
  for (int64_t done = 0, size; done < count && !cpu_cancelled(q->cpu); done += size) {
    size = count - done < (int64_t)2 * LONGEST_PARTITION ? count - done : LONGEST_PARTITION;
    int64_t more = q->kernels->partition(keys + done * width, size, pivot), moved = cpu_min(more, done - lows);
    swap_bytes(keys + lows * width, keys + (done + more - moved) * width, moved * width);
    lows += more;
  }
  return lows;
}

key_span span_of_keys(const cpu_device *cpu, const sort_kernels *kernels, const char *keys, int64_t count) {
  key_span span = NO_KEYS;
  for (int64_t done = 0; done < count && !cpu_cancelled(cpu); done += STRETCH)
    span = joined(span, kernels->span(keys + done * kernels->width, cpu_min(STRETCH, count - done)));
  return span;
}

static int64_t middle_key(const quicksort *q, const char *keys, int64_t count) {
  key_span span = span_of_keys(q->cpu, q->kernels, keys, count);
  return (int64_t)((uint64_t)span.least + extent(span) / 2);
}

/* Leaves the lower keys in `s`, and gives the higher. Keys that are known to be in place are in neither. */
static stretch split(const quicksort *q, stretch *s) {
  char *keys = q->keys + s->first * q->kernels->width;
  int64_t count = s->end - s->first, least = q->kernels->width == 4 ? INT32_MIN : INT64_MIN;
  int64_t pivot = s->guesses-- > 0 ? q->kernels->choose_pivot(keys, count) : middle_key(q, keys, count);
  stretch higher = {s->first + partition(q, keys, count, pivot), s->end, s->guesses};
  s->end = higher.first;
  /* The pivot is the greatest key, so its equals can be set aside. */
  if (higher.first == higher.end) s->end = s->first + (pivot == least ? 0 : partition(q, keys, count, pivot - 1));
  return higher;
}

static bool is_wanted(const quicksort *q, stretch s) {
  bool has_rank = q->ranks == 0;
  for (int64_t i = 0; i < q->ranks; i++) has_rank |= q->rank[i] >= s.first && q->rank[i] < s.end;
  return has_rank && s.end - s.first > 1;
}

static void sort_stretch(const quicksort *q, stretch s) {
  stretch waiting[64]; /* each is at least as long as all that is done before it */
  for (int count = 0; !cpu_cancelled(q->cpu);) {
    bool wanted = is_wanted(q, s);
    if (wanted && s.end - s.first > q->kernels->few) {
      stretch higher = split(q, &s);
      bool is_longer = higher.end - higher.first > s.end - s.first;
      waiting[count++] = is_longer ? higher : s;
      if (!is_longer) s = higher;
      continue;
    }
    if (wanted) q->kernels->sort_few(q->keys + s.first * q->kernels->width, s.end - s.first);
    if (count == 0) return;
    s = waiting[--count];
  }
}

static void split_task(const void *job, const kerf_frame *frame, int64_t i, void *scratch) {
  (void)frame, (void)scratch;
  const shared_sort *shared = job;
  const quicksort *q = shared->sort;
  stretch *s = &shared->part[i];
  s[shared->parts] = is_wanted(q, *s) && s->end - s->first > q->kernels->few ? split(q, s) : (stretch){0};
}

static void finish_task(const void *job, const kerf_frame *frame, int64_t i, void *scratch) {
  (void)frame, (void)scratch;
  const shared_sort *shared = job;
  sort_stretch(shared->sort, shared->part[i]);
}

void sort_many_keys(const quicksort *q) {
  stretch part[MOST_PARTS];
  part[0] = (stretch){0, q->count, (int64_t)2 * bit_length((uint64_t)q->count)};
  if (!q->uses_threads || q->count < SHARED_FROM) {
    sort_stretch(q, part[0]);
    return;
  }
  shared_sort shared = {q, part, 1};
  double cost = (double)q->count * 64;
  for (; shared.parts < cpu_min(MOST_PARTS, (int64_t)4 * cpu_threads(q->cpu)); shared.parts *= 2)
    cpu_parallel(q->cpu, shared.parts, cost, split_task, &shared, NULL);
  cpu_parallel(q->cpu, shared.parts, cost, finish_task, &shared, NULL);
}
