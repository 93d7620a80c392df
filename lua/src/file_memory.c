#include "file_memory.h"

/* A buffer grows through Lua's allocator, so a host's cap on a script's memory covers it. It must fit kerf's budget
   as well. */
typedef struct memory {
  stream base;
  const char *bytes;
  char *owned;
  size_t capacity;
  lua_Alloc allocate;
  void *user;
  stream_heap heap;
} memory;

static const char *memory_read(stream *base, int64_t offset, void *into, size_t bytes) {
  memcpy(into, ((memory *)base)->bytes + offset, bytes);
  return NULL;
}

static const char *buffer_write(stream *base, int64_t offset, const void *from, size_t bytes) {
  memory *self = (memory *)base;
  if ((uint64_t)offset + bytes > PTRDIFF_MAX) return STREAM_NO_MEMORY;
  size_t start = (size_t)offset, size = (size_t)base->size;
  if (start + bytes > self->capacity) {
    if (!self->heap.affords(self->heap.context, offset + (int64_t)bytes)) return STREAM_NO_MEMORY;
    size_t capacity = start + bytes + self->capacity / 2;
    char *grown = self->allocate(self->user, self->owned, self->capacity, capacity);
    if (!grown) return "not enough memory";
    self->bytes = self->owned = grown;
    self->capacity = capacity;
  }
  if (start > size) memset(self->owned + size, 0, start - size);
  memcpy(self->owned + start, from, bytes);
  return NULL;
}

static void memory_close(stream *base) {
  memory *self = (memory *)base;
  if (self->owned) self->allocate(self->user, self->owned, self->capacity, 0);
}

static const stream_kind STRING = {.read = memory_read, .close = memory_close};
static const stream_kind BUFFER = {.read = memory_read, .write = buffer_write, .close = memory_close};

int memory_of_string(lua_State *L) {
  size_t length;
  const char *bytes = luaL_checklstring(L, 1, &length);
  memory *self = stream_push(L, &STRING, sizeof *self);
  stream_anchor(L, &self->base, 1);
  self->bytes = bytes;
  self->base.size = (int64_t)length;
  return 1;
}

int memory_buffer(lua_State *L) {
  stream_heap heap = stream_get_heap(L);
  memory *self = stream_push(L, &BUFFER, sizeof *self);
  self->heap = heap;
  self->allocate = lua_getallocf(L, &self->user);
  return 1;
}

const char *memory_bytes(const stream *self) {
  return self->kind == &STRING || self->kind == &BUFFER ? ((const memory *)self)->bytes : NULL;
}

bool memory_is_buffer(const stream *self) { return self->kind == &BUFFER; }
