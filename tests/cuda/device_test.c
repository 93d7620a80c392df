/* The CUDA device's transfers, streams, threads and limits. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "blocks.h"
#include "staging.h"
#include "twins.h"

static char *allocate(int64_t bytes) {
  void *memory = NULL;
  twins_must(gpu->allocate(gpu, bytes, &memory, &gpu_error));
  return memory;
}

static void fill(char *memory, int64_t count, int64_t stride, uint64_t value) {
  kerf_plan plan = {KERF_PLAN_FILL, .fill = {{1, {count}}, sizeof value, .to = {.stride = {stride}}}};
  twins_must(run_plan(gpu, &plan, &(kerf_frame){&memory, &value}, &gpu_error));
}

static uint64_t word_at(const char *memory) {
  uint64_t word = 0;
  twins_must(gpu->download(gpu, &word, memory, sizeof word, &gpu_error));
  return word;
}

/* Sizes lie around those of the staging buffers, and the host's bytes change as soon as each upload returns. */
static void transfers_are_done_with_the_hosts_memory(void **state) {
  (void)state;
  enum { BYTES = 13 << 20 };
  char *memory = allocate(BYTES), *wanted = malloc(BYTES), *passing = malloc(BYTES);
  draw_seed(1);
  for (size_t i = 0; i < BYTES; i += 8) memcpy(wanted + i, &(uint64_t){draw_bits()}, 8);
  for (int64_t done = 0, bytes; done < BYTES; done += bytes) {
    bytes = done == 0 ? (5 << 20) + 1 : draw(1, 1 << draw(0, 22));
    if (bytes > BYTES - done) bytes = BYTES - done;
    twins_must(gpu->upload(gpu, memory + done, memcpy(passing, wanted + done, (size_t)bytes), bytes, &gpu_error));
    memset(passing, 0, (size_t)bytes);
  }
  for (const int64_t *bytes = (const int64_t[]){1, 2 << 20, (2 << 20) + 1, 4 << 20, BYTES, 0}; *bytes; bytes++) {
    twins_must(gpu->download(gpu, passing, memory + BYTES - *bytes, *bytes, &gpu_error));
    assert_memory_equal(passing, wanted + BYTES - *bytes, (size_t)*bytes);
  }
  gpu->release(gpu, memory, BYTES);
  free(wanted);
  free(passing);
}

/* Staging would have pinned memory of its own, and cut the transfer into several. */
static void pinned_memory_is_not_staged(void **state) {
  (void)state;
  enum { BYTES = 5 << 20 };
  char *memory = allocate(BYTES), *pinned;
  cuda_staging staging = {0};
  cuda_outcome outcome = {0};
  assert_true(cuda_enter(cuda_find_gpu(0, &outcome), &outcome));
  assert_int_equal(cuda_driver.cuMemHostAlloc((void **)&pinned, BYTES + 1, 0), CUDA_SUCCESS);
  cuda_upload(&staging, gpu->stream(gpu), (uintptr_t)memory, memset(pinned + 1, 7, BYTES), BYTES, &outcome);
  cuda_download(&staging, gpu->stream(gpu), memset(pinned, 0, BYTES + 1), (uintptr_t)memory, BYTES, &outcome);
  assert_int_equal(outcome.status, KERF_OK);
  assert_null(staging.memory);
  assert_true(pinned[0] == 7 && pinned[BYTES - 1] == 7 && pinned[BYTES] == 0);
  cuda_driver.cuMemFreeHost(pinned);
  cuda_leave();
  gpu->release(gpu, memory, BYTES);
}

static void growing_blocks_are_not_all_kept(void **state) {
  (void)state;
  cuda_memory memory;
  cuda_memory_open(&memory, cuda_find_gpu(0, &(cuda_outcome){0}), &(kerf_allocator){0});
  for (int64_t bytes = 65 << 20; bytes < 500 << 20; bytes += bytes / 7) {
    CUdeviceptr address = cuda_allocate(&memory, bytes, &(cuda_outcome){0});
    assert_true(address != 0);
    cuda_release(&memory, address, bytes);
    assert_true(memory.kept <= 9 * bytes / 4);
  }
  cuda_memory_close(&memory);
}

