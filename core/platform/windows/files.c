#include <stdatomic.h>
#include <stdio.h>

#include "platform/windows/api.h"

enum { NAME_ATTEMPTS = 100, LEAST_RESERVED = 16 << 20, LARGEST_TRANSFER = 16 << 20 };

static HANDLE handle_of(os_file file) { return (HANDLE)file; } /* NOLINT(*-int-to-ptr) */
static OVERLAPPED at(int64_t offset) { return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = offset >> 32}; }

/* Whatever it gives, close `file` if it is valid. */
static int open_existing(const wchar_t *path, DWORD access, HANDLE *file, BY_HANDLE_FILE_INFORMATION *facts) {
  *file = INVALID_HANDLE_VALUE;
  if (is_device_path(path)) return OS_PIPE_OR_DEVICE;
  *file = CreateFileW(path, access, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
  if (*file == INVALID_HANDLE_VALUE) return last_error();
  if (GetFileType(*file) != FILE_TYPE_DISK) return OS_PIPE_OR_DEVICE;
  if (!GetFileInformationByHandle(*file, facts)) return last_error();
  return facts->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? EISDIR : 0;
}

int os_open_file(const char *path, os_file *file, int64_t *size) {
  HANDLE handle = INVALID_HANDLE_VALUE;
  BY_HANDLE_FILE_INFORMATION facts = {0};
  wchar_t *full = system_path(path);
  int error = full ? open_existing(full, GENERIC_READ, &handle, &facts) : last_error();
  free(full);
  *file = (os_file)handle;
  *size = (int64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
  return error;
}

int os_read(os_file file, int64_t offset, void *into, size_t bytes) {
  for (char *to = into; bytes;) {
    OVERLAPPED place = at(offset);
    DWORD count = bytes < LARGEST_TRANSFER ? (DWORD)bytes : LARGEST_TRANSFER;
    if (!ReadFile(handle_of(file), to, count, &count, &place)) return last_error();
    if (!count) return OS_ENDED_EARLY;
    to += count, offset += count, bytes -= count;
  }
  return 0;
}

void os_close_file(os_file file) { CloseHandle(handle_of(file)); }

/* Both paths are absolute, so the file lands where it was meant to even if the process changes its directory. */
struct os_draft {
  HANDLE file;
  wchar_t *target, *path;
};

/* Puts an unused name, all being well, in place of the last one in a new_path. */
static void take_next_name(wchar_t *path) {
  static atomic_uint serial;
  char name[48];
  snprintf(name, sizeof name, ".kerf-%lu-%u.part", GetCurrentProcessId(), serial++);
  MultiByteToWideChar(CP_UTF8, 0, name, -1, wcsrchr(path, L'\\') + 1, sizeof name);
}

static bool set_doomed(HANDLE file, bool is_doomed) {
  FILE_DISPOSITION_INFO disposition = {is_doomed};
  return SetFileInformationByHandle(file, FileDispositionInfo, &disposition, sizeof disposition);
}

/* Follows any links in `target`, and gives the old file's access list, which the caller frees. */
static int inspect_target(os_draft *self, void **security) {
  HANDLE old;
  BY_HANDLE_FILE_INFORMATION facts = {0};
  int error = open_existing(self->target, FILE_READ_ATTRIBUTES | READ_CONTROL, &old, &facts);
  if (old == INVALID_HANDLE_VALUE) return error == ENOENT ? 0 : error;
  if (!error && facts.dwFileAttributes & FILE_ATTRIBUTE_READONLY) error = EACCES;
  DWORD length = error ? 0 : GetFinalPathNameByHandleW(old, self->path, LONGEST_PATH, 0), bytes = 0;
  if (length && length < LONGEST_PATH) wcscpy(self->target, self->path);
  if (!error) GetKernelObjectSecurity(old, DACL_SECURITY_INFORMATION, NULL, 0, &bytes);
  if (bytes && !(*security = malloc(bytes))) error = ENOMEM;
  if (*security && !GetKernelObjectSecurity(old, DACL_SECURITY_INFORMATION, *security, bytes, &bytes))
    error = last_error();
  CloseHandle(old);
  return error;
}

/* It is doomed until it is complete, so even a killed process leaves nothing behind. */
static int create_draft(os_draft *self, void *security) {
  SECURITY_ATTRIBUTES attributes = {sizeof attributes, security, FALSE};
  wcscpy(self->path, self->target);
  int error = EEXIST;
  for (int attempt = 0; attempt < NAME_ATTEMPTS && error == EEXIST; attempt++) {
    take_next_name(self->path);
    self->file = CreateFileW(self->path, GENERIC_WRITE | DELETE, 0, &attributes, CREATE_NEW, 0, NULL);
    error = self->file == INVALID_HANDLE_VALUE ? last_error() : 0;
  }
  if (!error) set_doomed(self->file, true);
  return error;
}

int os_open_draft(const char *path, os_draft **draft) {
  os_draft *self = *draft = malloc(sizeof *self);
  if (!self) return ENOMEM;
  *self = (os_draft){.file = INVALID_HANDLE_VALUE, .path = new_path()};
  if (!self->path || !(self->target = system_path(path))) return last_error();
  if (!wcsrchr(self->target, L'\\')[1]) return EISDIR;
  void *security = NULL;
  int error = inspect_target(self, &security);
  if (!error) error = create_draft(self, security);
  free(security);
  return error;
}

int os_write(os_draft *draft, int64_t offset, const void *from, size_t bytes) {
  for (const char *next = from; bytes;) {
    OVERLAPPED place = at(offset);
    DWORD count = bytes < LARGEST_TRANSFER ? (DWORD)bytes : LARGEST_TRANSFER;
    if (!WriteFile(draft->file, next, count, &count, &place)) return last_error();
    if (!count) return ENOSPC;
    next += count, offset += count, bytes -= count;
  }
  return 0;
}

/* Any failure shows in the writes that follow. */
void os_reserve(os_draft *draft, int64_t offset, int64_t bytes) {
  if (bytes < LEAST_RESERVED || bytes > INT64_MAX - offset) return;
  FILE_ALLOCATION_INFO size = {{.QuadPart = offset + bytes}};
  SetFileInformationByHandle(draft->file, FileAllocationInfo, &size, sizeof size);
}

/* A file that is open or mapped can't be replaced, but it can be renamed, and it goes when its last user does. */
static int replace_busy_target(const os_draft *self) {
  wchar_t *aside = new_path();
  if (!aside) return ENOMEM;
  take_next_name(wcscpy(aside, self->target));
  int error = MoveFileExW(self->target, aside, 0) ? 0 : last_error();
  if (!error && !MoveFileExW(self->path, self->target, MOVEFILE_WRITE_THROUGH)) {
    error = last_error();
    MoveFileExW(aside, self->target, 0);
  } else if (!error) {
    HANDLE old = CreateFileW(aside, DELETE, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE, NULL);
    if (old != INVALID_HANDLE_VALUE) CloseHandle(old);
  }
  free(aside);
  return error;
}

/* A power cut must not trade the old file for an empty new one. With no old file, there is no need to wait. */
int os_commit(os_draft *draft) {
  DWORD old = GetFileAttributesW(draft->target);
  bool replaces = old != INVALID_FILE_ATTRIBUTES;
  if (replaces && old & FILE_ATTRIBUTE_DIRECTORY) return EISDIR;
  if ((replaces && !FlushFileBuffers(draft->file)) || !set_doomed(draft->file, false)) return last_error();
  CloseHandle(draft->file);
  draft->file = INVALID_HANDLE_VALUE;
  int error = MoveFileExW(draft->path, draft->target, MOVEFILE_REPLACE_EXISTING) ? 0 : last_error();
  if (replaces && (error == EACCES || error == OS_IN_USE)) error = replace_busy_target(draft);
  if (error) DeleteFileW(draft->path);
  return error;
}

void os_close_draft(os_draft *draft) {
  if (draft->file != INVALID_HANDLE_VALUE) CloseHandle(draft->file);
  free(draft->target);
  free(draft->path);
  free(draft);
}

int os_map(os_file file, size_t bytes, void **data) {
  HANDLE section = CreateFileMappingW(handle_of(file), NULL, PAGE_READONLY, 0, 0, NULL);
  *data = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, bytes) : NULL;
  int error = *data ? 0 : last_error();
  if (section) CloseHandle(section);
  return error;
}

static bool is_blank(const void *data) {
  MEMORY_BASIC_INFORMATION region;
  return VirtualQuery(data, &region, sizeof region) && region.State == MEM_COMMIT && region.Type == MEM_PRIVATE;
}

void os_unmap(void *data, size_t bytes) {
  (void)bytes;
  if (is_blank(data)) {
    VirtualFree(data, 0, MEM_RELEASE);
  } else {
    UnmapViewOfFile(data);
  }
}

/* Unlocking pages that aren't locked takes them out of the working set. */
void os_evict(void *pages, size_t bytes) { VirtualUnlock(pages, bytes); }

bool os_blank_map(void *data, size_t bytes) {
  static SRWLOCK turn = SRWLOCK_INIT;
  AcquireSRWLockExclusive(&turn);
  bool is_done =
      is_blank(data) || (UnmapViewOfFile(data) && VirtualAlloc(data, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READONLY));
  ReleaseSRWLockExclusive(&turn);
  return is_done;
}

static bool (*repair_map)(const void *address);

/* A mapped file can't be truncated here, but its drive or its server can go. While one thread blanks the map, the
   reads of others are access violations. */
static LONG CALLBACK on_exception(EXCEPTION_POINTERS *exception) {
  const EXCEPTION_RECORD *record = exception->ExceptionRecord;
  bool is_fault =
      record->ExceptionCode == EXCEPTION_IN_PAGE_ERROR || record->ExceptionCode == EXCEPTION_ACCESS_VIOLATION;
  bool is_read = is_fault && record->ExceptionInformation[0] == EXCEPTION_READ_FAULT;
  const void *address = is_read ? (const void *)record->ExceptionInformation[1] : NULL; /* NOLINT(*-int-to-ptr) */
  return address && repair_map(address) ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
}

void os_guard_maps(bool (*repair)(const void *address)) {
  repair_map = repair;
  AddVectoredExceptionHandler(TRUE, on_exception);
}
