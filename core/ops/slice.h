/* Slice expressions, as the items of a PARAM_SLICE. */
#ifndef KERF_OPS_SLICE_H
#define KERF_OPS_SLICE_H

#include "ops/op.h"

enum { SLICE_INDEX, SLICE_RANGE, SLICE_ELLIPSIS, SLICE_NEW, SLICE_KIND = 3, SLICE_HAS_FIRST = 4, SLICE_HAS_LAST = 8 };

typedef struct slice_item {
  int64_t form; /* a kind, and which bounds are given */
  dim first, last, step;
} slice_item;

enum { SLICE_FIELDS = sizeof(slice_item) / sizeof(int64_t), MAX_SLICE_ITEMS = 2 * KERF_MAX_RANK + 1 };

/* Gives the value for the next `?`. */
typedef kerf_status (*slice_argument)(void *user, bool is_step, dim *d);

/* `item` has room for MAX_SLICE_ITEMS. `argument` is NULL where placeholders have no values. */
kerf_status slice_parse(kerf_context *context, const char *source, slice_argument argument, void *user,
                        slice_item *item, int *count);
/* The same in Python's notation, with `None` for a new axis and numbers of any length. */
kerf_status slice_parse_python(kerf_context *context, const char *source, slice_item *item, int *count);

/* The part of an axis that an item picks, counted from 0. */
typedef struct slice_range {
  dim start, length, step;
} slice_range;

typedef kerf_status (*slice_resolver)(call *c, const slice_item *item, int axis, slice_range *range);

/* The rule for any notation of slices, given what its indices and ranges mean. */
kerf_status slice_infer(call *c, const slice_item *item, int count, slice_resolver resolve);

#endif
