/* The arithmetic of a FOURIER plan, in the common subset of C11 and CUDA C++. Include it after scalar.h once for each
   type: FOURIER_REAL is float or double, FOURIER_VALUE is that or a vector of it with a line in each lane, and
   FOURIER_NAME(name) keeps the copies apart.

   The transform works in place. Point k of the input starts at fourier_position(k). Each radix then has a pass, in
   which `span` is the product of the radices before it, and every block of radix * span points has a butterfly at each
   of its first `span` points. The butterflies of a pass are independent. */
#ifndef KERF_BASE_SCALAR_FOURIER_H
#define KERF_BASE_SCALAR_FOURIER_H

/* The next pass's radix, where `rest` is length / span: the odd primes, then a 2 if one is left over, then 4s. */
SCALAR_FUNCTION int fourier_radix(int rest) {
  int odd = rest, twos = 0;
  while (odd % 2 == 0) odd /= 2, twos++;
  if (odd == 1) return twos % 2 ? 2 : 4;
  int factor = 3;
  while (odd % factor) factor += 2;
  return factor;
}

/* The digits of k, reversed. An inverse transform is the forward one of the points taken backwards. */
SCALAR_FUNCTION int fourier_position(int k, int length, int is_inverse) {
  int position = 0;
  if (is_inverse && k) k = length - k;
  for (int span = 1, rest = length; rest > 1;) {
    int radix = fourier_radix(rest);
    rest /= radix;
    position += k / rest * span;
    k %= rest;
    span *= radix;
  }
  return position;
}

#endif

#define FOURIER_POINT FOURIER_NAME(fourier_point)

typedef struct FOURIER_POINT {
  FOURIER_VALUE re, im;
} FOURIER_POINT;

SCALAR_FUNCTION FOURIER_POINT FOURIER_NAME(fourier_make)(FOURIER_VALUE re, FOURIER_VALUE im) {
  FOURIER_POINT z = {re, im};
  return z;
}

#define FOURIER_MAKE FOURIER_NAME(fourier_make)
#define FOURIER_SUM(a, b) FOURIER_MAKE((a).re + (b).re, (a).im + (b).im)
#define FOURIER_DIFFERENCE(a, b) FOURIER_MAKE((a).re - (b).re, (a).im - (b).im)

