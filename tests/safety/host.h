/* A Lua state with kerf in it, where Lua and kerf share one allocator that counts, has a cap, and fails on request.
   Scripts control it through the global table `host`. */
#ifndef KERF_TESTS_SAFETY_HOST_H
#define KERF_TESTS_SAFETY_HOST_H

#include "binding.h"

typedef struct account {
  int64_t lua_bytes, kerf_bytes, peak;
  int64_t cap; /* on each of the two, so that a large tensor can't starve the test's own code */
  int64_t countdown; /* to the allocation that fails; 0 for none */
  int64_t failures; /* how many in a row will fail then */
  int64_t warnings;
  bool failed;
} account;

/* Gives NULL when there is no memory. The account must outlive the state. */
lua_State *host_open(account *a);

#endif
