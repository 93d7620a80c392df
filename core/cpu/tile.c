#include "cpu/tile.h"

#include <string.h>

#include "cpu/copy.h"

enum {
  BUFFER_BYTES = 4096, /* several fit in L1, and a step's call is lost in its work */
  MAX_KEPT_BUFFERS = 8, /* for values that outlast a tile */
};

/* Buffers go to registers as they first need one. The spare register holds a bool before it is made 0 or 1. */
typedef struct tile_compiler {
  tile_program *program;
  int kept;
  int8_t buffer_of[KERF_MAX_REGISTERS + 1];
} tile_compiler;

enum { SPARE_REGISTER = KERF_MAX_REGISTERS };

static int add_step(tile_compiler *compiler, tile_step step, int target) {
  tile_program *program = compiler->program;
  if (!step.uniform && step.change != TILE_ALWAYS && compiler->kept++ >= MAX_KEPT_BUFFERS) step.change = TILE_ALWAYS;
  if (step.uniform) {
    step.home = (uint8_t)program->blocks++;
  } else if (step.change != TILE_ALWAYS) {
    step.home = (uint8_t)program->buffers++;
  } else {
    if (compiler->buffer_of[target] < 0) compiler->buffer_of[target] = (int8_t)program->buffers++;
    step.home = (uint8_t)compiler->buffer_of[target];
  }
  if (!step.uniform && step.width > program->widest) program->widest = step.width;
  if (!step.uniform) program->cost += step.width;
  program->step[program->steps] = step;
  return program->steps++;
}

static tile_step load_step(const tile_program *program, const kerf_access *operand) {
  bool moves = false;
  for (int axis = 0; axis < program->rank; axis++) moves |= axis != program->column_axis && operand->stride[axis] != 0;
  bool uniform = axis_stride(operand, program->row_axis) == 0 && axis_stride(operand, program->column_axis) == 0;
  tile_change change = moves ? TILE_ALWAYS : uniform ? TILE_NEVER : program->rank > 1 ? TILE_WITH_COLUMNS : TILE_ALWAYS;
  return (tile_step){
      .operand = operand, .width = (uint8_t)dtype_width(operand->dtype), .change = change, .uniform = uniform};
}

static tile_step kernel_step(const tile_program *program, row_kernel kernel, kerf_dtype dtype, int a, int b, int c) {
  tile_step step = {.kernel = kernel,
                    .in = {(uint8_t)a, (uint8_t)b, (uint8_t)c},
                    .width = (uint8_t)dtype_width(dtype),
                    .uniform = true};
  for (int i = 0; i < 3; i++) {
    const tile_step *input = &program->step[step.in[i]];
    step.uniform &= input->uniform;
    if (input->change > step.change) step.change = input->change;
  }
  return step;
}

static int input_count(kerf_opcode opcode) {
  static const uint8_t counts[KERF_OPCODES] = {
      [KERF_OP_CAST] = 1,
      [KERF_OP_WRAP] = 1,
      [KERF_OP_WHERE] = 3,
#define KERF_ELEMENTWISE(opcode, name, operands, domain, typing) [KERF_OP_##opcode] = (operands),
#include "base/elementwise.def"
  };
  return counts[opcode];
}

static int extra_cost(kerf_opcode opcode) {
  switch (opcode) {
    case KERF_OP_EXP:
    case KERF_OP_LOG:
    case KERF_OP_TANH: return 16;
    case KERF_OP_SIN:
    case KERF_OP_COS:
    case KERF_OP_IDIV:
    case KERF_OP_MOD:
    case KERF_OP_POW: return 64;
    default: return 0;
  }
}

static bool is_float_two(const tile_step *step, kerf_dtype dtype) {
  if (!step->scalar) return false;
  if (dtype == KERF_F32) return *(float *)memcpy(&(float){0}, step->scalar, sizeof(float)) == 2;
  return dtype == KERF_F64 && *(double *)memcpy(&(double){0}, step->scalar, sizeof(double)) == 2;
}

static tile_step computed_step(tile_program *program, const kerf_instruction *instruction) {
  kerf_opcode opcode = instruction->opcode;
  kerf_dtype source = instruction->source;
  int inputs = input_count(opcode), a = program->step_in[instruction->in[0]];
  int b = inputs > 1 ? program->step_in[instruction->in[1]] : a,
      c = inputs > 2 ? program->step_in[instruction->in[2]] : b;
  if (opcode == KERF_OP_POW && is_float_two(&program->step[b], source)) opcode = KERF_OP_MUL, b = c = a;
  program->cost += extra_cost(opcode);
  row_kernel kernel = opcode == KERF_OP_CAST   ? program->casts->cast[source][instruction->dtype]
                      : opcode == KERF_OP_WRAP ? program->casts->wrap[source][instruction->dtype]
                                               : ISA_CHOOSE(program->cpu, elementwise_rows)->kernel[opcode][source];
  return kernel_step(program, kernel, instruction->dtype, a, b, c);
}

static tile_step instruction_step(tile_compiler *compiler, const kerf_program *source,
                                  const kerf_instruction *instruction) {
  tile_program *program = compiler->program;
  if (instruction->opcode == KERF_OP_SCALAR) {
    const uint64_t *scalar = &program->frame->scalar[instruction->scalar];
    return (tile_step){.scalar = scalar, .width = (uint8_t)dtype_width(instruction->dtype), .uniform = true};
  }
  if (instruction->opcode != KERF_OP_LOAD) return computed_step(program, instruction);
  tile_step load = load_step(program, &source->operand[instruction->in[0]]);
  if (load.operand->dtype != KERF_BOOL) return load;
  int raw = add_step(compiler, load, SPARE_REGISTER);
  return kernel_step(program, program->casts->cast[KERF_U8][KERF_BOOL], KERF_U8, raw, raw, raw);
}

