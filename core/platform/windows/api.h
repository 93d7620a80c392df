/* windows.h, with its paths and errors in kerf's terms. */
#ifndef KERF_PLATFORM_WINDOWS_API_H
#define KERF_PLATFORM_WINDOWS_API_H

#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

#include "platform/files.h"

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, LONGEST_PATH = 32767 };

static inline int last_error(void) {
  switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME: return ENOENT;
    case ERROR_ACCESS_DENIED: return EACCES;
    case ERROR_WRITE_PROTECT: return EROFS;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE: return OS_IN_USE;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_FILE_TOO_LARGE: return EFBIG;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY: return ENOMEM;
    case ERROR_TOO_MANY_OPEN_FILES: return EMFILE;
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME: return EINVAL;
    case ERROR_NOACCESS:
    case ERROR_INVALID_USER_BUFFER: return EFAULT;
    case ERROR_HANDLE_EOF: return OS_ENDED_EARLY;
    default: return EIO;
  }
}

/* Text that is not UTF-8 is in the system's code page, as lua.exe's arguments are. Free the result. */
static inline wchar_t *widen(const char *text) {
  UINT page = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0) ? CP_UTF8 : CP_ACP;
  int length = MultiByteToWideChar(page, 0, text, -1, NULL, 0);
  wchar_t *wide = calloc((size_t)length + 1, sizeof *wide);
  if (wide) MultiByteToWideChar(page, 0, text, -1, wide, length);
  return wide;
}

/* Room for any path, and a short name after it. */
static inline wchar_t *new_path(void) {
  wchar_t *path = malloc((LONGEST_PATH + 64) * sizeof *path);
  if (!path) SetLastError(ERROR_OUTOFMEMORY);
  return path;
}

/* An absolute path in the \\?\ form, which is not limited to 260 characters. Gives NULL or a new_path. */
static inline wchar_t *system_path(const char *path) {
  enum { PREFIX_ROOM = 8 };
  wchar_t *given = widen(path), *full = given ? new_path() : NULL;
  DWORD length = full ? GetFullPathNameW(given, LONGEST_PATH - PREFIX_ROOM, full + PREFIX_ROOM, NULL) : 0;
  free(given);
  if (!length || length >= LONGEST_PATH - PREFIX_ROOM) {
    DWORD error = !full ? ERROR_OUTOFMEMORY : length ? ERROR_FILENAME_EXCED_RANGE : ERROR_PATH_NOT_FOUND;
    free(full);
    SetLastError(error);
    return NULL;
  }
  const wchar_t *rest = full + PREFIX_ROOM, *prefix = L"\\\\?\\";
  if (rest[0] == L'\\' && (rest[2] == L'?' || rest[2] == L'.') && rest[3] == L'\\') {
    prefix = L"";
  } else if (rest[0] == L'\\') {
    prefix = L"\\\\?\\UNC", rest++;
  }
  wmemcpy(full, prefix, wcslen(prefix));
  wmemmove(full + wcslen(prefix), rest, wcslen(rest) + 1);
  return full;
}

/* Such as NUL, CON or a named pipe. */
static inline bool is_device_path(const wchar_t *full) { return full[2] == L'.' && full[5] != L':'; }

#endif
