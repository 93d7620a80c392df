/* Writes the code that runs a program on one tile. A register's bits above a narrow element may be anything. */
#include "ptx_program.h"

#include <string.h>

ptx_name ptx_argument(ptx_writer *w, ptx_kind kind, int offset) {
  return ptx_make(w, kind, "ld.param.b# ^, [arguments+#]", kind == PTX_64 ? 64 : 32, offset);
}

ptx_name ptx_divide(ptx_writer *w, ptx_name n, int offset) {
  ptx_name multiplier = ptx_argument(w, PTX_32, offset + (int)offsetof(divisor, multiplier));
  ptx_name shift = ptx_argument(w, PTX_32, offset + (int)offsetof(divisor, shift));
  ptx_name product = ptx_make(w, PTX_64, "mul.wide.u32 ^, $, $", n, multiplier);
  ptx_add(w, "shr.u64 $, $, $", product, product, shift);
  return ptx_make(w, PTX_32, "cvt.u32.u64 ^, $", product);
}

static ptx_name track_word(const tile_writer *t, int track_index, int word) {
  return ptx_argument(t->w, PTX_64, recipe_offset(recipe_track_word(t->recipe, track_index) + word));
}

static bool is_used(const cuda_recipe *r, int track_index) {
  switch (track_index - r->operands) {
    case LEFT: return r->is_ragged;
    case POSITION: return reduction_seeks_position(r->reduction) && r->role != ROLE_FINISH_REDUCTION;
    case RESULT_POSITION: return reduction_seeks_position(r->reduction) && r->role == ROLE_START_REDUCTION;
    default: return true;
  }
}

void ptx_tile_open(tile_writer *t, ptx_writer *w, const cuda_recipe *recipe) {
  t->w = w;
  t->recipe = recipe;
  for (int k = 0; k < recipe->tracks; k++) t->origin[k] = is_used(recipe, k) ? track_word(t, k, TRACK_BASE) : PTX_NONE;
}

/* As kernels/walk.cuh's `locate`, without the terms that are zero. */
void ptx_tile_advance(tile_writer *t, ptx_name number, int first, int end) {
  const cuda_recipe *r = t->recipe;
  uint32_t moves = 0;
  for (int k = 0; k < r->tracks; k++) moves |= is_used(r, k) ? r->track[k].moves & ((1u << end) - 1) : 0;
  for (int a = first; moves >> a; a++) {
    if (a > first) number = ptx_divide(t->w, number, recipe_offset(a - 1));
    ptx_name wide = ptx_make(t->w, PTX_64, "cvt.u64.u32 ^, $", number);
    for (int k = 0; k < r->tracks; k++) {
      if (!is_used(r, k) || !(r->track[k].moves >> a & 1)) continue;
      t->origin[k] =
          ptx_make(t->w, PTX_64, "mad.lo.u64 ^, $, $, $", wide, track_word(t, k, TRACK_DELTA + a), t->origin[k]);
    }
  }
}

void ptx_tile_find_edge(tile_writer *t, bool is_ragged) {
  const cuda_recipe *r = t->recipe;
  ptx_name exists = PTX_NONE;
  for (int p = 0; p < recipe_points(r); p++) {
    if (is_ragged && p > 0 && p % r->extent[ACROSS] == 0)
      exists =
          ptx_make(t->w, PTX_PREDICATE, "setp.gt.u64 ^, $, #", t->origin[r->operands + LEFT], p / r->extent[ACROSS]);
    t->exists[p] = exists;
  }
  t->is_whole = exists;
}

/* ---- Loads and stores ---- */

/* Where each point of a tile lies: `offset` bytes past the address in `base`. */
typedef struct tile_places {
  const recipe_track *track;
  int count, width;
  ptx_name base[TILE_POINTS];
  int offset[TILE_POINTS];
} tile_places;