void tile_compile(tile_program *program, const cpu_device *cpu, const kerf_frame *frame, const kerf_program *source,
                  int rank, int row_axis, int column_axis) {
  program->cpu = cpu;
  program->casts = ISA_CHOOSE(cpu, cast_rows);
  program->frame = frame;
  program->rank = rank;
  program->row_axis = row_axis;
  program->column_axis = column_axis;
  program->steps = program->blocks = program->buffers = program->cost = 0;
  program->widest = 1;
  tile_compiler compiler = {.program = program};
  memset(compiler.buffer_of, -1, sizeof compiler.buffer_of);
  for (int i = 0; i < source->length && source->instruction[i].opcode != KERF_OP_STORE; i++) {
    const kerf_instruction *instruction = &source->instruction[i];
    tile_step step = instruction_step(&compiler, source, instruction);
    program->step_in[instruction->to] = (uint8_t)add_step(&compiler, step, instruction->to);
  }
}

int tile_append_cast(tile_program *program, int step, kerf_dtype from, kerf_dtype to) {
  int width = dtype_width(to);
  kerf_dtype bits = (kerf_dtype)(KERF_U8 + __builtin_ctz((unsigned)width));
  row_kernel kernel = from == to ? program->casts->wrap[bits][bits] : program->casts->cast[from][to];
  tile_step cast = kernel_step(program, kernel, to, step, step, step);
  cast.uniform = false;
  cast.change = TILE_ALWAYS;
  cast.home = (uint8_t)program->buffers++;
  if (width > program->widest) program->widest = width;
  program->cost += width;
  program->step[program->steps] = cast;
  return program->steps++;
}

static int64_t buffer_bytes(const tile_program *program) {
  int room = TILE_SCRATCH_BYTES - (program->blocks + 1) * ROW_BLOCK_BYTES;
  return program->buffers * BUFFER_BYTES <= room ? BUFFER_BYTES : room / program->buffers & -ROW_BLOCK_BYTES;
}

int64_t tile_capacity(const tile_program *program) {
  return buffer_bytes(program) >> __builtin_ctz((unsigned)program->widest);
}

void tile_start(tile_machine *machine, const tile_program *program) {
  machine->program = program;
  machine->buffer_bytes = buffer_bytes(program);
  machine->rows = 0;
}

/* Returns the operand's own memory when kernels can read it there. */
static const char *load(const tile_program *program, const tile_step *step, char *home, const int64_t *index,
                        int64_t rows, int64_t columns) {
  const kerf_access *operand = step->operand;
  const char *from =
      operand ? point_address(program->frame, operand, program->rank, index) : (const char *)step->scalar;
  int64_t width = step->width, count = rows * columns;
  if (step->uniform) {
    program->casts->splat(home, from, step->width);
    return home;
  }
  bool dense = tile_is_dense(program, operand, rows, columns);
  if (dense && count >= ROW_BLOCK) return from;
  /* Lanes past the count get a real value, since leftovers may be subnormal and slow. */
  if (count < ROW_BLOCK) program->casts->splat(home, from, step->width);
  if (dense) return memcpy(home, from, (size_t)(count * width));
  copy_plane(program->cpu, home, from, width,
             (copy_axis){rows, columns * width, axis_stride(operand, program->row_axis)},
             (copy_axis){columns, width, axis_stride(operand, program->column_axis)});
  return home;
}

/* The least frequent kind of change that has happened since the last tile. */
static tile_change note_tile(tile_machine *machine, const int64_t *index, int64_t rows, int64_t columns) {
  int axis = machine->program->column_axis;
  int64_t first_column = axis == NO_AXIS ? 0 : index[axis];
  bool is_first = machine->rows == 0;
  if (!is_first && rows <= machine->rows && columns == machine->columns && first_column == machine->first_column)
    return TILE_ALWAYS;
  machine->rows = rows;
  machine->columns = columns;
  machine->first_column = first_column;
  return is_first ? TILE_NEVER : TILE_WITH_COLUMNS;
}

void tile_run(tile_machine *machine, const int64_t *index, int64_t rows, int64_t columns, char *last_to) {
  const tile_program *program = machine->program;
  tile_change change = note_tile(machine, index, rows, columns);
  char *buffers = machine->scratch + program->blocks * ROW_BLOCK_BYTES;
  row_input *value = machine->value;
  for (int i = 0; i < program->steps; i++) {
    const tile_step *step = &program->step[i];
    if (step->change < change) continue;
    char *home =
        step->uniform ? machine->scratch + step->home * ROW_BLOCK_BYTES : buffers + step->home * machine->buffer_bytes;
    value[i].mask = step->uniform ? 0 : -1;
    if (!step->kernel) {
      value[i].at = load(program, step, home, index, rows, columns);
      continue;
    }
    if (last_to && i == program->steps - 1) home = last_to;
    step->kernel(step->uniform ? 1 : rows * columns, home, &value[step->in[0]], &value[step->in[1]],
                 &value[step->in[2]]);
    if (step->uniform) program->casts->splat(home, home, step->width);
    value[i].at = home;
  }
}
