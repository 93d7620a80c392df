#include "cpu/buffer_pool.h"

#include "cpu/cpu.h"
#include "platform/memory.h"
#include "platform/system.h"

enum {
  SMALL_LOG = 8, /* malloc reuses buffers of up to 256 bytes well by itself */
  CLASS_LOG = 3, /* eight size classes in each doubling waste at most an eighth, most of it never touched */
  STARTS = 8,
  STAGGER = 1536,
  STAGGER_ROOM = OS_PAGES_UNIT,
  MAX_CAPACITY = 512 << 20,
  SHARE_OF_MEMORY = 16,
};
#define MAX_BUFFER (INT64_C(1) << 56)

typedef struct pooled_buffer {
  struct pooled_buffer *next;
} pooled_buffer;

static int class_of(int64_t bytes) {
  int log = 63 - leading_zeros((uint64_t)bytes - 1);
  return ((log - SMALL_LOG - 1) << CLASS_LOG) + (int)((bytes - 1) >> (log - CLASS_LOG));
}

static int64_t class_bytes(int index) {
  int64_t steps = (1 << CLASS_LOG) + index % (1 << CLASS_LOG) + 1;
  return steps << ((index >> CLASS_LOG) + SMALL_LOG - CLASS_LOG);
}

/* Plain malloc is several times quicker than posix_memalign. The byte before the buffer holds the padding. */
static void *small_allocate(int64_t bytes) {
  unsigned char *block = malloc((size_t)bytes + KERF_ALIGNMENT);
  if (!block) return NULL;
  size_t padding = KERF_ALIGNMENT - (uintptr_t)block % KERF_ALIGNMENT;
  block[padding - 1] = (unsigned char)padding;
  return block + padding;
}

static void small_release(unsigned char *memory) { free(memory - memory[-1]); }

/* Buffers that all started on a huge page would compete for the same cache sets and memory banks when they are
   written side by side, as a split's pieces are, so they take turns at several starts. */
static void *system_allocate(int64_t bytes, int64_t turn) {
  if (bytes < OS_HUGE_PAGE) return small_allocate(bytes);
  char *pages = os_allocate_pages((size_t)bytes + STAGGER_ROOM);
  return pages ? pages + turn % STARTS * STAGGER : NULL;
}

static void system_release(char *memory, int64_t bytes) {
  if (bytes < OS_HUGE_PAGE) {
    small_release((unsigned char *)memory);
  } else {
    os_release_pages(memory - (uintptr_t)memory % STAGGER_ROOM, (size_t)bytes + STAGGER_ROOM);
  }
}

/* Only one thread pops, so a block cannot leave and come back between the load and the exchange. */
static void *pop(buffer_pool *pool, int index) {
  pooled_buffer *block = pool->classes[index].top;
  while (block && !atomic_compare_exchange_weak(&pool->classes[index].top, &block, block->next)) continue;
  if (block) pool->held -= class_bytes(index);
  return block;
}

static bool push(buffer_pool *pool, int index, pooled_buffer *block) {
  if (atomic_fetch_add(&pool->held, class_bytes(index)) + class_bytes(index) > pool->capacity) {
    pool->held -= class_bytes(index);
    return false;
  }
  block->next = pool->classes[index].top;
  while (!atomic_compare_exchange_weak(&pool->classes[index].top, &block->next, block)) continue;
  return true;
}

/* Gives buffers back, starting with the sizes that were asked for longest ago. */
static void shrink_to(buffer_pool *pool, int64_t bytes) {
  while (pool->held > bytes) {
    int stalest = -1;
    for (int i = 0; i < SIZE_CLASSES; i++) {
      if (!pool->classes[i].top) continue;
      if (stalest < 0 || pool->classes[i].last_wanted < pool->classes[stalest].last_wanted) stalest = i;
    }
    if (stalest < 0) return;
    while (pool->held > bytes && pool->classes[stalest].top) system_release(pop(pool, stalest), class_bytes(stalest));
  }
}

int64_t buffer_pool_default_capacity(void) { return cpu_min(MAX_CAPACITY, os_memory_bytes() / SHARE_OF_MEMORY); }

void *buffer_pool_allocate(buffer_pool *pool, int64_t bytes) {
  if (bytes > MAX_BUFFER) return NULL;
  if (!BUFFER_POOL_IS_ON) return os_allocate_aligned((size_t)bytes, KERF_ALIGNMENT);
  if (bytes <= 1 << SMALL_LOG) return small_allocate(bytes);
  int index = class_of(bytes);
  bytes = class_bytes(index);
  void *memory = NULL;
  if (index < SIZE_CLASSES) {
    pool->classes[index].last_wanted = ++pool->clock;
    memory = pop(pool, index);
  }
  if (memory) return memory;
  /* The work has moved on to other sizes: as much as is now taken from the system goes back to it. */
  shrink_to(pool, cpu_max(pool->held - bytes, pool->capacity / 4));
  memory = system_allocate(bytes, pool->clock);
  if (memory) return memory;
  buffer_pool_trim(pool);
  return system_allocate(bytes, pool->clock);
}

void buffer_pool_release(buffer_pool *pool, void *memory, int64_t bytes) {
  if (!BUFFER_POOL_IS_ON) {
    os_release_aligned(memory);
  } else if (bytes <= 1 << SMALL_LOG) {
    small_release(memory);
  } else {
    int index = class_of(bytes);
    if (index >= SIZE_CLASSES || !push(pool, index, memory)) system_release(memory, class_bytes(index));
  }
}

void buffer_pool_trim(buffer_pool *pool) { shrink_to(pool, 0); }
