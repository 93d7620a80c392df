/* Prepares FILTER: which way each pass runs, and the largest tiles whose buffers fit. */
#include "cpu/filter.h"

enum {
  CACHE_LINE = 64,
  WIDEST_TILE_BYTES = 8 << 10, /* of a row */
  NEAR_BYTES = 24 << 10, /* what the rows that one result reads should fit in, to stay in the first cache */
  LEAST_DENSE_LINES = 16,
  MOST_TAPS_IN_BAND = 1024,
  MOST_SLIDING_TAPS = 4096,
  SOURCE_ROWS_AT_ONCE = 8,
  TILES_A_THREAD = 4,
};

static int64_t nearest_stride(int64_t to, int64_t from) { return from ? cpu_min(llabs(to), llabs(from)) : llabs(to); }

static int64_t axis_distance(const kerf_filter_plan *plan, int axis) {
  return nearest_stride(plan->to.stride[axis], plan->from.stride[axis]);
}

static int64_t pass_distance(const kerf_filter_pass *pass) {
  return pass->to_length == 1 ? llabs(pass->from_stride) : nearest_stride(pass->to_stride, pass->from_stride);
}

/* Among the axes of the planes other than `taken`. */
static int densest_axis(const filter_job *job, int taken) {
  int best = NO_AXIS;
  for (int axis = 0; axis < job->planes.rank; axis++) {
    if (axis == taken || job->planes.size[axis] == 1) continue;
    if (best == NO_AXIS || axis_distance(job->plan, axis) <= axis_distance(job->plan, best)) best = axis;
  }
  return best;
}

/* Takes an axis out of the planes, to serve as the rows or the columns. */
static kerf_filter_pass unfiltered(filter_job *job, int axis) {
  int64_t length = axis_size(&job->planes, axis);
  if (axis != NO_AXIS) job->planes.size[axis] = 1;
  return (kerf_filter_pass){length, axis_stride(&job->plan->to, axis), length, axis_stride(&job->plan->from, axis),
                            .step = 1};
}

static void orient(filter_job *job) {
  const kerf_filter_plan *plan = job->plan;
  const kerf_filter_pass *pass = plan->pass;
  bool starts_across = plan->passes == 2 && pass_distance(&pass[0]) < pass_distance(&pass[1]);
  const kerf_filter_pass *along = plan->passes == 2 ? &pass[!starts_across] : pass;
  int inner = densest_axis(job, NO_AXIS);
  int channels = inner != NO_AXIS && axis_distance(plan, inner) < pass_distance(along) ? inner : NO_AXIS;
  if (plan->passes == 2) {
    job->down = pass[starts_across];
    job->across = *along;
  } else if (axis_size(&plan->nest, channels) >= LEAST_DENSE_LINES ||
             pass->taps > (pass->slides ? MOST_SLIDING_TAPS : MOST_TAPS_IN_BAND)) {
    job->down = *pass;
    job->across = unfiltered(job, inner);
    channels = NO_AXIS;
  } else {
    job->across = *pass;
    job->down = unfiltered(job, densest_axis(job, channels));
  }
  job->is_across_last = job->across.taps && !starts_across;
  job->walk =
      (block_walk){&job->planes, job->planes.rank, channels, cpu_min(axis_size(&plan->nest, channels), BAND_CHANNELS)};
}

static int64_t reserve(filter_job *job, int64_t bytes) {
  int64_t start = job->at.end;
  job->at.end += cpu_divide_up(bytes, CACHE_LINE) * CACHE_LINE;
  return start;
}

/* Room for whole blocks of a row kernel. An odd number of cache lines spreads the rows over the cache's sets. */
static int64_t pitch_for(int64_t elements, int64_t width) {
  return (cpu_divide_up(elements, 32) * 32 * width) | CACHE_LINE;
}

