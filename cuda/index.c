/* Take and put. */
#include "moves.h"
#include "plans.h"

static void move_indexed(cuda_job *job, const kerf_index_plan *plan, bool puts, uint64_t indices,
                         const int64_t *index_stride) {
  cuda_box box;
  cuda_box_start(&box, plan->nest.rank, plan->nest.size);
  cuda_add_access(job, &box, &plan->plain);
  cuda_add_access(job, &box, &plan->indexed);
  cuda_box_add_track(&box, indices, index_stride);
  index_arguments a = {.puts = puts,
                       .has_aligned_indices = cuda_box_bits(&box, INDICES) % sizeof(int64_t) == 0,
                       .length = plan->length,
                       .stride = plan->stride};
  cuda_run_launch launch = {KERNEL_index_1, (uint64_t)plan->stride, &a, &a.run, &a.path, a.tracks};
  cuda_move_runs(job, &box, plan->width, &launch);
}

void cuda_run_take(cuda_job *job, const kerf_plan *plan) {
  const kerf_access *indices = &plan->index.indices;
  move_indexed(job, &plan->index, false, cuda_address(job, indices->slot, indices->offset), indices->stride);
}

/* A put's workspace: the claims, then the surviving indices. Points collide only along axes on which the target
   stands still, and an axis that moves the target but not the indices needs no entries of its own. */
typedef struct claim_layout {
  int64_t size[KERF_MAX_RANK], claim_stride[KERF_MAX_RANK], survivor_stride[KERF_MAX_RANK];
  int64_t claim_bytes, survivor_bytes;
} claim_layout;

static claim_layout lay_out_claims(const kerf_index_plan *plan) {
  claim_layout layout = {.claim_bytes = plan->length * 8, .survivor_bytes = 8};
  for (int a = plan->nest.rank - 1; a >= 0; a--) {
    bool moves_target = plan->indexed.stride[a] != 0;
    layout.size[a] = 1;
    if (moves_target && plan->indices.stride[a] == 0) continue;
    layout.size[a] = plan->nest.size[a];
    layout.survivor_stride[a] = layout.survivor_bytes;
    layout.survivor_bytes *= layout.size[a];
    if (!moves_target) continue;
    layout.claim_stride[a] = layout.claim_bytes;
    layout.claim_bytes *= layout.size[a];
  }
  return layout;
}

int64_t cuda_put_workspace(int64_t item_limit, const kerf_plan *plan) {
  (void)item_limit;
  claim_layout layout = lay_out_claims(&plan->index);
  return layout.claim_bytes + layout.survivor_bytes;
}

void cuda_run_put(cuda_job *job, const kerf_plan *plan) {
  claim_layout layout = lay_out_claims(&plan->index);
  uint64_t claims = (uintptr_t)job->frame->workspace, survivors = claims + (uint64_t)layout.claim_bytes;
  cuda_box box, part;
  cuda_box_start(&box, plan->index.nest.rank, layout.size);
  cuda_box_add_track(&box, claims, layout.claim_stride);
  cuda_box_add_track(&box, survivors, layout.survivor_stride);
  cuda_add_access(job, &box, &plan->index.indices);
  claim_arguments a = {.has_aligned_indices = cuda_box_bits(&box, INDICES) % sizeof(int64_t) == 0,
                       .length = plan->index.length};
  for (a.pass = 0; a.pass < CLAIM_PASSES; a.pass++) {
    for (int64_t n = 0; cuda_box_part(&box, job->item_limit, n, &part); n++) {
      a.points = (uint32_t)cuda_box_points(&part, 0);
      cuda_box_walk(&part, &a.path, a.tracks, part.tracks);
      cuda_launch(job, KERNEL_claim, cuda_grid_for(a.points, 1), &a);
    }
  }
  move_indexed(job, &plan->index, true, survivors, layout.survivor_stride);
}
