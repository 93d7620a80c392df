/* Many states and contexts at once. cmocka's assertions are for the main thread, so workers count their faults. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "../c/system.h"
#include "scripts.h"

enum { WORKERS = 8, ROUNDS = 4, ELEMENTS = 1 << 18 };

static pthread_barrier_t barrier;
static atomic_int faults, releases;
static kerf_tensor *passed[WORKERS], *shared;

static void expect(bool ok, const char *message) {
  if (!ok && !faults++) (void)fprintf(stderr, "%s\n", message);
}

static void expect_to_run(lua_State *L, const char *script) {
  const char *message = run(L, script);
  expect(!*message, message);
}

static void on_all_workers(void *(*work)(void *)) {
  static int number[WORKERS];
  pthread_t worker[WORKERS];
  faults = releases = 0;
  pthread_barrier_init(&barrier, NULL, WORKERS);
  for (int i = 0; i < WORKERS; i++) {
    number[i] = i;
    assert_int_equal(pthread_create(&worker[i], NULL, work, &number[i]), 0);
  }
  for (int i = 0; i < WORKERS; i++) pthread_join(worker[i], NULL);
  pthread_barrier_destroy(&barrier);
  assert_int_equal(faults, 0);
}

static void opening_starts_no_thread(void **state) {
  (void)state;
  int before = count_threads();
  lua_State *L = open_state(&memory, 0);
  assert_runs(L, "kerf.threads(3); assert(tostring(kerf.ones { 10 } * 2))");
  assert_int_equal(count_threads(), before);
  assert_runs(L, "assert((kerf.ones { 2 ^ 20 } * 2):sum() == 2 ^ 21)");
  assert_true(count_threads() > before);
  lua_close(L);
}

/* Each round, a new state takes its neighbour's tensor while that neighbour's state is closing. Half of the states use
   kerf's own allocator, whose cache then takes buffers back from other threads. */
static void *pass_round_the_ring(void *argument) {
  int me = *(int *)argument;
  for (int round = 0; round < ROUNDS; round++) {
    lua_State *L = me % 2 ? open_state(&memory, KERF_SANDBOX) : luaL_newstate();
    if (me % 2 == 0) luaL_openlibs(L);
    expect(kerf_set_threads(kerf_lua_open(L, NULL, KERF_SANDBOX), 3, NULL, NULL) == KERF_OK, kerf_last_error());
    lua_setglobal(L, "kerf");
    kerf_tensor *taken = passed[(me + 1) % WORKERS];
    pthread_barrier_wait(&barrier);
    expect(set_tensor(L, "taken", taken) == KERF_OK && set_tensor(L, "shared", shared) == KERF_OK, kerf_last_error());
    kerf_release(taken);
    expect_to_run(L,
                  "local add = kerf.pipeline({ 'i32[N]', 'i32[N]' }, function(a, b) return a + b end)\n"
                  "local sum = add(taken, shared); taken:free()\n"
                  "return sum");
    passed[me] = kerf_lua_to_tensor(L, -1);
    pthread_barrier_wait(&barrier);
    lua_close(L);
  }
  return NULL;
}

static void eight_states_hand_tensors_round(void **state) {
  (void)state;
  shared = COUNTING(ELEMENTS);
  for (int i = 0; i < WORKERS; i++) passed[i] = kerf_retain(shared);
  on_all_workers(pass_round_the_ring);
  kerf_tensor *wanted = OP("mul", kerf_arg_move(shared), I(ROUNDS + 1));
  for (int i = 0; i < WORKERS; i++) assert_shows(OP("equals", kerf_arg_move(passed[i]), T(wanted)), "bool[] 1");
  kerf_release(wanted);
}

/* Between frames, worker 0 moves the memory, and then takes it back while the others close their states. */
static void *use_a_moving_loan(void *argument) {
  int me = *(int *)argument;
  lua_State *L = open_state(&memory, KERF_SANDBOX);
  expect(set_tensor(L, "all", shared) == KERF_OK, kerf_last_error());
  lua_pushinteger(L, me + 1);
  lua_setglobal(L, "me");
  expect_to_run(L, "mine = all[me]");
  for (int round = 0; round <= ROUNDS; round++) {
    expect_to_run(L, "mine:add(me, { out = mine })");
    pthread_barrier_wait(&barrier);
    if (me == 0) {
      int64_t *old = kerf_tensor_data(shared), *moved = malloc(sizeof *moved * WORKERS * 2);
      for (int i = 0; i < WORKERS * 2; i++) expect((moved[i] = old[i]) == (round + 1) * (i / 2 + 1), "a wrong sum");
      expect((round < ROUNDS ? kerf_repoint(shared, moved, WORKERS) : kerf_revoke(shared)) == KERF_OK, "can't move");
      free(old);
      if (round == ROUNDS) free(moved);
    }
    pthread_barrier_wait(&barrier);
  }
  expect_to_run(L, "refused('taken back', mine.sum, mine)");
  if (me == 0) kerf_release(shared);
  lua_close(L);
  return NULL;
}

static void eight_states_see_a_loan_move_and_end(void **state) {
  (void)state;
  shared =
      kerf_borrow(context, calloc(WORKERS * 2, sizeof(int64_t)), KERF_I64, 2, (int64_t[]){WORKERS, 2}, NULL, NULL, 0);
  assert_ok(kerf_on_release(shared, count_release, &releases));
  on_all_workers(use_a_moving_loan);
  assert_int_equal(releases, 1);
}

static void negate(kerf_context *c, kerf_tensor *const *input, kerf_tensor **result, void *user) {
  (void)user;
  *result = kerf_op(c, "neg", KERF_ARGS(T(*input)));
}

static void *share_one_context(void *argument) {
  for (int i = 0; i < 200; i++) {
    kerf_tensor *y;
    kerf_pipeline *p = kerf_pipeline_new(context, KERF_SPECS("i32[N]"), 1, negate, NULL);
    kerf_pipeline_call(p, KERF_ARGS(T(shared)), &y, 1);
    /* While another thread describes a pipeline, this one's stand-ins are out of their place. */
    bool was_refused = kerf_last_status() == KERF_BUSY || strstr(kerf_last_error(), "outside the body");
    expect(y ? ((int32_t *)kerf_tensor_data(y))[999] == -1000 : was_refused, kerf_last_error());
    kerf_pipeline_release(p);
    kerf_release(y);
  }
  return argument;
}

static void sharing_a_context_gives_errors_and_no_harm(void **state) {
  (void)state;
  shared = COUNTING(1000);
  on_all_workers(share_one_context);
  assert_shows(OP("sum", kerf_arg_move(shared)), "i64[] 500500");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENGINE_TEST(opening_starts_no_thread),
      ENGINE_TEST(eight_states_hand_tensors_round),
      ENGINE_TEST(eight_states_see_a_loan_move_and_end),
      ENGINE_TEST(sharing_a_context_gives_errors_and_no_harm),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
