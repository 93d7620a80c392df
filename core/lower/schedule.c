#include "lower/schedule.h"

#include "plan/work.h"

enum { SMALL_SCRATCH_BYTES = 64 << 10, TRACKED_REGIONS = 64, MAX_OVERLAP_TESTS = 1 << 16 };

static int64_t aligned(int64_t bytes) { return (bytes + KERF_ALIGNMENT - 1) & -(int64_t)KERF_ALIGNMENT; }

/* Sums saturate; no allocator grants DIM_LIMIT bytes. */
static int64_t extend(int64_t *total, int64_t bytes) {
  int64_t offset = *total;
  *total = bytes > DIM_LIMIT - offset ? DIM_LIMIT : aligned(offset + bytes);
  return offset;
}

typedef struct region {
  int64_t offset, end;
  int32_t last_epoch;
} region;

/* The scratch memory that is in use, in the order of its addresses. */
typedef struct regions {
  region item[TRACKED_REGIONS];
  int count;
} regions;

static void drop_finished(regions *r, int32_t epoch) {
  int kept = 0;
  for (int i = 0; i < r->count; i++)
    if (r->item[i].last_epoch >= epoch) r->item[kept++] = r->item[i];
  r->count = kept;
}

/* Tracking few regions keeps the layout linear. The two that span least become one, which lasts as long as either. */
static void merge_closest(regions *r) {
  region *best = r->item, *last = r->item + --r->count;
  for (region *next = best; next < last; next++)
    if (next[1].end - next->offset < best[1].end - best->offset) best = next;
  best->end = best[1].end;
  if (best[1].last_epoch > best->last_epoch) best->last_epoch = best[1].last_epoch;
  memmove(best + 1, best + 2, (size_t)(last - best - 1) * sizeof *best);
}

/* Each intermediate takes the first gap that holds it. Gaps join, so one that grows little by little finds room too. */
static void lay_out_scratch(schedule *s) {
  regions r;
  r.count = 0;
  for (int32_t i = 0; i < s->slots.count; i++) {
    slot *wanted = schedule_slot(s, i);
    if (wanted->kind != SLOT_SCRATCH) continue;
    drop_finished(&r, wanted->first_epoch);
    if (r.count == TRACKED_REGIONS) merge_closest(&r);
    int at = 0;
    int64_t end = 0;
    while (at < r.count && r.item[at].offset - end < wanted->bytes) end = r.item[at++].end;
    wanted->offset = extend(&end, wanted->bytes);
    memmove(&r.item[at + 1], &r.item[at], (size_t)(r.count++ - at) * sizeof(region));
    r.item[at] = (region){wanted->offset, end, wanted->last_epoch};
    if (end > s->scratch_bytes) s->scratch_bytes = end;
  }
}

static bool is_used_constant(const slot *s) { return s->kind == SLOT_CONSTANT && s->last_epoch >= 0; }

static kerf_status upload_constants(kerf_context *context, schedule *s) {
  int64_t bytes = 0;
  for (int32_t i = 0; i < s->slots.count; i++)
    if (is_used_constant(schedule_slot(s, i))) schedule_slot(s, i)->offset = extend(&bytes, schedule_slot(s, i)->bytes);
  if (!bytes) return KERF_OK;
  TRY(storage_create(context, s->device, bytes, &s->constants));
  kerf_device *device = context->device[s->device];
  for (int32_t i = 0; i < s->slots.count; i++) {
    slot *constant = schedule_slot(s, i);
    if (!is_used_constant(constant)) continue;
    char *address = s->constants->data + constant->offset;
    TRY(device->upload(device, address, constant->data, constant->bytes, &context->error));
    constant->data = address;
  }
  return KERF_OK;
}

kerf_status schedule_finish(kerf_context *context, schedule *s, arena *memory) {
  kerf_device *device = s->backend;
  lay_out_scratch(s);
  int64_t workspace = 0;
  for (; s->prepared < s->commands.count; s->prepared++) {
    command *next = (command *)s->commands.item + s->prepared;
    if (next->action) continue;
    next->kernel = (kerf_kernel){next->job};
    TRY(device->prepare(device, &next->kernel, memory, &context->error));
    s->work += plan_work(next->job);
    if (next->kernel.workspace > workspace) workspace = next->kernel.workspace;
  }
  s->workspace_offset = extend(&s->scratch_bytes, workspace);
  return device->is_host ? KERF_OK : upload_constants(context, s);
}

void schedule_close(schedule *s) {
  for (; s->prepared && s->backend->forget; s->prepared--) {
    const command *last = (const command *)s->commands.item + s->prepared - 1;
    if (!last->action) s->backend->forget(s->backend, &last->kernel);
  }
  storage_drop(s->constants);
  s->constants = NULL;
}

static bool same_elements(const layout *a, const layout *b, int64_t distance) {
  if (a->offset != b->offset + distance || dtype_width(a->spec.dtype) != dtype_width(b->spec.dtype)) return false;
  for (int i = 0; i < a->spec.rank; i++)
    if (a->spec.size[i] != 1 && a->stride[i] != b->stride[i]) return false;
  return true;
}

