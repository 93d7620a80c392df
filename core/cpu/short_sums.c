#include "cpu/short_sums.h"

#include <string.h>

#include "cpu/compute.h"

/* The operand that a register holds as f32 when `reader` runs, or NULL if it has been computed with. */
static const kerf_access *loaded(const kerf_program *program, const kerf_instruction *reader, int reg) {
  const kerf_instruction *maker = instruction_that_made(reader, reg);
  if (maker->opcode == KERF_OP_LOAD) return &program->operand[maker->in[0]];
  const kerf_access *bytes = maker->opcode == KERF_OP_CAST ? loaded(program, maker, maker->in[0]) : NULL;
  return bytes && maker->source == KERF_U8 && bytes->dtype == KERF_U8 && maker->dtype == KERF_F32 ? bytes : NULL;
}

short_sum short_sum_match(const cpu_device *cpu, const kerf_reduce_plan *plan) {
  const short_sum none = {0};
  int row = plan->kept - 1, column = plan->kept;
  if (plan->reduction != KERF_REDUCE_SUM || plan->dtype != KERF_F32 || plan->to.dtype != KERF_F32 || row < 0 ||
      plan->nest.rank != column + 1 || plan->nest.size[column] > SHORT_SUM_COUNT ||
      plan->to.stride[row] != sizeof(float))
    return none;
  const kerf_program *program = &plan->program;
  const kerf_instruction *last = &program->instruction[program->length - 1];
  short_sum sum = {.values = loaded(program, last + 1, plan->result)};
  if (last->opcode == KERF_OP_MUL && last->to == plan->result) {
    const kerf_access *a = loaded(program, last, last->in[0]), *b = loaded(program, last, last->in[1]);
    if (!a || !b) return none;
    sum.values = a->stride[row] ? a : b;
    sum.weights = a->stride[row] ? b : a;
    if (a != b && (sum.weights->stride[row] || sum.weights->dtype != KERF_F32)) return none;
  }
  int64_t count = plan->nest.size[column], width = sum.values ? dtype_width(sum.values->dtype) : 0;
  if (!sum.values || sum.values->stride[column] != width || sum.values->stride[row] != count * width) return none;
  const short_sum_kernels *kernels = ISA_CHOOSE(cpu, short_sum_kernels);
  sum.kernel = (sum.values->dtype == KERF_U8 ? kernels->of_u8 : kernels->of_f32)[count];
  return sum;
}

void short_sum_run(const short_sum *sum, const kerf_reduce_plan *plan, const kerf_frame *frame, const int64_t *index,
                   int64_t rows) {
  float weights[SHORT_SUM_COUNT] = {1, 1, 1, 1};
  int kept = plan->kept;
  bool squares = sum->weights == sum->values;
  for (int64_t i = 0; sum->weights && !squares && i < plan->nest.size[kept]; i++)
    memcpy(&weights[i], point_address(frame, sum->weights, kept, index) + i * sum->weights->stride[kept],
           sizeof(float));
  sum->kernel(point_address(frame, &plan->to, kept, index), point_address(frame, sum->values, kept, index), rows,
              squares ? NULL : weights);
}
