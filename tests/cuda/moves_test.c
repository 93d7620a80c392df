/* Seeded random copies, fills, splits, concats, takes and puts give the CPU's bytes, and touch no others. */
#include "twins.h"

#define PICK(...) ((const int64_t[]){__VA_ARGS__})[draw(0, sizeof((const int64_t[]){__VA_ARGS__}) / 8 - 1)]

enum { MOST_PIECES = 400 };

static void check(operands *all, const kerf_plan *plan) {
  operands on_gpu = twins_run(all, plan);
  twins_assert_equal(&on_gpu, all);
}

static int64_t draw_bytes(void) { return PICK(100, 2000, 10000, 10000, 40000, 40000, 150000); }
static int64_t draw_width(void) { return PICK(1, 1, 2, 4, 8, 16, draw(1, 20), 16 << draw(0, 6), draw(21, 1500)); }
static layout draw_layout(layout loosest) { return draw(0, 1) ? LAYOUT_DENSE : loosest; }

/* A destination's strides are positive and descend: it is dense, or a corner of something that is. */
static kerf_access add_destination(operands *all, kerf_nest stored, int64_t width) {
  for (int axis = 0; axis < stored.rank && draw(0, 1); axis++) stored.size[draw(0, stored.rank - 1)] += draw(0, 2);
  return operands_add(all, &stored, KERF_U8, draw(0, 4) ? width : PICK(2 * width, width + 1), LAYOUT_DENSE);
}

/* A dense operand, with its axes in any order. */
static kerf_access add_permuted(operands *all, const kerf_nest *nest, int64_t width) {
  int order[KERF_MAX_RANK];
  kerf_nest stored = *nest;
  for (int i = 0; i < nest->rank; i++) {
    int other = (int)draw(0, i);
    order[i] = i;
    order[i] = order[other];
    order[other] = i;
  }
  for (int i = 0; i < nest->rank; i++) stored.size[i] = nest->size[order[i]];
  kerf_access dense = operands_add(all, &stored, KERF_U8, width, LAYOUT_DENSE), permuted = dense;
  for (int i = 0; i < nest->rank; i++) permuted.stride[order[i]] = dense.stride[i];
  return permuted;
}

static void check_copy(kerf_nest nest, int64_t width, bool permutes) {
  operands all = {0};
  kerf_copy_plan p = {nest, width, .to = add_destination(&all, nest, width)};
  p.from = permutes ? add_permuted(&all, &nest, width) : operands_add(&all, &nest, KERF_U8, width, LAYOUT_ANY);
  check(&all, &(kerf_plan){KERF_PLAN_COPY, .copy = p});
}

static void strided_copies(void **state) {
  (void)state;
  draw_seed(1);
  for (int trial = twins_trials(500); trial > 0; trial--) {
    int64_t width = draw_width();
    check_copy(draw_nest((int)draw(0, 5), draw_bytes() / width), width, false);
  }
}

static void permutations(void **state) {
  (void)state;
  draw_seed(2);
  for (int trial = twins_trials(500); trial > 0; trial--) {
    int64_t width = PICK(1, 1, 2, 2, 4, 4, 8, 16, draw(1, 70));
    kerf_nest nest = draw_nest((int)PICK(2, 2, 3, 3, 4, 6), draw_bytes() / width);
    if (trial % 25 == 0) nest = draw_nest((int)draw(8, KERF_MAX_RANK - width / 10), 2);
    if (trial % 4 == 0) nest = (kerf_nest){3, {draw(2, 3), 4 * draw(8, 40 / width + 8), 4 * draw(8, 40 / width + 8)}};
    check_copy(nest, width, true);
  }
}

static void fills(void **state) {
  (void)state;
  draw_seed(3);
  for (int trial = twins_trials(200); trial > 0; trial--) {
    operands all = {.scalar = {0, draw_bits()}};
    kerf_fill_plan p = {.width = 1 << draw(0, 3), .scalar = 1};
    p.nest = draw_nest((int)draw(0, 4), draw_bytes() / p.width);
    p.to = add_destination(&all, p.nest, p.width);
    check(&all, &(kerf_plan){KERF_PLAN_FILL, .fill = p});
  }
}

/* Returns the bytes of a row of the whole. */
static int64_t draw_pieces(kerf_piece *piece, int64_t count, int64_t most_bytes) {
  int64_t unit = 1 << draw(0, 4), widest = PICK(1, 1, 4, 20, 300), gaps = PICK(0, 0, 0, 10), position = 0;
  if (widest * unit * count > most_bytes) widest = most_bytes / unit / count + 1;
  for (int64_t i = 0; i < count; i++) {
    if (i > 0 && draw(1, 30) <= gaps) position += unit * draw(1, 3);
    piece[i] = (kerf_piece){.position = position, .bytes = unit * draw(1, widest)};
    position += piece[i].bytes;
  }
  return position;
}

