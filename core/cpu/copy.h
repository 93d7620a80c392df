/* Strided copies on the calling thread. */
#ifndef KERF_CPU_COPY_H
#define KERF_CPU_COPY_H

#include "cpu/isa.h"

/* A loop of a copy, with its strides in bytes. */
typedef struct copy_axis {
  int64_t size, to, from;
} copy_axis;

/* For other plans' tasks: moves `width` bytes at each of rows.size * columns.size points on the calling thread, by
   the best kernel for the pattern. Either size may be 1, and any stride may be negative or, in the source, zero. */
void copy_plane(const cpu_device *cpu, char *to, const char *from, int64_t width, copy_axis rows, copy_axis columns);

/* One loop. With to_stride == width it gathers into a tile, and with from_stride == width it scatters one. */
static inline void copy_row(const cpu_device *cpu, char *to, int64_t to_stride, const char *from, int64_t from_stride,
                            int64_t count, int64_t width) {
  copy_plane(cpu, to, from, width, (copy_axis){1, 0, 0}, (copy_axis){count, to_stride, from_stride});
}

#endif
