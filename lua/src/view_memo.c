/* Loops apply one slice expression or one split to one layout again and again, so the rules' latest answers are kept.
   The layout is all that matters: new tensors of the same shape find them too. */
#include "arguments.h"

enum { ENTRIES = 32, KEY_WORDS = 5, RANK = 6 };

/* The text of a slice, or a split's whole-number arguments. */
typedef struct memo_key {
  const op *op;
  const void *bytes;
  size_t length;
  uint64_t hash;
  int64_t word[KEY_WORDS]; /* where the bytes are, unless they are a string's */
} memo_key;

/* Views of one shape, `advance` bytes apart. Sizes come before strides, as in a handle. */
typedef struct memo_views {
  int64_t rank, axis[2 * RANK];
  int64_t count, shift, advance;
} memo_views;

struct view_memo {
  memo_key key; /* without an op while unused */
  memo_views from, to;
};

/* Lua keeps one copy of each short string, so its address serves as a hash. */
static bool read_key(lua_State *L, const op *o, memo_key *key) {
  int count = lua_gettop(L) - 1;
  key->op = o;
  if (o == &op_slice) {
    key->bytes = count == 1 && lua_type(L, 2) == LUA_TSTRING ? lua_tolstring(L, 2, &key->length) : NULL;
    key->hash = (uintptr_t)key->bytes;
    return key->bytes && key->length <= sizeof key->word;
  }
  key->bytes = key->word;
  key->length = (size_t)count * sizeof *key->word;
  key->hash = 0;
  for (int i = 0; i < count; i++) {
    if (i == KEY_WORDS || !lua_isinteger(L, 2 + i)) return false;
    key->word[i] = lua_tointeger(L, 2 + i);
    key->hash = key->hash * 1021 + (uint64_t)key->word[i];
  }
  return true;
}

static bool has_key(const view_memo *entry, const memo_key *key) {
  return entry->key.op == key->op && entry->key.length == key->length &&
         memcmp(entry->key.word, key->bytes, key->length) == 0;
}

static bool has_layout(const handle *h, const memo_views *kept) {
  if (h->rank != kept->rank) return false;
  for (int i = 0; i < 2 * h->rank; i++)
    if (h->axis[i] != kept->axis[i]) return false;
  return true;
}

static memo_views one_view(const handle *h, const handle *source) {
  memo_views kept = {(int64_t)h->rank, .count = 1, .shift = h->offset - source->offset};
  memcpy(kept.axis, h->axis, 2 * (size_t)h->rank * sizeof *h->axis);
  return kept;
}

static view_memo *find_entry(const state *s, const memo_key *key, const handle *source) {
  uint64_t hash = (key->hash + (source->rank ? (uint64_t)source->axis[0] << 24 : 0)) * UINT64_C(0x9e3779b97f4a7c15);
  return &s->views[(hash >> 32) * ENTRIES >> 32];
}

/* Of the view or the array of them on top of the stack. False unless they are alike and evenly spaced. */
static bool read_views(lua_State *L, const state *s, const handle *source, memo_views *views) {
  bool many = lua_istable(L, -1);
  int64_t count = many ? (int64_t)lua_rawlen(L, -1) : 1;
  for (int64_t i = 0; i < count; i++) {
    if (many) lua_rawgeti(L, -1, i + 1);
    const handle *h = binding_handle(L, s, -1);
    if (many) lua_pop(L, 1);
    if (!h || h->rank > RANK) return false;
    if (i == 0) *views = one_view(h, source);
    int64_t distance = h->offset - source->offset - views->shift;
    if (i == 1) views->advance = distance;
    if (distance != i * views->advance || !has_layout(h, views)) return false;
  }
  views->count = count;
  return count > 0;
}

static void remember(lua_State *L, state *s, const memo_key *key, const handle *source) {
  memo_views views;
  if (source->rank > RANK || !read_views(L, s, source, &views)) return;
  if (!s->views) {
    s->views = arena_take(&s->context->lasting, ENTRIES * sizeof *s->views);
    if (!s->views) return;
    memset(s->views, 0, ENTRIES * sizeof *s->views);
  }
  view_memo *entry = find_entry(s, key, source);
  *entry = (view_memo){{key->op, .length = key->length}, one_view(source, source), views};
  memcpy(entry->key.word, key->bytes, key->length);
}

/* `views` is a copy, because a finalizer may replace the entry. */
static void push_views(lua_State *L, const state *s, value v, memo_views views, bool many) {
  v.layout =
      (layout){{views.axis, v.spec.dtype, (int16_t)views.rank}, views.axis + views.rank, v.layout.offset + views.shift};
  if (many) lua_createtable(L, (int)views.count, 0);
  for (int64_t i = 1; i <= views.count; i++, v.layout.offset += views.advance) {
    binding_push_value(L, s, &v, 1);
    if (many) lua_rawseti(L, -2, i);
  }
  if (!many) return;
  binding_push(L, s, PIECES_METATABLE);
  lua_setmetatable(L, -2);
}

int binding_call_view_op(lua_State *L, state *s, const op *o) {
  const handle *source = binding_handle(L, s, 1);
  memo_key key;
  value v;
  if (!source || source->kind != VALUE_TENSOR ||
      !(handle_plain_tensor(source, &v) || handle_value(s, source, &v) == KERF_OK))
    return binding_call_op(L, s, o);
  if (!read_key(L, o, &key)) return o == &op_slice && binding_push_slice(L, s, &v) ? 1 : binding_call_op(L, s, o);
  const view_memo *entry = s->views ? find_entry(s, &key, source) : NULL;
  if (entry && has_key(entry, &key) && has_layout(source, &entry->from)) {
    push_views(L, s, v, entry->to, o != &op_slice);
  } else {
    binding_call_op(L, s, o);
    remember(L, s, &key, source);
  }
  return 1;
}
