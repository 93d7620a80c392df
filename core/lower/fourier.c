/* Transforms of any length, from the short ones that a FOURIER plan does. A long line is folded into a matrix, whose
   columns and then rows are transformed (the four-step method). A length with a large prime factor becomes a
   convolution with a chirp (Bluestein's method). Places here are [..., line, inner, parts]. */
#include "base/scalar.h"
#include "lower/grids.h"

enum { LINE = 1, INNER, PARTS, RANK };
enum { MOST_LISTED_TWIDDLES = 8192, LEAST_FINE_ROOTS = 16 };

#define MOST_POINTS (INT64_C(1) << 32)

static int line_axis(const place *p) { return p->layout.spec.rank - 3; }
static int64_t points_of(const place *p) { return p->layout.spec.size[line_axis(p)]; }
static bool is_real(const place *p) { return p->layout.spec.size[p->layout.spec.rank - 1] == 1; }

typedef struct root {
  double re, im;
} root;

/* exp(-2 pi i k / n), where k < n. Quarter turns come off exactly. */
static root exact_root(int64_t k, int64_t n) {
  int64_t quarters = (8 * k + n) / (2 * n);
  double rest = 1.5707963267948966 * ((double)(4 * k - quarters * n) / (double)n);
  double sine = scalar_sin_near_f64(rest, 0), cosine = scalar_cos_near_f64(rest, 0);
  double turned[] = {cosine, 0 - sine, -cosine, sine};
  return (root){turned[quarters & 3], turned[(quarters + 1) & 3]};
}

/* Many roots of one n come quicker as products: of one for the high bits of k, and one for the low. */
typedef struct root_source {
  root *high, *low;
  int low_bits;
  double sign; /* -1 for the conjugates */
} root_source;

static root_source open_roots(lowering *l, int64_t n, bool conjugates) {
  root_source s = {.sign = conjugates ? -1 : 1};
  while (n >> 2 * s.low_bits) s.low_bits++;
  int64_t count = INT64_C(1) << s.low_bits;
  s.low = lower_take(l, 2 * (uint64_t)count * sizeof(root));
  if (!s.low) return s;
  s.high = s.low + count;
  for (int64_t k = 0; k < count && k < n; k++) s.low[k] = exact_root(k, n);
  for (int64_t k = 0; k * count < n; k++) s.high[k] = exact_root(k * count, n);
  return s;
}

static inline root root_at(const root_source *s, int64_t k) {
  root a = s->high[k >> s->low_bits], b = s->low[k & ((INT64_C(1) << s->low_bits) - 1)];
  return (root){a.re * b.re - a.im * b.im, s->sign * (a.re * b.im + a.im * b.re)};
}

static inline void set_root(void *table, kerf_dtype real, int64_t point, root z) {
  table_set_real(table, real, 2 * point, z.re);
  table_set_real(table, real, 2 * point + 1, z.im);
}

static bool has_small_factors(int64_t n) {
  for (int64_t factor = 2; factor <= KERF_FOURIER_RADIX && n > 1; factor++)
    while (n % factor == 0) n /= factor;
  return n == 1;
}

static bool is_short(int64_t n) { return n <= KERF_FOURIER_LENGTH && has_small_factors(n); }

static place scratch_like(lowering *l, const place *model, int64_t points) {
  spec shape = model->layout.spec;
  dim *size = lower_take(l, (uint64_t)shape.rank * sizeof *size);
  if (!size) return *model;
  for (int a = 0; a < shape.rank; a++)
    size[a] = a == line_axis(model) ? points : a == shape.rank - 1 ? 2 : shape.size[a];
  shape.size = size;
  return lower_scratch(l, shape);
}

static void copy_first_points(lowering *l, const place *to, const place *from) {
  if (l->status) return;
  view v;
  view_identity(&v, to->layout.spec.rank);
  lower_store(l, lower_view(l, lower_load(l, from), &v, to->layout.spec), to);
}

static place repeated_like(lowering *l, lazy *table, const place *model) {
  return lower_place(l, lower_broadcast(l, table, model->layout.spec));
}

