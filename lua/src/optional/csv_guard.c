#include "csv_guard.h"

#include <string.h>

#include "csv_number.h"

static bool is_in(char c, const char *set) { return c && strchr(set, c); }

/* Decodes the first character of UTF-8 text, leniently, and gives its length. */
static size_t first_character(const char *text, size_t length, uint32_t *code) {
  const unsigned char *bytes = (const unsigned char *)text;
  size_t count = bytes[0] < 0xC2 ? 1 : bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
  if (count > length) count = 1;
  *code = count == 1 ? bytes[0] : bytes[0] & (0x7FU >> count);
  for (size_t i = 1; i < count; i++) *code = *code << 6 | (bytes[i] & 0x3FU);
  return count;
}

/* Controls, spaces and Unicode's default ignorable characters, which a program may drop from a cell's start. */
static bool is_invisible(uint32_t code) {
  static const uint32_t ranges[][2] = {
      {0, 0x20},        {0x7F, 0xA0},       {0xAD, 0xAD},       {0x34F, 0x34F},     {0x61C, 0x61C},   {0x115F, 0x1160},
      {0x1680, 0x1680}, {0x17B4, 0x17B5},   {0x180B, 0x180F},   {0x2000, 0x200F},   {0x2028, 0x202F}, {0x205F, 0x206F},
      {0x2800, 0x2800}, {0x3000, 0x3000},   {0x3164, 0x3164},   {0xFE00, 0xFE0F},   {0xFEFF, 0xFEFF}, {0xFFA0, 0xFFA0},
      {0xFFF0, 0xFFFB}, {0x1BCA0, 0x1BCA3}, {0x1D173, 0x1D17A}, {0xE0000, 0xE0FFF},
  };
  for (size_t i = 0; i < sizeof ranges / sizeof *ranges && ranges[i][0] <= code; i++)
    if (code <= ranges[i][1]) return true;
  return false;
}

/* Spreadsheets for East Asia take the full-width forms of ASCII as the usual ones. */
static char as_ascii(uint32_t code) {
  return (char)(code > 0xFF00 && code < 0xFF5F ? code - 0xFEE0 : code < 0x80 ? code : 0);
}

static bool looks_like_figures(const char *text, size_t length) {
  for (size_t i = 0; i < length; i++)
    if (!is_in(text[i], i ? "0123456789-.,:/%) \t\n\v\f\r" : "0123456789(.$")) return false;
  return true;
}

bool guard_is_needed(const char *text, size_t length) {
  if (!length) return true;
  uint32_t code;
  first_character(text, length, &code);
  number value;
  return is_invisible(code) || is_in(as_ascii(code), "-=+@'#") || looks_like_figures(text, length) ||
         number_parse(text, length, 0, &value) != CELL_TEXT;
}

bool guard_is_present(const char *text, size_t length) {
  if (!length || text[0] != '\'') return false;
  return guard_is_needed(text + 1, length - 1) || is_total(text + 1, length - 1) || is_in(text[length - 1], " \t");
}

/* After +, - or @, as in a list or a mention, only a function's call or a link to a program can do anything. */
bool guard_is_powerless(const char *text, size_t length) {
  enum { INSIDE, AT_CUT, AFTER_SIGN } where = INSIDE;
  for (size_t i = 0, step; i < length; i += step) {
    uint32_t code;
    step = first_character(text + i, length - i, &code);
    /* In text that is not UTF-8, the bytes after this one may be characters of their own. */
    if (step > 1 && (text[i + step - 1] & 0xC0) != 0x80) step = 1, code = 0xFFFD;
    char c = as_ascii(code);
    if (c == ',' || c == ';' || c == '\t' || c == '\r' || c == '\n') {
      where = AT_CUT;
    } else if (where == AT_CUT && c != '"' && !is_invisible(code)) {
      if (c == '=') return true;
      where = is_in(c, "+-@") ? AFTER_SIGN : INSIDE;
    } else if (where == AFTER_SIGN && (c == '|' || (c == '(' && text[i - 1] != ' '))) {
      return true;
    }
  }
  return false;
}

bool is_total(const char *text, size_t length) {
  static const char *const labels[] = {"total", "totals", "grand total", "sum", "average", "mean"};
  length -= length && text[length - 1] == ':';
  for (size_t i = 0; i < sizeof labels / sizeof *labels; i++) {
    size_t same = 0;
    while (same < length && (text[same] | 0x20) == labels[i][same]) same++;
    if (same == length && !labels[i][same]) return true;
  }
  return false;
}
