/* The driver's types and constants, declared here so that kerf builds without NVIDIA's toolkit. */
#ifndef KERF_CUDA_DRIVER_TYPES_H
#define KERF_CUDA_DRIVER_TYPES_H

#include <stddef.h>

#ifndef CUDA_VERSION
typedef int CUresult, CUdevice, CUdevice_attribute, CUpointer_attribute, CUjit_option;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;

#define CU_STREAM_LEGACY ((CUstream)1)
#define CU_STREAM_PER_THREAD ((CUstream)2)

enum {
#define DRIVER_CONSTANT(name, value) name = (value),
#include "driver.def"
};
#endif

#endif
