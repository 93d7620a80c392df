#include "lower/kernels.h"

#include "shape/text.h"

typedef struct lines {
  kerf_plan plan; /* all but its places */
  place from, ranks;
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
  kerf_plan plan = j->plan;
  kerf_line_plan *p = &plan.line; /* the plans of scans and sorts start with one */
  p->to_length = to->layout.spec.size[j->axis];
  p->to_stride = to->layout.stride[j->axis];
  p->from_length = from->layout.spec.size[j->axis];
  p->from_stride = from->layout.stride[j->axis];
  nest_open(&p->nest, &to->layout.spec);
  nest_access(&p->to, to);
  nest_access(&p->from, from);
  bool has_ranks = plan.kind == KERF_PLAN_SORT && plan.sort.has_ranks;
  if (has_ranks) {
    lower_reads(l, &j->ranks, 0);
    nest_access(&plan.sort.ranks, &j->ranks);
    plan.sort.rank_stride = j->ranks.layout.stride[j->axis];
  }
  p->nest.size[j->axis] = 1;
  nest_tidy(&p->nest, 0, p->nest.rank, (kerf_access *[]){&p->to, &p->from, &plan.sort.ranks}, 2 + has_ranks,
            FOLLOW_FIRST_ACCESS);
  lower_plan(l, &plan);
}

static lazy *defer_lines(lowering *l, lines *job, lazy *x, int64_t length, kerf_dtype dtype) {
  dim size[KERF_MAX_RANK];
  for (int a = 0; a < x->spec.rank; a++) size[a] = a == job->axis ? length : x->spec.size[a];
  spec shape = {size, dtype, x->spec.rank, false};
  if (!spec_fits(&shape)) return lower_fail(l, "an intermediate %S is too large", &shape);
  if (!job->in_place) job->from = lower_place(l, x);
  return lower_defer(l, shape, write_lines, job, sizeof *job);
}

lazy *lower_nonzero(lowering *l, lazy *mask, int64_t count) {
  return defer_lines(l, &(lines){{KERF_PLAN_NONZERO}}, mask, count, KERF_I64);
}

lazy *lower_scan(lowering *l, kerf_opcode combine, lazy *x, int axis) {
  lines job = {{KERF_PLAN_SCAN, .scan.combine = combine}, .axis = axis};
  if (!x->write && !lazy_is_in_memory(x)) job.in_place = x;
  return defer_lines(l, &job, x, x->spec.size[axis], x->spec.dtype);
}

lazy *lower_scan_total(lowering *l, kerf_opcode combine, lazy *x, int axis) {
  return defer_lines(l, &(lines){{KERF_PLAN_SCAN, .scan.combine = combine}, .axis = axis}, x, 1, x->spec.dtype);
}

lazy *lower_sort(lowering *l, lazy *x, const ordering *how) {
  kerf_dtype dtype = x->spec.dtype, wide = dtype_width(dtype) >= 4 ? dtype
                                           : dtype_is_float(dtype) ? KERF_F32
                                                                   : KERF_I32;
  lines job = {{KERF_PLAN_SORT, .sort = {.descending = how->descending, how->gives_positions, how->ranks != NULL}},
               .axis = how->axis};
  if (how->ranks) job.ranks = lower_place(l, how->ranks);
  lazy *y = defer_lines(l, &job, lower_cast(l, x, wide), how->length, how->gives_positions ? KERF_I64 : wide);
  return how->gives_positions ? y : lower_cast(l, y, dtype);
}

typedef struct indexing {
  kerf_plan_kind kind;
  place source, indices;
  int axis;
  bool is_along;
  kerf_opcode combine;
  lazy *base;
} indexing;

static void write_indexed(lowering *l, const void *job, const place *to) {
  const indexing *j = job;
  const place *plain = j->kind == KERF_PLAN_TAKE ? to : &j->source,
              *indexed = j->kind == KERF_PLAN_TAKE ? &j->source : to;
  if (j->base) {
    lower_store(l, j->base, to);
    lower_flush(l);
  }
  if (spec_count(&plain->layout.spec) == 0) return;
  lower_reads(l, &j->source, 0);
  lower_reads(l, &j->indices, 0);
  lower_writes(l, to, 0);
  kerf_plan plan = {j->kind, .index = {.width = dtype_width(to->layout.spec.dtype),
                                       .length = indexed->layout.spec.size[j->axis],
                                       .stride = indexed->layout.stride[j->axis],
                                       .combine = j->combine}};
  kerf_index_plan *p = &plan.index;
  nest_open(&p->nest, &plain->layout.spec);
  nest_access(&p->plain, plain);
  nest_access(&p->indexed, indexed);
  nest_access(&p->indices, &j->indices);
  for (int k = 0, end = j->axis + j->indices.layout.spec.rank; k < p->nest.rank; k++) {
    if (j->is_along) {
      if (k == j->axis || indexed->layout.spec.size[k] == 1) p->indexed.stride[k] = 0;
      if (j->indices.layout.spec.size[k] == 1) p->indices.stride[k] = 0;
      continue;
    }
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

static lazy *defer_indexed(lowering *l, indexing job, lazy *source, lazy *indices, spec shape) {
  job.source = lower_place(l, source);
  job.indices = lower_place(l, l->schedule->device == DEVICE_CPU ? indices : lower_cast(l, indices, KERF_I64));
  lazy *y = lower_defer(l, shape, write_indexed, &job, sizeof job);
  if (job.base) lower_nest(l, y, job.base);
  return y;
}

lazy *lower_gather(lowering *l, lazy *x, int axis, lazy *indices, spec shape) {
  return defer_indexed(l, (indexing){KERF_PLAN_TAKE, .axis = axis}, x, indices, shape);
}

lazy *lower_gather_along(lowering *l, lazy *x, int axis, lazy *indices, spec shape) {
  return defer_indexed(l, (indexing){KERF_PLAN_TAKE, .axis = axis, .is_along = true}, x, indices, shape);
}

lazy *lower_scatter(lowering *l, const scattering *how, spec shape) {
  indexing job = {how->combine == KERF_OP_STORE ? KERF_PLAN_PUT : KERF_PLAN_ACCUMULATE, .axis = how->axis,
                  .combine = how->combine == KERF_OP_ADD && shape.dtype == KERF_BOOL ? KERF_OP_MAXIMUM : how->combine,
                  .base = how->base};
  return defer_indexed(l, job, how->values, how->indices, shape);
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
