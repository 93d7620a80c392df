#include "ptx.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/heap.h"
#include "driver.h"
#include "kernels/arguments.h"

enum { FIRST_ROOM = 8192, NAME_BYTES = 128 };

/* None of these is a name that nvcc uses, so the library's code hides none of them. */
static const char *const STEMS[PTX_KINDS] = {"%w", "%x", "%q", "$place"};
static const char OPERAND[] = "%operand";

static const char HEADER[] = CUDA_PTX_HEADER ".extern .shared .align 16 .b8 shared_memory[];\n";

typedef struct excerpt {
  const char *start, *end;
} excerpt;

static void release_text(const ptx_writer *w, const ptx_text *text) {
  heap_release(w->allocator, text->start, text->room);
}

static void append(ptx_writer *w, ptx_text *text, excerpt more) {
  size_t length = (size_t)(more.end - more.start);
  if (text->length + length >= text->room) {
    ptx_text grown = {.length = text->length, .room = FIRST_ROOM + 2 * (text->length + length)};
    w->is_starved |= !(grown.start = heap_allocate(w->allocator, grown.room));
    if (!grown.start) return;
    if (text->start) memcpy(grown.start, text->start, text->length);
    release_text(w, text);
    *text = grown;
  }
  memcpy(text->start + text->length, more.start, length);
  text->start[text->length += length] = '\0';
}

static void append_form(ptx_writer *w, ptx_text *text, ptx_name made, const char *form, va_list *values) {
  for (; *form; form++) {
    char filled[32] = {*form};
    const char *part = *form == '~' ? va_arg(*values, const char *) : filled;
    int number = strchr("$#?", *form) ? va_arg(*values, int) : made;
    if (*form == '#') snprintf(filled, sizeof filled, "%d", number);
    if (*form == '?' && number == PTX_NONE) continue;
    if (strchr("$^?", *form))
      snprintf(filled, sizeof filled, *form == '?' ? "@%s%d " : "%s%d", STEMS[number % PTX_KINDS], number / PTX_KINDS);
    append(w, text, (excerpt){part, part + strlen(part)});
  }
}

static void write_to(ptx_writer *w, ptx_text *text, const char *form, ...) {
  va_list values;
  va_start(values, form);
  append_form(w, text, PTX_NONE, form, &values);
  va_end(values);
}

void ptx_add(ptx_writer *w, const char *form, ...) {
  va_list values;
  va_start(values, form);
  append_form(w, &w->body, PTX_NONE, form, &values);
  va_end(values);
  write_to(w, &w->body, ";\n");
}

ptx_name ptx_make(ptx_writer *w, ptx_kind kind, const char *form, ...) {
  ptx_name made = ptx_new(w, kind);
  va_list values;
  va_start(values, form);
  append_form(w, &w->body, made, form, &values);
  va_end(values);
  write_to(w, &w->body, ";\n");
  return made;
}

void ptx_place(ptx_writer *w, ptx_name label) { write_to(w, &w->body, "$:\n", label); }

/* ---- The library. nvcc starts each item on a new line, and ends a function with a brace that is not indented.
   Lines may end in CR LF. ---- */

static const char FUNCTION_END[] = "\n}";

static const char *find_in(excerpt where, const char *wanted) {
  size_t length = strlen(wanted);
  for (const char *at = where.start; (at = memchr(at, *wanted, (size_t)(where.end - at))); at++) {
    if (length <= (size_t)(where.end - at) && memcmp(at, wanted, length) == 0) return at;
  }
  return NULL;
}

static bool module_has(ptx_writer *w, const char *name) {
  if (w->module.length == 0) write_to(w, &w->module, "~", HEADER);
  return w->is_starved || strstr(w->module.start, name);
}

/* Where the name ends, if this line defines a table or a function. A function's declaration has no bracket after it. */
static const char *find_name_end(const char *line, bool is_function) {
  const char *end = line + strcspn(line, "\r\n");
  if (!is_function) return find_in((excerpt){line, end}, "[");
  return end[-1] == '(' ? end - 1 : NULL;
}

