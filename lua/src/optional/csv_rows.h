/* Cuts a stream into cells and rows with libcsv, and counts its lines as an editor does. */
#ifndef KERF_OPTIONAL_CSV_ROWS_H
#define KERF_OPTIONAL_CSV_ROWS_H

#include "codec.h"

typedef struct rows rows;

struct rows {
  void (*on_cell)(rows *self, const char *text, size_t length); /* trimmed, and without its quotes */
  void (*on_row)(rows *self); /* also for rows with nothing in them */
  codec_cursor cursor;
  char delimiter;
  size_t longest_cell;
  int64_t line; /* on which the current row starts */
  int64_t column; /* the cells that the row has had so far */
  int64_t breaks; /* the line ends inside them */
  bool after_return, stopped;
};

/* Runs until the end, a failure, or a callback sets `stopped`. Returns NULL, or a problem with the current row: "quote"
   for one that is never closed, "long" for a cell past the limit. */
const char *rows_scan(rows *self);

/* For on_cell to call on any cell that may hold a line end. */
void rows_count_breaks(rows *self, const char *text, size_t length);

/* Counts lines from `first` to `last` with anything in them: usually the number of rows. */
int64_t rows_estimate(rows *self, int64_t first, int64_t last);

#endif
