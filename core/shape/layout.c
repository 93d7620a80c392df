#include "shape/layout.h"

void view_broadcast(view *v, const spec *from, int rank) {
  view_identity(v, rank);
  for (int k = 0; k < rank; k++) {
    int axis = k - (rank - from->rank);
    v->from[k] = (int8_t)(axis < 0 || from->size[axis] == 1 ? NEW_AXIS : axis);
  }
}

layout layout_contiguous(spec s, int64_t *stride) {
  int64_t bytes = dtype_width(s.dtype);
  for (int i = s.rank - 1; i >= 0; i--) {
    stride[i] = bytes;
    if (s.size[i]) bytes *= s.size[i];
  }
  return (layout){s, stride, 0};
}

layout layout_view(const layout *source, const view *v, spec shape, int64_t *stride) {
  layout result = {shape, stride, source->offset};
  result.spec.dtype = source->spec.dtype;
  /* Steps and starts are in range only where they lead to an element; elsewhere they could overflow. */
  bool empty = spec_count(&shape) == 0;
  for (int k = 0; k < shape.rank; k++)
    stride[k] =
        v->from[k] == NEW_AXIS ? 0 : source->stride[v->from[k]] * (shape.size[k] > 1 && !empty ? v->step[k] : 1);
  for (int a = 0; a < source->spec.rank && !empty; a++) result.offset += v->start[a] * source->stride[a];
  return result;
}

bool layout_reshape(const layout *source, spec shape, int64_t *stride, layout *result) {
  shape.dtype = source->spec.dtype;
  *result = layout_contiguous(shape, stride);
  result->offset = source->offset;
  if (spec_count(&shape) <= 1) return true;
  /* From the back: `left` elements, `step` bytes apart, remain of the source's axes that have been merged so far. */
  int64_t left = 1, step = dtype_width(shape.dtype);
  for (int k = shape.rank - 1, a = source->spec.rank - 1; k >= 0; k--) {
    for (; left % shape.size[k] != 0; a--) {
      if (source->spec.size[a] == 1) continue;
      if (left == 1) step = source->stride[a];
      if (source->stride[a] != left * step) return false;
      left *= source->spec.size[a];
    }
    stride[k] = step;
    step *= shape.size[k];
    left /= shape.size[k];
  }
  return true;
}

bool layout_is_contiguous(const layout *l) {
  int64_t bytes = dtype_width(l->spec.dtype);
  bool packed = true;
  for (int i = l->spec.rank - 1; i >= 0; i--) {
    packed &= l->spec.size[i] == 1 || l->stride[i] == bytes;
    bytes *= l->spec.size[i];
  }
  return packed || bytes == 0;
}

span layout_span(const layout *l) {
  span s = {l->offset, l->offset};
  if (spec_count(&l->spec) == 0) return s;
  s.high += dtype_width(l->spec.dtype);
  for (int i = 0; i < l->spec.rank; i++) *(l->stride[i] < 0 ? &s.low : &s.high) += (l->spec.size[i] - 1) * l->stride[i];
  return s;
}

bool layout_within(const layout *l, int64_t bytes) {
  if (spec_count(&l->spec) == 0) return true;
  if (l->offset < 0 || l->offset > bytes - dtype_width(l->spec.dtype)) return false;
  int64_t before = l->offset, after = bytes - dtype_width(l->spec.dtype) - l->offset;
  for (int i = 0; i < l->spec.rank; i++) {
    int64_t reach;
    if (multiply_overflows(l->spec.size[i] - 1, l->stride[i], &reach) || reach < -before || reach > after) return false;
    if (reach < 0) before += reach;
    if (reach > 0) after -= reach;
  }
  return true;
}
