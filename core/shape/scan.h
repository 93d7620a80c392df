/* Tokens for the small languages of specs, slices and patterns. None depends on the host's locale. */
#ifndef KERF_SHAPE_SCAN_H
#define KERF_SHAPE_SCAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool scan_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool scan_is_letter(char c) { return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_'; }

/* Skips spaces, and gives the next character. */
static inline char scan_peek(const char **at) {
  const char *next = *at;
  while (*next <= ' ' && (*next == ' ' || (*next >= '\t' && *next <= '\r'))) next++;
  *at = next;
  return *next;
}

static inline bool scan_token(const char **at, const char *token) {
  if (scan_peek(at) != token[0] || strncmp(*at, token, strlen(token)) != 0) return false;
  *at += strlen(token);
  return true;
}

/* The length of the identifier at `at`, or 0. */
static inline size_t scan_name_length(const char *at) {
  size_t length = 0;
  while (scan_is_letter(at[length]) || (length && scan_is_digit(at[length]))) length++;
  return length;
}

/* Reads a run of digits. When it is too large, gives false and INT64_MAX. */
static inline bool scan_digits(const char **at, int64_t *result) {
  const char *next = *at;
  int64_t sum = 0;
  bool fits = true;
  for (; scan_is_digit(*next); next++)
    fits = fits && !multiply_overflows(sum, 10, &sum) && !add_overflows(sum, *next - '0', &sum);
  *at = next;
  *result = fits ? sum : INT64_MAX;
  return fits;
}

#endif
