/* Copies that need no schedule, because they convert nothing and cannot overlap. Building a schedule takes longer than
   moving a few kilobytes. Whatever these decline, for any reason, is left untouched for the lowering to do or refuse.
 */
#ifndef KERF_OPS_DIRECT_H
#define KERF_OPS_DIRECT_H

#include "ops/op.h"

/* A tensor that has elements, in memory that kerf allocated on the CPU, and so that no other storage aliases. */
static inline bool direct_reaches(const value *v) {
  return v->kind == VALUE_TENSOR && v->storage->device == DEVICE_CPU && !v->storage->borrowed &&
         spec_count(&v->spec) > 0;
}

/* Both are reached, of one spec and in different storages, and `to` is writable. */
void direct_copy(kerf_context *context, const value *to, const value *from);

/* Each is true if it did the work. */
bool direct_assign(kerf_context *context, const value *to, const value *from);
bool direct_fill(kerf_context *context, const value *to, number n);
/* An inferred split or join, all of whose tensors are contiguous. */
bool direct_pieces(call *c);

#endif
