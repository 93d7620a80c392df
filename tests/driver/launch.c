/* Runs a launch, a block at a time. A thread runs until it ends or waits at a barrier, where it keeps its stack.
   Blocks and threads go forwards and backwards by turns, so that nothing can rely on their order. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "emulator.h"

enum {
  MAX_KERNELS = 128,
  MAX_FUNCTIONS = 2048,
  STACK_BYTES = 256 << 10,
  SEVERAL_THREADS = UINT16_MAX,
  FIRST_STAMP = 2
};

/* Switches use the compiler's own jumps, because swapcontext makes a system call each time. */
typedef void *resume_point[5];

typedef struct fiber {
  resume_point place;
  void *stack;
  uint32_t thread;
  bool is_idle; /* waiting for threads to run, and not new, at a barrier or abandoned by a fault */
} fiber;

/* A phase is the time between two barriers of one block. */
typedef struct shared_byte {
  uint32_t write_phase, read_phase;
  uint16_t writer, reader;
} shared_byte;

executor_state executor;

static const emulated_kernel *kernels[MAX_KERNELS];
static struct {
  const char *name;
  emulated_function function;
} functions[MAX_FUNCTIONS];
static fiber fibers[MAX_BLOCK_THREADS];

static struct {
  const actor *by;
  const launch *what;
  CUresult fault;
  bool is_measured, is_backwards;
  block_stamps stamps;
  uint32_t first_phase, phase; /* of the block */
  uint32_t started, ended, waiting, barrier_site;
  fiber *running;
  resume_point scheduler;
  _Alignas(16) char shared[SHARED_LIMIT];
  shared_byte history[SHARED_LIMIT];
} now = {.stamps.current = FIRST_STAMP};

void executor_register(const emulated_kernel *kernel) {
  static int count;
  if (count == MAX_KERNELS - 1) abort();
  kernels[count++] = kernel;
}

const emulated_kernel *launch_find_kernel(const char *name) {
  const emulated_kernel **kernel = kernels;
  while (*kernel && strcmp((*kernel)->name, name) != 0) kernel++;
  return *kernel;
}

void executor_register_function(const char *name, emulated_function function) {
  static int count;
  if (count == MAX_FUNCTIONS - 1) abort();
  functions[count].name = name;
  functions[count++].function = function;
}

emulated_function launch_find_function(const char *name, size_t length) {
  int i = 0;
  while (functions[i].name && (strncmp(functions[i].name, name, length) != 0 || functions[i].name[length])) i++;
  return functions[i].function;
}

__attribute__((noinline)) static void jump(void *to) { __builtin_longjmp(to, 1); }

__attribute__((noinline)) static void leave_for(resume_point here, void (*go)(void *), void *to) {
  if (__builtin_setjmp(here) == 0) go(to);
}

static void stop_unless_ok(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  now.fault = result;
  jump(now.scheduler);
}

