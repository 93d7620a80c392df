#include "file_map.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Touching one byte may map its neighbours too, as far as a huge page. */
enum { NEIGHBOURHOOD = 2 << 20 };

static file_map *_Atomic records, *_Atomic spares;
static struct sigaction hosts_action;

file_map *file_map_find(const void *address) {
  for (file_map *map = records; map; map = map->next) {
    uint8_t *data = map->data;
    if (data && (uintptr_t)address - (uintptr_t)data < map->bytes && data == map->data) return map;
  }
  return NULL;
}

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

/* Reading past a mapped file's end raises SIGBUS, in the middle of a kernel and on any thread. Zeros take the file's
   place so that the kernel can finish, and `lost` turns its result into an error. */
static void on_bus_error(int number, siginfo_t *info, void *context) {
  int saved = errno;
  file_map *map = info->si_code > 0 ? file_map_find(info->si_addr) : NULL;
  if (map) map->lost = true;
  int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  if (!map || mmap(map->data, map->bytes, PROT_READ, flags, -1, 0) == MAP_FAILED) pass_to_host(number, info, context);
  errno = saved;
}

static void install_handler(void) {
  sigaction(SIGBUS, NULL, &hosts_action);
  struct sigaction action = {.sa_mask = hosts_action.sa_mask, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  action.sa_sigaction = on_bus_error;
  sigaction(SIGBUS, &action, NULL);
}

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

file_map *file_map_open(int file, size_t bytes) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install_handler);
  file_map *self = take_record();
  if (!self) return NULL;
  void *data = mmap(NULL, bytes, PROT_READ, MAP_SHARED, file, 0);
  if (data == MAP_FAILED) {
    return_record(self);
    return NULL;
  }
  self->references = 1;
  self->lost = false;
  self->bytes = bytes;
  self->data = data;
  return self;
}

void file_map_release(file_map *self) {
  if (--self->references) return;
  munmap(atomic_exchange(&self->data, NULL), self->bytes);
  return_record(self);
}

void file_map_evict(file_map *self, const uint8_t *first, const uint8_t *end) {
  size_t from = (size_t)(first - self->data) / NEIGHBOURHOOD * NEIGHBOURHOOD;
  size_t to = ((size_t)(end - self->data) + NEIGHBOURHOOD - 1) / NEIGHBOURHOOD * NEIGHBOURHOOD;
  madvise(self->data + from, (to < self->bytes ? to : self->bytes) - from, MADV_DONTNEED);
}
