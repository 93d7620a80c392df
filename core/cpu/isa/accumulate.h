/* Included by accumulate.c once per DTYPE, with its C TYPE. A half also says how to WIDEN to f32 and NARROW from it.
   An unsigned integer ADDS_AS the signed one of its width. */

#ifdef WIDEN
#define COMBINE(name, a, b) NARROW(scalar_##name##_f32(WIDEN(a), WIDEN(b)))
#define IS_QUICK false /* so there is nothing to gain from overlapping points */
#else
#define COMBINE(name, a, b) SCALAR_EXPAND(name, DTYPE)(a, b)
#define IS_QUICK true
#endif

/* A load may have to wait until the addresses of all earlier stores are known, so a few points find theirs first. */
SPECIALISED void TYPED(accumulate_points)(kerf_opcode combine, index_row *row, int points, int64_t elements) {
  char *target[POINTS_TOGETHER];
  compute_prefetch(row->coming, 0);
  compute_prefetch(row->plain, 1024);
  UNROLL(4) for (int i = 0; i < points; i++, row->indexed += row->indexed_stride) {
    target[i] = row->indexed + row->position[i] * row->stride;
    if (points > 1) OPAQUE(target[i]);
  }
  UNROLL(4) for (int i = 0; i < points; i++, row->plain += row->plain_stride) {
    INDEPENDENT
    for (int64_t k = 0; k < elements; k++) {
      TYPE a = LOAD(TYPE, target[i], k), b = LOAD(TYPE, row->plain, k);
      STORE(TYPE, target[i], k,
            (TYPE)(combine == KERF_OP_ADD       ? COMBINE(add, a, b)
                   : combine == KERF_OP_MINIMUM ? COMBINE(minimum, a, b)
                                                : COMBINE(maximum, a, b)));
    }
  }
  row->coming += points * row->coming_stride;
}

SPECIALISED void TYPED(accumulate_narrow)(kerf_opcode combine, index_row *row, int elements) {
  for (; row->count >= POINTS_TOGETHER; row->count -= POINTS_TOGETHER, row->position += POINTS_TOGETHER)
    TYPED(accumulate_points)(combine, row, POINTS_TOGETHER, elements);
}

SPECIALISED void TYPED(accumulate_by)(kerf_opcode combine, index_row row) {
  int64_t elements = row.width / (int64_t)sizeof(TYPE);
  bool is_common = combine == KERF_OP_ADD && sizeof(TYPE) >= 4;
  if (row.is_whole && elements == 1 && IS_QUICK) TYPED(accumulate_narrow)(combine, &row, 1);
  if (row.is_whole && is_common && elements == 2) TYPED(accumulate_narrow)(combine, &row, 2);
  if (row.is_whole && is_common && elements == 3) TYPED(accumulate_narrow)(combine, &row, 3);
  if (row.is_whole && is_common && elements == 4) TYPED(accumulate_narrow)(combine, &row, 4);
  for (; row.count > 0; row.count--, row.position++) {
    if (*row.position >= row.low && *row.position < row.high) {
      TYPED(accumulate_points)(combine, &row, 1, elements);
    } else {
      row.plain += row.plain_stride;
      row.indexed += row.indexed_stride;
    }
  }
}

static NEVER_INLINE void TYPED(accumulate)(kerf_opcode combine, const index_row *row) {
#ifdef ADDS_AS
  if (combine == KERF_OP_ADD) ISA_EXPAND(accumulate, ADDS_AS)(combine, row);
#else
  if (combine == KERF_OP_ADD) TYPED(accumulate_by)(KERF_OP_ADD, *row);
#endif
  if (combine == KERF_OP_MINIMUM) TYPED(accumulate_by)(KERF_OP_MINIMUM, *row);
  if (combine == KERF_OP_MAXIMUM) TYPED(accumulate_by)(KERF_OP_MAXIMUM, *row);
}

#undef DTYPE
#undef TYPE
#undef COMBINE
#undef IS_QUICK
#undef ADDS_AS
#undef WIDEN
#undef NARROW
