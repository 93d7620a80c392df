/* Chooses the tile of a generated kernel, and fills in its arguments. */
#include "recipe.h"

#include <stdlib.h>
#include <string.h>

#include "modules.h"

enum {
  TILED_FROM_POINTS = 256, /* fewer share the plainest kernel, which saves compiling others */
  LONG_ROW = 128, /* has room for a warp's tiles */
  MOST_ROWS = 4, /* of a tile, on an axis that is not short */
  VECTOR_BYTES = 16,
  LINE_BYTES = 128,
  TILE_REGISTERS = 32, /* for its operands, which leaves as many for the rest */
  TILE_INSTRUCTIONS = 256, /* bounds the time that compiling takes */
  MOST_TOTALS = 8, /* of a thread: their partial reductions must fit in shared memory */
};

static int width_of(const kerf_program *program, int operand) { return dtype_width(program->operand[operand].dtype); }

static void copy_program(cuda_recipe *r, const kerf_program *program) {
  r->operands = (uint8_t)program->operands;
  r->length = (uint8_t)program->length;
  for (int t = 0; t < program->operands; t++) r->track[t].dtype = (uint8_t)program->operand[t].dtype;
  for (int i = 0; i < program->length; i++) {
    const kerf_instruction *from = &program->instruction[i];
    r->instruction[i] = (recipe_instruction){
        from->opcode, from->dtype, from->source, from->to, {from->in[0], from->in[1], from->in[2]}};
    if (from->opcode == KERF_OP_SCALAR) r->instruction[i].in[0] = r->scalars++;
  }
}

/* The axis after `inner` in a track's order, or -1. */
static int next_nearest_axis(cuda_box *box, int track_index, int inner) {
  int64_t stride = box->axis[inner].stride[track_index];
  box->axis[inner].stride[track_index] = 0;
  int next = cuda_box_nearest_axis(box, track_index);
  box->axis[inner].stride[track_index] = stride;
  return next;
}

/* An axis on which some operand is dense that would be read in steps along `along`, or -1. */
static int crossing_axis(const cuda_box *box, const kerf_program *program, int along) {
  for (int t = 0; t < program->operands; t++) {
    int nearest = cuda_box_nearest_axis(box, t);
    if (box->axis[along].stride[t] != 0 && nearest != along &&
        llabs(box->axis[nearest].stride[t]) == width_of(program, t))
      return nearest;
  }
  return -1;
}

static void choose_axes(cuda_box *box, const kerf_program *program, int lead, int *axis) {
  axis[ACROSS] = axis[ALONG] = -1;
  if (program->operands == 0 || cuda_box_points(box, 0) < TILED_FROM_POINTS) return;
  int inner = cuda_box_nearest_axis(box, lead);
  if (inner < 0) return;
  bool is_short = box->axis[inner].size <= SHORT_AXIS;
  axis[ALONG] = is_short ? next_nearest_axis(box, lead, inner) : inner;
  axis[ACROSS] = is_short ? inner : crossing_axis(box, program, inner);
}

static bool fits_a_thread(const cuda_recipe *r) {
  int points = recipe_points(r), totals = 1, registers[2] = {0, 0};
  for (const recipe_instruction *i = r->instruction; i < r->instruction + r->length; i++) {
    if (i->opcode == KERF_OP_LOAD || i->opcode == KERF_OP_STORE)
      registers[i->opcode == KERF_OP_STORE] += dtype_width(i->dtype) == 8 ? 2 : 1;
  }
  for (int a = 0; a < TILE_AXES && registers[1] == 0; a++) totals *= r->is_kept[a] ? r->extent[a] : 1;
  return points <= TILE_POINTS && points * larger(registers[0], registers[1]) <= TILE_REGISTERS &&
         points * r->length <= TILE_INSTRUCTIONS && totals <= MOST_TOTALS;
}

/* A vector of the widest operand. Where one has gaps, long tiles would spread a warp's access over too many lines. */
static int64_t vector_points(const cuda_axis *along, const kerf_program *program) {
  int64_t points = smaller(VECTOR_BYTES, (int64_t)1 << log2_up(along->size));
  for (int t = 0; t < program->operands; t++) {
    int64_t distance = llabs(along->stride[t]);
    if (distance != 0) points = smaller(points, VECTOR_BYTES / width_of(program, t));
    while (distance < LINE_BYTES && points > 1 && points * distance > LINE_BYTES / 2) points /= 2;
  }
  return points;
}

static void choose_extents(cuda_recipe *r, const cuda_box *box, const kerf_program *program, const int *axis) {
  r->extent[ACROSS] = r->extent[ALONG] = 1;
  if (axis[ACROSS] >= 0) {
    int64_t size = box->axis[axis[ACROSS]].size;
    r->extent[ACROSS] = (uint8_t)(size <= SHORT_AXIS ? size : smaller(size & -size, MOST_ROWS));
    if (!fits_a_thread(r)) r->extent[ACROSS] = 1;
  }
  if (axis[ALONG] < 0) return;
  r->extent[ALONG] = (uint8_t)vector_points(&box->axis[axis[ALONG]], program);
  while (r->extent[ALONG] > 1 && !fits_a_thread(r)) r->extent[ALONG] /= 2;
  r->is_ragged = box->axis[axis[ALONG]].size % r->extent[ALONG] != 0;
}

