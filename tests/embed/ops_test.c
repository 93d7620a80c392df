/* Ops, inference and pipelines without Lua. */
#include "engine.h"

#define MOVE kerf_arg_move

static void ops_take_every_kind_of_parameter(void **state) {
  (void)state;
  kerf_tensor *x = COUNTING(2, 3);
  kerf_arg yes = kerf_arg_bool(true);
  assert_shows(OP("add", T(x), KERF_INTS(10, 20, 30)), "i32[2, 3] 11 22 33 14 25 36");
  assert_shows(OP("sub", kerf_arg_real(0.5), T(x)), "f64[2, 3] -0.5 -1.5 -2.5 -3.5 -4.5 -5.5");
  assert_shows(OP("slice", T(x), TEXT("?, ::?"), I(2), I(-2)), "i32[2] 6 4");
  assert_shows(OP("permute", T(x), KERF_INTS(2, 1)), "i32[3, 2] 1 4 2 5 3 6");
  assert_shows(OP("narrow", T(x), I(2), I(2), I(2)), "i32[2, 2] 2 3 5 6");
  assert_shows(OP("reshape", T(x), I(-1)), "i32[6] 1 2 3 4 5 6");
  assert_shows(OP("concat", KERF_TENSORS(x, x), I(2)), "i32[2, 6] 1 2 3 1 2 3 4 5 6 4 5 6");
  assert_shows(OP("pad", T(x), KERF_INTS(0, 0, 1, 0), NAMED("mode", TEXT("wrap"))), "i32[2, 4] 3 1 2 3 6 4 5 6");
  assert_shows(OP("crop", T(x), KERF_INTS(2, 0), KERF_INTS(2, 2), NAMED("value", I(9))), "i32[2, 2] 9 4 9 9");
  assert_shows(OP("rearrange", T(x), TEXT("(a b) c -> c a b"), NAMED("b", I(2))), "i32[3, 1, 2] 1 4 2 5 3 6");
  assert_shows(OP("clamp", T(x), kerf_arg_nil(), I(2)), "i32[2, 3] 1 2 2 2 2 2");
  assert_shows(OP("sum", T(x), I(1), NAMED("keepdims", yes)), "i64[1, 3] 5 7 9");
  assert_shows(OP("allclose", T(x), I(3), NAMED("atol", I(3))), "bool[] 1");
  assert_shows(OP("allclose", T(x), I(3), NAMED("atol", kerf_arg_real(2.5))), "bool[] 0");
  assert_shows(OP("full", KERF_INTS(2), I(7), TEXT("u8"), NAMED("device", TEXT("cpu"))), "u8[2] 7 7");
  assert_shows(OP("xla.slice", T(x), KERF_INTS(0, 1), KERF_INTS(1, 3)), "i32[1, 2] 2 3");
  assert_shows(OP("take", T(x), kerf_arg_ints(NULL, 0)), "i32[0, 3]");
  assert_shows(OP("div", MOVE(OP("max", T(x))), MOVE(OP("mean", T(x)))), "f64[] 1.71429");
  kerf_release(x);
}

static void pieces_are_counted_and_stored_as_room_allows(void **state) {
  (void)state;
  kerf_tensor *x = COUNTING(5), *piece[3];
  assert_int_equal(kerf_call(context, "batches", KERF_ARGS(T(x), I(1)), NULL, 0), 5);
  assert_int_equal(kerf_call(context, "split", KERF_ARGS(T(x), KERF_INTS(2, -1)), piece, 3), 2);
  assert_null(piece[2]);
  assert_ptr_equal(kerf_tensor_data(piece[1]), (int32_t *)kerf_tensor_data(x) + 2);
  assert_shows(piece[0], "i32[2] 1 2");
  assert_shows(piece[1], "i32[3] 3 4 5");
  kerf_arg copy = NAMED("copy", kerf_arg_bool(true));
  assert_int_equal(kerf_call(context, "partition", KERF_ARGS(T(x), KERF_REALS(0.8, 0.2), copy), piece, 1), 2);
  assert_ptr_not_equal(kerf_tensor_data(piece[0]), kerf_tensor_data(x));
  assert_shows(piece[0], "i32[4] 1 2 3 4");
  assert_refused(!OP("split", T(x), I(5)), "use kerf_call");
  kerf_release(x);
}

static void several_results_come_as_pieces_do(void **state) {
  (void)state;
  kerf_tensor *x = COUNTING(5), *result[2];
  assert_int_equal(kerf_call(context, "topk", KERF_ARGS(MOVE(OP("flip", T(x))), I(2)), result, 2), 2);
  assert_shows(result[0], "i32[2] 5 4");
  assert_shows(result[1], "i64[2] 1 2");
  kerf_arg range = NAMED("range", KERF_REALS(0, 4));
  assert_int_equal(kerf_call(context, "histogram", KERF_ARGS(T(x), I(2), range), result, 1), 2);
  assert_shows(result[0], "i64[2] 1 3");
  assert_refused(!OP("unique", T(x)), "use kerf_call");
  kerf_release(x);
}