static tile_places find_places(const tile_writer *t, int track_index) {
  const cuda_recipe *r = t->recipe;
  const recipe_track *described = &r->track[track_index];
  tile_places at = {described, recipe_points(r), dtype_width(described->dtype), {t->origin[track_index]}, {0}};
  ptx_name far_step[TILE_AXES];
  for (int a = 0; a < TILE_AXES; a++)
    far_step[a] = described->step[a] == FAR_STEP ? track_word(t, track_index, TRACK_STEP + a) : PTX_NONE;
  for (int p = 1, row = r->extent[ACROSS]; p < at.count; p++) {
    /* A near step is taken if there is one, so that the points along it share their base. */
    int a = p < row || (p % row != 0 && far_step[ACROSS] == PTX_NONE) ? ACROSS : ALONG;
    int before = a == ACROSS ? p - 1 : p - row;
    bool is_far = far_step[a] != PTX_NONE;
    at.base[p] = is_far ? ptx_make(t->w, PTX_64, "add.u64 ^, $, $", at.base[before], far_step[a]) : at.base[before];
    at.offset[p] = at.offset[before] + (is_far ? 0 : described->step[a]);
  }
  return at;
}

tile_value ptx_tile_track(tile_writer *t, int track_index) {
  tile_places at = find_places(t, track_index);
  tile_value value = {{0}};
  for (int p = 0; p < at.count; p++) value.at[p] = ptx_make(t->w, PTX_64, "add.u64 ^, $, #", at.base[p], at.offset[p]);
  return value;
}

/* The first point that lies `bytes` after point `p`, or -1. */
static int point_after(const tile_places *at, int p, int bytes) {
  for (int other = 0; other < at->count; other++) {
    if (at->base[other] == at->base[p] && at->offset[other] == at->offset[p] + bytes) return other;
  }
  return -1;
}

static bool is_aligned(const tile_places *at, int p, int bytes) {
  return bytes <= 1 << at->track->alignment_log && (at->track->phase + at->offset[p]) % bytes == 0;
}

/* One access of up to 16 bytes, or else one element that is not aligned. */
typedef struct word_move {
  bool stores;
  ptx_name guard, base, element[16];
  int offset, bytes, width;
} word_move;

static void access_registers(ptx_writer *w, const word_move *m, int bits, int count, const ptx_name *part) {
  static const char *const LOADS[] = {"?ld.global.u# $, [$+#]", "?ld.global.v2.u# {$, $}, [$+#]",
                                      "?ld.global.v4.u# {$, $, $, $}, [$+#]"};
  static const char *const STORES[] = {"?st.global.u# [$+#], $", "?st.global.v2.u# [$+#], {$, $}",
                                       "?st.global.v4.u# [$+#], {$, $, $, $}"};
  int value[6] = {0}, *address = m->stores ? value : value + count;
  memcpy(m->stores ? value + 2 : value, part, (size_t)count * sizeof *part);
  address[0] = m->base;
  address[1] = m->offset;
  ptx_add(w, (m->stores ? STORES : LOADS)[count / 2], m->guard, bits, value[0], value[1], value[2], value[3], value[4],
          value[5]);
}

static void move_bytes(ptx_writer *w, word_move m) {
  ptx_name element = m.element[0], byte = ptx_new(w, m.width == 8 ? PTX_64 : PTX_32);
  for (int i = 0; i < m.width; i++, m.offset++) {
    if (m.stores && i > 0) ptx_add(w, "shr.u# $, $, #", ptx_bits(byte), byte, element, 8 * i);
    access_registers(w, &m, 8, 1, i > 0 ? &byte : &element);
    if (!m.stores && i > 0) ptx_add(w, "?bfi.b# $, $, $, #, 8", m.guard, ptx_bits(byte), element, byte, element, 8 * i);
  }
}

