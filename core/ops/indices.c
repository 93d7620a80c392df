/* Checking indices, or else bringing them within an axis. */
#include "cpu/index.h"
#include "ops/compose.h"
#include "ops/index.h"
#include "ops/reduce.h"
#include "shape/text.h"

enum { FEW_INDICES = 256 }; /* on another device are copied to the host to be checked */

kerf_status indices_check_dtype(call *c, const spec *indices) {
  /* A script's table may hold floats, if they are whole. */
  if (dtype_is_integer(indices->dtype) || (indices->weak && indices->dtype == KERF_F64)) return KERF_OK;
  return fail(c->context, "indices must be integers, not %S; %s", indices,
              indices->dtype == KERF_BOOL ? "use filter for a mask" : "cast them first");
}

static kerf_status check_each(kerf_context *context, const index_range *range, const void *indices, kerf_dtype dtype,
                              int64_t count) {
  int64_t index;
  index_list list = {indices, dtype, count, range->length, range->from_end};
  if (!cpu_find_bad_index(context->device[DEVICE_CPU], &list, &index)) return KERF_OK;
  return fail(context, "index %I is out of range for %s%s", index, range->subject,
              index == 0 ? "; indices start at 1" : "");
}

kerf_status indices_check_literal(call *c, const value *indices, const index_range *range) {
  if (indices->kind != VALUE_LITERAL || indices->spec.dtype != KERF_I64) return KERF_OK;
  return check_each(c->context, range, indices->data, KERF_I64, spec_count(&indices->spec));
}

typedef struct index_check {
  index_range range;
  kerf_dtype dtype;
  bool is_on_host;
  int32_t slot, suspect; /* of many elsewhere, the scalar with the position of the only one that needs a look */
  int64_t offset, count;
} index_check;

static kerf_status run_check(execution *e, const void *job) {
  const index_check *c = job;
  const char *indices = e->buffer[c->slot] + c->offset;
  if (c->is_on_host) return check_each(e->context, &c->range, indices, c->dtype, c->count);
  int64_t copy[FEW_INDICES], width = dtype_width(c->dtype), count = c->count;
  if (count > FEW_INDICES) indices += ((int64_t)e->scalar[c->suspect] - 1) * width, count = 1;
  TRY(execution_read(e, copy, indices, count * width));
  return check_each(e->context, &c->range, copy, c->dtype, count);
}

/* The position of the index that is farthest from its end of the axis. Without a sign, 0 is farthest of all. */
static lazy *find_suspect(lowering *l, lazy *indices, bool from_end) {
  kerf_dtype dtype = indices->spec.dtype;
  bool is_signed = dtype_family_of(dtype) == FAMILY_SIGNED;
  lazy *distance = is_signed && from_end ? elementwise(l, KERF_OP_ABS, dtype, indices, NULL) : indices;
  distance = elementwise(l, KERF_OP_SUB, dtype, distance, compose_integer(l, 1));
  if (is_signed) distance = lower_map(l, KERF_OP_WRAP, (kerf_dtype)(dtype - KERF_I8 + KERF_U8), &distance);
  return reduce_to_number(l, distance, KERF_REDUCE_ARGMAX);
}

lazy *indices_checked(lowering *l, lazy *indices, const index_range *range) {
  int64_t count = spec_count(&indices->spec);
  if (indices->spec.weak) indices = lower_convert(l, indices, KERF_I64, AS_ELEMENT);
  if (l->status || count == 0) return indices;
  if (!lazy_is_in_memory(indices) || !layout_is_contiguous(&indices->expression.leaf->layout))
    indices = lower_snapshot(l, indices);
  if (l->status) return indices;
  const place *p = indices->expression.leaf;
  const slot *home = schedule_slot(l->schedule, p->slot);
  index_check job = {*range, indices->spec.dtype, l->schedule->device == DEVICE_CPU, p->slot, 0, p->layout.offset,
                     count};
  if (home->kind == SLOT_CONSTANT) {
    l->status = check_each(l->context, range, (const char *)home->data + job.offset, job.dtype, count);
    return indices;
  }
  if (!job.is_on_host && count > FEW_INDICES) job.suspect = find_suspect(l, indices, range->from_end)->scalar;
  lower_reads(l, p, 0);
  lower_action(l, run_check, &job, sizeof job);
  return indices;
}

/* The narrowest dtype that is quick, and holds both the indices and twice the length. */
static lazy *widen(lowering *l, lazy *indices, int64_t length) {
  kerf_dtype dtype = indices->spec.dtype;
  if (dtype == KERF_U64) return indices;
  bool is_narrow = (dtype == KERF_I32 || dtype_width(dtype) < 4) && length < INT32_MAX / 2;
  return lower_convert(l, indices, is_narrow ? KERF_I32 : KERF_I64, AS_ELEMENT);
}

lazy *indices_bordered(lowering *l, lazy *indices, int64_t length, padding_mode mode) {
  lazy *i = widen(l, indices, length), *one = compose_integer(l, 1), *last = compose_integer(l, length);
  kerf_dtype dtype = i->spec.dtype;
  if (mode == PADDING_CONSTANT || mode == PADDING_EDGE || length == 1)
    return elementwise(l, KERF_OP_MINIMUM, dtype, elementwise(l, KERF_OP_MAXIMUM, dtype, i, one), last);
  lazy *period = mode == PADDING_WRAP ? last : compose_integer(l, 2 * length - 2);
  i = elementwise(l, KERF_OP_MOD, dtype, i, period);
  i = compose_where(l, dtype, elementwise(l, KERF_OP_LT, dtype, i, one), period, i);
  if (mode == PADDING_WRAP) return i;
  return elementwise(l, KERF_OP_MINIMUM, dtype, i,
                     elementwise(l, KERF_OP_SUB, dtype, compose_integer(l, 2 * length), i));
}

lazy *indices_inside(lowering *l, lazy *indices, int64_t length) {
  lazy *i = widen(l, indices, length);
  lazy *from_start = elementwise(l, KERF_OP_GE, i->spec.dtype, i, compose_integer(l, 1));
  return compose_and(l, from_start, elementwise(l, KERF_OP_LE, i->spec.dtype, i, compose_integer(l, length)));
}
