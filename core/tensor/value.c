#include "tensor/value.h"

#include "shape/text.h"

kerf_status value_of_number(kerf_context *context, number n, value *result) {
  *result = (value){VALUE_LITERAL, .spec = {.dtype = n.dtype, .weak = true},
                    .data = arena_copy(&context->work, &n.integer, sizeof n.integer)};
  return result->data ? KERF_OK : KERF_NO_MEMORY;
}

kerf_status value_of_size(kerf_context *context, dim size, value *result) {
  if (dim_known(size)) return value_of_number(context, number_of_integer(size), result);
  *result = (value){VALUE_SIZE, .spec = {.dtype = KERF_I64, .weak = true}, .size = size};
  return KERF_OK;
}

kerf_status value_create(kerf_context *context, int device, spec s, value *result) {
  if (!spec_fits(&s)) return fail(context, "%S is too large: a tensor has fewer than 2^62 bytes", &s);
  int64_t *stride = arena_take(&context->work, (uint64_t)s.rank * sizeof *stride);
  if (!stride) return KERF_NO_MEMORY;
  s.weak = false;
  *result = (value){VALUE_TENSOR, .layout = layout_contiguous(s, stride)};
  return storage_create(context, device, spec_bytes(&s), &result->storage);
}

kerf_status value_check_alive(kerf_context *context, const value *v) {
  const storage *s = v->storage;
  if (!s->borrowed) return KERF_OK;
  if (s->revoked) return fail(context, "the host has taken back the memory of this %S", &v->spec);
  if (layout_within(&v->layout, s->bytes)) return value_check_read(context, v, 1);
  return fail(context, "the host has shrunk the memory of this %S to %I bytes, so it no longer fits", &v->spec,
              s->bytes);
}

kerf_status value_check_read(kerf_context *context, const value *v, int64_t count) {
  /* The flag is set by a signal handler, which the compiler doesn't expect of a read. */
  atomic_signal_fence(memory_order_seq_cst);
  for (int64_t i = 0; i < count; i++)
    if (v[i].kind == VALUE_TENSOR && v[i].storage->lost && *v[i].storage->lost)
      return fail(context, "this %S has lost its elements: " STORAGE_LOST, &v[i].spec);
  return KERF_OK;
}

kerf_status value_check_writable(kerf_context *context, const value *v) {
  if (v->kind == VALUE_STAND_IN)
    return fail(context,
                "can't write to a pipeline's stand-in %S; return the new value, and run the pipeline with into",
                &v->spec);
  if (v->kind != VALUE_TENSOR) return fail(context, "can't write to %S, which is not a tensor with data", &v->spec);
  if (v->storage->read_only)
    return fail(context, "can't write to %S: its memory is read-only; clone it first", &v->spec);
  if (layout_overlaps_itself(&v->layout))
    return fail(context,
                "can't write to %S: it is read-only because its elements share memory, as in a broadcast or "
                "overlapping windows; clone it first",
                &v->spec);
  return KERF_OK;
}
