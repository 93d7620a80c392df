/* Read-only maps of whole files, which survive the file being truncated under them. */
#ifndef KERF_FILE_MAP_H
#define KERF_FILE_MAP_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "platform/files.h"

/* Records are reused but never freed, so that a signal handler can walk them without a lock. */
typedef struct file_map {
  uint8_t *_Atomic data; /* NULL while the record is spare */
  atomic_size_t bytes;
  atomic_bool lost; /* a read met a hole, and the whole map now holds zeros */
  atomic_long references;
  struct file_map *next, *next_spare;
} file_map;

/* The map has one reference. Gives 0 or an error. */
int file_map_open(os_file file, int64_t bytes, file_map **map);

static inline void file_map_retain(file_map *self) { self->references++; }
void file_map_release(file_map *self);

/* The map that holds an address, or NULL. */
file_map *file_map_find(const void *address);

/* Takes the pages from `first` up to `end` out of the process' resident memory. Reading brings them back. */
void file_map_evict(file_map *self, const uint8_t *first, const uint8_t *end);

#endif
