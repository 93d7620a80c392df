/* Making an executable: what every lowering does with its arguments and its results. */
#include "executor/executor.h"
#include "executor/launch.h"

lazy *executable_argument(const request *r, lowering *l, executable *e, int64_t i) {
  const value *v = &r->argument[i];
  if (v->kind == VALUE_TENSOR) {
    place p = lower_external(l, SLOT_INPUT, i, &v->layout);
    return lower_load(l, &p);
  }
  lazy *x = lower_variable(l, v->spec.dtype);
  e->argument_scalar[i] = x->scalar;
  return x;
}

kerf_status executable_declare(const request *r, lowering *l, executable *e, const value *result, int64_t results,
                               bool is_list) {
  const value *destination = r->destination;
  e->results = results;
  e->result = lower_keep(l, NULL, (uint64_t)results * sizeof *e->result);
  e->result_scalar = lower_keep(l, NULL, (uint64_t)results * sizeof *e->result_scalar);
  for (int64_t i = 0; i < results && l->status == KERF_OK; i++) {
    spec s = result[i].spec;
    s.weak = spec_is_number(&s);
    int64_t *axis = lower_keep(l, NULL, 2 * (uint64_t)s.rank * sizeof *axis), *stride = axis ? axis + s.rank : NULL;
    if (!axis) break;
    for (int a = 0; a < s.rank; a++) axis[a] = s.size[a];
    s.size = axis;
    e->result[i] = (value){VALUE_SPEC, .layout = layout_contiguous(s, stride)};
    if (s.weak || !destination) continue;
    TRY(launch_check_fit(r->context, destination, &s, is_list ? destination - r->destination + 1 : 0));
    for (int a = 0; a < s.rank; a++) stride[a] = destination->layout.stride[a];
    destination++;
  }
  return l->status;
}

place executable_place(const request *r, lowering *l, const executable *e, int64_t i) {
  return lower_external(l, SLOT_OUTPUT, r->arguments + i, &e->result[i].layout);
}

void executable_store(const request *r, lowering *l, executable *e, lazy **result, bool snapshots) {
  for (int64_t i = 0; snapshots && i < e->results; i++)
    if (!e->result[i].spec.weak) result[i] = lower_snapshot(l, result[i]);
  for (int64_t i = 0; i < e->results && l->status == KERF_OK; i++) {
    e->result_scalar[i] = result[i]->scalar;
    if (e->result[i].spec.weak) continue;
    l->op = result[i]->op;
    l->origin = result[i]->origin;
    place to = executable_place(r, l, e, i);
    lower_store(l, result[i], &to);
  }
}

static kerf_status lower_request(const request *r, executable *e) {
  lowering l;
  lower_open(&l, r->context, &e->schedule, r->device, &e->memory);
  l.watch = r->destination != NULL;
  e->argument_scalar = lower_keep(&l, NULL, (uint64_t)r->arguments * sizeof *e->argument_scalar);
  TRY(l.status);
  for (int64_t i = 0; i < r->arguments; i++) e->argument_scalar[i] = NO_SCALAR;
  kerf_status status = r->computation->lower(r, &l, e);
  if (status == KERF_OK) status = lower_close(&l);
  /* A lowering fails on behalf of the step whose work it was doing, which may be an earlier one. */
  if (l.status != KERF_OK && r->computation->blame) r->computation->blame(r, l.origin);
  return status;
}

kerf_status executable_build(const request *r, executable **result) {
  *result = NULL;
  for (int64_t i = 0; i < r->destinations; i++) TRY(value_check_writable(r->context, &r->destination[i]));
  executable *made = context_allocate(r->context, sizeof *made);
  if (!made) return KERF_NO_MEMORY;
  *made = (executable){.memory = {r->context}, .probe = NO_SCALAR};
  arena_mark mark = arena_now(&r->context->work);
  kerf_status status = lower_request(r, made);
  arena_rewind(&r->context->work, mark);
  if (status == KERF_OK)
    *result = made;
  else
    executable_drop(made);
  return status;
}
