#include "cpu/interpreter.h"

#include <string.h>

enum { LEAST_ROUTED_POINTS = 128 };

void tile_start(interpreter *machine, const tile_program *program, const kerf_frame *frame) {
  machine->frame = frame;
  machine->program = program;
  machine->rows = machine->rows_ahead = machine->routes = 0;
  machine->streams = machine->is_exact = false;
}

static bool same_axis(copy_axis a, copy_axis b) { return a.size == b.size && a.to == b.to && a.from == b.from; }

static const tile_route *find_route(interpreter *machine, int64_t width, copy_axis rows, copy_axis columns) {
  for (const tile_route *known = machine->route; known < machine->route + cpu_min(machine->routes, TILE_ROUTES);
       known++)
    if (known->width == width && same_axis(known->rows, rows) && same_axis(known->columns, columns)) return known;
  tile_route *made = &machine->route[machine->routes++ % TILE_ROUTES];
  const cpu_device *cpu = machine->program->cpu;
  copy_shape shape = {.width = made->width = width};
  made->rows = rows;
  made->columns = columns;
  if (rows.size > 1) shape.axis[shape.rank++] = rows;
  if (columns.size > 1) shape.axis[shape.rank++] = columns;
  for (int axis = 0; axis < 3; axis++) made->extent[axis] = axis < shape.rank ? shape.axis[axis].size : 1;
  if (!route_vector(&made->route, cpu, &shape, made->extent, &made->tables,
                    machine->program->has_many_tiles ? SHUFFLE_KEPT : SHUFFLE_ONCE))
    route_plain(&made->route, ISA_CHOOSE(cpu, move_kernels)->move, &shape, made->extent);
  return made;
}

void tile_move(interpreter *machine, char *to, const char *from, int64_t width, copy_axis rows, copy_axis columns) {
  if (rows.size * columns.size < LEAST_ROUTED_POINTS) {
    copy_plane(machine->program->cpu, to, from, width, rows, columns);
    return;
  }
  const tile_route *found = find_route(machine, width, rows, columns);
  route_follow(&found->route, to, from, found->extent, NULL);
}

static void gather(interpreter *machine, char *to, const char *from, int width, copy_axis rows, copy_axis columns) {
  const row_moves *moves = machine->program->moves;
  int64_t ahead = machine->rows_ahead * rows.from, channels = columns.from >> trailing_zeros((uint64_t)width);
  bool is_short = rows.to <= ROW_SHORT_BYTES;
  bool is_channel = columns.from == channels * width && channels > 0 && channels <= ROW_MOST_CHANNELS;
  if (is_short && columns.size > 1 && columns.from == width && rows.from >= LANE_BYTES)
    moves->short_rows(to, from, rows.size, rows.from, rows.to, ahead);
  else if (columns.size > 1 && columns.size <= ROW_MOST_CHANNELS && columns.from == 0 && moves->repeat[width])
    moves->repeat[width](to, from, rows.size, rows.from, columns.size, ahead);
  else if (!is_short && is_channel && moves->channel[width][channels])
    moves->channel[width][channels](to, from, rows.size, rows.from, columns.size, ahead);
  else
    tile_move(machine, to, from, width, rows, columns);
}

/* Returns the operand's own memory when kernels can read it there. */
static row_input load(interpreter *machine, const tile_node *node, char *home, const int64_t *index, int64_t rows,
                      int64_t columns) {
  const tile_program *program = machine->program;
  const kerf_access *operand = node->operand;
  const char *from = point_address(machine->frame, operand, program->rank, index);
  int64_t width = node->width, count = rows * columns;
  bool dense = tile_is_dense(program, operand, rows, columns);
  if (dense && count >= ROW_BLOCK) return (row_input){from, -1};
  int64_t column_stride = axis_stride(operand, program->column_axis);
  bool uniform = node->uniform || (rows == 1 && column_stride == 0 && !node->is_result);
  /* Lanes past the count get a real value, since leftovers may be subnormal and slow. */
  if (uniform || count < ROW_BLOCK) program->moves->splat(home, from, node->width);
  if (uniform) return (row_input){home, 0};
  if (dense)
    memcpy(home, from, (size_t)(count * width));
  else
    gather(machine, home, from, node->width,
           (copy_axis){rows, columns * width, axis_stride(operand, program->row_axis)},
           (copy_axis){columns, width, column_stride});
  return (row_input){home, -1};
}

static bool is_two(const char *element, int width) {
  return width == sizeof(float) ? *(const float *)element == 2 : *(const double *)element == 2;
}

