/* One op on real tensors. A view comes from its rule alone, and all else is a request to the executor. */
#include "ops/eager.h"

#include "executor/launch.h"
#include "ops/key.h"
#include "ops/packed.h"
#include "shape/text.h"

/* A call with a longer table is unlikely to come again, and its key would take as long to compare as to use. */
enum { KEYED_TABLE_BYTES = 1024 };

/* ---- Views ---- */

static void share(call *c, int64_t i, layout where) {
  c->out[i] = (value){VALUE_TENSOR, .layout = where, .storage = c->in[0].storage};
}

/* Turns the outputs into the views that the rule described. */
static void make_views(call *c) {
  for (int64_t i = 0; i < c->outputs; i++) {
    if (c->cut) c->view.start[c->axis] = c->cut[i];
    share(c, i, layout_view(&c->in[0].layout, &c->view, c->out[i].spec, (int64_t *)c->out[i].layout.stride));
  }
}

static bool pieces_are_free(const call *c) {
  const value *x = &c->in[0];
  if (!layout_is_contiguous(&x->layout)) return false;
  if (c->outputs == 1 && spec_count(&c->out[0].spec) == spec_count(&x->spec)) return true;
  for (int64_t i = 0; c->axis == 0 && i < c->outputs; i++)
    if (spec_count(&c->out[i].spec) && (uintptr_t)(value_address(x) + c->cut[i] * x->layout.stride[0]) % KERF_ALIGNMENT)
      return false;
  return c->axis == 0;
}

static bool is_plain_view(const call *c) {
  switch (c->sharing) {
    case SHARES_ALWAYS: return true;
    case SHARES_IF_CONTIGUOUS: return layout_is_contiguous(&c->in[0].layout);
    case SHARES_IF_ALIGNED: return pieces_are_free(c);
    default: return false;
  }
}

/* Gives the inferred call its outputs if they are views. */
static kerf_status try_views(call *c, bool *is_done) {
  *is_done = is_plain_view(c);
  if (*is_done) {
    TRY(call_check_real(c));
    make_views(c);
  } else if (c->op->traits & OP_RESHAPES && call_check_real(c) == KERF_OK) {
    layout where;
    *is_done = layout_reshape(&c->in[0].layout, c->out[0].spec, (int64_t *)c->out[0].layout.stride, &where);
    if (*is_done) share(c, 0, where);
  }
  return KERF_OK;
}

/* ---- What a lowering may know of numbers ---- */

/* Squares are common. As products they are 15 times quicker on integers, and on floats they join chains. */
static bool is_literal(const call *c, const value *v) {
  return v->spec.rank > 0 || c->op->traits & OP_READS_NUMBERS ||
         (c->op == &op_pow && number_real(value_number(v)) == 2);
}

/* A comparison with an integer that fits the tensor's dtype need not widen the tensor. */
static uint16_t dtypes_that_hold(const call *c, const value *v) {
  if (!(c->op->traits & OP_ELEMENTWISE) || v->spec.dtype == KERF_F64) return 0;
  int64_t n = value_number(v).integer;
  return (uint16_t)((n == (int8_t)n) << KERF_I8 | (n == (int16_t)n) << KERF_I16 | (n == (int32_t)n) << KERF_I32 |
                    (n == (uint8_t)n) << KERF_U8 | (n == (uint16_t)n) << KERF_U16 | (n == (uint32_t)n) << KERF_U32 |
                    1 << KERF_I64 | (n >= 0) << KERF_U64);
}

/* ---- Lowering ---- */

/* The rule sees numbers as a pipeline's would, so that nothing it finds can depend on their values. */
static kerf_status infer_for_cache(const request *r, call *c) {
  c->in = arena_copy(&c->context->work, c->in, (size_t)c->inputs * sizeof *c->in);
  if (!c->in) return KERF_NO_MEMORY;
  for (value *v = c->in; v < c->in + c->inputs; v++)
    if (v->kind == VALUE_LITERAL && !is_literal(c, v)) v->kind = VALUE_SPEC;
  c->measured = r->measures ? r->measure[0] : DIM_UNKNOWN;
  return call_rule(c);
}

