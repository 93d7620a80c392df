#include "csv_date.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { DAY = 86400, DAYS_TO_1970 = 719528, LAST_YEAR = 9999 };

typedef struct scanner {
  const char *at, *end;
} scanner;

static inline bool take(scanner *text, char wanted) {
  bool found = text->at < text->end && *text->at == wanted;
  text->at += found;
  return found;
}

static inline bool is_digit(const scanner *text) { return text->at < text->end && (unsigned)(*text->at - '0') < 10; }

static inline bool take_number(scanner *text, int digits, int most, int *value) {
  for (*value = 0; digits && is_digit(text); digits--) *value = *value * 10 + (*text->at++ - '0');
  return !digits && *value <= most;
}

/* The days from 1970 to the start of a month. Month 13 is the end of the year. */
static int64_t days_before(int year, int month) {
  static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  int years = year + (month > 2), leap_days = (years + 3) / 4 - (years + 99) / 100 + (years + 399) / 400;
  return 365 * year + before[month - 1] + leap_days - DAYS_TO_1970;
}

static bool take_zone(scanner *text, int64_t *whole) {
  take(text, ' ');
  if (text->end - text->at == 3 && memcmp(text->at, "UTC", 3) == 0) text->at = text->end;
  int sign = take(text, '+') ? 1 : take(text, '-') ? -1 : 0, hours, minutes = 0;
  if (!sign) return take(text, 'Z') || text->at == text->end;
  if (!take_number(text, 2, 23, &hours)) return false;
  if ((take(text, ':') || is_digit(text)) && !take_number(text, 2, 59, &minutes)) return false;
  *whole -= sign * (hours * 3600 + minutes * 60);
  return true;
}

static bool take_time(scanner *text, int64_t *whole, double *fraction) {
  int hour, minute, second = 0;
  if (!take_number(text, 2, 24, &hour) || !take(text, ':') || !take_number(text, 2, 59, &minute)) return false;
  if (take(text, ':')) {
    if (!take_number(text, 2, 60, &second)) return false;
    if (take(text, '.') || take(text, ',')) {
      if (!is_digit(text)) return false;
      double scale = 1;
      for (; is_digit(text); text->at++)
        if (scale < 1e15) *fraction = *fraction * 10 + (*text->at - '0'), scale *= 10;
      *fraction /= scale;
    }
  }
  *whole += hour * 3600 + minute * 60 + second;
  return (hour < 24 || !(minute || second)) && take_zone(text, whole);
}

bool date_parse(const char *start, size_t length, double *seconds) {
  scanner text = {start, start + length};
  int year, month, day = 1;
  if (!take_number(&text, 4, LAST_YEAR, &year) || !take(&text, '-') || !take_number(&text, 2, 12, &month)) return false;
  if (text.at < text.end && !(take(&text, '-') && take_number(&text, 2, 31, &day))) return false;
  if (!month || !day) return false;
  int64_t days = days_before(year, month) + day - 1, whole = days * DAY;
  if (day > 28 && days >= days_before(year, month + 1)) return false;
  double fraction = 0;
  if ((take(&text, 'T') || take(&text, ' ')) && !take_time(&text, &whole, &fraction)) return false;
  *seconds = (double)whole + fraction;
  return text.at == text.end;
}

static char *put_number(char *text, int64_t value, int digits, char after) {
  for (int i = digits - 1; i >= 0; i--, value /= 10) text[i] = (char)('0' + value % 10);
  text[digits] = after;
  return text + digits + 1;
}

size_t date_format(double seconds, bool with_time, char *text) {
  if (!(seconds >= (double)(days_before(0, 1) * DAY) && seconds < (double)(days_before(LAST_YEAR, 13) * DAY))) return 0;
  double whole = floor(seconds), scale = 1;
  int places = 0;
  for (; places < 9 && whole + rint((seconds - whole) * scale) / scale != seconds; scale *= 1000) places += 3;
  int64_t since_zero = (int64_t)whole + (int64_t)DAYS_TO_1970 * DAY, clock = since_zero % DAY;
  int64_t days = since_zero / DAY - DAYS_TO_1970;
  int year = (int)((double)(days + DAYS_TO_1970) / 365.2425) + 1, month = 12;
  while (days_before(year, 1) > days) year--;
  while (days_before(year, month) > days) month--;
  char *end = put_number(put_number(text, year, 4, '-'), month, 2, '-');
  end = put_number(end, days - days_before(year, month) + 1, 2, 'T');
  if (!with_time) return (size_t)(end - text) - 1;
  end = put_number(put_number(end, clock / 3600, 2, ':'), clock / 60 % 60, 2, ':');
  end = put_number(end, clock % 60, 2, places ? '.' : 'Z');
  if (places) end = put_number(end, (int64_t)fmin(rint((seconds - whole) * scale), scale - 1), places, 'Z');
  return (size_t)(end - text);
}
