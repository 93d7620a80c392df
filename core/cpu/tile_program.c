/* Turns a program's instructions into steps, joins float arithmetic into chains, and gives each value a home. */
#include <string.h>

#include "cpu/tile.h"

enum {
  BUFFER_BYTES = 4096, /* several fit in L1, and a step's call is lost in its work */
  MAX_KEPT_BUFFERS = 8, /* for values that outlast a tile */
};

/* ---- Steps ---- */

static tile_step *add_step(tile_program *program, tile_work work, kerf_dtype dtype) {
  tile_step *step = &program->step[program->steps++];
  *step = (tile_step){.work = (uint8_t)work, .width = (uint8_t)dtype_width(dtype), .uniform = true};
  return step;
}

static tile_step *add_computed(tile_program *program, tile_work work, kerf_dtype dtype, int a, int b, int c) {
  tile_step *step = add_step(program, work, dtype);
  const int in[3] = {a, b, c};
  for (int i = 0; i < 3; i++) {
    tile_step *input = &program->step[in[i]];
    step->in[i] = (uint8_t)in[i];
    step->uniform &= input->uniform;
    if (input->change > step->change) step->change = input->change;
    input->readers += i == 0 || in[i] != in[i - 1];
  }
  return step;
}

static tile_step *add_chain(tile_program *program, link_op link, kerf_dtype dtype, int a, int b) {
  tile_step *step = add_computed(program, TILE_CHAIN, dtype, a, b, b);
  step->chain = ISA_CHOOSE(program->cpu, chain_kernels)->run[dtype];
  step->link = (uint8_t)(link == LINK_MUL && a == b ? LINK_SQUARE : link);
  return step;
}

static tile_step *add_kernel(tile_program *program, row_kernel kernel, kerf_dtype dtype, int a, int b, int c) {
  tile_step *step = add_computed(program, TILE_KERNEL, dtype, a, b, c);
  step->kernel = kernel;
  return step;
}

static tile_step *add_cast(tile_program *program, int step, kerf_dtype from, kerf_dtype to) {
  link_op link = ISA_CHOOSE(program->cpu, chain_kernels)->read[from][to];
  if (link != LINK_NONE) return add_chain(program, link, to, step, step);
  return add_kernel(program, program->casts->cast[from][to], to, step, step, step);
}

static void add_load(tile_program *program, const kerf_access *operand) {
  tile_step *step = add_step(program, TILE_LOAD, operand->dtype);
  bool moves = false;
  for (int axis = 0; axis < program->rank; axis++) moves |= axis != program->column_axis && operand->stride[axis] != 0;
  step->operand = operand;
  step->uniform = axis_stride(operand, program->row_axis) == 0 && axis_stride(operand, program->column_axis) == 0;
  if (moves || !step->uniform) step->change = moves || program->rank == 1 ? TILE_ALWAYS : TILE_WITH_COLUMNS;
  if (operand->dtype == KERF_BOOL) add_cast(program, program->steps - 1, KERF_U8, KERF_BOOL);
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
    case KERF_OP_DIV:
    case KERF_OP_SQRT: return 2;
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
  float f32;
  double f64;
  if (step->work != TILE_SCALAR) return false;
  memcpy(&f32, step->scalar, sizeof f32);
  memcpy(&f64, step->scalar, sizeof f64);
  return dtype == KERF_F32 ? f32 == 2 : dtype == KERF_F64 && f64 == 2;
}

static void add_operation(tile_program *program, const kerf_instruction *instruction) {
  kerf_opcode opcode = instruction->opcode;
  kerf_dtype source = instruction->source, dtype = instruction->dtype;
  int inputs = input_count(opcode), a = program->step_in[instruction->in[0]];
  int b = inputs > 1 ? program->step_in[instruction->in[1]] : a;
  int c = inputs > 2 ? program->step_in[instruction->in[2]] : b;
  if (opcode == KERF_OP_POW && is_float_two(&program->step[b], source)) opcode = KERF_OP_MUL, b = c = a;
  program->cost += extra_cost(opcode);
  if (opcode == KERF_OP_CAST)
    add_cast(program, a, source, dtype);
  else if (opcode == KERF_OP_WRAP)
    add_kernel(program, program->casts->wrap[source][dtype], dtype, a, b, c);
  else if (dtype_is_float(source) && LINK_OF(opcode) != LINK_NONE)
    add_chain(program, LINK_OF(opcode), dtype, a, b);
  else
    add_kernel(program, ISA_CHOOSE(program->cpu, elementwise_rows)->kernel[opcode][source], dtype, a, b, c);
}

