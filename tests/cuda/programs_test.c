/* Seeded random maps and reductions give the CPU's results. docs/cuda.md lists the differences that are forgiven. */
#include <math.h>

#include "../c/programs.h"
#include "twins.h"

static kerf_access add_output(test_program *p, const kerf_nest *nest, kerf_dtype dtype) {
  return operands_add(&p->all, nest, dtype, dtype_width(dtype), draw(0, 1) ? LAYOUT_DENSE : LAYOUT_WRITABLE);
}

static void check_map(test_program *p) {
  operands on_gpu = twins_run(&p->all, &(kerf_plan){KERF_PLAN_MAP, .map = {p->nest, test_program_finish(p)}});
  for (int i = p->loads; i < p->operands; i++) twins_forgive(&on_gpu, &p->all, &p->nest, &p->operand[i]);
  twins_assert_equal(&on_gpu, &p->all);
}

static void check_op(kerf_opcode opcode, kerf_dtype source, kerf_dtype result) {
  test_program p = {.nest = {1, {twins_trials(1200) + 2}}};
  int a = test_program_load(&p, source, LAYOUT_DENSE, true), b = test_program_load(&p, source, LAYOUT_DENSE, true);
  int first = opcode == KERF_OP_WHERE ? test_program_load(&p, KERF_BOOL, LAYOUT_DENSE, true) : a;
  test_program_store(&p, test_program_apply(&p, opcode, result, first, b, a), add_output(&p, &p.nest, result));
  check_map(&p);
}

static void every_op_and_cast_in_every_dtype(void **state) {
  (void)state;
  draw_seed(10);
  for (kerf_dtype source = KERF_BOOL; source <= KERF_F64; source++) {
    check_op(KERF_OP_WHERE, source, source);
    for (kerf_opcode opcode = KERF_OP_WHERE + 1; opcode < KERF_OPCODES; opcode++) {
      int result = elementwise_result(opcode, source);
      if (result >= 0) check_op(opcode, source, (kerf_dtype)result);
    }
    for (kerf_dtype to = KERF_BOOL; to <= KERF_F64; to++) {
      check_op(KERF_OP_CAST, source, to);
      if (dtype_is_integer(to)) check_op(KERF_OP_WRAP, source, to);
    }
  }
}

static void numbers_cast_as_elements_do(void **state) {
  (void)state;
  draw_seed(13);
  for (int trial = 0; trial < DTYPE_COUNT * DTYPE_COUNT; trial++) {
    kerf_dtype source = (kerf_dtype)(trial / DTYPE_COUNT), to = (kerf_dtype)(trial % DTYPE_COUNT);
    test_program p = {.nest = {1, {5}}};
    int number = test_program_scalar(&p, source, draw_element(source, false));
    test_program_store(&p, test_program_apply(&p, KERF_OP_CAST, to, number, 0, 0), add_output(&p, &p.nest, to));
    check_map(&p);
  }
}

static bool is_broadcast(const test_program *p, int operand) {
  bool found = false;
  for (int axis = 0; axis < p->nest.rank; axis++) found |= p->operand[operand].stride[axis] == 0;
  return found;
}

/* The first store may overwrite the first operand. */
static void random_maps(void **state) {
  (void)state;
  draw_seed(11);
  for (int trial = twins_trials(1200); trial > 0; trial--) {
    test_program p = {.nest = trial % 50 ? draw_nest((int)draw(0, 4), 1 << draw(2, 12)) : draw_nest(12, 2)};
    test_program_load(&p, (kerf_dtype)draw(KERF_BOOL, KERF_F64), LAYOUT_ANY, true);
    int value = test_program_grow(&p, (int)(trial % 5 ? draw(0, 6) : draw(15, 50)));
    bool in_place = p.operand[0].dtype == p.holds[value] && !is_broadcast(&p, 0) && draw(0, 1);
    test_program_store(&p, value, in_place ? p.operand[0] : add_output(&p, &p.nest, p.holds[value]));
    for (int64_t more = draw(0, 2) ? 0 : draw(1, 6); more > 0; more--) {
      value = (int)draw(0, p.registers - 1);
      test_program_store(&p, value, add_output(&p, &p.nest, p.holds[value]));
    }
    check_map(&p);
  }
}

static kerf_dtype draw_reduction_dtype(kerf_reduction reduction, kerf_dtype values) {
  if (reduction >= KERF_REDUCE_MIN) return reduction >= KERF_REDUCE_ARGMIN ? KERF_I64 : values;
  return (kerf_dtype)draw(reduction == KERF_REDUCE_SUM && !dtype_is_float(values) ? KERF_BOOL : KERF_F16, KERF_F64);
}

/* Values pass through f16 before they are added, which makes their sum exact in any order. */
static int ready_to_reduce(test_program *p, int value, kerf_reduction reduction) {
  kerf_dtype dtype = p->holds[value];
  bool adds_floats = reduction < KERF_REDUCE_MIN && (reduction != KERF_REDUCE_SUM || dtype_is_float(dtype));
  if (adds_floats && dtype_width(dtype) > (dtype_is_float(dtype) ? 0 : 4)) {
    value = test_program_apply(p, KERF_OP_CAST, KERF_F16, value, value, value);
    value = test_program_apply(p, KERF_OP_CAST, dtype == KERF_F64 ? dtype : KERF_F32, value, value, value);
  }
  return dtype_is_half(p->holds[value]) ? test_program_apply(p, KERF_OP_CAST, KERF_F32, value, value, value) : value;
}

static void random_reductions(void **state) {
  (void)state;
  draw_seed(12);
  for (int trial = twins_trials(900); trial > 0; trial--) {
    test_program p = {.nest = draw_nest((int)draw(0, 4), trial % 25 ? 1 << draw(2, 12) : 70000)};
    if (trial % 25 == 1) p.nest = draw_nest(12, 2);
    kerf_reduce_plan plan = {p.nest, .kept = (int)draw(0, p.nest.rank),
                             .reduction = (kerf_reduction)draw(0, KERF_REDUCE_ARGMAX)};
    test_program_load(&p, (kerf_dtype)draw(KERF_BOOL, KERF_F64), LAYOUT_ANY, trial % 25 && draw(0, 1));
    plan.result =
        ready_to_reduce(&p, test_program_grow(&p, trial % 25 && draw(0, 1) ? (int)draw(1, 8) : 0), plan.reduction);
    kerf_nest rows = p.nest;
    rows.rank = plan.kept;
    plan.dtype = p.holds[plan.result];
    plan.divisor = (double)nest_count(&p.nest) / (double)nest_count(&rows);
    plan.program = test_program_finish(&p);
    plan.to = add_output(&p, &rows, draw_reduction_dtype(plan.reduction, plan.dtype));
    operands on_gpu = twins_run(&p.all, &(kerf_plan){KERF_PLAN_REDUCE, .reduce = plan});
    twins_forgive(&on_gpu, &p.all, &rows, &plan.to);
    twins_assert_equal(&on_gpu, &p.all);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_op_and_cast_in_every_dtype),
      cmocka_unit_test(numbers_cast_as_elements_do),
      cmocka_unit_test(random_maps),
      cmocka_unit_test(random_reductions),
  };
  return cmocka_run_group_tests(tests, twins_open, twins_close);
}
