/* The checks on a request's tensors: their devices, and the destinations among them. */
#ifndef KERF_EXECUTOR_LAUNCH_H
#define KERF_EXECUTOR_LAUNCH_H

#include "executor/executor.h"

/* Sets the request's device, or refuses tensors that are on several. Each context has its own queue on a GPU, so this
   waits for those of other contexts' tensors, and then the work `must_wait` to be complete too. */
kerf_status launch_find_device(request *r, bool *must_wait);

/* `position` counts from 1, and is 0 when there is only one destination. */
kerf_status launch_check_fit(kerf_context *context, const value *destination, const spec *result, int64_t position);
/* Refuses destinations that are read-only, or that overlap one another. Whether one overlaps itself follows from the
   cache key, so executable_build checks that. */
kerf_status launch_check_writable(kerf_context *context, const value *destination, int64_t count);

/* Drops the storages of the tensors among them. */
void launch_drop(const value *v, int64_t count);

#endif
