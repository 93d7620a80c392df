/* Turning each kind of plan into launches. */
#ifndef KERF_CUDA_PLANS_H
#define KERF_CUDA_PLANS_H

#include "launch.h"

void cuda_run_copy(cuda_job *job, const kerf_plan *plan);
void cuda_run_fill(cuda_job *job, const kerf_plan *plan);
void cuda_run_pieces(cuda_job *job, const kerf_plan *plan);
void cuda_run_take(cuda_job *job, const kerf_plan *plan);
void cuda_run_put(cuda_job *job, const kerf_plan *plan);
void cuda_run_map(cuda_job *job, const kerf_plan *plan);
void cuda_run_reduce(cuda_job *job, const kerf_plan *plan);

int64_t cuda_put_workspace(int64_t item_limit, const kerf_plan *plan);
int64_t cuda_reduce_workspace(int64_t item_limit, const kerf_plan *plan);

#endif
