/* The kernels of SCAN. */
#ifndef KERF_CPU_SCAN_KERNELS_H
#define KERF_CPU_SCAN_KERNELS_H

#include "base/opcode.h"
#include "cpu/copy.h"

enum { SCAN_MAX_LINES = 1024 };

/* Running results along `along`, for each of up to SCAN_MAX_LINES lines. It leaves their last values in `carry`, 8
   bytes each, and a call that `resumes` goes on from those. */
typedef void (*scan_kernel)(kerf_opcode combine, char *to, const char *from, copy_axis along, copy_axis lines,
                            void *carry, bool resumes);

typedef struct scan_kernels {
  scan_kernel scan[DTYPE_COUNT];
} scan_kernels;

ISA_DECLARE(scan_kernels, scan_kernels, base, base)

#endif
