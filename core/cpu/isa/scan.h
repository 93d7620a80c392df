/* Included by scan.c once per DTYPE, with its C TYPE. A float also says how to WIDEN to f64 and NARROW from it. */

#ifdef WIDEN
#define TOTAL double
#define COMBINE(name) scalar_##name##_f64
#else
#define TOTAL TYPE
#define COMBINE(name) SCALAR_EXPAND(name, DTYPE)
#define WIDEN
#define NARROW
#endif

SPECIALISED void TYPED(scan_step)(kerf_opcode combine, char *to, const char *from, TOTAL *total) {
  TOTAL next = WIDEN(LOAD(TYPE, from, 0));
  *total = combine == KERF_OP_ADD       ? COMBINE(add)(*total, next)
           : combine == KERF_OP_MUL     ? COMBINE(mul)(*total, next)
           : combine == KERF_OP_MINIMUM ? COMBINE(minimum)(*total, next)
                                        : COMBINE(maximum)(*total, next);
  STORE(TYPE, to, 0, (TYPE)NARROW(*total));
}

SPECIALISED void TYPED(scan_lines)(kerf_opcode combine, char *to, const char *from, copy_axis along, copy_axis lines,
                                   TOTAL *totals) {
  for (int64_t i = 0; i < along.size; i++, to += along.to, from += along.from) {
    INDEPENDENT
    for (int64_t line = 0; line < lines.size; line++)
      TYPED(scan_step)(combine, to + line * lines.to, from + line * lines.from, &totals[line]);
  }
}

/* One line or three keep their totals in registers, where their steps overlap. */
SPECIALISED void TYPED(scan_few)(kerf_opcode combine, char *to, const char *from, copy_axis along, copy_axis lines,
                                 TOTAL *totals, bool are_three) {
  TOTAL a = totals[0], b = are_three ? totals[1] : 0, c = are_three ? totals[2] : 0;
  for (int64_t i = 0; i < along.size; i++, to += along.to, from += along.from) {
    TYPED(scan_step)(combine, to, from, &a);
    if (are_three) TYPED(scan_step)(combine, to + lines.to, from + lines.from, &b);
    if (are_three) TYPED(scan_step)(combine, to + 2 * lines.to, from + 2 * lines.from, &c);
  }
  totals[0] = a;
  if (are_three) totals[1] = b, totals[2] = c;
}

SPECIALISED void TYPED(scan_by)(kerf_opcode combine, char *to, const char *from, copy_axis along, copy_axis lines,
                                TOTAL *totals, bool resumes) {
  for (int64_t line = 0; line < lines.size && !resumes; line++)
    totals[line] = combine == KERF_OP_ADD   ? (TOTAL)-0.0
                   : combine == KERF_OP_MUL ? 1
                                            : WIDEN(LOAD(TYPE, from + line * lines.from, 0));
  if (lines.size == 1) {
    TYPED(scan_few)(combine, to, from, along, lines, totals, false);
  } else if (lines.size == 3) {
    TYPED(scan_few)(combine, to, from, along, lines, totals, true);
  } else if (lines.to == sizeof(TYPE) && lines.from == sizeof(TYPE)) {
    TYPED(scan_lines)(combine, to, from, along, (copy_axis){lines.size, sizeof(TYPE), sizeof(TYPE)}, totals);
  } else {
    TYPED(scan_lines)(combine, to, from, along, lines, totals);
  }
}

static void TYPED(scan)(kerf_opcode combine, char *to, const char *from, copy_axis along, copy_axis lines, void *carry,
                        bool resumes) {
  if (combine == KERF_OP_ADD) TYPED(scan_by)(KERF_OP_ADD, to, from, along, lines, carry, resumes);
  if (combine == KERF_OP_MUL) TYPED(scan_by)(KERF_OP_MUL, to, from, along, lines, carry, resumes);
  if (sizeof(TYPE) == 2) return;
  if (combine == KERF_OP_MINIMUM) TYPED(scan_by)(KERF_OP_MINIMUM, to, from, along, lines, carry, resumes);
  if (combine == KERF_OP_MAXIMUM) TYPED(scan_by)(KERF_OP_MAXIMUM, to, from, along, lines, carry, resumes);
}

#undef DTYPE
#undef TYPE
#undef TOTAL
#undef COMBINE
#undef WIDEN
#undef NARROW
