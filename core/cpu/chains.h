/* A chain is a run of float arithmetic in which each result feeds the next link. Its values stay in vector registers
   from the first link to the last, so divisions, reads and writes all overlap as they do in a loop fused by hand. */
#ifndef KERF_CPU_CHAINS_H
#define KERF_CPU_CHAINS_H

#include "cpu/rows.h"

/* With x for the value so far and y for the link's input. A chain starts with a READ, and has no other. */
typedef enum link_op {
  LINK_NONE,
  LINK_READ,
  LINK_READ_U8, /* these four cast as they read */
  LINK_READ_I16,
  LINK_READ_F16,
  LINK_READ_F32,
  LINK_NEG,
  LINK_ABS,
  LINK_SQRT,
  LINK_SQUARE,
  LINK_ROUND,
  LINK_WRITE_U8, /* casts as it writes, and so is the last */
  LINK_ADD, /* x + y */
  LINK_SUB,
  LINK_MUL,
  LINK_DIV,
  LINK_MINIMUM,
  LINK_MAXIMUM,
  LINK_SWAPPED = LINK_MAXIMUM + 1 - LINK_ADD, /* added to one of the last six, it makes y the first operand */
} link_op;

typedef struct chain_link {
  uint8_t op, input;
} chain_link;

typedef struct chain {
  const chain_link *first, *end;
  const row_input *inputs;
  int64_t ahead; /* if not 0, the first input is fetched this many bytes before it is read */
  bool streams; /* bypass the cache; `to` is then whole cache lines */
} chain;

/* The row is as a row_kernel's. */
typedef void (*chain_kernel)(int64_t count, char *to, const chain *links);

typedef struct chain_kernels {
  chain_kernel run[DTYPE_COUNT];
  uint8_t cast[DTYPE_COUNT][DTYPE_COUNT]; /* the link, if any, that casts from one dtype to another */
  bool can_round;
} chain_kernels;

ISA_DECLARE(chain_kernels, chain_kernels, avx2, avx512)

/* In f32 and f64, an opcode that has a link has no row kernel. */
#define LINK_OF(opcode)                         \
  ((opcode) == KERF_OP_ADD       ? LINK_ADD     \
   : (opcode) == KERF_OP_SUB     ? LINK_SUB     \
   : (opcode) == KERF_OP_MUL     ? LINK_MUL     \
   : (opcode) == KERF_OP_DIV     ? LINK_DIV     \
   : (opcode) == KERF_OP_MINIMUM ? LINK_MINIMUM \
   : (opcode) == KERF_OP_MAXIMUM ? LINK_MAXIMUM \
   : (opcode) == KERF_OP_NEG     ? LINK_NEG     \
   : (opcode) == KERF_OP_ABS     ? LINK_ABS     \
   : (opcode) == KERF_OP_SQRT    ? LINK_SQRT    \
                                 : LINK_NONE)

#endif
