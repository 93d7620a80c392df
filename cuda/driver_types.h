/* The driver's types and constants, declared here so that kerf builds without NVIDIA's toolkit. */
#ifndef KERF_CUDA_DRIVER_TYPES_H
#define KERF_CUDA_DRIVER_TYPES_H

#include <stddef.h>

typedef struct driver_pool_properties {
  int allocation_type, handle_types, location_type, location;
  unsigned long long reserved[9];
} driver_pool_properties;

#ifndef CUDA_VERSION
typedef int CUresult, CUdevice, CUdevice_attribute, CUmemPool_attribute;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUmemPoolHandle_st *CUmemoryPool;
typedef driver_pool_properties CUmemPoolProps;

#define CU_STREAM_LEGACY ((CUstream)1)
#define CU_STREAM_PER_THREAD ((CUstream)2)

enum {
#define DRIVER_CONSTANT(name, value) name = (value),
#include "driver.def"
};
#endif

#endif
