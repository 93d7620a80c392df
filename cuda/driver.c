#include "driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_GPUS = 64 };

cuda_driver_table cuda_driver;

static struct {
  pthread_once_t once;
  pthread_mutex_t lock; /* of `gpu` */
  kerf_error failure;
  int count; /* 0 if loading failed */
  bool is_forked;
  cuda_gpu gpu[MAX_GPUS];
} process = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

bool cuda_fail(cuda_outcome *outcome, kerf_status status, const char *format, ...) {
  if (outcome->status != KERF_OK) return false;
  outcome->status = status;
  if (!outcome->error) return false;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(outcome->error->text, sizeof outcome->error->text, format, arguments);
  va_end(arguments);
  return false;
}

static const char *describe(CUresult result) {
  const char *text = NULL;
  return cuda_driver.cuGetErrorString(result, &text) == CUDA_SUCCESS ? text : "unknown error";
}

bool cuda_check(cuda_outcome *outcome, CUresult result, const char *doing) {
  if (result == CUDA_SUCCESS) return outcome->status == KERF_OK;
  kerf_status status = result == CUDA_ERROR_OUT_OF_MEMORY ? KERF_NO_MEMORY : KERF_DEVICE_FAULT;
  return cuda_fail(outcome, status, "CUDA failed to %s: %s (error %d)", doing, describe(result), result);
}

static void note_fork(void) { process.is_forked = true; }
bool cuda_is_forked(void) { return process.is_forked; }

static bool refuse_fork(cuda_outcome *outcome) {
  return cuda_fail(outcome, KERF_UNSUPPORTED, "CUDA does not work in a process forked after CUDA was first used");
}

static bool bind_driver(cuda_outcome *outcome) {
  static const struct {
    const char *name;
    void *entry;
  } functions[] = {
#define DRIVER_FUNCTION(name, parameters) {#name, &cuda_driver.name},
#include "driver.def"
  };
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return cuda_fail(outcome, KERF_UNSUPPORTED, "no NVIDIA driver was found (%s)", dlerror());
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    if (!(*(void **)functions[i].entry = dlsym(library, functions[i].name)))
      return cuda_fail(outcome, KERF_UNSUPPORTED, "the NVIDIA driver is too old: it lacks %s", functions[i].name);
  }
  return true;
}

static void load_driver(void) {
  cuda_outcome outcome = {.error = &process.failure};
  if (!cuda_image) {
    cuda_fail(&outcome, KERF_UNSUPPORTED, "this build of kerf has no CUDA kernels: rebuild it with nvcc on the PATH");
    return;
  }
  if (!bind_driver(&outcome)) return;
  pthread_atfork(NULL, NULL, note_fork);
  int count = 0;
  CUresult result = cuda_driver.cuInit(0);
  if (result == CUDA_SUCCESS) result = cuda_driver.cuDeviceGetCount(&count);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_NO_DEVICE) {
    cuda_fail(&outcome, KERF_UNSUPPORTED, "the NVIDIA driver did not start: %s (error %d)", describe(result), result);
  } else if (count == 0) {
    cuda_fail(&outcome, KERF_UNSUPPORTED, "the NVIDIA driver found no GPU");
  } else {
    process.count = count < MAX_GPUS ? count : MAX_GPUS;
  }
}

static bool require_driver(cuda_outcome *outcome) {
  if (process.is_forked) return refuse_fork(outcome);
  pthread_once(&process.once, load_driver);
  return process.count > 0 || cuda_fail(outcome, KERF_UNSUPPORTED, "%s", process.failure.text);
}

kerf_status cuda_count(int *count, kerf_error *error) {
  cuda_outcome outcome = {.error = error};
  *count = require_driver(&outcome) ? process.count : 0;
  return outcome.status;
}

bool cuda_enter(const cuda_gpu *gpu, cuda_outcome *outcome) {
  if (process.is_forked) return refuse_fork(outcome);
  return cuda_check(outcome, cuda_driver.cuCtxPushCurrent_v2(gpu->context), "enter its context");
}

void cuda_leave(void) {
  CUcontext left;
  cuda_driver.cuCtxPopCurrent_v2(&left);
}

static int attribute(const cuda_gpu *gpu, CUdevice_attribute which, cuda_outcome *outcome) {
  int value = 0;
  cuda_check(outcome, cuda_driver.cuDeviceGetAttribute(&value, which, gpu->device), "describe the GPU");
  return value;
}

static bool load_kernels(cuda_gpu *gpu, cuda_outcome *outcome) {
  static const char *const names[] = {
#define KERNEL(name, ...) "kerf_" #name,
#include "kernels/kernels.def"
  };
  CUresult result = gpu->module ? CUDA_SUCCESS : cuda_driver.cuModuleLoadData(&gpu->module, cuda_image);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_OUT_OF_MEMORY) {
    int major = attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, outcome);
    int minor = attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, outcome);
    return cuda_fail(outcome, KERF_UNSUPPORTED,
                     "kerf's kernels do not load on this sm_%d%d GPU: %s (error %d); they need sm_75 or later, and a "
                     "driver as new as the nvcc that built them",
                     major, minor, describe(result), result);
  }
  for (int i = 0; i < KERNEL_COUNT && result == CUDA_SUCCESS; i++)
    result = cuda_driver.cuModuleGetFunction(&gpu->function[i], gpu->module, names[i]);
  return cuda_check(outcome, result, "load kerf's kernels");
}

static bool start_gpu(cuda_gpu *gpu, int ordinal, cuda_outcome *outcome) {
  if (!cuda_check(outcome, cuda_driver.cuDeviceGet(&gpu->device, ordinal), "find the GPU")) return false;
  gpu->grid_limit = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, outcome);
  gpu->multiprocessors = attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, outcome);
  if (!attribute(gpu, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, outcome))
    return cuda_fail(outcome, KERF_UNSUPPORTED, "the driver has no memory pools for cuda:%d", ordinal);
  if (!gpu->context) cuda_check(outcome, cuda_driver.cuDevicePrimaryCtxRetain(&gpu->context, gpu->device), "start");
  if (outcome->status != KERF_OK || !cuda_enter(gpu, outcome)) return false;
  bool is_loaded = load_kernels(gpu, outcome);
  cuda_leave();
  return is_loaded;
}

const cuda_gpu *cuda_find_gpu(int ordinal, cuda_outcome *outcome) {
  if (!require_driver(outcome)) return NULL;
  if (ordinal < 0 || ordinal >= process.count) {
    cuda_fail(outcome, KERF_UNSUPPORTED, "there is no cuda:%d; the last GPU is cuda:%d", ordinal, process.count - 1);
    return NULL;
  }
  cuda_gpu *gpu = &process.gpu[ordinal];
  pthread_mutex_lock(&process.lock);
  if (!gpu->is_ready) gpu->is_ready = start_gpu(gpu, ordinal, outcome);
  pthread_mutex_unlock(&process.lock);
  return outcome->status == KERF_OK ? gpu : NULL;
}
