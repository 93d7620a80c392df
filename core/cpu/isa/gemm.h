/* Included by gemm.c once per DTYPE, with its C TYPE and the PROMOTED type in which single elements multiply. A dtype
   may have its own ways to add a product to a sum: ADD_VECTOR and ADD_ONE; and ADD_QUAD, if it has a narrow kernel. */

#ifndef ADD_VECTOR
#define ADD_VECTOR UNFUSED
#define ADD_ONE UNFUSED
#endif

typedef TYPE TYPED(vector) VECTOR_OF(VECTOR_BYTES);

/* `vectors` vectors of columns by `rows` rows, with the sums in registers. */
SPECIALISED void TYPED(multiply_corner)(const gemm *block, int64_t row, int64_t byte, int rows, int vectors,
                                        bool adds) {
  TYPED(vector) sum[PANEL_ROWS][STRIP_VECTORS] = {0};
  const matrix left = block->left, right = block->right, to = block->to;
  const char *factors = left.at + row * left.row_stride, *strip = right.at + byte;
  for (int64_t k = 0, inner = block->inner; k < inner; k++) {
    TYPED(vector) part[STRIP_VECTORS];
    EACH_VECTOR part[v] = LOAD(TYPED(vector), strip + k * right.row_stride, v);
    UNROLL(8)
    for (int i = 0; i < rows; i++) {
      TYPE factor = LOAD(TYPE, factors + i * left.row_stride + k * left.column_stride, 0);
      EACH_VECTOR sum[i][v] = ADD_VECTOR(sum[i][v], part[v], factor);
    }
  }
  UNROLL(8)
  for (int i = 0; i < rows; i++) {
    char *out = to.at + (row + i) * to.row_stride + byte;
    EACH_VECTOR STORE(TYPED(vector), out, v, adds ? sum[i][v] + LOAD(TYPED(vector), out, v) : sum[i][v]);
  }
}

SPECIALISED void TYPED(multiply_strip)(const gemm *block, int64_t byte, int vectors, bool adds) {
  int64_t row = 0;
  for (; row + PANEL_ROWS <= block->rows; row += PANEL_ROWS)
    TYPED(multiply_corner)(block, row, byte, PANEL_ROWS, vectors, adds);
  for (; row + 2 <= block->rows; row += 2) TYPED(multiply_corner)(block, row, byte, 2, vectors, adds);
  if (row < block->rows) TYPED(multiply_corner)(block, row, byte, 1, vectors, adds);
}

static void TYPED(multiply_panel)(const gemm *given, bool adds) {
  enum { WIDE = STRIP_VECTORS * VECTOR_BYTES };
  const gemm block = *given;
  int64_t byte = 0, bytes = block.columns * (int64_t)sizeof(TYPE);
  for (; byte + cpu_max(WIDE - PANEL_STRIP_BYTES, 0) < bytes; byte += WIDE)
    TYPED(multiply_strip)(&block, byte, STRIP_VECTORS, adds);
  for (; (int)WIDE > PANEL_STRIP_BYTES && byte < bytes; byte += VECTOR_BYTES)
    TYPED(multiply_strip)(&block, byte, 1, adds);
}

static void TYPED(multiply_small)(const gemm *given) {
  gemm whole = *given;
  for (; whole.batch > 0; gemm_advance(&whole)) {
    for (int64_t row = 0; row < whole.rows; row++) {
      for (int64_t column = 0; column < whole.columns; column++) {
        const char *left = whole.left.at + row * whole.left.row_stride,
                   *right = whole.right.at + column * whole.right.column_stride;
        PROMOTED sum = 0;
        for (int64_t k = 0; k < whole.inner; k++) {
          sum = ADD_ONE(sum, (PROMOTED)LOAD(TYPE, right + k * whole.right.row_stride, 0),
                        LOAD(TYPE, left + k * whole.left.column_stride, 0));
          KEEP_LOOP(); /* the loop is too short to repay vectorising */
        }
        TYPE result = (TYPE)sum;
        memcpy(whole.to.at + row * whole.to.row_stride + column * whole.to.column_stride, &result, sizeof result);
      }
    }
  }
}

#ifdef ADD_QUAD
typedef TYPE TYPED(quad) VECTOR_OF(NARROW_SIZE * sizeof(TYPE));

/* All of the right operand stays in registers, a row in each. */
SPECIALISED void TYPED(multiply_narrow_as)(gemm whole, int vectors, int columns) {
  for (; whole.batch > 0; gemm_advance(&whole)) {
    TYPED(quad) right[NARROW_SIZE];
    EACH_VECTOR {
      const char *at = whole.right.at + v * whole.right.row_stride;
      int64_t stride = whole.right.column_stride;
      if (columns == NARROW_SIZE && stride == sizeof(TYPE))
        memcpy(&right[v], at, sizeof right[v]);
      else
        right[v] = (TYPED(quad)){LOAD(TYPE, at, 0), LOAD(TYPE, at + stride, 0),
                                 columns > 2 ? LOAD(TYPE, at + 2 * stride, 0) : 0,
                                 columns > 3 ? LOAD(TYPE, at + 3 * stride, 0) : 0};
    }
    for (int64_t row = 0; row < whole.rows; row++) {
      const char *left = whole.left.at + row * whole.left.row_stride;
      TYPED(quad) sum = {0};
      EACH_VECTOR sum = ADD_QUAD(sum, right[v], LOAD(TYPE, left + v * whole.left.column_stride, 0));
      char *to = whole.to.at + row * whole.to.row_stride;
      if (columns == NARROW_SIZE) STORE(TYPED(quad), to, 0, sum);
      for (int i = 0; i < columns && columns < NARROW_SIZE; i++) STORE(TYPE, to, i, sum[i]);
    }
  }
}

SPECIALISED void TYPED(multiply_narrow_into)(const gemm *whole, int columns) {
  if (whole->inner == 2) TYPED(multiply_narrow_as)(*whole, 2, columns);
  if (whole->inner == 3) TYPED(multiply_narrow_as)(*whole, 3, columns);
  if (whole->inner == 4) TYPED(multiply_narrow_as)(*whole, 4, columns);
}

static void TYPED(multiply_narrow)(const gemm *whole) {
  if (whole->columns == 2) TYPED(multiply_narrow_into)(whole, 2);
  if (whole->columns == 3) TYPED(multiply_narrow_into)(whole, 3);
  if (whole->columns == 4) TYPED(multiply_narrow_into)(whole, 4);
}
#endif

#undef DTYPE
#undef TYPE
#undef PROMOTED
#undef ADD_VECTOR
#undef ADD_QUAD
#undef ADD_ONE
