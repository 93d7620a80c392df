/* Writes the rows of a matrix, or of columns of numbers, dates and text. */
#include "csv_date.h"
#include "csv_guard.h"
#include "csv_plan.h"

typedef struct writer {
  codec_cursor output;
  char delimiter, decimal;
  bool is_single; /* the table has one column */
  size_t length;
  char text[1 << 13];
} writer;

static void open_writer(lua_State *L, writer *self, codec_failure *failure) {
  luaL_checktype(L, PLAN, LUA_TTABLE);
  self->delimiter = character_field(L, PLAN, "delimiter"), self->decimal = character_field(L, PLAN, "decimal");
  self->is_single = integer_field(L, PLAN, "columns", 1) == 1;
  self->output = (codec_cursor){stream_check(L, 1), stream_check(L, 1)->size, failure};
  self->length = 0;
}

static void flush(writer *self) {
  cursor_write(&self->output, self->text, self->length);
  self->length = 0;
}

/* Leaves room for any number or date after it. */
static inline void put(writer *self, char c) {
  self->text[self->length++] = c;
  if (self->length > sizeof self->text - 2 * NUMBER_TEXT_BYTES) flush(self);
}

/* A reader takes 1.234 or 1,234 for a fraction only if the mark is the one that goes with the delimiter, and 1,5 alone
   on a line for two cells. So the first gains a zero, and the second quotes. */
static void put_number(writer *self, const void *element, number_type type, bool with_mark) {
  char *text = self->text + self->length;
  size_t length = number_format(element, type, text);
  bool has_commas = self->decimal == ',';
  bool is_unusual = has_commas != (self->delimiter == ';') || (self->is_single && self->delimiter != ',');
  if (with_mark && !memchr(text, '.', length)) text[length++] = '.', text[length++] = '0';
  char *mark = has_commas || is_unusual ? memchr(text, '.', length) : NULL;
  if (mark && is_unusual && text + length - mark == 4 && mark - text <= 4 && text[*text == '-'] != '0')
    text[length++] = '0';
  if (mark && has_commas) *mark = ',';
  if (mark && has_commas && self->is_single) {
    memmove(text + 1, text, length);
    text[0] = text[length + 1] = '"', length += 2;
  }
  self->length += length;
}

/* write_matrix(sink, { columns, delimiter, decimal, type, marks_first }, bytes, column) -> the next column, from 0 */
int csv_write_matrix(lua_State *L) {
  codec_failure failure = {0};
  writer self;
  lua_settop(L, 4);
  open_writer(L, &self, &failure);
  lua_getfield(L, PLAN, "type");
  number_type type = check_type(L, 5);
  int64_t columns = integer_field(L, PLAN, "columns", 1), column = luaL_checkinteger(L, 4);
  luaL_argcheck(L, type.family && column >= 0 && column < columns, 4, "no such column");
  bool marks = choice_field(L, PLAN, "marks_first") > 0 && !self.output.position;
  size_t bytes, width = (size_t)type.width;
  const char *elements = luaL_checklstring(L, 3, &bytes);
  for (size_t at = 0; at + width <= bytes && !failure.reason[0]; at += width) {
    put_number(&self, elements + at, type, marks && column == 1 && at == width);
    if (++column == columns) column = 0;
    put(&self, column ? self.delimiter : '\n');
  }
  flush(&self);
  lua_pushinteger(L, (lua_Integer)column);
  return codec_finish(L, &failure, 1);
}

static bool needs_quotes(const writer *self, const char *text, size_t length, bool guarded) {
  for (size_t i = 0; i < length; i++) {
    char c = text[i];
    if ((unsigned char)c < ' ' || c == ',' || c == ';' || c == '|' || c == '"' || c == self->delimiter) return true;
  }
  if (!length) return self->delimiter == ' ';
  return (!guarded && strchr(" #\xC2", text[0])) || text[length - 1] == ' ' || text[length - 1] == '\xA0';
}

static void put_text(writer *self, const char *text, size_t length, bool guarded) {
  bool quoted = needs_quotes(self, text, length, guarded);
  if (quoted) put(self, '"');
  if (guarded) put(self, '\'');
  for (size_t i = 0; i < length; i++) {
    if (text[i] == '"') put(self, '"');
    put(self, text[i]);
  }
  if (quoted) put(self, '"');
}

/* One column of a block of rows. */
typedef struct column {
  number_type type;
  bool is_date, has_time;
  const char *elements;
} column;

typedef struct block {
  column *columns;
  int count;
  int64_t first, last; /* rows, counted from 1 */
  int64_t rows; /* of the whole table */
  int64_t guarded_name; /* the position of an empty one that must show, or 0 */
  bool guards, is_header;
} block;

