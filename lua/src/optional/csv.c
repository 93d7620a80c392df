/* The fast half of the CSV reader and writer. What a file means is decided in lua/kerf/io/csv*.lua. */
#include <errno.h>
#include <iconv.h>
#include <strings.h>

#include "csv_number.h"
#include "csv_rows.h"

enum { QUOTED_BYTES = 60, MOST_COLUMNS = 1 << 21 };

/* A cell to quote in a message. */
typedef struct place {
  int64_t line, column;
  size_t length;
  char text[QUOTED_BYTES];
} place;

static int64_t integer_field(lua_State *L, const char *key, int64_t absent) {
  lua_getfield(L, 2, key);
  int64_t value = lua_isnil(L, -1) ? absent : lua_tointeger(L, -1);
  lua_pop(L, 1);
  luaL_argcheck(L, value >= 0, 2, key);
  return value;
}

static char character_field(lua_State *L, const char *key) {
  lua_getfield(L, 2, key);
  char value = lua_type(L, -1) == LUA_TSTRING ? *lua_tostring(L, -1) : 0;
  lua_pop(L, 1);
  return value;
}

static number_type check_type(lua_State *L) {
  int64_t width = integer_field(L, "width", 0);
  char family = character_field(L, "dtype");
  bool known = width == 4 || width == 8 || (family != 'f' && (width == 1 || width == 2));
  luaL_argcheck(L, known, 2, "no such dtype");
  lua_getfield(L, 2, "overflow");
  number_type type = {family, (int)width, lua_tonumber(L, -1)};
  lua_pop(L, 1);
  return type;
}

/* The reading functions all start with (source, { start, delimiter, longest_cell, ... }). */
static rows check_rows(lua_State *L, codec_failure *failure) {
  luaL_checktype(L, 2, LUA_TTABLE);
  return (rows){
      .cursor = {stream_check(L, 1), integer_field(L, "start", 0), failure},
      .delimiter = character_field(L, "delimiter"),
      .longest_cell = (size_t)integer_field(L, "longest_cell", 0),
  };
}

/* A sample goes to a stream as text, because a Lua error inside libcsv's callbacks would leak its buffer. Each cell is
   a letter for its kind, its text and a NUL. Each row ends with "=", its line and a NUL. */
typedef struct sampler {
  rows rows;
  codec_cursor output;
  int64_t header, first; /* the lines that the script gave, or 0 */
  int64_t kept_rows, kept_cells; /* since the start, and again since the first line of data */
  int64_t whole_bytes; /* of the output, up to the last row's end */
  bool skips, filled, too_wide;
} sampler;

/* A few very wide rows are as good a sample as many narrow ones. */
static bool has_enough(const sampler *self) {
  enum { MOST_ROWS = 200, FEWEST_ROWS = 4, MOST_CELLS = 1 << 16 };
  bool is_large = self->kept_cells > MOST_CELLS || (size_t)self->output.position > self->rows.longest_cell;
  return self->kept_rows >= (is_large ? FEWEST_ROWS : MOST_ROWS);
}

static void sample_cell(rows *base, const char *text, size_t length) {
  sampler *self = (sampler *)base;
  rows_count_breaks(base, text, length);
  if (!base->column) self->skips = has_enough(self) && base->line != self->header;
  if (self->skips) return;
  number value;
  char kind = length ? "nmnbt"[number_parse(text, length, 0, &value)] : 'e';
  self->filled |= length > 0;
  cursor_write(&self->output, &kind, 1);
  cursor_write(&self->output, text, strnlen(text, length));
  cursor_write(&self->output, "", 1);
  base->stopped = self->too_wide = base->column >= MOST_COLUMNS;
}

static void sample_row(rows *base) {
  sampler *self = (sampler *)base;
  char end[NUMBER_TEXT_BYTES];
  if (self->filled) {
    cursor_write(&self->output, end, 1 + (size_t)snprintf(end, sizeof end, "=%jd", (intmax_t)base->line));
    self->kept_rows++, self->kept_cells += base->column;
    self->whole_bytes = self->output.position;
  }
  self->filled = false, self->output.position = self->whole_bytes;
  int64_t next = base->line + base->breaks + 1;
  int64_t data = self->first ? self->first : self->header + 1;
  if (base->line < data && next >= data) self->kept_rows = self->kept_cells = 0;
  base->stopped = has_enough(self) && next > self->header && next > data;
}

/* sample(source, plan, sink, header, first) -> the sample's length, then the problem, if any, and its line. It has
   rows that are not empty: those at the start, the header, and those from the first line of data. */
static int sample(lua_State *L) {
  codec_failure failure = {0};
  sampler self = {
      .rows = check_rows(L, &failure),
      .output = {stream_check(L, 3), 0, &failure},
      .header = luaL_checkinteger(L, 4),
      .first = luaL_checkinteger(L, 5),
  };
  self.rows.on_cell = sample_cell, self.rows.on_row = sample_row;
  const char *problem = rows_scan(&self.rows);
  lua_pushinteger(L, (lua_Integer)self.whole_bytes);
  lua_pushstring(L, self.too_wide ? "wide" : problem);
  lua_pushinteger(L, (lua_Integer)self.rows.line);
  return codec_finish(L, &failure, 3);
}

