/* Indices that a script gives, for other ops. */
#ifndef KERF_OPS_INDEX_H
#define KERF_OPS_INDEX_H

#include "lower/padding.h"
#include "ops/op.h"

/* What indices must lie in. `from_end` allows negative ones. */
typedef struct index_range {
  int64_t length;
  bool from_end;
  char subject[160]; /* for the message: "axis 1 of f32[3]" */
} index_range;

kerf_status indices_check_dtype(call *c, const spec *indices);
/* For a rule: refuses literal i64 indices outside the range. */
kerf_status indices_check_literal(call *c, const value *indices, const index_range *range);
/* The indices in memory, and a step that checks them. */
lazy *indices_checked(lowering *l, lazy *indices, const index_range *range);
/* Any integers, moved to 1 to `length` as the mode extends an axis. PADDING_CONSTANT moves them as PADDING_EDGE does.
 */
lazy *indices_bordered(lowering *l, lazy *indices, int64_t length, padding_mode mode);
/* Whether each is from 1 to `length`. */
lazy *indices_inside(lowering *l, lazy *indices, int64_t length);

#endif
