#include "twins.h"

#include <stdlib.h>

static kerf_services services = {.threads = 1};
static kerf_device *gpu;
static kerf_error error;

static void must(kerf_status status) {
  if (status != KERF_OK) fail_msg("%s", error.text);
}

int twins_open(void **state) {
  (void)state;
  must(cuda_open(&services, 0, &gpu, &error));
  return 0;
}

int twins_close(void **state) {
  (void)state;
  gpu->retire(gpu);
  gpu->close(gpu);
  return 0;
}

operands twins_run(operands *all, const kerf_plan *plan) {
  operands result = operands_copy(all), device = *all;
  for (int i = 0; i < all->count; i++) {
    must(gpu->allocate(gpu, all->bytes[i], (void **)&device.buffer[i], &error));
    must(gpu->upload(gpu, device.buffer[i], all->buffer[i], all->bytes[i], &error));
  }
  kerf_frame frame = {device.buffer, device.scalar, NULL};
  int64_t workspace_bytes = gpu->workspace(gpu, plan);
  if (workspace_bytes) must(gpu->allocate(gpu, workspace_bytes, &frame.workspace, &error));
  must(gpu->run(gpu, plan, &frame, &error));
  if (workspace_bytes) gpu->release(gpu, frame.workspace, workspace_bytes);
  for (int i = 0; i < all->count; i++) {
    must(gpu->download(gpu, result.buffer[i], device.buffer[i], all->bytes[i], &error));
    gpu->release(gpu, device.buffer[i], all->bytes[i]);
  }
  operands_run(all, plan);
  return result;
}

void twins_assert_equal(operands *on_gpu, operands *on_cpu) {
  operands_assert_equal(on_gpu, on_cpu);
  operands_free(on_gpu);
  operands_free(on_cpu);
}

void twins_forgive(operands *on_gpu, const operands *on_cpu, const kerf_nest *nest, const kerf_access *written,
                   uint64_t ulps) {
  if (!dtype_is_float(written->dtype)) return;
  for (int64_t point = 0, points = nest_count(nest); point < points; point++) {
    uint64_t actual = element_read(on_gpu, nest, written, point), wanted = element_read(on_cpu, nest, written, point);
    if (actual - wanted <= ulps || wanted - actual <= ulps || element_same(written->dtype, actual, wanted))
      element_write(on_gpu, nest, written, point, wanted);
  }
}

int twins_trials(int usual) {
  const char *percent = getenv("KERF_TEST_PERCENT");
  return percent ? (int)(usual * strtol(percent, NULL, 10) / 100) : usual;
}
