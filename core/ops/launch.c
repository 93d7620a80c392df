#include "ops/launch.h"

#include "shape/text.h"

/* Overlapping destinations are harmless but for their results, so a long list is checked only among neighbours. */
enum { ALL_PAIRS_UP_TO = 64, NEIGHBOURS = 2 };

kerf_status launch_check_devices(kerf_context *context, const value *v, int64_t count, const value **first) {
  if (!*first) context->must_wait = false;
  for (int64_t i = 0; i < count; i++) {
    const value *next = &v[i];
    if (next->kind != VALUE_TENSOR) continue;
    if (!*first) *first = next;
    if (next->storage->device != DEVICE_CPU && next->storage->context != context) {
      storage_settle(next->storage);
      context->must_wait = true;
    }
    if (next->storage->device != (*first)->storage->device)
      return fail(context, "%S is on %s, but %S is on %s; move one with to %q", &(*first)->spec,
                  storage_device_name((*first)->storage), &next->spec, storage_device_name(next->storage),
                  storage_device_name((*first)->storage));
  }
  return KERF_OK;
}

kerf_status launch_check_fit(kerf_context *context, const value *destination, const spec *result, int64_t position) {
  const spec *given = &destination->spec;
  bool ranked = given->rank != UNRANKED && result->rank != UNRANKED;
  bool fits = given->dtype == result->dtype && (!ranked || given->rank == result->rank);
  for (int a = 0; fits && ranked && a < given->rank; a++)
    fits = !dim_never_equal(context, given->size[a], result->size[a]);
  if (fits) return KERF_OK;
  if (position) return fail(context, "output %I is %S, but must be exactly %S", position, given, result);
  return fail(context, "out is %S, but must be exactly %S", given, result);
}

kerf_status launch_check_writable(kerf_context *context, const value *destination, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    const value *a = &destination[i];
    TRY(value_check_writable(context, a));
    for (int64_t k = count <= ALL_PAIRS_UP_TO || i < NEIGHBOURS ? 0 : i - NEIGHBOURS; k < i; k++) {
      const value *b = &destination[k];
      if (a->storage != b->storage && !a->storage->borrowed && !b->storage->borrowed) continue;
      if (layout_overlaps(&a->layout, &b->layout, (int64_t)((uintptr_t)b->storage->data - (uintptr_t)a->storage->data)))
        return fail(context, "outputs %I and %I share memory, so one would overwrite the other", k + 1, i + 1);
    }
  }
  return KERF_OK;
}

lazy *launch_input(lowering *l, const value *v, int64_t address) {
  if (v->kind == VALUE_TENSOR) {
    place p = lower_external(l, SLOT_INPUT, address, &v->layout);
    return lower_load(l, &p);
  }
  if (spec_is_number(&v->spec)) return lower_number(l, value_number(v));
  lazy *x = lower_constant(l, v->spec, v->data);
  if (l->status == KERF_OK && v->spec.weak) {
    x->spec.weak = true;
    x->literal = v->data;
  }
  return x;
}

void launch_store(lowering *l, lazy **result, const value *target, int64_t count, int64_t first_address, bool staged) {
  for (int64_t i = 0; staged && i < count; i++)
    if (!spec_is_number(&target[i].spec)) result[i] = lower_snapshot(l, result[i]);
  for (int64_t i = 0; i < count && l->status == KERF_OK; i++) {
    if (spec_is_number(&target[i].spec)) continue;
    l->op = result[i]->op;
    l->origin = result[i]->origin;
    place to = lower_external(l, SLOT_OUTPUT, first_address + i, &target[i].layout);
    lower_store(l, result[i], &to);
  }
}

kerf_status launch_create(kerf_context *context, int device, value *v, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    kerf_status status = spec_is_number(&v[i].spec) ? KERF_OK : value_create(context, device, v[i].spec, &v[i]);
    if (status == KERF_OK) continue;
    launch_drop(v, i);
    return status;
  }
  return KERF_OK;
}

void launch_drop(const value *v, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (v[i].kind == VALUE_TENSOR) storage_drop(v[i].storage);
}

void launch_addresses(const value *v, int64_t count, char **address) {
  for (int64_t i = 0; i < count; i++) address[i] = v[i].kind == VALUE_TENSOR ? value_address(&v[i]) : NULL;
}
