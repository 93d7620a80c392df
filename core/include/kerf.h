/* kerf's C API: tensors, shape inference, ops and pipelines. kerf_lua.h adds Lua to it.

   A function that fails gives NULL, -1 or a status, and kerf_last_error says why. Giving it the NULL of an earlier
   failure is safe: it fails too, and keeps that message. Every tensor and pipeline that you are given is yours to
   release, in any order, before or after its context is closed. */
#ifndef KERF_H
#define KERF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C++" {
#include <initializer_list>
}
extern "C" {
#endif

#define KERF_VERSION "0.2.0"

/* Only the build of kerf's own DLL defines KERF_EXPORTS. A host defines nothing, however it links. */
#if defined(_WIN32) && defined(KERF_EXPORTS)
#define KERF_API __declspec(dllexport)
#elif defined(_WIN32)
#define KERF_API
#else
#define KERF_API __attribute__((visibility("default")))
#endif

enum { KERF_MAX_RANK = 16, KERF_ALIGNMENT = 64 };

typedef enum kerf_status {
  KERF_OK,
  KERF_INVALID, /* bad input; nothing was changed */
  KERF_NO_MEMORY,
  KERF_UNSUPPORTED, /* the device is missing, or lacks the kernel */
  KERF_DEVICE_FAULT,
  KERF_BUSY, /* another thread is using the context */
  KERF_CANCELLED, /* by kerf_cancel */
} kerf_status;

typedef enum kerf_dtype {
  KERF_BOOL,
  KERF_I8,
  KERF_I16,
  KERF_I32,
  KERF_I64,
  KERF_U8,
  KERF_U16,
  KERF_U32,
  KERF_U64,
  KERF_F16,
  KERF_BF16,
  KERF_F32,
  KERF_F64,
} kerf_dtype;

/* That of the library, which may be newer than KERF_VERSION. */
KERF_API const char *kerf_version(void);
/* Of this thread's last failure. */
KERF_API const char *kerf_last_error(void);
KERF_API kerf_status kerf_last_status(void);

/* ---- Contexts ---- */

/* Has an allocator, devices, limits and the names of sizes. It serves one call at a time. */
typedef struct kerf_context kerf_context;

/* A host's allocator. `alignment` is a power of two up to KERF_ALIGNMENT, and `release` is told the size that was
   asked for. `release` runs on whichever thread drops a tensor last, which may be after the context is closed. */
typedef struct kerf_allocator {
  void *(*allocate)(void *user, size_t bytes, size_t alignment);
  void (*release)(void *user, void *memory, size_t bytes);
  void *user;
} kerf_allocator;

typedef void (*kerf_task)(void *job, int64_t index);

/* A host's job system: it calls task(job, i) once for each i in [0, count), on any threads, and returns after all. */
typedef void (*kerf_parallel_for)(void *user, int64_t count, kerf_task task, void *job);

/* `allocator` may be NULL, and is copied. */
KERF_API kerf_context *kerf_open(const kerf_allocator *allocator);
/* Its tensors and pipelines go on working. It does nothing to a Lua state's context, which lua_close closes. */
KERF_API void kerf_close(kerf_context *context);

/* Work is cut up for this many threads. With a NULL `jobs` they are kerf's own, and start when first needed. */
KERF_API kerf_status kerf_set_threads(kerf_context *context, int threads, kerf_parallel_for jobs, void *user);
/* Bounds kerf_memory_used. 0 lifts the bound. */
KERF_API kerf_status kerf_set_budget(kerf_context *context, int64_t bytes);
/* Refuses any one call that would visit more elements than this. 0 lifts the bound. */
KERF_API kerf_status kerf_set_work_limit(kerf_context *context, int64_t elements);
/* Lets all later calls together visit this many elements. A call that needs more than is left is refused, and takes
   none. Set it again for each frame or mod. 0 allows no work, and KERF_UNLIMITED, the default, lifts the bound. */
KERF_API kerf_status kerf_set_work_allowance(kerf_context *context, int64_t elements);
#define KERF_UNLIMITED INT64_MAX
/* What is left of it. Ask between calls. */
KERF_API int64_t kerf_work_allowance(const kerf_context *context);
/* Ends the op or pipeline that is running, which then fails with KERF_CANCELLED. A tensor that it was writing to holds
   some mix of old and new elements. Any thread or signal handler may call this. False means that nothing was running,
   and that nothing has changed. Work already queued on a GPU still runs. */
KERF_API bool kerf_cancel(kerf_context *context);
/* Queues later work for `device`, such as "cuda:0", on a CUstream or cudaStream_t. Keep it alive while it is set. */
KERF_API kerf_status kerf_set_stream(kerf_context *context, const char *device, void *stream);
/* The stream that work for `device` is queued on: kerf's own, which lasts as long as the context, or the one set. */
KERF_API kerf_status kerf_get_stream(kerf_context *context, const char *device, void **stream);
/* Waits for the work queued on GPUs. */
KERF_API kerf_status kerf_synchronize(kerf_context *context);
/* Bytes of tensors on all devices, and of bookkeeping. Borrowed memory does not count. */
KERF_API int64_t kerf_memory_used(const kerf_context *context);

/* ---- Tensors ---- */

/* A tensor, which any context and thread may use. It may also be a spec, which is a dtype and a shape without data. */
typedef struct kerf_tensor kerf_tensor;

/* Contiguous, and aligned to KERF_ALIGNMENT. Here and below, `device` is "cpu" (or NULL), "cuda", "cuda:1"... */
KERF_API kerf_tensor *kerf_zeros(kerf_context *context, kerf_dtype dtype, int rank, const int64_t *shape,
                                 const char *device);
/* From "f32[B, ?, 3]". Ops on specs give specs. One with names in it serves only in its own context. */
KERF_API kerf_tensor *kerf_spec(kerf_context *context, const char *source);
/* A copy on that device, or a view if it is there already. */
KERF_API kerf_tensor *kerf_to(kerf_context *context, const kerf_tensor *tensor, const char *device);
/* Copies the elements to the host, in row-major order. `bytes` must be exactly their size. */
KERF_API kerf_status kerf_read(kerf_context *context, const kerf_tensor *tensor, void *to, size_t bytes);
/* Writes "f32[B, 3]" as snprintf would, and gives its whole length. */
KERF_API int64_t kerf_describe(kerf_context *context, const kerf_tensor *tensor, char *to, size_t room);

/* Adds a reference, and gives `tensor`. */
KERF_API kerf_tensor *kerf_retain(kerf_tensor *tensor);
/* On any thread. Memory goes with the last tensor that views it. */
KERF_API void kerf_release(kerf_tensor *tensor);

KERF_API kerf_dtype kerf_tensor_dtype(const kerf_tensor *tensor);
/* -1 for a spec whose rank is unknown. */
KERF_API int kerf_tensor_rank(const kerf_tensor *tensor);
/* In a spec, a size that is not known is negative. */
KERF_API const int64_t *kerf_tensor_shape(const kerf_tensor *tensor);
/* In bytes. These three give NULL when there is no data: for a spec, or once borrowed memory is taken back. */
KERF_API const int64_t *kerf_tensor_strides(const kerf_tensor *tensor);
KERF_API const char *kerf_tensor_device(const kerf_tensor *tensor);
/* The address of the first element. Ask kerf_tensor_is_writable before writing through it. */
KERF_API void *kerf_tensor_data(const kerf_tensor *tensor);
KERF_API bool kerf_tensor_is_contiguous(const kerf_tensor *tensor);
KERF_API bool kerf_tensor_is_writable(const kerf_tensor *tensor);

/* ---- The host's own memory ---- */

enum { KERF_READ_ONLY = 1 };

/* Views the memory whose first element is at `data`. `strides` are bytes of any sign, or NULL for row-major. */
KERF_API kerf_tensor *kerf_borrow(kerf_context *context, void *data, kerf_dtype dtype, int rank, const int64_t *shape,
                                  const int64_t *strides, const char *device, unsigned flags);

/* These three take the tensor that kerf_borrow gave. No other thread may be in a call that uses its memory. */

/* `release` will run exactly once: in kerf_revoke, or on the thread that drops the last view. */
KERF_API kerf_status kerf_on_release(kerf_tensor *borrowed, void (*release)(void *user), void *user);
/* Takes the memory back. From now on, to use any view of it is an error. */
KERF_API kerf_status kerf_revoke(kerf_tensor *borrowed);
/* Moves all views to `data`, and makes `rows` the first size of `borrowed` (1 at rank 0). Views keep their shapes, and
   to use one that no longer fits is an error. */
KERF_API kerf_status kerf_repoint(kerf_tensor *borrowed, void *data, int64_t rows);

/* One member of a struct: KERF_FIELD(particle, position, "f32[3]"), or "u16" for a single number. */
typedef struct kerf_field {
  const char *name, *spec;
  size_t offset;
} kerf_field;

#define KERF_FIELD(type, member, spec) \
  { #member, spec, offsetof(type, member) }

/* `structs` is u8[N, sizeof(struct)], or has more leading axes. Gives that member of each, as f32[N, 3]. */
KERF_API kerf_tensor *kerf_view_field(kerf_context *context, const kerf_tensor *structs, const kerf_field *field);

/* ---- DLPack. Include your own dlpack.h for the structs. Nothing is copied. ---- */

struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* The consumer calls the deleter. Until then, borrowed memory can't be revoked or moved. For a tensor on a GPU, the
   deleter waits for the work of every stream. */
KERF_API struct DLManagedTensorVersioned *kerf_to_dlpack(kerf_context *context, const kerf_tensor *tensor);
/* kerf calls the deleter, unless this fails. Then the caller must, even if the major version was not 1. */
KERF_API kerf_tensor *kerf_from_dlpack(kerf_context *context, struct DLManagedTensorVersioned *managed);
/* The same for DLPack before 1.0, which has no read-only tensors. */
KERF_API struct DLManagedTensor *kerf_to_dlpack_legacy(kerf_context *context, const kerf_tensor *tensor);
KERF_API kerf_tensor *kerf_from_dlpack_legacy(kerf_context *context, struct DLManagedTensor *managed);

/* ---- Ops. They take the arguments that they take in Lua, so indices and axes start at 1. ---- */

typedef enum kerf_arg_kind {
  KERF_ARG_NIL,
  KERF_ARG_TENSOR,
  KERF_ARG_MOVE,
  KERF_ARG_BOOL,
  KERF_ARG_INT,
  KERF_ARG_REAL,
  KERF_ARG_TEXT,
  KERF_ARG_INTS,
  KERF_ARG_REALS,
  KERF_ARG_TENSORS,
} kerf_arg_kind;

/* Make these with the functions below. What they point to is read only during the call. */
typedef struct kerf_arg {
  kerf_arg_kind kind;
  const char *name;
  const void *pointer;
  int64_t integer; /* or the length of a list */
  double real;
} kerf_arg;

static inline kerf_arg kerf_arg_of(kerf_arg_kind kind, const void *pointer, int64_t integer, double real) {
  kerf_arg arg = {kind, NULL, pointer, integer, real};
  return arg;
}
static inline kerf_arg kerf_arg_nil(void) { return kerf_arg_of(KERF_ARG_NIL, NULL, 0, 0); }
static inline kerf_arg kerf_arg_tensor(const kerf_tensor *t) { return kerf_arg_of(KERF_ARG_TENSOR, t, 0, 0); }
/* The call releases it, whether or not it succeeds, so calls can nest. */
static inline kerf_arg kerf_arg_move(kerf_tensor *t) { return kerf_arg_of(KERF_ARG_MOVE, t, 0, 0); }
static inline kerf_arg kerf_arg_bool(bool truth) { return kerf_arg_of(KERF_ARG_BOOL, NULL, truth, 0); }
static inline kerf_arg kerf_arg_int(int64_t n) { return kerf_arg_of(KERF_ARG_INT, NULL, n, 0); }
static inline kerf_arg kerf_arg_real(double x) { return kerf_arg_of(KERF_ARG_REAL, NULL, 0, x); }
/* A dtype, device, mode, pattern or slice; or sizes with names, as in "N-5" and "B, -1". */
static inline kerf_arg kerf_arg_text(const char *s) { return kerf_arg_of(KERF_ARG_TEXT, s, 0, 0); }
static inline kerf_arg kerf_arg_ints(const int64_t *item, int64_t n) { return kerf_arg_of(KERF_ARG_INTS, item, n, 0); }
static inline kerf_arg kerf_arg_reals(const double *item, int64_t n) { return kerf_arg_of(KERF_ARG_REALS, item, n, 0); }
static inline kerf_arg kerf_arg_tensors(kerf_tensor *const *item, int64_t n) {
  return kerf_arg_of(KERF_ARG_TENSORS, item, n, 0);
}
/* An option, such as "out", or one of rearrange's sizes. These come last. */
static inline kerf_arg kerf_arg_named(const char *name, kerf_arg arg) {
  arg.name = name;
  return arg;
}

/* An array and its length, as two arguments. It lasts at least to the end of the statement. */
#ifdef __cplusplus
#define KERF_ARRAY(type, ...) \
  std::initializer_list<type>{__VA_ARGS__}.begin(), static_cast<int64_t>(sizeof(kerf_one_byte_each(__VA_ARGS__)))
#else
#define KERF_ARRAY(type, ...) ((type const[]){__VA_ARGS__}), (int64_t)(sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#endif
#define KERF_ARGS(...) KERF_ARRAY(kerf_arg, __VA_ARGS__)
#define KERF_INTS(...) kerf_arg_ints(KERF_ARRAY(int64_t, __VA_ARGS__))
#define KERF_REALS(...) kerf_arg_reals(KERF_ARRAY(double, __VA_ARGS__))
#define KERF_TENSORS(...) kerf_arg_tensors(KERF_ARRAY(kerf_tensor *, __VA_ARGS__))
#define KERF_SPECS(...) KERF_ARRAY(const char *, __VA_ARGS__)

/* Calls an op by name, and gives the number of its results. Stores the first `room` of them, and NULL in what remains.
   A result that is a number in Lua is a tensor of rank 0 here: bool, i64 or f64. */
KERF_API int64_t kerf_call(kerf_context *context, const char *name, const kerf_arg *arg, int64_t args,
                           kerf_tensor **result, int64_t room);
/* The same for an op with one result. */
KERF_API kerf_tensor *kerf_op(kerf_context *context, const char *name, const kerf_arg *arg, int64_t args);

/* ---- Pipelines. To use or release one is a call on its context. ---- */

typedef struct kerf_pipeline kerf_pipeline;

/* Calls ops on the inputs, which are lent, and sets each result, which kerf releases. To fail, leave one NULL. */
typedef void (*kerf_body_function)(kerf_context *context, kerf_tensor *const *input, kerf_tensor **result, void *user);

/* Each input is a spec, "number" or "integer". Calls `body` once, with stand-ins. */
KERF_API kerf_pipeline *kerf_pipeline_new(kerf_context *context, const char *const *input, int64_t inputs,
                                          int64_t results, kerf_body_function body, void *user);
KERF_API void kerf_pipeline_release(kerf_pipeline *pipeline);
/* Gives its results as kerf_call does: new tensors, or specs if any argument is one. */
KERF_API int64_t kerf_pipeline_call(kerf_pipeline *pipeline, const kerf_arg *arg, int64_t args, kerf_tensor **result,
                                    int64_t room);
/* Writes each result to its output, and allocates nothing while shapes and strides repeat. A result that is a number
   goes to a CPU tensor of rank 0, or nowhere if its output is NULL. */
KERF_API kerf_status kerf_pipeline_into(kerf_pipeline *pipeline, const kerf_arg *arg, int64_t args,
                                        kerf_tensor *const *output, int64_t outputs);
/* Writes its steps and passes as snprintf would, and gives their whole length. Arguments may be left out. */
KERF_API int64_t kerf_pipeline_explain(kerf_pipeline *pipeline, const kerf_arg *arg, int64_t args, char *to,
                                       size_t room);

#ifdef __cplusplus
extern "C++" template <class... Items>
char (&kerf_one_byte_each(const Items &...))[sizeof...(Items)];
}
#endif
#endif
