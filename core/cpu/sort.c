/* ARGSORT. Values become unsigned keys. The leading bits of each key and its position are packed in one word, words
   are radix sorted, and runs that tie on those bits are sorted again on the next ones. The time is linear. */
#include <string.h>

#include "cpu/compute.h"

enum {
  FEW = 40, /* up to here, counting the smaller words is quickest */
  SCRATCH_LENGTH = 4096, /* lines up to here need no workspace */
  MOST_SLOTS = 16, /* lines in the workspace at once */
  MOST_DIGIT_BITS = 11,
  SPARE_KEY_BITS = 9, /* sorted beyond the bits of the count, which makes ties rare */
  ARRAYS = 3,
};

typedef struct sort_scratch {
  int64_t next[1 << MOST_DIGIT_BITS]; /* where each digit's next word goes */
  uint64_t line[ARRAYS * SCRATCH_LENGTH];
} sort_scratch;
CPU_FITS_SCRATCH(sort_scratch);

typedef struct sorter {
  const cpu_device *cpu;
  int64_t *next;
  uint64_t *keys; /* by position */
  int position_bits;
} sorter;

typedef struct sort_job {
  const cpu_device *cpu;
  const kerf_line_plan *plan;
  task_share share;
} sort_job;

static int bit_length(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

static inline __attribute__((always_inline)) void read_keys_as(const sorter *line, const char *from,
                                                               const kerf_line_plan *plan, int width) {
  static const uint64_t infinities[DTYPE_COUNT] = {[KERF_F16] = 0x7c00, 0x7f80, 0x7f800000, 0x7ff0000000000000};
  uint64_t sign = UINT64_C(1) << (8 * width - 1), infinity = infinities[plan->from.dtype];
  dtype_family family = dtype_family_of(plan->from.dtype);
  uint64_t *keys = line->keys;
  int64_t length = plan->from_length, stride = plan->from_stride;
  FOR_UNTIL_CANCELLED (line->cpu, i, length) {
    uint64_t bits = 0;
    memcpy(&bits, from + i * stride, (size_t)width);
    if (family == FAMILY_FLOAT) {
      /* The two zeros tie, as do all NaNs. */
      uint64_t magnitude = bits & ~sign, negative = 0 - (bits >> (8 * width - 1));
      keys[i] = sign + (magnitude > infinity ? infinity + 1 : (magnitude ^ negative) - negative);
    } else {
      keys[i] = family == FAMILY_BOOLEAN ? bits != 0 : family == FAMILY_SIGNED ? bits ^ sign : bits;
    }
  }
}

static void read_keys(const sorter *line, const char *from, const kerf_line_plan *plan) {
  switch (dtype_width(plan->from.dtype)) {
    case 1: read_keys_as(line, from, plan, 1); break;
    case 2: read_keys_as(line, from, plan, 2); break;
    case 4: read_keys_as(line, from, plan, 4); break;
    default: read_keys_as(line, from, plan, 8);
  }
}

/* No two words are equal, since they hold positions. */
static void rank_words(uint64_t *to, const uint64_t *from, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    int64_t rank = 0;
    for (int64_t other = 0; other < count; other++) rank += from[other] < from[i];
    to[rank] = from[i];
  }
}

static void deal_words(const sorter *line, uint64_t *to, const uint64_t *from, int64_t count, int shift, int bits) {
  int64_t *next = line->next;
  uint64_t mask = (UINT64_C(1) << bits) - 1;
  memset(next, 0, sizeof *next << bits);
  FOR_UNTIL_CANCELLED (line->cpu, i, count) next[from[i] >> shift & mask]++;
  for (int64_t digit = 0, start = 0; digit <= (int64_t)mask; digit++) {
    int64_t size = next[digit];
    next[digit] = start;
    start += size;
  }
  FOR_UNTIL_CANCELLED (line->cpu, i, count) {
    uint64_t word = from[i];
    to[next[word >> shift & mask]++] = word;
  }
}

