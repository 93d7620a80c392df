/* Files and their maps. Paths are UTF-8 on Windows. A function that gives an int gives 0, an errno or one of these. */
#ifndef KERF_PLATFORM_FILES_H
#define KERF_PLATFORM_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  OS_PIPE_OR_DEVICE = -1,
  OS_ENDED_EARLY = -2,
  OS_IN_USE = -3, /* by a program that won't share it */
};

typedef intptr_t os_file;
enum { OS_NO_FILE = -1 };

/* Whatever it gives, close `file` if it is not OS_NO_FILE. */
int os_open_file(const char *path, os_file *file, int64_t *size);
/* Several threads may read at once. */
int os_read(os_file file, int64_t offset, void *into, size_t bytes);
void os_close_file(os_file file);

/* A file that takes its target's place, and its permissions, only when it is committed. Otherwise it leaves no trace.
   Saving through a symbolic link replaces the file that it names. */
typedef struct os_draft os_draft;

/* Whatever it gives, close `draft` if it is not NULL. ENOENT means that the folder is missing. */
int os_open_draft(const char *path, os_draft **draft);
/* EFAULT means that `from` is in a map whose file has gone. */
int os_write(os_draft *draft, int64_t offset, const void *from, size_t bytes);
/* A hint that these will be written. */
void os_reserve(os_draft *draft, int64_t offset, int64_t bytes);
int os_commit(os_draft *draft);
void os_close_draft(os_draft *draft);

/* The map is read-only, and outlives `file`. */
int os_map(os_file file, size_t bytes, void **data);
void os_unmap(void *data, size_t bytes);
/* Takes whole pages out of resident memory. Reading brings them back. */
void os_evict(void *pages, size_t bytes);

/* Call it once. When a thread reads a part of a map that its file no longer has, `repair` runs on it, as a signal
   handler. The read goes on if that gives true, and otherwise the fault is the host's. */
void os_guard_maps(bool (*repair)(const void *address));
/* For `repair`: puts zeros in a whole map's place. */
bool os_blank_map(void *data, size_t bytes);

#endif
