#include "platform/threads.h"

#include "platform/windows/api.h"

/* After windows.h. */
#include <process.h>

void os_lock(os_mutex *mutex) { AcquireSRWLockExclusive((SRWLOCK *)mutex); }
bool os_try_lock(os_mutex *mutex) { return TryAcquireSRWLockExclusive((SRWLOCK *)mutex); }
void os_unlock(os_mutex *mutex) { ReleaseSRWLockExclusive((SRWLOCK *)mutex); }
void os_wake_one(os_condition *condition) { WakeConditionVariable((CONDITION_VARIABLE *)condition); }
void os_yield(void) { SwitchToThread(); }
bool os_after_fork(void (*function)(void)) { return (void)function, true; }

void os_wait(os_condition *condition, os_mutex *mutex) {
  SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void os_run_once(os_once *once, void (*function)(void)) {
  BOOL is_first = FALSE;
  InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL);
  if (!is_first) return;
  function();
  InitOnceComplete((INIT_ONCE *)once, 0, NULL);
}

static unsigned __stdcall run_thread(void *started) {
  const os_thread *thread = started;
  thread->run(thread->argument);
  return 0;
}

bool os_start_thread(os_thread *thread) {
  /* The default is the host's own size, which may be tiny. */
  unsigned stack_bytes = thread->stack_bytes ? (unsigned)thread->stack_bytes : 1 << 20;
  uintptr_t handle = _beginthreadex(NULL, stack_bytes, run_thread, thread, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  thread->handle = (HANDLE)handle; /* NOLINT(*-int-to-ptr) */
  return handle != 0;
}

void os_join_thread(os_thread *thread) {
  WaitForSingleObject(thread->handle, INFINITE);
  CloseHandle(thread->handle);
}

int64_t os_nanoseconds(void) {
  LARGE_INTEGER ticks, rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return ticks.QuadPart / rate.QuadPart * 1000000000 + ticks.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart;
}
