/* Tensors over memory that is laid out by someone else: a host's arrays, and the members of its structs. */
#ifndef KERF_TENSOR_BORROW_H
#define KERF_TENSOR_BORROW_H

#include "tensor/value.h"

/* A value with room for its own arrays. Copy it with whole_copy. */
typedef struct whole {
  value value;
  dim size[KERF_MAX_RANK];
  int64_t stride[KERF_MAX_RANK];
} whole;

void whole_copy(whole *to, const value *from);

/* Checks a description of a real tensor from outside. */
kerf_status borrow_spec(kerf_context *context, kerf_dtype dtype, int rank, const int64_t *size, spec *result);

/* Lays out elements `stride` apart, or row-major if that is NULL, and gives the bytes that they span. */
kerf_status borrow_layout(kerf_context *context, spec shape, const int64_t *stride, whole *result, int64_t *bytes);
/* Gives that layout storage, which the caller must drop. `first` is the address of its first element. */
kerf_status borrow_memory(kerf_context *context, int device, void *first, int64_t bytes, value *v);

/* A member of a struct. */
typedef struct member {
  kerf_dtype dtype;
  int rank;
  dim size[KERF_MAX_RANK];
  int64_t offset;
} member;

static inline spec member_spec(const member *m) { return (spec){m->size, m->dtype, (int16_t)m->rank, false}; }

/* Reads "f32[3]" or "u16". */
kerf_status member_parse(kerf_context *context, const char *source, int64_t offset, member *result);
/* Refuses anything but a tensor u8[..., size] whose last axis is contiguous. */
kerf_status member_check_structs(kerf_context *context, const value *structs);
/* That member of each struct. */
kerf_status member_view(kerf_context *context, const value *structs, const member *m, whole *result);

#endif
