/* Writes a reduction's kernel. A thread keeps a running total for each kept point of its tile, and the lanes of a row
   then merge theirs through shared memory. */
#include <string.h>

#include "ptx_program.h"

typedef struct partial {
  ptx_name value, position;
} partial;

typedef struct reducer {
  tile_writer tile;
  kerf_dtype dtype; /* of the totals */
  bool seeks_position;
  int count, total_of[TILE_POINTS];
  partial total[TILE_POINTS];
  ptx_name thread, row, lane, lanes, part;
} reducer;

static void start_totals(reducer *r) {
  ptx_writer *w = r->tile.w;
  const cuda_recipe *recipe = r->tile.recipe;
  int across = recipe->is_kept[ACROSS] ? recipe->extent[ACROSS] : 1;
  r->count = across * (recipe->is_kept[ALONG] ? recipe->extent[ALONG] : 1);
  for (int p = 0; p < recipe_points(recipe); p++)
    r->total_of[p] = p % across + (recipe->is_kept[ALONG] ? p / recipe->extent[ACROSS] * across : 0);
  for (int n = 0; n < r->count; n++) {
    r->total[n].value = PTX_ARGUMENT(w, ptx_kind_for(r->dtype), identity);
    r->total[n].position = r->seeks_position ? ptx_make(w, PTX_64, "mov.b64 ^, -1") : PTX_NONE;
  }
}

static ptx_name is_better(const reducer *r, ptx_name a, ptx_name b) {
  const char *name = r->tile.recipe->reduction == KERF_REDUCE_ARGMIN ? "undercuts" : "exceeds";
  return ptx_make(r->tile.w, PTX_PREDICATE, "setp.ne.u32 ^, $, 0", ptx_apply(r->tile.w, PTX_32, name, r->dtype, a, b));
}

/* Ties go to the lower position, so positions may be met in any order. */
static ptx_name takes_over(const reducer *r, partial total, partial other, ptx_name guard) {
  ptx_writer *w = r->tile.w;
  ptx_name wins = is_better(r, other.value, total.value), loses = is_better(r, total.value, other.value);
  ptx_name takes = ptx_make(w, PTX_PREDICATE, "setp.ge.u64 ^, $, $", other.position, total.position);
  ptx_add(w, "or.pred $, $, $", takes, takes, loses);
  ptx_add(w, "not.pred $, $", takes, takes);
  ptx_add(w, "or.pred $, $, $", takes, takes, wins);
  if (guard != PTX_NONE) ptx_add(w, "and.pred $, $, $", takes, takes, guard);
  return takes;
}

static void merge(const reducer *r, partial total, partial other, ptx_name guard) {
  static const char *const STEPS[] = {[KERF_REDUCE_SUM] = "add",
                                      [KERF_REDUCE_MEAN] = "add",
                                      [KERF_REDUCE_ROOT_MEAN] = "add",
                                      [KERF_REDUCE_MIN] = "least",
                                      [KERF_REDUCE_MAX] = "greatest"};
  ptx_writer *w = r->tile.w;
  if (r->seeks_position) {
    guard = takes_over(r, total, other, guard);
    ptx_add(w, "?mov.b64 $, $", guard, total.position, other.position);
  } else {
    other.value =
        ptx_apply(w, ptx_kind_for(r->dtype), STEPS[r->tile.recipe->reduction], r->dtype, total.value, other.value);
  }
  ptx_add(w, "?mov.b# $, $", guard, ptx_bits(total.value), total.value, other.value);
}

/* The `log` bits of the thread's number from `shift` up. */
static ptx_name thread_field(const reducer *r, ptx_name shift, ptx_name log) {
  return ptx_make(r->tile.w, PTX_32, "bfe.u32 ^, $, $, $", r->thread, shift, log);
}

