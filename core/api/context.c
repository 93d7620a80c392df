/* Contexts, errors, and the way into and out of each call. */
#include <stdio.h>

#include "api/api.h"
#include "api/devices.h"
#include "platform/threads.h"

static _Thread_local struct {
  kerf_status status;
  char text[sizeof(kerf_error) + 64];
} last;

const char *kerf_version(void) { return KERF_VERSION; }
const char *kerf_last_error(void) { return last.text; }
kerf_status kerf_last_status(void) { return last.status; }

kerf_status api_fail(kerf_status status, const char *name, const char *message) {
  (void)snprintf(last.text, sizeof last.text, "%s%s%s", name ? name : "", name ? ": " : "", message);
  return last.status = status;
}

kerf_status api_refuse_null(void) {
  return last.status != KERF_OK ? last.status : api_fail(KERF_INVALID, "kerf", "an argument is NULL");
}

static bool take(kerf_context *context) {
  return !atomic_exchange_explicit(&context->busy, true, memory_order_acquire);
}
static void give_back(kerf_context *context) { atomic_store_explicit(&context->busy, false, memory_order_release); }

kerf_status api_enter(visit *v, kerf_context *context, const char *name) {
  if (!context) return api_refuse_null();
  if (!take(context)) return api_fail(KERF_BUSY, name, "the context is in another call; give each thread its own");
  *v = (visit){context, name, arena_now(&context->work)};
  return KERF_OK;
}

void api_wait_to_enter(visit *v, kerf_context *context, const char *name, const graph *tracing) {
  for (;; os_yield()) {
    if (!take(context)) continue;
    if (!tracing || context->tracing == tracing) break;
    give_back(context);
  }
  *v = (visit){context, name, arena_now(&context->work)};
}

kerf_status api_leave(const visit *v, kerf_status status) {
  if (status != KERF_OK) api_fail(status, v->name, v->context->error.text);
  arena_rewind(&v->context->work, v->mark);
  give_back(v->context);
  return status;
}

kerf_status api_read_device(kerf_context *context, const char *name, int *device) {
  return context_parse_device(context, name ? name : "cpu", device);
}

int64_t api_write_text(const char *string, char *to, size_t room) { return snprintf(to, to ? room : 0, "%s", string); }

kerf_context *kerf_open(const kerf_allocator *allocator) {
  if (allocator && (!allocator->allocate || !allocator->release)) {
    api_fail(KERF_INVALID, "kerf_open", "the allocator needs both its functions");
    return NULL;
  }
  kerf_context *context = context_open(allocator, devices_open);
  if (!context) api_fail(KERF_NO_MEMORY, "kerf_open", "out of memory");
  return context;
}

void kerf_close(kerf_context *context) {
  if (context && !context->belongs_to_lua) context_close(context);
}

static kerf_status set_threads(kerf_context *context, int threads, kerf_parallel_for jobs, void *user) {
  if (threads < 1 || threads > MAX_THREADS)
    return fail(context, "the count must be from 1 to %d, not %d", MAX_THREADS, threads);
  context->services.threads = threads;
  context->services.parallel_for = jobs;
  context->services.parallel_user = user;
  return KERF_OK;
}

kerf_status kerf_set_threads(kerf_context *context, int threads, kerf_parallel_for jobs, void *user) {
  visit v;
  return API_VISIT(v, context, "kerf_set_threads", set_threads(context, threads, jobs, user));
}

static kerf_status set_limit(kerf_context *context, int64_t *limit, int64_t given) {
  if (given < 0) return fail(context, "%I is negative; 0 means no limit", given);
  *limit = given;
  return KERF_OK;
}

kerf_status kerf_set_budget(kerf_context *context, int64_t bytes) {
  visit v;
  return API_VISIT(v, context, "kerf_set_budget", set_limit(context, &context->budget, bytes));
}

kerf_status kerf_set_work_limit(kerf_context *context, int64_t elements) {
  visit v;
  return API_VISIT(v, context, "kerf_set_work_limit", set_limit(context, &context->work_limit, elements));
}

static kerf_status set_allowance(kerf_context *context, int64_t elements) {
  if (elements < 0) return fail(context, "%I is negative; KERF_UNLIMITED means no limit", elements);
  context->allowance = elements;
  context->prepaid = 0;
  return KERF_OK;
}

kerf_status kerf_set_work_allowance(kerf_context *context, int64_t elements) {
  visit v;
  return API_VISIT(v, context, "kerf_set_work_allowance", set_allowance(context, elements));
}

int64_t kerf_work_allowance(const kerf_context *context) { return context ? context->allowance : 0; }

bool kerf_cancel(kerf_context *context) {
  int found = KERF_RUNNING;
  return context && (__atomic_compare_exchange_n(&context->services.activity, &found, KERF_CANCELLING, false,
                                                 __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
                     found == KERF_CANCELLING);
}

static kerf_status find_gpu(kerf_context *context, const char *name, kerf_device **device) {
  int which;
  TRY(api_read_device(context, name, &which));
  TRY(context_device(context, which, device));
  return (*device)->use_stream ? KERF_OK : fail(context, "the CPU has no streams; name a GPU, such as \"cuda:0\"");
}

static kerf_status set_stream(kerf_context *context, const char *name, void *stream) {
  kerf_device *device;
  TRY(find_gpu(context, name, &device));
  return device->use_stream(device, stream, &context->error);
}

static kerf_status get_stream(kerf_context *context, const char *name, void **stream) {
  kerf_device *device;
  TRY(find_gpu(context, name, &device));
  *stream = device->stream(device);
  return KERF_OK;
}

kerf_status kerf_get_stream(kerf_context *context, const char *device, void **stream) {
  visit v;
  return stream ? API_VISIT(v, context, "kerf_get_stream", get_stream(context, device, stream)) : api_refuse_null();
}

kerf_status kerf_set_stream(kerf_context *context, const char *device, void *stream) {
  visit v;
  return API_VISIT(v, context, "kerf_set_stream", set_stream(context, device, stream));
}

kerf_status kerf_synchronize(kerf_context *context) {
  visit v;
  return API_VISIT(v, context, "kerf_synchronize", context_synchronize(context));
}

int64_t kerf_memory_used(const kerf_context *context) { return context ? context->used + context->overhead : 0; }
