/* stpcpy and mempcpy, which not every C library has. */
#ifndef KERF_PLATFORM_STRINGS_H
#define KERF_PLATFORM_STRINGS_H

#include <string.h>

/* Gives the end of the copy. */
static inline char *copy_bytes(char *to, const char *from, size_t bytes) {
  return (char *)memcpy(to, from, bytes) + bytes;
}

/* Gives the copy's terminator. */
static inline char *copy_string(char *to, const char *from) { return copy_bytes(to, from, strlen(from) + 1) - 1; }

#endif
