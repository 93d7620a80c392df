/* A generator's draws. Running one only reads the generator; the caller moves it on once the whole run has succeeded.
 */
#include <math.h>

#include "lower/kernels.h"
#include "ops/compose.h"
#include "ops/reduce.h"
#include "shape/text.h"

typedef struct state_read {
  const storage *generator;
  int64_t earlier; /* draws from it in this run */
  int32_t seed, draw;
} state_read;

static kerf_status run_state_read(execution *e, const void *job) {
  const state_read *r = job;
  e->scalar[r->seed] = generator_in(r->generator)->seed;
  e->scalar[r->draw] = generator_in(r->generator)->draws + (uint64_t)r->earlier;
  return KERF_OK;
}

static void write_random(lowering *l, const void *job, const place *to) {
  if (l->status) return;
  if (!layout_is_contiguous(&to->layout)) {
    lower_store(l, lower_snapshot(l, lower_defer(l, to->layout.spec, write_random, job, sizeof(kerf_random_plan))), to);
    return;
  }
  kerf_plan plan = {KERF_PLAN_RANDOM, .random = *(const kerf_random_plan *)job};
  nest_access(&plan.random.to, to);
  lower_writes(l, to, 0);
  lower_plan(l, &plan);
}

static lazy *lower_random(lowering *l, const call *c, kerf_random_plan plan, spec shape) {
  const attr *source = c->attr;
  plan.count = spec_count(&shape);
  plan.seed = lower_scalar(l, source->is_list ? (uint64_t)source->item[0] : 0);
  plan.draw = lower_scalar(l, source->is_list ? (uint64_t)source->item[1] : 0);
  if (!source->is_list)
    lower_action(l, run_state_read, &(state_read){source->generator, source->count - 1, plan.seed, plan.draw},
                 sizeof(state_read));
  return lower_defer(l, shape, write_random, &plan, sizeof plan);
}

static lazy *lower_draw(lowering *l, const call *c, lazy *const *in) {
  (void)in;
  return lower_random(l, c, (kerf_random_plan){(kerf_distribution)c->op->variant}, c->out[0].spec);
}

static kerf_status infer_shaped(call *c, const attr *shape, kerf_dtype dtype) {
  TRY(call_check_shape(c, shape, "sizes"));
  return call_output(c, (spec){shape->item, dtype, (int16_t)shape->count, false});
}

static kerf_status infer_reals(call *c) {
  kerf_dtype dtype = (kerf_dtype)attr_or(&c->attr[2], KERF_F64);
  if (dtype_is_float(dtype)) return infer_shaped(c, &c->attr[1], dtype);
  return fail(c->context, "can't draw fractions as %T; use a float dtype, or integers(low, high, shape)", dtype);
}

static kerf_status infer_permutation(call *c) {
  dim count = c->attr[1].first;
  if (dim_always_negative(c->context, count)) return fail(c->context, "the count %D is negative", count);
  return call_output(c, (spec){&count, KERF_I64, 1, false});
}

/* ---- integers ---- */

static const char *const BOUNDS[] = {"the lowest value", "the highest value"};

static kerf_status check_bounds(kerf_context *context, const number *given, kerf_dtype dtype, int64_t *bound) {
  for (int i = 0; i < 2; i++)
    if (!number_integer(given[i], &bound[i]))
      return fail(context, "%s must be a whole number, not %N", BOUNDS[i], given[i]);
  if (bound[0] > bound[1]) return fail(context, "no integer lies from %I to %I", bound[0], bound[1]);
  uint64_t element;
  if (number_store(given[0], dtype, &element) && number_store(given[1], dtype, &element) &&
      (dtype != KERF_U64 || bound[0] >= 0))
    return KERF_OK;
  return fail(context, "the values from %I to %I do not all fit in %T", bound[0], bound[1], dtype);
}

static kerf_status infer_integers(call *c) {
  kerf_dtype dtype = (kerf_dtype)attr_or(&c->attr[4], KERF_I64);
  if (!dtype_is_integer(dtype)) return fail(c->context, "%T is not an integer dtype", dtype);
  for (int i = 0; i < 2; i++)
    if (!spec_is_number(call_input(c, i)) || call_input(c, i)->dtype == KERF_BOOL)
      return fail(c->context, "%s must be a whole number, not %S", BOUNDS[i], call_input(c, i));
  if (c->in[0].kind == VALUE_LITERAL && c->in[1].kind == VALUE_LITERAL)
    TRY(check_bounds(c->context, (number[]){value_number(&c->in[0]), value_number(&c->in[1])}, dtype, (int64_t[2]){0}));
  return infer_shaped(c, &c->attr[3], dtype);
}

typedef struct bounds_check {
  kerf_dtype dtype, given_dtype[2];
  int32_t given[2], whole[2];
} bounds_check;

