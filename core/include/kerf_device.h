/* Plans, and the table through which a device runs them. This is all that a back end sees of the core.
   It is internal: it is not installed, and may change in any release. */
#ifndef KERF_DEVICE_H
#define KERF_DEVICE_H

#include "../base/border.h"
#include "../base/opcode.h"
#include "kerf.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Loop nests ---- */

/* Loops, outermost first. No size is under 2, so no plan is empty, and rank 0 is a single point. */
typedef struct kerf_nest {
  int rank;
  int64_t size[KERF_MAX_RANK];
} kerf_nest;

/* The point (i, j, ...) of a nest is at frame->buffer[slot] + offset + i * stride[0] + j * stride[1] + ...
   Strides are bytes and may be negative or zero. No address need be aligned. Written points never coincide. */
typedef struct kerf_access {
  int32_t slot;
  kerf_dtype dtype;
  int64_t offset;
  int64_t stride[KERF_MAX_RANK];
} kerf_access;

/* ---- Moving bytes. What is read never overlaps what is written, and dtypes do not matter. ---- */

/* Moves `width` bytes at each point. A run that is contiguous on both sides is folded into `width`, however long it
   is. The destination's strides are positive and descend, and neighbouring axes that can merge have merged. */
typedef struct kerf_copy_plan {
  kerf_nest nest;
  int64_t width;
  kerf_access to, from;
} kerf_copy_plan;

/* Writes the first `width` bytes (1, 2, 4 or 8) of frame->scalar[scalar] at each point. Ordered as a copy is. */
typedef struct kerf_fill_plan {
  kerf_nest nest;
  int32_t width, scalar;
  kerf_access to;
} kerf_fill_plan;

enum { KERF_PIECE_RANK = 3 };

/* At each point of the nest, a run of `bytes` in a buffer of its own, which pairs with the run that starts `position`
   bytes after the whole's address at that point. */
typedef struct kerf_piece {
  int32_t slot;
  int64_t offset, stride[KERF_PIECE_RANK];
  int64_t position, bytes;
} kerf_piece;

/* A split or a concat in one pass. The nest has at most KERF_PIECE_RANK axes. There are two pieces or more, none empty.
   Positions ascend from 0 and runs do not overlap, but there may be gaps between them. */
typedef struct kerf_pieces_plan {
  kerf_nest nest;
  bool joins; /* true: the pieces are read and the whole is written */
  kerf_access whole;
  int64_t count;
  const kerf_piece *piece;
} kerf_pieces_plan;

/* `indices` holds checked i64 values: 1 to `length`, or -1 to -`length` from the end. A device that `is_host` takes
   them in any integer dtype. At each point, a take moves `width` bytes to `plain` from `indexed` + (0-based index) *
   `stride`. A put moves them the other way, and where indices repeat the last point in the nest's order wins.
   ACCUMULATE is a put that sets each element to `combine` of itself and plain's, one point after another in the nest's
   order, rounding to the dtype each time. f16 and bf16 compute in f32, and bool as u8. */
typedef struct kerf_index_plan {
  kerf_nest nest;
  int64_t width, length, stride;
  kerf_access plain, indexed, indices;
  kerf_opcode combine; /* ADD, which bool does not take, MINIMUM or MAXIMUM */
} kerf_index_plan;

/* ---- Programs ---- */

enum { KERF_MAX_OPERANDS = 16, KERF_MAX_INSTRUCTIONS = 64, KERF_MAX_REGISTERS = 16 };

/* `to` and `in` name registers unless the opcode says otherwise, and `to` is never one of `in`. `dtype` is the result's
   and `source` is that of the values read (for WHERE, in[1] and in[2]). A bool in a register is a u8 holding 0 or 1,
   and elementwise instructions say u8 for it. */
typedef struct kerf_instruction {
  uint8_t opcode, dtype, source, to, in[3];
  int32_t scalar;
} kerf_instruction;

