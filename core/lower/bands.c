/* A softmax reads each row three times, and a layer norm twice. When consecutive maps and reductions keep to their own
   rows, they run together on a band of rows at a time, and their intermediates never leave the cache. Each value is
   computed just as it would be in separate passes. */
#include <stdlib.h>

#include "lower/lower.h"
#include "plan/work.h"

enum { BAND_BYTES = 160 << 10, LEAST_BANDS = 6, LEAST_WORK = 1 << 14 };

/* One plan's access to one buffer. */
typedef struct use {
  const kerf_plan *plan;
  const kerf_access *access;
  int rank;
  bool writes;
} use;

typedef struct group {
  const schedule *schedule;
  const command *first;
  int plans, uses;
  int64_t rows, band_rows;
  use use[KERF_MAX_BAND_BUFFERS];
} group;

static const kerf_nest *nest_of(const kerf_plan *p) {
  return p->kind == KERF_PLAN_MAP ? &p->map.nest : &p->reduce.nest;
}
static const kerf_program *program_of(const kerf_plan *p) {
  return p->kind == KERF_PLAN_MAP ? &p->map.program : &p->reduce.program;
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

/* A plan's outermost axis may hold several of its points for each row. */
static int64_t points_per_row(const group *g, const kerf_plan *p) { return nest_of(p)->size[0] / g->rows; }
static int64_t advance(const group *g, const use *u) { return u->access->stride[0] * points_per_row(g, u->plan); }

static span first_row(const group *g, const use *u) {
  span row = {u->access->offset, u->access->offset + dtype_width(u->access->dtype)};
  for (int a = 0; a < u->rank; a++) {
    int64_t reach = ((a ? nest_of(u->plan)->size[a] : points_per_row(g, u->plan)) - 1) * u->access->stride[a];
    *(reach < 0 ? &row.low : &row.high) += reach;
  }
  return row;
}

/* What all the plans together do to the buffer of one use. */
typedef struct traffic {
  span row;
  bool is_first, is_written, is_shared, in_step;
} traffic;

static traffic traffic_of(const group *g, const use *u) {
  traffic t = {first_row(g, u), .is_first = true, .in_step = true};
  for (const use *other = g->use; other < g->use + g->uses; other++) {
    if (other->access->slot != u->access->slot) continue;
    span row = first_row(g, other);
    t.row = (span){row.low < t.row.low ? row.low : t.row.low, row.high > t.row.high ? row.high : t.row.high};
    t.is_first &= other >= u;
    t.is_written |= other->writes;
    t.is_shared |= other->plan != u->plan;
    t.in_step &= advance(g, other) == advance(g, u);
  }
  return t;
}

static bool add_plan(group *g) {
  const command *next = g->first + g->plans;
  const kerf_plan *p = next->job;
  if (next->action || !(p->kind == KERF_PLAN_MAP ? p->map.nest.rank : p->kind == KERF_PLAN_REDUCE && p->reduce.kept))
    return false;
  const kerf_program *program = program_of(p);
  if (g->uses + program->operands + 1 > KERF_MAX_BAND_BUFFERS) return false;
  for (int i = 0; i < program->operands; i++)
    g->use[g->uses++] = (use){p, &program->operand[i], nest_of(p)->rank, i >= program->loads};
  if (p->kind == KERF_PLAN_REDUCE) g->use[g->uses++] = (use){p, &p->reduce.to, p->reduce.kept, true};
  g->rows = common_divisor(nest_of(p)->size[0], g->rows);
  g->plans++;
  return true;
}

/* The rows of a band, or 0 if the plans can't go by bands. `gains` is whether one finds what another left in the cache.
 */
static int64_t find_band_rows(const group *g, bool *gains) {
  double row_bytes = 1;
  *gains = false;
  for (const use *u = g->use; u < g->use + g->uses; u++) {
    traffic t = traffic_of(g, u);
    int64_t pitch = llabs(advance(g, u)), extent = t.row.high - t.row.low;
    if (t.is_written && t.is_shared && !(t.in_step && extent <= pitch)) return 0;
    if (t.is_first && pitch) row_bytes += (double)(extent > pitch ? extent : pitch);
    *gains |= t.is_shared && pitch;
  }
  int64_t band_rows = (int64_t)(BAND_BYTES / row_bytes);
  if (band_rows >= 64) band_rows &= -64; /* whole vectors, and whole cache lines for each thread */
  while (band_rows >= 2 && g->rows % band_rows == 1) band_rows--; /* a nest has no axis of 1 */
  return band_rows >= 2 && g->rows / band_rows >= LEAST_BANDS ? band_rows : 0;
}

static bool find_group(group *g, const schedule *s, int64_t first) {
  *g = (group){s, (const command *)s->commands.item + first};
  int64_t rows = 0;
  int plans = 0, uses = 0;
  if (g->first->action || plan_work(g->first->job) < LEAST_WORK) return false;
  while (g->plans < KERF_MAX_BAND_PLANS && first + g->plans < s->commands.count && add_plan(g)) {
    bool gains;
    int64_t band_rows = g->plans > 1 ? find_band_rows(g, &gains) : 0;
    if (band_rows && gains) plans = g->plans, uses = g->uses, rows = g->rows, g->band_rows = band_rows;
  }
  g->plans = plans, g->uses = uses, g->rows = rows;
  return plans > 0;
}

/* The epochs of the nearest commands that may use memory, before the group and after it. */
typedef struct neighbours {
  int32_t before, after;
} neighbours;

static kerf_band_buffer place_buffer(const group *g, const use *u, neighbours n, kerf_bands_plan *bands,
                                     const kerf_band_buffer *buffer) {
  const slot *s = schedule_slot(g->schedule, u->access->slot);
  traffic t = traffic_of(g, u);
  kerf_band_buffer b = {false, u->access->slot, advance(g, u)};
  b.is_private = s->kind == SLOT_SCRATCH && t.is_written && t.is_shared && b.advance > 0 && s->first_epoch > n.before &&
                 s->last_epoch < n.after;
  if (!b.is_private) return b;
  for (const use *earlier = g->use; earlier < u; earlier++)
    if (earlier->access->slot == b.slot) return buffer[earlier - g->use];
  b.offset = bands->private_bytes;
  bands->private_bytes += (t.row.low + b.advance * g->band_rows + KERF_ALIGNMENT - 1) & -KERF_ALIGNMENT;
  return b;
}

/* The group's plans for that many rows, with each access in a slot of its own. */
static const kerf_plan *cut_plans(lowering *l, const group *g, int64_t rows) {
  kerf_plan *cut = lower_keep(l, NULL, (uint64_t)g->plans * sizeof *cut);
  for (int32_t i = 0, slot_number = 0; i < g->plans && l->status == KERF_OK; i++) {
    const kerf_plan *whole = g->first[i].job;
    cut[i] = *whole;
    kerf_program *program = (kerf_program *)program_of(&cut[i]);
    kerf_access *operand = lower_keep(l, program->operand, (uint64_t)program->operands * sizeof *operand);
    if (!operand) break;
    program->operand = operand;
    for (int k = 0; k < program->operands; k++) operand[k].slot = slot_number++;
    if (whole->kind == KERF_PLAN_REDUCE) cut[i].reduce.to.slot = slot_number++;
    ((kerf_nest *)nest_of(&cut[i]))->size[0] = rows * points_per_row(g, whole);
  }
  return cut;
}

/* The group's first band is finished before its last is begun, so all that it reads is in use until its end. */
static void extend_lifetimes(const group *g, const kerf_band_buffer *buffer, int64_t *next_read) {
  const schedule *s = g->schedule;
  int32_t first = g->first->epoch, last = g->first[g->plans - 1].epoch;
  for (int i = 0; i < g->uses; i++) {
    slot *used = schedule_slot(s, buffer[i].slot);
    if (used->kind == SLOT_MOVING) used = schedule_slot(s, used->source);
    if (buffer[i].is_private) used->bytes = 0;
    if (used->last_epoch < last) used->last_epoch = last;
  }
  touch *read = s->reads.item;
  while (*next_read < s->reads.count && read[*next_read].epoch < first) ++*next_read;
  for (; *next_read < s->reads.count && read[*next_read].epoch < last; ++*next_read) read[*next_read].epoch = last;
}

static command join(lowering *l, const group *g, neighbours n, int64_t *next_read) {
  command joined = g->first[g->plans - 1];
  kerf_band_buffer *buffer = lower_keep(l, NULL, (uint64_t)g->uses * sizeof *buffer);
  if (!buffer) return joined;
  kerf_plan plan = {KERF_PLAN_BANDS, .bands = {g->rows, g->band_rows, 0, g->plans, g->uses, .buffer = buffer}};
  for (int i = 0; i < g->uses; i++) buffer[i] = place_buffer(g, &g->use[i], n, &plan.bands, buffer);
  plan.bands.band = cut_plans(l, g, g->band_rows);
  if (g->rows % g->band_rows) plan.bands.rest = cut_plans(l, g, g->rows % g->band_rows);
  extend_lifetimes(g, buffer, next_read);
  joined.job = lower_keep(l, &plan, sizeof plan);
  joined.first_origin = g->first->first_origin;
  return joined;
}

void lower_bands(lowering *l) {
  schedule *s = l->schedule;
  if (l->status || s->commands.count < 2 || !(s->backend->plan_kinds >> KERF_PLAN_BANDS & 1)) return;
  command *list = s->commands.item;
  int64_t kept = 0, next_read = 0;
  int32_t before = -1;
  for (int64_t i = 0; i < s->commands.count && l->status == KERF_OK;) {
    group g;
    bool joins = find_group(&g, s, i);
    int64_t end = i + (joins ? g.plans : 1);
    command next =
        joins ? join(l, &g, (neighbours){before, end < s->commands.count ? list[end].epoch : INT32_MAX}, &next_read)
              : list[i];
    if (!next.action || next.moves_data) before = next.epoch;
    list[kept++] = next;
    i = end;
  }
  s->commands.count = kept;
}
