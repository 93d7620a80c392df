/* SAMPLE. A task takes a block of points through each step in turn: finding the neighbours on each axis, packing the
   pixels at one corner, and blending two such rows. Only the packing is not done in vectors. */
#include <string.h>

#include "base/scalar_grid.h"
#include "cpu/compute.h"
#include "cpu/copy.h"
#include "cpu/grid_kernels.h"
#include "cpu/reals.h"

enum { BLOCK_POINTS = SAMPLE_POINTS, BLOCK_ELEMENTS = 384, MOST_WINDOW_BYTES = 1 << 24 };

typedef struct sample_job {
  const cpu_device *cpu;
  const kerf_sample_plan *plan;
  const sample_kernels *kernels;
  kerf_dtype real;
  int64_t width, block_rows, block_columns, column_blocks;
  bool has_packed_pixels; /* the channels are dense in the source, and in a fill that all points share */
  bool is_dense; /* a block of the result is */
  bool copies_windows, is_bilinear;
  task_share share;
} sample_job;

typedef struct sample_axis {
  int64_t low[BLOCK_POINTS], high[BLOCK_POINTS], sum[BLOCK_POINTS]; /* `sum` is one corner's on the axes before */
  double fraction[BLOCK_ELEMENTS], higher[BLOCK_ELEMENTS];
} sample_axis;

typedef struct sample_worker {
  double position[BLOCK_POINTS], result[BLOCK_ELEMENTS], packed[BLOCK_ELEMENTS], fill[BLOCK_ELEMENTS];
  sample_axis axis[KERF_MAX_RANK];
  const sample_job *job;
  const kerf_frame *frame;
  int64_t row, column, rows, columns, channel, channels; /* of the block */
  bool has_outside;
} sample_worker;
CPU_FITS_SCRATCH(sample_worker);

static bool is_plain_image(const kerf_sample_plan *plan, int64_t pixel) {
  const int64_t *length = plan->length, *stride = plan->from.stride;
  return plan->axes == 2 && !plan->is_nearest && (plan->to.dtype == KERF_U8 || plan->to.dtype == KERF_F32) &&
         plan->channels <= 4 && stride[1] == pixel && stride[0] > 0 && length[0] > 1 && length[1] > 4 &&
         ((double)length[0] + 2) * (double)stride[0] + ((double)length[1] + 2) * (double)pixel < INT32_MAX;
}

const void *sample_prepare(cpu_builder *b, const kerf_sample_plan *plan) {
  sample_job *job = arena_take(b->memory, sizeof *job);
  if (!job) return NULL;
  const int64_t *to = plan->to.stride, *fill = plan->fill.stride;
  int64_t width = dtype_width(plan->to.dtype), pixel = plan->channels * width;
  *job = (sample_job){b->cpu, plan, ISA_CHOOSE(b->cpu, sample_kernels), grid_real(plan->to.dtype), width};
  bool has_dense_rows = (plan->channels == 1 || to[2] == width) && (plan->columns == 1 || to[1] == pixel);
  job->has_packed_pixels = plan->channel_stride == width && (plan->channels == 1 || fill[2] == width || !fill[2]) &&
                           (plan->rows == 1 || !fill[0]) && (plan->columns == 1 || !fill[1]);
  job->copies_windows = plan->is_window && has_dense_rows && plan->channel_stride == width &&
                        plan->from.stride[plan->axes - 1] == pixel && plan->columns * pixel <= MOST_WINDOW_BYTES;
  int64_t points = cpu_max(1, cpu_min(BLOCK_POINTS, BLOCK_ELEMENTS / plan->channels));
  job->block_columns = cpu_min(plan->columns, points);
  job->block_rows = job->copies_windows ? 1 : cpu_min(plan->rows, points / job->block_columns);
  job->column_blocks = job->copies_windows ? 1 : cpu_divide_up(plan->columns, job->block_columns);
  job->is_dense = has_dense_rows && (job->block_rows == 1 || to[0] == plan->columns * pixel);
  job->is_bilinear = is_plain_image(plan, pixel) && job->has_packed_pixels && has_dense_rows && job->block_rows == 1;
  double corners = plan->is_nearest ? 1 : (double)(1 << plan->axes);
  double cost = job->copies_windows ? 2 * (double)pixel : 16 * plan->axes + corners * (double)(16 + 2 * pixel);
  job->share = share_out(b->cpu, cpu_divide_up(plan->rows, job->block_rows) * job->column_blocks,
                         (double)plan->rows * (double)plan->columns * cost);
  return job;
}

static double row_term(const sample_worker *w, int64_t row, int axis) {
  const kerf_sample_plan *plan = w->job->plan;
  double term;
  memcpy(&term, table_address(w->frame, &plan->row_terms) + (row * plan->axes + axis) * 8, sizeof term);
  return term;
}

