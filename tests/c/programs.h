/* Builds programs, and runs them one point at a time. */
#ifndef KERF_TESTS_PROGRAMS_H
#define KERF_TESTS_PROGRAMS_H

#include "operands.h"

/* Zeroed memory with a nest is an empty one. Operand i is in slot i. */
typedef struct test_program {
  kerf_nest nest;
  operands all;
  int length, registers, loads, operands;
  kerf_instruction instruction[KERF_MAX_INSTRUCTIONS];
  kerf_access operand[KERF_MAX_OPERANDS];
  kerf_dtype holds[KERF_MAX_REGISTERS];
} test_program;

/* These return the register that they write. Once all are in use, one is drawn again. */
int test_program_load(test_program *p, kerf_dtype dtype, layout kind, bool is_wild);
int test_program_scalar(test_program *p, kerf_dtype dtype, uint64_t bits);
int test_program_apply(test_program *p, kerf_opcode opcode, kerf_dtype dtype, int a, int b, int c);
/* Adds about `steps` random instructions, after at least one load. */
int test_program_grow(test_program *p, int steps);
void test_program_store(test_program *p, int source, kerf_access to);

/* The dtype of an elementwise op's result, or -1 if `source` is outside its domain. */
int elementwise_result(kerf_opcode opcode, kerf_dtype source);
kerf_program test_program_finish(const test_program *p);
/* Fills the registers for one point, without storing. */
void test_program_evaluate(const test_program *p, const operands *all, int64_t position, uint64_t *registers);

#endif
