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
static double resample_work(const kerf_line_plan *p) { return line_work(p); }
static double nonzero_work(const kerf_line_plan *p) { return line_work(p); }

static double matmul_work(const kerf_matmul_plan *p) {
  return points(&p->nest) * (double)p->rows * (double)p->inner * (double)p->columns;
}

double plan_work(const kerf_plan *plan) {
#define KERF_PLAN(constant, name, member, label) \
  if (plan->kind == KERF_PLAN_##constant) return name##_work(&plan->member);
#include "base/plans.def"
  return 0;
}
