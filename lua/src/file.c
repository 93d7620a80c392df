/* What lua/kerf/io builds on: `streams`, which any script may have, and `files`, which reach the file system. */
#include "binding.h"
#include "cpu/cpu.h"
#include "file_disk.h"
#include "file_memory.h"

typedef struct array {
  spec shape;
  dim size[KERF_MAX_RANK];
  int64_t bytes;
} array;

/* Reads the arguments (shape, dtype). */
static void check_array(lua_State *L, const state *s, int index, array *self) {
  *self = (array){0};
  BINDING_CHECK(L, s, NULL, read_dtype(L, s, index + 1, &self->shape.dtype));
  BINDING_CHECK(L, s, NULL, read_shape(L, s, index, &self->shape, self->size));
  self->bytes = spec_bytes(&self->shape);
}

static int64_t check_offset(lua_State *L, int index) {
  lua_Integer offset = luaL_checkinteger(L, index);
  luaL_argcheck(L, offset >= 0, index, "negative");
  return offset;
}

static int finish(lua_State *L, const char *failure, int results) {
  return failure ? stream_raise(L, failure) : results;
}

/* The codecs' functions have no upvalue to find the state by. */
static state *find_state(lua_State *L) {
  state *s = binding_open_state(L, NULL);
  lua_pop(L, 1);
  return s;
}

static stream_elements check_elements(lua_State *L, int index, stream_purpose purpose) {
  const state *s = find_state(L);
  value v = binding_check_tensor(L, s, index, NULL);
  if (purpose == STREAM_TO_WRITE) BINDING_CHECK(L, s, NULL, value_check_writable(s->context, &v));
  luaL_argcheck(L, v.storage->device == DEVICE_CPU && layout_is_contiguous(&v.layout), index, "not packed on the CPU");
  return (stream_elements){(uint8_t *)value_address(&v), (size_t)spec_bytes(&v.spec)};
}

static void *heap_take(void *context, size_t bytes) { return context_allocate(context, bytes); }
static void heap_give(void *context, void *memory, size_t bytes) { context_release(context, memory, bytes); }
static bool heap_affords(void *context, int64_t bytes) { return context_afford(context, bytes) == KERF_OK; }
static void heap_count(void *context, int64_t bytes) { ((kerf_context *)context)->overhead += bytes; }

static stream_heap get_heap(lua_State *L) {
  return (stream_heap){find_state(L)->context, heap_take, heap_give, heap_affords, heap_count};
}

static void charge_work(lua_State *L, double elements) { binding_charge_file(L, find_state(L), elements); }

static void check_budget(lua_State *L, int64_t bytes) {
  state *s = find_state(L);
  if (context_afford(s->context, bytes) != KERF_OK) binding_reclaim(L, s);
  BINDING_CHECK(L, s, NULL, context_afford(s->context, bytes));
}

static int close_stream(lua_State *L) {
  stream_close(L, stream_check(L, 1));
  return 0;
}

static int stream_size(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)stream_check(L, 1)->size);
  return 1;
}

/* stream:read(offset, count) -> string */
static int read_bytes(lua_State *L) {
  stream *self = stream_check(L, 1);
  int64_t offset = check_offset(L, 2);
  if ((uint64_t)check_offset(L, 3) > PTRDIFF_MAX) return stream_raise(L, STREAM_NO_MEMORY);
  size_t count = (size_t)check_offset(L, 3);
  if (!stream_holds(self, offset, count)) return stream_raise(L, STREAM_TRUNCATED);
  /* Lua copies the bytes before it lets a finalizer run, but LuaJIT does not. */
  if (memory_bytes(self) && LUA_VERSION_NUM > 502) {
    lua_pushlstring(L, memory_bytes(self) + offset, count);
    return 1;
  }
  char *bytes = lua_newuserdata(L, count);
  finish(L, stream_read(self, offset, bytes, count), 0);
  lua_pushlstring(L, bytes, count);
  return 1;
}

/* stream:write(offset, string) */
static int write_bytes(lua_State *L) {
  size_t count;
  const char *bytes = luaL_checklstring(L, 3, &count);
  return finish(L, stream_write(stream_check(L, 1), check_offset(L, 2), bytes, count), 0);
}

/* stream:reserve(count) */
static int reserve_bytes(lua_State *L) {
  stream *self = stream_check(L, 1);
  int64_t count = check_offset(L, 2);
  if (memory_is_buffer(self)) check_budget(L, count < INT64_MAX - self->size ? self->size + count : INT64_MAX);
  if (self->kind && self->kind->reserve) self->kind->reserve(self, count);
  return 0;
}

