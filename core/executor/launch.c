#include "executor/launch.h"

#include "shape/text.h"

/* Overlapping destinations are harmless but for their results, so a long list is checked only among neighbours. */
enum { ALL_PAIRS_UP_TO = 64, NEIGHBOURS = 2 };

static inline bool are_on_cpu(const value *v, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (v[i].kind == VALUE_TENSOR && v[i].storage->device != DEVICE_CPU) return false;
  return true;
}

kerf_status launch_find_device(request *r, bool *must_wait) {
  if (r->device <= DEVICE_CPU && are_on_cpu(r->argument, r->arguments) && are_on_cpu(r->destination, r->destinations)) {
    r->device = DEVICE_CPU;
    return KERF_OK;
  }
  const value *first = NULL;
  for (int64_t i = 0; i < r->arguments + r->destinations; i++) {
    const value *next = i < r->arguments ? &r->argument[i] : &r->destination[i - r->arguments];
    if (next->kind != VALUE_TENSOR) continue;
    if (!first) first = next;
    if (next->storage->device != DEVICE_CPU && next->storage->context != r->context) {
      storage_settle(next->storage);
      *must_wait = true;
    }
    if (next->storage->device != first->storage->device)
      return fail(r->context, "%S is on %s, but %S is on %s; move one with to %q", &first->spec,
                  storage_device_name(first->storage), &next->spec, storage_device_name(next->storage),
                  storage_device_name(first->storage));
  }
  if (r->device == ANY_DEVICE) r->device = first ? first->storage->device : DEVICE_CPU;
  if (!first || r->device == first->storage->device) return KERF_OK;
  return fail(r->context, "%S is on %s, not on the device asked for", &first->spec,
              storage_device_name(first->storage));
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

/* One of 64 bits. A borrowed storage may lie over any other, and so has them all. */
static uint64_t mark_of(const storage *s) {
  return s->borrowed ? UINT64_MAX : UINT64_C(1) << ((uint64_t)(uintptr_t)s * UINT64_C(0x9e3779b97f4a7c15) >> 58);
}

kerf_status launch_check_writable(kerf_context *context, const value *destination, int64_t count) {
  uint64_t seen = 0;
  for (int64_t i = 0; i < count; i++) {
    const value *a = &destination[i];
    if (a->kind != VALUE_TENSOR || a->storage->read_only) return value_check_writable(context, a);
    uint64_t mark = mark_of(a->storage);
    bool may_share = seen & mark;
    seen |= mark;
    if (!may_share) continue;
    for (int64_t k = count <= ALL_PAIRS_UP_TO || i < NEIGHBOURS ? 0 : i - NEIGHBOURS; k < i; k++) {
      const value *b = &destination[k];
      if (a->storage != b->storage && !a->storage->borrowed && !b->storage->borrowed) continue;
      if (layout_overlaps(&a->layout, &b->layout, address_distance(a->storage->data, b->storage->data)))
        return fail(context, "outputs %I and %I share memory, so one would overwrite the other", k + 1, i + 1);
    }
  }
  return KERF_OK;
}

void launch_drop(const value *v, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (v[i].kind == VALUE_TENSOR) storage_drop(v[i].storage);
}
