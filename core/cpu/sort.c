/* SORT. Values become integer keys, which are sorted or selected. To find positions, a key's leading bits and its
   position are packed in one word, which makes the sort stable. */
#include <string.h>

#include "cpu/compute.h"
#include "cpu/quicksort.h"

enum {
  MOST_RANKS = 32, /* with more, selection would skip little */
  MOST_COUNTERS = 1 << 16,
  TALLIED = 4,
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

static inline int64_t key_at(const char *keys, int width, int64_t i) {
  return width == 4 ? ((const int32_t *)keys)[i] : ((const int64_t *)keys)[i];
}

static inline void set_key(char *keys, int width, int64_t i, int64_t key) {
  if (width == 4)
    ((int32_t *)keys)[i] = (int32_t)key;
  else
    ((int64_t *)keys)[i] = key;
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
  int64_t count;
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
    p->step(p, i, cpu_min(STRETCH, end - i), &found);
  p->found[task] = found;
}

static findings run_long_pass(pass *p) {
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

static inline ALWAYS_INLINE findings run_pass(pass p) {
  if (p.count >= STRETCH) return run_long_pass(&(pass){p.step, p.line, p.count, p.least, p.shift});
  findings found = {NO_KEYS, false};
  if (!cpu_cancelled(p.line->job->cpu)) p.step(&p, 0, p.count, &found);
  return found;
}

static inline void read_step(const pass *p, int64_t first, int64_t count, findings *found) {
  const sort_job *job = p->line->job;
  int64_t stride = job->plan->line.from_stride;
  char *keys = p->line->keys + first * job->keys->width;
  found->has_negative_zero |= job->keys->read(keys, p->line->from + first * stride, stride, count, job->code);
  if (job->plan->gives_positions || job->counters) found->span = joined(found->span, job->keys->span(keys, count));
}

static inline void write_values_step(const pass *p, int64_t first, int64_t count, findings *found) {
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

static inline void pack_step(const pass *p, int64_t first, int64_t count, findings *found) {
  (void)found;
  const pass how = *p;
  const line l = *p->line;
  for (int64_t i = first, width = l.job->keys->width; i < first + count; i++)
    l.words[i] = packed(l.keys, (int)width, i, how, l.position_bits);
}

static inline void write_positions_step(const pass *p, int64_t first, int64_t count, findings *found) {
  (void)found;
  const line l = *p->line;
  for (int64_t i = first, stride = l.job->plan->line.to_stride; i < first + count; i++) {
    int64_t position = l.words[i] & position_mask(&l);
    position = (l.origin ? l.origin[position] : position) + 1;
    memcpy(l.to + i * stride, &position, sizeof position);
  }
}

/* ---- Keys that span little are counted instead ---- */

/* Adds each key to its counter, and with `places` puts its position in the word that the counter named. A load may have
   to wait until the addresses of all earlier stores are known, so each step is taken for a few keys together. */
static inline ALWAYS_INLINE void tally(const line *l, int64_t first, int keys, int64_t least, bool places) {
  int64_t *counter[TALLIED], place[TALLIED], *words = l->words;
  UNROLL(4)
  for (int i = 0; i < keys; i++) counter[i] = l->counter + (key_at(l->keys, l->job->keys->width, first + i) - least);
  UNROLL(4)
  for (int i = 0; i < keys; i++) place[i] = (*counter[i])++;
  if (!places) return;
  UNROLL(4)
  for (int i = 0; i < keys; i++) {
    compute_prefetch((const char *)(words + place[i]), 64);
    words[place[i]] = first + i;
  }
}

static inline ALWAYS_INLINE void tally_all(line l, int64_t count, int64_t least, bool places) {
  FOR_UNTIL_CANCELLED (l.job->cpu, i, count / TALLIED) tally(&l, i * TALLIED, TALLIED, least, places);
  FOR_UNTIL_CANCELLED (l.job->cpu, i, count % TALLIED) tally(&l, count - count % TALLIED + i, 1, least, places);
}

static void count_keys(const line *l, int64_t count, key_span span) {
  memset(l->counter, 0, (extent(span) + 1) * sizeof *l->counter);
  tally_all(*l, count, span.least, false);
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
  int64_t *next = l->counter;
  for (int64_t k = 0, start = 0; k <= (int64_t)extent(span); k++) {
    int64_t equals = next[k];
    next[k] = start;
    start += equals;
  }
  tally_all(*l, count, span.least, true);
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
  sort_keys(&(quicksort){cpu, l->job->words, l->job->shares_lines, (char *)words, count});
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
  sort_keys(&(quicksort){job->cpu, job->keys, job->shares_lines, copy, held, &(int64_t){wanted - 1}, 1});
  int64_t limit = key_at(copy, width, wanted - 1), ties = 0, kept = 0;
  FOR_UNTIL_CANCELLED (job->cpu, i, wanted) ties += key_at(copy, width, i) == limit;
  FOR_UNTIL_CANCELLED (job->cpu, i, held) {
    int64_t key = key_at(l->keys, width, i);
    set_key(l->keys, width, kept, key);
    l->origin[kept] = l->origin[i];
    kept += (key < limit) | ((key == limit) & (ties > 0));
    ties -= key == limit;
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
  return span_of_keys(job->cpu, job->keys, l->keys, wanted);
}

static void find_positions(line *l) {
  const sort_job *job = l->job;
  const kerf_line_plan *plan = &job->plan->line;
  int64_t count = job->sieves ? plan->to_length : plan->from_length;
  key_span span = job->sieves ? sieve(l) : run_pass((pass){read_step, l, count}).span;
  l->position_bits = bit_length((uint64_t)count);
  if (extent(span) < (uint64_t)job->counters) {
    order_by_counting(l, count, span);
  } else {
    pass how = packing(l, span);
    how.count = count;
    run_pass(how);
    sort_words(l, l->words, count, how.shift > 0);
  }
  run_pass((pass){write_positions_step, l, plan->to_length});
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
  findings found = run_pass((pass){read_step, l, plan->from_length});
  if (job->counters && extent(found.span) < (uint64_t)job->counters)
    sort_by_counting(l, plan->from_length, found.span);
  else
    sort_keys(&(quicksort){job->cpu, job->keys, job->shares_lines, l->keys, plan->from_length, rank, selected});
  if (!ranks) {
    run_pass((pass){write_values_step, l, plan->to_length});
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
