/* Runs FILTER's tiles. Rows are read, extended and converted on demand, and those that the pass down needs wait in a
   ring. The pass across turns a band of rows on its side, so that both passes fill vectors whatever the channels. */
#include "cpu/filter.h"

#include <string.h>

#include "base/scalar_grid.h"
#include "cpu/copy.h"
#include "cpu/reals.h"

enum { ROWS_AHEAD = 4 };

typedef struct filter_tile {
  const filter_job *job;
  const kerf_frame *frame;
  char *scratch, *to; /* row 0, at the tile's first column */
  const char *from; /* the plane's first element */
  int64_t channels;
  int64_t first_output, outputs, first_input, inputs; /* columns */
  int64_t end_row; /* of the inputs */
  int64_t ring_start, made_to; /* the rows made one after another, of which the ring has the last */
  bool reads_through, writes_through; /* a row of the tile is dense there, and has no border */
} filter_tile;

static kerf_span span_of(const filter_tile *t, const kerf_filter_pass *pass, int64_t output) {
  if (!pass->taps) return (kerf_span){output, 1};
  const kerf_span *span = (const kerf_span *)table_address(t->frame, &pass->spans);
  return pass->slides ? (kerf_span){span->first + output, span->count} : span[output];
}

static const char *weights_of(const filter_tile *t, const kerf_filter_pass *pass, int64_t output) {
  return table_address(t->frame, &pass->weights) + (pass->slides ? 0 : output * pass->taps * dtype_width(t->job->real));
}

static bool is_dense(const filter_tile *t, const kerf_access *side, int64_t stride, int64_t pixels) {
  int64_t width = dtype_width(side->dtype);
  return (t->channels == 1 || axis_stride(side, t->job->walk.axis) == width) &&
         (pixels == 1 || stride == t->channels * width);
}

/* Where a row that reads through starts. */
static const char *source_row(const filter_tile *t, int64_t row) {
  return t->from + row * t->job->down.from_stride + t->first_input * t->job->across.from_stride;
}

/* Tiles cut rows short, so the processor would not see the next ones coming. */
static void fetch_row(const filter_tile *t, int64_t row) {
  const filter_job *job = t->job;
  if (row < 0 || row >= cpu_min(t->end_row, job->down.from_length) ||
      !is_dense(t, &job->plan->from, job->across.from_stride, t->inputs))
    return;
  int64_t start = row * job->down.from_stride + t->first_input * job->across.from_stride;
  int64_t bytes = t->inputs * t->channels * dtype_width(job->plan->from.dtype);
  UNROLL(4)
  for (int64_t at = 0; at < bytes + 63; at += 64) compute_prefetch_far(t->from, start + at);
}

static void copy_pixels(const filter_tile *t, char *to, const char *from, int64_t stride, int64_t channel_stride,
                        int64_t pixels) {
  int64_t width = dtype_width(t->job->plan->from.dtype), pixel = t->channels * width;
  if ((t->channels == 1 || channel_stride == width) && (pixels == 1 || stride == pixel)) {
    memcpy(to, from, (size_t)(pixels * pixel));
  } else if (pixels == 1) {
    for (int64_t c = 0; c < t->channels; c++) memcpy(to + c * width, from + c * channel_stride, (size_t)width);
  } else {
    copy_plane(t->job->cpu, to, from, width, (copy_axis){pixels, pixel, stride},
               (copy_axis){t->channels, width, channel_stride});
  }
}

/* The tile's inputs from one row, with the border, in the source's dtype. */
static void extend_row(const filter_tile *t, char *to, int64_t row) {
  const filter_job *job = t->job;
  const kerf_filter_plan *plan = job->plan;
  int64_t pixel = t->channels * dtype_width(plan->from.dtype), length = job->across.from_length;
  int64_t stride = job->across.from_stride, end = t->first_input + t->inputs;
  row = grid_index(row, job->down.from_length, plan->border);
  for (int64_t at = t->first_input, run; at < end; at += run, to += run * pixel) {
    int64_t column = row < 0 ? -1 : grid_index(at, length, plan->border);
    if (column < 0) {
      run = row >= 0 && at < 0 ? cpu_min(end, 0) - at : end - at;
      copy_pixels(t, to, table_address(t->frame, &plan->fill), 0, 0, run);
    } else {
      run = column == at ? cpu_min(end, length) - at : 1;
      copy_pixels(t, to, t->from + row * job->down.from_stride + column * stride, stride,
                  axis_stride(&plan->from, job->walk.axis), run);
    }
  }
}