/* Narrow elements share registers, of which the first element's own serves for a load. */
static void move_word(ptx_writer *w, const word_move *m) {
  int part_bytes = m->width == 8 ? 8 : (int)smaller(m->bytes, 4), sharing = part_bytes / m->width;
  ptx_name part[4] = {0};
  for (int i = 0; i < m->bytes / m->width; i++) {
    int place = i % sharing, selector = m->width == 2 ? 0x5410 : 0x3210 + ((4 - place) << 4 * place);
    ptx_name *packed = &part[i / sharing];
    if (place == 0) *packed = m->element[i];
    if (place > 0 && m->stores) *packed = ptx_make(w, PTX_32, "prmt.b32 ^, $, $, #", *packed, m->element[i], selector);
  }
  access_registers(w, m, 8 * part_bytes, m->bytes / part_bytes, part);
  for (int i = 0; i < m->bytes / m->width && !m->stores; i++) {
    if (i % sharing) ptx_add(w, "shr.u32 $, $, #", m->element[i], part[i / sharing], 8 * m->width * (i % sharing));
  }
}

/* The widest word from point `p` on that is aligned and made of the tile's own elements. */
static int widest_word(const tile_places *at, int p) {
  int bytes = at->width, covered = at->width;
  while (covered < 16 && point_after(at, p, covered) >= 0) covered += at->width;
  while (2 * bytes <= covered && is_aligned(at, p, 2 * bytes)) bytes *= 2;
  return bytes;
}

/* With `exists`, each point that does is moved by itself. */
static void move_points(ptx_writer *w, const tile_places *at, const tile_value *value, bool stores,
                        const ptx_name *exists) {
  bool is_done[TILE_POINTS];
  for (int p = 0; p < at->count; p++) is_done[p] = point_after(at, p, 0) != p;
  for (;;) {
    int lowest = -1;
    for (int p = 0; p < at->count; p++) {
      if (!is_done[p] && (lowest < 0 || at->offset[p] < at->offset[lowest])) lowest = p;
    }
    if (lowest < 0) return;
    word_move m = {stores,
                   exists ? exists[lowest] : PTX_NONE,
                   at->base[lowest],
                   {0},
                   at->offset[lowest],
                   exists ? at->width : widest_word(at, lowest),
                   at->width};
    for (int i = 0; i < m.bytes / m.width; i++) {
      int p = point_after(at, lowest, i * m.width);
      m.element[i] = value->at[p];
      is_done[p] = true;
    }
    if (!stores && m.guard != PTX_NONE) ptx_add(w, "mov.b# $, 0", ptx_bits(m.element[0]), m.element[0]);
    if (is_aligned(at, lowest, m.width)) {
      move_word(w, &m);
    } else {
      move_bytes(w, m);
    }
  }
}

static void move_tile(const tile_writer *t, const tile_places *at, const tile_value *value, bool stores) {
  ptx_name whole = ptx_new(t->w, PTX_LABEL), done = ptx_new(t->w, PTX_LABEL);
  if (t->is_whole != PTX_NONE) {
    ptx_add(t->w, "?bra $", t->is_whole, whole);
    move_points(t->w, at, value, stores, t->exists);
    ptx_add(t->w, "bra $", done);
    ptx_place(t->w, whole);
  }
  move_points(t->w, at, value, stores, NULL);
  if (t->is_whole != PTX_NONE) ptx_place(t->w, done);
}

void ptx_tile_store(tile_writer *t, int track_index, const tile_value *value) {
  tile_places at = find_places(t, track_index);
  move_tile(t, &at, value, true);
}

static tile_value load_tile(const tile_writer *t, int track_index) {
  tile_places at = find_places(t, track_index);
  tile_value value = {{0}};
  for (int p = 0; p < at.count; p++) {
    int first = point_after(&at, p, 0);
    value.at[p] = first == p ? ptx_new(t->w, ptx_kind_for(at.track->dtype)) : value.at[first];
  }
  move_tile(t, &at, &value, false);
  return value;
}

/* ---- Instructions ---- */

static const struct {
  const char *name;
  int operands;
} OPS[KERF_OPCODES] = {
    [KERF_OP_LOAD] = {NULL, 1},
    [KERF_OP_CAST] = {NULL, 1},
    [KERF_OP_WRAP] = {"wrap", 1},
    [KERF_OP_WHERE] = {NULL, 3},
#define KERF_ELEMENTWISE(opcode, name, operands, domain, typing) [KERF_OP_##opcode] = {#name, operands},
#include "base/elementwise.def"
};

