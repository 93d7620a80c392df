/* The kernels of FOURIER. Each lane of a vector holds another line, so the arithmetic needs no shuffles, and every
   instruction set does the same operations in the same order. */
#include "base/scalar.h"
#include "cpu/grid_kernels.h"
#include "cpu/isa/band.h"

_Static_assert(sizeof(lanes) <= FOURIER_VECTOR_BYTES, "the longest lines must fit a thread's scratch");

/* Where lines lie side by side, their points are too far apart for the processor to fetch the next lines' by itself. */
enum { NEXT_LINES_BYTES = 3 * sizeof(lanes) };

/* How a point of all the lines lies in memory. */
typedef enum lane_layout { SCATTERED, DENSE_REAL, DENSE_COMPLEX, SHARED } lane_layout;

static lane_layout layout_of(const complex_lines *c, int64_t lines, int64_t width) {
  if (c->lane_stride == 0 || lines == 1) return SHARED;
  if (lines * width < (int64_t)sizeof(lanes) || c->lane_stride != c->parts * width) return SCATTERED;
  return c->parts == 1 ? DENSE_REAL : c->part_stride == width ? DENSE_COMPLEX : SCATTERED;
}

/* Whether a full band of lines is each dense. */
static bool is_band(const complex_lines *c, int64_t lines, int64_t width) {
  return lines * width == (int64_t)sizeof(lanes) && c->parts == 2 && c->part_stride == width && c->stride == 2 * width;
}

typedef struct fetching {
  const char *to, *from;
  int64_t next_lines, done, step; /* bytes */
} fetching;

SPECIALISED void fetch_next(fetching *ahead) {
  compute_prefetch_far(ahead->to, ahead->done);
  compute_prefetch_far(ahead->from, ahead->next_lines + ahead->done);
  ahead->done += ahead->step;
}

#define DTYPE f32
#define TYPE float
#include "cpu/isa/fourier.h"

#define DTYPE f64
#define TYPE double
#include "cpu/isa/fourier.h"

const fourier_kernels ISA(fourier_kernels) = {sizeof(lanes), {[KERF_F32] = transform_f32, transform_f64}};
