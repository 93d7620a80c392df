/* Runs shuffle tables. */
#include "cpu/shuffle.h"

#include "cpu/isa/lanes.h"

#ifdef LANES_LOOK_UP

/* Each lane makes a pass of its own, so a long row goes in parts that stay in the first cache. */
enum { PASS_GROUPS = 128 };

/* A loop over rows, or over groups of records: one of `rows_from` and `records` is 0. */
typedef struct loop {
  int64_t size, to, rows_from, records;
} loop;

typedef struct pass {
  const char *const *from;
  int64_t first_record;
  loop outer, inner;
} pass;

static inline int64_t source_stride(const loop *l, const shuffle_window *window) {
  return l->rows_from + l->records * window->stride;
}

/* Writes the same lane of every group, so that its indices stay in registers. Where groups are a single
   lane, `is_dense` stores them as whole vectors. */
SPECIALISED void shuffle_lane(char *to, const shuffle_window *window, const pass *p, int windows, bool is_dense) {
  lanes index[SHUFFLE_LANE_WINDOWS];
  const char *start[SHUFFLE_LANE_WINDOWS];
  int64_t stride[SHUFFLE_LANE_WINDOWS], line_stride[SHUFFLE_LANE_WINDOWS];
  const loop outer = p->outer, inner = p->inner;
  for (int k = 0; k < windows; k++) {
    index[k] = lanes_load((const char *)window[k].index, 0);
    start[k] = p->from[window[k].source] + window[k].offset + p->first_record * window[k].stride;
    stride[k] = source_stride(&inner, &window[k]);
    line_stride[k] = source_stride(&outer, &window[k]);
  }
  for (int64_t line = 0; line < outer.size; line++) {
    char *at = to + line * outer.to;
    const char *from[SHUFFLE_LANE_WINDOWS];
    for (int k = 0; k < windows; k++) from[k] = start[k] + line * line_stride[k];
    int64_t left = inner.size;
    for (; left >= LANES; left -= LANES, at += LANES * inner.to) {
      lanes value = {0};
      for (int k = 0; k < windows; k++) {
        value |= LANES_LOOK_UP(lanes_load_pair(from[k], from[k] + stride[k]), index[k]);
        from[k] += LANES * stride[k];
      }
      if (is_dense) {
        lanes_write(at, value);
      } else {
        lanes_store_pair(at, at + inner.to, value);
      }
    }
    if (left == 0) continue;
    lanes value = {0};
    for (int k = 0; k < windows; k++) value |= LANES_LOOK_UP(lanes_load_pair(from[k], from[k]), index[k]);
    lanes_store_pair(at, at, value);
  }
}

SPECIALISED void shuffle_few(char *to, const shuffle_window *window, const pass *p, int windows) {
  if (LANES > 1 && p->inner.to == LANE_BYTES) {
    shuffle_lane(to, window, p, windows, true);
  } else {
    shuffle_lane(to, window, p, windows, false);
  }
}

static void shuffle_groups(const shuffle_table *table, char *to, const char *const *from, copy_axis rows,
                           int64_t first_record, int64_t count) {
  loop down = {rows.size, rows.to, rows.from, 0}, across = {count, table->lanes * LANE_BYTES, 0, table->group};
  bool is_narrow = count < 8 && rows.size > count;
  pass p = {from, first_record, is_narrow ? across : down, is_narrow ? down : across};
  const shuffle_window *window = table->window;
  to += first_record * table->record;
  for (int lane = 0; lane < table->lanes; window += table->windows[lane++]) {
    char *at = to + lane * LANE_BYTES;
    switch (table->windows[lane]) {
      case 1: shuffle_few(at, window, &p, 1); break;
      case 2: shuffle_few(at, window, &p, 2); break;
      case 3: shuffle_few(at, window, &p, 3); break;
      case 4: shuffle_lane(at, window, &p, 4, false); break;
      case 5: shuffle_lane(at, window, &p, 5, false); break;
      case 6: shuffle_lane(at, window, &p, 6, false); break;
      case 7: shuffle_lane(at, window, &p, 7, false); break;
      default: shuffle_lane(at, window, &p, SHUFFLE_LANE_WINDOWS, false); break;
    }
  }
}

enum { STREAMED_LANES = 3, STREAMED_WINDOWS = 9 }; /* the most in SHUFFLE_STREAMED_SHAPES */

/* Each of a vector's lanes works on a group of its own. Gives how many of a row's groups it has written. */
SPECIALISED int64_t stream_groups(const shuffle_table *table, char *to, const char *const *from, copy_axis rows,
                                  int64_t groups, lookahead *ahead, int group_lanes, int windows) {
  lanes index[STREAMED_WINDOWS];
  const char *start[STREAMED_WINDOWS];
  UNROLL(9)
  for (int k = 0; k < group_lanes * windows; k++) {
    index[k] = lanes_load((const char *)table->window[k].index, 0);
    start[k] = from[table->window[k].source] + table->window[k].offset;
  }
  const int vectors = group_lanes == 1 ? 2 : 1, bytes = group_lanes * LANE_BYTES;
  const int64_t stride = (int64_t)table->window->stride * table->group, turns = groups / (vectors * LANES);
  const int64_t pace = cpu_divide_up(ahead->pace * vectors * LANES * bytes, CACHE_LINE_BYTES);
  lookahead own = *ahead;
  for (int64_t row = 0; row < rows.size; row++) {
    char *at = to + row * rows.to;
    for (int64_t left = turns, offset = row * rows.from; left > 0; left--) {
      lookahead_fetch(&own, pace);
      UNROLL(2)
      for (int v = 0; v < vectors; v++, at += LANES * bytes, offset += LANES * stride) {
        lanes value[STREAMED_LANES] = {{0}};
        UNROLL(9)
        for (int k = 0; k < group_lanes * windows; k++)
          value[k / windows] |= LANES_LOOK_UP(lanes_load(start[k] + offset, stride), index[k]);
        UNROLL(6)
        for (int i = 0; i < LANES * group_lanes; i++)
          lanes_stream_one(at + i * LANE_BYTES, value[i % group_lanes], i / group_lanes);
      }
    }
  }
  ahead->next = own.next;
  return turns * vectors * LANES;
}

static NEVER_INLINE int64_t stream_rows(const shuffle_table *table, char *to, const char *const *from, copy_axis rows,
                                        int64_t groups, lookahead *ahead) {
#define TRY(group_lanes, lane_windows)                                      \
  if (table->lanes == (group_lanes) && table->windows[0] == (lane_windows)) \
    return stream_groups(table, to, from, rows, groups, ahead, group_lanes, lane_windows);
  SHUFFLE_STREAMED_SHAPES(TRY)
  return 0;
}

/* A last, partial group moves back to end with the row. */
static void shuffle(const shuffle_table *table, char *to, const char *const *from, copy_axis rows, int64_t records,
                    stream_state *stream) {
  int64_t groups = records >> trailing_zeros((uint64_t)table->group), most = table->lanes > 1 ? PASS_GROUPS : groups;
  int64_t done = table->streams ? stream_rows(table, to, from, rows, groups, &stream->ahead) : 0;
  for (; done < groups; done += most) {
    shuffle_groups(table, to, from, rows, done * table->group, cpu_min(most, groups - done));
  }
  if (records & (table->group - 1)) shuffle_groups(table, to, from, rows, records - table->group, 1);
}

const shuffle_kernel ISA(shuffle_kernel) = shuffle;
#else
const shuffle_kernel ISA(shuffle_kernel) = NULL;
#endif
