#include "driver.h"

#include <stdarg.h>
#include <stdio.h>

#include "platform/system.h"
#include "platform/threads.h"

enum { MAX_GPUS = 64, COMPILER_STACK_BYTES = 8 << 20 };

cuda_driver_table cuda_driver;

static struct {
  os_once once;
  os_mutex lock; /* of `gpu` */
  kerf_error failure;
  int count; /* 0 if loading failed */
  bool is_forked;
  cuda_gpu gpu[MAX_GPUS];
} process = {.once = OS_ONCE_AT_REST, .lock = OS_MUTEX_AT_REST};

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
  const char *reason;
  void *library = os_open_library(OS_CUDA_DRIVER, &reason);
  if (!library) return cuda_fail(outcome, KERF_UNSUPPORTED, "no NVIDIA driver was found (%s)", reason);
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    if (!(*(void **)functions[i].entry = os_find_function(library, functions[i].name)))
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
  if (sizeof(void *) < sizeof(CUdeviceptr)) {
    cuda_fail(&outcome, KERF_UNSUPPORTED, "CUDA needs a 64-bit build of kerf");
    return;
  }
  if (!bind_driver(&outcome)) return;
  os_after_fork(note_fork);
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
  os_run_once(&process.once, load_driver);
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

typedef struct module_load {
  const cuda_gpu *gpu;
  const void *image;
  CUmodule module;
  CUresult result;
  char log[256];
} module_load;

static void load_on_this_thread(void *argument) {
  module_load *load = argument;
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {load->log, (void *)(sizeof load->log - 1)}; /* NOLINT(performance-no-int-to-ptr) */
  if ((load->result = cuda_driver.cuCtxPushCurrent_v2(load->gpu->context)) != CUDA_SUCCESS) return;
  load->result = cuda_driver.cuModuleLoadDataEx(&load->module, load->image, 2, options, values);
  cuda_leave();
}

/* Loading may run the driver's compiler, which gets a thread of its own because the host's stack may be small. */
static CUresult load_module(module_load *load) {
  os_thread thread = {load_on_this_thread, load, COMPILER_STACK_BYTES};
  load->result = CUDA_ERROR_OUT_OF_MEMORY;
  if (os_start_thread(&thread)) os_join_thread(&thread);
  return load->result;
}

bool cuda_compile(const cuda_gpu *gpu, const char *text, CUmodule *module, cuda_outcome *outcome) {
  module_load load = {gpu, text};
  if (load_module(&load) == CUDA_ERROR_INVALID_PTX)
    return cuda_fail(outcome, KERF_DEVICE_FAULT, "the driver refused a kernel that kerf wrote: %s", load.log);
  *module = load.module;
  return cuda_check(outcome, load.result, "compile a kernel");
}

/* An empty kernel shows whether the driver's compiler is installed, and is not switched off. */
static CUresult try_compiler(const cuda_gpu *gpu) {
  module_load load = {gpu, CUDA_PTX_HEADER ".visible .entry kerf_nothing(.param .b8 arguments[8])\n{\nret;\n}\n"};
  return load_module(&load) == CUDA_SUCCESS ? cuda_driver.cuModuleUnload(load.module) : load.result;
}

static bool load_kernels(cuda_gpu *gpu, cuda_outcome *outcome) {
  static const char *const names[] = {
#define KERNEL(name, ...) "kerf_" #name,
#include "kernels/kernels.def"
  };
  module_load load = {gpu, cuda_image, gpu->module};
  CUresult result = gpu->module ? CUDA_SUCCESS : load_module(&load);
  if (result == CUDA_SUCCESS) gpu->module = load.module;
  for (int i = 0; i < KERNEL_COUNT && result == CUDA_SUCCESS; i++)
    result = cuda_driver.cuModuleGetFunction(&gpu->function[i], gpu->module, names[i]);
  const char *needs = "sm_75 or later, and a driver as new as the nvcc that built them";
  if (result == CUDA_SUCCESS) {
    result = try_compiler(gpu);
    needs = "the driver's PTX compiler";
  }
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_OUT_OF_MEMORY)
    return cuda_check(outcome, result, "load kerf's kernels");
  int major = attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, outcome);
  int minor = attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, outcome);
  return cuda_fail(outcome, KERF_UNSUPPORTED,
                   "kerf's kernels do not load on this sm_%d%d GPU: %s (error %d); they need %s", major, minor,
                   describe(result), result, needs);
}

static bool start_gpu(cuda_gpu *gpu, int ordinal, cuda_outcome *outcome) {
  if (!cuda_check(outcome, cuda_driver.cuDeviceGet(&gpu->device, ordinal), "find the GPU")) return false;
  gpu->grid_limit = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, outcome);
  gpu->multiprocessors = attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, outcome);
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
  os_lock(&process.lock);
  if (!gpu->is_ready) gpu->is_ready = start_gpu(gpu, ordinal, outcome);
  os_unlock(&process.lock);
  return outcome->status == KERF_OK ? gpu : NULL;
}

kerf_status cuda_start(int ordinal, kerf_error *error) {
  cuda_outcome outcome = {.error = error};
  cuda_find_gpu(ordinal, &outcome);
  return outcome.status;
}
