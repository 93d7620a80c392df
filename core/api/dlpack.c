/* DLPack, whose structs are a fixed ABI: they are declared again here so that kerf needs no header from outside. */
#include "api/api.h"
#include "tensor/borrow.h"

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_BOOL = 6 };
enum { DL_MAJOR = 1, DL_READ_ONLY = 1 };

typedef struct dl_tensor {
  void *data;
  int32_t device_type, device_id, rank;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides; /* strides count elements */
  uint64_t byte_offset;
} dl_tensor;

typedef struct DLManagedTensor {
  dl_tensor tensor;
  void *manager;
  void (*deleter)(struct DLManagedTensor *self);
} dl_legacy;

typedef struct DLManagedTensorVersioned {
  uint32_t major, minor;
  void *manager;
  void (*deleter)(struct DLManagedTensorVersioned *self);
  uint64_t flags;
  dl_tensor tensor;
} dl_versioned;

static uint8_t code_of(kerf_dtype dtype) {
  static const uint8_t CODES[] = {
      [FAMILY_BOOLEAN] = DL_BOOL, [FAMILY_SIGNED] = DL_INT, [FAMILY_UNSIGNED] = DL_UINT, [FAMILY_FLOAT] = DL_FLOAT};
  return dtype == KERF_BF16 ? DL_BFLOAT : CODES[dtype_family_of(dtype)];
}

/* ---- Out ---- */

typedef struct export {
  dl_legacy legacy;
  dl_versioned versioned;
  kerf_context *context;
  storage *storage;
  int64_t shape[KERF_MAX_RANK], strides[KERF_MAX_RANK];
}
export;

/* The consumer may have queued work on the memory, on a stream that kerf does not know. */
static void close_export(export *e) {
  kerf_context *context = e->context;
  kerf_device *device = e->storage->context->device[e->storage->device];
  if (device->wait_for_all_streams) device->wait_for_all_streams(device);
  e->storage->exports--;
  storage_drop(e->storage);
  context_release(context, e, sizeof *e);
  context_drop(context);
}

static void delete_legacy(dl_legacy *self) { close_export(self->manager); }
static void delete_versioned(dl_versioned *self) { close_export(self->manager); }

static kerf_status check_aligned(kerf_context *context, const value *v) {
  uintptr_t bits = (uintptr_t)value_address(v);
  for (int a = 0; a < v->spec.rank; a++) bits |= v->spec.size[a] > 1 ? (uintptr_t)v->layout.stride[a] : 0;
  if (bits % (uintptr_t)dtype_width(v->spec.dtype) == 0 || spec_count(&v->spec) == 0) return KERF_OK;
  return fail(context, "the elements of this %S are not aligned, which DLPack can't express; clone it first", &v->spec);
}

static kerf_status open_export(kerf_context *context, const kerf_tensor *tensor, bool is_legacy, export **result) {
  value v;
  TRY(api_unwrap_real(context, tensor, &v));
  TRY(check_aligned(context, &v));
  bool is_writable = kerf_tensor_is_writable(tensor), is_cpu = v.storage->device == DEVICE_CPU;
  if (is_legacy && !is_writable)
    return fail(context, "this %S is read-only, which DLPack can't express before 1.0; clone it first", &v.spec);
  export *e = context_allocate(context, sizeof *e);
  if (!e) return KERF_NO_MEMORY;
  int width = dtype_width(v.spec.dtype);
  dl_tensor described = {spec_count(&v.spec) ? value_address(&v) : NULL,
                         is_cpu ? DL_CPU : DL_CUDA,
                         is_cpu ? 0 : v.storage->device - DEVICE_CUDA,
                         v.spec.rank,
                         code_of(v.spec.dtype),
                         (uint8_t)(8 * width),
                         1,
                         e->shape,
                         e->strides};
  *e = (export){{described, e, delete_legacy},
                {DL_MAJOR, 0, e, delete_versioned, is_writable ? 0 : DL_READ_ONLY, described},
                context,
                v.storage};
  for (int a = 0; a < v.spec.rank; a++) {
    e->shape[a] = v.spec.size[a];
    e->strides[a] = v.layout.stride[a] / width;
  }
  storage_settle(v.storage);
  storage_retain(v.storage);
  v.storage->exports++;
  context_retain(context);
  *result = e;
  return KERF_OK;
}

static export *to_dlpack(kerf_context *context, const kerf_tensor *tensor, bool is_legacy) {
  visit v;
  export *e = NULL;
  (void)(tensor ? API_VISIT(v, context, "kerf_to_dlpack", open_export(context, tensor, is_legacy, &e))
                : api_refuse_null());
  return e;
}

