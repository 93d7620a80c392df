#include "tensor/random.h"

#include <string.h>

#include "cpu/compute.h"
#include "cpu/random_kernels.h"
#include "cpu/rows.h"

typedef struct random_job {
  const random_request *request;
  const random_kernels *kernels;
  row_kernel cast; /* from f64 or i64 */
  random_stream stream;
  char *to;
  task_share share;
} random_job;

/* Scales a 128-bit fraction by the range, which leaves a bias under 2^-64 and needs no second try. */
static void draw_integers(const random_job *job, uint64_t *to, uint64_t first) {
  uint64_t word[2 * RANDOM_BLOCK], low = (uint64_t)job->request->low, range = (uint64_t)job->request->high - low + 1;
  job->kernels->words(word, job->stream, 2 * first);
  job->kernels->words(word + RANDOM_BLOCK, job->stream, 2 * first + RANDOM_BLOCK);
  for (int64_t i = 0; i < RANDOM_BLOCK; i++)
    to[i] = low + (range ? high_product(word[2 * i], range, high_product(word[2 * i + 1], range, 0)) : word[2 * i]);
}

static void draw_block(const random_job *job, char *to, uint64_t first) {
  /* A uniform value has only the bits that its dtype keeps, so none rounds up to 1. */
  static const uint8_t significant_bits[DTYPE_COUNT] = {
      [KERF_F16] = 11, [KERF_BF16] = 8, [KERF_F32] = 24, [KERF_F64] = 53};
  union {
    double real[RANDOM_BLOCK];
    uint64_t integer[RANDOM_BLOCK];
  } values;
  if (job->request->kind == RANDOM_UNIFORM)
    job->kernels->uniform(values.real, job->stream, first, significant_bits[job->request->dtype]);
  else if (job->request->kind == RANDOM_NORMAL)
    job->kernels->normal(values.real, job->stream, first);
  else
    draw_integers(job, values.integer, first);
  row_input input = {(const char *)&values, -1};
  job->cast(RANDOM_BLOCK, to, &input, &input, &input);
}

static void draw_task(const void *argument, const kerf_frame *frame, int64_t task, void *scratch) {
  (void)frame, (void)scratch;
  const random_job *job = argument;
  int64_t width = dtype_width(job->request->dtype);
  for (int64_t block = share_first(job->share, task), end = share_first(job->share, task + 1); block < end; block++) {
    int64_t first = block * RANDOM_BLOCK, left = job->request->count - first;
    char partial[RANDOM_BLOCK * 8], *to = job->to + first * width;
    draw_block(job, left < RANDOM_BLOCK ? partial : to, (uint64_t)first);
    if (left < RANDOM_BLOCK) memcpy(to, partial, (size_t)(left * width));
  }
}

/* Fisher and Yates's shuffle, building the list as it goes. */
static void draw_permutation(const random_job *job) {
  int64_t *order = (int64_t *)job->to;
  for (int64_t first = 0; first < job->request->count; first += RANDOM_BLOCK) {
    uint64_t place[RANDOM_BLOCK];
    int64_t count = cpu_min(RANDOM_BLOCK, job->request->count - first);
    job->kernels->words(place, job->stream, (uint64_t)first);
    for (int64_t i = 0; i < count; i++) {
      place[i] = high_product(place[i], (uint64_t)(first + i + 1), 0);
      __builtin_prefetch(order + place[i]);
    }
    for (int64_t i = 0; i < count; i++) {
      order[first + i] = order[place[i]];
      order[place[i]] = first + i + 1;
    }
  }
}

void random_draw(kerf_context *context, random_generator *generator, const random_request *request, void *to) {
  const cpu_device *cpu = (const cpu_device *)context->device[DEVICE_CPU];
  const row_casts *casts = ISA_CHOOSE(cpu, cast_rows);
  random_job job = {
      .request = request,
      .kernels = ISA_CHOOSE(cpu, random_kernels),
      .cast = request->kind == RANDOM_INTEGERS ? casts->wrap[KERF_I64][request->dtype]
                                               : casts->cast[KERF_F64][request->dtype],
      .stream = {generator->seed, generator->draws++},
      .to = to,
      .share = share_out(cpu, cpu_divide_up(request->count, RANDOM_BLOCK), (double)request->count * 48),
  };
  if (request->kind == RANDOM_PERMUTATION)
    draw_permutation(&job);
  else
    cpu_parallel(cpu, job.share.tasks, job.share.cost, draw_task, &job, NULL);
}
