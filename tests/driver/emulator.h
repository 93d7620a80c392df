/* The test driver: a libcuda.so.1 that runs kerf's kernels on the CPU, and is stricter than a GPU. See docs/cuda.md.
   This is what its parts share. One lock, taken by each entry point, guards all of it. */
#ifndef KERF_TESTS_DRIVER_EMULATOR_H
#define KERF_TESTS_DRIVER_EMULATOR_H

#include <stdbool.h>

#include "driver_types.h"
#include "executor.h"

enum { MAX_STREAMS = 64, MAX_BLOCK_THREADS = 1024, SHARED_LIMIT = 48 << 10, POISON = 0xa5 };

struct CUctx_st {
  CUresult fault; /* once set, every call fails with it, as on a GPU */
  size_t used_bytes;
  CUstream legacy_stream;
};

/* For each stream, how many of its operations are known to have finished. */
typedef struct stream_clock {
  uint64_t finished[MAX_STREAMS];
} stream_clock;

/* An operation, as the memory that it touches sees it. */
typedef struct actor {
  CUcontext context;
  int stream;
  uint64_t number;
  const stream_clock *after;
} actor;

/* ---- report.c ---- */

/* Prints and logs a mistake of the caller's, and returns `result`. */
CUresult complain(CUresult result, const char *format, ...) __attribute__((format(printf, 2, 3)));
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Numbers a module from 1, and writes its text to the folder that KERF_TEST_MODULES names, if any. */
int log_module(const char *text);
/* The integer in an environment variable. */
long long setting(const char *name, long long otherwise);

/* ---- memory.c ---- */

CUresult memory_allocate(CUcontext context, size_t bytes, CUdeviceptr *address);
CUresult memory_free(CUcontext context, CUdeviceptr address);

/* Stamps tell the blocks of all launches apart. A copy has no blocks, and passes NULL. */
typedef struct block_stamps {
  uint32_t first_of_launch, current;
} block_stamps;

CUresult memory_access(const actor *by, const block_stamps *block, CUdeviceptr address, size_t bytes, access_kind kind,
                       void **place);

void *pinned_allocate(size_t bytes);
CUresult pinned_release(void *memory);
/* The pinned allocation that holds `memory`, or NULL. */
const char *pinned_find(const void *memory, size_t *bytes);

/* ---- launch.c ---- */

typedef struct launch {
  const emulated_kernel *kernel;
  uint32_t blocks, threads, shared_bytes;
  void *arguments;
} launch;

const emulated_kernel *launch_find_kernel(const char *name);
emulated_function launch_find_function(const char *name, size_t length);
CUresult launch_run(const actor *by, const launch *what);

/* ---- ptx_parse.c ---- */

typedef struct ptx_module ptx_module;

/* Gives NULL and a complaint for text that it can't follow. */
ptx_module *ptx_load(const char *text, int number);
/* The number of the module that a kernel is from, or 0. */
int ptx_module_number(const emulated_kernel *kernel);
const emulated_kernel *ptx_find_kernel(const ptx_module *module, const char *name);
bool ptx_has_kernel(const ptx_module *module, const emulated_kernel *kernel);
void ptx_unload(ptx_module *module);

/* ---- sectors.c ---- */

/* Of each access by a warp: the bytes that its threads asked for, and the bytes of the sectors that hold them.
   In shared memory: the turns that it takes, since a bank gives one word at a time. */
typedef struct sector_tally {
  uint64_t useful, moved, bank_turns;
} sector_tally;

/* `address` is a device address, or an offset in shared memory. */
void sectors_note(uint32_t thread, uint32_t site, uint64_t address, uint32_t bytes);
void sectors_end_block(sector_tally *tally);

/* ---- stream.c ---- */

typedef enum operation_kind { UPLOAD, DOWNLOAD, COPY, LAUNCH, WAIT } operation_kind;

struct CUevent_st {
  CUcontext context;
  CUstream stream; /* NULL until it is recorded */
  uint64_t number;
};

typedef struct operation {
  operation_kind kind;
  CUdeviceptr to, from;
  void *host;
  size_t bytes;
  launch launch;
  struct CUevent_st event;
} operation;

CUstream stream_create(CUcontext context);
void stream_destroy(CUstream stream);
/* Replaces a handle for the legacy stream, and refuses one that is destroyed or of another context. */
CUresult stream_resolve(CUcontext context, CUstream *stream);
void stream_enqueue(CUstream stream, operation work);
/* An event that follows all that is queued so far. */
struct CUevent_st stream_mark(CUstream stream);
void stream_wait_on_host(const struct CUevent_st *event);
void stream_wait_for_all(CUcontext context);
bool stream_has_launch_from(const ptx_module *module);

#endif
