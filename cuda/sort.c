/* Sorts; and accumulation, which sorts its indices so that each target meets its values in order. */
#include "sort.h"

#include "plans.h"

static int64_t bytes_of(const cuda_entries *e) { return e->lines * e->length * e->entry_bytes; }

/* Merges go from one half to the other. */
int64_t cuda_entries_workspace(const cuda_entries *e) { return (e->length > SORT_TILE ? 2 : 1) * bytes_of(e); }

static void launch_blocks(cuda_job *job, cuda_kernel kernel, int64_t blocks, int64_t shared_bytes, sort_arguments *a) {
  for (int64_t first = 0; first < blocks; first += job->item_limit) {
    a->first_block = (uint64_t)first;
    cuda_launch(job, kernel, (cuda_grid){smaller(blocks - first, job->item_limit), BLOCK_THREADS, shared_bytes}, a);
  }
}

uint64_t cuda_sort_entries(cuda_job *job, const cuda_entries *e) {
  uint64_t start = (uintptr_t)job->frame->workspace, other = start + (uint64_t)bytes_of(e);
  int64_t run = smaller((int64_t)1 << log2_up(e->length), SORT_TILE);
  bool is_wide = e->entry_bytes > 8;
  sort_arguments a = {0, start, start, (uint64_t)e->lines, (uint64_t)e->length, (uint64_t)run};
  int64_t tiles = divide_up(e->lines, SORT_TILE / run) * divide_up(e->length, SORT_TILE);
  if (run > 1) launch_blocks(job, is_wide ? KERNEL_sort_16 : KERNEL_sort_8, tiles, SORT_TILE * e->entry_bytes, &a);
  int64_t blocks = divide_up(e->lines * divide_up(e->length, MERGED_BY_THREAD), BLOCK_THREADS);
  for (; a.run < a.length; a.run *= 2) {
    a.from = a.to;
    a.to = a.from == start ? other : start;
    launch_blocks(job, is_wide ? KERNEL_merge_16 : KERNEL_merge_8, blocks, 0, &a);
  }
  return a.to;
}

static cuda_entries sort_layout(const kerf_line_plan *line) {
  bool is_wide = dtype_width(line->from.dtype) == 8 || line->from_length > UINT32_MAX;
  return (cuda_entries){cuda_nest_points(&line->nest), line->from_length, is_wide ? 16 : 8};
}

int64_t cuda_sort_workspace(int64_t item_limit, const kerf_plan *plan) {
  (void)item_limit;
  cuda_entries e = sort_layout(&plan->sort.line);
  return cuda_entries_workspace(&e);
}

void cuda_run_sort(cuda_job *job, const kerf_plan *whole_plan) {
  const kerf_sort_plan *plan = &whole_plan->sort;
  const kerf_line_plan *line = &plan->line;
  cuda_entries e = sort_layout(line);
  int64_t entry_stride[KERF_MAX_RANK];
  cuda_number_points(&line->nest, 0, line->nest.rank, e.length * e.entry_bytes, entry_stride);
  cuda_box box;
  cuda_box_start(&box, line->nest.rank, line->nest.size);
  cuda_box_add_track(&box, (uintptr_t)job->frame->workspace, entry_stride);
  cuda_add_access(job, &box, &line->from);
  cuda_box_add_track(&box, 0, NULL);
  box.axis[box.rank++] = (cuda_axis){e.length, {e.entry_bytes, line->from_stride, 1}};
  sort_key_arguments keys = {.is_wide = e.entry_bytes > 8, .dtype = line->from.dtype, .descends = plan->descending};
  cuda_launch_points(job, KERNEL_sort_keys, &box, &keys.points);

  cuda_box_start(&box, line->nest.rank, line->nest.size);
  cuda_add_access(job, &box, &line->to);
  cuda_add_access(job, &box, &line->from);
  cuda_box_add_track(&box, cuda_sort_entries(job, &e), entry_stride);
  if (plan->has_ranks) cuda_add_access(job, &box, &plan->ranks);
  box.axis[box.rank++] =
      (cuda_axis){line->to_length, {line->to_stride, 0, plan->has_ranks ? 0 : e.entry_bytes, plan->rank_stride}};
  cuda_box_sort(&box, TO);
  sort_result_arguments a = {.is_wide = keys.is_wide,
                             .width = (uint32_t)dtype_width(line->from.dtype),
                             .gives_positions = plan->gives_positions,
                             .has_ranks = plan->has_ranks,
                             .length = e.length,
                             .from_stride = line->from_stride};
  cuda_launch_points(job, KERNEL_sort_results, &box, &a.points);
}

/* ---- Accumulation. Points collide only along the axes on which the target stands still: the list. Each place on the
   other axes where the indices differ has a line of entries, and a long list is taken a part at a time. ---- */

