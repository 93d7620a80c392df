#include "lower/grids.h"

#include "lower/padding.h"

lazy *lower_table(lowering *l, spec shape, void **data) {
  *data = NULL;
  if (!spec_fits(&shape) || (uint64_t)spec_bytes(&shape) > SIZE_MAX / 2)
    return lower_fail(l, "an intermediate %S is too large", &shape);
  if (l->status == KERF_OK) l->status = context_afford_work(l->context, (double)spec_count(&shape));
  *data = lower_keep(l, NULL, (uint64_t)spec_bytes(&shape));
  return lower_constant(l, shape, *data);
}

static lazy *in_contiguous_memory(lowering *l, lazy *x) {
  return lazy_is_in_memory(x) && layout_is_contiguous(&x->expression.leaf->layout) ? x : lower_snapshot(l, x);
}

kerf_table lower_read_table(lowering *l, lazy *x) {
  place p = lower_place(l, in_contiguous_memory(l, x));
  lower_reads(l, &p, 0);
  return (kerf_table){p.slot, x->spec.dtype, p.layout.offset};
}

lazy *lower_spread(lowering *l, lazy *x, const int *axis, int rank) {
  view v;
  dim size[KERF_MAX_RANK];
  view_identity(&v, rank);
  for (int k = 0; k < rank; k++) v.from[k] = NEW_AXIS, size[k] = 1;
  for (int a = 0; a < x->spec.rank; a++) v.from[axis[a]] = (int8_t)a, size[axis[a]] = x->spec.size[a];
  return lower_view(l, x, &v, (spec){size, .rank = (int16_t)rank});
}

/* ---- FILTER ---- */

typedef struct filtering {
  lazy *x;
  border_rule beyond;
  int passes;
  axis_filter filter[2];
} filtering;

static void write_filtered(lowering *l, const void *job, const place *to) {
  const filtering *j = job;
  place from = lower_place(l, j->x);
  if (l->status) return;
  kerf_plan plan = {KERF_PLAN_FILTER, .filter = {.passes = j->passes, .border = j->beyond.border}};
  kerf_filter_plan *p = &plan.filter;
  nest_open(&p->nest, &to->layout.spec);
  nest_access(&p->to, to);
  nest_access(&p->from, &from);
  for (int i = 0; i < j->passes; i++) {
    const axis_filter *f = &j->filter[i];
    kerf_filter_pass *pass = &p->pass[i];
    *pass = f->pass;
    pass->to_stride = to->layout.stride[f->axis];
    pass->from_length = from.layout.spec.size[f->axis];
    pass->from_stride = from.layout.stride[f->axis];
    pass->spans = lower_read_table(l, f->spans);
    pass->weights = lower_read_table(l, f->weights);
    p->nest.size[f->axis] = 1;
  }
  if (p->border == KERF_BORDER_CONSTANT) p->fill = lower_read_table(l, j->beyond.fill);
  lower_reads(l, &from, 0);
  lower_writes(l, to, 0);
  nest_tidy(&p->nest, 0, p->nest.rank, (kerf_access *[]){&p->to, &p->from}, 2, FOLLOW_FIRST_ACCESS);
  lower_plan(l, &plan);
}

lazy *lower_filters(lowering *l, lazy *x, const axis_filter *filter, int count, border_rule beyond, kerf_dtype dtype) {
  for (int done = 0; done < count && l->status == KERF_OK;) {
    const axis_filter *next = &filter[done];
    bool pairs = count - done > 1 && next[0].pass.taps <= KERF_PAIRED_TAPS && next[1].pass.taps <= KERF_PAIRED_TAPS;
    filtering job = {x, beyond, 1 + pairs};
    dim size[KERF_MAX_RANK];
    for (int a = 0; a < x->spec.rank; a++) size[a] = x->spec.size[a];
    for (int i = 0; i < job.passes; i++) {
      job.filter[i] = next[i];
      job.filter[i].weights = in_contiguous_memory(l, next[i].weights);
      size[next[i].axis] = next[i].pass.to_length;
    }
    if (beyond.border == KERF_BORDER_CONSTANT)
      job.beyond.fill = in_contiguous_memory(l, lower_cast(l, beyond.fill, x->spec.dtype));
    done += job.passes;
    spec shape = {size, done == count ? dtype : next->weights->spec.dtype, x->spec.rank, false};
    if (!spec_fits(&shape)) return lower_fail(l, "an intermediate %S is too large", &shape);
    lower_place(l, x);
    x = lower_defer(l, shape, write_filtered, &job, sizeof job);
  }
  return l->status ? &l->nothing : x;
}