static void locate(sample_worker *w, int axis) {
  const kerf_sample_plan *plan = w->job->plan;
  const sample_kernels *kernels = w->job->kernels;
  sample_axis *a = &w->axis[axis];
  kerf_dtype dtype = plan->column_terms.dtype;
  const char *terms =
      table_address(w->frame, &plan->column_terms) + (w->column * plan->axes + axis) * dtype_width(dtype);
  for (int64_t r = 0; r < w->rows; r++)
    kernels->positions[dtype](w->position + r * w->columns, terms, plan->axes, row_term(w, w->row + r, axis),
                              w->columns);
  axis_cells cells = {
      w->position,  a->low,          a->high, w->rows * w->columns, plan->length[axis], plan->from.stride[axis],
      plan->border, plan->is_nearest};
  w->has_outside |= kernels->locate(&cells);
  if (!plan->is_nearest) kernels->repeat[w->job->real]((char *)a->fraction, w->position, cells.count, w->channels);
}

static char *block_address(const sample_worker *w, const kerf_access *access) {
  return point_address(w->frame, access, 3, (int64_t[]){w->row, w->column, w->channel});
}

/* The pixels at one corner, whose offset on the last axis is `last`. */
static void pack(sample_worker *w, char *to, const int64_t *last) {
  const sample_job *job = w->job;
  const kerf_sample_plan *plan = job->plan;
  const char *from = cpu_origin(w->frame, &plan->from) + w->channel * plan->channel_stride;
  const char *fill = block_address(w, &plan->fill);
  const int64_t *sum = w->axis[plan->axes - 1].sum, *step = plan->fill.stride;
  if (job->has_packed_pixels) {
    char *pixel = (char *)w->fill;
    for (int64_t c = 0; w->has_outside && c < w->channels; c++)
      memcpy(pixel + c * job->width, fill + c * step[2], (size_t)job->width);
    job->kernels->gather(to, from, w->has_outside ? pixel : NULL, sum, last, w->rows * w->columns,
                         w->channels * job->width);
    return;
  }
  for (int64_t r = 0, i = 0; r < w->rows; r++) {
    for (int64_t column = 0; column < w->columns; column++, i++) {
      bool is_outside = sum[i] + last[i] > SAMPLE_OUTSIDE / 2;
      const char *at = is_outside ? fill + r * step[0] + column * step[1] : from + (sum[i] + last[i]);
      for (int64_t c = 0; c < w->channels; c++, to += job->width)
        memcpy(to, at + c * (is_outside ? step[2] : plan->channel_stride), (size_t)job->width);
    }
  }
}

static void enter(sample_worker *w, int axis, const int64_t *restrict side) {
  const int64_t *restrict sum = w->axis[axis].sum;
  int64_t *restrict next = w->axis[axis + 1].sum;
  for (int64_t first = 0, count = w->rows * w->columns; first < count; first += 8) {
    for (int64_t i = first; i < first + 8; i++) next[i] = (int64_t)((uint64_t)sum[i] + (uint64_t)side[i]);
  }
}

/* Blends the corners that differ on `axis` and those after it. The low side is built in `lower`. */
static void blend(sample_worker *w, int axis, char *to, char *lower) {
  const sample_job *job = w->job;
  kerf_dtype dtype = job->plan->to.dtype;
  sample_axis *a = &w->axis[axis];
  int64_t count = w->rows * w->columns * w->channels;
  for (int is_high = 0; is_high < 2 && !cpu_cancelled(job->cpu); is_high++) {
    char *row = is_high ? (char *)a->higher : lower;
    const int64_t *side = is_high ? a->high : a->low;
    if (axis + 1 < job->plan->axes) {
      enter(w, axis, side);
      blend(w, axis + 1, row, row);
    } else if (dtype == job->real) {
      pack(w, row, side);
    } else {
      pack(w, (char *)w->packed, side);
      reals_widen(job->cpu, row, job->real, (char *)w->packed, dtype, count);
    }
  }
  job->kernels->blend[job->real](to, lower, (char *)a->higher, (char *)a->fraction, count);
}

static void sample_block(sample_worker *w) {
  const sample_job *job = w->job;
  const kerf_sample_plan *plan = job->plan;
  int64_t count = w->rows * w->columns * w->channels, pixel = w->channels * job->width;
  char *to = block_address(w, &plan->to), *result = (char *)w->result, *done = job->is_dense ? to : (char *)w->packed;
  w->has_outside = false;
  for (int axis = 0; axis < plan->axes; axis++) locate(w, axis);
  if (plan->is_nearest) {
    for (int axis = 0; axis + 1 < plan->axes; axis++) enter(w, axis, w->axis[axis].low);
    pack(w, done, w->axis[plan->axes - 1].low);
  } else if (plan->to.dtype == job->real) {
    blend(w, 0, done, result);
  } else {
    if (count < ROW_BLOCK) done = (char *)w->packed;
    blend(w, 0, result, result);
    reals_narrow(job->cpu, done, plan->to.dtype, result, job->real, count);
  }
  for (int64_t r = 0; done != to && r < w->rows; r++) {
    copy_plane(job->cpu, to + r * plan->to.stride[0], done + r * w->columns * pixel, job->width,
               (copy_axis){w->columns, plan->to.stride[1], pixel},
               (copy_axis){w->channels, plan->to.stride[2], job->width});
  }
}

