/* The plans that work along one axis, against plain loops. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "operands.h"

/* The line is the last axis of both nests. */
typedef struct line_case {
  operands all;
  kerf_nest from_nest, to_nest;
  kerf_line_plan plan;
} line_case;

/* Writes one line's results, and returns how far off each may be. */
typedef double (*line_reference)(const kerf_line_plan *plan, const long double *values, long double *results);

static line_case draw_case(int trial, kerf_dtype from, bool is_wild) {
  line_case c = {.from_nest = draw_nest((int)draw(1, 3), trial % 20 == 0 ? 200000 : 1 << draw(2, 12))};
  int line = c.from_nest.rank - 1;
  if (trial % 50 == 1) c.from_nest.size[line] = 1;
  c.plan.from = operands_add_values(&c.all, &c.from_nest, from, draw(0, 3) ? LAYOUT_WRITABLE : LAYOUT_ANY, is_wild);
  c.plan.nest = c.to_nest = c.from_nest;
  c.plan.nest.rank = line;
  c.plan.to_length = c.plan.from_length = c.from_nest.size[line];
  c.plan.from_stride = c.plan.from.stride[line];
  return c;
}

static void add_output(line_case *c, kerf_dtype dtype) {
  c->to_nest.size[c->plan.nest.rank] = c->plan.to_length;
  c->plan.to = operands_add(&c->all, &c->to_nest, dtype, dtype_width(dtype), LAYOUT_WRITABLE);
}

/* `run` is the plan, all but its line. */
static void check(line_case *c, kerf_plan run, line_reference reference) {
  kerf_line_plan *plan = &c->plan;
  plan->to_stride = plan->to.stride[plan->nest.rank];
  operands expected = operands_copy(&c->all);
  run.line = *plan;
  operands_run(&c->all, &run);
  long double *values = malloc((size_t)(plan->from_length + plan->to_length) * sizeof *values),
              *results = values + plan->from_length;
  for (int64_t line = 0; line < nest_count(&plan->nest); line++) {
    for (int64_t i = 0; i < plan->from_length; i++)
      values[i] = element_value(plan->from.dtype,
                                element_read(&expected, &c->from_nest, &plan->from, line * plan->from_length + i));
    double tolerance = reference(plan, values, results);
    for (int64_t i = 0, at = line * plan->to_length; i < plan->to_length; i++, at++) {
      uint64_t actual = element_read(&c->all, &c->to_nest, &plan->to, at);
      long double value = element_value(plan->to.dtype, actual);
      if (!element_same(plan->to.dtype, actual, element_cast(plan->to.dtype, results[i])) &&
          !(fabsl(value - results[i]) < tolerance))
        fail_msg("element %lld of a line of %lld is %Lg, not %Lg", (long long)i, (long long)plan->to_length, value,
                 results[i]);
      element_write(&expected, &c->to_nest, &plan->to, at, actual);
    }
  }
  operands_assert_equal(&c->all, &expected);
  free(values);
  operands_free(&expected);
  operands_free(&c->all);
}

static double naive_cumsum(const kerf_line_plan *plan, const long double *values, long double *results) {
  double sum = -0.0;
  uint64_t wrapped = 0;
  for (int64_t i = 0; i < plan->from_length; i++) {
    if (dtype_is_float(plan->to.dtype))
      results[i] = sum += (double)values[i];
    else
      results[i] = element_value(plan->to.dtype, wrapped += element_cast(plan->to.dtype, values[i]));
  }
  return 0;
}

static void cumsum_adds_in_f64_or_wraps(void **state) {
  (void)state;
  draw_seed(30);
  for (int trial = 0; trial < 600; trial++) {
    kerf_dtype dtype = (kerf_dtype)(draw(0, 5) ? draw(KERF_U64, KERF_F64) : KERF_I64);
    line_case c = draw_case(trial, dtype, trial % 3 == 1);
    bool in_place = draw(0, 2) == 0;
    for (int axis = 0; axis < c.from_nest.rank; axis++) in_place &= c.plan.from.stride[axis] != 0;
    if (in_place)
      c.plan.to = c.plan.from;
    else
      add_output(&c, dtype);
    check(&c, (kerf_plan){KERF_PLAN_SCAN, .scan.combine = KERF_OP_ADD}, naive_cumsum);
  }
}

