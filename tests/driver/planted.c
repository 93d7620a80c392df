/* `planted NAME` uploads some words, runs a kernel and downloads its result, with the named mistake on the way.
   It prints the first error code, or whether the result was right. planted_spec.lua says what must come of each. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver.h"
#include "planted_kernels.h"

enum { BLOCKS = 2, WORDS = BLOCKS * BLOCK_THREADS, BYTES = WORDS * 4 };

static const char *const KERNEL_MISTAKES[] = {
    [NO_MISTAKE] = "nothing",
    [NO_BARRIER_BEFORE_READ] = "no-barrier-before-read",
    [NO_BARRIER_BEFORE_REUSE] = "no-barrier-before-reuse",
    [DIVERGENT_BARRIER] = "divergent-barrier",
    [MISALIGNED_LOAD] = "misaligned-load",
    [READ_PAST_END] = "read-past-end",
    [WRITE_PAST_END] = "write-past-end",
    [SHARED_PAST_END] = "shared-past-end",
    [BLOCKS_COLLIDE] = "blocks-collide",
    [STRIDED_READ] = "strided-read",
};

static const char BAD_PTX[] = CUDA_PTX_HEADER ".visible .entry bad(.param .b8 arguments[8])\n{\nmuddle;\n}\n";

static const char *mistake;

/* Never freed, and kept here so that a leak checker still sees them. */
static struct {
  CUcontext context;
  CUmodule module;
  CUfunction kernel;
  CUstream stream, other_stream;
  CUevent event;
  CUdeviceptr to, from;
  uint32_t *input, *output;
} made;

static bool planted(const char *name) { return strcmp(mistake, name) == 0; }

static void must(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  printf("error %d\n", result);
  exit(0);
}

static void set_up(void) {
  must(cuda_driver.cuDevicePrimaryCtxRetain(&made.context, 0));
  if (!planted("no-context")) must(cuda_driver.cuCtxPushCurrent_v2(made.context));
  must(cuda_driver.cuModuleLoadDataEx(&made.module, planted("bad-ptx") ? BAD_PTX : cuda_image, 0, NULL, NULL));
  must(cuda_driver.cuModuleGetFunction(&made.kernel, made.module,
                                       planted("no-such-kernel") ? "absent" : "planted_reverse"));
  must(cuda_driver.cuStreamCreate(&made.stream, CU_STREAM_NON_BLOCKING));
  must(cuda_driver.cuStreamCreate(&made.other_stream, CU_STREAM_NON_BLOCKING));
  must(cuda_driver.cuEventCreate(&made.event, CU_EVENT_DISABLE_TIMING));
  must(cuda_driver.cuMemAlloc_v2(&made.from, BYTES));
  must(cuda_driver.cuMemAlloc_v2(&made.to, planted("too-much-memory") ? (size_t)1 << 42 : BYTES));
  must(cuda_driver.cuMemHostAlloc((void **)&made.input, BYTES, 0));
  must(cuda_driver.cuMemHostAlloc((void **)&made.output, BYTES, 0));
  must(cuda_driver.cuStreamSynchronize(made.stream));
}

static void continue_in_child(void) {
  if (fork() == 0) return;
  wait(NULL);
  exit(0);
}

/* The upload goes on the other stream, so the kernel must wait for an event. */
static void upload(void) {
  for (uint32_t i = 0; i < WORDS; i++) made.input[i] = i;
  size_t bytes = planted("unwritten-input") ? BYTES - 4 : BYTES;
  must(cuda_driver.cuMemcpyHtoDAsync_v2(made.from, made.input, bytes, made.other_stream));
  if (planted("staging-reused-early")) memset(made.input, 0, BYTES);
  must(cuda_driver.cuEventRecord(made.event, made.other_stream));
  if (!planted("missing-event")) must(cuda_driver.cuStreamWaitEvent(made.stream, made.event, 0));
}

static void launch(void) {
  planted_arguments arguments = {made.to, planted("host-pointer") ? (uintptr_t)made.input : made.from, NO_MISTAKE};
  for (uint32_t i = 0; i < sizeof KERNEL_MISTAKES / sizeof *KERNEL_MISTAKES; i++) {
    if (planted(KERNEL_MISTAKES[i])) arguments.mistake = i;
  }
  unsigned blocks = planted("empty-grid") ? 0 : planted("wide-grid") ? 1u << 31 : BLOCKS;
  unsigned threads = planted("large-block") ? 1025 : BLOCK_THREADS;
  unsigned shared_bytes = planted("too-much-shared") ? MAX_SHARED_BYTES + 1 : BLOCK_THREADS * 4;
  if (planted("use-after-free")) must(cuda_driver.cuMemFree_v2(made.from));
  must(cuda_driver.cuLaunchKernel(made.kernel, blocks, planted("tall-grid") ? 65536 : 1, 1, threads, 1, 1, shared_bytes,
                                  made.stream, (void *[]){&arguments}, NULL));
  if (planted("input-overwritten")) must(cuda_driver.cuMemcpyHtoDAsync_v2(made.from, made.input, 4, made.other_stream));
}

static bool download_is_right(void) {
  must(cuda_driver.cuMemcpyDtoHAsync_v2(made.output, made.to, BYTES, made.stream));
  if (!planted("read-before-sync")) must(cuda_driver.cuStreamSynchronize(made.stream));
  must(cuda_driver.cuStreamSynchronize(made.other_stream));
  const uint32_t *result = made.output;
  if (planted("host-reads-device")) memcpy(&result, &made.to, sizeof result);
  for (uint32_t i = 0; i < WORDS; i++) {
    if (result[i] != (i ^ (BLOCK_THREADS - 1))) return false;
  }
  return true;
}

int main(int count, char **arguments) {
  kerf_error error = {"usage: planted NAME"};
  int gpus;
  if (count != 2 || cuda_count(&gpus, &error) != KERF_OK) {
    puts(error.text);
    return 1;
  }
  mistake = arguments[1];
  set_up();
  if (planted("fork")) continue_in_child();
  upload();
  launch();
  puts(download_is_right() ? "right" : "wrong");
  return 0;
}