/* Each of the list's items is a string of elements, which the list keeps alive, or a table of strings. */
static void check_columns(lua_State *L, block *self) {
  for (int i = 0; i < self->count; i++) {
    column *c = &self->columns[i];
    lua_rawgeti(L, 4, i + 1);
    *c = (column){.type = check_type(L, lua_gettop(L))};
    c->is_date = choice_field(L, lua_gettop(L), "is_date") > 0 && c->type.width == sizeof(double);
    c->has_time = choice_field(L, lua_gettop(L), "has_time") > 0;
    lua_pop(L, 1);
  }
  for (int i = 0; i < self->count; i++) {
    column *c = &self->columns[i];
    lua_rawgeti(L, 3, i + 1);
    luaL_argcheck(L, lua_type(L, -1) == (c->type.family ? LUA_TSTRING : LUA_TTABLE), 3, "wrong kind of column");
    size_t bytes = 0;
    if (c->type.family) c->elements = lua_tolstring(L, -1, &bytes);
    luaL_argcheck(L, (int64_t)bytes == (self->last - self->first + 1) * c->type.width, 3, "wrong length");
    lua_pop(L, 1);
  }
}

/* Returns NULL or the problem. */
static const char *put_element(writer *self, const column *c, int64_t index) {
  const char *element = c->elements + index * c->type.width;
  if (c->type.family == 'b') {
    for (const char *word = *element ? "true" : "false"; *word; word++) put(self, *word);
    return NULL;
  }
  double seconds = NAN;
  if (c->is_date) memcpy(&seconds, element, sizeof seconds);
  if (isnan(seconds)) return put_number(self, element, c->type, false), NULL;
  size_t length = date_format(seconds, c->has_time, self->text + self->length);
  self->length += length;
  return length ? NULL : "date";
}

/* An apostrophe also keeps a reader from taking a row for empty, the last one for a summary, a header for a title, or a
   column for one of missing numbers. */
static bool wants_guard(const block *rows, const char *text, size_t length, int64_t row, bool is_lone) {
  if (!length) return is_lone || (rows->guards && !rows->is_header && row == 1);
  if (!rows->guards) return false;
  bool would_be_trimmed = rows->is_header && (text[length - 1] == ' ' || text[length - 1] == '\t');
  return guard_is_needed(text, length) || would_be_trimmed ||
         (!rows->is_header && row == rows->rows && is_total(text, length));
}

static const char *put_row(lua_State *L, writer *self, const block *rows, int64_t row, int *i) {
  bool filled = false;
  for (*i = 0; *i < rows->count; ++*i) {
    const column *c = &rows->columns[*i];
    bool is_last = *i + 1 == rows->count;
    size_t length = 1;
    if (c->type.family) {
      const char *problem = put_element(self, c, row - rows->first);
      if (problem) return problem;
    } else {
      lua_rawgeti(L, 3, *i + 1);
      lua_rawgeti(L, -1, (int)row);
      const char *text = lua_type(L, -1) == LUA_TSTRING ? lua_tolstring(L, -1, &length) : NULL;
      lua_pop(L, 2);
      if (!text || memchr(text, 0, length)) return "string";
      if (rows->guards && guard_is_powerless(text, length)) return "formula";
      bool has_line_end = memchr(text, '\n', length) || memchr(text, '\r', length);
      if (self->delimiter == '\t' && !rows->is_header && has_line_end && memchr(text, '\t', length)) return "tab";
      bool is_lone = rows->is_header ? *i + 1 == rows->guarded_name : is_last && !filled;
      put_text(self, text, length, wants_guard(rows, text, length, row, is_lone));
    }
    filled |= length > 0;
    put(self, is_last ? '\n' : self->delimiter);
  }
  return NULL;
}

/* write_columns(sink, { columns, delimiter, decimal, guard, rows, guarded_name }, list, types, first, last) -> nothing,
   or a problem with its row and column. A plan without `rows` writes a header. */
int csv_write_columns(lua_State *L) {
  codec_failure failure = {0};
  luaL_checktype(L, 3, LUA_TTABLE);
  luaL_checktype(L, 4, LUA_TTABLE);
  block rows = {.first = codec_check_range(L, 5, 1, INT32_MAX), .last = codec_check_range(L, 6, 1, INT32_MAX)};
  luaL_argcheck(L, lua_rawlen(L, 4) < 1 << 24, 4, "too many columns");
  rows.count = (int)lua_rawlen(L, 4);
  rows.columns = lua_newuserdata(L, (size_t)rows.count * sizeof *rows.columns);
  writer self;
  open_writer(L, &self, &failure);
  rows.guards = choice_field(L, PLAN, "guard") != 0;
  rows.rows = integer_field(L, PLAN, "rows", 0), rows.is_header = !rows.rows;
  rows.guarded_name = integer_field(L, PLAN, "guarded_name", 0);
  check_columns(L, &rows);
  for (int64_t row = rows.first; row <= rows.last && !failure.reason[0]; row++) {
    int at;
    const char *problem = put_row(L, &self, &rows, row, &at);
    if (!problem) continue;
    lua_pushstring(L, problem);
    lua_pushinteger(L, (lua_Integer)row);
    lua_pushinteger(L, at + 1);
    return 3;
  }
  flush(&self);
  return codec_finish(L, &failure, 0);
}
