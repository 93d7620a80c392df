/* Reading a grid at positions: sample, warp, and many crops at once. */
#include "ops/elementwise.h"
#include "ops/grid.h"
#include "shape/text.h"

enum { INPUT, POINTS, MATRIX = POINTS, ORIGINS = POINTS, SIZES };
enum { MODE, BORDER, VALUE }; /* counted from the first option */
enum { LINEAR, NEAREST };

/* The result has the `count` sizes given, then the input's axes after the first `axes`. */
static kerf_status infer_shape(call *c, const dim *size, int count, int64_t axes) {
  const spec *x = call_input(c, INPUT);
  if (x->rank == UNRANKED) return call_unranked(c, x->dtype);
  if (axes < 1 || axes > x->rank)
    return fail(c->context, "a position has %I coordinates, but %S has %d axes", axes, x, x->rank);
  TRY(call_outputs(c, 1, x->dtype, count + x->rank - (int)axes));
  for (int a = 0; a < c->out[0].spec.rank; a++) call_sizes(c, 0)[a] = a < count ? size[a] : x->size[a - count + axes];
  return KERF_OK;
}

static kerf_status check_options(call *c, const attr *option, int64_t axes) {
  const spec *x = call_input(c, INPUT);
  if (x->dtype == KERF_BOOL && option[MODE].first != NEAREST)
    return fail(c->context, "can't blend the elements of %S; use { mode = \"nearest\" }", x);
  for (int a = 0; a < axes && a < x->rank && option[BORDER].first != KERF_BORDER_CONSTANT; a++) {
    if (x->size[a] == 0)
      return fail(c->context, "the border %q can't extend the empty axis %d of %S; only \"constant\" can",
                  GRID_BORDERS[option[BORDER].first], a + 1, x);
  }
  if (!option[VALUE].given) return KERF_OK;
  return spec_check_broadcasts_to(c->context, call_input(c, option[VALUE].first), &c->out[0].spec);
}

static sampling chosen_sampling(lowering *l, const call *c, lazy *const *in, const attr *option) {
  return (sampling){
      .is_nearest = option[MODE].first == NEAREST,
      .beyond = {(kerf_border)option[BORDER].first, grid_fill(l, in, &option[VALUE], c->out[0].spec.dtype)}};
}

static kerf_status infer_sample(call *c) {
  const spec *points = call_input(c, POINTS);
  if (points->rank == 0 || points->dtype == KERF_BOOL)
    return fail(c->context, "the points must be numbers with the coordinates on the last axis, not %S", points);
  dim axes = points->rank == UNRANKED ? DIM_UNKNOWN : points->size[points->rank - 1];
  TRY(dim_known(axes) ? infer_shape(c, points->size, points->rank - 1, axes)
                      : call_unranked(c, call_input(c, INPUT)->dtype));
  return check_options(c, &c->attr[POINTS + 1], dim_known(axes) ? axes : 0);
}

static lazy *lower_sample(lowering *l, const call *c, lazy *const *in) {
  const spec *points = call_input(c, POINTS);
  sampling how = chosen_sampling(l, c, in, &c->attr[POINTS + 1]);
  if (spec_count(&c->out[0].spec) == 0) return grid_empty(l, c);
  static const double ZEROS[KERF_MAX_RANK];
  how.row_terms = lower_constant(l, (spec){&points->size[points->rank - 1], KERF_F64, 1, false}, ZEROS);
  how.column_terms = lower_convert(l, in[POINTS], grid_real(points->dtype), AS_OPERAND);
  return lower_samples(l, in[INPUT], &how, c->out[0].spec);
}

/* A column of the matrix, as the last of `rank` axes. */
static lazy *column_of(lowering *l, lazy *matrix, int column, int rank) {
  if (l->status) return matrix;
  lazy *x = lower_view(l, matrix, &(view){{0}, {1}, {0, column}}, (spec){matrix->spec.size, .rank = 1});
  return lower_spread(l, x, &(int){rank - 1}, rank);
}

/* A column of the matrix times each of `count` numbers from `first` up, which run along `axis`. */
static lazy *multiples(lowering *l, lazy *column, int64_t first, int64_t count, int axis) {
  void *numbers;
  lazy *ramp = lower_table(l, (spec){&count, KERF_F64, 1, false}, &numbers);
  if (!numbers) return ramp;
  for (int64_t i = 0; i < count; i++) ((double *)numbers)[i] = (double)(first + i);
  return elementwise(l, KERF_OP_MUL, KERF_F64, lower_spread(l, ramp, &axis, column->spec.rank), column);
}

/* Positions are `base` plus the matrix times each index, counted from `first`. `base` has an axis for each of the
   sizes but the last, just before its own last axis. */
