/* Random copies, fills, splits and concats, compared with a loop that moves one point at a time. Each buffer ends or
   starts at a page that faults, and all of its bytes are compared, so a stray read or write fails the test. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* After the headers that it needs. */
#include <cmocka.h>

#include "cpu/copy.h"
#include "cpu/cpu.h"
#include "run_plan.h"
#include "system.h"

#define PICK(...) pick((const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

enum { ARENAS = 12, ARENA_BYTES = 8 << 20, NOISE_BYTES = ARENA_BYTES + 4096, MARGIN = 256, MAX_PIECES = 70001 };

static uint64_t seed;
static bool favours_streaming; /* then most buffers start with a cache line */
static kerf_services services;
static kerf_device *device;
static char *region[ARENAS], *noise, *expected[ARENAS];
static kerf_piece piece[MAX_PIECES];

static int64_t below(int64_t limit) {
  seed = seed * 6364136223846793005u + 1442695040888963407u;
  return (int64_t)(seed >> 33) % limit;
}

static int64_t pick(const int64_t *choice, size_t count) { return choice[below((int64_t)count)]; }

/* Tasks may run in any order, and this one shows a task that writes into the next one's share. */
static void run_backwards(void *user, int64_t count, kerf_task task, void *job) {
  (void)user;
  while (count-- > 0) task(job, count);
}

static int set_up(void **state) {
  (void)state;
  for (int i = 0; i < ARENAS; i++) {
    if (!(region[i] = allocate_between_guards(ARENA_BYTES))) return -1;
    expected[i] = malloc(ARENA_BYTES);
  }
  noise = malloc(NOISE_BYTES);
  for (int i = 0; i < NOISE_BYTES; i++) noise[i] = (char)below(256);
  return cpu_open(&services, &device, &(kerf_error){0}) != KERF_OK;
}

static int tear_down(void **state) {
  (void)state;
  device->close(device);
  for (int i = 0; i < ARENAS; i++) free(expected[i]);
  free(noise);
  return 0;
}

/* One trial's buffers: where each lies in its arena, and the range around it that is compared. */
typedef struct buffers {
  int count;
  char *real[ARENAS], *model[ARENAS];
  int64_t first[ARENAS], bytes[ARENAS];
} buffers;

static void add_buffer(buffers *b, int64_t bytes) {
  assert_in_range(bytes, 1, ARENA_BYTES - 2 * MARGIN);
  int i = b->count++;
  int64_t start = PICK(0, ARENA_BYTES - bytes, below(MARGIN));
  if (favours_streaming && below(12)) start -= start % 64;
  b->first[i] = cpu_max(0, start - MARGIN);
  b->bytes[i] = cpu_min(ARENA_BYTES, start + bytes + MARGIN) - b->first[i];
  const char *contents = noise + below(NOISE_BYTES - b->bytes[i]);
  memcpy(region[i] + b->first[i], contents, (size_t)b->bytes[i]);
  memcpy(expected[i] + b->first[i], contents, (size_t)b->bytes[i]);
  b->real[i] = region[i] + start;
  b->model[i] = expected[i] + start;
}

static void compare(const buffers *b, int trial) {
  for (int i = 0; i < b->count; i++) {
    if (memcmp(region[i] + b->first[i], expected[i] + b->first[i], (size_t)b->bytes[i]) != 0) {
      fail_msg("trial %d: buffer %d differs", trial, i);
    }
  }
}

static void run_and_compare(const kerf_plan *plan, const buffers *b, const uint64_t *scalar, int trial) {
  services.threads = (int)PICK(1, 2, 3, 7);
  services.parallel_for = below(8) ? run_backwards : NULL;
  ((cpu_device *)device)->streaming_bytes = favours_streaming ? 0 : PICK(0, INT64_MAX);
  ((cpu_device *)device)->waking_cost = 0;
  kerf_frame frame = {.buffer = b->real, .scalar = scalar};

  assert_int_equal(run_plan(device, plan, &frame, &(kerf_error){0}), KERF_OK);
  compare(b, trial);
}

static void move_naively(const kerf_nest *nest, int axis, int64_t width, char *to, const int64_t *to_stride,
                         const char *from, const int64_t *from_stride) {
  if (axis == nest->rank) {
    memcpy(to, from, (size_t)width);
    return;
  }
  for (int64_t i = 0; i < nest->size[axis]; i++) {
    move_naively(nest, axis + 1, width, to + i * to_stride[axis], to_stride, from + i * from_stride[axis], from_stride);
  }
}

