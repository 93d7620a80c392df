/* The fast half of the CSV reader. What a file means is decided in lua/kerf/io/csv*.lua. */
#include <float.h>

#include "csv_guard.h"
#include "csv_plan.h"
#include "csv_rows.h"

enum { QUOTED_BYTES = 60, MOST_COLUMNS = 1 << 21, MOST_SPELLINGS = 64 };

/* A cell to quote in a message. */
typedef struct place {
  int64_t line, column;
  size_t length;
  char text[QUOTED_BYTES];
} place;

/* How the file writes its values. */
typedef struct notation {
  char decimal;
  int spellings;
  cell missing[MOST_SPELLINGS];
} notation;

/* The reading functions all start with (source, { start, line, delimiter, quotes, longest_cell, portion, ... }). */
static rows check_rows(lua_State *L, codec_failure *failure) {
  luaL_checktype(L, PLAN, LUA_TTABLE);
  char delimiter = character_field(L, PLAN, "delimiter");
  luaL_argcheck(L, delimiter && strchr(",;\t |:", delimiter), PLAN, "delimiter");
  int quotes = choice_field(L, PLAN, "quotes");
  return (rows){
      .cursor = {stream_check(L, 1), integer_field(L, PLAN, "start", 0), failure},
      .heap = stream_get_heap(L),
      .delimiter = delimiter,
      .quotes = !quotes                           ? QUOTES_NEVER
                : quotes < 0 && delimiter == '\t' ? QUOTES_WARILY
                                                  : QUOTES_ALWAYS,
      .longest_cell = (size_t)fmin((double)integer_field(L, PLAN, "longest_cell", 0), (double)(SIZE_MAX / 4)),
      .portion = (size_t)integer_field(L, PLAN, "portion", 0),
      .line = integer_field(L, PLAN, "line", 1),
  };
}

/* Leaves the spellings on the stack, which keeps them alive. */
static void check_notation(lua_State *L, notation *self) {
  self->decimal = character_field(L, PLAN, "decimal");
  luaL_checkstack(L, MOST_SPELLINGS + LUA_MINSTACK, "out of memory");
  lua_getfield(L, PLAN, "missing");
  int list = lua_gettop(L);
  size_t count = lua_istable(L, list) ? lua_rawlen(L, list) : 0;
  luaL_argcheck(L, count <= MOST_SPELLINGS, PLAN, "missing");
  for (self->spellings = 0; self->spellings < (int)count; self->spellings++) {
    cell *word = &self->missing[self->spellings];
    lua_rawgeti(L, list, self->spellings + 1);
    luaL_argcheck(L, lua_type(L, -1) == LUA_TSTRING, PLAN, "missing");
    word->text = lua_tolstring(L, -1, &word->length);
    cell_trim(word);
  }
}

static inline cell_kind parse_cell(const notation *how, cell *c, number *value) {
  if (c->quoted) cell_trim(c);
  size_t length = c->length;
  for (int i = 0; i < how->spellings; i++)
    if (how->missing[i].length == length && memcmp(how->missing[i].text, c->text, length) == 0) length = 0;
  return number_parse(c->text, length, how->decimal, value);
}

static inline bool has_hash(const cell *c) { return !c->quoted && c->length && c->text[0] == '#'; }

/* Whether a first cell that has a hash starts as a remark does. */
static inline bool is_remark(const cell *c) { return c->length == 1 || c->text[1] == ' ' || c->text[1] == '#'; }

/* A sample goes to a stream as text, so that no Lua error can leak the tokeniser's memory. Each cell is a letter for
   its kind, one for how its row starts, its text as a name, and a NUL. Each row ends with "= ", its line and a NUL. */
typedef struct sampler {
  rows rows;
  notation notation;
  codec_cursor output;
  double kept_rows; /* since the start, and again since the first line of data */
  int64_t kept_cells;
  int comments; /* as the script chose, or -1 */
} sampler;

/* A few very wide rows are as good a sample as many narrow ones. */
static bool has_enough(const sampler *self) {
  enum { MOST_ROWS = 200, FEWEST_ROWS = 4, MOST_CELLS = 1 << 16 };
  bool is_large = self->kept_cells > MOST_CELLS || (size_t)self->output.position > self->rows.longest_cell;
  return self->kept_rows >= (is_large ? FEWEST_ROWS : MOST_ROWS);
}

