#include "cpu/thread_pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* Waking a sleeper takes tens of microseconds, which is a whole mid-size job, so threads first spin for this long. */
enum { SPIN_NANOSECONDS = 100000, SPINS_PER_CLOCK_READING = 32 };
/* On a virtual machine, a sleeper's first job can cost the caller 0.1 ms. That is little after this long a burst. */
enum { BURST_NANOSECONDS = 1000000 };

/* Something to wait for by spinning and then sleeping. Announcing it is free while nobody sleeps. */
typedef struct event {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  atomic_int sleepers;
} event;

/* A caller offers seats, and waits only for the workers that took one: a worker that wakes late delays nobody. */
typedef struct pool_state {
  pthread_mutex_t turn; /* held while a job runs or the workers change */
  event offered, finished;
  int workers;
  pthread_t worker[MAX_THREADS - 1];
  kerf_task task;
  void *job;
  int64_t count;
  int64_t burst_start, burst_end; /* of the latest run of brief jobs */
  atomic_bool stopping;
  atomic_int seats, seated;
  _Atomic int64_t next;
} pool_state;

#define EVENT_AT_REST \
  { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER }
#define POOL_AT_REST \
  { .turn = PTHREAD_MUTEX_INITIALIZER, .offered = EVENT_AT_REST, .finished = EVENT_AT_REST }

static pool_state pool = POOL_AT_REST;
static atomic_int users;
static pthread_once_t fork_handler_once = PTHREAD_ONCE_INIT;
static bool survives_fork;

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

static void event_await(event *e, bool (*happened)(void)) {
  if (happened()) return;
  for (int64_t deadline = nanoseconds() + SPIN_NANOSECONDS; nanoseconds() < deadline;) {
    for (int i = 0; i < SPINS_PER_CLOCK_READING; i++) {
      if (happened()) return;
      relax();
    }
  }
  pthread_mutex_lock(&e->lock);
  e->sleepers++;
  while (!happened()) pthread_cond_wait(&e->changed, &e->lock);
  e->sleepers--;
  pthread_mutex_unlock(&e->lock);
}

static void event_announce(event *e, int waiters) {
  if (e->sleepers == 0) return;
  pthread_mutex_lock(&e->lock);
  pthread_mutex_unlock(&e->lock); /* now every sleeper that missed the change is inside its wait */
  for (int i = 0; i < waiters; i++) pthread_cond_signal(&e->changed);
}

static bool is_wanted(void) { return pool.seats > 0 || pool.stopping; }
static bool all_have_left(void) { return pool.seated == 0; }

static bool take_seat(void) {
  int seats = pool.seats;
  while (seats > 0 && !atomic_compare_exchange_weak(&pool.seats, &seats, seats - 1)) continue;
  return seats > 0;
}

static void run_remaining_tasks(void) {
  for (int64_t i = pool.next++; i < pool.count; i = pool.next++) pool.task(pool.job, i);
  pool.seats = 0;
}

static void *work(void *unused) {
  while (!pool.stopping) {
    event_await(&pool.offered, is_wanted);
    pool.seated++; /* before the seat is taken, so that the caller cannot miss it */
    if (take_seat()) run_remaining_tasks();
    if (--pool.seated == 0) event_announce(&pool.finished, 1);
  }
  return unused;
}

/* A forked child has none of the workers, and any lock may be held by a thread that it lacks. */
static void forget_workers(void) { pool = (pool_state)POOL_AT_REST; }
static void add_fork_handler(void) { survives_fork = pthread_atfork(NULL, NULL, forget_workers) == 0; }

/* Starts as many as the system allows. They block the host's signals, but not faults, which must reach its handler. */
static void start_workers(int wanted) {
  sigset_t blocked, previous;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  while (pool.workers < wanted && pthread_create(&pool.worker[pool.workers], NULL, work, NULL) == 0) pool.workers++;
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void thread_pool_retain(void) {
  pthread_once(&fork_handler_once, add_fork_handler);
  users++;
}

void thread_pool_release(void) {
  if (--users > 0) return;
  pthread_mutex_lock(&pool.turn);
  pool.stopping = true;
  event_announce(&pool.offered, pool.workers);
  for (; pool.workers > 0; pool.workers--) pthread_join(pool.worker[pool.workers - 1], NULL);
  pool.stopping = false;
  pthread_mutex_unlock(&pool.turn);
}

static bool burst_is_short(void) {
  int64_t now = nanoseconds();
  if (now - pool.burst_end > SPIN_NANOSECONDS) pool.burst_start = now;
  return now - pool.burst_start < BURST_NANOSECONDS;
}

static void run_with_helpers(int helpers, int64_t count, kerf_task task, void *job) {
  pool.task = task;
  pool.job = job;
  pool.count = count;
  pool.next = 1; /* the caller always runs the first task, whose data its cache may still hold */
  pool.seats = helpers;
  event_announce(&pool.offered, helpers);
  task(job, 0);
  run_remaining_tasks();
  event_await(&pool.finished, all_have_left);
}

static void run_alone(int64_t count, kerf_task task, void *job) {
  for (int64_t i = 0; i < count; i++) task(job, i);
}

void thread_pool_run(int count, bool is_brief, kerf_task task, void *job) {
  int helpers = count - 1;
  if (helpers < 1 || !survives_fork || pthread_mutex_trylock(&pool.turn) != 0) {
    run_alone(count, task, job);
    return;
  }
  if (pool.workers < helpers) start_workers(helpers);
  bool lets_sleep = is_brief && pool.offered.sleepers == pool.workers && burst_is_short();
  if (lets_sleep) {
    run_alone(count, task, job);
  } else {
    run_with_helpers(helpers, count, task, job);
  }
  if (is_brief) pool.burst_end = nanoseconds();
  pthread_mutex_unlock(&pool.turn);
}
