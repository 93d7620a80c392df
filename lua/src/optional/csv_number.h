/* Numbers as text, in both directions, whatever the host's locale. */
#ifndef KERF_OPTIONAL_CSV_NUMBER_H
#define KERF_OPTIONAL_CSV_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a cell holds. */
typedef enum cell_kind { CELL_NUMBER, CELL_MISSING, CELL_INFINITY, CELL_BOOLEAN, CELL_TEXT, CELL_DATE } cell_kind;

/* What a number shows of its file's notation. A doubtful mark may also separate thousands, as in 1,234. */
typedef enum number_clue {
  CLUE_NONE,
  CLUE_POINT,
  CLUE_COMMA,
  CLUE_DOUBTFUL_POINT,
  CLUE_DOUBTFUL_COMMA,
  CLUE_POINT_GROUPS,
  CLUE_COMMA_GROUPS,
  CLUE_COUNT,
} number_clue;

/* No double lies on a rounding boundary with more than 767 significant digits. */
enum { NUMBER_MOST_DIGITS = 800, NUMBER_TEXT_BYTES = 40 };

/* digits * 10^exponent, without leading zeros. */
typedef struct number {
  bool negative;
  int count;
  int64_t exponent;
  uint64_t mantissa; /* the digits' value, if there are at most 19 */
  number_clue clue;
  double seconds; /* of a date */
  char digits[NUMBER_MOST_DIGITS + NUMBER_TEXT_BYTES];
} number;

/* A dtype, by its name's first letter (b, i, u or f) and its width. Half floats are converted in Lua. */
typedef struct number_type {
  char family;
  int width;
  double overflow; /* for a half float, the least magnitude that it can't hold; otherwise 0 */
} number_type;

/* `decimal` is '.', ',' or, to take either, 0. */
cell_kind number_parse(const char *start, size_t length, char decimal, number *out);

/* Returns NULL, or the name of the problem: "text", "missing", "fraction" or "range". */
const char *number_convert(cell_kind kind, number *value, number_type type, void *element);

/* Writes text that reads back as the same element, and returns its length. */
size_t number_format(const void *element, number_type type, char text[NUMBER_TEXT_BYTES]);

#endif
