#include "cpu/variance.h"

bool variance_match(const kerf_reduce_plan *plan, variance *v) {
  const kerf_program *program = &plan->program;
  bool is_mean = plan->reduction == KERF_REDUCE_MEAN || plan->reduction == KERF_REDUCE_ROOT_MEAN;
  if (!is_mean || plan->dtype != KERF_F64 || plan->to.dtype == KERF_F64) return false;
  const kerf_instruction *square = instruction_that_made(program->instruction + program->length, plan->result);
  if (square->opcode != KERF_OP_MUL || square->in[0] != square->in[1]) return false;
  const kerf_instruction *distance = instruction_that_made(square, square->in[0]);
  if (distance->opcode != KERF_OP_SUB) return false;
  const kerf_instruction *cast = instruction_that_made(distance, distance->in[0]);
  const kerf_instruction *mean = instruction_that_made(distance, distance->in[1]);
  if (cast->opcode != KERF_OP_CAST || cast->source != KERF_F32 || mean->opcode != KERF_OP_LOAD) return false;
  const kerf_instruction *load = instruction_that_made(cast, cast->in[0]);
  if (load->opcode != KERF_OP_LOAD) return false;
  v->means = &program->operand[mean->in[0]];
  for (int axis = plan->kept; axis < plan->nest.rank; axis++)
    if (v->means->stride[axis]) return false;
  v->load = (kerf_instruction){KERF_OP_LOAD, KERF_F32, KERF_F32};
  v->of_values = *plan;
  v->of_values.program = (kerf_program){1, 1, 1, 1, &v->load, &program->operand[load->in[0]]};
  v->of_values.result = 0;
  v->of_values.dtype = KERF_F32;
  return true;
}