static int64_t distance_between(char *const *address, const touch *from, const touch *to) {
  return address_distance(address[from->address], address[to->address]);
}

static inline span span_of(const touch *t, char *const *address) {
  int64_t base = (int64_t)(uintptr_t)address[t->address];
  return (span){base + t->span.low, base + t->span.high};
}

/* Holding each of many touches against the extent of the others settles most cases without testing pairs. */
static inline bool lie_outside(const arena_list *many, const arena_list *others, char *const *address) {
  span all = {INT64_MAX, INT64_MIN};
  for (int64_t i = 0; i < others->count; i++) {
    span one = span_of((const touch *)others->item + i, address);
    if (one.low < all.low) all.low = one.low;
    if (one.high > all.high) all.high = one.high;
  }
  for (int64_t i = 0; i < many->count; i++) {
    span one = span_of((const touch *)many->item + i, address);
    if (one.low < all.high && all.low < one.high) return false;
  }
  return true;
}

bool schedule_is_safe(const schedule *s, char *const *address) {
  const arena_list *more = s->reads.count > s->writes.count ? &s->reads : &s->writes;
  const arena_list *fewer = more == &s->reads ? &s->writes : &s->reads;
  if (fewer->count == 0 || lie_outside(more, fewer, address) || lie_outside(fewer, more, address)) return true;
  if (s->reads.count * s->writes.count > MAX_OVERLAP_TESTS) return false;
  for (int64_t w = 0; w < s->writes.count; w++) {
    const touch *write = (const touch *)s->writes.item + w;
    for (int64_t r = 0; r < s->reads.count; r++) {
      const touch *read = (const touch *)s->reads.item + r;
      int64_t distance = distance_between(address, write, read);
      if (read->epoch < write->epoch) continue;
      if (read->map && read->map == write->map && same_elements(&write->layout, &read->layout, distance)) continue;
      if (layout_overlaps(&write->layout, &read->layout, distance)) return false;
    }
  }
  return true;
}

kerf_status schedule_open_run(kerf_context *context, const schedule *s, execution *e) {
  *e = (execution){context, s->device, arena_take(&context->work, (uint64_t)s->slots.count * sizeof(char *)),
                   arena_copy(&context->work, s->scalars.item, (size_t)s->scalars.count * sizeof(uint64_t))};
  return e->buffer && e->scalar ? KERF_OK : KERF_NO_MEMORY;
}

static kerf_status find_scratch(kerf_context *context, const schedule *s, storage **kept, char **memory) {
  if (s->scratch_bytes == 0 || (s->device == DEVICE_CPU && s->scratch_bytes <= SMALL_SCRATCH_BYTES)) {
    *memory = arena_take(&context->work, (uint64_t)s->scratch_bytes + KERF_ALIGNMENT);
    if (!*memory) return KERF_NO_MEMORY;
    *memory += -(uintptr_t)*memory % KERF_ALIGNMENT;
    return KERF_OK;
  }
  if (!*kept || (*kept)->device != s->device || (*kept)->bytes < s->scratch_bytes) {
    storage_drop(*kept);
    *kept = NULL;
    TRY(storage_create(context, s->device, s->scratch_bytes, kept));
  }
  *memory = (*kept)->data;
  return KERF_OK;
}

kerf_status schedule_run(const schedule *s, execution *e, char *const *address, storage **scratch,
                         const command **failed) {
  char *memory;

  TRY(find_scratch(e->context, s, scratch, &memory));
  for (int32_t i = 0; i < s->slots.count; i++) {
    const slot *next = schedule_slot(s, i);
    if (next->kind == SLOT_INPUT || next->kind == SLOT_OUTPUT) {
      e->buffer[i] = address[next->source];
    } else {
      e->buffer[i] = next->kind == SLOT_CONSTANT ? (char *)next->data : memory + next->offset;
    }
  }
  kerf_device *device = s->backend;
  const kerf_frame frame = {e->buffer, e->scalar, memory + s->workspace_offset};
  if (device->enter) TRY(device->enter(device, &e->context->error));
  kerf_status status = KERF_OK;
  for (int64_t i = 0; i < s->commands.count && status == KERF_OK; i++) {
    const command *next = (const command *)s->commands.item + i;
    status = next->action ? next->action(e, next->job) : device->run(device, &next->kernel, &frame, &e->context->error);
    i += e->skips;
    e->skips = false;
    if (status == KERF_OK) status = context_check_cancelled(e->context);
    if (status != KERF_OK) *failed = next;
  }
  if (device->leave) device->leave(device);
  return status;
}

kerf_status execution_read(const execution *e, void *to, const void *from, int64_t bytes) {
  kerf_device *device = e->context->device[e->device];
  return device->download(device, to, from, bytes, &e->context->error);
}