static void sample_cell(sampler *self, cell c, char lead) {
  cell name = c;
  number value;
  char kind = "nmnbtd"[parse_cell(&self->notation, &c, &value)];
  if (kind == 't' && !c.quoted && memchr(c.text, '"', c.length)) kind = 's';
  if (guard_is_present(name.text, name.length))
    name.text++, name.length--;
  else
    name = c;
  cursor_write(&self->output, (char[]){c.length ? kind : 'e', lead}, 2);
  const char *end = memchr(name.text, 0, name.length);
  cursor_write(&self->output, name.text, end ? (size_t)(end - name.text) : name.length);
  cursor_write(&self->output, "", 1);
}

/* Tells how a row starts, and takes the hash off a remark, which may be a header. */
static char take_lead(const sampler *self, cell *c) {
  if (!has_hash(c) || !self->comments) return c->quoted ? '"' : ' ';
  bool is_cell = c->length == 1 ? !c->ends_row && self->rows.delimiter != ' ' : !is_remark(c);
  if (is_cell && self->comments < 0) return '+';
  c->text++, c->length--;
  cell_trim(c);
  return '#';
}

/* Comments count for little, so that the table is reached below hundreds of them. */
static void sample_row(sampler *self, bool keeps) {
  int64_t start = self->output.position;
  bool filled = false;
  char lead = 0;
  cell c = {0};
  while (!c.ends_row && rows_cell(&self->rows, &c)) {
    if (self->rows.column > MOST_COLUMNS) self->rows.problem = "wide", c.ends_row = true;
    if (!lead) lead = take_lead(self, &c);
    bool was_hash = lead == '#' && !c.length && self->rows.column == 1 && self->rows.delimiter == ' ';
    if (keeps && !was_hash) sample_cell(self, c, lead);
    cell_trim(&c);
    filled |= c.length > 0;
  }
  double weight = lead == '#' || (lead == '+' && self->rows.column == 1) ? 0.01 : 1;
  if (!keeps || !filled || !c.ends_row || self->rows.problem) {
    self->output.position = start;
    return;
  }
  char end[NUMBER_TEXT_BYTES];
  cursor_write(&self->output, end, 1 + (size_t)snprintf(end, sizeof end, "= %jd", (intmax_t)self->rows.line));
  self->kept_rows += weight, self->kept_cells += self->rows.column;
}

/* sample(source, plan, sink, header, first) -> the sample's length, then the problem, if any, and its line. It has
   rows that are not empty: those at the start, the header, and those from the first line of data. Both lines may be 0.
 */
static int sample(lua_State *L) {
  codec_failure failure = {0};
  sampler self = {.output = {stream_check(L, 3), 0, &failure}};
  int64_t header = luaL_checkinteger(L, 4), first = luaL_checkinteger(L, 5), data = first ? first : header;
  self.rows = check_rows(L, &failure);
  check_notation(L, &self.notation);
  self.comments = choice_field(L, PLAN, "comments");
  /* What looks like merged rows is refused when it is read, and only among the data. */
  if (self.rows.quotes == QUOTES_WARILY) self.rows.quotes = QUOTES_ALWAYS;
  for (bool in_data = false; rows_next(&self.rows);) {
    if (!in_data && self.rows.line >= data) in_data = true, self.kept_rows = 0, self.kept_cells = 0;
    if (has_enough(&self) && in_data && self.rows.line > header) break;
    sample_row(&self, !has_enough(&self) || self.rows.line == header);
  }
  rows_close(&self.rows);
  lua_pushinteger(L, (lua_Integer)self.output.position);
  lua_pushstring(L, self.rows.problem);
  lua_pushinteger(L, (lua_Integer)self.rows.line);
  return codec_finish(L, &failure, 3);
}