static void describe_line(kerf_complex_line *line, const place *p, bool is_packed) {
  int rank = p->layout.spec.rank;
  nest_access(&line->at, p);
  line->parts = is_packed || !is_real(p) ? 2 : 1;
  line->stride = p->layout.stride[rank - 3];
  line->part_stride = p->layout.stride[rank - 1];
  if (!is_packed || !is_real(p)) return;
  line->part_stride = line->stride;
  line->stride *= 2;
}

static void plan_short(lowering *l, const place *to, const place *from, const place *factors, kerf_fourier_plan how) {
  if (l->status) return;
  kerf_dtype real = to->layout.spec.dtype;
  int64_t turn = how.length << how.is_packed;
  void *roots;
  how.roots = lower_read_table(l, lower_table(l, (spec){(dim[]){turn, 2}, real, 2, false}, &roots));
  if (l->status) return;
  for (int64_t k = 0; k < turn; k++) set_root(roots, real, k, exact_root(k, turn));
  how.to_length = how.is_packed && how.is_inverse ? how.length : points_of(to);
  how.has_factors = factors;
  describe_line(&how.to, to, how.is_packed);
  describe_line(&how.from, from, how.is_packed);
  if (factors) describe_line(&how.factors, factors, false);
  lower_reads(l, from, 0);
  if (factors) lower_reads(l, factors, 0);
  lower_writes(l, to, 0);
  nest_open(&how.nest, &to->layout.spec);
  how.nest.size[line_axis(to)] = how.nest.size[how.nest.rank - 1] = 1;
  nest_tidy(&how.nest, 0, how.nest.rank, (kerf_access *[]){&how.to.at, &how.from.at, &how.factors.at}, 3,
            FOLLOW_FIRST_ACCESS);
  lower_plan(l, &(kerf_plan){KERF_PLAN_FOURIER, .fourier = how});
}

/* The line as a row-major matrix, or as its transpose. The later of the two axes is the new line. */
static place fold(lowering *l, const place *p, int64_t rows, int64_t columns, bool transposes) {
  if (l->status) return *p;
  int axis = line_axis(p), rank = p->layout.spec.rank + 1;
  view v;
  dim size[KERF_MAX_RANK];
  view_identity(&v, rank);
  for (int k = 0; k < rank; k++) {
    v.from[k] = (int8_t)(k - (k > axis));
    size[k] = p->layout.spec.size[v.from[k]];
  }
  size[axis + transposes] = rows;
  v.step[axis + transposes] = columns;
  size[axis + !transposes] = columns;
  return lower_part(l, p, &v, (spec){size, .rank = (int16_t)rank});
}

static lazy *apply(lowering *l, kerf_opcode opcode, lazy *a, lazy *b) {
  return lower_map(l, opcode, a->spec.dtype, (lazy *[]){a, b});
}

static lazy *part_of(lowering *l, const place *p, int part) {
  place half = lower_stretch(l, p, PARTS, part, 1);
  return lower_load(l, &half);
}

/* exp(-2 pi i row column step / length) for each row of `shape` and each of `count` columns, or its conjugate. */
static lazy *root_matrix(lowering *l, spec shape, int64_t count, int64_t step, int64_t length, bool is_inverse) {
  void *table;
  lazy *roots = lower_table(l, shape, &table);
  root_source source = open_roots(l, length, is_inverse);
  for (int64_t row = 0; source.low && row < shape.size[0]; row++) {
    for (int64_t column = 0; column < count; column++)
      set_root(table, shape.dtype, row * count + column, root_at(&source, row * column * step));
  }
  return roots;
}

/* The factors between the two steps, as [columns, rows, 1, 2]. The host would take longer over a large table than the
   device takes over the transform, so each is then the product of a coarse root and a fine one. */
