/* An op is one constant record: its parameters, one shape rule and one lowering. Calls on tensors, specs and stand-ins
   all pass through that rule. */
#ifndef KERF_OPS_OP_H
#define KERF_OPS_OP_H

#include "lower/lower.h"
#include "tensor/generator.h"

enum { MAX_PARAMS = 7, MAX_PIECES = 1 << 24, UNKNOWN_AXIS = -1 };

typedef enum param_type {
  /* These become inputs of the call. */
  PARAM_TENSOR,
  PARAM_OPERAND, /* a tensor, number or nested table */
  PARAM_OPERANDS, /* a list of those */
  PARAM_POSITION, /* a whole number, which a pipeline may be given at each call */
  PARAM_POSITIONS,
  /* These hold dims. */
  PARAM_SIZE,
  PARAM_SIZES,
  PARAM_SIZE_OR_SIZES,
  PARAM_PAIRS, /* {{a, b}, ...}, flattened */
  PARAM_NAMED_SIZES, /* `text` has the names in order, each terminated */
  PARAM_SLICE, /* items of SLICE_FIELDS each; see slice.h */
  PARAM_COUNT_OR_FRACTIONS, /* a list holds doubles */
  /* These hold plain integers. */
  PARAM_INTEGER,
  PARAM_INTEGERS, /* one, or a list */
  PARAM_DTYPE,
  PARAM_DEVICE,
  PARAM_FLAG,
  PARAM_CHOICE, /* a position in `choices` */
  PARAM_REAL, /* a double */
  PARAM_TEXT,
  PARAM_GENERATOR, /* always the first; see call_generator */
} param_type;

typedef enum param_use { REQUIRED, OPTIONAL, OPTION } param_use;

typedef struct param {
  const char *name;
  param_type type;
  param_use use; /* options come last, and go by name */
  const char *const *choices;
} param;

#define SELF \
  { "tensor", PARAM_TENSOR }

/* A parameter's argument. For inputs, `first` and `count` say which. */
typedef struct attr {
  bool given, is_list;
  int64_t count;
  union {
    int64_t first; /* also the single value of a parameter that is not a list */
    double real;
    storage *generator;
  };
  const int64_t *item;
  const char *text;
  size_t length;
} attr;

static inline bool param_is_input(const param *p) { return p->type <= PARAM_POSITIONS; }
static inline bool attr_holds_dims(const param *p, const attr *a) {
  return p->type >= PARAM_SIZE &&
         (p->type < PARAM_COUNT_OR_FRACTIONS || (p->type == PARAM_COUNT_OR_FRACTIONS && !a->is_list));
}
static inline int64_t attr_or(const attr *a, int64_t fallback) { return a->given ? a->first : fallback; }
static inline const int64_t *attr_items(const attr *a) { return a->is_list ? a->item : &a->first; }

/* When an eager result is a view of the first input. */
typedef enum sharing {
  SHARES_NEVER,
  SHARES_ALWAYS,
  SHARES_IF_CONTIGUOUS,
  SHARES_IF_ALIGNED, /* the input is contiguous, and so is each piece, at a multiple of KERF_ALIGNMENT */
  SHARES_IF_ABLE,
  SHARES_OR_FAILS,
} sharing;

enum op_traits {
  OP_FUNCTION = 1, /* kerf.name(...), not a method */
  OP_PIECES = 2, /* gives an array */
  OP_UPDATES = 4, /* writes to its first input, and gives that */
  OP_KEEPS_REST = 8, /* an update that may leave elements as they were */
  OP_ELEMENTWISE = 16, /* fuses with its neighbours */
  OP_COSTLY = 32, /* worth storing rather than computing twice */
  OP_INDEXED = 64, /* its second input may be on the CPU when the first is not */
  OP_INTERNAL = 128, /* scripts reach it under another name, or not at all */
  OP_RESHAPES = 256, /* keeps the order of the elements */
  OP_READS_NUMBERS = 512, /* its plans depend on its numbers' values, so an eager call makes them literals */
  OP_SEVERAL = 1 << 12, /* gives a fixed number of results, and takes a list as `out` */
};

typedef struct call call;

typedef struct op {
  const char *name;
  param params[MAX_PARAMS]; /* up to the first without a name */
  /* Refuses only what no real sizes could make valid. Reads the inputs' specs, and literals' values. */
  kerf_status (*infer)(call *c);
  /* NULL for a view, which `infer` describes. Its result is cached, so it takes numbers from `in`, not from the call.
   */
  lazy *(*lower)(lowering *l, const call *c, lazy *const *in);
  /* For a result whose size depends on the data: the number that `infer` then finds in `measured`. */
  lazy *(*measure)(lowering *l, const call *c, lazy *const *in);
  sharing sharing;
  unsigned traits;
  int variant; /* for records that share their functions */
} op;

static inline int op_params(const op *o) {
  int count = 0;
  while (count < MAX_PARAMS && o->params[count].name) count++;
  return count;
}

