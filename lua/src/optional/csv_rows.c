#include "csv_rows.h"

enum { LEAST_PORTION = 1 << 10, USUAL_PORTION = 1 << 16 };

typedef enum outcome { FOUND, NEEDS_MORE, MALFORMED } outcome;

static inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
static inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }
static inline bool is_no_break_space(const char *text) { return text[0] == '\xC2' && text[1] == '\xA0'; }
static inline bool is_drained(const rows *self) { return self->cursor.position >= self->cursor.stream->size; }

void cell_trim(cell *self) {
  const char *text = self->text, *end = text + self->length;
  while (text < end && (is_blank(*text) || (end - text > 1 && is_no_break_space(text)))) text += 2 - is_blank(*text);
  while (text < end && (is_blank(end[-1]) || (end - text > 1 && is_no_break_space(end - 2))))
    end -= 2 - is_blank(end[-1]);
  self->text = text, self->length = (size_t)(end - text);
}

void rows_close(rows *self) {
  if (self->window) self->heap.release(self->heap.context, self->window, self->capacity + 1);
  self->window = self->at = self->end = NULL;
}

/* Keeps the unread bytes and adds at least as many, so that scanning a long cell again and again stays linear. A line
   end follows them, at which every scan stops. */
static bool refill(rows *self) {
  size_t kept = self->window ? (size_t)(self->end - self->at) : 0;
  if (kept > self->longest_cell + USUAL_PORTION) return self->problem = "long", false;
  size_t portion = self->portion && self->portion < USUAL_PORTION ? self->portion + LEAST_PORTION : USUAL_PORTION;
  uint64_t left = is_drained(self) ? 0 : (uint64_t)(self->cursor.stream->size - self->cursor.position);
  if (portion < kept) portion = kept;
  if (portion > left) portion = (size_t)left;
  if (!self->window || kept + portion > self->capacity) {
    size_t capacity = kept + portion + LEAST_PORTION;
    char *window = self->heap.allocate(self->heap.context, capacity + 1);
    if (!window) return codec_note(self->cursor.failure, STREAM_NO_MEMORY);
    if (kept) memcpy(window, self->at, kept);
    rows_close(self);
    self->window = window, self->capacity = capacity;
  } else {
    memmove(self->window, self->at, kept);
  }
  self->at = self->window;
  self->end = self->at + kept + cursor_read_some(&self->cursor, self->at + kept, portion);
  *self->end = '\n';
  return !self->cursor.failure->reason[0];
}

bool rows_next(rows *self) {
  if (self->problem || self->cursor.failure->reason[0]) return false;
  if (self->column) self->line += 1 + self->breaks;
  self->column = self->breaks = 0;
  if (self->at == self->end && !refill(self)) return false;
  self->offset = self->cursor.position - (self->end - self->at);
  return self->at < self->end;
}

static inline char *skip_blanks(const rows *self, char *at) {
  while (*at == ' ' || (*at == '\t' && self->delimiter != '\t')) at++;
  return at;
}

/* Takes the delimiter or the line end that must come at `stop`. */
static inline outcome take_ending(rows *self, char *stop, cell *out) {
  char *next = skip_blanks(self, stop);
  if (self->end - next < 2 && !is_drained(self)) return NEEDS_MORE;
  out->ends_row = is_line_end(*next);
  if (!out->ends_row && (self->delimiter == ' ' ? next == stop : *next != self->delimiter)) return MALFORMED;
  if (next < self->end && (out->ends_row || self->delimiter != ' '))
    next += 1 + (next[0] == '\r' && next + 1 < self->end && next[1] == '\n');
  self->at = next;
  return FOUND;
}

