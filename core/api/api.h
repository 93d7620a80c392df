/* What the files of the public C API share. */
#ifndef KERF_API_API_H
#define KERF_API_API_H

#include "graph/graph.h"
#include "shape/text.h"

struct kerf_tensor {
  _Atomic int64_t references;
  kerf_context *context; /* whose memory this is in, and whose names its sizes use; retained */
  value value; /* retains a tensor's storage */
  int64_t trace; /* of a stand-in */
  int64_t element; /* of a number */
  bool is_borrowed; /* kerf_borrow made it */
  int64_t axis[]; /* sizes, then strides */
};

/* ---- context.c ---- */

/* Makes a failure this thread's last, under the name of the function that failed (or NULL). Gives `status`. */
kerf_status api_fail(kerf_status status, const char *name, const char *message);
/* A NULL argument is most likely the result of the last failure, so that failure's message stands. */
kerf_status api_refuse_null(void);

/* One call's hold on a context, and on its working memory. */
typedef struct visit {
  kerf_context *context;
  const char *name;
  arena_mark mark;
} visit;

/* Fails if the context is NULL or busy, and then there is nothing to leave. */
kerf_status api_enter(visit *v, kerf_context *context, const char *name);
/* For a call that can't fail: waits until the context is free, and is describing `tracing` if that is not NULL. */
void api_wait_to_enter(visit *v, kerf_context *context, const char *name, const graph *tracing);
/* Reports the context's error unless `status` is KERF_OK, and gives `status`. */
kerf_status api_leave(const visit *v, kerf_status status);

/* Enters, evaluates `work`, leaves, and gives the status. */
#define API_VISIT(v, context, name, work) \
  (api_enter(&(v), context, name) == KERF_OK ? api_leave(&(v), work) : kerf_last_status())

/* `name` may be NULL. */
kerf_status api_read_device(kerf_context *context, const char *name, int *device);
/* As snprintf does. */
int64_t api_write_text(const char *string, char *to, size_t room);

/* ---- tensor.c ---- */

/* Retains a tensor's storage. */
kerf_status api_wrap(kerf_context *context, const value *v, kerf_tensor **result);
/* The same, but takes over the caller's reference to the storage, even on failure. */
kerf_status api_adopt(kerf_context *context, const value *v, kerf_tensor **result);
/* Refuses NULL, memory that was taken back, stand-ins outside their trace and sizes named in another context. */
kerf_status api_unwrap(kerf_context *context, const kerf_tensor *t, value *v);
/* Also refuses whatever has no storage. */
kerf_status api_unwrap_real(kerf_context *context, const kerf_tensor *t, value *v);
/* Wraps the first `room` values, or on failure none. If they are `new`, drops their storages. */
kerf_status api_deliver(kerf_context *context, const value *v, int64_t count, bool are_new, kerf_tensor **result,
                        int64_t room);

/* ---- arguments.c ---- */

/* Checks the array itself, and fills `result` with NULL. */
kerf_status api_open_arguments(const kerf_arg *arg, int64_t args, kerf_tensor **result, int64_t room);
/* Releases those that were moved. */
void api_close_arguments(const kerf_arg *arg, int64_t args);
/* A tensor, a number, a list of numbers, or a size with a name in it. */
kerf_status api_read_operand(kerf_context *context, const kerf_arg *arg, value *v);
/* Fills in an opened call, as its op's parameters say. */
kerf_status api_read_call(call *c, const kerf_arg *arg, int64_t args);

/* ---- pipeline.c ---- */

/* Adds a reference to a finished graph. */
kerf_status api_wrap_graph(graph *g, kerf_pipeline **result);

#endif
