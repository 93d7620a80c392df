/* Running one op on real tensors, and moving tensors between devices. */
#ifndef KERF_OPS_EAGER_H
#define KERF_OPS_EAGER_H

#include "ops/op.h"

/* Runs a call whose inputs are tensors and literals; it need not be inferred. `out` then holds numbers, the tensors
   that were written, new tensors (see `owns`) or views of the first input. */
kerf_status call_run(call *c);
/* The shapes and dtypes of a call's destinations. */
kerf_status call_check_destinations(call *c);

/* A new contiguous tensor on `device`, whose storage the caller must drop. */
kerf_status transfer(kerf_context *context, const value *tensor, int device, value *result);
/* Copies the elements to the host, in row-major order. */
kerf_status transfer_to_host(kerf_context *context, const value *tensor, void *host);

#endif
