/* Reading indices of every dtype. */
#include "cpu/index_kernels.h"
#include "cpu/isa/typed.h"

#define DTYPE i8
#define TYPE int8_t
#define UNSIGNED uint8_t
#define TYPE_MAX INT8_MAX
#include "cpu/isa/locate.h"

#define DTYPE i16
#define TYPE int16_t
#define UNSIGNED uint16_t
#define TYPE_MAX INT16_MAX
#include "cpu/isa/locate.h"

#define DTYPE i32
#define TYPE int32_t
#define UNSIGNED uint32_t
#define TYPE_MAX INT32_MAX
#include "cpu/isa/locate.h"

#define DTYPE i64
#define TYPE int64_t
#define UNSIGNED uint64_t
#define TYPE_MAX INT64_MAX
#include "cpu/isa/locate.h"

#define DTYPE u8
#define TYPE uint8_t
#define UNSIGNED uint8_t
#define TYPE_MAX UINT8_MAX
#include "cpu/isa/locate.h"

#define DTYPE u16
#define TYPE uint16_t
#define UNSIGNED uint16_t
#define TYPE_MAX UINT16_MAX
#include "cpu/isa/locate.h"

#define DTYPE u32
#define TYPE uint32_t
#define UNSIGNED uint32_t
#define TYPE_MAX UINT32_MAX
#include "cpu/isa/locate.h"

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
};
