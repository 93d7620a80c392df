#include "executor/executable.h"

/* The context's cache is set-associative. Its memory is bounded here, and so is left out of the host's budget. */
enum { WAYS = 4, SETS = CONTEXT_EXECUTABLES / WAYS, LARGEST_BYTES = 1 << 20, TOTAL_BYTES = 4 << 20 };

void executable_drop(executable *e) {
  if (!e) return;
  kerf_context *context = e->memory.context;
  context->cached_bytes -= e->cached_bytes;
  context->overhead += e->cached_bytes;
  schedule_close(&e->schedule);
  arena_close(&e->memory);
  context_release(context, e, sizeof *e);
}

static void drop_entries(executable **entry, int count) {
  for (int i = 0; i < count; i++) {
    executable_drop(entry[i]);
    entry[i] = NULL;
  }
}

void cache_clear(executable_cache *cache) { drop_entries(cache->entry, CACHED_EXECUTABLES); }
static void clear_shared(kerf_context *context) { drop_entries(context->executable, CONTEXT_EXECUTABLES); }

static executable **set_of(kerf_context *context, executable_cache *cache, const cache_key *key) {
  return cache ? cache->entry : context->executable + (key->hash >> 56) % SETS * WAYS;
}

static void put_first(executable **set, int way, executable *e) {
  for (; way > 0; way--) set[way] = set[way - 1];
  set[0] = e;
}

executable *cache_find(kerf_context *context, executable_cache *cache, const cache_key *key) {
  executable **set = set_of(context, cache, key);
  for (int i = 0, ways = cache ? CACHED_EXECUTABLES : WAYS; i < ways && set[i]; i++) {
    executable *e = set[i];
    if (e->key.hash != key->hash || e->key.words != key->words ||
        memcmp(e->key.word, key->word, (size_t)key->words * sizeof *key->word) != 0)
      continue;
    put_first(set, i, e);
    return e;
  }
  return NULL;
}

static void move_to_shared_account(kerf_context *context, executable *e) {
  int64_t bytes = (int64_t)(sizeof *e + arena_bytes(&e->memory));
  for (uint64_t set = e->key.hash; context->cached_bytes + bytes > TOTAL_BYTES; set++)
    drop_entries(context->executable + set % SETS * WAYS, WAYS);
  e->cached_bytes = bytes;
  context->cached_bytes += bytes;
  context->overhead -= bytes;
  context->forget_executables = clear_shared;
}

kerf_status cache_offer(kerf_context *context, executable_cache *cache, const cache_key *key, executable *e,
                        bool *is_kept) {
  size_t key_bytes = (size_t)key->words * sizeof *key->word;
  /* Constants on a GPU count as tensors in use, which a script could neither see nor free. */
  *is_kept = false;
  if (!cache && (e->schedule.constants || arena_bytes(&e->memory) + key_bytes > LARGEST_BYTES)) return KERF_OK;
  e->key = (cache_key){arena_copy(&e->memory, key->word, key_bytes), key->words, key->hash};
  if (!e->key.word) return KERF_NO_MEMORY;
  if (!cache) move_to_shared_account(context, e);
  executable **set = set_of(context, cache, key);
  int last = (cache ? CACHED_EXECUTABLES : WAYS) - 1;
  executable_drop(set[last]);
  put_first(set, last, e);
  *is_kept = true;
  return KERF_OK;
}