static bool lies_inside(const filter_tile *t, int64_t row, int64_t rows) {
  return t->reads_through && row >= 0 && row + rows <= t->job->down.from_length;
}

static void load_row(const filter_tile *t, char *to, int64_t row) {
  const filter_job *job = t->job;
  kerf_dtype dtype = job->plan->from.dtype;
  int64_t count = t->inputs * t->channels;
  if (dtype == job->real) {
    extend_row(t, to, row);
  } else if (lies_inside(t, row, 1) && count >= ROW_BLOCK) {
    reals_widen(job->cpu, to, job->real, source_row(t, row), dtype, count);
  } else {
    extend_row(t, t->scratch + job->at.raw, row);
    reals_widen(job->cpu, to, job->real, t->scratch + job->at.raw, dtype, count);
  }
}

static char *destination_row(const filter_tile *t, int64_t row) { return t->to + row * t->job->down.to_stride; }

static void store_row(const filter_tile *t, int64_t row, char *from) {
  const filter_job *job = t->job;
  const kerf_access *access = &job->plan->to;
  int64_t count = t->outputs * t->channels, width = dtype_width(access->dtype);
  char *to = destination_row(t, row);
  if (access->dtype == KERF_U8 && job->real == KERF_F32 && t->writes_through) {
    static const float ONE = 1;
    job->kernels->weigh_to_bytes(&(weighted_rows){to, NULL, from, (const char *)&ONE, &(int64_t){0}, 1, count});
    return;
  }
  if (access->dtype != job->real) {
    char *narrow = t->writes_through && count >= ROW_BLOCK ? to : t->scratch + job->at.raw;
    reals_narrow(job->cpu, narrow, access->dtype, from, job->real, count);
    from = narrow;
  }
  if (from == to) return;
  if (t->writes_through) {
    memcpy(to, from, (size_t)(count * width));
  } else {
    copy_plane(job->cpu, to, from, width, (copy_axis){t->outputs, job->across.to_stride, t->channels * width},
               (copy_axis){t->channels, axis_stride(access, job->walk.axis), width});
  }
}

typedef struct band_rows {
  char *at;
  int64_t pitch;
  bool has_bytes;
} band_rows;

/* Of a band whose first `rows` rows matter. One row stands for all, and otherwise the rest become zeros. */
static band_rows band_in_scratch(const filter_tile *t, int64_t rows) {
  const filter_job *job = t->job;
  char *band = t->scratch + job->at.inputs;
  if (rows == 1) return (band_rows){band, 0};
  memset(band + rows * job->input_pitch, 0, (size_t)((job->band - rows) * job->input_pitch));
  return (band_rows){band, job->input_pitch};
}

static band_rows load_band(const filter_tile *t, int64_t row, int64_t rows) {
  const filter_job *job = t->job;
  bool has_bytes = job->plan->from.dtype == KERF_U8 && job->real == KERF_F32 && !job->across.slides &&
                   t->inputs * t->channels >= BAND_BYTES;
  bool is_in_place =
      (has_bytes || job->plan->from.dtype == job->real) && rows == job->band && lies_inside(t, row, rows);
  for (int64_t r = 0; r < rows; r++) {
    fetch_row(t, row + r + cpu_max(job->band, ROWS_AHEAD));
    if (!is_in_place) load_row(t, t->scratch + job->at.inputs + r * job->input_pitch, row + r);
  }
  return is_in_place ? (band_rows){(char *)source_row(t, row), job->down.from_stride, has_bytes}
                     : band_in_scratch(t, rows);
}

