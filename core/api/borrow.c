/* Borrowing the host's memory, moving it and taking it back. */
#include "tensor/borrow.h"
#include "api/api.h"

typedef struct host_memory {
  void *data;
  kerf_dtype dtype;
  int rank;
  const int64_t *shape, *strides;
  const char *device;
  unsigned flags;
} host_memory;

static kerf_status borrow(kerf_context *context, const host_memory *l, kerf_tensor **result) {
  spec shape;
  whole made;
  int64_t bytes;
  int device;
  if (l->flags & ~(unsigned)KERF_READ_ONLY) return fail(context, "the flags %I are unknown", (int64_t)l->flags);
  TRY(borrow_spec(context, l->dtype, l->rank, l->shape, &shape));
  TRY(api_read_device(context, l->device, &device));
  TRY(borrow_layout(context, shape, l->strides, &made, &bytes));
  TRY(borrow_memory(context, device, l->data, bytes, &made.value));
  made.value.storage->read_only = l->flags & KERF_READ_ONLY;
  TRY(api_adopt(context, &made.value, result));
  (*result)->is_borrowed = true;
  return KERF_OK;
}

kerf_tensor *kerf_borrow(kerf_context *context, void *data, kerf_dtype dtype, int rank, const int64_t *shape,
                         const int64_t *strides, const char *device, unsigned flags) {
  visit v;
  kerf_tensor *result = NULL;
  API_VISIT(v, context, "kerf_borrow",
            borrow(context, &(host_memory){data, dtype, rank, shape, strides, device, flags}, &result));
  return result;
}

static kerf_status check_borrowed(const kerf_tensor *t, const char *name) {
  if (!t) return api_refuse_null();
  return t->is_borrowed ? KERF_OK : api_fail(KERF_INVALID, name, "this is not the tensor that kerf_borrow gave");
}

static kerf_status check_not_revoked(const kerf_tensor *t, const char *name) {
  TRY(check_borrowed(t, name));
  return t->value.storage->revoked ? api_fail(KERF_INVALID, name, "the memory has been revoked") : KERF_OK;
}

static kerf_status check_not_exported(const kerf_tensor *t, const char *name) {
  if (!t->value.storage->exports) return KERF_OK;
  return api_fail(KERF_INVALID, name, "another library still has this memory through DLPack");
}

kerf_status kerf_on_release(kerf_tensor *borrowed, void (*release)(void *user), void *user) {
  TRY(check_not_revoked(borrowed, "kerf_on_release"));
  storage *s = borrowed->value.storage;
  if (s->release) return api_fail(KERF_INVALID, "kerf_on_release", "the memory has a callback already");
  s->release = release;
  s->user = user;
  return KERF_OK;
}

kerf_status kerf_revoke(kerf_tensor *borrowed) {
  TRY(check_borrowed(borrowed, "kerf_revoke"));
  TRY(check_not_exported(borrowed, "kerf_revoke"));
  storage *s = borrowed->value.storage;
  storage_retain(s); /* the callback may release the tensor */
  storage_revoke(s);
  storage_drop(s);
  return KERF_OK;
}

/* This must work when the context is busy or closed, so a blank one takes any message. */
static kerf_status repoint(kerf_context *blank, kerf_tensor *t, void *data, int64_t rows) {
  const layout *old = &t->value.layout;
  whole moved;
  whole_copy(&moved, &t->value);
  if (rows != (old->spec.rank ? old->spec.size[0] : 1) && (old->spec.rank == 0 || old->stride[0] < 0))
    return fail(blank, "%S can't have %I rows: it has no first axis with a stride of 0 or more", &old->spec, rows);
  moved.size[0] = rows;
  spec shape;
  int64_t bytes;
  TRY(borrow_spec(blank, old->spec.dtype, old->spec.rank, moved.size, &shape));
  TRY(borrow_layout(blank, shape, old->stride, &moved, &bytes));
  if (bytes && !data) return fail(blank, "the address of %S is NULL", &shape);
  storage_repoint(t->value.storage, bytes ? (char *)data - old->offset : NULL, bytes);
  if (shape.rank) t->axis[0] = rows;
  return KERF_OK;
}

kerf_status kerf_repoint(kerf_tensor *borrowed, void *data, int64_t rows) {
  TRY(check_not_revoked(borrowed, "kerf_repoint"));
  TRY(check_not_exported(borrowed, "kerf_repoint"));
  kerf_context blank = {0};
  kerf_status status = repoint(&blank, borrowed, data, rows);
  return status == KERF_OK ? status : api_fail(status, "kerf_repoint", blank.error.text);
}

static kerf_status view_field(kerf_context *context, const kerf_tensor *structs, const kerf_field *field,
                              kerf_tensor **result) {
  value bytes;
  member m;
  whole made;
  if (!field || !field->spec) return fail(context, "the field or its spec is NULL");
  TRY(api_unwrap(context, structs, &bytes));
  TRY(member_check_structs(context, &bytes));
  TRY(member_parse(context, field->spec, (int64_t)field->offset, &m));
  TRY(member_view(context, &bytes, &m, &made));
  return api_wrap(context, &made.value, result);
}

kerf_tensor *kerf_view_field(kerf_context *context, const kerf_tensor *structs, const kerf_field *field) {
  visit v;
  kerf_tensor *result = NULL;
  (void)(structs ? API_VISIT(v, context, "kerf_view_field", view_field(context, structs, field, &result))
                 : api_refuse_null());
  return result;
}
