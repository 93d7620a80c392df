/* Facts about the machine, random bytes and shared libraries. */
#ifndef KERF_PLATFORM_SYSTEM_H
#define KERF_PLATFORM_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How many this process may use: its affinity mask, capped on Linux by its control groups' quotas. */
int64_t os_processors(void);
int64_t os_memory_bytes(void);
/* 0 if unknown. */
int64_t os_last_cache_bytes(void);

/* At most 256, fit for a secret. */
bool os_random_bytes(void *to, size_t bytes);

#ifdef _WIN32
#define OS_CUDA_DRIVER "nvcuda.dll"
#else
#define OS_CUDA_DRIVER "libcuda.so.1"
#endif

/* Loads one of the system's own libraries for good. Gives NULL and a reason, which lasts until the next call. */
void *os_open_library(const char *name, const char **reason);
void *os_find_function(void *library, const char *name);

#endif
