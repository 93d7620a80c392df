/* RESAMPLE. The workspace holds each output's span of inputs and their weights. A task takes neighbouring lines
   together, so that vectors run across them, and builds a block of their outputs from tiles of inputs. */
#include <math.h>
#include <string.h>

#include "cpu/interpreter.h"
#include "cpu/lines.h"

enum { SUMS_BYTES = 32 << 10, GATHERED_LINES = 16 };

typedef struct resample_job {
  const kerf_line_plan *plan;
  kerf_access from; /* with the line as one more axis */
  const cpu_device *cpu;
  int64_t taps, pitch, block_outputs, output_blocks;
  int result;
  blend_kernel blend;
  block_walk walk;
  task_share share;
  tile_program program;
} resample_job;

typedef struct resample_worker {
  interpreter machine;
  char sums[SUMS_BYTES];
} resample_worker;
CPU_FITS_SCRATCH(resample_worker);

static filter_span *spans_of(const kerf_frame *frame) { return frame->workspace; }
static char *weights_of(const resample_job *job, const kerf_frame *frame) {
  return (char *)(spans_of(frame) + job->plan->to_length);
}

/* An upper bound on a span's length. */
static int64_t tap_count(const kerf_line_plan *plan) {
  return cpu_min(plan->from_length, 2 * cpu_divide_up(plan->from_length, plan->to_length) + 1);
}

static int64_t table_bytes(const kerf_line_plan *plan) {
  double bytes =
      (double)plan->to_length * (sizeof(filter_span) + (double)tap_count(plan) * dtype_width(plan->to.dtype));
  return bytes < 0x1p52 ? (int64_t)bytes : INT64_MAX;
}

static double triangle(int64_t input, double centre, double radius) {
  return 1 - fabs((double)input + 0.5 - centre) / radius;
}

/* Inputs of no weight stay out of the span, so that an infinity beside it does not make a NaN. */
static void weigh_output(const resample_job *job, const kerf_frame *frame, int64_t output) {
  const kerf_line_plan *plan = job->plan;
  double scale = (double)plan->from_length / (double)plan->to_length, radius = fmax(scale, 1), total = 0;
  double centre = scale * ((double)output + 0.5);
  int64_t first = cpu_max((int64_t)(centre - radius + 0.5), 0),
          end = cpu_min((int64_t)(centre + radius + 0.5), plan->from_length);
  while (first < end - 1 && triangle(first, centre, radius) <= 0) first++;
  while (first < end - 1 && triangle(end - 1, centre, radius) <= 0) end--;
  spans_of(frame)[output] = (filter_span){first, end};
  for (int64_t input = first; input < end; input++) total += triangle(input, centre, radius);
  for (int64_t input = first, at = output * job->taps; input < end; input++, at++) {
    double weight = triangle(input, centre, radius) / total;
    if (plan->to.dtype == KERF_F32)
      ((float *)weights_of(job, frame))[at] = (float)weight;
    else
      ((double *)weights_of(job, frame))[at] = weight;
  }
}

static void resample_block(const resample_job *job, resample_worker *worker, int64_t *index, int64_t lines,
                           int64_t output) {
  const kerf_line_plan *plan = job->plan;
  const tile_program *program = &job->program;
  interpreter *machine = &worker->machine;
  const kerf_frame *frame = machine->frame;
  char *sums = worker->sums;
  int64_t width = dtype_width(plan->to.dtype), outputs = cpu_min(job->block_outputs, plan->to_length - output);
  int64_t inputs = tile_capacity(program) / lines, end = spans_of(frame)[output + outputs - 1].end, done = 0;
  memset(sums, 0, (size_t)(outputs * job->pitch * width));
  for (int64_t first = spans_of(frame)[output].first; first < end; first += inputs) {
    if (cpu_cancelled(job->cpu)) return;
    while (spans_of(frame)[output + done].end <= first) done++;
    index[plan->nest.rank] = first;
    tile_run(machine, index, cpu_min(inputs, end - first), lines, NULL);
    filter_pass pass = {sums + done * job->pitch * width,
                        machine->value[job->result].at,
                        weights_of(job, frame) + (output + done) * job->taps * width,
                        spans_of(frame) + output + done,
                        outputs - done,
                        first,
                        cpu_min(first + inputs, end),
                        lines,
                        job->pitch,
                        job->taps};
    ISA_CHOOSE(program->cpu, line_kernels)->filter[plan->to.dtype](&pass);
  }
  char *to = point_address(frame, &plan->to, plan->nest.rank, index) + output * plan->to_stride;
  copy_axis along = {outputs, plan->to_stride, job->pitch * width},
            across = {lines, axis_stride(&plan->to, job->walk.axis), width};
  bool is_across = llabs(across.to) < llabs(along.to);
  tile_move(machine, to, sums, width, is_across ? along : across, is_across ? across : along);
}