static void filter_across(const filter_tile *t, band_rows to, band_rows from) {
  const filter_job *job = t->job;
  const kerf_filter_pass *pass = &job->across;
  const char *weights = weights_of(t, pass, t->first_output);
  if (pass->slides) {
    job->kernels->weigh[job->real](&(weighted_rows){to.at, NULL, from.at, weights,
                                                    (const int64_t *)(t->scratch + job->at.across_offsets),
                                                    span_of(t, pass, 0).count, t->outputs * t->channels});
    if (pass->clamps) job->kernels->clamp((float *)to.at, t->outputs * t->channels);
    return;
  }
  job->kernels->band[job->real](
      &(band_pass){to.at, t->scratch + job->at.columns, t->scratch + job->at.sums, from.at, weights,
                   (const kerf_span *)table_address(t->frame, &pass->spans) + t->first_output, to.pitch, from.pitch,
                   t->first_input, t->inputs, t->outputs, t->channels, pass->taps, pass->clamps, from.has_bytes});
}

/* Sets the offsets of `rows` rows in the ring, and makes those that it lacks. */
static void find_in_ring(filter_tile *t, int64_t *offset, int64_t first, int64_t rows) {
  const filter_job *job = t->job;
  bool filters = job->across.taps && !job->is_across_last;
  int64_t band = filters ? job->band : 1;
  if (first < cpu_max(t->ring_start, t->made_to - job->ring_rows) || first > t->made_to)
    t->ring_start = t->made_to = first;
  for (; t->made_to < first + rows; t->made_to += band) {
    char *slot = t->scratch + job->at.ring + (t->made_to - t->ring_start) % job->ring_rows * job->ring_pitch;
    if (filters) {
      filter_across(t, (band_rows){slot, job->ring_pitch},
                    load_band(t, t->made_to, cpu_min(band, t->end_row - t->made_to)));
    } else {
      fetch_row(t, t->made_to + ROWS_AHEAD);
      load_row(t, slot, t->made_to);
    }
  }
  for (int64_t r = 0, slot = (first - t->ring_start) % job->ring_rows; r < rows; r++) {
    offset[r] = slot * job->ring_pitch;
    if (++slot == job->ring_rows) slot = 0;
  }
}

/* One row of the pass down, `count` elements wide. As bytes, the taps are all done at once from the ring. */
static void filter_down(filter_tile *t, char *to, int64_t row, int64_t count, bool as_bytes) {
  const filter_job *job = t->job;
  kerf_dtype dtype = job->plan->from.dtype;
  kerf_span span = span_of(t, &job->down, row);
  int64_t *offset = (int64_t *)(t->scratch + job->at.down_offsets);
  bool reads_source = (job->is_across_last || !job->across.taps) && !as_bytes &&
                      (dtype == job->real || (dtype == KERF_U8 && job->real == KERF_F32)) &&
                      lies_inside(t, span.first, span.count);
  weigh_kernel weigh = as_bytes                             ? job->kernels->weigh_to_bytes
                       : reads_source && dtype != job->real ? job->kernels->weigh_from_bytes
                                                            : job->kernels->weigh[job->real];
  weighted_rows rows = {.weights = weights_of(t, &job->down, row), .offset = offset, .count = count};
  if (reads_source && row + 1 < job->down.to_length) {
    kerf_span next = span_of(t, &job->down, row + 1);
    int64_t first = cpu_max(next.first, span.first + span.count);
    for (int64_t r = first; r < cpu_min(next.first + next.count, first + 16); r++) fetch_row(t, r);
  }
  for (int64_t done = 0; done < span.count && !cpu_cancelled(job->cpu); done += rows.taps) {
    rows.taps = cpu_min(span.count - done, job->taps_at_once);
    rows.start = rows.to;
    rows.to = done + rows.taps == span.count
                  ? to
                  : t->scratch + job->at.partial + done / job->taps_at_once % 2 * job->ring_pitch;
    if (reads_source) {
      rows.from = source_row(t, span.first + done);
      for (int64_t tap = 0; tap < rows.taps; tap++) offset[tap] = tap * job->down.from_stride;
    } else {
      rows.from = t->scratch + job->at.ring;
      find_in_ring(t, offset, span.first + done, rows.taps);
    }
    weigh(&rows);
    rows.weights += rows.taps * dtype_width(job->real);
  }
  if (job->down.clamps && !as_bytes) job->kernels->clamp((float *)to, count);
}