static inline bool op_takes_destination(const op *o) {
  return o->traits & OP_PIECES ||
         !(o->traits & OP_UPDATES || o->sharing == SHARES_ALWAYS || o->sharing == SHARES_OR_FAILS);
}

struct call {
  kerf_context *context;
  const op *op;
  int params; /* how many the op has */
  int64_t inputs;
  value *in;
  attr attr[MAX_PARAMS];
  dim measured;
  const arena_list *described; /* in a pipeline, the values that its `quotients` from then have now; or NULL */
  const value *destination; /* the caller's `out`, or NULL */
  int64_t destinations;

  /* Set by the rule. */
  int64_t outputs;
  value *out;
  sharing sharing;
  view view;
  const int64_t *cut; /* if set, output i starts at cut[i] on `axis` */
  int axis;
  kerf_dtype dtype; /* to compute in */
  arena_list quotients; /* the sizes that it found by division */
  const void *findings; /* anything else that its lowering needs */
  lazy **lowered; /* by output: a lowering leaves here its results after the first */

  bool owns; /* set by running it: the tensors in `out` are new, and the caller must drop their storages */
};

void call_open(call *c, kerf_context *context, const op *o);

/* The generator that the call draws from, or NULL. The attribute's `count` is the draw's place among those that one
   run makes from it, from 1. As a list, the attribute is a fixed state instead, and there is no generator. */
static inline storage *call_generator(const call *c) {
  return c->op->params->type == PARAM_GENERATOR && !c->attr->is_list ? c->attr->generator : NULL;
}

/* ---- For rules ---- */

static inline const spec *call_input(const call *c, int64_t i) { return &c->in[i].spec; }
/* The sizes of an output, to fill in. */
static inline dim *call_sizes(const call *c, int64_t i) { return (dim *)c->out[i].spec.size; }

/* Makes outputs whose sizes start as the first input's, if the ranks are equal. Refuses a rank that is too high. */
kerf_status call_outputs(call *c, int64_t count, kerf_dtype dtype, int rank);
/* A single output like `s`. */
kerf_status call_output(call *c, spec s);
/* The same for outputs that are views, and starts `c->view` as the identity. */
kerf_status call_views(call *c, int64_t count, int rank);
kerf_status call_unranked(call *c, kerf_dtype dtype);
/* Drops the view's axis k from all outputs. */
void call_drop_axis(call *c, int k);

/* From the caller's 1-based or negative axis among `rank`; UNKNOWN_AXIS if `s` has no rank. */
kerf_status spec_axis(kerf_context *context, const spec *s, int rank, int64_t given, int *axis);
static inline kerf_status call_input_axis(call *c, const attr *a, int *axis) {
  return spec_axis(c->context, call_input(c, 0), call_input(c, 0)->rank, attr_or(a, 1), axis);
}
/* One bit for each axis in the list, none twice. */
kerf_status call_axes(call *c, const attr *a, uint32_t *mask);
/* `s`, or `rank` unknown sizes in its place. */
spec spec_with_rank(const spec *s, int rank);
/* The value of an input that is a position; `?` if it is only known when a pipeline runs. */
kerf_status call_position(call *c, int64_t input, const char *what, dim *position);
/* The same checks when the schedule runs. Gives the scalar that holds the position as an i64. */
int32_t lower_position(lowering *l, const lazy *x, const char *what);
/* The size that a -1 stands for. For 0 / 0 it is the one that a pipeline was described with, or else `?`. */
kerf_status call_quotient(call *c, dim count, dim divisor, dim *quotient);
/* Refuses a negative size, and more than KERF_MAX_RANK. */
kerf_status call_check_shape(call *c, const attr *a, const char *what);

/* `size` has room for KERF_MAX_RANK. Takes the dtype from `a`. */
kerf_status spec_broadcast(kerf_context *context, const spec *a, const spec *b, spec *result, dim *size);
kerf_status spec_check_broadcasts_to(kerf_context *context, const spec *from, const spec *to);

/* ---- For callers ---- */

/* Runs the rule. */
kerf_status call_rule(call *c);
/* The same, and errors start with the op's name. */
kerf_status call_infer(call *c);
/* Refuses outputs that no real tensor can be. */
kerf_status call_check_real(call *c);
/* One lazy value per output, for a call that has been inferred. */
void call_lower(lowering *l, call *c, lazy *const *in, lazy **out);
/* Starts the context's error with a name. */
kerf_status blame(kerf_context *context, kerf_status status, const char *name);

/* The position of `given` among a PARAM_CHOICE's choices. */
kerf_status param_choose(kerf_context *context, const param *p, const char *given, int64_t *choice);

/* Every op, up to a NULL. */
extern const op *const OPS[];
const op *op_find(const char *name);

#define OP(name) extern const op op_##name;
#include "ops/ops.def"

#endif
