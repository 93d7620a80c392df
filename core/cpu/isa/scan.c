/* The kernels of SCAN, for every dtype that it takes. */
#include "base/scalar.h"
#include "cpu/isa/typed.h"
#include "cpu/scan_kernels.h"

#define DTYPE i64
#define TYPE int64_t
#include "cpu/isa/scan.h"

#define DTYPE u64
#define TYPE uint64_t
#include "cpu/isa/scan.h"

#define DTYPE f16
#define TYPE uint16_t
#define WIDEN scalar_f16_to_f32
#define NARROW scalar_f64_to_f16
#include "cpu/isa/scan.h"

#define DTYPE bf16
#define TYPE uint16_t
#define WIDEN scalar_bf16_to_f32
#define NARROW scalar_f64_to_bf16
#include "cpu/isa/scan.h"

#define DTYPE f32
#define TYPE float
#define WIDEN
#define NARROW
#include "cpu/isa/scan.h"

#define DTYPE f64
#define TYPE double
#define WIDEN
#define NARROW
#include "cpu/isa/scan.h"

const scan_kernels ISA(scan_kernels) = {
    {[KERF_I64] = scan_i64, [KERF_U64] = scan_u64, scan_f16, scan_bf16, scan_f32, scan_f64}};
