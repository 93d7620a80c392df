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

/* `computed` is the dtype whose maths it uses. */
#define ACCUMULATE(name, Type, computed, widen, narrow)                                                         \
  SPECIALISED void accumulate_as_##name(kerf_opcode combine, index_row row, int64_t elements) {                 \
    for (int64_t i = 0; i < row.count; i++, row.plain += row.plain_stride, row.indexed += row.indexed_stride) { \
      compute_prefetch(row.coming, i *row.coming_stride);                                                       \
      compute_prefetch(row.plain, 1024);                                                                        \
      if (row.position[i] < row.low || row.position[i] >= row.high) continue;                                   \
      char *to = row.indexed + row.position[i] * row.stride;                                                    \
      INDEPENDENT                                                                                               \
      for (int64_t k = 0; k < elements; k++) {                                                                  \
        Type a = LOAD(Type, to, k), b = LOAD(Type, row.plain, k);                                               \
        STORE(Type, to, k,                                                                                      \
              narrow(combine == KERF_OP_ADD       ? scalar_add_##computed(widen(a), widen(b))                   \
                     : combine == KERF_OP_MINIMUM ? scalar_minimum_##computed(widen(a), widen(b))               \
                                                  : scalar_maximum_##computed(widen(a), widen(b))));            \
      }                                                                                                         \
    }                                                                                                           \
  }                                                                                                             \
  SPECIALISED void accumulate_by_##name(kerf_opcode combine, const index_row *row) {                            \
    int64_t elements = row->width / (int64_t)sizeof(Type);                                                      \
    bool is_common = combine == KERF_OP_ADD && sizeof(Type) >= 4;                                               \
    if (elements == 1)                                                                                          \
      accumulate_as_##name(combine, *row, 1);                                                                   \
    else if (is_common && elements == 2)                                                                        \
      accumulate_as_##name(combine, *row, 2);                                                                   \
    else if (is_common && elements == 3)                                                                        \
      accumulate_as_##name(combine, *row, 3);                                                                   \
    else                                                                                                        \
      accumulate_as_##name(combine, *row, elements);                                                            \
  }                                                                                                             \
  static void accumulate_##name(kerf_opcode combine, const index_row *row) {                                    \
    if (combine == KERF_OP_ADD) accumulate_by_##name(KERF_OP_ADD, row);                                         \
    if (combine == KERF_OP_MINIMUM) accumulate_by_##name(KERF_OP_MINIMUM, row);                                 \
    if (combine == KERF_OP_MAXIMUM) accumulate_by_##name(KERF_OP_MAXIMUM, row);                                 \
  }

ACCUMULATE(i8, int8_t, i8, , (int8_t))
ACCUMULATE(i16, int16_t, i16, , (int16_t))
ACCUMULATE(i32, int32_t, i32, , )
ACCUMULATE(i64, int64_t, i64, , )
ACCUMULATE(u8, uint8_t, u8, , (uint8_t))
ACCUMULATE(u16, uint16_t, u16, , (uint16_t))
ACCUMULATE(u32, uint32_t, u32, , )
ACCUMULATE(u64, uint64_t, u64, , )
ACCUMULATE(f16, uint16_t, f32, scalar_f16_to_f32, scalar_f32_to_f16)
ACCUMULATE(bf16, uint16_t, f32, scalar_bf16_to_f32, scalar_f32_to_bf16)
ACCUMULATE(f32, float, f32, , )
ACCUMULATE(f64, double, f64, , )

const index_kernels ISA(index_kernels) = {
    {[KERF_I8] = locate_i8, locate_i16, locate_i32, locate_i64, locate_u8, locate_u16, locate_u32, locate_i64},
    {accumulate_u8, accumulate_i8, accumulate_i16, accumulate_i32, accumulate_i64, accumulate_u8, accumulate_u16,
     accumulate_u32, accumulate_u64, accumulate_f16, accumulate_bf16, accumulate_f32, accumulate_f64},
};
