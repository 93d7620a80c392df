#include "engine.h"

#include <stdio.h>
#include <stdlib.h>

kerf_context *context;
heap memory;

static bool may_allocate(heap *h) { return ++h->allocations < h->fail_from || !h->fail_from; }

typedef struct header {
  void *block;
  size_t bytes;
} header;

static void *allocate(void *user, size_t bytes, size_t alignment) {
  heap *h = user;
  char *block = alignment <= KERF_ALIGNMENT && may_allocate(h) ? malloc(bytes + sizeof(header) + KERF_ALIGNMENT) : NULL;
  if (!block) return NULL;
  h->blocks++;
  header *data = (header *)(block + sizeof(header) + -(uintptr_t)(block + sizeof(header)) % KERF_ALIGNMENT);
  data[-1] = (header){block, bytes};
  return data;
}

static void release(void *user, void *data, size_t bytes) {
  header before = ((header *)data)[-1];
  if (before.bytes != bytes) abort();
  ((heap *)user)->blocks--;
  free(before.block);
}

kerf_allocator heap_allocator(heap *h) { return (kerf_allocator){allocate, release, h}; }

void *heap_reallocate(void *user, void *block, size_t old_bytes, size_t bytes) {
  heap *h = user;
  if (bytes > (block ? old_bytes : 0) && !may_allocate(h)) return NULL;
  h->blocks += (bytes > 0) - (block != NULL);
  if (bytes) return realloc(block, bytes);
  free(block);
  return NULL;
}

void count_release(void *user) { ++*(atomic_int *)user; }

int engine_start(void **state) {
  (void)state;
  memory = (heap){0};
  kerf_allocator allocator = heap_allocator(&memory);
  context = kerf_open(&allocator);
  return context ? 0 : -1;
}

int engine_stop(void **state) {
  (void)state;
  kerf_close(context);
  assert_int_equal(memory.blocks, 0);
  return 0;
}

kerf_tensor *counting(kerf_context *c, const int64_t *shape, int64_t rank) {
  kerf_tensor *t = kerf_zeros(c, KERF_I32, (int)rank, shape, NULL);
  int32_t *element = kerf_tensor_data(t), count = 1;
  for (int a = 0; a < rank; a++) count *= (int32_t)shape[a];
  for (int32_t i = 0; t && i < count; i++) element[i] = i + 1;
  return t;
}

const char *shown(kerf_tensor *t) {
  enum { MOST = 32 };
  static char text[1024];
  int64_t at = kerf_describe(context, t, text, sizeof text), count = 1;
  bool has_data = kerf_tensor_device(t);
  for (int a = 0; has_data && a < kerf_tensor_rank(t); a++) count *= kerf_tensor_shape(t)[a];
  double element[MOST];
  if (has_data && count <= MOST) {
    kerf_tensor *reals = kerf_tensor_rank(t) ? OP("cast", T(t), TEXT("f64")) : OP("mul", T(t), kerf_arg_real(1));
    if (kerf_read(context, reals, element, (size_t)count * sizeof *element) != KERF_OK) at = -1;
    for (int i = 0; at >= 0 && i < count; i++) at += snprintf(text + at, sizeof text - (size_t)at, " %g", element[i]);
    kerf_release(reals);
  }
  kerf_release(t);
  return at < 0 ? kerf_last_error() : text;
}

void check_refusal(bool failed, const char *part, const char *file, int line) {
  if (failed && strstr(kerf_last_error(), part)) return;
  print_error("want a failure with \"%s\", got %s\n", part, failed ? kerf_last_error() : "success");
  _fail(file, line);
}
