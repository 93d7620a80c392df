/* Cuts a stream into cells and rows, and counts its lines as an editor does. CSV libraries tell neither where a row
   starts, which batches need, nor that a stray quote has merged several rows. */
#ifndef KERF_OPTIONAL_CSV_ROWS_H
#define KERF_OPTIONAL_CSV_ROWS_H

#include "codec.h"

/* Good until the next one is taken. */
typedef struct cell {
  const char *text; /* without its quotes, or else without the blanks round it */
  size_t length;
  bool quoted, ends_row;
} cell;

typedef enum quoting {
  QUOTES_NEVER,
  QUOTES_ALWAYS,
  QUOTES_WARILY, /* programs that write tabs seldom quote, so a cell with a tab and a line end may be several rows */
} quoting;

typedef struct rows {
  codec_cursor cursor;
  stream_heap heap;
  char delimiter; /* a space stands for any run of spaces and tabs */
  quoting quotes;
  size_t longest_cell;
  size_t portion; /* the bytes to read first */
  int64_t line, offset; /* at which the current row starts */
  int64_t column; /* the cells that it has had so far */
  int64_t breaks; /* the line ends inside them */
  const char *problem; /* "quote" for one that is never closed, "merged", or "long" for a cell past the limit */
  char *window, *at, *end;
  size_t capacity;
} rows;

/* Moves to the next row. False at the end, and after a problem or a failure. */
bool rows_next(rows *self);

/* False after a problem or a failure. Must not be called again after the cell that ends the row. */
bool rows_cell(rows *self, cell *out);

void rows_close(rows *self);

/* Takes spaces, tabs and no-break spaces off both ends. */
void cell_trim(cell *self);

/* Counts lines from `first` to `last` with anything in them: usually the number of rows. */
int64_t rows_estimate(rows *self, int64_t first, int64_t last);

#endif
