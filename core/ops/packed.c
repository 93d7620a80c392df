#include "ops/packed.h"

static bool are_packed(const value *v, int64_t count, kerf_dtype dtype) {
  for (int64_t i = 0; i < count; i++)
    if (v[i].spec.weak || v[i].spec.dtype != dtype || spec_count(&v[i].spec) == 0 ||
        !layout_is_contiguous(&v[i].layout))
      return false;
  return true;
}

static place use(const request *r, lowering *l, const executable *e, int64_t i, bool is_result) {
  place p = is_result ? executable_place(r, l, e, i) : lower_external(l, SLOT_INPUT, i, &r->argument[i].layout);
  (is_result ? lower_writes : lower_reads)(l, &p, 0);
  return p;
}

/* The whole is [rows, its bytes from the axis on], and so is each piece. */
bool lower_packed(const request *r, lowering *l, const executable *e, const call *c) {
  bool joins = c->op == &op_concat || (c->op == &op_stack && c->attr[0].count == c->inputs); /* and no pad */
  int64_t count = joins ? c->inputs : c->outputs, rows = 1, position = 0;
  if (!(joins || c->cut) || count < 2) return false;
  kerf_dtype dtype = c->in->spec.dtype;
  if (!are_packed(c->in, c->inputs, dtype) || !are_packed(e->result, e->results, dtype)) return false;
  const value *whole = joins ? e->result : c->in, *part = joins ? c->in : e->result;
  for (int a = 0; a < c->axis; a++) rows *= whole->spec.size[a];
  kerf_piece *piece = lower_keep(l, NULL, (uint64_t)count * sizeof *piece);
  for (int64_t i = 0; i < count && l->status == KERF_OK; i++) {
    int64_t bytes = spec_bytes(&part[i].spec) / rows;
    piece[i] = (kerf_piece){use(r, l, e, i, !joins).slot, 0, {bytes}, position, bytes};
    position += bytes;
  }
  kerf_access access = {use(r, l, e, 0, joins).slot, dtype, 0, {spec_bytes(&whole->spec) / rows}};
  lower_plan(l, &(kerf_plan){KERF_PLAN_PIECES, .pieces = {{rows > 1, {rows}}, joins, access, count, piece}});
  return true;
}
