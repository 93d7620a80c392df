#include "program.h"

#include "base/dtype.h"
#include "base/scalar.h"

enum { NONE = -1 };

typedef struct register_state {
  int pending_load; /* the operand, until its first use: a late load is less likely to need a slot */
  int constant, maker, slot;
} register_state;

typedef struct translator {
  const kerf_program *program;
  program_code *code;
  int lane_bits, constants, slots;
  int in_result; /* the register that the interpreter's result holds */
  register_state reg[KERF_MAX_REGISTERS];
} translator;

lane_family cuda_family_of(kerf_dtype dtype) {
  switch (dtype) {
    case KERF_F16: return LANE_F16;
    case KERF_BF16: return LANE_BF16;
    case KERF_F32: return LANE_F32;
    case KERF_F64: return LANE_F64;
    default: return dtype_family_of(dtype) == FAMILY_SIGNED ? LANE_SIGNED : LANE_UNSIGNED;
  }
}

static uint8_t trim_for(const translator *t, kerf_dtype dtype) {
  int spare = t->lane_bits - 8 * dtype_width(dtype);
  if (dtype_is_float(dtype) || spare == 0) return 0;
  return (uint8_t)(spare | (cuda_family_of(dtype) == LANE_SIGNED ? TRIM_SIGNED : 0));
}

static program_operation *add_operation(translator *t, program_operation operation) {
  t->code->operation[t->code->length] = operation;
  return &t->code->operation[t->code->length++];
}

static void define(translator *t, int name, register_state state) {
  state.slot = t->reg[name].slot;
  t->reg[name] = state;
  if (t->in_result == name) t->in_result = NONE;
}

/* Returns whether a load was pending. */
static bool finish_load(translator *t, int name, uint8_t destination) {
  register_state *reg = &t->reg[name];
  if (reg->pending_load == NONE) return false;
  uint8_t trim = trim_for(t, t->program->operand[reg->pending_load].dtype);
  reg->maker = (int)t->code->length;
  add_operation(t, (program_operation){.opcode = KERF_OP_LOAD,
                                       .target = (uint8_t)reg->pending_load,
                                       .source = {destination},
                                       .trim = trim & TRIM_SIGNED ? trim : 0});
  reg->pending_load = NONE;
  if (destination == IN_RESULT) t->in_result = name;
  return true;
}

/* A constant, or else a slot, which the operation that made the value is now told to fill. */
static uint8_t stored_source(translator *t, int name) {
  register_state *reg = &t->reg[name];
  if (reg->constant != NONE) return (uint8_t)(IN_CONSTANT + reg->constant);
  finish_load(t, name, IN_SECOND);
  if (reg->slot == NONE) reg->slot = t->slots++;
  return t->code->operation[reg->maker].keep = (uint8_t)(IN_SLOT + reg->slot);
}

static uint8_t source_of(translator *t, int name) { return name == t->in_result ? IN_RESULT : stored_source(t, name); }

static program_operation *add_reading_operation(translator *t, uint8_t opcode, const uint8_t *in, int count) {
  program_operation operation = {.opcode = opcode, .source = {IN_RESULT, IN_SECOND, IN_SECOND}};
  if (count > 2) operation.source[2] = stored_source(t, in[2]);
  finish_load(t, in[0], IN_RESULT);
  if (count > 1 && !finish_load(t, in[1], IN_SECOND)) operation.source[1] = source_of(t, in[1]);
  operation.source[0] = source_of(t, in[0]);
  t->in_result = in[0];
  return add_operation(t, operation);
}

static bool holds_every_value(kerf_dtype wider, kerf_dtype narrower) {
  if (wider == narrower) return true;
  if (!dtype_is_integer(wider) || dtype_is_float(narrower)) return false;
  if (narrower == KERF_BOOL) return true;
  return dtype_width(wider) > dtype_width(narrower) &&
         (cuda_family_of(wider) == LANE_SIGNED || cuda_family_of(narrower) == LANE_UNSIGNED);
}

