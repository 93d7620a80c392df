/* What the codecs share: a position in a stream, and a tensor's bytes drawn from Lua in blocks. */
#ifndef KERF_OPTIONAL_CODEC_H
#define KERF_OPTIONAL_CODEC_H

#include <stdio.h>

#include "../file_stream.h"
#include "platform/compiler.h"

#define CODEC_WRONG_SIZE "the file changed while it was read"

/* The first failure is kept, because it is the cause and a library's own message is only the effect. */
typedef struct codec_failure {
  char reason[256];
} codec_failure;

/* Returns whether all is still well. */
static inline bool codec_note(codec_failure *failure, const char *reason) {
  if (reason && !failure->reason[0]) snprintf(failure->reason, sizeof failure->reason, "%s", reason);
  return !failure->reason[0];
}

static inline int codec_finish(lua_State *L, const codec_failure *failure, int results) {
  return failure->reason[0] ? stream_raise(L, failure->reason) : results;
}

/* An estimate of what a library that takes no allocator holds. It counts against the budget until it is released. */
typedef struct codec_estimate {
  stream_heap heap;
  int64_t bytes;
} codec_estimate;

/* It only grows. This form never calls Lua, and gives false if there is no room. */
static inline bool estimate_try(codec_estimate *estimate, int64_t bytes) {
  if (bytes <= estimate->bytes) return true;
  if (!estimate->heap.affords(estimate->heap.context, bytes - estimate->bytes)) return false;
  estimate->heap.count(estimate->heap.context, bytes - estimate->bytes);
  estimate->bytes = bytes;
  return true;
}

/* Raises. */
static inline void estimate_require(lua_State *L, codec_estimate *estimate, int64_t bytes) {
  estimate->heap = stream_get_heap(L);
  if (bytes > estimate->bytes) stream_kerf(L)->make_room(L, bytes - estimate->bytes);
  if (!estimate_try(estimate, bytes)) stream_raise(L, STREAM_NO_MEMORY);
}

static inline void estimate_release(codec_estimate *estimate) {
  if (estimate->bytes) estimate->heap.count(estimate->heap.context, -estimate->bytes);
  estimate->bytes = 0;
}

typedef struct codec_cursor {
  stream *stream;
  int64_t position;
  codec_failure *failure;
} codec_cursor;

static inline bool cursor_read(codec_cursor *cursor, void *into, size_t bytes) {
  if (!codec_note(cursor->failure, stream_read(cursor->stream, cursor->position, into, bytes))) return false;
  cursor->position += (int64_t)bytes;
  return true;
}

/* Returns how many bytes it read: fewer at the end, and none after a failure. */
static inline size_t cursor_read_some(codec_cursor *cursor, void *into, size_t bytes) {
  if (cursor->position >= cursor->stream->size) return 0;
  uint64_t left = (uint64_t)(cursor->stream->size - cursor->position);
  if (bytes > left) bytes = (size_t)left;
  return cursor_read(cursor, into, bytes) ? bytes : 0;
}

static inline bool cursor_write(codec_cursor *cursor, const void *from, size_t bytes) {
  if (!codec_note(cursor->failure, stream_write(cursor->stream, cursor->position, from, bytes))) return false;
  cursor->position += (int64_t)bytes;
  return true;
}

static inline bool cursor_seek(codec_cursor *cursor, int64_t offset, int whence) {
  int64_t position = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? cursor->position : cursor->stream->size;
  if (add_overflows(position, offset, &position) || position < 0) return false;
  cursor->position = position;
  return true;
}

/* Calls a Lua function for each next string. The call is protected, so that no error unwinds through a library. */
typedef struct codec_feed {
  lua_State *L;
  int function; /* a stack index; the slot after it keeps the current string alive */
  const char *next;
  size_t left;
  codec_failure *failure;
} codec_feed;

/* The function must be the last argument. */
static inline codec_feed feed_open(lua_State *L, int function, codec_failure *failure) {
  luaL_checktype(L, function, LUA_TFUNCTION);
  lua_settop(L, function + 1);
  return (codec_feed){.L = L, .function = function, .failure = failure};
}

static inline bool feed_read(codec_feed *feed, void *into, size_t bytes) {
  lua_State *L = feed->L;
  for (char *to = into; bytes;) {
    if (!feed->left) {
      lua_pushvalue(L, feed->function);
      bool raised = lua_pcall(L, 0, 1, 0) != 0, got = lua_type(L, -1) == LUA_TSTRING;
      lua_replace(L, feed->function + 1);
      if (raised && got) return codec_note(feed->failure, lua_tostring(L, feed->function + 1));
      if (got) feed->next = lua_tolstring(L, feed->function + 1, &feed->left);
      if (!feed->left) return codec_note(feed->failure, "the tensor's data ended early");
    }
    size_t part = bytes < feed->left ? bytes : feed->left;
    memcpy(to, feed->next, part);
    to += part, bytes -= part, feed->next += part, feed->left -= part;
  }
  return true;
}

static inline int codec_check_range(lua_State *L, int index, int low, int high) {
  lua_Integer value = luaL_checkinteger(L, index);
  luaL_argcheck(L, value >= low && value <= high, index, "out of range");
  return (int)value;
}

static inline void codec_set_integer(lua_State *L, const char *key, int64_t value) {
  lua_pushinteger(L, (lua_Integer)value);
  lua_setfield(L, -2, key);
}

#endif
