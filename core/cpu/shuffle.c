#include "cpu/shuffle.h"

#include "cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

/* What a table costs, counted in plain moves: in itself, for each lane, and each time that a lane starts a pass. */
enum { MOVES_PER_TABLE = 384, MOVES_PER_TABLE_LANE = 192, MOVES_PER_PASS = 48, KEPT_USES = 8 };

/* The part of one field of one record that falls in a lane. */
typedef struct segment {
  const shuffle_field *field;
  int64_t offset;
  int at, bytes;
} segment;

/* Where a window for the segment starts: at the segment, unless it would then pass the field's end in this group. */
static int64_t window_offset(const segment *s, int group) {
  int64_t end = s->field->offset + cpu_max(0, (group - 1) * s->field->stride) + s->field->bytes;
  return cpu_min(s->offset, end - LANE_BYTES);
}

/* Covers the segments with the fewest windows, by starting each at the lowest segment left. Returns their number. */
static int cover(segment *segments, int count, int group, shuffle_window *window, int room) {
  int used = 0;
  for (; count > 0; used++, window++) {
    if (used == room) return 0;
    const segment *lowest = segments;
    for (const segment *s = segments + 1; s < segments + count; s++) {
      if (s->field->source == lowest->field->source && s->offset < lowest->offset) lowest = s;
    }
    window->offset = window_offset(lowest, group);
    window->source = lowest->field->source;
    window->stride = (int32_t)lowest->field->stride;
    memset(window->index, SHUFFLE_SKIP, LANE_BYTES);
    int left = 0;
    for (const segment *s = segments; s < segments + count; s++) {
      int64_t first = s->offset - window->offset;
      if (s->field->source != window->source || first + s->bytes > LANE_BYTES) {
        segments[left++] = *s;
      } else {
        for (int i = 0; i < s->bytes; i++) window->index[s->at + i] = (uint8_t)(first + i);
      }
    }
    count = left;
  }
  return used;
}

static bool fill_table(shuffle_table *table, const shuffle_field *field, int fields, int room) {
  shuffle_window *window = table->window;
  int record = 0, index = 0, done = 0;
  for (int lane = 0; lane < table->lanes; lane++) {
    segment segments[LANE_BYTES];
    int count = 0;
    for (int at = 0; at < LANE_BYTES; count++) {
      const shuffle_field *f = &field[index];
      int bytes = (int)cpu_min(f->bytes - done, LANE_BYTES - at);
      segments[count] = (segment){f, f->offset + record * f->stride + done, at, bytes};
      at += bytes;
      done += bytes;
      if (done == f->bytes) done = 0, index++;
      if (index == fields) index = 0, record++;
    }
    int used = cover(segments, count, table->group, window, (int)cpu_min(room, SHUFFLE_LANE_WINDOWS));
    if (used == 0) return false;
    table->windows[lane] = (uint8_t)used;
    window += used;
    room -= used;
  }
  return true;
}

/* The fewest windows for each lane, from `least` up, with which a table can stream, or 0. */
static int streamed_windows(int group_lanes, int least) {
#define TRY(lanes, windows) \
  if (group_lanes == (lanes) && least <= (windows)) return windows;
  SHUFFLE_STREAMED_SHAPES(TRY)
  return 0;
}

/* Gives the table a shape that streams, by adding windows that pick nothing. */
static bool even_out_lanes(shuffle_table *table) {
  int most = 0, first = 0;
  for (int lane = 0; lane < table->lanes; first += table->windows[lane++])
    most = (int)cpu_max(most, table->windows[lane]);
  most = streamed_windows(table->lanes, most);
  if (most == 0) return false;
  for (int lane = table->lanes - 1; lane >= 0; lane--) {
    int used = table->windows[lane];
    shuffle_window *window = table->window + lane * most;
    first -= used;
    memmove(window, table->window + first, (size_t)used * sizeof *window);
    for (int i = used; i < most; i++) {
      window[i] = window[0];
      memset(window[i].index, SHUFFLE_SKIP, LANE_BYTES);
    }
    table->windows[lane] = (uint8_t)most;
  }
  return true;
}

bool shuffle_prepare(const cpu_device *cpu, shuffle_table *table, const shuffle_field *field, int fields, int64_t row,
                     int64_t records, int64_t calls, shuffle_use use) {
  if (!*ISA_CHOOSE(cpu, shuffle_kernel)) return false;
  table->streams = use == SHUFFLE_STREAMED;
  int record = 0, moves = 0, group = 1;
  for (const shuffle_field *f = field; f < field + fields; f++) {
    if (f->stride == 0 || llabs(f->stride) > SHUFFLE_MAX_STRIDE) return false;
    if (table->streams ? f->stride != field->stride : f->bytes >= LANE_BYTES) return false;
    record += f->bytes;
    moves++;
    while ((group - 1) * llabs(f->stride) + f->bytes < LANE_BYTES) group *= 2;
  }
  while (group * record % LANE_BYTES) group *= 2;
  table->record = record;
  table->group = group;
  table->lanes = group * record / LANE_BYTES;
  if (group > row || table->lanes > SHUFFLE_MAX_LANES) return false;
  if (table->streams) return fill_table(table, field, fields, SHUFFLE_MAX_WINDOWS) && even_out_lanes(table);
  int64_t passes = row & (group - 1) ? 2 * calls : calls;
  int64_t making = MOVES_PER_TABLE + table->lanes * MOVES_PER_TABLE_LANE;
  int64_t cost = making / (use == SHUFFLE_KEPT ? KEPT_USES : 1) + table->lanes * passes * MOVES_PER_PASS;
  if (records * moves < cost) return false;
  /* A window costs about as much as a move, and a lane's store half as much. */
  return fill_table(table, field, fields, (int)cpu_min(group * moves - (table->lanes + 1) / 2, SHUFFLE_MAX_WINDOWS));
}
