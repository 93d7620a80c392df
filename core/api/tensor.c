/* The host's handles on tensors, specs, stand-ins and numbers. */
#include "api/api.h"
#include "executor/launch.h"
#include "ops/eager.h"
#include "tensor/borrow.h"

static size_t handle_bytes(const spec *s) { return sizeof(kerf_tensor) + 2 * (size_t)spec_axes(s) * sizeof(int64_t); }

kerf_status api_wrap(kerf_context *context, const value *v, kerf_tensor **result) {
  kerf_tensor *t = context_allocate(context, handle_bytes(&v->spec));
  if (!t) return KERF_NO_MEMORY;
  *t = (kerf_tensor){1, context, *v, v->kind == VALUE_STAND_IN ? context->tracing->trace : 0};
  int axes = spec_axes(&v->spec);
  for (int a = 0; a < axes; a++) {
    t->axis[a] = v->spec.size[a];
    t->axis[axes + a] = v->kind == VALUE_TENSOR ? v->layout.stride[a] : 0;
  }
  t->value.spec.size = t->axis;
  t->value.layout.stride = t->axis + axes;
  if (v->kind == VALUE_LITERAL) t->value.data = memcpy(&t->element, v->data, (size_t)dtype_width(v->spec.dtype));
  if (v->kind == VALUE_TENSOR) storage_retain(v->storage);
  context_retain(context);
  *result = t;
  return KERF_OK;
}

kerf_status api_adopt(kerf_context *context, const value *v, kerf_tensor **result) {
  return api_deliver(context, v, 1, true, result, 1);
}

kerf_status api_deliver(kerf_context *context, const value *v, int64_t count, bool are_new, kerf_tensor **result,
                        int64_t room) {
  kerf_status status = KERF_OK;
  for (int64_t i = 0; i < count && i < room && status == KERF_OK; i++) status = api_wrap(context, &v[i], &result[i]);
  for (int64_t i = 0; i < count && i < room && status != KERF_OK; i++) {
    kerf_release(result[i]);
    result[i] = NULL;
  }
  if (are_new) launch_drop(v, count);
  return status;
}

kerf_tensor *kerf_retain(kerf_tensor *tensor) {
  if (tensor) atomic_fetch_add_explicit(&tensor->references, 1, memory_order_relaxed);
  return tensor;
}

void kerf_release(kerf_tensor *tensor) {
  if (!tensor || atomic_fetch_sub_explicit(&tensor->references, 1, memory_order_acq_rel) != 1) return;
  kerf_context *context = tensor->context;
  launch_drop(&tensor->value, 1);
  context_release(context, tensor, handle_bytes(&tensor->value.spec));
  context_drop(context);
}

static bool has_names(const value *v) {
  bool found = v->kind == VALUE_SIZE;
  for (int a = 0; a < v->spec.rank; a++) found |= !dim_known(v->spec.size[a]) && v->spec.size[a] != DIM_UNKNOWN;
  return found;
}

static kerf_status check_handle(kerf_context *context, const kerf_tensor *t) {
  if (!t) return fail(context, "the tensor is NULL");
  if (t->context == context || !has_names(&t->value)) return KERF_OK;
  return fail(context, "this spec has names from another context; make it again in this one");
}

kerf_status api_unwrap(kerf_context *context, const kerf_tensor *t, value *v) {
  TRY(check_handle(context, t));
  *v = t->value;
  if (v->kind == VALUE_TENSOR) return value_check_alive(context, v);
  if (v->kind != VALUE_STAND_IN || (t->context == context && context->tracing && context->tracing->trace == t->trace))
    return KERF_OK;
  return fail(context, "the stand-in %S is used outside the body of its pipeline", &v->spec);
}

kerf_status api_unwrap_real(kerf_context *context, const kerf_tensor *t, value *v) {
  TRY(api_unwrap(context, t, v));
  if (v->kind == VALUE_TENSOR) return KERF_OK;
  return fail(context, v->kind == VALUE_LITERAL ? "%S is a number, not a tensor" : "%S has no data", &v->spec);
}

kerf_tensor *kerf_zeros(kerf_context *context, kerf_dtype dtype, int rank, const int64_t *shape, const char *device) {
  const char *name = (unsigned)dtype < DTYPE_COUNT ? dtype_name(dtype) : "?";
  return kerf_op(context, "zeros",
                 KERF_ARGS(kerf_arg_ints(shape, rank), kerf_arg_text(name),
                           kerf_arg_named("device", kerf_arg_text(device ? device : "cpu"))));
}