static void square(const interpreter *machine, const tile_node *node, int64_t count, char *to) {
  const chain_link link[] = {{LINK_READ, node->in[0]}, {LINK_SQUARE, node->in[0]}};
  kerf_dtype dtype = node->width == sizeof(float) ? KERF_F32 : KERF_F64;
  ISA_CHOOSE(machine->program->cpu, chain_kernels)
      ->run[dtype](cpu_max(count, ROW_BLOCK), to, &(chain){link, link + 2, machine->value});
}

static void compute(const interpreter *machine, const tile_node *node, int64_t count, char *to, bool streams) {
  const tile_program *program = machine->program;
  const row_input *value = machine->value;
  if (node->work == TILE_POWER && is_two(value[node->in[1]].at, node->width)) {
    square(machine, node, count, to);
    return;
  }
  if (node->work != TILE_CHAIN) {
    node->kernel(count, to, &value[node->in[0]], &value[node->in[1]], &value[node->in[2]]);
    return;
  }
  chain links = {program->link + node->first_link, program->link + node->end_link, value, 0, streams};
  const tile_node *start = &program->node[links.first->input];
  bool is_in_scratch = (uintptr_t)value[links.first->input].at - (uintptr_t)machine->scratch < TILE_SCRATCH_BYTES;
  if (machine->rows_ahead && !is_in_scratch)
    links.ahead = machine->rows_ahead * axis_stride(start->operand, program->row_axis);
  /* A later kernel reads a whole block. */
  bool is_exact = node->uniform || (machine->is_exact && node == &program->node[program->nodes - 1]);
  node->chain(is_exact ? count : cpu_max(count, ROW_BLOCK), to, &links);
}

/* The least frequent kind of change that has happened since the last tile. */
static tile_change note_tile(interpreter *machine, const int64_t *index, int64_t rows, int64_t columns) {
  int axis = machine->program->column_axis;
  int64_t first_column = axis == NO_AXIS ? 0 : index[axis];
  bool is_first = machine->rows == 0;
  if (!is_first && rows <= machine->rows && columns == machine->columns && first_column == machine->first_column)
    return TILE_ALWAYS;
  machine->rows = rows;
  machine->columns = columns;
  machine->first_column = first_column;
  return is_first ? TILE_NEVER : TILE_WITH_COLUMNS;
}

void tile_run(interpreter *machine, const int64_t *index, int64_t rows, int64_t columns, char *last_to) {
  const tile_program *program = machine->program;
  tile_change change = note_tile(machine, index, rows, columns);
  char *buffers = machine->scratch + program->blocks * ROW_BLOCK_BYTES;
  int64_t count = rows * columns;
  for (int i = 0; i < program->nodes; i++) {
    const tile_node *node = &program->node[i];
    if (node->change < change || node->work == TILE_LINKED) continue;
    bool is_out = last_to && i == program->nodes - 1;
    char *home = is_out          ? last_to
                 : node->uniform ? machine->scratch + node->home * ROW_BLOCK_BYTES
                                 : buffers + node->home * program->buffer_bytes;
    machine->value[i] = (row_input){home, node->uniform ? 0 : -1};
    if (node->work == TILE_LOAD) {
      machine->value[i] = load(machine, node, home, index, rows, columns);
    } else if (node->work == TILE_SCALAR) {
      program->moves->splat(home, (const char *)&machine->frame->scalar[node->scalar], node->width);
    } else {
      compute(machine, node, node->uniform ? 1 : count, home, is_out && machine->streams);
      if (node->uniform) program->moves->splat(home, home, node->width);
    }
  }
}

void tile_run_lone(interpreter *machine, const tile_program *program, const kerf_frame *frame, int64_t count,
                   char *to) {
  tile_start(machine, program, frame);
  machine->is_exact = true;
  char *buffers = machine->scratch + program->blocks * ROW_BLOCK_BYTES;
  const tile_node *node = program->node, *last = node + program->nodes - 1;
  bool writes_through = count >= ROW_BLOCK;
  for (row_input *value = machine->value; node < last; node++, value++) {
    if (node->work == TILE_LINKED) continue;
    const char *from =
        node->work == TILE_LOAD ? cpu_origin(frame, node->operand) : (const char *)&frame->scalar[node->scalar];
    *value = (row_input){from, node->uniform ? 0 : -1};
    writes_through &= from != to || count % ROW_BLOCK == 0;
    if (!node->uniform && count >= ROW_BLOCK) continue;
    char *home =
        node->uniform ? machine->scratch + node->home * ROW_BLOCK_BYTES : buffers + node->home * program->buffer_bytes;
    program->moves->splat(home, from, node->width);
    value->at = node->uniform ? home : memcpy(home, from, (size_t)(count * node->width));
  }
  char *home = writes_through ? to : buffers + last->home * program->buffer_bytes;
  compute(machine, last, count, home, false);
  if (!writes_through) memcpy(to, home, (size_t)(count * last->width));
}
