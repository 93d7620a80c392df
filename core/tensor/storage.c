#include "tensor/storage.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/buffer_pool.h"

enum {
  SMALL_BYTES = BUFFER_POOL_IS_ON ? SMALL_STORAGE_SIZES * KERF_ALIGNMENT : 0,
  MOST_SPARE_BLOCKS = 512, /* a collection frees far more at once than malloc keeps at hand */
};

/* Empty storage still has an address, so that pointer arithmetic on it is defined. */
static _Alignas(KERF_ALIGNMENT) char nothing[1];

static kerf_status open_storage(kerf_context *context, int number, storage **result) {
  if (!context->device[number]) TRY(context_device(context, number, &(kerf_device *){NULL}));
  storage *s = context_allocate(context, sizeof *s);
  if (!s) return KERF_NO_MEMORY;
  *s = (storage){.references = 1, .context = context, .data = nothing, .device = number};
  context_retain(context);
  *result = s;
  return KERF_OK;
}

static void count_bytes(kerf_context *context, int64_t bytes) {
  int64_t used = atomic_fetch_add_explicit(&context->used, bytes, memory_order_relaxed) + bytes;
  if (used > context->peak) context->peak = used;
  context->allocations++;
}

static void **spare_blocks_for(kerf_context *context, int64_t bytes) {
  return &context->spare_block[(uint64_t)(bytes - 1) / KERF_ALIGNMENT];
}

static kerf_status create_small(kerf_context *context, int64_t bytes, storage **result) {
  TRY(context_afford(context, (int64_t)sizeof(storage) + bytes));
  void **spare = spare_blocks_for(context, bytes), *block = *spare;
  if (block) {
    memcpy(spare, block, sizeof *spare);
    context->spare_blocks--;
  } else if (!(block = malloc(sizeof(storage) + (size_t)((bytes + 2 * KERF_ALIGNMENT - 1) & -KERF_ALIGNMENT)))) {
    return context_fail(context, KERF_NO_MEMORY, "out of memory: can't get %d bytes", (int)bytes);
  }
  storage *s = *result = block;
  char *data = (char *)(s + 1) + -(uintptr_t)(s + 1) % KERF_ALIGNMENT;
  *s = (storage){.references = 1, .context = context, .data = data, .bytes = bytes, .is_small = true};
  atomic_fetch_add_explicit(&context->overhead, (int64_t)sizeof *s, memory_order_relaxed);
  context_retain(context);
  count_bytes(context, bytes);
  return KERF_OK;
}

kerf_status storage_create(kerf_context *context, int device, int64_t bytes, storage **result) {
  /* A host's allocator is asked for each tensor's bytes as they are. */
  if (bytes && bytes <= SMALL_BYTES && device == DEVICE_CPU && !context->services.allocator.allocate)
    return create_small(context, bytes, result);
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
    count_bytes(context, bytes);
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
  if (s->borrowed) storage_revoke(s);
  if (s->bytes) {
    if (!s->is_small) context->device[s->device]->release(context->device[s->device], s->data, s->bytes);
    atomic_fetch_sub_explicit(&context->used, s->bytes, memory_order_relaxed);
  }
  context_release(context, s, sizeof *s);
  context_drop(context);
}

void storage_recycle(kerf_context *context, storage *s) {
  if (!s || !s->is_small || s->context != context || context->spare_blocks == MOST_SPARE_BLOCKS ||
      atomic_load_explicit(&s->references, memory_order_acquire) != 1) {
    storage_drop(s);
    return;
  }
  atomic_fetch_sub_explicit(&context->used, s->bytes, memory_order_relaxed);
  atomic_fetch_sub_explicit(&context->overhead, (int64_t)sizeof *s, memory_order_relaxed);
  void **spare = spare_blocks_for(context, s->bytes);
  memcpy(s, spare, sizeof *spare);
  *spare = s;
  context->spare_blocks++;
  context_drop(context);
}