static void find_row_and_lane(reducer *r) {
  ptx_writer *w = r->tile.w;
  ptx_name block = ptx_make(w, PTX_32, "mov.u32 ^, %ctaid.x");
  ptx_name row_block = ptx_divide(w, block, (int)offsetof(recipe_arguments, by_parts));
  ptx_name first_block = ptx_make(w, PTX_32, "mul.lo.u32 ^, $, $", row_block, PTX_ARGUMENT(w, PTX_32, parts));
  ptx_name row_log = PTX_ARGUMENT(w, PTX_32, row_log), lane_log = PTX_ARGUMENT(w, PTX_32, lane_log);
  r->part = ptx_make(w, PTX_32, "sub.u32 ^, $, $", block, first_block);
  r->thread = ptx_make(w, PTX_32, "mov.u32 ^, %tid.x");
  r->row = ptx_make(w, PTX_32, "shl.b32 ^, $, $", row_block, row_log);
  ptx_add(w, "add.u32 $, $, $", r->row, r->row, thread_field(r, PTX_ARGUMENT(w, PTX_32, row_shift), row_log));
  r->lane = thread_field(r, PTX_ARGUMENT(w, PTX_32, lane_shift), lane_log);
  r->lanes = ptx_make(w, PTX_32, "shl.b32 ^, 1, $", lane_log);
}

static void merge_tile(reducer *r) {
  tile_writer *t = &r->tile;
  const cuda_recipe *recipe = t->recipe;
  tile_value position = {{0}};
  if (r->seeks_position)
    position = recipe->role == ROLE_FINISH_REDUCTION ? t->value[1] : ptx_tile_track(t, recipe->operands + POSITION);
  for (int p = 0; p < recipe_points(recipe); p++) {
    partial other = {ptx_cast(t->w, r->dtype, recipe->dtype, t->value[recipe->result].at[p]), position.at[p]};
    merge(r, r->total[r->total_of[p]], other, t->exists[p]);
  }
}

static void reduce_row(reducer *r, ptx_name has_no_row) {
  tile_writer *t = &r->tile;
  ptx_writer *w = t->w;
  ptx_name row_origin[BOX_TRACKS], again = ptx_new(w, PTX_LABEL), done = ptx_new(w, PTX_LABEL);
  memcpy(row_origin, t->origin, sizeof row_origin);
  ptx_name number = ptx_make(w, PTX_32, "mad.lo.u32 ^, $, $, $", r->part, r->lanes, r->lane);
  ptx_name step = ptx_make(w, PTX_32, "mul.lo.u32 ^, $, $", r->lanes, PTX_ARGUMENT(w, PTX_32, parts));
  ptx_name length = PTX_ARGUMENT(w, PTX_32, length);
  ptx_add(w, "?bra $", has_no_row, done);
  ptx_add(w, "?bra $", ptx_make(w, PTX_PREDICATE, "setp.ge.u32 ^, $, $", number, length), done);
  ptx_place(w, again);
  ptx_tile_advance(t, number, t->recipe->kept_rank, t->recipe->rank);
  ptx_tile_find_edge(t, t->recipe->is_ragged);
  ptx_tile_run_program(t);
  merge_tile(r);
  ptx_add(w, "add.u32 $, $, $", number, number, step);
  ptx_add(w, "?bra $", ptx_make(w, PTX_PREDICATE, "setp.lt.u32 ^, $, $", number, length), again);
  ptx_place(w, done);
  memcpy(t->origin, row_origin, sizeof row_origin);
}

/* Total n's values lie together, one for each thread, and then its positions. */
static int shared_offset(int n, bool is_position) { return (2 * n + is_position) * BLOCK_THREADS * PARTIAL_BYTES / 2; }

static void share_totals(const reducer *r, ptx_name mine, ptx_name guard) {
  for (int n = 0; n < r->count; n++) {
    const partial *total = &r->total[n];
    ptx_add(r->tile.w, "?st.shared.b# [$+#], $", guard, ptx_bits(total->value), mine, shared_offset(n, false),
            total->value);
    if (r->seeks_position)
      ptx_add(r->tile.w, "?st.shared.b64 [$+#], $", guard, mine, shared_offset(n, true), total->position);
  }
}

static void merge_shared_totals(const reducer *r, ptx_name theirs) {
  ptx_writer *w = r->tile.w;
  for (int n = 0; n < r->count; n++) {
    partial other = {ptx_make(w, ptx_kind_for(r->dtype), "ld.shared.b# ^, [$+#]", ptx_bits(r->total[n].value), theirs,
                              shared_offset(n, false))};
    if (r->seeks_position)
      other.position = ptx_make(w, PTX_64, "ld.shared.b64 ^, [$+#]", theirs, shared_offset(n, true));
    merge(r, r->total[n], other, PTX_NONE);
  }
}