dl_versioned *kerf_to_dlpack(kerf_context *context, const kerf_tensor *tensor) {
  export *e = to_dlpack(context, tensor, false);
  return e ? &e->versioned : NULL;
}

dl_legacy *kerf_to_dlpack_legacy(kerf_context *context, const kerf_tensor *tensor) {
  export *e = to_dlpack(context, tensor, true);
  return e ? &e->legacy : NULL;
}

/* ---- In ---- */

static kerf_status find_dtype(kerf_context *context, const dl_tensor *t, kerf_dtype *dtype) {
  for (int i = 0; i < DTYPE_COUNT && t->lanes == 1; i++) {
    *dtype = (kerf_dtype)i;
    if (code_of(*dtype) == t->code && 8 * dtype_width(*dtype) == t->bits) return KERF_OK;
  }
  return context_fail(context, KERF_UNSUPPORTED, "kerf has no dtype for DLPack's code %d with %d bits and %d lanes",
                      t->code, t->bits, t->lanes);
}

static kerf_status find_device(kerf_context *context, const dl_tensor *t, int *device) {
  *device = DEVICE_CPU;
  if (t->device_type == DL_CPU || t->device_type == DL_CUDA_HOST) return KERF_OK;
  if ((t->device_type != DL_CUDA && t->device_type != DL_CUDA_MANAGED) || t->device_id < 0 ||
      t->device_id >= MAX_DEVICES - DEVICE_CUDA)
    return context_fail(context, KERF_UNSUPPORTED, "kerf can't use device %d of DLPack's type %d", t->device_id,
                        t->device_type);
  *device = DEVICE_CUDA + t->device_id;
  return KERF_OK;
}

static kerf_status import(kerf_context *context, const dl_tensor *t, void (*release)(void *), void *managed,
                          kerf_tensor **result) {
  kerf_dtype dtype = KERF_BOOL;
  int device;
  spec shape;
  whole made;
  int64_t stride[KERF_MAX_RANK], bytes;
  TRY(find_dtype(context, t, &dtype));
  TRY(find_device(context, t, &device));
  TRY(borrow_spec(context, dtype, t->rank, t->shape, &shape));
  for (int a = 0; t->strides && a < t->rank; a++)
    if (multiply_overflows(t->shape[a] > 1 ? t->strides[a] : 1, dtype_width(dtype), &stride[a])) stride[a] = DIM_LIMIT;
  TRY(borrow_layout(context, shape, t->strides ? stride : NULL, &made, &bytes));
  TRY(borrow_memory(context, device, t->data ? (char *)t->data + t->byte_offset : NULL, bytes, &made.value));
  TRY(api_adopt(context, &made.value, result));
  made.value.storage->release = release;
  made.value.storage->user = managed;
  return KERF_OK;
}

static void release_legacy(void *user) {
  dl_legacy *managed = user;
  if (managed->deleter) managed->deleter(managed);
}

static void release_versioned(void *user) {
  dl_versioned *managed = user;
  if (managed->deleter) managed->deleter(managed);
}

/* dlpack.h wants the deleter called on a tensor of another major version. That is left to the caller, as after any
   failure: one who expects to do it would otherwise free it twice. */
static kerf_status import_versioned(kerf_context *context, dl_versioned *managed, kerf_tensor **result) {
  if (managed->major != DL_MAJOR)
    return context_fail(context, KERF_UNSUPPORTED, "kerf knows DLPack 1, not %u.%u", managed->major, managed->minor);
  TRY(import(context, &managed->tensor, release_versioned, managed, result));
  (*result)->value.storage->read_only = managed->flags & DL_READ_ONLY;
  return KERF_OK;
}

kerf_tensor *kerf_from_dlpack(kerf_context *context, dl_versioned *managed) {
  visit v;
  kerf_tensor *result = NULL;
  (void)(managed ? API_VISIT(v, context, "kerf_from_dlpack", import_versioned(context, managed, &result))
                 : api_refuse_null());
  return result;
}

kerf_tensor *kerf_from_dlpack_legacy(kerf_context *context, dl_legacy *managed) {
  visit v;
  kerf_tensor *result = NULL;
  (void)(managed ? API_VISIT(v, context, "kerf_from_dlpack",
                             import(context, &managed->tensor, release_legacy, managed, &result))
                 : api_refuse_null());
  return result;
}
