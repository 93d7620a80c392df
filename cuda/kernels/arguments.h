/* What the kernels that move data are given. Each kernel takes one struct by value, so no table is ever uploaded.
   Host C and CUDA C++ both read this file. */
#ifndef KERF_CUDA_KERNELS_ARGUMENTS_H
#define KERF_CUDA_KERNELS_ARGUMENTS_H

#include "kerf.h"

#ifdef __CUDACC__
#define HOST_AND_DEVICE static inline __host__ __device__
#else
#define HOST_AND_DEVICE static inline
#endif

enum {
  MAX_ARGUMENT_BYTES = 4096,
  MAX_SHARED_BYTES = 48 << 10,
  MAX_LAUNCH_ITEMS = 1 << 30,
  BLOCK_THREADS = 256,
  THREAD_ITEMS = 4, /* loads that a thread has in flight */
  BLOCK_ITEMS = BLOCK_THREADS * THREAD_ITEMS,
  WALK_RANK = KERF_MAX_RANK + 1,
};

/* n / d is n * multiplier >> shift, for n under 2^31. */
typedef struct divisor {
  uint32_t multiplier, shift;
} divisor;

/* A nest, innermost axis first. */
typedef struct walk {
  uint32_t rank;
  divisor size[WALK_RANK];
} walk;

/* The value at point n of a walk is base + n * delta[0] + (n / size[0]) * delta[1] + ... modulo 2^64. A delta is its
   axis's stride less what the axis inside it covers, which saves taking remainders. */
typedef struct track {
  uint64_t base, delta[WALK_RANK];
} track;

enum { TO, FROM, INDICES };

/* ---- Runs of bytes ---- */

/* The log2 of a word's bytes, or SHIFTED: aligned 4-byte words between runs that are not aligned with each other. */
typedef enum word_kind { WORD_1, WORD_2, WORD_4, WORD_8, WORD_16, WORD_SHIFTED } word_kind;

enum { SECTOR_BYTES = 32, SHIFTED_WORDS = 4 };

/* Each point has a run of `bytes`, which is cut into `columns` items. */
typedef struct run_shape {
  uint32_t points, bytes, columns;
  divisor by_columns;
} run_shape;

/* A shifted item is SHIFTED_WORDS words, one in each part of its run. The parts are whole sectors of the destination,
   and the run may start anywhere in the first. */
HOST_AND_DEVICE uint32_t run_columns(uint32_t bytes, uint32_t kind) {
  const uint32_t item = SHIFTED_WORDS * SECTOR_BYTES;
  return kind == WORD_SHIFTED ? (bytes + SECTOR_BYTES + item - 5) / item * (SECTOR_BYTES / 4) : bytes >> kind;
}

typedef struct copy_arguments {
  run_shape run;
  walk path;
  track tracks[2];
} copy_arguments;

typedef struct fill_arguments {
  run_shape run;
  uint32_t kind;
  uint64_t pattern; /* the element, repeated */
  walk path;
  track to[1];
} fill_arguments;

/* The track FROM is the indexed side, and a put moves the other way. A put's index of 0 moves nothing. */
typedef struct index_arguments {
  run_shape run;
  uint32_t puts, has_aligned_indices;
  int64_t length, stride;
  walk path;
  track tracks[3];
} index_arguments;

/* Decides which of a put's repeated indices is last. Three passes leave it at SURVIVOR, and 0 in place of the others.
   CLAIMS is a table with an entry for each target, and SURVIVOR rises in the order of the nest. */
enum { CLAIMS, SURVIVOR };
typedef enum claim_pass { CLAIM_CLEAR, CLAIM_BID, CLAIM_SETTLE, CLAIM_PASSES } claim_pass;

typedef struct claim_arguments {
  uint32_t points, pass, has_aligned_indices;
  int64_t length;
  walk path;
  track tracks[3];
} claim_arguments;

/* ---- Splits and concats of wide or strided pieces: each piece has blocks of its own ---- */

/* The grid goes round the pieces several times, so that the whole is swept once, roughly in order. `first_block` counts
   within a round. */
enum { MAX_PIECES = 96, PIECE_RANK = 3 };

typedef struct piece_entry {
  uint64_t address;
  int32_t stride[PIECE_RANK]; /* innermost first */
  uint32_t position, bytes, first_block, multiplier;
  uint8_t shift, kind;
} piece_entry;

typedef struct pieces_arguments {
  uint32_t count, joins, points, rank, round_blocks;
  divisor by_round_blocks;
  uint32_t size[PIECE_RANK];
  divisor by_size[PIECE_RANK];
  uint64_t whole;
  int64_t whole_stride[PIECE_RANK];
  piece_entry piece[MAX_PIECES];
} pieces_arguments;

/* ---- Splits and concats of narrow pieces: a block holds a tile of rows in shared memory ---- */

enum { MAX_STRANDS = 200, INTERLEAVE_WINDOW = 16 };
enum { INTERLEAVE_WHOLE, INTERLEAVE_FIRST_ROW, INTERLEAVE_ROWS_LEFT, INTERLEAVE_TRACKS };

/* A piece whose rows are contiguous. `reciprocal` is 2^32 over its words in a row, rounded up, if those are several. */
typedef struct strand {
  uint64_t address;
  uint16_t position, bytes;
  uint32_t reciprocal;
} strand;

typedef struct interleave_arguments {
  uint32_t count, tile_rows, row_bytes, shared_pitch, skew;
  uint32_t team_log; /* of the threads that share a strand */
  uint32_t is_one_run, has_edges; /* of the whole's rows in a tile, and of their windows */
  uint32_t windows; /* the most in a run */
  divisor by_windows;
  int64_t pitch;
  walk tiles;
  track tracks[INTERLEAVE_TRACKS];
  strand strands[MAX_STRANDS];
} interleave_arguments;

/* ---- Permutations: a block reads a tile in the source's order and writes it in the destination's ---- */

/* At most two axes are cut by the edges of the tiles. TILE_PLACE has a cell's coordinates on those, 16 bits each. */
enum { TILE_OFFSET, TILE_PLACE, TILE_SLOT, TILE_TRACKS };
enum { LEFT_ON_FIRST_CUT = 2, LEFT_ON_SECOND_CUT, ORIGIN_TRACKS };
enum { BLOCK_TILES = 8, ORIGIN_BYTES = 32, ORIGINS_BYTES = BLOCK_TILES * ORIGIN_BYTES };

typedef struct tile_order {
  walk path;
  track tracks[TILE_TRACKS];
} tile_order;

typedef struct transpose_arguments {
  uint32_t tile_count, block_tiles, cells, skew;
  int64_t line_stride[2]; /* between the words of a packed cell, on each side */
  walk tiles;
  track origin[ORIGIN_TRACKS];
  tile_order order[2];
} transpose_arguments;

#endif
