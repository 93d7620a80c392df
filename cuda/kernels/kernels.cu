/* Every kernel, in one module. */
#include "grid.cuh"
#include "interleave.cuh"
#include "matmul.cuh"
#include "random.cuh"
#include "runs.cuh"
#include "scan.cuh"
#include "sort.cuh"
#include "transpose.cuh"

#define KERNEL(name, argument_type, resident, ...)                                  \
  static_assert(sizeof(argument_type) <= MAX_ARGUMENT_BYTES, "too many arguments"); \
  ENTRY(kerf_##name, argument_type, resident, __VA_ARGS__)
#include "kernels.def"
