#include "plan/nest.h"

void nest_open(kerf_nest *nest, const spec *shape) {
  nest->rank = shape->rank;
  for (int i = 0; i < shape->rank; i++) nest->size[i] = shape->size[i];
}

void nest_access(kerf_access *access, const place *p) {
  access->slot = p->slot;
  access->dtype = p->layout.spec.dtype;
  access->offset = p->layout.offset;
  for (int i = 0; i < p->layout.spec.rank; i++) access->stride[i] = p->layout.stride[i];
}

static void swap(int64_t *a, int64_t *b) {
  int64_t held = *a;
  *a = *b;
  *b = held;
}

static void move_axis(kerf_nest *nest, int to, int from, kerf_access *const *access, int count) {
  if (to == from) return;
  nest->size[to] = nest->size[from];
  for (int i = 0; i < count; i++) access[i]->stride[to] = access[i]->stride[from];
}

/* Makes the first access's strides positive and descending. */
static void sort_axes(kerf_nest *nest, int first, int end, kerf_access *const *access, int count) {
  for (int axis = first; axis < end; axis++) {
    if (access[0]->stride[axis] < 0) {
      for (int i = 0; i < count; i++) {
        access[i]->offset += (nest->size[axis] - 1) * access[i]->stride[axis];
        access[i]->stride[axis] = -access[i]->stride[axis];
      }
    }
    for (int k = axis; k > first && access[0]->stride[k - 1] < access[0]->stride[k]; k--) {
      swap(&nest->size[k - 1], &nest->size[k]);
      for (int i = 0; i < count; i++) swap(&access[i]->stride[k - 1], &access[i]->stride[k]);
    }
  }
}

static bool can_merge(const kerf_nest *nest, int outer, int inner, kerf_access *const *access, int count) {
  for (int i = 0; i < count; i++)
    if (access[i]->stride[outer] != access[i]->stride[inner] * nest->size[inner]) return false;
  return true;
}

int nest_tidy(kerf_nest *nest, int first, int end, kerf_access *const *access, int count, nest_order order) {
  int kept = first, merged = first;
  for (int axis = first; axis < end; axis++)
    if (nest->size[axis] != 1) move_axis(nest, kept++, axis, access, count);
  if (order == FOLLOW_FIRST_ACCESS) sort_axes(nest, first, kept, access, count);
  for (int axis = first; axis < kept; axis++) {
    if (merged > first && can_merge(nest, merged - 1, axis, access, count)) nest->size[axis] *= nest->size[--merged];
    move_axis(nest, merged++, axis, access, count);
  }
  for (int axis = end; axis < nest->rank; axis++) move_axis(nest, merged + axis - end, axis, access, count);
  nest->rank -= end - merged;
  return merged;
}

void nest_copy(kerf_copy_plan *plan, const place *to, const place *from) {
  nest_open(&plan->nest, &to->layout.spec);
  nest_access(&plan->to, to);
  nest_access(&plan->from, from);
  int last =
      nest_tidy(&plan->nest, 0, plan->nest.rank, (kerf_access *[]){&plan->to, &plan->from}, 2, FOLLOW_FIRST_ACCESS) - 1;
  plan->width = dtype_width(plan->to.dtype);
  if (last >= 0 && plan->to.stride[last] == plan->width && plan->from.stride[last] == plan->width)
    plan->width *= plan->nest.size[--plan->nest.rank];
}

void nest_fill(kerf_fill_plan *plan, const place *to, int32_t scalar) {
  plan->width = dtype_width(to->layout.spec.dtype);
  plan->scalar = scalar;
  nest_open(&plan->nest, &to->layout.spec);
  nest_access(&plan->to, to);
  nest_tidy(&plan->nest, 0, plan->nest.rank, (kerf_access *[]){&plan->to}, 1, FOLLOW_FIRST_ACCESS);
}