void tile_open(tile_program *program, const cpu_device *cpu, const kerf_frame *frame, const kerf_program *source,
               int rank, int row_axis, int column_axis) {
  program->cpu = cpu;
  program->casts = ISA_CHOOSE(cpu, cast_rows);
  program->moves = ISA_CHOOSE(cpu, move_rows);
  program->frame = frame;
  program->rank = rank;
  program->row_axis = row_axis;
  program->column_axis = column_axis;
  program->steps = program->cost = 0;
  for (int i = 0; i < source->length && source->instruction[i].opcode != KERF_OP_STORE; i++) {
    const kerf_instruction *instruction = &source->instruction[i];
    if (instruction->opcode == KERF_OP_SCALAR)
      add_step(program, TILE_SCALAR, instruction->dtype)->scalar = &frame->scalar[instruction->scalar];
    else if (instruction->opcode == KERF_OP_LOAD)
      add_load(program, &source->operand[instruction->in[0]]);
    else
      add_operation(program, instruction);
    program->step_in[instruction->to] = (uint8_t)(program->steps - 1);
  }
}

int tile_append_cast(tile_program *program, int step, kerf_dtype from, kerf_dtype to) {
  kerf_dtype bits = (kerf_dtype)(KERF_U8 + __builtin_ctz((unsigned)dtype_width(to)));
  tile_step *cast = from == to ? add_kernel(program, program->casts->wrap[bits][bits], to, step, step, step)
                               : add_cast(program, step, from, to);
  cast->uniform = false;
  cast->change = TILE_ALWAYS;
  return program->steps - 1;
}

/* ---- Chains ---- */

static bool can_continue(const tile_step *earlier, const tile_step *later) {
  return earlier->work == TILE_CHAIN && earlier->readers == 1 && !earlier->is_result &&
         earlier->change == later->change && earlier->uniform == later->uniform;
}

/* Makes in[0] the step that this one's link follows, if there is one. */
static void join_chain(tile_program *program, tile_step *step) {
  bool is_binary = step->link >= LINK_ADD;
  if (step->link < LINK_NEG || (is_binary && step->in[0] == step->in[1])) return;
  if (is_binary && !can_continue(&program->step[step->in[0]], step) &&
      can_continue(&program->step[step->in[1]], step)) {
    step->in[1] = step->in[0];
    step->in[0] = step->in[2];
    step->link += LINK_SWAPPED;
  }
  if (can_continue(&program->step[step->in[0]], step)) program->step[step->in[0]].work = TILE_LINKED;
}

/* Writes the links up to a step's own, and returns where they end. A unary link repeats its chain's first input. */
static int write_links(tile_program *program, const tile_step *step, int first) {
  int end = first;
  if (step->link < LINK_NEG) {
    program->link[end] = (chain_link){step->link, step->in[0]};
    return end + 1;
  }
  if (program->step[step->in[0]].work == TILE_LINKED)
    end = write_links(program, &program->step[step->in[0]], first);
  else
    program->link[end++] = (chain_link){LINK_READ, step->in[0]};
  program->link[end] = (chain_link){step->link, step->link >= LINK_ADD ? step->in[1] : program->link[first].input};
  return end + 1;
}

/* ---- Homes ---- */

/* Fills in, for each step, the last one that reads it. */
static void find_last_readers(tile_program *program, uint8_t *last_reader) {
  int links = 0;
  for (int i = 0; i < program->steps; i++) {
    tile_step *step = &program->step[i];
    last_reader[i] = (uint8_t)i;
    for (int k = 0; k < 3 && step->work == TILE_KERNEL; k++) last_reader[step->in[k]] = (uint8_t)i;
    if (step->work != TILE_CHAIN) continue;
    step->first_link = (uint8_t)links;
    step->end_link = (uint8_t)write_links(program, step, links);
    for (; links < step->end_link; links++) last_reader[program->link[links].input] = (uint8_t)i;
  }
}

/* A buffer is reused once its value has been read for the last time, unless that value outlasts the tile. */
static int assign_homes(tile_program *program, const uint8_t *last_reader) {
  uint8_t busy_until[TILE_MAX_STEPS];
  int buffers = 0, kept = 0;
  for (int i = 0; i < program->steps; i++) {
    tile_step *step = &program->step[i];
    if (step->work == TILE_LINKED) continue;
    if (step->uniform) {
      step->home = (uint8_t)program->blocks++;
      continue;
    }
    if (step->change != TILE_ALWAYS && kept++ >= MAX_KEPT_BUFFERS) step->change = TILE_ALWAYS;
    int home = step->change == TILE_ALWAYS ? 0 : buffers;
    while (home < buffers && busy_until[home] >= i) home++;
    buffers += home == buffers;
    busy_until[home] = step->is_result || step->change != TILE_ALWAYS ? UINT8_MAX : last_reader[i];
    step->home = (uint8_t)home;
    if (step->width > program->widest) program->widest = step->width;
    program->cost += step->width;
  }
  return buffers;
}

void tile_seal(tile_program *program) {
  for (int i = 0; i < program->steps; i++)
    if (program->step[i].work == TILE_CHAIN) join_chain(program, &program->step[i]);
  uint8_t last_reader[TILE_MAX_STEPS];
  find_last_readers(program, last_reader);
  program->blocks = 0;
  program->widest = 1;
  int buffers = assign_homes(program, last_reader), room = TILE_SCRATCH_BYTES - (program->blocks + 1) * ROW_BLOCK_BYTES;
  program->buffer_bytes = buffers * BUFFER_BYTES <= room ? BUFFER_BYTES : room / buffers & -ROW_BLOCK_BYTES;
}
