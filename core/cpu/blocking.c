#include "cpu/blocking.h"

#include <stdlib.h>

enum { GOOD_SPAN_BYTES = 1024, STREAMED_TILE_BYTES = 2048, CACHED_TILE_BYTES = 8192 };

/* The power of two of points that covers `span` bytes, or all of them if that leaves few over. */
static int64_t points_spanning(int64_t span, int64_t stride, int64_t size) {
  if (stride == 0 || stride >= span) return 1;
  int64_t points = span >> (63 - leading_zeros((uint64_t)stride));
  return size <= points + points / 4 ? size : points;
}

static int64_t span_both_sides(const copy_shape *shape, int64_t span, int64_t *block) {
  int64_t bytes = shape->width;
  for (int i = 0; i < shape->rank; i++) {
    const copy_axis *axis = &shape->axis[i];
    block[i] =
        cpu_max(points_spanning(span, axis->to, axis->size), points_spanning(span, llabs(axis->from), axis->size));
    bytes *= block[i];
  }
  return bytes;
}

int64_t blocking_choose(const copy_shape *shape, bool streams, int64_t *block) {
  int64_t span = GOOD_SPAN_BYTES, bytes;
  while ((bytes = span_both_sides(shape, span, block)) > MAX_TILE_BYTES) span /= 2;
  int64_t wanted = streams ? STREAMED_TILE_BYTES : CACHED_TILE_BYTES;
  for (int i = shape->rank - 1; i >= 0 && bytes < wanted; i--) {
    bytes /= block[i];
    block[i] = cpu_max(block[i], points_spanning(wanted, bytes, shape->axis[i].size));
    bytes *= block[i];
  }
  return bytes;
}

int64_t blocking_balance(const copy_shape *shape, int64_t *block) {
  int64_t bytes = shape->width;
  for (int i = 0; i < shape->rank; i++) {
    int64_t size = shape->axis[i].size, even = cpu_divide_up(size, cpu_divide_up(size, block[i]));
    block[i] = cpu_min(block[i], cpu_divide_up(even, CACHE_LINE_BYTES) * CACHE_LINE_BYTES);
    bytes *= block[i];
  }
  return bytes;
}
