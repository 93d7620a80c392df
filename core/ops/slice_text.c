/* Reading "2:5, ..., new, ?". */
#include "ops/slice.h"
#include "shape/scan.h"
#include "shape/text.h"

typedef struct parser {
  kerf_context *context;
  const char *source, *at;
  bool python;
  slice_argument argument;
  void *user;
} parser;

static kerf_status unexpected(parser *p) {
  const char *help =
      p->python ? "items are like 3, 1:5:2, ... and None" : "items are like 3, 2:5, ::-1, ?, ... and new";
  if (!scan_peek(&p->at)) return fail(p->context, "can't read %q: it ends too soon; %s", p->source, help);
  return fail(p->context, "can't read %q at %q: %s", p->source, p->at, help);
}

/* No size reaches DIM_LIMIT, so wherever a longer number is allowed, it acts as DIM_LIMIT does. */
static kerf_status parse_given(parser *p, char next, bool is_step, dim *d) {
  if (next == '?') {
    if (p->python) return unexpected(p);
    p->at++;
    return p->argument ? p->argument(p->user, is_step, d)
                       : fail(p->context, "%q has a ?, which needs t:slice(expression, values...)", p->source);
  }
  const char *start = p->at;
  if (!scan_is_digit(next)) {
    p->at++;
    if (!scan_is_digit(scan_peek(&p->at))) return unexpected(p);
  }
  scan_digits(&p->at, d);
  if (*d > DIM_LIMIT && !is_step && !p->python)
    return fail(p->context, "%Q is out of range", start, (size_t)(p->at - start));
  if (*d > DIM_LIMIT) *d = DIM_LIMIT;
  if (next == '-') *d = -*d;
  /* Lua writes (4 / 2) .. ":5" as "2.0:5". */
  if (!p->python && p->at[0] == '.' && p->at[1] == '0') p->at += 1 + strspn(p->at + 1, "0");
  return KERF_OK;
}

static inline kerf_status parse_number(parser *p, bool is_step, dim *d, bool *given) {
  char next = scan_peek(&p->at);
  *given = scan_is_digit(next) || next == '?' || next == '-' || next == '+';
  return *given ? parse_given(p, next, is_step, d) : KERF_OK;
}

static kerf_status parse_item(parser *p, slice_item *item) {
  *item = (slice_item){SLICE_INDEX, .step = 1};
  bool given;
  TRY(parse_number(p, false, &item->first, &given));
  if (scan_peek(&p->at) != ':') {
    if (given) return KERF_OK;
    item->form = scan_token(&p->at, "...") ? SLICE_ELLIPSIS : SLICE_NEW;
    return item->form == SLICE_ELLIPSIS || scan_token(&p->at, p->python ? "None" : "new") ? KERF_OK : unexpected(p);
  }
  p->at++;
  item->form = SLICE_RANGE | (given ? SLICE_HAS_FIRST : 0);
  TRY(parse_number(p, false, &item->last, &given));
  if (given) item->form |= SLICE_HAS_LAST;
  if (scan_peek(&p->at) != ':') return KERF_OK;
  p->at++;
  return parse_number(p, true, &item->step, &given);
}

static kerf_status parse_items(parser *p, slice_item *item, int *count) {
  *count = 0;
  if (p->python && scan_token(&p->at, "()")) return scan_peek(&p->at) ? unexpected(p) : KERF_OK;
  while (scan_peek(&p->at)) {
    if (*count == MAX_SLICE_ITEMS) return fail(p->context, "%q has more than %d items", p->source, MAX_SLICE_ITEMS);
    TRY(parse_item(p, &item[(*count)++]));
    if (scan_peek(&p->at) == ',') {
      p->at++;
    } else if (*p->at) {
      return unexpected(p);
    }
  }
  return KERF_OK;
}

kerf_status slice_parse(kerf_context *context, const char *source, slice_argument argument, void *user,
                        slice_item *item, int *count) {
  return parse_items(&(parser){context, source, source, false, argument, user}, item, count);
}

kerf_status slice_parse_python(kerf_context *context, const char *source, slice_item *item, int *count) {
  return parse_items(&(parser){context, source, source, true, NULL, NULL}, item, count);
}
