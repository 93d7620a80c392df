#include "cpu/route.h"

#include <stdlib.h>

enum {
  LONG_LOOP = 16, /* a loop this long repays entering it */
  SIDE_POINTS = TRANSPOSE_LISTED / 2, /* a transpose gains little from longer sides */
};

static uint32_t bit(int axis) { return UINT32_C(1) << axis; }

static route_loop loop_over(const copy_shape *shape, int axis) {
  if (axis == shape->rank) return (route_loop){.axis = axis};
  return (route_loop){axis, shape->axis[axis].to, shape->axis[axis].from};
}

/* The innermost long axis among the first `axes`, or else the longest. The rank stands for none. */
static int best_axis(const copy_shape *shape, const int64_t *block, int axes, uint32_t taken) {
  int best = shape->rank;
  int64_t longest = 1;
  for (int axis = axes - 1; axis >= 0 && longest < LONG_LOOP; axis--) {
    if (!(taken & bit(axis)) && block[axis] > longest) best = axis, longest = block[axis];
  }
  return best;
}

/* The axes from `first` on. */
static uint32_t inner_axes(int first) { return ~(bit(first) - 1); }

/* Gives the kernel two axes, and loops over the others that it has not `absorbed`. */
static void lay_out(route *r, const copy_shape *shape, const int64_t *block, uint32_t absorbed, int rows, int columns) {
  r->kernel = NULL;
  r->shuffle = NULL;
  r->width = shape->width;
  r->least_columns = 0;
  r->run_axis = shape->rank;
  r->flips_rows = false;
  r->rows = loop_over(shape, rows);
  r->columns = loop_over(shape, columns);
  r->loops = 0;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (block[axis] == 1 || (absorbed | bit(rows) | bit(columns)) & bit(axis)) continue;
    r->loop[r->loops++] = loop_over(shape, axis);
  }
}

void route_plain(route *r, move_kernel kernel, const copy_shape *shape, const int64_t *block) {
  int axes = shape->rank;
  int64_t unit = shape->width;
  for (int64_t run = unit; axes > 0 && shape->axis[axes - 1].to == run && shape->axis[axes - 1].from == run;) {
    unit = run;
    axes--;
    if (block[axes] < shape->axis[axes].size) break;
    run *= block[axes];
  }
  int columns = best_axis(shape, block, axes, 0);
  lay_out(r, shape, block, inner_axes(axes), best_axis(shape, block, axes, bit(columns)), columns);
  r->kernel = kernel;
  r->width = unit;
  r->run_axis = axes;
}

void route_follow_source(route *r, const int64_t *block) {
  if (r->rows.from == 0 || llabs(r->rows.from) >= llabs(r->columns.from) || block[r->rows.axis] < LONG_LOOP) return;
  route_loop rows = r->rows;
  r->rows = r->columns;
  r->columns = rows;
}

static bool route_repeat(route *r, const cpu_device *cpu, const copy_shape *shape, const int64_t *block) {
  int columns = shape->rank - 1;
  if (shape->axis[columns].from != 0 || shape->width > REPEAT_MAX_WIDTH || block[columns] * shape->width < 8) {
    return false;
  }
  lay_out(r, shape, block, 0, best_axis(shape, block, columns, 0), columns);
  r->kernel = ISA_CHOOSE(cpu, move_kernels)->repeat;
  return true;
}

/* One side of a transpose: axes that together are contiguous in the source, or in the destination. */
typedef struct transpose_side {
  bool is_source, is_closed;
  int length, axis[TILING_MAX_RANK]; /* innermost first */
  int64_t points, inner_points;
} transpose_side;

typedef struct crossing {
  transpose_side rows, columns;
  uint32_t axes;
} crossing;

static int64_t stride_along(const transpose_side *c, const copy_axis *axis) {
  return c->is_source ? axis->from : axis->to;
}
static int64_t stride_across(const transpose_side *c, const copy_axis *axis) {
  return c->is_source ? axis->to : axis->from;
}

