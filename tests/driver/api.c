/* The test driver's entry points, with the real driver's limits and error codes. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "emulator.h"

#pragma GCC visibility push(default)
#define DRIVER_FUNCTION(name, parameters) CUresult name parameters;
#include "driver.def"
/* Lets a check that needs a real GPU see that this is none. */
const char kerf_test_driver[] = "emulated";
#pragma GCC visibility pop

enum { MAX_GPUS = 8, CONTEXT_DEPTH = 16, ARGUMENT_LIMIT = 4096, GRID_YZ_LIMIT = 65535 };
static const uint32_t FAT_BINARY_MAGIC = 0xba55ed50;

/* Without `code`, its kernels are those that were compiled from source. */
struct CUmod_st {
  CUcontext context;
  ptx_module *code;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner;
static int gpu_count;
static long long calls;
static struct CUctx_st contexts[MAX_GPUS];
static _Thread_local CUcontext context_stack[CONTEXT_DEPTH];
static _Thread_local int context_depth;

static CUcontext current(void) { return context_depth ? context_stack[context_depth - 1] : NULL; }
static long long grid_limit(void) { return setting("KERF_TEST_GRID", INT32_MAX); }
static bool is_gpu(CUdevice device) { return device >= 0 && device < gpu_count; }

static CUresult check_started(void) {
  if (owner == getpid()) return CUDA_SUCCESS;
  return complain(CUDA_ERROR_NOT_INITIALIZED, owner ? "call in a forked child" : "call before cuInit");
}

static CUresult check_context(void) {
  CUresult result = check_started();
  if (result != CUDA_SUCCESS) return result;
  return current() ? current()->fault : complain(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
}

static CUresult check_stream(CUstream *stream) {
  CUresult result = check_context();
  return result == CUDA_SUCCESS ? stream_resolve(current(), stream) : result;
}

static void unlock(pthread_mutex_t **held) { pthread_mutex_unlock(*held); }

/* Holds the lock until the function returns, and returns at once if the check fails. */
#define ENTER(check)                                              \
  __attribute__((cleanup(unlock))) pthread_mutex_t *held = &lock; \
  pthread_mutex_lock(held);                                       \
  calls++;                                                        \
  CUresult refusal = (check);                                     \
  if (refusal != CUDA_SUCCESS) return refusal

/* ---- Devices, contexts and modules ---- */

CUresult cuInit(unsigned flags) {
  ENTER(flags != 0 ? CUDA_ERROR_INVALID_VALUE : owner ? check_started() : CUDA_SUCCESS);
  owner = getpid();
  gpu_count = (int)(setting("KERF_TEST_GPUS", 2) < MAX_GPUS ? setting("KERF_TEST_GPUS", 2) : MAX_GPUS);
  return gpu_count > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuGetErrorString(CUresult result, const char **text) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY: *text = "out of memory"; break;
    case CUDA_ERROR_ILLEGAL_ADDRESS: *text = "illegal address"; break;
    case CUDA_ERROR_MISALIGNED_ADDRESS: *text = "misaligned address"; break;
    case CUDA_ERROR_NO_BINARY_FOR_GPU: *text = "no kernel image is available"; break;
    default: *text = "refused by the test driver";
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  ENTER(check_started());
  *count = gpu_count;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER(is_gpu(ordinal) ? check_started() : CUDA_ERROR_INVALID_DEVICE);
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  ENTER(is_gpu(device) ? check_started() : CUDA_ERROR_INVALID_DEVICE);
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: *value = (int)grid_limit(); break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = 7; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = 5; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 1; break;
    default: return complain(CUDA_ERROR_INVALID_VALUE, "attribute %d is not emulated", attribute);
  }
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  ENTER(is_gpu(device) ? check_started() : CUDA_ERROR_INVALID_DEVICE);
  *context = &contexts[device];
  if (!contexts[device].legacy_stream) contexts[device].legacy_stream = stream_create(*context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  ENTER(check_started());
  if (!context || context_depth == CONTEXT_DEPTH)
    return complain(CUDA_ERROR_INVALID_CONTEXT, "no context to push, or pushes without pops");
  context_stack[context_depth++] = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
  ENTER(current() ? check_started() : CUDA_ERROR_INVALID_CONTEXT);
  *context = context_stack[--context_depth];
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
  ENTER(check_context());
  stream_wait_for_all(current());
  return current()->fault;
}

static ptx_module *load_file(const char *path) {
  char *text = NULL;
  FILE *file = fopen(path, "re");
  if (!file || getdelim(&text, &(size_t){0}, '\0', file) < 0 || fclose(file) != 0) abort();
  ptx_module *code = ptx_load(text, 0);
  free(text);
  return code;
}

/* A fat binary stands for the kernels' source, or for the PTX in the file that KERF_TEST_PTX names. */
CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values) {
  ENTER(check_context());
  (void)count, (void)options, (void)values;
  bool is_text = *(const char *)image == '.';
  const char *path = getenv("KERF_TEST_PTX");
  if (!is_text && ((uintptr_t)image % 8 != 0 || *(const uint32_t *)image != FAT_BINARY_MAGIC))
    return complain(CUDA_ERROR_INVALID_IMAGE, "the image is not an aligned fat binary");
  if (!is_text && setting("KERF_TEST_OLD_GPU", 0)) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  if (is_text && setting("CUDA_DISABLE_PTX_JIT", 0)) return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
  struct CUmod_st made = {current(), is_text ? ptx_load(image, log_module(image)) : path ? load_file(path) : NULL};
  if ((is_text || path) && !made.code) return CUDA_ERROR_INVALID_PTX;
  if (!(*module = malloc(sizeof made))) abort();
  **module = made;
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  ENTER(check_context());
  if (module->context != current() || stream_has_launch_from(module->code))
    return complain(CUDA_ERROR_INVALID_VALUE, "the module is of another context, or one of its kernels is queued");
  if (module->code) ptx_unload(module->code);
  free(module);
  return CUDA_SUCCESS;
}

/* A function belongs to one context, whose number is kept in the handle's low bits. */
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  ENTER(check_context());
  const emulated_kernel *kernel = module->code ? ptx_find_kernel(module->code, name) : launch_find_kernel(name);
  if (!kernel) return complain(CUDA_ERROR_NOT_FOUND, "there is no kernel %s", name);
  *function = (CUfunction)((const char *)kernel + (module->context - contexts));
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void **parameters,
                        void **extra) {
  ENTER(check_stream(&stream));
  uintptr_t gpu = (uintptr_t)function % MAX_GPUS;
  const emulated_kernel *kernel = (const emulated_kernel *)((const char *)function - gpu);
  if (&contexts[gpu] != current()) return complain(CUDA_ERROR_INVALID_HANDLE, "the kernel is of another context");
  if (grid_x == 0 || grid_x > grid_limit() || grid_y - 1 >= GRID_YZ_LIMIT || grid_z - 1 >= GRID_YZ_LIMIT)
    return complain(CUDA_ERROR_INVALID_VALUE, "a grid of %u by %u by %u is empty or too large", grid_x, grid_y, grid_z);
  if (block_x == 0 || block_x > kernel->most_threads || block_x > MAX_BLOCK_THREADS)
    return complain(CUDA_ERROR_INVALID_VALUE, "a block of %u threads is empty or too large", block_x);
  if (shared_bytes > SHARED_LIMIT || kernel->argument_bytes > ARGUMENT_LIMIT)
    return complain(CUDA_ERROR_INVALID_VALUE, "too much shared memory, or too many arguments");
  if (grid_y * grid_z != 1 || block_y != 1 || block_z != 1 || extra)
    return complain(CUDA_ERROR_INVALID_VALUE, "only one dimension and plain parameters are emulated");
  void *arguments = malloc(kernel->argument_bytes);
  if (!arguments) return CUDA_ERROR_OUT_OF_MEMORY;
  memcpy(arguments, parameters[0], kernel->argument_bytes);
  stream_enqueue(stream, (operation){.kind = LAUNCH, .launch = {kernel, grid_x, block_x, shared_bytes, arguments}});
  return CUDA_SUCCESS;
}

