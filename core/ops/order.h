/* Searching sorted values, for other ops. */
#ifndef KERF_OPS_ORDER_H
#define KERF_OPS_ORDER_H

#include "ops/op.h"

/* For each value, the 1-based position before which it belongs in a sorted line: after its equals, or before them.
   They are compared in `dtype`. The positions are i32 or i64. */
lazy *order_search(lowering *l, lazy *sorted, lazy *values, kerf_dtype dtype, bool after_equals);

#endif
