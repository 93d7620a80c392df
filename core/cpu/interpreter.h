/* Runs a program over one tile of a nest at a time: a box of rows by columns that is small enough for the L1 cache.
   Each value is a dense row-major array, so a short inner axis still fills the vectors. */
#ifndef KERF_CPU_INTERPRETER_H
#define KERF_CPU_INTERPRETER_H

#include "cpu/chains.h"
#include "cpu/compute.h"
#include "cpu/route.h"

enum {
  TILE_MAX_NODES = KERF_MAX_INSTRUCTIONS + KERF_MAX_OPERANDS + 1,
  TILE_SCRATCH_BYTES = 34 << 10,
  TILE_ROUTES = 6,
};

/* When a value has to be computed again. */
typedef enum tile_change { TILE_NEVER, TILE_WITH_COLUMNS, TILE_ALWAYS } tile_change;

typedef enum tile_work {
  TILE_LOAD,
  TILE_SCALAR,
  TILE_KERNEL,
  TILE_POWER, /* a kernel, unless its uniform float exponent turns out to be 2 */
  TILE_CHAIN,
  TILE_LINKED, /* done within a later node's chain */
} tile_work;

typedef struct tile_node {
  union {
    const kerf_access *operand;
    int32_t scalar;
    row_kernel kernel;
    chain_kernel chain;
  };
  uint8_t work, in[3], width, change;
  bool uniform; /* the same all over a tile, so one block holds it */
  bool is_result;
  uint8_t readers;
  uint8_t link; /* its own, in a chain */
  uint8_t first_link, end_link;
  uint8_t home; /* which block, or which full-size buffer, it is computed in */
} tile_node;

/* A program fitted to a choice of axes. Tasks share it. */
typedef struct tile_program {
  const cpu_device *cpu;
  const row_casts *casts;
  const row_moves *moves;
  int rank, row_axis, column_axis;
  int nodes, blocks, widest;
  int cost; /* per point, as share_out counts it */
  int64_t buffer_bytes;
  bool has_many_tiles; /* in each task. Its user may set this */
  uint8_t node_in[KERF_MAX_REGISTERS]; /* which node each register holds at the end */
  tile_node node[TILE_MAX_NODES];
  chain_link link[2 * TILE_MAX_NODES];
} tile_program;

/* A way to move a plane, kept because tiles repeat and choosing takes as long as moving. */
typedef struct tile_route {
  int64_t width, extent[3];
  copy_axis rows, columns;
  route route;
  route_tables tables;
} tile_route;

/* One task's values. */
typedef struct interpreter {
  const tile_program *program;
  const kerf_frame *frame;
  int64_t first_column, rows, columns;
  bool is_exact; /* nothing reads past the count of the last node */
  bool streams; /* a last node that is a chain writes `last_to` past the cache */
  int64_t rows_ahead; /* if not 0, gathers and the starts of chains fetch this many rows ahead */
  int64_t routes; /* how many were ever made */
  tile_route route[TILE_ROUTES];
  row_input value[TILE_MAX_NODES];
  _Alignas(64) char scratch[TILE_SCRATCH_BYTES];
} interpreter;

/* ---- tile_program.c: open a program, name its results, then seal it ---- */

/* Leaves out the stores. Either axis may be NO_AXIS. */
void tile_open(tile_program *program, const cpu_device *cpu, const kerf_program *source, int rank, int row_axis,
               int column_axis);
/* Adds a node that casts a node's values, or copies them if the dtypes agree, and returns it. Unlike a load or a
   uniform value, it fills a buffer of its own, past whose end a vector may be read. */
int tile_append_cast(tile_program *program, int node, kerf_dtype from, kerf_dtype to);
/* Only results can be read after a tile has run. */
static inline void tile_name_result(tile_program *program, int node) { program->node[node].is_result = true; }
/* `may_enlarge` allows larger tiles where few values are live, for work whose result the tiles' size can't change. */
void tile_seal(tile_program *program, bool may_enlarge);

/* The most points in a tile: a multiple of ROW_BLOCK. Larger tiles are allowed if the only node is a dense load. */
static inline int64_t tile_capacity(const tile_program *program) {
  return program->buffer_bytes >> trailing_zeros((uint64_t)program->widest);
}

/* ---- interpreter.c ---- */

void tile_start(interpreter *machine, const tile_program *program, const kerf_frame *frame);
/* Fills machine->value for the tile whose first point is `index`. The last node writes to `last_to` if that is set. */
void tile_run(interpreter *machine, const int64_t *index, int64_t rows, int64_t columns, char *last_to);
/* Both of those, with less to decide, for a whole program whose last node alone computes. Its operands are uniform or
   dense, and `to` is dense. */
void tile_run_lone(interpreter *machine, const tile_program *program, const kerf_frame *frame, int64_t count, char *to);
/* As copy_plane does. */
void tile_move(interpreter *machine, char *to, const char *from, int64_t width, copy_axis rows, copy_axis columns);

/* Whether an operand's part of a tile lies in memory as it would in a buffer. */
static inline bool tile_is_dense(const tile_program *program, const kerf_access *operand, int64_t rows,
                                 int64_t columns) {
  int width = dtype_width(operand->dtype);
  return (columns == 1 || axis_stride(operand, program->column_axis) == width) &&
         (rows == 1 || axis_stride(operand, program->row_axis) == columns * width);
}

#endif