static void writing_in_place_allocates_nothing(void **state) {
  (void)state;
  kerf_tensor *x = COUNTING(4), *half[] = {COUNTING(2), COUNTING(2)};
  long before = 0;
  for (int frame = 0; frame < 3; frame++) {
    if (frame == 1) before = memory.allocations;
    assert_int_equal(kerf_call(context, "mul", KERF_ARGS(T(x), I(2), NAMED("out", T(x))), NULL, 0), 1);
    assert_int_equal(
        kerf_call(context, "split", KERF_ARGS(T(x), I(2), NAMED("out", kerf_arg_tensors(half, 2))), NULL, 0), 2);
  }
  assert_int_equal(memory.allocations, before);
  assert_shows(half[1], "i32[2] 24 32");
  assert_shows(OP("fill", MOVE(half[0]), I(7)), "i32[2] 7 7");
  kerf_release(x);
}

static void bad_calls_say_why(void **state) {
  (void)state;
  kerf_tensor *x = COUNTING(2, 3);
  assert_refused(!OP("slpit", T(x)), "there is no op \"slpit\"");
  assert_refused(!OP("pipeline", T(x), I(6)), "there is no op");
  assert_refused(!OP("reshape", T(x)), "reshape: the shape is missing");
  assert_refused(!OP("reshape", T(x), KERF_INTS(4, 2)), "i32[2, 3]");
  assert_refused(!OP("reshape", T(x), KERF_INTS(INT64_MIN + 1)), "out of range");
  assert_refused(!OP("reshape", T(x), TEXT("N, 2")), "must be numbers");
  assert_refused(!OP("permute", T(x), KERF_REALS(2, 1)), "the axes: it must be an integer, not a list of reals");
  assert_refused(!OP("clone", T(x), I(1)), "takes 1 arguments without names, not 2");
  assert_refused(!OP("clone", MOVE(OP("sum", T(x)))), "not a number");
  assert_refused(!OP("sum", T(x), NAMED("keep", I(1))), "it takes \"keepdims\" \"out\"");
  assert_refused(!OP("sum", T(x), NAMED("keepdims", I(1))), "must be a bool");
  assert_refused(!OP("sum", T(x), NAMED("out", T(x)), I(1)), "follows one with a name");
  assert_refused(!OP("neg", T(x), NAMED("out", T(x)), NAMED("out", T(x))), "twice");
  assert_refused(!OP("pad", T(x), KERF_INTS(1)), "pairs");
  assert_refused(!OP("pad", T(x), KERF_INTS(1, 1), NAMED("mode", TEXT("mirror"))), "\"reflect\"");
  assert_refused(!OP("slice", T(x), TEXT("?")), "has no value");
  assert_refused(!OP("slice", T(x), TEXT("1"), I(1)), "fewer ?s");
  assert_refused(!OP("cast", T(x), TEXT(NULL)), "NULL");
  assert_refused(!OP("flip", T(x), kerf_arg_ints(NULL, 2)), "NULL");
  assert_refused(!kerf_zeros(context, KERF_F32, 1, (int64_t[]){-1}, NULL), "negative");
  assert_refused(kerf_read(context, x, (char[8]){0}, 8) == KERF_INVALID, "has 24 bytes, not 8");
  assert_refused(!OP("neg", MOVE(OP("abs", MOVE(OP("flip", T(x), I(7)))))), "flip: axis 7 is out of range");
  assert_int_equal(kerf_last_status(), KERF_INVALID);
  assert_refused(kerf_set_budget(kerf_open(&(kerf_allocator){0}), 1) == KERF_INVALID, "both its functions");
  kerf_release(x);
}

static void specs_give_specs(void **state) {
  (void)state;
  kerf_tensor *x = kerf_spec(context, "f32[B, N]"), *piece[2];
  assert_int_equal(kerf_call(context, "split", KERF_ARGS(T(x), KERF_INTS(5, -1), I(2)), piece, 2), 2);
  assert_true(kerf_tensor_shape(piece[0])[0] < 0 && kerf_tensor_shape(piece[0])[1] == 5);
  assert_null(kerf_tensor_data(piece[0]));
  assert_shows(piece[0], "f32[B, 5]");
  assert_shows(piece[1], "f32[B, N-5]");
  assert_shows(OP("reshape", T(x), TEXT("N, B, 1")), "f32[N, B, 1]");
  char cut[4];
  assert_int_equal(kerf_describe(context, x, cut, sizeof cut), strlen("f32[B, N]"));
  assert_string_equal(cut, "f32");
  kerf_context *other = kerf_open(NULL);
  assert_refused(!kerf_op(other, "neg", KERF_ARGS(T(x))), "names from another context");
  kerf_close(other);
  kerf_release(x);
}