/* ---- Streams and events ---- */

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  ENTER(check_context());
  if (flags != CU_STREAM_NON_BLOCKING) return complain(CUDA_ERROR_INVALID_VALUE, "blocking streams are not emulated");
  return (*stream = stream_create(current())) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  ENTER(check_stream(&stream));
  stream_destroy(stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER(check_stream(&stream));
  struct CUevent_st end = stream_mark(stream);
  stream_wait_on_host(&end);
  log_line("synchronize calls=%lld used=%zu", calls, current()->used_bytes);
  return current()->fault;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  ENTER(flags == 0 ? check_stream(&stream) : CUDA_ERROR_INVALID_VALUE);
  stream_enqueue(stream, (operation){.kind = WAIT, .event = *event});
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  ENTER(flags == CU_EVENT_DISABLE_TIMING ? check_context() : CUDA_ERROR_INVALID_VALUE);
  if (!(*event = calloc(1, sizeof **event))) return CUDA_ERROR_OUT_OF_MEMORY;
  (*event)->context = current();
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event) {
  ENTER(check_started());
  free(event);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER(check_stream(&stream));
  if (event->context != current()) return complain(CUDA_ERROR_INVALID_HANDLE, "the event is of another context");
  *event = stream_mark(stream);
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER(check_context());
  stream_wait_on_host(event);
  return current()->fault;
}

/* ---- Memory ---- */

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
  ENTER(check_context());
  if (bytes == 0) return complain(CUDA_ERROR_INVALID_VALUE, "allocation of no bytes");
  return memory_allocate(current(), bytes, address);
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  ENTER(check_context());
  return memory_free(current(), address);
}

/* It knows only pinned memory. Of any other, as of a pointer that CUDA does not know, the attributes are zero. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values, CUdeviceptr address) {
  ENTER(check_context());
  size_t bytes;
  const void *memory;
  memcpy(&memory, &address, sizeof memory);
  const char *start = pinned_find(memory, &bytes);
  for (unsigned i = 0; i < count; i++) {
    switch (attributes[i]) {
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)values[i] = start ? CU_MEMORYTYPE_HOST : 0; break;
      case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *(CUdeviceptr *)values[i] = (uintptr_t)start; break;
      case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)values[i] = bytes; break;
      default: return complain(CUDA_ERROR_INVALID_VALUE, "attribute %d is not emulated", attributes[i]);
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
  ENTER(flags == 0 ? check_context() : CUDA_ERROR_INVALID_VALUE);
  return (*memory = pinned_allocate(bytes)) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFreeHost(void *memory) {
  ENTER(check_started());
  return pinned_release(memory);
}

static CUresult enqueue_copy(CUstream stream, operation work) {
  ENTER(check_stream(&stream));
  if (work.bytes > 0) stream_enqueue(stream, work);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  return enqueue_copy(stream, (operation){.kind = UPLOAD, .to = to, .host = (void *)from, .bytes = bytes});
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return enqueue_copy(stream, (operation){.kind = DOWNLOAD, .from = from, .host = to, .bytes = bytes});
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return enqueue_copy(stream, (operation){.kind = COPY, .to = to, .from = from, .bytes = bytes});
}
