/* Seeded random operands for the CPU's computing plans, and a naive reading of their elements. */
#ifndef KERF_TESTS_OPERANDS_H
#define KERF_TESTS_OPERANDS_H

/* clang-format off */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
/* clang-format on */

#include "base/dtype.h"
#include "kerf_device.h"

/* The buffers of one plan. Each is just as long as its operand's span, so that sanitizers see any step outside. */
typedef struct operands {
  int count;
  char *buffer[KERF_MAX_OPERANDS];
  int64_t bytes[KERF_MAX_OPERANDS];
  uint64_t scalar[KERF_MAX_INSTRUCTIONS];
} operands;

typedef enum layout { LAYOUT_DENSE, LAYOUT_WRITABLE, LAYOUT_ANY } layout;

void draw_seed(uint64_t seed);
uint64_t draw_bits(void);
int64_t draw(int64_t low, int64_t high);
/* The bits of an element: mostly small numbers, and if `is_wild` also extremes, NaNs and any bits at all. */
uint64_t draw_element(kerf_dtype dtype, bool is_wild);
/* Sizes of 2 or more, short and long, with up to about `points` points. */
kerf_nest draw_nest(int rank, int64_t points);

/* An operand of `width` bytes per point, whose buffer holds random bytes. It may be padded, stepped, permuted, flipped
   and misaligned, and with LAYOUT_ANY broadcast. */
kerf_access operands_add(operands *all, const kerf_nest *nest, kerf_dtype dtype, int64_t width, layout kind);
/* The same, with an element from draw_element at each point. */
kerf_access operands_add_values(operands *all, const kerf_nest *nest, kerf_dtype dtype, layout kind, bool is_wild);
operands operands_copy(const operands *all);
void operands_free(operands *all);
/* Runs the plan on the CPU with 1 to 5 threads, and with or without streaming, drawn at random. */
void operands_run(const operands *all, const kerf_plan *plan);
/* Every byte must agree, in the gaps too. */
void operands_assert_equal(const operands *actual, const operands *expected);

int64_t nest_count(const kerf_nest *nest);
char *element_address(const operands *all, const kerf_nest *nest, const kerf_access *access, int64_t position);
uint64_t element_read(const operands *all, const kerf_nest *nest, const kerf_access *access, int64_t position);
void element_write(const operands *all, const kerf_nest *nest, const kerf_access *access, int64_t position,
                   uint64_t bits);

/* Exact, since long double has 64 significant bits or more. Neither uses scalar.h. */
long double element_value(kerf_dtype dtype, uint64_t bits);
uint64_t element_cast(kerf_dtype dtype, long double value);
/* Whether the bits are equal, or are both NaNs. */
bool element_same(kerf_dtype dtype, uint64_t a, uint64_t b);

#endif