static void check_alignment(uint64_t address, uint32_t bytes) {
  if (address & (bytes - 1))
    stop_unless_ok(complain(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned access of %u bytes", bytes));
}

void *executor_global(uint64_t address, uint32_t bytes, access_kind kind, uint32_t site) {
  void *place = NULL;
  check_alignment(address, bytes);
  stop_unless_ok(memory_access(now.by, &now.stamps, address, bytes, kind, &place));
  if (now.is_measured && site) sectors_note(executor.thread, site, address, bytes);
  return place;
}

uint64_t executor_argument(uint64_t offset, uint32_t bytes) {
  check_alignment(offset, bytes);
  if (offset + bytes > now.what->kernel->argument_bytes)
    stop_unless_ok(complain(CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds: offset %" PRIu64 " of the arguments", offset));
  return offset;
}

static const char *shared_hazard(shared_byte *byte, access_kind kind) {
  const char *race = "race in shared memory: a barrier is missing";
  if (byte->write_phase == now.phase && byte->writer != executor.thread) return race;
  bool others_read = byte->read_phase == now.phase && byte->reader != executor.thread;
  if (kind == ACCESS_READ) {
    byte->read_phase = now.phase;
    byte->reader = others_read ? SEVERAL_THREADS : (uint16_t)executor.thread;
    return byte->write_phase < now.first_phase ? "read of unwritten shared memory: is a barrier missing?" : NULL;
  }
  byte->write_phase = now.phase;
  byte->writer = (uint16_t)executor.thread;
  return others_read ? race : NULL;
}

void *executor_shared(uint32_t offset, uint32_t bytes, access_kind kind, uint32_t site) {
  check_alignment(offset, bytes);
  if ((uint64_t)offset + bytes > now.what->shared_bytes)
    stop_unless_ok(complain(CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds: offset %u of %u bytes of shared memory", offset,
                            now.what->shared_bytes));
  for (uint32_t i = 0; i < bytes; i++) {
    const char *hazard = shared_hazard(&now.history[offset + i], kind);
    if (hazard) stop_unless_ok(complain(CUDA_ERROR_LAUNCH_FAILED, "%s", hazard));
  }
  if (now.is_measured && site) sectors_note(executor.thread, site, offset, bytes);
  return now.shared + offset;
}

static CUresult divergence(void) {
  return complain(CUDA_ERROR_LAUNCH_FAILED, "divergent barrier: not all of a block's threads wait at the same one");
}

void executor_barrier(uint32_t site) {
  if (now.waiting++ == 0) now.barrier_site = site;
  if (site != now.barrier_site) stop_unless_ok(divergence());
  now.running->thread = executor.thread;
  leave_for(now.running->place, jump, now.scheduler);
}

static uint32_t in_turn(uint32_t turn, uint32_t count) { return now.is_backwards ? count - 1 - turn : turn; }

/* Threads that meet no barrier all run on the first fiber. */
static void run_threads(void) {
  for (;;) {
    while (now.started < executor.threads) {
      executor.thread = in_turn(now.started++, executor.threads);
      now.what->kernel->run(now.what->kernel, now.what->arguments);
      now.ended++;
    }
    now.running->is_idle = true;
    leave_for(now.running->place, jump, now.scheduler);
  }
}

static void enter_stack(void *stack) {
  ucontext_t context;
  if (stack == MAP_FAILED || getcontext(&context) != 0) abort();
  context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
  context.uc_link = NULL;
  makecontext(&context, run_threads, 0);
  setcontext(&context);
}

static void resume(fiber *next) {
  now.running = next;
  next->is_idle = false;
  executor.thread = next->thread;
  leave_for(now.scheduler, jump, next->place);
}

static void start_fiber(fiber *next) {
  if (next->is_idle) {
    resume(next);
    return;
  }
  if (!next->stack)
    next->stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  now.running = next;
  leave_for(now.scheduler, enter_stack, next->stack);
}

static void run_block(void) {
  now.stamps.current++;
  now.first_phase = ++now.phase;
  now.started = now.ended = now.waiting = 0;
  while (now.started < executor.threads && !now.fault) start_fiber(&fibers[now.waiting]);
  while (now.waiting > 0 && !now.fault) {
    if (now.ended > 0) now.fault = divergence();
    now.phase++;
    now.waiting = 0;
    for (uint32_t i = 0; i < executor.threads && !now.fault; i++)
      resume(&fibers[now.phase % 2 ? i : executor.threads - 1 - i]);
  }
}

CUresult launch_run(const actor *by, const launch *what) {
  now.by = by;
  now.what = what;
  now.fault = CUDA_SUCCESS;
  now.is_measured = setting("KERF_TEST_SECTORS", 0);
  now.is_backwards = !now.is_backwards;
  now.stamps.first_of_launch = now.stamps.current + 1;
  executor = (executor_state){.threads = what->threads};
  sector_tally tally = {0};
  for (uint32_t turn = 0; turn < what->blocks && !now.fault; turn++) {
    executor.block = in_turn(turn, what->blocks);
    run_block();
    if (now.is_measured) sectors_end_block(&tally);
  }
  if (now.fault)
    return complain(now.fault, "in %s, block %u, thread %u", what->kernel->name, executor.block, executor.thread);
  log_line("launch %s module=%d blocks=%u instructions=%" PRIu64 " useful=%" PRIu64 " moved=%" PRIu64 " turns=%" PRIu64,
           what->kernel->name, ptx_module_number(what->kernel), what->blocks, executor.instructions, tally.useful,
           tally.moved, tally.bank_turns);
  return CUDA_SUCCESS;
}
