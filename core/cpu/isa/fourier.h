/* Included by fourier.c once for f32 and once for f64, as DTYPE with its C TYPE. */

typedef TYPE TYPED(vector) VECTOR_OF(sizeof(lanes));

#define FOURIER_REAL TYPE
#define FOURIER_VALUE TYPED(vector)
#define FOURIER_NAME TYPED
#include "base/scalar_fourier.h"

#define POINT TYPED(fourier_point)
#define WIDTH ((int64_t)sizeof(TYPE))

/* Lanes without a line get 0, or the first line's point. */
SPECIALISED void TYPED(read_point)(POINT *to, const complex_lines *c, int64_t k, int64_t lines, lane_layout layout) {
  const char *at = c->at + k * c->stride;
  const TYPED(vector) zero = {0};
  if (layout == DENSE_REAL || layout == DENSE_COMPLEX) compute_prefetch_far(at, NEXT_LINES_BYTES);
  if (layout == DENSE_REAL) {
    *to = (POINT){LOAD(TYPED(vector), at, 0), zero};
  } else if (layout == DENSE_COMPLEX) {
    lanes first = lanes_load(at, 2 * LANE_BYTES), second = lanes_load(at + LANE_BYTES, 2 * LANE_BYTES);
    for (int round = 0; round < (WIDTH == 4 ? 2 : 1); round++) {
      lanes low = lanes_zip(WIDTH, false, first, second);
      second = lanes_zip(WIDTH, true, first, second), first = low;
    }
    *to = (POINT){(TYPED(vector))first, (TYPED(vector))second};
  } else if (layout == SHARED) {
    *to = (POINT){LOAD(TYPE, at, 0) - zero, c->parts == 2 ? LOAD(TYPE, at + c->part_stride, 0) - zero : zero};
  } else {
    *to = (POINT){zero, zero};
    for (int64_t lane = 0; lane < lines; lane++) {
      STORE(TYPE, &to->re, lane, LOAD(TYPE, at + lane * c->lane_stride, 0));
      if (c->parts == 2) STORE(TYPE, &to->im, lane, LOAD(TYPE, at + lane * c->lane_stride + c->part_stride, 0));
    }
  }
}

SPECIALISED void TYPED(write_point)(const complex_lines *c, int64_t k, const POINT *z, int64_t lines,
                                    lane_layout layout) {
  char *at = c->at + k * c->stride;
  if (layout == DENSE_REAL || layout == DENSE_COMPLEX) compute_prefetch_far(at, NEXT_LINES_BYTES);
  if (layout == DENSE_REAL) {
    STORE(TYPED(vector), at, 0, z->re);
  } else if (layout == DENSE_COMPLEX) {
    lanes_store(at, 2 * LANE_BYTES, lanes_zip(WIDTH, false, (lanes)z->re, (lanes)z->im));
    lanes_store(at + LANE_BYTES, 2 * LANE_BYTES, lanes_zip(WIDTH, true, (lanes)z->re, (lanes)z->im));
  } else {
    for (int64_t lane = 0; lane < lines; lane++) {
      memcpy(at + lane * c->lane_stride, (const char *)&z->re + lane * WIDTH, WIDTH);
      if (c->parts == 2)
        memcpy(at + lane * c->lane_stride + c->part_stride, (const char *)&z->im + lane * WIDTH, WIDTH);
    }
  }
}

static void TYPED(load)(const fourier_lines *f, POINT *x) {
  const complex_lines from = f->from;
  const uint16_t *position = f->position;
  const int64_t points = f->length + (f->is_packed && f->is_inverse), lines = f->lanes;
  const int vectors = LANE_BYTES / WIDTH / 2;
  int64_t k = 0;
  for (bool dense = is_band(&from, lines, WIDTH); dense && k + vectors <= points; k += vectors) {
    lanes column[4];
    band_read(column, from.at + k * 2 * WIDTH, from.lane_stride, WIDTH);
    EACH_VECTOR x[position[k + v]] = (POINT){(TYPED(vector))column[2 * v], (TYPED(vector))column[2 * v + 1]};
  }
  for (lane_layout layout = layout_of(&from, lines, WIDTH); k < points; k++)
    TYPED(read_point)(&x[position[k]], &from, k, lines, layout);
}

