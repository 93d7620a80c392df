/* The kernels of CUMSUM and RESAMPLE, for every dtype that they take. */
#include "cpu/lines.h"

#include "base/scalar.h"
#include "cpu/isa/typed.h"

#define DTYPE u64
#define TYPE uint64_t
#define SUM uint64_t
#define WIDEN
#define NARROW
#include "cpu/isa/scan.h"

#define DTYPE f16
#define TYPE uint16_t
#define SUM double
#define WIDEN scalar_f16_to_f32
#define NARROW scalar_f64_to_f16
#include "cpu/isa/scan.h"

#define DTYPE bf16
#define TYPE uint16_t
#define SUM double
#define WIDEN scalar_bf16_to_f32
#define NARROW scalar_f64_to_bf16
#include "cpu/isa/scan.h"

#define DTYPE f32
#define TYPE float
#define SUM double
#define WIDEN
#define NARROW
#include "cpu/isa/scan.h"

#define DTYPE f64
#define TYPE double
#define SUM double
#define WIDEN
#define NARROW
#include "cpu/isa/scan.h"

#define DTYPE f32
#define TYPE float
#include "cpu/isa/filter.h"

#define DTYPE f64
#define TYPE double
#include "cpu/isa/filter.h"

const line_kernels ISA(line_kernels) = {
    {[KERF_I64] = scan_u64, [KERF_U64] = scan_u64, scan_f16, scan_bf16, scan_f32, scan_f64},
    {[KERF_F32] = filter_f32, filter_f64},
};
