/* A bound on the work of one call. A memory budget is not enough: a broadcast view has any size, and costs nothing. */
#include "lower/schedule.h"

/* Bytes that are only moved count as one element for each word. */
static double words(double bytes) { return bytes < 8 ? 1 : bytes / 8; }

static double points(const kerf_nest *nest) {
  double count = 1;
  for (int i = 0; i < nest->rank; i++) count *= (double)nest->size[i];
  return count;
}

static double work_of(const kerf_plan *p) {
  switch (p->kind) {
    case KERF_PLAN_COPY: return points(&p->copy.nest) * words((double)p->copy.width);
    case KERF_PLAN_FILL: return points(&p->fill.nest);
    case KERF_PLAN_PIECES: {
      const kerf_piece *last = &p->pieces.piece[p->pieces.count - 1];
      return points(&p->pieces.nest) * words((double)(last->position + last->bytes));
    }
    case KERF_PLAN_TAKE:
    case KERF_PLAN_PUT: return points(&p->index.nest) * words((double)p->index.width);
    case KERF_PLAN_MAP: return points(&p->map.nest);
    case KERF_PLAN_REDUCE: return points(&p->reduce.nest);
    case KERF_PLAN_MATMUL:
      return points(&p->matmul.nest) * (double)p->matmul.rows * (double)p->matmul.inner * (double)p->matmul.columns;
    default: return points(&p->line.nest) * ((double)p->line.from_length + (double)p->line.to_length);
  }
}

kerf_status schedule_check_work(kerf_context *context, const schedule *s) {
  double work = 0;
  for (const command *next = s->commands.item; next && next < (const command *)s->commands.item + s->commands.count;
       next++)
    if (!next->action) work += work_of(next->job);
  return context_afford_work(context, work);
}
