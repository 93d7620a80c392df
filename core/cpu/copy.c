#include "cpu/copy.h"

#include <string.h>

void copy_plane(const cpu_device *cpu, char *to, const char *from, int64_t width, copy_axis rows, copy_axis columns) {
  (void)cpu;
  for (int64_t i = 0; i < rows.size; i++) {
    for (int64_t j = 0; j < columns.size; j++) {
      memcpy(to + i * rows.to + j * columns.to, from + i * rows.from + j * columns.from, (size_t)width);
    }
  }
}

static void walk(const kerf_nest *nest, int axis, char *to, const int64_t *to_stride, const char *from,
                 const int64_t *from_stride, int64_t width) {
  if (axis == nest->rank) {
    memcpy(to, from, (size_t)width);
    return;
  }
  for (int64_t i = 0; i < nest->size[axis]; i++) {
    walk(nest, axis + 1, to + i * to_stride[axis], to_stride, from + i * from_stride[axis], from_stride, width);
  }
}

void copy_run(const cpu_device *cpu, const kerf_copy_plan *plan, const kerf_frame *frame) {
  (void)cpu;
  walk(&plan->nest, 0, cpu_origin(frame, &plan->to), plan->to.stride, cpu_origin(frame, &plan->from), plan->from.stride,
       plan->width);
}

void fill_run(const cpu_device *cpu, const kerf_fill_plan *plan, const kerf_frame *frame) {
  (void)cpu;
  static const int64_t still[KERF_MAX_RANK];
  walk(&plan->nest, 0, cpu_origin(frame, &plan->to), plan->to.stride, (const char *)&frame->scalar[plan->scalar], still,
       plan->width);
}

void pieces_run(const cpu_device *cpu, const kerf_pieces_plan *plan, const kerf_frame *frame) {
  (void)cpu;
  for (const kerf_piece *piece = plan->piece; piece < plan->piece + plan->count; piece++) {
    char *whole = cpu_origin(frame, &plan->whole) + piece->position, *part = frame->buffer[piece->slot] + piece->offset;
    if (plan->joins) {
      walk(&plan->nest, 0, whole, plan->whole.stride, part, piece->stride, piece->bytes);
    } else {
      walk(&plan->nest, 0, part, piece->stride, whole, plan->whole.stride, piece->bytes);
    }
  }
}
