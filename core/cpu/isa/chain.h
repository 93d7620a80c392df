/* Included by chains.c once for f32 and once for f64. The arithmetic is that of scalar_float.h, a vector at a time. */

#define VECTOR TYPED(vector)
typedef TYPE VECTOR VECTOR_OF(VECTOR_BYTES);
typedef BITS TYPED(bits) VECTOR_OF(VECTOR_BYTES);
#define ELEMENTS (VECTOR_BYTES / (int)sizeof(TYPE))

SPECIALISED VECTOR TYPED(unary)(link_op op, VECTOR x) {
  if (op == LINK_NEG) return -x;
  if (op == LINK_SQUARE) return x * x;
  if (op == LINK_ABS) return (VECTOR)((TYPED(bits))x & ~(TYPED(bits))(-(VECTOR){0}));
#ifdef ROUNDED
  if (op == LINK_ROUND) return ROUNDED(x);
#endif
#if defined(__x86_64__)
  return INTRINSIC(sqrt)(x);
#else
  for (int i = 0; i < ELEMENTS; i++) x[i] = ROOT(x[i]);
  return x;
#endif
}

SPECIALISED VECTOR TYPED(binary)(link_op op, VECTOR x, VECTOR y) {
  switch (op) {
    case LINK_ADD: IN_ORDER(+, "add", x, y); return x;
    case LINK_MUL: IN_ORDER(*, "mul", x, y); return x;
    case LINK_SUB: return x - y;
    case LINK_DIV: return x / y;
    default: {
      TYPED(bits) wins = (op == LINK_MINIMUM ? x < y : x > y) | (x != x); /* NOLINT(misc-redundant-expression): NaN */
      return (VECTOR)((wins & (TYPED(bits))x) | (~wins & (TYPED(bits))y));
    }
  }
}

#define READ(width, expression)                                                                               \
  at = input.at + (first & input.mask) * (width);                                                             \
  for (int byte = 0; vectors > 1 && ahead && byte < vectors * ELEMENTS * (width); byte += 64)                 \
    compute_prefetch(at, ahead + byte);                                                                       \
  EACH_VECTOR x[v] =                                                                                          \
      expression(at + (int64_t)(v % UNIFORM_VECTORS + (v / UNIFORM_VECTORS & input.mask) * UNIFORM_VECTORS) * \
                          ELEMENTS * (width));                                                                \
  break
#define AS_IT_IS(at) LOAD(VECTOR, at, 0)

SPECIALISED void TYPED(read)(VECTOR *x, int vectors, link_op op, row_input input, int64_t first, int64_t ahead) {
  const char *at;
  switch (op) {
#ifdef __AVX2__
    case LINK_READ_U8: READ(1, WIDEN_U8);
    case LINK_READ_I16: READ(2, WIDEN_I16);
    case LINK_READ_F16: READ(2, WIDEN_F16);
    case LINK_READ_F32: READ(4, WIDEN_F32);
#endif
    default: READ((int)sizeof(TYPE), AS_IT_IS);
  }
}

#define Y(v) LOAD(VECTOR, (v) < UNIFORM_VECTORS ? y : later_y, (v) % UNIFORM_VECTORS)
#define UNARY(op)                              \
  case op:                                     \
    EACH_VECTOR x[v] = TYPED(unary)(op, x[v]); \
    break
#define BINARY(op)                                                  \
  case op: EACH_VECTOR x[v] = TYPED(binary)(op, x[v], Y(v)); break; \
  case op + LINK_SWAPPED: EACH_VECTOR x[v] = TYPED(binary)(op, Y(v), x[v]); break

SPECIALISED void TYPED(follow)(chain links, char *to, int64_t first, int vectors) {
  VECTOR x[CHAIN_VECTORS];
  int64_t offset = first * (int64_t)sizeof(TYPE);
  TYPED(read)(x, vectors, links.first->op, links.inputs[links.first->input], first, links.ahead);
  for (const chain_link *link = links.first + 1; link < links.end; link++) {
    const char *y = links.inputs[link->input].at + (offset & links.inputs[link->input].mask);
    const char *later_y = y + (ROW_BLOCK_BYTES & links.inputs[link->input].mask);
    switch (link->op) {
      UNARY(LINK_NEG);
      UNARY(LINK_ABS);
      UNARY(LINK_SQRT);
      UNARY(LINK_SQUARE);
#ifdef ROUNDED
      UNARY(LINK_ROUND);
      case LINK_WRITE_U8:
        if (sizeof x[0][0] == sizeof(float)) write_bytes(to + first, (const vector_f32 *)x, vectors);
        return;
#endif
        BINARY(LINK_ADD);
        BINARY(LINK_SUB);
        BINARY(LINK_MUL);
        BINARY(LINK_DIV);
        BINARY(LINK_MINIMUM);
        BINARY(LINK_MAXIMUM);
      default: UNREACHABLE();
    }
  }
  to += offset;
  if (links.streams) {
    OPAQUE(to);
    EACH_VECTOR stream_vector(to + v * VECTOR_BYTES, (words)x[v]);
  } else {
    EACH_VECTOR STORE(VECTOR, to, v, x[v]);
  }
}

static void TYPED(chain)(int64_t count, char *to, const chain *given) {
  const chain links = *given;
  int64_t first = 0, last = cpu_max(count - ELEMENTS, 0);
  enum { MOST = CHAIN_VECTORS * ELEMENTS };
  /* Where blocks may overlap, a long remainder is quicker as one more whole step. */
  bool overlaps = count % ROW_BLOCK && count > MOST && count % MOST > 2 * ELEMENTS;
  for (int64_t end = overlaps ? count : count - MOST + 1; first < end; first += MOST)
    TYPED(follow)(links, to, cpu_min(first, count - MOST), CHAIN_VECTORS);
  for (; first + 2 * ELEMENTS <= count; first += 2 * ELEMENTS) TYPED(follow)(links, to, first, 2);
  for (; first < count; first += ELEMENTS) TYPED(follow)(links, to, cpu_min(first, last), 1);
}

#undef VECTOR
#undef ELEMENTS
#undef READ
#undef AS_IT_IS
#undef Y
#undef UNARY
#undef BINARY
#undef DTYPE
#undef TYPE
#undef BITS
#undef SUFFIX
#undef INTRINSIC
#undef ROOT
#undef WIDEN_U8
#undef WIDEN_I16
#undef WIDEN_F16
#undef WIDEN_F32
