/* A window on a tensor that has been extended without end: pad, crop, tile and roll are all this. */
#ifndef KERF_LOWER_WINDOW_H
#define KERF_LOWER_WINDOW_H

#include "lower/lower.h"

typedef enum window_mode { WINDOW_CONSTANT, WINDOW_EDGE, WINDOW_REFLECT, WINDOW_WRAP } window_mode;

typedef struct window {
  window_mode mode;
  lazy *fill; /* for WINDOW_CONSTANT: of the tensor's dtype, and broadcasts to the result */
  int64_t origin[KERF_MAX_RANK]; /* from 0 */
} window;

/* Only WINDOW_CONSTANT can extend an empty axis. */
lazy *lower_window(lowering *l, lazy *x, const window *w, spec shape);
/* The same, where the first `count` origins are i64 scalars, from 1, that are known only when the schedule runs. */
lazy *lower_moving_window(lowering *l, lazy *x, const window *w, const int32_t *scalar, int count, spec shape);

#endif
