/* Loops apply one slice expression to one layout again and again, so the latest answers of the rule are kept. */
#include "arguments.h"

enum { ENTRIES = 32, TEXT_BYTES = 40, RANK = 6 };

/* Sizes and then strides, as in a handle. */
typedef struct memo_layout {
  int64_t rank, axis[2 * RANK];
} memo_layout;

struct slice_memo {
  size_t length; /* 0 while unused */
  char text[TEXT_BYTES];
  memo_layout from, to;
  int64_t shift;
};

static size_t axis_bytes(const handle *h) { return 2 * (size_t)h->rank * sizeof *h->axis; }

static bool has_layout(const handle *h, const memo_layout *kept) {
  if (h->rank != kept->rank) return false;
  for (int i = 0; i < 2 * h->rank; i++)
    if (h->axis[i] != kept->axis[i]) return false;
  return true;
}

static void keep_layout(const handle *h, memo_layout *kept) {
  kept->rank = (int64_t)h->rank;
  memcpy(kept->axis, h->axis, axis_bytes(h));
}

static slice_memo *find_entry(const state *s, const char *key, const handle *source) {
  uint64_t hash = (uintptr_t)key ^ (uint64_t)(source->rank ? source->axis[0] : 0);
  return &s->slices[(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32) % ENTRIES];
}

static void remember(state *s, const char *key, size_t length, const handle *source, const handle *result) {
  if (length > TEXT_BYTES || source->rank > RANK || result->rank > RANK) return;
  if (!s->slices) {
    s->slices = arena_take(&s->context->lasting, ENTRIES * sizeof *s->slices);
    if (!s->slices) return;
    memset(s->slices, 0, ENTRIES * sizeof *s->slices);
  }
  slice_memo *entry = find_entry(s, key, source);
  entry->length = length;
  entry->shift = result->offset - source->offset;
  memcpy(entry->text, key, length);
  keep_layout(source, &entry->from);
  keep_layout(result, &entry->to);
}

int binding_slice(lua_State *L, state *s) {
  const handle *source = lua_gettop(L) == 2 && lua_type(L, 2) == LUA_TSTRING ? binding_handle(L, s, 1) : NULL;
  value v;
  if (!source || source->kind != VALUE_TENSOR || handle_value(s, source, &v) != KERF_OK)
    return binding_call_op(L, s, &op_slice);
  size_t length;
  const char *key = lua_tolstring(L, 2, &length);
  const slice_memo *entry = s->slices && length ? find_entry(s, key, source) : NULL;
  if (entry && entry->length == length && !memcmp(entry->text, key, length) &&
      has_layout(source, &entry->from)) {
    memo_layout to = entry->to; /* a finalizer may replace the entry */
    v.layout = (layout){{to.axis, v.spec.dtype, (int16_t)to.rank}, to.axis + to.rank, source->offset + entry->shift};
    binding_push_value(L, s, &v, 1);
  } else {
    binding_call_op(L, s, &op_slice);
    remember(s, key, length, source, lua_touserdata(L, -1));
  }
  return 1;
}
