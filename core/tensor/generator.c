#include "tensor/generator.h"

#include "shape/text.h"

/* It counts as bookkeeping, not as a tensor's memory. */
typedef struct own_generator {
  generator state;
  int64_t trace;
  kerf_context *context;
} own_generator;

static void release(void *user) { context_release(((own_generator *)user)->context, user, sizeof(own_generator)); }

kerf_status generator_create(kerf_context *context, generator start, int64_t trace, storage **result) {
  own_generator *made = context_allocate(context, sizeof *made);
  if (!made) return KERF_NO_MEMORY;
  *made = (own_generator){start, trace, context};
  kerf_status status = storage_borrow(context, DEVICE_CPU, made, sizeof made->state, release, made, result);
  if (status != KERF_OK) release(made);
  return status;
}

int64_t generator_trace(const storage *s) {
  return s->release == release ? ((const own_generator *)s->user)->trace : 0;
}

kerf_status generator_check(kerf_context *context, const value *v) {
  if (v->kind == VALUE_TENSOR && v->spec.dtype == KERF_I64 && v->spec.rank == 1 && v->spec.size[0] == 2 &&
      v->layout.stride[0] == 8 && v->storage->bytes == sizeof(generator) && v->storage->device == DEVICE_CPU &&
      !v->storage->borrowed)
    return value_check_writable(context, v);
  return fail(context,
              "it must be an i64[2] with its own memory on the CPU, which holds the seed and the count of draws");
}
