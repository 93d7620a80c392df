#include "csv_number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"
#include "csv_date.h"
#include "platform/strings.h"
#include "platform/wide.h"

enum { EXACT_DIGITS = 19, LARGEST_EXACT_POWER = 22, LARGEST_POWER_OF_FIVE = 27, HUGE_EXPONENT = 100000000 };

static const double LOG10_OF_2 = 0.30102999566398120;
static const double POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

typedef struct scanner {
  const char *at, *end;
} scanner;

static inline bool is_digit(const scanner *text) { return text->at < text->end && (unsigned)(*text->at - '0') < 10; }

static inline bool take(scanner *text, const char *word) {
  size_t length = strlen(word);
  if ((size_t)(text->end - text->at) < length || memcmp(text->at, word, length) != 0) return false;
  text->at += length;
  return true;
}

/* Returns whether the sign is negative. U+2212 is the typographic minus. */
static inline bool take_sign(scanner *text) {
  return take(text, "-") || (!take(text, "+") && take(text, "\xE2\x88\x92"));
}

/* Appends a run of digits, and returns its length. */
static inline ptrdiff_t take_digits(scanner *text, number *out) {
  scanner run = *text;
  int count = out->count;
  uint64_t mantissa = out->mantissa;
  while (!count && take(&run, "0")) continue;
  for (; is_digit(&run); run.at++) {
    mantissa = mantissa * 10 + (uint64_t)(*run.at - '0');
    if (count < NUMBER_MOST_DIGITS) {
      out->digits[count++] = *run.at;
    } else {
      /* Of the digits that are dropped, rounding needs only to know whether any was not 0. */
      if (*run.at != '0') out->digits[count - 1] = '1';
      out->exponent++;
    }
  }
  out->count = count;
  out->mantissa = mantissa;
  ptrdiff_t length = run.at - text->at;
  text->at = run.at;
  return length;
}

static bool take_exponent(scanner *text, number *out) {
  if (!take(text, "e") && !take(text, "E")) return true;
  bool negative = take_sign(text);
  if (!is_digit(text)) return false;
  int64_t exponent = 0;
  for (; is_digit(text); text->at++)
    if (exponent < HUGE_EXPONENT) exponent = exponent * 10 + (*text->at - '0');
  out->exponent += negative ? -exponent : exponent;
  return true;
}

/* No-break spaces and apostrophes only ever separate thousands. A plain space might separate two numbers. */
static bool take_group_mark(scanner *text, char decimal) {
  if (decimal && (take(text, decimal == '.' ? "," : ".") || take(text, " "))) return true;
  return take(text, "\xC2\xA0") || take(text, "\xE2\x80\xAF") || take(text, "'") || take(text, "\xE2\x80\x99");
}

static bool parse_digits(scanner text, char decimal, number *out) {
  out->count = 0, out->exponent = 0, out->mantissa = 0, out->clue = CLUE_NONE;
  ptrdiff_t whole = take_digits(&text, out), fraction = 0;
  bool may_group = whole >= 1 && whole <= 3 && out->count == whole;
  char mark = text.at < text.end ? *text.at : 0;
  if (may_group && mark && mark != decimal && (decimal || (mark != '.' && mark != ','))) {
    for (; take_group_mark(&text, decimal); may_group = false)
      if (take_digits(&text, out) != 3) return false;
    mark = text.at < text.end ? *text.at : 0;
  }
  if (decimal ? mark == decimal : mark == '.' || mark == ',') {
    text.at++;
    fraction = take_digits(&text, out);
    out->exponent -= fraction;
    bool doubtful = may_group && fraction == 3 && text.at == text.end;
    out->clue = (doubtful ? CLUE_DOUBTFUL_POINT : CLUE_POINT) + (mark == ',');
  }
  return whole + fraction > 0 && (text.at == text.end || (take_exponent(&text, out) && text.at == text.end));
}

