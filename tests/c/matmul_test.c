/* MATMUL against three loops, and against itself on other layouts. */
#include <math.h>
#include <string.h>

#include "operands.h"

typedef struct matmul_case {
  operands all;
  kerf_nest to, left, right;
  kerf_matmul_plan plan;
} matmul_case;

static kerf_access add_matrices(matmul_case *c, kerf_nest *nest, int64_t rows, int64_t columns, int64_t *step,
                                layout kind) {
  *nest = c->plan.nest;
  nest->size[nest->rank++] = rows;
  nest->size[nest->rank++] = columns;
  kerf_dtype dtype = c->plan.to.dtype;
  kerf_access access = operands_add_values(&c->all, nest, dtype, kind, !dtype_is_float(dtype));
  memcpy(step, access.stride + c->plan.nest.rank, 2 * sizeof *step);
  return access;
}

static matmul_case lay_out(kerf_matmul_plan sizes, layout written, layout read) {
  matmul_case c = {.plan = sizes};
  c.plan.to = add_matrices(&c, &c.to, sizes.rows, sizes.columns, c.plan.to_stride, written);
  c.plan.left = add_matrices(&c, &c.left, sizes.rows, sizes.inner, c.plan.left_stride, read);
  c.plan.right = add_matrices(&c, &c.right, sizes.inner, sizes.columns, c.plan.right_stride, read);
  return c;
}

static kerf_matmul_plan draw_sizes(int trial, kerf_dtype dtype) {
  kerf_nest sizes = draw_nest(3, trial % 25 == 0 ? 3000000 : 1 << draw(3, 15));
  if (trial % 4 == 3) sizes.size[draw(0, 2)] = 1;
  if (trial % 20 == 3) sizes.size[0] = sizes.size[2] = 1;
  kerf_nest batch = draw_nest(trial % 25 ? (int)draw(0, 2) : 0, 4);
  return (kerf_matmul_plan){batch, sizes.size[0], sizes.size[1], sizes.size[2], .to.dtype = dtype};
}

static void assert_element(const matmul_case *c, int64_t at, uint64_t actual) {
  const kerf_matmul_plan *plan = &c->plan;
  kerf_dtype dtype = plan->to.dtype;
  int64_t row = at / plan->columns, column = at % plan->columns, batch = row / plan->rows;
  long double sum = 0, magnitude = 0;
  uint64_t wrapped = 0;
  for (int64_t k = 0; k < plan->inner; k++) {
    uint64_t a = element_read(&c->all, &c->left, &plan->left, row * plan->inner + k);
    uint64_t b = element_read(&c->all, &c->right, &plan->right, (batch * plan->inner + k) * plan->columns + column);
    long double product = element_value(dtype, a) * element_value(dtype, b);
    wrapped += a * b, sum += product, magnitude += fabsl(product);
  }
  if (dtype_is_float(dtype))
    assert_true(fabsl(element_value(dtype, actual) - sum) <= magnitude * (dtype == KERF_F32 ? 1e-5 : 2e-14));
  else
    assert_int_equal(actual, wrapped & UINT64_MAX >> (64 - 8 * dtype_width(dtype)));
}

static void every_dtype_on_random_sizes_and_layouts(void **state) {
  (void)state;
  draw_seed(50);
  for (int trial = 0; trial < 400; trial++) {
    kerf_dtype dtype = (kerf_dtype)(draw(0, 1) ? draw(KERF_I8, KERF_U64) : draw(KERF_F32, KERF_F64));
    matmul_case c = lay_out(draw_sizes(trial, dtype), LAYOUT_WRITABLE, LAYOUT_ANY);
    operands expected = operands_copy(&c.all);
    operands_run(&c.all, &(kerf_plan){KERF_PLAN_MATMUL, .matmul = c.plan});
    for (int64_t at = 0; at < nest_count(&c.to); at++) {
      uint64_t actual = element_read(&c.all, &c.to, &c.plan.to, at);
      assert_element(&c, at, actual);
      element_write(&expected, &c.to, &c.plan.to, at, actual);
    }
    operands_assert_equal(&c.all, &expected);
    operands_free(&expected);
    operands_free(&c.all);
  }
}

static void float_products_ignore_layout_and_threads(void **state) {
  (void)state;
  draw_seed(51);
  for (int trial = 0; trial < 200; trial++) {
    kerf_matmul_plan sizes = draw_sizes(trial, (kerf_dtype)draw(KERF_F32, KERF_F64));
    matmul_case a = lay_out(sizes, LAYOUT_WRITABLE, LAYOUT_ANY), b = lay_out(sizes, LAYOUT_DENSE, LAYOUT_DENSE);
    for (int64_t i = 0; i < nest_count(&a.left); i++)
      element_write(&b.all, &b.left, &b.plan.left, i, element_read(&a.all, &a.left, &a.plan.left, i));
    for (int64_t i = 0; i < nest_count(&a.right); i++)
      element_write(&b.all, &b.right, &b.plan.right, i, element_read(&a.all, &a.right, &a.plan.right, i));
    operands_run(&a.all, &(kerf_plan){KERF_PLAN_MATMUL, .matmul = a.plan});
    operands_run(&b.all, &(kerf_plan){KERF_PLAN_MATMUL, .matmul = b.plan});
    for (int64_t i = 0; i < nest_count(&a.to); i++)
      assert_int_equal(element_read(&a.all, &a.to, &a.plan.to, i), element_read(&b.all, &b.to, &b.plan.to, i));
    operands_free(&a.all);
    operands_free(&b.all);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_dtype_on_random_sizes_and_layouts),
      cmocka_unit_test(float_products_ignore_layout_and_threads),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
