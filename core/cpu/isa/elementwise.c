/* A row kernel for each line of elementwise.def in each dtype of its domain that has no link, and for WHERE in each
 * width. */

/* These kernels are long chains of dependent operations. On x86, GCC interleaves neighbouring vectors only if asked. */
#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC optimize("schedule-insns", "sched-pressure", "fp-contract=off", "no-math-errno", "no-trapping-math")
#endif

#include "cpu/chains.h"
#include "cpu/isa/row_loop.h"

#define CALL_1(function, x, y) function(x)
#define CALL_2(function, x, y) function(x, y)

#define ATTEMPT(constant, dtype, Type, name, call) \
  ROW_ELEMENT(try_##name##_##dtype, Type, Type, Type, call(scalar_try_##name##_##dtype, x, y))
FOR_FLOATS(ATTEMPT, mod, CALL_2)
FOR_FLOATS(ATTEMPT, idiv, CALL_2)

/* Integers under 2^50 in magnitude pass to f64 and back by an addition, and divide there exactly, in vectors. */
SPECIALISED bool divide_block_in_floats(bool wants_remainder, char *to, const char *a, const char *b) {
  const double rounder = 0x1.8p52;
  const uint64_t zero = scalar_f64_bits(rounder);
  uint64_t result[ROW_BLOCK], too_large = 0;
  for (int i = 0; i < ROW_BLOCK; i++) {
    uint64_t x = LOAD(uint64_t, a, i), y = LOAD(uint64_t, b, i), half = UINT64_C(1) << 50;
    double dividend = scalar_f64_from_bits(x + zero) - rounder, divisor = scalar_f64_from_bits(y + zero) - rounder;
    double quotient = floor(dividend / divisor), wanted = wants_remainder ? dividend - quotient * divisor : quotient;
    result[i] = (scalar_f64_bits(wanted + rounder) - zero) & (0 - (uint64_t)(y != 0));
    too_large |= (x + half) | (y + half);
  }
  if (too_large >> 51) return false;
  memcpy(to, result, sizeof result);
  return true;
}

SPECIALISED void divide_i64(bool wants_remainder, row_element element, int64_t count, char *to, row_input a,
                            row_input b) {
  for (int64_t first = 0; first < count; first += ROW_BLOCK) {
    row_input x = {a.at + (first & a.mask) * 8, a.mask}, y = {b.at + (first & b.mask) * 8, b.mask};
    int64_t left = cpu_min(count - first, ROW_BLOCK);
    if (left < ROW_BLOCK || !divide_block_in_floats(wants_remainder, to + first * 8, x.at, y.at))
      row_one_by_one(element, (row_widths){8, 8, 8}, left, to + first * 8, x, y, y);
  }
}

#define TIMES_RECIPROCAL(x, y) (uint16_t)((uint32_t)(uint16_t)(x) * (y) >> 16)
ROW_ELEMENT(byte_quotient, uint8_t, uint8_t, uint16_t, TIMES_RECIPROCAL(x, y))
ROW_ELEMENT(byte_remainder, uint8_t, uint8_t, uint16_t, x - TIMES_RECIPROCAL(x, y) * z)

/* For a divisor of 2 or more, a 16-bit reciprocal that is rounded up gives every byte's quotient exactly. */
SPECIALISED void divide_bytes_by(row_element element, int64_t count, char *to, row_input a, uint8_t divisor) {
  uint16_t reciprocal[ROW_BLOCK], repeated[ROW_BLOCK];
  for (int i = 0; i < ROW_BLOCK; i++) reciprocal[i] = (uint16_t)(UINT16_MAX / divisor + 1), repeated[i] = divisor;
  row_in_blocks(element, (row_widths){1, 1, 2}, count, to, a, (row_input){(char *)reciprocal},
                (row_input){(char *)repeated});
}

/* The branch-free form of a float op that has one. */
SPECIALISED row_element attempt_at(kerf_opcode opcode, kerf_dtype dtype) {
  if (dtype != KERF_F32 && dtype != KERF_F64) return NULL;
  bool is_f32 = dtype == KERF_F32;
  switch (opcode) {
    case KERF_OP_MOD: return is_f32 ? try_mod_f32 : try_mod_f64;
    case KERF_OP_IDIV: return is_f32 ? try_idiv_f32 : try_idiv_f64;
    default: return NULL;
  }
}

/* The arguments up to `width` are constants, so one loop is left. */
SPECIALISED void best_loop(kerf_opcode opcode, kerf_dtype dtype, row_element element, row_widths width, int64_t count,
                           char *to, row_input a, row_input b) {
  bool divides = opcode == KERF_OP_IDIV || opcode == KERF_OP_MOD;
  bool has_branches = (opcode >= KERF_OP_SIN && opcode <= KERF_OP_TAN) || (opcode == KERF_OP_POW && dtype < KERF_F32);
  if (attempt_at(opcode, dtype))
    row_by_attempts(attempt_at(opcode, dtype), element, width.a, count, to, a, b);
  else if (divides && dtype == KERF_I64 && VECTOR_BYTES > 16)
    divide_i64(opcode == KERF_OP_MOD, element, count, to, a, b);
  else if (divides && dtype == KERF_U8 && b.mask == 0 && (uint8_t)*b.at > 1)
    divide_bytes_by(opcode == KERF_OP_MOD ? byte_remainder : byte_quotient, count, to, a, (uint8_t)*b.at);
  else if (has_branches || (divides && width.a == 8))
    row_one_by_one(element, width, count, to, a, b, b);
  else
    row_in_blocks(element, width, count, to, a, b, b);
}

#define RESULT(dtype, name, call) TYPE_OF(call(scalar_##name##_##dtype, 0, 0))
#define DEFINE(constant, dtype, Type, opcode, name, call)                                                           \
  ROW_ELEMENT(name##_##dtype##_element, RESULT(dtype, name, call), Type, Type, call(scalar_##name##_##dtype, x, y)) \
  static void name##_##dtype(int64_t count, char *to, const row_input *a, const row_input *b, const row_input *c) { \
    (void)c;                                                                                                        \
    row_widths width = {sizeof(RESULT(dtype, name, call)), sizeof(Type), sizeof(Type)};                             \
    best_loop(opcode, KERF_##constant, name##_##dtype##_element, width, count, to, *a, *b);                         \
  }
#define KERF_ELEMENTWISE(opcode, name, operands, domain, typing) \
  FOR_##domain(DEFINE, KERF_OP_##opcode, name, CALL_##operands)
#include "base/elementwise.def"

/* X(constant, dtype, C type, integer as wide, opcode, name, test, call) for each op with a shortcut. */
#define IN_FLOATS(X, ...) X(F32, f32, float, int32_t, __VA_ARGS__) X(F64, f64, double, int64_t, __VA_ARGS__)
#define FOR_SHORTCUTS(X)                    \
  IN_FLOATS(X, EXP, exp, exponent, CALL_1)  \
  IN_FLOATS(X, LOG, log, logarithm, CALL_1) \
  IN_FLOATS(X, SIN, sin, angle, CALL_1)     \
  IN_FLOATS(X, COS, cos, angle, CALL_1)     \
  IN_FLOATS(X, TAN, tan, angle, CALL_1)     \
  X(F32, f32, float, int32_t, POW, pow, power, CALL_2)

#define SHORTCUT(constant, dtype, Type, Mask, opcode, name, test, call)                                          \
  ROW_ELEMENT(test_##name##_##dtype, Mask, Type, Type, call(scalar_is_usual_##test##_##dtype, x, y) ? 0 : -1)    \
  ROW_ELEMENT(usual_##name##_##dtype, Type, Type, Type, call(scalar_usual_##name##_##dtype, x, y))               \
  static void quick_##name##_##dtype(int64_t count, char *to, const row_input *a, const row_input *b,            \
                                     const row_input *c) {                                                       \
    (void)c;                                                                                                     \
    row_by_shortcut((row_shortcut){test_##name##_##dtype, usual_##name##_##dtype}, name##_##dtype, sizeof(Type), \
                    count, to, *a, *b);                                                                          \
  }
FOR_SHORTCUTS(SHORTCUT)

ROW_KERNEL(where_1, row_in_blocks, uint8_t, uint8_t, uint8_t, x ? y : z)
ROW_KERNEL(where_2, row_in_blocks, uint16_t, uint8_t, uint16_t, x ? y : z)
ROW_KERNEL(where_4, row_in_blocks, uint32_t, uint8_t, uint32_t, x ? y : z)
ROW_KERNEL(where_8, row_in_blocks, uint64_t, uint8_t, uint64_t, x ? y : z)

#define IS_BUILT(opcode, dtype) \
  (ISA(is_widest) ? ROW_IS_COSTLY(opcode, dtype) : (dtype) < KERF_F32 || LINK_OF(opcode) == LINK_NONE)

#pragma GCC diagnostic ignored "-Woverride-init" /* a shortcut takes the place of its general kernel */
const row_elementwise ISA(elementwise_rows) = {{
#define ENTRY(constant, dtype, Type, opcode, name) \
  [opcode][KERF_##constant] = IS_BUILT(opcode, KERF_##constant) ? name##_##dtype : NULL,
#define KERF_ELEMENTWISE(opcode, name, operands, domain, typing) FOR_##domain(ENTRY, KERF_OP_##opcode, name)
#include "base/elementwise.def"
#define KERF_DTYPE(constant, name, long_name, Type, family)        \
  [KERF_OP_WHERE][KERF_##constant] = sizeof(Type) == 1   ? where_1 \
                                     : sizeof(Type) == 2 ? where_2 \
                                     : sizeof(Type) == 4 ? where_4 \
                                                         : where_8,
#include "base/dtypes.def"
#define SHORTCUT_ENTRY(constant, dtype, Type, Mask, opcode, name, ...) \
  [KERF_OP_##opcode][KERF_##constant] = quick_##name##_##dtype,
    FOR_SHORTCUTS(SHORTCUT_ENTRY)}};
