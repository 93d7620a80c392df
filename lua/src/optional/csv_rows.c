#include "csv_rows.h"

#include <csv.h>

enum { CHUNK_BYTES = 1 << 15 };

static inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

static inline bool is_no_break_space(const char *text) { return text[0] == '\xC2' && text[1] == '\xA0'; }

/* libcsv trims outside quotes only, and knows no no-break space. */
static void on_cell(void *data, size_t length, void *user) {
  rows *self = user;
  const char *text = data ? data : "", *end = text + length;
  if (self->stopped) return;
  while (text < end && (is_blank(*text) || (end - text > 1 && is_no_break_space(text)))) text += 2 - is_blank(*text);
  while (text < end && (is_blank(end[-1]) || (end - text > 1 && is_no_break_space(end - 2))))
    end -= 2 - is_blank(end[-1]);
  if (text == end && self->delimiter == ' ') return;
  self->on_cell(self, text, (size_t)(end - text));
  self->column++;
}

static void on_row(int terminator, void *user) {
  rows *self = user;
  bool ends_crlf = terminator == '\n' && self->after_return && !self->column;
  self->after_return = terminator == '\r';
  if (self->stopped || ends_crlf) return;
  self->on_row(self);
  if (self->stopped) return;
  self->line += 1 + self->breaks;
  self->column = self->breaks = 0;
}

void rows_count_breaks(rows *self, const char *text, size_t length) {
  for (size_t i = 0; i < length; i++)
    self->breaks += text[i] == '\r' || (text[i] == '\n' && (!i || text[i - 1] != '\r'));
}

static const char *scan_chunks(rows *self, struct csv_parser *parser) {
  char chunk[CHUNK_BYTES];
  for (size_t bytes; !self->stopped && (bytes = cursor_read_some(&self->cursor, chunk, sizeof chunk));) {
    if (csv_parse(parser, chunk, bytes, on_cell, on_row, self) != bytes)
      codec_note(self->cursor.failure, csv_strerror(csv_error(parser)));
    if (!self->stopped && csv_get_buffer_size(parser) > self->longest_cell + CHUNK_BYTES) return "long";
  }
  if (self->stopped || self->cursor.failure->reason[0]) return NULL;
  /* Strict only now: a stray quote inside a cell is just a character, but an open one has swallowed rows. */
  csv_set_opts(parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
  return csv_fini(parser, on_cell, on_row, self) == 0 ? NULL : "quote";
}

const char *rows_scan(rows *self) {
  struct csv_parser parser;
  csv_init(&parser, CSV_REPALL_NL);
  csv_set_delim(&parser, (unsigned char)self->delimiter);
  csv_set_blk_size(&parser, CHUNK_BYTES);
  self->line = 1;
  const char *problem = scan_chunks(self, &parser);
  csv_free(&parser);
  return problem;
}

/* Each byte is searched once for each kind of line end, however the two are mixed. */
static const char *find_next(const char *found, const char *at, const char *end, char wanted) {
  if (found && found >= at) return found;
  found = memchr(at, wanted, (size_t)(end - at));
  return found ? found : end;
}

int64_t rows_estimate(rows *self, int64_t first, int64_t last) {
  char chunk[CHUNK_BYTES], previous = 0;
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
