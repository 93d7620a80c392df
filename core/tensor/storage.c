#include "tensor/storage.h"

#include "cpu/buffer_pool.h"

enum { SMALL_BYTES = BUFFER_POOL_IS_ON ? 768 : 0 };

/* Empty storage still has an address, so that pointer arithmetic on it is defined. */
static _Alignas(KERF_ALIGNMENT) char nothing[1];

static kerf_status open_storage(kerf_context *context, int number, size_t tail_bytes, storage **result) {
  if (!context->device[number]) TRY(context_device(context, number, &(kerf_device *){NULL}));
  storage *s = context_allocate_with_tail(context, sizeof *s, tail_bytes);
  if (!s) return KERF_NO_MEMORY;
  *s = (storage){.references = 1, .context = context, .data = nothing, .device = number, .is_small = tail_bytes > 0};
  context_retain(context);
  *result = s;
  return KERF_OK;
}

kerf_status storage_create(kerf_context *context, int device, int64_t bytes, storage **result) {
  storage *s;
  /* A host's allocator is asked for each tensor's bytes as they are. */
  bool is_small = bytes && bytes <= SMALL_BYTES && device == DEVICE_CPU && !context->services.allocator.allocate;
  TRY(open_storage(context, device, is_small ? (size_t)bytes + KERF_ALIGNMENT : 0, &s));
  if (bytes) {
    kerf_device *owner = context->device[device];
    void *data = is_small ? (char *)(s + 1) + -(uintptr_t)(s + 1) % KERF_ALIGNMENT : NULL;
    kerf_status status = context_afford(context, bytes);
    if (status == KERF_OK && !is_small) status = owner->allocate(owner, bytes, &data, &context->error);
    if (status != KERF_OK) {
      storage_drop(s);
      return status;
    }
    s->data = data;
    s->bytes = bytes;
    int64_t used = atomic_fetch_add_explicit(&context->used, bytes, memory_order_relaxed) + bytes;
    if (used > context->peak) context->peak = used;
    context->allocations++;
  }
  *result = s;
  return KERF_OK;
}

kerf_status storage_borrow(kerf_context *context, int device, void *data, int64_t bytes, void (*release)(void *user),
                           void *user, storage **result) {
  TRY(open_storage(context, device, 0, result));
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
  if (s->borrowed) storage_revoke(s);
  if (s->bytes) {
    if (!s->is_small) context->device[s->device]->release(context->device[s->device], s->data, s->bytes);
    atomic_fetch_sub_explicit(&context->used, s->bytes, memory_order_relaxed);
  }
  context_release(context, s, sizeof *s);
  context_drop(context);
}
