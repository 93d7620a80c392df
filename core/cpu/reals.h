/* Rows of any dtype as f32 or f64, for the kinds of plan that weigh neighbours. Buffers have room for whole ROW_BLOCKs.
 */
#ifndef KERF_CPU_REALS_H
#define KERF_CPU_REALS_H

#include "cpu/cpu.h"
#include "cpu/rows.h"

static inline const char *table_address(const kerf_frame *frame, const kerf_table *table) {
  return frame->buffer[table->slot] + table->offset;
}

static inline void reals_widen(const cpu_device *cpu, char *to, kerf_dtype real, const char *from, kerf_dtype dtype,
                               int64_t count) {
  row_input row = {from, -1};
  ISA_CHOOSE(cpu, cast_rows)->cast[dtype][real](count, to, &row, &row, &row);
}

/* For an integer dtype, `from` is rounded in place first. */
static inline void reals_narrow(const cpu_device *cpu, char *to, kerf_dtype dtype, char *from, kerf_dtype real,
                                int64_t count) {
  row_input row = {from, -1};
  if (dtype_is_integer(dtype)) {
    int64_t blocks = cpu_divide_up(count, ROW_BLOCK);
    row_kernel_of(cpu->isa, KERF_OP_ROUND, real)(blocks * ROW_BLOCK, from, &row, &row, &row);
  }
  ISA_CHOOSE(cpu, cast_rows)->cast[real][dtype](count, to, &row, &row, &row);
}

#endif
