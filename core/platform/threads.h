/* Threads, locks and the clock. */
#ifndef KERF_PLATFORM_THREADS_H
#define KERF_PLATFORM_THREADS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A lock or a condition starts as its AT_REST value, and needs no undoing. */
#ifdef _WIN32
/* Each is one pointer, so that windows.h and its macros can stay out. */
typedef void *os_mutex, *os_condition, *os_once, *os_thread_handle;
#define OS_MUTEX_AT_REST NULL
#define OS_CONDITION_AT_REST NULL
#define OS_ONCE_AT_REST NULL
#else
#include <pthread.h>
typedef pthread_mutex_t os_mutex;
typedef pthread_cond_t os_condition;
typedef pthread_once_t os_once;
typedef pthread_t os_thread_handle;
#define OS_MUTEX_AT_REST PTHREAD_MUTEX_INITIALIZER
#define OS_CONDITION_AT_REST PTHREAD_COND_INITIALIZER
#define OS_ONCE_AT_REST PTHREAD_ONCE_INIT
#endif

void os_lock(os_mutex *mutex);
bool os_try_lock(os_mutex *mutex);
void os_unlock(os_mutex *mutex);
void os_wait(os_condition *condition, os_mutex *mutex);
void os_wake_one(os_condition *condition);
void os_run_once(os_once *once, void (*function)(void));

/* It stays in place until it is joined. */
typedef struct os_thread {
  void (*run)(void *argument);
  void *argument;
  size_t stack_bytes; /* 0 for the system's choice */
  os_thread_handle handle;
} os_thread;

/* The thread blocks the host's signals, but not faults, which must reach its handler. */
bool os_start_thread(os_thread *thread);
void os_join_thread(os_thread *thread);
void os_yield(void);

/* Has each forked child call `function`. Gives false if that can't be arranged. */
bool os_after_fork(void (*function)(void));

/* From any start, and never going back. */
int64_t os_nanoseconds(void);

#endif
