/* The ways of moving bytes, which copies, splits and concats choose among. */
#ifndef KERF_CUDA_MOVES_H
#define KERF_CUDA_MOVES_H

#include "launch.h"

/* The widest word for runs of `bytes` at addresses whose OR is `address_bits`. */
word_kind cuda_word_for(uint64_t address_bits, int64_t bytes);

/* Launches the kernel `first_kernel + word kind` over a box with a run of `width` at each point of its tracks TO and
   FROM. `run`, `path` and `tracks` point into `arguments`, and are filled for each launch. */
typedef struct cuda_run_launch {
  cuda_kernel first_kernel;
  uint64_t address_bits; /* of anything that the kernel adds to the tracks */
  const void *arguments;
  run_shape *run;
  walk *path;
  track *tracks;
} cuda_run_launch;

void cuda_move_runs(cuda_job *job, const cuda_box *box, int64_t width, const cuda_run_launch *launch);

/* Copies `width` bytes at each point, by whichever kernel suits. */
void cuda_copy(cuda_job *job, const cuda_box *box, int64_t width);

/* Writes the first `width` bytes of `element` at each point. It uses the box up. */
void cuda_fill(cuda_job *job, cuda_box *box, int64_t width, uint64_t element);

/* These return false, having done nothing, if the copy is not of their kind. */
bool cuda_transpose_channels(cuda_job *job, const cuda_box *box, int64_t width);
bool cuda_transpose_tiles(cuda_job *job, const cuda_box *box, int64_t width);

/* Counts the pieces from `first` on that could be interleaved together, at least 1, and interleaves them if that pays.
 */
bool cuda_interleave_pieces(cuda_job *job, const kerf_pieces_plan *plan, int64_t first, int64_t *count);

#endif