/* The first `loads` operands are read and the rest are written. Stores come after every other instruction. */
typedef struct kerf_program {
  int length, registers, loads, operands;
  const kerf_instruction *instruction;
  const kerf_access *operand;
} kerf_program;

/* Runs the program at each point. The first written operand orders the nest as a copy's destination does. A written
   operand may be exactly a read one, point for point; it overlaps nothing else, though it may interleave. */
typedef struct kerf_map_plan {
  kerf_nest nest;
  kerf_program program;
} kerf_map_plan;

typedef enum kerf_reduction {
  KERF_REDUCE_SUM, /* integers add in 64 bits and wrap, floats add in f64; then a cast to the destination's dtype */
  KERF_REDUCE_MEAN, /* any dtype adds in f64; then a division by `divisor`, and the cast */
  KERF_REDUCE_ROOT_MEAN, /* the same, with a square root before the cast */
  KERF_REDUCE_MIN, /* NaN wins, and -0 is below +0, so the order does not show. The dtype is kept */
  KERF_REDUCE_MAX,
  KERF_REDUCE_ARGMIN, /* i64: the 1-based row-major position of the first NaN, or else of the first extreme */
  KERF_REDUCE_ARGMAX,
} kerf_reduction;

/* Runs a program without stores, and reduces its register `result` (never f16 or bf16) over all axes but the first
   `kept`. Either group of axes may be empty. The reduced axes stand in the caller's order. On the CPU the order of
   additions depends only on each value's row-major position among them and on their count: never on strides, the
   program, how the axes have merged, threads or the instruction set. That makes fused and eager sums equal. */
typedef struct kerf_reduce_plan {
  kerf_nest nest;
  int kept, result;
  kerf_dtype dtype; /* of `result` */
  kerf_reduction reduction;
  double divisor;
  kerf_program program;
  kerf_access to; /* over the kept axes */
} kerf_reduce_plan;

/* ---- Work along one axis, and matrix products ---- */

/* At each point, reads a line of `from_length` elements `from_stride` bytes apart and writes one likewise.
   NONZERO:  bool to the 1-based i64 positions of its first `to_length` true values, padded with 1s. */
typedef struct kerf_line_plan {
  kerf_nest nest;
  kerf_access to, from;
  int64_t to_length, to_stride, from_length, from_stride;
} kerf_line_plan;

/* The running result of `combine` (ADD, MUL, MINIMUM or MAXIMUM) along a line: total = combine(total, next), in order
   from the first element. Both sides have one dtype: i64, u64 or a float, but f16 and bf16 only add and multiply.
   A float's total is kept in f64. `to` may be exactly `from`. If `to_length` is 1, it gets only the last total. */
typedef struct kerf_scan_plan {
  kerf_line_plan line;
  kerf_opcode combine;
} kerf_scan_plan;

/* A stable sort of a line of any dtype of 4 or 8 bytes. NaN is the greatest value, all NaNs tie, and so do the zeros.
   `descending` turns the order of values round, but not that of ties. It writes one of three things:
   - With `gives_positions`, the 1-based i64 positions of the first `to_length` elements in that order.
   - With `has_ranks`, for each of `to_length` i64 ranks, the value at that 1-based place. A zero may lose its sign.
   - Otherwise all the values.
   A NaN that is written may be any NaN. */
typedef struct kerf_sort_plan {
  kerf_line_plan line;
  bool descending, gives_positions, has_ranks;
  kerf_access ranks;
  int64_t rank_stride;
} kerf_sort_plan;

/* At each point, to[rows, columns] = left[rows, inner] * right[inner, columns], all of one integer type, f32 or f64.
   No size is 0. Each `stride` is the bytes between rows, then between columns. The result does not depend on them.
   Products are added in order to a sum that starts at 0, by scalar_muladd_f32 for f32 (fused) and plainly otherwise.
   After each 128 of them that sum is added to those before, and starts again. */