static ptx_name compute(ptx_writer *w, const cuda_recipe *r, const recipe_instruction *i, const ptx_name *in) {
  ptx_kind kind = ptx_kind_for(i->dtype);
  switch (i->opcode) {
    case KERF_OP_LOAD: return r->track[i->in[0]].dtype == KERF_BOOL ? ptx_cast(w, KERF_BOOL, KERF_U8, in[0]) : in[0];
    case KERF_OP_SCALAR: return ptx_argument(w, kind, recipe_offset(recipe_scalar_word(r, i->in[0])));
    case KERF_OP_CAST: return ptx_cast(w, i->dtype, i->source, in[0]);
    case KERF_OP_WRAP: {
      ptx_name wrapped = ptx_apply(w, PTX_64, "wrap", i->source, in[0], in[0]);
      return kind == PTX_64 ? wrapped : ptx_make(w, PTX_32, "cvt.u32.u64 ^, $", wrapped);
    }
    case KERF_OP_WHERE: {
      ptx_name bit = ptx_make(w, PTX_32, "and.b32 ^, $, 1", in[0]);
      ptx_name is_true = ptx_make(w, PTX_PREDICATE, "setp.ne.u32 ^, $, 0", bit);
      return ptx_make(w, kind, "selp.b# ^, $, $, $", ptx_bits(in[1]), in[1], in[2], is_true);
    }
    default: {
      kerf_dtype source = i->source == KERF_BOOL ? KERF_U8 : i->source;
      return ptx_apply(w, kind, OPS[i->opcode].name, source, in[0], in[OPS[i->opcode].operands - 1]);
    }
  }
}

/* Points whose operands are the same registers share the result. */
static void write_instruction(tile_writer *t, const recipe_instruction *i, const tile_value *loaded) {
  ptx_name in[TILE_POINTS][3] = {{0}};
  tile_value *result = &t->value[i->to];
  for (int p = 0; p < recipe_points(t->recipe); p++) {
    for (int k = 0; k < OPS[i->opcode].operands; k++)
      in[p][k] = (i->opcode == KERF_OP_LOAD ? loaded : t->value)[i->in[k]].at[p];
    int first = 0;
    while (memcmp(in[first], in[p], sizeof *in) != 0) first++;
    result->at[p] = first < p ? result->at[first] : compute(t->w, t->recipe, i, in[p]);
  }
}

/* All loads come first, so that they are in flight together. */
void ptx_tile_run_program(tile_writer *t) {
  const recipe_instruction *start = t->recipe->instruction, *end = start + t->recipe->length;
  tile_value loaded[KERF_MAX_OPERANDS];
  for (const recipe_instruction *i = start; i < end; i++) {
    if (i->opcode == KERF_OP_LOAD) loaded[i->in[0]] = load_tile(t, i->in[0]);
  }
  for (const recipe_instruction *i = start; i < end; i++) {
    if (i->opcode == KERF_OP_STORE) {
      ptx_tile_store(t, i->to, &t->value[i->in[0]]);
    } else {
      write_instruction(t, i, loaded);
    }
  }
}

void cuda_write_map(ptx_writer *w, const cuda_recipe *recipe) {
  ptx_name block = ptx_make(w, PTX_32, "mov.u32 ^, %ctaid.x"), thread = ptx_make(w, PTX_32, "mov.u32 ^, %tid.x");
  ptx_name number = ptx_make(w, PTX_32, "mad.lo.u32 ^, $, #, $", block, BLOCK_THREADS, thread);
  ptx_add(w, "?ret", ptx_make(w, PTX_PREDICATE, "setp.ge.u32 ^, $, $", number, PTX_ARGUMENT(w, PTX_32, rows)));
  tile_writer t;
  ptx_tile_open(&t, w, recipe);
  ptx_tile_advance(&t, number, 0, recipe->rank);
  ptx_tile_find_edge(&t, recipe->is_ragged);
  ptx_tile_run_program(&t);
}
