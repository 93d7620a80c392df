#include "tensor/borrow.h"

#include "shape/text.h"

void whole_copy(whole *to, const value *from) {
  to->value = *from;
  for (int a = 0; a < from->spec.rank; a++) {
    to->size[a] = from->spec.size[a];
    to->stride[a] = from->kind == VALUE_TENSOR ? from->layout.stride[a] : 0;
  }
  to->value.spec.size = to->size;
  to->value.layout.stride = to->stride;
}

static kerf_status check_fits(kerf_context *context, const spec *s) {
  return spec_fits(s) ? KERF_OK : fail(context, "%S is too large: a tensor has fewer than 2^62 bytes", s);
}

kerf_status borrow_spec(kerf_context *context, kerf_dtype dtype, int rank, const int64_t *size, spec *result) {
  if ((unsigned)dtype >= DTYPE_COUNT) return fail(context, "%d is not a kerf_dtype", (int)dtype);
  if (rank < 0 || rank > KERF_MAX_RANK) return fail(context, "the rank must be 0 to %d, not %d", KERF_MAX_RANK, rank);
  if (rank && !size) return fail(context, "the shape is NULL");
  for (int a = 0; a < rank; a++)
    if (size[a] < 0) return fail(context, "the size %I is negative", size[a]);
  *result = (spec){size, dtype, (int16_t)rank, false};
  return check_fits(context, result);
}

/* An empty axis counts as one of size 1, so that the first element keeps its offset when rows come and go. */
kerf_status borrow_layout(kerf_context *context, spec shape, const int64_t *stride, whole *result, int64_t *bytes) {
  int64_t packed[KERF_MAX_RANK];
  value v = {VALUE_TENSOR, .layout = layout_contiguous(shape, packed)};
  if (stride) v.layout.stride = stride;
  *bytes = dtype_width(shape.dtype);
  for (int a = 0; a < shape.rank; a++) {
    int64_t apart = v.layout.stride[a], reach;
    if (apart <= -DIM_LIMIT || apart >= DIM_LIMIT ||
        multiply_overflows(shape.size[a] ? shape.size[a] - 1 : 0, apart < 0 ? -apart : apart, &reach) ||
        reach >= DIM_LIMIT - *bytes)
      return fail(context, "%S would span 2^62 bytes or more with the stride %I on axis %d", &shape, apart, a + 1);
    *bytes += reach;
    if (apart < 0) v.layout.offset += reach;
  }
  if (spec_count(&shape) == 0) *bytes = 0;
  whole_copy(result, &v);
  return KERF_OK;
}

kerf_status borrow_memory(kerf_context *context, int device, void *first, int64_t bytes, value *v) {
  if (bytes && !first) return fail(context, "the address of %S is NULL", &v->spec);
  return storage_borrow(context, device, bytes ? (char *)first - v->layout.offset : NULL, bytes, NULL, NULL,
                        &v->storage);
}

kerf_status member_parse(kerf_context *context, const char *source, int64_t offset, member *result) {
  spec s = {result->size};
  TRY(strchr(source, '[') ? spec_parse(context, source, &s, result->size)
                          : dtype_parse(context, source, strlen(source), &s.dtype));
  bool is_known = s.rank != UNRANKED;
  for (int a = 0; a < s.rank; a++) is_known &= dim_known(s.size[a]);
  if (!is_known) return fail(context, "a field's sizes must be numbers, not as in %S", &s);
  if (offset < 0 || offset >= DIM_LIMIT) return fail(context, "the offset %I is out of range", offset);
  result->dtype = s.dtype;
  result->rank = s.rank;
  result->offset = offset;
  return check_fits(context, &s);
}

kerf_status member_check_structs(kerf_context *context, const value *structs) {
  const spec *s = &structs->spec;
  if (structs->kind != VALUE_TENSOR) return fail(context, "%S has no data, so it holds no structs", s);
  if (s->dtype != KERF_U8 || s->rank == 0) return fail(context, "structs are bytes, as in u8[count, size], not %S", s);
  if (spec_count(s) && s->size[s->rank - 1] > 1 && structs->layout.stride[s->rank - 1] != 1)
    return fail(context, "the last axis of %S is not contiguous; clone it first", s);
  return KERF_OK;
}

kerf_status member_view(kerf_context *context, const value *structs, const member *m, whole *result) {
  spec field = member_spec(m);
  int outer = structs->spec.rank - 1;
  if (m->offset + spec_bytes(&field) > structs->spec.size[outer])
    return fail(context, "%S at offset %I does not fit in a struct of %I bytes", &field, m->offset,
                structs->spec.size[outer]);
  if (outer + m->rank > KERF_MAX_RANK)
    return fail(context, "it would have rank %d, and the limit is %d", outer + m->rank, KERF_MAX_RANK);
  whole_copy(result, structs);
  memcpy(result->size + outer, m->size, (size_t)m->rank * sizeof(dim));
  layout_contiguous(field, result->stride + outer);
  result->value.spec = (spec){result->size, m->dtype, (int16_t)(outer + m->rank), false};
  if (spec_count(&structs->spec)) result->value.layout.offset += m->offset;
  return check_fits(context, &result->value.spec);
}