typedef struct kerf_matmul_plan {
  kerf_nest nest;
  int64_t rows, inner, columns;
  kerf_access to, left, right;
  int64_t to_stride[2], left_stride[2], right_stride[2];
} kerf_matmul_plan;

/* ---- Grids and signals. What is read never overlaps what is written. No product and sum are fused. ---- */

/* Contiguous elements from frame->buffer[slot] + offset. */
typedef struct kerf_table {
  int32_t slot;
  kerf_dtype dtype;
  int64_t offset;
} kerf_table;

/* Result j along one axis starts at +0 and adds weights[j * taps + t] * input[spans[j].first + t], for each t from 0
   up to spans[j].count, which is from 1 to `taps`. A pass that `slides` has one span and one row of weights, and adds j
   to that span's first. Spans' starts and ends never go back, and n in a row cover at most taps + 1 + (n - 1) * step
   inputs. A pass that `clamps` then limits its results to 0..255. */
typedef struct kerf_filter_pass {
  int64_t to_length, to_stride, from_length, from_stride, taps;
  double step;
  bool slides, clamps;
  kerf_table spans, weights; /* kerf_span; f32 or f64, which is the dtype to compute in */
} kerf_filter_pass;

enum { KERF_PAIRED_TAPS = 128 };

/* At each point, filters a line, or a plane along one axis and then the other; two passes have at most
   KERF_PAIRED_TAPS each. The input is first extended by grid_index, with `fill` as the constant, and cast to the
   weights' dtype. At the end, results for an integer dtype are rounded, halves to even, and all are cast. */
typedef struct kerf_filter_plan {
  kerf_nest nest;
  kerf_access to, from;
  int passes;
  kerf_border border;
  kerf_table fill; /* one element of from's dtype, if the border is constant */
  kerf_filter_pass pass[2];
} kerf_filter_plan;

/* At each point, a sum starts at +0. For each point t of `taps` in row-major order whose weights[t] is not 0, it adds
   that times the element at the sum of t[i] * tap_stride[i] bytes from `from`. All are of one integer dtype, which
   wraps, or f32 or f64; but `from` may be u8 beside f32. */
typedef struct kerf_convolve_plan {
  kerf_nest nest, taps;
  kerf_access to, from;
  int64_t tap_stride[KERF_MAX_RANK];
  kerf_table weights;
} kerf_convolve_plan;

/* to[row, column, channel] is `from` at a position on each of its `axes`: row_terms[row, axis] plus
   column_terms[column, axis], in f64. grid_locate finds the neighbours. One that is the constant on any axis has the
   value fill[row, column, channel]. `is_nearest` copies the low neighbour. Otherwise neighbours and fractions are cast
   to grid_real of the dtype, grid_blend joins them along the last axis, then the one before and so on, and the result
   is rounded as a filter's is. */
typedef struct kerf_sample_plan {
  int64_t rows, columns, channels;
  int axes;
  bool is_nearest;
  bool is_window; /* a hint: it is nearest, terms are whole, and a column's are 0 but for its index on the last axis */
  kerf_border border;
  kerf_table row_terms, column_terms; /* f64; f32 or f64 */
  kerf_access to, fill, from; /* of one dtype */
  int64_t length[KERF_MAX_RANK], channel_stride; /* of `from` */
} kerf_sample_plan;

/* Complex points, `stride` bytes apart. With one part, the imaginary one reads as 0 and is not written. */
typedef struct kerf_complex_line {
  kerf_access at;
  int64_t stride, part_stride;
  int parts;
} kerf_complex_line;

enum { KERF_FOURIER_LENGTH = 2048, KERF_FOURIER_RADIX = 127 };

/* At each point, transforms `length` points of f32 or f64 exactly as base/scalar_fourier.h does. The length is at most
   KERF_FOURIER_LENGTH, and has no prime factor over KERF_FOURIER_RADIX. The steps are:
   1. Load. A packed inverse reads length + 1 points, and untangles them.
   2. The passes. An inverse then multiplies by 1 / length, divided in the dtype.
   3. A packed forward transform untangles, and so has length + 1 points.
   4. The first `to_length` points are stored, each after fourier_product with its factor if there are any. */
