/* The host's own memory. */
#include "engine.h"

static kerf_tensor *borrow(void *data, const int64_t *strides, unsigned flags, const int64_t *shape, int64_t rank) {
  return kerf_borrow(context, data, KERF_I16, (int)rank, shape, strides, NULL, flags);
}
#define BORROW(data, strides, flags, ...) borrow(data, strides, flags, KERF_ARRAY(int64_t, __VA_ARGS__))
#define STRIDES(...) ((const int64_t[]){__VA_ARGS__})

static bool fill(const kerf_tensor *t, int value) {
  return kerf_call(context, "fill", KERF_ARGS(T(t), I(value)), NULL, 0) == 1;
}

static void strides_may_be_anything(void **state) {
  (void)state;
  int16_t data[] = {1, 2, 3, 4, 5, 6};
  uint8_t odd[] = {0, 1, 0, 0, 2, 1};
  assert_shows(BORROW(data, NULL, 0, 2, 3), "i16[2, 3] 1 2 3 4 5 6");
  assert_shows(BORROW(data + 4, STRIDES(2, -4), 0, 2, 3), "i16[2, 3] 5 3 1 6 4 2");
  assert_shows(BORROW(odd + 1, STRIDES(3), 0, 2), "i16[2] 1 258");
  assert_shows(BORROW(NULL, NULL, 0, 0, 3), "i16[0, 3]");
  kerf_tensor *gaps = BORROW(data, STRIDES(4), 0, 3), *repeated = BORROW(data, STRIDES(0), 0, 2);
  assert_true(fill(gaps, 9) && kerf_tensor_is_writable(gaps) && !kerf_tensor_is_contiguous(gaps));
  assert_memory_equal(data, ((int16_t[]){9, 2, 9, 4, 9, 6}), sizeof data);
  assert_refused(!fill(repeated, 0) && !kerf_tensor_is_writable(repeated), "share memory");
  kerf_release(gaps);
  kerf_release(repeated);
}

static void bad_loans_are_refused(void **state) {
  (void)state;
  int16_t data[2] = {0};
  assert_refused(!BORROW(NULL, NULL, 0, 2), "is NULL");
  assert_refused(!BORROW(data, NULL, 0, -2), "negative");
  assert_refused(!BORROW(data, NULL, 2, 2), "flags");
  assert_refused(!BORROW(data, STRIDES(INT64_MIN), 0, 1), "2^62");
  assert_refused(!BORROW(data, STRIDES(INT64_C(1) << 61), 0, 9), "2^62");
  assert_refused(!BORROW(data, NULL, 0, INT64_C(1) << 40, INT64_C(1) << 40), "too large");
  assert_refused(!kerf_borrow(context, data, KERF_I16, 17, NULL, NULL, NULL, 0), "rank");
  assert_refused(!kerf_borrow(context, data, (kerf_dtype)13, 0, NULL, NULL, NULL, 0), "kerf_dtype");
  assert_refused(!kerf_borrow(context, data, KERF_I16, 0, NULL, NULL, "gpu", 0), "the devices are");
  kerf_tensor *locked = BORROW(data, NULL, KERF_READ_ONLY, 2), *view = OP("flip", T(locked)), *own = COUNTING(1);
  assert_refused(!fill(view, 1), "read-only");
  assert_refused(kerf_revoke(view) && kerf_revoke(own) && kerf_repoint(own, data, 1), "kerf_borrow gave");
  kerf_release(locked);
  kerf_release(view);
  kerf_release(own);
}

static void the_callback_runs_once_however_a_loan_ends(void **state) {
  (void)state;
  int16_t data[] = {1, 2};
  for (int revokes = 0; revokes < 3; revokes++) {
    atomic_int releases = 0;
    kerf_tensor *t = BORROW(data, NULL, 0, 2), *view = OP("flip", T(t));
    assert_ok(kerf_on_release(t, count_release, &releases));
    assert_refused(kerf_on_release(t, count_release, &releases), "already");
    for (int i = 0; i < revokes; i++) assert_ok(kerf_revoke(t));
    if (revokes) assert_refused(!kerf_tensor_data(view) && !OP("clone", T(view)), "taken back");
    if (revokes) assert_refused(kerf_repoint(t, data, 2), "revoked");
    kerf_release(t);
    assert_int_equal(releases, revokes > 0);
    kerf_release(view);
    assert_int_equal(releases, 1);
  }
}

static void release_tensor(void *tensor) { kerf_release(tensor); }

static void the_callback_may_release_its_own_tensor(void **state) {
  (void)state;
  kerf_tensor *t = BORROW(&(int16_t){1}, NULL, 0, 1);
  assert_ok(kerf_on_release(t, release_tensor, t));
  assert_ok(kerf_revoke(t));
}

