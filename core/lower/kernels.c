#include "lower/kernels.h"

#include "shape/text.h"

typedef struct lines {
  kerf_plan_kind kind;
  place from;
  int axis;
  lazy *in_place; /* if set, it is stored in the destination, which then serves as `from` */
} lines;

static void write_lines(lowering *l, const void *job, const place *to) {
  const lines *j = job;
  const place *from = j->in_place ? to : &j->from;
  if (j->in_place) {
    lower_store(l, j->in_place, to);
    lower_flush(l);
  }
  lower_reads(l, from, 0);
  lower_writes(l, to, 0);
  kerf_plan plan = {j->kind, .line = {.to_length = to->layout.spec.size[j->axis],
                                      .to_stride = to->layout.stride[j->axis],
                                      .from_length = from->layout.spec.size[j->axis],
                                      .from_stride = from->layout.stride[j->axis]}};
  kerf_line_plan *p = &plan.line;
  nest_open(&p->nest, &to->layout.spec);
  nest_access(&p->to, to);
  nest_access(&p->from, from);
  p->nest.size[j->axis] = 1;
  nest_tidy(&p->nest, 0, p->nest.rank, (kerf_access *[]){&p->to, &p->from}, 2, FOLLOW_FIRST_ACCESS);
  lower_plan(l, &plan);
}

lazy *lower_lines(lowering *l, kerf_plan_kind kind, lazy *x, int axis, int64_t length, kerf_dtype dtype) {
  dim size[KERF_MAX_RANK];
  for (int a = 0; a < x->spec.rank; a++) size[a] = a == axis ? length : x->spec.size[a];
  spec shape = {size, dtype, x->spec.rank, false};
  if (!spec_fits(&shape)) return lower_fail(l, "an intermediate %S is too large", &shape);
  lines job = {kind, .axis = axis};
  if (kind == KERF_PLAN_CUMSUM && !x->write && !lazy_is_in_memory(x))
    job.in_place = x;
  else
    job.from = lower_place(l, x);
  return lower_defer(l, shape, write_lines, &job, sizeof job);
}

static inline int64_t index_at(const void *indices, int64_t i) {
  int64_t index;
  memcpy(&index, (const char *)indices + i * (int64_t)sizeof index, sizeof index);
  return index;
}

/* Index 0 and those out of range are the ones whose distance from their end, less one, reaches the length. */
static inline bool is_outside(const index_range *range, int64_t index) {
  return (uint64_t)(index < 0 && range->from_end ? ~index : (int64_t)((uint64_t)index - 1)) >= (uint64_t)range->length;
}

enum { CHECKED_TOGETHER = 64 };

/* The same for a block, in sign bits alone, so that it vectorises. */
static bool any_outside(const index_range *range, const void *indices, int64_t first) {
  uint64_t last = (uint64_t)range->length - 1, from_end = range->from_end, signs = 0;
  for (int i = 0; i < CHECKED_TOGETHER; i++) {
    uint64_t index = (uint64_t)index_at(indices, first + i), is_back = index >> 63 & from_end;
    uint64_t distance = (index ^ (0 - is_back)) - 1 + is_back;
    signs |= distance | (last - distance);
  }
  return signs >> 63;
}

kerf_status check_indices(kerf_context *context, const index_range *range, const void *indices, int64_t count) {
  int64_t i = 0;
  while (i + CHECKED_TOGETHER <= count && !any_outside(range, indices, i)) i += CHECKED_TOGETHER;
  for (; i < count; i++) {
    int64_t index = index_at(indices, i);
    if (is_outside(range, index))
      return fail(context, "index %I is out of range for %s%s", index, range->subject,
                  index == 0 ? "; indices start at 1" : "");
  }
  return KERF_OK;
}

typedef struct index_check {
  index_range range;
  int32_t slot;
  int64_t offset, count;
} index_check;

static kerf_status run_index_check(execution *e, const void *job) {
  const index_check *c = job;
  const char *indices = e->buffer[c->slot] + c->offset;
  if (e->device == DEVICE_CPU) return check_indices(e->context, &c->range, indices, c->count);
  arena_mark mark = arena_now(&e->context->work);
  int64_t bytes = c->count * (int64_t)sizeof(int64_t);
  void *copy = arena_take(&e->context->work, (size_t)bytes);
  kerf_status status = copy ? execution_read(e, copy, indices, bytes) : KERF_NO_MEMORY;
  if (status == KERF_OK) status = check_indices(e->context, &c->range, copy, c->count);
  arena_rewind(&e->context->work, mark);
  return status;
}