static void scale_and_total(kerf_context *c, kerf_tensor *const *input, kerf_tensor **result, void *kept) {
  result[0] = kerf_op(c, "mul", KERF_ARGS(MOVE(kerf_op(c, "flip", KERF_ARGS(T(input[0])))), T(input[1])));
  result[1] = kerf_op(c, "sum", KERF_ARGS(T(result[0])));
  if (kept) *(kerf_tensor **)kept = kerf_retain(result[0]);
}

static kerf_pipeline *describe_scaling(kerf_context *c, kerf_tensor **kept) {
  return kerf_pipeline_new(c, KERF_SPECS("i32[N]", "integer"), 2, scale_and_total, kept);
}

static void pipelines_run_infer_and_explain(void **state) {
  (void)state;
  kerf_tensor *stand_in, *x = COUNTING(3), *result[2];
  kerf_pipeline *p = describe_scaling(context, &stand_in);
  assert_refused(!OP("neg", MOVE(stand_in)), "outside the body");
  assert_int_equal(kerf_pipeline_call(p, KERF_ARGS(T(x), I(10)), result, 2), 2);
  assert_shows(result[0], "i32[3] 30 20 10");
  assert_shows(result[1], "i64[] 60");
  assert_int_equal(kerf_pipeline_call(p, KERF_ARGS(MOVE(kerf_spec(context, "i32[2*K]")), I(1)), result, 1), 2);
  assert_shows(result[0], "i32[2*K]");
  char text[1000];
  int64_t length = kerf_pipeline_explain(p, KERF_ARGS(T(x)), text, sizeof text);
  assert_true(length == (int64_t)strlen(text) && strstr(text, "flip") && strstr(text, "i32[3]"));
  assert_refused(kerf_pipeline_call(p, KERF_ARGS(T(x)), result, 2) < 0 && !result[0], "takes 2 inputs, not 1");
  assert_refused(kerf_pipeline_call(p, KERF_ARGS(T(x), kerf_arg_real(0.5)), NULL, 0) < 0, "whole number");
  kerf_pipeline_release(p);
  kerf_release(x);
}

static void pipelines_write_into_outputs_without_allocating(void **state) {
  (void)state;
  int64_t total = 0;
  kerf_pipeline *p = describe_scaling(context, NULL);
  kerf_tensor *x = COUNTING(3), *output[] = {x, kerf_borrow(context, &total, KERF_I64, 0, NULL, NULL, NULL, 0)};
  assert_ok(kerf_pipeline_into(p, KERF_ARGS(T(x), I(2)), output, 2));
  long before = memory.allocations;
  assert_ok(kerf_pipeline_into(p, KERF_ARGS(T(x), I(3)), output, 2));
  assert_ok(kerf_pipeline_into(p, KERF_ARGS(T(x), I(-1)), (kerf_tensor *[]){x, NULL}, 2));
  assert_int_equal(memory.allocations, before);
  assert_int_equal(total, 36);
  assert_refused(kerf_pipeline_into(p, KERF_ARGS(T(x), I(2)), output, 1), "the pipeline gives 2");
  assert_refused(kerf_pipeline_into(p, KERF_ARGS(T(x), I(2)), (kerf_tensor *[]){x, x}, 2), "goes to i64[]");
  assert_shows(x, "i32[3] -18 -12 -6");
  kerf_release(output[1]);
  kerf_pipeline_release(p);
}

static void give_back_the_input(kerf_context *c, kerf_tensor *const *input, kerf_tensor **result, void *inner) {
  kerf_pipeline_call(inner, KERF_ARGS(T(input[0]), I(2)), result, 1);
  result[1] = input[0];
  result[2] = kerf_op(c, "div", KERF_ARGS(T(input[0]), TEXT("M")));
}

static void bodies_may_nest_name_sizes_and_fail(void **state) {
  (void)state;
  kerf_pipeline *inner = describe_scaling(context, NULL);
  kerf_pipeline *outer = kerf_pipeline_new(context, KERF_SPECS("i32[M]"), 3, give_back_the_input, inner);
  kerf_tensor *result[3];
  assert_int_equal(kerf_pipeline_call(outer, KERF_ARGS(MOVE(COUNTING(2))), result, 3), 3);
  assert_shows(result[0], "i32[2] 4 2");
  assert_shows(result[1], "i32[2] 1 2");
  assert_shows(result[2], "f64[2] 0.5 1");
  assert_refused(!kerf_pipeline_new(context, KERF_SPECS("i32[]", "number"), 2, scale_and_total, NULL),
                 "result 1 is NULL, after: flip");
  assert_refused(!kerf_pipeline_new(context, KERF_SPECS("i32[", "number"), 2, scale_and_total, NULL), "i32[");
  kerf_pipeline_release(inner);
  kerf_pipeline_release(outer);
}

