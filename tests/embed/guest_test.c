/* kerf as a guest: on small stacks, under cancellation and a limit on work, and with the host's memory. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "scripts.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
#define IS_INSTRUMENTED 1
#elif defined(__has_feature)
#define IS_INSTRUMENTED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define IS_INSTRUMENTED 0
#endif

/* ---- Small stacks. Each ends at a guard page, which the stack probes can't step over. ---- */

enum { STACK_BYTES = 48 << 10 };

static void on_a_small_stack(void *(*work)(void *), void *argument) {
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  if (pthread_attr_setstacksize(&small, STACK_BYTES) || pthread_create(&thread, &small, work, argument)) abort();
  pthread_join(thread, NULL);
  pthread_attr_destroy(&small);
}

typedef struct fiber {
  kerf_task task;
  void *job;
  int64_t index;
} fiber;

static void *run_fiber(void *argument) {
  const fiber *f = argument;
  f->task(f->job, f->index);
  return NULL;
}

/* Engines run some of a job's tasks inside the call that waits for them. */
static void run_on_fibers(void *jobs, int64_t count, kerf_task task, void *job) {
  ++*(int *)jobs;
  task(job, 0);
  for (int64_t i = 1; i < count; i++) on_a_small_stack(run_fiber, &(fiber){task, job, i});
}

static void *run_everything(void *L) {
  run(L,
      "print = function() end\n"
      "dofile 'tests/ops/every_kernel.lua'\n"
      "local scenarios = dofile 'tests/safety/scenarios.lua'\n"
      "for _, scenario in pairs(scenarios.all) do scenario(scenarios.inputs()) end\n"
      "local x = kerf.random(1):uniform({ 700, 600 }, 'f32')\n"
      "x:sum(); x:std(1); x:transpose():clone(); x:split(200, 2, { copy = true }); x:argsort(2); x:cumsum()\n"
      "require('kerf.audio').resample(x, 3, 2)\n"
      "x:resize { 300, 900 }; x:matmul(x[':64']:transpose()); (x:transpose() * 2):exp(); x:take(x[':, 1']:argsort())\n"
      "kerf.pipeline({ 'f32[N, M]', 'integer' }, function(y, at)\n"
      "  y = y:crop({ at, at }, { 9, 9 }, { mode = 'reflect' }):pad { { 1, 1 } }\n"
      "  for _ = 1, 40 do y = kerf.concat { y, y:sum(1, { keepdims = true }) * 0 }:reshape { -1, 9 } end\n"
      "  for _ = 1, 40 do y = kerf.concat { y:reshape { -1, 3 } } end\n"
      "  return y\n"
      "end)(x, -3)\n"
      "return 'finished'");
  return NULL;
}

static void every_op_and_job_runs_in_48_kb(void **state) {
  (void)state;
  if (IS_INSTRUMENTED) skip();
  int jobs = 0;
  lua_State *L = open_state(&memory, 0);
  assert_runs(L, "table.unpack = table.unpack or unpack");
  assert_ok(kerf_set_threads(kerf_lua_context(L), 3, run_on_fibers, &jobs));
  on_a_small_stack(run_everything, L);
  assert_string_equal(lua_tostring(L, -1), "finished");
  assert_true(jobs >= 10);
  lua_close(L);
}

/* ---- Cancelling. Left alone, each of these calls would take seconds or days. ---- */

static const char *const ENDLESS[] = {
    "huge(2 ^ 50):sum()",
    "huge(2 ^ 50, 'u8'):argmax()",
    "huge({ 2 ^ 44, 64 }):sum(1)",
    "huge({ 8, 2 ^ 48 }):max(2)",
    "kerf.ones({ 2000 }, 'f32'):broadcast({ 2 ^ 40, 2000 }):mean(1)",
    "kerf.ones({ 2 ^ 21 }, 'f32'):windows(2 ^ 20):std(1)",
    "huge({ 64, 2 ^ 40 }):matmul(huge { 2 ^ 40, 64 })",
    "huge(2 ^ 50):prod()",
    "kerf.range(0.5, 2 ^ 30, 1, 'u8')",
    "huge(2 ^ 50):topk(3)",
    "huge(2 ^ 50):equals(huge(2 ^ 50))",
    "huge(2 ^ 50):filter(huge(2 ^ 50, 'bool'))",
    "kerf.pipeline({ 'f32[N]' }, function(x) return (x:exp() * 2):sum() end)(huge(2 ^ 50))",
};

static kerf_context *_Atomic running;

static void cancel_now(int signal) {
  (void)signal;
  kerf_cancel(running);
}

/* The pause lets the call get past its planning, into the kernel. */
static void *cancel_soon(void *caller) {
  for (; running; usleep(20000)) {
    if (caller) pthread_kill(*(pthread_t *)caller, SIGUSR1);
    if (!caller) kerf_cancel(running);
  }
  return NULL;
}

