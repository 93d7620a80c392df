#include "shape/spec.h"

#include "shape/scan.h"
#include "shape/text.h"

enum { MAX_NESTING = 32 };

bool spec_fits(const spec *s) {
  int64_t bytes = dtype_width(s->dtype);
  for (int i = 0; i < s->rank; i++)
    if (s->size[i] < 0 || (s->size[i] && multiply_overflows(bytes, s->size[i], &bytes))) return false;
  return s->rank != UNRANKED && bytes < DIM_LIMIT;
}

dim spec_product(kerf_context *context, const spec *s, int first, int end) {
  dim product = 1;
  for (int i = first; i < end; i++) product = dim_multiply(context, product, s->size[i]);
  return product;
}

kerf_status dtype_parse(kerf_context *context, const char *name, size_t length, kerf_dtype *dtype) {
  if (dtype_from_name(name, length, dtype)) return KERF_OK;
  return fail(context, "unknown dtype %Q; use one of bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64", name,
              length);
}

typedef struct parser {
  kerf_context *context;
  const char *source, *at;
  int nesting;
  int64_t lost_sizes;
} parser;

static kerf_status expected(parser *p, const char *what) {
  if (!scan_peek(&p->at)) return fail(p->context, "can't read %q: expected %s at the end", p->source, what);
  return fail(p->context, "can't read %q: expected %s at %q", p->source, what, p->at);
}

static kerf_status parse_sum(parser *p, dim *d);

static kerf_status parse_factor(parser *p, dim *d) {
  *d = DIM_UNKNOWN;
  if (scan_token(&p->at, "?")) return KERF_OK;
  if (scan_token(&p->at, "(")) {
    if (++p->nesting > MAX_NESTING)
      return fail(p->context, "can't read %q: it nests more than %d deep", p->source, MAX_NESTING);
    TRY(parse_sum(p, d));
    p->nesting--;
    return scan_token(&p->at, ")") ? KERF_OK : expected(p, "\")\"");
  }
  if (scan_is_digit(*p->at))
    return scan_digits(&p->at, d) ? KERF_OK
                                  : fail(p->context, "can't read %q: a size does not fit in 64 bits", p->source);
  size_t length = scan_name_length(p->at);
  if (!length) return expected(p, "a size, a name or \"?\"");
  p->at += length;
  return dim_name(p->context, p->at - length, length, d);
}

static kerf_status parse_product(parser *p, dim *d) {
  TRY(parse_factor(p, d));
  for (;;) {
    bool down = scan_token(&p->at, "//"), exactly = !down && scan_token(&p->at, "/");
    if (!down && !exactly && !scan_token(&p->at, "*")) return KERF_OK;
    dim other;
    TRY(parse_factor(p, &other));
    if (((down || exactly) && other == 0) || (exactly && dim_never_divisible(p->context, *d, other)))
      return fail(p->context, "can't read %q: %D does not divide by %D", p->source, *d, other);
    *d = (down ? dim_divide_down : exactly ? dim_divide_exactly : dim_multiply)(p->context, *d, other);
  }
}

static kerf_status parse_sum(parser *p, dim *d) {
  *d = 0;
  bool minus = scan_token(&p->at, "-");
  do {
    dim part;
    TRY(parse_product(p, &part));
    *d = formula_add(p->context, *d, minus ? -1 : 1, part);
    minus = scan_token(&p->at, "-");
  } while (minus || scan_token(&p->at, "+"));
  return dim_check_lost(p->context, p->lost_sizes);
}

kerf_status dim_parse(kerf_context *context, const char *source, dim *d) {
  parser p = {context, source, source, 0, context->lost_sizes};
  TRY(parse_sum(&p, d));
  return scan_peek(&p.at) ? expected(&p, "the end") : KERF_OK;
}

static kerf_status parse_sizes(parser *p, spec *s, dim *size) {
  if (scan_token(&p->at, "*")) {
    s->rank = UNRANKED;
    return KERF_OK;
  }
  if (scan_peek(&p->at) == ']') return KERF_OK;
  do {
    if (s->rank == KERF_MAX_RANK)
      return fail(p->context, "can't read %q: the rank is at most %d", p->source, KERF_MAX_RANK);
    TRY(parse_sum(p, &size[s->rank]));
    if (dim_always_negative(p->context, size[s->rank]))
      return fail(p->context, "can't read %q: the size %D is negative; write ? for an unknown size", p->source,
                  size[s->rank]);
    s->rank++;
  } while (scan_token(&p->at, ","));
  return KERF_OK;
}

kerf_status spec_parse(kerf_context *context, const char *source, spec *s, dim *size) {
  parser p = {context, source, source, 0, context->lost_sizes};
  *s = (spec){.size = size};
  scan_peek(&p.at);
  size_t length = scan_name_length(p.at);
  if (!length) return expected(&p, "a dtype, as in \"f32[B, 3]\",");
  TRY(dtype_parse(context, p.at, length, &s->dtype));
  p.at += length;
  if (!scan_token(&p.at, "[")) return expected(&p, "\"[\", as in \"f32[B, 3]\",");
  TRY(parse_sizes(&p, s, size));
  if (!scan_token(&p.at, "]")) return expected(&p, "\",\" or \"]\"");
  return scan_peek(&p.at) ? expected(&p, "the end") : KERF_OK;
}
