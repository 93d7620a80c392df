/* Reference-counted memory on a device. */
#ifndef KERF_TENSOR_STORAGE_H
#define KERF_TENSOR_STORAGE_H

#include "base/context.h"

#define STORAGE_LOST "the mapped file was truncated or can't be read"

/* An entry in a list of objects that their holder must drop some day. */
typedef struct claim {
  struct claim *next, **link;
  void *object;
  void (*drop)(void *object);
} claim;

typedef struct storage {
  _Atomic int64_t references;
  kerf_context *context; /* the one that made it; others may hold it too */
  char *data; /* the lowest address */
  int64_t bytes;
  int device;
  bool is_small; /* its data follows it, in the same allocation from malloc */
  bool read_only;
  bool borrowed; /* the host may revoke, move or resize it, so each use checks that the view still fits */
  bool revoked;
  atomic_int exports; /* to other libraries, which could not follow a move */
  const atomic_bool *lost; /* for a mapped file: set once a read has met a hole in it, and been given zeros */
  void (*release)(void *user);
  void *user;

  claim first_claim; /* for whoever receives it new, which saves them an allocation */
} storage;

/* Each gives one reference. New memory is uninitialised. */
kerf_status storage_create(kerf_context *context, int device, int64_t bytes, storage **result);
/* `release` may be NULL. It is not called if this fails. */
kerf_status storage_borrow(kerf_context *context, int device, void *data, int64_t bytes, void (*release)(void *user),
                           void *user, storage **result);

/* Waits for the work that its own context has queued. A failure is left for that context's next call to report. */
void storage_settle(const storage *s);
/* Moves borrowed memory. `data` is the lowest address. */
void storage_repoint(storage *s, void *data, int64_t bytes);
/* Lets go of borrowed memory at once. */
void storage_revoke(storage *s);
void storage_retain(storage *s);
/* Takes NULL too. */
void storage_drop(storage *s);
/* The same for whoever is using the open context, which may then keep a small storage's block for its next. */
void storage_recycle(kerf_context *context, storage *s);

static inline const char *storage_device_name(const storage *s) { return s->context->device[s->device]->name; }

#endif
