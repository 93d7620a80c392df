#include "blocks.h"

#include <string.h>

#include "base/heap.h"
#include "box.h"
#include "platform/threads.h"

enum { SMALLEST_BLOCK = 512, ALWAYS_KEPT_BYTES = 64 << 20 };
static const int64_t LARGEST_BLOCK = (int64_t)1 << 60;

typedef struct cuda_block {
  struct cuda_block *next;
  CUdeviceptr address;
} cuda_block;

/* One lock guards them all, since a device that finds its GPU full trims the others. */
static os_mutex lock = OS_MUTEX_AT_REST;
static cuda_memory *all;

static void push(cuda_block **list, cuda_block *block) {
  block->next = *list;
  *list = block;
}

static cuda_block *pop(cuda_block **list) {
  cuda_block *block = *list;
  if (block) *list = block->next;
  return block;
}

/* Rounds `bytes` up to the size of its class, and gives that class's free blocks. */
static cuda_block **class_of(cuda_memory *memory, int64_t *bytes) {
  if (!memory->is_exact) *bytes = larger(*bytes, SMALLEST_BLOCK);
  int shift = log2_up(larger(*bytes, SMALLEST_BLOCK)) - 1 - CLASS_LOG;
  int64_t steps = divide_up(*bytes, (int64_t)1 << shift);
  if (!memory->is_exact) *bytes = steps << shift;
  return &memory->free[(shift << CLASS_LOG) + steps % (1 << CLASS_LOG)];
}

/* Failure is ignored: it means that the process is ending, or that CUDA has failed and the next call will say so. */
static void give_back(cuda_memory *memory) {
  if (memory->kept == 0) return;
  bool has_context = cuda_enter(memory->gpu, &(cuda_outcome){0});
  if (has_context) cuda_driver.cuCtxSynchronize();
  for (cuda_block **list = memory->free; list < memory->free + SIZE_CLASSES; list++) {
    for (cuda_block *block; (block = pop(list)); push(&memory->unused, block)) {
      if (has_context) cuda_driver.cuMemFree_v2(block->address);
    }
  }
  memory->kept = 0;
  if (has_context) cuda_leave();
}

void cuda_memory_open(cuda_memory *memory, const cuda_gpu *gpu, const kerf_allocator *allocator) {
  const char *setting = getenv("KERF_CUDA_CACHE");
  os_lock(&lock);
  *memory = (cuda_memory){gpu, allocator, all, .is_exact = setting && strcmp(setting, "0") == 0};
  all = memory;
  os_unlock(&lock);
}

/* What is kept never grows far past the most that was in use at once. */
static CUdeviceptr allocate_afresh(cuda_memory *memory, int64_t bytes, cuda_outcome *outcome) {
  CUdeviceptr address = 0;
  if (!cuda_enter(memory->gpu, outcome)) return 0;
  if (memory->kept > larger(memory->peak, ALWAYS_KEPT_BYTES)) give_back(memory);
  CUresult result = cuda_driver.cuMemAlloc_v2(&address, (size_t)bytes);
  for (cuda_memory *other = all; other && result == CUDA_ERROR_OUT_OF_MEMORY; other = other->next) {
    if (other->gpu != memory->gpu || other->kept == 0) continue;
    give_back(other);
    result = cuda_driver.cuMemAlloc_v2(&address, (size_t)bytes);
  }
  cuda_leave();
  return result != CUDA_ERROR_OUT_OF_MEMORY && cuda_check(outcome, result, "allocate") ? address : 0;
}

CUdeviceptr cuda_allocate(cuda_memory *memory, int64_t bytes, cuda_outcome *outcome) {
  if (cuda_is_forked()) return cuda_enter(memory->gpu, outcome);
  if (bytes > LARGEST_BLOCK) return 0;
  os_lock(&lock);
  cuda_block *block = pop(class_of(memory, &bytes));
  if (block) {
    memory->kept -= bytes;
  } else if ((block = heap_allocate(memory->allocator, sizeof *block))) {
    block->address = allocate_afresh(memory, bytes, outcome);
  }
  CUdeviceptr address = block ? block->address : 0;
  if (address) {
    push(&memory->unused, block);
    memory->peak = larger(memory->peak, memory->used += bytes);
  } else {
    heap_release(memory->allocator, block, sizeof *block);
  }
  os_unlock(&lock);
  return address;
}

void cuda_release(cuda_memory *memory, CUdeviceptr address, int64_t bytes) {
  if (cuda_is_forked()) return;
  os_lock(&lock);
  cuda_block *block = pop(&memory->unused);
  block->address = address;
  push(class_of(memory, &bytes), block);
  memory->used -= bytes;
  memory->kept += bytes;
  if (memory->is_exact || memory->is_retired) give_back(memory);
  os_unlock(&lock);
}

void cuda_memory_trim(cuda_memory *memory, bool retires) {
  if (cuda_is_forked()) return;
  os_lock(&lock);
  give_back(memory);
  memory->peak = memory->used;
  memory->is_retired |= retires;
  os_unlock(&lock);
}

void cuda_memory_close(cuda_memory *memory) {
  if (cuda_is_forked()) return;
  os_lock(&lock);
  give_back(memory);
  cuda_memory **link = &all;
  while (*link != memory) link = &(*link)->next;
  *link = memory->next;
  os_unlock(&lock);
  for (cuda_block *block; (block = pop(&memory->unused));) heap_release(memory->allocator, block, sizeof *block);
}