static bool is_descending;
static const long double *keys;

static int compare_positions(const void *left, const void *right) {
  long double first = *(const long double *)left, second = *(const long double *)right;
  long double a = keys[(int64_t)first - 1], b = keys[(int64_t)second - 1];
  int order = !isnan(a) != !isnan(b) ? (isnan(a) ? 1 : -1) : (a > b) - (a < b);
  return order ? (is_descending ? -order : order) : first < second ? -1 : 1;
}

static double naive_argsort(const kerf_line_plan *plan, const long double *values, long double *results) {
  long double *order = malloc((size_t)plan->from_length * sizeof *order);
  for (int64_t i = 0; i < plan->from_length; i++) order[i] = i + 1;
  keys = values;
  qsort(order, (size_t)plan->from_length, sizeof *order, compare_positions);
  memcpy(results, order, (size_t)plan->to_length * sizeof *order);
  free(order);
  return 0;
}

static double naive_sort(const kerf_line_plan *plan, const long double *values, long double *results) {
  naive_argsort(plan, values, results);
  for (int64_t i = 0; i < plan->to_length; i++) results[i] = values[(int64_t)results[i] - 1];
  return 0;
}

static void sort_is_stable_with_nan_greatest(void **state) {
  (void)state;
  draw_seed(31);
  for (int trial = 0; trial < 500; trial++) {
    kerf_dtype dtype = (kerf_dtype[]){KERF_I32, KERF_I64, KERF_U32, KERF_U64, KERF_F32, KERF_F64}[draw(0, 5)];
    line_case c = draw_case(trial, dtype, draw(0, 1));
    /* Keys of every magnitude tie on their leading bits again and again. */
    for (int64_t i = 0; i < nest_count(&c.from_nest) && trial % 3 == 0; i++)
      element_write(&c.all, &c.from_nest, &c.plan.from, i, draw_bits() >> draw(0, 63));
    bool gives_positions = draw(0, 2);
    if (gives_positions && draw(0, 1)) c.plan.to_length = draw(1, 1 + (c.plan.from_length - 1) / draw(1, 30));
    is_descending = draw(0, 1);
    add_output(&c, gives_positions ? KERF_I64 : dtype);
    check(&c, (kerf_plan){KERF_PLAN_SORT, .sort = {.descending = is_descending, gives_positions}},
          gives_positions ? naive_argsort : naive_sort);
  }
}

static double naive_nonzero(const kerf_line_plan *plan, const long double *values, long double *results) {
  int64_t found = 0;
  for (int64_t i = 0; i < plan->from_length && found < plan->to_length; i++) {
    if (values[i] != 0) results[found++] = i + 1;
  }
  while (found < plan->to_length) results[found++] = 1;
  return 0;
}

static void nonzero_lists_truncates_and_pads(void **state) {
  (void)state;
  draw_seed(33);
  for (int trial = 0; trial < 300; trial++) {
    line_case c = draw_case(trial, KERF_BOOL, true);
    for (int64_t i = 0; i < nest_count(&c.from_nest) && trial % 2; i++)
      element_write(&c.all, &c.from_nest, &c.plan.from, i, draw(0, 30) == 0);
    c.plan.to_length = draw(1, c.plan.from_length);
    add_output(&c, KERF_I64);
    check(&c, (kerf_plan){KERF_PLAN_NONZERO}, naive_nonzero);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(cumsum_adds_in_f64_or_wraps),
      cmocka_unit_test(sort_is_stable_with_nan_greatest),
      cmocka_unit_test(nonzero_lists_truncates_and_pads),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
