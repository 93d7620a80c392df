#include "programs.h"

#include "base/scalar.h"

static int emit(test_program *p, kerf_instruction instruction) {
  int to = p->registers;
  if (to < KERF_MAX_REGISTERS) p->registers++;
  while (to == KERF_MAX_REGISTERS || (instruction.opcode > KERF_OP_STORE && memchr(instruction.in, to, 3)))
    to = (int)draw(0, KERF_MAX_REGISTERS - 1);
  instruction.to = (uint8_t)to;
  p->holds[to] = instruction.dtype;
  p->instruction[p->length++] = instruction;
  return to;
}

int test_program_load(test_program *p, kerf_dtype dtype, layout kind, bool is_wild) {
  p->operand[p->operands++] = operands_add_values(&p->all, &p->nest, dtype, kind, is_wild);
  return emit(p, (kerf_instruction){KERF_OP_LOAD, (uint8_t)dtype, (uint8_t)dtype, .in = {(uint8_t)p->loads++}});
}

int test_program_scalar(test_program *p, kerf_dtype dtype, uint64_t bits) {
  p->all.scalar[p->length] = dtype == KERF_BOOL ? bits != 0 : bits;
  return emit(p, (kerf_instruction){KERF_OP_SCALAR, (uint8_t)dtype, (uint8_t)dtype, .scalar = p->length});
}

int test_program_apply(test_program *p, kerf_opcode opcode, kerf_dtype dtype, int a, int b, int c) {
  uint8_t source = (uint8_t)p->holds[opcode == KERF_OP_WHERE ? b : a];
  return emit(p,
              (kerf_instruction){(uint8_t)opcode, (uint8_t)dtype, source, .in = {(uint8_t)a, (uint8_t)b, (uint8_t)c}});
}

void test_program_store(test_program *p, int source, kerf_access to) {
  uint8_t dtype = (uint8_t)to.dtype;
  p->instruction[p->length++] =
      (kerf_instruction){KERF_OP_STORE, dtype, dtype, (uint8_t)p->operands, {(uint8_t)source}, 0};
  p->operand[p->operands++] = to;
}

kerf_program test_program_finish(const test_program *p) {
  return (kerf_program){p->length, p->registers, p->loads, p->operands, p->instruction, p->operand};
}

#define IN_INTEGERS(X, ...) \
  X(I8, i8, __VA_ARGS__)    \
  X(I16, i16, __VA_ARGS__)  \
  X(I32, i32, __VA_ARGS__)  \
  X(I64, i64, __VA_ARGS__)  \
  X(U8, u8, __VA_ARGS__) X(U16, u16, __VA_ARGS__) X(U32, u32, __VA_ARGS__) X(U64, u64, __VA_ARGS__)
#define IN_FLOATS(X, ...) X(F32, f32, __VA_ARGS__) X(F64, f64, __VA_ARGS__)
#define IN_NUMBERS(X, ...) IN_INTEGERS(X, __VA_ARGS__) IN_FLOATS(X, __VA_ARGS__)
#define CALL_1(function, x, y) function(x)
#define CALL_2(function, x, y) function(x, y)

typedef union element {
  uint64_t bits;
#define KERF_DTYPE(constant, name, long_name, Type, family) Type as_##name;
#include "base/dtypes.def"
} element;

/* Returns the result's width, or 0 outside the op's domain. */
static size_t apply_elementwise(kerf_opcode opcode, kerf_dtype source, element a, element b, uint64_t *to) {
  *to = 0;
  switch (opcode * DTYPE_COUNT + source) {
#define CASE(constant, dtype, code, name, call)                                     \
  case code *DTYPE_COUNT + KERF_##constant: {                                       \
    __auto_type result = call(scalar_##name##_##dtype, a.as_##dtype, b.as_##dtype); \
    return memcpy(to, &result, sizeof result), sizeof result;                       \
  }
#define KERF_ELEMENTWISE(code, name, operands, domain, typing) IN_##domain(CASE, KERF_OP_##code, name, CALL_##operands)
#include "base/elementwise.def"
    default: return 0;
  }
}

