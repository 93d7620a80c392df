/* What an eager call or a pipeline becomes once its shapes and strides are known: commands over numbered buffers.
   Running a schedule only fills in addresses. */
#ifndef KERF_LOWER_SCHEDULE_H
#define KERF_LOWER_SCHEDULE_H

#include "plan/nest.h"
#include "tensor/storage.h"

typedef struct execution {
  kerf_context *context;
  int device;
  char **buffer;
  uint64_t *scalar;
  bool skips; /* set by an action that has done the next command's work */
} execution;

/* Work on the host between plans: a check, arithmetic on numbers, or a read from the device. */
typedef kerf_status (*host_action)(execution *e, const void *job);

typedef struct command {
  host_action action; /* NULL when `job` is a kerf_plan */
  const void *job;
  kerf_kernel kernel; /* a plan's, once the schedule is finished */
  const char *op;
  int32_t epoch;
  int64_t first_origin, origin; /* the pipeline's nodes whose results it makes */
  bool moves_data; /* an action that runs plans of its own */
} command;

typedef enum slot_kind { SLOT_INPUT, SLOT_OUTPUT, SLOT_SCRATCH, SLOT_CONSTANT, SLOT_MOVING } slot_kind;

/* An epoch is a stretch of commands that do not depend on one another, and that may run in any order. */
typedef struct slot {
  slot_kind kind;
  int32_t source; /* an input's or output's place among the addresses; the slot that a moving one points into */
  int32_t first_epoch, last_epoch; /* the last is -1 while unused */
  int64_t bytes, offset;
  const void *data; /* a constant's elements, or an input's layout */
} slot;

/* A read of an input or a write to an output. Within one map, and only there, an element may be both. */
typedef struct touch {
  layout layout;
  span span;
  int32_t address, epoch, map;
} touch;

typedef struct schedule {
  int device;
  kerf_device *backend;
  arena_list commands, slots, scalars, reads, writes;
  int64_t scratch_bytes; /* with the workspace, which comes last */
  int64_t workspace_offset;
  int64_t prepared; /* how many of the commands have been */
  double work; /* elements visited */
  double bytes_read, bytes_written; /* by all commands together */
  storage *constants; /* on a device that can't read the host's */
} schedule;

static inline slot *schedule_slot(const schedule *s, int32_t index) { return (slot *)s->slots.item + index; }

/* Prepares the kernels in `memory`, lays out the scratch memory and uploads the constants. */
kerf_status schedule_finish(kerf_context *context, schedule *s, arena *memory);
void schedule_close(schedule *s);

/* False when, at these addresses, a command might read what it or an earlier one has overwritten. */
bool schedule_is_safe(const schedule *s, char *const *address);

/* Takes working memory. The caller may then set the scalars that stand for its numbers. */
kerf_status schedule_open_run(kerf_context *context, const schedule *s, execution *e);
/* `scratch` starts as NULL, is replaced when too small, and is the caller's to drop. `failed` gets a failing command.
 */
kerf_status schedule_run(const schedule *s, execution *e, char *const *address, storage **scratch,
                         const command **failed);

/* Copies device memory to the host. */
kerf_status execution_read(const execution *e, void *to, const void *from, int64_t bytes);

#endif