/* A tile with room to spare takes several rows. They share the cost of finding addresses, and load together. */
static void add_rows(cuda_recipe *r, cuda_box *box, int kept, int lead, int *axis) {
  if (axis[ACROSS] >= 0 || axis[ALONG] < 0 || box->axis[axis[ALONG]].size < LONG_ROW) return;
  if ((axis[ACROSS] = next_nearest_axis(box, lead, axis[ALONG])) < 0) return;
  int64_t rows = box->axis[axis[ACROSS]].size;
  r->is_kept[ACROSS] = axis[ACROSS] < kept;
  r->extent[ACROSS] = (uint8_t)smaller(rows & -rows, MOST_ROWS);
  while (r->extent[ACROSS] > 1 && !fits_a_thread(r)) r->extent[ACROSS] /= 2;
}

void cuda_tile(cuda_tiling *tiling, const kerf_program *program, cuda_box *box, int kept, int lead) {
  memset(tiling, 0, sizeof *tiling);
  tiling->program = program;
  cuda_recipe *r = &tiling->recipe;
  copy_program(r, program);
  r->tracks = (uint8_t)box->tracks;
  int axis[TILE_AXES];
  choose_axes(box, program, lead, axis);
  for (int a = 0; a < TILE_AXES; a++) r->is_kept[a] = axis[a] < kept;
  choose_extents(r, box, program, axis);
  add_rows(r, box, kept, lead, axis);
  if (r->is_ragged) {
    box->base[r->operands + LEFT] = (uint64_t)box->axis[axis[ALONG]].size;
    box->axis[axis[ALONG]].stride[r->operands + LEFT] = -1;
  }
  for (int a = 0; a < TILE_AXES; a++) {
    if (r->extent[a] == 1) continue;
    cuda_axis *cut = &box->axis[axis[a]];
    tiling->tile[a] = *cut;
    cut->size = divide_up(cut->size, r->extent[a]);
    for (int t = 0; t < box->tracks; t++) cut->stride[t] = cut->size == 1 ? 0 : cut->stride[t] * r->extent[a];
  }
}

/* Returns how many axes it wrote. */
static int write_divisors(const cuda_box *box, uint64_t *word) {
  walk path;
  cuda_box_walk(box, &path, NULL, 0);
  memcpy(word, path.size, path.rank * sizeof *word);
  return (int)path.rank;
}

/* `word` holds the track's base and deltas. Alignment is stated only as far as it can help, so that fewer recipes
   differ. */
static void describe_track(cuda_tiling *tiling, int t, uint64_t *word, bool is_moved) {
  cuda_recipe *r = &tiling->recipe;
  recipe_track *described = &r->track[t];
  int64_t width = dtype_width(described->dtype), dense_bytes = width;
  uint64_t bits = 0;
  described->moves = 0;
  for (int a = 0; a < r->rank; a++) {
    bits |= word[TRACK_DELTA + a];
    described->moves |= (uint32_t)(word[TRACK_DELTA + a] != 0) << a;
  }
  for (int a = 0; a < TILE_AXES; a++) {
    int64_t step = tiling->tile[a].stride[t];
    bool is_near = llabs(step) <= (is_moved ? LONGEST_NEAR_STEP : 1);
    word[TRACK_STEP + a] = (uint64_t)step;
    described->step[a] = (int8_t)(is_near ? step : FAR_STEP);
    bits |= is_near ? 0 : (uint64_t)step;
    if (llabs(step) == width) dense_bytes = VECTOR_BYTES;
  }
  described->alignment_log = is_moved ? cuda_word_log(bits | (uint64_t)dense_bytes) & 7 : 0;
  described->phase = word[TRACK_BASE] & ((1u << described->alignment_log) - 1) & 31;
}

void cuda_launch_tiles(cuda_job *job, cuda_tiling *tiling, const cuda_box *kept, const cuda_box *reduced,
                       cuda_grid grid, recipe_arguments *arguments) {
  cuda_recipe *r = &tiling->recipe;
  r->kept_rank = (uint8_t)write_divisors(kept, arguments->word);
  r->rank = (uint8_t)(r->kept_rank + (reduced ? write_divisors(reduced, arguments->word + r->kept_rank) : 0));
  for (int t = 0; t < r->tracks; t++) {
    uint64_t *word = arguments->word + recipe_track_word(r, t);
    word[TRACK_BASE] = kept->base[t] + (reduced ? reduced->base[t] : 0);
    cuda_box_deltas(kept, t, word + TRACK_DELTA);
    if (reduced) cuda_box_deltas(reduced, t, word + TRACK_DELTA + r->kept_rank);
    describe_track(tiling, t, word, t < r->operands || t >= r->operands + RESULT);
  }
  for (int i = 0; i < r->length; i++) {
    if (r->instruction[i].opcode != KERF_OP_SCALAR) continue;
    arguments->word[recipe_scalar_word(r, r->instruction[i].in[0])] =
        job->frame->scalar[tiling->program->instruction[i].scalar];
  }
  cuda_launch_function(job, cuda_find_kernel(job, r), grid, arguments);
}
