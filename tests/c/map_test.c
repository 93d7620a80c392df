/* MAP against a point-by-point interpreter. */
#include "programs.h"

/* Checks every stored value, and that no other byte has changed. Frees the operands. */
static void check(test_program *p) {
  operands expected = operands_copy(&p->all);
  operands_run(&p->all, &(kerf_plan){KERF_PLAN_MAP, .map = {p->nest, test_program_finish(p)}});
  uint64_t registers[KERF_MAX_REGISTERS] = {0};
  for (int64_t point = 0, points = nest_count(&p->nest); point < points; point++) {
    test_program_evaluate(p, &expected, point, registers);
    for (const kerf_instruction *store = p->instruction + p->length - 1; store->opcode == KERF_OP_STORE; store--) {
      const kerf_access *to = &p->operand[store->to];
      uint64_t actual = element_read(&p->all, &p->nest, to, point), wanted = registers[store->in[0]];
      if (!element_same(to->dtype, actual, wanted))
        fail_msg("point %lld of opcode %d from %s to %s is %llx, not %llx", (long long)point, store[-1].opcode,
                 dtype_name(store[-1].source), dtype_name(to->dtype), (unsigned long long)actual,
                 (unsigned long long)wanted);
      element_write(&expected, &p->nest, to, point, actual);
    }
  }
  operands_assert_equal(&p->all, &expected);
  operands_free(&expected);
  operands_free(&p->all);
}

static void store_new(test_program *p, int source, layout kind) {
  kerf_dtype dtype = p->holds[source];
  test_program_store(p, source, operands_add(&p->all, &p->nest, dtype, dtype_width(dtype), kind));
}

static void every_op_in_every_dtype(void **state) {
  (void)state;
  draw_seed(10);
  for (kerf_opcode opcode = KERF_OP_WHERE; opcode < KERF_OPCODES; opcode++) {
    for (kerf_dtype dtype = KERF_BOOL; dtype <= KERF_F64; dtype++) {
      int result = opcode == KERF_OP_WHERE ? (int)dtype : elementwise_result(opcode, dtype);
      for (int form = 0; form < 6 && result >= 0; form++) {
        test_program p = {.nest = {1, {form < 2 ? draw(2, 40) : draw(900, 1200)}}};
        int a = form == 3 ? test_program_scalar(&p, dtype, draw_element(dtype, true))
                          : test_program_load(&p, dtype, LAYOUT_DENSE, true);
        int b = form >= 4
                    ? test_program_scalar(&p, dtype, form == 4 ? element_cast(dtype, 2) : draw_element(dtype, true))
                    : test_program_load(&p, dtype, LAYOUT_DENSE, true);
        int first = opcode == KERF_OP_WHERE ? test_program_load(&p, KERF_BOOL, LAYOUT_DENSE, true) : a;
        store_new(&p, test_program_apply(&p, opcode, (kerf_dtype)result, first, b, a), LAYOUT_DENSE);
        check(&p);
      }
    }
  }
}

/* Sources of up to 16 bits take every value. */
static void every_cast_and_wrap(void **state) {
  (void)state;
  draw_seed(11);
  for (kerf_dtype from = KERF_BOOL; from <= KERF_F64; from++) {
    for (int target = 0; target < DTYPE_COUNT + 8; target++) {
      bool wraps = target >= DTYPE_COUNT, is_exhaustive = dtype_width(from) <= 2;
      test_program p = {.nest = {1, {is_exhaustive ? 1 << 8 * dtype_width(from) : 1021}}};
      int a = test_program_load(&p, from, LAYOUT_DENSE, true);
      for (int64_t i = 0; i < p.nest.size[0] && is_exhaustive; i++)
        element_write(&p.all, &p.nest, p.operand, i, (uint64_t)i);
      kerf_dtype to = (kerf_dtype)(wraps ? KERF_I8 + target - DTYPE_COUNT : target);
      store_new(&p, test_program_apply(&p, wraps ? KERF_OP_WRAP : KERF_OP_CAST, to, a, a, a), LAYOUT_DENSE);
      check(&p);
    }
  }
}

static void wide_integers_divide_exactly_at_every_magnitude(void **state) {
  (void)state;
  draw_seed(15);
  for (int trial = 0; trial < 256; trial++) {
    test_program p = {.nest = {1, {200}}};
    int a = test_program_load(&p, KERF_I64, LAYOUT_DENSE, false),
        b = test_program_load(&p, KERF_I64, LAYOUT_DENSE, false);
    for (int64_t i = 0, spare = trial / 2 % 32 + 1; i < p.nest.size[0]; i++) {
      int64_t divisor = (int64_t)draw_bits() >> draw(spare + 1, 63), dividend = (int64_t)draw_bits() >> (spare + 1);
      if (divisor && draw(0, 1)) dividend += draw(-1, 1) - dividend % divisor;
      element_write(&p.all, &p.nest, &p.operand[0], i, (uint64_t)dividend);
      element_write(&p.all, &p.nest, &p.operand[1], i, (uint64_t)divisor);
    }
    store_new(&p, test_program_apply(&p, trial % 2 ? KERF_OP_MOD : KERF_OP_IDIV, KERF_I64, a, b, b), LAYOUT_DENSE);
    check(&p);
  }
}

