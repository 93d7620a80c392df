#include "ops/apply.h"

#include "ops/launch.h"
#include "shape/text.h"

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

typedef struct job {
  call *c;
  int device;
  const value *target; /* the caller's tensors, or NULL */
  char **address; /* of the inputs, then of the targets */
  lazy **in, **out;
  schedule schedule;
  lowering lowering;
} job;

static void open_lowering(job *j) {
  call *c = j->c;
  lower_open(&j->lowering, c->context, &j->schedule, j->device, &c->context->work);
  j->lowering.watch = j->target != NULL;
  for (int64_t i = 0; i < c->inputs; i++) j->in[i] = launch_input(&j->lowering, &c->in[i], i);
}

/* Runs the schedule and closes it. `result` is a number whose value is wanted, or NULL. */
static kerf_status run(job *j, const lazy *result, number *n) {
  execution e;
  storage *scratch = NULL;
  kerf_status status = schedule_prepare(j->c->context, &j->schedule, &e);
  if (status == KERF_OK) status = schedule_run(&j->schedule, &e, j->address, &scratch, &(const command *){NULL});
  if (value_check_read(j->c->context, j->c->in, j->c->inputs) != KERF_OK) status = KERF_INVALID;
  if (status == KERF_OK && result) *n = number_load(&e.scalar[result->scalar], result->spec.dtype);
  storage_drop(scratch);
  schedule_close(&j->schedule);
  return status;
}

static kerf_status measure(job *j) {
  number size;
  open_lowering(j);
  const lazy *result = j->lowering.status ? NULL : j->c->op->measure(&j->lowering, j->c, j->in);
  TRY(lower_close(&j->lowering));
  TRY(run(j, result, &size));
  j->c->measured = size.integer;
  return j->c->op->infer(j->c);
}

static kerf_status write_to_targets(job *j) {
  call *c = j->c;
  launch_addresses(j->target, c->outputs, j->address + c->inputs);
  for (bool staged = false;; staged = true) {
    bool in_part = c->op->traits & OP_KEEPS_REST;
    open_lowering(j);
    for (int64_t i = 1; staged && in_part && i < c->inputs; i++)
      if (c->in[i].kind == VALUE_TENSOR) j->in[i] = lower_snapshot(&j->lowering, j->in[i]);
    call_lower(&j->lowering, c, j->in, j->out);
    launch_store(&j->lowering, j->out, j->target, c->outputs, c->inputs, staged && !in_part);
    TRY(lower_close(&j->lowering));
    if (staged || schedule_is_safe(&j->schedule, j->address)) return run(j, NULL, NULL);
    schedule_close(&j->schedule);
  }
}

/* Whether a lowering has found that strides can express the result. */
static bool share_if_able(job *j) {
  const lazy *y = j->out[0];
  if (j->c->sharing < SHARES_IF_ABLE || j->schedule.commands.count || !lazy_is_in_memory(y)) return false;
  layout where = y->expression.leaf->layout;
  where.offset += j->c->in[0].layout.offset;
  share(j->c, 0, where);
  return true;
}

static kerf_status make_results(job *j) {
  call *c = j->c;
  lowering *l = &j->lowering;
  open_lowering(j);
  call_lower(l, c, j->in, j->out);
  TRY(l->status);
  if (share_if_able(j)) return KERF_OK;
  if (c->sharing == SHARES_OR_FAILS)
    return fail(c->context, "%S with the strides %L can't be seen as %S without a copy; use reshape", &c->in[0].spec,
                c->in[0].layout.stride, (int64_t)c->in[0].spec.rank, &c->out[0].spec);
  if (c->outputs && spec_is_number(&c->out[0].spec)) {
    number n;
    TRY(lower_close(l));
    TRY(run(j, j->out[0], &n));
    return value_of_number(c->context, n, c->out);
  }
  TRY(launch_create(c->context, j->device, c->out, c->outputs));
  launch_addresses(c->out, c->outputs, j->address + c->inputs);
  launch_store(l, j->out, c->out, c->outputs, c->inputs, false);
  kerf_status status = lower_close(l);
  if (status == KERF_OK) status = run(j, NULL, NULL);
  if (status != KERF_OK) launch_drop(c->out, c->outputs);
  c->owns = status == KERF_OK;
  return status;
}

kerf_status call_check_destinations(call *c) {
  if (c->destinations != c->outputs)
    return fail(c->context, "out holds %I tensors, but there are %I pieces", c->destinations, c->outputs);
  for (int64_t i = 0; i < c->outputs; i++)
    TRY(launch_check_fit(c->context, &c->destination[i], &c->out[i].spec, c->op->traits & OP_PIECES ? i + 1 : 0));
  return KERF_OK;
}

static kerf_status find_device(const call *c, int *device) {
  const value *first = NULL;
  TRY(launch_check_devices(c->context, c->in, c->inputs, &first));
  TRY(launch_check_devices(c->context, c->destination, c->destinations, &first));
  *device = first ? first->storage->device : DEVICE_CPU;
  for (int i = 0, count = op_params(c->op); i < count; i++) {
    if (c->op->params[i].type != PARAM_DEVICE || !c->attr[i].given) continue;
    if (first && *device != c->attr[i].first)
      return fail(c->context, "%S is on %s, not on the device asked for", &first->spec,
                  storage_device_name(first->storage));
    *device = (int)c->attr[i].first;
  }
  return KERF_OK;
}

static kerf_status compute(call *c) {
  job j; /* large, and filled in as it is needed */
  j.c = c;
  j.target = c->op->traits & OP_UPDATES ? c->in : c->destination;
  TRY(find_device(c, &j.device));
  size_t values = (size_t)(c->inputs + c->outputs);
  j.address = arena_take(&c->context->work, values * sizeof(char *));
  j.in = arena_take(&c->context->work, values * sizeof(lazy *));
  if (!j.address || !j.in) return KERF_NO_MEMORY;
  j.out = j.in + c->inputs;
  launch_addresses(c->in, c->inputs, j.address);
  if (c->op->measure) TRY(measure(&j));
  TRY(call_check_real(c));
  if (!j.target) return make_results(&j);
  if (c->destination) TRY(call_check_destinations(c));
  TRY(launch_check_writable(c->context, j.target, c->outputs));
  return write_to_targets(&j);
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

static kerf_status apply(call *c) {
  if (!c->destination && is_plain_view(c)) {
    TRY(call_check_real(c));
    make_views(c);
    return KERF_OK;
  }
  if (!c->destination && c->op->traits & OP_RESHAPES && call_check_real(c) == KERF_OK) {
    layout where;
    if (layout_reshape(&c->in[0].layout, c->out[0].spec, (int64_t *)c->out[0].layout.stride, &where)) {
      share(c, 0, where);
      return KERF_OK;
    }
  }

  bool moves = c->op->traits & OP_INDEXED && c->in[0].storage->device != DEVICE_CPU && c->in[1].kind == VALUE_TENSOR &&
               c->in[1].storage->device == DEVICE_CPU;
  return moves ? compute_with_moved_indices(c) : compute(c);
}

kerf_status call_apply(call *c) { return blame(c->context, apply(c), c->op->name); }
