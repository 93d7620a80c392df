#include "file_disk.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tensor/storage.h"

enum { MOST_LINKS = 40, NAME_ATTEMPTS = 100, LEAST_RESERVED = 16 << 20, LARGEST_TRANSFER = 1 << 30 };

#ifndef O_PATH /* which lets a folder be written to without being listed */
#define O_PATH O_RDONLY
#endif

typedef struct input {
  stream base;
  int file;
  file_map *map;
} input;

/* The folder is held open, so the file lands where it was meant to even if the process changes its directory. */
typedef struct output {
  stream base;
  int file, folder;
  int64_t largest; /* a write past the process' limit on a file's size would raise SIGXFSZ, which kills it */
  char name[NAME_MAX + 1];
  char draft[64]; /* the unfinished file's name, while it has one */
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
  if (length >= PATH_MAX) stream_raise(L, strerror(ENAMETOOLONG));
  return path;
}

/* Closes at once: waiting for the collector could use up the process' descriptors. */
static int give_up(lua_State *L, stream *self, const char *reason) {
  stream_close(L, self);
  return stream_raise(L, reason);
}

static const char *input_read(stream *base, int64_t offset, void *into, size_t bytes) {
  for (char *to = into; bytes;) {
    ssize_t count = pread(((input *)base)->file, to, bytes < LARGEST_TRANSFER ? bytes : LARGEST_TRANSFER, offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return count ? strerror(errno) : "the file was truncated while it was read";
    to += count, offset += count, bytes -= (size_t)count;
  }
  return NULL;
}

static void input_close(stream *base) {
  input *self = (input *)base;
  open_streams--;
  if (self->file >= 0) close(self->file);
  if (self->map) file_map_release(self->map);
}

static const stream_kind INPUT = {.read = input_read, .close = input_close, .shares_reads = true};

int disk_open(lua_State *L) {
  const char *path = check_path(L);
  input *self = push_stream(L, &INPUT, sizeof *self);
  /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
  self->file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  struct stat status;
  if (self->file < 0 || fstat(self->file, &status) != 0) return give_up(L, &self->base, strerror(errno));
  if (S_ISDIR(status.st_mode)) return give_up(L, &self->base, strerror(EISDIR));
  if (!S_ISREG(status.st_mode))
    return give_up(L, &self->base, "it is a pipe or a device; read it into a string, and use kerf.decode");
  self->base.size = status.st_size;
  return 1;
}

file_map *disk_check_map(lua_State *L, int index) {
  input *self = stream_check_kind(L, index, &INPUT);
  if (!self->map) self->map = file_map_open(self->file, (size_t)self->base.size);
  if (self->map) return self->map;
  lua_pushfstring(L, "it can't be mapped: %s", strerror(errno));
  lua_error(L);
  return NULL;
}

static const char *output_write(stream *base, int64_t offset, const void *from, size_t bytes) {
  if (offset + (int64_t)bytes > ((output *)base)->largest) return strerror(EFBIG);
  for (const char *next = from; bytes;) {
    ssize_t count = pwrite(((output *)base)->file, next, bytes < LARGEST_TRANSFER ? bytes : LARGEST_TRANSFER, offset);
    if (count < 0 && errno == EINTR) continue;
    /* The kernel meets a hole in a mapped source as a bad address, with no signal. */
    if (count < 0 && errno == EFAULT) return STORAGE_LOST;
    if (count <= 0) return strerror(count ? errno : ENOSPC);
    next += count, offset += count, bytes -= (size_t)count;
  }
  return NULL;
}

/* Finding the blocks at once saves a third of a large write on ext4. Any failure shows in the writes that follow. */
static void output_reserve(stream *base, int64_t bytes) {
#ifdef FALLOC_FL_KEEP_SIZE
  if (bytes >= LEAST_RESERVED && bytes <= ((output *)base)->largest - base->size)
    (void)fallocate(((output *)base)->file, FALLOC_FL_KEEP_SIZE, base->size, bytes);
#else
  (void)base, (void)bytes;
#endif
}

static void output_close(stream *base) {
  output *self = (output *)base;
  open_streams--;
  if (self->file >= 0) close(self->file);
  if (self->draft[0]) unlinkat(self->folder, self->draft, 0);
  if (self->folder >= 0) close(self->folder);
}

static const stream_kind OUTPUT = {.write = output_write, .close = output_close, .reserve = output_reserve};

/* Moves `folder` and `name` to a path that is relative to the current `folder`. Returns 0 or an errno. */
static int step_to(output *self, char *path) {
  char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  if (!*name) return slash ? EISDIR : ENOENT;
  if (snprintf(self->name, sizeof self->name, "%s", name) >= (int)sizeof self->name) return ENAMETOOLONG;
  *name = '\0';
  int folder = openat(self->folder < 0 ? AT_FDCWD : self->folder, slash ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return errno;
  if (self->folder >= 0) close(self->folder);
  self->folder = folder;
  return 0;
}

/* Saving through a symbolic link replaces the file that it names, not the link. */
static int find_target(output *self, const char *path) {
  char next[PATH_MAX];
  snprintf(next, sizeof next, "%s", path);
  for (int links = 0; links < MOST_LINKS; links++) {
    int error = step_to(self, next);
    ssize_t length = error ? -1 : readlinkat(self->folder, self->name, next, sizeof next - 1);
    if (length < 0) return error;
    next[length] = '\0';
  }
  return ELOOP;
}

/* Gives the file a hidden name beside its target, and creates it if it is not yet open. */
static int name_draft(output *self, mode_t mode) {
  static atomic_uint serial;
  char unnamed[32];
  snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", self->file);
  bool is_open = self->file >= 0;
  int error = EEXIST;
  for (int attempt = 0; attempt < NAME_ATTEMPTS && error == EEXIST; attempt++) {
    snprintf(self->draft, sizeof self->draft, ".kerf-%ld-%u.part", (long)getpid(), serial++);
    if (is_open && linkat(AT_FDCWD, unnamed, self->folder, self->draft, AT_SYMLINK_FOLLOW) == 0) return 0;
    if (!is_open) self->file = openat(self->folder, self->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (!is_open && self->file >= 0) return 0;
    error = errno;
  }
  self->draft[0] = '\0';
  return error;
}

/* Where the system can, the file has no name until it is complete, so even a killed process leaves nothing behind. */
static int open_draft(output *self, mode_t mode) {
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0)
    self->file = openat(self->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
#endif
  return self->file >= 0 ? 0 : name_draft(self, mode);
}

/* If the group can't be kept, the new one must not gain the old one's rights. */
static void inherit_access(int file, const struct stat *old) {
  bool same_group = fchown(file, old->st_uid, old->st_gid) == 0 || fchown(file, (uid_t)-1, old->st_gid) == 0;
  mode_t others = old->st_mode & S_IRWXO;
  fchmod(file, (old->st_mode & (S_IRWXU | (same_group ? S_IRWXG : others << 3))) | others);
}

int disk_create(lua_State *L) {
  const char *path = check_path(L);
  output *self = push_stream(L, &OUTPUT, sizeof *self);
  self->file = self->folder = -1;
  struct rlimit limit;
  bool is_limited = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)INT64_MAX;
  self->largest = is_limited ? (int64_t)limit.rlim_cur : INT64_MAX;
  /* The kernel follows the links first, so that its rules on whose links may be followed hold. */
  struct stat old;
  bool replaces = stat(path, &old) == 0;
  int error = replaces || errno == ENOENT ? 0 : errno;
  if (replaces && S_ISDIR(old.st_mode)) error = EISDIR;
  if (replaces && !error && !S_ISREG(old.st_mode))
    return give_up(L, &self->base, "it is a pipe or a device; write what kerf.encode returns to it");
  if (replaces && !error && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0) error = errno;
  if (!error) error = find_target(self, path);
  if (!error) error = open_draft(self, replaces ? S_IRUSR | S_IWUSR : 0666);
  if (error) return give_up(L, &self->base, error == ENOENT ? "its folder does not exist" : strerror(error));
  if (replaces) inherit_access(self->file, &old);
  return 1;
}

/* A power cut must not trade the old file for an empty new one. With no old file, there is no need to wait. */
static int put_in_place(output *self) {
  if (faccessat(self->folder, self->name, F_OK, 0) == 0 && fsync(self->file) != 0 && errno != EINVAL) return errno;
  int error = self->draft[0] ? 0 : name_draft(self, 0), file = self->file;
  if (error) return error;
  self->file = -1;
  /* A network file system may report a full disk only now. */
  if (close(file) != 0 || renameat(self->folder, self->draft, self->folder, self->name) != 0) return errno;
  self->draft[0] = '\0';
  return 0;
}

int disk_commit(lua_State *L) {
  output *self = stream_check_kind(L, 1, &OUTPUT);
  int error = put_in_place(self);
  stream_close(L, &self->base);
  return error ? stream_raise(L, strerror(error)) : 0;
}
