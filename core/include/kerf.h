/* kerf's C API. */
#ifndef KERF_H
#define KERF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KERF_VERSION "0.1.0"
#define KERF_API __attribute__((visibility("default")))

enum { KERF_MAX_RANK = 16, KERF_ALIGNMENT = 64 };

typedef enum kerf_status {
  KERF_OK,
  KERF_INVALID, /* bad input; nothing was changed */
  KERF_NO_MEMORY,
  KERF_UNSUPPORTED, /* the device is missing, or lacks the kernel */
  KERF_DEVICE_FAULT,
} kerf_status;

typedef enum kerf_dtype {
  KERF_BOOL,
  KERF_I8,
  KERF_I16,
  KERF_I32,
  KERF_I64,
  KERF_U8,
  KERF_U16,
  KERF_U32,
  KERF_U64,
  KERF_F16,
  KERF_BF16,
  KERF_F32,
  KERF_F64,
} kerf_dtype;

/* A host's allocator. `alignment` is a power of two up to KERF_ALIGNMENT, and `release` is told the size that was
   asked for. `release` runs on whichever thread drops a tensor last. */
typedef struct kerf_allocator {
  void *(*allocate)(void *user, size_t bytes, size_t alignment);
  void (*release)(void *user, void *memory, size_t bytes);
  void *user;
} kerf_allocator;

/* Owns an allocator, devices, size names and the last error. One thread uses it at a time. */
typedef struct kerf_context kerf_context;

typedef void (*kerf_task)(void *job, int64_t index);

/* A host's job system: it calls task(job, i) once for each i in [0, count), on any threads, and returns after all. */
typedef void (*kerf_parallel_for)(void *user, int64_t count, kerf_task task, void *job);

#ifdef __cplusplus
}
#endif
#endif
