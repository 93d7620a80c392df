/* Stores become fills, copies and maps. Neighbouring copies that cut or join one buffer become one pass, and so do
   neighbouring maps over one shape. */
#include <stdlib.h>

#include "lower/lower.h"

static void begin_group(const lowering *l, command *group) {
  *group = (command){.op = l->op, .first_origin = l->origin, .origin = l->origin};
}

static void extend_group(const lowering *l, command *group) {
  if (l->origin < group->first_origin) group->first_origin = l->origin;
  if (l->origin > group->origin) group->origin = l->origin;
}

static void emit_group(lowering *l, const kerf_plan *plan, command group) {
  lower_plan(l, plan);
  if (l->status) return;
  command *added = (command *)l->schedule->commands.item + l->schedule->commands.count - 1;
  group.job = added->job;
  group.epoch = added->epoch;
  *added = group;
}

static void flush_copies(lowering *l) {
  if (!l->copy.open) return;
  l->copy.open = false;
  const kerf_copy_plan *first = &l->copy.first;
  kerf_plan plan;
  plan.kind = l->copy.pieces.count ? KERF_PLAN_PIECES : KERF_PLAN_COPY;
  if (plan.kind == KERF_PLAN_COPY) {
    plan.copy = *first;
  } else {
    plan.pieces = (kerf_pieces_plan){first->nest, l->copy.joins, l->copy.joins ? first->to : first->from,
                                     l->copy.pieces.count, l->copy.pieces.item};
  }
  emit_group(l, &plan, l->copy.command);
}

static const kerf_access *whole_side(const kerf_copy_plan *plan, bool joins) { return joins ? &plan->to : &plan->from; }

/* Whether the next copy's run lies further along the same rows of the same whole. */
static bool continues(const lowering *l, const kerf_copy_plan *next, bool joins) {
  const kerf_copy_plan *first = &l->copy.first;
  const kerf_access *whole = whole_side(first, joins), *part = whole_side(next, joins);
  int rank = first->nest.rank;
  if (rank != next->nest.rank || rank > KERF_PIECE_RANK || whole->slot != part->slot) return false;
  for (int i = 0; i < rank; i++)
    if (first->nest.size[i] != next->nest.size[i] || whole->stride[i] != part->stride[i]) return false;
  const kerf_piece *last =
      l->copy.pieces.count ? (const kerf_piece *)l->copy.pieces.item + l->copy.pieces.count - 1 : NULL;
  int64_t position = part->offset - whole->offset;
  return position >= (last ? last->position + last->bytes : first->width) &&
         (rank == 0 || position + next->width <= llabs(whole->stride[rank - 1]));
}

static void add_piece(lowering *l, const kerf_copy_plan *plan) {
  kerf_piece *piece = lower_append(l, l->keep, &l->copy.pieces, sizeof *piece);
  if (!piece) return;
  const kerf_access *own = whole_side(plan, !l->copy.joins);
  *piece = (kerf_piece){
      own->slot, own->offset, .bytes = plan->width,
      .position = whole_side(plan, l->copy.joins)->offset - whole_side(&l->copy.first, l->copy.joins)->offset};
  for (int i = 0; i < plan->nest.rank; i++) piece->stride[i] = own->stride[i];
}

static void store_copy(lowering *l, const place *from, const place *to) {
  lower_reads(l, from, 0);
  lower_writes(l, to, 0);
  if (l->copy.open) {
    kerf_copy_plan plan;
    nest_copy(&plan, to, from);
    bool second = l->copy.pieces.count == 0;
    if (second) l->copy.joins = !continues(l, &plan, false);
    if (continues(l, &plan, l->copy.joins)) {
      if (second) add_piece(l, &l->copy.first);
      add_piece(l, &plan);
      extend_group(l, &l->copy.command);
      return;
    }
    flush_copies(l);
  }
  nest_copy(&l->copy.first, to, from);
  l->copy.open = true;
  l->copy.pieces = (arena_list){0};
  begin_group(l, &l->copy.command);
}

