/* The scratch memory of a device's threads. */
#ifndef KERF_CPU_TASKS_H
#define KERF_CPU_TASKS_H

#include "cpu/cpu.h"

/* Gives how many of that many threads have theirs. A job runs on fewer when memory is short. */
int tasks_find_scratch(const cpu_device *cpu, int threads);
/* Of the threads from `first` on. */
void tasks_release_scratch(const cpu_device *cpu, int first);

#endif