int elementwise_result(kerf_opcode opcode, kerf_dtype source) {
  uint64_t result;
  if (!apply_elementwise(opcode, source, (element){0}, (element){0}, &result)) return -1;
  return opcode >= KERF_OP_ISNAN && opcode <= KERF_OP_GE ? KERF_BOOL : (int)source;
}

static int register_holding(test_program *p, kerf_dtype dtype) {
  for (int tries = 0; tries < 8; tries++) {
    int candidate = (int)draw(0, p->registers - 1);
    if (p->holds[candidate] == dtype) return candidate;
  }
  if (p->loads < 8 && draw(0, 1)) return test_program_load(p, dtype, LAYOUT_ANY, true);
  return test_program_scalar(p, dtype, draw_element(dtype, true));
}

int test_program_grow(test_program *p, int steps) {
  int last = p->instruction[p->length - 1].to;
  for (int end = p->length + steps; p->length < end;) {
    int a = draw(0, 3) ? last : (int)draw(0, p->registers - 1);
    kerf_dtype source = p->holds[a];
    kerf_opcode opcode = (kerf_opcode)(draw(0, 7) ? draw(KERF_OP_CAST, KERF_OPCODES - 1) : KERF_OP_CAST);
    if (opcode == KERF_OP_CAST || opcode == KERF_OP_WRAP) {
      last = test_program_apply(
          p, opcode, (kerf_dtype)(opcode == KERF_OP_CAST ? draw(KERF_BOOL, KERF_F64) : draw(KERF_I8, KERF_U64)), a, a,
          a);
    } else if (opcode == KERF_OP_WHERE) {
      int mask = register_holding(p, KERF_BOOL), b = register_holding(p, source);
      if (p->holds[a] == source && p->holds[mask] == KERF_BOOL)
        last = test_program_apply(p, opcode, source, mask, a, b);
    } else if (elementwise_result(opcode, source) >= 0) {
      int b = register_holding(p, source);
      if (p->holds[a] == source)
        last = test_program_apply(p, opcode, (kerf_dtype)elementwise_result(opcode, source), a, b, b);
    }
  }
  return p->instruction[p->length - 1].to;
}

static uint64_t wrapped(kerf_dtype dtype, long double value) {
  long double magnitude = fabsl(value) < 0x1p64L    ? fabsl(value)
                          : fabsl(value) < 0x1p128L ? fmodl(fabsl(value), 0x1p64L)
                                                    : 0;
  return (value < 0 ? 0 - (uint64_t)magnitude : (uint64_t)magnitude) & UINT64_MAX >> (64 - 8 * dtype_width(dtype));
}

void test_program_evaluate(const test_program *p, const operands *all, int64_t position, uint64_t *registers) {
  for (const kerf_instruction *i = p->instruction; i < p->instruction + p->length && i->opcode != KERF_OP_STORE; i++) {
    uint64_t *to = &registers[i->to], a = registers[i->in[0]], b = registers[i->in[1]];
    switch (i->opcode) {
      case KERF_OP_LOAD:
        *to = element_read(all, &p->nest, &p->operand[i->in[0]], position);
        if (i->dtype == KERF_BOOL) *to = *to != 0;
        break;
      case KERF_OP_SCALAR: *to = all->scalar[i->scalar]; break;
      case KERF_OP_CAST: *to = element_cast(i->dtype, element_value(i->source, a)); break;
      case KERF_OP_WRAP: *to = wrapped(i->dtype, element_value(i->source, a)); break;
      case KERF_OP_WHERE: *to = a ? b : registers[i->in[2]]; break;
      default: apply_elementwise(i->opcode, i->source, (element){a}, (element){b}, to);
    }
  }
}
