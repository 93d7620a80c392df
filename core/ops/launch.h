/* What a single call and a pipeline both do round their lowering: devices, destinations, inputs and results. */
#ifndef KERF_OPS_LAUNCH_H
#define KERF_OPS_LAUNCH_H

#include "lower/lower.h"
#include "tensor/value.h"

/* Refuses tensors on another device than `first`, which starts as NULL and becomes the first tensor. Each context
   has its own queue on a GPU, so work on another's tensors waits for that queue, and is waited for. */
kerf_status launch_check_devices(kerf_context *context, const value *v, int64_t count, const value **first);

/* `position` counts from 1, and is 0 when there is only one destination. */
kerf_status launch_check_fit(kerf_context *context, const value *destination, const spec *result, int64_t position);
/* Refuses destinations that are read-only, or that overlap one another. */
kerf_status launch_check_writable(kerf_context *context, const value *destination, int64_t count);

/* A tensor will be found at `address`, in the array that schedule_run is given. A literal outlives the schedule. */
lazy *launch_input(lowering *l, const value *v, int64_t address);
/* Stores result i in target i, which will be found at first_address + i. Numbers are skipped. When `staged`, all
   results are computed before any is stored, so targets may overlap inputs in any way. */
void launch_store(lowering *l, lazy **result, const value *target, int64_t count, int64_t first_address, bool staged);

/* Makes each spec that is not a number into a new tensor. On failure none remains. */
kerf_status launch_create(kerf_context *context, int device, value *v, int64_t count);
/* Drops the storages of the tensors among them. */
void launch_drop(const value *v, int64_t count);
/* The tensors' addresses; other values get NULL. */
void launch_addresses(const value *v, int64_t count, char **address);

#endif
