/* Runs one plan on the CPU and on whichever CUDA driver is installed, from the same bytes. */
#ifndef KERF_TESTS_CUDA_TWINS_H
#define KERF_TESTS_CUDA_TWINS_H

#include "../c/operands.h"
#include "../c/run_plan.h"

extern kerf_device *gpu;
extern kerf_error gpu_error;

/* Fails the test with `gpu_error`. */
void twins_must(kerf_status status);

/* A cmocka group's set-up and tear-down. */
int twins_open(void **state);
int twins_close(void **state);

/* Leaves the CPU's results in `all`, and returns the GPU's. */
operands twins_run(operands *all, const kerf_plan *plan);
/* Every byte must agree. Frees both. */
void twins_assert_equal(operands *on_gpu, operands *on_cpu);

/* Written floats may differ in their kind of NaN. They then take the CPU's bits. */
void twins_forgive(operands *on_gpu, const operands *on_cpu, const kerf_nest *nest, const kerf_access *written);

/* A count of trials, scaled by KERF_TEST_PERCENT. */
int twins_trials(int usual);

#endif
