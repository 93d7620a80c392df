#include "file_map.h"

#include <errno.h>
#include <stdlib.h>

#include "platform/threads.h"

/* Touching one byte may map its neighbours too, as far as a huge page. */
enum { NEIGHBOURHOOD = 2 << 20 };

static file_map *_Atomic records, *_Atomic spares;

file_map *file_map_find(const void *address) {
  for (file_map *map = records; map; map = map->next) {
    uint8_t *data = map->data;
    if (data && (uintptr_t)address - (uintptr_t)data < map->bytes && data == map->data) return map;
  }
  return NULL;
}

/* Reading past a mapped file's end faults, in the middle of a kernel and on any thread. Zeros take the file's place
   so that the kernel can finish, and `lost` turns its result into an error. */
static bool repair(const void *address) {
  file_map *map = file_map_find(address);
  if (map) map->lost = true;
  return map && os_blank_map(map->data, map->bytes);
}

static void guard_maps(void) { os_guard_maps(repair); }

/* Whole lists are exchanged, so that a record that two threads take and return in turn can't be mistaken. */
static void give_spares(file_map *list) {
  while ((list = atomic_exchange(&spares, list))) {
    file_map *others = atomic_exchange(&spares, NULL);
    for (file_map *next; others; others = next) next = others->next_spare, others->next_spare = list, list = others;
  }
}

static file_map *take_record(void) {
  file_map *map = atomic_exchange(&spares, NULL);
  if (map && map->next_spare) give_spares(map->next_spare);
  if (map) return map;
  map = calloc(1, sizeof *map);
  if (!map) return NULL;
  map->next = records;
  while (!atomic_compare_exchange_weak(&records, &map->next, map)) continue;
  return map;
}

static void return_record(file_map *self) {
  self->next_spare = NULL;
  give_spares(self);
}

int file_map_open(os_file file, int64_t bytes, file_map **map) {
  static os_once once = OS_ONCE_AT_REST;
  os_run_once(&once, guard_maps);
  file_map *self = (uint64_t)bytes <= PTRDIFF_MAX ? take_record() : NULL;
  if (!self) return ENOMEM;
  void *data;
  int error = os_map(file, (size_t)bytes, &data);
  if (error) {
    return_record(self);
    return error;
  }
  self->references = 1;
  self->lost = false;
  self->bytes = (size_t)bytes;
  self->data = data;
  *map = self;
  return 0;
}

void file_map_release(file_map *self) {
  if (--self->references) return;
  os_unmap(atomic_exchange(&self->data, NULL), self->bytes);
  return_record(self);
}

void file_map_evict(file_map *self, const uint8_t *first, const uint8_t *end) {
  size_t from = (size_t)(first - self->data) / NEIGHBOURHOOD * NEIGHBOURHOOD;
  size_t to = ((size_t)(end - self->data) + NEIGHBOURHOOD - 1) / NEIGHBOURHOOD * NEIGHBOURHOOD;
  os_evict(self->data + from, (to < self->bytes ? to : self->bytes) - from);
}