static void swap_bytes(char *data, int64_t bytes, int width) {
  if (width == 2)
    for (uint16_t *at = (void *)data; (char *)at < data + bytes; at++) *at = swap_bytes_16(*at);
  if (width == 4)
    for (uint32_t *at = (void *)data; (char *)at < data + bytes; at++) *at = swap_bytes_32(*at);
  if (width == 8)
    for (uint64_t *at = (void *)data; (char *)at < data + bytes; at++) *at = swap_bytes_64(*at);
}

typedef struct read_job {
  stream *source;
  char *data;
  int64_t offset, bytes, share;
  int swapped_width; /* or 0 */
  const char *_Atomic failure;
} read_job;

static void read_share(const void *argument, const kerf_frame *frame, int64_t index, void *scratch) {
  (void)frame, (void)scratch;
  read_job *job = (read_job *)argument;
  int64_t first = index * job->share, bytes = cpu_min(job->share, job->bytes - first);
  const char *failure = stream_read(job->source, job->offset + first, job->data + first, (size_t)bytes);
  if (failure) job->failure = failure;
  if (!failure) swap_bytes(job->data + first, bytes, job->swapped_width);
}

/* One thread can't copy from the page cache as fast as memory allows. A few long runs still suit a disk. */
static void read_in_shares(const cpu_device *cpu, read_job *job) {
  enum { UNIT_BYTES = 4 << 20, MOST_SHARES = 4 };
  bool is_shared = job->source->kind && job->source->kind->shares_reads;
  int64_t shares = is_shared ? cpu_min(cpu_threads(cpu), MOST_SHARES) : 1;
  job->share = (job->bytes / shares / UNIT_BYTES + 1) * UNIT_BYTES;
  cpu_parallel(cpu, cpu_divide_up(job->bytes, job->share), 2 * (double)job->bytes, read_share, job, NULL);
}

/* stream:read_tensor(offset, shape, dtype [, swap]) -> tensor */
static int read_elements(lua_State *L) {
  state *s = binding_state(L);
  stream *self = stream_check(L, 1);
  int64_t offset = check_offset(L, 2);
  bool swap = lua_toboolean(L, 5);
  array wanted;
  check_array(L, s, 3, &wanted);
  if (!stream_holds(self, offset, (uint64_t)wanted.bytes)) return stream_raise(L, STREAM_TRUNCATED);
  binding_charge_file(L, s, (double)spec_count(&wanted.shape));
  char *data = binding_push_new(L, s, wanted.shape, NULL);
  read_job job = {self, data, offset, wanted.bytes, .swapped_width = swap ? dtype_width(wanted.shape.dtype) : 0};
  if (wanted.bytes) read_in_shares((const cpu_device *)s->context->device[DEVICE_CPU], &job);
  return finish(L, job.failure, 1);
}

/* stream:write_tensor(offset, contiguous, from, count), all in bytes */
static int write_elements(lua_State *L) {
  stream_elements source = check_elements(L, 3, STREAM_TO_READ);
  size_t from = (size_t)check_offset(L, 4), count = (size_t)check_offset(L, 5);
  luaL_argcheck(L, from <= source.bytes && count <= source.bytes - from, 5, "past the tensor's end");
  const char *failure = stream_write(stream_check(L, 1), check_offset(L, 2), source.data + from, count);
  /* A mapped file may have been truncated meanwhile. Only a read of its own tells this process so. */
  if (failure && count) (void)*(volatile uint8_t *)(source.data + from + count - 1);
  check_elements(L, 3, STREAM_TO_READ);
  return finish(L, failure, 0);
}

/* empty(shape, dtype) -> a tensor for a codec to fill */
static int make_empty(lua_State *L) {
  state *s = binding_state(L);
  array wanted;
  check_array(L, s, 1, &wanted);
  binding_charge_file(L, s, (double)spec_count(&wanted.shape));
  binding_push_new(L, s, wanted.shape, NULL);
  return 1;
}

/* charge(elements, bytes), for what is read or written as Lua's own values */
static int charge_for_values(lua_State *L) {
  double elements = luaL_checknumber(L, 1), bytes = luaL_checknumber(L, 2);
  luaL_argcheck(L, elements >= 0 && bytes >= 0 && bytes < 0x1p62, 1, "out of range");
  binding_charge(L, binding_state(L), 0, (int64_t)bytes, NULL);
  binding_charge_file(L, binding_state(L), elements);
  return 0;
}

/* is_tensor(value): false for specs and stand-ins too. Raises if the tensor was freed. */
static int is_tensor(lua_State *L) {
  const state *s = binding_state(L);
  const handle *h = binding_handle(L, s, 1);
  if (h && h->kind == VALUE_TENSOR) binding_check_tensor(L, s, 1, NULL);
  lua_pushboolean(L, h && h->kind == VALUE_TENSOR);
  return 1;
}