static lazy *lower_input(const request *r, lowering *l, executable *e, const call *c, int64_t i) {
  const value *v = &c->in[i];
  if (v->kind == VALUE_LITERAL)
    return lower_literal(l, v->spec, r->is_one_off ? v->data : lower_keep(l, v->data, (uint64_t)spec_bytes(&v->spec)));
  lazy *x = executable_argument(r, l, e, i);
  if (v->kind == VALUE_SPEC) x->fits = dtypes_that_hold(c, &r->argument[i]);
  /* An update that leaves some elements alone can't be staged as a whole, so its other inputs are. */
  return r->staged && c->op->traits & OP_KEEPS_REST && i > 0 && v->kind == VALUE_TENSOR ? lower_snapshot(l, x) : x;
}

/* Whether a lowering has found that strides can express the result. */
static bool share_if_able(const call *c, const lowering *l, executable *e, const lazy *y) {
  e->is_view = !c->destination && c->sharing >= SHARES_IF_ABLE && !l->schedule->commands.count && lazy_is_in_memory(y);
  if (!e->is_view) return false;
  const layout *where = &y->expression.leaf->layout;
  e->result->layout.offset = where->offset;
  for (int a = 0; a < where->spec.rank; a++) ((int64_t *)e->result->layout.stride)[a] = where->stride[a];
  return true;
}

static kerf_status check_destination_count(const call *c) {
  if (c->destinations == c->outputs) return KERF_OK;
  return fail(c->context, "out holds %I tensors, but there are %I %s", c->destinations, c->outputs,
              c->op->traits & OP_PIECES ? "pieces" : "results");
}

kerf_status call_check_destinations(call *c) {
  TRY(check_destination_count(c));
  for (int64_t i = 0; i < c->outputs; i++)
    TRY(launch_check_fit(c->context, &c->destination[i], &c->out[i].spec,
                         c->op->traits & (OP_PIECES | OP_SEVERAL) ? i + 1 : 0));
  return KERF_OK;
}

static kerf_status lower_call(const request *r, lowering *l, executable *e) {
  call c = *(const call *)r->subject;
  TRY(infer_for_cache(r, &c));
  bool probes = c.op->measure && !r->measures;
  if (!probes) {
    TRY(call_check_real(&c));
    if (c.destination) TRY(call_check_destinations(&c));
    TRY(executable_declare(r, l, e, c.out, c.outputs, c.op->traits & OP_PIECES));
    if (!r->staged && lower_packed(r, l, e, &c)) return l->status;
  }
  lazy **in = lower_take(l, (uint64_t)(c.inputs + c.outputs) * sizeof(lazy *)), **out = in ? in + c.inputs : NULL;
  for (int64_t i = 0; i < c.inputs && l->status == KERF_OK; i++) in[i] = lower_input(r, l, e, &c, i);
  TRY(l->status);
  if (probes) {
    e->probe = c.op->measure(l, &c, in)->scalar;
    return l->status;
  }
  call_lower(l, &c, in, out);
  if (l->status || share_if_able(&c, l, e, *out)) return l->status;
  if (c.sharing == SHARES_OR_FAILS)
    return fail(c.context, "%S with the strides %L can't be seen as %S without a copy; use %s", &c.in[0].spec,
                c.in[0].layout.stride, (int64_t)c.in[0].spec.rank, &c.out[0].spec,
                c.op == &op_bitcast ? "contiguous first" : "reshape");
  executable_store(r, l, e, out, r->staged && !(c.op->traits & OP_KEEPS_REST));
  return l->status;
}

/* ---- The request ---- */