/* estimate(source, { ..., first, last }) -> about the number of rows */
static int estimate(lua_State *L) {
  codec_failure failure = {0};
  rows self = check_rows(L, &failure);
  int64_t first = integer_field(L, "first", 1), last = integer_field(L, "last", INT64_MAX);
  lua_pushinteger(L, (lua_Integer)rows_estimate(&self, first, last));
  return codec_finish(L, &failure, 1);
}

typedef struct reader {
  rows rows;
  int64_t first, last; /* lines */
  int64_t columns; /* that each row has, not counting empty ones after them */
  const int64_t *slots; /* each column's place in `row`, or -1 */
  uint8_t *row;
  size_t row_bytes;
  number_type type;
  char decimal;
  stream_elements output;
  int64_t count;
  int64_t filled; /* the position of the row's last cell that is not empty */
  bool hashed, spaced; /* the row starts with "#", and with "# " */
  const char *problem;
  place culprit, clues[CLUE_COUNT];
  place total; /* the first cell that labels a row as a total */
  int64_t last_row; /* its line */
} reader;

static void remember(place *where, const rows *at, const char *text, size_t length) {
  *where = (place){at->line, at->column + 1, length < QUOTED_BYTES ? length : QUOTED_BYTES, {0}};
  memcpy(where->text, text, where->length);
}

static bool is_total(const char *text, size_t length) {
  static const char *const labels[] = {"total", "totals", "grand total", "sum", "average", "mean"};
  length -= length && text[length - 1] == ':';
  for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
    if (strlen(labels[i]) == length && strncasecmp(labels[i], text, length) == 0) return true;
  return false;
}

static void read_cell(rows *base, const char *text, size_t length) {
  reader *self = (reader *)base;
  if (!self->filled && !self->total.line && base->line >= self->first && length && (unsigned char)*text > '9' &&
      is_total(text, length))
    remember(&self->total, base, text, length);
  if (length) self->filled = base->column + 1;
  if (!base->column) {
    self->hashed = length && text[0] == '#';
    self->spaced = self->hashed && (length == 1 || text[1] == ' ');
  }
  if (base->line < self->first || base->column >= self->columns || self->slots[base->column] < 0) {
    rows_count_breaks(base, text, length);
    return;
  }
  number value;
  cell_kind kind = number_parse(text, length, self->decimal, &value);
  if (value.clue && !self->clues[value.clue].line) remember(&self->clues[value.clue], base, text, length);
  const char *problem = number_store(kind, &value, self->type, self->row + self->slots[base->column]);
  if (!problem || self->problem) return;
  self->problem = problem;
  remember(&self->culprit, base, text, length);
}

/* A problem in a cell counts only once its row proves to be neither empty nor a comment. */
static void read_row(rows *base) {
  reader *self = (reader *)base;
  bool fits = base->column >= self->columns && self->filled <= self->columns;
  /* Without the space it may be a spreadsheet's error, such as #REF!, so it must be alone on its line. */
  bool comment =
      self->spaced ? !fits || (self->problem && self->culprit.column == 1) : self->hashed && !fits && base->column == 1;
  /* In a single column, "" is how writers tell a missing value from a blank line. */
  bool blank = !self->filled && !(self->columns == 1 && base->column == 1);
  if (base->line < self->first || blank || comment) {
    self->problem = NULL;
  } else if (!fits) {
    self->problem = "cells";
    self->culprit = (place){.line = base->line, .column = base->column < self->columns ? base->column : self->filled};
  } else if (!self->problem) {
    self->last_row = base->line;
    size_t offset = (size_t)self->count++ * self->row_bytes;
    if (offset + self->row_bytes <= self->output.bytes) memcpy(self->output.data + offset, self->row, self->row_bytes);
  }
  self->filled = 0, self->hashed = self->spaced = false;
  base->stopped = self->problem || base->line + base->breaks >= self->last;
}

/* Turns the list of chosen columns into each column's slot. */
static void choose_columns(lua_State *L, reader *self, int list) {
  luaL_checktype(L, list, LUA_TTABLE);
  size_t chosen = lua_rawlen(L, list);
  luaL_argcheck(L, self->columns < INT32_MAX && chosen > 0 && chosen <= (size_t)self->columns, list, "wrong length");
  self->row_bytes = chosen * (size_t)self->type.width;
  int64_t *slots = lua_newuserdata(L, (size_t)self->columns * sizeof *slots + self->row_bytes);
  self->slots = memset(slots, -1, (size_t)self->columns * sizeof *slots);
  self->row = memset(slots + self->columns, 0, self->row_bytes);
  for (size_t i = 0; i < chosen; i++) {
    lua_rawgeti(L, list, (int)i + 1);
    lua_Integer column = lua_tointeger(L, -1);
    luaL_argcheck(L, column >= 1 && column <= self->columns, list, "no such column");
    slots[column - 1] = (int64_t)i * self->type.width;
    lua_pop(L, 1);
  }
}

