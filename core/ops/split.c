/* Cutting one axis into pieces. */
#include <math.h>

#include "ops/op.h"
#include "shape/text.h"

enum { INPUT, HOW, AXIS, COPY, CONTIGUOUS, DROP_LAST };

/* The axis being cut, and how the caller numbered it. */
typedef struct cut {
  call *c;
  const spec *x;
  int64_t shown;
  dim size;
} cut;

static cut open_cut(call *c, int64_t shown) {
  const spec *x = call_input(c, INPUT);
  return (cut){c, x, shown, c->axis == UNKNOWN_AXIS ? DIM_UNKNOWN : x->size[c->axis]};
}

static kerf_status choose_axis(call *c, const attr *axis, const attr *options, cut *k) {
  TRY(call_input_axis(c, axis, &c->axis));
  if (options[1].first) c->sharing = SHARES_IF_ALIGNED;
  if (options[0].first) c->sharing = SHARES_NEVER;
  *k = open_cut(c, attr_or(axis, 1));
  return KERF_OK;
}

static kerf_status refuse(const cut *k, const char *format, ...) {
  kerf_context *context = k->c->context;
  text t = text_open(context, context->error.text, sizeof context->error.text);
  text_add(&t, "can't split axis %D of %S (size %D) into ", k->shown, k->x, k->size);
  va_list arguments;
  va_start(arguments, format);
  text_add_list(&t, format, arguments);
  va_end(arguments);
  return KERF_INVALID;
}

static kerf_status check_count(const cut *k, dim count) {
  if (!dim_known(count)) return refuse(k, "%D pieces: their number must be known", count);
  if (count < 1) return refuse(k, "%I pieces: the count must be positive", count);
  return count > MAX_PIECES ? refuse(k, "%I pieces: the limit is %d", count, MAX_PIECES) : KERF_OK;
}

/* Makes the outputs, and a list for their sizes on the axis. */
static kerf_status open_pieces(const cut *k, int64_t count, dim **size) {
  *size = arena_take(&k->c->context->work, (uint64_t)count * sizeof **size);
  return *size ? call_views(k->c, count, k->x->rank) : KERF_NO_MEMORY;
}

/* Turns the list of sizes into the list of starts. */
static kerf_status close_pieces(const cut *k, dim *size) {
  call *c = k->c;
  int64_t start = 0;
  for (int64_t i = 0; i < c->outputs; i++) {
    if (c->axis != UNKNOWN_AXIS) call_sizes(c, i)[c->axis] = size[i];
    for (int a = 0; c->axis == UNKNOWN_AXIS && c->outputs > 1 && a < k->x->rank; a++) call_sizes(c, i)[a] = DIM_UNKNOWN;
    int64_t length = size[i] > 0 && dim_known(k->size) ? size[i] : 0;
    size[i] = start;
    /* Formulas that cancel can leave a rest that runs past the axis. */
    if (length) start = length < k->size - start ? start + length : k->size;
  }
  c->cut = size;
  return KERF_OK;
}

static kerf_status split_evenly(const cut *k, dim count) {
  TRY(check_count(k, count));
  if (dim_never_divisible(k->c->context, k->size, count))
    return refuse(
        k, "%I equal pieces%s", count,
        k->c->op == &op_split ? "; use partition for nearly equal ones, or batches for pieces of that size" : "");
  dim *size, each = dim_divide_exactly(k->c->context, k->size, count);
  TRY(open_pieces(k, count, &size));
  for (int64_t i = 0; i < count; i++) size[i] = each;
  return close_pieces(k, size);
}

static kerf_status split_by_sizes(const cut *k, const dim *given, int64_t count) {
  kerf_context *context = k->c->context;
  if (count == 0) return refuse(k, "no pieces: give at least one size");
  TRY(check_count(k, count));
  int64_t rests = 0, unknowns = 0, open = -1, known = 0;
  dim total = 0;
  for (int64_t i = 0; i < count; i++) {
    if (given[i] == -1 || given[i] == DIM_UNKNOWN) {
      ++*(given[i] == -1 ? &rests : &unknowns);
      open = i;
      continue;
    }
    if (dim_always_negative(context, given[i]))
      return refuse(k, "pieces of size %L: %D is negative; only -1 stands for the rest", given, count, given[i]);
    if (dim_known(given[i]) && add_overflows(known, given[i], &known))
      return refuse(k, "pieces of size %L: they add up to more than 2^63", given, count);
    total = dim_add(context, total, given[i]);
  }
  if (rests > 1) return refuse(k, "pieces of size %L: only one size may be -1", given, count);
  dim rest = dim_subtract(context, k->size, total);
  if (dim_always_negative(context, rest))
    return refuse(k, "pieces of size %L: %s add up to %D, which is too much", given, count,
                  open < 0 ? "they" : "the others", total);
  if (dim_always_less(context, k->size, known))
    return refuse(k, "pieces of size %L: the known ones add up to %I, which is too much", given, count, known);
  if (open < 0 && dim_never_equal(context, rest, 0))
    return refuse(k, "pieces of size %L: they add up to %D; use -1 for the rest", given, count, total);
  dim *size;
  TRY(open_pieces(k, count, &size));
  for (int64_t i = 0; i < count; i++) size[i] = given[i] == -1 ? DIM_UNKNOWN : given[i];
  if (rests + unknowns == 1 || rest == 0)
    for (int64_t i = 0; i <= open; i++) size[i] = size[i] == DIM_UNKNOWN ? rest : size[i];
  return close_pieces(k, size);
}