typedef struct kerf_fourier_plan {
  kerf_nest nest;
  int64_t length, to_length;
  bool is_inverse, is_packed, has_factors;
  kerf_table roots; /* exp(-2 pi i k / turn) for each k under `turn`: the length, or twice that if packed */
  kerf_complex_line to, from, factors;
} kerf_fourier_plan;

/* ---- Random values ---- */

typedef enum kerf_distribution {
  KERF_UNIFORM, /* in [0, 1), in a float dtype: the top 11, 8, 24 or 53 bits of word i */
  KERF_NORMAL, /* in a float dtype: values 2i and 2i + 1 come from block i, in f64, and are rounded once */
  KERF_INTEGERS, /* from `low` to `high` inclusive, in a dtype that holds both: block i is a 128-bit fraction */
  KERF_PERMUTATION, /* of 1 to `count`, in i64: word i gives the place of i + 1 among the first i + 1 */
} kerf_distribution;

/* Writes `count` contiguous values. Block i is Philox4x32-10 with the key `seed` and the counter (i, `draw`), read as
   the words 2i and 2i + 1. cpu/isa/random.c has the arithmetic, which must be followed bit for bit. */
typedef struct kerf_random_plan {
  kerf_distribution distribution;
  int32_t seed, draw, low, high; /* places in frame->scalar */
  int64_t count;
  kerf_access to;
} kerf_random_plan;

/* ---- Several passes as one ---- */

enum { KERF_MAX_BAND_PLANS = 8, KERF_MAX_BAND_BUFFERS = 64 };

/* For the band that starts at `row`, this is frame->buffer[slot] + row * advance. A private one holds only that band's
   intermediate values, and starts `offset` bytes into memory of the device's choosing. */
typedef struct kerf_band_buffer {
  bool is_private;
  int32_t slot;
  int64_t advance, offset;
} kerf_band_buffer;

/* Maps and reductions in which a row depends only on the same row of those before. All run on one band of rows while it
   is in the cache. Their slots number `buffer`. `rest` is for the last rows, if those are not a whole band. */
typedef struct kerf_bands_plan {
  int64_t rows, band_rows, private_bytes;
  int plans, buffers;
  const struct kerf_plan *band, *rest;
  const kerf_band_buffer *buffer;
} kerf_bands_plan;

typedef enum kerf_plan_kind {
#define KERF_PLAN(constant, name, member, label) KERF_PLAN_##constant,
#include "../base/plans.def"
  KERF_PLAN_KINDS
} kerf_plan_kind;

typedef struct kerf_plan {
  kerf_plan_kind kind;
  union {
    kerf_copy_plan copy;
    kerf_fill_plan fill;
    kerf_pieces_plan pieces;
    kerf_index_plan index;
    kerf_map_plan map;
    kerf_reduce_plan reduce;
    kerf_line_plan line;
    kerf_scan_plan scan;
    kerf_sort_plan sort;
    kerf_matmul_plan matmul;
    kerf_random_plan random;
    kerf_filter_plan filter;
    kerf_convolve_plan convolve;
    kerf_sample_plan sample;
    kerf_fourier_plan fourier;
    kerf_bands_plan bands;
  };
} kerf_plan;

/* A plan that one device has made ready: every choice that depends only on sizes, strides and threads is made. */
typedef struct kerf_kernel {
  const kerf_plan *plan;
  const void *prepared; /* the device's own */
  int64_t workspace; /* the bytes that a frame must offer, because `run` allocates none */
} kerf_kernel;

/* What may change between runs of one kernel. The arrays are the host's, and are only read during `run`. */
typedef struct kerf_frame {
  char *const *buffer; /* device addresses */
  const uint64_t *scalar; /* one element each, in the first bytes */
  void *workspace; /* device memory, aligned and uninitialised, of the size that the kernel asks for */
} kerf_frame;

