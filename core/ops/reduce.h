/* Reductions for other ops' lowerings. */
#ifndef KERF_OPS_REDUCE_H
#define KERF_OPS_REDUCE_H

#include "ops/op.h"

/* The sum of all elements, as a number. */
lazy *reduce_total(lowering *l, lazy *x);

#endif
