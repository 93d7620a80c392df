/* einops' notation: split axes into named parts, reorder those, and merge them again. */
#include "ops/op.h"
#include "shape/scan.h"
#include "shape/text.h"

enum { MAX_WORDS = 2 * KERF_MAX_RANK };

/* A name, or "...". */
typedef struct word {
  const char *text;
  size_t length;
  int part, parts; /* its stretch of the split shape */
} word;

/* A group is one axis, unless it is a bare "...". It holds the words from the previous group's `end` to its own. */
typedef struct side {
  word word[MAX_WORDS];
  int words, groups, end[MAX_WORDS];
  int bare_ellipsis; /* its group, or -1 */
  bool has_ellipsis;
} side;

typedef struct rearrangement {
  int rank;
  dim size[KERF_MAX_RANK];
  int8_t order[KERF_MAX_RANK];
} rearrangement;

static bool is_ellipsis(const word *w) { return w->text[0] == '.'; }

static word *find_word(side *s, const char *name, size_t length) {
  for (word *w = s->word; w < s->word + s->words; w++)
    if (w->length == length && memcmp(w->text, name, length) == 0) return w;
  return NULL;
}

static kerf_status refuse(call *c, const char *reason, const char *name, size_t length) {
  text t = text_open(c->context, c->context->error.text, sizeof c->context->error.text);
  text_add(&t, "in %q, ", c->attr[1].text);
  text_add(&t, reason, name, length);
  return KERF_INVALID;
}

static kerf_status parse_word(call *c, const char **at, side *s) {
  const char *start = *at;
  size_t length = strncmp(start, "...", 3) == 0 ? 3 : scan_name_length(start);
  if (scan_is_digit(*start)) {
    int64_t size;
    scan_digits(at, &size);
    return size == 1
               ? KERF_OK
               : refuse(c, "the axis %Q needs a name; only 1 may stand as a number", start, (size_t)(*at - start));
  }
  if (!length) return refuse(c, "%Q is not allowed; a pattern has names, \"...\", 1 and brackets", start, 1);
  if (find_word(s, start, length)) return refuse(c, "%Q appears twice on one side", start, length);
  if (s->words == MAX_WORDS) return refuse(c, "there are too many axes", NULL, 0);
  s->word[s->words++] = (word){start, length, 0, 0};
  s->has_ellipsis |= *start == '.';
  *at += length;
  return KERF_OK;
}

static kerf_status parse_side(call *c, const char *at, const char *end, side *s) {
  *s = (side){.bare_ellipsis = -1};
  bool open = false;
  while (scan_peek(&at) && at < end) {
    if (*at == '(' || *at == ')') {
      if (open == (*at == '(')) return refuse(c, open ? "brackets can't nest" : "a \")\" closes nothing", NULL, 0);
      open = *at++ == '(';
    } else {
      if (*at == '.' && !open) s->bare_ellipsis = s->groups;
      TRY(parse_word(c, &at, s));
    }
    if (open) continue;
    if (s->groups == MAX_WORDS) return refuse(c, "there are too many axes", NULL, 0);
    s->end[s->groups++] = s->words;
  }
  return open ? refuse(c, "a \"(\" is not closed", NULL, 0) : KERF_OK;
}

static kerf_status parse_pattern(call *c, side *left, side *right) {
  const char *pattern = c->attr[1].text, *arrow = strstr(pattern, "->");
  if (!arrow) return refuse(c, "\"->\" is missing", NULL, 0);
  TRY(parse_side(c, pattern, arrow, left));
  TRY(parse_side(c, arrow + 2, pattern + c->attr[1].length, right));
  if (left->has_ellipsis && left->bare_ellipsis < 0)
    return refuse(c, "\"...\" can be in brackets only on the right", NULL, 0);
  for (const word *w = left->word; w < left->word + left->words; w++)
    if (!find_word(right, w->text, w->length)) return refuse(c, "%Q is only on the left", w->text, w->length);
  for (const word *w = right->word; w < right->word + right->words; w++)
    if (!find_word(left, w->text, w->length)) return refuse(c, "%Q is only on the right", w->text, w->length);
  return KERF_OK;
}

/* Gives each word its stretch of the split shape, and fills in the sizes that the caller named. -1 marks the others. */
static kerf_status place_words(call *c, side *left, int hidden, rearrangement *r) {
  r->rank = 0;
  for (word *w = left->word; w < left->word + left->words; w++) {
    w->part = r->rank;
    w->parts = is_ellipsis(w) ? hidden : 1;
    r->rank += w->parts;
  }
  if (r->rank > KERF_MAX_RANK) return refuse(c, "there are more than 16 axes once all are split", NULL, 0);
  for (int i = 0; i < r->rank; i++) r->size[i] = -1;
  const attr *sizes = &c->attr[2];
  const char *name = sizes->text;
  for (int64_t i = 0; i < sizes->count; i++, name += strlen(name) + 1) {
    const word *w = find_word(left, name, strlen(name));
    if (!w || is_ellipsis(w)) return refuse(c, "there is no axis %Q, but it is given a size", name, strlen(name));
    if (dim_always_negative(c->context, sizes->item[i]))
      return refuse(c, "the size of %Q is negative", name, strlen(name));
    r->size[w->part] = sizes->item[i];
  }
  return KERF_OK;
}

