/* On each axis the window is a few segments of the source, and the result is the product of those. Past one period, a
   reflected or wrapped axis is copied from the result itself, doubling each time. */
#include "lower/padding.h"

/* The product of segments grows as 3^axes, so more axes than this take further passes. */
enum { MAX_SEGMENTS = 3, MAX_CUT_AXES = 6 };

typedef struct segment {
  int64_t to, length, from, step;
} segment;

/* The segments cover [first, end) of the result's axis. */
typedef struct axis_cut {
  int count;
  segment segment[MAX_SEGMENTS];
  int64_t first, end;
} axis_cut;

typedef struct padded_source {
  lazy *x;
  padding w;
} padded_source;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static void add_segment(axis_cut *cut, int64_t length, int64_t from, int64_t advance) {
  if (length <= 0) return;
  cut->segment[cut->count++] = (segment){cut->end, length, from, advance};
  cut->end += length;
}

static axis_cut cut_periodic(padding_mode mode, int64_t origin, int64_t length, int64_t size) {
  axis_cut cut = {0};
  int64_t period = mode == PADDING_WRAP ? size : 2 * size - 2, covered = least(length, period);
  int64_t at = origin % period + (origin % period < 0 ? period : 0);
  while (cut.end < covered) {
    bool forwards = at < size;
    int64_t run = least((forwards ? size : period) - at, covered - cut.end);
    add_segment(&cut, run, forwards ? at : period - at, forwards ? 1 : -1);
    at = (at + run) % period;
  }
  return cut;
}

static axis_cut cut_axis(padding_mode mode, int64_t origin, int64_t length, int64_t size) {
  axis_cut cut = {0};
  if (mode != PADDING_CONSTANT && size == 1) {
    add_segment(&cut, length, 0, 0);
    return cut;
  }
  if (mode == PADDING_WRAP || mode == PADDING_REFLECT) return cut_periodic(mode, origin, length, size);
  int64_t before = origin >= 0 ? 0 : origin < -length ? length : -origin, start = origin < 0 ? 0 : least(origin, size);
  int64_t inside = least(length - before, size - start);
  if (mode == PADDING_CONSTANT) cut.first = cut.end = before;
  if (mode == PADDING_EDGE) add_segment(&cut, before, 0, 0);
  add_segment(&cut, inside, start, 1);
  if (mode == PADDING_EDGE) add_segment(&cut, length - cut.end, size - 1, 0);
  return cut;
}

static void copy_segments(lowering *l, lazy *x, const axis_cut *cut, const place *to) {
  int rank = x->spec.rank, chosen[KERF_MAX_RANK] = {0}, axis;
  do {
    view source, target;
    dim size[KERF_MAX_RANK];
    view_identity(&source, rank);
    view_identity(&target, rank);
    for (int a = 0; a < rank; a++) {
      if (cut[a].count == 0) return;
      const segment *s = &cut[a].segment[chosen[a]];
      size[a] = s->length;
      target.start[a] = s->to;
      source.start[a] = s->from;
      source.step[a] = s->step;
    }
    place part = lower_part(l, to, &target, (spec){size, .rank = (int16_t)rank});
    lower_store(l, lower_view(l, x, &source, part.layout.spec), &part);
    for (axis = rank - 1; axis >= 0 && ++chosen[axis] == cut[axis].count; axis--) chosen[axis] = 0;
  } while (axis >= 0);
}

static void fill_stretch(lowering *l, lazy *fill, const place *to, int axis, int64_t start, int64_t end) {
  if (start == end) return;
  view v;
  view_identity(&v, fill->spec.rank);
  v.start[axis] = start;
  place part = lower_stretch(l, to, axis, start, end - start);
  lower_store(l, lower_view(l, fill, &v, part.layout.spec), &part);
}

/* The border on each axis, within the covered part of those before it. */
static void fill_border(lowering *l, lazy *fill, const axis_cut *cut, place to) {
  fill = lower_broadcast(l, fill, to.layout.spec);
  for (int a = 0; a < to.layout.spec.rank && l->status == KERF_OK; a++) {
    fill_stretch(l, fill, &to, a, 0, cut[a].first);
    fill_stretch(l, fill, &to, a, cut[a].end, to.layout.spec.size[a]);
    view v;
    view_identity(&v, fill->spec.rank);
    v.start[a] = cut[a].first;
    to = lower_stretch(l, &to, a, cut[a].first, cut[a].end - cut[a].first);
    fill = lower_view(l, fill, &v, to.layout.spec);
  }
}

