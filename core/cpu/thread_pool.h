/* The process's one pool of worker threads. It has none until a job needs them. */
#ifndef KERF_CPU_THREAD_POOL_H
#define KERF_CPU_THREAD_POOL_H

#include <stdbool.h>

#include "base/context.h"

void thread_pool_retain(void);
/* The last user joins the workers, so that no thread outlives kerf's contexts. */
void thread_pool_release(void);
/* Runs the tasks on the caller and up to `count` - 1 workers, or on the caller alone while another job has them.
   A brief job wakes no sleeping worker, unless it follows a run of others. */
void thread_pool_run(int count, bool is_brief, kerf_task task, void *job);

#endif
