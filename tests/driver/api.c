/* The test driver's entry points, with the real driver's limits and error codes. */
#include <pthread.h>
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

struct CUmemPoolHandle_st {
  CUcontext context;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner;
static int gpu_count;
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
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: *value = 1; break;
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

/* The kernels are compiled in, so a module is only its context. */
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  ENTER(check_context());
  if ((uintptr_t)image % 8 != 0 || *(const uint32_t *)image != FAT_BINARY_MAGIC)
    return complain(CUDA_ERROR_INVALID_IMAGE, "the image is not an aligned fat binary");
  *module = (CUmodule)current();
  return CUDA_SUCCESS;
}

/* A function belongs to one context, whose number is kept in the handle's low bits. */
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  ENTER(check_context());
  const emulated_kernel *kernel = launch_find_kernel(name);
  if (!kernel) return complain(CUDA_ERROR_NOT_FOUND, "there is no kernel %s", name);
  *function = (CUfunction)((const char *)kernel + ((CUcontext)module - contexts));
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

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
  ENTER(check_context());
  if (properties->allocation_type != CU_MEM_ALLOCATION_TYPE_PINNED ||
      properties->location_type != CU_MEM_LOCATION_TYPE_DEVICE || !is_gpu(properties->location))
    return complain(CUDA_ERROR_INVALID_VALUE, "a pool must be of pinned memory on a GPU");
  if (!(*pool = malloc(sizeof **pool))) return CUDA_ERROR_OUT_OF_MEMORY;
  (*pool)->context = &contexts[properties->location];
  return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  ENTER(check_started());
  log_line("close used=%zu", pool->context->used_bytes);
  free(pool);
  return CUDA_SUCCESS;
}

/* Pools keep nothing here, so that every use after a free is seen. */
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value) {
  ENTER(check_context());
  return pool && value && attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t bytes) {
  return cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream) {
  ENTER(check_stream(&stream));
  if (bytes == 0) return complain(CUDA_ERROR_INVALID_VALUE, "allocation of no bytes");
  CUresult result = memory_reserve(pool->context, bytes, address);
  if (result == CUDA_SUCCESS) stream_enqueue(stream, (operation){.kind = ALLOCATE, .to = *address});
  return result;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  ENTER(check_stream(&stream));
  CUresult result = memory_unreserve(current(), address);
  if (result == CUDA_SUCCESS) stream_enqueue(stream, (operation){.kind = FREE, .to = address});
  return result;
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
