/* The loops of row kernels. Each kernel passes in a function for one element, which is inlined and vectorised. */
#ifndef KERF_CPU_ISA_ROW_LOOP_H
#define KERF_CPU_ISA_ROW_LOOP_H

#include "base/scalar.h"
#include "cpu/isa/typed.h"
#include "cpu/rows.h"

typedef void (*row_element)(char *to, const char *a, const char *b, const char *c);

typedef struct row_widths {
  int to, a, b; /* c is as wide as b */
} row_widths;

SPECIALISED void row_in_blocks(row_element element, row_widths width, int64_t count, char *to, row_input a, row_input b,
                               row_input c) {
  int64_t next = 0, last = cpu_max(count - ROW_BLOCK, 0);
  /* A block of bytes is a single vector, which takes less time than the loop round it. */
  bool has_bytes = VECTOR_BYTES > 16 && width.to == 1 && width.a == 1 && width.b == 1;
  for (; has_bytes && next + ROW_BLOCK_BYTES / 2 <= count; next += ROW_BLOCK_BYTES / 2) {
    const char *x = a.at + (next & a.mask), *y = b.at + (next & b.mask), *z = c.at + (next & c.mask);
    INDEPENDENT
    for (int i = 0; i < ROW_BLOCK_BYTES / 2; i++) element(to + next + i, x + i, y + i, z + i);
  }
  for (; next < count; next += ROW_BLOCK) {
    int64_t first = cpu_min(next, last);
    char *out = to + first * width.to;
    const char *x = a.at + (first & a.mask) * width.a;
    const char *y = b.at + (first & b.mask) * width.b, *z = c.at + (first & c.mask) * width.b;
    INDEPENDENT
    for (int i = 0; i < ROW_BLOCK; i++) element(out + i * width.to, x + i * width.a, y + i * width.b, z + i * width.b);
  }
}

/* For elements that cannot be vectorised, where filling a block would only waste time. */
SPECIALISED void row_one_by_one(row_element element, row_widths width, int64_t count, char *to, row_input a,
                                row_input b, row_input c) {
  for (int64_t i = 0; i < count; i++) {
    element(to + i * width.to, a.at + (i & a.mask) * width.a, b.at + (i & b.mask) * width.b,
            c.at + (i & c.mask) * width.b);
  }
}

/* For floats that `attempt` can mostly do in vectors. Where it gives NaN, `element` does them again. */
SPECIALISED void row_by_attempts(row_element attempt, row_element element, int width, int64_t count, char *to,
                                 row_input a, row_input b) {
  for (int64_t first = 0; first < count; first += ROW_BLOCK) {
    int64_t start = cpu_min(first, cpu_max(count - ROW_BLOCK, 0)), failures = 0;
    const char *x = a.at + (start & a.mask) * width, *y = b.at + (start & b.mask) * width;
    char block[ROW_BLOCK_BYTES];
    INDEPENDENT
    for (int i = 0; i < ROW_BLOCK; i++) {
      attempt(block + i * width, x + i * width, y + i * width, y + i * width);
      failures |= width == 4 ? scalar_isnan_f32(LOAD(float, block, i)) : scalar_isnan_f64(LOAD(double, block, i));
    }
    for (int i = 0; failures && i < cpu_min(count, ROW_BLOCK); i++) {
      if (width == 4 ? isnan(LOAD(float, block, i)) : isnan(LOAD(double, block, i)))
        element(block + i * width, x + i * width, y + i * width, y + i * width);
    }
    memcpy(to + start * width, block, (size_t)ROW_BLOCK * width);
  }
}

/* A form of an op that is shorter, and right for the inputs that pass its test. */
typedef struct row_shortcut {
  row_element test; /* gives an integer as wide as the inputs, which is 0 if they pass */
  row_element element;
} row_shortcut;

/* Tests a span at a time, as a verdict on each block would cost what the shortcut saves. `general` takes the spans that
   fail. The test can't overlap its reads with arithmetic, so the span before it fetches them. */
