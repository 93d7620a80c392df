/* Reading indices, and combining values at them, for every dtype. */
#include "base/scalar.h"
#include "cpu/index_kernels.h"
#include "cpu/isa/typed.h"

enum { POINTS_TOGETHER = 4 };

#define DTYPE i8
#define TYPE int8_t
#define UNSIGNED uint8_t
#define TYPE_MAX INT8_MAX
#include "cpu/isa/locate.h"

#include "cpu/isa/accumulate.h"

#define DTYPE i16
#define TYPE int16_t
#define UNSIGNED uint16_t
#define TYPE_MAX INT16_MAX
#include "cpu/isa/locate.h"

#include "cpu/isa/accumulate.h"

#define DTYPE i32
#define TYPE int32_t
#define UNSIGNED uint32_t
#define TYPE_MAX INT32_MAX
#include "cpu/isa/locate.h"

#include "cpu/isa/accumulate.h"

#define DTYPE i64
#define TYPE int64_t
#define UNSIGNED uint64_t
#define TYPE_MAX INT64_MAX
#include "cpu/isa/locate.h"

#include "cpu/isa/accumulate.h"

#define DTYPE u8
#define TYPE uint8_t
#define UNSIGNED uint8_t
#define TYPE_MAX UINT8_MAX
#include "cpu/isa/locate.h"

#include "cpu/isa/accumulate.h"

#define DTYPE u16
#define TYPE uint16_t
#define UNSIGNED uint16_t
#define TYPE_MAX UINT16_MAX
#include "cpu/isa/locate.h"

#include "cpu/isa/accumulate.h"

#define DTYPE u32
#define TYPE uint32_t
#define UNSIGNED uint32_t
#define TYPE_MAX UINT32_MAX
#include "cpu/isa/locate.h"

#include "cpu/isa/accumulate.h"

#define DTYPE u64
#define TYPE uint64_t
#include "cpu/isa/accumulate.h"

#define DTYPE f16
#define TYPE uint16_t
#define WIDEN scalar_f16_to_f32
#define NARROW scalar_f32_to_f16
#include "cpu/isa/accumulate.h"

#define DTYPE bf16
#define TYPE uint16_t
#define WIDEN scalar_bf16_to_f32
#define NARROW scalar_f32_to_bf16
#include "cpu/isa/accumulate.h"

#define DTYPE f32
#define TYPE float
#include "cpu/isa/accumulate.h"

#define DTYPE f64
#define TYPE double
#include "cpu/isa/accumulate.h"

static bool are_good_u64(const char *indices, int64_t count, int64_t length, bool from_end) {
  (void)from_end;
  return are_good_i64(indices, count, length, false);
}

const index_kernels ISA(index_kernels) = {
    {[KERF_I8] = are_good_i8,
     are_good_i16,
     are_good_i32,
     are_good_i64,
     are_good_u8,
     are_good_u16,
     are_good_u32,
     are_good_u64},
    {[KERF_I8] = locate_i8, locate_i16, locate_i32, locate_i64, locate_u8, locate_u16, locate_u32, locate_i64},
    {accumulate_u8, accumulate_i8, accumulate_i16, accumulate_i32, accumulate_i64, accumulate_u8, accumulate_u16,
     accumulate_u32, accumulate_u64, accumulate_f16, accumulate_bf16, accumulate_f32, accumulate_f64},
};
