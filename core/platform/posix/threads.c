#include "platform/threads.h"

#include <sched.h>
#include <signal.h>
#include <time.h>

void os_lock(os_mutex *mutex) { pthread_mutex_lock(mutex); }
bool os_try_lock(os_mutex *mutex) { return pthread_mutex_trylock(mutex) == 0; }
void os_unlock(os_mutex *mutex) { pthread_mutex_unlock(mutex); }
void os_wait(os_condition *condition, os_mutex *mutex) { pthread_cond_wait(condition, mutex); }
void os_wake_one(os_condition *condition) { pthread_cond_signal(condition); }
void os_run_once(os_once *once, void (*function)(void)) { pthread_once(once, function); }
void os_join_thread(os_thread *thread) { pthread_join(thread->handle, NULL); }
void os_yield(void) { sched_yield(); }
bool os_after_fork(void (*function)(void)) { return pthread_atfork(NULL, NULL, function) == 0; }

#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
bool os_start_thread(os_thread *thread) { return (void)thread, false; }
#else
static void *run_thread(void *started) {
  const os_thread *thread = started;
  thread->run(thread->argument);
  return NULL;
}

bool os_start_thread(os_thread *thread) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (thread->stack_bytes) pthread_attr_setstacksize(&attributes, thread->stack_bytes);
  sigset_t blocked, previous;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  bool started = pthread_create(&thread->handle, &attributes, run_thread, thread) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  pthread_attr_destroy(&attributes);
  return started;
}
#endif

int64_t os_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}