static cuda_entries accumulate_layout(const kerf_index_plan *plan, int64_t item_limit) {
  cuda_entries e = {1, 1, plan->length > UINT32_MAX ? 16 : 8};
  for (int a = 0; a < plan->nest.rank; a++) {
    if (plan->indexed.stride[a] == 0) e.length *= plan->nest.size[a];
    if (plan->indexed.stride[a] != 0 && plan->indices.stride[a] != 0) e.lines *= plan->nest.size[a];
  }
  e.length = smaller(e.length, item_limit);
  return e;
}

int64_t cuda_accumulate_workspace(int64_t item_limit, const kerf_plan *plan) {
  cuda_entries e = accumulate_layout(&plan->index, item_limit);
  return cuda_entries_workspace(&e);
}

/* Gives `others` the track ACCUMULATE_ENTRY in place of the indices. */
static void sort_list(cuda_job *job, const kerf_index_plan *plan, const cuda_box *list, cuda_box *others,
                      cuda_entries *e) {
  cuda_box box = {.tracks = KEY_POSITION + 1, .base = {(uintptr_t)job->frame->workspace, list->base[INDICES]}};
  e->length = cuda_box_points(list, 0);
  int64_t entry_stride = e->length * e->entry_bytes, position = e->length;
  for (cuda_axis *axis = others->axis; axis < others->axis + others->rank; axis++) {
    if (axis->stride[INDICES] == 0) continue;
    box.axis[box.rank++] = (cuda_axis){axis->size, {entry_stride, axis->stride[INDICES]}};
    axis->stride[ACCUMULATE_ENTRY] = entry_stride;
    entry_stride *= axis->size;
  }
  for (const cuda_axis *axis = list->axis; axis < list->axis + list->rank; axis++) {
    position /= axis->size;
    box.axis[box.rank++] = (cuda_axis){axis->size, {position * e->entry_bytes, axis->stride[INDICES], position}};
  }
  cuda_box_sort(&box, TO);
  sort_key_arguments keys = {.is_wide = e->entry_bytes > 8, .dtype = KERF_I64, .index_length = plan->length};
  cuda_launch_points(job, KERNEL_sort_keys, &box, &keys.points);
  others->base[ACCUMULATE_ENTRY] = cuda_sort_entries(job, e);
}

static void accumulate_in_order(cuda_job *job, const kerf_index_plan *plan, const cuda_box *all,
                                accumulate_arguments *a) {
  cuda_entries e = accumulate_layout(plan, job->item_limit);
  cuda_box list = *all, part, others;
  for (int axis = list.rank - 1; axis >= 0; axis--) {
    if (list.axis[axis].stride[TO] != 0) cuda_box_remove_axis(&list, axis);
  }
  for (int64_t n = 0; cuda_box_part(&list, job->item_limit, n, &part); n++) {
    others = *all;
    for (int axis = others.rank - 1; axis >= 0; axis--) {
      if (others.axis[axis].stride[TO] == 0) cuda_box_remove_axis(&others, axis);
    }
    sort_list(job, plan, &part, &others, &e);
    others.base[FROM] = part.base[FROM];
    cuda_box_add_track(&others, (uint64_t)e.length, NULL);
    others.axis[others.rank++] = (cuda_axis){e.length, {[ACCUMULATE_ENTRY] = e.entry_bytes, [ACCUMULATE_LEFT] = -1}};
    cuda_box_sort(&others, TO);
    a->is_wide = e.entry_bytes > 8;
    a->count = e.length;
    cuda_box_walk(&part, &a->list, NULL, 0);
    cuda_box_deltas(&part, FROM, a->value->delta);
    cuda_kernel kernel = dtype_is_float(plan->indexed.dtype) ? KERNEL_accumulate_float : KERNEL_accumulate_integer;
    cuda_launch_points(job, kernel, &others, &a->points);
  }
}

void cuda_run_accumulate(cuda_job *job, const kerf_plan *whole_plan) {
  const kerf_index_plan *plan = &whole_plan->index;
  kerf_dtype dtype = plan->indexed.dtype;
  int64_t width = dtype_width(dtype);
  cuda_box box;
  cuda_box_start(&box, plan->nest.rank, plan->nest.size);
  cuda_add_access(job, &box, &plan->indexed);
  cuda_add_access(job, &box, &plan->plain);
  cuda_add_access(job, &box, &plan->indices);
  if (plan->width > width) box.axis[box.rank++] = (cuda_axis){plan->width / width, {width, width}};
  accumulate_arguments a = {.combine = plan->combine,
                            .dtype = dtype,
                            .width = (uint32_t)width,
                            .length = plan->length,
                            .stride = plan->stride};
  bool is_aligned = (cuda_box_bits(&box, TO) | (uint64_t)plan->stride) % (uint64_t)width == 0;
  if (plan->combine == KERF_OP_ADD && dtype_is_integer(dtype) && width >= 4 && is_aligned) {
    cuda_launch_points(job, KERNEL_accumulate_atomic, &box, &a.points);
  } else {
    accumulate_in_order(job, plan, &box, &a);
  }
}