/* estimate(source, { ..., first, last }) -> about the number of rows */
static int estimate(lua_State *L) {
  codec_failure failure = {0};
  rows self = check_rows(L, &failure);
  int64_t first = integer_field(L, PLAN, "first", 1), last = integer_field(L, PLAN, "last", INT64_MAX);
  lua_pushinteger(L, (lua_Integer)rows_estimate(&self, first, last));
  return codec_finish(L, &failure, 1);
}

/* Where a column of the file goes. */
typedef struct target {
  number_type type;
  uint8_t *data;
  bool is_chosen, may_be_plain;
  uint8_t kinds, kinds_before; /* a bit for each kind of cell so far, and without the current row */
} target;

typedef struct reader {
  rows rows;
  notation notation;
  int64_t first, last; /* lines */
  int64_t columns; /* that each row has, not counting empty ones after them */
  target *targets;
  int64_t room, most; /* the rows that the tensors hold, and those to read */
  size_t row_bytes; /* of a matrix, or 0 for named columns */
  bool keeps_empty_rows, starts_with_values;
  int comments; /* as the script chose, or -1 */
  codec_cursor strings; /* each text cell's length as a size_t, and its bytes */
  int64_t count, empty_rows, last_row;
  const char *problem;
  place culprit, clues[CLUE_COUNT];
  place total; /* the first cell that labels a row as a total */
} reader;

static void remember(place *where, const rows *at, const cell *c) {
  *where = (place){at->line, at->column, c->length < QUOTED_BYTES ? c->length : QUOTED_BYTES, {0}};
  memcpy(where->text, c->text, where->length);
}

static void store_text(reader *self, cell c) {
  if (*c.text == '\'' && guard_is_present(c.text, c.length)) c.text++, c.length--;
  cursor_write(&self->strings, &c.length, sizeof c.length);
  cursor_write(&self->strings, c.text, c.length);
}

/* A named column takes any kind of cell: the Lua half sees what it held, and reads it again if need be. */
static inline void store_cell(reader *self, target *to, cell c) {
  to->kinds_before = to->kinds;
  if (!to->type.family) {
    if (self->count < self->room) store_text(self, c);
    return;
  }
  number value;
  uint64_t spare;
  cell_kind kind = parse_cell(&self->notation, &c, &value);
  size_t stride = self->row_bytes ? self->row_bytes : (size_t)to->type.width;
  void *element = self->count < self->room ? to->data + (size_t)self->count * stride : (void *)&spare;
  to->kinds |= 1 << kind;
  if (!self->row_bytes && kind == CELL_DATE) memcpy(element, &value.seconds, (size_t)to->type.width);
  if (!self->row_bytes && (kind == CELL_DATE || kind == CELL_TEXT)) return;
  if (value.clue && !self->clues[value.clue].line) remember(&self->clues[value.clue], &self->rows, &c);
  const char *problem = number_convert(kind, &value, to->type, element);
  if (!problem || self->problem) return;
  self->problem = problem;
  remember(&self->culprit, &self->rows, &c);
}

/* Most cells are a short decimal number, bound for a float. This takes one straight from the window, in one pass,
   unless it would be the first to give its clue. Two exact doubles divide with one rounding, as in number_convert. */
