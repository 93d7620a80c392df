/* The CPU device's threads and buffers. */
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/wait.h>
#endif

/* After the headers that it needs. */
#include <cmocka.h>

#include "base/scalar.h"
#include "cpu/buffer_pool.h"
#include "cpu/cpu.h"
#include "platform/memory.h"
#include "platform/processor.h"
#include "system.h"

enum { TASKS = 37, MIB = 1 << 20 };

typedef struct host {
  kerf_services services;
  kerf_device *device;
  cpu_device *cpu;
} host;

static void open_host(host *h, int threads) {
  h->services.threads = threads;
  if (cpu_open(&h->services, &h->device, &(kerf_error){0}) != KERF_OK) abort();
  h->cpu = (cpu_device *)h->device;
}

static void count_call(const void *job, const kerf_frame *frame, int64_t index, void *scratch) {
  (void)frame, (void)scratch;
  ((int *)job)[index]++;
}

static bool runs_each_task_once(const host *h) {
  int calls[TASKS] = {0};
  cpu_parallel(h->cpu, TASKS, INFINITY, count_call, calls, NULL);
  for (int i = 0; i < TASKS; i++) {
    if (calls[i] != 1) return false;
  }
  return true;
}

/* Every task waits for all the others, so the job ends only if each has a thread of its own. */
typedef struct meeting {
  pthread_barrier_t barrier;
  pthread_t caller;
  atomic_int workers_taking_signals, scratches_shared;
  float quotient[4];
} meeting;

static void meet(const void *job, const kerf_frame *frame, int64_t index, void *scratch) {
  (void)frame;
  meeting *m = (meeting *)job;
  volatile float least = FLT_MIN, three = 3;
  m->quotient[index] = least / three;
  memset(scratch, (int)index, CPU_SCRATCH_BYTES);
#ifndef _WIN32
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  if (!pthread_equal(pthread_self(), m->caller) && !sigismember(&blocked, SIGINT)) m->workers_taking_signals++;
#endif
  pthread_barrier_wait(&m->barrier);
  m->scratches_shared += ((char *)scratch)[CPU_SCRATCH_BYTES - 1] != index;
}

static int hold_meeting(const host *h) {
  meeting m = {.caller = pthread_self()};
  pthread_barrier_init(&m.barrier, NULL, (unsigned)h->services.threads);
  cpu_parallel(h->cpu, h->services.threads, INFINITY, meet, &m, NULL);
  pthread_barrier_destroy(&m.barrier);
  int faults = m.workers_taking_signals + m.scratches_shared;
  for (int i = 1; i < h->services.threads; i++)
    faults += scalar_f32_bits(m.quotient[i]) != scalar_f32_bits(m.quotient[0]);
  return faults;
}

/* A joined thread leaves the kernel's list a moment later. The alarm ends a wait for one that stays. */
static void await_thread_count(int count) {
  while (count_threads() != count) sched_yield();
}

static void *do_nothing(void *unused) { return unused; }

static void workers_start_late_and_end_with_the_last_device(void **state) {
  (void)state;
  pthread_t first; /* sanitizers start a thread of their own along with the first one */
  pthread_create(&first, NULL, do_nothing, NULL);
  pthread_join(first, NULL);
  usleep(20000);
  int before = count_threads(), calls = 0;
  host a = {0}, b = {0};
  open_host(&a, 4);
  open_host(&b, 3);
  cpu_parallel(a.cpu, 1, INFINITY, count_call, &calls, NULL);
  assert_int_equal(count_threads(), before);
  assert_int_equal(hold_meeting(&a), 0);
  assert_int_equal(hold_meeting(&b), 0);
  a.device->close(a.device);
  assert_int_equal(count_threads(), before + 3);
  b.device->retire(b.device);
  await_thread_count(before);
  assert_true(runs_each_task_once(&b));
  assert_int_equal(count_threads(), before);
  b.device->close(b.device);
}

static void wait_for_all(const void *job, const kerf_frame *frame, int64_t index, void *scratch) {
  (void)frame, (void)index, (void)scratch;
  pthread_barrier_wait((pthread_barrier_t *)job);
}

static void every_thread_that_may_be_asked_for_runs(void **state) {
  (void)state;
  enum { THREADS = 300 };
  host h = {0};
  open_host(&h, 1024);
  assert_int_equal(cpu_threads(h.cpu), 1024);
  pthread_barrier_t all;
  pthread_barrier_init(&all, NULL, THREADS);
  cpu_parallel(h.cpu, THREADS, INFINITY, wait_for_all, &all, NULL);
  pthread_barrier_destroy(&all);
  assert_true(count_threads() >= THREADS);
  h.device->close(h.device);
}