static inline outcome take_bare(rows *self, char *start, cell *out) {
  char delimiter = self->delimiter, other = delimiter == ' ' ? '\t' : delimiter, *stop = start;
  while (*stop != delimiter && ((unsigned char)*stop > '\r' || !(is_line_end(*stop) || *stop == other))) stop++;
  *out = (cell){start, (size_t)(stop - start), false, false};
  if (stop > start && ((signed char)*start < 0 || (signed char)stop[-1] <= ' ')) cell_trim(out);
  return take_ending(self, stop, out);
}

/* A quote inside the cell follows `escape`, which is another quote or a backslash. */
static outcome take_quoted(rows *self, char *start, char escape, cell *out, int64_t *breaks) {
  char *stop = start;
  bool has_tab = false, has_escape = false;
  for (*breaks = 0; stop < self->end; stop++) {
    if (*stop == escape && stop[1] == '"') {
      stop++, has_escape = true;
    } else if (*stop == '"') {
      break;
    } else if ((unsigned char)*stop <= '\r') {
      *breaks += *stop == '\r' || (*stop == '\n' && stop[-1] != '\r');
      has_tab |= *stop == '\t';
    }
  }
  if (stop == self->end) return is_drained(self) ? MALFORMED : NEEDS_MORE;
  outcome result = take_ending(self, stop + 1, out);
  if (result != FOUND) return result;
  if (*breaks && has_tab && self->quotes == QUOTES_WARILY) self->problem = "merged";
  char *to = has_escape ? start : stop;
  for (const char *from = to; from < stop; from++) {
    from += *from == escape && from + 1 < stop && from[1] == '"';
    *to++ = *from;
  }
  *out = (cell){start, (size_t)(to - start), true, out->ends_row};
  self->breaks += *breaks;
  return FOUND;
}

/* Quotes that don't enclose the cell, as in `"Big" day`, are just characters, provided that they close on their line.
   R's write.table escapes a quote with a backslash. */
static outcome take_with_quote(rows *self, char *start, cell *out) {
  int64_t breaks, others;
  outcome result = take_quoted(self, start + 1, '"', out, &breaks);
  if (result == MALFORMED) result = take_quoted(self, start + 1, '\\', out, &others);
  if (result != MALFORMED) return result;
  if (breaks || !memchr(start + 1, '"', (size_t)(self->end - start - 1))) return self->problem = "quote", MALFORMED;
  return take_bare(self, start, out);
}

bool rows_cell(rows *self, cell *out) {
  for (;;) {
    char *start = skip_blanks(self, self->at);
    bool has_quote = *start == '"' && self->quotes != QUOTES_NEVER;
    if ((has_quote ? take_with_quote(self, start, out) : take_bare(self, start, out)) != NEEDS_MORE) break;
    if (!refill(self)) return false;
  }
  self->column++;
  if (!self->problem && out->length > self->longest_cell) self->problem = "long";
  return !self->problem;
}

/* Each byte is searched once for each kind of line end, however the two are mixed. */
static const char *find_next(const char *found, const char *at, const char *end, char wanted) {
  if (found && found >= at) return found;
  found = memchr(at, wanted, (size_t)(end - at));
  return found ? found : end;
}

int64_t rows_estimate(rows *self, int64_t first, int64_t last) {
  char chunk[1 << 13], previous = 0;
  int64_t count = 0, line = 1;
  bool filled = false;
  for (size_t bytes; line <= last && (bytes = cursor_read_some(&self->cursor, chunk, sizeof chunk));) {
    const char *end = chunk + bytes, *feed = NULL, *carriage = NULL;
    for (const char *at = chunk; at < end; previous = *at++) {
      if (*at == '\n' || *at == '\r') {
        line += *at == '\r' || previous != '\r';
        filled = false;
      } else if (filled) {
        feed = find_next(feed, at, end, '\n'), carriage = find_next(carriage, at, end, '\r');
        at = (feed < carriage ? feed : carriage) - 1;
      } else if (!is_blank(*at) && *at != self->delimiter && *at != '"') {
        filled = true;
        count += line >= first && line <= last;
      }
    }
  }
  return count;
}