static void random_programs_on_random_layouts(void **state) {
  (void)state;
  draw_seed(12);
  for (int trial = 0; trial < 2500; trial++) {
    bool is_large = trial % 25 == 0, is_long = !is_large && trial % 10 == 0;
    test_program p = {.nest = draw_nest((int)draw(0, 4), is_large ? 150000 : 1 << draw(2, 13))};
    test_program_load(&p, (kerf_dtype)draw(KERF_BOOL, KERF_F64), LAYOUT_ANY, true);
    int result = test_program_grow(&p, (int)(is_long ? draw(20, 50) : draw(0, 5)));
    uint32_t overwritten = 0;
    for (int64_t stores = draw(0, 3) ? 1 : draw(2, 6); stores > 0; stores--, result = (int)draw(0, p.registers - 1)) {
      int load = (int)draw(0, p.loads - 1);
      bool in_place = p.operand[load].dtype == p.holds[result] && !(overwritten >> load & 1) && draw(0, 1);
      for (int axis = 0; axis < p.nest.rank; axis++) in_place &= p.operand[load].stride[axis] != 0;
      if (in_place)
        test_program_store(&p, result, p.operand[load]), overwritten |= 1u << load;
      else
        store_new(&p, result, LAYOUT_WRITABLE);
    }
    check(&p);
  }
}

/* position += velocity * dt within each record, where the gaps are other fields. */
static void fields_of_records_update_in_place(void **state) {
  (void)state;
  draw_seed(13);
  for (int trial = 0; trial < 200; trial++) {
    kerf_dtype dtype = (kerf_dtype[]){KERF_U8, KERF_I16, KERF_F32, KERF_F64}[trial % 4];
    int64_t fields = draw(2, 4), width = dtype_width(dtype), records = draw(2, trial < 8 ? 60000 : 1500);
    test_program p = {.nest = {2, {records, draw(2 * fields, 12)}}};
    int position = test_program_load(&p, dtype, LAYOUT_DENSE, false),
        velocity = test_program_load(&p, dtype, LAYOUT_DENSE, false);
    p.operand[1] = p.operand[0];
    p.operand[draw(0, 1)].offset += (p.nest.size[1] - fields) * width;
    p.nest.size[1] = fields;
    int dt = test_program_scalar(&p, dtype, draw_element(dtype, false));
    int moved = test_program_apply(&p, KERF_OP_MUL, dtype, velocity, dt, dt);
    test_program_store(&p, test_program_apply(&p, KERF_OP_ADD, dtype, position, moved, moved), p.operand[0]);
    check(&p);
  }
}

/* Each value is read once by the next step, on either side, so whole programs become chains. */
static void chains_of_float_arithmetic(void **state) {
  (void)state;
  draw_seed(14);
  static const kerf_opcode linked[] = {KERF_OP_ADD,     KERF_OP_SUB, KERF_OP_MUL, KERF_OP_DIV, KERF_OP_MINIMUM,
                                       KERF_OP_MAXIMUM, KERF_OP_NEG, KERF_OP_ABS, KERF_OP_SQRT};
  for (int trial = 0; trial < 600; trial++) {
    kerf_dtype dtype = trial % 2 ? KERF_F32 : KERF_F64,
               source = (kerf_dtype[]){KERF_U8, KERF_I16, KERF_F16, KERF_F32, dtype}[draw(0, 4)];
    test_program p = {.nest = draw_nest((int)draw(1, 3), 1 << draw(2, 14))};
    int x = test_program_load(&p, source, LAYOUT_ANY, true);
    if (source != dtype) x = test_program_apply(&p, KERF_OP_CAST, dtype, x, x, x);
    for (int64_t links = draw(1, 6); links > 0; links--) {
      int64_t kind = draw(0, 4);
      int y = kind == 0  ? x
              : kind < 3 ? test_program_scalar(&p, dtype, draw_element(dtype, false))
                         : test_program_load(&p, dtype, LAYOUT_ANY, true);
      int64_t op = draw(0, 8);
      x = op < 6 && draw(0, 1) ? test_program_apply(&p, linked[op], dtype, y, x, x)
                               : test_program_apply(&p, linked[op], dtype, x, y, y);
    }
    store_new(&p, x, LAYOUT_DENSE);
    check(&p);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_op_in_every_dtype),
      cmocka_unit_test(every_cast_and_wrap),
      cmocka_unit_test(wide_integers_divide_exactly_at_every_magnitude),
      cmocka_unit_test(random_programs_on_random_layouts),
      cmocka_unit_test(fields_of_records_update_in_place),
      cmocka_unit_test(chains_of_float_arithmetic),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
