/* A graph as the executor sees it. Only graph/ uses it. */
#ifndef KERF_GRAPH_BIND_H
#define KERF_GRAPH_BIND_H

#include "executor/executor.h"
#include "graph/replay.h"

/* For one value for each input, and no destinations. */
request bind_request(graph *g, const value *argument);

#endif
