/* Bounded text about shapes. Formats know:
     %s  string         %d  int            %I  int64_t          %N  number
     %D  dim            %T  kerf_dtype     %S  const spec *     %L  const dim * and int64_t count, as {3, 4}
     %q  a user's string, quoted, escaped and cut short         %Q  the same, with a size_t length after it */
#ifndef KERF_SHAPE_TEXT_H
#define KERF_SHAPE_TEXT_H

#include <stdarg.h>

#include "shape/spec.h"

/* Always terminated. What does not fit is dropped. */
typedef struct text {
  const kerf_context *context;
  char *start;
  size_t capacity, length;
} text;

text text_open(const kerf_context *context, char *buffer, size_t capacity);
void text_add(text *t, const char *format, ...);
void text_add_list(text *t, const char *format, va_list arguments);

/* An argument may be the last error. */
void text_set_error(kerf_context *context, const char *format, ...);
static inline kerf_status text_invalid(void) { return KERF_INVALID; }
/* Sets the context's error, and gives KERF_INVALID in a way that compilers and analysers can see. */
#define fail(...) (text_set_error(__VA_ARGS__), text_invalid())

#endif