/* ---- CONVOLVE ---- */

enum {
  LEAST_MARGIN = 16, /* so that the strips at the sides fill vectors */
  LEAST_UNPADDED_BYTES = 64 << 10, /* below this, padding everything costs less than more plans do */
  MOST_TAPS_ON_BYTES = 32, /* beyond this, converting once costs less than converting at each tap */
};

typedef struct convolving {
  lazy *x, *kernel;
  padding w;
} convolving;

/* The part of the result that starts at `start`. Its inputs are a view, or a padded copy if they pass an edge. */
static void convolve_part(lowering *l, const convolving *j, const int64_t *start, const place *to) {
  const spec *taps = &j->kernel->spec;
  if (l->status || spec_count(&to->layout.spec) == 0) return;
  padding w = j->w;
  dim size[KERF_MAX_RANK];
  spec reach = {size, taps->dtype, taps->rank, false};
  bool is_inside = true;
  for (int a = 0; a < taps->rank; a++) {
    size[a] = to->layout.spec.size[a] + taps->size[a] - 1;
    w.origin[a] += start[a];
    is_inside &= w.origin[a] >= 0 && w.origin[a] <= j->x->spec.size[a] - size[a];
  }
  bool reads_bytes =
      is_inside && j->x->spec.dtype == KERF_U8 && taps->dtype == KERF_F32 && spec_count(taps) <= MOST_TAPS_ON_BYTES;
  place from = lower_place(l, lower_padding(l, reads_bytes ? j->x : lower_cast(l, j->x, taps->dtype), &w, reach));
  if (l->status) return;
  kerf_plan plan = {KERF_PLAN_CONVOLVE, .convolve = {.weights = lower_read_table(l, j->kernel)}};
  kerf_convolve_plan *p = &plan.convolve;
  lower_reads(l, &from, 0);
  lower_writes(l, to, 0);
  nest_open(&p->nest, &to->layout.spec);
  nest_open(&p->taps, taps);
  nest_access(&p->to, to);
  nest_access(&p->from, &from);
  kerf_access backwards = p->from;
  for (int a = 0; a < taps->rank; a++) {
    p->from.offset += (taps->size[a] - 1) * p->from.stride[a];
    backwards.stride[a] = -p->from.stride[a];
  }
  nest_tidy(&p->taps, 0, p->taps.rank, (kerf_access *[]){&backwards}, 1, KEEP_ORDER);
  memcpy(p->tap_stride, backwards.stride, sizeof p->tap_stride);
  nest_tidy(&p->nest, 0, p->nest.rank, (kerf_access *[]){&p->to, &p->from}, 2, FOLLOW_FIRST_ACCESS);
  lower_plan(l, &plan);
}

static int64_t margin(int64_t reach) { return reach <= 0 ? 0 : reach < LEAST_MARGIN ? LEAST_MARGIN : reach; }

