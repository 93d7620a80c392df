/* Zip archives through libzip. An open archive is a stream of whichever member was selected last. */
#include <errno.h>
#include <zip.h>

#include "codec.h"

/* About what libzip holds. It searches the end of a file for the index, and makes several objects of each entry. */
enum { END_BYTES = 66 << 10, ENTRY_BYTES = 400, BYTES_PER_INDEX_BYTE = 8 };
enum { INFLATER_BYTES = 64 << 10, DEFLATER_BYTES = 320 << 10, OTHER_METHOD_BYTES = 4 << 20 };

/* libzip's view of a stream. */
typedef struct medium {
  codec_cursor cursor;
  codec_estimate estimate;
  bool is_opening;
  int64_t index_bytes; /* read while opening */
  zip_error_t error;
} medium;

typedef struct archive {
  stream base;
  medium medium;
  codec_failure failure;
  zip_t *zip;
  zip_file_t *member;
  int64_t position;
  codec_estimate decompressor;
} archive;

static zip_int64_t fail(zip_error_t *error, int code) {
  zip_error_set(error, code, EIO);
  return -1;
}

static zip_int64_t report_size(zip_stat_t *status, int64_t size) {
  zip_stat_init(status);
  status->size = (zip_uint64_t)size;
  status->valid = ZIP_STAT_SIZE;
  return sizeof *status;
}

/* The index is charged for as it is read, so that libzip never gets to parse one that is too large. */
static void charge_for_index(medium *self, size_t count) {
  self->index_bytes += (int64_t)count;
  if (!estimate_try(&self->estimate, END_BYTES + (self->index_bytes - END_BYTES) * BYTES_PER_INDEX_BYTE))
    codec_note(self->cursor.failure, STREAM_NO_MEMORY);
}

static zip_int64_t on_medium(void *user, void *data, zip_uint64_t bytes, zip_source_cmd_t command) {
  medium *self = user;
  codec_cursor *cursor = &self->cursor;
  switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT: return report_size(data, cursor->stream->size);
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&self->error, data, bytes);
    case ZIP_SOURCE_OPEN:
    case ZIP_SOURCE_BEGIN_WRITE: return cursor->position = 0;
    case ZIP_SOURCE_TELL:
    case ZIP_SOURCE_TELL_WRITE: return cursor->position;
    case ZIP_SOURCE_SEEK:
    case ZIP_SOURCE_SEEK_WRITE: {
      const zip_source_args_seek_t *seek = data;
      return cursor_seek(cursor, seek->offset, seek->whence) ? 0 : fail(&self->error, ZIP_ER_SEEK);
    }
    case ZIP_SOURCE_READ: {
      size_t count = cursor_read_some(cursor, data, bytes);
      if (self->is_opening) charge_for_index(self, count);
      return cursor->failure->reason[0] ? fail(&self->error, ZIP_ER_READ) : (zip_int64_t)count;
    }
    case ZIP_SOURCE_WRITE:
      return cursor_write(cursor, data, bytes) ? (zip_int64_t)bytes : fail(&self->error, ZIP_ER_WRITE);
    default: return 0; /* The stream's owner commits, discards and closes it. */
  }
}

static void note_error(codec_failure *failure, zip_error_t *error) {
  char reason[200];
  snprintf(reason, sizeof reason, "libzip: %s", zip_error_strerror(error));
  codec_note(failure, zip_error_code_zip(error) == ZIP_ER_NOZIP ? "truncated: the archive's index is missing" : reason);
}

static zip_t *open_medium(medium *self, int flags) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t *source = zip_source_function_create(on_medium, self, &error);
  zip_t *zip = source ? zip_open_from_source(source, flags, &error) : NULL;
  if (!zip) {
    zip_source_free(source);
    note_error(self->cursor.failure, &error);
  }
  zip_error_fini(&error);
  return zip;
}

/* zlib's lengths have 32 bits, and a part that fits the cache is still there when its checksum is taken. */
static zip_int64_t read_in_parts(zip_file_t *member, char *into, size_t bytes) {
  enum { PART_BYTES = 1 << 18 };
  size_t done = 0;
  for (zip_int64_t count = 1; done < bytes && count; done += (size_t)count) {
    count = zip_fread(member, into + done, bytes - done < PART_BYTES ? bytes - done : PART_BYTES);
    if (count < 0) return count;
  }
  return (zip_int64_t)done;
}

