/* Combining values at indices, for every dtype. */
#include "base/scalar.h"
#include "cpu/index_kernels.h"
#include "cpu/isa/typed.h"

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
#define ADDS_AS i8
#include "cpu/isa/accumulate.h"

#define DTYPE u16
#define TYPE uint16_t
#define ADDS_AS i16
#include "cpu/isa/accumulate.h"

#define DTYPE u32
#define TYPE uint32_t
#define ADDS_AS i32
#include "cpu/isa/accumulate.h"

#define DTYPE u64
#define TYPE uint64_t
#define ADDS_AS i64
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

const accumulate_kernels ISA(accumulate_kernels) = {
    {accumulate_u8, accumulate_i8, accumulate_i16, accumulate_i32, accumulate_i64, accumulate_u8, accumulate_u16,
     accumulate_u32, accumulate_u64, accumulate_f16, accumulate_bf16, accumulate_f32, accumulate_f64},
};