static void any_call_can_be_cancelled_by_a_thread_or_a_signal(void **state) {
  (void)state;
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = cancel_now}, NULL);
  lua_State *L = open_state(&memory, 0);
  assert_runs(L, "function huge(shape, dtype) return kerf.ones({}, dtype or 'f32'):broadcast(shape) end");
  pthread_t self = pthread_self(), canceller;
  for (size_t i = 0; i < 2 * sizeof ENDLESS / sizeof *ENDLESS; i++) {
    running = kerf_lua_context(L);
    assert_ok(kerf_set_threads(running, i % 2 ? 3 : 1, NULL, NULL));
    assert_int_equal(pthread_create(&canceller, NULL, cancel_soon, i % 4 < 2 ? NULL : &self), 0);
    const char *message = run(L, ENDLESS[i / 2]);
    running = NULL;
    pthread_join(canceller, NULL);
    assert_non_null(strstr(message, ": cancelled"));
    assert_false(kerf_cancel(kerf_lua_context(L)));
    assert_runs(L, "assert(huge(2 ^ 20):sum() == 2 ^ 20)");
  }
  lua_close(L);
}

static void cancel_before_the_tasks(void *target, int64_t count, kerf_task task, void *job) {
  assert_true(kerf_cancel(target));
  for (int64_t i = 0; i < count; i++) task(job, i);
}

static void a_cancelled_call_has_its_own_status_and_leaks_nothing(void **state) {
  (void)state;
  kerf_tensor *x = COUNTING(1 << 20);
  int64_t used = kerf_memory_used(context);
  assert_ok(kerf_set_threads(context, 2, cancel_before_the_tasks, context));
  assert_null(OP("add", T(x), T(x)));
  assert_int_equal(kerf_last_status(), KERF_CANCELLED);
  assert_string_equal(kerf_last_error(), "add: cancelled");
  assert_ok(kerf_set_threads(context, 1, NULL, NULL));
  assert_true(kerf_memory_used(context) - used < 1 << 20);
  assert_false(kerf_cancel(NULL));
  kerf_release(x);
}

/* Each of these makes a million elements or more. `g` is a generator. */
static const char *const MAKERS[] = {
    "g:uniform { 2 ^ 20 }",    "g:normal({ 2 ^ 20 }, 'f32')", "g:integers(1, 6, { 2 ^ 20 }, 'u8')",
    "g:permutation(2 ^ 20)",   "g:choice(weights)",           "kerf.range(1, 2 ^ 20, 1, 'i32')",
    "kerf.range(0.5, 2 ^ 20)", "kerf.linspace(0, 1, 2 ^ 20)",
};

static void open_makers(lua_State *L) {
  assert_runs(L, "g, weights = kerf.random(1), kerf.ones({}):broadcast { 2 ^ 10, 2 ^ 10 }");
}

static void assert_stopped_without_a_draw(lua_State *L, const char *maker, const char *words) {
  if (!strstr(run(L, lua_pushfstring(L, "local _ = %s", maker)), words)) fail_msg("%s", maker);
  assert_runs(L, "assert(tostring(g) == tostring(kerf.random(1)))");
  lua_settop(L, 0);
}

static void *allocate_and_cancel(void *target, size_t bytes, size_t alignment) {
  void *block = NULL;
  if (bytes >= 1 << 20) kerf_cancel(*(kerf_context **)target);
  return posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, bytes) == 0 ? block : NULL;
}

static void release_plainly(void *target, void *block, size_t bytes) {
  (void)target, (void)bytes;
  free(block);
}

static void draws_and_ranges_can_be_cancelled(void **state) {
  (void)state;
  kerf_context *target = NULL;
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  target = kerf_lua_open(L, &(kerf_allocator){allocate_and_cancel, release_plainly, &target}, 0);
  lua_setglobal(L, "kerf");
  open_makers(L);
  for (size_t i = 0; i < 2 * sizeof MAKERS / sizeof *MAKERS; i++) {
    assert_ok(kerf_set_threads(target, i % 2 ? 3 : 1, NULL, NULL));
    assert_stopped_without_a_draw(L, MAKERS[i / 2], ": cancelled");
  }
  lua_close(L);
}

/* ---- The limit on work ---- */

static void draws_and_ranges_are_refused_by_their_length(void **state) {
  (void)state;
  lua_State *L = open_state(&memory, 0);
  for (size_t i = 0; i < sizeof MAKERS / sizeof *MAKERS; i++) {
    open_makers(L);
    assert_ok(kerf_set_work_limit(kerf_lua_context(L), (1 << 20) - 1));
    assert_stopped_without_a_draw(L, MAKERS[i], "would visit");
    assert_ok(kerf_set_work_limit(kerf_lua_context(L), 8 << 20));
    assert_runs(L, lua_pushfstring(L, "local _ = %s", MAKERS[i]));
  }
  lua_close(L);
}