static kerf_status split_by(const cut *k, const attr *how) {
  return how->is_list ? split_by_sizes(k, how->item, how->count) : split_evenly(k, how->first);
}

static kerf_status infer_split(call *c) {
  cut k;
  TRY(choose_axis(c, &c->attr[AXIS], &c->attr[COPY], &k));
  return split_by(&k, &c->attr[HOW]);
}

static kerf_status infer_tf_split(call *c) {
  const spec *x = call_input(c, INPUT);
  int64_t given = attr_or(&c->attr[AXIS], 0), rank = x->rank == UNRANKED ? KERF_MAX_RANK : x->rank;
  if (rank == 0) return fail(c->context, "can't split the scalar %S", x);
  if (dim_known(given) && (given < -rank || given >= rank))
    return fail(c->context, "axis %I is out of range for %S: it must be in [-%I, %I)", given, x, rank, rank);
  c->axis = dim_known(given) && x->rank != UNRANKED ? (int)(given < 0 ? given + rank : given)
            : x->rank == 1                          ? 0
                                                    : UNKNOWN_AXIS;
  cut k = open_cut(c, given);
  return split_by(&k, &c->attr[HOW]);
}

static kerf_status partition_by_fractions(const cut *k, const double *fraction, int64_t count) {
  TRY(check_count(k, count));
  double total = 0;
  for (int64_t i = 0; i < count; i++) {
    if (!(fraction[i] >= 0)) return refuse(k, "fractions: %N is not between 0 and 1", number_of_real(fraction[i]));
    total += fraction[i];
  }
  if (fabs(total - 1) > 1e-9)
    return refuse(k, "fractions that add up to %N, not 1; use split for sizes", number_of_real(total));
  dim *size;
  TRY(open_pieces(k, count, &size));
  int64_t start = 0;
  total = 0;
  for (int64_t i = 0; i < count; i++) {
    size[i] = count == 1 ? k->size : DIM_UNKNOWN;
    if (!dim_known(k->size)) continue;
    total += fraction[i];
    double at = floor((double)k->size * total + 0.5);
    int64_t end = i + 1 == count || at >= (double)k->size ? k->size : (int64_t)at;
    size[i] = end - start;
    start = end;
  }
  return close_pieces(k, size);
}

static kerf_status infer_partition(call *c) {
  cut k;
  TRY(choose_axis(c, &c->attr[AXIS], &c->attr[COPY], &k));
  const attr *how = &c->attr[HOW];
  if (how->is_list) return partition_by_fractions(&k, (const double *)how->item, how->count);
  int64_t count = how->first;
  TRY(check_count(&k, count));
  dim *size;
  TRY(open_pieces(&k, count, &size));
  for (int64_t i = 0; i < count; i++) size[i] = dim_divide_up(c->context, dim_subtract(c->context, k.size, i), count);
  return close_pieces(&k, size);
}

static kerf_status infer_batches(call *c) {
  cut k;
  TRY(choose_axis(c, &c->attr[AXIS], &c->attr[COPY], &k));
  dim each = c->attr[HOW].first, *size;
  if (!dim_known(each) || !dim_known(k.size)) return refuse(&k, "batches of %D: both sizes must be known", each);
  if (each < 1) return refuse(&k, "batches of %I: the size must be positive", each);
  int64_t whole = k.size / each, count = whole + (k.size % each && !c->attr[DROP_LAST].first);
  if (count) TRY(check_count(&k, count));
  TRY(open_pieces(&k, count, &size));
  for (int64_t i = 0; i < count; i++) size[i] = i < whole ? each : k.size % each;
  return close_pieces(&k, size);
}

static kerf_status infer_unstack(call *c) {
  cut k;
  TRY(choose_axis(c, &c->attr[1], &c->attr[2], &k));
  dim *size;
  if (k.size) TRY(check_count(&k, k.size));
  TRY(open_pieces(&k, k.size, &size));
  for (int64_t i = 0; i < k.size; i++) size[i] = 1;
  close_pieces(&k, size);
  if (k.size) call_drop_axis(c, c->axis);
  return KERF_OK;
}

#define AXIS_AND_OPTIONS \
  {"axis", PARAM_INTEGER, OPTIONAL}, {"copy", PARAM_FLAG, OPTION}, { "contiguous", PARAM_FLAG, OPTION }

const op op_split = {"split",
                     {SELF, {"count or sizes", PARAM_SIZE_OR_SIZES}, AXIS_AND_OPTIONS},
                     infer_split,
                     .sharing = SHARES_ALWAYS,
                     .traits = OP_PIECES};
const op op_partition = {"partition",
                         {SELF, {"count or fractions", PARAM_COUNT_OR_FRACTIONS}, AXIS_AND_OPTIONS},
                         infer_partition,
                         .sharing = SHARES_ALWAYS,
                         .traits = OP_PIECES};
const op op_batches = {"batches",
                       {SELF, {"size", PARAM_SIZE}, AXIS_AND_OPTIONS, {"drop_last", PARAM_FLAG, OPTION}},
                       infer_batches,
                       .sharing = SHARES_ALWAYS,
                       .traits = OP_PIECES};
const op op_unstack = {
    "unstack", {SELF, AXIS_AND_OPTIONS}, infer_unstack, .sharing = SHARES_ALWAYS, .traits = OP_PIECES};
const op op_tf_split = {"tf.split",
                        {SELF, {"num_or_size_splits", PARAM_SIZE_OR_SIZES}, {"axis", PARAM_SIZE, OPTIONAL}},
                        infer_tf_split,
                        .sharing = SHARES_IF_ALIGNED,
                        .traits = OP_PIECES | OP_INTERNAL};
