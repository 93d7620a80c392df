/* Elementwise formulas: joining them, sharing what they have in common, and giving their values registers. */
#ifndef KERF_PLAN_PROGRAM_H
#define KERF_PLAN_PROGRAM_H

#include "plan/nest.h"

/* Instructions whose `in` name earlier instructions, or a leaf for a LOAD. The last one is the result. */
typedef struct expression {
  int length, leaves;
  const kerf_instruction *code;
  const place *leaf;
} expression;

/* Expressions over one shape, on their way to being a program. */
typedef struct draft {
  int length, leaves, stores;
  bool full; /* something was dropped, so the draft is of no use */
  kerf_instruction code[KERF_MAX_INSTRUCTIONS];
  place leaf[KERF_MAX_OPERANDS], target[KERF_MAX_OPERANDS];
  uint8_t stored[KERF_MAX_OPERANDS];
} draft;

int opcode_operands(int opcode);

static inline void draft_open(draft *d) {
  d->length = d->leaves = d->stores = 0;
  d->full = false;
}

/* Both give the position of the result, which may be there already. */
int draft_add(draft *d, kerf_instruction instruction);
int draft_import(draft *d, const expression *e);
void draft_store(draft *d, int result, const place *to);

/* Whether it is within a program's limits, with room for a store if it has none. */
bool draft_fits(const draft *d);

/* Writes the program in `memory`, and lists its operands in `access`, with the first written one first. Without
   stores, `result` is the register of the last instruction. False when out of memory. */
bool draft_compile(const draft *d, arena *memory, kerf_program *program, kerf_access **access, int *result);

#endif
