#include "plan/work.h"

#include "base/dtype.h"

static double points(const kerf_nest *nest) {
  double count = 1;
  for (int i = 0; i < nest->rank; i++) count *= (double)nest->size[i];
  return count;
}

static double elements(int64_t bytes, const kerf_access *access) { return (double)bytes / dtype_width(access->dtype); }

static double copy_work(const kerf_copy_plan *p) { return points(&p->nest) * elements(p->width, &p->to); }
static double fill_work(const kerf_fill_plan *p) { return points(&p->nest); }

static double pieces_work(const kerf_pieces_plan *p) {
  double row = 0;
  for (int64_t i = 0; i < p->count; i++) row += elements(p->piece[i].bytes, &p->whole);
  return points(&p->nest) * row;
}

static double take_work(const kerf_index_plan *p) { return points(&p->nest) * elements(p->width, &p->plain); }
static double put_work(const kerf_index_plan *p) { return take_work(p); }
static double accumulate_work(const kerf_index_plan *p) { return take_work(p); }
static double map_work(const kerf_map_plan *p) { return points(&p->nest); }
static double reduce_work(const kerf_reduce_plan *p) { return points(&p->nest); }

static double line_work(const kerf_line_plan *p) {
  return points(&p->nest) * ((double)p->from_length + (double)p->to_length);
}

static double scan_work(const kerf_scan_plan *p) { return line_work(&p->line); }
static double sort_work(const kerf_sort_plan *p) { return line_work(&p->line); }
static double nonzero_work(const kerf_line_plan *p) { return line_work(p); }

static double matmul_work(const kerf_matmul_plan *p) {
  return points(&p->nest) * (double)p->rows * (double)p->inner * (double)p->columns;
}

static double filter_work(const kerf_filter_plan *p) {
  double work = 0;
  for (int i = 0; i < p->passes; i++) {
    const kerf_filter_pass *pass = &p->pass[i];
    double lines = p->passes == 1 ? 1 : (double)(i ? p->pass[0].to_length : p->pass[1].from_length);
    work += lines * ((double)pass->from_length + (double)pass->to_length * (double)pass->taps);
  }
  return points(&p->nest) * work;
}

static double convolve_work(const kerf_convolve_plan *p) { return points(&p->nest) * points(&p->taps); }

static double sample_work(const kerf_sample_plan *p) {
  return (double)p->rows * (double)p->columns * (double)p->channels * (p->is_nearest ? 1 : 1 << p->axes);
}

/* Each doubling of the length visits every point once more. */
static double fourier_work(const kerf_fourier_plan *p) {
  int doublings = 1;
  while (p->length >> doublings) doublings++;
  return points(&p->nest) * (double)p->length * doublings;
}

static double random_work(const kerf_random_plan *p) { return (double)p->count; }

static double bands_work(const kerf_bands_plan *p) {
  double band = 0;
  for (int i = 0; i < p->plans; i++) band += plan_work(&p->band[i]);
  return band / (double)p->band_rows * (double)p->rows;
}

double plan_work(const kerf_plan *plan) {
#define KERF_PLAN(constant, name, member, label) \
  if (plan->kind == KERF_PLAN_##constant) return name##_work(&plan->member);
#include "base/plans.def"
  return 0;
}
