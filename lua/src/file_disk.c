#include "file_disk.h"

#include <errno.h>
#include <stdatomic.h>

#include "tensor/storage.h"

typedef struct input {
  stream base;
  os_file file;
  file_map *map;
} input;

typedef struct output {
  stream base;
  os_draft *draft;
} output;

static atomic_int open_streams, collect_at;

/* The collector knows nothing of descriptors, so dropped readers and writers could use them up before it ran. */
static void *push_stream(lua_State *L, const stream_kind *kind, size_t bytes) {
  enum { LEEWAY = 8 };
  if (collect_at && open_streams >= collect_at) collect_garbage(L), collect_at = 0;
  int next = open_streams + open_streams / LEEWAY + LEEWAY;
  if (!collect_at || next < collect_at) collect_at = next;
  void *self = stream_push(L, kind, bytes);
  open_streams++;
  return self;
}

static const char *check_path(lua_State *L) {
  size_t length;
  const char *path = luaL_checklstring(L, 1, &length);
  if (strlen(path) != length) stream_raise(L, "the path has a NUL byte in it");
  return path;
}

/* NULL for no error. */
static const char *reason_for(int error) {
  switch (error) {
    case 0: return NULL;
    case OS_ENDED_EARLY: return "the file was truncated while it was read";
    case OS_IN_USE: return "another program is using it";
    case EFAULT: return STORAGE_LOST; /* the system meets a hole in a mapped source as a bad address, with no signal */
    default: return strerror(error);
  }
}

/* Closes at once: waiting for the collector could use up the process' descriptors. */
static int give_up(lua_State *L, stream *self, const char *reason) {
  stream_close(L, self);
  return stream_raise(L, reason);
}

static const char *input_read(stream *base, int64_t offset, void *into, size_t bytes) {
  return reason_for(os_read(((input *)base)->file, offset, into, bytes));
}

static void input_close(stream *base) {
  input *self = (input *)base;
  open_streams--;
  if (self->file != OS_NO_FILE) os_close_file(self->file);
  if (self->map) file_map_release(self->map);
}

static const stream_kind INPUT = {.read = input_read, .close = input_close, .shares_reads = true};

int disk_open(lua_State *L) {
  const char *path = check_path(L);
  input *self = push_stream(L, &INPUT, sizeof *self);
  int error = os_open_file(path, &self->file, &self->base.size);
  if (error == OS_PIPE_OR_DEVICE)
    return give_up(L, &self->base, "it is a pipe or a device; read it into a string, and use kerf.decode");
  return error ? give_up(L, &self->base, reason_for(error)) : 1;
}

file_map *disk_check_map(lua_State *L, int index) {
  input *self = stream_check_kind(L, index, &INPUT);
  int error = self->map ? 0 : file_map_open(self->file, self->base.size, &self->map);
  if (!error) return self->map;
  lua_pushfstring(L, "it can't be mapped: %s", reason_for(error));
  lua_error(L);
  return NULL;
}

static const char *output_write(stream *base, int64_t offset, const void *from, size_t bytes) {
  return reason_for(os_write(((output *)base)->draft, offset, from, bytes));
}

static void output_reserve(stream *base, int64_t bytes) { os_reserve(((output *)base)->draft, base->size, bytes); }

static void output_close(stream *base) {
  output *self = (output *)base;
  open_streams--;
  if (self->draft) os_close_draft(self->draft);
}

static const stream_kind OUTPUT = {.write = output_write, .close = output_close, .reserve = output_reserve};

int disk_create(lua_State *L) {
  const char *path = check_path(L);
  output *self = push_stream(L, &OUTPUT, sizeof *self);
  int error = os_open_draft(path, &self->draft);
  if (error == OS_PIPE_OR_DEVICE)
    return give_up(L, &self->base, "it is a pipe or a device; write what kerf.encode returns to it");
  return error ? give_up(L, &self->base, error == ENOENT ? "its folder does not exist" : reason_for(error)) : 1;
}

int disk_commit(lua_State *L) {
  output *self = stream_check_kind(L, 1, &OUTPUT);
  int error = os_commit(self->draft);
  stream_close(L, &self->base);
  return error ? stream_raise(L, reason_for(error)) : 0;
}