static void repeat_periods(lowering *l, const axis_cut *cut, const place *to) {
  for (int a = to->layout.spec.rank - 1; a >= 0; a--) {
    int64_t length = to->layout.spec.size[a];
    if (cut[a].end == length) continue;
    place done = *to;
    for (int outer = 0; outer < a; outer++) done = lower_stretch(l, &done, outer, 0, cut[outer].end);
    for (int64_t filled = cut[a].end; filled < length; filled *= 2) {
      lower_flush(l);
      place from = lower_stretch(l, &done, a, 0, least(filled, length - filled));
      place next = lower_stretch(l, &done, a, filled, least(filled, length - filled));
      lower_store(l, lower_load(l, &from), &next);
    }
  }
}

static void write_padding(lowering *l, const void *job, const place *to) {
  const padded_source *j = job;
  axis_cut cut[KERF_MAX_RANK];
  for (int a = 0; a < j->x->spec.rank; a++)
    cut[a] = cut_axis(j->w.mode, j->w.origin[a], to->layout.spec.size[a], j->x->spec.size[a]);
  copy_segments(l, j->x, cut, to);
  if (j->w.mode == PADDING_CONSTANT) {
    fill_border(l, j->w.fill, cut, *to);
  } else {
    repeat_periods(l, cut, to);
  }
}

lazy *lower_padding(lowering *l, lazy *x, const padding *w, spec shape) {
  padded_source job = {x, *w};
  view inside;
  dim size[KERF_MAX_RANK];
  view_identity(&inside, shape.rank);
  int cut_axes = 0;
  for (int a = 0; a < shape.rank; a++) {
    inside.start[a] = w->origin[a];
    size[a] = shape.size[a];
    if (w->origin[a] >= 0 && w->origin[a] <= x->spec.size[a] - size[a]) continue;
    if (++cut_axes <= MAX_CUT_AXES || w->mode == PADDING_CONSTANT) continue;
    job.w.origin[a] = 0;
    size[a] = x->spec.size[a];
  }
  if (cut_axes == 0 || spec_count(&shape) == 0) return lower_view(l, x, &inside, shape);
  spec first = {size, x->spec.dtype, shape.rank, false};
  if (!spec_fits(&first)) return lower_fail(l, "an intermediate %S is too large", &first);
  lower_settle(l, x);
  if (w->fill) lower_settle(l, w->fill);
  lazy *y = lower_defer(l, first, write_padding, &job, sizeof job);
  if (l->status || cut_axes <= MAX_CUT_AXES || w->mode == PADDING_CONSTANT) return y;
  padding rest = *w;
  for (int a = 0; a < shape.rank; a++) rest.origin[a] -= job.w.origin[a];
  return lower_padding(l, y, &rest, shape);
}

enum { SOURCE, FILL, TARGET, PLACES };

typedef struct moving_padding {
  padding w;
  int count;
  int32_t scalar[KERF_MAX_RANK];
  place place[PLACES];
  int32_t fill_scalar; /* a single value needs no place; -1 otherwise */
  int32_t inside; /* the moving slot that the next command copies from; -1 if the result can't fit inside the source */
} moving_padding;