static void add_cast(translator *t, const kerf_instruction *instruction) {
  kerf_dtype from = instruction->source, to = instruction->dtype;
  bool wraps = instruction->opcode == KERF_OP_WRAP;
  program_operation *operation = add_reading_operation(t, instruction->opcode, instruction->in, 1);
  if (holds_every_value(to, from) || (wraps && !dtype_is_float(from))) {
    operation->opcode = KERF_OP_SCALAR;
  } else if (to != KERF_F32 && (dtype_is_half(from) || (dtype_is_half(to) && dtype_width(from) <= 2))) {
    /* f32 holds these exactly, and has the quick conversions. */
    operation->opcode = KERF_OP_CAST;
    operation->family = cuda_family_of(from);
    operation->target = KERF_F32;
    operation = add_operation(t, (program_operation){.opcode = instruction->opcode, .source = {IN_RESULT, IN_SECOND}});
    from = KERF_F32;
  }
  operation->family = cuda_family_of(from);
  operation->target = to;
  operation->trim = wraps ? trim_for(t, to) : 0;
}

static void add_elementwise(translator *t, const kerf_instruction *instruction) {
  static const uint8_t operands[KERF_OPCODES] = {
      [KERF_OP_WHERE] = 3,
#define KERF_ELEMENTWISE(opcode, name, count, domain, typing) [KERF_OP_##opcode] = (count),
#include "base/elementwise.def"
  };
  program_operation *operation =
      add_reading_operation(t, instruction->opcode, instruction->in, operands[instruction->opcode]);
  operation->family = cuda_family_of(instruction->source);
  operation->trim = trim_for(t, instruction->dtype);
}

static void define_constant(translator *t, int name, uint64_t bits) {
  t->code->constant[t->constants] = bits;
  define(t, name, (register_state){.pending_load = NONE, .constant = t->constants++});
}

/* Arithmetic on 16-bit floats widens its numbers too. Done here, that takes neither an operation nor a slot. */
static bool widen_constant(translator *t, const kerf_instruction *cast) {
  int constant = t->reg[cast->in[0]].constant;
  if (constant == NONE || !dtype_is_half(cast->source) || cast->dtype != KERF_F32) return false;
  uint16_t bits = (uint16_t)t->code->constant[constant];
  float value = cast->source == KERF_F16 ? scalar_f16_to_f32(bits) : scalar_bf16_to_f32(bits);
  define_constant(t, cast->to, scalar_f32_bits(value));
  return true;
}

static void add_constant(translator *t, const kerf_instruction *instruction, const uint64_t *scalar) {
  int spare = 64 - 8 * dtype_width(instruction->dtype);
  uint64_t bits = scalar ? scalar[instruction->scalar] << spare : 0;
  bool is_signed = cuda_family_of(instruction->dtype) == LANE_SIGNED;
  define_constant(t, instruction->to, is_signed ? (uint64_t)((int64_t)bits >> spare) : bits >> spare);
}

static void add_store(translator *t, const kerf_instruction *instruction) {
  /* A store may overwrite what a later one has yet to load. */
  for (const kerf_instruction *later = instruction + 1; later < t->program->instruction + t->program->length; later++) {
    if (later->in[0] != instruction->in[0]) finish_load(t, later->in[0], IN_SECOND);
  }
  add_reading_operation(t, KERF_OP_STORE, instruction->in, 1)->target = instruction->to;
}

static void add_instruction(translator *t, const kerf_instruction *instruction, const uint64_t *scalar) {
  switch (instruction->opcode) {
    case KERF_OP_LOAD:
      define(t, instruction->to, (register_state){.pending_load = instruction->in[0], .constant = NONE});
      return;
    case KERF_OP_SCALAR: add_constant(t, instruction, scalar); return;
    case KERF_OP_STORE: add_store(t, instruction); return;
    case KERF_OP_CAST:
    case KERF_OP_WRAP:
      if (widen_constant(t, instruction)) return;
      add_cast(t, instruction);
      break;
    default: add_elementwise(t, instruction);
  }
  define(t, instruction->to,
         (register_state){.pending_load = NONE, .constant = NONE, .maker = (int)t->code->length - 1});
  t->in_result = instruction->to;
}

