/* REDUCE against reductions in long double, and against itself on other layouts. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "programs.h"

static kerf_reduce_plan plan_for(test_program *p, int result, int kept, kerf_reduction reduction, kerf_dtype to,
                                 layout kind) {
  kerf_nest outputs = p->nest;
  outputs.rank = kept;
  return (kerf_reduce_plan){p->nest,
                            kept,
                            result,
                            p->holds[result],
                            reduction,
                            (double)nest_count(&p->nest) / (double)nest_count(&outputs),
                            test_program_finish(p),
                            operands_add(&p->all, &outputs, to, dtype_width(to), kind)};
}

static bool beats(long double value, long double best, kerf_reduction reduction) {
  if (isnan(value) || isnan(best)) return !isnan(best);
  if (value == best)
    return reduction == KERF_REDUCE_MIN ? signbit(value) : reduction == KERF_REDUCE_MAX && signbit(best);
  return reduction == KERF_REDUCE_MIN || reduction == KERF_REDUCE_ARGMIN ? value < best : value > best;
}

static uint64_t naive_extreme(const kerf_reduce_plan *plan, const uint64_t *values, int64_t count) {
  int64_t best = 0;
  for (int64_t i = 1; i < count; i++) {
    if (beats(element_value(plan->dtype, values[i]), element_value(plan->dtype, values[best]), plan->reduction))
      best = i;
  }
  return plan->reduction >= KERF_REDUCE_ARGMIN ? (uint64_t)best + 1 : values[best];
}

static bool is_right_sum(const kerf_reduce_plan *plan, const uint64_t *values, int64_t count, uint64_t actual) {
  long double sum = 0, magnitude = 0;
  uint64_t wrapped = 0;
  bool is_integer = !dtype_is_float(plan->dtype);
  for (int64_t i = 0; i < count; i++) {
    long double value = element_value(plan->dtype, values[i]);
    sum += value, magnitude += fabsl(value);
    if (is_integer) wrapped += value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
  }
  kerf_dtype to = plan->to.dtype, total = dtype_family_of(plan->dtype) == FAMILY_SIGNED ? KERF_I64 : KERF_U64;
  if (is_integer && plan->reduction == KERF_REDUCE_SUM)
    return actual == element_cast(to, element_value(total, wrapped));
  if (isfinite(magnitude) && magnitude > DBL_MAX) return true;
  /* Rounding keeps order, so the result lies between those of the sum's two bounds. */
  long double slack = isfinite(sum) ? magnitude * (plan->dtype == KERF_F32 || to != KERF_F64 ? 1e-13 : 1e-15) : 0,
              bound[2] = {sum - slack, sum + slack};
  for (int i = 0; i < 2; i++) {
    if (plan->reduction != KERF_REDUCE_SUM) bound[i] = (double)(bound[i] / plan->divisor);
    if (plan->reduction == KERF_REDUCE_ROOT_MEAN) bound[i] = sqrt((double)bound[i]);
    if (isnan(bound[i]) && isnan(element_value(to, actual))) return true;
    bound[i] = element_value(to, element_cast(to, bound[i]));
  }
  return !(element_value(to, actual) < bound[0]) && element_value(to, actual) <= bound[1];
}

static void check(test_program *p, const kerf_reduce_plan *plan) {
  operands expected = operands_copy(&p->all);
  operands_run(&p->all, &(kerf_plan){KERF_PLAN_REDUCE, .reduce = *plan});
  kerf_nest outputs = p->nest;
  outputs.rank = plan->kept;
  int64_t count = (int64_t)plan->divisor;
  uint64_t registers[KERF_MAX_REGISTERS] = {0}, *values = malloc((size_t)count * sizeof *values);
  for (int64_t output = 0; output < nest_count(&outputs); output++) {
    for (int64_t i = 0; i < count; i++) {
      test_program_evaluate(p, &expected, output * count + i, registers);
      values[i] = registers[plan->result];
    }
    uint64_t actual = element_read(&p->all, &outputs, &plan->to, output);
    if (plan->reduction < KERF_REDUCE_MIN ? !is_right_sum(plan, values, count, actual)
                                          : !element_same(plan->to.dtype, actual, naive_extreme(plan, values, count)))
      fail_msg("output %lld of reduction %d over %lld of %s is wrong", (long long)output, plan->reduction,
               (long long)count, dtype_name(plan->dtype));
    element_write(&expected, &outputs, &plan->to, output, actual);
  }
  operands_assert_equal(&p->all, &expected);
  free(values);
  operands_free(&expected);
  operands_free(&p->all);
}

