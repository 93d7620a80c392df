/* BANDS. Each task takes whole bands through all the plans, on its own thread. */
#include "cpu/compute.h"

typedef struct bands_job {
  cpu_device alone; /* for the inner jobs, which must not share themselves out */
  const cpu_device *cpu;
  const kerf_bands_plan *plan;
  const void *band[KERF_MAX_BAND_PLANS], *rest[KERF_MAX_BAND_PLANS];
  task_share share;
} bands_job;

static void bands_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  const bands_job *job = prepared;
  const kerf_bands_plan *plan = job->plan;
  char *buffer[KERF_MAX_BAND_BUFFERS];
  const kerf_frame inner = {buffer, frame->scalar};
  for (int64_t band = share_first(job->share, task), end = share_first(job->share, task + 1); band < end; band++) {
    int64_t row = band * plan->band_rows;
    for (int i = 0; i < plan->buffers; i++) {
      const kerf_band_buffer *b = &plan->buffer[i];
      buffer[i] = b->is_private ? (char *)frame->workspace + task * plan->private_bytes + b->offset
                                : frame->buffer[b->slot] + row * b->advance;
    }
    const void *const *jobs = row + plan->band_rows <= plan->rows ? job->band : job->rest;
    for (int i = 0; i < plan->plans; i++) {
      if (cpu_cancelled(job->cpu)) return;
      (plan->band[i].kind == KERF_PLAN_MAP ? map_task : reduce_task)(jobs[i], &inner, 0, scratch);
    }
  }
}

static const void *prepare_inner(cpu_builder *b, const kerf_plan *plan) {
  return plan->kind == KERF_PLAN_MAP ? map_prepare(b, &plan->map) : reduce_prepare(b, &plan->reduce);
}

const void *bands_prepare(cpu_builder *b, const kerf_bands_plan *plan) {
  bands_job *job = arena_take(b->memory, sizeof *job);
  if (!job) return NULL;
  *job = (bands_job){*b->cpu, b->cpu, plan};
  job->alone.is_serial = true;
  cpu_builder inner = {&job->alone, b->memory};
  for (int i = 0; i < plan->plans; i++) {
    job->band[i] = prepare_inner(&inner, &plan->band[i]);
    job->rest[i] = plan->rest ? prepare_inner(&inner, &plan->rest[i]) : job->band[i];
    if (!job->band[i] || !job->rest[i]) return NULL;
  }
  const double band_cost = 1 << 20;
  int64_t bands = cpu_divide_up(plan->rows, plan->band_rows);
  job->share = share_out(b->cpu, bands, (double)bands * band_cost);
  b->workspace = job->share.tasks * plan->private_bytes;
  return job;
}

void bands_run(const void *prepared, const kerf_frame *frame) {
  const bands_job *job = prepared;
  cpu_parallel(job->cpu, job->share.tasks, job->share.cost, bands_task, job, frame);
}