/* Row r of a matrix of words holds r * COLUMNS + 0, 1, 2..., and its rows span more than 4 GiB. */
static void rows_may_lie_gigabytes_apart(void **state) {
  (void)state;
  enum { ROWS = 32, COLUMNS = 16, PITCH = 140 << 20, ROW_BYTES = COLUMNS * 8, BYTES = ROWS * ROW_BYTES };
  char *buffer[] = {allocate((int64_t)ROWS * PITCH), allocate(BYTES)};
  for (uint64_t i = 0; i < ROWS * COLUMNS; i++)
    twins_must(gpu->upload(gpu, buffer[0] + i / COLUMNS * PITCH + i % COLUMNS * 8, &i, 8, &gpu_error));
  const kerf_nest rows = {1, {ROWS}}, matrix = {2, {ROWS, COLUMNS}};
  const kerf_access far = {0, KERF_U64, 0, {PITCH, 8}}, near = {1, KERF_U64, 0, {ROW_BYTES, 8}};
  const kerf_piece halves[] = {{1, 0, {ROW_BYTES}, 0, 64}, {1, 64, {ROW_BYTES}, 64, 64}};
  const kerf_instruction move[] = {{KERF_OP_LOAD, KERF_U64, KERF_U64}, {KERF_OP_STORE, KERF_U64, KERF_U64, 1}};
  const kerf_plan plans[] = {
      {KERF_PLAN_COPY, .copy = {{2, {COLUMNS, ROWS}}, 8, {1, .stride = {ROWS * 8, 8}}, {.stride = {8, PITCH}}}},
      {KERF_PLAN_COPY, .copy = {rows, ROW_BYTES, near, far}},
      {KERF_PLAN_PIECES, .pieces = {rows, false, far, 2, halves}},
      {KERF_PLAN_MAP, .map = {matrix, {2, 1, 1, 2, move, (const kerf_access[]){far, near}}}},
  };
  for (size_t p = 0; p < sizeof plans / sizeof *plans; p++) {
    uint64_t word[ROWS * COLUMNS];
    fill(buffer[1], ROWS * COLUMNS, 8, 0);
    twins_must(run_plan(gpu, &plans[p], &(kerf_frame){buffer}, &gpu_error));
    twins_must(gpu->download(gpu, word, buffer[1], BYTES, &gpu_error));
    for (int i = 0; i < ROWS * COLUMNS; i++) assert_int_equal(word[p ? i : i % COLUMNS * ROWS + i / COLUMNS], i);
  }
  gpu->release(gpu, buffer[0], (int64_t)ROWS * PITCH);
  gpu->release(gpu, buffer[1], BYTES);
}

static void work_keeps_its_order_across_a_hosts_streams(void **state) {
  (void)state;
  CUstream own = gpu->stream(gpu), hosts;
  assert_true(cuda_enter(cuda_find_gpu(0, &(cuda_outcome){0}), &(cuda_outcome){0}));
  assert_int_equal(cuda_driver.cuStreamCreate(&hosts, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
  char *memory = allocate(4096);
  fill(memory, 512, 8, 1);
  CUstream streams[] = {hosts, NULL, CU_STREAM_LEGACY, own};
  for (int64_t i = 0; i < 4; i++) {
    twins_must(gpu->use_stream(gpu, streams[i], &gpu_error));
    assert_ptr_equal(gpu->stream(gpu), streams[i]);
    fill(memory + 8 * (i + 1), 500, 8, (uint64_t)i + 2);
  }
  for (int64_t i = 0; i < 5; i++) assert_int_equal(word_at(memory + 8 * i), i + 1);
  assert_int_equal(gpu->use_stream(gpu, CU_STREAM_PER_THREAD, &gpu_error), KERF_INVALID);
  assert_ptr_equal(gpu->stream(gpu), own);
  gpu->release(gpu, memory, 4096);
  assert_int_equal(cuda_driver.cuStreamDestroy_v2(hosts), CUDA_SUCCESS);
  cuda_leave();
}

static void *release_a_page(void *memory) {
  gpu->release(gpu, memory, 4096);
  return NULL;
}

static void another_thread_may_release_what_is_still_in_use(void **state) {
  (void)state;
  char *buffer[] = {allocate(4096), allocate(4096)};
  fill(buffer[1], 512, 8, 7);
  kerf_plan copy = {KERF_PLAN_COPY, .copy = {.width = 4096, .from.slot = 1}};
  twins_must(run_plan(gpu, &copy, &(kerf_frame){buffer}, &gpu_error));
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, release_a_page, buffer[1]), 0);
  assert_int_equal(pthread_join(thread, NULL), 0);
  assert_int_equal(word_at(buffer[0] + 4088), 7);
  release_a_page(buffer[0]);
}

static void running_out_of_memory_leaves_the_device_usable(void **state) {
  (void)state;
  void *memory;
  assert_int_equal(gpu->allocate(gpu, (int64_t)1 << 42, &memory, &gpu_error), KERF_NO_MEMORY);
  assert_string_equal(gpu_error.text, "out of memory: cuda:0 has no room for 4398046511104 bytes");
  gpu->trim(gpu);
  fill(memory = allocate(4096), 512, 8, 3);
  assert_int_equal(word_at(memory), 3);
  release_a_page(memory);
}

static void a_forked_child_gets_an_error(void **state) {
  (void)state;
  char *memory = allocate(4096);
  pid_t child = fork();
  if (child == 0) {
    release_a_page(memory);
    _exit(gpu->synchronize(gpu, &gpu_error) != KERF_UNSUPPORTED || !strstr(gpu_error.text, "forked"));
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  release_a_page(memory);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(transfers_are_done_with_the_hosts_memory),
      cmocka_unit_test(pinned_memory_is_not_staged),
      cmocka_unit_test(growing_blocks_are_not_all_kept),
      cmocka_unit_test(rows_may_lie_gigabytes_apart),
      cmocka_unit_test(work_keeps_its_order_across_a_hosts_streams),
      cmocka_unit_test(another_thread_may_release_what_is_still_in_use),
      cmocka_unit_test(running_out_of_memory_leaves_the_device_usable),
      cmocka_unit_test(a_forked_child_gets_an_error),
  };
  return cmocka_run_group_tests(tests, twins_open, twins_close);
}
