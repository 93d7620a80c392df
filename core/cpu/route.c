#include "cpu/route.h"

#include <stdlib.h>

/* A loop this long repays entering it. */
enum { LONG_LOOP = 16 };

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

/* Gives the kernel two of the first `axes` axes, and loops over the others. */
static void lay_out(route *r, const copy_shape *shape, const int64_t *block, int axes, int rows, int columns) {
  r->width = shape->width;
  r->least_columns = 0;
  r->run_axis = shape->rank;
  r->flips_rows = false;
  r->rows = loop_over(shape, rows);
  r->columns = loop_over(shape, columns);
  r->loops = 0;
  for (int axis = 0; axis < axes; axis++) {
    if (axis != rows && axis != columns && block[axis] > 1) r->loop[r->loops++] = loop_over(shape, axis);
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
  lay_out(r, shape, block, axes, best_axis(shape, block, axes, bit(columns)), columns);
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
  lay_out(r, shape, block, columns, best_axis(shape, block, columns, 0), columns);
  r->kernel = ISA_CHOOSE(cpu, move_kernels)->repeat;
  return true;
}

static bool route_transpose(route *r, const cpu_device *cpu, const copy_shape *shape, const int64_t *block) {
  int columns = shape->rank - 1;
  for (int rows = columns - 1; rows >= 0; rows--) {
    const copy_axis *across = &shape->axis[rows];
    if (llabs(across->from) != shape->width) continue;
    move_plane plane = {shape->width, *across, shape->axis[columns], NULL};
    plane.rows.size = block[rows];
    plane.columns.size = block[columns];
    if (across->from < 0) plane.rows.to = -across->to;
    if (!transpose_pays(&plane)) continue;
    lay_out(r, shape, block, columns, rows, columns);
    r->kernel = *ISA_CHOOSE(cpu, transpose_kernel);
    r->flips_rows = shape->axis[rows].from < 0;
    return true;
  }
  return false;
}

/* Tries records of one point, then of the whole innermost axis, and so on outwards while they stay small and dense. */
static bool route_shuffle(route *r, const cpu_device *cpu, const copy_shape *shape, const int64_t *block,
                          shuffle_table *table) {
  if (shape->width >= LANE_BYTES) return false;
  shuffle_field field[SHUFFLE_MAX_RECORD];
  field[0] = (shuffle_field){.bytes = (int)shape->width};
  int64_t points = 1;
  for (int axis = 0; axis < shape->rank; axis++) points *= shape->axis[axis].size;
  for (int fields = 1, columns = shape->rank - 1; columns >= 0; columns--) {
    const copy_axis *axis = &shape->axis[columns];
    if (axis->to != fields * shape->width) return false;
    for (int i = 0; i < fields; i++) field[i].step = axis->from;
    if (shuffle_prepare(cpu, table, field, fields, block[columns], points / fields)) {
      lay_out(r, shape, block, columns, best_axis(shape, block, columns, 0), columns);
      r->kernel = NULL;
      r->shuffle = *ISA_CHOOSE(cpu, shuffle_kernel);
      r->table = table;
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

bool route_vector(route *r, const cpu_device *cpu, const copy_shape *shape, const int64_t *block,
                  shuffle_table *table) {
  if (shape->rank == 0) return false;
  const copy_axis *inner = &shape->axis[shape->rank - 1];
  if (inner->to != shape->width || inner->from == shape->width) return false;
  return route_repeat(r, cpu, shape, block) || route_transpose(r, cpu, shape, block) ||
         route_shuffle(r, cpu, shape, block, table);
}

static inline void visit(const route *r, char *to, const char *from, const move_plane *plane) {
  if (r->kernel) {
    r->kernel(to, from, plane);
  } else {
    r->shuffle(r->table, to, &from, plane->rows, plane->columns.size);
  }
}

static void walk(const route *r, int depth, char *to, const char *from, const move_plane *plane,
                 const int64_t *extent) {
  const route_loop *loop = &r->loop[depth];
  for (int64_t i = 0; i < extent[loop->axis]; i++) {
    if (depth + 1 == r->loops) {
      visit(r, to + i * loop->to, from + i * loop->from, plane);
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
    plane.rows = (copy_axis){plane.rows.size, -plane.rows.to, -plane.rows.from};
  }
  if (r->loops == 0) {
    visit(r, to, from, &plane);
  } else {
    walk(r, 0, to, from, &plane, extent);
  }
}