/* precedes(a, b): whether one string comes before another in byte order */
static int precedes(lua_State *L) {
  size_t a_length, b_length;
  const char *a = luaL_checklstring(L, 1, &a_length), *b = luaL_checklstring(L, 2, &b_length);
  int order = memcmp(a, b, a_length < b_length ? a_length : b_length);
  lua_pushboolean(L, order ? order < 0 : a_length < b_length);
  return 1;
}

/* is_called_by_script(): whether Lua code called the function that calls this. None does when a __close is run by
   coroutine.close or lua_close. */
static int is_called_by_script(lua_State *L) {
  lua_Debug caller;
  lua_pushboolean(L, lua_getstack(L, 2, &caller) && lua_getinfo(L, "S", &caller) && strcmp(caller.what, "C") != 0);
  return 1;
}

static void release_map(void *map) { file_map_release(map); }

/* map(stream, offset, shape, dtype [, transposed]) -> a read-only tensor. A file's tensors share one map, and each can
   be freed, which a transposed view of one could not. */
static int map_tensor(lua_State *L) {
  state *s = binding_state(L);
  int64_t offset = check_offset(L, 2), stride[KERF_MAX_RANK];
  array wanted;
  check_array(L, s, 3, &wanted);
  binding_pace(L, s);
  layout where = layout_contiguous(wanted.shape, stride);
  dim size[KERF_MAX_RANK], reversed[KERF_MAX_RANK];
  if (lua_toboolean(L, 5)) {
    for (int a = 0, b = where.spec.rank - 1; b >= 0; a++, b--) size[a] = where.spec.size[b], reversed[a] = stride[b];
    where.spec.size = size;
    where.stride = reversed;
  }
  handle *h = binding_push_owner(L, s, &where);
  file_map *map = disk_check_map(L, 1);
  if (!stream_holds(stream_check(L, 1), offset, (uint64_t)wanted.bytes)) return stream_raise(L, STREAM_TRUNCATED);
  storage *memory;
  BINDING_CHECK(L, s, NULL,
                storage_borrow(s->context, DEVICE_CPU, map->data + offset, wanted.bytes, release_map, map, &memory));
  file_map_retain(map);
  memory->read_only = true;
  memory->lost = &map->lost;
  box_give_foreign(s, h->box, memory);
  scope_offer(L, s);
  return 1;
}

static file_map *map_of(const value *v) { return v->storage->release == release_map ? v->storage->user : NULL; }

static int is_mapped(lua_State *L) {
  value v = binding_check_tensor(L, binding_state(L), 1, NULL);
  lua_pushboolean(L, map_of(&v) != NULL);
  return 1;
}

/* evict(tensor) takes a mapped view's pages out of resident memory. */
static int evict(lua_State *L) {
  value v = binding_check_tensor(L, binding_state(L), 1, NULL);
  span used = layout_span(&v.layout);
  const uint8_t *data = (uint8_t *)v.storage->data;
  if (map_of(&v) && used.low < used.high) file_map_evict(map_of(&v), data + used.low, data + used.high);
  return 0;
}

static int open_file(lua_State *L) {
  binding_refuse_sandbox(L, binding_state(L), NULL, "use files");
  return disk_open(L);
}

static int create_file(lua_State *L) {
  binding_refuse_sandbox(L, binding_state(L), NULL, "use files");
  return disk_create(L);
}

static void add_table(lua_State *L, const char *name, const luaL_Reg *functions) {
  lua_newtable(L);
  binding_add_functions(L, functions);
  lua_setfield(L, -2, name);
}

void binding_open_files(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"size", stream_size},          {"read", read_bytes},
      {"write", write_bytes},         {"close", close_stream},
      {"read_tensor", read_elements}, {"write_tensor", write_elements},
      {"reserve", reserve_bytes},     {NULL, NULL},
  };
  static const luaL_Reg streams[] = {
      {"of", memory_of_string},
      {"buffer", memory_buffer},
      {"empty", make_empty},
      {"charge", charge_for_values},
      {"is_tensor", is_tensor},
      {"precedes", precedes},
      {"is_called_by_script", is_called_by_script},
      {NULL, NULL},
  };
  static const luaL_Reg files[] = {
      {"open", open_file}, {"create", create_file},  {"commit", disk_commit},
      {"map", map_tensor}, {"is_mapped", is_mapped}, {"evict", evict},
      {NULL, NULL},
  };
  static stream_elements_source elements = {check_elements, get_heap, check_budget, charge_work};
  lua_pushlightuserdata(L, &elements);
  lua_setfield(L, LUA_REGISTRYINDEX, STREAM_ELEMENTS_KEY);
  luaL_newmetatable(L, STREAM_METATABLE);
  add_table(L, "__index", methods);
  lua_pushcfunction(L, close_stream);
  lua_setfield(L, -2, "__gc");
  lua_pushboolean(L, false);
  lua_setfield(L, -2, "__metatable");
  lua_pop(L, 1);
  add_table(L, "streams", streams);
  add_table(L, "files", files);
}
