/* NVIDIA's driver, loaded on first use, and what the whole process shares of each GPU. */
#ifndef KERF_CUDA_DRIVER_H
#define KERF_CUDA_DRIVER_H

#include "driver_types.h"
#include "kerf_device.h"
#include "platform/compiler.h"

typedef struct cuda_driver_table {
#define DRIVER_FUNCTION(name, parameters) TYPE_OF(CUresult parameters) * (name);
#include "driver.def"
} cuda_driver_table;

/* Filled once cuda_count has succeeded. */
extern cuda_driver_table cuda_driver;

/* The fat binary of the fixed kernels, and the PTX of kernels/library.cu. Both are NULL in a build without nvcc. */
extern const void *const cuda_image;
extern const char *const cuda_library;

/* The oldest version that has every instruction in use, so that a driver older than the toolkit can compile it. */
#define CUDA_PTX_HEADER ".version 7.0\n.target sm_75\n.address_size 64\n"

typedef enum cuda_kernel {
#define KERNEL(name, ...) KERNEL_##name,
#include "kernels/kernels.def"
  KERNEL_COUNT
} cuda_kernel;

/* Lives as long as the process. The context is the primary one, which the host shares, so it is never released. */
typedef struct cuda_gpu {
  CUdevice device;
  CUcontext context;
  CUmodule module;
  CUfunction function[KERNEL_COUNT];
  int grid_limit, multiprocessors;
  bool is_ready;
} cuda_gpu;

/* A sequence of driver calls. The first failure is kept, and `error` may be NULL. */
typedef struct cuda_outcome {
  kerf_status status;
  kerf_error *error;
} cuda_outcome;

/* These return whether all has gone well so far. `doing` completes "CUDA failed to ...". */
bool cuda_check(cuda_outcome *outcome, CUresult result, const char *doing);
bool cuda_fail(cuda_outcome *outcome, kerf_status status, const char *format, ...) PRINTF_LIKE(3, 4);

const cuda_gpu *cuda_find_gpu(int ordinal, cuda_outcome *outcome);

/* Has the driver compile PTX for the GPU. */
bool cuda_compile(const cuda_gpu *gpu, const char *text, CUmodule *module, cuda_outcome *outcome);

/* Makes the GPU's context current. If that succeeds, cuda_leave must follow, which restores the host's own. */
bool cuda_enter(const cuda_gpu *gpu, cuda_outcome *outcome);
void cuda_leave(void);

/* A forked child must not touch the driver, nor a lock that one of its parent's threads may have held. */
bool cuda_is_forked(void);

#endif
