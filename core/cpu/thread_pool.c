#include "cpu/thread_pool.h"

#include <stdatomic.h>

#include "platform/compiler.h"
#include "platform/threads.h"

/* Waking a sleeper takes tens of microseconds, which is a whole mid-size job, so threads first spin for this long. */
enum { SPIN_NANOSECONDS = 100000, SPINS_PER_CLOCK_READING = 32 };
/* What waking one costs the caller differs thirtyfold between machines, so it is measured. Brief jobs wake one once
   they have followed one another for this many times as long. */
enum { BURST_PER_WAKING = 10, LONGEST_WAKING_NANOSECONDS = 100000 };

/* Something to wait for by spinning and then sleeping. Announcing it is free while nobody sleeps. */
typedef struct event {
  os_mutex lock;
  os_condition changed;
  atomic_int sleepers;
} event;

/* A caller offers seats, and waits only for the workers that took one: a worker that wakes late delays nobody. */
typedef struct pool_state {
  os_mutex turn; /* held while a job runs or the workers change */
  event offered, finished;
  int workers;
  kerf_task task;
  void *job;
  int64_t count;
  int64_t burst_start, burst_end; /* of the latest run of brief jobs */
  int64_t waking_nanoseconds; /* a moving average */
  atomic_bool stopping;
  atomic_int seats, seated;
  _Atomic int64_t next;
} pool_state;

#define EVENT_AT_REST \
  { .lock = OS_MUTEX_AT_REST, .changed = OS_CONDITION_AT_REST }
#define POOL_AT_REST \
  { .turn = OS_MUTEX_AT_REST, .offered = EVENT_AT_REST, .finished = EVENT_AT_REST }

static pool_state pool = POOL_AT_REST;
static os_thread worker[MAX_THREADS - 1];
static atomic_int users;
static os_once fork_handler_once = OS_ONCE_AT_REST;
static bool survives_fork;

static void event_await(event *e, bool (*happened)(void)) {
  if (happened()) return;
  for (int64_t deadline = os_nanoseconds() + SPIN_NANOSECONDS; os_nanoseconds() < deadline;) {
    for (int i = 0; i < SPINS_PER_CLOCK_READING; i++) {
      if (happened()) return;
      spin_pause();
    }
  }
  os_lock(&e->lock);
  e->sleepers++;
  while (!happened()) os_wait(&e->changed, &e->lock);
  e->sleepers--;
  os_unlock(&e->lock);
}

static void event_announce(event *e, int waiters) {
  if (e->sleepers == 0) return;
  os_lock(&e->lock);
  os_unlock(&e->lock); /* now every sleeper that missed the change is inside its wait */
  for (int i = 0; i < waiters; i++) os_wake_one(&e->changed);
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

static void work(void *unused) {
  (void)unused;
  while (!pool.stopping) {
    event_await(&pool.offered, is_wanted);
    pool.seated++; /* before the seat is taken, so that the caller cannot miss it */
    if (take_seat()) run_remaining_tasks();
    if (--pool.seated == 0) event_announce(&pool.finished, 1);
  }
}

/* A forked child has none of the workers, and any lock may be held by a thread that it lacks. */
static void forget_workers(void) { pool = (pool_state)POOL_AT_REST; }
static void add_fork_handler(void) { survives_fork = os_after_fork(forget_workers); }

/* Starts as many as the system allows. */
static void start_workers(int wanted) {
  for (; pool.workers < wanted; pool.workers++) {
    worker[pool.workers] = (os_thread){.run = work};
    if (!os_start_thread(&worker[pool.workers])) return;
  }
}

void thread_pool_retain(void) {
  os_run_once(&fork_handler_once, add_fork_handler);
  users++;
}

void thread_pool_release(void) {
  if (--users > 0) return;
  os_lock(&pool.turn);
  pool.stopping = true;
  event_announce(&pool.offered, pool.workers);
  for (; pool.workers > 0; pool.workers--) os_join_thread(&worker[pool.workers - 1]);
  pool.stopping = false;
  os_unlock(&pool.turn);
}

static bool burst_is_short(void) {
  int64_t now = os_nanoseconds();
  if (now - pool.burst_end > SPIN_NANOSECONDS) pool.burst_start = now;
  return now - pool.burst_start < BURST_PER_WAKING * pool.waking_nanoseconds;
}

static void wake_helpers(int helpers) {
  if (pool.offered.sleepers == 0) return;
  int64_t start = os_nanoseconds();
  event_announce(&pool.offered, helpers);
  int64_t taken = os_nanoseconds() - start;
  if (taken > LONGEST_WAKING_NANOSECONDS) taken = LONGEST_WAKING_NANOSECONDS;
  pool.waking_nanoseconds += (taken - pool.waking_nanoseconds) / 4;
}

static void run_with_helpers(int helpers, int64_t count, kerf_task task, void *job) {
  pool.task = task;
  pool.job = job;
  pool.count = count;
  pool.next = 1; /* the caller always runs the first task, whose data its cache may still hold */
  pool.seats = helpers;
  wake_helpers(helpers);
  task(job, 0);
  run_remaining_tasks();
  event_await(&pool.finished, all_have_left);
}

static void run_alone(int64_t count, kerf_task task, void *job) {
  for (int64_t i = 0; i < count; i++) task(job, i);
}

void thread_pool_run(int count, bool is_brief, kerf_task task, void *job) {
  int helpers = count - 1;
  if (helpers < 1 || !survives_fork || !os_try_lock(&pool.turn)) {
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
  if (is_brief) pool.burst_end = os_nanoseconds();
  os_unlock(&pool.turn);
}