static kerf_status run_bounds_check(execution *e, const void *job) {
  const bounds_check *b = job;
  number given[2];
  int64_t bound[2] = {0};
  for (int i = 0; i < 2; i++) given[i] = number_load(&e->scalar[b->given[i]], b->given_dtype[i]);
  TRY(check_bounds(e->context, given, b->dtype, bound));
  for (int i = 0; i < 2; i++) e->scalar[b->whole[i]] = (uint64_t)bound[i];
  return KERF_OK;
}

static lazy *lower_integers(lowering *l, const call *c, lazy *const *in) {
  int32_t low = lower_scalar(l, 0), high = lower_scalar(l, 0);
  bounds_check job = {
      c->out[0].spec.dtype, {in[0]->spec.dtype, in[1]->spec.dtype}, {in[0]->scalar, in[1]->scalar}, {low, high}};
  lower_action(l, run_bounds_check, &job, sizeof job);
  return lower_random(l, c, (kerf_random_plan){KERF_INTEGERS, .low = low, .high = high}, c->out[0].spec);
}

/* ---- choice ---- */

static kerf_status infer_choice(call *c) {
  const spec *weights = call_input(c, 0);
  if (weights->rank == UNRANKED) return call_unranked(c, KERF_I64);
  if (weights->rank == 0 || weights->size[weights->rank - 1] == 0)
    return fail(c->context, "%S has nothing to choose from: the weights go along the last axis", weights);
  return call_output(c, (spec){weights->size, KERF_I64, (int16_t)(weights->rank - 1), weights->rank == 1});
}

typedef struct weights_check {
  int32_t least, least_total, greatest_total;
} weights_check;

static kerf_status run_weights_check(execution *e, const void *job) {
  const weights_check *w = job;
  number least = number_load(&e->scalar[w->least], KERF_F64);
  if (!(least.real >= 0))
    return fail(e->context, "a weight is %N; weights must be 0 or more, so use softmax on logits", least);
  if (isinf(number_load(&e->scalar[w->greatest_total], KERF_F64).real))
    return fail(e->context, "the weights of a row add up to infinity");
  return number_load(&e->scalar[w->least_total], KERF_F64).real > 0
             ? KERF_OK
             : fail(e->context, "the weights of a row are all 0");
}

/* The first place where the running share passes a uniform value. The last share is exactly 1, so there is one. */
static lazy *lower_choice(lowering *l, const call *c, lazy *const *in) {
  if (spec_count(&in[0]->spec) == 0) return compose_filled(l, compose_integer(l, 1), c->out[0].spec);
  int axis = in[0]->spec.rank - 1;
  lazy *weights = lower_cast(l, in[0], KERF_F64), *running = lower_scan(l, KERF_OP_ADD, weights, axis);
  lower_place(l, running);
  lazy *total = compose_stretch(l, running, axis, in[0]->spec.size[axis] - 1, 1);
  weights_check job = {reduce_to_number(l, weights, KERF_REDUCE_MIN)->scalar, 0, 0};
  job.least_total = reduce_to_number(l, total, KERF_REDUCE_MIN)->scalar;
  job.greatest_total = reduce_to_number(l, total, KERF_REDUCE_MAX)->scalar;
  lower_action(l, run_weights_check, &job, sizeof job);
  lazy *drawn = lower_random(l, c, (kerf_random_plan){KERF_UNIFORM}, total->spec);
  lazy *passed = elementwise(l, KERF_OP_GT, KERF_F64, elementwise(l, KERF_OP_DIV, KERF_F64, running, total), drawn);
  if (l->status) return passed;
  return lower_reshape(l, reduce_keeping(l, passed, 1U << axis, KERF_REDUCE_ARGMAX), c->out[0].spec);
}

#define GENERATOR \
  { "generator", PARAM_GENERATOR }
#define DEVICE \
  { "device", PARAM_DEVICE, OPTION }
#define SHAPE_AND_DTYPE \
  {"shape", PARAM_SIZES}, { "dtype", PARAM_DTYPE, OPTIONAL }

const op op_uniform = {
    "uniform", {GENERATOR, SHAPE_AND_DTYPE, DEVICE}, infer_reals, lower_draw, .variant = KERF_UNIFORM};
const op op_normal = {"normal", {GENERATOR, SHAPE_AND_DTYPE, DEVICE}, infer_reals, lower_draw, .variant = KERF_NORMAL};
const op op_integers = {
    "integers",
    {GENERATOR, {"lowest value", PARAM_POSITION}, {"highest value", PARAM_POSITION}, SHAPE_AND_DTYPE, DEVICE},
    infer_integers,
    lower_integers};
const op op_permutation = {"permutation",
                           {GENERATOR, {"count", PARAM_SIZE}, DEVICE},
                           infer_permutation,
                           lower_draw,
                           .variant = KERF_PERMUTATION};
const op op_choice = {"choice", {GENERATOR, {"weights", PARAM_OPERAND}}, infer_choice, lower_choice};
