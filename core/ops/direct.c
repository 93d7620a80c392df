#include "ops/direct.h"

#include "ops/launch.h"
#include "plan/nest.h"

/* The CPU's moves need no workspace, and never fail. */
static void run(kerf_context *context, const kerf_plan *plan, char *const *buffer, const uint64_t *scalar) {
  kerf_device *cpu = context->device[DEVICE_CPU];
  (void)cpu->run(cpu, plan, &(kerf_frame){buffer, scalar, NULL}, &context->error);
}

static bool is_writable(const value *v) {
  return direct_reaches(v) && !v->storage->read_only && !layout_overlaps_itself(&v->layout);
}

static bool is_alike(const spec *a, const spec *b) { return a->dtype == b->dtype && spec_same_shape(a, b); }

void direct_copy(kerf_context *context, const value *to, const value *from) {
  kerf_plan plan;
  plan.kind = KERF_PLAN_COPY;
  nest_copy(&plan.copy, &(place){to->layout, 0}, &(place){from->layout, 1});
  run(context, &plan, (char *[]){to->storage->data, from->storage->data}, NULL);
}

bool direct_assign(kerf_context *context, const value *to, const value *from) {
  if (!direct_reaches(from) || !is_writable(to) || to->storage == from->storage || !is_alike(&to->spec, &from->spec))
    return false;
  direct_copy(context, to, from);
  return true;
}

bool direct_fill(kerf_context *context, const value *to, number n) {
  uint64_t element = 0;
  if (!is_writable(to) || !number_store(n, to->spec.dtype, &element)) return false;
  kerf_plan plan;
  plan.kind = KERF_PLAN_FILL;
  nest_fill(&plan.fill, &(place){to->layout, 0}, 0);
  run(context, &plan, &to->storage->data, &element);
  return true;
}

static bool are_packed(const value *v, int64_t count, kerf_dtype dtype) {
  for (int64_t i = 0; i < count; i++)
    if (!direct_reaches(&v[i]) || v[i].spec.dtype != dtype || !layout_is_contiguous(&v[i].layout)) return false;
  return true;
}

static bool suit_as_destinations(call *c) {
  if (c->destinations != c->outputs || !are_packed(c->destination, c->outputs, c->in->spec.dtype)) return false;
  for (int64_t i = 0; i < c->outputs; i++) {
    if (!is_alike(&c->destination[i].spec, &c->out[i].spec)) return false;
    for (int64_t k = 0; k < c->inputs; k++)
      if (c->destination[i].storage == c->in[k].storage) return false;
  }
  return launch_check_writable(c->context, c->destination, c->outputs) == KERF_OK;
}

static bool make_results(call *c) {
  for (int64_t i = 0; i < c->outputs; i++)
    if (!spec_fits(&c->out[i].spec) || spec_count(&c->out[i].spec) == 0) return false;
  c->owns = launch_create(c->context, DEVICE_CPU, c->out, c->outputs) == KERF_OK;
  return c->owns;
}

/* The whole is [rows, its bytes from the axis on], and so is each piece. */
bool direct_pieces(call *c) {
  bool joins = c->op == &op_concat || c->op == &op_stack;
  int64_t count = joins ? c->inputs : c->outputs;
  if (!(joins || c->cut) || count < 2 || !are_packed(c->in, c->inputs, c->in->spec.dtype)) return false;
  kerf_piece *piece = arena_take(&c->context->work, (size_t)count * sizeof *piece);
  char **buffer = arena_take(&c->context->work, (size_t)(count + 1) * sizeof *buffer);
  if (!piece || !buffer || !(c->destination ? suit_as_destinations(c) : make_results(c))) return false;
  const value *target = c->destination ? c->destination : c->out;
  const value *whole = joins ? target : c->in, *part = joins ? c->in : target;
  int64_t rows = 1, position = 0;
  for (int a = 0; a < c->axis; a++) rows *= whole->spec.size[a];
  for (int64_t i = 0; i < count; i++) {
    int64_t bytes = spec_bytes(&part[i].spec) / rows;
    piece[i] = (kerf_piece){(int32_t)i + 1, 0, {bytes}, position, bytes};
    buffer[i + 1] = value_address(&part[i]);
    position += bytes;
  }
  buffer[0] = value_address(whole);
  kerf_plan plan;
  plan.kind = KERF_PLAN_PIECES;
  kerf_pieces_plan *p = &plan.pieces;
  p->nest.rank = rows > 1;
  p->nest.size[0] = rows;
  p->joins = joins;
  p->whole.slot = 0;
  p->whole.offset = 0;
  p->whole.stride[0] = spec_bytes(&whole->spec) / rows;
  p->count = count;
  p->piece = piece;
  run(c->context, &plan, buffer, NULL);
  return true;
}