static lazy *twiddles(lowering *l, kerf_dtype real, int64_t rows, int64_t columns, bool is_inverse) {
  int64_t length = rows * columns, fine = length <= MOST_LISTED_TWIDDLES ? columns : LEAST_FINE_ROOTS;
  while (fine * fine < columns) fine *= 2;
  int64_t coarse = (columns + fine - 1) / fine;
  lazy *roots = root_matrix(l, (spec){(dim[]){rows, 1, fine, 2}, real, 4, false}, fine, 1, length, is_inverse);
  if (coarse > 1 && l->status == KERF_OK) {
    static const double TURN[] = {-1, 1};
    spec shape = {(dim[]){rows, coarse, 1, 2}, real, 4, false};
    place far = lower_place(l, root_matrix(l, shape, coarse, fine, length, is_inverse));
    lazy *swapped = lower_view(l, roots, &(view){{0, 1, 2, 3}, {1, 1, 1, -1}, {0, 0, 0, 1}}, roots->spec);
    lazy *signs = lower_cast(l, lower_constant(l, (spec){(dim[]){2}, KERF_F64, 1, false}, TURN), real);
    lazy *times_i = lower_snapshot(l, apply(l, KERF_OP_MUL, swapped, signs));
    if (l->status) return roots;
    roots = lower_snapshot(l, apply(l, KERF_OP_ADD, apply(l, KERF_OP_MUL, roots, part_of(l, &far, 0)),
                                    apply(l, KERF_OP_MUL, times_i, part_of(l, &far, 1))));
  }
  roots = lower_reshape(l, roots, (spec){(dim[]){rows, coarse * fine, 2}, .rank = 3});
  return lower_view(l, roots, &(view){{1, 0, NEW_AXIS, 2}, {1, 1, 1, 1}},
                    (spec){(dim[]){columns, rows, 1, 2}, .rank = 4});
}

/* For a length with small factors. `to` gets the first of the points, each times its factor if there are any. */
static void transform(lowering *l, const place *to, const place *from, const place *factors, bool is_inverse) {
  if (l->status) return;
  int64_t length = points_of(from), rows = KERF_FOURIER_LENGTH;
  if (length <= KERF_FOURIER_LENGTH) {
    plan_short(l, to, from, factors, (kerf_fourier_plan){.length = length, .is_inverse = is_inverse});
    return;
  }
  while (length % rows || rows > length / rows) rows--;
  int64_t columns = length / rows;
  bool is_whole = points_of(to) == length;
  lazy *turns = twiddles(l, to->layout.spec.dtype, rows, columns, is_inverse);
  place middle = scratch_like(l, from, length), whole = is_whole ? *to : scratch_like(l, from, length);
  place down[3] = {fold(l, &middle, rows, columns, true), fold(l, from, rows, columns, true)};
  down[2] = repeated_like(l, turns, &down[0]);
  transform(l, &down[0], &down[1], &down[2], is_inverse);
  lower_flush(l);
  place across[] = {fold(l, &whole, columns, rows, true), fold(l, &middle, rows, columns, false),
                    fold(l, factors ? factors : &whole, columns, rows, true)};
  transform(l, &across[0], &across[1], factors ? &across[2] : NULL, is_inverse);
  lower_flush(l);
  if (!is_whole) copy_first_points(l, to, &whole);
}

/* The least number from `least` up whose prime factors are 2, 3 and 5. */
static int64_t quick_length(int64_t least) {
  int64_t best = INT64_MAX;
  for (int64_t fives = 1; fives < 2 * least; fives *= 5) {
    for (int64_t odd = fives; odd < 2 * least; odd *= 3) {
      int64_t n = odd;
      while (n < least) n *= 2;
      if (n < best) best = n;
    }
  }
  return best;
}

static void store_part(lowering *l, lazy *x, const place *to, int part) {
  place half = lower_stretch(l, to, PARTS, part, 1);
  lower_store(l, x, &half);
}

static void store_zeros(lowering *l, const place *to, int64_t first, int64_t count) {
  place stretch = lower_stretch(l, to, LINE, first, count);
  lower_store(l, lower_broadcast(l, lower_element(l, to->layout.spec.dtype, 0), stretch.layout.spec), &stretch);
}

static void store_product(lowering *l, const place *to, const place *a, const place *b) {
  if (is_real(a)) {
    lower_store(l, apply(l, KERF_OP_MUL, lower_load(l, a), lower_load(l, b)), to);
    return;
  }
  for (int part = 0; part < 2; part++) {
    lazy *of_real = apply(l, KERF_OP_MUL, part_of(l, a, 0), part_of(l, b, part));
    lazy *of_imaginary = apply(l, KERF_OP_MUL, part_of(l, a, 1), part_of(l, b, !part));
    store_part(l, apply(l, part ? KERF_OP_ADD : KERF_OP_SUB, of_real, of_imaginary), to, part);
  }
}