/* Leaves each row's totals in its lane 0. In each round the upper half of the remaining lanes hands over. */
static void merge_lanes(const reducer *r) {
  ptx_writer *w = r->tile.w;
  ptx_name again = ptx_new(w, PTX_LABEL), done = ptx_new(w, PTX_LABEL);
  ptx_name mine = ptx_make(w, PTX_32, "mov.u32 ^, shared_memory"), half = ptx_make(w, PTX_32, "mov.b32 ^, $", r->lanes);
  ptx_name lane_shift = PTX_ARGUMENT(w, PTX_32, lane_shift);
  ptx_add(w, "mad.lo.u32 $, $, #, $", mine, r->thread, PARTIAL_BYTES / 2, mine);
  ptx_place(w, again);
  ptx_add(w, "shr.u32 $, $, 1", half, half);
  ptx_add(w, "?bra $", ptx_make(w, PTX_PREDICATE, "setp.eq.u32 ^, $, 0", half), done);
  ptx_name above = ptx_make(w, PTX_32, "sub.u32 ^, $, $", r->lane, half), next = ptx_new(w, PTX_LABEL);
  share_totals(r, mine, ptx_make(w, PTX_PREDICATE, "setp.lt.u32 ^, $, $", above, half));
  ptx_add(w, "bar.sync 0");
  ptx_add(w, "?bra $", ptx_make(w, PTX_PREDICATE, "setp.ge.u32 ^, $, $", r->lane, half), next);
  ptx_name distance = ptx_make(w, PTX_32, "shl.b32 ^, $, $", half, lane_shift);
  merge_shared_totals(r, ptx_make(w, PTX_32, "mad.lo.u32 ^, $, #, $", distance, PARTIAL_BYTES / 2, mine));
  ptx_place(w, next);
  ptx_add(w, "bra $", again);
  ptx_place(w, done);
}

static ptx_name finish(const reducer *r, partial total) {
  ptx_writer *w = r->tile.w;
  const cuda_recipe *recipe = r->tile.recipe;
  if (recipe->role == ROLE_START_REDUCTION) return total.value;
  if (r->seeks_position) return total.position;
  if (recipe->reduction == KERF_REDUCE_MEAN || recipe->reduction == KERF_REDUCE_ROOT_MEAN)
    total.value = ptx_apply(w, PTX_64, "div", KERF_F64, total.value, PTX_ARGUMENT(w, PTX_64, divisor));
  if (recipe->reduction == KERF_REDUCE_ROOT_MEAN)
    total.value = ptx_apply(w, PTX_64, "sqrt", KERF_F64, total.value, total.value);
  return ptx_cast(w, recipe->track[recipe->operands + RESULT].dtype, r->dtype, total.value);
}

static void store_totals(reducer *r) {
  tile_writer *t = &r->tile;
  const cuda_recipe *recipe = t->recipe;
  for (int n = 0; n < r->count; n++) r->total[n].value = finish(r, r->total[n]);
  ptx_tile_find_edge(t, recipe->is_ragged && recipe->is_kept[ALONG]);
  for (int k = RESULT; k <= RESULT_POSITION; k++) {
    ptx_name *origin = &t->origin[recipe->operands + k];
    if (*origin == PTX_NONE) continue;
    if (recipe->role == ROLE_START_REDUCTION)
      *origin = ptx_make(t->w, PTX_64, "mad.wide.u32 ^, $, #, $", r->part, PARTIAL_BYTES, *origin);
    tile_value stored = {{0}};
    for (int p = 0; p < recipe_points(recipe); p++)
      stored.at[p] = k == RESULT ? r->total[r->total_of[p]].value : r->total[r->total_of[p]].position;
    ptx_tile_store(t, recipe->operands + k, &stored);
  }
}

void cuda_write_reduction(ptx_writer *w, const cuda_recipe *recipe) {
  reducer r = {.dtype = reduction_dtype(recipe->reduction, recipe->dtype),
               .seeks_position = reduction_seeks_position(recipe->reduction)};
  ptx_tile_open(&r.tile, w, recipe);
  find_row_and_lane(&r);
  ptx_name has_no_row = ptx_make(w, PTX_PREDICATE, "setp.ge.u32 ^, $, $", r.row, PTX_ARGUMENT(w, PTX_32, rows));
  ptx_tile_advance(&r.tile, r.row, 0, recipe->kept_rank);
  start_totals(&r);
  reduce_row(&r, has_no_row);
  merge_lanes(&r);
  ptx_add(w, "?ret", has_no_row);
  ptx_add(w, "?ret", ptx_make(w, PTX_PREDICATE, "setp.ne.u32 ^, $, 0", r.lane));
  store_totals(&r);
}
