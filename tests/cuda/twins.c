#include "twins.h"

#include <stdlib.h>

#include "driver.h"

static kerf_services services = {.threads = 1};
kerf_device *gpu;
kerf_error gpu_error;

void twins_must(kerf_status status) {
  if (status != KERF_OK) fail_msg("%s", gpu_error.text);
}

/* Without the cache, each buffer is an allocation of its exact size that nothing has written. */
int twins_open(void **state) {
  (void)state;
  setenv("KERF_CUDA_CACHE", "0", false);
  twins_must(cuda_open(&services, 0, &gpu, &gpu_error));
  /* A real GPU is made to look small too, so that small tensors reach the loops and the cuts that large ones do. */
  cuda_gpu *described = (cuda_gpu *)cuda_find_gpu(0, &(cuda_outcome){0});
  const char *grid = getenv("KERF_TEST_GRID");
  described->multiprocessors = 1;
  if (grid) described->grid_limit = (int)strtol(grid, NULL, 10);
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
    twins_must(gpu->allocate(gpu, all->bytes[i], (void **)&device.buffer[i], &gpu_error));
    twins_must(gpu->upload(gpu, device.buffer[i], all->buffer[i], all->bytes[i], &gpu_error));
  }
  twins_must(run_plan(gpu, plan, &(kerf_frame){device.buffer, device.scalar}, &gpu_error));
  for (int i = 0; i < all->count; i++) {
    twins_must(gpu->download(gpu, result.buffer[i], device.buffer[i], all->bytes[i], &gpu_error));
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

void twins_forgive(operands *on_gpu, const operands *on_cpu, const kerf_nest *nest, const kerf_access *written) {
  for (int64_t point = 0, points = nest_count(nest); point < points; point++) {
    uint64_t actual = element_read(on_gpu, nest, written, point), wanted = element_read(on_cpu, nest, written, point);
    if (!element_same(written->dtype, actual, wanted))
      fail_msg("point %lld is %llx, not %llx", (long long)point, (unsigned long long)actual,
               (unsigned long long)wanted);
    element_write(on_gpu, nest, written, point, wanted);
  }
}

int twins_trials(int usual) {
  const char *percent = getenv("KERF_TEST_PERCENT");
  return percent ? (int)(usual * strtol(percent, NULL, 10) / 100) : usual;
}
