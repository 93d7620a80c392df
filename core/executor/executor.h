/* The one way in which work runs, for single ops and for pipelines alike. It finds an executable in a cache, or has one
   lowered, and it alone sees to devices, overlap, the limit on work and cancellation. */
#ifndef KERF_EXECUTOR_EXECUTOR_H
#define KERF_EXECUTOR_EXECUTOR_H

#include "executor/executable.h"

enum { ANY_DEVICE = -1, NO_SCALAR = -1 };

typedef struct request request;

/* What is to be computed: an op or a graph. */
typedef struct computation {
  /* Lowers it for the request's layouts, and ends with executable_store, or sets the executable's probe or view. */
  kerf_status (*lower)(const request *r, lowering *l, executable *e);
  /* Adds to the error of the work that was lowered with this origin. May be NULL. */
  void (*blame)(const request *r, int64_t origin);
} computation;

struct request {
  kerf_context *context;
  const computation *computation;
  void *subject; /* the computation's own */
  /* All that the lowering depends on besides what follows. Numbers among the arguments are given at each run. */
  const int64_t *identity;
  int64_t identity_words;
  const value *argument, *destination; /* one destination for each result that is not a number, or NULL */
  int64_t arguments, destinations;
  int device; /* or ANY_DEVICE, to follow the tensors */
  executable_cache *cache; /* NULL for the context's */
  bool is_one_off; /* it is not worth a place in any cache */
  storage **scratch; /* where to keep scratch memory between runs, or NULL */

  /* Set by the executor. */
  bool staged; /* destinations overlap arguments in a way that writing straight to them can't bear */
  const int64_t *measure; /* the sizes that the data has given so far; NULL to suppose the largest */
  int64_t measures;
};

/* The results, in working memory. */
typedef struct outcome {
  value *result; /* numbers, and either the destinations, new tensors or a view of the first argument */
  int64_t results;
  bool are_new; /* the caller must drop their storages */
} outcome;

kerf_status execute(request *r, outcome *o);

/* Lowers and prepares without running, for a request whose device is known. */
kerf_status executable_build(const request *r, executable **result);

/* ---- For lowerings ---- */

/* Argument i, which is a tensor, or a number that is given at each run. */
lazy *executable_argument(const request *r, lowering *l, executable *e, int64_t i);
/* Fixes the results' specs, and refuses destinations that differ. `is_list` picks the words for that. */
kerf_status executable_declare(const request *r, lowering *l, executable *e, const value *result, int64_t results,
                               bool is_list);
/* Where a declared result is written. */
place executable_place(const request *r, lowering *l, const executable *e, int64_t i);
/* Stores the declared results. With `snapshots`, all are computed before any is stored. */
void executable_store(const request *r, lowering *l, executable *e, lazy **result, bool snapshots);

#endif