SPECIALISED void row_by_shortcut(row_shortcut shortcut, row_kernel general, int width, int64_t count, char *to,
                                 row_input a, row_input b) {
  enum { SPAN = 8 * ROW_BLOCK, AHEAD_BYTES = 2048 };
  for (int64_t next = 0, span; next < count; next += span) {
    int64_t first = cpu_min(next, cpu_max(count - ROW_BLOCK, 0));
    span = cpu_max(cpu_min(count - first, SPAN) & -ROW_BLOCK, ROW_BLOCK);
    row_input x = {a.at + (first & a.mask) * width, a.mask}, y = {b.at + (first & b.mask) * width, b.mask};
    uint32_t failed[ROW_BLOCK_BYTES / 4] = {0}, verdict[ROW_BLOCK_BYTES / 4], failures = 0;
    for (int64_t block = 0; block < span; block += ROW_BLOCK) {
      const char *left = x.at + (block & x.mask) * width, *right = y.at + (block & y.mask) * width;
      for (int i = 0; i < ROW_BLOCK; i++)
        shortcut.test((char *)verdict + i * width, left + i * width, right + i * width, right);
      for (int i = 0; i < ROW_BLOCK * width / 4; i++) failed[i] |= verdict[i];
    }
    for (int i = 0; i < ROW_BLOCK * width / 4; i++) failures |= failed[i];
    if (failures) general(cpu_min(span, count), to + first * width, &x, &y, &y);
    for (int64_t block = 0; block < span && !failures; block += ROW_BLOCK) {
      const char *left = x.at + (block & x.mask) * width, *right = y.at + (block & y.mask) * width;
      char *out = to + (first + block) * width;
      for (int byte = 0; byte < ROW_BLOCK * width; byte += 64) {
        compute_prefetch(left, AHEAD_BYTES + byte);
        compute_prefetch(out, AHEAD_BYTES + byte);
      }
      INDEPENDENT
      for (int i = 0; i < ROW_BLOCK; i++) shortcut.element(out + i * width, left + i * width, right + i * width, right);
    }
  }
}

/* Defines the row_element `name`, which is `expression` of x (an A) and of y and z (each a B). */
#define ROW_ELEMENT(name, To, A, B, expression)                                            \
  static inline FLATTEN void name(char *to, const char *a, const char *b, const char *c) { \
    A x;                                                                                   \
    B y, z;                                                                                \
    memcpy(&x, a, sizeof x), memcpy(&y, b, sizeof y), memcpy(&z, c, sizeof z);             \
    To result = (To)(expression);                                                          \
    memcpy(to, &result, sizeof result);                                                    \
  }

#define ROW_KERNEL(name, loop, To, A, B, expression)                                                        \
  ROW_ELEMENT(ISA_EXPAND(name, element), To, A, B, expression)                                              \
  static void name(int64_t count, char *to, const row_input *a, const row_input *b, const row_input *c) {   \
    loop(ISA_EXPAND(name, element), (row_widths){sizeof(To), sizeof(A), sizeof(B)}, count, to, *a, *b, *c); \
  }

/* Lists of X(constant, name, C type, ...), named as the domains of elementwise.def are. */
#define FOR_SIGNED(X, ...)       \
  X(I8, i8, int8_t, __VA_ARGS__) \
  X(I16, i16, int16_t, __VA_ARGS__) X(I32, i32, int32_t, __VA_ARGS__) X(I64, i64, int64_t, __VA_ARGS__)
#define FOR_UNSIGNED(X, ...)      \
  X(U8, u8, uint8_t, __VA_ARGS__) \
  X(U16, u16, uint16_t, __VA_ARGS__) X(U32, u32, uint32_t, __VA_ARGS__) X(U64, u64, uint64_t, __VA_ARGS__)
#define FOR_INTEGERS(X, ...) FOR_SIGNED(X, __VA_ARGS__) FOR_UNSIGNED(X, __VA_ARGS__)
#define FOR_FLOATS(X, ...) X(F32, f32, float, __VA_ARGS__) X(F64, f64, double, __VA_ARGS__)
#define FOR_HALVES(X, ...) X(F16, f16, uint16_t, __VA_ARGS__) X(BF16, bf16, uint16_t, __VA_ARGS__)
#define FOR_NUMBERS(X, ...) FOR_INTEGERS(X, __VA_ARGS__) FOR_FLOATS(X, __VA_ARGS__)

#endif
