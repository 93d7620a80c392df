/* Turns a program's instructions into nodes, joins float arithmetic into chains, and gives each value a home. */

#include "cpu/interpreter.h"

enum {
  BUFFER_BYTES = 4096, /* several fit in L1, and a node's call is lost in its work */
  PAIRED_BUFFER_BYTES = 12 << 10, /* two fit */
  MAX_KEPT_BUFFERS = 8, /* for values that outlast a tile */
};

/* ---- Nodes ---- */

static tile_node *add_node(tile_program *program, tile_work work, kerf_dtype dtype) {
  tile_node *node = &program->node[program->nodes++];
  *node = (tile_node){.work = (uint8_t)work, .width = (uint8_t)dtype_width(dtype), .uniform = true};
  return node;
}

static tile_node *add_computed(tile_program *program, tile_work work, kerf_dtype dtype, int a, int b, int c) {
  tile_node *node = add_node(program, work, dtype);
  const int in[3] = {a, b, c};
  for (int i = 0; i < 3; i++) {
    tile_node *input = &program->node[in[i]];
    node->in[i] = (uint8_t)in[i];
    node->uniform &= input->uniform;
    if (input->change > node->change) node->change = input->change;
    input->readers += i == 0 || in[i] != in[i - 1];
  }
  return node;
}

static tile_node *add_chain(tile_program *program, link_op link, kerf_dtype dtype, int a, int b) {
  tile_node *node = add_computed(program, TILE_CHAIN, dtype, a, b, b);
  node->chain = ISA_CHOOSE(program->cpu, chain_kernels)->run[dtype];
  node->link = (uint8_t)(link == LINK_MUL && a == b ? LINK_SQUARE : link);
  return node;
}

static tile_node *add_kernel(tile_program *program, row_kernel kernel, kerf_dtype dtype, int a, int b, int c) {
  tile_node *node = add_computed(program, TILE_KERNEL, dtype, a, b, c);
  node->kernel = kernel;
  return node;
}

static tile_node *add_cast(tile_program *program, int node, kerf_dtype from, kerf_dtype to) {
  const chain_kernels *chains = ISA_CHOOSE(program->cpu, chain_kernels);
  link_op link = chains->cast[from][to];
  if (link == LINK_WRITE_U8) {
    tile_node *added = add_chain(program, link, to, node, node);
    added->chain = chains->run[from];
    return added;
  }
  if (link != LINK_NONE) return add_chain(program, link, to, node, node);
  return add_kernel(program, program->casts->cast[from][to], to, node, node, node);
}

static void add_load(tile_program *program, const kerf_access *operand) {
  tile_node *node = add_node(program, TILE_LOAD, operand->dtype);
  bool moves = false;
  for (int axis = 0; axis < program->rank; axis++) moves |= axis != program->column_axis && operand->stride[axis] != 0;
  node->operand = operand;
  node->uniform = axis_stride(operand, program->row_axis) == 0 && axis_stride(operand, program->column_axis) == 0;
  if (moves || !node->uniform) node->change = moves || program->rank == 1 ? TILE_ALWAYS : TILE_WITH_COLUMNS;
  if (operand->dtype == KERF_BOOL) add_cast(program, program->nodes - 1, KERF_U8, KERF_BOOL);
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
    case KERF_OP_IDIV:
    case KERF_OP_MOD:
    case KERF_OP_POW: return 64;
    default: return opcode >= KERF_OP_EXP && opcode <= KERF_OP_TANH ? 24 : 0;
  }
}

static void add_operation(tile_program *program, const kerf_instruction *instruction) {
  kerf_opcode opcode = instruction->opcode;
  kerf_dtype source = instruction->source, dtype = instruction->dtype;
  int inputs = input_count(opcode), a = program->node_in[instruction->in[0]];
  int b = inputs > 1 ? program->node_in[instruction->in[1]] : a;
  int c = inputs > 2 ? program->node_in[instruction->in[2]] : b;

  program->cost += extra_cost(opcode);
  if (opcode == KERF_OP_CAST)
    add_cast(program, a, source, dtype);
  else if (opcode == KERF_OP_WRAP)
    add_kernel(program, program->casts->wrap[source][dtype], dtype, a, b, c);
  else if (opcode == KERF_OP_ROUND && ISA_CHOOSE(program->cpu, chain_kernels)->can_round)
    add_chain(program, LINK_ROUND, dtype, a, a);
  else if (dtype_is_float(source) && LINK_OF(opcode) != LINK_NONE)
    add_chain(program, LINK_OF(opcode), dtype, a, b);
  else
    add_kernel(program, row_kernel_of(program->cpu->isa, opcode, source), dtype, a, b, c);
  tile_node *added = &program->node[program->nodes - 1];
  if (opcode == KERF_OP_POW && dtype_is_float(source) && program->node[b].uniform && !added->uniform)
    added->work = TILE_POWER;
}