SCALAR_FUNCTION FOURIER_POINT FOURIER_NAME(fourier_product)(FOURIER_POINT a, FOURIER_POINT b) {
  return FOURIER_MAKE(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* Input j of a butterfly, times its twiddle. */
SCALAR_FUNCTION FOURIER_POINT FOURIER_NAME(fourier_input)(const FOURIER_POINT *x, int64_t span,
                                                          const FOURIER_REAL *roots, int64_t twiddle, int j) {
  FOURIER_POINT a = x[j * span];
  if (twiddle == 0) return a;
  FOURIER_REAL re = roots[2 * twiddle * j], im = roots[2 * twiddle * j + 1];
  return FOURIER_MAKE(a.re * re - a.im * im, a.re * im + a.im * re);
}

#define FOURIER_INPUT(j) FOURIER_NAME(fourier_input)(x, span, roots, twiddle, j)

/* Transforms the `radix` points from `x`, `span` apart. Of the `turn` roots, the butterfly at place p of its block has
   the twiddle p * turn / (radix * span), and `step` is turn / radix. An odd radix needs as many points of `work`. */
SCALAR_FUNCTION void FOURIER_NAME(fourier_butterfly)(FOURIER_POINT *x, int radix, int64_t span,
                                                     const FOURIER_REAL *roots, int64_t twiddle, int64_t step,
                                                     FOURIER_POINT *work) {
  FOURIER_POINT a = x[0];
  if (radix == 2) {
    FOURIER_POINT b = FOURIER_INPUT(1);
    x[0] = FOURIER_SUM(a, b);
    x[span] = FOURIER_DIFFERENCE(a, b);
    return;
  }
  if (radix == 4) {
    FOURIER_POINT b = FOURIER_INPUT(1), c = FOURIER_INPUT(2), d = FOURIER_INPUT(3);
    FOURIER_POINT even = FOURIER_SUM(a, c), odd = FOURIER_SUM(b, d);
    FOURIER_POINT first = FOURIER_DIFFERENCE(a, c), second = FOURIER_DIFFERENCE(b, d);
    x[0] = FOURIER_SUM(even, odd);
    x[span] = FOURIER_MAKE(first.re + second.im, first.im - second.re);
    x[2 * span] = FOURIER_DIFFERENCE(even, odd);
    x[3 * span] = FOURIER_MAKE(first.re - second.im, first.im + second.re);
    return;
  }
  /* Inputs j and radix - j meet conjugate roots, so their sum takes the cosine and their difference the sine. */
  FOURIER_POINT total = a;
  for (int j = 1; 2 * j < radix; j++) {
    FOURIER_POINT b = FOURIER_INPUT(j), c = FOURIER_INPUT(radix - j), sum = FOURIER_SUM(b, c);
    work[j] = sum;
    work[radix - j] = FOURIER_DIFFERENCE(b, c);
    total = FOURIER_SUM(total, sum);
  }
  x[0] = total;
  for (int k = 1; 2 * k < radix; k++) {
    FOURIER_REAL cosine = roots[2 * step * k], sine = roots[2 * step * k + 1];
    FOURIER_POINT even = FOURIER_MAKE(a.re + work[1].re * cosine, a.im + work[1].im * cosine);
    FOURIER_POINT odd = FOURIER_MAKE(work[radix - 1].re * sine, work[radix - 1].im * sine);
    for (int j = 2, root = k; 2 * j < radix; j++) {
      root += root + k < radix ? k : k - radix;
      cosine = roots[2 * step * root], sine = roots[2 * step * root + 1];
      even = FOURIER_MAKE(even.re + work[j].re * cosine, even.im + work[j].im * cosine);
      odd = FOURIER_MAKE(odd.re + work[radix - j].re * sine, odd.im + work[radix - j].im * sine);
    }
    x[k * span] = FOURIER_MAKE(even.re - odd.im, even.im + odd.re);
    x[(radix - k) * span] = FOURIER_MAKE(even.re + odd.im, even.im - odd.re);
  }
}

/* A real line is transformed as half as many complex points. This turns points k and length - k of that transform into
   those of the real line's, or back. It is called for each k from 0 to length / 2. Point `length` is an extra one. */
SCALAR_FUNCTION void FOURIER_NAME(fourier_untangle)(FOURIER_POINT *low, FOURIER_POINT *high, const FOURIER_REAL *roots,
                                                    int64_t k, int is_inverse) {
  const FOURIER_REAL half = 0.5f;
  FOURIER_POINT a = *low;
  if (k == 0 && is_inverse) {
    *low = FOURIER_MAKE((a.re + high->re) * half, (a.re - high->re) * half);
    return;
  }
  if (k == 0) {
    FOURIER_VALUE zero = {0};
    *low = FOURIER_MAKE(a.re + a.im, zero);
    *high = FOURIER_MAKE(a.re - a.im, zero);
    return;
  }
  FOURIER_POINT b = *high, even = FOURIER_MAKE((a.re + b.re) * half, (a.im - b.im) * half);
  FOURIER_VALUE re = a.re - b.re, im = a.im + b.im;
  FOURIER_REAL cosine = roots[2 * k] * (is_inverse ? half : -half), sine = roots[2 * k + 1] * half;
  FOURIER_POINT odd = FOURIER_MAKE(re * sine - im * cosine, re * cosine + im * sine);
  *high = FOURIER_MAKE(even.re - odd.re, odd.im - even.im);
  *low = FOURIER_SUM(even, odd);
}

#undef FOURIER_INPUT
#undef FOURIER_DIFFERENCE
#undef FOURIER_SUM
#undef FOURIER_MAKE
#undef FOURIER_POINT
#undef FOURIER_NAME
#undef FOURIER_VALUE
#undef FOURIER_REAL
