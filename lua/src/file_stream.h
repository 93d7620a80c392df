/* Streams: bytes at offsets, in a file, a string or an archive. The optional codecs link no part of kerf, so this
   header is all that they share with it. */
#ifndef KERF_FILE_STREAM_H
#define KERF_FILE_STREAM_H

#include <string.h>

#include "versions.h"

#define STREAM_METATABLE "kerf.stream"
#define STREAM_ELEMENTS_KEY "kerf.stream.elements"
#define STREAM_TAG UINT64_C(0x6b657266532d3031)
#define STREAM_NO_MEMORY "out of memory, or past the budget for it"
#define STREAM_TRUNCATED "truncated: the data ends early"

typedef struct stream stream;

/* `read` and `write` move all the bytes or give the reason why not. They never call Lua. Those two may be NULL. */
typedef struct stream_kind {
  const char *(*read)(stream *self, int64_t offset, void *into, size_t bytes);
  const char *(*write)(stream *self, int64_t offset, const void *from, size_t bytes);
  void (*close)(stream *self);
  void (*reserve)(stream *self, int64_t bytes); /* a hint that so many will be appended; may be NULL */
  bool shares_reads; /* several threads may read at once */
} stream_kind;

/* The start of each kind's userdata. */
struct stream {
  USERDATA_START;
  uint64_t tag;
  const stream_kind *kind; /* NULL once closed */
  int64_t size;
  int anchor; /* a registry reference to what the stream reads from */
};

/* A contiguous CPU tensor's memory. Any Lua allocation may run a finalizer that frees it, so fetch it last. */
typedef struct stream_elements {
  uint8_t *data;
  size_t bytes;
} stream_elements;

typedef enum stream_purpose { STREAM_TO_READ, STREAM_TO_WRITE } stream_purpose;

/* Working memory that counts against kerf's budget. It never calls Lua. */
typedef struct stream_heap {
  void *context;
  void *(*allocate)(void *context, size_t bytes); /* NULL when there is none */
  void (*release)(void *context, void *memory, size_t bytes);
  bool (*affords)(void *context, int64_t bytes); /* for memory that comes from elsewhere */
  void (*count)(void *context, int64_t bytes); /* such memory as held, or if negative as given back */
} stream_heap;

typedef struct stream_elements_source {
  stream_elements (*check)(lua_State *L, int index, stream_purpose purpose);
  stream_heap (*heap)(lua_State *L);
  /* These raise if a limit is in the way. The first collects garbage before it does. */
  void (*make_room)(lua_State *L, int64_t bytes);
  void (*charge_work)(lua_State *L, double elements);
} stream_elements_source;

/* Raises without a position: the Lua half adds the user's line and the path. */
static inline int stream_raise(lua_State *L, const char *reason) {
  lua_pushstring(L, reason);
  return lua_error(L);
}

static inline void *stream_push(lua_State *L, const stream_kind *kind, size_t bytes) {
  stream *self = memset(lua_newuserdata(L, bytes), 0, bytes);
  *self = (stream){NULL, STREAM_TAG, kind, 0, LUA_NOREF};
  luaL_setmetatable(L, STREAM_METATABLE);
  return self;
}

static inline void stream_anchor(lua_State *L, stream *self, int index) {
  lua_pushvalue(L, index);
  self->anchor = luaL_ref(L, LUA_REGISTRYINDEX);
}

/* Closing again does nothing. */
static inline void stream_close(lua_State *L, stream *self) {
  const stream_kind *kind = self->kind;
  if (!kind) return;
  self->kind = NULL;
  kind->close(self);
  luaL_unref(L, LUA_REGISTRYINDEX, self->anchor);
}

static inline stream *stream_check(lua_State *L, int index) {
  stream *self = lua_touserdata(L, index);
  luaL_argcheck(L, self && lua_rawlen(L, index) >= sizeof *self && self->tag == STREAM_TAG, index, "expected a stream");
  return self;
}

static inline void *stream_check_kind(lua_State *L, int index, const stream_kind *kind) {
  stream *self = stream_check(L, index);
  luaL_argcheck(L, self->kind == kind, index, "the stream is closed or of another kind");
  return self;
}

static inline bool stream_holds(const stream *self, int64_t offset, uint64_t bytes) {
  return offset >= 0 && offset <= self->size && bytes <= (uint64_t)(self->size - offset);
}

static inline const char *stream_read(stream *self, int64_t offset, void *into, size_t bytes) {
  if (!self->kind || !self->kind->read) return "the stream is not open for reading";
  if (!stream_holds(self, offset, bytes)) return STREAM_TRUNCATED;
  return bytes ? self->kind->read(self, offset, into, bytes) : NULL;
}

/* Writing past the end leaves zeros between. */
static inline const char *stream_write(stream *self, int64_t offset, const void *from, size_t bytes) {
  if (!self->kind || !self->kind->write) return "the stream is not open for writing";
  if (offset < 0 || bytes > (uint64_t)(INT64_MAX - offset)) return "the file would be too large";
  if (!bytes) return NULL;
  const char *failure = self->kind->write(self, offset, from, bytes);
  if (!failure && offset + (int64_t)bytes > self->size) self->size = offset + (int64_t)bytes;
  return failure;
}

static inline const stream_elements_source *stream_kerf(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, STREAM_ELEMENTS_KEY);
  const stream_elements_source *source = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (!source) stream_raise(L, "kerf is not loaded");
  return source;
}

static inline stream_elements stream_check_elements(lua_State *L, int index, stream_purpose purpose) {
  return stream_kerf(L)->check(L, index, purpose);
}

static inline stream_heap stream_get_heap(lua_State *L) { return stream_kerf(L)->heap(L); }

#endif
