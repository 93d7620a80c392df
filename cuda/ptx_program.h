/* The parts of a generated kernel that maps and reductions share. */
#ifndef KERF_CUDA_PTX_PROGRAM_H
#define KERF_CUDA_PTX_PROGRAM_H

#include "recipe.h"

/* A register for each point of a tile. Points with the same value share one. */
typedef struct tile_value {
  ptx_name at[TILE_POINTS];
} tile_value;

typedef struct tile_writer {
  ptx_writer *w;
  const cuda_recipe *recipe;
  ptx_name origin[BOX_TRACKS]; /* each track at the tile's first point */
  ptx_name is_whole, exists[TILE_POINTS]; /* of a tile and its points, or PTX_NONE if they always do */
  tile_value value[KERF_MAX_REGISTERS];
} tile_writer;

#define PTX_ARGUMENT(w, kind, field) ptx_argument(w, kind, (int)offsetof(recipe_arguments, field))
ptx_name ptx_argument(ptx_writer *w, ptx_kind kind, int offset);
/* `n` over the divisor that lies at `offset` in the arguments. */
ptx_name ptx_divide(ptx_writer *w, ptx_name n, int offset);

/* Starts with the origins at the tracks' bases. */
void ptx_tile_open(tile_writer *t, ptx_writer *w, const cuda_recipe *recipe);
/* Moves the origins to tile `number` of the axes from `first` up to `end`. */
void ptx_tile_advance(tile_writer *t, ptx_name number, int first, int end);
/* Sets `is_whole` and `exists`. */
void ptx_tile_find_edge(tile_writer *t, bool is_ragged);
/* A track's own value at each point. */
tile_value ptx_tile_track(tile_writer *t, int track_index);
void ptx_tile_store(tile_writer *t, int track_index, const tile_value *value);
void ptx_tile_run_program(tile_writer *t);

#endif