static void sample_columns(sample_worker *w, int64_t first, int64_t end) {
  const sample_job *job = w->job;
  for (w->column = first; w->column < end; w->column += job->block_columns) {
    w->columns = cpu_min(job->block_columns, end - w->column);
    for (w->channel = 0; w->channel < job->plan->channels; w->channel += BLOCK_ELEMENTS) {
      if (cpu_cancelled(job->cpu)) return;
      w->channels = cpu_min(BLOCK_ELEMENTS, job->plan->channels - w->channel);
      sample_block(w);
    }
  }
}

/* The points that the bilinear kernel leaves go the general way. */
static void sample_image(sample_worker *w, int64_t first, int64_t end) {
  const kerf_sample_plan *plan = w->job->plan;
  char fill[4 * sizeof(float)];
  for (int64_t c = 0; c < plan->channels; c++)
    memcpy(fill + c * w->job->width, cpu_origin(w->frame, &plan->fill) + c * plan->fill.stride[2],
           (size_t)w->job->width);
  image_block block = {cpu_origin(w->frame, &plan->to) + w->row * plan->to.stride[0] + first * plan->to.stride[1],
                       cpu_origin(w->frame, &plan->from),
                       table_address(w->frame, &plan->column_terms) + first * 2 * dtype_width(plan->column_terms.dtype),
                       plan->border == KERF_BORDER_CONSTANT ? fill : NULL,
                       {row_term(w, w->row, 0), row_term(w, w->row, 1)},
                       end - first,
                       (int32_t)plan->length[0],
                       (int32_t)plan->length[1],
                       (int32_t)plan->from.stride[0],
                       (int32_t)plan->channels,
                       plan->to.dtype == KERF_U8,
                       plan->column_terms.dtype == KERF_F32};
  uint32_t done = (*ISA_CHOOSE(w->job->cpu, bilinear_kernel))(&block);
  for (int64_t next = first; next < end; next += SAMPLE_GROUP, done >>= 1) {
    if (!(done & 1)) continue;
    sample_columns(w, first, next);
    first = next + SAMPLE_GROUP;
  }
  sample_columns(w, first, end);
}

/* The part of a window's row that lies inside the source is one run of bytes. */
static void copy_window_row(sample_worker *w) {
  const kerf_sample_plan *plan = w->job->plan;
  int last = plan->axes - 1;
  const char *from = cpu_origin(w->frame, &plan->from);
  double origin = row_term(w, w->row, last) - 1;
  bool meets = origin > (double)-plan->columns && origin < (double)plan->length[last];
  for (int axis = 0; meets && axis < last; axis++) {
    double index = row_term(w, w->row, axis) - 1;
    meets = index >= 0 && index < (double)plan->length[axis];
    if (meets) from += (int64_t)index * plan->from.stride[axis];
  }
  int64_t first = 0, end = 0, pixel = plan->from.stride[last];
  if (meets) {
    first = cpu_max(0, -(int64_t)origin);
    end = cpu_min(plan->columns, plan->length[last] - (int64_t)origin);
    memcpy(cpu_origin(w->frame, &plan->to) + w->row * plan->to.stride[0] + first * pixel,
           from + ((int64_t)origin + first) * pixel, (size_t)((end - first) * pixel));
  }
  sample_columns(w, 0, first);
  sample_columns(w, end, plan->columns);
}

static void sample_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  const sample_job *job = prepared;
  sample_worker *w = scratch;
  w->job = job;
  w->frame = frame;
  memset(w->axis->sum, 0, sizeof w->axis->sum);
  for (int64_t unit = share_first(job->share, task), end = share_first(job->share, task + 1);
       unit < end && !cpu_cancelled(job->cpu); unit++) {
    w->row = job->column_blocks == 1 ? unit * job->block_rows : unit / job->column_blocks;
    w->rows = cpu_min(job->block_rows, job->plan->rows - w->row);
    if (job->copies_windows) {
      copy_window_row(w);
    } else {
      int64_t first = unit % job->column_blocks * job->block_columns;
      (job->is_bilinear ? sample_image : sample_columns)(w, first,
                                                         cpu_min(first + job->block_columns, job->plan->columns));
    }
  }
}

void sample_run(const void *prepared, const kerf_frame *frame) {
  const sample_job *job = prepared;
  cpu_parallel(job->cpu, job->share.tasks, job->share.cost, sample_task, job, frame);
}
