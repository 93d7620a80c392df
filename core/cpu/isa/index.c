/* Reading indices, and combining values at them, for every dtype. */
#include "base/scalar.h"
#include "cpu/index_kernels.h"
#include "cpu/isa/typed.h"

#define LOCATE(name, Type)                                                                                        \
  SPECIALISED void locate_as_##name(int64_t *position, const char *from, int64_t stride, int64_t count,           \
                                    int64_t length) {                                                             \
    INDEPENDENT                                                                                                   \
    for (int64_t i = 0; i < count; i++) {                                                                         \
      int64_t index = (int64_t)LOAD(Type, from + i * stride, 0), found = index + (index < 0 ? length : -1);       \
      position[i] = (found >= 0) & (found < length) ? found : 0;                                                  \
    }                                                                                                             \
  }                                                                                                               \
  static void locate_##name(int64_t *position, const char *from, int64_t stride, int64_t count, int64_t length) { \
    if (stride == sizeof(Type))                                                                                   \
      locate_as_##name(position, from, sizeof(Type), count, length);                                              \
    else                                                                                                          \
      locate_as_##name(position, from, stride, count, length);                                                    \
  }

LOCATE(i8, int8_t) /* NOLINT(bugprone-signed-char-misuse,cert-str34-c) */
LOCATE(i16, int16_t)
LOCATE(i32, int32_t)
LOCATE(i64, int64_t)
LOCATE(u8, uint8_t)
LOCATE(u16, uint16_t)
LOCATE(u32, uint32_t)

enum { POINTS_TOGETHER = 4 };

#define DTYPE i8
#define TYPE int8_t
#include "cpu/isa/accumulate.h"

#define DTYPE i16
#define TYPE int16_t
#include "cpu/isa/accumulate.h"

#define DTYPE i32
#define TYPE int32_t
#include "cpu/isa/accumulate.h"

#define DTYPE i64
#define TYPE int64_t
#include "cpu/isa/accumulate.h"

#define DTYPE u8
#define TYPE uint8_t
#include "cpu/isa/accumulate.h"

#define DTYPE u16
#define TYPE uint16_t
#include "cpu/isa/accumulate.h"

#define DTYPE u32
#define TYPE uint32_t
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

const index_kernels ISA(index_kernels) = {
    {[KERF_I8] = locate_i8, locate_i16, locate_i32, locate_i64, locate_u8, locate_u16, locate_u32, locate_i64},
    {accumulate_u8, accumulate_i8, accumulate_i16, accumulate_i32, accumulate_i64, accumulate_u8, accumulate_u16,
     accumulate_u32, accumulate_u64, accumulate_f16, accumulate_bf16, accumulate_f32, accumulate_f64},
};
