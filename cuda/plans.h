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
void cuda_run_accumulate(cuda_job *job, const kerf_plan *plan);
void cuda_run_scan(cuda_job *job, const kerf_plan *plan);
void cuda_run_nonzero(cuda_job *job, const kerf_plan *plan);
void cuda_run_sort(cuda_job *job, const kerf_plan *plan);
void cuda_run_matmul(cuda_job *job, const kerf_plan *plan);
void cuda_run_filter(cuda_job *job, const kerf_plan *plan);
void cuda_run_convolve(cuda_job *job, const kerf_plan *plan);
void cuda_run_sample(cuda_job *job, const kerf_plan *plan);
void cuda_run_random(cuda_job *job, const kerf_plan *plan);

int64_t cuda_put_workspace(int64_t item_limit, const kerf_plan *plan);
int64_t cuda_reduce_workspace(int64_t item_limit, const kerf_plan *plan);
int64_t cuda_accumulate_workspace(int64_t item_limit, const kerf_plan *plan);
int64_t cuda_scan_workspace(int64_t item_limit, const kerf_plan *plan);
int64_t cuda_sort_workspace(int64_t item_limit, const kerf_plan *plan);
int64_t cuda_matmul_workspace(int64_t item_limit, const kerf_plan *plan);
int64_t cuda_filter_workspace(int64_t item_limit, const kerf_plan *plan);
int64_t cuda_random_workspace(int64_t item_limit, const kerf_plan *plan);

#endif
