/* A schedule whose kernels are prepared, and the caches that keep those. */
#ifndef KERF_EXECUTOR_EXECUTABLE_H
#define KERF_EXECUTOR_EXECUTABLE_H

#include "lower/lower.h"
#include "tensor/value.h"

typedef struct cache_key {
  const int64_t *word;
  int64_t words;
  uint64_t hash;
} cache_key;

/* The addresses that it runs on are those of the arguments, then of the results. */
typedef struct executable {
  cache_key key;
  arena memory;
  schedule schedule;
  int64_t results;
  value *result; /* specs, with the layouts that they are written in */
  int32_t *argument_scalar, *result_scalar; /* for numbers */
  int32_t probe; /* if it is a scalar, the schedule only leaves the next measure there */
  bool is_view; /* nothing runs: the result's layout lies within the first argument */
  int64_t cached_bytes; /* its share of the context's cache, if it is there */
} executable;

/* Takes NULL too. */
void executable_drop(executable *e);

/* A pipeline's own. The most recently used comes first. */
enum { CACHED_EXECUTABLES = 16 };
typedef struct executable_cache {
  executable *entry[CACHED_EXECUTABLES];
} executable_cache;

/* A NULL cache stands for the context's, which serves single ops. */
executable *cache_find(kerf_context *context, executable_cache *cache, const cache_key *key);
/* Copies the key, and may drop any other entry. Unless `is_kept`, the executable is still the caller's. */
kerf_status cache_offer(kerf_context *context, executable_cache *cache, const cache_key *key, executable *e,
                        bool *is_kept);
void cache_clear(executable_cache *cache);

#endif
