#include "lower/lower.h"

/* Past this many repeats, arithmetic under a broadcast is done once, into scratch memory. */
enum { MAX_REPEATS = 8, MAX_WRITER_DEPTH = 16 };

lazy *lower_new(lowering *l, spec shape) {
  lazy *x = lower_take(l, sizeof *x + (uint64_t)shape.rank * sizeof(dim));
  if (!x) return &l->nothing;
  dim *size = (dim *)(x + 1);
  for (int i = 0; i < shape.rank; i++) size[i] = shape.size[i];
  shape.size = size;
  shape.weak = false;
  *x = (lazy){.spec = shape, .loop = shape, .op = l->op, .origin = l->origin};
  return x;
}

lazy *lower_load(lowering *l, const place *p) {
  static const kerf_instruction LOADS[] = {
#define KERF_DTYPE(constant, name, long_name, type, family) \
  {KERF_OP_LOAD, .dtype = KERF_##constant, .source = KERF_##constant},
#include "base/dtypes.def"
  };
  lazy *x = lower_new(l, p->layout.spec);
  place *leaf = lower_take(l, sizeof *leaf);
  if (!leaf) return &l->nothing;
  *leaf = *p;
  leaf->layout.spec = x->spec;
  x->expression = (expression){1, 1, &LOADS[x->spec.dtype], leaf};
  return x;
}

lazy *lower_constant(lowering *l, spec shape, const void *data) {
  int64_t *stride = lower_take(l, (uint64_t)shape.rank * sizeof *stride);
  if (!stride) return &l->nothing;
  place p = {layout_contiguous(shape, stride),
             lower_slot(l, (slot){SLOT_CONSTANT, .bytes = spec_bytes(&shape), .data = data})};
  return lower_load(l, &p);
}

lazy *lower_defer(lowering *l, spec shape, lazy_writer write, const void *job, size_t bytes) {
  lazy *x = lower_new(l, shape);
  void *copy = lower_take(l, bytes);
  if (!copy) return &l->nothing;
  x->write = write;
  x->job = memcpy(copy, job, bytes);
  x->depth = 1;
  return x;
}

void lower_nest(lowering *l, lazy *whole, lazy *part) {
  if (part->depth >= MAX_WRITER_DEPTH) lower_materialise(l, part);
  if (l->status == KERF_OK && part->depth >= whole->depth) whole->depth = part->depth + 1;
}

/* Room for the leaves of `x` at another rank, with the strides after them. */
static place *take_leaves(lowering *l, const lazy *x, int rank, int64_t **stride) {
  size_t leaves = (size_t)x->expression.leaves;
  place *leaf = lower_take(l, leaves * (sizeof *leaf + (uint64_t)rank * sizeof **stride));
  if (leaf) *stride = (int64_t *)(leaf + leaves);
  return leaf;
}

/* Gives the leaves of `x` the shape `loop`, if strides can. The value of `x` does not change. */
static bool reloop(lowering *l, lazy *x, spec loop) {
  if (spec_same_shape(&x->loop, &loop)) return true;
  int64_t *stride = NULL;
  place *leaf = take_leaves(l, x, loop.rank, &stride);
  if (!leaf) return false;
  for (int i = 0; i < x->expression.leaves; i++, stride += loop.rank) {
    leaf[i].slot = x->expression.leaf[i].slot;
    if (!layout_reshape(&x->expression.leaf[i].layout, loop, stride, &leaf[i].layout)) return false;
  }
  x->expression.leaf = leaf;
  x->loop = loop;
  return true;
}

void lower_settle(lowering *l, lazy *x) {
  if (l->status == KERF_OK && (x->write || !reloop(l, x, x->spec))) lower_materialise(l, x);
}

static bool has_arithmetic(const lazy *x) {
  for (int i = 0; i < x->expression.length; i++)
    if (x->expression.code[i].opcode >= KERF_OP_WHERE) return x->expression.leaves > 0;
  return false;
}

lazy *lower_view(lowering *l, lazy *x, const view *v, spec shape) {
  lower_settle(l, x);
  if (has_arithmetic(x) && spec_count(&shape) / MAX_REPEATS >= spec_count(&x->spec)) lower_materialise(l, x);
  shape.dtype = x->spec.dtype;
  lazy *y = lower_new(l, shape);
  int64_t *stride = NULL;
  place *leaf = take_leaves(l, x, shape.rank, &stride);
  if (!leaf) return &l->nothing;
  for (int i = 0; i < x->expression.leaves; i++, stride += shape.rank)
    leaf[i] = (place){layout_view(&x->expression.leaf[i].layout, v, y->spec, stride), x->expression.leaf[i].slot};
  y->expression = x->expression;
  y->expression.leaf = leaf;
  return y;
}

lazy *lower_broadcast(lowering *l, lazy *x, spec shape) {
  if (spec_same_shape(&x->spec, &shape)) return x;
  view v;
  view_broadcast(&v, &x->spec, shape.rank);
  return lower_view(l, x, &v, shape);
}

static void write_reshaped(lowering *l, const void *job, const place *to) {
  lazy *x = *(lazy *const *)job;
  place target = *to;
  int64_t *stride = lower_take(l, (uint64_t)x->spec.rank * sizeof *stride);
  if (stride && layout_reshape(&to->layout, x->spec, stride, &target.layout)) {
    lower_store(l, x, &target);
    return;
  }
  lower_materialise(l, x);
  lower_store(l, lower_reshape(l, x, to->layout.spec), to);
}

lazy *lower_reshape(lowering *l, lazy *x, spec shape) {
  shape.dtype = x->spec.dtype;
  if (x->write) {
    lazy *y = lower_defer(l, shape, write_reshaped, &x, sizeof(lazy *));
    lower_nest(l, y, x);
    return y;
  }
  lazy *y = lower_new(l, shape);
  if (l->status) return y;
  y->expression = x->expression;
  y->loop = x->loop;
  reloop(l, y, y->spec);
  return y;
}

typedef struct shift {
  int32_t to, from, scalar;
  int64_t stride;
} shift;

static kerf_status run_shift(execution *e, const void *job) {
  const shift *s = job;
  e->buffer[s->to] = e->buffer[s->from] + (int64_t)e->scalar[s->scalar] * s->stride;
  return KERF_OK;
}

lazy *lower_shift(lowering *l, lazy *x, int axis, int32_t scalar) {
  lower_settle(l, x);
  if (spec_count(&x->spec) == 0) return x;
  lazy *y = lower_new(l, x->spec);
  place *leaf = lower_take(l, (uint64_t)x->expression.leaves * sizeof *leaf);
  for (int i = 0; i < x->expression.leaves && l->status == KERF_OK; i++) {
    leaf[i] = x->expression.leaf[i];
    const slot *from = schedule_slot(l->schedule, leaf[i].slot);
    int32_t moving =
        lower_slot(l, (slot){SLOT_MOVING, .source = from->kind == SLOT_MOVING ? from->source : leaf[i].slot});
    lower_action(l, run_shift, &(shift){moving, leaf[i].slot, scalar, leaf[i].layout.stride[axis]}, sizeof(shift));
    leaf[i].slot = moving;
  }
  if (l->status) return &l->nothing;
  y->expression = x->expression;
  y->expression.leaf = leaf;
  return y;
}

static spec broadcast_shape(lazy *const *operand, int count, dim *size) {
  spec shape = {.size = size};
  for (int i = 0; i < count; i++)
    if (operand[i]->spec.rank > shape.rank) shape.rank = operand[i]->spec.rank;
  for (int k = 0; k < shape.rank; k++) {
    size[k] = 1;
    for (int i = 0; i < count; i++) {
      int axis = k - (shape.rank - operand[i]->spec.rank);
      if (axis >= 0 && operand[i]->spec.size[axis] != 1) size[k] = operand[i]->spec.size[axis];
    }
  }
  return shape;
}

/* Copies the operands to `aligned`, as expressions over one loop. An unfinished reshape is kept if all can follow it.
 */
static spec align(lowering *l, lazy *const *operand, int count, spec shape, lazy *aligned) {
  lazy *wide[3];
  spec loop = shape;
  for (int i = 0; i < count; i++) {
    if (operand[i]->write) lower_materialise(l, operand[i]);
    wide[i] = lower_broadcast(l, operand[i], shape);
    if (!spec_same_shape(&wide[i]->loop, &shape)) loop = wide[i]->loop;
  }
  bool follow = true;
  for (int i = 0; i < count && follow; i++) {
    aligned[i] = *wide[i];
    follow = reloop(l, &aligned[i], loop);
  }
  for (int i = 0; i < count && !follow; i++) {
    lower_settle(l, wide[i]);
    aligned[i] = *wide[i];
  }
  return follow ? loop : shape;
}

/* Its large frame stays out of the recursion through segments. */
static NEVER_INLINE lazy *extend_expression(lowering *l, kerf_opcode opcode, spec shape, lazy *const *operand) {
  int count = opcode_operands(opcode);
  lazy *y = lower_new(l, shape);
  draft d;
  while (l->status == KERF_OK) {
    lazy aligned[3], *longest = operand[0];
    spec loop = align(l, operand, count, y->spec, aligned);
    if (l->status) break;
    kerf_instruction instruction = {(uint8_t)opcode, (uint8_t)shape.dtype,
                                    .source = (uint8_t)operand[count - 1]->spec.dtype};
    if (opcode > KERF_OP_WHERE && instruction.source == KERF_BOOL) instruction.source = KERF_U8;
    draft_open(&d);
    for (int i = 0; i < count; i++) {
      instruction.in[i] = (uint8_t)draft_import(&d, &aligned[i].expression);
      if (operand[i]->expression.length > longest->expression.length) longest = operand[i];
    }
    draft_add(&d, instruction);
    if (!draft_fits(&d)) {
      lower_materialise(l, longest);
      continue;
    }
    size_t leaf_bytes = (size_t)d.leaves * sizeof(place), code_bytes = (size_t)d.length * sizeof(kerf_instruction);
    char *memory = lower_take(l, leaf_bytes + code_bytes);
    if (!memory) break;
    y->expression = (expression){d.length, d.leaves, memcpy(memory + leaf_bytes, d.code, code_bytes),
                                 memcpy(memory, d.leaf, leaf_bytes)};
    y->loop = loop;
    return y;
  }
  return &l->nothing;
}

lazy *lower_map(lowering *l, kerf_opcode opcode, kerf_dtype result, lazy *const *operand) {
  dim size[KERF_MAX_RANK];
  spec shape = broadcast_shape(operand, opcode_operands(opcode), size);
  shape.dtype = result;
  lazy *y = lower_map_in_segments(l, opcode, shape, operand);
  return y ? y : extend_expression(l, opcode, shape, operand);
}

lazy *lower_cast(lowering *l, lazy *x, kerf_dtype dtype) {
  return x->spec.dtype == dtype ? x : lower_map(l, KERF_OP_CAST, dtype, &x);
}