static void moving_an_element_counts_once_on_every_path(void **state) {
  (void)state;
  static const char *const MOVES[] = {
      "x:clone()",
      "x:clone {}",
      "x:transpose():contiguous()",
      "x:clone { out = y }",
      "y:assign(x)",
      "x:assign(x:flip())",
      "y:fill(1)",
      "x:split(4, 2, { copy = true })",
      "x:transpose():split(4, 1, { copy = true })",
      "x:transpose():split(3, 2, { copy = true })",
      "kerf.concat(x:split(4, 2), 2)",
      "kerf.stack(x:unstack())",
      "x:crop({ 1, 1 }, { 33, 20 })",
      "x:crop({ -5, 2 }, { 33, 20 })",
      "x:crop({ 1, 1 }, { 66, 10 })",
      "x:roll(3)",
      "x:take(rows)",
      "x + 1",
      "double(x)",
  };
  static const char *const DTYPES[] = {"u8", "f32", "f64"};
  lua_State *L = open_state(&memory, 0);
  for (size_t d = 0; d < sizeof DTYPES / sizeof *DTYPES; d++) {
    assert_ok(kerf_set_work_limit(kerf_lua_context(L), 0));
    lua_pushstring(L, DTYPES[d]);
    lua_setglobal(L, "dtype");
    assert_runs(L,
                "x, y, rows = kerf.ones({ 33, 20 }, dtype), kerf.ones({ 33, 20 }, dtype), kerf.range(1, 33)\n"
                "double = kerf.pipeline({ x:spec() }, function(t) return t * 2 end)");
    for (size_t i = 0; i < sizeof MOVES / sizeof *MOVES; i++) {
      assert_ok(kerf_set_work_limit(kerf_lua_context(L), 660));
      assert_runs(L, lua_pushfstring(L, "local _ = %s", MOVES[i]));
      assert_ok(kerf_set_work_limit(kerf_lua_context(L), 659));
      if (!strstr(run(L, lua_pushfstring(L, "local _ = %s", MOVES[i])), "visit 660 elements")) fail_msg("%s", MOVES[i]);
      lua_settop(L, 0);
    }
  }
  lua_close(L);
}

/* ---- Memory ---- */

static int64_t resident_bytes(void) {
  char line[128] = "", *rest;
  FILE *file = fopen("/proc/self/statm", "r");
  assert_non_null(fgets(line, sizeof line, file));
  assert_int_equal(fclose(file), 0);
  (void)strtoll(line, &rest, 10);
  return strtoll(rest, NULL, 10) * sysconf(_SC_PAGESIZE);
}

static void planning_a_long_list_gives_its_memory_back(void **state) {
  (void)state;
  if (IS_INSTRUMENTED) skip();
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  assert_non_null(kerf_lua_open(L, NULL, 0));
  lua_setglobal(L, "kerf");
  assert_runs(L, "rows = kerf.zeros({ 100000, 4 }, 'f32'):flip(2):unstack()");
  int64_t before = resident_bytes();
  assert_runs(L, "whole = kerf.stack(rows)");
  assert_true(resident_bytes() < before + (16 << 20));
  lua_close(L);
}

static void *allocate_counted(void *held, size_t bytes, size_t alignment) {
  *(size_t *)held += bytes;
  return aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
}

static void release_counted(void *held, void *block, size_t bytes) {
  *(size_t *)held -= bytes;
  free(block);
}

static void the_cache_of_executables_is_bounded_and_outside_the_budget(void **state) {
  (void)state;
  size_t held = 0;
  kerf_context *own = kerf_open(&(kerf_allocator){allocate_counted, release_counted, &held});
  assert_ok(kerf_set_budget(own, 256 << 10));
  for (int64_t size = 1; size <= 3000; size++) {
    kerf_tensor *t = kerf_op(own, "mul", KERF_ARGS(kerf_arg_move(kerf_zeros(own, KERF_U8, 1, &size, NULL)), I(2)));
    assert_non_null(t);
    kerf_release(t);
  }
  assert_in_range(held, 1 << 20, 5 << 20);
  kerf_close(own);
  assert_int_equal(held, 0);
}

int main(void) {
  alarm(300); /* a call that ignores its cancellation never ends */
  const struct CMUnitTest tests[] = {
      ENGINE_TEST(planning_a_long_list_gives_its_memory_back),
      ENGINE_TEST(every_op_and_job_runs_in_48_kb),
      ENGINE_TEST(any_call_can_be_cancelled_by_a_thread_or_a_signal),
      ENGINE_TEST(a_cancelled_call_has_its_own_status_and_leaks_nothing),
      ENGINE_TEST(draws_and_ranges_can_be_cancelled),
      ENGINE_TEST(draws_and_ranges_are_refused_by_their_length),
      ENGINE_TEST(moving_an_element_counts_once_on_every_path),

      ENGINE_TEST(the_cache_of_executables_is_bounded_and_outside_the_budget),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
