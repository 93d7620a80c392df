#include "base/context.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/heap.h"

kerf_context *context_open(const kerf_allocator *allocator, device_opener open_device) {
  kerf_allocator chosen = allocator ? *allocator : (kerf_allocator){0};
  kerf_context *context = heap_allocate(&chosen, sizeof *context);
  if (!context) return NULL;
  *context = (kerf_context){.services = {.allocator = chosen},
                            .open_device = open_device,
                            .work = {.context = context},
                            .lasting = {.context = context},
                            .references = 1,
                            .allowance = KERF_UNLIMITED,
                            .script_budget = KERF_UNLIMITED,
                            .script_allowance = KERF_UNLIMITED,
                            .holders = 1};
  /* The first chunk of working memory is never rewound, so small calls stay on the arena's fast path. */
  if (context_device(context, DEVICE_CPU, &(kerf_device *){NULL}) == KERF_OK && arena_take(&context->work, 0))
    return context;
  context_close(context);
  return NULL;
}

static void empty_caches(kerf_context *context) {
  if (context->forget_executables) context->forget_executables(context);
  for (int size = 0; size < SMALL_STORAGE_SIZES; size++) {
    for (void **block; (block = context->spare_block[size]); free(block)) context->spare_block[size] = *block;
  }
  context->spare_blocks = 0;
}

void context_close(kerf_context *context) {
  if (--context->holders) return;
  empty_caches(context);
  for (int i = 0; i < MAX_DEVICES; i++)
    if (context->device[i]) context->device[i]->retire(context->device[i]);
  arena_close(&context->work);
  arena_close(&context->lasting);
  context->symbols = NULL;
  context_drop(context);
}

void context_retain(kerf_context *context) { atomic_fetch_add_explicit(&context->references, 1, memory_order_relaxed); }

void context_drop(kerf_context *context) {
  if (atomic_fetch_sub_explicit(&context->references, 1, memory_order_acq_rel) != 1) return;
  for (int i = 0; i < MAX_DEVICES; i++)
    if (context->device[i]) context->device[i]->close(context->device[i]);
  kerf_allocator allocator = context->services.allocator;
  heap_release(&allocator, context, sizeof *context);
}

kerf_status context_fail(kerf_context *context, kerf_status status, const char *format, ...) {
  kerf_error error; /* an argument may be the last error */
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error.text, sizeof error.text, format, arguments);
  va_end(arguments);
  context->error = error;
  return status;
}

kerf_status context_afford_in_script(kerf_context *context, int64_t bytes) {
  if (context->script_budget == KERF_UNLIMITED) return KERF_OK;
  int64_t left = context->script_budget - context_held(context);
  if (bytes <= left) return KERF_OK;
  return context_fail(context, KERF_NO_MEMORY,
                      "out of memory: it needs %" PRId64 " more bytes, and the limit on memory leaves %" PRId64, bytes,
                      left > 0 ? left : 0);
}

kerf_status context_afford(kerf_context *context, int64_t bytes) {
  if (!context->budget || bytes <= context->budget - context_held(context))
    return context_afford_in_script(context, bytes);
  return context_fail(context, KERF_NO_MEMORY,
                      "out of memory: %" PRId64 " more bytes would pass the budget of %" PRId64 ", with %" PRId64
                      " in use",
                      bytes, context->budget, context_held(context));
}

static kerf_status afford_from(kerf_context *context, double elements, int64_t left, const char *source) {
  if (left == KERF_UNLIMITED || elements <= (double)left + (double)context->prepaid) return KERF_OK;
  return context_fail(context, KERF_INVALID, "it would visit %.0f elements, and %s leaves %" PRId64, elements, source,
                      left);
}

kerf_status context_afford_work(kerf_context *context, double elements) {
  if (context->work_limit && elements > (double)context->work_limit)
    return context_fail(context, KERF_INVALID,
                        "it would visit %.0f elements, and the host allows %" PRId64 " in one call", elements,
                        context->work_limit);
  TRY(afford_from(context, elements, context->allowance, "the host's allowance of work"));
  return afford_from(context, elements, context->script_allowance, "the limit on work");
}

/* Gives the part that `left` could not cover. */
static double take(int64_t *left, double elements) {
  int64_t taken = elements < (double)*left ? (int64_t)elements : *left;
  if (*left != KERF_UNLIMITED) *left -= taken;
  return elements - (double)taken;
}

void context_spend_work(kerf_context *context, double elements) {
  double due = take(&context->prepaid, elements);
  take(&context->allowance, due);
  take(&context->script_allowance, due);
}

kerf_status context_charge_work(kerf_context *context, double elements) {
  TRY(context_afford_work(context, elements));
  context_spend_work(context, elements);
  return KERF_OK;
}

void *context_allocate(kerf_context *context, size_t bytes) {
  if (context_afford(context, (int64_t)bytes) != KERF_OK) return NULL;
  void *memory = heap_allocate(&context->services.allocator, bytes);
  if (memory) {
    atomic_fetch_add_explicit(&context->overhead, (int64_t)bytes, memory_order_relaxed);
  } else {
    context_fail(context, KERF_NO_MEMORY, "out of memory: can't get %zu bytes of working memory", bytes);
  }
  return memory;
}

void context_release(kerf_context *context, void *memory, size_t bytes) {
  if (!memory) return;
  atomic_fetch_sub_explicit(&context->overhead, (int64_t)bytes, memory_order_relaxed);
  heap_release(&context->services.allocator, memory, bytes);
}

kerf_status context_device(kerf_context *context, int number, kerf_device **device) {
  if (!context->device[number])
    TRY(context->open_device(&context->services, number, &context->device[number], &context->error));
  *device = context->device[number];
  return KERF_OK;
}

kerf_status context_parse_device(kerf_context *context, const char *name, int *number) {
  *number = strcmp(name, "cpu") == 0 ? DEVICE_CPU : DEVICE_CUDA;
  if (*number == DEVICE_CPU || strcmp(name, "cuda") == 0) return KERF_OK;
  size_t digits = strncmp(name, "cuda:", 5) == 0 ? strspn(name + 5, "0123456789") : 0;
  if (digits == 0 || name[5 + digits])
    return context_fail(context, KERF_INVALID, "the devices are \"cpu\", \"cuda\", \"cuda:0\", \"cuda:1\" and so on");
  long ordinal = strtol(name + 5, NULL, 10);
  if (ordinal >= MAX_DEVICES - DEVICE_CUDA)
    return context_fail(context, KERF_INVALID, "there is no %.30s: GPUs go up to cuda:%d at most", name,
                        MAX_DEVICES - DEVICE_CUDA - 1);
  *number += (int)ordinal;
  return KERF_OK;
}

kerf_status context_synchronize(kerf_context *context) {
  for (int i = DEVICE_CUDA; i < MAX_DEVICES; i++)
    if (context->device[i]) TRY(context->device[i]->synchronize(context->device[i], &context->error));
  return KERF_OK;
}

void context_trim(kerf_context *context) {
  empty_caches(context);
  for (int i = 0; i < MAX_DEVICES; i++)
    if (context->device[i]) context->device[i]->trim(context->device[i]);
}
