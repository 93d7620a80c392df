/* What ops take and give. A value owns nothing: its arrays are its maker's, and it does not retain its storage. */
#ifndef KERF_TENSOR_VALUE_H
#define KERF_TENSOR_VALUE_H

#include "base/number.h"
#include "shape/layout.h"
#include "tensor/storage.h"

typedef enum value_kind {
  VALUE_TENSOR,
  VALUE_LITERAL, /* contiguous host data: a script's number, boolean or table (weak), or a pipeline's constant */
  VALUE_SIZE, /* a size that is not known yet, used as a number */
  VALUE_SPEC,
  VALUE_STAND_IN,
} value_kind;

typedef struct value {
  value_kind kind;
  union {
    spec spec;
    layout layout; /* of a tensor */
  };
  union {
    storage *storage;
    const void *data; /* of a literal */
    dim size;
    int64_t id; /* of a stand-in, among its graph's values */
  };
} value;

static inline char *value_address(const value *v) { return v->storage->data + v->layout.offset; }
static inline number value_number(const value *v) { return number_load(v->data, v->spec.dtype); }

/* The literal's data goes in the context's working memory. */
kerf_status value_of_number(kerf_context *context, number n, value *result);
/* A literal if the size is known. */
kerf_status value_of_size(kerf_context *context, dim size, value *result);
/* A contiguous, uninitialised tensor whose storage the caller must drop. Its strides go in working memory. */
kerf_status value_create(kerf_context *context, int device, spec s, value *result);

/* Refuses a tensor whose memory the host has taken back. */
kerf_status value_check_alive(kerf_context *context, const value *v);
/* For after values were read: refuses if one is of a mapped file that failed meanwhile. */
kerf_status value_check_read(kerf_context *context, const value *v, int64_t count);
kerf_status value_check_writable(kerf_context *context, const value *v);

#endif
