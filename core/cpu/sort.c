/* SORT. Values become integer keys, which a quicksort orders; for given ranks it skips the stretches that hold none.
   To find positions, a key's leading bits and its position are packed in one word, which makes the sort stable. */
#include <string.h>

#include "cpu/compute.h"
#include "cpu/sort_kernels.h"

enum {
  STRETCH = 1 << 14, /* of a pass over keys, between looks at whether the job is cancelled */
  LONGEST_PARTITION = 1 << 22, /* likewise */
  SHARED_FROM = 1 << 14, /* keys in a line, for threads to share it */
  MOST_PARTS = 64,
  MOST_RANKS = 32, /* with more, selection would skip little */
  MOST_COUNTERS = 1 << 16,
  SIEVED = 1024, /* keys that are held against the best so far at once */
};

typedef struct sort_job {
  const cpu_device *cpu;
  const kerf_sort_plan *plan;
  const sort_kernels *keys, *words;
  key_code code;
  bool sieves, shares_lines;
  int64_t room, counters, bytes; /* for one line */
  task_share share;
} sort_job;

typedef struct line {
  const sort_job *job;
  const char *from;
  char *to, *keys;
  int64_t *words, *counter;
  int64_t *origin; /* after sieving, the position of each key */
  int position_bits;
} line;

static inline int bit_length(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }
static inline uint64_t extent(key_span span) { return (uint64_t)span.most - (uint64_t)span.least; }
static inline key_span joined(key_span a, key_span b) {
  return (key_span){cpu_min(a.least, b.least), cpu_max(a.most, b.most)};
}
static const key_span NO_KEYS = {INT64_MAX, INT64_MIN};

static inline int64_t key_at(const char *keys, int width, int64_t i) {
  return width == 4 ? ((const int32_t *)keys)[i] : ((const int64_t *)keys)[i];
}

static inline void set_key(char *keys, int width, int64_t i, int64_t key) {
  if (width == 4)
    ((int32_t *)keys)[i] = (int32_t)key;
  else
    ((int64_t *)keys)[i] = key;
}

/* ---- Quicksort ---- */

/* Once its `guesses` at a pivot are spent, a stretch halves the span of its keys instead, so no input is quadratic. */
typedef struct stretch {
  int64_t first, end, guesses;
} stretch;

typedef struct quicksort {
  const sort_job *job;
  const sort_kernels *kernels;
  char *keys;
  const int64_t *rank; /* from 0 */
  int64_t ranks; /* 0 for all */
  stretch *part;
  int64_t parts;
} quicksort;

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
  for (int64_t done = 0, size; done < count && !cpu_cancelled(q->job->cpu); done += size) {
    size = count - done < (int64_t)2 * LONGEST_PARTITION ? count - done : LONGEST_PARTITION;
    int64_t more = q->kernels->partition(keys + done * width, size, pivot), moved = cpu_min(more, done - lows);
    swap_bytes(keys + lows * width, keys + (done + more - moved) * width, moved * width);
    lows += more;
  }
  return lows;
}

