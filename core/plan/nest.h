/* From shapes and strides to the normalised loops that kerf_device.h promises. */
#ifndef KERF_PLAN_NEST_H
#define KERF_PLAN_NEST_H

#include "kerf_device.h"
#include "shape/layout.h"

/* A layout in one of a schedule's buffers. */
typedef struct place {
  layout layout;
  int32_t slot;
} place;

void nest_open(kerf_nest *nest, const spec *shape);
void nest_access(kerf_access *access, const place *p);

typedef enum nest_order { KEEP_ORDER, FOLLOW_FIRST_ACCESS } nest_order;

/* Among the axes from `first` up to `end`, drops those of size 1, reorders and merges. Gives the new `end`. */
int nest_tidy(kerf_nest *nest, int first, int end, kerf_access *const *access, int count, nest_order order);

/* Both shapes are equal and not empty. */
void nest_copy(kerf_copy_plan *plan, const place *to, const place *from);
void nest_fill(kerf_fill_plan *plan, const place *to, int32_t scalar);

#endif
