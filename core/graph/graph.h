/* A pipeline: the calls that its body made on stand-ins, in order. Everything else about it comes from replaying them
   through the ops' own rules, with other sizes. */
#ifndef KERF_GRAPH_GRAPH_H
#define KERF_GRAPH_GRAPH_H

#include "executor/executable.h"
#include "ops/op.h"

enum { MAX_STEPS = 1 << 18, MAX_MEASURES = 256, MAX_TRACE_DEPTH = 32 };

/* The bytes that define a node, so that a repeated call or constant is recorded once. */
typedef struct node_key {
  const void *data;
  size_t bytes;
  uint64_t hash;
} node_key;

/* Makes the values from `first` on. Without an op it is one input, literal or size. */
typedef struct node {
  const op *op;
  const attr *attr;
  const int64_t *in;
  int64_t inputs, first, outputs;
  arena_list quotients; /* the call's */
  int64_t step; /* its number among the calls, from 1 */
  const char *location; /* of the script that described it */
  node_key key;
} node;

typedef struct graph_value {
  value value; /* as it was traced */
  int64_t node;
  /* Set on finishing. */
  int64_t uses; /* by results, and by the calls that they need */
  bool is_shared; /* it is needed in more than one pass */
} graph_value;

/* A generator that the body captured, and the draws that each call makes from it. */
typedef struct captured_generator {
  storage *generator;
  int64_t draws;
} captured_generator;

typedef struct graph graph;
struct graph {
  kerf_context *context;
  int64_t references;
  arena memory;
  arena_list nodes, values; /* the inputs come first in both */
  arena_list generators;
  int64_t inputs, steps, results;
  const int64_t *result;
  int measures; /* steps whose size depends on the data; each plans all before it again */

  /* While it is being described. */
  int64_t trace, placeholders;
  int depth;
  graph *outer;
  int32_t *bucket;
  size_t buckets;

  executable_cache cache;
  storage *scratch;
};

static inline node *graph_node(const graph *g, int64_t i) { return (node *)g->nodes.item + i; }
static inline graph_value *graph_at(const graph *g, int64_t id) { return (graph_value *)g->values.item + id; }
static inline const spec *graph_input(const graph *g, int64_t i) { return &graph_at(g, i)->value.spec; }
static inline const spec *graph_result(const graph *g, int64_t i) { return &graph_at(g, g->result[i])->value.spec; }

/* ---- trace.c ---- */

/* Gives one reference. A weak input of rank 0 is a number. Graphs must be dropped before their context closes. */
kerf_status graph_open(kerf_context *context, const spec *input, int64_t inputs, graph **result);
/* Takes NULL too. */
void graph_drop(graph *g);

/* Between these two, the graph is context->tracing. Traces nest. */
kerf_status graph_begin(graph *g);
void graph_end(graph *g);
/* Records an inferred call, and makes its outputs stand-ins. Tensors are copied. `location` is copied too. */
kerf_status graph_record(graph *g, call *c, const char *location);
/* Sets the results, which may be any values but specs. */
kerf_status graph_finish(graph *g, const value *result, int64_t results);

/* ---- dispatch.c ---- */

/* Completes a call as its arguments ask: by running it, by inferring and recording it, or by inferring it alone. */
kerf_status call_dispatch(call *c, const char *location);
/* The same for a pipeline. `are_new` is set if it ran, and then the caller must drop its results' storages. */
kerf_status graph_dispatch(graph *g, const value *argument, value **result, bool *are_new);

/* ---- replay.c ---- */

/* Both put the results in working memory. `argument` has one value per input, of any kind. */
kerf_status graph_infer(graph *g, const value *argument, value **result);
/* Records the graph's calls in the one that is being described. */
kerf_status graph_inline(graph *g, const value *argument, value **result);

/* ---- bind.c ---- */

/* Runs on tensors and numbers. `destination` has one tensor for each result that is not a number. When it is NULL those
   results are new, and the caller must drop their storages. */
kerf_status graph_run(graph *g, const value *argument, const value *destination, value **result);

/* ---- explain.c ---- */

/* The text is in working memory. */
kerf_status graph_explain(graph *g, const value *argument, const char **explanation);
/* As in "pipeline(f32[N, 3], number) -> f32[N]". */
kerf_status graph_signature(const graph *g, const char **signature);

#endif
