#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier) */
#include "platform/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, NAME_ATTEMPTS = 100, LEAST_RESERVED = 16 << 20, LARGEST_TRANSFER = 1 << 30 };

/* O_PATH lets a folder be written to without being listed. */
#ifdef __linux__
enum { FOLDER_ACCESS = O_PATH, AS_EFFECTIVE_USER = AT_EACCESS };
#else
enum { FOLDER_ACCESS = O_RDONLY, AS_EFFECTIVE_USER = 0 };
#endif

int os_open_file(const char *path, os_file *file, int64_t *size) {
  /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
  *file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  struct stat status;
  if (*file < 0 || fstat((int)*file, &status) != 0) return errno;
  *size = status.st_size;
  return S_ISREG(status.st_mode) ? 0 : S_ISDIR(status.st_mode) ? EISDIR : OS_PIPE_OR_DEVICE;
}

int os_read(os_file file, int64_t offset, void *into, size_t bytes) {
  for (char *to = into; bytes;) {
    ssize_t count = pread((int)file, to, bytes < LARGEST_TRANSFER ? bytes : LARGEST_TRANSFER, offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return count ? errno : OS_ENDED_EARLY;
    to += count, offset += count, bytes -= (size_t)count;
  }
  return 0;
}

void os_close_file(os_file file) { close((int)file); }

/* The folder is held open, so the file lands where it was meant to even if the process changes its directory. */
struct os_draft {
  int file, folder;
  int64_t largest; /* a write past the process' limit on a file's size would raise SIGXFSZ, which kills it */
  char target[NAME_MAX + 1];
  char name[64]; /* its own, while it has one */
};

/* Moves `folder` and `target` to a path that is relative to the current `folder`. */
static int step_to(os_draft *self, char *path) {
  char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  if (!*name) return slash ? EISDIR : ENOENT;
  if (snprintf(self->target, sizeof self->target, "%s", name) >= (int)sizeof self->target) return ENAMETOOLONG;
  *name = '\0';
  int from = self->folder < 0 ? AT_FDCWD : self->folder;
  int folder = openat(from, slash ? path : ".", FOLDER_ACCESS | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return errno;
  if (self->folder >= 0) close(self->folder);
  self->folder = folder;
  return 0;
}

static int find_target(os_draft *self, const char *path) {
  char next[PATH_MAX];
  if (snprintf(next, sizeof next, "%s", path) >= (int)sizeof next) return ENAMETOOLONG;
  for (int links = 0; links < MOST_LINKS; links++) {
    int error = step_to(self, next);
    ssize_t length = error ? -1 : readlinkat(self->folder, self->target, next, sizeof next - 1);
    if (length < 0) return error;
    next[length] = '\0';
  }
  return ELOOP;
}

/* Gives the file a hidden name beside its target, and creates it if it is not yet open. */
static int name_draft(os_draft *self, mode_t mode) {
  static atomic_uint serial;
  char unnamed[32];
  snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", self->file);
  bool is_open = self->file >= 0;
  int error = EEXIST;
  for (int attempt = 0; attempt < NAME_ATTEMPTS && error == EEXIST; attempt++) {
    snprintf(self->name, sizeof self->name, ".kerf-%ld-%u.part", (long)getpid(), serial++);
    if (is_open && linkat(AT_FDCWD, unnamed, self->folder, self->name, AT_SYMLINK_FOLLOW) == 0) return 0;
    if (!is_open) self->file = openat(self->folder, self->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (!is_open && self->file >= 0) return 0;
    error = errno;
  }
  self->name[0] = '\0';
  return error;
}

/* Where the system can, the file has no name until it is complete, so even a killed process leaves nothing behind. */
static int create_draft(os_draft *self, mode_t mode) {
#ifdef __linux__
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

int os_open_draft(const char *path, os_draft **draft) {
  os_draft *self = *draft = malloc(sizeof *self);
  if (!self) return ENOMEM;
  struct rlimit limit;
  bool is_limited = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)INT64_MAX;
  *self = (os_draft){.file = -1, .folder = -1, .largest = is_limited ? (int64_t)limit.rlim_cur : INT64_MAX};
  /* The kernel follows the links first, so that its rules on whose links may be followed hold. */
  struct stat old;
  bool replaces = stat(path, &old) == 0;
  if (!replaces && errno != ENOENT) return errno;
  if (replaces && !S_ISREG(old.st_mode)) return S_ISDIR(old.st_mode) ? EISDIR : OS_PIPE_OR_DEVICE;
  if (replaces && faccessat(AT_FDCWD, path, W_OK, AS_EFFECTIVE_USER) != 0) return errno;
  int error = find_target(self, path);
  if (!error) error = create_draft(self, replaces ? S_IRUSR | S_IWUSR : 0666);
  if (!error && replaces) inherit_access(self->file, &old);
  return error;
}

int os_write(os_draft *draft, int64_t offset, const void *from, size_t bytes) {
  if (offset + (int64_t)bytes > draft->largest) return EFBIG;
  for (const char *next = from; bytes;) {
    ssize_t count = pwrite(draft->file, next, bytes < LARGEST_TRANSFER ? bytes : LARGEST_TRANSFER, offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return count ? errno : ENOSPC;
    next += count, offset += count, bytes -= (size_t)count;
  }
  return 0;
}

/* Finding the blocks at once saves a third of a large write on ext4. Any failure shows in the writes that follow. */
void os_reserve(os_draft *draft, int64_t offset, int64_t bytes) {
  if (bytes < LEAST_RESERVED || bytes > draft->largest - offset) return;
#ifdef __linux__
  (void)fallocate(draft->file, FALLOC_FL_KEEP_SIZE, offset, bytes);
#endif
}

/* A power cut must not trade the old file for an empty new one. With no old file, there is no need to wait. */
int os_commit(os_draft *draft) {
  bool replaces = faccessat(draft->folder, draft->target, F_OK, 0) == 0;
  if (replaces && fsync(draft->file) != 0 && errno != EINVAL) return errno;
  int error = draft->name[0] ? 0 : name_draft(draft, 0), file = draft->file;
  if (error) return error;
  draft->file = -1;
  /* A network file system may report a full disk only now. */
  if (close(file) != 0 || renameat(draft->folder, draft->name, draft->folder, draft->target) != 0) return errno;
  draft->name[0] = '\0';
  return 0;
}

void os_close_draft(os_draft *draft) {
  if (draft->file >= 0) close(draft->file);
  if (draft->name[0]) unlinkat(draft->folder, draft->name, 0);
  if (draft->folder >= 0) close(draft->folder);
  free(draft);
}

int os_map(os_file file, size_t bytes, void **data) {
  *data = mmap(NULL, bytes, PROT_READ, MAP_SHARED, (int)file, 0);
  return *data == MAP_FAILED ? errno : 0;
}

void os_unmap(void *data, size_t bytes) { munmap(data, bytes); }
void os_evict(void *pages, size_t bytes) { madvise(pages, bytes, MADV_DONTNEED); }

bool os_blank_map(void *data, size_t bytes) {
  return mmap(data, bytes, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
}

static bool (*repair_map)(const void *address);
static struct sigaction hosts_action;

static void pass_to_host(int number, siginfo_t *info, void *context) {
  if (hosts_action.sa_handler == SIG_IGN && info->si_code <= 0) return;
  if (hosts_action.sa_handler == SIG_DFL || hosts_action.sa_handler == SIG_IGN) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
  } else if (hosts_action.sa_flags & SA_SIGINFO) {
    hosts_action.sa_sigaction(number, info, context);
  } else {
    hosts_action.sa_handler(number);
  }
}

static void on_bus_error(int number, siginfo_t *info, void *context) {
  int saved = errno;
  if (info->si_code <= 0 || !repair_map(info->si_addr)) pass_to_host(number, info, context);
  errno = saved;
}

void os_guard_maps(bool (*repair)(const void *address)) {
  repair_map = repair;
  sigaction(SIGBUS, NULL, &hosts_action);
  struct sigaction action = {.sa_mask = hosts_action.sa_mask, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  action.sa_sigaction = on_bus_error;
  sigaction(SIGBUS, &action, NULL);
}