/* Adds the next axis, or closes the side. Only its last axis may be cut by a tile, and only a lone one be reversed. */
static void extend(transpose_side *c, const copy_shape *shape, const int64_t *block, uint32_t *taken) {
  c->is_closed = true;
  for (int axis = shape->rank - 1; axis >= 0; axis--) {
    int64_t stride = stride_along(c, &shape->axis[axis]);
    if (*taken & bit(axis) || (c->length ? stride : llabs(stride)) != c->points * shape->width) continue;
    *taken |= bit(axis);
    c->axis[c->length++] = axis;
    c->inner_points = c->points;
    c->points *= block[axis];
    c->is_closed = stride < 0 || block[axis] < shape->axis[axis].size || c->points >= SIDE_POINTS;
    return;
  }
}

static int64_t even_stride(const transpose_side *c, const copy_shape *shape) {
  return c->length == 1 ? stride_across(c, &shape->axis[c->axis[0]]) : 0;
}

static bool has_channels(const crossing *x, const copy_shape *shape) {
  int64_t row_stride = shape->axis[x->rows.axis[0]].from < 0 ? 0 : even_stride(&x->rows, shape);
  return transpose_separates(shape->width, x->rows.points, x->columns.points, even_stride(&x->columns, shape)) ||
         transpose_interleaves(shape->width, x->columns.points, x->rows.points, row_stride);
}

/* Gives the bytes of a line of the squares that a transpose would move, or 0 if the pattern is no transpose. */
static int64_t find_crossing(crossing *x, const copy_shape *shape, const int64_t *block) {
  if (!transpose_takes(shape->width)) return 0;
  x->axes = 0;
  transpose_side *sides[] = {&x->columns, &x->rows};
  for (int i = 0; i < 2; i++) {
    sides[i]->is_source = i;
    sides[i]->length = 0;
    sides[i]->points = 1;
    extend(sides[i], shape, block, &x->axes);
    if (sides[i]->length == 0) return 0;
  }
  while (!has_channels(x, shape)) {
    if (x->rows.is_closed && x->columns.is_closed) {
      int side = transpose_square(shape->width, x->rows.points, x->columns.points);
      return side > 1 ? side * shape->width : 0;
    }
    bool rows_next = x->columns.is_closed || (!x->rows.is_closed && x->rows.points < x->columns.points);
    extend(sides[rows_next], shape, block, &x->axes);
  }
  return LANE_BYTES;
}

static void list_starts(transpose_starts *starts, const transpose_side *c, const copy_shape *shape,
                        const int64_t *block) {
  transpose_starts_open(starts);
  for (int i = 0; i < c->length; i++) {
    const copy_axis *axis = &shape->axis[c->axis[i]];
    int64_t stride = stride_across(c, axis);
    transpose_starts_repeat(starts, block[c->axis[i]], stride_along(c, axis) < 0 ? -stride : stride);
  }
}

static void route_transpose(route *r, const cpu_device *cpu, const copy_shape *shape, const int64_t *block,
                            const crossing *x, route_tables *tables) {
  int rows = x->rows.axis[x->rows.length - 1];
  lay_out(r, shape, block, x->axes, rows, x->columns.axis[x->columns.length - 1]);
  list_starts(&tables->row, &x->rows, shape, block);
  list_starts(&tables->column, &x->columns, shape, block);
  r->transpose = *ISA_CHOOSE(cpu, transpose_kernel);
  r->layers = r->loops > 0 ? r->loop[--r->loops] : loop_over(shape, shape->rank);
  r->inner_rows = x->rows.inner_points;
  r->inner_columns = x->columns.inner_points;
  r->flips_rows = shape->axis[rows].from < 0;
}

