/* Writing a kernel as PTX text, for the driver to compile. */
#ifndef KERF_CUDA_PTX_H
#define KERF_CUDA_PTX_H

#include "base/dtype.h"

typedef struct ptx_text {
  char *start;
  size_t length, room;
} ptx_text;

typedef enum ptx_kind { PTX_32, PTX_64, PTX_PREDICATE, PTX_LABEL, PTX_KINDS } ptx_kind;

/* A register or a label: its number times PTX_KINDS, plus its kind. */
typedef int ptx_name;
enum { PTX_NONE = -1 };

/* Zeroed memory with an allocator is an empty one. */
typedef struct ptx_writer {
  const kerf_allocator *allocator;
  ptx_text module, body;
  int names[PTX_KINDS];
  bool is_starved; /* text was lost for want of memory */
} ptx_writer;

static inline ptx_kind ptx_kind_for(kerf_dtype dtype) { return dtype_width(dtype) == 8 ? PTX_64 : PTX_32; }
static inline int ptx_bits(ptx_name name) { return name % PTX_KINDS == PTX_64 ? 64 : 32; }
static inline ptx_name ptx_new(ptx_writer *w, ptx_kind kind) { return w->names[kind]++ * PTX_KINDS + (int)kind; }

/* Adds a statement. In `form`, $ stands for a name, # for an int, ~ for a string, and ? for a guard: a predicate, or
   PTX_NONE. */
void ptx_add(ptx_writer *w, const char *form, ...);
/* The same, with a new register of `kind` in the place of ^. */
ptx_name ptx_make(ptx_writer *w, ptx_kind kind, const char *form, ...);
void ptx_place(ptx_writer *w, ptx_name label);

/* A new register with the result of kernels/library.cu's function `name` for `dtype`. */
ptx_name ptx_apply(ptx_writer *w, ptx_kind kind, const char *name, kerf_dtype dtype, ptx_name a, ptx_name b);
ptx_name ptx_cast(ptx_writer *w, kerf_dtype to, kerf_dtype from, ptx_name value);

/* The module's text, or NULL when out of memory. The kernel's one parameter is called `arguments`. */
const char *ptx_finish(ptx_writer *w, const char *kernel_name, int argument_bytes);
void ptx_close(ptx_writer *w);

#endif
