#include "tensor/storage.h"

/* Empty storage still has an address, so that pointer arithmetic on it is defined. */
static _Alignas(KERF_ALIGNMENT) char nothing[1];

static kerf_status open_storage(kerf_context *context, int number, storage **result) {
  kerf_device *device;
  TRY(context_device(context, number, &device));
  storage *s = context_allocate(context, sizeof *s);
  if (!s) return KERF_NO_MEMORY;
  *s = (storage){.references = 1, .context = context, .data = nothing, .device = number};
  context_retain(context);
  *result = s;
  return KERF_OK;
}

kerf_status storage_create(kerf_context *context, int device, int64_t bytes, storage **result) {
  storage *s;
  TRY(open_storage(context, device, &s));
  if (bytes) {
    kerf_device *owner = context->device[device];
    void *data = NULL;
    kerf_status status = context_afford(context, bytes);
    if (status == KERF_OK) status = owner->allocate(owner, bytes, &data, &context->error);
    if (status != KERF_OK) {
      storage_drop(s);
      return status;
    }
    s->data = data;
    s->bytes = bytes;
    int64_t used = atomic_fetch_add_explicit(&context->used, bytes, memory_order_relaxed) + bytes;
    if (used > context->peak) context->peak = used;
    context->allocations++;
    context->allocated += bytes;
  }
  *result = s;
  return KERF_OK;
}

kerf_status storage_borrow(kerf_context *context, int device, void *data, int64_t bytes, void (*release)(void *user),
                           void *user, storage **result) {
  TRY(open_storage(context, device, result));
  storage *s = *result;
  if (data) s->data = data;
  s->bytes = bytes;
  s->borrowed = true;
  s->release = release;
  s->user = user;
  return KERF_OK;
}

void storage_settle(const storage *s) {
  kerf_device *device = s->context->device[s->device];
  if (!device->is_host) device->synchronize(device, &(kerf_error){0});
}

void storage_repoint(storage *s, void *data, int64_t bytes) {
  storage_settle(s);
  s->data = data ? data : nothing;
  s->bytes = bytes;
}

void storage_revoke(storage *s) {
  if (!s->borrowed || s->revoked) return;
  s->revoked = true;
  storage_repoint(s, NULL, 0);
  if (s->release) s->release(s->user);
}

void storage_retain(storage *s) { atomic_fetch_add_explicit(&s->references, 1, memory_order_relaxed); }

void storage_drop(storage *s) {
  if (!s || atomic_fetch_sub_explicit(&s->references, 1, memory_order_acq_rel) != 1) return;
  kerf_context *context = s->context;
  storage_revoke(s);
  if (s->bytes) {
    context->device[s->device]->release(context->device[s->device], s->data, s->bytes);
    atomic_fetch_sub_explicit(&context->used, s->bytes, memory_order_relaxed);
  }
  context_release(context, s, sizeof *s);
  context_drop(context);
}