/* ---- Devices ---- */

typedef struct kerf_error {
  char text[512];
} kerf_error;

enum kerf_activity { KERF_IDLE, KERF_RUNNING, KERF_CANCELLING };

/* What a context shares with its devices. It outlives them. `threads` and the job system may change between runs. */
typedef struct kerf_services {
  kerf_allocator allocator; /* `allocate` is NULL when the host has none of its own */
  kerf_parallel_for parallel_for; /* NULL for kerf's own pool */
  void *parallel_user;
  int threads;
  int activity; /* accessed atomically, since any thread or signal handler may cancel */
} kerf_services;

static inline bool kerf_services_cancelled(const kerf_services *services) {
  return __atomic_load_n(&services->activity, __ATOMIC_RELAXED) == KERF_CANCELLING;
}

struct arena;

/* One context's handle on a device. One thread uses it at a time, except that any thread may call `release`, and the
   thread that drops the last tensor calls `close`. Work takes effect in the order of the calls. */
typedef struct kerf_device kerf_device;
struct kerf_device {
  char name[16]; /* "cpu", "cuda:0" */
  bool is_host; /* the host can address its memory, and work is complete when a call returns */
  uint32_t plan_kinds; /* bit b is set when `prepare` takes plans of kind b */
  kerf_status (*allocate)(kerf_device *device, int64_t bytes, void **memory, kerf_error *error); /* bytes > 0 */
  void (*release)(kerf_device *device, void *memory, int64_t bytes);
  /* Both are done with the host's memory when they return. */
  kerf_status (*upload)(kerf_device *device, void *to, const void *host, int64_t bytes, kerf_error *error);
  kerf_status (*download)(kerf_device *device, void *host, const void *from, int64_t bytes, kerf_error *error);
  /* NULL on the CPU. Between these, runs and transfers are spared making the device current. They nest. */
  kerf_status (*enter)(kerf_device *device, kerf_error *error);
  void (*leave)(kerf_device *device);
  /* Fills in a kernel whose `plan` is set. The plan and `memory` outlive it. */
  kerf_status (*prepare)(kerf_device *device, kerf_kernel *kernel, struct arena *memory, kerf_error *error);
  /* May stop early once the services are cancelled. The caller sees to the status for that. */
  kerf_status (*run)(kerf_device *device, const kerf_kernel *kernel, const kerf_frame *frame, kerf_error *error);
  /* Frees what a kernel holds outside its arena. NULL if none holds anything. */
  void (*forget)(kerf_device *device, const kerf_kernel *kernel);
  /* NULL without streams. Later work queues on the host's CUstream, after all earlier work. */
  kerf_status (*use_stream)(kerf_device *device, void *stream, kerf_error *error);
  void *(*stream)(const kerf_device *device);
  /* Waits for other libraries' work too. Any thread may call it. */
  void (*wait_for_all_streams)(kerf_device *device);
  kerf_status (*synchronize)(kerf_device *device, kerf_error *error);
  void (*trim)(kerf_device *device); /* gives cached buffers back */
  /* The context is gone, though tensors may remain: stop threads, and cache nothing more. Later runs are serial. */
  void (*retire)(kerf_device *device);
  void (*close)(kerf_device *device);
};

kerf_status cpu_open(const kerf_services *services, kerf_device **device, kerf_error *error);
/* The processors that this process may use. */
int cpu_default_threads(void);

/* These fail with KERF_UNSUPPORTED and say what is missing: the kernels (built without nvcc), the driver or a GPU. */
kerf_status cuda_count(int *count, kerf_error *error);
/* Loads the kernels, as the first cuda_open of a GPU would. */
kerf_status cuda_start(int ordinal, kerf_error *error);
kerf_status cuda_open(const kerf_services *services, int ordinal, kerf_device **device, kerf_error *error);

#ifdef __cplusplus
}
#endif
#endif