/* Plans the copies for this run's origin in working memory, and runs them. They need no scratch. */
static kerf_status copy_across_edges(execution *e, const moving_padding *m) {
  kerf_context *context = e->context;
  arena_mark mark = arena_now(&context->work);
  schedule s;
  lowering l;
  lower_open(&l, context, &s, e->device, &context->work);
  char *address[PLACES];
  place p[PLACES];
  for (int i = 0; i < PLACES; i++) {
    address[i] = e->buffer[m->place[i].slot] + m->place[i].layout.offset;
    p[i] = lower_external(&l, i == TARGET ? SLOT_OUTPUT : SLOT_INPUT, i, &m->place[i].layout);
  }
  padding w = m->w;
  for (int a = 0; a < m->count; a++) {
    int64_t origin = (int64_t)e->scalar[m->scalar[a]];
    w.origin[a] = origin == INT64_MIN ? origin : origin - 1;
  }
  w.fill = m->fill_scalar < 0 ? lower_load(&l, &p[FILL])
                              : lower_element(&l, p[TARGET].layout.spec.dtype, e->scalar[m->fill_scalar]);
  lower_store(&l, lower_padding(&l, lower_load(&l, &p[SOURCE]), &w, p[TARGET].layout.spec), &p[TARGET]);
  execution inner;
  storage *scratch = NULL;
  kerf_status status = lower_close(&l);
  if (status == KERF_OK) status = schedule_open_run(context, &s, &inner);
  if (status == KERF_OK) status = schedule_run(&s, &inner, address, &scratch, &(const command *){NULL});
  storage_drop(scratch);
  schedule_close(&s);
  arena_rewind(&context->work, mark);
  return status;
}

static kerf_status run_moving_padding(execution *e, const void *job) {
  const moving_padding *m = job;
  const layout *source = &m->place[SOURCE].layout;
  if (m->inside < 0) return copy_across_edges(e, m);
  int64_t offset = 0;
  for (int a = 0; a < m->count; a++) {
    int64_t origin = (int64_t)e->scalar[m->scalar[a]];
    e->skips = origin < 1 || origin - 1 > source->spec.size[a] - m->place[TARGET].layout.spec.size[a];
    if (e->skips) return copy_across_edges(e, m);
    offset += (origin - 1) * source->stride[a];
  }
  e->buffer[m->inside] = e->buffer[m->place[SOURCE].slot] + offset;
  return KERF_OK;
}

static bool may_lie_inside(const moving_padding *m) {
  const spec *source = &m->place[SOURCE].layout.spec, *target = &m->place[TARGET].layout.spec;
  for (int a = 0; a < source->rank; a++)
    if (target->size[a] > source->size[a] || (a >= m->count && m->w.origin[a] != 0)) return false;
  return true;
}

static void write_moving_padding(lowering *l, const void *job, const place *to) {
  moving_padding m = *(const moving_padding *)job;
  m.place[TARGET] = *to;
  for (int i = 0; i < PLACES; i++) {
    layout *kept = &m.place[i].layout;
    if (i != FILL || m.w.fill) (i == TARGET ? lower_writes : lower_reads)(l, &m.place[i], 0);
    kept->spec.size = lower_keep(l, kept->spec.size, (uint64_t)kept->spec.rank * sizeof(dim));
    kept->stride = lower_keep(l, kept->stride, (uint64_t)kept->spec.rank * sizeof(int64_t));
  }
  if (l->status) return;
  m.inside = may_lie_inside(&m) ? lower_slot(l, (slot){SLOT_MOVING, .source = m.place[SOURCE].slot}) : -1;
  lower_action(l, run_moving_padding, &m, sizeof m);
  if (l->status) return;
  if (m.inside < 0) {
    ((command *)l->schedule->commands.item)[l->schedule->commands.count - 1].moves_data = true;
    l->schedule->work += (double)spec_count(&to->layout.spec);
    return;
  }
  place from = {{to->layout.spec, m.place[SOURCE].layout.stride, m.place[SOURCE].layout.offset}, m.inside};
  kerf_plan plan = {KERF_PLAN_COPY};
  nest_copy(&plan.copy, to, &from);
  lower_plan(l, &plan);
}

lazy *lower_moving_padding(lowering *l, lazy *x, const padding *w, const int32_t *scalar, int count, spec shape) {
  moving_padding job = {*w, count, .fill_scalar = -1};
  if (w->fill && lazy_is_scalar(w->fill)) {
    job.fill_scalar = w->fill->expression.code->scalar;
    job.w.fill = NULL;
  }
  for (int a = 0; a < count; a++) job.scalar[a] = scalar[a];
  job.place[SOURCE] = lower_place(l, x);
  job.place[FILL] = job.w.fill ? lower_place(l, w->fill) : job.place[SOURCE];
  return lower_defer(l, shape, write_moving_padding, &job, sizeof job);
}
