/* The kernels of MATMUL. Signed and unsigned products wrap to the same bits, so integers need one kernel per width. */
#include "cpu/gemm_kernels.h"

#include "cpu/isa/typed.h"

#define DTYPE u8
#define TYPE uint8_t
#define PROMOTED uint32_t
#include "cpu/isa/gemm.h"

#define DTYPE u16
#define TYPE uint16_t
#define PROMOTED uint32_t
#include "cpu/isa/gemm.h"

#define DTYPE u32
#define TYPE uint32_t
#define PROMOTED uint32_t
#include "cpu/isa/gemm.h"

#define DTYPE u64
#define TYPE uint64_t
#define PROMOTED uint64_t
#include "cpu/isa/gemm.h"

#define DTYPE f32
#define TYPE float
#define PROMOTED float
#include "cpu/isa/gemm.h"

#define DTYPE f64
#define TYPE double
#define PROMOTED double
#include "cpu/isa/gemm.h"

#define BY_WIDTH(kernel) kernel##_u8, kernel##_u16, kernel##_u32, kernel##_u64
#define BY_DTYPE(kernel) \
  { [KERF_I8] = BY_WIDTH(kernel), BY_WIDTH(kernel), [KERF_F32] = kernel##_f32, kernel##_f64 }

const gemm_kernels ISA(gemm_kernels) = {BY_DTYPE(multiply_panel), BY_DTYPE(multiply_small)};
