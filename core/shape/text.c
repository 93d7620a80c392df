#include "shape/text.h"

#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "shape/symbol.h"

enum { QUOTED_BYTES = 100, LISTED_ITEMS = 16 };

text text_open(const kerf_context *context, char *buffer, size_t capacity) {
  buffer[0] = '\0';
  return (text){context, buffer, capacity, 0};
}

static void add_bytes(text *t, const char *bytes, size_t count) {
  if (count > t->capacity - 1 - t->length) count = t->capacity - 1 - t->length;
  memcpy(t->start + t->length, bytes, count);
  t->length += count;
  t->start[t->length] = '\0';
}

static void add_string(text *t, const char *string) { add_bytes(t, string, strlen(string)); }

static void add_integer(text *t, int64_t integer) {
  char digits[24];
  add_bytes(t, digits, (size_t)snprintf(digits, sizeof digits, "%lld", (long long)integer));
}

static void add_number(text *t, number n) {
  char digits[32];
  if (n.dtype == KERF_F64) {
    /* With few digits, 0.1 * 3 * 10 would seem to be the whole number that it is refused for not being. */
    double whole = round(n.real);
    bool seems_whole = n.real != whole && fabs(n.real - whole) < 1e-13 * fabs(whole);
    add_bytes(t, digits, (size_t)snprintf(digits, sizeof digits, "%.*g", seems_whole ? 17 : 14, n.real));
  } else if (n.dtype == KERF_BOOL) {
    add_string(t, n.integer ? "true" : "false");
  } else {
    add_integer(t, n.integer);
  }
}

static void add_quoted(text *t, const char *string, size_t length) {
  add_string(t, "\"");
  for (size_t i = 0; i < length && i < QUOTED_BYTES; i++) {
    unsigned char byte = (unsigned char)string[i];
    char escape[8];
    if (byte >= ' ' && byte <= '~') {
      add_bytes(t, &string[i], 1);
    } else {
      add_bytes(t, escape, (size_t)snprintf(escape, sizeof escape, "\\x%02X", byte));
    }
  }
  add_string(t, length > QUOTED_BYTES ? "...\"" : "\"");
}

static void add_dim(text *t, dim d);

static void add_operand(text *t, dim d) {
  bool bare = d >= 0 || dim_is_name(t->context, d);
  text_add(t, bare ? "%D" : "(%D)", d);
}

static void add_term(text *t, const term *part, bool first) {
  int64_t size = part->coefficient < 0 ? -part->coefficient : part->coefficient;
  add_string(t, part->coefficient < 0 ? "-" : first ? "" : "+");
  bool started = size != 1 || !part->factor[0];
  if (started) add_integer(t, size);
  bool alone = !started && !part->factor[1] && !(first && part->coefficient < 0);
  for (int k = 0; k < MAX_FACTORS && part->factor[k]; k++, started = true) {
    if (started) add_string(t, "*");
    (alone ? add_dim : add_operand)(t, symbol_dim(part->factor[k]));
  }
}

static void add_polynomial(text *t, const polynomial *p) {
  bool bracketed = p->denominator != 1 && p->count > 1, first = true;
  if (bracketed) add_string(t, "(");
  for (int negative = 0; negative < 2; negative++) {
    for (int i = 0; i < p->count; i++) {
      if ((p->term[i].coefficient < 0) != negative) continue;
      add_term(t, &p->term[i], first);
      first = false;
    }
  }
  if (p->denominator != 1) text_add(t, bracketed ? ")/%I" : "/%I", p->denominator);
}

static void add_dim(text *t, dim d) {
  if (t->length + 1 == t->capacity) return; /* nested formulas can be very long */
  if (dim_known(d) || dim_is_anonymous(t->context, d)) {
    dim_known(d) ? add_integer(t, d) : add_string(t, "?");
    return;
  }
  const symbol *s = symbol_get(t->context, symbol_of(d));
  if (s->kind == SYMBOL_NAME) {
    add_string(t, s->data);
  } else if (s->kind == SYMBOL_FLOOR) {
    add_operand(t, ((const dim *)s->data)[0]);
    add_string(t, "//");
    add_operand(t, ((const dim *)s->data)[1]);
  } else {
    polynomial p;
    polynomial_of(t->context, d, &p);
    add_polynomial(t, &p);
  }
}

static void add_dims(text *t, const dim *item, int64_t count) {
  for (int64_t i = 0; i < count && i < LISTED_ITEMS; i++) text_add(t, i ? ", %D" : "%D", item[i]);
  if (count > LISTED_ITEMS) text_add(t, ", ... (%I in all)", count);
}

static void add_spec(text *t, const spec *s) {
  text_add(t, s->rank == UNRANKED ? "%T[*" : "%T[", s->dtype);
  add_dims(t, s->size, s->rank);
  add_string(t, "]");
}

static void add_argument(text *t, char code, va_list *arguments) {
  const void *pointer = strchr("sqQSL", code) ? va_arg(*arguments, const void *) : "";
  switch (code) {
    case 's': add_string(t, pointer); break;
    case 'q': add_quoted(t, pointer, strlen(pointer)); break;
    case 'Q': add_quoted(t, pointer, va_arg(*arguments, size_t)); break;
    case 'S': add_spec(t, pointer); break;
    case 'd': add_integer(t, va_arg(*arguments, int)); break;
    case 'I': add_integer(t, va_arg(*arguments, int64_t)); break;
    case 'N': add_number(t, va_arg(*arguments, number)); break;
    case 'D': add_dim(t, va_arg(*arguments, dim)); break;
    case 'T': add_string(t, dtype_name((kerf_dtype)va_arg(*arguments, int))); break;
    case 'L':
      add_string(t, "{");
      add_dims(t, pointer, va_arg(*arguments, int64_t));
      add_string(t, "}");
      break;
    default: add_bytes(t, &code, 1);
  }
}

void text_add_list(text *t, const char *format, va_list arguments) {
  va_list rest;
  va_copy(rest, arguments);
  for (const char *mark; (mark = strchr(format, '%')); format = mark + 2) {
    add_bytes(t, format, (size_t)(mark - format));
    add_argument(t, mark[1], &rest);
  }
  add_string(t, format);
  va_end(rest);
}

void text_add(text *t, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_add_list(t, format, arguments);
  va_end(arguments);
}

void text_set_error(kerf_context *context, const char *format, ...) {
  kerf_error error;
  text t = text_open(context, error.text, sizeof error.text);
  va_list arguments;
  va_start(arguments, format);
  text_add_list(&t, format, arguments);
  va_end(arguments);
  context->error = error;
}