static kerf_nest random_nest(int most_axes, int64_t most_points) {
  kerf_nest nest = {0};
  bool is_deep = most_axes > 5;
  for (; nest.rank < most_axes && most_points >= 2; nest.rank++) {
    int64_t size =
        is_deep ? PICK(2, 2, 2, 3) : PICK(2, 3, 4, 2 + below(16), 2 + below(70), 2 + below(400), 8 << below(8));
    if (nest.rank == most_axes - 1 && below(3)) size = most_points - below(most_points / 2);
    size = cpu_min(size, most_points);
    int64_t place = below(nest.rank + 1);
    nest.size[nest.rank] = nest.size[place];
    nest.size[place] = size;
    most_points /= size;
  }
  return nest;
}

typedef enum disorder {
  PACKED,
  SPACED, /* what a copy's destination may be: some axes are stepped or padded */
  TURNED, /* also permuted and reversed */
  SHARED, /* also broadcast or overlapping, which only a source may be */
} disorder;

/* Gives the bytes that the points span, which is at most ten times their own. */
static int64_t random_strides(const kerf_nest *nest, int64_t width, disorder most, int64_t *stride, int64_t *offset) {
  int order[KERF_MAX_RANK];
  bool permutes = most >= TURNED && below(3);
  for (int i = 0; i < nest->rank; i++) {
    int place = permutes ? (int)below(i + 1) : i;
    order[i] = i;
    order[i] = order[place];
    order[place] = i;
  }
  int64_t span = width, next = width, room = 10;
  *offset = 0;
  for (int i = nest->rank - 1; i >= 0; i--) {
    int64_t step = next, last = nest->size[order[i]] - 1;
    if (most >= SPACED && room >= 2 && below(3) == 0) {
      step = PICK(2 * next, cpu_min(room, 3) * next, (2 + below(room - 1)) * next, next + 1 + below(next));
      room /= cpu_divide_up(step, next);
    }
    next = step * (last + 1);
    if (most == SHARED && below(8) == 0) step = PICK(0, 0, below(step));
    span += last * step;
    if (most >= TURNED && below(5) == 0) *offset += last * step, step = -step;
    stride[order[i]] = step;
  }
  return span;
}

static void add_access(buffers *b, kerf_access *access, const kerf_nest *nest, int64_t width, disorder most) {
  access->slot = b->count;
  add_buffer(b, random_strides(nest, width, most, access->stride, &access->offset));
}

static int64_t random_bytes(void) { return PICK(100, 2000, 16000, 40000, 100000, 100000, 100000, 500000); }

static void copies_match_the_naive_loop(void **state) {
  (void)state;
  seed = 1;
  for (int trial = 0; trial < 5000; trial++) {
    kerf_plan plan = {.kind = KERF_PLAN_COPY};
    kerf_copy_plan *p = &plan.copy;
    p->width = PICK(1, 1, 1, 2, 2, 3, 4, 4, 8, 1 + below(17), 1 + below(70), 16 << below(9), 1 + below(9000));
    p->nest = random_nest((int)PICK(1, 2, 2, 2, 3, 3, 4, 5, KERF_MAX_RANK), random_bytes() / p->width);
    if (below(100) == 0) p->nest.rank = 0, p->width = 1 + below(700000);
    buffers b = {0};
    add_access(&b, &p->to, &p->nest, p->width, below(3) ? PACKED : SPACED);
    add_access(&b, &p->from, &p->nest, p->width, SHARED);
    move_naively(&p->nest, 0, p->width, b.model[0], p->to.stride, b.model[1] + p->from.offset, p->from.stride);
    run_and_compare(&plan, &b, NULL, trial);
  }
}

static void planes_take_any_strides(void **state) {
  (void)state;
  seed = 2;
  for (int trial = 0; trial < 3000; trial++) {
    int64_t width = PICK(1, 2, 4, 8, 1 + below(20));
    kerf_nest nest = {2, {PICK(1, 1, 1 + below(40)), PICK(1, 1 + below(40), 1 + below(2000))}};
    kerf_access to, from;
    buffers b = {0};
    add_access(&b, &to, &nest, width, below(2) ? PACKED : TURNED);
    add_access(&b, &from, &nest, width, SHARED);
    move_naively(&nest, 0, width, b.model[0] + to.offset, to.stride, b.model[1] + from.offset, from.stride);
    copy_plane((cpu_device *)device, b.real[0] + to.offset, b.real[1] + from.offset, width,
               (copy_axis){nest.size[0], to.stride[0], from.stride[0]},
               (copy_axis){nest.size[1], to.stride[1], from.stride[1]});
    compare(&b, trial);
  }
}

