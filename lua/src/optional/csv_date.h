/* ISO 8601 dates as Unix seconds, in both directions, whatever the host's time zone. */
#ifndef KERF_OPTIONAL_CSV_DATE_H
#define KERF_OPTIONAL_CSV_DATE_H

#include <stdbool.h>
#include <stddef.h>

/* Takes 2024-03, 2024-03-01, and that with a time such as T12:30, 12:30:05.25Z or 12:30:05+01:00. */
bool date_parse(const char *text, size_t length, double *seconds);

/* Writes at most 30 bytes, and returns their number, or 0 for a time outside the years 0 to 9999. */
size_t date_format(double seconds, bool with_time, char *text);

#endif
