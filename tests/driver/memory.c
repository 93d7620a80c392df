/* Device memory and pinned memory. A device address is no address on the host, so touching one there crashes. It
   holds an allocation's number, and is far from the next, so an overrun never lands in a neighbour. */
#include <stdlib.h>
#include <string.h>

#include "emulator.h"

enum {
  OFFSET_BITS = 36,
  NUMBER_BITS = 19,
  DEFAULT_MIB = 16 << 10,
  LARGEST_POISONED = 64 << 20, /* larger ones are left to the system's untouched pages */
  LARGEST_STAMPED = 1 << 20,
  NEVER_WRITTEN = 0,
  WRITTEN_ALONE = 1, /* by a copy or an atomic, which races with no block */
};

static const CUdeviceptr DEVICE_MARK = (CUdeviceptr)1 << (OFFSET_BITS + NUMBER_BITS);
/* Allocations are aligned to 256 bytes, as on a GPU, and to no more. */
static const CUdeviceptr FIRST_OFFSET = ((CUdeviceptr)1 << (OFFSET_BITS - 2)) + 256;

typedef struct touch {
  int stream;
  uint64_t number;
} touch;

typedef struct allocation {
  CUcontext context;
  size_t bytes;
  char *data;
  uint32_t *stamp; /* for each byte, the block that last wrote it */
  touch written, read;
} allocation;

static allocation *allocations[1 << NUMBER_BITS];

static allocation **entry_of(CUdeviceptr address) {
  static allocation *none;
  if (address / DEVICE_MARK != 1) return &none;
  return &allocations[(address - DEVICE_MARK) >> OFFSET_BITS];
}

static CUdeviceptr offset_of(CUdeviceptr address) { return address % ((CUdeviceptr)1 << OFFSET_BITS) - FIRST_OFFSET; }

CUresult memory_allocate(CUcontext context, size_t bytes, CUdeviceptr *address) {
  static size_t number; /* numbers go round, so a freed address stays invalid for long */
  size_t capacity = (size_t)setting("KERF_TEST_GPU_MIB", DEFAULT_MIB) << 20;
  if (bytes > capacity - context->used_bytes || bytes >> (OFFSET_BITS - 1)) return CUDA_ERROR_OUT_OF_MEMORY;
  for (size_t tries = 0; allocations[number = (number + 1) % (1 << NUMBER_BITS)]; tries++) {
    if (tries >> NUMBER_BITS) return CUDA_ERROR_OUT_OF_MEMORY;
  }
  allocation made = {context, bytes};
  if (posix_memalign((void **)&made.data, 256, bytes) != 0) return CUDA_ERROR_OUT_OF_MEMORY;
  if (bytes <= LARGEST_POISONED) memset(made.data, POISON, bytes);
  if (bytes <= LARGEST_STAMPED) made.stamp = calloc(bytes, sizeof *made.stamp);
  if (!(allocations[number] = malloc(sizeof made))) abort();
  *allocations[number] = made;
  context->used_bytes += bytes;
  *address = DEVICE_MARK + ((CUdeviceptr)number << OFFSET_BITS) + FIRST_OFFSET;
  return CUDA_SUCCESS;
}

/* A real driver may wait for queued work here, but does not promise to, and this one does not. */
CUresult memory_free(CUcontext context, CUdeviceptr address) {
  allocation **entry = entry_of(address), *found = *entry;
  if (!found || offset_of(address) != 0 || found->context != context)
    return complain(CUDA_ERROR_INVALID_VALUE, "free of what is not an allocation on this GPU");
  context->used_bytes -= found->bytes;
  free(found->data);
  free(found->stamp);
  free(found);
  *entry = NULL;
  return CUDA_SUCCESS;
}

static bool follows(const actor *by, touch earlier) {
  return earlier.stream == by->stream || earlier.number <= by->after->finished[earlier.stream];
}

static CUresult check_order(const actor *by, allocation *found, access_kind kind) {
  if (!follows(by, found->written) || (kind != ACCESS_READ && !follows(by, found->read)))
    return complain(CUDA_ERROR_LAUNCH_FAILED, "two streams use one allocation with no event between them");
  *(kind == ACCESS_READ ? &found->read : &found->written) = (touch){by->stream, by->number};
  return CUDA_SUCCESS;
}

static CUresult check_stamps(uint32_t *stamp, size_t bytes, const block_stamps *block, access_kind kind) {
  for (size_t i = 0; i < bytes; i++) {
    if (block && stamp[i] >= block->first_of_launch && stamp[i] != block->current)
      return complain(CUDA_ERROR_LAUNCH_FAILED, "race: another block of this launch wrote the same byte");
    if (block && (kind == ACCESS_READ || kind == ACCESS_ATOMIC) && stamp[i] == NEVER_WRITTEN)
      return complain(CUDA_ERROR_LAUNCH_FAILED, "read of device memory that nothing has written");
    if (kind != ACCESS_READ) stamp[i] = block && kind == ACCESS_WRITE ? block->current : WRITTEN_ALONE;
  }
  return CUDA_SUCCESS;
}

CUresult memory_access(const actor *by, const block_stamps *block, CUdeviceptr address, size_t bytes, access_kind kind,
                       void **place) {
  allocation *found = *entry_of(address);
  if (!found) return complain(CUDA_ERROR_ILLEGAL_ADDRESS, "%#llx is not allocated on a GPU", address);
  if (found->context != by->context) return complain(CUDA_ERROR_ILLEGAL_ADDRESS, "%#llx is on another GPU", address);
  CUdeviceptr offset = offset_of(address);
  if (offset > found->bytes || bytes > found->bytes - offset)
    return complain(CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds: %zu bytes at offset %lld of %zu", bytes,
                    (long long)offset, found->bytes);
  *place = found->data + offset;
  CUresult result = check_order(by, found, kind);
  return result == CUDA_SUCCESS && found->stamp ? check_stamps(found->stamp + offset, bytes, block, kind) : result;
}

typedef struct pinned {
  struct pinned *next;
  size_t bytes;
  char data[];
} pinned;

static pinned *all_pinned;

void *pinned_allocate(size_t bytes) {
  pinned *made = malloc(sizeof *made + bytes);
  if (!made) return NULL;
  *made = (pinned){all_pinned, bytes};
  all_pinned = made;
  return memset(made->data, POISON, bytes);
}

CUresult pinned_release(void *memory) {
  for (pinned **link = &all_pinned; *link; link = &(*link)->next) {
    pinned *found = *link;
    if (found->data != memory) continue;
    *link = found->next;
    free(found);
    return CUDA_SUCCESS;
  }
  return complain(CUDA_ERROR_INVALID_VALUE, "free of what is not pinned memory");
}

const char *pinned_find(const void *memory, size_t *bytes) {
  const pinned *each = all_pinned;
  while (each && (uintptr_t)memory - (uintptr_t)each->data >= each->bytes) each = each->next;
  *bytes = each ? each->bytes : 0;
  return each ? each->data : NULL;
}
