/* Running a graph's rules again, node by node, for other arguments. Only graph/ uses it. */
#ifndef KERF_GRAPH_REPLAY_H
#define KERF_GRAPH_REPLAY_H

#include "graph/graph.h"

/* All of it is in working memory. */
typedef struct replay {
  graph *graph;
  dim_values names;
  int64_t lost_sizes; /* the context's, when it began */
  value *value; /* by id, as far as the replay has come */
} replay;

static inline bool node_is_needed(const graph *g, const node *n) {
  for (int64_t i = 0; i < n->outputs; i++)
    if (graph_at(g, n->first + i)->uses) return true;
  return false;
}

/* Refuses declared inputs from which a name's value could not be told. */
kerf_status replay_check_inputs(graph *g);
/* Gives a number as input i takes it, or refuses. */
kerf_status replay_number(const graph *g, int64_t i, const value *argument, number *n);

/* Checks the arguments against the declared inputs, and gives the names their values. */
kerf_status replay_open(replay *r, graph *g, const value *argument);
/* Sets the value of a node without an op. */
kerf_status replay_constant(replay *r, const node *n);
/* Makes the node's call and infers it. */
kerf_status replay_call(replay *r, const node *n, dim measured, call *c);
/* Takes the call's outputs as the node's values. */
kerf_status replay_accept(replay *r, const node *n, const call *c);
/* Infers every node. */
kerf_status replay_all(replay *r);
/* Starts the context's error with the node's step and line. */
kerf_status replay_blame(const graph *g, const node *n, kerf_status status);

#endif