static void workers_take_each_callers_floating_point_mode(void **state) {
  (void)state;
  host h = {0};
  open_host(&h, 3);
  processor_mode usual;
  processor_get_mode(&usual);
  int faults = hold_meeting(&h);
  fesetround(FE_DOWNWARD);
  faults += hold_meeting(&h);
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040); /* flush to zero */
  faults += hold_meeting(&h);
#endif
  fesetround(FE_TONEAREST);
  processor_set_mode(&usual);
  assert_int_equal(faults + hold_meeting(&h), 0);
  h.device->close(h.device);
}

static void sleeping_workers_wake(void **state) {
  (void)state;
  host h = {0};
  open_host(&h, 3);
  for (int i = 0; i < 100; i++) {
    usleep((unsigned)i * 4);
    assert_int_equal(hold_meeting(&h), 0);
  }
  h.device->close(h.device);
}

static void brief_jobs_run_whole_whether_workers_sleep_or_not(void **state) {
  (void)state;
  enum { JOBS = 3000 };
  host h = {0};
  open_host(&h, 3);
  int calls[TASKS] = {0};
  for (int i = 0; i < JOBS; i++) {
    if (i % 1000 < 20) usleep(300);
    cpu_parallel(h.cpu, TASKS, 0, count_call, calls, NULL);
  }
  for (int i = 0; i < TASKS; i++) assert_int_equal(calls[i], JOBS);
  assert_int_equal(hold_meeting(&h), 0);
  h.device->close(h.device);
}

static void *run_many_jobs(void *failures) {
  for (int round = 0; round < 20; round++) {
    host h = {0};
    open_host(&h, 2 + round % 3);
    for (int i = 0; i < 100; i++) *(int *)failures += !runs_each_task_once(&h);
    h.device->close(h.device);
  }
  return NULL;
}

static void devices_on_two_threads_lose_no_task(void **state) {
  (void)state;
  pthread_t other;
  int failures[2] = {0};
  assert_int_equal(pthread_create(&other, NULL, run_many_jobs, &failures[0]), 0);
  run_many_jobs(&failures[1]);
  pthread_join(other, NULL);
  assert_int_equal(failures[0] + failures[1], 0);
}

#ifndef _WIN32
static void assert_child_succeeds(bool (*body)(host *h)) {
  host h = {0};
  open_host(&h, 3);
  hold_meeting(&h);
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    bool succeeded = body(&h);
    h.device->close(h.device);
    _exit(!succeeded);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  assert_int_equal(hold_meeting(&h), 0);
  h.device->close(h.device);
}

static bool meets_again(host *h) { return hold_meeting(h) == 0 && runs_each_task_once(h); }

/* No system has room for such a stack. */
static bool works_when_no_thread_can_start(host *h) {
  pthread_attr_t vast;
  pthread_attr_init(&vast);
  pthread_attr_setstacksize(&vast, (size_t)1 << 60);
  pthread_setattr_default_np(&vast);
  int before = count_threads();
  return runs_each_task_once(h) && count_threads() == before;
}

static void a_forked_child_starts_its_own_workers(void **state) {
  if (getenv("KERF_TEST_QEMU")) skip(); /* qemu-user 7 aborts when the child of a threaded process starts a thread */
  (void)state, assert_child_succeeds(meets_again);
}

static void jobs_finish_without_workers(void **state) {
  (void)state, assert_child_succeeds(works_when_no_thread_can_start);
}
#endif

static void run_on_host(void *jobs, int64_t count, kerf_task task, void *job) {
  ++*(int *)jobs;
  for (int64_t i = 0; i < count; i++) task(job, i);
}

static void a_hosts_job_system_replaces_the_pool(void **state) {
  (void)state;
  int jobs = 0, before = count_threads();
  host h = {.services = {.parallel_for = run_on_host, .parallel_user = &jobs}};
  open_host(&h, 4);
  assert_true(runs_each_task_once(&h));
  assert_int_equal(jobs, 1);
  assert_true(count_threads() <= before);
  h.device->retire(h.device);
  assert_true(runs_each_task_once(&h));
  assert_int_equal(jobs, 1);
  h.device->close(h.device);
}

static void the_default_thread_count_follows_affinity(void **state) {
  (void)state;
  int before = cpu_default_threads(), allowed = confine_to_one_processor(true), after = cpu_default_threads();
  confine_to_one_processor(false);
  assert_in_range(before, 1, allowed);
  assert_int_equal(after, 1);
}

static char *allocate(const host *h, int64_t bytes) {
  void *memory;
  assert_int_equal(h->device->allocate(h->device, bytes, &memory, &(kerf_error){0}), KERF_OK);
  assert_int_equal((uintptr_t)memory % KERF_ALIGNMENT, 0);
  ((char *)memory)[0] = ((char *)memory)[bytes - 1] = 1;
  return memory;
}

