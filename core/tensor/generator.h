/* Seeded generators. A value depends on the seed, the count of earlier draws and its own position, and on nothing else:
   not the machine, the threads, or the sizes of earlier draws. The state lies in a storage, so pipelines can share it.
 */
#ifndef KERF_TENSOR_GENERATOR_H
#define KERF_TENSOR_GENERATOR_H

#include "tensor/value.h"

typedef struct generator {
  uint64_t seed, draws;
} generator;

static inline generator *generator_in(const storage *s) { return (generator *)s->data; }

/* Gives one reference. `trace` is that of the pipeline's body that makes it, or 0. */
kerf_status generator_create(kerf_context *context, generator start, int64_t trace, storage **result);
int64_t generator_trace(const storage *s);
/* In the C API a generator is a tensor that holds the state. This refuses one that can't serve. */
kerf_status generator_check(kerf_context *context, const value *v);

#endif
