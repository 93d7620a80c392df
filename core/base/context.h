/* What all calls on one thread share: the allocator, devices, the last error and memory accounts. */
#ifndef KERF_BASE_CONTEXT_H
#define KERF_BASE_CONTEXT_H

#include <stdatomic.h>

#include "base/arena.h"
#include "kerf_device.h"

#define TRY(expression)                 \
  do {                                  \
    kerf_status tried = (expression);   \
    if (tried != KERF_OK) return tried; \
  } while (0)

/* Devices go by number: the CPU, then "cuda:0" and so on. */
enum { DEVICE_CPU, DEVICE_CUDA, MAX_DEVICES = DEVICE_CUDA + 32, MAX_THREADS = 1024 };
enum { CONTEXT_EXECUTABLES = 256, SMALL_STORAGE_SIZES = 32 };

/* Opens a back end. The context knows them only through this. */
typedef kerf_status (*device_opener)(kerf_services *services, int number, kerf_device **device, kerf_error *error);

struct kerf_context {
  kerf_services services;
  device_opener open_device;
  kerf_error error;
  arena work; /* for the length of a call */
  arena lasting; /* for the life of the context */
  struct symbol_table *symbols;
  struct graph *tracing; /* the pipeline that is being described, or NULL */
  int64_t traces; /* begun so far */
  int64_t lost_sizes; /* so far: formulas that became `?` because they could not be stored */
  kerf_device *device[MAX_DEVICES];
  /* Storages keep their context alive, and may be dropped on any thread. */
  _Atomic int64_t references, used, overhead;
  int64_t peak, allocations;
  int64_t budget; /* a bound on used + overhead, or 0 */
  int64_t work_limit; /* on the elements that one call visits, or 0 */
  int64_t allowance; /* the elements that the host has left for all calls, or KERF_UNLIMITED */
  int64_t script_budget, script_allowance; /* as those of the host, from kerf.limit; or KERF_UNLIMITED */
  int64_t prepaid; /* elements that a call made of several ops has been charged for, and has yet to visit */
  /* The executor's cache for single ops. */
  struct executable *executable[CONTEXT_EXECUTABLES];
  int64_t cached_bytes;
  void (*forget_executables)(kerf_context *context); /* NULL until there are some */
  /* Blocks from malloc that held small storages, by size. Each starts with a pointer to the next. */
  void *spare_block[SMALL_STORAGE_SIZES];
  int spare_blocks;
  /* For the C API. Its pipelines hold the context open, as the host or the Lua state does. */
  atomic_int holders;
  atomic_bool busy;
  bool belongs_to_lua;
};

/* `allocator` may be NULL. Gives NULL when out of memory. */
kerf_context *context_open(const kerf_allocator *allocator, device_opener open_device);
/* With the last holder, stops threads and frees working memory. The rest goes with the last storage. */
void context_close(kerf_context *context);
void context_retain(kerf_context *context);
void context_drop(kerf_context *context);

/* Sets the context's error, and returns `status`. */
PRINTF_LIKE(3, 4) kerf_status context_fail(kerf_context *context, kerf_status status, const char *format, ...);

static inline int64_t context_held(const kerf_context *context) { return context->used + context->overhead; }
/* Whether so many more bytes would fit in both budgets. */
kerf_status context_afford(kerf_context *context, int64_t bytes);
/* The same for the script's alone, which also covers what kerf makes in Lua's heap. */
kerf_status context_afford_in_script(kerf_context *context, int64_t bytes);

static inline bool context_limits_work(const kerf_context *context) {
  return context->work_limit || context->allowance != KERF_UNLIMITED || context->script_allowance != KERF_UNLIMITED;
}
/* Whether one call may visit so many elements. It spends nothing. */
kerf_status context_afford_work(kerf_context *context, double elements);
/* Takes what has been afforded from the allowances. */
void context_spend_work(kerf_context *context, double elements);
/* Affords, and then spends. */
kerf_status context_charge_work(kerf_context *context, double elements);

/* KERF_CANCELLED and its message, once kerf_cancel has been called. */
static inline kerf_status context_check_cancelled(kerf_context *context) {
  return kerf_services_cancelled(&context->services) ? context_fail(context, KERF_CANCELLED, "cancelled") : KERF_OK;
}
/* Memory for bookkeeping. Gives NULL and an error when there is none. */
void *context_allocate(kerf_context *context, size_t bytes);
void context_release(kerf_context *context, void *memory, size_t bytes);

/* Opens the device on first use. */
kerf_status context_device(kerf_context *context, int number, kerf_device **device);
kerf_status context_parse_device(kerf_context *context, const char *name, int *number);
/* Waits for all queued work. */
kerf_status context_synchronize(kerf_context *context);
/* Gives cached buffers and executables back. */
void context_trim(kerf_context *context);

#endif
