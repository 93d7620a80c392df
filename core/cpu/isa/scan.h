/* Included by lines.c once per DTYPE, with its C TYPE, the type of its SUM, and how to WIDEN and NARROW. */

SPECIALISED SUM TYPED(scan_one)(char *to, const char *from, SUM sum) {
  sum += WIDEN(LOAD(TYPE, from, 0));
  TYPE result = (TYPE)NARROW(sum);
  memcpy(to, &result, sizeof result);
  return sum;
}

/* A constant number of lines keeps its sums in registers, where their additions overlap. */
SPECIALISED void TYPED(scan_lines)(char *to, const char *from, copy_axis along, copy_axis lines, SUM *sums) {
  for (int64_t i = 0; i < along.size; i++) {
    char *out = to + i * along.to;
    const char *in = from + i * along.from;
    INDEPENDENT
    for (int64_t line = 0; line < lines.size; line++)
      sums[line] = TYPED(scan_one)(out + line * lines.to, in + line * lines.from, sums[line]);
  }
}

static void TYPED(scan)(char *to, const char *from, copy_axis along, copy_axis lines, void *carry, bool resumes) {
  SUM few[3], *many = carry;
  for (int64_t line = 0; line < lines.size && !resumes; line++) many[line] = (SUM)-0.0;
  memcpy(few, many, sizeof few);
  if (lines.size == 1) {
    TYPED(scan_lines)(to, from, along, (copy_axis){1, 0, 0}, few);
  } else if (lines.size == 3) {
    TYPED(scan_lines)(to, from, along, (copy_axis){3, lines.to, lines.from}, few);
  } else if (lines.to == sizeof(TYPE) && lines.from == sizeof(TYPE)) {
    TYPED(scan_lines)(to, from, along, (copy_axis){lines.size, sizeof(TYPE), sizeof(TYPE)}, many);
  } else {
    TYPED(scan_lines)(to, from, along, lines, many);
  }
  if (lines.size == 1 || lines.size == 3) memcpy(many, few, sizeof few);
}

#undef DTYPE
#undef TYPE
#undef SUM
#undef WIDEN
#undef NARROW