static void tensors_and_pipelines_outlive_their_context(void **state) {
  (void)state;
  kerf_pipeline *p = describe_scaling(context, NULL);
  kerf_tensor *x = COUNTING(2), *named = kerf_spec(context, "u8[N]"), *y;
  kerf_close(context);
  context = kerf_open(NULL);
  assert_int_equal(kerf_pipeline_call(p, KERF_ARGS(T(x), I(5)), &y, 1), 2);
  kerf_pipeline_release(p);
  assert_shows(OP("add", MOVE(x), MOVE(y)), "i32[2] 11 7");
  assert_refused(!OP("neg", MOVE(named)), "another context");
}

static void limits_refuse_and_leave_the_context_usable(void **state) {
  (void)state;
  assert_ok(kerf_set_budget(context, 1 << 20));
  assert_refused(!kerf_zeros(context, KERF_U8, 1, (int64_t[]){1 << 20}, NULL), "budget");
  assert_int_equal(kerf_last_status(), KERF_NO_MEMORY);
  kerf_tensor *x = COUNTING(100, 100);
  assert_in_range(kerf_memory_used(context), 40000, 100000);
  assert_ok(kerf_set_work_limit(context, 100000));
  assert_shows(OP("sum", T(x)), "i64[] 5.0005e+07");
  assert_refused(!OP("sum", MOVE(OP("broadcast", T(x), KERF_INTS(INT64_C(1) << 40, 100, 100)))), "allows 100000");
  assert_refused(!OP("matmul", T(x), T(x)), "visit 1000000 elements");
  assert_ok(kerf_set_work_limit(context, 0));
  assert_shows(OP("matmul", T(x), T(x)), "i32[100, 100]");
  kerf_release(x);
}

/* An engine's job system may run other jobs while it waits, and one of those may try the same context. */
static void run_jobs_backwards(void *calls, int64_t count, kerf_task task, void *job) {
  ++*(int *)calls;
  assert_refused(kerf_synchronize(context) == KERF_BUSY, "in another call");
  while (count--) task(job, count);
}

static void the_hosts_jobs_do_the_work(void **state) {
  (void)state;
  int calls = 0;
  assert_ok(kerf_set_threads(context, 4, run_jobs_backwards, &calls));
  assert_shows(OP("max", MOVE(OP("neg", MOVE(COUNTING(1 << 21))))), "i64[] -1");
  assert_true(calls >= 2);
  assert_refused(kerf_set_threads(context, 0, NULL, NULL), "from 1 to");
}

static void any_allocation_may_fail(void **state) {
  (void)state;
  bool finished = false;
  for (long last = 1; !finished; last++) {
    heap scarce = {.fail_from = last};
    kerf_allocator allocator = heap_allocator(&scarce);
    kerf_context *c = kerf_open(&allocator);
    kerf_pipeline *p = describe_scaling(c, NULL);
    kerf_tensor *piece[2], *result[2];
    kerf_call(c, "split", KERF_ARGS(MOVE(counting(c, (int64_t[]){4}, 1)), I(2), NAMED("copy", kerf_arg_bool(true))),
              piece, 2);
    finished = kerf_pipeline_call(p, KERF_ARGS(MOVE(piece[1]), I(2)), result, 2) == 2;
    if (!finished) assert_int_equal(kerf_last_status(), KERF_NO_MEMORY);
    if (finished) assert_shows(result[0], "i32[2] 8 6");
    kerf_close(c);
    kerf_release(piece[0]);
    kerf_release(result[1]);
    kerf_pipeline_release(p);
    assert_int_equal(scarce.blocks, 0);
    assert_true(last > 15 || !finished);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENGINE_TEST(ops_take_every_kind_of_parameter),
      ENGINE_TEST(pieces_are_counted_and_stored_as_room_allows),
      ENGINE_TEST(several_results_come_as_pieces_do),
      ENGINE_TEST(writing_in_place_allocates_nothing),
      ENGINE_TEST(bad_calls_say_why),
      ENGINE_TEST(specs_give_specs),
      ENGINE_TEST(pipelines_run_infer_and_explain),
      ENGINE_TEST(pipelines_write_into_outputs_without_allocating),
      ENGINE_TEST(bodies_may_nest_name_sizes_and_fail),
      ENGINE_TEST(tensors_and_pipelines_outlive_their_context),
      ENGINE_TEST(limits_refuse_and_leave_the_context_usable),
      ENGINE_TEST(the_hosts_jobs_do_the_work),
      ENGINE_TEST(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