static bool is_one_of(scanner text, const char *const *words) {
  for (; *words; words++)
    if (strlen(*words) == (size_t)(text.end - text.at) && take(&text, *words)) return true;
  return false;
}

static bool is_in_any_case(scanner text, const char *word) {
  for (; text.at < text.end && *word; text.at++, word++)
    if ((*text.at | 0x20) != *word) return false;
  return text.at == text.end && !*word;
}

/* "Na" is left out: it is sodium, in a header. */
static cell_kind parse_word(scanner whole, scanner without_sign, number *out) {
  static const char *const missing[] = {"", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", NULL};
  static const char *const nans[] = {"nan", "NaN", "NAN", "NaT", NULL};
  static const char *const infinities[] = {"inf", "Inf", "INF", "infinity", "Infinity", "INFINITY", NULL};
  out->clue = CLUE_NONE;
  if (is_one_of(whole, missing) || is_one_of(without_sign, nans)) return CELL_MISSING;
  if (is_one_of(without_sign, infinities)) return CELL_INFINITY;
  out->mantissa = is_in_any_case(whole, "true");
  return out->mantissa || is_in_any_case(whole, "false") ? CELL_BOOLEAN : CELL_TEXT;
}

cell_kind number_parse(const char *start, size_t length, char decimal, number *out) {
  scanner whole = {start, start + length}, text = whole;
  out->clue = CLUE_NONE;
  if (length > 4 && start[4] == '-' && date_parse(start, length, &out->seconds)) return CELL_DATE;
  out->negative = take_sign(&text);
  if (parse_digits(text, decimal, out)) return CELL_NUMBER;
  /* Two marks, as in 1,234.5 or 1.234.567, can be read in one way only. */
  if (!decimal && is_digit(&text)) {
    if (memchr(start, ',', length) && parse_digits(text, '.', out)) return out->clue = CLUE_COMMA_GROUPS, CELL_NUMBER;
    if (memchr(start, '.', length) && parse_digits(text, ',', out)) return out->clue = CLUE_POINT_GROUPS, CELL_NUMBER;
  }
  return parse_word(whole, text, out);
}

static size_t format_integer(bool negative, uint64_t magnitude, char *text) {
  char reversed[NUMBER_TEXT_BYTES];
  size_t count = 0, length = 0;
  do reversed[count++] = (char)('0' + magnitude % 10);
  while (magnitude /= 10);
  if (negative) text[length++] = '-';
  while (count) text[length++] = reversed[--count];
  return length;
}

/* 10^n is 5^n * 2^n, and 5^27 still fits 64 bits. */
static uint64_t power_of_five(int exponent) {
  uint64_t power = 1;
  for (uint64_t factor = 5; exponent; exponent /= 2, factor *= factor) power *= exponent % 2 ? factor : 1;
  return power;
}

/* At least 63 bits are kept, and the last records whether any were dropped, so converting is the only rounding. */
static double scale_exactly(uint64_t mantissa, int exponent) {
  uint64_t fives = power_of_five(abs(exponent));
  int zeros = leading_zeros(mantissa), fives_zeros = leading_zeros(fives);
  mantissa <<= zeros, fives <<= fives_zeros;
  if (exponent >= 0)
    return ldexp((double)(scalar_high_product(mantissa, fives, 0) | (mantissa * fives != 0)),
                 exponent + 64 - zeros - fives_zeros);
  uint64_t quotient = wide_quotient(mantissa >> 1, mantissa << 63, fives);
  return ldexp((double)(quotient | (quotient * fives != mantissa << 63)), exponent - 63 - zeros + fives_zeros);
}

static double magnitude_of(number *value) {
  if (!value->count) return 0;
  int64_t power = llabs(value->exponent);
  /* One operation on two exact doubles rounds correctly. */
  if (value->count <= EXACT_DIGITS && value->mantissa <= UINT64_C(1) << DBL_MANT_DIG && power <= LARGEST_EXACT_POWER)
    return value->exponent < 0 ? (double)value->mantissa / POWERS[power] : (double)value->mantissa * POWERS[power];
  if (value->count <= EXACT_DIGITS && power <= LARGEST_POWER_OF_FIVE)
    return scale_exactly(value->mantissa, (int)value->exponent);
  /* With no decimal mark in the text, strtod has no use for the locale. */
  char *end = value->digits + value->count;
  *end++ = 'e';
  end[format_integer(value->exponent < 0, (uint64_t)power, end)] = '\0';
  return strtod(value->digits, NULL);
}

static const char *store_float(cell_kind kind, number *value, number_type type, void *element) {
  double wide = kind == CELL_NUMBER ? magnitude_of(value) : kind == CELL_INFINITY ? INFINITY : NAN;
  if (kind == CELL_BOOLEAN) wide = (double)value->mantissa;
  if (kind == CELL_NUMBER && type.overflow && wide >= type.overflow) return "range";
  if (value->negative && kind != CELL_MISSING) wide = -wide;
  float narrow = (float)wide;
  if (type.width == sizeof wide)
    memcpy(element, &wide, sizeof wide);
  else
    memcpy(element, &narrow, sizeof narrow);
  return kind == CELL_NUMBER && (type.width == sizeof wide ? isinf(wide) : isinf(narrow)) ? "range" : NULL;
}

/* Works on the digits, since a double would lose the end of a 64-bit integer. */
static const char *exact_integer(const number *value, uint64_t *magnitude) {
  *magnitude = 0;
  int64_t whole = value->count ? value->count + value->exponent : 0;
  for (int64_t i = whole < 0 ? 0 : whole; i < value->count; i++)
    if (value->digits[i] != '0') return "fraction";
  for (int64_t i = 0; i < whole; i++) {
    unsigned digit = i < value->count ? (unsigned)(value->digits[i] - '0') : 0;
    if (multiply_overflows(*magnitude, 10, magnitude) || add_overflows(*magnitude, digit, magnitude)) return "range";
  }
  return NULL;
}

const char *number_convert(cell_kind kind, number *value, number_type type, void *element) {
  if (kind == CELL_TEXT || kind == CELL_DATE) return "text";
  if (type.family == 'f') return store_float(kind, value, type, element);
  if (kind == CELL_MISSING) return "missing";
  uint64_t magnitude = value->mantissa;
  const char *problem = kind == CELL_NUMBER ? exact_integer(value, &magnitude) : kind == CELL_INFINITY ? "range" : NULL;
  if (problem) return problem;
  uint64_t largest = type.family == 'b' ? 1 : UINT64_MAX >> (64 - 8 * type.width + (type.family == 'i'));
  if (value->negative) largest = type.family == 'i' ? largest + 1 : 0;
  if (magnitude > largest) return "range";
  uint64_t bits = value->negative ? 0 - magnitude : magnitude;
  memcpy(element, &bits, (size_t)type.width);
  return NULL;
}

/* Values that came from decimal text, such as 21.25, have a short form that a few multiplications find. */
static size_t format_short_decimal(double value, bool single, char *text) {
  double magnitude = fabs(value), limit = POWERS[single ? FLT_DIG + 1 : DBL_DIG];
  for (size_t places = 0; places <= 9 && magnitude * POWERS[places] < limit; places++) {
    uint64_t scale = (uint64_t)POWERS[places], scaled = (uint64_t)(magnitude * POWERS[places] + 0.5);
    double back = (double)scaled / POWERS[places];
    if ((single ? (double)(float)back : back) != magnitude) continue;
    size_t length = format_integer(signbit(value), scaled / scale, text);
    if (!places) return length;
    /* Adding the scale keeps the fraction's leading zeros, behind a 1 that the mark replaces. */
    format_integer(false, scaled % scale + scale, text + length);
    text[length] = '.';
    return length + 1 + places;
  }
  return 0;
}

/* Much as %g does. */
static size_t format_digits(const number *value, char *text) {
  int count = value->count, whole = count + (int)value->exponent;
  const char *sign = value->negative ? "-" : "", *digits = value->digits;
  bool is_plain = whole > -4 && whole <= count;
  int before = !is_plain ? 1 : whole > 0 ? whole : 0;
  char *end = copy_bytes(copy_string(text, sign), digits, (size_t)before);
  if (count > before) {
    end = before ? copy_string(end, ".") : copy_bytes(end, "0.000", (size_t)(2 - whole));
    end = copy_bytes(end, digits + before, (size_t)(count - before));
  }
  return (size_t)(end - text) + (is_plain ? 0 : (size_t)sprintf(end, "e%+03d", whole - 1));
}

/* Rounds a positive number to `count` digits, which times 10^`exponent` give its value. */
static uint64_t leading_digits(double magnitude, int count, int *exponent) {
  int bits;
  uint64_t mantissa = (uint64_t)ldexp(frexp(magnitude, &bits), DBL_MANT_DIG);
  /* The first guess at the scale is right, or one too large. */
  int scale = count - 1 - (int)floor((bits - 1) * LOG10_OF_2);
  for (; scale >= 0 && scale <= LARGEST_POWER_OF_FIVE && DBL_MANT_DIG - bits - scale > 0; scale--) {
    uint64_t fives = power_of_five(scale), high = scalar_high_product(mantissa, fives, 0), low = mantissa * fives;
    int shift = DBL_MANT_DIG - bits - scale - 1;
    uint64_t digits = ((shift >= 64 ? high >> (shift - 64) : high << 1 << (63 - shift) | low >> shift) + 1) / 2;
    *exponent = -scale;
    if (digits < (uint64_t)POWERS[count]) return digits;
  }
  /* Only digits are taken from printf, so the locale's decimal mark plays no part. */
  char printed[2 * NUMBER_TEXT_BYTES];
  snprintf(printed, sizeof printed, "%.*e", count - 1, magnitude);
  char *mark = strrchr(printed, 'e');
  *exponent = (int)strtol(mark + 1, NULL, 10) - (count - 1);
  mark[-count] = printed[0];
  return strtoull(mark - count, NULL, 10);
}

/* Takes the digits that always read back, then tries with fewer. */
static size_t format_float(double value, bool single, char *text) {
  if (!isfinite(value)) return (size_t)(copy_string(text, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf") - text);
  size_t length = format_short_decimal(value, single, text);
  if (length) return length;
  int most = single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG, exponent;
  uint64_t all = leading_digits(fabs(value), most, &exponent);
  number tried;
  tried.negative = value < 0;
  for (int dropped = most - (single ? FLT_DIG : DBL_DIG);; dropped--) {
    uint64_t scale = (uint64_t)POWERS[dropped];
    tried.mantissa = (all + scale / 2) / scale;
    tried.exponent = exponent + dropped;
    for (; tried.mantissa % 10 == 0; tried.exponent++) tried.mantissa /= 10;
    tried.count = (int)format_integer(false, tried.mantissa, tried.digits);
    double back = dropped ? magnitude_of(&tried) : fabs(value);
    if ((single ? (double)(float)back : back) == fabs(value)) return format_digits(&tried, text);
  }
}

size_t number_format(const void *element, number_type type, char text[NUMBER_TEXT_BYTES]) {
  union {
    uint64_t bits;
    float narrow;
    double wide;
  } value = {0};
  memcpy(&value, element, (size_t)type.width);
  bool single = type.width == sizeof(float);
  if (type.family == 'f') return format_float(single ? value.narrow : value.wide, single, text);
  if (type.family == 'b') return format_integer(false, value.bits != 0, text);
  uint64_t sign = UINT64_C(1) << (8 * type.width - 1);
  bool negative = type.family == 'i' && (value.bits & sign);
  return format_integer(negative, negative ? 2 * sign - value.bits : value.bits, text);
}
