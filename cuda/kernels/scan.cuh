/* Running totals, and the positions of a mask's true values, which come from its running count. */
#pragma once

#include "points.cuh"

template <class Total>
DEVICE void scan_segment(const scan_arguments &a) {
  uint64_t at[SCAN_LEFT + 1];
  if (!find_point(a.points, at)) return;
  int64_t before = a.length - (int64_t)at[SCAN_LEFT], count = least((int64_t)at[SCAN_LEFT], a.segment);
  bool has_total = a.has_carry && before > 0;
  Total total = has_total ? load<Total>(at[SCAN_CARRY]) : 0;
  ROLLED for (int64_t i = 0; i < count; i++, has_total = true) {
    Total next = read_value<Total>(at[FROM] + i * a.from_stride, a.from_dtype);
    total = has_total ? combine(a.combine, a.from_dtype, total, next) : next;
    if (a.output != SCAN_TRUE_POSITIONS) {
      if (a.output == SCAN_EVERY_TOTAL || i == count - 1) write_value(at[TO] + i * a.to_stride, a.to_dtype, total);
    } else if (std::is_integral_v<Total> && next != 0 && (int64_t)total <= a.to_length) {
      store_element(at[TO] + ((int64_t)total - 1) * a.to_stride, 8, before + i + 1);
    }
  }
}