static void set_place(lua_State *L, const char *key, const place *where) {
  lua_newtable(L);
  codec_set_integer(L, "line", where->line);
  codec_set_integer(L, "column", where->column);
  lua_pushlstring(L, where->text, where->length);
  lua_setfield(L, -2, "text");
  lua_setfield(L, -2, key);
}

/* read(source, { ..., first, last, columns, dtype, width, decimal }, chosen [, tensor]) -> { rows, problem, culprit,
   and the first number that gave each clue }. Rows that the tensor has no room for are checked and counted. */
static int read_table(lua_State *L) {
  static const char *const clues[] = {
      NULL, "point", "comma", "doubtful_point", "doubtful_comma", "point_groups", "comma_groups",
  };
  codec_failure failure = {0};
  lua_settop(L, 4);
  reader self = {.rows = check_rows(L, &failure)};
  self.rows.on_cell = read_cell, self.rows.on_row = read_row;
  self.first = integer_field(L, "first", 1), self.last = integer_field(L, "last", INT64_MAX);
  self.columns = integer_field(L, "columns", 0);
  self.type = check_type(L);
  self.decimal = character_field(L, "decimal");
  choose_columns(L, &self, 3);
  if (!lua_isnil(L, 4)) self.output = stream_check_elements(L, 4, STREAM_TO_WRITE);
  const char *problem = rows_scan(&self.rows);
  if (problem) self.problem = problem, self.culprit = (place){.line = self.rows.line, .column = self.rows.column + 1};
  /* A label that other rows have too is a category, and a script that gives the last line has seen it. */
  if (!self.problem && self.count > 1 && self.total.line == self.last_row && self.last == INT64_MAX)
    self.problem = "total", self.culprit = self.total;
  lua_newtable(L);
  codec_set_integer(L, "rows", self.count);
  lua_pushstring(L, self.problem);
  lua_setfield(L, -2, "problem");
  set_place(L, "culprit", &self.culprit);
  for (int clue = CLUE_NONE + 1; clue < CLUE_COUNT; clue++)
    if (self.clues[clue].line) set_place(L, clues[clue], &self.clues[clue]);
  return codec_finish(L, &failure, 1);
}

/* is_text(cell) -> whether it would be read as neither a number nor a missing one */
static int is_text(lua_State *L) {
  size_t length;
  const char *text = luaL_checklstring(L, 1, &length);
  number value;
  lua_pushboolean(L, number_parse(text, length, 0, &value) == CELL_TEXT);
  return 1;
}

/* from_utf16(source, sink): the source starts with a byte order mark. */
static int from_utf16(lua_State *L) {
  codec_failure failure = {0};
  codec_cursor input = {stream_check(L, 1), 0, &failure}, output = {stream_check(L, 2), 0, &failure};
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)converter == -1) return stream_raise(L, strerror(errno));
  char wide[1 << 13], narrow[2 * sizeof wide];
  for (size_t bytes; (bytes = cursor_read_some(&input, wide, sizeof wide));) {
    char *from = wide, *to = narrow;
    size_t left = bytes, room = sizeof narrow;
    iconv(converter, &from, &left, &to, &room);
    cursor_write(&output, narrow, sizeof narrow - room);
    if (left == bytes) codec_note(&failure, "it starts as UTF-16 text, but is damaged or truncated");
    input.position -= (int64_t)left;
  }
  iconv_close(converter);
  return codec_finish(L, &failure, 0);
}

/* write(sink, { dtype, width, columns, delimiter, decimal }, bytes, column) -> the next column, counted from 0 */
static int write_cells(lua_State *L) {
  codec_failure failure = {0};
  luaL_checktype(L, 2, LUA_TTABLE);
  number_type type = check_type(L);
  int64_t columns = integer_field(L, "columns", 1), column = luaL_checkinteger(L, 4);
  luaL_argcheck(L, column >= 0 && column < columns, 4, "no such column");
  char delimiter = character_field(L, "delimiter"), decimal = character_field(L, "decimal"), text[1 << 15];
  size_t bytes, length = 0;
  const char *elements = luaL_checklstring(L, 3, &bytes);
  codec_cursor output = {stream_check(L, 1), stream_check(L, 1)->size, &failure};
  for (size_t at = 0; at + (size_t)type.width <= bytes && !failure.reason[0]; at += (size_t)type.width) {
    size_t cell = number_format(elements + at, type, text + length);
    char *mark = decimal == ',' ? memchr(text + length, '.', cell) : NULL;
    if (mark) *mark = ',';
    length += cell;
    if (++column == columns) column = 0;
    text[length++] = column ? delimiter : '\n';
    if (length > sizeof text - 2 * NUMBER_TEXT_BYTES) cursor_write(&output, text, length), length = 0;
  }
  cursor_write(&output, text, length);
  lua_pushinteger(L, (lua_Integer)column);
  return codec_finish(L, &failure, 1);
}

CODEC_API int luaopen_kerf_csv(lua_State *L);
int luaopen_kerf_csv(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"sample", sample},         {"estimate", estimate}, {"read", read_table}, {"is_text", is_text},
      {"from_utf16", from_utf16}, {"write", write_cells}, {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
