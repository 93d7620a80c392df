/* Splits and joins of contiguous tensors. Their one plan is written out at once, since a lazy value for each piece of a
   long list would take longer to make than the piece does to move. */
#ifndef KERF_OPS_PACKED_H
#define KERF_OPS_PACKED_H

#include "executor/executor.h"
#include "ops/op.h"

/* For an inferred call whose results are declared. False, and nothing is lowered, if it is not of that pattern. */
bool lower_packed(const request *r, lowering *l, const executable *e, const call *c);

#endif
