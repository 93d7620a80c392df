/* Maps and reductions run as kernels that are written for them. A recipe is all that such a kernel's text depends on:
   the program, and how a thread's tile of points lies in each operand. Sizes, addresses, long strides and numbers are
   arguments, so one kernel serves every call of the same kind. */
#ifndef KERF_CUDA_RECIPE_H
#define KERF_CUDA_RECIPE_H

#include "launch.h"
#include "ptx.h"

/* A tile has two axes. ALONG gives it vectors, and ACROSS is a short axis such as the channels, one along which
   another operand is dense, or the rows. Point p of a tile is p % extent[ACROSS] across, and p / extent[ACROSS] along.
 */
enum { ACROSS, ALONG, TILE_AXES };
enum { TILE_POINTS = 16, SHORT_AXIS = 8, LONGEST_NEAR_STEP = 64, FAR_STEP = INT8_MIN };

/* These tracks follow the operands. LEFT counts the points from a tile's first to the end of the axis ALONG. A
   reduction has the others too: the 1-based position of a point in its row, and where its two results go. */
enum { LEFT, POSITION, RESULT, RESULT_POSITION, ADDED_TRACKS };

/* A reduction that is cut into parts leaves partial ones, which a second launch finishes. */
typedef enum recipe_role { ROLE_MAP, ROLE_WHOLE_REDUCTION, ROLE_START_REDUCTION, ROLE_FINISH_REDUCTION } recipe_role;

typedef struct recipe_track {
  uint32_t moves; /* bit a is set if delta a is not zero */
  int8_t step[TILE_AXES]; /* within a tile, or FAR_STEP if that is an argument */
  uint8_t alignment_log : 3, phase : 5; /* every tile starts `phase` bytes past a multiple of the alignment */
  uint8_t dtype;
} recipe_track;

typedef struct recipe_instruction {
  uint8_t opcode, dtype, source, to, in[3]; /* a scalar's in[0] is its number among the arguments */
} recipe_instruction;

/* Recipes are compared as bytes, up to the last instruction. */
typedef struct cuda_recipe {
  uint8_t role, reduction, result, dtype; /* the last two are of the register that is reduced */
  uint8_t extent[TILE_AXES], is_kept[TILE_AXES], is_ragged; /* ragged: the last tile of ALONG is short */
  uint8_t kept_rank, rank, operands, tracks, scalars, length;
  recipe_track track[BOX_TRACKS];
  recipe_instruction instruction[KERF_MAX_INSTRUCTIONS];
} cuda_recipe;

/* A thread of a map has one tile. A block of a reduction is a rectangle of threads: rows, which are tiles of the kept
   axes, by lanes, which share the `length` tiles of a row. `parts` blocks share each row in the same way. */
typedef struct recipe_arguments {
  uint32_t rows, length, row_log, row_shift, lane_log, lane_shift, parts;
  divisor by_parts;
  uint64_t identity; /* what a reduction starts from */
  double divisor;
  uint64_t word[WALK_RANK + BOX_TRACKS * (1 + TILE_AXES + WALK_RANK) + KERF_MAX_INSTRUCTIONS];
} recipe_arguments;

_Static_assert(sizeof(recipe_arguments) <= MAX_ARGUMENT_BYTES, "too many arguments");

/* The words are a divisor for each axis; for each track its base, its steps and its deltas; and the scalars. The kept
   axes come first, and each group starts with its innermost. */
enum { TRACK_BASE, TRACK_STEP, TRACK_DELTA = TRACK_STEP + TILE_AXES };
static inline int recipe_track_word(const cuda_recipe *r, int t) { return r->rank + t * (TRACK_DELTA + r->rank); }
static inline int recipe_scalar_word(const cuda_recipe *r, int n) { return recipe_track_word(r, r->tracks) + n; }
static inline int recipe_offset(int word) { return (int)offsetof(recipe_arguments, word) + 8 * word; }
static inline int recipe_points(const cuda_recipe *r) { return r->extent[ACROSS] * r->extent[ALONG]; }

/* Partial reductions take this much of the workspace, and of shared memory: a value, then a position. */
enum { PARTIAL_BYTES = 16 };

static inline bool reduction_seeks_position(int reduction) {
  return reduction == KERF_REDUCE_ARGMIN || reduction == KERF_REDUCE_ARGMAX;
}

/* The dtype in which values of `dtype` are reduced. */
kerf_dtype reduction_dtype(int kind, kerf_dtype dtype);

/* ---- recipe.c ---- */

typedef struct cuda_tiling {
  cuda_recipe recipe;
  cuda_axis tile[TILE_AXES];
  const kerf_program *program;
} cuda_tiling;

/* Starts a recipe, and turns a box of points into one of tiles. Its first `kept` axes are not reduced, and its track
   LEFT is zero so far. Neighbouring tiles are neighbours in the operand `lead`. */
void cuda_tile(cuda_tiling *tiling, const kerf_program *program, cuda_box *box, int kept, int lead);

/* Completes the recipe and the arguments' words for two boxes of tiles, whose tracks add up, and launches. */
void cuda_launch_tiles(cuda_job *job, cuda_tiling *tiling, const cuda_box *kept, const cuda_box *reduced,
                       cuda_grid grid, recipe_arguments *arguments);

/* ---- map.c ---- */

/* Runs a program over a box that has a track for each operand. */
void cuda_map(cuda_job *job, const kerf_program *program, cuda_box *box, int lead);

/* ---- ptx_program.c and ptx_reduce.c ---- */

void cuda_write_map(ptx_writer *w, const cuda_recipe *recipe);
void cuda_write_reduction(ptx_writer *w, const cuda_recipe *recipe);

#endif
