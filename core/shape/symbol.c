#include "shape/symbol.h"

#include <stdio.h>
#include <string.h>

#include "base/hash.h"

enum { MAX_SYMBOLS = 1 << 20 };

struct symbol_table {
  arena_list symbols;
  symbol_id *bucket;
  size_t buckets;
};

const symbol *symbol_get(const kerf_context *context, symbol_id id) {
  return (const symbol *)context->symbols->symbols.item + (id - 1);
}

static symbol_id *find_bucket(const kerf_context *context, const symbol *entry) {
  const struct symbol_table *table = context->symbols;
  for (size_t i = hash_bytes(HASH_START, entry->data, entry->bytes);; i++) {
    symbol_id *bucket = &table->bucket[i % table->buckets];
    if (!*bucket) return bucket;
    const symbol *s = symbol_get(context, *bucket);
    if (s->kind == entry->kind && s->bytes == entry->bytes && memcmp(s->data, entry->data, s->bytes) == 0)
      return bucket;
  }
}

static bool make_room(kerf_context *context) {
  if (!context->symbols)
    context->symbols = arena_copy(&context->lasting, &(struct symbol_table){0}, sizeof *context->symbols);
  struct symbol_table *table = context->symbols;
  if (!table) return false;
  if ((size_t)table->symbols.count < table->buckets / 2 || table->symbols.count == MAX_SYMBOLS) return true;
  size_t buckets = table->buckets ? 2 * table->buckets : 64;
  symbol_id *bucket = arena_take(&context->lasting, buckets * sizeof *bucket);
  if (!bucket) return false;
  table->bucket = memset(bucket, 0, buckets * sizeof *bucket);
  table->buckets = buckets;
  for (int64_t id = 1; id <= table->symbols.count; id++)
    *find_bucket(context, symbol_get(context, (symbol_id)id)) = (symbol_id)id;
  return true;
}

dim symbol_lose(kerf_context *context) {
  context->lost_sizes++;
  return DIM_UNKNOWN;
}

kerf_status formula_refuse_lost(kerf_context *context) {
  if (!context->symbols || context->symbols->symbols.count < MAX_SYMBOLS)
    return context_fail(context, KERF_NO_MEMORY, "out of memory");
  return context_fail(context, KERF_INVALID, "the limit of %d names and formulas for sizes is reached", MAX_SYMBOLS);
}

dim symbol_intern(kerf_context *context, symbol entry) {
  if (!make_room(context)) return symbol_lose(context);
  symbol_id *bucket = find_bucket(context, &entry);
  if (*bucket) return symbol_dim(*bucket);
  arena_list *symbols = &context->symbols->symbols;
  if (symbols->count == MAX_SYMBOLS) return symbol_lose(context);
  entry.data = arena_copy(&context->lasting, entry.data, entry.bytes);
  symbol *slot = entry.data ? arena_append(&context->lasting, symbols, sizeof entry) : NULL;
  if (!slot) return symbol_lose(context);
  *slot = entry;
  *bucket = (symbol_id)symbols->count;
  return symbol_dim(*bucket);
}

kerf_status dim_name(kerf_context *context, const char *name, size_t length, dim *d) {
  char text[DIM_MAX_NAME + 1] = {0};
  if (length > DIM_MAX_NAME)
    return context_fail(context, KERF_INVALID, "a size's name has at most %d letters", DIM_MAX_NAME);
  memcpy(text, name, length);
  *d = symbol_intern(context, (symbol){SYMBOL_NAME, .bytes = length + 1, .data = text});
  return *d == DIM_UNKNOWN ? formula_refuse_lost(context) : KERF_OK;
}

dim dim_placeholder(kerf_context *context, int64_t n) {
  char text[24];
  int length = snprintf(text, sizeof text, "?%lld", (long long)n);
  return symbol_intern(context, (symbol){SYMBOL_NAME, .anonymous = true, .bytes = (size_t)length + 1, .data = text});
}

bool dim_is_name(const kerf_context *context, dim d) {
  return !dim_known(d) && d != DIM_UNKNOWN && symbol_get(context, symbol_of(d))->kind == SYMBOL_NAME;
}

bool dim_is_anonymous(const kerf_context *context, dim d) {
  return !dim_known(d) && (d == DIM_UNKNOWN || symbol_get(context, symbol_of(d))->anonymous);
}
