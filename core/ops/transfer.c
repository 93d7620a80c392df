/* Copies between devices. They pass through the host, as contiguous bytes. */
#include "ops/eager.h"

/* `destination` is on the tensor's device. */
static kerf_status copy(kerf_context *context, const value *tensor, const value *destination) {
  call c;
  value source = *tensor;
  call_open(&c, context, &op_clone);
  c.in = &source;
  c.destination = destination;
  c.inputs = c.destinations = 1;
  return call_run(&c);
}

static kerf_status download(kerf_context *context, const value *contiguous, void *host) {
  kerf_device *device;
  TRY(context_charge_work(context, (double)spec_count(&contiguous->spec)));
  TRY(context_device(context, contiguous->storage->device, &device));
  if (contiguous->storage->context != context) storage_settle(contiguous->storage);
  return device->download(device, host, value_address(contiguous), spec_bytes(&contiguous->spec), &context->error);
}

static kerf_status upload(kerf_context *context, const value *contiguous, const value *to) {
  kerf_device *device = context->device[to->storage->device];
  TRY(context_charge_work(context, (double)spec_count(&to->spec)));
  return device->upload(device, value_address(to), value_address(contiguous), spec_bytes(&to->spec), &context->error);
}

kerf_status transfer_to_host(kerf_context *context, const value *tensor, void *host) {
  int64_t bytes = spec_bytes(&tensor->spec), stride[KERF_MAX_RANK];
  if (bytes == 0) return KERF_OK;
  if (tensor->storage->device == DEVICE_CPU) {
    storage memory = {.context = context, .data = host, .bytes = bytes};
    return copy(context, tensor,
                &(value){VALUE_TENSOR, .layout = layout_contiguous(tensor->spec, stride), .storage = &memory});
  }
  if (layout_is_contiguous(&tensor->layout)) return download(context, tensor, host);
  value packed;
  TRY(transfer(context, tensor, tensor->storage->device, &packed));
  kerf_status status = download(context, &packed, host);
  storage_drop(packed.storage);
  return status;
}

static kerf_status fill(kerf_context *context, const value *tensor, const value *result) {
  int from = tensor->storage->device, to = result->storage->device;
  if (spec_count(&tensor->spec) == 0) return KERF_OK;
  if (from == to) return copy(context, tensor, result);
  if (to == DEVICE_CPU) return transfer_to_host(context, tensor, value_address(result));
  if (from == DEVICE_CPU && layout_is_contiguous(&tensor->layout)) return upload(context, tensor, result);
  value packed;
  TRY(transfer(context, tensor, DEVICE_CPU, &packed));
  kerf_status status = fill(context, &packed, result);
  storage_drop(packed.storage);
  return status;
}

kerf_status transfer(kerf_context *context, const value *tensor, int device, value *result) {
  TRY(value_create(context, device, tensor->spec, result));
  kerf_status status = fill(context, tensor, result);
  if (status == KERF_OK) status = value_check_read(context, tensor, 1);
  if (status != KERF_OK) storage_drop(result->storage);
  return status;
}
