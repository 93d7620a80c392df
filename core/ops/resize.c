/* Resampling the leading axes, one after another, with half-pixel centres. */
#include "lower/kernels.h"
#include "ops/elementwise.h"
#include "shape/text.h"

enum { INPUT, SIZES, MODE };
enum { LINEAR, NEAREST };

static kerf_status infer_resize(call *c) {
  const spec *x = call_input(c, INPUT);
  const attr *sizes = &c->attr[SIZES];
  TRY(call_check_shape(c, sizes, "sizes"));
  if (x->dtype == KERF_BOOL && c->attr[MODE].first == LINEAR)
    return fail(c->context, "can't blend the elements of %S; use { mode = \"nearest\" }", x);
  TRY(call_outputs(c, 1, x->dtype, x->rank));
  if (x->rank == UNRANKED) return KERF_OK;
  if (sizes->count > x->rank)
    return fail(c->context, "the sizes %L name more axes than %S has", sizes->item, sizes->count, x);
  for (int a = 0; a < sizes->count; a++) {
    if (x->size[a] == 0 && dim_always_less(c->context, 0, sizes->item[a]))
      return fail(c->context, "can't give the empty axis %d of %S the size %D", a + 1, x, sizes->item[a]);
    call_sizes(c, 0)[a] = sizes->item[a];
  }
  return KERF_OK;
}

/* Element i is the source's floor((i + 0.5) * from / to), found without rounding or overflow. */
static lazy *nearest(lowering *l, lazy *x, int axis, int64_t to) {
  dim size[KERF_MAX_RANK];
  for (int a = 0; a < x->spec.rank; a++) size[a] = a == axis ? to : x->spec.size[a];
  spec row = {&to, KERF_I64, 1, false}, shape = {size, x->spec.dtype, x->spec.rank, false};
  if (!spec_fits(&row) || !spec_fits(&shape)) return lower_fail(l, "an intermediate %S is too large", &shape);
  int64_t *index = lower_keep(l, NULL, (size_t)spec_bytes(&row)), from = x->spec.size[axis];
  int64_t whole = from / (2 * to), rest = from % (2 * to);
  for (int64_t i = 0; index && i < to; i++) {
    index[i] = whole + 1;
    rest += 2 * (from % to);
    whole += from / to + rest / (2 * to);
    rest %= 2 * to;
  }
  return lower_gather(l, x, axis, lower_constant(l, row, index), shape);
}

static lazy *lower_resize(lowering *l, const call *c, lazy *const *in) {
  const spec *y = &c->out[0].spec;
  lazy *x = in[INPUT];
  if (spec_count(y) == 0) {
    view none;
    view_identity(&none, y->rank);
    return lower_view(l, x, &none, *y);
  }
  kerf_dtype real = dtype_width(y->dtype) <= 2 || y->dtype == KERF_F32 ? KERF_F32 : KERF_F64;
  /* Axes that shrink go first, so that the others have less to do. The outer axis, whose long rows are the
     cheapest to work on, meets the data when it is largest. */
  for (int grows = 0; grows < 2; grows++) {
    for (int turn = 0; turn < y->rank && l->status == KERF_OK; turn++) {
      int a = grows ? y->rank - 1 - turn : turn;
      if (y->size[a] == x->spec.size[a] || (y->size[a] > x->spec.size[a]) != grows) continue;
      x = c->attr[MODE].first == NEAREST ? nearest(l, x, a, y->size[a])
                                         : lower_lines(l, KERF_PLAN_RESAMPLE, x, a, y->size[a], real);
    }
  }
  if (x->spec.dtype != y->dtype && dtype_is_integer(y->dtype)) x = elementwise(l, KERF_OP_ROUND, real, x, NULL);
  return lower_cast(l, x, y->dtype);
}

static const char *const MODES[] = {"linear", "nearest", NULL};

const op op_resize = {
    "resize", {SELF, {"sizes", PARAM_SIZES}, {"mode", PARAM_CHOICE, OPTION, MODES}}, infer_resize, lower_resize};