static void set_affine_terms(lowering *l, sampling *how, lazy *base, lazy *matrix, const attr *sizes, int64_t first) {
  int last = (int)sizes->count - 1, rank = base->spec.rank;
  how->row_terms = base;
  for (int a = 0; a < last && l->status == KERF_OK; a++) {
    lazy *term = multiples(l, column_of(l, matrix, a, rank), first, sizes->item[a], rank - 1 - last + a);
    how->row_terms = elementwise(l, KERF_OP_ADD, KERF_F64, how->row_terms, term);
  }
  how->column_terms = multiples(l, column_of(l, matrix, last, 2), first, sizes->item[last], 0);
}

static kerf_status infer_warp(call *c) {
  const attr *sizes = &c->attr[SIZES];
  spec matrix = spec_with_rank(call_input(c, MATRIX), 2);
  TRY(call_check_shape(c, sizes, "sizes"));
  if (sizes->count == 0) return fail(c->context, "the list of sizes is empty");
  if (matrix.rank != 2 || matrix.dtype == KERF_BOOL || dim_never_equal(c->context, matrix.size[0], sizes->count) ||
      dim_never_equal(c->context, matrix.size[1], sizes->count + 1))
    return fail(c->context, "for the sizes %L the matrix must be %I by %I numbers, not %S", sizes->item, sizes->count,
                sizes->count, sizes->count + 1, &matrix);
  TRY(infer_shape(c, sizes->item, (int)sizes->count, sizes->count));
  return check_options(c, &c->attr[SIZES + 1], sizes->count);
}

static lazy *lower_warp(lowering *l, const call *c, lazy *const *in) {
  const attr *sizes = &c->attr[SIZES];
  sampling how = chosen_sampling(l, c, in, &c->attr[SIZES + 1]);
  if (spec_count(&c->out[0].spec) == 0) return grid_empty(l, c);
  lazy *matrix = lower_convert(l, in[MATRIX], KERF_F64, AS_OPERAND);
  set_affine_terms(l, &how, column_of(l, matrix, (int)sizes->count, (int)sizes->count), matrix, sizes, 1);
  return lower_samples(l, in[INPUT], &how, c->out[0].spec);
}

kerf_status infer_crops(call *c, const attr *sizes) {
  spec origins = spec_with_rank(call_input(c, ORIGINS), 2);
  if (sizes->count == 0 || origins.rank != 2 || !dtype_is_integer(origins.dtype) ||
      dim_never_equal(c->context, origins.size[1], sizes->count))
    return fail(c->context, "a tensor of origins must be integers, with a row of %I for each crop, not %S",
                sizes->count, &origins);
  dim size[KERF_MAX_RANK + 1] = {origins.size[0]};
  for (int a = 0; a < sizes->count; a++) size[a + 1] = sizes->item[a];
  return infer_shape(c, size, (int)sizes->count + 1, sizes->count);
}

/* Where the grid repeats, origins too large for a double are first brought near. */
static lazy *exact_origins(lowering *l, lazy *origins, const spec *x, kerf_border border) {
  if (border == KERF_BORDER_CONSTANT || border == KERF_BORDER_EDGE) return lower_cast(l, origins, KERF_F64);
  kerf_dtype wide = origins->spec.dtype == KERF_U64 ? KERF_U64 : KERF_I64;
  void *table;
  lazy *periods = lower_table(l, (spec){&origins->spec.size[1], wide, 1, false}, &table);
  for (int a = 0; table && a < periods->spec.size[0]; a++) ((int64_t *)table)[a] = grid_period(x->size[a], border);
  return lower_cast(l, elementwise(l, KERF_OP_MOD, wide, origins, periods), KERF_F64);
}

lazy *lower_crops(lowering *l, const call *c, lazy *const *in, const attr *sizes, border_rule beyond) {
  if (spec_count(&c->out[0].spec) == 0) return grid_empty(l, c);
  int axes = (int)sizes->count;
  void *table;
  lazy *identity = lower_table(l, (spec){(dim[]){axes, axes}, KERF_F64, 2, false}, &table);
  for (int i = 0; table && i < axes * axes; i++) ((double *)table)[i] = i / axes == i % axes;
  lazy *origins = exact_origins(l, in[ORIGINS], call_input(c, INPUT), beyond.border);
  sampling how = {.is_nearest = true, .is_window = true, .beyond = beyond};
  set_affine_terms(l, &how, lower_spread(l, origins, (int[]){0, axes}, axes + 1), identity, sizes, 0);
  return lower_samples(l, in[INPUT], &how, c->out[0].spec);
}

static const char *const MODES[] = {"linear", "nearest", NULL};

#define OPTIONS                                                                            \
  {"mode", PARAM_CHOICE, OPTION, MODES}, {"border", PARAM_CHOICE, OPTION, GRID_BORDERS}, { \
    "value", PARAM_OPERAND, OPTION                                                         \
  }

const op op_sample = {"sample", {SELF, {"points", PARAM_OPERAND}, OPTIONS}, infer_sample, lower_sample};
const op op_warp = {"warp", {SELF, {"matrix", PARAM_OPERAND}, {"sizes", PARAM_SIZES}, OPTIONS}, infer_warp, lower_warp};
