/* What an instruction of a program does. */
#ifndef KERF_BASE_OPCODE_H
#define KERF_BASE_OPCODE_H

typedef enum kerf_opcode {
  KERF_OP_LOAD, /* to = operand[in[0]]. Any non-zero bool loads as 1 */
  KERF_OP_SCALAR, /* to = frame->scalar[scalar], which is already of `dtype` */
  KERF_OP_STORE, /* operand[to] = in[0] */
  KERF_OP_CAST, /* from `source` to `dtype`: to integers toward zero, saturating, NaN to 0; to floats nearest even */
  KERF_OP_WRAP, /* a cast to an integer dtype, modulo its range; NaN and infinities give 0 */
  KERF_OP_WHERE, /* to = in[0] (a bool) ? in[1] : in[2], of any dtype */
#define KERF_ELEMENTWISE(opcode, name, operands, domain, typing) KERF_OP_##opcode,
#include "elementwise.def"
  KERF_OPCODES
} kerf_opcode;

#endif