/* Adds the tables and functions that `code` names. */
static void add_helpers(ptx_writer *w, excerpt code) {
  static const struct { const char *start, *end; } KINDS[] = {{"\n.global ", ";"}, {"\n.func ", FUNCTION_END}};
  if (!find_in(code, "__") && !find_in(code, "_Z")) return;
  for (size_t k = 0; k < sizeof KINDS / sizeof *KINDS; k++) {
    for (const char *item = cuda_library; (item = strstr(item + 1, KINDS[k].start));) {
      const char *end = find_name_end(item + 1, KINDS[k].end == FUNCTION_END), *start = end;
      if (!end) continue;
      while (start[-1] != ' ') start--;
      char name[NAME_BYTES];
      snprintf(name, sizeof name, "%.*s", (int)(end - start), start);
      if (item == code.start || !find_in(code, name) || module_has(w, name)) continue;
      excerpt helper = {item, strstr(item, KINDS[k].end) + strlen(KINDS[k].end)};
      add_helpers(w, helper);
      append(w, &w->module, helper);
    }
  }
}

/* From the opening brace to the closing one. It is empty where the driver itself has the functions, as in tests. */
static excerpt find_body(const char *heading) {
  const char *found = strstr(cuda_library, heading);
  if (!found) return (excerpt){cuda_library, cuda_library};
  return (excerpt){strchr(found, '{'), strstr(found, FUNCTION_END) + strlen(FUNCTION_END)};
}

static void add_in_line(ptx_writer *w, excerpt body, const ptx_name *operand) {
  body.end = find_in(body, "\tret;");
  for (const char *mark; (mark = find_in(body, OPERAND)); body.start = mark + sizeof OPERAND) {
    append(w, &w->body, (excerpt){body.start, mark});
    write_to(w, &w->body, "$", operand[mark[sizeof OPERAND - 1] - '0']);
  }
  append(w, &w->body, body);
  write_to(w, &w->body, "}\n");
}

/* Code without branches goes in line, where its steps can mingle with those of other points. The rest is called. */
ptx_name ptx_apply(ptx_writer *w, ptx_kind kind, const char *name, kerf_dtype dtype, ptx_name a, ptx_name b) {
  char heading[NAME_BYTES];
  snprintf(heading, sizeof heading, " kerf_%s_%s(", name, dtype_name(dtype));
  excerpt body = find_body(heading);
  ptx_name result = ptx_new(w, kind);
  add_helpers(w, body);
  if (body.end > body.start && !find_in(body, "bra")) {
    add_in_line(w, body, (ptx_name[]){a, b, result});
    return result;
  }
  if (body.end > body.start && !module_has(w, heading)) {
    write_to(w, &w->module, "\n.func (.reg .b# ~2)~.reg .b# ~0, .reg .b# ~1)\n", ptx_bits(result), OPERAND, heading,
             ptx_bits(a), OPERAND, ptx_bits(b), OPERAND);
    append(w, &w->module, body);
  }
  ptx_add(w, "call ($), kerf_~_~, ($, $)", result, name, dtype_name(dtype), a, b);
  return result;
}

ptx_name ptx_cast(ptx_writer *w, kerf_dtype to, kerf_dtype from, ptx_name value) {
  char name[NAME_BYTES];
  snprintf(name, sizeof name, "%s_from", dtype_name(to));
  return to == from ? value : ptx_apply(w, ptx_kind_for(to), name, from, value, value);
}

const char *ptx_finish(ptx_writer *w, const char *kernel_name, int argument_bytes) {
  static const char *const TYPES[] = {[PTX_32] = "b32", [PTX_64] = "b64", [PTX_PREDICATE] = "pred"};
  module_has(w, HEADER);
  write_to(w, &w->module, "\n.visible .entry ~(.param .align 8 .b8 arguments[#])\n.maxntid #, 1, 1\n{\n", kernel_name,
           argument_bytes, BLOCK_THREADS);
  for (int kind = 0; kind < PTX_LABEL; kind++)
    write_to(w, &w->module, ".reg .~ ~<#>;\n", TYPES[kind], STEMS[kind], w->names[kind] + 1);
  write_to(w, &w->module, "~ret;\n}\n", w->body.start ? w->body.start : "");
  return w->is_starved ? NULL : w->module.start;
}

void ptx_close(ptx_writer *w) {
  release_text(w, &w->module);
  release_text(w, &w->body);
}
