/* A variance sums the squared distances of f32 values from their f64 means. One kernel does that straight from the
   values, with the arithmetic of the general program. */
#ifndef KERF_CPU_VARIANCE_H
#define KERF_CPU_VARIANCE_H

#include "cpu/compute.h"

typedef struct variance {
  const kerf_access *means;
  kerf_instruction load;
  kerf_reduce_plan of_values; /* the same reduction, with a program that only loads the values */
} variance;

/* Fills `v` if the plan is of this pattern. */
bool variance_match(const kerf_reduce_plan *plan, variance *v);

#endif
