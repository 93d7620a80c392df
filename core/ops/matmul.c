/* Matrix products, broadcast over the leading axes. A vector acts as a row on the left and a column on the right. */
#include "lower/kernels.h"
#include "ops/op.h"
#include "ops/promote.h"
#include "shape/text.h"

static spec batch_of(const spec *x) {
  return (spec){x->size, x->dtype, (int16_t)(x->rank > 2 ? x->rank - 2 : 0), false};
}

static kerf_status infer_matmul(call *c) {
  const spec *a = call_input(c, 0), *b = call_input(c, 1);
  kerf_dtype common = promote_all(c->in, 2), dtype = (kerf_dtype)attr_or(&c->attr[2], common);
  if (dtype != common && (dtype == KERF_BOOL || (dtype_is_float(common) && !dtype_is_float(dtype))))
    return fail(c->context, "can't multiply %S by %S in %T, which would lose their values; cast them first", a, b,
                dtype);
  if (a->rank == 0 || b->rank == 0) return fail(c->context, "%S has no axes; use * to scale", a->rank ? b : a);
  if (a->rank == UNRANKED || b->rank == UNRANKED) return call_unranked(c, dtype);
  dim columns = a->size[a->rank - 1], rows = b->size[b->rank > 1 ? b->rank - 2 : 0], size[KERF_MAX_RANK];
  if (dim_never_equal(c->context, columns, rows))
    return fail(c->context, "can't multiply %S by %S: the first has %D columns and the second %D rows", a, b, columns,
                rows);
  spec left = batch_of(a), right = batch_of(b), result;
  if (spec_broadcast(c->context, &left, &right, &result, size) != KERF_OK)
    return fail(c->context, "can't multiply %S by %S: their leading axes do not broadcast", a, b);
  c->axis = result.rank;
  if (a->rank > 1) size[result.rank++] = a->size[a->rank - 2];
  if (b->rank > 1) size[result.rank++] = b->size[b->rank - 1];
  result.dtype = dtype;
  return call_output(c, result);
}

/* `x` in memory as matrices of `rows` by `columns`, repeated over the first `batch` sizes of `size`. */
static lazy *as_matrices(lowering *l, lazy *x, dim *size, int batch, int64_t rows, int64_t columns) {
  size[batch] = rows;
  size[batch + 1] = columns;
  spec shape = {size, x->spec.dtype, (int16_t)(batch + 2), false};
  if (!spec_fits(&shape)) return lower_fail(l, "an intermediate %S is too large", &shape);
  if (x->spec.rank == 1) x = lower_reshape(l, x, (spec){size + batch, .rank = 2});
  lower_place(l, x);
  return lower_broadcast(l, x, shape);
}

/* Integer products wrap, so factors that are too wide for the dtype may as well. */
static lazy *as_factor(lowering *l, lazy *x, kerf_dtype dtype) {
  bool wraps = !x->spec.weak && dtype_is_integer(dtype) && promote(x->spec.dtype, dtype) != dtype;
  return wraps ? lower_map(l, KERF_OP_WRAP, dtype, &x) : lower_convert(l, x, dtype, AS_OPERAND);
}

static lazy *lower_matmul(lowering *l, const call *c, lazy *const *in) {
  const spec *a = &in[0]->spec, *b = &in[1]->spec, *y = &c->out[0].spec;
  int64_t rows = a->rank > 1 ? a->size[a->rank - 2] : 1, inner = a->size[a->rank - 1],
          columns = b->rank > 1 ? b->size[b->rank - 1] : 1;
  if (inner == 0)
    return lower_broadcast(l, lower_convert(l, lower_number(l, number_of_integer(0)), y->dtype, AS_ELEMENT), *y);
  kerf_dtype dtype = y->dtype == KERF_BOOL ? KERF_F32 : promote_half(y->dtype);
  int batch = c->axis;
  dim size[KERF_MAX_RANK];
  for (int k = 0; k < batch; k++) size[k] = y->size[k];
  lazy *operand[2];
  for (int i = 0; i < 2; i++) {
    operand[i] = lower_cast(l, as_factor(l, in[i], y->dtype), dtype);
    operand[i] = as_matrices(l, operand[i], size, batch, i ? inner : rows, i ? columns : inner);
  }
  size[batch] = rows;
  lazy *product = lower_gemm(l, operand[0], operand[1], (spec){size, dtype, (int16_t)(batch + 2), false});
  return lower_cast(l, lower_reshape(l, product, *y), y->dtype);
}

const op op_matmul = {
    "matmul", {SELF, {"other", PARAM_OPERAND}, {"dtype", PARAM_DTYPE, OPTION}}, infer_matmul, lower_matmul};
