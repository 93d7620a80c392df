/* Lowering a graph for one set of shapes and strides. Only graph/ uses it. */
#ifndef KERF_GRAPH_BIND_H
#define KERF_GRAPH_BIND_H

#include "graph/replay.h"

/* All that a plan depends on. */
typedef struct occasion {
  const value *argument, *destination;
  int device;
  bool staged; /* the destinations overlap the arguments in a way that the direct plan can't bear */
  const int64_t *measure; /* the sizes that the data has given so far, or NULL to suppose the largest */
  int64_t measures;
} occasion;

/* The addresses that it runs on are those of the arguments, then of the results. */
typedef struct bound {
  arena memory;
  schedule schedule;
  value *result; /* specs, with the layouts that they are written in */
  int32_t *scalar; /* by address, for numbers */
  int32_t probe; /* if not -1, the plan only leaves the next measure in this scalar */
  const int64_t *key;
  size_t key_bytes;
} bound;

kerf_status bind_graph(graph *g, const occasion *o, bound **result);
/* Takes NULL too. */
void bound_drop(bound *b);

#endif