static void every_reduction_on_random_programs_and_layouts(void **state) {
  (void)state;
  draw_seed(20);
  for (int trial = 0; trial < 2400; trial++) {
    test_program p = {.nest = draw_nest((int)draw(0, 4), trial % 30 == 0 ? 300000 : 1 << draw(2, 13))};
    kerf_dtype dtype = (kerf_dtype)(draw(0, 1) ? draw(KERF_BOOL, KERF_F64) : draw(KERF_F32, KERF_F64));
    test_program_load(&p, dtype, LAYOUT_ANY, draw(0, 2) == 0);
    int result = test_program_grow(&p, draw(0, 2) ? 0 : (int)draw(1, 4));
    if (dtype_is_half(p.holds[result])) result = test_program_apply(&p, KERF_OP_CAST, KERF_F32, result, result, result);
    kerf_reduction reduction = (kerf_reduction)draw(KERF_REDUCE_SUM, KERF_REDUCE_ARGMAX);
    kerf_dtype to = reduction >= KERF_REDUCE_ARGMIN ? KERF_I64
                    : reduction >= KERF_REDUCE_MIN  ? p.holds[result]
                                                    : (kerf_dtype)draw(KERF_F16, KERF_F64);
    if (reduction == KERF_REDUCE_SUM && !dtype_is_float(p.holds[result])) to = (kerf_dtype)draw(KERF_BOOL, KERF_F64);
    kerf_reduce_plan plan = plan_for(&p, result, (int)draw(0, p.nest.rank), reduction, to, LAYOUT_WRITABLE);
    check(&p, &plan);
  }
}

/* Values of very different sizes make the order of additions show, even in a compensated sum. */
static void float_sums_ignore_layout_merging_programs_and_threads(void **state) {
  (void)state;
  draw_seed(21);
  for (int trial = 0; trial < 500; trial++) {
    kerf_dtype dtype = trial % 2 ? KERF_F32 : KERF_F64;
    test_program any = {.nest = draw_nest((int)draw(1, 4), trial % 9 == 0 ? 400000 : 1 << draw(4, 14))};
    int kept = (int)draw(0, any.nest.rank - 1), result = test_program_load(&any, dtype, LAYOUT_WRITABLE, false);
    if (draw(0, 1)) result = test_program_apply(&any, KERF_OP_MAXIMUM, dtype, result, result, result);
    kerf_reduce_plan plans[2] = {plan_for(&any, result, kept, KERF_REDUCE_SUM, KERF_F64, LAYOUT_DENSE)};
    test_program merged = {.nest = any.nest};
    merged.nest.rank = kept + 1;
    int64_t count = merged.nest.size[kept] = (int64_t)plans[0].divisor;
    plans[1] = plan_for(&merged, test_program_load(&merged, dtype, LAYOUT_DENSE, false), kept, KERF_REDUCE_SUM,
                        KERF_F64, LAYOUT_DENSE);
    for (int64_t i = 0; i < nest_count(&any.nest); i++) {
      /* Each row's second half cancels its first, which leaves only rounding errors. */
      int64_t mirror = i - 2 * (i % count) + count - 1;
      long double value = mirror < i ? -element_value(dtype, element_read(&any.all, &any.nest, any.operand, mirror))
                                     : ldexp((double)draw_bits(), (int)draw(-150, 30));
      element_write(&any.all, &any.nest, any.operand, i, element_cast(dtype, value));
      element_write(&merged.all, &merged.nest, merged.operand, i, element_cast(dtype, value));
    }
    operands_run(&any.all, &(kerf_plan){KERF_PLAN_REDUCE, .reduce = plans[0]});
    operands_run(&merged.all, &(kerf_plan){KERF_PLAN_REDUCE, .reduce = plans[1]});
    assert_memory_equal(any.all.buffer[1] + plans[0].to.offset, merged.all.buffer[1] + plans[1].to.offset,
                        (size_t)(nest_count(&any.nest) / count * 8));
    operands_free(&any.all);
    operands_free(&merged.all);
  }
}

static void a_hundred_million_tenths_add_up(void **state) {
  (void)state;
  for (kerf_dtype dtype = KERF_F32; dtype <= KERF_F64; dtype++) {
    test_program p = {.nest = {1, {dtype == KERF_F32 ? 100000000 : 10000000}}};
    uint64_t tenth = element_cast(dtype, 0.1L);
    kerf_reduce_plan plan =
        plan_for(&p, test_program_scalar(&p, dtype, tenth), 0, KERF_REDUCE_SUM, dtype, LAYOUT_DENSE);
    operands_run(&p.all, &(kerf_plan){KERF_PLAN_REDUCE, .reduce = plan});
    assert_int_equal(element_read(&p.all, &(kerf_nest){0}, &plan.to, 0),
                     element_cast(dtype, element_value(dtype, tenth) * p.nest.size[0]));
    operands_free(&p.all);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_reduction_on_random_programs_and_layouts),
      cmocka_unit_test(float_sums_ignore_layout_merging_programs_and_threads),
      cmocka_unit_test(a_hundred_million_tenths_add_up),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