static kerf_status make_spec(kerf_context *context, const char *source, kerf_tensor **result) {
  dim size[KERF_MAX_RANK];
  value v = {VALUE_SPEC};
  TRY(spec_parse(context, source ? source : "", &v.spec, size));
  return api_wrap(context, &v, result);
}

kerf_tensor *kerf_spec(kerf_context *context, const char *source) {
  visit v;
  kerf_tensor *result = NULL;
  API_VISIT(v, context, "kerf_spec", make_spec(context, source, &result));
  return result;
}

static kerf_status move(kerf_context *context, const kerf_tensor *tensor, const char *name, kerf_tensor **result) {
  value from, to;
  int device;
  TRY(api_unwrap_real(context, tensor, &from));
  TRY(api_read_device(context, name, &device));
  if (device == from.storage->device) return api_wrap(context, &from, result);
  TRY(transfer(context, &from, device, &to));
  return api_adopt(context, &to, result);
}

kerf_tensor *kerf_to(kerf_context *context, const kerf_tensor *tensor, const char *device) {
  visit v;
  kerf_tensor *result = NULL;
  (void)(tensor ? API_VISIT(v, context, "kerf_to", move(context, tensor, device, &result)) : api_refuse_null());
  return result;
}

static kerf_status read_elements(kerf_context *context, const kerf_tensor *tensor, void *to, size_t bytes) {
  value v = tensor->value;
  if (v.kind != VALUE_LITERAL) TRY(api_unwrap_real(context, tensor, &v));
  if (bytes != (uint64_t)spec_bytes(&v.spec))
    return fail(context, "%S has %I bytes, not %I", &v.spec, spec_bytes(&v.spec), (int64_t)bytes);
  if (bytes && !to) return fail(context, "the destination is NULL");
  if (v.kind == VALUE_TENSOR) return transfer_to_host(context, &v, to);
  if (bytes) memcpy(to, v.data, bytes);
  return KERF_OK;
}

kerf_status kerf_read(kerf_context *context, const kerf_tensor *tensor, void *to, size_t bytes) {
  visit v;
  return tensor ? API_VISIT(v, context, "kerf_read", read_elements(context, tensor, to, bytes)) : api_refuse_null();
}

int64_t kerf_describe(kerf_context *context, const kerf_tensor *tensor, char *to, size_t room) {
  visit v;
  api_write_text("", to, room);
  if ((tensor ? api_enter(&v, context, "kerf_describe") : api_refuse_null()) != KERF_OK) return -1;
  char buffer[4 * sizeof(kerf_error)];
  text t = text_open(context, buffer, sizeof buffer);
  kerf_status status = check_handle(context, tensor);
  if (status == KERF_OK) text_add(&t, "%S", &tensor->value.spec);
  return api_leave(&v, status) == KERF_OK ? api_write_text(buffer, to, room) : -1;
}

/* NULL unless it has memory that may be used. */
static const storage *live_storage(const kerf_tensor *t) {
  const storage *s = t && t->value.kind == VALUE_TENSOR ? t->value.storage : NULL;
  return s && (!s->borrowed || (!s->revoked && layout_within(&t->value.layout, s->bytes))) ? s : NULL;
}

static bool is_number(const kerf_tensor *t) { return t && t->value.kind == VALUE_LITERAL; }

kerf_dtype kerf_tensor_dtype(const kerf_tensor *tensor) { return tensor ? tensor->value.spec.dtype : KERF_BOOL; }
int kerf_tensor_rank(const kerf_tensor *tensor) { return tensor ? tensor->value.spec.rank : UNRANKED; }
const int64_t *kerf_tensor_shape(const kerf_tensor *tensor) { return tensor ? tensor->axis : NULL; }

const int64_t *kerf_tensor_strides(const kerf_tensor *tensor) {
  return is_number(tensor) || live_storage(tensor) ? tensor->value.layout.stride : NULL;
}

const char *kerf_tensor_device(const kerf_tensor *tensor) {
  return is_number(tensor) ? "cpu" : live_storage(tensor) ? storage_device_name(tensor->value.storage) : NULL;
}

void *kerf_tensor_data(const kerf_tensor *tensor) {
  return is_number(tensor) ? (void *)&tensor->element : live_storage(tensor) ? value_address(&tensor->value) : NULL;
}

bool kerf_tensor_is_contiguous(const kerf_tensor *tensor) {
  return is_number(tensor) || (live_storage(tensor) && layout_is_contiguous(&tensor->value.layout));
}

bool kerf_tensor_is_writable(const kerf_tensor *tensor) {
  const storage *s = live_storage(tensor);
  return s && !s->read_only && !layout_overlaps_itself(&tensor->value.layout);
}