void tile_open(tile_program *program, const cpu_device *cpu, const kerf_program *source, int rank, int row_axis,
               int column_axis) {
  program->cpu = cpu;
  program->casts = ISA_CHOOSE(cpu, cast_rows);
  program->moves = ISA_CHOOSE(cpu, move_rows);

  program->rank = rank;
  program->row_axis = row_axis;
  program->column_axis = column_axis;
  program->nodes = program->cost = 0;
  program->has_many_tiles = false;
  for (int i = 0; i < source->length && source->instruction[i].opcode != KERF_OP_STORE; i++) {
    const kerf_instruction *instruction = &source->instruction[i];
    if (instruction->opcode == KERF_OP_SCALAR)
      add_node(program, TILE_SCALAR, instruction->dtype)->scalar = instruction->scalar;
    else if (instruction->opcode == KERF_OP_LOAD)
      add_load(program, &source->operand[instruction->in[0]]);
    else
      add_operation(program, instruction);
    program->node_in[instruction->to] = (uint8_t)(program->nodes - 1);
  }
}

int tile_append_cast(tile_program *program, int node, kerf_dtype from, kerf_dtype to) {
  kerf_dtype bits = (kerf_dtype)(KERF_U8 + trailing_zeros((uint64_t)dtype_width(to)));
  tile_node *cast = from == to ? add_kernel(program, program->casts->wrap[bits][bits], to, node, node, node)
                               : add_cast(program, node, from, to);
  cast->uniform = false;
  cast->change = TILE_ALWAYS;
  return program->nodes - 1;
}

/* ---- Chains ---- */

static bool can_continue(const tile_node *earlier, const tile_node *later) {
  return earlier->work == TILE_CHAIN && earlier->readers == 1 && !earlier->is_result &&
         earlier->change == later->change && earlier->uniform == later->uniform;
}

/* Makes in[0] the node that this one's link follows, if there is one. */
static void join_chain(tile_program *program, tile_node *node) {
  bool is_binary = node->link >= LINK_ADD;
  if (node->link < LINK_NEG || (is_binary && node->in[0] == node->in[1])) return;
  if (is_binary && !can_continue(&program->node[node->in[0]], node) &&
      can_continue(&program->node[node->in[1]], node)) {
    node->in[1] = node->in[0];
    node->in[0] = node->in[2];
    node->link += LINK_SWAPPED;
  }
  if (can_continue(&program->node[node->in[0]], node)) program->node[node->in[0]].work = TILE_LINKED;
}

/* Writes the links up to a node's own, and returns where they end. A unary link repeats its chain's first input. */
static int write_links(tile_program *program, const tile_node *node, int first) {
  int end = first;
  if (node->link < LINK_NEG) {
    program->link[end] = (chain_link){node->link, node->in[0]};
    return end + 1;
  }
  if (program->node[node->in[0]].work == TILE_LINKED)
    end = write_links(program, &program->node[node->in[0]], first);
  else
    program->link[end++] = (chain_link){LINK_READ, node->in[0]};
  program->link[end] = (chain_link){node->link, node->link >= LINK_ADD ? node->in[1] : program->link[first].input};
  return end + 1;
}

/* ---- Homes ---- */

/* Fills in, for each node, the last one that reads it. */
static void find_last_readers(tile_program *program, uint8_t *last_reader) {
  int links = 0;
  for (int i = 0; i < program->nodes; i++) {
    tile_node *node = &program->node[i];
    last_reader[i] = (uint8_t)i;
    for (int k = 0; k < 3 && (node->work == TILE_KERNEL || node->work == TILE_POWER); k++)
      last_reader[node->in[k]] = (uint8_t)i;
    if (node->work != TILE_CHAIN) continue;
    node->first_link = (uint8_t)links;
    node->end_link = (uint8_t)write_links(program, node, links);
    for (; links < node->end_link; links++) last_reader[program->link[links].input] = (uint8_t)i;
  }
}

/* A buffer is reused once its value has been read for the last time, unless that value outlasts the tile. */
static int assign_homes(tile_program *program, const uint8_t *last_reader) {
  uint8_t busy_until[TILE_MAX_NODES];
  int buffers = 0, kept = 0;
  for (int i = 0; i < program->nodes; i++) {
    tile_node *node = &program->node[i];
    if (node->work == TILE_LINKED) continue;
    if (node->uniform) {
      node->home = (uint8_t)program->blocks++;
      continue;
    }
    if (node->change != TILE_ALWAYS && kept++ >= MAX_KEPT_BUFFERS) node->change = TILE_ALWAYS;
    int home = node->change == TILE_ALWAYS ? 0 : buffers;
    while (home < buffers && busy_until[home] >= i) home++;
    buffers += home == buffers;
    busy_until[home] = node->is_result || node->change != TILE_ALWAYS ? UINT8_MAX : last_reader[i];
    node->home = (uint8_t)home;
    if (node->width > program->widest) program->widest = node->width;
    program->cost += node->width;
  }
  return buffers;
}

void tile_seal(tile_program *program, bool may_enlarge) {
  for (int i = 0; i < program->nodes; i++)
    if (program->node[i].work == TILE_CHAIN) join_chain(program, &program->node[i]);
  uint8_t last_reader[TILE_MAX_NODES];
  find_last_readers(program, last_reader);
  program->blocks = 0;
  program->widest = 1;
  int buffers = assign_homes(program, last_reader), room = TILE_SCRATCH_BYTES - (program->blocks + 1) * ROW_BLOCK_BYTES;
  int wanted = may_enlarge && buffers <= 2 ? PAIRED_BUFFER_BYTES : BUFFER_BYTES;
  program->buffer_bytes = buffers * wanted <= room ? wanted : room / buffers & -ROW_BLOCK_BYTES;
}
