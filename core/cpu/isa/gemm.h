/* Included by gemm.c once per DTYPE, with its C TYPE and the PROMOTED type in which single elements multiply. */

typedef TYPE TYPED(vector) __attribute__((vector_size(VECTOR_BYTES)));

/* Two vectors of columns by `rows` rows, with the sums in registers. */
SPECIALISED void TYPED(multiply_corner)(const gemm *block, int64_t row, int64_t byte, int rows, bool adds) {
  TYPED(vector) sum[PANEL_ROWS][2] = {0};
  const matrix left = block->left, right = block->right, to = block->to;
  const char *factors = left.at + row * left.row_stride, *strip = right.at + byte;
  for (int64_t k = 0, inner = block->inner; k < inner; k++) {
    TYPED(vector) low = LOAD(TYPED(vector), strip + k * right.row_stride, 0);
    TYPED(vector) high = LOAD(TYPED(vector), strip + k * right.row_stride, 1);
    for (int i = 0; i < rows; i++) {
      TYPE factor = LOAD(TYPE, factors + i * left.row_stride + k * left.column_stride, 0);
      sum[i][0] += low * factor;
      sum[i][1] += high * factor;
    }
  }
  for (int i = 0; i < rows; i++) {
    char *out = to.at + (row + i) * to.row_stride + byte;
    for (int half = 0; half < 2; half++) {
      TYPED(vector) total = adds ? sum[i][half] + LOAD(TYPED(vector), out, half) : sum[i][half];
      STORE(TYPED(vector), out, half, total);
    }
  }
}

static void TYPED(multiply_panel)(const gemm *given, bool adds) {
  const gemm block = *given;
  for (int64_t byte = 0; byte < block.columns * (int64_t)sizeof(TYPE); byte += 2 * VECTOR_BYTES) {
    int64_t row = 0;
    for (; row + PANEL_ROWS <= block.rows; row += PANEL_ROWS)
      TYPED(multiply_corner)(&block, row, byte, PANEL_ROWS, adds);
    for (; row + 3 <= block.rows; row += 3) TYPED(multiply_corner)(&block, row, byte, 3, adds);
    for (; row < block.rows; row++) TYPED(multiply_corner)(&block, row, byte, 1, adds);
  }
}

static void TYPED(multiply_small)(const gemm *given) {
  const gemm whole = *given;
  for (int64_t row = 0; row < whole.rows; row++) {
    for (int64_t column = 0; column < whole.columns; column++) {
      const char *left = whole.left.at + row * whole.left.row_stride,
                 *right = whole.right.at + column * whole.right.column_stride;
      PROMOTED sum = 0;
      for (int64_t k = 0; k < whole.inner; k++) {
        sum += (PROMOTED)LOAD(TYPE, left + k * whole.left.column_stride, 0) *
               LOAD(TYPE, right + k * whole.right.row_stride, 0);
        __asm__(""); /* the loop is too short to repay vectorising */
      }
      TYPE result = (TYPE)sum;
      memcpy(whole.to.at + row * whole.to.row_stride + column * whole.to.column_stride, &result, sizeof result);
    }
  }
}

#undef DTYPE
#undef TYPE
#undef PROMOTED
