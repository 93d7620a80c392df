/* Keeps text as text in a spreadsheet, which shows a cell that starts with an apostrophe and never runs it. */
#ifndef KERF_OPTIONAL_CSV_GUARD_H
#define KERF_OPTIONAL_CSV_GUARD_H

#include <stdbool.h>
#include <stddef.h>

/* Whether a spreadsheet, or kerf, would take the text for a formula, a number, a date or a comment. */
bool guard_is_needed(const char *text, size_t length);

/* Whether a cell starts with an apostrophe that the writer would have put there. */
bool guard_is_present(const char *text, size_t length);

/* A spreadsheet set to another delimiter may ignore the quotes, and cut the text in front of a formula. */
bool guard_is_powerless(const char *text, size_t length);

/* Whether the text labels a row as a summary of the others. */
bool is_total(const char *text, size_t length);

#endif
