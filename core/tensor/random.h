/* Seeded random tensors. A value depends on the seed, the count of earlier draws and its own position, and on nothing
   else: not the machine, the threads, or the sizes of earlier draws. */
#ifndef KERF_TENSOR_RANDOM_H
#define KERF_TENSOR_RANDOM_H

#include "base/context.h"

typedef struct random_generator {
  uint64_t seed, draws;
} random_generator;

typedef enum random_kind {
  RANDOM_UNIFORM, /* in [0, 1), in a float dtype */
  RANDOM_NORMAL, /* in a float dtype */
  RANDOM_INTEGERS, /* from `low` to `high` inclusive, in an integer dtype that holds both */
  RANDOM_PERMUTATION, /* of 1 to `count`, in i64 */
} random_kind;

typedef struct random_request {
  random_kind kind;
  kerf_dtype dtype;
  int64_t count, low, high;
} random_request;

/* Makes one draw, into contiguous and aligned memory of the context's CPU. */
void random_draw(kerf_context *context, random_generator *generator, const random_request *request, void *to);

#endif
