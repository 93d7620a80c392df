/* Copies and fills. */
#include <string.h>

#include "moves.h"
#include "plans.h"
#include "recipe.h"

enum {
  MAPPED_FROM_POINTS = 4096, /* a smaller copy is not worth compiling a kernel for */
  SHIFTED_FROM_WORDS = 64, /* shorter runs would be mostly edges */
  TAIL_APART_FROM_BYTES = 1024, /* from here, wide words for the rest of a fill repay a second launch */
};

word_kind cuda_word_for(uint64_t address_bits, int64_t bytes) {
  word_kind kind = (word_kind)cuda_word_log(address_bits | (uint64_t)bytes);
  return kind <= WORD_4 && bytes >= SHIFTED_FROM_WORDS << kind ? WORD_SHIFTED : kind;
}

/* Launches over runs of at most the job's limit of bytes, as many at a time as the limit of items allows. */
static void launch_runs(cuda_job *job, const cuda_box *box, int64_t bytes, word_kind kind, cuda_kernel kernel,
                        const cuda_run_launch *launch) {
  uint32_t columns = run_columns((uint32_t)bytes, kind);
  cuda_box part;
  for (int64_t n = 0; cuda_box_part(box, larger(job->item_limit / columns, 1), n, &part); n++) {
    int64_t points = cuda_box_points(&part, 0);
    *launch->run = (run_shape){(uint32_t)points, (uint32_t)bytes, columns, cuda_divisor(columns)};
    cuda_box_walk(&part, launch->path, launch->tracks, part.tracks);
    cuda_launch(job, kernel, cuda_grid_for(points * columns, THREAD_ITEMS), launch->arguments);
  }
}

static int64_t longest_run(const cuda_job *job) { return larger(job->item_limit / 16 * 16, 16); }

void cuda_move_runs(cuda_job *job, const cuda_box *box, int64_t width, const cuda_run_launch *launch) {
  uint64_t address_bits = cuda_box_bits(box, TO) | cuda_box_bits(box, FROM) | launch->address_bits;
  cuda_box rest = *box;
  for (int64_t bytes; (bytes = smaller(width, longest_run(job))) > 0; width -= bytes) {
    word_kind kind = cuda_word_for(address_bits, bytes);
    launch_runs(job, &rest, bytes, kind, (cuda_kernel)(launch->first_kernel + kind), launch);
    rest.base[TO] += (uint64_t)bytes;
    rest.base[FROM] += (uint64_t)bytes;
  }
}

/* A thread of the run kernels finds an address for each word, which costs too much for a few narrow ones. */
static bool copy_as_map(cuda_job *job, const cuda_box *box, int64_t width) {
  int word_log = cuda_word_log(cuda_box_bits(box, TO) | cuda_box_bits(box, FROM) | (uint64_t)width);
  int64_t word = (int64_t)1 << word_log;
  if (word_log > WORD_4 || width / word > SHORT_AXIS || cuda_box_points(box, 0) < MAPPED_FROM_POINTS) return false;
  cuda_box words = *box;
  if (width > word) words.axis[words.rank++] = (cuda_axis){width / word, {word, word}};
  uint8_t dtype = (uint8_t)(KERF_U8 + word_log);
  const kerf_instruction move[] = {{KERF_OP_LOAD, dtype, dtype, .in = {FROM}}, {KERF_OP_STORE, dtype, dtype, TO}};
  const kerf_access operand[] = {{.dtype = dtype}, {.dtype = dtype}};
  cuda_map(job, &(kerf_program){.length = 2, .operands = 2, .instruction = move, .operand = operand}, &words, TO);
  return true;
}

void cuda_copy(cuda_job *job, const cuda_box *box, int64_t width) {
  if (box->rank == 0) {
    CUresult result = cuda_driver.cuMemcpyDtoDAsync_v2(box->base[TO], box->base[FROM], (size_t)width, job->stream);
    cuda_check(&job->outcome, result, "copy");
  } else if (!cuda_transpose_channels(job, box, width) && !cuda_transpose_tiles(job, box, width) &&
             !copy_as_map(job, box, width)) {
    copy_arguments a;
    cuda_move_runs(job, box, width, &(cuda_run_launch){KERNEL_copy_1, 0, &a, &a.run, &a.path, a.tracks});
  }
}

void cuda_run_copy(cuda_job *job, const kerf_plan *plan) {
  cuda_box box;
  cuda_box_start(&box, plan->copy.nest.rank, plan->copy.nest.size);
  cuda_add_access(job, &box, &plan->copy.to);
  cuda_add_access(job, &box, &plan->copy.from);
  cuda_copy(job, &box, plan->copy.width);
}

void cuda_fill(cuda_job *job, cuda_box *box, int64_t width, uint64_t element) {
  fill_arguments a;
  for (size_t i = 0; i < sizeof a.pattern; i += (size_t)width) memcpy((char *)&a.pattern + i, &element, (size_t)width);
  if (box->rank > 0 && box->axis[box->rank - 1].stride[TO] == width)
    width *= cuda_box_remove_axis(box, box->rank - 1).size;
  uint64_t address_bits = cuda_box_bits(box, TO);
  for (int64_t bytes; (bytes = smaller(width, longest_run(job))) > 0; width -= bytes) {
    if (bytes >= TAIL_APART_FROM_BYTES && address_bits % 16 == 0) bytes -= bytes % 16;
    a.kind = (uint32_t)cuda_word_log(address_bits | (uint64_t)bytes);
    launch_runs(job, box, bytes, (word_kind)a.kind, KERNEL_fill,
                &(cuda_run_launch){.arguments = &a, .run = &a.run, .path = &a.path, .tracks = a.to});
    box->base[TO] += (uint64_t)bytes;
  }
}

void cuda_run_fill(cuda_job *job, const kerf_plan *plan) {
  cuda_box box;
  cuda_box_start(&box, plan->fill.nest.rank, plan->fill.nest.size);
  cuda_add_access(job, &box, &plan->fill.to);
  cuda_fill(job, &box, plan->fill.width, job->frame->scalar[plan->fill.scalar]);
}