lazy *lower_checked_indices(lowering *l, lazy *indices, const index_range *range) {
  lazy *wide = lower_convert(l, indices, KERF_I64, AS_ELEMENT);
  if (l->status || spec_count(&wide->spec) == 0) return wide;
  if (!lazy_is_in_memory(wide) || !layout_is_contiguous(&wide->expression.leaf->layout)) wide = lower_snapshot(l, wide);
  if (l->status) return wide;
  const place *p = wide->expression.leaf;
  const slot *home = schedule_slot(l->schedule, p->slot);
  index_check job = {*range, p->slot, p->layout.offset, spec_count(&wide->spec)};
  if (home->kind == SLOT_CONSTANT) {
    l->status = check_indices(l->context, range, (const char *)home->data + job.offset, job.count);
    return wide;
  }
  lower_reads(l, p, 0);
  lower_action(l, run_index_check, &job, sizeof job);
  return wide;
}

typedef struct indexing {
  kerf_plan_kind kind;
  place source, indices;
  int axis;
} indexing;

static void write_indexed(lowering *l, const void *job, const place *to) {
  const indexing *j = job;
  const place *plain = j->kind == KERF_PLAN_TAKE ? to : &j->source,
              *indexed = j->kind == KERF_PLAN_TAKE ? &j->source : to;
  if (spec_count(&plain->layout.spec) == 0) return;
  lower_reads(l, &j->source, 0);
  lower_reads(l, &j->indices, 0);
  lower_writes(l, to, 0);
  kerf_plan plan = {j->kind, .index = {.width = dtype_width(to->layout.spec.dtype),
                                       .length = indexed->layout.spec.size[j->axis],
                                       .stride = indexed->layout.stride[j->axis]}};
  kerf_index_plan *p = &plan.index;
  nest_open(&p->nest, &plain->layout.spec);
  nest_access(&p->plain, plain);
  nest_access(&p->indexed, indexed);
  nest_access(&p->indices, &j->indices);
  for (int k = 0, end = j->axis + j->indices.layout.spec.rank; k < p->nest.rank; k++) {
    bool among = k >= j->axis && k < end;
    p->indexed.stride[k] = among ? 0 : indexed->layout.stride[k < j->axis ? k : k - end + j->axis + 1];
    p->indices.stride[k] = among ? j->indices.layout.stride[k - j->axis] : 0;
  }
  kerf_access *access[] = {&p->plain, &p->indexed, &p->indices};
  int last =
      nest_tidy(&p->nest, 0, p->nest.rank, access, 3, j->kind == KERF_PLAN_TAKE ? FOLLOW_FIRST_ACCESS : KEEP_ORDER) - 1;
  if (last >= 0 && p->plain.stride[last] == p->width && p->indexed.stride[last] == p->width &&
      p->indices.stride[last] == 0)
    p->width *= p->nest.size[--p->nest.rank];
  lower_plan(l, &plan);
}

lazy *lower_gather(lowering *l, lazy *x, int axis, lazy *indices, spec shape) {
  indexing job = {KERF_PLAN_TAKE, lower_place(l, x), lower_place(l, indices), axis};
  return lower_defer(l, shape, write_indexed, &job, sizeof job);
}

lazy *lower_scatter(lowering *l, lazy *values, int axis, lazy *indices, spec shape) {
  indexing job = {KERF_PLAN_PUT, lower_place(l, values), lower_place(l, indices), axis};
  return lower_defer(l, shape, write_indexed, &job, sizeof job);
}

static void write_gemm(lowering *l, const void *job, const place *to) {
  const place *operand = job;
  int rows = to->layout.spec.rank - 2;
  kerf_plan plan = {KERF_PLAN_MATMUL, .matmul = {.rows = to->layout.spec.size[rows],
                                                 .inner = operand[1].layout.spec.size[rows],
                                                 .columns = to->layout.spec.size[rows + 1]}};
  kerf_matmul_plan *p = &plan.matmul;
  const place *places[] = {to, &operand[0], &operand[1]};
  kerf_access *access[] = {&p->to, &p->left, &p->right};
  int64_t *steps[] = {p->to_stride, p->left_stride, p->right_stride};
  for (int i = 0; i < 3; i++) {
    (i == 0 ? lower_writes : lower_reads)(l, places[i], 0);
    nest_access(access[i], places[i]);
    memcpy(steps[i], places[i]->layout.stride + rows, sizeof p->to_stride);
  }
  nest_open(&p->nest, &to->layout.spec);
  p->nest.rank = rows;
  nest_tidy(&p->nest, 0, rows, access, 3, FOLLOW_FIRST_ACCESS);
  lower_plan(l, &plan);
}

lazy *lower_gemm(lowering *l, lazy *left, lazy *right, spec shape) {
  place job[2] = {lower_place(l, left), lower_place(l, right)};
  return lower_defer(l, shape, write_gemm, job, sizeof job);
}
