#include "lower/lower.h"
#include "shape/text.h"

static const int64_t ZEROS[KERF_MAX_RANK];

void lower_open(lowering *l, kerf_context *context, schedule *s, int device, arena *keep) {
  *s = (schedule){.device = device};
  l->context = context;
  l->schedule = s;
  l->keep = keep;
  l->status = context_device(context, device, &s->backend);
  l->op = "copy";
  l->origin = l->epoch = l->nested_segments = 0;
  l->watch = l->copy.open = false;
  l->nothing = (lazy){.spec = {.size = ZEROS}, .loop = {.size = ZEROS}};
  l->map.number = 1;
  draft_open(&l->map.draft);
}

kerf_status lower_close(lowering *l) {
  lower_flush(l);
  lower_bands(l);
  if (l->status == KERF_OK) l->status = schedule_finish(l->context, l->schedule, l->keep);

  return l->status;
}

lazy *lower_fail(lowering *l, const char *format, ...) {
  if (l->status != KERF_OK) return &l->nothing;
  text t = text_open(l->context, l->context->error.text, sizeof l->context->error.text);
  va_list arguments;
  va_start(arguments, format);
  text_add_list(&t, format, arguments);
  va_end(arguments);
  l->status = KERF_INVALID;
  return &l->nothing;
}

static void *checked(lowering *l, void *memory) {
  /* Planning a long list or pipeline takes a while, and all of it passes through here. */
  l->status = memory ? context_check_cancelled(l->context) : KERF_NO_MEMORY;
  return l->status ? NULL : memory;
}

void *lower_take(lowering *l, uint64_t bytes) {
  return l->status ? NULL : checked(l, arena_take(&l->context->work, bytes));
}

void *lower_keep(lowering *l, const void *from, uint64_t bytes) {
  return l->status ? NULL : checked(l, from ? arena_copy(l->keep, from, (size_t)bytes) : arena_take(l->keep, bytes));
}

void *lower_append(lowering *l, arena *memory, arena_list *list, size_t item_bytes) {
  return l->status ? NULL : checked(l, arena_append(memory, list, item_bytes));
}

int32_t lower_slot(lowering *l, slot wanted) {
  slot *added = lower_append(l, l->keep, &l->schedule->slots, sizeof *added);
  if (!added) return 0;
  *added = wanted;
  added->first_epoch = l->epoch;
  added->last_epoch = -1;
  return (int32_t)l->schedule->slots.count - 1;
}

int32_t lower_scalar(lowering *l, uint64_t bits) {
  uint64_t *added = lower_append(l, l->keep, &l->schedule->scalars, sizeof *added);
  if (!added) return 0;
  *added = bits;
  return (int32_t)l->schedule->scalars.count - 1;
}

static place nowhere(void) { return (place){.layout = {.spec = {.size = ZEROS}, .stride = ZEROS}}; }

place lower_external(lowering *l, slot_kind kind, int64_t address, const layout *shape) {
  place p = {*shape, lower_slot(l, (slot){kind, .source = (int32_t)address, .data = shape})};
  p.layout.offset = 0;
  p.layout.spec.weak = false;
  return p;
}

place lower_scratch(lowering *l, spec shape) {
  if (!spec_fits(&shape)) lower_fail(l, "an intermediate %S is too large", &shape);
  int64_t *stride = lower_take(l, (uint64_t)shape.rank * sizeof *stride);
  if (!stride) return nowhere();
  shape.weak = false;
  return (place){layout_contiguous(shape, stride), lower_slot(l, (slot){SLOT_SCRATCH, .bytes = spec_bytes(&shape)})};
}

place lower_part(lowering *l, const place *whole, const view *v, spec shape) {
  int64_t *size = lower_take(l, 2 * (uint64_t)shape.rank * sizeof *size);
  if (!size) return nowhere();
  for (int i = 0; i < shape.rank; i++) size[i] = shape.size[i];
  shape.size = size;
  return (place){layout_view(&whole->layout, v, shape, size + shape.rank), whole->slot};
}

place lower_stretch(lowering *l, const place *whole, int axis, int64_t start, int64_t length) {
  place part = *whole;
  int64_t *size = lower_take(l, (uint64_t)part.layout.spec.rank * sizeof *size);
  if (!size) return nowhere();
  for (int i = 0; i < part.layout.spec.rank; i++) size[i] = i == axis ? length : part.layout.spec.size[i];
  part.layout.spec.size = size;
  part.layout.offset += start * part.layout.stride[axis];
  return part;
}

static void add_touch(lowering *l, arena_list *list, layout where, int32_t address, int32_t map) {
  size_t bytes = (size_t)where.spec.rank * sizeof(int64_t);
  if (l->keep != &l->context->work) {
    where.spec.size = lower_keep(l, where.spec.size, bytes);
    where.stride = lower_keep(l, where.stride, bytes);
  }
  touch *added = lower_append(l, l->keep, list, sizeof *added);
  if (added) *added = (touch){where, layout_span(&where), address, l->epoch, map};
}

static double distinct_bytes(const layout *where) {
  int64_t bytes = dtype_width(where->spec.dtype);
  for (int i = 0; i < where->spec.rank; i++) bytes *= where->stride[i] ? where->spec.size[i] : 1;
  return (double)bytes;
}

void lower_reads(lowering *l, const place *p, int32_t map) {
  if (l->status) return;
  l->schedule->bytes_read += distinct_bytes(&p->layout);
  slot *s = schedule_slot(l->schedule, p->slot);
  bool moving = s->kind == SLOT_MOVING;
  if (moving) s = schedule_slot(l->schedule, s->source);
  s->last_epoch = l->epoch;
  if (!l->watch || s->kind != SLOT_INPUT) return;
  layout read = moving ? *(const layout *)s->data : p->layout;
  if (moving) read.offset = 0;
  add_touch(l, &l->schedule->reads, read, s->source, moving ? 0 : map);
}

void lower_writes(lowering *l, const place *p, int32_t map) {
  if (l->status) return;
  l->schedule->bytes_written += distinct_bytes(&p->layout);
  slot *s = schedule_slot(l->schedule, p->slot);
  s->last_epoch = l->epoch;
  if (l->watch && s->kind == SLOT_OUTPUT) add_touch(l, &l->schedule->writes, p->layout, s->source, map);
}

void lower_action(lowering *l, host_action action, const void *job, size_t bytes) {
  job = lower_keep(l, job, bytes);
  command *added = lower_append(l, l->keep, &l->schedule->commands, sizeof *added);
  if (added)
    *added = (command){action, job, .op = l->op, .epoch = l->epoch, .first_origin = l->origin, .origin = l->origin};
}

void lower_plan(lowering *l, const kerf_plan *plan) {
  if (l->status) return;
  const kerf_device *device = l->schedule->backend;
  if (device->plan_kinds >> plan->kind & 1) {
    lower_action(l, NULL, plan, sizeof *plan);
    return;
  }
  lower_fail(l, "there is no kernel for this on %s; move the tensor with to \"cpu\" first", device->name);
  l->status = KERF_UNSUPPORTED;
}