static const char *archive_read(stream *base, int64_t offset, void *into, size_t bytes) {
  archive *self = (archive *)base;
  if (!self->member || offset != self->position) return "an archive's member must be read in order";
  zip_int64_t count = read_in_parts(self->member, into, bytes);
  self->position += (int64_t)bytes;
  /* libzip compares the checksum only on a read that finds nothing more. */
  char extra;
  zip_int64_t beyond = count >= 0 && self->position == base->size ? zip_fread(self->member, &extra, 1) : 0;
  if (count < 0 || beyond < 0) note_error(&self->failure, zip_file_get_error(self->member));
  if ((size_t)count != bytes) codec_note(&self->failure, STREAM_TRUNCATED);
  if (beyond > 0) codec_note(&self->failure, "it is longer than the archive's index says");
  return self->failure.reason[0] ? self->failure.reason : NULL;
}

static void close_member(archive *self) {
  if (self->member) zip_fclose(self->member);
  self->member = NULL;
  self->position = self->base.size = 0;
}

static void archive_close(stream *base) {
  archive *self = (archive *)base;
  close_member(self);
  if (self->zip) zip_discard(self->zip);
  estimate_release(&self->medium.estimate);
  estimate_release(&self->decompressor);
}

static const stream_kind ARCHIVE = {.read = archive_read, .close = archive_close};

/* open(source) -> archive, the number of members */
static int open_archive(lua_State *L) {
  stream *source = stream_check(L, 1);
  archive *self = stream_push(L, &ARCHIVE, sizeof *self);
  self->medium.cursor = (codec_cursor){source, 0, &self->failure};
  stream_anchor(L, &self->base, 1);
  estimate_require(L, &self->medium.estimate, source->size < END_BYTES ? source->size : END_BYTES);
  self->medium.is_opening = true;
  if (self->base.kind) self->zip = open_medium(&self->medium, ZIP_RDONLY);
  self->medium.is_opening = false;
  int64_t count = zip_get_num_entries(self->zip, 0);
  if (!estimate_try(&self->medium.estimate, count * ENTRY_BYTES)) codec_note(&self->failure, STREAM_NO_MEMORY);
  if (self->failure.reason[0]) stream_close(L, &self->base);
  lua_pushinteger(L, (lua_Integer)count);
  return codec_finish(L, &self->failure, 2);
}

static zip_stat_t check_member(lua_State *L, archive *self) {
  zip_stat_t status;
  zip_uint64_t index = (zip_uint64_t)luaL_checkinteger(L, 2) - 1;
  luaL_argcheck(L, self->zip && zip_stat_index(self->zip, index, 0, &status) == 0, 2, "no such member");
  if (status.size > INT64_MAX || status.comp_size > INT64_MAX) stream_raise(L, "the archive's index is damaged");
  return status;
}

/* member(archive, i) -> name, size, stored size, whether it is compressed */
static int describe_member(lua_State *L) {
  zip_stat_t status = check_member(L, stream_check_kind(L, 1, &ARCHIVE));
  lua_pushstring(L, status.name);
  lua_pushinteger(L, (lua_Integer)status.size);
  lua_pushinteger(L, (lua_Integer)status.comp_size);
  lua_pushboolean(L, status.comp_method != ZIP_CM_STORE);
  return 4;
}

/* The window of xz or zstd may grow as large as the member. */
static int64_t decompressor_bytes(const zip_stat_t *status) {
  if (status->comp_method == ZIP_CM_STORE) return 0;
  if (status->comp_method == ZIP_CM_DEFLATE) return INFLATER_BYTES;
  return OTHER_METHOD_BYTES + (int64_t)(status->size < INT32_MAX ? status->size : INT32_MAX);
}

