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

/* A constant number of lines keeps its totals in registers, where their steps overlap. */
SPECIALISED void TYPED(scan_lines)(kerf_opcode combine, char *to, const char *from, copy_axis along, copy_axis lines,
                                   TOTAL *totals) {
  for (int64_t i = 0; i < along.size; i++, to += along.to, from += along.from) {
    INDEPENDENT
    for (int64_t line = 0; line < lines.size; line++) {
      TOTAL total = totals[line], next = WIDEN(LOAD(TYPE, from + line * lines.from, 0));
      totals[line] = total = combine == KERF_OP_ADD       ? COMBINE(add)(total, next)
                             : combine == KERF_OP_MUL     ? COMBINE(mul)(total, next)
                             : combine == KERF_OP_MINIMUM ? COMBINE(minimum)(total, next)
                                                          : COMBINE(maximum)(total, next);
      STORE(TYPE, to + line * lines.to, 0, (TYPE)NARROW(total));
    }
  }
}

SPECIALISED void TYPED(scan_by)(kerf_opcode combine, char *to, const char *from, copy_axis along, copy_axis lines,
                                TOTAL *many, bool resumes) {
  TOTAL few[3];
  for (int64_t line = 0; line < lines.size && !resumes; line++)
    many[line] = combine == KERF_OP_ADD   ? (TOTAL)-0.0
                 : combine == KERF_OP_MUL ? 1
                                          : WIDEN(LOAD(TYPE, from + line * lines.from, 0));
  memcpy(few, many, sizeof few);
  if (lines.size == 1) {
    TYPED(scan_lines)(combine, to, from, along, (copy_axis){1, 0, 0}, few);
  } else if (lines.size == 3) {
    TYPED(scan_lines)(combine, to, from, along, (copy_axis){3, lines.to, lines.from}, few);
  } else if (lines.to == sizeof(TYPE) && lines.from == sizeof(TYPE)) {
    TYPED(scan_lines)(combine, to, from, along, (copy_axis){lines.size, sizeof(TYPE), sizeof(TYPE)}, many);
  } else {
    TYPED(scan_lines)(combine, to, from, along, lines, many);
  }
  if (lines.size == 1 || lines.size == 3) memcpy(many, few, sizeof few);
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
