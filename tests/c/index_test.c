/* TAKE and PUT against a loop of memcpy. */
#include <string.h>

#include "cpu/compute.h"
#include "operands.h"

/* As in a real take, the indices vary along some axes and the indexed operand along the others. */
static void check(kerf_plan_kind kind, kerf_nest nest, int64_t width, int64_t length, layout placing) {
  operands all = {0};
  kerf_nest index_nest = nest, indexed_nest = nest;
  int first = (int)draw(0, cpu_max(nest.rank - 1, 0)), end = (int)draw(first + 1, first + 2);
  for (int axis = 0; axis < nest.rank; axis++)
    (axis >= first && axis < end ? &indexed_nest : &index_nest)->size[axis] = 1;
  indexed_nest.size[indexed_nest.rank++] = length;
  kerf_index_plan plan = {nest, width, length, .plain = operands_add(&all, &nest, KERF_U8, width, placing)};
  plan.indexed = operands_add(&all, &indexed_nest, KERF_U8, width, placing);
  plan.indices = operands_add(&all, &index_nest, KERF_I64, 8, placing);
  plan.stride = plan.indexed.stride[nest.rank];
  for (int64_t i = 0; i < nest_count(&index_nest); i++)
    element_write(&all, &index_nest, &plan.indices, i, (uint64_t)(draw(0, 1) ? draw(1, length) : draw(-length, -1)));
  for (int axis = 0; axis < nest.rank; axis++)
    (index_nest.size[axis] == 1 ? &plan.indices : &plan.indexed)->stride[axis] = 0;

  operands expected = operands_copy(&all);
  for (int64_t point = 0; point < nest_count(&nest); point++) {
    int64_t index = (int64_t)element_read(&expected, &nest, &plan.indices, point);
    char *plain = element_address(&expected, &nest, &plan.plain, point);
    char *indexed = element_address(&expected, &nest, &plan.indexed, point) +
                    (index < 0 ? length + index : index - 1) * plan.stride;
    memcpy(kind == KERF_PLAN_TAKE ? plain : indexed, kind == KERF_PLAN_TAKE ? indexed : plain, (size_t)width);
  }
  operands_run(&all, &(kerf_plan){kind, .index = plan});
  operands_assert_equal(&all, &expected);
  operands_free(&all);
  operands_free(&expected);
}

static void every_width_on_random_layouts_with_repeats(void **state) {
  (void)state;
  draw_seed(40);
  for (int trial = 0; trial < 3000; trial++) {
    int64_t width = draw(0, 1) ? 1 << draw(0, 4) : draw(1, 1 << draw(3, 13));
    kerf_nest nest = draw_nest((int)draw(0, 4), (trial % 11 ? 1 << 12 : 1 << 19) / (width + 4));
    check(trial % 2 ? KERF_PLAN_TAKE : KERF_PLAN_PUT, nest, width, draw(1, 9), LAYOUT_WRITABLE);
  }
}

static void tables_large_enough_to_prefetch_and_stream(void **state) {
  (void)state;
  draw_seed(41);
  for (int trial = 0; trial < 24; trial++) {
    int64_t width = (int64_t[]){1, 4, 12, 24, 100, 700}[trial % 6], bytes = 400000;
    check(trial < 12 ? KERF_PLAN_TAKE : KERF_PLAN_PUT, (kerf_nest){1, {bytes / width + 1}}, width, 500000 / width,
          trial < 6 ? LAYOUT_DENSE : LAYOUT_WRITABLE);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_width_on_random_layouts_with_repeats),
      cmocka_unit_test(tables_large_enough_to_prefetch_and_stream),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
