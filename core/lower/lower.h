/* Building a schedule. Ops lower to lazy values, and work is scheduled only when one is stored, so that views fold into
   addresses, elementwise ops fuse, and kernels write straight to where their results belong.
   Failure is sticky: once `status` is set, every function does nothing and gives a harmless value. */
#ifndef KERF_LOWER_LOWER_H
#define KERF_LOWER_LOWER_H

#include "base/number.h"
#include "lower/schedule.h"
#include "plan/program.h"

typedef struct lowering lowering;

/* Schedules whatever fills `to`, which is not empty. */
typedef void (*lazy_writer)(lowering *l, const void *job, const place *to);

/* Either an expression or a writer. */
typedef struct lazy {
  spec spec;
  expression expression;
  /* The shape of the expression's leaves. It has the same elements as `spec`, in the same order, and differs from it
     after a reshape that strides can't express. */
  spec loop;
  lazy_writer write;
  const void *job;
  int depth; /* of writers within writers */
  const void *literal; /* a weak value's elements, if they are known now */
  uint16_t fits; /* one bit for each integer dtype that is known to hold a number that is not a literal */
  int32_t scalar; /* a number's place among the scalars */
  const char *op;
  int64_t origin;
  bool stored;
} lazy;

struct lowering {
  kerf_context *context;
  schedule *schedule;
  arena *keep; /* outlives the schedule */
  kerf_status status;
  const char *op; /* what is being lowered */
  int64_t origin;
  bool watch; /* the outputs are the caller's, and may overlap the inputs */
  int32_t epoch;
  int nested_segments;
  lazy nothing;
  /* The latest map and copy are held back, in case the next store can join their pass. */
  struct {
    draft draft;
    int32_t number;
    command command;
  } map;
  struct {
    kerf_copy_plan first;
    bool open, joins;
    arena_list pieces;
    command command;
  } copy;
};

/* ---- lowering.c: the schedule's parts ---- */

void lower_open(lowering *l, kerf_context *context, schedule *s, int device, arena *keep);
/* Finishes the schedule, which the caller must close whatever happens. */
kerf_status lower_close(lowering *l);
/* Sets the context's error, as `fail` does. */
lazy *lower_fail(lowering *l, const char *format, ...);
/* These give NULL on failure. `lower_keep` is for what commands use when they run. */
void *lower_take(lowering *l, uint64_t bytes);
void *lower_keep(lowering *l, const void *from, uint64_t bytes);
void *lower_append(lowering *l, arena *memory, arena_list *list, size_t item_bytes);

int32_t lower_slot(lowering *l, slot wanted);
int32_t lower_scalar(lowering *l, uint64_t bits);
/* `address` is a position in the array that schedule_run is given; it points at the first element. */
place lower_external(lowering *l, slot_kind kind, int64_t address, const layout *shape);
place lower_scratch(lowering *l, spec shape);
place lower_part(lowering *l, const place *whole, const view *v, spec shape);
/* The stretch of `length` from `start` along one axis. */
place lower_stretch(lowering *l, const place *whole, int axis, int64_t start, int64_t length);

/* Every use of a place by a command is declared, for lifetimes and overlaps. `map` is 0 outside a map. */
void lower_reads(lowering *l, const place *p, int32_t map);
void lower_writes(lowering *l, const place *p, int32_t map);
/* Both copy their argument. */
void lower_plan(lowering *l, const kerf_plan *plan);
void lower_action(lowering *l, host_action action, const void *job, size_t bytes);

/* ---- store.c: from lazy values to plans ---- */

/* The shapes and dtypes are equal. Nothing may read `to` until the next flush. */
void lower_store(lowering *l, lazy *x, const place *to);
void lower_flush(lowering *l);
/* Computes `x` into scratch memory, from where all its later users read it. */
void lower_materialise(lowering *l, lazy *x);
/* Where `x` is in memory, computing it if it is not there. */
place lower_place(lowering *l, lazy *x);
/* A copy in scratch memory, as of now. */
lazy *lower_snapshot(lowering *l, lazy *x);

/* ---- bands.c ---- */

/* Joins the schedule's neighbouring passes into bands, where the device has those and they save trips to memory. */
void lower_bands(lowering *l);

/* ---- lazy.c: views and expressions ---- */

lazy *lower_new(lowering *l, spec shape);
lazy *lower_load(lowering *l, const place *p);
/* Contiguous elements on the host, which outlive the schedule. */
lazy *lower_constant(lowering *l, spec shape, const void *data);
/* The job is copied. */
lazy *lower_defer(lowering *l, spec shape, lazy_writer write, const void *job, size_t bytes);
/* For a writer that stores `part` from within its own work; bounds the depth of recursion. */
void lower_nest(lowering *l, lazy *whole, lazy *part);

static inline bool lazy_is_load(const lazy *x) {
  return !x->write && x->expression.length == 1 && x->expression.leaves == 1;
}
static inline bool lazy_is_scalar(const lazy *x) {
  return !x->write && x->expression.length == 1 && x->expression.leaves == 0;
}
static inline bool lazy_is_in_memory(const lazy *x) { return lazy_is_load(x) && spec_same_shape(&x->loop, &x->spec); }

/* Makes `x` an expression whose leaves have its own shape. */
void lower_settle(lowering *l, lazy *x);
/* These take only the sizes from `shape`. */
lazy *lower_view(lowering *l, lazy *x, const view *v, spec shape);
lazy *lower_broadcast(lowering *l, lazy *x, spec shape);
lazy *lower_reshape(lowering *l, lazy *x, spec shape);
/* `x` with its place on `axis` moved by a number that is known only when the schedule runs, counting from 0. */
lazy *lower_shift(lowering *l, lazy *x, int axis, int32_t scalar);

/* One instruction, broadcast over as many operands as the opcode takes. They have a dtype in the opcode's domain. */
lazy *lower_map(lowering *l, kerf_opcode opcode, kerf_dtype result, lazy *const *operand);
lazy *lower_cast(lowering *l, lazy *x, kerf_dtype dtype);

/* ---- segments.c: writers that elementwise ops can fuse with. The last two give NULL where that would not pay ---- */

bool lazy_has_segments(const lazy *x);
/* `x` from `origin` on, and then its start. The origin may count from the end. */
lazy *lower_roll_in_segments(lowering *l, lazy *x, int axis, int64_t origin);
/* For lower_map, with the result's shape and dtype. */
lazy *lower_map_in_segments(lowering *l, kerf_opcode opcode, spec shape, lazy *const *operand);

/* ---- numbers.c: a script's own values, which live on the host ---- */

lazy *lower_number(lowering *l, number n);
/* A VALUE_LITERAL's elements, which outlive the schedule. */
lazy *lower_literal(lowering *l, spec shape, const void *data);
/* One element of any dtype, in the first bytes of `bits`. */
lazy *lower_element(lowering *l, kerf_dtype dtype, uint64_t bits);
/* A number whose scalar is set before or while the schedule runs. */
lazy *lower_variable(lowering *l, kerf_dtype dtype);
/* The single element of `x`, as a number. */
lazy *lower_readback(lowering *l, lazy *x);
/* Arithmetic on numbers, as Lua does it. All operands have one dtype. */
lazy *lower_arithmetic(lowering *l, kerf_opcode opcode, kerf_dtype result, lazy *const *operand);

typedef enum conversion { AS_OPERAND, AS_ELEMENT } conversion;
/* A tensor is cast. A weak value must fit: see number_round for operands, and number_store for elements. */
lazy *lower_convert(lowering *l, lazy *x, kerf_dtype dtype, conversion purpose);

#endif