static int64_t middle_key(const quicksort *q, const char *keys, int64_t count) {
  key_span span = NO_KEYS;
  for (int64_t done = 0; done < count && !cpu_cancelled(q->job->cpu); done += STRETCH)
    span = joined(span, q->kernels->span(keys + done * q->kernels->width, cpu_min(STRETCH, count - done)));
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
  for (int count = 0; !cpu_cancelled(q->job->cpu);) {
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
  const quicksort *q = job;
  stretch *s = &q->part[i];
  q->part[q->parts + i] = is_wanted(q, *s) && s->end - s->first > q->kernels->few ? split(q, s) : (stretch){0};
}

static void finish_task(const void *job, const kerf_frame *frame, int64_t i, void *scratch) {
  (void)frame, (void)scratch;
  const quicksort *q = job;
  sort_stretch(q, q->part[i]);
}

static void sort_keys(quicksort q, int64_t count) {
  stretch part[MOST_PARTS];
  part[0] = (stretch){0, count, (int64_t)2 * bit_length((uint64_t)count)};
  if (!q.job->shares_lines || count < SHARED_FROM) {
    sort_stretch(&q, part[0]);
    return;
  }
  const cpu_device *cpu = q.job->cpu;
  q.part = part;
  for (q.parts = 1; q.parts < cpu_min(MOST_PARTS, (int64_t)4 * cpu_threads(cpu)); q.parts *= 2)
    cpu_parallel(cpu, q.parts, (double)count * 64, split_task, &q, NULL);
  cpu_parallel(cpu, q.parts, (double)count * 64, finish_task, &q, NULL);
}

/* ---- Passes over a line, which threads may share ---- */

typedef struct findings {
  key_span span;
  bool has_negative_zero;
} findings;

typedef struct pass pass;
struct pass {
  void (*step)(const pass *p, int64_t first, int64_t count, findings *found);
  const line *line;
  int64_t first, count;
  int64_t least, shift; /* for packing */
  task_share share;
  findings *found; /* by task */
};

static void pass_task(const void *job, const kerf_frame *frame, int64_t task, void *scratch) {
  (void)frame, (void)scratch;
  const pass *p = job;
  findings found = {NO_KEYS, false};
  for (int64_t i = share_first(p->share, task), end = share_first(p->share, task + 1);
       i < end && !cpu_cancelled(p->line->job->cpu); i += STRETCH)
    p->step(p, p->first + i, cpu_min(STRETCH, end - i), &found);
  p->found[task] = found;
}

static findings run_pass(pass *p) {
  findings found[MOST_PARTS];
  const sort_job *job = p->line->job;
  p->found = found;
  p->share = (task_share){p->count, 1};
  if (!job->shares_lines || p->count < SHARED_FROM) {
    pass_task(p, NULL, 0, NULL);
    return found[0];
  }
  p->share.tasks = cpu_min(MOST_PARTS, (int64_t)2 * cpu_threads(job->cpu));
  for (int64_t i = 0; i < p->share.tasks; i++) found[i] = (findings){NO_KEYS, false};
  cpu_parallel(job->cpu, p->share.tasks, (double)p->count * 64, pass_task, p, NULL);
  for (int64_t i = 1; i < p->share.tasks; i++)
    found[0] =
        (findings){joined(found[0].span, found[i].span), found[0].has_negative_zero || found[i].has_negative_zero};
  return found[0];
}

static void read_step(const pass *p, int64_t first, int64_t count, findings *found) {
  const sort_job *job = p->line->job;
  int64_t stride = job->plan->line.from_stride;
  char *keys = p->line->keys + first * job->keys->width;
  found->has_negative_zero |= job->keys->read(keys, p->line->from + first * stride, stride, count, job->code);
  if (job->plan->gives_positions || job->counters) found->span = joined(found->span, job->keys->span(keys, count));
}

static void write_values_step(const pass *p, int64_t first, int64_t count, findings *found) {
  (void)found;
  const sort_job *job = p->line->job;
  int64_t stride = job->plan->line.to_stride;
  job->keys->write(p->line->to + first * stride, stride, p->line->keys + first * job->keys->width, count, job->code);
}

static inline int64_t position_mask(const line *l) { return (INT64_C(1) << l->position_bits) - 1; }

static inline int64_t packed(const char *keys, int width, int64_t position, pass how, int position_bits) {
  uint64_t distance = (uint64_t)key_at(keys, width, position) - (uint64_t)how.least;
  return (int64_t)(distance >> how.shift << position_bits) | position;
}

static void pack_step(const pass *p, int64_t first, int64_t count, findings *found) {
  (void)found;
  const pass how = *p;
  const line l = *p->line;
  for (int64_t i = first, width = l.job->keys->width; i < first + count; i++)
    l.words[i] = packed(l.keys, (int)width, i, how, l.position_bits);
}

static void write_positions_step(const pass *p, int64_t first, int64_t count, findings *found) {
  (void)found;
  const line l = *p->line;
  for (int64_t i = first, stride = l.job->plan->line.to_stride; i < first + count; i++) {
    int64_t position = l.words[i] & position_mask(&l);
    position = (l.origin ? l.origin[position] : position) + 1;
    memcpy(l.to + i * stride, &position, sizeof position);
  }
}

/* ---- Keys that span little are counted instead ---- */

static void count_keys(const line *l, int64_t count, key_span span) {
  int64_t *counter = memset(l->counter, 0, (extent(span) + 1) * sizeof *counter);
  const char *keys = l->keys;
  int width = l->job->keys->width;
  FOR_UNTIL_CANCELLED (l->job->cpu, i, count) counter[key_at(keys, width, i) - span.least]++;
}

static void sort_by_counting(const line *l, int64_t count, key_span span) {
  count_keys(l, count, span);
  int width = l->job->keys->width;
  char *next = l->keys;
  for (int64_t k = 0; k <= (int64_t)extent(span); next += l->counter[k++] * width) {
    int64_t equals = l->counter[k];
    FOR_UNTIL_CANCELLED (l->job->cpu, i, equals) set_key(next, width, i, span.least + k);
  }
}

static void order_by_counting(const line *l, int64_t count, key_span span) {
  count_keys(l, count, span);
  int64_t *next = l->counter, *words = l->words;
  for (int64_t k = 0, start = 0; k <= (int64_t)extent(span); k++) {
    int64_t equals = next[k];
    next[k] = start;
    start += equals;
  }
  const char *keys = l->keys;
  int width = l->job->keys->width;
  FOR_UNTIL_CANCELLED (l->job->cpu, i, count) {
    int64_t *place = words + next[key_at(keys, width, i) - span.least]++;
    compute_prefetch((const char *)place, 64);
    *place = i;
  }
}

/* ---- Positions ---- */

static pass packing(const line *l, key_span span) {
  return (pass){pack_step, l, .least = span.least,
                .shift = cpu_max(bit_length(extent(span)) + l->position_bits - 63, 0)};
}

/* Where bits were `dropped` from the keys, each run of words that tie is packed from its own span and sorted again. */
static void sort_words(const line *l, int64_t *words, int64_t count, bool dropped) {
  const cpu_device *cpu = l->job->cpu;
  int64_t mask = position_mask(l);
  int width = l->job->keys->width;
  sort_keys((quicksort){l->job, l->job->words, (char *)words}, count);
  for (int64_t first = 0, end = 1; dropped && first < count && !cpu_cancelled(cpu); first = end++) {
    while (end < count && (words[end] ^ words[first]) <= mask && !cpu_cancelled(cpu)) end++;
    if (end - first == 1) continue;
    int64_t *run = words + first;
    key_span span = NO_KEYS;
    FOR_UNTIL_CANCELLED (cpu, i, end - first) {
      int64_t key = key_at(l->keys, width, run[i] & mask);
      span = joined(span, (key_span){key, key});
    }
    if (span.least >= span.most) continue;
    pass how = packing(l, span);
    FOR_UNTIL_CANCELLED (cpu, i, end - first) run[i] = packed(l->keys, width, run[i] & mask, how, l->position_bits);
    sort_words(l, run, end - first, how.shift > 0);
  }
}

/* Keeps the `wanted` least of the keys that are held, in their order, and gives the greatest of those. */
static int64_t keep_least(const line *l, int64_t held, int64_t wanted) {
  const sort_job *job = l->job;
  int width = job->keys->width;
  char *copy = (char *)l->words;
  FOR_UNTIL_CANCELLED (job->cpu, i, held) set_key(copy, width, i, key_at(l->keys, width, i));
  sort_keys((quicksort){job, job->keys, copy, &(int64_t){wanted - 1}, 1}, held);
  int64_t limit = key_at(copy, width, wanted - 1), ties = 0, kept = 0;
  FOR_UNTIL_CANCELLED (job->cpu, i, wanted) ties += key_at(copy, width, i) == limit;
  FOR_UNTIL_CANCELLED (job->cpu, i, held) {
    int64_t key = key_at(l->keys, width, i);
    set_key(l->keys, width, kept, key);
    l->origin[kept] = l->origin[i];
    kept += (key < limit) | (key == limit && ties-- > 0);
  }
  return limit;
}

/* Leaves only the keys that come first. After a while few beat those that are held, so this is little more than a
   read of the line. */
static key_span sieve(const line *l) {
  const sort_job *job = l->job;
  const kerf_line_plan *plan = &job->plan->line;
  int width = job->keys->width;
  int64_t held = 0, limit = 0, wanted = plan->to_length, enough = job->room - SIEVED;
  for (int64_t done = 0, count; done < plan->from_length && !cpu_cancelled(job->cpu); done += count) {
    count = cpu_min(done < enough ? cpu_min(enough - done, STRETCH) : cpu_min(done, SIEVED), plan->from_length - done);
    char *keys = l->keys + held * width;
    job->keys->read(keys, l->from + done * plan->from_stride, plan->from_stride, count, job->code);
    for (int64_t i = 0; done < enough && i < count; i++) l->origin[held + i] = done + i;
    held += done < enough ? count : job->keys->keep_below(keys, l->origin + held, done, count, limit);
    if (held < enough && done + count < plan->from_length) continue;
    limit = keep_least(l, held, wanted);
    held = wanted;
  }
  key_span span = NO_KEYS;
  for (int64_t done = 0; done < wanted && !cpu_cancelled(job->cpu); done += STRETCH)
    span = joined(span, job->keys->span(l->keys + done * width, cpu_min(STRETCH, wanted - done)));
  return span;
}

static void find_positions(line *l) {
  const sort_job *job = l->job;
  const kerf_line_plan *plan = &job->plan->line;
  int64_t count = job->sieves ? plan->to_length : plan->from_length;
  key_span span = job->sieves ? sieve(l) : run_pass(&(pass){read_step, l, 0, count}).span;
  l->position_bits = bit_length((uint64_t)count);
  if (extent(span) < (uint64_t)job->counters) {
    order_by_counting(l, count, span);
  } else {
    pass how = packing(l, span);
    how.count = count;
    run_pass(&how);
    sort_words(l, l->words, count, how.shift > 0);
  }
  run_pass(&(pass){write_positions_step, l, 0, plan->to_length});
}

/* ---- Values ---- */

/* The two zeros share a key, so they are copied from the source again, in their order. */
static void restore_zeros(const line *l) {
  const sort_job *job = l->job;
  const kerf_line_plan *plan = &job->plan->line;
  int width = job->keys->width;
  int64_t next = 0;
  FOR_UNTIL_CANCELLED (job->cpu, i, plan->to_length) next += key_at(l->keys, width, i) < job->code.flip;
  FOR_UNTIL_CANCELLED (job->cpu, i, plan->from_length) {
    const char *value = l->from + i * plan->from_stride;
    float narrow = 0;
    double wide = 0;
    memcpy(width == 4 ? (void *)&narrow : (void *)&wide, value, (size_t)width);
    if (narrow == 0 && wide == 0 && next < plan->to_length)
      memcpy(l->to + next++ * plan->to_stride, value, (size_t)width);
  }
}

/* Ranks that a lowering has worked out from a mapped file could be anything. */
static int64_t rank_at(const kerf_sort_plan *plan, const char *ranks, int64_t i) {
  int64_t rank;
  memcpy(&rank, ranks + i * plan->rank_stride, sizeof rank);
  return cpu_min(cpu_max(rank, 1), plan->line.from_length) - 1;
}

/* `ranks` may be NULL. */
static void find_values(const line *l, const char *ranks) {
  const sort_job *job = l->job;
  const kerf_line_plan *plan = &job->plan->line;
  int64_t rank[MOST_RANKS], selected = ranks && plan->to_length <= MOST_RANKS ? plan->to_length : 0;
  for (int64_t i = 0; i < selected; i++) rank[i] = rank_at(job->plan, ranks, i);
  findings found = run_pass(&(pass){read_step, l, 0, plan->from_length});
  if (job->counters && extent(found.span) < (uint64_t)job->counters)
    sort_by_counting(l, plan->from_length, found.span);
  else
    sort_keys((quicksort){job, job->keys, l->keys, rank, selected}, plan->from_length);
  if (!ranks) {
    run_pass(&(pass){write_values_step, l, 0, plan->to_length});
    if (found.has_negative_zero) restore_zeros(l);
    return;
  }
  FOR_UNTIL_CANCELLED (job->cpu, i, plan->to_length) {
    const char *key = l->keys + rank_at(job->plan, ranks, i) * job->keys->width;
    job->keys->write(l->to + i * plan->to_stride, 0, key, 1, job->code);
  }
}

/* ---- Lines ---- */

static void sort_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  const sort_job *job = prepared;
  const kerf_line_plan *plan = &job->plan->line;
  int rank = plan->nest.rank;
  int64_t index[KERF_MAX_RANK];
  line l = {job};
  l.counter = scratch && job->bytes <= CPU_SCRATCH_BYTES ? scratch : (char *)frame->workspace + task * job->bytes;
  l.words = l.counter + job->counters;
  l.origin = job->sieves ? l.words + job->room : NULL;
  l.keys = (char *)(l.words + job->room * (job->plan->gives_positions + job->sieves));
  for (int64_t point = share_first(job->share, task), end = share_first(job->share, task + 1);
       point < end && !cpu_cancelled(job->cpu); point++) {
    walk_seek(&(block_walk){&plan->nest, rank, NO_AXIS, 1}, point, index);
    l.from = point_address(frame, &plan->from, rank, index);
    l.to = point_address(frame, &plan->to, rank, index);
    if (job->plan->gives_positions)
      find_positions(&l);
    else
      find_values(&l, job->plan->has_ranks ? point_address(frame, &job->plan->ranks, rank, index) : NULL);
  }
}

