/* A dtype and a shape: all that a shape rule sees of a tensor. */
#ifndef KERF_SHAPE_SPEC_H
#define KERF_SHAPE_SPEC_H

#include <string.h>

#include "base/dtype.h"
#include "shape/dim.h"

enum { UNRANKED = -1 };

typedef struct spec {
  const dim *size;
  kerf_dtype dtype;
  int16_t rank; /* or UNRANKED */
  bool weak; /* a script's number or table, which takes on the dtype of the tensors that it meets */
} spec;

static inline int spec_axes(const spec *s) { return s->rank < 0 ? 0 : s->rank; }
static inline bool spec_is_number(const spec *s) { return s->weak && s->rank == 0; }

/* Of a shape that has passed spec_fits. */
static inline int64_t spec_count(const spec *s) {
  int64_t count = 1;
  for (int i = 0; i < s->rank; i++) count *= s->size[i];
  return count;
}

static inline int64_t spec_bytes(const spec *s) { return spec_count(s) * dtype_width(s->dtype); }

static inline bool spec_same_shape(const spec *a, const spec *b) {
  if (a->rank != b->rank) return false;
  for (int i = 0; i < a->rank; i++)
    if (a->size[i] != b->size[i]) return false;
  return true;
}

/* Whether a real tensor can have this shape: every size is known, and no product of them reaches DIM_LIMIT bytes. */
bool spec_fits(const spec *s);
/* The product of the sizes from `first` up to `end`. */
dim spec_product(kerf_context *context, const spec *s, int first, int end);

/* Read "f32[B, ?, 3]" and "N-5". `size` has room for KERF_MAX_RANK. */
kerf_status spec_parse(kerf_context *context, const char *source, spec *s, dim *size);
kerf_status dim_parse(kerf_context *context, const char *source, dim *d);
/* Fails with a message that lists the dtypes. */
kerf_status dtype_parse(kerf_context *context, const char *name, size_t length, kerf_dtype *dtype);

#endif
