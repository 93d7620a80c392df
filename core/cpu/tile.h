/* Runs a program over one tile of a nest at a time: a box of rows by columns that is small enough for the L1 cache.
   Each value is a dense row-major array, so a short inner axis still fills the vectors. */
#ifndef KERF_CPU_TILE_H
#define KERF_CPU_TILE_H

#include "cpu/compute.h"
#include "cpu/rows.h"

enum {
  TILE_MAX_STEPS = KERF_MAX_INSTRUCTIONS + KERF_MAX_OPERANDS + 1,
  TILE_SCRATCH_BYTES = 36 << 10,
};

/* When a value has to be computed again. */
typedef enum tile_change { TILE_NEVER, TILE_WITH_COLUMNS, TILE_ALWAYS } tile_change;

typedef struct tile_step {
  row_kernel kernel; /* NULL for a load or a scalar */
  const kerf_access *operand; /* of a load */
  const uint64_t *scalar;
  uint8_t in[3], width, change;
  bool uniform; /* the same all over a tile, so one block holds it */
  uint8_t home; /* which block, or which full-size buffer, it is computed in */
} tile_step;

/* A program fitted to a choice of axes. Tasks share it. */
typedef struct tile_program {
  const cpu_device *cpu;
  const row_casts *casts;
  const kerf_frame *frame;
  int rank, row_axis, column_axis;
  int steps, blocks, buffers, widest;
  int cost; /* per point, as share_out counts it */
  uint8_t step_in[KERF_MAX_REGISTERS]; /* which step each register holds at the end */
  tile_step step[TILE_MAX_STEPS];
} tile_program;

/* One task's values. */
typedef struct tile_machine {
  const tile_program *program;
  int64_t buffer_bytes, first_column, rows, columns;
  row_input value[TILE_MAX_STEPS];
  _Alignas(64) char scratch[TILE_SCRATCH_BYTES];
} tile_machine;

/* Leaves out the stores. Either axis may be NO_AXIS. */
void tile_compile(tile_program *program, const cpu_device *cpu, const kerf_frame *frame, const kerf_program *source,
                  int rank, int row_axis, int column_axis);
/* Adds a step that casts a step's values, or copies them if the dtypes agree, and returns it. Unlike a load or a
   uniform value, it fills a buffer of its own, past whose end a vector may be read. */
int tile_append_cast(tile_program *program, int step, kerf_dtype from, kerf_dtype to);
/* The most points in a tile: a multiple of ROW_BLOCK. Larger tiles are allowed if the only step is a dense load. */
int64_t tile_capacity(const tile_program *program);

void tile_start(tile_machine *machine, const tile_program *program);
/* Fills machine->value for the tile whose first point is `index`. The last step writes to `last_to` if that is set. */
void tile_run(tile_machine *machine, const int64_t *index, int64_t rows, int64_t columns, char *last_to);

/* Whether an operand's part of a tile lies in memory as it would in a buffer. */
static inline bool tile_is_dense(const tile_program *program, const kerf_access *operand, int64_t rows,
                                 int64_t columns) {
  int width = dtype_width(operand->dtype);
  return (columns == 1 || axis_stride(operand, program->column_axis) == width) &&
         (rows == 1 || axis_stride(operand, program->row_axis) == columns * width);
}

#endif
