/* What the tests ask of the system, on Linux and on Windows. */
#ifndef KERF_TESTS_SYSTEM_H
#define KERF_TESTS_SYSTEM_H

#include <stddef.h>

int count_threads(void);
/* Memory between two pages that can't be touched, or NULL. `bytes` is whole pages. */
char *allocate_between_guards(size_t bytes);
/* Keeps the process to one processor, or undoes that. Gives how many it had at first. */
int confine_to_one_processor(int confines);

#endif
