#include "plan/program.h"

int opcode_operands(int opcode) {
  static const uint8_t operands[KERF_OPCODES] = {
      [KERF_OP_STORE] = 1,
      [KERF_OP_CAST] = 1,
      [KERF_OP_WRAP] = 1,
      [KERF_OP_WHERE] = 3,
#define KERF_ELEMENTWISE(opcode, name, operands, domain, typing) [KERF_OP_##opcode] = (operands),
#include "base/elementwise.def"
  };
  return operands[opcode];
}

static bool same_instruction(const kerf_instruction *a, const kerf_instruction *b) {
  return a->opcode == b->opcode && a->dtype == b->dtype && a->source == b->source && a->scalar == b->scalar &&
         memcmp(a->in, b->in, sizeof a->in) == 0;
}

int draft_add(draft *d, kerf_instruction instruction) {
  for (int i = 0; i < d->length; i++)
    if (same_instruction(&d->code[i], &instruction)) return i;
  d->full |= d->length == KERF_MAX_INSTRUCTIONS;
  if (d->full) return 0;
  d->code[d->length] = instruction;
  return d->length++;
}

static bool same_place(const place *a, const place *b) {
  const layout *x = &a->layout, *y = &b->layout;
  if (a->slot != b->slot || x->offset != y->offset || x->spec.dtype != y->spec.dtype) return false;
  for (int i = 0; i < x->spec.rank; i++)
    if (x->spec.size[i] != 1 && x->stride[i] != y->stride[i]) return false;
  return true;
}

static int add_leaf(draft *d, const place *leaf) {
  for (int i = 0; i < d->leaves; i++)
    if (same_place(&d->leaf[i], leaf)) return i;
  d->full |= d->leaves == KERF_MAX_OPERANDS;
  if (d->full) return 0;
  d->leaf[d->leaves] = *leaf;
  return d->leaves++;
}

int draft_import(draft *d, const expression *e) {
  uint8_t moved[KERF_MAX_INSTRUCTIONS];
  int result = 0;
  for (int i = 0; i < e->length; i++) {
    kerf_instruction instruction = e->code[i];
    if (instruction.opcode == KERF_OP_LOAD) instruction.in[0] = (uint8_t)add_leaf(d, &e->leaf[instruction.in[0]]);
    for (int k = 0; k < opcode_operands(instruction.opcode); k++) instruction.in[k] = moved[instruction.in[k]];
    result = draft_add(d, instruction);
    moved[i] = (uint8_t)result;
  }
  return result;
}

void draft_store(draft *d, int result, const place *to) {
  d->full |= d->stores == KERF_MAX_OPERANDS;
  if (d->full) return;
  d->stored[d->stores] = (uint8_t)result;
  d->target[d->stores++] = *to;
}

/* Gives each value the lowest free register, and returns how many are needed. */
static int assign_registers(const draft *d, uint8_t *assigned) {
  uint8_t last_use[KERF_MAX_INSTRUCTIONS];
  for (int i = 0; i < d->length; i++) {
    last_use[i] = UINT8_MAX;
    for (int k = 0; k < opcode_operands(d->code[i].opcode); k++) last_use[d->code[i].in[k]] = (uint8_t)i;
  }
  for (int i = 0; i < d->stores; i++) last_use[d->stored[i]] = UINT8_MAX;
  uint64_t busy = 0;
  int registers = 0;
  for (int i = 0; i < d->length; i++) {
    int chosen = trailing_zeros(~busy);
    assigned[i] = (uint8_t)chosen;
    busy |= UINT64_C(1) << chosen;
    if (chosen >= registers) registers = chosen + 1;
    for (int k = 0; k < opcode_operands(d->code[i].opcode); k++)
      if (last_use[d->code[i].in[k]] == i) busy &= ~(UINT64_C(1) << assigned[d->code[i].in[k]]);
  }
  return registers;
}

bool draft_fits(const draft *d) {
  int stores = d->stores ? d->stores : 1;
  uint8_t assigned[KERF_MAX_INSTRUCTIONS];
  return !d->full && d->length + stores <= KERF_MAX_INSTRUCTIONS && d->leaves + stores <= KERF_MAX_OPERANDS &&
         (d->length <= KERF_MAX_REGISTERS || assign_registers(d, assigned) <= KERF_MAX_REGISTERS);
}

bool draft_compile(const draft *d, arena *memory, kerf_program *program, kerf_access **access, int *result) {
  int length = d->length + d->stores, operands = d->leaves + d->stores;
  kerf_instruction *code = arena_take(memory, (uint64_t)length * sizeof *code);
  kerf_access *operand = arena_take(memory, (uint64_t)operands * sizeof *operand);
  if (!code || !operand) return false;
  uint8_t assigned[KERF_MAX_INSTRUCTIONS] = {0};
  *program = (kerf_program){length, assign_registers(d, assigned), d->leaves, operands, code, operand};
  for (int i = 0; i < d->length; i++) {
    code[i] = d->code[i];
    code[i].to = assigned[i];
    for (int k = 0; k < opcode_operands(code[i].opcode); k++) code[i].in[k] = assigned[code[i].in[k]];
  }
  for (int i = 0; i < d->stores; i++) {
    uint8_t dtype = (uint8_t)d->target[i].layout.spec.dtype;
    code[d->length + i] =
        (kerf_instruction){KERF_OP_STORE, dtype, dtype, (uint8_t)(d->leaves + i), {assigned[d->stored[i]]}, 0};
    nest_access(access[i] = &operand[d->leaves + i], &d->target[i]);
  }
  for (int i = 0; i < d->leaves; i++) nest_access(access[d->stores + i] = &operand[i], &d->leaf[i]);
  *result = assigned[d->length - 1];
  return true;
}
