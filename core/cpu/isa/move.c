/* Moves that keep each point's bytes together, specialised by width. */
#include "cpu/isa/lanes.h"

enum {
  /* From here up, the C library's string instructions may beat a vector loop, if both sides are aligned alike.
     Otherwise they can be ten times slower. */
  LIBRARY_RUN_BYTES = 2048,
  ROUNDED_POINTS = 16,
};

SPECIALISED void move_bytes(char *to, const char *from, int bytes) {
  if (bytes <= LANE_BYTES) {
    memcpy(to, from, (size_t)bytes);
    return;
  }
  for (int i = 0; i < bytes; i += (int)sizeof(lanes)) lanes_write(to + i, lanes_read(from + i));
}

typedef enum fit {
  EXACT, /* the width is `unit` */
  PAIR, /* two overlapping units cover it */
  LOOP, /* it is more than one unit */
  CALL,
} fit;

SPECIALISED void move_point(char *to, const char *from, int64_t width, int unit, fit how) {
  if (how == CALL && ((uintptr_t)to - (uintptr_t)from) % CACHE_LINE_BYTES == 0) {
    memcpy(to, from, (size_t)width);
    return;
  }
  move_bytes(to, from, unit);
  if (how == LOOP || how == CALL) {
    /* Stores that straddle cache lines cost double, so the middle ones are aligned. */
    for (int64_t i = unit - (int64_t)((uintptr_t)to % sizeof(lanes)); i < width - unit; i += unit) {
      move_bytes(to + i, from + i, unit);
      KEEP_LOOP(); /* or the compiler turns the loop back into a call */
    }
  }
  if (how != EXACT) move_bytes(to + width - unit, from + width - unit, unit);
}

SPECIALISED void move_points(char *to, const char *from, int64_t width, copy_axis along, int unit, fit how) {
  int64_t left = along.size;
  for (; unit <= 2 * LANE_BYTES && left >= 4; left -= 4, to += 4 * along.to, from += 4 * along.from) {
    UNROLL(4)
    for (int i = 0; i < 4; i++) move_point(to + i * along.to, from + i * along.from, width, unit, how);
  }
  for (; left > 0; left--, to += along.to, from += along.from) move_point(to, from, width, unit, how);
}

/* Each range of widths, and how it is moved. */
#define WIDTHS(X)      \
  X(1, 1, 1, EXACT)    \
  X(2, 2, 2, EXACT)    \
  X(3, 3, 2, PAIR)     \
  X(4, 4, 4, EXACT)    \
  X(5, 7, 4, PAIR)     \
  X(8, 8, 8, EXACT)    \
  X(9, 15, 8, PAIR)    \
  X(16, 16, 16, EXACT) \
  X(17, 31, 16, PAIR)  \
  X(32, 32, 32, EXACT) \
  X(33, 64, 32, PAIR)  \
  X(65, LIBRARY_RUN_BYTES, 64, LOOP)

#define LINE_KERNEL(least, most, unit, how)                                                                  \
  static void move_from_##least(char *to, const char *from, int64_t width, int64_t count, int64_t to_stride, \
                                int64_t from_stride) {                                                       \
    move_points(to, from, width, (copy_axis){count, to_stride, from_stride}, unit, how);                     \
  }
WIDTHS(LINE_KERNEL)
LINE_KERNEL(long, , 64, CALL)

static inline line_kernel exact_kernel(int64_t width) {
#define CASE(least, most, unit, how) \
  case (least)...(most): return move_from_##least;
  switch (width) {
    WIDTHS(CASE)
    default: return move_from_long;
  }
}

static void move_exactly(char *to, const char *from, const move_plane *plane) {
  const move_plane p = *plane;
  line_kernel kernel = exact_kernel(p.width);
  for (int64_t row = 0; row < p.rows.size; row++)
    kernel(to + row * p.rows.to, from + row * p.rows.from, p.width, p.columns.size, p.columns.to, p.columns.from);
}

/* Along an axis that packs the destination and ascends the source, an odd width may be rounded up for every point but
   the last: the extra bytes come from before the next point's end, and the next point overwrites them. */
static inline bool can_round_up(const copy_axis *axis, int64_t width) {
  return axis->size >= ROUNDED_POINTS && axis->to == width && axis->from >= width;
}

static NEVER_INLINE void move(char *to, const char *from, const move_plane *plane) {
  int64_t width = plane->width, rounded = rounded_width(width);
  if (!rounded || !(can_round_up(&plane->columns, width) || can_round_up(&plane->rows, width))) {
    move_exactly(to, from, plane);
    return;
  }
  bool by_columns = can_round_up(&plane->columns, width);
  copy_axis along = by_columns ? plane->columns : plane->rows, across = by_columns ? plane->rows : plane->columns;
  along.size--;
  move_exactly(to, from, &(move_plane){rounded, by_columns ? across : along, by_columns ? along : across, NULL});
  exact_kernel(width)(to + along.size * along.to, from + along.size * along.from, width, across.size, across.to,
                      across.from);
}

