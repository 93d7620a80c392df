#include "cpu/short_sums.h"

#include <string.h>

#include "cpu/compute.h"
#include "cpu/reduce_kernels.h"

enum { NARROW_ROWS = 8192, DOT_VALUES = 1 << 15 };

/* The operand that a register holds as f32 when `reader` runs, or NULL if it has been computed with. */
static const kerf_access *loaded(const kerf_program *program, const kerf_instruction *reader, int reg) {
  const kerf_instruction *maker = instruction_that_made(reader, reg);
  if (maker->opcode != KERF_OP_CAST) return operand_loaded(program, reader, reg);
  const kerf_access *bytes = operand_loaded(program, maker, maker->in[0]);
  return bytes && maker->source == KERF_U8 && bytes->dtype == KERF_U8 && maker->dtype == KERF_F32 ? bytes : NULL;
}

static bool is_row_of_f32(const kerf_access *operand, int axis) {
  return operand->dtype == KERF_F32 && operand->stride[axis] == sizeof(float);
}

short_sum short_sum_match(const cpu_device *cpu, const kerf_reduce_plan *plan) {
  const short_sum none = {0};
  int row = plan->kept - 1, column = plan->kept;
  if (plan->reduction != KERF_REDUCE_SUM || plan->dtype != KERF_F32 || plan->to.dtype != KERF_F32 || row < 0 ||
      plan->nest.rank != column + 1 || plan->to.stride[row] != sizeof(float))
    return none;
  const short_sum_kernels *kernels = ISA_CHOOSE(cpu, short_sum_kernels);
  int64_t count = plan->nest.size[column];
  const kerf_program *program = &plan->program;
  const kerf_instruction *last = &program->instruction[program->length - 1];
  short_sum sum = {.values = loaded(program, last + 1, plan->result)};
  if (last->opcode == KERF_OP_MUL && last->to == plan->result) {
    const kerf_access *a = loaded(program, last, last->in[0]), *b = loaded(program, last, last->in[1]);
    if (!a || !b) return none;
    if (count >= REDUCE_LANES_FROM && is_row_of_f32(a, column) && is_row_of_f32(b, column))
      return (short_sum){NULL, kernels->dot, cpu_divide_up(DOT_VALUES, count), a, b};
    sum.values = a->stride[row] ? a : b;
    sum.weights = a->stride[row] ? b : a;
    if (a != b && (sum.weights->stride[row] || sum.weights->dtype != KERF_F32)) return none;
  }
  if (!sum.values || count > SHORT_SUM_COUNT) return none;
  int64_t width = dtype_width(sum.values->dtype);
  if (sum.values->stride[column] != width || sum.values->stride[row] != count * width) return none;
  sum.kernel = (sum.values->dtype == KERF_U8 ? kernels->of_u8 : kernels->of_f32)[count];
  sum.rows = sum.kernel ? NARROW_ROWS : 0;
  return sum;
}

void short_sum_run(const short_sum *sum, const kerf_reduce_plan *plan, const kerf_frame *frame, const int64_t *index,
                   int64_t rows) {
  float weights[SHORT_SUM_COUNT] = {1, 1, 1, 1};
  int kept = plan->kept;
  if (sum->dot) {
    const char *side[] = {point_address(frame, sum->values, kept, index),
                          point_address(frame, sum->weights, kept, index)};
    const int64_t pitch[] = {sum->values->stride[kept - 1], sum->weights->stride[kept - 1]};
    sum->dot(point_address(frame, &plan->to, kept, index), side, pitch, rows, plan->nest.size[kept]);
    return;
  }
  bool squares = sum->weights == sum->values;
  for (int64_t i = 0; sum->weights && !squares && i < plan->nest.size[kept]; i++)
    memcpy(&weights[i], point_address(frame, sum->weights, kept, index) + i * sum->weights->stride[kept],
           sizeof(float));
  sum->kernel(point_address(frame, &plan->to, kept, index), point_address(frame, sum->values, kept, index), rows,
              squares ? NULL : weights);
}