static void buffers_of_every_size_are_aligned_and_whole(void **state) {
  (void)state;
  host h = {0};
  open_host(&h, 1);
  for (int64_t power = 2; power <= 16 * MIB; power *= 2) {
    for (int64_t bytes = power - 1; bytes <= power + 1; bytes++)
      h.device->release(h.device, allocate(&h, bytes), bytes);
  }
  kerf_error error;
  assert_int_equal(h.device->allocate(h.device, INT64_MAX, &(void *){0}, &error), KERF_NO_MEMORY);
  assert_string_equal(error.text, "out of memory: can't get 9223372036854775807 bytes");
  h.device->close(h.device);
}

static void the_pool_reuses_buffers_within_its_bound(void **state) {
  (void)state;
  if (!BUFFER_POOL_IS_ON) skip();
  host h = {0};
  open_host(&h, 1);
  buffer_pool *cache = h.cpu->buffers;
  cache->capacity = 10 * MIB;
  char *memory[3];
  for (int i = 0; i < 3; i++) memory[i] = allocate(&h, 4 * MIB);
  for (int i = 0; i < 3; i++) h.device->release(h.device, memory[i], 4 * MIB);
  assert_int_equal(cache->held, 8 * MIB);
  assert_ptr_equal(allocate(&h, 4 * MIB - 100), memory[1]);
  h.device->release(h.device, allocate(&h, 7 * MIB), 7 * MIB);
  assert_int_equal(cache->held, 7 * MIB); /* the older size has made way */
  h.device->retire(h.device);
  h.device->release(h.device, memory[1], 4 * MIB - 100);
  assert_int_equal(cache->held, 0);
  h.device->close(h.device);
}

enum { HANDED_BUFFERS = 2000, HANDED_BYTES = 40000 };

typedef struct handover {
  host host;
  _Atomic(char *) buffer[HANDED_BUFFERS];
} handover;

static void *release_as_they_come(void *shared) {
  handover *h = shared;
  for (int i = 0; i < HANDED_BUFFERS; i++) {
    while (!h->buffer[i]) sched_yield();
    if (memcmp(h->buffer[i], &i, sizeof i) != 0) return h; /* it was handed out twice */
    h->host.device->release(h->host.device, h->buffer[i], HANDED_BYTES);
  }
  return NULL;
}

static void any_thread_may_release(void **state) {
  (void)state;
  static handover h;
  open_host(&h.host, 1);
  pthread_t other;
  assert_int_equal(pthread_create(&other, NULL, release_as_they_come, &h), 0);
  for (int i = 0; i < HANDED_BUFFERS; i++) h.buffer[i] = memcpy(allocate(&h.host, HANDED_BYTES), &i, sizeof i);
  void *failure;
  pthread_join(other, &failure);
  assert_null(failure);
  h.host.device->close(h.host.device);
}

static void *host_allocate(void *live, size_t bytes, size_t alignment) {
  *(size_t *)live += bytes;
  return os_allocate_aligned(bytes, alignment);
}

static void host_release(void *live, void *memory, size_t bytes) {
  *(size_t *)live -= bytes;
  os_release_aligned(memory);
}

static void a_hosts_allocator_gets_every_buffer_back_at_once(void **state) {
  (void)state;
  size_t live = 0;
  host h = {.services.allocator = {host_allocate, host_release, &live}};
  open_host(&h, 1);
  size_t idle = live;
  char *memory = allocate(&h, 3 * MIB);
  assert_int_equal(live, idle + 3 * MIB);
  h.device->release(h.device, memory, 3 * MIB);
  assert_int_equal(live, idle);
  h.device->close(h.device);
  assert_int_equal(live, 0);
}

int main(void) {
#ifndef _WIN32
  alarm(120); /* a lost task hangs */
#endif
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(workers_start_late_and_end_with_the_last_device),
      cmocka_unit_test(workers_take_each_callers_floating_point_mode),
      cmocka_unit_test(sleeping_workers_wake),
      cmocka_unit_test(brief_jobs_run_whole_whether_workers_sleep_or_not),
      cmocka_unit_test(every_thread_that_may_be_asked_for_runs),
      cmocka_unit_test(devices_on_two_threads_lose_no_task),
#ifndef _WIN32
      cmocka_unit_test(a_forked_child_starts_its_own_workers),
      cmocka_unit_test(jobs_finish_without_workers),
#endif
      cmocka_unit_test(a_hosts_job_system_replaces_the_pool),
      cmocka_unit_test(the_default_thread_count_follows_affinity),
      cmocka_unit_test(buffers_of_every_size_are_aligned_and_whole),
      cmocka_unit_test(the_pool_reuses_buffers_within_its_bound),
      cmocka_unit_test(any_thread_may_release),
      cmocka_unit_test(a_hosts_allocator_gets_every_buffer_back_at_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
