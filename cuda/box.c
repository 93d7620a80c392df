#include "box.h"

#include <stdlib.h>
#include <string.h>

/* Parts begin at multiples of this where they can, which keeps them as aligned as the whole. */
enum { PART_ALIGNMENT = 16 };

divisor cuda_divisor(int64_t value) {
  int shift = 31 + log2_up(value);
  return (divisor){(uint32_t)divide_up((int64_t)1 << shift, value), (uint32_t)shift};
}

int64_t cuda_number_points(const kerf_nest *nest, int first, int end, int64_t unit, int64_t *stride) {
  int64_t points = 1;
  for (int a = nest->rank - 1; a >= 0; a--) {
    bool is_among = a >= first && a < end;
    stride[a] = is_among ? points * unit : 0;
    points *= is_among ? nest->size[a] : 1;
  }
  return points;
}

void cuda_box_start(cuda_box *box, int rank, const int64_t *size) {
  box->rank = rank;
  box->tracks = 0;
  for (int a = 0; a < rank; a++) box->axis[a].size = size[a];
}

void cuda_box_add_track(cuda_box *box, uint64_t base, const int64_t *stride) {
  for (int a = 0; a < box->rank; a++) box->axis[a].stride[box->tracks] = stride ? stride[a] : 0;
  box->base[box->tracks++] = base;
}

cuda_axis cuda_box_remove_axis(cuda_box *box, int axis) {
  cuda_axis removed = box->axis[axis];
  memmove(&box->axis[axis], &box->axis[axis + 1], (size_t)(--box->rank - axis) * sizeof removed);
  return removed;
}

static uint64_t distance(const cuda_axis *axis, int track_index) {
  return axis->stride[track_index] == 0 ? UINT64_MAX : (uint64_t)llabs(axis->stride[track_index]);
}

void cuda_box_sort(cuda_box *box, int track_index) {
  for (int a = 1; a < box->rank; a++) {
    cuda_axis moving = box->axis[a];
    int place = a;
    for (; place > 0 && distance(&box->axis[place - 1], track_index) < distance(&moving, track_index); place--)
      box->axis[place] = box->axis[place - 1];
    box->axis[place] = moving;
  }
}

int cuda_box_nearest_axis(const cuda_box *box, int track_index) {
  int nearest = -1;
  uint64_t shortest = UINT64_MAX;
  for (int a = box->rank - 1; a >= 0; a--) {
    if (distance(&box->axis[a], track_index) >= shortest) continue;
    shortest = distance(&box->axis[a], track_index);
    nearest = a;
  }
  return nearest;
}

int64_t cuda_box_points(const cuda_box *box, int axis) {
  int64_t points = 1;
  for (int a = axis; a < box->rank; a++) points *= box->axis[a].size;
  return points;
}

uint64_t cuda_box_bits(const cuda_box *box, int track_index) {
  uint64_t bits = box->base[track_index];
  for (int a = 0; a < box->rank; a++) bits |= (uint64_t)box->axis[a].stride[track_index];
  return bits;
}

/* A part takes `length` indices of `axis`, one index of each axis outside it, and all of those inside it. */
typedef struct cut {
  int axis;
  int64_t length, count;
} cut;

static cut find_cut(const cuda_box *box, int64_t limit) {
  cut found = {.axis = box->rank - 1, .length = limit, .count = 1};
  for (; found.axis >= 0 && box->axis[found.axis].size <= found.length; found.axis--)
    found.length /= box->axis[found.axis].size;
  if (found.axis < 0) return found;
  if (found.length > PART_ALIGNMENT) found.length -= found.length % PART_ALIGNMENT;
  found.count = divide_up(box->axis[found.axis].size, found.length);
  for (int a = 0; a < found.axis; a++) found.count *= box->axis[a].size;
  return found;
}

int64_t cuda_box_part_count(const cuda_box *box, int64_t limit) { return find_cut(box, limit).count; }

bool cuda_box_part(const cuda_box *box, int64_t limit, int64_t number, cuda_box *part) {
  cut at = find_cut(box, limit);
  if (number >= at.count) return false;
  memcpy(part, box, offsetof(cuda_box, axis) + (size_t)box->rank * sizeof *box->axis);
  for (int a = at.axis; a >= 0; a--) {
    int64_t length = a == at.axis ? at.length : 1, count = divide_up(box->axis[a].size, length);
    int64_t first = number % count * length;
    number /= count;
    for (int t = 0; t < box->tracks; t++) part->base[t] += (uint64_t)(first * box->axis[a].stride[t]);
    part->axis[a].size = smaller(length, box->axis[a].size - first);
    if (part->axis[a].size == 1) cuda_box_remove_axis(part, a);
  }
  return true;
}

void cuda_box_deltas(const cuda_box *box, int track_index, uint64_t *delta) {
  uint64_t covered = 0;
  for (int a = box->rank - 1; a >= 0; a--) {
    uint64_t size = (uint64_t)box->axis[a].size, stride = (uint64_t)box->axis[a].stride[track_index];
    if (size == 1) continue;
    *delta++ = stride - covered;
    covered = size * stride;
  }
}

void cuda_box_walk(const cuda_box *box, walk *path, track *tracks, int count) {
  path->rank = 0;
  for (int a = box->rank - 1; a >= 0; a--) {
    if (box->axis[a].size > 1) path->size[path->rank++] = cuda_divisor(box->axis[a].size);
  }
  for (int t = 0; t < count; t++) {
    tracks[t].base = box->base[t];
    tracks[t].delta[0] = 0;
    cuda_box_deltas(box, t, tracks[t].delta);
  }
}
