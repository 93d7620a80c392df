/* Counts how well a block's accesses coalesce. One request is a warp's n-th execution of one instruction, and it moves
   every 32-byte sector that it touches. No cache is assumed. */
#include <stdlib.h>

#include "emulator.h"

enum { WARP_THREADS = 32, SECTOR_BYTES = 32, BANKS = 32 };

typedef struct access {
  uint64_t group, rank; /* the sort keys */
  uint64_t address;
  uint32_t thread, site, bytes;
} access;

static access *accesses;
static size_t count, capacity;

void sectors_note(uint32_t thread, uint32_t site, uint64_t address, uint32_t bytes) {
  if (count == capacity && !(accesses = realloc(accesses, (capacity = 2 * capacity + 1024) * sizeof *accesses)))
    abort();
  accesses[count] = (access){(uint64_t)site << 32 | thread, count, address, thread, site, bytes};
  count++;
}

static int by_group_then_rank(const void *left, const void *right) {
  const access *a = left, *b = right;
  if (a->group != b->group) return a->group < b->group ? -1 : 1;
  return (a->rank > b->rank) - (a->rank < b->rank);
}

static void group_into_requests(void) {
  qsort(accesses, count, sizeof *accesses, by_group_then_rank);
  uint64_t previous = 0, execution = 0;
  for (access *each = accesses; each < accesses + count; each++) {
    execution = each->group == previous ? execution + 1 : 0;
    previous = each->group;
    each->group = (uint64_t)each->site << 32 | execution << 8 | each->thread / WARP_THREADS;
    each->rank = each->address;
  }
  qsort(accesses, count, sizeof *accesses, by_group_then_rank);
}

static void count_sectors(const access *first, const access *end, sector_tally *tally) {
  for (const access *each = first; each < end; each++) {
    if (each == first || each[-1].address != each->address) tally->useful += each->bytes;
    if (each == first || each[-1].address / SECTOR_BYTES != each->address / SECTOR_BYTES) tally->moved += SECTOR_BYTES;
  }
}

static void count_bank_turns(const access *first, const access *end, sector_tally *tally) {
  unsigned words[BANKS] = {0}, most = 0;
  for (const access *each = first; each < end; each++) {
    if (each > first && each[-1].address / 4 == each->address / 4) continue;
    for (uint64_t byte = each->address; byte < each->address + each->bytes; byte += 4) {
      if (++words[byte / 4 % BANKS] > most) most++;
    }
  }
  tally->bank_turns += most;
}

void sectors_end_block(sector_tally *tally) {
  if (count == 0) return;
  group_into_requests();
  for (const access *first = accesses, *end = first; first < accesses + count; first = end) {
    while (end < accesses + count && end->group == first->group) end++;
    (first->address < SHARED_LIMIT ? count_bank_turns : count_sectors)(first, end, tally);
  }
  count = 0;
}