/* The op, its attributes, and what its lowering may know of its literals. */
static kerf_status identify(const call *c, request *r) {
  size_t bytes = key_call_bytes(c) + 2 * (size_t)c->inputs * sizeof(int64_t), table_bytes = 0;
  for (int64_t i = 0; i < c->inputs; i++)
    if (c->in[i].kind == VALUE_LITERAL) table_bytes += (size_t)spec_bytes(&c->in[i].spec);
  r->is_one_off = table_bytes > KEYED_TABLE_BYTES;
  int64_t *start = arena_take(&c->context->work, bytes + (r->is_one_off ? 0 : table_bytes));
  if (!start) return KERF_NO_MEMORY;
  int64_t *at = key_add_call(start, c, NULL);
  for (int i = 0; i < c->params; i++)
    if (c->op->params[i].type == PARAM_DEVICE && c->attr[i].given) r->device = (int)c->attr[i].first;
  for (const value *v = c->in; table_bytes && !r->is_one_off && v < c->in + c->inputs; v++) {
    if (v->kind != VALUE_LITERAL) continue;
    *at++ = is_literal(c, v) ? -1 : dtypes_that_hold(c, v);
    if (at[-1] < 0) at = key_add_bytes(at, v->data, (size_t)spec_bytes(&v->spec));
  }
  r->identity = start;
  r->identity_words = at - start;
  return KERF_OK;
}

/* Most calls have tensors for their first parameters and nothing else, and then the op alone identifies them. */
static inline bool has_only_tensors(const call *c) {
  const param *p = c->op->params;
  for (int i = 0; i < c->params; i++)
    if (c->attr[i].given ? p[i].type > PARAM_OPERAND || i >= c->inputs || c->in[i].kind != VALUE_TENSOR : i < c->inputs)
      return false;
  return true;
}

static kerf_status compute(call *c) {
  static const computation SINGLE_OP = {lower_call};
  bool updates = c->op->traits & OP_UPDATES;
  request r = {c->context,
               &SINGLE_OP,
               c,
               .argument = c->in,
               .destination = updates ? c->in : c->destination,
               .arguments = c->inputs,
               .destinations = updates ? 1 : c->destinations,
               .device = ANY_DEVICE};
  outcome o;
  const int64_t op_alone = (int64_t)(intptr_t)c->op;
  r.identity = &op_alone;
  r.identity_words = 1;
  if (!has_only_tensors(c)) TRY(identify(c, &r));
  TRY(execute(&r, &o));
  c->out = o.result;
  c->outputs = o.results;
  c->owns = o.are_new;
  return KERF_OK;
}

/* Indices and masks are small, and scripts make them on the CPU. */
static kerf_status compute_with_moved_indices(call *c) {
  value given = c->in[1], moved;
  TRY(transfer(c->context, &given, c->in[0].storage->device, &moved));
  c->in[1] = moved;
  kerf_status status = compute(c);
  c->in[1] = given;
  storage_drop(moved.storage);
  return status;
}

static kerf_status run(call *c) {
  sharing usual = c->op->sharing;
  if (!c->destination && usual != SHARES_NEVER && (usual < SHARES_IF_ABLE || c->op->traits & OP_RESHAPES)) {
    bool is_done;
    TRY(call_rule(c));
    TRY(try_views(c, &is_done));
    if (is_done) return KERF_OK;
  }
  bool moves = c->op->traits & OP_INDEXED && c->in[0].kind == VALUE_TENSOR && c->in[0].storage->device != DEVICE_CPU &&
               c->in[1].kind == VALUE_TENSOR && c->in[1].storage->device == DEVICE_CPU;
  kerf_status status = moves ? compute_with_moved_indices(c) : compute(c);
  /* The rule sees the numbers themselves, so where it too refuses the call, its words are the better ones. */
  if (status != KERF_OK && status != KERF_CANCELLED) {
    kerf_error first = c->context->error;
    if (call_rule(c) == KERF_INVALID) return KERF_INVALID;
    c->context->error = first;
  }
  return status;
}

kerf_status call_run(call *c) {
  kerf_status status = run(c);
  return status == KERF_OK ? status : blame(c->context, status, c->op->name);
}