static void TYPED(store)(const fourier_lines *f, POINT *x) {
  const complex_lines to = f->to, factors = f->factors;
  const int64_t points = f->to_length, lines = f->lanes;
  lane_layout layout = layout_of(&factors, lines, WIDTH);
  for (int64_t k = 0; factors.at && k < points; k++) {
    POINT factor;
    TYPED(read_point)(&factor, &factors, k, lines, layout);
    x[k] = TYPED(fourier_product)(x[k], factor);
  }
  if (is_band(&to, lines, WIDTH)) {
    band_write_all(to.at, to.lane_stride, (const char *)x, 2 * points, WIDTH);
    return;
  }
  layout = layout_of(&to, lines, WIDTH);
  for (int64_t k = 0; k < points; k++) TYPED(write_point)(&to, k, &x[k], lines, layout);
}

/* Each butterfly fetches a cache line of the results' place, and one of the next lines' inputs. */
SPECIALISED void TYPED(pass)(const fourier_lines *f, POINT *x, int radix, int64_t span, POINT *work, fetching *ahead) {
  const TYPE *restrict roots = (const TYPE *)f->roots;
  const int64_t length = f->length, step = (length << f->is_packed) / radix, twiddle = step / span;
  for (int64_t block = 0; block < length; block += radix * span) {
    fetch_next(ahead);
    TYPED(fourier_butterfly)(x + block, radix, span, roots, 0, step, work);
    for (int64_t place = 1, turned = twiddle; place < span; place++, turned += twiddle) {
      if (turned <= 0) UNREACHABLE();
      fetch_next(ahead);
      TYPED(fourier_butterfly)(x + block + place, radix, span, roots, turned, step, work);
    }
  }
}

static void TYPED(transform)(const fourier_lines *f) {
  POINT *x = (POINT *)f->work, few[7];
  const TYPE *roots = (const TYPE *)f->roots;
  const int64_t length = f->length;
  TYPED(load)(f, x);
  for (int64_t k = 0; f->is_packed && f->is_inverse && 2 * k <= length; k++)
    TYPED(fourier_untangle)(&x[f->position[k]], &x[f->position[length - k]], roots, k, true);
  fetching ahead = {f->to.at, f->from.at, f->lanes * f->from.lane_stride, 0,
                    is_band(&f->from, f->lanes, WIDTH) ? CACHE_LINE_BYTES : 0};
  int64_t span = 1;
  for (const uint8_t *radix = f->radix; *radix; span *= *radix++) {
    switch (*radix) {
      case 2: TYPED(pass)(f, x, 2, span, NULL, &ahead); break;
      case 3: TYPED(pass)(f, x, 3, span, few, &ahead); break;
      case 4: TYPED(pass)(f, x, 4, span, NULL, &ahead); break;
      case 5: TYPED(pass)(f, x, 5, span, few, &ahead); break;
      case 7: TYPED(pass)(f, x, 7, span, few, &ahead); break;
      default: TYPED(pass)(f, x, *radix, span, x + length + 1, &ahead);
    }
  }
  if (f->is_inverse) {
    const TYPE scale = 1 / (TYPE)length;
    for (int64_t k = 0; k < length; k++) x[k] = (POINT){x[k].re * scale, x[k].im * scale};
  } else if (f->is_packed) {
    for (int64_t k = 0; 2 * k <= length; k++) TYPED(fourier_untangle)(&x[k], &x[length - k], roots, k, false);
  }
  TYPED(store)(f, x);
}

#undef WIDTH
#undef POINT
#undef DTYPE
#undef TYPE
