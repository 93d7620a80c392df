/* A host for the tests: an allocator that counts and can fail, and assertions. */
#ifndef KERF_TESTS_ENGINE_H
#define KERF_TESTS_ENGINE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* It needs those first. */
#include <cmocka.h>

#include "kerf.h"

typedef struct heap {
  atomic_long blocks, allocations;
  long fail_from; /* that allocation and all later ones fail, unless it is 0 */
} heap;

/* It aborts if a block is released with the wrong size. */
kerf_allocator heap_allocator(heap *h);
/* As a lua_Alloc. */
void *heap_reallocate(void *user, void *block, size_t old_bytes, size_t bytes);

/* A release callback: `user` is an atomic_int. */
void count_release(void *user);

/* For cmocka: each test gets `context` on `memory`, and must leave nothing behind. It may close it and set NULL. */
extern kerf_context *context;
extern heap memory;
int engine_start(void **state);
int engine_stop(void **state);
#define ENGINE_TEST(name) cmocka_unit_test_setup_teardown(name, engine_start, engine_stop)

/* An i32 tensor that holds 1, 2, 3... */
kerf_tensor *counting(kerf_context *c, const int64_t *shape, int64_t rank);
#define COUNTING(...) counting(context, KERF_ARRAY(int64_t, __VA_ARGS__))

#define T kerf_arg_tensor
#define I kerf_arg_int
#define TEXT kerf_arg_text
#define NAMED kerf_arg_named
#define OP(name, ...) kerf_op(context, name, KERF_ARGS(__VA_ARGS__))

/* As "i32[2] 1 2", or a spec alone, or the last error. Releases the tensor. */
const char *shown(kerf_tensor *t);
#define assert_shows(t, text) assert_string_equal(shown(t), text)

void check_refusal(bool failed, const char *part, const char *file, int line);
/* The condition holds, and the last error has that in it. */
#define assert_refused(failed, part) check_refusal(failed, part, __FILE__, __LINE__)
#define assert_ok(status) assert_string_equal((status) == KERF_OK ? "" : kerf_last_error(), "")

#endif