static void fills_match_the_naive_loop(void **state) {
  (void)state;
  seed = 3;
  for (int trial = 0; trial < 600; trial++) {
    kerf_plan plan = {.kind = KERF_PLAN_FILL, .fill = {.width = 1 << below(4), .scalar = 1}};
    kerf_fill_plan *p = &plan.fill;
    p->nest = random_nest((int)below(5), random_bytes() / p->width);
    uint64_t scalar[] = {0, seed};
    buffers b = {0};
    add_access(&b, &p->to, &p->nest, p->width, SPACED);
    move_naively(&p->nest, 0, p->width, b.model[0], p->to.stride, (char *)&scalar[1], (int64_t[KERF_MAX_RANK]){0});
    run_and_compare(&plan, &b, scalar, trial);
  }
}

/* Runs of equal widths, broken now and then by another width or a gap. Gives the bytes of a row of the whole. */
static int64_t random_pieces(int64_t count, int64_t most_bytes) {
  int64_t unit =
      below(8) == 0 && most_bytes / count >= 512 ? 512 : 1; /* long runs of whole lines have their own path */
  most_bytes /= unit;
  int64_t position = 0, bytes = 0, run = PICK(1, 30, MAX_PIECES), gaps = PICK(0, 0, 0, 1, 20);
  int64_t widest = cpu_max(1, cpu_min(most_bytes / count, PICK(1, 4, 8, 8, 16, 70, 1000, 9000, 200000)));
  for (int64_t i = 0; i < count; i++) {
    if (i == 0 || below(run) == 0) bytes = cpu_min(widest, PICK(1 << below(4), 1 + below(widest), widest));
    if (i > 0 && gaps && below(gaps) == 0) position += below(1 + bytes);
    piece[i] = (kerf_piece){.position = position, .bytes = below(3 * count) ? bytes : 1 + below(most_bytes / 64 + 1)};
    position += piece[i].bytes;
    piece[i].position *= unit;
    piece[i].bytes *= unit;
  }
  return position * unit;
}

/* The first pieces have buffers of their own, and the rest share the last one. */
static void place_pieces(buffers *b, const kerf_pieces_plan *p) {
  disorder most = below(3) ? PACKED : p->joins ? SHARED : TURNED;
  int64_t used = 0;
  for (kerf_piece *it = piece; it < piece + p->count; it++) {
    int64_t span = random_strides(&p->nest, it->bytes, below(2) ? PACKED : most, it->stride, &it->offset);
    it->slot = b->count;
    it->offset += used;
    used += span;
    if (b->count < ARENAS - 1 || it == piece + p->count - 1) add_buffer(b, used), used = 0;
  }
}

static void compare_pieces(const kerf_plan *plan, const buffers *b, int trial) {
  const kerf_pieces_plan *p = &plan->pieces;
  for (const kerf_piece *it = piece; it < piece + p->count; it++) {
    char *side[] = {b->model[it->slot] + it->offset, b->model[0] + p->whole.offset + it->position};
    const int64_t *stride[] = {it->stride, p->whole.stride};
    move_naively(&p->nest, 0, it->bytes, side[p->joins], stride[p->joins], side[!p->joins], stride[!p->joins]);
  }
  run_and_compare(plan, b, NULL, trial);
}

static void check_pieces(bool joins) {
  seed = 4 + joins;
  for (int trial = 0; trial < 2500; trial++) {
    kerf_plan plan = {.kind = KERF_PLAN_PIECES, .pieces = {.joins = joins, .piece = piece}};
    kerf_pieces_plan *p = &plan.pieces;
    p->count =
        trial % 500 == 0 ? MAX_PIECES : PICK(2, 3, 4, 2 + below(16), 2 + below(100), 2 + below(1000), 8 << below(7));
    int64_t bytes = cpu_max(random_bytes(), 3 * p->count), row_bytes = random_pieces(p->count, bytes / 2);
    p->nest = random_nest((int)PICK(0, 1, 1, 1, 1, 1, 2, 3), bytes / row_bytes);
    buffers b = {0};
    add_access(&b, &p->whole, &p->nest, row_bytes, below(3) ? PACKED : joins ? TURNED : SHARED);
    place_pieces(&b, p);
    compare_pieces(&plan, &b, trial);
  }
}

