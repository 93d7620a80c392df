#include "shape/symbol.h"

#include <stdio.h>
#include <string.h>

#include "base/hash.h"

/* Formulas stop early, so that a script which makes endless ones can still name sizes. */
enum { MAX_SYMBOLS = UINT16_MAX, MAX_FORMULAS = 56000 };

struct symbol_table {
  arena_list symbols;
  symbol_id *bucket;
  size_t buckets;
};

const symbol *symbol_get(const kerf_context *context, symbol_id id) {
  return (const symbol *)context->symbols->symbols.item + (id - 1);
}

int64_t symbol_count(const kerf_context *context) {
  return 1 + (context->symbols ? context->symbols->symbols.count : 0);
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
  if ((size_t)table->symbols.count < table->buckets / 2) return true;
  size_t buckets = table->buckets ? 2 * table->buckets : 64;
  symbol_id *bucket = arena_take(&context->lasting, buckets * sizeof *bucket);
  if (!bucket) return false;
  table->bucket = memset(bucket, 0, buckets * sizeof *bucket);
  table->buckets = buckets;
  for (int64_t id = 1; id <= table->symbols.count; id++)
    *find_bucket(context, symbol_get(context, (symbol_id)id)) = (symbol_id)id;
  return true;
}

static dim starve(kerf_context *context) {
  context->starved = true;
  return DIM_UNKNOWN;
}

dim symbol_intern(kerf_context *context, symbol entry) {
  if (!make_room(context)) return starve(context);
  symbol_id *bucket = find_bucket(context, &entry);
  if (*bucket) return symbol_dim(*bucket);
  arena_list *symbols = &context->symbols->symbols;
  if (symbols->count >= (entry.kind == SYMBOL_NAME && !entry.anonymous ? MAX_SYMBOLS : MAX_FORMULAS))
    return DIM_UNKNOWN;
  entry.data = arena_copy(&context->lasting, entry.data, entry.bytes);
  symbol *slot = entry.data ? arena_append(&context->lasting, symbols, sizeof entry) : NULL;
  if (!slot) return starve(context);
  *slot = entry;
  *bucket = (symbol_id)symbols->count;
  return symbol_dim(*bucket);
}

kerf_status dim_name(kerf_context *context, const char *name, size_t length, dim *d) {
  char text[DIM_MAX_NAME + 1] = {0};
  if (length > DIM_MAX_NAME)
    return context_fail(context, KERF_INVALID, "a size's name has at most %d letters", DIM_MAX_NAME);
  memcpy(text, name, length);
  context->starved = false;
  *d = symbol_intern(context, (symbol){SYMBOL_NAME, .bytes = length + 1, .data = text});
  if (*d != DIM_UNKNOWN) return KERF_OK;
  if (context->starved) return KERF_NO_MEMORY;
  return context_fail(context, KERF_INVALID, "the limit of %d names and formulas for sizes is reached", MAX_SYMBOLS);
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