/* Places the buffers for tiles of `columns` results across, and tells whether they fit. */
static bool lay_out(filter_job *job, int64_t columns) {
  const kerf_filter_pass *down = &job->down, *across = &job->across;
  int64_t width = dtype_width(job->real), channels = job->walk.block, vector = job->kernels->vector_bytes;
  double reach = (double)(across->taps + 2) + (double)(columns - 1) * across->step;
  if (reach > CPU_SCRATCH_BYTES) return false;
  int64_t inputs = (int64_t)reach * channels, outputs = columns * channels;
  int64_t raw_width = cpu_max(dtype_width(job->plan->to.dtype), dtype_width(job->plan->from.dtype));
  bool has_bands = job->band > 1;
  job->tile_columns = columns;
  job->input_pitch = pitch_for(inputs, width);
  job->output_pitch = pitch_for(outputs, width);
  job->ring_pitch = job->is_across_last ? job->input_pitch : job->output_pitch;
  int64_t together = job->is_across_last ? 1 : job->band;
  job->ring_rows = down->taps ? cpu_divide_up(job->taps_at_once + together - 1, together) * together : 0;
  job->at.end = 0;
  job->at.down_offsets = reserve(job, job->taps_at_once * 8);
  job->at.across_offsets = reserve(job, across->slides ? across->taps * 8 : 0);
  job->at.inputs = reserve(job, across->taps ? job->band * job->input_pitch : 0);
  job->at.columns = reserve(job, has_bands ? inputs * vector : 0);
  job->at.sums = reserve(job, has_bands ? BAND_OUTPUTS * channels * vector : 0);
  job->at.ring = reserve(job, job->ring_rows * job->ring_pitch);
  job->at.outputs = reserve(job, (job->is_across_last ? job->band : 1) * job->output_pitch);
  job->at.partial = reserve(job, down->taps > job->taps_at_once ? 2 * job->ring_pitch : 0);
  job->at.raw = reserve(job, pitch_for(cpu_max(inputs, outputs), raw_width));
  return job->at.end <= CPU_SCRATCH_BYTES;
}

static void size_columns(filter_job *job) {
  int64_t pixel = job->walk.block * dtype_width(job->real), length = job->across.to_length;
  int64_t bytes = cpu_min(WIDEST_TILE_BYTES, cpu_max(NEAR_BYTES / cpu_max(job->taps_at_once, 1), 1024));
  int64_t columns = cpu_min(length, cpu_max(bytes / pixel, 1));
  while (!lay_out(job, columns)) {
    if (columns > 1) {
      columns -= cpu_divide_up(columns, 8);
    } else if (job->walk.block > 1) {
      job->walk.block--;
    } else {
      job->taps_at_once /= 2;
    }
  }
  int64_t unit = columns >= 64 ? 64 : columns >= 16 ? 16 : 1;
  lay_out(job, columns == length ? length : block_size(length, columns / unit * unit, unit));
  job->column_tiles = cpu_divide_up(length, job->tile_columns);
}

const void *filter_prepare(cpu_builder *b, const kerf_filter_plan *plan) {
  filter_job *job = arena_take(b->memory, sizeof *job);
  if (!job) return NULL;
  *job = (filter_job){b->cpu, plan, ISA_CHOOSE(b->cpu, filter_kernels), .real = plan->pass->weights.dtype,
                      .planes = plan->nest};
  orient(job);
  const kerf_filter_pass *down = &job->down, *across = &job->across;
  int64_t width = dtype_width(job->real);
  job->band = across->taps && !across->slides ? job->kernels->vector_bytes / width : 1;
  bool shares_rows = down->slides || !job->is_across_last; /* between results, enough to keep them all in the ring */
  job->taps_at_once = cpu_min(down->taps, shares_rows ? KERF_PAIRED_TAPS : SOURCE_ROWS_AT_ONCE);
  size_columns(job);

  /* Tiles are as tall as the threads allow, because the rows where two meet are made twice. */
  int64_t tiles = walk_blocks(&job->walk) * job->column_tiles;
  double columns = (double)(job->is_across_last ? across->from_length : across->to_length);
  double rows = (double)(job->is_across_last ? down->to_length : down->from_length);
  double products = (double)down->to_length * (double)down->taps * columns +
                    (double)across->to_length * (double)(across->taps + 8) * rows;
  double cost = (double)axes_points(&job->planes, 0, job->planes.rank) * products * (double)width / 4;
  int64_t wanted = cpu_threads(b->cpu) == 1 ? 1 : cpu_divide_up(TILES_A_THREAD * cpu_threads(b->cpu), tiles);
  wanted = share_out(b->cpu, wanted, cost).tasks;
  job->tile_rows = cpu_divide_up(cpu_divide_up(down->to_length, wanted), job->band) * job->band;
  job->row_tiles = cpu_divide_up(down->to_length, job->tile_rows);
  job->share = share_out(b->cpu, tiles * job->row_tiles, cost);
  return job;
}