static NEVER_INLINE void move_rounded_line(char *to, const char *from, int64_t width, int64_t count, int64_t to_stride,
                                           int64_t from_stride) {
  move(to, from, &(move_plane){width, {1, 0, 0}, {count, to_stride, from_stride}, NULL});
}

static void move_line(char *to, const char *from, int64_t width, int64_t count, int64_t to_stride,
                      int64_t from_stride) {
  if (to_stride == width && from_stride == width) width *= count, count = 1;
  bool rounds = can_round_up(&(copy_axis){count, to_stride, from_stride}, width) && rounded_width(width);
  (rounds ? move_rounded_line : exact_kernel(width))(to, from, width, count, to_stride, from_stride);
}

/* Tiles at least `unit` bytes with a pattern whose period divides both `unit` and `bytes`. */
SPECIALISED void spread(char *to, int64_t bytes, lanes pattern, int unit) {
  for (int64_t i = 0; i < bytes - unit; i += unit) memcpy(to + i, &pattern, (size_t)unit);
  memcpy(to + bytes - unit, &pattern, (size_t)unit);
}

SPECIALISED void repeat_power_of_two(char *to, const char *from, const move_plane *plane, int width) {
  const copy_axis rows = plane->rows;
  int64_t bytes = plane->columns.size * width;
  for (int64_t row = 0; row < rows.size; row++) {
    uint64_t word = 0;
    memcpy(&word, from + row * rows.from, (size_t)width);
    lanes pattern = (lanes)((lanes_of_64){0} + repeated_word(word, width));
    if (bytes >= (int64_t)sizeof(lanes)) {
      spread(to + row * rows.to, bytes, pattern, sizeof(lanes));
    } else {
      spread(to + row * rows.to, bytes, pattern, 8);
    }
  }
}

/* Writes a row's first points one by one, then as many whole points as a vector holds with each store. */
static void repeat_any(char *to, const char *from, const move_plane *plane) {
  int64_t width = plane->width, bytes = plane->columns.size * width;
  int64_t seeds = cpu_divide_up(sizeof(lanes), width), stride = (int64_t)sizeof(lanes) / width * width;
  move(to, from, &(move_plane){width, plane->rows, {seeds, width, 0}, NULL});
  int64_t done = (bytes - (int64_t)sizeof(lanes)) / stride * stride + stride;
  for (int64_t row = 0; row < plane->rows.size; row++) {
    char *start = to + row * plane->rows.to;
    lanes pattern = lanes_read(start);
    for (int64_t i = stride; i < done; i += stride) lanes_write(start + i, pattern);
  }
  if (done < bytes) move(to + done, from, &(move_plane){width, plane->rows, {(bytes - done) / width, width, 0}, NULL});
}

static void repeat(char *to, const char *from, const move_plane *plane) {
  int64_t bytes = plane->columns.size * plane->width;
  switch (bytes < 8 ? 0 : plane->width) {
    case 1: repeat_power_of_two(to, from, plane, 1); break;
    case 2: repeat_power_of_two(to, from, plane, 2); break;
    case 4: repeat_power_of_two(to, from, plane, 4); break;
    case 8: repeat_power_of_two(to, from, plane, 8); break;
    default: (bytes < 4 * CACHE_LINE_BYTES ? move : repeat_any)(to, from, plane); break;
  }
}

static inline void stream_run(char *to, const char *from, int64_t bytes, lookahead *ahead) {
  int64_t done = cpu_min(bytes, (int64_t)(-(uintptr_t)to % CACHE_LINE_BYTES));
  if (done) memcpy(to, from, (size_t)done);
  for (; done + CACHE_LINE_BYTES <= bytes; done += CACHE_LINE_BYTES) {
    lookahead_fetch(ahead, ahead->pace);
    for (int i = 0; i < CACHE_LINE_BYTES; i += (int)sizeof(lanes))
      lanes_stream(to + done + i, lanes_read(from + done + i));
  }
  if (done < bytes) memcpy(to + done, from + done, (size_t)(bytes - done));
}

static void stream(char *to, const char *from, const move_plane *plane) {
  const move_plane p = *plane;
  stream_state state = *p.stream;
  for (int64_t row = 0; row < p.rows.size; row++) {
    for (int64_t i = 0; i < p.columns.size; i++) {
      char *t = to + row * p.rows.to + i * p.columns.to;
      const char *f = from + row * p.rows.from + i * p.columns.from;
      int64_t resumed = state.resumes ? (int64_t)((uintptr_t)t % CACHE_LINE_BYTES) : 0;
      int64_t held = state.pauses ? (int64_t)((uintptr_t)(t + p.width) % CACHE_LINE_BYTES) : 0;
      stream_run(t - resumed, f - resumed, resumed + p.width - held, &state.ahead);
      if (held) move_bytes((char *)f - CACHE_LINE_BYTES, f + p.width - CACHE_LINE_BYTES, CACHE_LINE_BYTES);
    }
  }
  p.stream->ahead.next = state.ahead.next;
}

static void fence(void) {
#if defined(__x86_64__)
  _mm_sfence();
#endif
}

const move_kernels ISA(move_kernels) = {
    .move_line = move_line, .move = move, .repeat = repeat, .stream = stream, .fence = fence};