static void run_ending_down(filter_tile *t, int64_t first, int64_t end) {
  const filter_job *job = t->job;
  kerf_dtype dtype = job->plan->to.dtype;
  bool as_bytes = t->writes_through && dtype == KERF_U8 && job->real == KERF_F32 && job->down.taps <= job->taps_at_once;
  bool is_final = as_bytes || (t->writes_through && dtype == job->real && !job->down.clamps);
  for (int64_t row = first; row < end && !cpu_cancelled(job->cpu); row++) {
    char *to = is_final ? destination_row(t, row) : t->scratch + job->at.outputs;
    filter_down(t, to, row, t->outputs * t->channels, as_bytes);
    if (!is_final) store_row(t, row, to);
  }
}

static void run_ending_across(filter_tile *t, int64_t first, int64_t end) {
  const filter_job *job = t->job;
  char *inputs = t->scratch + job->at.inputs, *outputs = t->scratch + job->at.outputs;
  for (int64_t row = first; row < end && !cpu_cancelled(job->cpu); row += job->band) {
    int64_t rows = cpu_min(job->band, end - row);
    for (int64_t r = 0; job->down.taps && r < rows; r++)
      filter_down(t, inputs + r * job->input_pitch, row + r, t->inputs * t->channels, false);
    band_rows from = job->down.taps ? band_in_scratch(t, rows) : load_band(t, row, rows);
    if (t->writes_through && job->plan->to.dtype == job->real && rows == job->band) {
      filter_across(t, (band_rows){destination_row(t, row), job->down.to_stride}, from);
      continue;
    }
    filter_across(t, (band_rows){outputs, job->output_pitch}, from);
    for (int64_t r = 0; r < rows; r++) store_row(t, row + r, outputs + r * job->output_pitch);
  }
}

static void run_tile(filter_tile *t, int64_t unit) {
  const filter_job *job = t->job;
  const kerf_filter_plan *plan = job->plan;
  int64_t index[KERF_MAX_RANK], tile = unit % (job->row_tiles * job->column_tiles);
  t->channels = walk_seek(&job->walk, unit / (job->row_tiles * job->column_tiles), index);
  t->first_output = tile % job->column_tiles * job->tile_columns;
  t->outputs = cpu_min(job->tile_columns, job->across.to_length - t->first_output);
  t->from = point_address(t->frame, &plan->from, plan->nest.rank, index);
  t->to = point_address(t->frame, &plan->to, plan->nest.rank, index) + t->first_output * job->across.to_stride;
  kerf_span last = span_of(t, &job->across, t->first_output + t->outputs - 1);
  t->first_input = span_of(t, &job->across, t->first_output).first;
  t->inputs = last.first + last.count - t->first_input;
  t->reads_through = is_dense(t, &plan->from, job->across.from_stride, t->inputs) && t->first_input >= 0 &&
                     t->first_input + t->inputs <= job->across.from_length;
  t->writes_through = is_dense(t, &plan->to, job->across.to_stride, t->outputs);
  int64_t first = tile / job->column_tiles * job->tile_rows, end = cpu_min(first + job->tile_rows, job->down.to_length);
  last = span_of(t, &job->down, end - 1);
  t->end_row = last.first + last.count;
  t->ring_start = INT64_MAX;
  for (int64_t tap = 0; job->across.slides && tap < job->across.taps; tap++)
    ((int64_t *)(t->scratch + job->at.across_offsets))[tap] = tap * t->channels * dtype_width(job->real);
  (job->is_across_last ? run_ending_across : run_ending_down)(t, first, end);
}

static void filter_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  const filter_job *job = prepared;
  filter_tile tile = {job, frame, scratch};
  for (int64_t unit = share_first(job->share, task), end = share_first(job->share, task + 1);
       unit < end && !cpu_cancelled(job->cpu); unit++)
    run_tile(&tile, unit);
}

void filter_run(const void *prepared, const kerf_frame *frame) {
  const filter_job *job = prepared;
  cpu_parallel(job->cpu, job->share.tasks, job->share.cost, filter_task, job, frame);
}
