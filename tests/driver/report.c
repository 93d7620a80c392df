/* The test driver's settings, complaints and log. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "emulator.h"

long long setting(const char *name, long long otherwise) {
  const char *text = getenv(name);
  return text && *text ? atoll(text) : otherwise;
}

void log_line(const char *format, ...) {
  static FILE *log;
  if (!log && getenv("KERF_TEST_LOG")) log = fopen(getenv("KERF_TEST_LOG"), "ae");
  if (!log) return;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(log, format, arguments);
  va_end(arguments);
  fputc('\n', log);
  fflush(log);
}

CUresult complain(CUresult result, const char *format, ...) {
  char text[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  fprintf(stderr, "test driver: %s\n", text);
  log_line("fault %s", text);
  return result;
}

int log_module(const char *text) {
  static int count;
  char path[4096];
  log_line("compile module=%d", ++count);
  if (!getenv("KERF_TEST_MODULES")) return count;
  snprintf(path, sizeof path, "%s/%d.ptx", getenv("KERF_TEST_MODULES"), count);
  FILE *file = fopen(path, "we");
  if (!file || fputs(text, file) < 0 || fclose(file) != 0) abort();
  return count;
}