static inline bool take_plain_number(reader *self, target *to, bool *ends_row) {
  static const double POWERS[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  rows *from = &self->rows;
  char *first = from->at + (*from->at == '-'), *at = first;
  uint64_t mantissa = 0;
  for (; (unsigned)(*at - '0') < 10; at++) mantissa = mantissa * 10 + (unsigned)(*at - '0');
  ptrdiff_t whole = at - first, fraction = 0;
  if (*at == '.') {
    for (at++; (unsigned)(*at - '0') < 10; at++, fraction++) mantissa = mantissa * 10 + (unsigned)(*at - '0');
    bool is_doubtful = fraction == 3 && whole <= 3 && *first != '0';
    if (!self->clues[CLUE_POINT].line && !(is_doubtful && self->clues[CLUE_DOUBTFUL_POINT].line)) return false;
  }
  if (!whole || whole + fraction > DBL_DIG || from->end - at < 2) return false;
  at += at[0] == '\r' && at[1] == '\n';
  if (*at != from->delimiter && *at != '\n') return false;
  double value = (double)(int64_t)mantissa / POWERS[fraction] * (first == from->at ? 1 : -1);
  uint8_t *element = to->data + (size_t)self->count * (self->row_bytes ? self->row_bytes : (size_t)to->type.width);
  if (to->type.width == sizeof value)
    memcpy(element, &value, sizeof value);
  else
    memcpy(element, &(float){(float)value}, sizeof(float));
  to->kinds_before = to->kinds, to->kinds |= 1 << CELL_NUMBER;
  *ends_row = *at == '\n';
  from->at = at + 1, from->column++;
  return true;
}

static void undo_row(reader *self, int64_t strings_start) {
  for (int64_t i = 0; i < self->rows.column && i < self->columns; i++)
    self->targets[i].kinds = self->targets[i].kinds_before;
  for (int i = 0; i < CLUE_COUNT; i++)
    if (self->clues[i].line == self->rows.line) self->clues[i].line = 0;
  if (self->total.line == self->rows.line) self->total.line = 0;
  self->problem = NULL;
  self->strings.position = strings_start;
}

typedef enum verdict { NO_HASH, DATA_IF_WHOLE, COMMENT, UNSURE_IF_WHOLE } verdict;

/* "#FF0000" and a spreadsheet's "#REF!" are cells, but "# 2" and "#2" among numbers are rows that were taken out. */
static verdict judge_hash(const reader *self, const cell *c) {
  if (!has_hash(c) || !self->comments) return NO_HASH;
  if (self->comments > 0) return COMMENT;
  if (!self->starts_with_values) return is_remark(c) ? UNSURE_IF_WHOLE : DATA_IF_WHOLE;
  number value;
  return is_remark(c) || number_parse(c->text + 1, c->length - 1, 0, &value) != CELL_TEXT ? COMMENT : DATA_IF_WHOLE;
}

/* Returns false if the row is left for the next batch, or has a problem. */
static bool read_row(reader *self) {
  rows *from = &self->rows;
  int64_t filled = 0, strings_start = self->strings.position;
  verdict hash = NO_HASH;
  cell c = {0};
  int64_t plain_columns = self->count < self->room ? self->columns : 0;
  while (!c.ends_row) {
    target *next = from->column < plain_columns ? &self->targets[from->column] : NULL;
    if (next && next->may_be_plain && take_plain_number(self, next, &c.ends_row)) {
      filled = from->column;
      continue;
    }
    if (!rows_cell(from, &c)) return false;
    if (from->column == 1) hash = judge_hash(self, &c);
    if (from->column <= self->columns && self->targets[from->column - 1].is_chosen)
      store_cell(self, &self->targets[from->column - 1], c);
    if (c.quoted) cell_trim(&c);
    if (!filled && c.length && (unsigned char)*c.text > '9' && !self->total.line && is_total(c.text, c.length))
      remember(&self->total, from, &c);
    if (c.length) filled = from->column;
  }
  bool fits = from->column >= self->columns && filled <= self->columns;
  /* In a single column, "" is how writers tell a missing value from a blank line. */
  bool is_empty = !filled && !(self->columns == 1 && from->column == 1 && c.quoted);
  bool is_comment = hash == COMMENT || (hash && !fits);
  bool is_skipped = is_comment || (is_empty && !self->keeps_empty_rows);
  if (is_skipped || self->count == self->most) {
    undo_row(self, strings_start);
    self->empty_rows += is_skipped && is_empty;
    if (is_comment && from->breaks) from->problem = "quote";
    return is_skipped;
  }
  for (int64_t i = from->column; is_empty && i < self->columns; i++)
    if (self->targets[i].is_chosen) store_cell(self, &self->targets[i], (cell){.text = ""});
  if (hash == UNSURE_IF_WHOLE || !(fits || is_empty)) {
    self->problem = fits ? "hash" : "cells";
    self->culprit = (place){.line = from->line, .column = from->column < self->columns ? from->column : filled};
  }
  self->count++, self->last_row = from->line;
  return !self->problem;
}

/* Returns whether rows are left. */
static bool read_rows(reader *self) {
  rows *from = &self->rows;
  quoting quotes = from->quotes;
  while (rows_next(from) && from->line <= self->last) {
    bool is_above = from->line < self->first;
    from->quotes = is_above && quotes == QUOTES_WARILY ? QUOTES_ALWAYS : quotes;
    for (cell c = {0}; is_above && !c.ends_row && rows_cell(from, &c);) continue;
    if (!is_above && !read_row(self)) return true;
  }
  return false;
}

enum { CHOSEN = 3, TYPES, TENSORS, STRINGS };

static target *chosen_target(lua_State *L, const reader *self, size_t i) {
  lua_rawgeti(L, CHOSEN, (int)i + 1);
  lua_Integer column = lua_tointeger(L, -1);
  lua_pop(L, 1);
  luaL_argcheck(L, column >= 1 && column <= self->columns, CHOSEN, "no such column");
  return &self->targets[column - 1];
}

/* A matrix has one type and one tensor. Named columns have a list of each. */
static void check_targets(lua_State *L, reader *self, size_t chosen) {
  bool is_matrix = !lua_istable(L, TENSORS);
  number_type type = is_matrix ? check_type(L, TYPES) : (number_type){0};
  luaL_argcheck(L, !is_matrix || type.family, TYPES, "no such dtype");
  self->row_bytes = chosen * (size_t)type.width;
  for (size_t i = 0; i < chosen; i++) {
    target *to = chosen_target(L, self, i);
    lua_rawgeti(L, TYPES, (int)i + 1);
    *to = (target){is_matrix ? type : check_type(L, lua_gettop(L)), .is_chosen = true};
    to->may_be_plain = to->type.family == 'f' && !to->type.overflow && !self->notation.spellings &&
                       self->notation.decimal != ',' && self->rows.delimiter != ' ';
    lua_pop(L, 1);
  }
  stream_elements matrix = {0};
  if (is_matrix && self->room) matrix = stream_check_elements(L, TENSORS, STREAM_TO_WRITE);
  for (size_t i = 0; i < chosen && self->room; i++) {
    target *to = chosen_target(L, self, i);
    if (!to->type.family) continue;
    if (!is_matrix) lua_rawgeti(L, TENSORS, (int)i + 1);
    stream_elements elements = is_matrix ? matrix : stream_check_elements(L, lua_gettop(L), STREAM_TO_WRITE);
    if (!is_matrix) lua_pop(L, 1);
    size_t stride = is_matrix ? self->row_bytes : (size_t)to->type.width;
    luaL_argcheck(L, elements.bytes / stride >= (uint64_t)self->room, TENSORS, "too small");
    to->data = elements.data + i * (size_t)type.width;
  }
}

static void set_place(lua_State *L, const char *key, const place *where) {
  if (!where->line) return;
  lua_newtable(L);
  codec_set_integer(L, "line", where->line);
  codec_set_integer(L, "column", where->column);
  lua_pushlstring(L, where->text, where->length);
  lua_setfield(L, -2, "text");
  lua_setfield(L, -2, key);
}

/* What a column held, or nil for nothing but missing values. "gapped" is booleans among those. */
static const char *name_kinds(unsigned kinds) {
  unsigned present = kinds & ~(1U << CELL_MISSING);
  if (present == 1 << CELL_DATE) return "date";
  if (present & (1 << CELL_DATE | 1 << CELL_TEXT)) return "text";
  if (present == 1 << CELL_BOOLEAN) return present == kinds ? "bool" : "gapped";
  return present ? "number" : NULL;
}

static void push_result(lua_State *L, const reader *self, size_t chosen) {
  static const char *const clues[] = {
      NULL, "point", "comma", "doubtful_point", "doubtful_comma", "point_groups", "comma_groups",
  };
  lua_createtable(L, 0, 16);
  codec_set_integer(L, "rows", self->count);
  codec_set_integer(L, "empty_rows", self->empty_rows);
  codec_set_integer(L, "last_row", self->last_row);
  codec_set_integer(L, "string_bytes", self->strings.position);
  lua_pushstring(L, self->problem);
  lua_setfield(L, -2, "problem");
  if (self->problem) set_place(L, "culprit", &self->culprit);
  set_place(L, "total", &self->total);
  for (int clue = CLUE_NONE + 1; clue < CLUE_COUNT; clue++) set_place(L, clues[clue], &self->clues[clue]);
  for (size_t i = 0; i < chosen && !self->row_bytes; i++) {
    lua_pushstring(L, name_kinds(chosen_target(L, self, i)->kinds));
    lua_rawseti(L, -2, (int)i + 1);
  }
}

/* read(source, plan, chosen, types, tensors, strings) -> what it found: the counts, any problem and its culprit, the
   first number that gave each clue, each named column's kind, and the `start` and `line` of any rows that are left.
   Rows that the tensors have no room for are checked and counted. */
static int read_table(lua_State *L) {
  codec_failure failure = {0};
  lua_settop(L, STRINGS);
  luaL_checktype(L, PLAN, LUA_TTABLE);
  luaL_checktype(L, CHOSEN, LUA_TTABLE);
  luaL_checktype(L, TYPES, LUA_TTABLE);
  reader self = {
      .first = integer_field(L, PLAN, "first", 1),
      .last = integer_field(L, PLAN, "last", INT64_MAX),
      .columns = integer_field(L, PLAN, "columns", 0),
      .room = integer_field(L, PLAN, "room", 0),
      .most = integer_field(L, PLAN, "most", INT64_MAX),
      .keeps_empty_rows = choice_field(L, PLAN, "keeps_empty_rows") > 0,
      .starts_with_values = choice_field(L, PLAN, "starts_with_values") > 0,
      .comments = choice_field(L, PLAN, "comments"),
      .strings = {lua_istable(L, TENSORS) ? stream_check(L, STRINGS) : NULL, 0, &failure},
  };
  size_t chosen = lua_rawlen(L, CHOSEN), bytes = (size_t)self.columns * sizeof *self.targets;
  luaL_argcheck(L, self.columns <= MOST_COLUMNS + 1 && chosen > 0 && chosen <= (size_t)self.columns, CHOSEN, "length");
  self.targets = memset(lua_newuserdata(L, bytes), 0, bytes);
  self.rows = check_rows(L, &failure);
  check_notation(L, &self.notation);
  check_targets(L, &self, chosen);
  bool has_more = read_rows(&self);
  rows_close(&self.rows);
  if (self.rows.problem) self.problem = self.rows.problem, self.culprit = (place){.line = self.rows.line, .column = 1};
  codec_finish(L, &failure, 0);
  push_result(L, &self, chosen);
  if (has_more) codec_set_integer(L, "start", self.rows.offset), codec_set_integer(L, "line", self.rows.line);
  return 1;
}

/* unpack(bytes, lists, count) deals the text cells that `read` stored to the lists, which hold `count` so far. Returns
   the bytes that it took, which are whole rows, and the new count. */
static int unpack_strings(lua_State *L) {
  size_t size, taken = 0;
  const char *bytes = luaL_checklstring(L, 1, &size);
  luaL_checktype(L, 2, LUA_TTABLE);
  int count = codec_check_range(L, 3, 0, INT32_MAX - 1), lists = (int)lua_rawlen(L, 2);
  for (size_t at = 0, length; lists && count < INT32_MAX - 1; taken = at, count++) {
    int i = 0;
    for (; i < lists && size - at >= sizeof length; i++, at += length) {
      memcpy(&length, bytes + at, sizeof length);
      at += sizeof length;
      if (length > size - at) break;
      lua_rawgeti(L, 2, i + 1);
      luaL_argcheck(L, lua_istable(L, -1), 2, "expected lists");
      lua_pushlstring(L, bytes + at, length);
      lua_rawseti(L, -2, count + 1);
      lua_pop(L, 1);
    }
    if (i < lists) break;
  }
  lua_pushinteger(L, (lua_Integer)taken);
  lua_pushinteger(L, count);
  return 2;
}

EXPORTED int luaopen_kerf_csv(lua_State *L);
int luaopen_kerf_csv(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"sample", sample},
      {"estimate", estimate},
      {"read", read_table},
      {"unpack", unpack_strings},
      {"from_utf16", csv_from_utf16},
      {"write_matrix", csv_write_matrix},
      {"write_columns", csv_write_columns},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
