/* Filters, convolutions and sampling. */
#include "plans.h"

static uint64_t table_address(const cuda_job *job, const kerf_table *table) {
  return cuda_address(job, table->slot, table->offset);
}

/* Between two passes there is a row for each of the second's inputs, and one for the constant. */
static int64_t rows_between(const kerf_filter_plan *plan) {
  return plan->pass[1].from_length + (plan->border == KERF_BORDER_CONSTANT);
}

int64_t cuda_filter_workspace(int64_t item_limit, const kerf_plan *whole_plan) {
  (void)item_limit;
  const kerf_filter_plan *plan = &whole_plan->filter;
  if (plan->passes == 1) return 0;
  return cuda_nest_points(&plan->nest) * plan->pass[0].to_length * rows_between(plan) *
         dtype_width(plan->pass[0].weights.dtype);
}

/* `box` has the tracks TO and FROM, and its axis `axis` counts the pass's results. */
static void launch_pass(cuda_job *job, const kerf_filter_plan *plan, int number, cuda_box *box, int axis) {
  const kerf_filter_pass *pass = &plan->pass[number];
  bool is_first = number == 0, is_last = number == plan->passes - 1;
  filter_arguments a = {.to_dtype = is_last ? plan->to.dtype : pass->weights.dtype,
                        .from_dtype = is_first ? plan->from.dtype : pass->weights.dtype,
                        .border = plan->border,
                        .slides = pass->slides,
                        .clamps = pass->clamps,
                        .from_length = pass->from_length,
                        .from_stride = box->axis[axis].stride[FROM],
                        .taps = pass->taps,
                        .spans = table_address(job, &pass->spans),
                        .weights = table_address(job, &pass->weights)};
  if (is_first && plan->border == KERF_BORDER_CONSTANT) a.fill = table_address(job, &plan->fill);
  cuda_box_add_track(box, 0, NULL);
  cuda_box_add_track(box, is_last ? 1 : (uint64_t)plan->pass[1].from_length, NULL);
  box->axis[axis].stride[FROM] = 0;
  box->axis[axis].stride[FILTER_RESULT] = 1;
  if (!is_last) box->axis[axis + 1].stride[FILTER_ROWS_LEFT] = -1;
  cuda_box_sort(box, TO);
  cuda_launch_points(job, (cuda_kernel)(KERNEL_filter_f32 + cuda_arithmetic(pass->weights.dtype)), box, &a.points);
}

/* Makes a track dense in the workspace, with its axes in the order that they have in the result. */
static void lay_out_between(const cuda_job *job, cuda_box *box, int64_t width) {
  cuda_box ordered = *box;
  for (int a = 0; a < box->rank; a++) ordered.axis[a].stride[FROM] = a;
  cuda_box_sort(&ordered, TO);
  for (int a = box->rank - 1; a >= 0; width *= ordered.axis[a--].size)
    box->axis[ordered.axis[a].stride[FROM]].stride[TO] = width;
  box->base[TO] = (uintptr_t)job->frame->workspace;
}

void cuda_run_filter(cuda_job *job, const kerf_plan *whole_plan) {
  const kerf_filter_plan *plan = &whole_plan->filter;
  int first = plan->nest.rank;
  cuda_box box;
  cuda_box_start(&box, first, plan->nest.size);
  cuda_add_access(job, &box, &plan->to);
  cuda_add_access(job, &box, &plan->from);
  for (const kerf_filter_pass *pass = plan->pass; pass < plan->pass + plan->passes; pass++)
    box.axis[box.rank++] = (cuda_axis){pass->to_length, {pass->to_stride, pass->from_stride}};
  if (plan->passes == 2) {
    cuda_box between = box;
    between.axis[first + 1].size = rows_between(plan);
    lay_out_between(job, &between, dtype_width(plan->pass[0].weights.dtype));
    box.base[FROM] = between.base[TO];
    for (int a = 0; a < box.rank; a++) box.axis[a].stride[FROM] = between.axis[a].stride[TO];
    launch_pass(job, plan, 0, &between, first);
  }
  launch_pass(job, plan, plan->passes - 1, &box, box.rank - 1);
}

void cuda_run_convolve(cuda_job *job, const kerf_plan *whole_plan) {
  const kerf_convolve_plan *plan = &whole_plan->convolve;
  cuda_box box;
  cuda_box_start(&box, plan->taps.rank, plan->taps.size);
  cuda_box_add_track(&box, 0, plan->tap_stride);
  cuda_axis row = box.rank > 0 ? cuda_box_remove_axis(&box, box.rank - 1) : (cuda_axis){1};
  if (cuda_box_points(&box, 0) > MAX_LAUNCH_ITEMS) {
    cuda_fail(&job->outcome, KERF_UNSUPPORTED, "on a GPU, a kernel may have at most 2^30 rows of weights");
    return;
  }
  convolve_arguments a = {.to_dtype = plan->to.dtype,
                          .from_dtype = plan->from.dtype,
                          .rows = (uint32_t)cuda_box_points(&box, 0),
                          .row_taps = row.size,
                          .tap_stride = row.stride[0],
                          .weights = table_address(job, &plan->weights)};
  cuda_box_walk(&box, &a.row_path, a.row_offset, 1);
  cuda_box_start(&box, plan->nest.rank, plan->nest.size);
  cuda_add_access(job, &box, &plan->to);
  cuda_add_access(job, &box, &plan->from);
  cuda_launch_points(job, (cuda_kernel)(KERNEL_convolve_f32 + cuda_arithmetic(plan->to.dtype)), &box, &a.points);
}

void cuda_run_sample(cuda_job *job, const kerf_plan *whole_plan) {
  const kerf_sample_plan *plan = &whole_plan->sample;
  sample_arguments a = {.dtype = plan->to.dtype,
                        .width = (uint32_t)dtype_width(plan->to.dtype),
                        .term_dtype = plan->column_terms.dtype,
                        .axes = (uint32_t)plan->axes,
                        .border = plan->border,
                        .is_nearest = plan->is_nearest};
  for (int axis = 0; axis < plan->axes; axis++) {
    a.length[axis] = plan->length[axis];
    a.stride[axis] = plan->from.stride[axis];
  }
  int64_t axes = plan->axes;
  cuda_box box;
  cuda_box_start(&box, 3, (int64_t[]){plan->rows, plan->columns, plan->channels});
  cuda_add_access(job, &box, &plan->to);
  cuda_box_add_track(&box, cuda_address(job, plan->from.slot, plan->from.offset),
                     (int64_t[]){0, 0, plan->channel_stride});
  cuda_add_access(job, &box, &plan->fill);
  cuda_box_add_track(&box, table_address(job, &plan->row_terms), (int64_t[]){axes * 8, 0, 0});
  cuda_box_add_track(&box, table_address(job, &plan->column_terms),
                     (int64_t[]){0, axes * dtype_width(plan->column_terms.dtype), 0});
  cuda_kernel kernel = (cuda_kernel)(KERNEL_sample_f32 + cuda_arithmetic(grid_real(plan->to.dtype)));
  cuda_launch_points(job, kernel, &box, &a.points);
}