static void views_follow_a_move(void **state) {
  (void)state;
  int16_t first[] = {1, 2, 3, 4}, second[] = {5, 6, 7, 8, 9, 10};
  kerf_tensor *t = BORROW(first + 1, STRIDES(4, -2), 0, 2, 2), *row = OP("select", T(t), I(1), I(2));
  assert_ok(kerf_repoint(t, second + 1, 3));
  assert_shows(kerf_retain(t), "i16[3, 2] 6 5 8 7 10 9");
  assert_shows(kerf_retain(row), "i16[2] 8 7");
  assert_ok(kerf_repoint(t, first + 1, 1));
  assert_refused(!kerf_tensor_data(row) && !fill(row, 0), "no longer fits");
  assert_ok(kerf_repoint(t, NULL, 0));
  assert_refused(kerf_repoint(t, NULL, 1), "is NULL");
  assert_refused(kerf_repoint(t, first, -1), "negative");
  assert_shows(kerf_retain(t), "i16[0, 2]");
  assert_ok(kerf_repoint(t, first + 1, 2));
  assert_shows(row, "i16[2] 4 3");
  kerf_release(t);
  t = BORROW(first + 1, STRIDES(-2), 0, 2);
  assert_refused(kerf_repoint(t, second + 2, 3), "can't have 3 rows");
  assert_ok(kerf_repoint(t, second + 2, 2));
  assert_shows(t, "i16[2] 7 6");
}

static void fields_view_packed_structs(void **state) {
  (void)state;
  typedef struct __attribute__((packed)) record {
    uint8_t kind;
    double weight;
    int16_t corner[2][2];
  } record;
  record data[] = {{1, 0.5, {{1, 2}, {3, 4}}}, {2, 1.5, {{5, 6}, {7, 8}}}};
  kerf_tensor *bytes = kerf_borrow(context, data, KERF_U8, 2, (int64_t[]){2, sizeof(record)}, NULL, NULL, 0);
  kerf_tensor *weight = kerf_view_field(context, bytes, &(kerf_field)KERF_FIELD(record, weight, "f64"));
  assert_shows(OP("mul", T(weight), I(3), NAMED("out", T(weight))), "f64[2] 1.5 4.5");
  assert_true(data[1].weight == 4.5 && data[1].kind == 2);
  assert_shows(kerf_view_field(context, bytes, &(kerf_field)KERF_FIELD(record, corner, "i16[2, 2]")),
               "i16[2, 2, 2] 1 2 3 4 5 6 7 8");
  assert_refused(!kerf_view_field(context, bytes, &(kerf_field)KERF_FIELD(record, corner, "i16[5]")), "does not fit");
  assert_refused(!kerf_view_field(context, bytes, &(kerf_field){"far", "u8", SIZE_MAX}), "out of range");
  assert_refused(!kerf_view_field(context, weight, &(kerf_field){"byte", "u8", 0}), "structs are bytes");
  assert_refused(!kerf_to_dlpack(context, weight), "not aligned");
  kerf_release(weight);
  kerf_release(bytes);
}

/* dlpack.py checks the structs against NumPy's and PyTorch's. */
static void dlpack_pins_a_loan_until_its_deleter_runs(void **state) {
  (void)state;
  atomic_int releases = 0;
  int16_t data[] = {1, 2, 3};
  kerf_tensor *t = BORROW(data + 2, STRIDES(-2), KERF_READ_ONLY, 3);
  assert_ok(kerf_on_release(t, count_release, &releases));
  assert_refused(!kerf_to_dlpack_legacy(context, t), "read-only");
  kerf_tensor *back = kerf_from_dlpack(context, kerf_to_dlpack(context, t));
  assert_true(kerf_tensor_data(back) == data + 2 && !kerf_tensor_is_writable(back));
  assert_refused(kerf_revoke(t) && kerf_repoint(t, data + 2, 3), "through DLPack");
  assert_shows(back, "i16[3] 3 2 1");
  assert_ok(kerf_revoke(t));
  assert_int_equal(releases, 1);
  kerf_release(t);
  t = COUNTING(2);
  back = kerf_from_dlpack_legacy(context, kerf_to_dlpack_legacy(context, t));
  kerf_release(t);
  assert_shows(back, "i32[2] 1 2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENGINE_TEST(strides_may_be_anything),
      ENGINE_TEST(bad_loans_are_refused),
      ENGINE_TEST(the_callback_runs_once_however_a_loan_ends),
      ENGINE_TEST(the_callback_may_release_its_own_tensor),
      ENGINE_TEST(views_follow_a_move),
      ENGINE_TEST(fields_view_packed_structs),
      ENGINE_TEST(dlpack_pins_a_loan_until_its_deleter_runs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
