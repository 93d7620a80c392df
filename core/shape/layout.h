/* Where the elements of a real tensor lie, and views as pure functions on that. */
#ifndef KERF_SHAPE_LAYOUT_H
#define KERF_SHAPE_LAYOUT_H

#include "shape/spec.h"

typedef struct layout {
  spec spec;
  const int64_t *stride; /* bytes */
  int64_t offset; /* of the first element */
} layout;

enum { NEW_AXIS = -1 };

/* A view's axis k walks the source's axis from[k] in steps of step[k]. The source's axis a is entered at start[a]. */
typedef struct view {
  int8_t from[KERF_MAX_RANK];
  int64_t step[KERF_MAX_RANK], start[KERF_MAX_RANK];
} view;

static inline void view_identity(view *v, int rank) {
  for (int i = 0; i < rank; i++) {
    v->from[i] = (int8_t)i;
    v->step[i] = 1;
    v->start[i] = 0;
  }
}

/* Aligns the axes of `from` with the last of `rank` axes, and repeats those of size 1. */
void view_broadcast(view *v, const spec *from, int rank);

/* Each of these writes `stride`, and gives a layout that points at it. */
layout layout_contiguous(spec s, int64_t *stride);
layout layout_view(const layout *source, const view *v, spec shape, int64_t *stride);
/* False when only a copy can have that shape. The counts are equal. */
bool layout_reshape(const layout *source, spec shape, int64_t *stride, layout *result);

bool layout_is_contiguous(const layout *l);

/* The bytes [low, high) that hold all elements, counted as `offset` is. They are equal when there are none. */
typedef struct span {
  int64_t low, high;
} span;

span layout_span(const layout *l);
/* For strides from outside, which may overflow: whether every element lies in [0, bytes). */
bool layout_within(const layout *l, int64_t bytes);

/* Whether two elements share a byte. `b`'s buffer lies `distance` bytes after `a`'s. Rare hard cases give true. */
bool layout_overlaps(const layout *a, const layout *b, int64_t distance);
bool layout_overlaps_itself(const layout *l);

#endif