static kerf_status split_axis(call *c, const spec *x, int axis, const word *first, const word *end, rearrangement *r) {
  kerf_context *context = c->context;
  const word *open = NULL;
  dim product = 1, size = x->size[axis];
  bool overflows = false;
  for (const word *w = first; w < end; w++) {
    dim part = r->size[w->part];
    if (part == -1 && open)
      return refuse(c, "two axes in one bracket have no size; give that of %Q", w->text, w->length);
    if (part == -1) {
      open = w;
      continue;
    }
    overflows |= product > 0 && part > INT64_MAX / product;
    product = dim_multiply(context, product, part);
  }
  if (open) TRY(call_quotient(c, size, product, &r->size[open->part]));
  if (overflows ||
      (open ? (product == 0 && r->size[open->part] == DIM_UNKNOWN) || dim_never_divisible(context, size, product)
            : dim_never_equal(context, size, product)))
    return fail(context, "in %q, axis %d of %S has size %D, which %s %D", c->attr[1].text, axis + 1, x, size,
                open ? "does not divide by" : "is not", product);
  return KERF_OK;
}

static kerf_status split_axes(call *c, const spec *x, side *left, int hidden, rearrangement *r) {
  TRY(place_words(c, left, hidden, r));
  for (int g = 0, axis = 0; g < left->groups; g++) {
    const word *first = &left->word[g ? left->end[g - 1] : 0];
    if (g != left->bare_ellipsis) TRY(split_axis(c, x, axis++, first, &left->word[left->end[g]], r));
    for (int i = 0; g == left->bare_ellipsis && i < hidden; i++) r->size[first->part + i] = x->size[axis++];
  }
  return KERF_OK;
}

static kerf_status merge_axes(call *c, side *left, const side *right, int hidden, rearrangement *r) {
  TRY(call_outputs(c, 1, call_input(c, 0)->dtype, right->groups + (right->bare_ellipsis < 0 ? 0 : hidden - 1)));
  dim *size = call_sizes(c, 0);
  for (int g = 0, at = 0, next = 0; g < right->groups; g++) {
    dim product = 1;
    for (; at < right->end[g]; at++) {
      const word *w = find_word(left, right->word[at].text, right->word[at].length);
      for (int part = w->part; part < w->part + w->parts; part++) {
        r->order[next++] = (int8_t)part;
        product = dim_multiply(c->context, product, r->size[part]);
        if (g == right->bare_ellipsis) *size++ = r->size[part];
      }
    }
    if (g != right->bare_ellipsis) *size++ = product;
  }
  return KERF_OK;
}

static kerf_status infer_rearrange(call *c) {
  side left = {0}, right = {0};
  TRY(parse_pattern(c, &left, &right));
  int named = left.groups - left.has_ellipsis;
  if (call_input(c, 0)->rank == UNRANKED && left.has_ellipsis) return call_unranked(c, call_input(c, 0)->dtype);
  spec x = spec_with_rank(call_input(c, 0), named < KERF_MAX_RANK ? named : KERF_MAX_RANK);
  if (left.has_ellipsis ? x.rank < named : x.rank != named)
    return fail(c->context, "%q has %s%d axes on its left, but %S has %d", c->attr[1].text,
                left.has_ellipsis ? "at least " : "", named, &x, x.rank);
  rearrangement *r = arena_take(&c->context->work, sizeof *r);
  if (!r) return KERF_NO_MEMORY;
  c->findings = r;
  TRY(split_axes(c, &x, &left, x.rank - named, r));
  return merge_axes(c, &left, &right, x.rank - named, r);
}

static lazy *lower_rearrange(lowering *l, const call *c, lazy *const *in) {
  const rearrangement *r = c->findings;
  spec parts = {r->size, c->out[0].spec.dtype, (int16_t)r->rank, false};
  if (!spec_fits(&parts)) return lower_fail(l, "its axes %S are too large", &parts);
  lazy *x = lower_reshape(l, in[0], parts);
  view v;
  dim size[KERF_MAX_RANK];
  view_identity(&v, r->rank);
  for (int k = 0; k < r->rank; k++) {
    v.from[k] = r->order[k];
    size[k] = r->size[r->order[k]];
  }
  parts.size = size;
  return lower_reshape(l, lower_view(l, x, &v, parts), c->out[0].spec);
}

const op op_rearrange = {"rearrange",
                         {SELF, {"pattern", PARAM_TEXT}, {"sizes", PARAM_NAMED_SIZES, OPTIONAL}},
                         infer_rearrange,
                         lower_rearrange,
                         .sharing = SHARES_IF_ABLE};
