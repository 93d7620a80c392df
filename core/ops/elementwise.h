/* Elementwise steps for other ops' lowerings. */
#ifndef KERF_OPS_ELEMENTWISE_H
#define KERF_OPS_ELEMENTWISE_H

#include "ops/op.h"

/* Converts the operands to `dtype` and computes in it. `b` is NULL for an opcode with one operand. */
lazy *elementwise(lowering *l, kerf_opcode opcode, kerf_dtype dtype, lazy *a, lazy *b);

#endif