/* With c[k] = exp(-pi i k^2 / n), the transform of x is c times the convolution of x c with the conjugate of c. */
static void transform_by_chirp(lowering *l, const place *to, const place *from, bool is_inverse) {
  kerf_dtype real = to->layout.spec.dtype;
  int64_t n = points_of(from), length = quick_length(2 * n - 1);
  spec shape = {(dim[]){1, length, 1, 2}, real, RANK, false};
  void *forwards, *backwards;
  place chirp = lower_place(l, lower_table(l, shape, &forwards));
  place conjugate = lower_place(l, lower_table(l, shape, &backwards));
  root_source source = open_roots(l, 2 * n, is_inverse);
  if (l->status) return;
  memset(forwards, 0, (size_t)spec_bytes(&shape));
  memset(backwards, 0, (size_t)spec_bytes(&shape));
  double scale = is_inverse ? 1 / (double)n : 1;
  for (int64_t k = 0, square = 0; k < n; square += 2 * k + 1, k++) {
    if (square >= 2 * n) square -= 2 * n;
    root z = root_at(&source, square), mirror = {scale * z.re, -scale * z.im};
    set_root(forwards, real, k, z);
    set_root(backwards, real, k, mirror);
    set_root(backwards, real, k ? length - k : 0, mirror);
  }
  place response = scratch_like(l, &conjugate, length), padded = scratch_like(l, from, length);
  transform(l, &response, &conjugate, NULL, false);
  if (l->status) return;
  place start = lower_stretch(l, &padded, LINE, 0, n), first = lower_stretch(l, &chirp, LINE, 0, n);
  store_product(l, &start, from, &first);
  store_zeros(l, &padded, n, length - n);
  lower_flush(l);
  place spectrum = scratch_like(l, from, length), factors = repeated_like(l, lower_load(l, &response), &spectrum);
  transform(l, &spectrum, &padded, &factors, false);
  lower_flush(l);
  factors = repeated_like(l, lower_load(l, &chirp), &spectrum);
  transform(l, to, &spectrum, &factors, true);
}

/* All the points of a real line's spectrum, from the first half. Those that are their own conjugates are real. */
static place mirrored(lowering *l, const place *half, int64_t length) {
  place whole = scratch_like(l, half, length);
  if (l->status) return whole;
  int64_t given = points_of(half);
  place start = lower_stretch(l, &whole, LINE, 0, given), end = lower_stretch(l, &whole, LINE, given, length - given);
  view backwards;
  view_identity(&backwards, RANK);
  backwards.start[LINE] = length - given;
  backwards.step[LINE] = -1;
  place twins = lower_part(l, half, &backwards, end.layout.spec);
  lower_store(l, lower_load(l, half), &start);
  store_part(l, part_of(l, &twins, 0), &end, 0);
  store_part(l, apply(l, KERF_OP_NEG, part_of(l, &twins, 1), NULL), &end, 1);
  lower_flush(l);
  place imaginary = lower_stretch(l, &whole, PARTS, 1, 1);
  store_zeros(l, &imaginary, 0, 1);
  store_zeros(l, &imaginary, length / 2, length % 2 == 0);
  lower_flush(l);
  return whole;
}

typedef struct transforming {
  place from;
  int64_t length;
  bool is_inverse;
} transforming;

static void write_transformed(lowering *l, const void *job, const place *to) {
  const transforming *j = job;
  if ((is_real(to) || is_real(&j->from)) && j->length % 2 == 0 && is_short(j->length / 2)) {
    plan_short(l, to, &j->from, NULL,
               (kerf_fourier_plan){.length = j->length / 2, .is_inverse = j->is_inverse, .is_packed = true});
    return;
  }
  place from = is_real(to) ? mirrored(l, &j->from, j->length) : j->from;
  if (l->status) return;
  if (has_small_factors(j->length)) {
    transform(l, to, &from, NULL, j->is_inverse);
  } else {
    transform_by_chirp(l, to, &from, j->is_inverse);
  }
}

lazy *lower_fourier(lowering *l, lazy *x, int64_t length, bool is_inverse, spec shape) {
  /* The tables of roots are filled before the result is allocated, so this keeps a hopeless call quick. */
  if (length > MOST_POINTS) return lower_fail(l, "a line has %I points, and the limit is %I", length, MOST_POINTS);
  transforming job = {lower_place(l, x), length, is_inverse};
  return lower_defer(l, shape, write_transformed, &job, sizeof job);
}
