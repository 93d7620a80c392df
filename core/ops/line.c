/* Ops that work on whole lines along one axis. */
#include "lower/kernels.h"
#include "ops/op.h"
#include "ops/promote.h"

static kerf_status infer_line(call *c) {
  const spec *x = call_input(c, 0);
  TRY(call_input_axis(c, &c->attr[1], &c->axis));
  return call_outputs(c, 1, c->op == &op_cumsum ? promote_sum(x->dtype) : KERF_I64, x->rank);
}

static lazy *lower_cumsum(lowering *l, const call *c, lazy *const *in) {
  const spec *y = &c->out[0].spec;
  return lower_lines(l, KERF_PLAN_CUMSUM, lower_cast(l, in[0], y->dtype), c->axis, y->size[c->axis], y->dtype);
}

static lazy *lower_argsort(lowering *l, const call *c, lazy *const *in) {
  return lower_lines(l, KERF_PLAN_ARGSORT, in[0], c->axis, c->out[0].spec.size[c->axis], KERF_I64);
}

const op op_cumsum = {"cumsum", {SELF, {"axis", PARAM_INTEGER, OPTIONAL}}, infer_line, lower_cumsum};
const op op_argsort = {"argsort", {SELF, {"axis", PARAM_INTEGER, OPTIONAL}}, infer_line, lower_argsort};
