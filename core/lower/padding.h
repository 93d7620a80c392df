/* A window on a tensor that has been extended without end: pad, crop, tile and roll are all this. */
#ifndef KERF_LOWER_PADDING_H
#define KERF_LOWER_PADDING_H

#include "lower/lower.h"

typedef enum padding_mode { PADDING_CONSTANT, PADDING_EDGE, PADDING_REFLECT, PADDING_WRAP } padding_mode;

typedef struct padding {
  padding_mode mode;
  lazy *fill; /* for PADDING_CONSTANT: of the tensor's dtype, and broadcasts to the result */
  int64_t origin[KERF_MAX_RANK]; /* from 0 */
} padding;

/* Only PADDING_CONSTANT can extend an empty axis. */
lazy *lower_padding(lowering *l, lazy *x, const padding *w, spec shape);
/* The same, where the first `count` origins are i64 scalars, from 1, that are known only when the schedule runs. */
lazy *lower_moving_padding(lowering *l, lazy *x, const padding *w, const int32_t *scalar, int count, spec shape);

#endif
