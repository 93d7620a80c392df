/* A host with CUDA memory and a stream of its own. The test driver runs queued work only when it is waited for, so any
   missing wait shows as a stale value. */
#include "driver.h"
#include "engine.h"

enum { COUNT = 1000 };

static CUstream stream, other_stream;

static int start(void **state) {
  const cuda_gpu *gpu = cuda_find_gpu(0, &(cuda_outcome){0});
  return !gpu || !cuda_enter(gpu, &(cuda_outcome){0}) || cuda_driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) ||
         cuda_driver.cuStreamCreate(&other_stream, CU_STREAM_NON_BLOCKING) || engine_start(state);
}

static int stop(void **state) {
  int failed =
      engine_stop(state) || cuda_driver.cuStreamDestroy_v2(stream) || cuda_driver.cuStreamDestroy_v2(other_stream);
  cuda_leave();
  return failed;
}

static CUdeviceptr address_of(const void *memory_on_gpu) { return (uintptr_t)memory_on_gpu; }

static int32_t last_element(const void *data, CUstream on) {
  void *pinned;
  assert_int_equal(cuda_driver.cuMemHostAlloc(&pinned, 4, 0), 0);
  assert_int_equal(cuda_driver.cuMemcpyDtoHAsync_v2(pinned, address_of(data) + 4 * (COUNT - 1), 4, on), 0);
  assert_int_equal(cuda_driver.cuStreamSynchronize(on), 0);
  int32_t element = *(int32_t *)pinned;
  cuda_driver.cuMemFreeHost(pinned);
  return element;
}

static void fill(kerf_context *c, const kerf_tensor *t, int value) {
  assert_int_equal(kerf_call(c, "fill", KERF_ARGS(T(t), I(value)), NULL, 0), 1);
}

static int32_t seen_on_release;

static void free_loan(void *data) {
  seen_on_release = last_element(data, other_stream);
  cuda_driver.cuMemFree_v2(address_of(data));
}

static void work_on_a_loan_is_on_the_hosts_stream_and_ends_before_its_release(void **state) {
  (void)state;
  CUdeviceptr address;
  void *data;
  assert_int_equal(cuda_driver.cuMemAlloc_v2(&address, 4 * COUNT), 0);
  memcpy(&data, &address, sizeof data);
  assert_refused(kerf_set_stream(context, "cpu", stream), "no streams");
  assert_ok(kerf_set_stream(context, "cuda:0", stream));
  kerf_tensor *t = kerf_borrow(context, data, KERF_I32, 1, (int64_t[]){COUNT}, NULL, "cuda", 0);
  assert_string_equal(kerf_tensor_device(t), "cuda:0");
  assert_ok(kerf_on_release(t, free_loan, data));
  fill(context, t, 7);
  assert_int_equal(last_element(data, stream), 7);
  fill(context, t, 8);
  kerf_release(t);
  assert_int_equal(seen_on_release, 8);
}

static void tensors_pass_between_contexts_and_through_dlpack_in_order(void **state) {
  (void)state;
  kerf_context *maker = kerf_open(NULL);
  kerf_tensor *t = kerf_zeros(maker, KERF_I32, 1, (int64_t[]){COUNT}, "cuda");
  fill(maker, t, 1);
  assert_shows(OP("sum", T(t)), "i64[] 1000");
  fill(context, t, 2);
  assert_int_equal(last_element(kerf_tensor_data(t), other_stream), 2);
  fill(maker, t, 3);
  kerf_tensor *on_cpu = kerf_to(context, t, "cpu");
  assert_int_equal(((int32_t *)kerf_tensor_data(on_cpu))[COUNT - 1], 3);
  fill(maker, t, 4);
  kerf_tensor *back = kerf_from_dlpack(context, kerf_to_dlpack(maker, t));
  assert_string_equal(kerf_tensor_device(back), "cuda:0");
  assert_int_equal(last_element(kerf_tensor_data(back), other_stream), 4);
  kerf_release(back);
  kerf_release(on_cpu);
  kerf_close(maker);
  assert_shows(OP("sum", kerf_arg_move(t)), "i64[] 4000");
}

/* What a consumer sees of DLManagedTensorVersioned. */
typedef struct exported {
  uint32_t version[2];
  void *manager;
  void (*deleter)(struct exported *self);
  uint64_t flags;
  void *data;
} exported;

static void memory_outlives_the_work_that_a_dlpack_consumer_has_queued(void **state) {
  (void)state;
  kerf_tensor *t = kerf_zeros(context, KERF_I32, 1, (int64_t[]){COUNT}, "cuda");
  fill(context, t, 5);
  exported *given = (exported *)kerf_to_dlpack(context, t);
  kerf_release(t);
  int32_t *seen;
  assert_int_equal(cuda_driver.cuMemHostAlloc((void **)&seen, 4, 0), 0);
  assert_int_equal(cuda_driver.cuMemcpyDtoHAsync_v2(seen, address_of(given->data), 4, other_stream), 0);
  void *address = given->data;
  given->deleter(given);
  t = kerf_zeros(context, KERF_I32, 1, (int64_t[]){COUNT}, "cuda");
  assert_ptr_equal(kerf_tensor_data(t), address);
  assert_int_equal(cuda_driver.cuStreamSynchronize(other_stream), 0);
  assert_int_equal(*seen, 5);
  cuda_driver.cuMemFreeHost(seen);
  kerf_release(t);
}

static void a_host_can_queue_work_behind_kerfs(void **state) {
  (void)state;
  void *own, *found;
  assert_refused(kerf_get_stream(context, "cpu", &own), "no streams");
  assert_ok(kerf_get_stream(context, "cuda", &own));
  kerf_tensor *t = kerf_zeros(context, KERF_I32, 1, (int64_t[]){COUNT}, "cuda");
  void *data = kerf_tensor_data(t);
  fill(context, t, 9);
  assert_int_equal(last_element(data, own), 9);
  assert_ok(kerf_set_stream(context, "cuda", stream));
  assert_ok(kerf_get_stream(context, "cuda", &found));
  assert_ptr_equal(found, stream);
  kerf_release(t);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(work_on_a_loan_is_on_the_hosts_stream_and_ends_before_its_release, start, stop),
      cmocka_unit_test_setup_teardown(tensors_pass_between_contexts_and_through_dlpack_in_order, start, stop),
      cmocka_unit_test_setup_teardown(memory_outlives_the_work_that_a_dlpack_consumer_has_queued, start, stop),
      cmocka_unit_test_setup_teardown(a_host_can_queue_work_behind_kerfs, start, stop),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