/* The low bits of `words` are positions, which ascend. */
static void sort_words(const sorter *line, uint64_t *words, uint64_t *spare, int64_t count) {
  int low = line->position_bits, count_bits = bit_length((uint64_t)count);
  uint64_t positions = (UINT64_C(1) << low) - 1, least = UINT64_MAX, most = 0;
  FOR_UNTIL_CANCELLED (line->cpu, i, count) {
    uint64_t key = line->keys[words[i] & positions];
    least = key < least ? key : least;
    most = key > most ? key : most;
  }
  if (least >= most) return;
  int needed = bit_length(most - least), bits = (int)cpu_min(needed, 64 - low), passes = 1;
  if (count > FEW) {
    int digit_bits = (int)cpu_min(count_bits, MOST_DIGIT_BITS);
    passes = (int)cpu_divide_up(cpu_min(bits, count_bits + SPARE_KEY_BITS), digit_bits);
    bits = (int)cpu_min(bits, passes * digit_bits);
  }
  uint64_t *from = passes % 2 ? spare : words, *to = passes % 2 ? words : spare;
  FOR_UNTIL_CANCELLED (line->cpu, i, count) {
    uint64_t position = words[i] & positions;
    from[i] = (line->keys[position] - least) >> (needed - bits) << low | position;
  }
  if (count <= FEW) rank_words(to, from, count);
  for (int pass = 0; pass < passes && count > FEW; pass++) {
    int first = bits * pass / passes, end = bits * (pass + 1) / passes;
    deal_words(line, pass % 2 ? from : to, pass % 2 ? to : from, count, low + first, end - first);
  }
  for (int64_t first = 0, end = 1; bits < needed && end <= count && !cpu_cancelled(line->cpu); end++) {
    if (end < count && (words[end] ^ words[first]) <= positions) continue;
    if (end - first > 1) sort_words(line, words + first, spare + first, end - first);
    first = end;
  }
}

static void sort_task(const void *prepared, const kerf_frame *frame, int64_t task, void *memory) {
  const sort_job *job = prepared;
  const kerf_line_plan *plan = job->plan;
  sort_scratch *scratch = memory;
  int rank = plan->nest.rank;
  int64_t length = plan->from_length, stride = plan->to_stride, index[KERF_MAX_RANK];
  uint64_t *keys = length <= SCRATCH_LENGTH ? scratch->line : (uint64_t *)frame->workspace + task * ARRAYS * length;
  uint64_t *words = keys + length;
  sorter line = {job->cpu, scratch->next, keys, bit_length((uint64_t)length)};
  int64_t end = share_first(job->share, task + 1);
  for (int64_t point = share_first(job->share, task); point < end && !cpu_cancelled(job->cpu); point++) {
    walk_seek(&(block_walk){&plan->nest, rank, NO_AXIS, 1}, point, index);
    read_keys(&line, point_address(frame, &plan->from, rank, index), plan);
    FOR_UNTIL_CANCELLED (job->cpu, i, length) words[i] = (uint64_t)i;
    sort_words(&line, words, words + length, length);
    char *to = point_address(frame, &plan->to, rank, index);
    FOR_UNTIL_CANCELLED (job->cpu, i, length) {
      uint64_t position = (words[i] & ((UINT64_C(1) << line.position_bits) - 1)) + 1;
      memcpy(to + i * stride, &position, sizeof position);
    }
  }
}

const void *argsort_prepare(cpu_builder *b, const kerf_line_plan *plan) {
  int64_t lines = axes_points(&plan->nest, 0, plan->nest.rank);
  sort_job job = {b->cpu, plan, share_out(b->cpu, lines, (double)lines * (double)plan->from_length * 256)};
  if (plan->from_length > SCRATCH_LENGTH) {
    job.share.tasks = cpu_min(job.share.tasks, MOST_SLOTS);
    if (__builtin_mul_overflow(plan->from_length, job.share.tasks * ARRAYS * 8, &b->workspace))
      b->workspace = INT64_MAX;
  }
  return arena_copy(b->memory, &job, sizeof job);
}

void argsort_run(const void *prepared, const kerf_frame *frame) {
  const sort_job *job = prepared;
  cpu_parallel(job->cpu, job->share.tasks, job->share.cost, sort_task, job, frame);
}
