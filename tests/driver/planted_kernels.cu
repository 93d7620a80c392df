#include "planted_kernels.h"
#include "walk.cuh"

DEVICE void reverse_blocks(const planted_arguments &a) {
  uint32_t thread = thread_index(), word = block_index() * BLOCK_THREADS + thread;
  uint32_t read = a.mistake == STRIDED_READ ? thread % 32 * 8 : word + (a.mistake == READ_PAST_END);
  uint32_t value = load<uint32_t>(a.from + 4 * read);
  if (a.mistake == MISALIGNED_LOAD) {
    word16 wide = load<word16>(a.from + 4);
    value = wide.part[0] ^ wide.part[1] ^ wide.part[2] ^ wide.part[3];
  }
  store_shared(4 * (thread + (a.mistake == SHARED_PAST_END)), value);
  if (a.mistake == DIVERGENT_BARRIER && thread == 7) return;
  if (a.mistake != NO_BARRIER_BEFORE_READ) barrier();
  value = load_shared<uint32_t>(4 * (BLOCK_THREADS - 1 - thread));
  if (a.mistake == NO_BARRIER_BEFORE_REUSE) store_shared(4 * thread, value);
  store(a.to + 4 * (a.mistake == BLOCKS_COLLIDE ? thread : word + (a.mistake == WRITE_PAST_END)), value);
}

ENTRY(planted_reverse, planted_arguments, 1, reverse_blocks)