/* Tries records of one point, then of the whole innermost axis, and so on outwards while they stay small and dense. */
bool route_shuffle(route *r, const cpu_device *cpu, const copy_shape *shape, const int64_t *block, route_tables *tables,
                   shuffle_use use) {
  if (shape->width >= LANE_BYTES) return false;
  shuffle_table *table = &tables->shuffle;
  r->tables = tables;
  shuffle_field field[SHUFFLE_MAX_RECORD];
  field[0] = (shuffle_field){.bytes = (int)shape->width};
  int64_t points = 1;
  for (int axis = 0; axis < shape->rank; axis++) points *= shape->axis[axis].size;
  for (int fields = 1, columns = shape->rank - 1; columns >= 0; columns--) {
    const copy_axis *axis = &shape->axis[columns];
    if (axis->to != fields * shape->width) return false;
    for (int i = 0; i < fields; i++) field[i].stride = axis->from;
    int rows = best_axis(shape, block, columns, 0);
    int64_t records = points / fields, calls = records / (block[columns] * (rows < shape->rank ? block[rows] : 1));
    if (shuffle_prepare(cpu, table, field, fields, block[columns], records, calls, use)) {
      lay_out(r, shape, block, inner_axes(columns), rows, columns);
      r->shuffle = *ISA_CHOOSE(cpu, shuffle_kernel);
      r->least_columns = table->group;
      return true;
    }
    if (block[columns] < axis->size || axis->size * axis->to > SHUFFLE_MAX_RECORD) return false;
    for (int i = fields; i < fields * axis->size; i++) {
      field[i] = field[i - fields];
      field[i].offset += axis->from;
    }
    fields *= (int)axis->size;
  }
  return false;
}

bool route_vector(route *r, const cpu_device *cpu, const copy_shape *shape, const int64_t *block, route_tables *tables,
                  shuffle_use use) {
  if (shape->rank == 0) return false;
  const copy_axis *inner = &shape->axis[shape->rank - 1];
  if (inner->to != shape->width || inner->from == shape->width) return false;
  r->tables = tables;
  if (route_repeat(r, cpu, shape, block)) return true;
  crossing x;
  int64_t square = find_crossing(&x, shape, block);
  if (square < LANE_BYTES / 2 && route_shuffle(r, cpu, shape, block, tables, use)) return true;
  if (square > 0) route_transpose(r, cpu, shape, block, &x, tables);
  return square > 0;
}

static inline void visit(const route *r, char *to, const char *from, const move_plane *plane, const int64_t *extent) {
  if (r->kernel) {
    r->kernel(to, from, plane);
  } else if (r->shuffle) {
    r->shuffle(&r->tables->shuffle, to, &from, plane->rows, plane->columns.size, plane->stream);
  } else {
    r->transpose(to, from,
                 &(transpose_matrix){plane->width,
                                     plane->rows.size * r->inner_rows,
                                     plane->columns.size * r->inner_columns,
                                     &r->tables->row,
                                     &r->tables->column,
                                     {extent[r->layers.axis], r->layers.to, r->layers.from}});
  }
}

static void walk(const route *r, int depth, char *to, const char *from, const move_plane *plane,
                 const int64_t *extent) {
  const route_loop *loop = &r->loop[depth];
  for (int64_t i = 0; i < extent[loop->axis]; i++) {
    if (depth + 1 == r->loops) {
      visit(r, to + i * loop->to, from + i * loop->from, plane, extent);
    } else {
      walk(r, depth + 1, to + i * loop->to, from + i * loop->from, plane, extent);
    }
  }
}

void route_follow(const route *r, char *to, const char *from, const int64_t *extent, stream_state *stream) {
  move_plane plane = {
      .width = r->width * extent[r->run_axis],
      .rows = {extent[r->rows.axis], r->rows.to, r->rows.from},
      .columns = {extent[r->columns.axis], r->columns.to, r->columns.from},
      .stream = stream,
  };
  if (r->flips_rows) {
    to += (plane.rows.size - 1) * plane.rows.to;
    from += (plane.rows.size - 1) * plane.rows.from;
  }
  if (r->loops == 0) {
    visit(r, to, from, &plane, extent);
  } else {
    walk(r, 0, to, from, &plane, extent);
  }
}