static bool has_wide_values(const kerf_program *program) {
  for (int i = 0; i < program->operands; i++) {
    if (dtype_width(program->operand[i].dtype) == 8) return true;
  }
  for (int i = 0; i < program->length; i++) {
    if (dtype_width(program->instruction[i].dtype) == 8) return true;
  }
  return false;
}

cuda_program_needs cuda_translate(const kerf_program *program, int result, const uint64_t *scalar, program_code *code) {
  cuda_program_needs needs = {.is_wide = has_wide_values(program), .threads = BLOCK_THREADS};
  translator t = {.program = program, .code = code, .lane_bits = needs.is_wide ? 64 : 32, .in_result = NONE};
  for (int name = 0; name < KERF_MAX_REGISTERS; name++) t.reg[name].slot = NONE;
  code->length = 0;
  for (int i = 0; i < program->length; i++) add_instruction(&t, &program->instruction[i], scalar);
  if (result != NO_RESULT) finish_load(&t, result, IN_RESULT);
  if (result != NO_RESULT && result != t.in_result) add_reading_operation(&t, KERF_OP_SCALAR, &(uint8_t){result}, 1);
  while (needs.threads * (t.slots * LANE_BYTES + PARTIAL_BYTES) > MAX_SHARED_BYTES) needs.threads /= 2;
  needs.slot_bytes = needs.threads * t.slots * LANE_BYTES;
  needs.thread_points = LANE_BYTES * 8 / t.lane_bits;
  return needs;
}

int64_t cuda_limit_rank(const cuda_box *box, int max_rank, int64_t limit) {
  return box->rank > max_rank ? smaller(limit, cuda_box_points(box, box->rank - max_rank)) : limit;
}

/* Merges one track's axes, innermost first, and returns how many remain: at least one. */
static int merge_axes(const cuda_box *box, int track_index, int64_t *size, int64_t *stride) {
  int rank = 0;
  for (int a = box->rank - 1; a >= 0; a--) {
    const cuda_axis *axis = &box->axis[a];
    if (rank > 0 && axis->stride[track_index] == size[rank - 1] * stride[rank - 1]) {
      size[rank - 1] *= axis->size;
    } else {
      size[rank] = axis->size;
      stride[rank++] = axis->stride[track_index];
    }
  }
  if (rank > 0) return rank;
  size[0] = 1;
  stride[0] = 0;
  return 1;
}

static operand_mode choose_mode(const program_operand *operand, const int64_t *size, const int64_t *stride,
                                int64_t row) {
  uint64_t outer_bits = operand->base;
  for (int a = 1; a < operand->rank; a++) outer_bits |= (uint64_t)stride[a];
  if ((outer_bits | (uint64_t)stride[0]) % operand->width != 0) return OPERAND_UNALIGNED;
  if (size[0] < row && size[0] % QUAD != 0) return OPERAND_SCATTERED;
  if (size[0] > row) outer_bits |= (uint64_t)(row * stride[0]);
  bool is_vector = stride[0] == operand->width && cuda_word_log(outer_bits) >= cuda_word_log(QUAD * stride[0]);
  return is_vector ? OPERAND_VECTOR : stride[0] == 0 ? OPERAND_REPEATED : OPERAND_STEPPED;
}

void cuda_place_operands(const kerf_program *program, const cuda_box *box, int64_t row, program_code *code) {
  for (int i = 0, axes = 0; i < program->operands; i++) {
    int64_t size[WALK_RANK], stride[WALK_RANK];
    program_operand *operand = &code->operand[i];
    *operand = (program_operand){.base = box->base[i],
                                 .first_axis = (uint8_t)axes,
                                 .rank = (uint8_t)merge_axes(box, i, size, stride),
                                 .width = (uint8_t)dtype_width(program->operand[i].dtype),
                                 .is_bool = program->operand[i].dtype == KERF_BOOL};
    operand->mode = choose_mode(operand, size, stride, row);
    for (int a = 0; a < operand->rank; a++) {
      int64_t covered = a > 0 ? size[a - 1] * stride[a - 1] : 0;
      code->axis[axes++] = (operand_axis){(uint64_t)(stride[a] - covered), cuda_divisor(size[a])};
    }
  }
}