static void store_fill(lowering *l, int32_t scalar, const place *to) {
  lower_writes(l, to, 0);
  kerf_plan plan;
  plan.kind = KERF_PLAN_FILL;
  nest_fill(&plan.fill, to, scalar);
  lower_plan(l, &plan);
}

static void flush_map(lowering *l) {
  draft *d = &l->map.draft;
  if (!d->stores || l->status) return;
  for (int i = 0; i < d->leaves; i++) lower_reads(l, &d->leaf[i], l->map.number);
  for (int i = 0; i < d->stores; i++) lower_writes(l, &d->target[i], l->map.number);
  kerf_plan plan;
  kerf_access *access[KERF_MAX_OPERANDS];
  int result;
  if (!draft_compile(d, l->keep, &plan.map.program, access, &result)) {
    l->status = KERF_NO_MEMORY;
    return;
  }
  plan.kind = KERF_PLAN_MAP;
  nest_open(&plan.map.nest, &d->target[0].layout.spec);
  nest_tidy(&plan.map.nest, 0, plan.map.nest.rank, access, plan.map.program.operands, FOLLOW_FIRST_ACCESS);
  emit_group(l, &plan, l->map.command);
  l->map.number++;
  draft_open(d);
}

static void store_map(lowering *l, const expression *e, const place *to) {
  draft *d = &l->map.draft;
  if (d->stores && spec_same_shape(&d->target[0].layout.spec, &to->layout.spec)) {
    int length = d->length, leaves = d->leaves, stores = d->stores;
    draft_store(d, draft_import(d, e), to);
    if (draft_fits(d)) {
      extend_group(l, &l->map.command);
      return;
    }
    d->length = length;
    d->leaves = leaves;
    d->stores = stores;
  }
  flush_map(l);
  draft_store(d, draft_import(d, e), to);
  begin_group(l, &l->map.command);
}

void lower_flush(lowering *l) {
  flush_copies(l);
  flush_map(l);
  l->epoch++;
}

static void store_expression(lowering *l, lazy *x, const place *to) {
  place target = *to;
  if (!spec_same_shape(&x->loop, &x->spec)) {
    int64_t *stride = lower_take(l, (uint64_t)x->loop.rank * sizeof *stride);
    if (stride && !layout_reshape(&to->layout, x->loop, stride, &target.layout)) {
      lower_materialise(l, x);
      target = *to;
    }
  }
  if (l->status) return;
  if (x->expression.length > 1) {
    store_map(l, &x->expression, &target);
  } else if (x->expression.leaves) {
    store_copy(l, x->expression.leaf, &target);
  } else {
    store_fill(l, x->expression.code->scalar, &target);
  }
}

void lower_store(lowering *l, lazy *x, const place *to) {
  if (l->status || spec_count(&x->spec) == 0) return;
  x->stored = true;
  if (!x->write) {
    store_expression(l, x, to);
    return;
  }
  const char *op = l->op;
  int64_t origin = l->origin;
  l->op = x->op;
  l->origin = x->origin;
  x->write(l, x->job, to);
  if (l->status) return; /* the error is this op's */
  l->op = op;
  l->origin = origin;
}

lazy *lower_snapshot(lowering *l, lazy *x) {
  place scratch = lower_scratch(l, x->spec);
  int64_t origin = l->origin;
  l->origin = x->origin;
  lower_store(l, x, &scratch);
  lower_flush(l);
  if (l->status == KERF_OK) l->origin = origin;
  return lower_load(l, &scratch);
}

void lower_materialise(lowering *l, lazy *x) {
  const lazy *copy = lower_snapshot(l, x);
  if (l->status) return;
  x->expression = copy->expression;
  x->loop = copy->loop;
  x->write = NULL;
  x->depth = 0;
}

place lower_place(lowering *l, lazy *x) {
  if (!lazy_is_in_memory(x)) lower_materialise(l, x);
  return l->status ? lower_scratch(l, x->spec) : *x->expression.leaf;
}