static key_code choose_code(const kerf_sort_plan *plan) {
  kerf_dtype dtype = plan->line.from.dtype;
  int64_t sign = dtype_width(dtype) == 4 ? INT32_MIN : INT64_MIN;
  int64_t flip = dtype_family_of(dtype) == FAMILY_UNSIGNED ? sign : 0;
  return (key_code){dtype_is_float(dtype), plan->descending ? ~flip : flip};
}

const void *sort_prepare(cpu_builder *b, const kerf_sort_plan *plan) {
  const cpu_device *cpu = b->cpu;
  int64_t lines = axes_points(&plan->line.nest, 0, plan->line.nest.rank), length = plan->line.from_length;
  int64_t width = dtype_width(plan->line.from.dtype), wanted = plan->line.to_length;
  sort_job job = {cpu, plan, ISA_CHOOSE(cpu, narrow_sort), ISA_CHOOSE(cpu, wide_sort), choose_code(plan)};
  if (width == 8) job.keys = job.words;
  job.sieves = plan->gives_positions && length > 64 && wanted < length / 8;
  job.room = job.sieves ? 2 * wanted + 32 + SIEVED : length;
  if (!job.code.is_float && length > job.keys->few && !job.sieves)
    job.counters = cpu_min(plan->gives_positions ? length : length / 16, MOST_COUNTERS) & -8;
  job.shares_lines = lines < cpu_threads(cpu) && job.room >= SHARED_FROM;
  job.share = share_out(cpu, lines, (double)lines * (double)length * (job.sieves ? 8 : 64));
  if (job.shares_lines) job.share.tasks = 1;
  /* No allocator grants as much as a line that could overflow this. */
  int64_t room = cpu_min(job.room, INT64_C(1) << 46);
  job.bytes = (job.counters * 8 + room * (width + (int64_t)8 * (plan->gives_positions + job.sieves)) + 63) & -64;
  if (job.shares_lines || job.bytes > CPU_SCRATCH_BYTES) {
    job.share.tasks = cpu_min(job.share.tasks, cpu_threads(cpu));
    b->workspace = room < job.room ? INT64_MAX : job.bytes * job.share.tasks;
  }
  return arena_copy(b->memory, &job, sizeof job);
}

void sort_run(const void *prepared, const kerf_frame *frame) {
  const sort_job *job = prepared;
  if (job->shares_lines)
    sort_task(job, frame, 0, NULL);
  else
    cpu_parallel(job->cpu, job->share.tasks, job->share.cost, sort_task, job, frame);
}
