/* What emulated kernels see of the test driver, whether they come from source or from PTX. */
#ifndef KERF_TESTS_DRIVER_EXECUTOR_H
#define KERF_TESTS_DRIVER_EXECUTOR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct CUfunc_st emulated_kernel;
struct CUfunc_st {
  const char *name;
  size_t argument_bytes;
  unsigned most_threads;
  void (*run)(const emulated_kernel *kernel, const void *arguments); /* one thread */
};

/* One of cuda/kernels/library.cu, for PTX that calls it without defining it. */
typedef uint64_t (*emulated_function)(uint64_t a, uint64_t b);

/* Called as the library loads. */
void executor_register(const emulated_kernel *kernel);
void executor_register_function(const char *name, emulated_function function);

typedef struct executor_state {
  uint32_t thread, threads, block;
  uint64_t instructions; /* of PTX, in this launch */
} executor_state;

extern executor_state executor;

/* The last two are atomic, and only the first of those reads. */
typedef enum access_kind { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC, ACCESS_OVERWRITE } access_kind;

/* These give the host's address for a checked access, or end the launch. `site` tells one instruction of PTX from
   another, and is 0 where that is not known. */
void *executor_global(uint64_t address, uint32_t bytes, access_kind kind, uint32_t site);
void *executor_shared(uint32_t offset, uint32_t bytes, access_kind kind, uint32_t site);
/* Gives `offset`, if the arguments reach that far. */
uint64_t executor_argument(uint64_t offset, uint32_t bytes);
void executor_barrier(uint32_t site);

static inline uint32_t executor_select_bytes(uint32_t low, uint32_t high, uint32_t selector) {
  uint64_t both = (uint64_t)high << 32 | low;
  uint32_t picked = 0;
  for (int i = 0; i < 4; i++, selector >>= 4) {
    uint32_t byte = both >> 8 * (selector & 7) & 0xff;
    picked |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i; /* a digit's top bit spreads the byte's sign */
  }
  return picked;
}

#ifdef __cplusplus
}
#endif
#endif