/* select(archive, i) */
static int select_member(lua_State *L) {
  archive *self = stream_check_kind(L, 1, &ARCHIVE);
  zip_stat_t status = check_member(L, self);
  estimate_require(L, &self->decompressor, decompressor_bytes(&status));
  luaL_argcheck(L, self->base.kind, 1, "closed");
  close_member(self);
  self->member = zip_fopen_index(self->zip, status.index, 0);
  self->base.size = (int64_t)status.size;
  if (!self->member) note_error(&self->failure, zip_get_error(self->zip));
  return codec_finish(L, &self->failure, 0);
}

/* position(archive) -> how far its source has been read. libzip reads no further ahead in a stored member than it is
   asked to, and has no other way to tell where one lies. */
static int source_position(lua_State *L) {
  archive *self = stream_check_kind(L, 1, &ARCHIVE);
  lua_pushinteger(L, (lua_Integer)self->medium.cursor.position);
  return 1;
}

/* libzip reads the members once each, in order, so they all draw on one feed. */
typedef struct new_member {
  const char *name;
  int64_t size, left;
  codec_feed *feed;
  zip_error_t error;
} new_member;

static zip_int64_t on_new_member(void *user, void *data, zip_uint64_t bytes, zip_source_cmd_t command) {
  new_member *self = user;
  switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_STAT: return report_size(data, self->size);
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&self->error, data, bytes);
    case ZIP_SOURCE_READ:
      if (bytes > (zip_uint64_t)self->left) bytes = (zip_uint64_t)self->left;
      self->left -= (int64_t)bytes;
      return feed_read(self->feed, data, bytes) ? (zip_int64_t)bytes : fail(&self->error, ZIP_ER_READ);
    default: return 0;
  }
}

static bool add_member(zip_t *zip, new_member *member, bool compress) {
  /* A fixed date, 2000-01-02, makes equal tensors give equal files. zlib's usual level is 6, and libzip's a slow 9. */
  enum { DATE = 946771200, LEVEL = 6 };
  zip_source_t *source = zip_source_function(zip, on_new_member, member);
  zip_int64_t index = source ? zip_file_add(zip, member->name, source, ZIP_FL_ENC_UTF_8) : -1;
  if (index < 0) zip_source_free(source);
  return index >= 0 && zip_file_set_mtime(zip, (zip_uint64_t)index, DATE, 0) == 0 &&
         zip_set_file_compression(zip, (zip_uint64_t)index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE, LEVEL) == 0;
}

/* encode(sink, names, sizes, compress, next_block) */
static int encode(lua_State *L) {
  codec_failure failure = {0};
  medium output = {.cursor = {stream_check(L, 1), 0, &failure}};
  luaL_checktype(L, 2, LUA_TTABLE);
  luaL_checktype(L, 3, LUA_TTABLE);
  codec_feed feed = feed_open(L, 5, &failure);
  size_t count = lua_rawlen(L, 2);
  luaL_argcheck(L, count > 0 && count < INT32_MAX, 2, "wrong number of members");
  new_member *members = lua_newuserdata(L, count * sizeof *members);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 2, (int)i + 1);
    lua_rawgeti(L, 3, (int)i + 1);
    int64_t size = lua_tointeger(L, -1);
    luaL_argcheck(L, lua_type(L, -2) == LUA_TSTRING && size >= 0, 2, "expected names and sizes");
    members[i] = (new_member){.name = lua_tostring(L, -2), .size = size, .left = size, .feed = &feed};
    lua_pop(L, 2);
  }
  estimate_require(L, &output.estimate, (int64_t)count * ENTRY_BYTES + (lua_toboolean(L, 4) ? DEFLATER_BYTES : 0));
  zip_t *zip = open_medium(&output, ZIP_CREATE | ZIP_TRUNCATE);
  size_t added = 0;
  while (zip && added < count && add_member(zip, &members[added], lua_toboolean(L, 4))) added++;
  if (zip && (added < count || zip_close(zip) != 0)) {
    note_error(&failure, zip_get_error(zip));
    zip_discard(zip);
  }
  estimate_release(&output.estimate);
  return codec_finish(L, &failure, 0);
}

EXPORTED int luaopen_kerf_zip(lua_State *L);
int luaopen_kerf_zip(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"open", open_archive},        {"member", describe_member}, {"select", select_member},
      {"position", source_position}, {"encode", encode},          {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
