/* A GPU as a kerf_device. */
#include <stdio.h>

#include "kerf_device.h"

static kerf_status no_kernels(kerf_error *error) {
  snprintf(error->text, sizeof error->text, "this build of kerf has no CUDA kernels");
  return KERF_UNSUPPORTED;
}

kerf_status cuda_count(int *count, kerf_error *error) {
  *count = 0;
  return no_kernels(error);
}

kerf_status cuda_open(const kerf_services *services, int ordinal, kerf_device **device, kerf_error *error) {
  (void)services, (void)ordinal, (void)device;
  return no_kernels(error);
}

kerf_status cuda_use_stream(kerf_device *device, void *stream, kerf_error *error) {
  (void)device, (void)stream;
  return no_kernels(error);
}

void *cuda_stream(const kerf_device *device) {
  (void)device;
  return NULL;
}