/* Peels a strip off each side of each axis, so that only those are padded. */
static void write_convolved(lowering *l, const void *job, const place *to) {
  const convolving *j = job;
  place rest = *to;
  int64_t start[KERF_MAX_RANK] = {0};
  for (int a = 0; a < to->layout.spec.rank && spec_bytes(&rest.layout.spec) >= LEAST_UNPADDED_BYTES; a++) {
    int64_t length = to->layout.spec.size[a], before = margin(-j->w.origin[a]),
            after = margin(j->w.origin[a] + length + j->kernel->spec.size[a] - 1 - j->x->spec.size[a]);
    if (before + after > length / 2) break;
    place strip = lower_stretch(l, &rest, a, 0, before);
    convolve_part(l, j, start, &strip);
    start[a] = length - after;
    strip = lower_stretch(l, &rest, a, start[a], after);
    convolve_part(l, j, start, &strip);
    start[a] = before;
    rest = lower_stretch(l, &rest, a, before, length - before - after);
    if (l->status) return;
  }
  convolve_part(l, j, start, &rest);
}

lazy *lower_convolution(lowering *l, lazy *x, lazy *kernel, const int64_t *origin, border_rule beyond, spec shape) {
  lower_settle(l, x);
  convolving job = {x, in_contiguous_memory(l, kernel), {(padding_mode)beyond.border}};
  if (beyond.border == KERF_BORDER_CONSTANT) job.w.fill = beyond.fill;
  for (int a = 0; a < shape.rank; a++) job.w.origin[a] = origin[a];
  return lower_defer(l, shape, write_convolved, &job, sizeof job);
}

/* ---- SAMPLE ---- */

typedef struct samples {
  place from, fill;
  sampling how;
} samples;

static int64_t last_size(const lazy *x) { return x->spec.size[x->spec.rank - 1]; }

static void write_samples(lowering *l, const void *job, const place *to) {
  const samples *j = job;
  const int64_t *size = to->layout.spec.size;
  kerf_plan plan = {KERF_PLAN_SAMPLE, .sample = {size[0], size[1], size[2], .axes = (int)last_size(j->how.row_terms),
                                                 .is_nearest = j->how.is_nearest, .is_window = j->how.is_window,
                                                 .border = j->how.beyond.border}};
  kerf_sample_plan *p = &plan.sample;
  p->row_terms = lower_read_table(l, j->how.row_terms);
  p->column_terms = lower_read_table(l, j->how.column_terms);
  lower_reads(l, &j->from, 0);
  lower_reads(l, &j->fill, 0);
  lower_writes(l, to, 0);
  nest_access(&p->to, to);
  nest_access(&p->from, &j->from);
  nest_access(&p->fill, &j->fill);
  for (int a = 0; a < p->axes; a++) p->length[a] = j->from.layout.spec.size[a];
  p->channel_stride = p->channels > 1 ? p->from.stride[p->axes] : dtype_width(p->from.dtype);
  lower_plan(l, &plan);
}

lazy *lower_samples(lowering *l, lazy *x, const sampling *how, spec shape) {
  lazy *fill = how->beyond.fill;
  if (l->status) return &l->nothing;
  if (spec_count(&x->spec) == 0) return lower_broadcast(l, fill, shape);
  int axes = (int)last_size(how->row_terms);
  dim merged[KERF_MAX_RANK],
      size[] = {spec_count(&how->row_terms->spec) / axes, spec_count(&how->column_terms->spec) / axes,
                spec_product(l->context, &x->spec, axes, x->spec.rank)};
  if (x->spec.rank > axes + 1) {
    for (int a = 0; a <= axes; a++) merged[a] = a < axes ? x->spec.size[a] : size[2];
    x = lower_reshape(l, x, (spec){merged, .rank = (int16_t)(axes + 1)});
  }
  spec flat = {size, shape.dtype, 3, false};
  fill = lower_reshape(l, lower_broadcast(l, in_contiguous_memory(l, fill), shape), flat);
  samples job = {lower_place(l, x), lower_place(l, fill), *how};
  job.how.row_terms = in_contiguous_memory(l, how->row_terms);
  job.how.column_terms = in_contiguous_memory(l, how->column_terms);
  return lower_reshape(l, lower_defer(l, flat, write_samples, &job, sizeof job), shape);
}