static void splits_match_the_naive_loop(void **state) { (void)state, check_pieces(false); }
static void concats_match_the_naive_loop(void **state) { (void)state, check_pieces(true); }

/* A few long rows of small records, whose lengths often suit shuffles that write past the caches. */
static kerf_nest rows_of_records(int64_t record_bytes) {
  int64_t unit = PICK(1, 4, 16, 64),
          length = cpu_divide_up(PICK(600, 10000, 30000) / cpu_max(record_bytes, 1), unit) + below(9);
  return below(2) ? (kerf_nest){1, {4 * length * unit + below(3)}} : (kerf_nest){2, {2 + below(4), length * unit}};
}

static void streamed_copies_match_the_naive_loop(void **state) {
  (void)state;
  seed = 6;
  favours_streaming = true;
  for (int trial = 0; trial < 1000; trial++) {
    kerf_plan plan = {.kind = KERF_PLAN_COPY, .copy = {.width = PICK(1, 2, 3, 4, 6, 8, 12, 1 + below(15))}};
    kerf_copy_plan *p = &plan.copy;
    p->nest = rows_of_records(p->width);
    if (below(4) == 0) p->nest.size[p->nest.rank++] = 2 + below(3);
    buffers b = {0};
    add_access(&b, &p->to, &p->nest, p->width, below(3) ? PACKED : SPACED);
    add_access(&b, &p->from, &p->nest, p->width, below(3) ? TURNED : SHARED);
    move_naively(&p->nest, 0, p->width, b.model[0], p->to.stride, b.model[1] + p->from.offset, p->from.stride);
    run_and_compare(&plan, &b, NULL, trial);
  }
}

/* The pieces are fields of the same records, in any order, and may overlap. */
static void place_in_one_record(buffers *b, const kerf_pieces_plan *p) {
  int64_t record_bytes = 1;
  for (int i = 0; i < p->count; i++) record_bytes = cpu_max(record_bytes, piece[i].bytes);
  record_bytes *= 1 + below(p->count);
  kerf_access records;
  add_access(b, &records, &p->nest, record_bytes, below(3) ? PACKED : TURNED);
  for (kerf_piece *it = piece; it < piece + p->count; it++) {
    it->slot = records.slot;
    it->offset = records.offset + below(record_bytes - it->bytes + 1);
    memcpy(it->stride, records.stride, (size_t)p->nest.rank * sizeof *it->stride);
  }
}

static void small_records_match_the_naive_loop(void **state) {
  (void)state;
  seed = 7;
  for (int trial = 0; trial < 1000; trial++) {
    kerf_plan plan = {.kind = KERF_PLAN_PIECES, .pieces = {.joins = trial % 2, .piece = piece, .count = 2 + below(3)}};
    kerf_pieces_plan *p = &plan.pieces;
    int64_t row_bytes = 0, unit = 1 << below(4), channels = PICK(1, 1, 2, 3);
    for (int i = 0; i < p->count; i++) {
      if (i > 0 && below(20) == 0) row_bytes += unit;
      piece[i] = (kerf_piece){.position = row_bytes, .bytes = unit * (below(4) ? channels : 1 + below(4))};
      row_bytes += piece[i].bytes;
    }
    p->nest = rows_of_records(row_bytes);
    favours_streaming = below(4);
    buffers b = {0};
    add_access(&b, &p->whole, &p->nest, row_bytes, below(2) ? PACKED : p->joins ? TURNED : SHARED);
    if (p->joins && below(2)) {
      place_in_one_record(&b, p);
    } else {
      place_pieces(&b, p);
    }
    compare_pieces(&plan, &b, trial);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(copies_match_the_naive_loop),        cmocka_unit_test(planes_take_any_strides),
      cmocka_unit_test(fills_match_the_naive_loop),         cmocka_unit_test(splits_match_the_naive_loop),
      cmocka_unit_test(concats_match_the_naive_loop),       cmocka_unit_test(streamed_copies_match_the_naive_loop),
      cmocka_unit_test(small_records_match_the_naive_loop),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