static void resample_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  const resample_job *job = prepared;
  resample_worker *worker = scratch;
  tile_start(&worker->machine, &job->program, frame);
  int64_t index[KERF_MAX_RANK];
  for (int64_t unit = share_first(job->share, task), end = share_first(job->share, task + 1);
       unit < end && !cpu_cancelled(job->cpu); unit++) {
    int64_t lines = walk_seek(&job->walk, unit / job->output_blocks, index);
    resample_block(job, worker, index, lines, unit % job->output_blocks * job->block_outputs);
  }
}

static void blend_task(const void *prepared, const kerf_frame *frame, int64_t task, void *scratch) {
  (void)scratch;
  const resample_job *job = prepared;
  const kerf_line_plan *plan = job->plan;
  int rank = plan->nest.rank;
  int64_t index[KERF_MAX_RANK], width = dtype_width(plan->to.dtype);
  for (int64_t unit = share_first(job->share, task), end = share_first(job->share, task + 1);
       unit < end && !cpu_cancelled(job->cpu); unit++) {
    int64_t lines = walk_seek(&job->walk, unit / plan->to_length, index), output = unit % plan->to_length;
    filter_span span = spans_of(frame)[output];
    job->blend(point_address(frame, &plan->to, rank, index) + output * plan->to_stride,
               point_address(frame, &plan->from, rank, index) + span.first * plan->from_stride, plan->from_stride,
               weights_of(job, frame) + output * job->taps * width, span.end - span.first, lines);
  }
}

/* The kernel for many lines that lie densely side by side, as an image's columns do, or NULL. */
static blend_kernel find_blend(const cpu_device *cpu, const kerf_line_plan *plan, int axis) {
  bool is_dense = axis_stride(&plan->from, axis) == dtype_width(plan->from.dtype) &&
                  axis_stride(&plan->to, axis) == dtype_width(plan->to.dtype);
  if (!is_dense || axis_size(&plan->nest, axis) < BLEND_LINES) return NULL;
  return ISA_CHOOSE(cpu, line_kernels)->blend[plan->from.dtype][plan->to.dtype];
}

static void compile(resample_job *job, const cpu_device *cpu, int axis) {
  const kerf_line_plan *plan = job->plan;
  int line = plan->nest.rank;
  job->from = plan->from;
  job->from.stride[line] = plan->from_stride;
  kerf_dtype dtype = plan->from.dtype;
  kerf_instruction load = {.opcode = KERF_OP_LOAD, .dtype = (uint8_t)dtype, .source = (uint8_t)dtype};
  tile_open(&job->program, cpu, &(kerf_program){1, 1, 1, 1, &load, &job->from}, line + 1, line, axis);
  job->result = job->program.node_in[0];
  /* The filter reads whole vectors, which may pass the end of the operand but not of a buffer. */
  bool fills_vectors = axis_size(&plan->nest, axis) * dtype_width(dtype) % FILTER_BYTES == 0;
  if (dtype != plan->to.dtype || !fills_vectors || job->program.node[job->result].uniform)
    job->result = tile_append_cast(&job->program, job->result, dtype, plan->to.dtype);
  tile_name_result(&job->program, job->result);
  tile_seal(&job->program);
}

const void *resample_prepare(cpu_builder *b, const kerf_line_plan *plan) {
  const cpu_device *cpu = b->cpu;
  resample_job *job = arena_take(b->memory, sizeof *job);
  if (!job) return NULL;
  b->workspace = table_bytes(plan);
  job->cpu = cpu;
  job->plan = plan;
  job->taps = tap_count(plan);
  int rank = plan->nest.rank, axis = axes_densest(&plan->from, 0, rank);
  double cost = (double)axes_points(&plan->nest, 0, rank) * ((double)plan->from_length + (double)plan->to_length) * 16;
  job->blend = find_blend(cpu, plan, axis);
  if (job->blend) {
    job->walk = (block_walk){&plan->nest, rank, axis, plan->nest.size[axis]};
    job->share = share_out(cpu, walk_blocks(&job->walk) * plan->to_length, cost / 4);
    return job;
  }
  compile(job, cpu, axis);
  bool is_across = llabs(axis_stride(&plan->from, axis)) < llabs(plan->from_stride);
  int64_t width = dtype_width(plan->to.dtype), vector = FILTER_BYTES / width;
  int64_t lines = block_size(axis_size(&plan->nest, axis), is_across ? tile_capacity(&job->program) : GATHERED_LINES,
                             GATHERED_LINES);
  job->walk = (block_walk){&plan->nest, rank, axis, lines};
  job->pitch = cpu_divide_up(lines, vector) * vector;
  job->block_outputs = block_size(plan->to_length, SUMS_BYTES / width / job->pitch, 1);
  job->output_blocks = cpu_divide_up(plan->to_length, job->block_outputs);
  job->share = share_out(cpu, walk_blocks(&job->walk) * job->output_blocks, cost);
  return job;
}

void resample_run(const void *prepared, const kerf_frame *frame) {
  const resample_job *job = prepared;
  FOR_UNTIL_CANCELLED (job->cpu, output, job->plan->to_length) weigh_output(job, frame, output);
  cpu_parallel(job->cpu, job->share.tasks, job->share.cost, job->blend ? blend_task : resample_task, job, frame);
}