/* The first few pieces have buffers of their own, with any strides. The others lie end to end in one more. */
static void place_pieces(operands *all, kerf_piece *piece, const kerf_pieces_plan *p) {
  layout kind = draw(0, 2) ? LAYOUT_DENSE : p->joins ? LAYOUT_ANY : LAYOUT_WRITABLE;
  int64_t shared_bytes = 0;
  for (kerf_piece *it = piece; it < piece + p->count; it++) {
    kerf_access access = {.slot = all->count, .offset = shared_bytes};
    if (all->count < KERF_MAX_OPERANDS - 1) {
      access = operands_add(all, &p->nest, KERF_U8, it->bytes, kind);
      if (kind == LAYOUT_DENSE && draw(0, 9)) access.offset = 0;
    } else {
      int64_t stride = it->bytes;
      for (int axis = p->nest.rank - 1; axis >= 0; stride *= p->nest.size[axis--]) access.stride[axis] = stride;
      shared_bytes += stride;
    }
    it->slot = access.slot;
    it->offset = access.offset;
    for (int axis = 0; axis < p->nest.rank; axis++) it->stride[axis] = access.stride[axis];
  }
  if (shared_bytes) operands_add(all, &(kerf_nest){0}, KERF_U8, shared_bytes, LAYOUT_DENSE);
}

static void splits_and_concats(void **state) {
  (void)state;
  draw_seed(4);
  kerf_piece piece[MOST_PIECES];
  for (int trial = twins_trials(700); trial > 0; trial--) {
    kerf_pieces_plan p = {.joins = trial % 2, .piece = piece};
    p.count = PICK(2, 3, 4, draw(2, 16), draw(2, 16), draw(2, MOST_PIECES));
    int64_t bytes = draw_bytes(), row_bytes = draw_pieces(piece, p.count, bytes / 8);
    p.nest = draw_nest((int)PICK(0, 1, 1, 1, 1, 2, 2, 3), bytes / (row_bytes + 1));
    operands all = {0};
    p.whole = operands_add(&all, &p.nest, KERF_U8, row_bytes, draw_layout(p.joins ? LAYOUT_WRITABLE : LAYOUT_ANY));
    place_pieces(&all, piece, &p);
    check(&all, &(kerf_plan){KERF_PLAN_PIECES, .pieces = p});
  }
}

/* The indices vary along `listed` of the axes, and the indexed operand along the others. */
static void check_indexed(kerf_plan_kind kind, kerf_nest nest, uint64_t listed) {
  operands all = {0};
  kerf_index_plan p = {nest, .width = draw_width(), .length = draw(1, 12)};
  kerf_nest table = nest, list = nest;
  for (int axis = 0; axis < nest.rank; axis++) (listed >> axis & 1 ? table.size : list.size)[axis] = 1;
  table.size[table.rank++] = p.length;
  p.indexed = operands_add(&all, &table, KERF_U8, p.width, draw_layout(LAYOUT_WRITABLE));
  p.indices = operands_add(&all, &list, KERF_I64, sizeof(int64_t), LAYOUT_WRITABLE);
  p.plain = operands_add(&all, &nest, KERF_U8, p.width, draw_layout(LAYOUT_WRITABLE));
  p.stride = p.indexed.stride[nest.rank];
  for (int axis = 0; axis < nest.rank; axis++) (listed >> axis & 1 ? p.indexed.stride : p.indices.stride)[axis] = 0;
  for (int64_t i = nest_count(&list); i-- > 0;)
    element_write(&all, &list, &p.indices, i, (uint64_t)(draw(1, p.length) * PICK(1, -1)));
  check(&all, &(kerf_plan){kind, .index = p});
}

static void takes_and_puts(void **state) {
  (void)state;
  draw_seed(5);
  for (int trial = twins_trials(300); trial > 0; trial--)
    check_indexed(trial % 2 ? KERF_PLAN_TAKE : KERF_PLAN_PUT, draw_nest((int)draw(0, 4), 1 << draw(2, 9)),
                  (uint64_t)PICK(1, 3) << draw(0, 2));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(strided_copies),     cmocka_unit_test(permutations),   cmocka_unit_test(fills),
      cmocka_unit_test(splits_and_concats), cmocka_unit_test(takes_and_puts),
  };
  return cmocka_run_group_tests(tests, twins_open, twins_close);
}
