/* RANDOM. Threads share the blocks of a draw, except that a permutation is made in order. */
#include <string.h>

#include "base/scalar.h"
#include "cpu/compute.h"
#include "cpu/random_kernels.h"
#include "cpu/rows.h"

typedef struct random_job {
  const cpu_device *cpu;
  const kerf_random_plan *plan;
  const random_kernels *kernels;
  row_kernel cast; /* from f64 or i64 */
  task_share share;
} random_job;

static random_stream stream_of(const random_job *job, const kerf_frame *frame) {
  return (random_stream){frame->scalar[job->plan->seed], frame->scalar[job->plan->draw]};
}

/* Scales a 128-bit fraction by the range, which leaves a bias under 2^-64 and needs no second try. */
static void draw_integers(const random_job *job, const kerf_frame *frame, uint64_t *to, uint64_t first) {
  uint64_t word[2 * RANDOM_BLOCK], low = frame->scalar[job->plan->low],
                                   range = frame->scalar[job->plan->high] - low + 1;
  job->kernels->words(word, stream_of(job, frame), 2 * first);
  job->kernels->words(word + RANDOM_BLOCK, stream_of(job, frame), 2 * first + RANDOM_BLOCK);
  for (int64_t i = 0; i < RANDOM_BLOCK; i++) {
    uint64_t carry = scalar_high_product(word[2 * i + 1], range, 0);
    to[i] = low + (range ? scalar_high_product(word[2 * i], range, carry) : word[2 * i]);
  }
}

static void draw_block(const random_job *job, const kerf_frame *frame, char *to, uint64_t first) {
  /* A uniform value has only the bits that its dtype keeps, so none rounds up to 1. */
  static const uint8_t significant_bits[DTYPE_COUNT] = {
      [KERF_F16] = 11, [KERF_BF16] = 8, [KERF_F32] = 24, [KERF_F64] = 53};
  union {
    double real[RANDOM_BLOCK];
    uint64_t integer[RANDOM_BLOCK];
  } values;
  if (job->plan->distribution == KERF_UNIFORM)
    job->kernels->uniform(values.real, stream_of(job, frame), first, significant_bits[job->plan->to.dtype]);
  else if (job->plan->distribution == KERF_NORMAL)
    job->kernels->normal(values.real, stream_of(job, frame), first);
  else
    draw_integers(job, frame, values.integer, first);
  row_input input = {(const char *)&values, -1};
  job->cast(RANDOM_BLOCK, to, &input, &input, &input);
}

static void draw_task(const void *prepared, const kerf_frame *frame, int64_t task, void *partial) {
  const random_job *job = prepared;
  int64_t width = dtype_width(job->plan->to.dtype), end = share_first(job->share, task + 1);
  for (int64_t block = share_first(job->share, task); block < end && !cpu_cancelled(job->cpu); block++) {
    int64_t first = block * RANDOM_BLOCK, left = job->plan->count - first;
    char *to = cpu_origin(frame, &job->plan->to) + first * width;
    draw_block(job, frame, left < RANDOM_BLOCK ? partial : to, (uint64_t)first);
    if (left < RANDOM_BLOCK) memcpy(to, partial, (size_t)(left * width));
  }
}

/* Fisher and Yates's shuffle, building the list as it goes. */
static void draw_permutation(const random_job *job, const kerf_frame *frame) {
  char *order = cpu_origin(frame, &job->plan->to);
  for (int64_t first = 0; first < job->plan->count && !cpu_cancelled(job->cpu); first += RANDOM_BLOCK) {
    uint64_t place[RANDOM_BLOCK];
    int64_t count = cpu_min(RANDOM_BLOCK, job->plan->count - first);
    job->kernels->words(place, stream_of(job, frame), (uint64_t)first);
    for (int64_t i = 0; i < count; i++) {
      place[i] = scalar_high_product(place[i], (uint64_t)(first + i + 1), 0);
      PREFETCH(order + 8 * place[i], 0, 3);
    }
    for (int64_t i = 0; i < count; i++) {
      memmove(order + 8 * (first + i), order + 8 * place[i], 8);
      memcpy(order + 8 * place[i], &(int64_t){first + i + 1}, 8);
    }
  }
}

const void *random_prepare(cpu_builder *b, const kerf_random_plan *plan) {
  const row_casts *casts = ISA_CHOOSE(b->cpu, cast_rows);
  kerf_dtype dtype = plan->to.dtype;
  random_job job = {b->cpu, plan, ISA_CHOOSE(b->cpu, random_kernels),
                    dtype_is_float(dtype) ? casts->cast[KERF_F64][dtype] : casts->wrap[KERF_I64][dtype],
                    share_out(b->cpu, cpu_divide_up(plan->count, RANDOM_BLOCK), (double)plan->count * 48)};
  return arena_copy(b->memory, &job, sizeof job);
}

void random_run(const void *prepared, const kerf_frame *frame) {
  const random_job *job = prepared;
  if (job->plan->distribution == KERF_PERMUTATION)
    draw_permutation(job, frame);
  else
    cpu_parallel(job->cpu, job->share.tasks, job->share.cost, draw_task, job, frame);
}
